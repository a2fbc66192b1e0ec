// The map. The host draws the part that is in view, and the last picture stands in until the next has come.

import { byId, count, fill } from "./dom.js";
import { get, serially } from "./host.js";

/** The most pixels that a tile gets, and the least share of the box that a long map's short side does. */
const TILE_PIXELS = 48;
const SHORT_SIDE = 1 / 4;

const canvas = /** @type {HTMLCanvasElement} */ (byId("map"));

/** The first room has no name here. */
let room = { name: "", size: [1, 1] };
let zoom = 1;
/** In tiles, with north up. */
let centre = [0, 0];
/** @type {number[] | null} */
let marked = null;
/** @type {{ image: ImageBitmap, from: number[], to: number[] } | null} */
let picture = null;

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const side = () => canvas.clientWidth;
const wholeScale = () => side() / Math.max(...room.size);

/** Pixels to a tile, across and up. */
const scales = () => room.size.map((it) => Math.max(wholeScale() * zoom, Math.min(TILE_PIXELS, (side() * SHORT_SIDE) / it)));

/** The whole tiles that are in view. */
function inView() {
  const halves = scales().map((it) => side() / 2 / it);
  const from = centre.map((it, axis) => Math.max(0, Math.floor(it - halves[axis])));
  return { from, to: centre.map((it, axis) => Math.min(room.size[axis], Math.ceil(it + halves[axis]))) };
}

function draw() {
  zoom = clamp(zoom, 1, Math.max(1, TILE_PIXELS / wholeScale()));
  const scale = scales();
  centre = room.size.map((size, axis) => {
    const half = Math.min(size / 2, side() / 2 / scale[axis]);
    return clamp(centre[axis], half, size - half);
  });
  canvas.width = canvas.height = Math.round(side() * devicePixelRatio);
  canvas.classList.toggle("zoomed", zoom > 1);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.imageSmoothingEnabled = false;
  /** @type {(x: number, y: number) => [number, number]} */
  const onScreen = (x, y) => [side() / 2 + (x - centre[0]) * scale[0], side() / 2 - (y - centre[1]) * scale[1]];
  if (picture) {
    const { image, from, to } = picture;
    const [[left, top], [right, bottom]] = [onScreen(from[0], to[1]), onScreen(to[0], from[1])].map((it) => it.map(Math.round));
    context.drawImage(image, left, top, right - left, bottom - top);
  }
  if (marked) {
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 });
    context.arc(...onScreen(marked[0] + 0.5, marked[1] + 0.5), 8 + scale[0] / 2, 0, 2 * Math.PI);
    context.stroke();
  }
  const { from, to } = inView();
  const stretched = Math.abs(scale[0] - scale[1]) > 0.01 ? ", stretched" : "";
  fill("map-area", `x ${count(from[0])}–${count(to[0] - 1)}, y ${count(from[1])}–${count(to[1] - 1)}${stretched}`);
}

const load = serially(async () => {
  const [shown, { from, to }] = [room, inView()];
  // No more than the screen shows, or the browser would drop lines of it.
  const [across, up] = scales().map((it, axis) => clamp(Math.floor((to[axis] - from[axis]) * it), 1, 2048));
  const query = { room: shown.name, x: from[0], y: from[1], width: to[0] - from[0], height: to[1] - from[1], across, up };
  const response = await get("area.png", query);
  const image = response && (await createImageBitmap(await response.blob()));
  if (shown !== room) return;
  picture?.image.close();
  picture = image && { image, from, to };
  draw();
});

function update() {
  draw();
  load();
}

/** @param {string} name @param {number[]} size @param {number[] | null} mark A tile to put a ring around. */
export function showMap(name, size, mark) {
  if (name !== room.name || String(size) !== String(room.size)) [room, zoom, picture] = [{ name, size }, 1, null];
  marked = mark;
  update();
}

/** Goes to the ring. */
export function zoomToMark() {
  if (marked) [centre, zoom] = [marked.map((it) => it + 0.5), Math.max(zoom, 8 / wholeScale())];
  update();
}

/** Moves the picture by some pixels, and zooms about a point that is so far from the box's middle.
 * @param {number[]} by @param {number} factor */
function move(by, factor, about = [0, 0]) {
  const before = scales();
  zoom = clamp(zoom * factor, 1, Math.max(1, TILE_PIXELS / wholeScale()));
  centre = scales().map((after, axis) =>
    centre[axis] + (axis === 0 ? 1 : -1) * ((about[axis] - by[axis]) / before[axis] - about[axis] / after));
  update();
}

/** @param {MouseEvent} event */
const offset = (event) => [event.offsetX - side() / 2, event.offsetY - side() / 2];

/** @type {Map<number, number[]>} */
const pointers = new Map();

/** The middle of the fingers that are down, and how far they are apart. */
function grip() {
  const [a, b = a] = pointers.values();
  return { middle: a.map((it, axis) => (it + b[axis]) / 2), spread: Math.hypot(a[0] - b[0], a[1] - b[1]) || 1 };
}

canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, offset(event));
});
canvas.addEventListener("pointermove", (event) => {
  if (!pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, offset(event));
  const { middle, spread } = grip();
  move(middle.map((it, axis) => it - before.middle[axis]), spread / before.spread, middle);
});
canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  move([0, 0], 2 ** -clamp(event.deltaY / (event.deltaMode === 0 ? 200 : 6), -1, 1), offset(event));
}, { passive: false });
canvas.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
  const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
  if ((!by && !factor) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  move(by ?? [0, 0], factor ?? 1);
});
for (const [id, factor] of Object.entries({ "zoom-in": 2, "zoom-out": 0.5, "zoom-fit": 0 })) {
  byId(id).addEventListener("click", () => move([0, 0], factor));
}
