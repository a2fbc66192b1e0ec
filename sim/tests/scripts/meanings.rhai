const C = #{ list: [3, 1, 2], name: "abc", rows: [#{ x: 1 }, #{ x: 2 }] };
const T = "text";
fn twice(it) { it * 2 }
fn grow(it) { it.push(0); it }
fn say(it) { print(it); it }
fn peek() { a[0] }
fn less(a, b) { a - b }
// Each line below the next is run after it, under both versions of the rules.
let a = [3, [4, 5], "six"]; let m = #{ k: 1, in_: #{ t: "xyz", l: [2, 1] } }; let s = "héllo"; let u = ();

[a[0], a[-1], a[1][0], a[2][1], a[a[0] - 2][1], a[1][a[0] - 3], (a[1])[1], m.k, m["k"], m.in_.t[0], m.no, m.in_.l[1]]
a[3]
a[-4]
a["k"]
m[0]
m.no.deeper
a.no
u[0]
[u?.x, u?[0], u?.x.y.z(), m.no?.x, m?.k, a?[1]?[0], u?.len()]
len(u?.x)
[a.len, a.len(), len(a), a.is_empty, is_empty(m), m.len(), s.len, len(s), m.in_.t.len, a[1].len.to_string().len]
[3 in a, [4, 5] in a, 4 !in a[1], "k" in m, 'l' in s, "yz" in m.in_.t, 2 in 0..3, 2 in [1, 2], 'k' in ["k"], contains(a, "six")]
1 in m
[a.get(1), a.get(-1), a.get(-9), a.get(9), m.get("k"), m.get("no"), s.get(1), a.index_of([4, 5]), a.index_of("six"), a.index_of(3, 1), a.index_of(|x| x == "six")]
a[0] = 7; a[1][1] += 2; a[-1] += "ty"; m.k -= 3; m.fresh = [1]; m.fresh += 2; m["in_"].l[0] *= 4; m.in_.t[1] = 'Y'; m.in_.t -= "z";
s[0] = 'H'; s[1..3] = "--"; s += 1; s += [1, "a"]; s -= 'o'; s.append(true); a += 1; a += [2]; m += #{ z: 0 };
a[9] = 1
m.no.x = 1
u?.x = 1; m.no?.x = 2;
a[0][1] = false; a[0][4..6] = 3; a[0].tag = 5; a[0].tag
a[1].push(6); a[1].insert(0, 1); m.in_.l.sort(); m.in_.t.make_upper(); a[2][0].make_upper(); [a.pop(), a[1].shift(), m.remove("k"), a[1].remove(0)]
a.push(a); push(a, 1); push(a[1], 1); m.set("q", m); a.set(0, 9);
[take(a[1]), a[1].take(), take(s)]
say(a)[say(1)].get(say(0)).max(say(2))
a[say(1)][say(0)] = say(8);
say(a).contains(say(3)) && contains(say(a)[say(1)], say(4))
a[{ a = [7, 8]; 1 }]
a.pop().len() + a.len()
[grow(a), grow(C.list), C.list, peek!()]
[C.list[0], C.name[1], C.name.to_upper(), C.rows[1].x, C.no, C.list.len(), 1 in C.list, C.rows.map(|r| r.x), global::C.list[2], T[1], T.len, T + T]
C.list.push(1)
C.list.sort()
C.list[7]
try { C.list[0] = 1; } catch { } try { C.fresh = 1; } catch { } C
let c = C.list; c[0] = 0; c.push(1); let d = C; d.rows[0].x = 5; [c, d, C]
const L = [1, [2]]; let f = |i| L[i]; [L[1][0], f.call(1), L.len()]
const L = [1]; L.push(2)
let f = |i| C.list[i] + C.rows.len(); let g = || || C.name; [f.call(0), call(f, 1), g.call().call(), [0].map(f)]
let f = |x| { a.push(x); m.k += 1; s += x; }; f.call(1); f.call(2); [a[3], a.len(), m.k, 2 in a]
try { a.retain(|x| a[0]); } catch { print("in use"); }
let f = || a; a.for_each(|| f.call());
let o = #{ len: || 7, contains: |x| 8, push: |x| x, get: |x| 9 }; [o.len(), o.contains("q"), o.push(1), o.get("len"), len(o), "len" in o]
let fs = []; for i in 0..3 { let j = i; fs.push(|| i * 10 + j); } fs.map(|f| f.call())
[[3, 1, 2].len(), [3, 1][1], #{ a: [1] }.a[0], "abc"[1], "a text that is longer than twenty-four bytes"[5], [3, 1].pop(), [].push(1), `${1}x`.len]
let all = []; for i in 0..2 { let l = [1, #{ x: 1 }]; l[1].x += 1; l.push(i); all += [l]; } all
[a == a, a != a, a == [3], [1, 'a'] == [1, "a"], m == m, m == #{ k: 1, in_: 2 }, #{ a: 1 } == #{ b: 1 }, [()] == [()], [0..1] == [0..1], a == m, [[1]] != [[2]]]
[|| 1] == [|| 1]
let l = [2, 2, 1, 1, "a", "a", [1], [1]]; l.dedup(); l
let l = [3, -1, 2]; let t = ["b", "a", "é"]; let c = ['b', 'a']; let b = [true, false]; l.sort(); t.sort_desc(); c.sort(); b.sort(); [l, t, c, b, l.order_desc(), t.order()]
a.sort()
let l = [3, 1, 2]; l.sort(less); let k = [3, 1, 2]; k.sort("less"); [l, k, l.drain(|x| x == 1), l.map(twice), l.reduce(|sum, x| sum + x, 0)]
let l = []; l.pad(3, [1]); l[0].push(2); l.pad(-1, 0); l.pad(2, 0); l
[m.keys(), m.values(), m.to_json(), #{ "a\"\n\u0300": ['\'', "\u00a0é'", (), true] }.to_json()]
[`${a} ${m} ${u} ${'c'} ${0..2} ${1..=2}`, "" + a + m + u + 1 + true, 1 + "a", a + "a", [0..2, 'c', (), twice, range(0, 4, 2)].to_string(), #{ "\t": "\u200b" }.to_debug(), s.to_debug()]
["ΑΣ ßİ".to_lower(), "ǆß".to_upper(), 'ß'.to_upper(), 'İ'.to_lower(), "\u2003a b\u00a0".split(), parse_int("\u2003 12"), parse_int("ff", 16)]
try { parse_int("x") } catch (e) { print(e.message); } s = "\u3000a\n"; s.trim();
[s - "l", s - 'é', s - "", 5 - a[0], a[0] - a[0], s.split_rev("l"), "".split_rev("")]
s.remove("l"); s.replace("h", 'j'); s.replace('o', 'u'); m.in_.t.replace("", '.');
let n = -9223372036854775807; n - a[0]
s - a[0]
[1 < 2, a[0] >= 3, s < "z", 'a' > 'b', false < true, if a[0] <= 2 { 1 } else { 2 }]
[switch a[1] { [4, 5] => 1, _ => 2 }, switch s { "héllo" if a[0] > 2 => a[0], _ => 0 }, switch m.k { 0..3 => m.in_.t, _ => 0 }, switch || a { 1 => 1, _ => 2 }]
let n = 0; let r = loop { n += 1; if n < 3 { continue; } break a[1]; }; while n > 0 { n -= 1; } do { n += 2; } until n > 3; for (x, i) in a { n += i; } [r, n]
try { throw m; } catch (e) { print(e.in_.l); } try { try { a[7] } catch { throw; } } catch (e) { print([e.error, e.line, e.position]); }
for i in 0..3 { if i == 1 { return print(i); } }
throw a
let b = #{ k: 2 }; for n in 0..20 { b[`${n}`] = n; } let c = m; c.fill_with(b); let d = b; d.fill_with(m); [m + b, b + m, c, d]
let l = [1, 2, 4, 5]; l.dedup(|x, y| y - x == 1); s.pad(9, "éab"); l
