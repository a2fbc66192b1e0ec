// The pictures of a game that has no art, dot for dot those of the viewer.
/** @import { Tile, Unit } from "../client/index.js" */
import { clamp, surface } from "./dom.js";

export const [INK, PAPER] = [0x1a1c24, 0xf2f0e6];
const [GRASS, STONE] = [0x445c48, 0x7a8094];
/** Okabe and Ito's, which people with the common kinds of colour blindness can tell apart. */
const PLAYERS = [0xe69f00, 0x56b4e9, 0x009e73, 0xf0e442, 0x0072b2, 0xd55e00, 0xcc79a7, 0xe8e8e8];

/** @param {number} player */
export const playerColour = (player) => PLAYERS[(player + 7) % 8];

/** @param {Pick<Unit, "colour" | "owner" | "kind">} unit */
export const colourOf = ({ colour, owner, kind }) =>
  colour || (owner ? playerColour(owner) : ([0, 0x5fc86a, 0xf0c030, 0xf0c030, 0xe0507a, 0xd8d4c0][kind] || 0xa0a4b0));

/** `share` parts in 256 of `over`. @param {number} under @param {number} over @param {number} share */
export function blend(under, over, share) {
  const lanes = (/** @type {number} */ mask) => (((under & mask) * (256 - share) + (over & mask) * share) >>> 8) & mask;
  return lanes(0xff00ff) | lanes(0x00ff00);
}

/** @type {(colour: number, by: number) => number} */
const shade = (colour, by) => blend(colour, by > 0 ? PAPER : INK, Math.abs(by));

/** @param {number} x @param {number} y @param {number} seed */
export function noise(x, y, seed) {
  const mixed = Math.imul(x, 0x9e3779b1) ^ Math.imul(y ^ (seed << 13), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 15), 0x2c1b3c6d) >>> 24;
}

/** @param {(x: number, y: number) => number} dot `0xAARRGGBB`, with the alpha counted down from opaque. */
function paint(dot) {
  const [context, image] = [surface(16, 16), new ImageData(16, 16)];
  for (let at = 0; at < 256; at++) {
    const colour = dot(at & 15, at >> 4);
    image.data.set([(colour >> 16) & 255, (colour >> 8) & 255, colour & 255, 255 - (colour >>> 24)], 4 * at);
  }
  context.putImageData(image, 0, 0);
  return context.canvas;
}

/** @param {Tile | undefined} tile */
export const isWall = (tile) => !!tile?.blocked && ![2, 3, 8].includes(tile.kind);
/** @param {Tile | undefined} tile */
export const isWater = (tile) => !!tile?.blocked && tile.kind === 3;

/** A kind that has no picture is plain floor or wall, in a tint of its own. @param {Tile} tile */
export function mainColour({ kind, blocked }) {
  const own = blocked ? [STONE, STONE, 0x2f8a52, 0x2f64a8] : [GRASS, 0, 0, 0, 0x5a4e38, 0x9cc8de, 0x8a4a48, 0x9a62d8, 0, 0x7a5c40];
  return kind === 8 ? 0xa8742e : own[kind] || blend(blocked ? STONE : GRASS, Math.imul(kind, 0x9e3779b1) >>> 8, 48);
}

/** @type {(colour: number, x: number, y: number, seed: number) => number} */
function grass(colour, x, y, seed) {
  const isTuft = (/** @type {number[]} */ [x, y]) => x >= 2 && x < 14 && y >= 3 && y < 14 && noise(x, y, seed) < 3;
  if ([[x, y], [x - 1, y + 1], [x + 1, y + 1]].some(isTuft)) return shade(colour, 26);
  return shade(colour, x === 0 || y === 15 ? -14 : noise(x >> 1, y, seed + 9) < 24 ? -12 : 0);
}

