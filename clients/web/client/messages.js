// The messages of version 2, as protocol/examples.json spells them out.
/** @import { Message } from "./index.js" */
import { hex, maybe, num, Reader, text, value } from "./fields.js";

const STAGES = ["open", "lobby", "running", "ended"];
const ROOMS = ["usual", "quick", "public", "private", "join", "watch", "list"];
const ORDERS = ["move", "attack", "attack_move", "stop"];

/** @param {Message} it */
function hello({ name, token, password, claim, room, code, ticket }) {
  const choice = [ROOMS.indexOf(room), ...(code ? text(code) : [])];
  const fields = [maybe(token, hex), [0], text(password), maybe(claim, hex), choice, text(ticket ?? "")];
  while (fields.at(-1)?.[0] === 0) fields.pop();
  return [0x00, 0, 2, ...hex("44594557"), ...text(name), ...fields.flat()];
}

/** @param {Message} it */
function order({ order, queued, x, y, target, units }) {
  /** @type {number[][]} */
  const runs = [];
  let end = 0;
  for (const id of units) {
    if (id === end && runs.length > 0) runs[runs.length - 1][1]++;
    else runs.push([id - end, 1]);
    end = id + 1;
  }
  const aim = order === "stop" ? [] : order === "attack" ? [target] : [x, y];
  return [ORDERS.indexOf(order), +queued, ...[...aim, runs.length, ...runs.flat()].flatMap(num)];
}

/** @type {Record<string, (it: Message) => number[]>} */
const WRITERS = {
  hello,
  pong: (it) => [0xf9, ...hex(it.stamp)],
  heartbeat: () => [0xfa],
  goodbye: () => [0xfe],
  fetch: (it) => [0x97, ...text(it.file), ...num(it.offset)],
  move: () => [0x9a],
  step: (it) => [0xa0, it.direction],
  turn: (it) => [0xa1, it.facing],
  interact: () => [0xa2],
  attack: () => [0xa3],
  chat: (it) => [0xa4, it.channel, ...text(it.text)],
  action: (it) => [0xa5, it.key],
  choose: (it) => [0xa6, ...text(it.menu), ...maybe(it.row, (row) => [row])],
  message: (it) => [0xa7, ...text(it.name), ...value(it.value)],
  order: (it) => [0xa8, ...order(it)],
  ready: (it) => [0xa9, +it.ready],
  set: (it) => [0xaa, ...text(it.key), ...text(it.value)],
  kick: (it) => [0xab, ...num(it.player)],
  lock: (it) => [0xac, +it.locked],
  lead: (it) => [0xad, ...num(it.player)],
  press: (it) => [0xae, ...text(it.name)],
  click: (it) => [0xaf, ...num(it.x), ...num(it.y), ...maybe(it.unit, num)],
  answer: (it) => [0xb0, ...text(it.name), ...maybe(it.text, text)],
};

/** @param {Message} message */
export function encode(message) {
  const [opcode, ...fields] = WRITERS[message.type](message);
  return new Uint8Array([opcode, ...(message.number ? num(message.number) : []), ...fields]);
}

/** @param {Reader} it */
const tile = (it) => ({ kind: it.num(), blocked: it.byte() === 1, dye: it.num() });

/** @param {Reader} it @returns {[string, string][]} */
const pairs = (it) => it.list(() => [it.text(), it.text()]);

/** @param {Reader} it @param {number} facing */
function unit(it, facing) {
  const [id, x, y, flags] = [it.num(), it.num(), it.num(), it.byte()];
  const [owner, name] = [flags & 0x01 ? it.num() : null, flags & 0x02 ? it.text() : null];
  const [kind, colour] = [flags & 0x04 ? it.num() : 0, flags & 0x08 ? it.num() : 0];
  const [hp, maxHp] = flags & 0x10 ? [it.num(), it.num()] : [100, 100];
  const [size, body] = flags & 0x20 ? it.bytes(2) : [1, 1];
  const stepMs = flags & 0x40 ? it.num() : 0;
  const more = flags & 0x80 ? new Reader(it.bytes()) : undefined;
  const [solid, fixed, label] = [!!(body & 1), !!(body & 2), (more?.left && more.text()) || null];
  const rest = more?.left ? { components: more.value() } : {};
  return { type: "unit", id, x, y, facing, owner, name, kind, colour, hp, maxHp, size, solid, fixed, stepMs, label, ...rest };
}

/** @type {Record<number, (it: Reader) => Message>} */
const COUNTED_ENTRIES = {
  0x94: (it) => ({ type: "moves_ack", number: it.num() }),
  0x95: (it) => ({ type: "hit", id: it.num(), by: it.num() || null, amount: it.num() }),
  0x96: (it) => ({ type: "died", id: it.num() }),
  0x97: (it) => ({ type: "refused", number: it.num(), reason: it.byte() }),
};

