// The page, in Chromium as a phone and as a desktop, and in Firefox.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import test, { after, describe } from "node:test";
import { checkApart, checkLayout, closeBrowsers, DESKTOP, fingers, freePort, game, middleOf, open, PHONE, root, serve, until } from "./rig.mjs";

after(closeBrowsers);

const MARKUP = "<img src=x onerror=alert(1)>";
/** It tells everyone what its hooks hear. Two of its steps are taken even if a stall brings them together. */
const PROBE = {
  "mordant.toml": '[game]\nscript = "g.rhai"\n[world]\nwidth = 24\nheight = 24\nview_range = 30\n[unit]\nstep_ms = 180\n[chat]\nwait_ms = 200\n',
  "g.rhai": `fn heard(what) { for player in players() { send_message(player, "heard", what); } }
    fn on_start() { show_all("go", #{ type: "button", label: "Go", key: "g" }); }
    fn on_button(player, name) { heard(name); }
    fn on_interact(unit, x, y) { heard(\`use \${x} \${y}\`); }
    fn on_action(player, key) { heard(\`action \${key}\`); }
    fn on_click(player, x, y, unit) { heard(\`click \${x} \${y}\`); }
    fn on_menu(player, menu, row) { heard(\`row \${row}\`); }
    fn on_menu_closed(player, menu) { heard("closed"); }
    fn on_answer(player, name, text) { heard(text); }
    fn on_command(name, words) {
      let ada = find_player("Ada");
      switch name {
        "menu" => show_menu(ada, "m", words[0], [words[0], "Two"], #{ text: words[0], stays: true }),
        "ask" => show(ada, "q", #{ type: "prompt", text: words[0], most: 40 }),
        "busy" => { for n in 0..40 { notify(ada, \`News \${n}\`); } let rows = []; rows.pad(30, [words[0], 1]); show_scores(words[0], rows); }
      }
    }`,
};

/** Ada in a browser, and Bo, who sees her and hears what the script does. */
async function probe(t, device, { flags, files, through = (host) => host.url } = {}) {
  const folder = game("", { ...PROBE, ...files });
  const host = await serve(t, folder, flags);
  const page = await open(t, await through(host), device);
  await page.enter("Ada");
  await page.isOn("play");
  const [bo, heard] = [await host.join({ name: MARKUP }), []];
  bo.on("message", (it) => heard.push(it.value));
  bo.on("chat", (it) => it.name === "Ada" && heard.push(it.text));
  const hears = async (...expected) => {
    await until(() => heard.length >= expected.length);
    assert.deepEqual(heard.splice(0), expected);
  };
  return { folder, host, page, bo, heard, hears, ada: () => [...bo.units.values()].find((it) => it.name === "Ada") };
}

async function checkSizes(page, name) {
  const usual = page.viewportSize();
  for (const [width, height] of usual.width < 500 ? [[320, 568], [568, 320]] : []) {
    await page.setViewportSize({ width, height });
    await checkLayout(page, name);
  }
  await page.setViewportSize(usual);
  await checkLayout(page, name);
}

const ownUnit = (page) => page.peek("app", "({ app }) => app.client.me");

