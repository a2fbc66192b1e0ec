// The tiles round the camera, drawn once to a canvas of their own, and again when they change.
/** @import { Place, View } from "../client/index.js" */
/** @import { Picture } from "./art.js" */
/** @typedef {Pick<View, "width" | "height" | "tile">} Land */
import { withEachClient } from "./app.js";
import { art, cached, draw, spriteOf, whole } from "./art.js";
import { dyePicture, isWall, isWater, noise, tilePicture } from "./builtin.js";
import { camera, tilesInView } from "./camera.js";
import { clamp, surface } from "./dom.js";

/** Tiles that are drawn past the edge of the screen, and how much further a large one is looked for. */
const [MARGIN, REACH] = [3, 6];

const [below, above] = [surface(1, 1), surface(1, 1)];
let area = { x0: 0, y0: 0, x1: 0, y1: 0, side: 0, version: -1, land: /** @type {Land | undefined} */ (undefined) };
let [isStale, hasAbove, hasLarge, restsUntil] = [true, false, false, 0];
/** @type {Place[]} */
let changed = [];
/** The moving pictures that are in it, each with the sprite that it had. @type {Map<Picture, unknown>} */
const moving = new Map();

withEachClient((client) => {
  const isNear = (/** @type {Place} */ { x, y }, size = 1) => x + size >= area.x0 && x <= area.x1 && y + size >= area.y0 && y <= area.y1;
  client.on("reset", () => (isStale = true));
  client.on("chunk", (at) => (isStale ||= isNear(at, 16)));
  client.on("tile", (at) => isNear(at) && !isStale && (isStale = changed.push(at) > 200));
});

/** The map's art, if it is that of this land. @param {Land} land */
const mapOf = (land) => (art.map?.width === land.width && art.map.height === land.height ? art.map : undefined);

/** @param {Land} land @param {number} kind @returns {Picture | undefined} */
export const pictureOf = (land, kind) => art.manifest.tiles[kind] ?? mapOf(land)?.tiles[kind];

/** @param {Land} land @param {number} x @param {number} y @param {number} kind */
function builtIn(land, x, y, kind) {
  const tile = { dye: 0, blocked: !!land.tile(x, y)?.blocked, kind };
  const sort = isWater(tile) ? isWater : isWall;
  const [north, south] = [1, -1].map((by) => sort(tile) && !!land.tile(x, y + by) && !sort(land.tile(x, y + by)));
  const seed = noise(x, y, 0) % 4;
  const key = kind * 32 + seed * 8 + +tile.blocked * 4 + +north * 2 + +south;
  return cached(builtIn, key, () => whole(tilePicture(tile, seed, north, south)));
}

/** Draws some of the area's tiles. @param {Land} land @param {number} now @param {number[]} bounds */
function paint(land, now, [x0, y0, x1, y1]) {
  const [map, { side }] = [mapOf(land), area];
  /** @param {(x: number, y: number, left: number, bottom: number) => void} visit */
  const each = (visit) => {
    for (let y = Math.min(y1, land.height) - 1; y >= Math.max(y0, 0); y--) {
      for (let x = Math.max(x0, 0); x < Math.min(x1, land.width); x++) visit(x, y, (x - area.x0) * side, (area.y1 - y) * side);
    }
  };
  /** @param {number} x @param {number} y @param {number} kind */
  const spriteAt = (x, y, kind, flip = 0) => {
    const picture = pictureOf(land, kind);
    if (!picture) return builtIn(land, x, y, kind);
    if (picture.frames.length > 1) moving.set(picture, spriteOf(picture, now));
    hasLarge ||= picture.width > 1 || picture.height > 1 || !!picture.left || !!picture.bottom;
    return spriteOf(picture, now, 0, flip);
  };
  /** The kind of a tile that is not as the map's art has it. @param {number} x @param {number} y */
  const ownKind = (x, y) => {
    const kind = land.tile(x, y)?.kind;
    return kind === map?.kinds[y * land.width + x] ? undefined : kind;
  };
  for (const [index, layer] of map?.layers.entries() ?? []) {
    const context = layer.above ? above : below;
    context.globalAlpha = layer.opacity;
    hasLarge ||= !!layer.left || !!layer.bottom;
    each((x, y, left, bottom) => {
      const cell = layer.cells[y * land.width + x];
      if (!cell || (index > 0 && ownKind(x, y) !== undefined)) return;
      hasAbove ||= layer.above;
      draw(context, spriteAt(x, y, (cell >> 3) - 1, cell & 7), left + layer.left * side, bottom - layer.bottom * side, side);
    });
  }
  below.globalAlpha = 1;
  below.fillStyle = "#1a1c2440";
  each((x, y, left, bottom) => {
    const [kind, tile] = [ownKind(x, y), land.tile(x, y)];
    if (kind !== undefined) draw(below, spriteAt(x, y, kind), left, bottom, side);
    const dye = tile?.dye;
    if (dye) draw(below, cached(dyePicture, dye, () => whole(dyePicture(dye))), left, bottom, side);
    if (!map && tile && !isWall(tile) && isWall(land.tile(x, y + 1))) below.fillRect(left, bottom - side, side, (side * 3) / 16);
  });
}

