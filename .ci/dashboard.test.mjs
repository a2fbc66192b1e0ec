// dashboard.test.mjs MORDANT BOT: asks an operator's questions of the page, in the current folder.
// With SHOTS=FOLDER it leaves screenshots there.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "./browser.mjs";

const [mordant, bot] = process.argv.slice(2);
const [name, said] = ["<script>alert(1)</script><b>", "<img src=x>my secret"];
const GAME = `
fn on_start() { if world_height() > 700 { for y in 0..world_height() { set_blocked(701, y, true); } } }
fn on_player_joined(player) { set_player_data(player, "gold", 1234); }
fn on_chat(player, channel, text) { if text.starts_with("<") { throw text; } }
fn on_command(name, words) { if name == "win" { end_match([find_player(words[0])]); } }
`;
const children = [];
process.on("exit", () => children.forEach((it) => it.kill("SIGKILL")));

/** Starts a program. `says` waits for its output to match. */
function start(program, ...args) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  [child.stdout, child.stderr].forEach((it) => it.on("data", (text) => (output += text)));
  children.push(child);
  const says = async (pattern) => {
    for (let n = 0; n < 600 && !pattern.test(output); n++) await sleep(100);
    return (pattern.exec(output) ?? assert.fail(`no ${pattern} in ${output}`))[1];
  };
  return { child, says };
}

