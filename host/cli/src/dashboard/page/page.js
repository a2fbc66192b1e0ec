// Fills the page from /stats once a second. All that comes from the host is set as text.

/**
 * @typedef {Record<"tick" | "width" | "height" | "uptime_s" | "tps" | "tick_avg_ms" | "tick_p50_ms"
 *   | "tick_p99_ms" | "tick_max_ms" | "tick_budget_ms" | "bots_ms" | "real_clients" | "fake_clients"
 *   | "replicas" | "total_players" | "visibility_tracked" | "dirty_players" | "bytes_out_per_sec"
 *   | "bytes_out_avg" | "bytes_out_total" | "packets_out_per_sec" | "script_errors"
 *   | "work_waiting" | "work_late_ms" | "work_parked", number>
 *   & Record<"file_bytes" | "file_lag_commits" | "file_commit_ms" | "file_snapshot_ms"
 *     | "file_snapshot_bytes", number | null>
 *   & { healthy: boolean, hash: string, stage: string, history_ms: [number, number][],
 *       parts_ms: Record<string, number>, dropped: Record<string, number>, recent_errors: string[],
 *       players: { id: number, name: string, connected: boolean }[] }} Stats
 */

const CHART = { left: 64, top: 8, width: 830, height: 160, seconds: 300 };
const BEFORE_SCRIPTS = ["input", "movement", "paths"];
const AFTER_SCRIPTS = ["hash", "views", "encoding", "sending", "storage"];

/** @param {number} n */
const count = (n) => n.toLocaleString("en");

/** @param {number} time */
const ms = (time) => `${time.toFixed(time < 10 ? 2 : 1)} ms`;

/** @param {number} size */
function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} s */
const duration = (s) =>
  s < 3600 ? `${Math.floor(s / 60)} min ${s % 60} s` : `${Math.floor(s / 3600)} h ${Math.floor(s / 60) % 60} min`;

/** @param {string} tag @param {string} text */
const element = (tag, text, className = "") =>
  Object.assign(document.createElement(tag), { textContent: text, className });

/** @param {string} id @param {(Node | string)[]} children */
const fill = (id, ...children) => document.getElementById(id)?.replaceChildren(...children);

/** @param {string} id @param {[string, string, boolean?][]} rows A label, a value and whether that is bad. */
function figures(id, rows) {
  fill(id, ...rows.map(([label, value, isBad]) => {
    const pair = element("div", "");
    pair.append(element("dt", label), element("dd", value, isBad ? "bad" : ""));
    return pair;
  }));
}

/** @param {string} id @param {string[]} texts */
function list(id, texts, className = "") {
  const items = texts.map((text) => element("li", text, className));
  fill(id, ...(items.length > 0 ? items : [element("li", "None", "none")]));
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, String(value)));
  node.textContent = text;
  return node;
}

/** The scale is logarithmic, so that a quick tick and its budget both show. @param {Stats} stats */
function drawChart({ history_ms: history, tick_budget_ms: budget }) {
  const { left, top, width, height, seconds } = CHART;
  const low = Math.floor(Math.log10(Math.max(0.001, Math.min(budget, ...history.flat()))));
  const high = Math.ceil(Math.log10(Math.max(budget, ...history.flat()) * 1.01));
  const span = Math.min(seconds, Math.max(60, Math.ceil(history.length / 60) * 60));
  /** @param {number} time */
  const y = (time) => top + (height * (high - Math.log10(Math.max(time, 10 ** low)))) / (high - low);
  /** @param {number} age */
  const x = (age) => left + width * (1 - age / span);
  /** @param {number} time */
  const rule = (time, name = "") => shape("line", { x1: left, x2: x(0), y1: y(time), y2: y(time), class: name });
  const decades = Array.from({ length: high - low + 1 }, (_, n) => Number(`1e${low + n}`));
  const lines = ["mean", "longest"].map((name, n) =>
    shape("polyline", { class: name, points: history.map((it, i) => `${x(history.length - 1 - i)},${y(it[n])}`).join(" ") }));
  fill(
    "chart",
    ...decades.flatMap((it) => [rule(it), shape("text", { x: left - 8, y: y(it) + 4, "text-anchor": "end" }, `${it} ms`)]),
    shape("text", { x: left, y: top + height + 18 }, `${span / 60} min ago`),
    shape("text", { x: x(0), y: top + height + 18, "text-anchor": "end" }, "now"),
    rule(budget, "budget"),
    ...lines,
  );
}