/** @param {Land} land @param {number} now */
function refresh(land, now) {
  const seen = tilesInView();
  const first = Object.values(art.manifest.tiles)[0] ?? mapOf(land)?.tiles[art.map?.kinds[0] ?? 0];
  const side = Math.min(camera.side, clamp(Math.round(first ? first.frames[0].w / first.width : 16), 16, 128));
  const isOutside = seen.x0 < area.x0 || seen.y0 < area.y0 || seen.x1 > area.x1 || seen.y1 > area.y1;
  const isOther = isOutside || side !== area.side || art.version !== area.version || land !== area.land;
  isStale ||= (hasLarge && changed.length > 0) || [...moving].some(([picture, sprite]) => spriteOf(picture, now) !== sprite);
  if (!isOther && !(isStale && now >= restsUntil)) {
    // A tile's look depends on those north and south of it.
    for (const { x, y } of hasLarge ? [] : changed.splice(0)) {
      for (const it of [below, above]) it.clearRect((x - area.x0) * side, (area.y1 - y - 2) * side, side, 3 * side);
      paint(land, now, [x, y - 1, x + 1, y + 2]);
    }
    return;
  }
  const start = performance.now();
  area = { x0: seen.x0 - MARGIN, y0: seen.y0 - MARGIN, x1: seen.x1 + MARGIN, y1: seen.y1 + MARGIN, side, version: art.version, land };
  const [width, height] = [(area.x1 - area.x0) * side, (area.y1 - area.y0) * side];
  for (const it of mapOf(land)?.layers.some((it) => it.above) ? [below, above] : [below]) {
    Object.assign(it.canvas, { width, height });
    it.imageSmoothingEnabled = side === camera.side && side < 64;
  }
  [isStale, hasAbove, hasLarge, changed] = [false, false, false, []];
  moving.clear();
  const reach = mapOf(land) ? REACH : 1;
  paint(land, now, [area.x0 - reach, area.y0 - reach, area.x1, area.y1]);
  // However far out the camera is, this takes at most a fifth of the time.
  restsUntil = now + 5 * (performance.now() - start);
}

/** @param {CanvasRenderingContext2D} context @param {CanvasRenderingContext2D} layer */
function show(context, { canvas }) {
  const { side, left, bottom } = camera;
  context.drawImage(canvas, left + area.x0 * side, bottom - area.y1 * side, (area.x1 - area.x0) * side, (area.y1 - area.y0) * side);
}

/** @param {CanvasRenderingContext2D} context @param {Land} land @param {number} now */
export function drawGround(context, land, now) {
  refresh(land, now);
  show(context, below);
}

/** The layers that are over the units. @param {CanvasRenderingContext2D} context */
export const drawRoofs = (context) => hasAbove && show(context, above);