/** @param {Tile} tile @param {number} seed @param {boolean} north Whether that neighbour is another sort. @param {boolean} south */
export function tilePicture(tile, seed, north, south) {
  const [colour, sort] = [mainColour(tile), `${tile.blocked ? "#" : "."}${tile.kind}`];
  return paint((x, y) => {
    const ring = (2 * x - 15) ** 2 + (2 * y - 15) ** 2;
    const isRipple = y % 4 === 1 && noise((x + y) >> 2, y, seed) < 60;
    switch (sort) {
      case "#2": {
        const reach = (2 * x - 15) ** 2 + ((2 * y - 12) ** 2 * 5) / 4 + (noise(x >> 1, y >> 1, seed) >> 3);
        const isTrunk = x === 7 || x === 8;
        if (reach < 170) return shade(colour, Math.trunc(clamp(12 - x - y + (noise(x, y, seed) % 5), -8, 4) / 3) * 26);
        if (reach < 232 || (y === 15 ? isTrunk : y >= 12 && (x === 6 || x === 9))) return 0x1c3428;
        if (isTrunk && y >= 12) return shade(0x7a5230, (7 - x) * 50);
        return x >= 3 && x <= 12 && y >= 13 ? shade(GRASS, -60) : grass(GRASS, x, y, seed);
      }
      case "#3":
        return y < 3 && north ? [0x4a3c28, 0x244878, 0x285490][y] : shade(colour, y === 15 && south ? 90 : 60 * +isRipple);
      case ".4":
        return shade(colour, isRipple ? -40 : (noise((x / 3) | 0, y >> 1, seed) / 20) | 0);
      case ".5":
        return shade(colour, x === 0 || y === 15 ? -24 : 110 * +((x + y + 3 * seed) % 11 === 0 && ring < 150));
      case ".6": {
        const [across, down] = [x % 7, y % 7];
        if (ring > 330 || x % 15 === 0 || y % 15 === 0) return shade(colour, -120);
        if (across === 4 && down === 2) return PAPER;
        if ([across, down].every((it) => it === 3 || it === 4)) return shade(0xc3c9d4, (3 - across) * 60);
        return across >= 2 && across <= 5 && down === 5 ? INK : shade(colour, -40);
      }
      case ".7":
        return ring < 220 ? shade(colour, [170, 40, -110, -110, 0, 70, 70, -130][(ring / 28) | 0]) : grass(GRASS, x, y, seed);
      case ".8":
      case "#8":
        if (x % 15 === 0 || y === 0) return shade(STONE, -110);
        if ((x === 11 || x === 12) && (y === 7 || y === 8)) return 0xf5c842;
        return y % 9 === 3 ? 0x4a4e5c : shade(colour, [-80, 24, 0, 0][x % 4]);
      case ".9":
        return shade(colour, y % 4 === 3 || x === (5 * (y >> 2) + 3 * seed) % 16 ? -56 : ((noise((x / 5) | 0, y, seed) / 20) | 0) - 6);
    }
    if (!tile.blocked) return grass(colour, x, y, seed);
    const isFace = south && y >= 8;
    const [row, along] = isFace ? [y >> 2, x + ((y >> 2) % 2) * 4] : [y >> 3, x + (y >> 3) * 4];
    const grain = noise(along >> 3, row, seed) % 16;
    if (isFace) return shade(colour, y % 4 === 3 || along % 8 === 7 ? -150 : grain - 95);
    return shade(colour, (y === 0 && north) || (y === 7 && south) ? 60 : y % 8 === 7 || along % 8 === 7 ? -30 : grain - 8);
  });
}

/** A wet patch with round corners. @param {number} dye */
export const dyePicture = (dye) =>
  paint((x, y) => {
    const [across, down] = [Math.min(x, 15 - x), Math.min(y, 15 - y)];
    if (y === 2 && x >= 3 && x < 7) return blend(dye, PAPER, 40);
    return dye | ((across + down < 2 ? 255 : y === 15 || across === 0 ? 165 : 95) << 24);
  });

/** By kind: rows of dots, each with a piece for each facing. @type {string[][][]} */
let figures = [];

export async function loadFigures() {
  const answer = await fetch(new URL("units.txt", import.meta.url));
  const blocks = (await answer.text()).trim().split(/\r?\n\s*\n/).slice(1);
  figures = blocks.map((block) => block.split("\n").slice(1).map((row) => row.trim().split(" ")));
}

/** A kind that has none is a person. `stride` is 1 or 2 for the foot that is lifted. */
export function unitPicture(kind = 0, facing = 2, colour = 0, stride = 0) {
  const rows = figures[kind] ?? figures[0];
  /** @type {Record<string, number>} */
  const inks = { ".": 255 << 24, ",": 183 << 24, "+": blend(colour, PAPER, 80), "-": blend(colour, INK, 80), x: INK, o: PAPER,
    s: 0xf0c49c, S: 0xc99470, m: 0xc3c9d4, M: 0x858da0, w: 0x9a6a3c, W: 0x5e4028, g: 0xf5c842, G: 0xc08a22 };
  return paint((x, y) => {
    const isLifted = stride > 0 && y < 15 && (y < 12 || x < 8 === (stride === 1));
    const views = rows?.[isLifted ? y + 1 : y] ?? ["#"];
    return inks[views[(facing === 3 ? 1 : facing) % views.length][facing === 3 && views.length > 1 ? 15 - x : x]] ?? colour;
  });
}
