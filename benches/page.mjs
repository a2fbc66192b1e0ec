// The page's frames with 500 walking units in view, in Chromium with no graphics card. It needs the packages that .ci/run installs.
import assert from "node:assert/strict";
import { closeBrowsers, game, open, PHONE, serve } from "../.ci/web/rig.mjs";

const [UNITS, SECONDS] = [500, 6];
const CROWD = {
  "mordant.toml": 'game.script = "g.rhai"\nworld = { width = 30, height = 30, view_range = 30 }',
  "g.rhai": `fn on_start() {
      for n in 0..${UNITS} { spawn_unit(random(30), random(30), #{ kind: [0, 1, 5, 8, 9][n % 5], colour: 0x304050 * (1 + n % 3), solid: false }); }
      show_all("all", #{ type: "camera" });
    }
    fn on_tick(tick) {
      for unit in units() { if unit % 6 == tick % 6 { step_unit(unit, random(4)); } }
    }`,
};
const DEVICES = { "Desktop, 1280 × 720": { viewport: { width: 1280, height: 720 } }, "Phone, 390 × 760 at 2×": { ...PHONE, deviceScaleFactor: 2 } };

console.log("| Screen | Frames a second | Script, ms a frame | The page's thread, with painting |\n| --- | --- | --- | --- |");
for (const [name, device] of Object.entries(DEVICES)) {
  const endings = [];
  const run = { after: (it) => endings.unshift(it) };
  const page = await open(run, (await serve(run, game("", CROWD))).url, { ...device, isPaced: false });
  await page.enter("Ada");
  await page.isOn("play");
  await page.waitForTimeout(2000);
  assert((await page.peek("app", "({ app }) => app.client.units.size")) > UNITS);
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const frames = await page.evaluate(async (ms) => {
    let count = 0;
    for (const end = performance.now() + ms; performance.now() < end; count++) await new Promise(requestAnimationFrame);
    return count;
  }, 1000 * SECONDS);
  const { metrics } = await session.send("Performance.getMetrics");
  const msOf = (metric) => ((1000 * metrics.find((it) => it.name === metric).value) / frames).toFixed(1);
  console.log(`| ${name} | ${Math.round(frames / SECONDS)} | ${msOf("ScriptDuration")} | ${msOf("TaskDuration")} |`);
  for (const end of endings) await end();
}
await closeBrowsers();
