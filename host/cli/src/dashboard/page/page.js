// Fills the page from /stats once a second.

import { drawChart, drawParts } from "./chart.js";
import { STAGES, byId, bytes, count, duration, element, figures, fill, ms, utc } from "./dom.js";
import { getJson, hasKey, refusal, serially, setKey, takeKeyFromLink } from "./host.js";
import { showRoster } from "./roster.js";

/**
 * @typedef {{ file: string | null, version: string | null, loaded_tick: number, loaded_at: number, rooms_behind: number,
 *   refused: { text: string, time: number, is_current: boolean }[],
 *   errors: { text: string, count: number, ago_s: number, state: string }[] }} Script
 * @typedef {Record<"tick" | "tps" | "tick_avg_ms" | "tick_p50_ms" | "tick_p99_ms" | "tick_max_ms" | "real_clients"
 *   | "fake_clients" | "replicas" | "total_players" | "visibility_tracked" | "dirty_players" | "bytes_out_per_sec"
 *   | "bytes_out_avg" | "bytes_out_total" | "packets_out_per_sec" | "script_errors"
 *   | "work_waiting" | "work_late_ms" | "work_parked", number>
 *   & Record<"file_bytes" | "file_lag_commits" | "file_commit_ms" | "file_snapshot_ms"
 *     | "file_snapshot_bytes", number | null>
 *   & { problems: string[], hash: string, stage: string, dropped: Record<string, number>, script: Script }
 *   & Parameters<typeof drawChart>[0] & Parameters<typeof drawParts>[0] & Parameters<typeof showRoster>[0]} Stats
 */

/** @type {Record<string, string[]>} */
const ERROR_STATES = {
  happening: ["bad", "Still happening"],
  stopped: ["warning", "Not lately, in this script"],
  replaced: ["faint", "In an earlier script"],
};

/** @param {Script} it */
function showScript({ file, version, loaded_tick: tick, loaded_at: time, rooms_behind: behind, refused, errors }) {
  /** @type {(className: string, title: string, text: string) => Element} */
  const item = (className, title, text) => element("li", className, title, element("code", "", text));
  fill("version", ...(version === null ? ["None"] : [
    element("b", "", `${file} `),
    element("code", "", version),
    element("div", "faint", `Running since tick ${count(tick)}, ${utc(time)}`),
    element("div", "warning", behind > 0 ? `${count(behind)} rooms still have an older one` : ""),
  ]));
  fill("refusals", ...refused.map((it) =>
    item(it.is_current ? "bad" : "faint", `${it.is_current ? "Not live: refused" : "An earlier reload was refused"} at ${utc(it.time)}`, it.text)));
  fill("errors", ...errors.map((it) => {
    const [className, words] = ERROR_STATES[it.state];
    return item(className, `${words} · ${count(it.count)} × · last ${duration(it.ago_s)} ago`, it.text);
  }));
}

/** @param {Stats} it */
function showFigures(it) {
  fill("summary", `${STAGES[it.stage]} · tick ${count(it.tick)} · hash ${it.hash} · up ${duration(it.uptime_s)}`);
  const freeze = Math.max(0, ...it.freezes_s.filter(([, end]) => end > it.uptime_s - 60).map(([start, end]) => end - start));
  /** @type {(label: string, time: number) => [string, string, boolean]} */
  const timed = (label, time) => [label, ms(time), time > it.tick_budget_ms];
  fill("times", ...figures([
    timed("Mean", it.tick_avg_ms),
    timed("Median", it.tick_p50_ms),
    timed("99th percentile", it.tick_p99_ms),
    timed("Longest", it.tick_max_ms),
    [`Of ${Number(it.tick_budget_ms.toFixed(1))} ms`, `${((100 * it.tick_avg_ms) / it.tick_budget_ms).toFixed(1)}%`],
    ["Ticks a second", it.tps.toFixed(1), it.tps < 900 / it.tick_budget_ms],
    ["Longest freeze", freeze > 0 ? ms(1000 * freeze) : "None", freeze > 0],
    ["Work waiting", count(it.work_waiting)],
    timed("Late by", it.work_late_ms),
    ["Parked hooks", count(it.work_parked), it.work_parked > 0],
  ]));
  fill("clients", ...figures([
    ["Real", count(it.real_clients)],
    ["Bots", count(it.fake_clients)],
    ["Total", count(it.total_players)],
    ["Replicas", count(it.replicas)],
    ["Units in views", count(it.visibility_tracked)],
    ["Units changed per tick", count(it.dirty_players)],
  ]));
  fill("traffic", ...figures([
    ["Now", `${bytes(it.bytes_out_per_sec)}/s`],
    ["On average", `${bytes(it.bytes_out_avg)}/s`],
    ["In all", bytes(it.bytes_out_total)],
    ["Packets a second", count(it.packets_out_per_sec)],
  ]));
  fill("file", ...figures(it.file_bytes === null ? [["Recording", "Off"]] : [
    ["Size", bytes(it.file_bytes)],
    ["Commits waiting", count(it.file_lag_commits ?? 0), (it.file_lag_commits ?? 0) > 5],
    timed("Last commit", it.file_commit_ms ?? 0),
    ["Last snapshot", it.file_snapshot_bytes === null ? "None yet" : bytes(it.file_snapshot_bytes)],
    ["It took", it.file_snapshot_ms === null ? "–" : ms(it.file_snapshot_ms)],
  ]));
  const dropped = Object.entries(it.dropped).filter(([, n]) => n > 0).map(([why, n]) => `${why} ${count(n)}`);
  fill("dropped", ...(dropped.length > 0 ? dropped : ["None"]).map((text) => element("li", "", text)));
  fill("error-count", `${count(it.script_errors)} in all`);
}

const refresh = serially(async () => {
  /** @type {Stats | null} */
  const stats = await getJson("stats").catch(() => null);
  const problems = stats?.problems ?? ["The host does not answer"];
  fill("health", ...(problems.length > 0 ? problems.map((it) => element("li", "bad", it)) : [element("li", "good", "Healthy")]));
  document.title = problems.length > 0 ? `${problems[0]} · Mordant` : "Mordant";
  document.body.classList.toggle("stale", !stats);
  document.body.classList.toggle("locked", !hasKey());
  byId("unlock").hidden = hasKey();
  fill("why-locked", `${refusal} Players’ data, chat and rooms’ codes need the key, or the link that the host printed.`);
  if (!stats?.width) return;
  [showFigures, drawChart, drawParts].forEach((show) => show(stats));
  showScript(stats.script);
  if (!document.hidden) showRoster(stats);
});

byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = /** @type {HTMLInputElement} */ (byId("key"));
  setKey(input.value);
  input.value = "";
  refresh();
});
addEventListener("hashchange", takeKeyFromLink);
takeKeyFromLink();
setInterval(refresh, 1000);
refresh();
