// Turns what the player presses into commands, in the order in which it was pressed.
/** @import { Direction } from "../client/index.js" */
import { AHEAD } from "../client/index.js";
import { app, screen, withEachClient } from "./app.js";
import { isRoaming } from "./army.js";
import { camera, moveCamera } from "./camera.js";

/** So many taps of a direction wait for their steps. More would carry the unit on for long after the fingers stop. */
const STEPS = 3;
const WAITING = 16;
/** Pixels of CSS in a millisecond. */
const PANNING = 0.7;

/** The direction that each key, finger or stick holds, latest last. @type {Map<string, Direction>} */
const held = new Map();
/** @type {(Direction | (() => unknown))[]} */
let queue = [];

/** @param {string} source @param {Direction} [direction] Nothing lets go. */
export function hold(source, direction, isTap = true) {
  if (held.get(source) === direction) return;
  held.delete(source);
  if (direction === undefined) return;
  held.set(source, direction);
  if (isTap && queue.filter((it) => typeof it === "number").length < STEPS) queue.push(direction);
  steer(performance.now(), 0);
}

/** Does something once the steps that were asked for before it are taken. @param {() => unknown} action */
export function act(action) {
  if (queue.length < WAITING) queue.push(action);
  steer(performance.now(), 0);
}

export function letGo() {
  held.clear();
  queue = [];
}

withEachClient((client) => client.on("reset", () => (queue = [])));

/** @param {number} now @param {number} ms Since the last frame. */
export function steer(now, ms) {
  const { client } = app;
  if (client?.state !== "playing" || client.waitingFor) return void (queue = []);
  const canWalk = screen() === "play" && !isRoaming(client);
  for (; queue.length > 0; queue.shift()) {
    const [next] = queue;
    if (typeof next !== "number") next();
    else if (canWalk && !client.walk(next, now)) return;
  }
  const ways = [...held.values()];
  if (canWalk && ways.length > 0) client.walk(ways[ways.length - 1], now);
  const tiles = (ms * PANNING * camera.ratio) / camera.side;
  for (const way of canWalk ? [] : ways) moveCamera(camera.x + AHEAD[way][0] * tiles, camera.y + AHEAD[way][1] * tiles);
}