describe("the samples", () => {
  test("a phone opens a room, and a desktop joins by its link, for a match of bombs and another", async (t) => {
    const host = await serve(t, game("bombs"), "--set match.result_ms=8000");
    const [phone, desk] = [await open(t, host.url, PHONE), await open(t, host.url, DESKTOP)];
    await phone.isOn("title");
    await checkSizes(phone, "title");
    await phone.enter("Ada", "button[value=new]");
    await phone.tap("#invite");
    await checkSizes(phone, "invite");
    const [link, code] = [await phone.inputValue("#link"), await phone.innerText("#share-code")];
    assert.equal(link, `${host.url}#room=${code}`);
    await phone.keyboard.press("Escape");
    await desk.bringToFront();
    await desk.shows("#listings li", "Ada");
    await checkSizes(desk, "title");
    await desk.goto(link);
    await desk.shows("#play", code);
    await desk.enter("Bo");
    await phone.getByLabel("Wins").selectOption("5");
    await desk.shows("#rules label", "Wins5");
    await desk.getByRole("button", { name: "I'm ready" }).press("Enter");
    await phone.shows("#members .badge");
    for (const page of [phone, desk]) await checkSizes(page, "lobby");

    const watcher = await host.join({ room: `watch:${code}` });
    await phone.tap("#ready");
    await phone.shows("#clocks p");
    const bombers = new Set();
    watcher.on("entered", ({ unit }) => watcher.units.forEach(({ x, y, name }) => unit.kind === 10 && x === unit.x && y === unit.y && bombers.add(name)));
    await phone.tap("#actions button");
    await desk.keyboard.press("Space");
    await until(() => bombers.has("Ada") && bombers.has("Bo"));
    for (const page of [desk, phone]) await checkSizes(page, "bombs");

    host.ctl("room", code, "match", "end");
    await phone.tap("#again");
    await Promise.all([checkLayout(desk, "result"), checkSizes(phone, "result")]);
    await desk.isOn("lobby");
    await desk.shows("#members li:has(.badge)", "Ada");
  });

  for (const device of [PHONE, DESKTOP]) {
    test(`an army is selected and ordered, ${device.hasTouch ? "by touch" : "with a mouse"}`, async (t) => {
      const page = await open(t, (await serve(t, game("skirmish"), "--bots 1")).url, device);
      await page.enter("Ada");
      await page.click("#ready");
      await page.shows("#minimap");
      const { id, x, y } = await ownUnit(page);
      const selected = () => page.peek("army", "({ army }) => [...army.selected]");
      await page[device.hasTouch ? "tap" : "click"]("#world", { position: await page.pixelOf(x, y) });
      assert.deepEqual(await selected(), [id]);
      const [from, to] = [await page.pixelOf(x - 2, y - 2), await page.pixelOf(x + 2, y + 2)];
      if (device.hasTouch) {
        await page.getByRole("button", { name: "Box" }).tap();
        const touch = await fingers(page);
        for (const step of [["touchStart", from], ["touchMove", to], ["touchEnd"]]) await touch(...step);
      } else {
        await page.dragAndDrop("#world", "#world", { sourcePosition: from, targetPosition: to });
      }
      await until(async () => (await selected()).length > 1);
      const view = (await page.peek("camera", "(it) => it.camera")).x;
      if (device.hasTouch) await page.tap("#world", { position: await page.pixelOf(x + (x < view ? 5 : -4), y + (y < 30 ? 5 : -5)) });
      else await page.click("#minimap", { button: "right" });
      await until(async () => (await ownUnit(page)).x !== x);
      await checkSizes(page, "army");
      await page.click("#minimap");
      await until(async () => (await page.peek("camera", "(it) => it.camera")).x !== view);
    });
  }

  test("a player shops in one zone, and is drawn in the next one's art", async (t) => {
    const folder = game("dungeon");
    const script = `${readFileSync(join(folder, "dungeon.rhai"), "utf8")}
      fn on_message(player, name, data) { if name == "shop" { shop::open(player); } else { portals::enter(player, name); } }`;
    const host = await serve(t, folder, `--script ${join(game("dungeon", { "dungeon.rhai": script }), "dungeon.rhai")}`);
    const page = await open(t, host.url, PHONE);
    await page.enter("Ada");
    await page.shows("#actions", "Talk");
    await checkSizes(page, "dungeon");
    await page.peek("app", "({ app }) => app.client.send('shop')");
    await page.getByRole("button", { name: "Swift boots" }).tap();
    await page.shows("#notices", "cannot afford");
    await checkSizes(page, "menu");
    await page.peek("app", "({ app }) => app.client.send('inn')");
    await page.shows("#notices", "by the fire");
    await until(async () => (await page.peek("art", "({ art }) => art.map?.width")) === (await page.peek("app", "({ app }) => app.client.width")));
    await page.tap("#show-options");
    await checkSizes(page, "options");
  });
});

