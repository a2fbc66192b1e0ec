// Hosts and browsers for the tests of the page and its library. All is on loopback.
import assert from "node:assert/strict";
import { execFileSync, execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium, firefox } from "playwright-core";
import WebSocket from "ws";
import { connect } from "../../clients/web/client/index.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const mordant = join(process.env.CARGO_TARGET_DIR ?? join(root, "target"), process.env.PROFILE ?? "debug", "mordant");
/** Only a hang takes this long. */
const PATIENCE_MS = +process.env.PATIENCE_MS || 30_000;

export const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };
export const DESKTOP = { viewport: { width: 1100, height: 700 } };

/** Gives what `check` gives, once that is true. */
export async function until(check) {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(25)) {
    const found = await check();
    if (found) return found;
    assert(Date.now() < end, `never: ${check}`);
  }
}

const scratch = mkdtempSync(join(tmpdir(), "mordant-"));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** A folder with a sample, or with none, and some more files. */
export function game(sample, files = {}) {
  const folder = mkdtempSync(join(scratch, "game-"));
  if (sample) execFileSync(mordant, ["new", folder, "--from", sample]);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function serve(t, folder, flags = "", port = 0, binary = "mordant") {
  const words = `serve --listen 0 --dashboard off --websocket ${port} ${flags}`.trim().split(" ");
  const child = spawn(join(dirname(mordant), binary), words, { cwd: folder, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(child, "close");
  const host = {
    child,
    log: "",
    ctl: (...words) => execFileSync(mordant, ["ctl", ...words], { cwd: folder, encoding: "utf8" }).trim(),
    stop: (signal = "SIGINT") => (child.kill(signal), ended),
    /** Another player, with no browser. */
    async join(options) {
      const client = await connect(host.url, { WebSocket, ...options });
      t.after(() => client.close());
      return client;
    },
  };
  t.after(() => host.stop("SIGKILL"));
  child.stderr.on("data", (data) => (host.log += data));
  await until(() => host.log.includes("play at") || (child.exitCode !== null && assert.fail(host.log)));
  const [, tcp, url, ws] = /listening on \S*?(\d+) and (wss?:\S+:(\d+))/.exec(host.log);
  return Object.assign(host, { tcp, port: +ws, url: `${url.replace("ws", "http")}/` });
}

const which = (name) => execSync(`command -v ${name}`, { encoding: "utf8" }).trim();
const LAUNCHERS = {
  chromium: () => chromium.launch({ executablePath: which("chromium"), args: ["--disable-gpu", "--disable-quic"] }),
  firefox: () => firefox.launch({ executablePath: which("firefox-esr"), channel: "moz-firefox" }),
};
const browsers = {};
export const closeBrowsers = () => Promise.all(Object.values(browsers).map(async (it) => (await it).close()));

/** A device of its own. The test fails if its page throws, breaks its policy or opens a dialog. */
export async function open(t, url, { browser = "chromium", before, isPaced = true, ...device } = DESKTOP) {
  const context = await (await (browsers[browser] ??= LAUNCHERS[browser]())).newContext({ ignoreHTTPSErrors: true, ...device });
  const [page, problems] = [await context.newPage(), []];
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => problems.push(error.stack || error.message));
  page.on("dialog", (dialog) => problems.push(`a dialog: ${dialog.message()}`));
  page.on("console", (it) => /Content.Security.Policy/i.test(it.text()) && problems.push(it.text()));
  // With no graphics card, sixty frames a second take a whole core.
  if (isPaced) await page.addInitScript("window.requestAnimationFrame = (draw) => setTimeout(draw, 60)");
  await before?.(page);
  await page.goto(url);
  return Object.assign(page, {
    shows: (selector, hasText) => page.locator(selector, { hasText }).first().waitFor(),
    isOn: (screen) => page.locator(`body[data-screen=${screen}]`).waitFor({ state: "attached" }),
    async enter(name, button = "#play") {
      await page.fill("#name", name);
      await page.click(button);
    },
    /** Evaluates `read` on the exports of one of the page's modules. */
    peek: (module, read) =>
      page.evaluate(`import(document.querySelector("script").src.replace("main", "${module}")).then(${read})`),
    /** Where the middle of a tile is on the screen. */
    pixelOf: (x, y) =>
      page.peek("camera", `({ camera: it }) => ({ x: (it.left + ${x + 0.5} * it.side) / it.ratio, y: (it.bottom - ${y + 0.5} * it.side) / it.ratio })`),
  });
}

/** A phone's fingers, several at a time. */
export async function fingers(page) {
  const session = await page.context().newCDPSession(page);
  return (type, ...points) => session.send("Input.dispatchTouchEvent", { type, touchPoints: points.map((it, id) => ({ ...it, id })) });
}

export async function middleOf(page, selector, right = 0, down = 0) {
  const { x, y, width, height } = await page.locator(selector).first().boundingBox();
  return { x: x + width / 2 + right, y: y + height / 2 + down };
}

/** Every control that shows is large enough, inside the screen's sides, and has a name. With SHOTS, a folder, it also saves a picture. */
export async function checkLayout(page, name) {
  await page.evaluate(() => Promise.allSettled(document.getAnimations().filter((it) => it.effect.getTiming().iterations === 1).map((it) => it.finished)));
  if (process.env.SHOTS) await page.screenshot({ path: join(process.env.SHOTS, `${name}-${page.viewportSize().width}.png`) });
  const faults = await page.evaluate(() =>
    [...document.querySelectorAll("button, input, select, summary")].filter((it) => it.checkVisibility()).flatMap((it) => {
      const { width, height, left, right } = it.getBoundingClientRect();
      const isNamed = it.ariaLabel || it.textContent.trim() || it.labels?.length;
      return Math.min(width, height) < 43.9 || left < 0 || right > innerWidth || !isNamed ? [`${it.outerHTML.slice(0, 80)}: ${width} × ${height} at ${left}`] : [];
    }));
  assert.deepEqual(faults, [], name);
}

/** None of these lies over another. */
export async function checkApart(page, selector) {
  const overlaps = await page.locator(selector).evaluateAll((all) => all.flatMap((one, at) => all.slice(at + 1).flatMap((other) => {
    const [a, b] = [one, other].map((it) => it.getBoundingClientRect());
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom ? [[one, other].map((it) => it.id || it.textContent)] : [];
  })));
  assert.deepEqual(overlaps, []);
}
