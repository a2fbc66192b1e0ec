// clients.test.mjs URL PORT WS_PORT PID MORDANT: plays in that host's world, kills it, and stops the next.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { open } from "./browser.mjs";

const [url, port, wsPort, pid, mordant] = process.argv.slice(2);
const botName = "<script>alert(1)</script><b>";
const markup = "<img src=x onerror=alert(2)>";
const frame = (...bytes) => Buffer.from([0x11, 0x68, 0, bytes.length, ...bytes]);
const ctl = (...words) => execFileSync(mordant, ["ctl", "--world", "played", ...words]);

async function until(what, check) {
  for (const end = Date.now() + 10_000; !(await check()); await sleep(30)) assert(Date.now() < end, `never: ${what}`);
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

const { browser, page, problems } = await open(`${url}?host=ws://127.0.0.1:${wsPort}&name=Ada`);
page.setDefaultTimeout(10_000);
const shows = (selector, hasText) => page.locator(selector, { hasText }).waitFor();
/** The colour near a corner of the tile that is this far from Ada's, where no unit covers it. */
const pixel = (east, north) =>
  page.evaluate(([east, north]) => {
    const canvas = document.querySelector("canvas");
    const scale = canvas.width / 21;
    return canvas.getContext("2d").getImageData((10.12 + east) * scale, (10.85 - north) * scale, 1, 1).data.join();
  }, [east, north]);
const floor = "42,48,61,255";
/** Floors, outlines and names are all near grey. */
async function isDyed(east, north) {
  const rgb = (await pixel(east, north)).split(",", 3);
  return Math.max(...rgb) - Math.min(...rgb) > 60;
}

try {
  // The page walks before the host has answered, and dyes.
  await shows("#place", "Ada at 5, 5");
  process.kill(Number(pid), "SIGSTOP");
  try {
    await page.keyboard.press("ArrowLeft");
    await shows("#place", "Ada at 4, 5");
  } finally {
    process.kill(Number(pid), "SIGCONT");
  }
  await page.keyboard.press("a");
  await shows("#place", "Ada at 3, 5");
  await until("a bare floor", async () => (await pixel(-1, 0)) === floor);
  await page.keyboard.press("e");
  await until("Ada's dye", () => isDyed(-1, 0));
  await shows("#scores p", "Ada");

  // Each of the three sees the other two move.
  const old = joinOld();
  await until("a welcome", () => old.x);
  assert.deepEqual([old.x, old.y], [5, 5]);
  const oldSaw = (...places) => [...old.seen.values()].some((seen) => places.every((it) => seen.has(it)));
  await shows("#sight p", /Player \d+5, 5/);
  old.socket.write(Buffer.concat([frame(2, 2), frame(1, 2, 2)]));
  await shows("#sight p", /Player \d+5, 4/);

  await until("a bare floor", async () => (await pixel(2, 1)) === floor);
  const bot = startBot(port, "--name", botName, "--say", markup, "--token-file", "token");
  await until("the bot walks", () => bot.said.includes(`${botName} is at 5, 7`));
  await until("the page sees the bot move", async () => /<b>\s+[678], 8/.test(await page.locator("#sight").innerText()));
  await until("the bot's dye", () => isDyed(2, 1));
  await until("version 1 sees the bot move", () => oldSaw("5, 6", "5, 7"));
  old.socket.write(frame(1, 2, 2));
  await until("the bot sees version 1 move", () => /Player \d+ is at 5, 3/.test(bot.said));
  await page.keyboard.press("ArrowDown");
  await until("the bot sees the page move", () => bot.said.includes("Ada is at 3, 4"));
  await until("version 1 sees the page move", () => oldSaw("3, 5", "3, 4"));

  // Chat goes both ways, and stays text. Typing does not walk.
  await shows("#log li", `${botName} ${markup}`);
  await shows("#scores p", botName);
  await page.keyboard.press("Enter");
  await page.keyboard.type("wasd é\n");
  await until("the bot hears the page", () => bot.said.includes("Ada says: wasd é"));
  assert.equal(await page.locator("main :is(script, img, b)").count(), 0);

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

  // The page comes back by itself after a crash, and after a reload.
  process.kill(Number(pid), "SIGKILL");
  await shows("#state", "Connection lost");
  await shows("#state", "Connected");
  await shows("#place", "Ada at 3, 4");
  await page.keyboard.press("Shift+ArrowLeft");
  await until("a bare floor", async () => (await pixel(-1, 0)) === floor);
  await page.keyboard.press("e");
  await until("new dye", () => isDyed(-1, 0));
  await page.reload();
  await shows("#place", "Ada at 3, 4");
  await until("the old dye", () => isDyed(-1, 1));

  // It says why it is out.
  ctl("kick", "Ada", markup);
  await shows("#why", markup);
  await page.fill("#name", botName);
  await page.click("#join button");
  await shows("#why", /^Refused: .*name/);
  await page.fill("#name", "");
  await page.click("#join button");
  await shows("#place", "Player");
  ctl("exit");
  await shows("#why", "The host has shut down.");
  assert.deepEqual(problems, []);
} finally {
  for (const { child } of bots) child.kill();
  await browser.close();
}