/** @param {Reader} it @returns {Message | undefined} */
function entry(it) {
  const tag = it.byte();
  const facing = tag & 3;
  if (tag >= 0x80) {
    const fields = new Reader(it.bytes());
    return COUNTED_ENTRIES[tag]?.(fields);
  }
  if (tag >= 0x40) return { type: "stepped", id: 16 * it.num() + ((tag >> 2) & 15), facing };
  if (tag - facing === 0x00) return { type: "turned", id: it.num(), facing };
  if (tag - facing === 0x08) return { type: "moved", id: it.num(), x: it.num(), y: it.num(), facing };
  if (tag - facing === 0x0c) return unit(it, facing);
  if (tag === 0x10) return { type: "gone", id: it.num() };
  if (tag === 0x14) return { type: "ack", number: it.num() };
  if (tag === 0x18) return { type: "tile", x: it.num(), y: it.num(), ...tile(it) };
  throw new RangeError(`an entry has the tag ${tag}`);
}

/** @param {Reader} it @param {number} ticks */
function update(it, ticks) {
  const entries = [];
  while (it.left > 0) entries.push(entry(it));
  return { type: "update", ticks, entries: entries.filter(Boolean) };
}

/** @param {Reader} it */
function roster(it) {
  const member = () => {
    const [player, name, team, flags] = [it.num(), it.text(), it.num(), it.byte()];
    const [connected, bot, ready, watching, won] = [1, 2, 4, 8, 16].map((bit) => (flags & bit) !== 0);
    return { player, name, team, connected, bot, ready, watching, won };
  };
  const [stage, leader, members] = [STAGES[it.byte()], it.num(), it.list(member)];
  const texts = () => it.list(() => it.text());
  const option = () => ({ name: it.text(), value: it.text(), choices: texts() });
  return { type: "roster", stage, leader, members, locked: it.byte() === 1, settings: texts(), options: it.list(option) };
}

/** @param {Reader} it */
function listing(it) {
  const [code, stage, players, places] = [it.text(), STAGES[it.byte()], it.num(), it.num()];
  return { code, stage, players, places, open: it.byte() === 1, leader: it.text() };
}

/** @type {Record<number, (it: Reader) => Message>} */
const READERS = {
  0x80: (it) => ({ type: "joined", player: it.num(), tick: it.num(), token: it.hex(16), number: it.num() }),
  0x81: (it) => ({ type: "settings", settings: Object.fromEntries(pairs(it)) }),
  0x82: (it) => ({ type: "chunk", x: it.num(), y: it.num(), runs: it.list(() => ({ count: it.num(), ...tile(it) })) }),
  0x83: (it) => update(it, it.num()),
  0x92: (it) => update(it, 1),
  0x84: (it) => ({ type: "notice", text: it.text() }),
  0x85: (it) => ({ type: "chat", player: it.num(), name: it.text(), channel: it.byte(), text: it.text() }),
  0x86: (it) => ({ type: "message", name: it.text(), value: it.value() }),
  0x87: (it) => {
    const [which, name, title, rows] = [it.byte(), it.text(), it.text(), pairs(it)];
    return { type: "panel", which, name, title, rows, extras: (it.left > 0 && it.value()) || {} };
  },
  0x88: roster,
  0x89: () => ({ type: "reset" }),
  0x8a: (it) => ({ type: "waiting", player: it.num() }),
  0x8d: (it) => ({ type: "room", name: it.text() }),
  0x93: (it) => ({ type: "rooms", rooms: it.list(() => listing(it)) }),
  0x95: (it) => ({ type: "element", name: it.text(), element: it.value() }),
  0x96: (it) => ({ type: "cue", cue: it.value() }),
  0x98: (it) => ({ type: "art", manifest: it.text() }),
  0x99: (it) => ({ type: "part", file: it.text(), size: it.num(), offset: it.num(), bytes: it.hex() }),
  0x9b: (it) => ({ type: "pass", pass: it.hex(16), ms: it.num() }),
  0x9c: (it) => ({ type: "redirect", claim: it.hex(16), addresses: it.list(() => it.text()) }),
  0x9e: (it) => ({ type: "components", unit: it.num(), components: it.value() }),
  0xf0: () => ({ type: "accepted" }),
  0xf1: (it) => ({ type: "refused", code: it.byte(), text: it.text(it.byte()) }),
  0xf2: (it) => ({ type: "shutdown", reason: it.byte() }),
  0xf3: (it) => ({ type: "kicked", text: it.text(it.byte()) }),
  0xf8: (it) => ({ type: "ping", stamp: it.hex(4) }),
  0xfb: () => ({ type: "alive" }),
  0xff: () => ({ type: "farewell" }),
};

/** @param {Uint8Array} bytes @returns {Message | undefined} */
export const decode = (bytes) => READERS[bytes[0]]?.(new Reader(bytes.subarray(1)));
