// Which part of the world is on the canvas. Its pixels are the device's.
/** @import { Client, Place } from "../client/index.js" */
import { withEachClient } from "./app.js";
import { $, clamp } from "./dom.js";
import { lasting } from "./storage.js";

/** The most pixels that a frame draws. */
const PIXELS = 4e6;

/** @type {HTMLCanvasElement} */
export const canvas = $("world");

export const camera = {
  /** The point of the world, in tiles, that is in the middle of the stage. */
  x: 0,
  y: 0,
  /** Pixels to a tile, and to one of CSS. */
  side: 32,
  ratio: 1,
  zoom: +lasting.get("zoom") || 1,
  /** The pixel of the world's bottom-left corner. */
  left: 0,
  bottom: 0,
  /** Whether a roaming camera has been put somewhere yet. */
  isPlaced: false,
  stage: { x: 0, y: 0, width: 1, height: 1 },
};

withEachClient((client) => client.on("reset", () => (camera.isPlaced = false)));

function measure() {
  const [all, stage] = [canvas, $("stage")].map((it) => it.getBoundingClientRect());
  const ratio = (camera.ratio = Math.min(devicePixelRatio, Math.sqrt(PIXELS / (all.width * all.height || 1))));
  const [width, height] = [all.width, all.height].map((it) => Math.max(1, Math.round(it * ratio)));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const [across, down] = [stage.width, stage.height].map((it) => Math.max(it, 64) * ratio);
  camera.stage = { x: (stage.x - all.x) * ratio, y: (stage.y - all.y) * ratio, width: across, height: down };
}
const observer = new ResizeObserver(measure);
for (const it of [canvas, $("stage")]) observer.observe(it);

/** @param {number} factor */
export function zoomBy(factor) {
  lasting.set("zoom", (camera.zoom = clamp(camera.zoom * factor, 0.35, 2.5)));
}

/** @param {number} x @param {number} y */
export const moveCamera = (x, y) => Object.assign(camera, { x, y, isPlaced: true });

/** Puts the middle of the stage at the camera's point, with so many pixels to a tile. @param {number} side */
export function project(side) {
  const { stage } = camera;
  camera.side = side;
  camera.left = Math.round(stage.x + stage.width / 2 - camera.x * side);
  camera.bottom = Math.round(stage.y + stage.height / 2 + camera.y * side);
}

/** @param {Client} client @param {boolean} isRoaming @param {number} now */
export function aim(client, isRoaming, now) {
  const { stage, ratio, zoom } = camera;
  const [fixed] = client.elementsOf("camera");
  const fit = (/** @type {{ width: number, height: number }} */ it) => Math.min(stage.width / it.width, stage.height / it.height);
  if (fixed) {
    [camera.x, camera.y] = [fixed.x + fixed.width / 2, fixed.y + fixed.height / 2];
    return project(Math.max(2, Math.floor(fit(fixed))));
  }
  const range = 2 * +client.settings["world.view_range"] + 1 || 17;
  const usual = clamp(Math.min(canvas.width, canvas.height) / range, 32 * ratio, 64 * ratio);
  const side = Math.max(Math.round((usual * zoom * (isRoaming ? 0.8 : 1)) / 4) * 4, Math.ceil(12 * ratio));
  const { me } = client;
  if (me && (!isRoaming || !camera.isPlaced)) {
    const place = client.placeOf(me, now);
    moveCamera(place.x + me.size / 2, place.y + me.size / 2);
  } else if (!camera.isPlaced) {
    [camera.x, camera.y] = [client.width / 2, client.height / 2];
  }
  /** @type {(at: number, tiles: number, pixels: number) => number} */
  const inside = (at, tiles, pixels) => (tiles * side < pixels ? tiles / 2 : clamp(at, pixels / side / 2, tiles - pixels / side / 2));
  [camera.x, camera.y] = [inside(camera.x, client.width, stage.width), inside(camera.y, client.height, stage.height)];
  project(side);
}

/** The point of the world under a pointer, in tiles. @param {{ clientX: number, clientY: number }} event @returns {Place} */
export function pointAt({ clientX, clientY }) {
  const [{ x, y }, { ratio, side, left, bottom }] = [canvas.getBoundingClientRect(), camera];
  return { x: ((clientX - x) * ratio - left) / side, y: (bottom - (clientY - y) * ratio) / side };
}

/** The tiles that are on the canvas, from (x0, y0) up to (x1, y1). */
export function tilesInView() {
  const { side, left, bottom } = camera;
  const [x0, y0] = [Math.floor(-left / side), Math.floor((bottom - canvas.height) / side)];
  return { x0, y0, x1: Math.ceil((canvas.width - left) / side), y1: Math.ceil(bottom / side) };
}
