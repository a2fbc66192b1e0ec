// The plots of a tick's time.

import { byId, duration, element, fill } from "./dom.js";

const MARGIN = { left: 58, top: 8, right: 4, bottom: 24 };
const BEFORE_SCRIPTS = ["input", "movement", "paths"];
const AFTER_SCRIPTS = ["hash", "views", "encoding", "sending", "storage"];

/** @param {string} tag @param {Record<string, string | number>} attributes */
function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, String(value)));
  node.textContent = text;
  return node;
}

/** It is drawn in the screen's own pixels, against real time. The scale is logarithmic, so that a quick
 * tick and its budget both show.
 * @param {{ history_ms: [number, number][], history_uptime_s: number[], freezes_s: [number, number][],
 *   uptime_s: number, tick_budget_ms: number }} stats */
export function drawChart({ history_ms: history, history_uptime_s: ends, freezes_s: freezes, uptime_s: now, tick_budget_ms: budget }) {
  const { left, top } = MARGIN;
  const box = byId("chart").getBoundingClientRect();
  const [width, height] = [box.width - left - MARGIN.right, box.height - top - MARGIN.bottom];
  const span = Math.min(300, Math.ceil(Math.max(now, 1) / 60) * 60);
  const samples = history.map((times, n) => ({ times, end: ends[n] })).filter((it) => it.end >= now - span);
  const times = samples.flatMap((it) => it.times).filter((it) => it > 0);
  const low = Math.floor(Math.log10(Math.min(budget, ...times)));
  const high = Math.ceil(Math.log10(Math.max(budget, ...times) * 1.01));
  /** @param {number} time */
  const y = (time) => top + (height * (high - Math.log10(Math.max(time, 10 ** low)))) / (high - low);
  /** @param {number} at */
  const x = (at) => left + width * Math.max(0, 1 - (now - at) / span);
  /** @param {number} time */
  const rule = (time, name = "") => shape("line", { x1: left, x2: x(now), y1: y(time), y2: y(time), class: name });
  const decades = Array.from({ length: high - low + 1 }, (_, n) => Number(`1e${low + n}`));
  /** @type {(at: number, n: number) => boolean} */
  const followsFreeze = (at, n) => n === 0 || freezes.some(([, end]) => samples[n - 1].end < end && end <= at);
  const lines = ["mean", "longest"].map((name, column) => {
    const steps = samples.map(({ times, end }, n) => `${followsFreeze(end, n) ? "M" : "L"}${x(end)} ${y(times[column])}h0`);
    return shape("path", { class: name, d: steps.join("") });
  });
  const bands = freezes.filter(([, end]) => end > now - span).flatMap(([start, end]) => [
    shape("rect", { class: "freeze", x: x(start), y: top, width: Math.max(2, x(end) - x(start)), height }),
    ...(x(end) - x(start) < 16 ? [] : [
      shape("text", { class: "bad", x: (x(start) + x(end)) / 2, y: top + 16, "text-anchor": "middle" }, duration(end - start + 0.5)),
    ]),
  ]);
  /** @type {(share: number, anchor: string, text: string) => Element} */
  const label = (share, anchor, text) => shape("text", { x: left + width * share, y: top + height + 18, "text-anchor": anchor }, text);
  fill(
    "chart",
    ...decades.flatMap((it) => [
      rule(it),
      shape("text", { x: left - 6, y: y(it) + 4, "text-anchor": "end" }, it < 1000 ? `${it} ms` : `${it / 1000} s`),
    ]),
    label(0, "start", `${span} s ago`),
    label(0.5, "middle", `${span / 2} s ago`),
    label(1, "end", "now"),
    ...bands,
    rule(budget, "budget"),
    ...lines,
  );
}

/** @param {{ parts_ms: Record<string, number>, bots_ms: number }} stats */
export function drawParts({ parts_ms: parts, bots_ms: bots }) {
  const hooks = Object.keys(parts).filter((name) => ![...BEFORE_SCRIPTS, ...AFTER_SCRIPTS].includes(name) && parts[name] > 0);
  const rows = [...BEFORE_SCRIPTS, ...hooks, ...AFTER_SCRIPTS].map((name) => ({
    name, time: parts[name] ?? 0, colour: hooks.includes(name) ? "longest" : "mean",
  }));
  rows.push({ name: "bots (not in the tick)", time: bots, colour: "wall" });
  const most = Math.max(0.001, ...rows.map((row) => row.time));
  fill("parts", ...rows.flatMap(({ name, time, colour }) => {
    const bar = element("b", colour);
    bar.style.width = `${(100 * time) / most}%`;
    return [element("span", "", name), bar, element("span", "", `${time.toFixed(3)} ms`)];
  }));
}