test("the styles mean the same once the host has made them small", async (t) => {
  const page = await open(t, (await serve(t, game())).url);
  const sources = ["base", "play"].map((it) => readFileSync(join(root, `clients/web/page/${it}.css`), "utf8"));
  const [served, written] = await page.evaluate(async (sources) => {
    // A value with a variable in it is kept as it was typed.
    const rulesOf = (sheets) => sheets.flatMap((it) => [...it.cssRules]).map((it) => it.cssText.replace(/ ?([,*]) ?/g, "$1"));
    return [[...document.styleSheets], await Promise.all(sources.map((it) => new CSSStyleSheet().replace(it)))].map(rulesOf);
  }, sources);
  assert.deepEqual(served, written);
});

describe("rooms", () => {
  const CROWDED = {
    "mordant.toml": 'game.script = "g.rhai"\nworld = { mode = "match", width = 16, height = 16 }\nmatch = { min_players = 1, result_ms = 100 }\nrooms = { max = 9, watch = true }',
    "g.rhai": `fn on_match_start() {
      for (name, at) in ["Fireball", "Heal", "Summon a slime", "Talk", "Trade"] { show_all(name, #{ type: "button", label: name, icon: at }); }
      for name in ["Round ends in", "Flag returns"] { show_all(name, #{ type: "countdown", text: name, ms: 90000 }); }
      for player in players() { show_status(player, [["Mana", "12 / 40"], ["Gold", 123456], ["Quest", "Find the lost flag"]]); }
    }
    fn on_button(player, name) { notify(player, name); }`,
  };

  test("a friend who comes during a match is let in when it ends, and a crowded screen keeps its parts apart", async (t) => {
    const host = await serve(t, game("", CROWDED));
    const bo = await host.join({ name: "Bo", room: "private" });
    bo.setReady(true);
    await until(() => bo.roster.stage === "running");
    // The line is bad at first.
    const before = (page) => page.route("**/game.json", (it) => it.abort(), { times: 1 });
    const page = await open(t, `${host.url}#room=${bo.room}`, { ...PHONE, viewport: { width: 320, height: 568 }, before });
    await page.shows("#watch-code");
    await page.enter("Ada");
    await page.shows("#why", "under way");
    assert.equal(await page.inputValue("#code"), bo.room);
    host.ctl("room", bo.room, "match", "end");
    await page.tap("#ready");
    bo.setReady(true);
    await page.shows("#clocks p");
    bo.chat("A line that is long enough to reach from one side of a phone to the other");
    await page.tap("#actions button");
    await page.shows("#notices p");
    await checkApart(page, "#bar button, #clocks p, #status, #notices p, #scroller, #pad, #actions");
    await checkSizes(page, "crowded");
  });

  test("a link to one host of a cluster leads to a room on another, also after a reload", async (t) => {
    const [port, folder] = [await freePort(), game()];
    const directory = spawn("redis-server", ["--bind", "127.0.0.1", "--port", port, "--save", ""], { cwd: folder, stdio: "ignore" });
    t.after(() => directory.kill());
    async function member() {
      const own = await freePort();
      const host = await serve(t, game("", CROWDED), `--set cluster.url=redis://127.0.0.1:${port} --set cluster.address=ws://127.0.0.1:${own}`, own);
      await until(() => host.log.includes("in the cluster at"));
      return host;
    }
    const far = await member();
    const { room } = await until(() => far.join({ name: "Bo", room: "new" }).catch(() => {}));
    const near = await member();
    const page = await open(t, `${near.url}#room=${room}`);
    await page.enter("Ada");
    await page.shows("#members", "Bo");
    const player = () => page.peek("app", "({ app }) => [app.client.player, app.game.identity]");
    const before = await player();
    await page.reload();
    await page.shows("#members .me", "Ada");
    assert.deepEqual(await player(), before);
    // A load balancer may give either.
    assert.equal((await (await fetch(`${far.url}game.json`)).json()).identity, before[1]);
  });
});

