// One frame of the world.
/** @import { Client, Place, Unit } from "../client/index.js" */
/** @import { Land } from "./ground.js" */
import { army, isRoaming } from "./army.js";
import { art, cached, draw, unitSprite } from "./art.js";
import { blend, colourOf, noise, PAPER } from "./builtin.js";
import { aim, camera, canvas, project, tilesInView } from "./camera.js";
import { drawCues, hits, shake } from "./cues.js";
import { css, surface } from "./dom.js";
import { drawFog, remembered } from "./fog.js";
import { drawGround, drawRoofs } from "./ground.js";
import { place, tag } from "./lettering.js";

/** In a crowd, only so many of the nearest have their names shown. */
const NAMES = 40;
const FLASH_MS = 110;

const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
/** The units of the last frame, lowest first. @type {(Place & { unit: Unit, facing: number, isMoving: boolean, rank: number })[]} */
let drawn = [];

/** The topmost unit that is drawn at a point, or within `slack` tiles of it. @param {Place} point */
export function unitAt({ x, y }, slack = 0) {
  return drawn.findLast((it) => Math.max(it.x - x, it.y - y, x - it.x - it.unit.size, y - it.y - it.unit.size) < slack)?.unit;
}

function clear() {
  Object.assign(context, { fillStyle: "#10121c", imageSmoothingEnabled: false });
  context.fillRect(0, 0, canvas.width, canvas.height);
}

/** @param {HTMLCanvasElement} source */
function whitened(source) {
  const copy = surface(source.width, source.height);
  copy.drawImage(source, 0, 0);
  Object.assign(copy, { globalCompositeOperation: "source-atop", fillStyle: "#ffffffc0" }).fillRect(0, 0, source.width, source.height);
  return copy.canvas;
}

/** @param {Client} client @param {number} now */
function drawHighlights(client, now) {
  const { side, left, bottom } = camera;
  context.lineWidth = Math.max(1, side / 16);
  for (const { tiles, colour = 0xffe27a } of client.elementsOf("highlight")) {
    context.beginPath();
    for (const [x, y] of tiles) context.rect(left + (x + 0.06) * side, bottom - (y + 0.94) * side, side * 0.88, side * 0.88);
    Object.assign(context, { fillStyle: css(colour), strokeStyle: css(colour), globalAlpha: 0.32 + 0.1 * Math.sin(now / 220) }).fill();
    Object.assign(context, { globalAlpha: 0.85 }).stroke();
  }
  context.globalAlpha = 1;
}

/** @param {Client} client @param {number} now */
function drawUnits(client, now) {
  const [{ side, left, bottom }, seen] = [camera, tilesInView()];
  const [{ below = [], above = [] } = {}] = client.elementsOf("order");
  const ranks = new Map([...below.map((kind, at) => [kind, at - below.length]), ...above.map((kind, at) => [kind, at + 2])].map(([kind, rank]) => [kind, rank]));
  drawn = [];
  for (const unit of client.units.values()) {
    if (unit.x < seen.x0 - 6 || unit.x > seen.x1 + 3 || unit.y < seen.y0 - 6 || unit.y > seen.y1 + 3) continue;
    const { x, y, facing, isMoving } = client.placeOf(unit, now);
    drawn.push({ unit, x, y, facing, isMoving, rank: ranks.get(unit.kind) ?? +(unit.solid || !!unit.owner) });
  }
  drawn.sort((a, b) => a.rank - b.rank || b.y - a.y || a.unit.id - b.unit.id);
  context.globalAlpha = 0.55;
  for (const it of remembered.values()) draw(context, unitSprite(it.kind, it.facing, colourOf(it)), left + it.x * side, bottom - it.y * side, it.size * side);
  Object.assign(context, { globalAlpha: 1, lineWidth: Math.max(2, side / 16), strokeStyle: army.isThere ? "#7fe0c0" : "#ffffffd0" }).beginPath();
  for (const { unit, x, y } of drawn) {
    if (!army.selected.has(unit.id) && (unit.id !== client.me?.id || isRoaming(client))) continue;
    const [across, down, half] = [left + (x + unit.size / 2) * side, bottom - (y + unit.size * 0.12) * side, (unit.size * side) / 2];
    context.moveTo(across + half, down);
    context.ellipse(across, down, half, half / 2.2, 0, 0, 7);
  }
  context.stroke();
  for (const { unit, x, y, facing, isMoving } of drawn) {
    let sprite = unitSprite(unit.kind, facing, colourOf(unit), now, isMoving ? ((x + y + 0.25) / 2) % 1 : 0);
    const { source } = sprite;
    if (now - (hits.get(unit) ?? -Infinity) < FLASH_MS) sprite = { ...sprite, source: cached(whitened, source, () => whitened(source)) };
    draw(context, sprite, left + x * side, bottom - y * side, unit.size * side);
  }
}

