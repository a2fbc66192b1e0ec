// The game's art, as docs/art.md describes its manifest, with the built-in pictures for what it lacks.
/** @import { Icon } from "../client/index.js" */
import { app } from "./app.js";
import { blend, colourOf, INK, PAPER, unitPicture } from "./builtin.js";
import { el, surface } from "./dom.js";

/**
 * @typedef {{ file: string, x: number, y: number, w: number, h: number, ms?: number }} Frame
 * @typedef {{ frames: Frame[], left?: number, bottom?: number, width: number, height: number, flip?: number, tint?: boolean, clear?: number }} Picture
 * @typedef {{ source: HTMLCanvasElement, left: number, bottom: number, width: number, height: number }} Sprite
 * @typedef {{ units: Record<number, Picture[]>, tiles: Record<number, Picture>, icons: Record<string, Picture>,
 *   effects: Record<string, Picture>, sounds: Record<string, string>, map: string | null, zones: Record<string, string | null> }} Manifest
 * @typedef {{ above: boolean, opacity: number, left: number, bottom: number, cells: ArrayLike<number> }} Layer
 * @typedef {{ width: number, height: number, tiles: Record<number, Picture>, kinds: ArrayLike<number>, layers: Layer[] }} MapArt
 */

/** Past so many sprites, they are made again as they are needed. */
const KEPT = 6000;

export const art = {
  /** @type {Manifest} */
  manifest: { units: {}, tiles: {}, icons: {}, effects: {}, sounds: {}, map: null, zones: {} },
  /** That of the present room. @type {MapArt | undefined} */
  map: undefined,
  /** It rises whenever what has been drawn is out of date. */
  version: 0,
};

/** @type {Map<string, ImageBitmap>} */
const images = new Map();
/** @type {Map<unknown, Map<unknown, any>>} */
const sprites = new Map();
let [count, wanted] = [0, { manifest: "", room: /** @type {string | undefined} */ (undefined) }];

/** @template T @param {unknown} group @param {unknown} key @param {() => T} make @returns {T} */
export function cached(group, key, make) {
  const known = sprites.get(group)?.get(key);
  if (known) return known;
  if (++count > KEPT) [count] = [0, sprites.clear()];
  const made = make();
  sprites.set(group, (sprites.get(group) ?? new Map()).set(key, made));
  return made;
}

/** @param {string} name */
export async function fetchFile(name) {
  const answer = await fetch(new URL(`art/${name}`, app.home));
  if (!answer.ok) throw new Error(`${name}: ${answer.status}`);
  return answer;
}

/** @template T @param {Record<string, T>} table @param {string} name */
export const named = (table, name) => (Object.hasOwn(table, name) ? table[name] : undefined);

/** @param {ArrayLike<number>} runs @param {number} size */
function expand(runs, size) {
  const cells = new Uint32Array(size);
  for (let [at, run] = [0, 0]; run < runs.length; run += 2) cells.fill(runs[run + 1], at, (at += runs[run]));
  return cells;
}

/** Fetches a manifest, with the map of a room, or else the game's first. @param {string} name @param {string} [room] */
export async function loadArt(name, room) {
  if (!name || (name === wanted.manifest && room === wanted.room)) return;
  const mine = (wanted = { manifest: name, room });
  try {
    /** @type {Manifest} */
    const manifest = await (await fetchFile(name)).json();
    const zone = room === undefined ? (manifest.map ?? Object.values(manifest.zones)[0]) : named(manifest.zones, room.split("-")[0]);
    const file = zone === undefined ? manifest.map : zone;
    /** @type {MapArt | undefined} */
    const map = file ? await (await fetchFile(file)).json() : undefined;
    const pictures = [manifest.units, manifest.tiles, manifest.icons, manifest.effects, map?.tiles ?? {}].flatMap(Object.values).flat();
    const files = new Set(pictures.flatMap((/** @type {Picture} */ it) => it.frames.map((frame) => frame.file)));
    const decode = async (/** @type {string} */ it) => images.set(it, await createImageBitmap(await (await fetchFile(it)).blob()));
    await Promise.all([...files].filter((it) => !images.has(it)).map(decode));
    if (mine !== wanted) return;
    if (map) map.kinds = expand(map.kinds, map.width * map.height);
    for (const layer of map?.layers ?? []) layer.cells = expand(layer.cells, map?.kinds.length ?? 0);
    Object.assign(art, { manifest, map, version: art.version + 1 });
    app.isStale = true;
  } catch (error) {
    if (mine !== wanted) return;
    mine.manifest = "";
    throw error;
  }
}