describe("controls", () => {
  for (const [browser, isSecure] of [["chromium", false], ["chromium", true], ["firefox", false], ["firefox", true]]) {
    test(`keys keep their order and text stays text, in ${browser} over ${isSecure ? "wss" : "ws"}`, async (t) => {
      const keys = game();
      execFileSync("openssl", "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout k -out c -subj /CN=127.0.0.1".split(" "), { cwd: keys, stdio: "ignore" });
      // Only in this process, whose certificates are those just made.
      process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";
      const flags = isSecure ? `--set tls.certificate=${keys}/c --set tls.key=${keys}/k` : "";
      const { host, page, bo, hears } = await probe(t, { ...DESKTOP, browser }, { flags });
      const { x, y } = await ownUnit(page);
      const [key, east] = bo.me.x > x ? ["a", -1] : ["d", 1];
      await page.keyboard.type(`${key}we`);
      await hears(`use ${x + east} ${y + 2}`);
      await page.mouse.click(...Object.values(await page.pixelOf(3, 3)));
      await page.keyboard.type("g2");
      await hears("click 3 3", "go", "action 2");

      host.ctl("do", "menu", MARKUP);
      await page.shows("#menu p", MARKUP);
      await page.keyboard.type("92");
      await hears("row 1");
      await checkLayout(page, `menu-${browser}`);
      await page.keyboard.press("Escape");
      await hears("closed");
      host.ctl("do", "ask", MARKUP);
      await page.shows("#question", MARKUP);
      await page.keyboard.type("wasd é\n");
      await hears("wasd é");
      bo.chat(MARKUP);
      await page.shows("#log li", `${MARKUP} ${MARKUP}`);
      assert.equal(await page.locator("img").count(), 0);
    });
  }

  test("a thumb walks while a finger presses, and a cancelled touch or a lost focus lets go", async (t) => {
    const { host, page, hears, ada } = await probe(t, PHONE);
    const [touch, up, { y }] = [await fingers(page), await middleOf(page, "#pad", 0, -50), await until(ada)];
    const isLetGo = async () => {
      await page.locator("#pad .down").waitFor({ state: "detached" });
      const { y } = await ownUnit(page);
      await page.waitForTimeout(800);
      // A step that was predicted may yet be taken back.
      assert((await ownUnit(page)).y <= y);
    };
    await touch("touchStart", up);
    await until(() => ada().y >= y + 2);
    await touch("touchStart", up, await middleOf(page, "#actions button"));
    await hears("go");
    await touch("touchCancel");
    await isLetGo();
    await page.keyboard.down("w");
    await page.evaluate(() => dispatchEvent(new Event("blur")));
    await isLetGo();

    // An on-screen keyboard leaves this much.
    await page.setViewportSize({ width: 320, height: 260 });
    await page.tap("#show-chat");
    await checkLayout(page, "typing");
    assert((await middleOf(page, "#line")).y < 260 - 22);
    host.ctl("do", "ask", "What is it called?");
    await page.shows("#question");
    await checkLayout(page, "prompt");
  });

  test("a gamepad walks, presses and chooses", async (t) => {
    const before = (page) => page.addInitScript("window.held = { axes: [0, 0], buttons: [] }; navigator.getGamepads = () => [held]");
    const { host, page, hears, ada } = await probe(t, { ...DESKTOP, before });
    const hold = (axes, isPressed) => page.evaluate(async (state) => {
      window.held = state;
      for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
    }, { axes, buttons: [{ pressed: isPressed }] });
    const { y } = await until(ada);
    await hold([0.1, -0.9], true);
    await hears("go");
    await until(() => ada().y > y);
    host.ctl("do", "menu", "Choose");
    await page.shows("#menu");
    for (const step of [[[0, 0]], [[0, -1]], [[0, 0], true]]) await hold(...step);
    await hears("row 1");
  });

  test("chat follows its newest line, loses none, and mutes", async (t) => {
    const { host, page, bo, heard } = await probe(t, DESKTOP);
    const lines = [..."abcdefghij"];
    // The page spaces them out, and a frozen host gets them all at once.
    host.child.kill("SIGSTOP");
    const held = await page.evaluate((lines) => {
      for (const line of lines) Object.assign(document.querySelector("#line"), { value: line }).form.requestSubmit();
      return document.querySelectorAll(".unsent").length;
    }, lines);
    assert(held > 0);
    await page.waitForFunction(() => !document.querySelector(".unsent"));
    host.child.kill("SIGCONT");
    await until(() => heard.length >= lines.length);
    assert.deepEqual(heard.toSorted(), lines);
    assert.doesNotMatch(await page.textContent("#log"), /not sent/);
    bo.chat(`last Z${"\u0351".repeat(100)}`);
    await page.shows("#log li", "last");
    host.ctl("do", "busy", "Somebody");
    await page.shows("#scores", "Somebody");
    await page.keyboard.press("Enter");
    await page.shows("#log li", "News 39");
    assert((await page.locator("#log .line").last().boundingBox()).y > (await page.locator("#scroller").boundingBox()).y);
    const [box, newest] = await Promise.all(["#scroller", "#log li:last-child"].map((it) => page.locator(it).boundingBox()));
    assert(Math.abs(box.y + box.height - newest.y - newest.height) < 8 && box.y + box.height < 700);
    assert((await page.locator("#log .line").last().innerText()).length < 60);
    await page.getByRole("button", { name: "Mute" }).click();
    await checkLayout(page, "chat");
    bo.chat("unheard");
    await page.fill("#line", "after");
    await page.keyboard.press("Enter");
    await page.shows("#log .line", "after");
    assert.equal(await page.locator("#log .line", { hasText: /unheard|last/ }).count(), 0);
  });
});

