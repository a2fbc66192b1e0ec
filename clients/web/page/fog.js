// Shades what the player cannot see. A client is not told which tiles are opaque, so this is a guess. It hides no unit.
/** @import { Client, Unit } from "../client/index.js" */
import { withEachClient } from "./app.js";
import { isWater } from "./builtin.js";
import { camera, tilesInView } from "./camera.js";
import { surface } from "./dom.js";

const DARK = 150;
/** Lines of sight are worked out for so many units. The rest light their whole square. */
const EYES = 24;

const mask = surface(1, 1);
let [key, lit, shades, box] = ["", new Uint8Array(), new ImageData(1, 1), { x0: 0, y1: 0 }];
/** Other players' buildings, as they were last seen. @type {Map<number, Unit>} */
export const remembered = new Map();

/** @param {Client} client */
const hasFog = (client) => +client.settings["world.view_range"] >= 0 && !client.isWatching() && client.roster.stage !== "ended";

withEachClient((client) => {
  client.on("reset", () => remembered.clear());
  client.on("entered", ({ unit }) => remembered.delete(unit.id));
  client.on("left", ({ unit, died }) => unit.fixed && unit.solid && !died && hasFog(client) && remembered.set(unit.id, unit));
});

/** @param {Client} client @param {Unit} eye @param {number} x @param {number} y */
function hasLine(client, eye, x, y) {
  const steps = Math.max(Math.abs(x - eye.x), Math.abs(y - eye.y));
  /** @param {number} lean Which way a line between two tiles goes. */
  const isClear = (lean) => {
    for (let step = 1; step < steps; step++) {
      const tile = client.tile(Math.round(eye.x + ((x - eye.x) * step) / steps + lean), Math.round(eye.y + ((y - eye.y) * step) / steps + lean));
      if (tile?.blocked && !isWater(tile)) return false;
    }
    return true;
  };
  return isClear(0.2) || isClear(-0.2);
}

/** @param {Client} client @param {number} range @param {ReturnType<typeof tilesInView>} seen */
function look(client, range, { x0, y0, x1, y1 }) {
  const width = x1 - x0;
  lit = new Uint8Array(width * (y1 - y0));
  let lines = client.settings["world.sight"] === "line" ? EYES : 0;
  for (const real of client.units.values()) {
    const unit = real.id === client.me?.id ? client.me : real;
    const reach = client.isFriend(unit) ? range : 0;
    const [left, right, isLined] = [Math.max(x0, unit.x - reach), Math.min(x1, unit.x + unit.size + reach), reach > 0 && lines-- > 0];
    for (let y = Math.max(y0, unit.y - reach); y < Math.min(y1, unit.y + unit.size + reach); y++) {
      const row = (y1 - 1 - y) * width - x0;
      if (isLined) for (let x = left; x < right; x++) lit[row + x] ||= +hasLine(client, unit, x, y);
      else if (left < right) lit.fill(1, row + left, row + right);
    }
  }
  for (const { id, x, y } of remembered.values()) if (x >= x0 && x < x1 && lit[(y1 - 1 - y) * width + x - x0]) remembered.delete(id);
}

/** @param {CanvasRenderingContext2D} context @param {Client} client @param {number} ms Since the last frame. */
export function drawFog(context, client, ms) {
  if (!hasFog(client)) return remembered.clear();
  const seen = tilesInView();
  const [width, height] = [seen.x1 - seen.x0, seen.y1 - seen.y0];
  const now = [client.tick, client.me?.x, client.me?.y, seen.x0, seen.y0, width, height].join();
  if (now !== key) {
    look(client, +client.settings["world.view_range"], seen);
    // Each tile keeps its shade as the camera moves, and fades to its new one.
    const [old, east, south] = [shades, seen.x0 - box.x0, box.y1 - seen.y1];
    [key, box, shades] = [now, seen, new ImageData(width, height)];
    for (let at = 0; at < lit.length; at++) {
      const [x, y] = [(at % width) + east, Math.floor(at / width) + south];
      const isOld = x >= 0 && y >= 0 && x < old.width && y < old.height;
      shades.data.set([16, 18, 28, isOld ? old.data[4 * (y * old.width + x) + 3] : lit[at] ? 0 : DARK], 4 * at);
    }
    if (mask.canvas.width !== width || mask.canvas.height !== height) Object.assign(mask.canvas, { width, height });
  }
  const [{ data }, step] = [shades, ms * 0.9];
  for (let at = 0; at < lit.length; at++) data[4 * at + 3] = lit[at] ? data[4 * at + 3] - step : Math.min(DARK, data[4 * at + 3] + step);
  mask.putImageData(shades, 0, 0);
  const { side, left, bottom } = camera;
  context.imageSmoothingEnabled = true;
  context.drawImage(mask.canvas, left + seen.x0 * side, bottom - seen.y1 * side, width * side, height * side);
  context.imageSmoothingEnabled = false;
}
