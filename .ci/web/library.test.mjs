// The JavaScript library, with no browser.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import jsQR from "jsqr";
import WebSocket, { WebSocketServer } from "ws";
import { framed, Frames, hex, text, toHex } from "../../clients/web/client/fields.js";
import { connect, decode, EAST, encode, listRooms, NORTH } from "../../clients/web/client/index.js";
import { qrCode } from "../../clients/web/page/qr.js";
import { game, root, serve, until } from "./rig.mjs";

const read = (path) => readFileSync(join(root, path), "utf8");

/** All of these events from now on. */
function record(client, ...events) {
  const seen = [];
  for (const event of events) client.on(event, (it) => seen.push({ event, ...it }));
  return seen;
}

test("it reads and writes the examples that all clients share", () => {
  // The library spells keys as JavaScript does, and names a stage.
  const spelled = read("protocol/examples.json").replace(/"(max|step)_(\w)/g, (_, a, b) => `"${a}${b.toUpperCase()}`);
  const examples = JSON.parse(spelled, (key, it) => (key === "stage" ? ["open", "lobby", "running", "ended"][it] : it));
  const isOfReplicas = ({ message: it }) => it?.replica || ["progress", "resync", "snapshot", "tick"].includes(it?.type);
  assert(examples.length > 80);
  for (const { from, bytes, message } of examples.filter((it) => !isOfReplicas(it))) {
    const digits = bytes.replace(/[ |]/g, "").toLowerCase();
    if (from === "host") assert.deepEqual(decode(Uint8Array.from(hex(digits))) ?? null, message, bytes);
    else assert.equal(toHex(encode(message)), digits, bytes);
  }
});

test("a stream may be cut anywhere", () => {
  const stream = [[0x8e, 0xf8, 1], [0x8f, 2, 3, 4], [0xfb]].flatMap((it) => [...framed(it)]);
  const frames = new Frames();
  assert.deepEqual(stream.flatMap((it) => [...frames.feed(Uint8Array.of(it))]).map(toHex), ["f801020304", "fb"]);
});

test("another's reader reads its QR codes, of each size", () => {
  for (const size of [10, 25, 45, 70, 100, 130, 150, 180, 220, 260, 310, 360, 420, 450, 520]) {
    const link = "https://example.com/#room=KX7".repeat(20).slice(0, size);
    const rows = qrCode(link);
    const side = 3 * (rows.length + 8);
    const dot = (at) => (rows[Math.floor(at / side / 3) - 4]?.[Math.floor((at % side) / 3) - 4] ? 0 : 255);
    assert.equal(jsQR(new Uint8ClampedArray(4 * side * side).map((_, at) => dot(at >> 2)), side, side)?.data, link);
  }
});

test("the manual's client runs from the packed library", async (t) => {
  const [, example] = /```js\n(.*?)```/s.exec(read("docs/javascript.md"));
  assert(example.trim().split("\n").length <= 30);
  const folder = game("", { "walker.mjs": example, "package.json": "{}" });
  const run = (...words) => execFileSync(words[0], words.slice(1), { cwd: folder, encoding: "utf8" });
  run("npm", "install", "--offline", "--no-audit", run("npm", "pack", "--silent", join(root, "clients/web/client")).trim());
  assert.match(read("clients/web/client/package.json"), /index\.d\.ts/);
  assert(readFileSync(join(folder, "node_modules/mordant-client/index.d.ts")).length > 0);
  symlinkSync(join(root, ".ci/node_modules/ws"), join(folder, "node_modules/ws"));
  assert.match(run("node", "walker.mjs", (await serve(t, folder)).url), /I am at 5, 6\n[^]*has changed[^]*\nclosed/);
});

test("events say what has happened, and a refused step is taken back", async (t) => {
  const script = `fn can_step(unit, x, y) { y < 6 }
    fn on_message(player, name, data) {
      let me = unit_of(player);
      let slime = spawn_unit(x_of(me) + 1, y_of(me), #{ hp: 1 });
      send_message(player, name, [data, slime]);
    }`;
  const host = await serve(t, game("", { "g.rhai": script }), "--script g.rhai");
  const ada = await host.join({ name: "Ada" });
  const seen = record(ada, "moved", "refused", "entered", "hit", "left", "message");
  const start = performance.now();
  assert(ada.walk(NORTH, start));
  assert(ada.placeOf(ada.me, start + 50).y > 5 && ada.placeOf(ada.me, start + 50).y < 6);
  await until(() => seen.length === 3);
  assert.deepEqual(seen.splice(0).map((it) => it.to?.y ?? `${it.command.type} ${it.why}`), [6, "step forbidden", 5]);

  ada.send("slime", { big: 2n ** 60n });
  await until(() => seen.length === 2);
  const [{ unit }, { value }] = seen.splice(0);
  assert.deepEqual(value, [{ big: 2n ** 60n }, unit.id]);
  ada.turn(EAST);
  ada.attack();
  await until(() => seen.length === 2);
  assert.deepEqual(seen.map((it) => [it.event, it.unit, it.by?.name ?? it.died]), [["hit", unit, "Ada"], ["left", unit, true]]);
  await until(() => ada.roundTripMs > 0);
  assert.equal(Math.round(ada.hostTick(start + 60_000) - ada.hostTick(start + 59_000)), 20);
});

test("it opens, lists, joins and watches rooms", async (t) => {
  const host = await serve(t, game("bombs"));
  const ada = await host.join({ name: "Ada", room: "new" });
  assert.deepEqual((await listRooms(host.url, { WebSocket })).map((it) => [it.code, it.leader]), [[ada.room, "Ada"]]);
  assert.equal((await host.join({ name: "Bo", room: ada.room.toLowerCase() })).room, ada.room);
  assert((await host.join({ room: `watch:${ada.room}` })).isWatching());
  await assert.rejects(host.join({ room: "zzzz" }), { why: "refused", code: 10 });
  await assert.rejects(connect("ws://", { WebSocket }), { why: "address" });
});

test("it sends a Rust game's command, and gets the components that are its to see", async (t) => {
  const host = await serve(t, game(), "--set world.width=8 --set world.height=8 --seed 1", 0, "wildfire");
  const [ada, bo] = [await host.join({ name: "Ada" }), await host.join({ name: "Bo" })];
  await until(() => ada.me?.components.bucket?.water === 5 && bo.units.has(ada.me.id));
  for (let time = 0; time < 3; time++) ada.send("douse", { x: ada.me.x, y: ada.me.y });
  await until(() => ada.me.components.bucket.water < 5);
  assert.deepEqual(bo.units.get(ada.me.id).components, {});
  await until(() => [...bo.units.values()].some((it) => it.components.burning?.until > 0));
});

test("it follows a redirect, and takes a unit's components", async (t) => {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  t.after(() => server.close());
  await once(server, "listening");
  const [url, claim, hellos] = [`ws://127.0.0.1:${server.address().port}`, "a5".repeat(16), []];
  const joined = [`800700${claim}00`, "8300 0C090505 81 07 08 00 06070101610302", "9E09 06070101620304", "FB"];
  server.on("connection", (socket, { url: path }) => socket.once("message", (hello) => {
    hellos.push([path, hello.includes(Buffer.from(claim, "hex"))]);
    const redirect = `9C${claim}02${toHex([...text("127.0.0.1:1"), ...text(`${url}/other`)])}`;
    for (const it of path === "/" ? [redirect] : joined) socket.send(framed(hex(it.replaceAll(" ", ""))));
  }));
  const client = await connect(url, { WebSocket });
  t.after(() => client.close());
  assert.deepEqual(hellos, [["/", false], ["/other", true]]);
  await until(() => client.me.components.b);
  assert.deepEqual(client.units.get(9).components, { a: 1, b: 2 });
});
