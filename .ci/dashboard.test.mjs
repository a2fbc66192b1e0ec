// dashboard.test.mjs URL PID: checks the page of a host with 50 bots and one player, and stops that host.
import assert from "node:assert/strict";
import { open } from "./browser.mjs";

const [url, pid] = process.argv.slice(2);
const name = "<script>alert(1)</script><b>";
const { browser, page, problems } = await open(url);
const figure = (label) => page.locator(`dt:text-is("${label}") + dd`).innerText();
try {
  await page.locator("#players li", { hasText: name }).waitFor();
  await page.locator("#errors li", { hasText: name }).waitFor();
  assert.equal(await page.locator("#players b, #errors b, main script").count(), 0);
  assert.deepEqual(await Promise.all(["Real", "Bots", "Total"].map(figure)), ["1", "50", "51"]);
  assert.match(await figure("Median"), /^\d+\.\d+ ms$/);
  assert.match(await figure("Size"), /^[\d.]+ [kM]B$/);
  assert.match(await page.locator("#parts").innerText(), /movement[^]*views[^]*bots/);

  await page.waitForFunction(() => document.querySelector("polyline").points.length >= 3);
  await page.waitForFunction(() => document.querySelector("img").naturalWidth === 512);
  const unitPixels = await page.evaluate(() => {
    const context = new OffscreenCanvas(512, 512).getContext("2d");
    context.drawImage(document.querySelector("img"), 0, 0);
    return new Uint32Array(context.getImageData(0, 0, 512, 512).data.buffer).filter((it) => it === 0xff57c8ff).length;
  });
  assert.equal(unitPixels, 51 * 4);

  assert.equal(await page.locator("#health").innerText(), "Ticking");
  process.kill(Number(pid), "SIGTERM");
  await page.locator("#health", { hasText: "does not answer" }).waitFor();
  assert.deepEqual(problems, []);
} finally {
  await browser.close();
}
