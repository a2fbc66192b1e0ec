// clients.test.mjs PORT WS_PORT PID MORDANT: plays in that host's world, kills it, and stops the next.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import WebSocket from "ws";
import { connect as join, SOUTH, WEST } from "../clients/web/client/index.js";

const [port, wsPort, pid, mordant] = process.argv.slice(2);
const botName = "<script>alert(1)</script><b>";
const markup = "<img src=x onerror=alert(2)>";
const frame = (...bytes) => Buffer.from([0x11, 0x68, 0, bytes.length, ...bytes]);
const ctl = (...words) => execFileSync(mordant, ["ctl", "--world", "played", ...words]);

async function until(what, check) {
  for (const end = Date.now() + 30_000; !(await check()); await sleep(30)) assert(Date.now() < end, `never: ${what}`);
}

const bots = [];
function startBot(...args) {
  const child = spawn("python3", [fileURLToPath(new URL("../clients/python/bot.py", import.meta.url)), ...args]);
  const bot = { child, said: "", ended: once(child, "close").then(([status]) => status) };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (bot.said += data));
  bots.push(bot);
  return bot;
}

/** A version 1 client. `seen` has every place that it was told of, as "x, y", by unit. */
function joinOld() {
  const old = { socket: connect(Number(port), "127.0.0.1"), seen: new Map() };
  let rest = Buffer.alloc(0);
  old.socket.on("data", (data) => {
    rest = Buffer.concat([rest, data]);
    for (let end; rest.length >= 4 && rest.length >= (end = 4 + rest.readUInt16BE(2)); rest = rest.subarray(end)) {
      if (rest[4] === 0x10) [old.x, old.y] = [rest.readUInt16BE(13), rest.readUInt16BE(15)];
      for (let at = 6; rest[4] === 0x25 && at < end; at += 13) {
        const id = rest.readBigUInt64BE(at);
        old.seen.set(id, (old.seen.get(id) ?? new Set()).add(`${rest.readUInt16BE(at + 8)}, ${rest.readUInt16BE(at + 10)}`));
      }
    }
  });
  old.socket.write(frame(0, 0, 1, ...Buffer.from("DYEW")));
  return old;
}

const ada = await join(`ws://127.0.0.1:${wsPort}`, { name: "Ada", WebSocket });
const heard = [];
ada.on("chat", ({ name, text }) => heard.push(`${name} ${text}`));
const sees = (name, x, y) => [...ada.units.values()].some((it) => it.name === name && it.x === x && it.y === y);

try {
  for (let step = 0; step < 2; step++) await until("a step", () => ada.walk(WEST));
  await until("the host's answer", () => sees("Ada", 3, 5));

  // Each of the three sees the other two move.
  const old = joinOld();
  await until("a welcome", () => old.x);
  assert.deepEqual([old.x, old.y], [5, 5]);
  const oldSaw = (...places) => [...old.seen.values()].some((seen) => places.every((it) => seen.has(it)));
  old.socket.write(Buffer.concat([frame(2, 2), frame(1, 2, 2)]));
  await until("Ada sees version 1 move", () => sees(null, 5, 4));

  const bot = startBot(port, "--name", botName, "--say", markup, "--token-file", "token");
  await until("the bot walks", () => bot.said.includes(`${botName} is at 5, 7`));
  await until("Ada sees the bot move", () => [6, 7, 8].some((x) => sees(botName, x, 8)));
  await until("the bot's dye", () => ada.tile(5, 6).dye);
  await until("version 1 sees the bot move", () => oldSaw("5, 6", "5, 7"));
  old.socket.write(frame(1, 2, 2));
  await until("the bot sees version 1 move", () => /Player \d+ is at 5, 3/.test(bot.said));
  await until("a step", () => ada.walk(SOUTH));
  await until("the bot sees Ada move", () => bot.said.includes("Ada is at 3, 4"));
  await until("version 1 sees Ada move", () => oldSaw("3, 5", "3, 4"));

  // Chat goes both ways.
  await until("Ada hears the bot", () => heard.includes(`${botName} ${markup}`));
  ada.chat("wasd é");
  await until("the bot hears Ada", () => bot.said.includes("Ada says: wasd é"));

  // The bot leaves, gets its name back with its token, and is refused without it.
  bot.child.kill("SIGINT");
  assert.equal(await bot.ended, 0, bot.said);
  const back = startBot(port, "--name", botName, "--token-file", "token", "--steps", "1");
  const thief = startBot(port, "--name", "ada");
  assert.equal(await back.ended, 0, back.said);
  assert.equal(await thief.ended, 1);
  assert.match(thief.said, /^bot: refused \(code 4\): \w/);
  old.socket.destroy();

  // A real ping takes 10 s to come, so a stand-in sends one, in two parts.
  let answer = Buffer.alloc(0);
  const standIn = createServer((socket) => {
    socket.on("data", (data) => (answer = Buffer.concat([answer, data])).includes(frame(0xf9, 1, 2, 3, 4)) && socket.end());
    socket.write(Buffer.concat([frame(0x8e, 0xf8, 1), frame(0x8f, 2, 3, 4)]));
  });
  await once(standIn.listen(0, "127.0.0.1"), "listening");
  const pinged = startBot(String(standIn.address().port));
  await until("a pong", () => pinged.said.includes("the host closed the connection"));
  standIn.close();

  // The library comes back by itself after a crash.
  process.kill(Number(pid), "SIGKILL");
  await until("a lost connection", () => ada.state === "reconnecting");
  await until("Ada is back", () => ada.state === "playing" && sees("Ada", 3, 4) && ada.tile(5, 6).dye);
  ctl("exit");
  await until("the end", () => ada.state === "closed");
} finally {
  for (const { child } of bots) child.kill();
  ada.close();
}