/** @param {Stats} stats */
function drawParts({ parts_ms: parts, bots_ms: bots }) {
  const hooks = Object.keys(parts).filter((name) => /^(on|can)_/.test(name) && parts[name] > 0);
  const rows = [...BEFORE_SCRIPTS, ...hooks, ...AFTER_SCRIPTS].map((name) => ({
    name, time: parts[name] ?? 0, colour: hooks.includes(name) ? "longest" : "mean",
  }));
  rows.push({ name: "bots (not in the tick)", time: bots, colour: "wall" });
  const most = Math.max(0.001, ...rows.map((row) => row.time));
  fill("parts", ...rows.flatMap(({ name, time, colour }) => {
    const bar = element("b", "", colour);
    bar.style.width = `${(100 * time) / most}%`;
    return [element("span", name), bar, element("span", `${time.toFixed(3)} ms`)];
  }));
}

/** @param {Stats} it */
function show(it) {
  const stage = { open: "open world", lobby: "in the lobby", running: "match running", ended: "match ended" }[it.stage];
  fill("summary", `${stage} · tick ${count(it.tick)} · hash ${it.hash} · up ${duration(Math.floor(it.uptime_s))}`);
  fill("size", `${it.width} × ${it.height}`);
  /** @type {(label: string, time: number) => [string, string, boolean]} */
  const timed = (label, time) => [label, ms(time), time > it.tick_budget_ms];
  figures("times", [
    timed("Mean", it.tick_avg_ms),
    timed("Median", it.tick_p50_ms),
    timed("99th percentile", it.tick_p99_ms),
    timed("Longest", it.tick_max_ms),
    [`Of ${Number(it.tick_budget_ms.toFixed(1))} ms`, `${((100 * it.tick_avg_ms) / it.tick_budget_ms).toFixed(1)}%`],
    ["Ticks a second", it.tps.toFixed(1), it.tps < 900 / it.tick_budget_ms],
    ["Work waiting", count(it.work_waiting)],
    timed("Late by", it.work_late_ms),
    ["Parked hooks", count(it.work_parked), it.work_parked > 0],
  ]);
  figures("clients", [
    ["Real", count(it.real_clients)],
    ["Bots", count(it.fake_clients)],
    ["Total", count(it.total_players)],
    ["Replicas", count(it.replicas)],
    ["Units in views", count(it.visibility_tracked)],
    ["Units changed per tick", count(it.dirty_players)],
  ]);
  figures("traffic", [
    ["Now", `${bytes(it.bytes_out_per_sec)}/s`],
    ["On average", `${bytes(it.bytes_out_avg)}/s`],
    ["In all", bytes(it.bytes_out_total)],
    ["Packets a second", count(it.packets_out_per_sec)],
  ]);
  figures("file", it.file_bytes === null ? [["Recording", "Off"]] : [
    ["Size", bytes(it.file_bytes)],
    ["Commits waiting", count(it.file_lag_commits ?? 0), (it.file_lag_commits ?? 0) > 5],
    timed("Last commit", it.file_commit_ms ?? 0),
    ["Last snapshot", it.file_snapshot_ms === null
      ? "None yet"
      : `${bytes(it.file_snapshot_bytes ?? 0)} in ${count(Math.ceil(it.file_snapshot_ms))} ms`],
  ]);
  list("players", it.players.map(({ name, connected }) => (connected ? name : `${name} (dropped)`)));
  list("dropped", Object.entries(it.dropped).filter(([, n]) => n > 0).map(([why, n]) => `${why} ${count(n)}`));
  list("errors", it.recent_errors.toReversed(), "bad");
  fill("error-count", `${count(it.script_errors)} in all`);
  drawChart(it);
  drawParts(it);
}

async function refresh() {
  let health = "The host does not answer";
  try {
    const response = await fetch("stats", { signal: AbortSignal.timeout(4000) });
    /** @type {Stats} */
    const stats = await response.json();
    show(stats);
    health = stats.healthy ? "Ticking" : "Ticks have stopped";
    const map = document.querySelector("img");
    if (map?.complete && stats.healthy && !document.hidden) map.src = `map.png?${stats.tick}`;
  } catch (error) {
    console.warn(error);
  }
  fill("health", health);
  document.body.classList.toggle("stale", health !== "Ticking");
  setTimeout(refresh, 1000);
}

await refresh();
