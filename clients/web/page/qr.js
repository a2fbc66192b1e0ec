// A QR code of bytes, at the lowest level of error correction, in versions 1 to 15: up to 520 bytes.

/** By version: the check bytes of a block, and the blocks. */
const CHECKS = [7, 10, 15, 20, 26, 18, 20, 24, 30, 18, 20, 24, 26, 30, 22];
const BLOCKS = [1, 1, 1, 1, 1, 2, 2, 2, 2, 4, 4, 4, 4, 4, 6];

/** In GF(256). @type {(a: number, b: number) => number} */
const times = (a, b) => (b ? (b & 1 ? a : 0) ^ times((a << 1) ^ (a & 128 ? 0x11d : 0), b >> 1) : 0);

/** Reed and Solomon's. @param {number[]} data @param {number} count */
function checkBytes(data, count) {
  let divisor = [1];
  for (let root = 1; divisor.length <= count; root = times(root, 2)) divisor = [...divisor, 0].map((it, at, all) => it ^ times(all[at - 1] ?? 0, root));
  const rest = [...data, ...Array(count).fill(0)];
  for (let at = 0; at < data.length; at++) divisor.map((it) => times(it, rest[at])).forEach((it, by) => (rest[at + by] ^= it));
  return rest.slice(data.length);
}

/** A number followed by its `bits` of BCH code. @param {number} value @param {number} divisor @param {number} bits */
function withCheck(value, divisor, bits) {
  let rest = value;
  for (let bit = 0; bit < bits; bit++) rest = (rest << 1) ^ (rest >> (bits - 1) ? divisor : 0);
  return (value << bits) | rest;
}

/** All that is not data. @param {number} version @returns {(boolean | undefined)[][]} */
function patterns(version) {
  const size = 17 + 4 * version;
  const grid = Array.from({ length: size }, (_, y) => Array.from({ length: size }, (_, x) => (x === 6 || y === 6 ? (x + y) % 2 === 0 : undefined)));
  /** @param {number} x @param {number} y @param {number[]} rings */
  const target = (x, y, rings) => grid.forEach((row, down) => row.forEach((_, across) => {
    const ring = rings[Math.max(Math.abs(across - x), Math.abs(down - y))];
    if (ring !== undefined) row[across] = ring === 1;
  }));
  for (const [x, y] of [[3, 3], [size - 4, 3], [3, size - 4]]) target(x, y, [1, 1, 0, 1, 0]);
  const count = version > 1 ? Math.floor(version / 7) + 2 : 0;
  const centres = Array.from({ length: count }, (_, at) => (at === count - 1 ? 6 : size - 7 - at * 2 * Math.ceil((size - 13) / (2 * count - 2))));
  for (const x of centres) for (const y of centres) if (Math.min(x, y) > 6 || ![6, size - 7].includes(Math.max(x, y))) target(x, y, [1, 0, 1]);
  // Level L, and mask 0.
  const [format, number] = [withCheck(8, 0x537, 10) ^ 0x5412, withCheck(version, 0x1f25, 12)];
  for (let bit = 0; bit < 15; bit++) {
    const isDark = ((format >> bit) & 1) === 1;
    grid[bit < 6 ? bit : bit < 8 ? bit + 1 : size - 15 + bit][8] = isDark;
    grid[8][bit < 8 ? size - 1 - bit : bit === 8 ? 7 : 14 - bit] = isDark;
  }
  grid[size - 8][8] = true;
  for (let bit = 0; bit < 18 && version >= 7; bit++) {
    const [near, far] = [Math.floor(bit / 3), size - 11 + (bit % 3)];
    grid[near][far] = grid[far][near] = ((number >> bit) & 1) === 1;
  }
  return grid;
}

/** Rows of modules, true for dark, or nothing if the text is too long. @param {string} text */
export function qrCode(text) {
  const bytes = [...new TextEncoder().encode(text)];
  const binary = (/** @type {number} */ value, width = 8) => value.toString(2).padStart(width, "0");
  for (const [index, blocks] of BLOCKS.entries()) {
    const grid = patterns(index + 1);
    const room = (grid.flat().filter((it) => it === undefined).length >> 3) - CHECKS[index] * blocks;
    const stream = `0100${binary(bytes.length, index < 9 ? 8 : 16)}${bytes.map((it) => binary(it)).join("")}0000`;
    if (stream.length > 8 * room) continue;
    const data = stream.padEnd(8 * room, "1110110000010001").match(/.{8}/g)?.map((it) => parseInt(it, 2)) ?? [];
    const parts = Array.from({ length: blocks }, (_, at) => data.splice(0, Math.floor(data.length / (blocks - at))));
    const weave = (/** @type {number[][]} */ all) => all[blocks - 1].flatMap((_, at) => all.flatMap((it) => it.slice(at, at + 1)));
    const bits = [...weave(parts), ...weave(parts.map((it) => checkBytes(it, CHECKS[index])))].map((it) => binary(it)).join("");
    for (let [right, at, isUp] = [grid.length - 1, 0, true]; right > 0; right -= right === 8 ? 3 : 2, isUp = !isUp) {
      for (let step = 0; step < 2 * grid.length; step++) {
        const [x, y] = [right - (step & 1), isUp ? grid.length - 1 - (step >> 1) : step >> 1];
        grid[y][x] ??= (bits[at++] === "1") !== ((x + y) % 2 === 0);
      }
    }
    return grid;
  }
}