async function serve(flags) {
  const { child, says } = start(mordant, ...`serve --listen 0 --dashboard 0 --script game.rhai ${flags}`.split(" "));
  const [link, port] = [await says(/(http:\S+#key=\w+)/), await says(/listening on (\S+)/)];
  const ctl = (line) => execFileSync(mordant, ["ctl", ...flags.split(" ").slice(0, 2), line]);
  return { child, link, ctl, play: (...args) => start("python3", "-Bu", bot, port, ...args) };
}

writeFileSync("game.rhai", GAME);
const host = await serve("--world watched --bots 55 --set world.width=1024 --set world.height=1024");
await once(host.play("--name", "Gone Away", "--steps", "1").child, "exit");
const { browser, page, problems } = await open(host.link.split("#")[0]);
const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const figure = (label) => page.locator(`dt:text-is("${label}") + dd`).first().innerText();
const shoot = (file) => process.env.SHOTS && page.screenshot({ path: `${process.env.SHOTS}/${file}.png`, fullPage: true });

/** Waits until the map's pixels that are not dark pass a test. */
async function pixelsWhen(test) {
  for (let n = 0; n < 300; n++) {
    const pixels = await page.locator("#map").evaluate((canvas) => {
      const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const all = Array.from({ length: data.length / 4 }, (_, n) => n).filter((n) => data[4 * n] > 60);
      return all.map((n) => ({ x: n % width, y: Math.floor(n / width), colour: data.slice(4 * n, 4 * n + 3).join() }));
    });
    if (test(pixels)) return;
    await sleep(200);
  }
  assert.fail(`the map never passed ${test}`);
}

try {
  // Without the key.
  await shows("#health", "Healthy");
  host.play("--name", name, "--say", said);
  await shows("#players td", name);
  await shows("#errors li", /Still happening.*game.rhai:4/);
  assert.deepEqual(await Promise.all(["Real", "Bots", "Total"].map(figure)), ["1", "55", "56"]);
  assert.match(await page.locator("#parts").innerText(), /movement[^]*views[^]*bots/);
  assert.doesNotMatch(await page.content(), /secret|1234</);
  await page.fill("#key", "a guess");
  await page.press("#key", "Enter");
  await shows("#why-locked", "not the key");

  // What is going on? A wall one tile thick is a whole column, at a third of a pixel to the tile.
  const side = await page.locator("#map").evaluate((it) => it.width);
  await pixelsWhen((all) => all.filter((it) => Math.abs(it.x - (701 / 1024) * side) < 2).length >= side);
  await page.click("#zoom-in");
  await shows("#map-area", "x 256–767");
  await page.locator("#map").hover();
  await page.mouse.down();
  await page.mouse.move(0, 0, { steps: 3 });
  await page.mouse.up();
  await shows("#map-area", "x 512–1,023, y 0–511");

  // Where is this player?
  await page.goto(host.link);
  await shows("#errors li", said);
  assert.doesNotMatch(page.url(), /key/);
  await shows("#players tr", "connected, bot");
  await page.click("#players-next");
  await shows("#players tr", /Gone Away.*away/);
  await page.fill("#players-search", "ALERT");
  await page.waitForFunction(() => document.querySelectorAll("#players tr").length === 2);
  await page.click("#players [data-player]");
  await shows("#player", /connected.*main.*Ping.*gold: 1234.*my secret/s);
  assert.equal(await page.locator("main script, main img, bdi *").count(), 0);

  await page.locator("#summary").selectText();
  const [selected, sent] = [await page.evaluate(() => String(getSelection())), await page.locator("#traffic").innerText()];
  await page.waitForFunction((old) => document.querySelector("#traffic").innerText !== old, sent);
  assert.match(selected, /tick \d+/);
  assert.equal(await page.evaluate(() => String(getSelection())), selected);
  await page.evaluate(() => getSelection().empty());

  // Is my script live?
  const version = await page.locator("#version code").innerText();
  writeFileSync("game.rhai", `${GAME}fn on_tick(tick) { let = 1; }`);
  await shows("#refusals .bad", /Not live.*game.rhai:6/);
  await shows("#health", "script was refused");
  assert.equal(await page.locator("#version code").innerText(), version);
  writeFileSync("game.rhai", `${GAME}fn on_tick(tick) { if tick > 9 { throw "a bug"; } }`);
  await shows("#health", "The script fails at game.rhai:6");
  assert.notEqual(await page.locator("#version code").innerText(), version);
  await shoot("failing");
  writeFileSync("game.rhai", GAME);
  await shows("#errors li", /In an earlier script.*a bug/);
  assert.equal(await page.locator("#errors .bad, #refusals .bad").count(), 0);

  // Is it healthy?
  host.child.kill("SIGSTOP");
  await shows("#health", "does not answer");
  host.child.kill("SIGCONT");
  await shows('dt:text-is("Longest freeze") + dd', /^[\d.]+ s$/);
  // The shortest is drawn 2 wide, and the scale depends on how long the host has run.
  await page.waitForFunction(() => [...document.querySelectorAll("rect.freeze")].some((it) => it.width.baseVal.value > 2));
  host.ctl("stop");
  await shows("#health", "The port is closed");

  await page.setViewportSize({ width: 360, height: 740 });
  await page.waitForFunction(() => document.querySelector("#chart").getBBox().width < 360);
  assert.ok(await page.locator("#chart text").first().evaluate((it) => it.getBoundingClientRect().height >= 12));
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await shoot("phone");
  await page.setViewportSize({ width: 1280, height: 900 });
  host.child.kill("SIGTERM");
  await once(host.child, "exit");
  assert.deepEqual(problems.splice(0), []);

  // Rooms, on a long map.
  const rules = "world.mode=match world.width=2000 world.height=12 match.result_ms=600000".replace(/(^| )/g, " --set ");
  const hall = await serve(`--world hall --rooms 3${rules}`);
  const code = await hall.play("--name", "Ada", "--room", "private").says(/room (\w+)\n/);
  hall.ctl(`room ${code} bots 1`);
  await page.goto(hall.link);
  await shows("#rooms tr", new RegExp(`${code}.*lobby.*Ada leader.* ready`));
  hall.ctl(`room ${code} match start`);
  await page.click(`#rooms [data-room="${code}"]`);
  await shows("#map-title", `${code} · 2000 × 12 · match running`);
  await shows("#map-area", "stretched");
  const colours = await page.locator("#members i").evaluateAll((all) => all.map((it) => it.style.color.match(/\d+/g).join()));
  assert.equal(new Set(colours).size, 2);
  await pixelsWhen((all) => colours.every((colour) => all.filter((it) => it.colour === colour).length >= 20));
  hall.ctl(`room ${code} do win Ada`);
  await shows("#rooms tr", /match ended.*Ada leader won/);
  await shoot("rooms");
  assert.deepEqual(problems.filter((it) => !it.startsWith(`it loads ${new URL(hall.link).origin}`)), []);
} catch (error) {
  await shoot("failed");
  throw error;
} finally {
  await browser.close();
}
process.exit();
