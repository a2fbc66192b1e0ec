// What the WebSocket port serves, and to whom.
import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import test from "node:test";
import { gunzipSync } from "node:zlib";
import { game, root, serve, until } from "./rig.mjs";

/** The path goes as it is written. */
async function get(host, path, options = {}) {
  const [answer] = await once(request({ host: "127.0.0.1", port: host.port, path, agent: false, ...options }).end(), "response");
  const body = Buffer.concat(await answer.toArray());
  return { status: answer.statusCode, headers: answer.headers, body, text: body.toString() };
}
const describe = async (host) => JSON.parse((await get(host, "/game.json")).text);

test("the whole page is under 150 KB, on one connection, and is cached", async (t) => {
  const [host, agent] = [await serve(t, game("", { "mordant.toml": 'game.name = "<b>\\"&"' })), new Agent({ keepAlive: true })];
  t.after(() => agent.destroy());
  const index = await get(host, "/", { agent });
  assert.match(index.text, /<title>&lt;b>&quot;&amp;<\/title>/);
  assert.match(index.headers["content-security-policy"], /^default-src 'none'; script-src 'self';/);
  assert.equal((await get(host, "/", { headers: { "if-none-match": index.headers.etag } })).status, 304);
  const [, version] = /src="(\w+)\//.exec(index.text);
  let [plain, packed] = [index.body.length, index.body.length];
  for (const folder of ["page", "client"]) {
    for (const name of readdirSync(join(root, "clients/web", folder)).filter((it) => /\.(js|css|txt)$/.test(it))) {
      const { status, headers, body } = await get(host, `/${version}/${folder}/${name}`, { agent, headers: { "accept-encoding": "br, gzip", cookie: "x".repeat(4000) } });
      assert.equal(status, 200, `clients/web/lib.rs lacks ${name}`);
      assert.match(headers["cache-control"], /immutable/);
      [plain, packed] = [plain + gunzipSync(body).length, packed + body.length];
    }
  }
  t.diagnostic(`${plain} bytes, and ${packed} with gzip`);
  assert(plain < 150_000);
});

test("only the files that the game names are served, and saved art is followed", async (t) => {
  const folder = game("bombs");
  const host = await serve(t, folder);
  const [{ art }, client] = [await describe(host), await host.join({})];
  const { sounds } = JSON.parse((await get(host, `/art/${art}`)).text);
  const { headers } = await get(host, `/behind/a/proxy/art/${sounds.boom}`);
  assert.deepEqual([headers["content-type"], headers["cache-control"]], ["audio/wav", "public, max-age=31536000, immutable"]);
  for (const path of ["/bombs.rhai", "/mordant.toml", "/world.mordant", "/arena.tmx", "/art/boom.wav", "/art/../mordant.toml", "/%2e%2e/", "/%ff", "/metrics"]) {
    assert.equal((await get(host, path)).status, 404, path);
  }
  assert.equal((await get(host, "/", { method: "HEAD" })).status, 200);
  assert.equal((await get(host, "/", { method: "PUT" })).status, 405);

  const manifests = [];
  client.on("art", (it) => manifests.push(it.manifest)) && client.followArt();
  await until(() => manifests[0] === art);
  copyFileSync(join(folder, "go.wav"), join(folder, "boom.wav"));
  await until(() => manifests[1]);
  assert.equal(JSON.parse((await get(host, `/art/${manifests[1]}`)).text).sounds.boom, sounds.go);
  host.ctl("restart");
  assert.equal((await describe(host)).art, manifests[1]);
});

test("a game brings a page of its own", async (t) => {
  const folder = game("", { "web/index.html": "mine", "web/a b/c.js": "1", "web/.secret.txt": "", "web/notes.rhai": "", "key.txt": "" });
  symlinkSync("../key.txt", join(folder, "web/link.txt"));
  const host = await serve(t, folder, "--set game.page=web");
  const statuses = ["/a%20b/c.js", "/client/index.js", "/play.html", "/.secret.txt", "/notes.rhai", "/link.txt"].map(async (it) => (await get(host, it)).status);
  assert.deepEqual(await Promise.all(statuses), [200, 200, 200, 404, 404, 404]);
  assert.equal((await get(host, "/")).text, "mine");
  writeFileSync(join(folder, "web/index.html"), "changed");
  await until(async () => (await get(host, "/")).text === "changed");
});

test("an unlisted proxy or site is told which setting it lacks, and the link has a QR code", async (t) => {
  const host = await serve(t, game(), "--set host.link=https://example.com/game");
  await until(() => /play at https:\/\/example.com\/game\/\n\n█/.test(host.log));
  assert.match((await get(host, "/", { headers: { "x-forwarded-for": "127.0.0.9" } })).text, /set host.proxies/);
  const from = (origin, method) => get(host, "/game.json", { method, headers: { origin } });
  assert.equal((await from("https://example.com")).headers["access-control-allow-origin"], "*");
  assert.equal((await from("https://example.org")).headers["access-control-allow-origin"], undefined);
  assert.match((await from("https://example.org", "POST")).text, /set host.origins/);
});
