// The whole map, small.
/** @import { Client, Place } from "../client/index.js" */
import { app, withEachClient } from "./app.js";
import { command, isRoaming } from "./army.js";
import { art, cached, spriteOf } from "./art.js";
import { blend, colourOf, mainColour } from "./builtin.js";
import { moveCamera, tilesInView } from "./camera.js";
import { $, clamp, css, surface } from "./dom.js";
import { remembered } from "./fog.js";
import { pictureOf } from "./ground.js";

const [PIXELS, REDRAW_MS] = [296, 120];

/** @type {HTMLCanvasElement} */
const canvas = $("minimap");
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
/** A pixel for every `step` tiles. */
const land = surface(1, 1);
let [step, version, drawnAt] = [1, -1, 0];
/** The chunks that have changed since. @type {Map<number, Place>} */
const stale = new Map();

withEachClient((client) => {
  const mark = (/** @type {Place} */ { x, y }) => stale.set((x >> 4) * 256 + (y >> 4), { x: x & ~15, y: y & ~15 });
  client.on("reset", () => (version = -1));
  client.on("chunk", mark);
  client.on("tile", mark);
});

/** @param {HTMLCanvasElement} source */
function average(source) {
  const dot = surface(1, 1, true);
  Object.assign(dot, { imageSmoothingQuality: "high" }).drawImage(source, 0, 0, 1, 1);
  const [red, green, blue] = dot.getImageData(0, 0, 1, 1).data;
  return (red << 16) | (green << 8) | blue | 1;
}

/** @param {Client} client @param {Place} from @param {number} size */
function paint(client, from, size) {
  const first = (/** @type {number} */ at) => Math.ceil(at / step) * step;
  for (let y = first(from.y); y < from.y + size; y += step) {
    for (let x = first(from.x); x < from.x + size; x += step) {
      const tile = client.tile(x, y);
      if (!tile) continue;
      const picture = pictureOf(client, tile.kind);
      const colour = picture ? cached(average, picture, () => average(spriteOf(picture, 0).source)) : mainColour(tile);
      land.fillStyle = css(tile.dye ? blend(colour, tile.dye, 150) : colour);
      land.fillRect(x / step, land.canvas.height - 1 - y / step, 1, 1);
    }
  }
}

/** It is left out where the screen shows all of the map anyway. @param {Client} client @param {number} now */
export function drawMinimap(client, now) {
  if (now - drawnAt < REDRAW_MS) return;
  drawnAt = now;
  const [{ width, height }, seen] = [client, tilesInView()];
  const [longest, isSmall] = [Math.max(width, height), width <= seen.x1 - seen.x0 + 8 && height <= seen.y1 - seen.y0 + 8];
  canvas.hidden = !longest || isSmall || client.elementsOf("camera").length > 0;
  if (!canvas.offsetWidth) return;
  const scale = PIXELS / longest;
  if (version !== art.version) {
    [version, step] = [art.version, Math.ceil(longest / 256)];
    Object.assign(land.canvas, { width: Math.ceil(width / step), height: Math.ceil(height / step) });
    Object.assign(canvas, { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
    paint(client, { x: 0, y: 0 }, longest);
  }
  for (const chunk of stale.values()) paint(client, chunk, 16);
  stale.clear();
  context.clearRect(0, 0, PIXELS, PIXELS);
  Object.assign(context, { imageSmoothingEnabled: false, strokeStyle: "#f6f3e8", lineWidth: 2 }).drawImage(land.canvas, 0, 0, canvas.width, canvas.height);
  for (const unit of [...remembered.values(), ...client.units.values()]) {
    const size = Math.max(unit.size * scale, width > 100 ? 3 : 6);
    context.fillStyle = css(colourOf(unit));
    context.fillRect(unit.x * scale, canvas.height - unit.y * scale - size, size, size);
  }
  context.strokeRect(seen.x0 * scale, canvas.height - seen.y1 * scale, (seen.x1 - seen.x0) * scale, (seen.y1 - seen.y0) * scale);
}

canvas.onpointerdown = canvas.onpointermove = (event) => {
  const [{ client }, box] = [app, canvas.getBoundingClientRect()];
  if (!client || !event.buttons) return;
  const [across, up] = [(event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height].map((it) => clamp(it, 0, 0.9999));
  const [x, y] = [Math.floor(across * client.width), Math.floor(up * client.height)];
  if (event.button === 2) command(client, { x, y }, undefined, event.ctrlKey, event.shiftKey);
  else if (event.buttons === 1 && isRoaming(client)) moveCamera(x, y);
};
canvas.oncontextmenu = () => false;