describe("trouble", () => {
  test("a phone that wakes with a dead socket comes back at once, with sound", async (t) => {
    const sockets = [];
    async function through(host) {
      const relay = createServer((near) => {
        const far = connect(host.port, "127.0.0.1");
        for (const it of [near, far]) sockets.push(it.on("error", () => {}));
        near.pipe(far).pipe(near);
      });
      t.after(() => relay.close() && sockets.forEach((it) => it.destroy()));
      await once(relay.listen(0, "127.0.0.1"), "listening");
      return `http://127.0.0.1:${relay.address().port}/`;
    }
    const before = (page) => page.addInitScript("window.AudioContext = class extends AudioContext { constructor() { window.audio = super(); } }");
    const { page, hears } = await probe(t, { ...PHONE, before }, { through });
    await page.evaluate("audio.suspend()");
    for (const it of sockets) it.unpipe();
    const [why, ms] = await page.peek("app", `({ app: { client } }) => new Promise((resolve) => {
      let [start, why] = [performance.now()];
      client.on("state", ({ error }) => (error ? (why ??= error.why) : resolve([why, performance.now() - start])));
      document.dispatchEvent(new Event("visibilitychange"));
    })`);
    t.diagnostic(`back after ${Math.round(ms)} ms`);
    // Left alone, it would take six seconds to notice.
    assert(why === "silent" && ms < 5000);
    await until(() => page.evaluate("audio.state === 'running'"));
    await page.tap("#actions button");
    await hears("go");
  });

  test("it walks ahead of a frozen host, and a line that is being typed outlasts a restart", async (t) => {
    const { folder, host, page } = await probe(t, DESKTOP);
    const { y } = await ownUnit(page);
    host.child.kill("SIGSTOP");
    await page.keyboard.press("w");
    await until(async () => (await ownUnit(page)).y === y + 1);
    host.child.kill("SIGCONT");
    await page.keyboard.type("\nhalf ");
    await host.stop();
    await page.shows("#trouble", "The host has stopped");
    await checkLayout(page, "stopped");
    await serve(t, folder, "", host.port);
    await page.locator("#trouble").waitFor({ state: "hidden" });
    await page.keyboard.type("was said\n");
    await page.shows("#log .line", "half was said");
  });

  test("Dan keeps his player though another game has had the port, and moves it to his phone once", async (t) => {
    const [first, second] = [game(), game()];
    let host = await serve(t, first);
    const page = await open(t, host.url);
    const playerOf = async (page) => (await page.isOn("play"), (await ownUnit(page)).owner);
    await host.join({});
    await page.enter("Dan");
    assert.equal(await playerOf(page), 2);
    for (const [folder, player] of [[second, 1], [first, 2]]) {
      await host.stop();
      host = await serve(t, folder, "", host.port);
      await page.reload();
      await page.enter("Dan");
      assert.equal(await playerOf(page), player);
    }

    await page.click("#show-options");
    await page.click("#move");
    await page.shows("#share");
    const link = await page.inputValue("#link");
    assert(!link.includes(await page.peek("app", "({ app }) => app.client.token")));
    const phone = await open(t, link, PHONE);
    assert.equal(await playerOf(phone), 2);
    assert.equal(phone.url(), host.url);
    const late = await open(t, link, PHONE);
    await late.shows("#why", "has been used");
    await late.enter("dan");
    await late.shows("#why", "ask the host's operator for a token");
    await late.click("summary");
    await checkSizes(late, "refused");
    await late.fill("#token", /[0-9a-f]{32}/.exec(host.ctl("token", "Dan"))[0]);
    await late.click("#play");
    assert.equal(await playerOf(late), 2);
    host.ctl("kick", "Dan", MARKUP);
    await late.shows("#why", MARKUP);
  });

  test("a ticket logs in, and a password is asked for, with storage blocked", async (t) => {
    const secret = "a secret of thirty-two bytes or so";
    const host = await serve(t, game("", { "mordant.toml": `auth.secret = "${secret}"\nhost.password = "p"` }));
    const signed = [{ alg: "HS256" }, { sub: "a", name: "Ada", exp: 2 ** 32 }].map((it) => Buffer.from(JSON.stringify(it)).toString("base64url")).join(".");
    const before = (page) => page.addInitScript("for (const it of ['localStorage', 'sessionStorage']) Object.defineProperty(window, it, { get() { throw new DOMException('', 'SecurityError'); } })");
    const page = await open(t, `${host.url}#ticket=${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`, { ...DESKTOP, before });
    await page.isOn("play");
    assert.deepEqual([(await ownUnit(page)).name, page.url()], ["Ada", host.url]);
    await page.reload();
    await page.enter("Bo");
    await page.shows("#why", "has a password");
    await page.fill("#password", "p");
    await page.click("#play");
    await page.shows("#notices", "stores nothing");
  });

  test("it plays under a path behind the manual's nginx, and from a plain file server, which tells of bad hosts", async (t) => {
    const [, location] = /```nginx\n(.*?)```/s.exec(readFileSync(join(root, "docs/sharing.md"), "utf8"));
    const [host, other] = [await serve(t, game("", { "mordant.toml": 'host.proxies = ["127.0.0.1 x-forwarded-for"]' })), await serve(t, game())];
    const site = `127.0.0.1:${await freePort()}`;
    const config = `daemon off; master_process off; pid pid; events {} http { access_log off; types { text/html html; text/css css; text/javascript js; }
      ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((it) => `${it}_temp_path ${it};`).join(" ")}
      server { listen ${site}; root ${root}clients/web; ${location.replace("8083", host.port)} } }`;
    const nginx = spawn("nginx", ["-p", game("", { config }), "-c", "config", "-e", "stderr"], { stdio: "inherit" });
    t.after(() => nginx.kill());
    await until(() => fetch(`http://${site}/game/`).catch(() => {}));
    const page = await open(t, `http://${site}/game`);
    await page.enter("Ada");
    await page.click("#invite");
    assert.equal(await page.inputValue("#link"), `http://${site}/game/`);

    await page.goto(`http://${site}/?host=ws://127.0.0.1:${other.port}&name=Ada`);
    await page.isOn("play");
    await page.goto(`http://${site}/?host=ws://[`);
    await page.shows("#why", "is not an address");
    other.child.kill("SIGSTOP");
    await page.fill("#host", `127.0.0.1:${other.port}`);
    await page.enter("Bo");
    await page.shows("#why", "does not answer");
  });
});