/** @param {Picture} picture @param {Frame} frame @param {number} colour @param {number} flip @returns {Sprite} */
function cut({ left = 0, bottom = 0, width, height, tint, clear }, { file, x, y, w, h }, colour, flip) {
  const [isSwapped, isRead] = [flip >= 4, tint || clear !== undefined];
  const context = surface(isSwapped ? h : w, isSwapped ? w : h, isRead);
  const { width: across, height: down } = context.canvas;
  context.setTransform(flip & 1 ? -1 : 1, 0, 0, flip & 2 ? -1 : 1, flip & 1 ? across : 0, flip & 2 ? down : 0);
  if (isSwapped) context.transform(0, 1, 1, 0, 0, 0);
  context.drawImage(/** @type {ImageBitmap} */ (images.get(file)), x, y, w, h, 0, 0, w, h);
  if (isRead) {
    const image = context.getImageData(0, 0, across, down);
    for (let [at, { data }] = [0, image]; at < data.length; at += 4) {
      const [red, green, blue] = [data[at], data[at + 1], data[at + 2]];
      if (((red << 16) | (green << 8) | blue) === clear) data[at + 3] = 0;
      if (!tint || red !== blue || red <= green) continue;
      const own = blend(blend(INK, colour, red + 1), PAPER, green);
      data.set([own >> 16, (own >> 8) & 255, own & 255], at);
    }
    context.putImageData(image, 0, 0);
  }
  return { source: context.canvas, left, bottom, width: isSwapped ? height : width, height: isSwapped ? width : height };
}

/** @param {Picture} picture */
export const durationOf = (picture) => picture.frames.reduce((sum, it) => sum + (it.ms ?? 0), 0);

/**
 * @param {Picture} picture @param {number} ms How long it has played.
 * @param {number} [walked] For frames that have no time: how far it is through two steps, from 0 to 1.
 */
export function spriteOf(picture, ms, colour = 0, flip = picture.flip ?? 0, walked = 0) {
  const { frames } = picture;
  let left = ms % durationOf(picture);
  const frame = frames[0].ms ? (frames.find((it) => (left -= it.ms ?? 0) < 0) ?? frames[0]) : frames[Math.floor(walked * frames.length)];
  return cached(frame, (picture.tint ? colour * 8 : 0) + flip, () => cut(picture, frame, colour, flip));
}

/** @param {HTMLCanvasElement} source @returns {Sprite} */
export const whole = (source) => ({ source, left: 0, bottom: 0, width: 1, height: 1 });

/** @param {number} kind @param {number} facing @param {number} colour */
export function unitSprite(kind, facing, colour, ms = 0, walked = 0) {
  const own = art.manifest.units[kind]?.[facing];
  if (own) return spriteOf(own, ms, colour, undefined, walked);
  const stride = [0, 1, 0, 2][Math.floor(walked * 4)];
  return cached(kind, colour * 16 + facing * 4 + stride, () => whole(unitPicture(kind, facing, colour, stride)));
}

/** @param {CanvasRenderingContext2D} context @param {Sprite} sprite @param {number} x Its tile's left edge. @param {number} y Its bottom. @param {number} side */
export function draw(context, { source, left, bottom, width, height }, x, y, side) {
  context.drawImage(source, Math.round(x + left * side), Math.round(y - (bottom + height) * side), Math.round(width * side), Math.round(height * side));
}

/** An icon for a panel: a kind of unit, a picture of the game's, or else its name as it is. @param {Icon | undefined} icon @param {number} [colour] */
export function iconOf(icon, colour = 0) {
  if (icon === undefined) return;
  const picture = typeof icon === "string" && named(art.manifest.icons, icon);
  if (typeof icon === "string" && !picture) return el("span", { className: "picture", ariaHidden: "true" }, icon);
  const { source } = picture ? spriteOf(picture, 0, colour) : unitSprite(+icon, 2, colourOf({ colour, owner: null, kind: +icon }));
  const copy = surface(source.width, source.height);
  copy.drawImage(source, 0, 0);
  return Object.assign(copy.canvas, { className: "picture", ariaHidden: "true" });
}