/** Health, names and labels. Gives the pixel over each unit's. @param {Client} client */
function drawLabels(client) {
  const { side, left, bottom, ratio } = camera;
  /** @type {Map<Unit, number>} */
  const tops = new Map();
  // An army's name is shown once, on its oldest unit.
  const oldest = new Map(drawn.filter((it) => it.unit.name).sort((a, b) => b.unit.id - a.unit.id).map((it) => [it.unit.owner, it]));
  const far = (/** @type {Place} */ it) => Math.hypot(it.x - camera.x, it.y - camera.y);
  const named = new Set([...oldest.values()].sort((a, b) => far(a) - far(b)).slice(0, NAMES));
  const [labels, thick] = [client.elementsOf("label"), Math.max(2, Math.round(side / 14))];
  for (const it of drawn) {
    const { unit } = it;
    const [size, picture] = [unit.size * side, art.manifest.units[unit.kind]?.[it.facing]];
    const [x, foot] = [Math.round(left + it.x * side + size / 2), Math.round(bottom - it.y * side)];
    let top = foot - size * (picture?.height ?? 1);
    if (unit.hp < unit.maxHp) {
      context.fillStyle = "#12141f";
      context.fillRect(x - size * 0.4 - 1, foot - 1, size * 0.8 + 2, thick + 2);
      context.fillStyle = unit.hp * 3 < unit.maxHp ? "#ff8a6b" : "#7fe0c0";
      context.fillRect(x - size * 0.4, foot, (size * 0.8 * unit.hp) / unit.maxHp, thick);
    }
    if (named.has(it)) top = place(context, tag(unit.name ?? "", css(blend(colourOf(unit), PAPER, 150)), side < 30 * ratio ? 10 : 12), x, top + 3 * ratio);
    if (unit.label) top = place(context, tag(unit.label, "#ffe27a", 13), x, top);
    for (const label of labels) if (label.unit === unit.id) top = place(context, tag(label.text, css(label.colour ?? PAPER), 13), x, top);
    tops.set(unit, top);
  }
  for (const { unit, x = 0, y = 0, text, colour = PAPER } of labels) {
    if (unit === undefined) place(context, tag(text, css(colour), 13), left + (x + 0.5) * side, bottom - (y + 0.5) * side + 9 * ratio);
  }
  return tops;
}

/** @param {Client} client @param {number} now @param {number} ms Since the last frame. */
export function drawScene(client, now, ms) {
  aim(client, isRoaming(client), now);
  shake(now);
  clear();
  drawGround(context, client, now);
  drawHighlights(client, now);
  drawUnits(client, now);
  drawRoofs(context);
  drawFog(context, client, ms);
  drawCues(context, client, now, drawLabels(client));
  if (!army.box) return;
  const [[a, b], { side, left, bottom, ratio }] = [army.box, camera];
  Object.assign(context, { fillStyle: "#7fe0c028", strokeStyle: "#7fe0c0", lineWidth: 2 * ratio });
  for (const paint of [context.fillRect, context.strokeRect]) paint.call(context, left + a.x * side, bottom - a.y * side, (b.x - a.x) * side, (a.y - b.y) * side);
}

/** Woods and ponds. @type {Land} */
const MEADOW = {
  width: 200,
  height: 200,
  tile(x, y) {
    const height = Math.sin(x / 3.1 + Math.cos(y / 4.3) * 2) + Math.cos(y / 2.7 + Math.sin(x / 5));
    const kind = height > 1.35 ? 3 : height < -0.5 && noise(x, y, 1) < 150 ? 2 : 0;
    return { kind, blocked: kind > 0, dye: 0 };
  },
};

/** What is behind the title and the lobby: the game's map, or else a meadow. */
export function drawBackdrop() {
  const { map } = art;
  const kindAt = (/** @type {number} */ x, /** @type {number} */ y) => map?.kinds[y * map.width + x] ?? 0;
  const land = map ? cached(drawBackdrop, map, () => /** @type {Land} */ ({ ...map, tile: (x, y) => ({ kind: kindAt(x, y), blocked: false, dye: 0 }) })) : MEADOW;
  const side = Math.ceil(Math.max(48 * camera.ratio, canvas.width / land.width, canvas.height / land.height));
  project(side);
  [camera.left, camera.bottom] = [Math.round((canvas.width - land.width * side) / 2), Math.round((canvas.height + land.height * side) / 2)];
  clear();
  drawGround(context, land, 0);
  drawRoofs(context);
}
