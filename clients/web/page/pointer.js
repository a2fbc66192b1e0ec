// The mouse and fingers on the world: taps, boxes, orders, panning and zooming.
/** @import { Client, Place } from "../client/index.js" */
import { app, screen } from "./app.js";
import { army, command, isRoaming, select, selectIn, useTool } from "./army.js";
import { camera, canvas, moveCamera, pointAt, zoomBy } from "./camera.js";
import { unitAt } from "./scene.js";
import { act } from "./steering.js";

/** Pixels of CSS that a press may wander, and still be a tap. */
const WOBBLE = 10;

/** @type {Map<number, { first: PointerEvent, last: PointerEvent, from: Place, isDrag: boolean }>} */
const presses = new Map();

/**
 * A finger also gives orders, which a mouse does with its other button.
 * @param {Client} client @param {Place} point @param {{ button?: number, shiftKey?: boolean, ctrlKey?: boolean, pointerType?: string }} how
 */
export function tap(client, point, { button, shiftKey = false, ctrlKey = false, pointerType } = {}) {
  const [tile, isMouse] = [{ x: Math.floor(point.x), y: Math.floor(point.y) }, pointerType === "mouse"];
  if (!client.tile(tile.x, tile.y) || client.isWatching()) return;
  const unit = unitAt(point) ?? (isMouse ? undefined : unitAt(point, 0.2));
  if (button === 2) return command(client, tile, unit, ctrlKey, shiftKey);
  if (button) return;
  act(() => client.click(tile.x, tile.y, unit?.id));
  if (!army.isThere) return;
  if (unit?.owner === client.player && !unit.fixed) select([unit], shiftKey);
  else if (!isMouse || army.tool === "fight") command(client, tile, unit);
  else select([], shiftKey);
}

export function letGoOfWorld() {
  presses.clear();
  army.box = undefined;
}

canvas.onpointerdown = (event) => {
  if (screen() !== "play") return;
  canvas.setPointerCapture(event.pointerId);
  presses.set(event.pointerId, { first: event, last: event, from: pointAt(event), isDrag: false });
  if (presses.size > 1) for (const press of presses.values()) [press.isDrag, army.box] = [true, undefined];
};

canvas.onpointermove = (event) => {
  const [press, { client }] = [presses.get(event.pointerId), app];
  if (!press || !client) return;
  const apart = (/** @type {PointerEvent} */ a, /** @type {PointerEvent} */ b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  const [{ last, first }, other] = [press, [...presses.values()].find((it) => it !== press)];
  press.last = event;
  if (!(press.isDrag ||= first.button !== 2 && apart(event, first) > WOBBLE)) return;
  if (other) {
    zoomBy(apart(event, other.last) / apart(last, other.last) || 1);
  } else if (army.isThere && first.button === 0 && (event.pointerType === "mouse" || army.tool === "box")) {
    army.box = [press.from, pointAt(event)];
  } else if (isRoaming(client)) {
    const [from, to] = [pointAt(last), pointAt(event)];
    moveCamera(camera.x + from.x - to.x, camera.y + from.y - to.y);
  }
};

canvas.onpointerup = (event) => {
  const [press, { client }] = [presses.get(event.pointerId), app];
  presses.delete(event.pointerId);
  if (press && client && !press.isDrag) tap(client, press.from, event);
  if (client && army.box) {
    selectIn(client, army.box, event.shiftKey);
    useTool();
  }
  army.box = undefined;
};
canvas.onpointercancel = letGoOfWorld;
canvas.oncontextmenu = () => false;
canvas.addEventListener("wheel", (event) => screen() === "play" && zoomBy(event.deltaY < 0 ? 1.08 : 1 / 1.08), { passive: true });
