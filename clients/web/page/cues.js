// What happens once in the world: effects, speech, rising text, shakes and sounds.
/** @import { Client, Cue, Unit } from "../client/index.js" */
import { withEachClient } from "./app.js";
import { art, draw, durationOf, named, spriteOf } from "./art.js";
import { noise } from "./builtin.js";
import { camera } from "./camera.js";
import { clamp, css } from "./dom.js";
import { bubble, place, tag } from "./lettering.js";
import { play } from "./sound.js";

const LIVE = 300;
const isCalm = matchMedia("(prefers-reduced-motion: reduce)");

/** @typedef {{ sort: "effect" | "float" | "say", text: string, unit?: Unit, x: number, y: number, colour?: number, start: number, ms: number }} Live */
/** @type {Live[]} */
let live = [];
let shakesUntil = 0;
/** When each unit was last hit. @type {WeakMap<Unit, number>} */
export const hits = new WeakMap();

/** @param {Client} client @param {Cue} cue */
export function showCue(client, { unit: id, x = 0, y = 0, colour, ms, ...cue }) {
  const [start, unit] = [performance.now(), client.units.get(id ?? 0)];
  const picture = named(art.manifest.effects, cue.effect ?? "");
  if (cue.say && unit) live = live.filter((it) => it.sort !== "say" || it.unit !== unit);
  for (const [sort, usual] of /** @type {const} */ ([["effect", picture ? durationOf(picture) : 400], ["float", 1000], ["say", 4000]])) {
    const text = cue[sort];
    if (text && live.push({ sort, text, unit, x, y, colour, start, ms: ms ?? usual }) > LIVE) live.shift();
  }
  if (cue.shake && !isCalm.matches) shakesUntil = start + Math.min(ms ?? 300, 2000);
  if (cue.sound) play(cue.sound, x || y ? clamp(1.4 - Math.hypot(x - camera.x, y - camera.y) / 20, 0.3, 1) : 1);
}

withEachClient((client) => {
  client.on("reset", () => (live = []));
  client.on("cue", (cue) => showCue(client, cue));
  client.on("hit", ({ unit, amount }) => {
    hits.set(unit, performance.now());
    showCue(client, { unit: unit.id, x: unit.x, y: unit.y, float: `−${amount}`, colour: 0xff8a6b, ms: 700, sound: unit.id === client.me?.id ? "hit" : undefined });
  });
  client.on("left", ({ unit: { x, y }, died }) => died && showCue(client, { x, y, effect: "puff" }));
});

/** @param {number} now */
export function shake(now) {
  const size = (clamp((shakesUntil - now) / 200, 0, 1) * camera.side) / 9;
  camera.left += Math.round(Math.sin(now / 11) * size);
  camera.bottom += Math.round(Math.cos(now / 15) * size);
}

/** A built-in effect, round a pixel. @param {CanvasRenderingContext2D} context @param {Live} effect @param {number} x @param {number} y @param {number} age From 0 to 1. */
function particles(context, { text, colour, start }, x, y, age) {
  const [{ side }, spread] = [camera, 1 - (1 - age) ** 3];
  context.fillStyle = context.strokeStyle = css(colour ?? (text === "burst" ? 0xffa53d : text === "puff" ? 0xe8e8e8 : 0xffe27a));
  if (text === "ring") {
    context.lineWidth = (side / 7) * (1 - age) + 1;
    context.beginPath();
    context.arc(x, y, side * (0.2 + spread * 0.7), 0, 7);
    return context.stroke();
  }
  const [count, reach, size] = text === "burst" ? [18, 1.3, 0.3] : text === "puff" ? [8, 0.55, 0.42] : [9, 0.75, 0.16];
  for (let at = 0; at < count; at++) {
    const [turn, far] = [(6.283 * at) / count + start, side * reach * spread * (0.5 + noise(at, start | 0, 0) / 512)];
    const dot = side * size * (1 - age * 0.8);
    context.fillRect(x + Math.cos(turn) * far - dot / 2, y + Math.sin(turn) * far - dot / 2, dot, dot);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Client} client @param {number} now @param {Map<Unit, number>} tops The pixel over each unit's labels. */
export function drawCues(context, client, now, tops) {
  const { side, left, bottom, ratio } = camera;
  live = live.filter((it) => now < it.start + it.ms);
  for (const it of live) {
    const [age, at, size] = [Math.max(0, now - it.start) / it.ms, it.unit ? client.placeOf(it.unit, now) : it, it.unit?.size ?? 1];
    const [x, y] = [left + (at.x + size / 2) * side, bottom - (at.y + size / 2) * side];
    const top = (it.unit && tops.get(it.unit)) ?? y - (size * side) / 2;
    const picture = it.sort === "effect" && named(art.manifest.effects, it.text);
    context.globalAlpha = picture ? 1 : clamp(((1 - age) * it.ms) / 200, 0, 1);
    if (picture) draw(context, spriteOf(picture, age * durationOf(picture), it.colour ?? 0xffffff), x - side / 2, y + side / 2, side);
    else if (it.sort === "effect") particles(context, it, x, y, age);
    else if (it.sort === "float") place(context, tag(it.text, css(it.colour ?? 0xffe27a), 15), x, top - Math.sqrt(age) * 22 * ratio);
    else if (x > -side && x < context.canvas.width + side && top > 0) {
      const words = bubble(it.text);
      place(context, words, clamp(x, words.width / 2, context.canvas.width - words.width / 2), Math.max(top - 2 * ratio, words.height));
    }
  }
  context.globalAlpha = 1;
}
