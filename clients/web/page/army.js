// Selecting units, and giving them orders.
/** @import { Client, Order, Place, Unit } from "../client/index.js" */
import { app, withEachClient } from "./app.js";
import { showCue } from "./cues.js";

export const army = {
  /** Whether the player has several units to order about. */
  isThere: false,
  /** @type {Set<number>} */
  selected: new Set(),
  /** The corners of the box that is being dragged. @type {Place[] | undefined} */
  box: undefined,
  /** What a finger does next, in place of panning and moving. @type {"box" | "fight" | undefined} */
  tool: undefined,
};

/** @param {Client} client */
const troops = (client) => [...client.units.values()].filter((it) => it.owner === client.player && it.solid && !it.fixed);

withEachClient((client) => {
  client.on("reset", () => Object.assign(army, { isThere: false, selected: new Set(), box: undefined, tool: undefined }));
  client.on("left", ({ unit }) => army.selected.delete(unit.id));
  client.on("entered", ({ unit }) => {
    if (army.isThere || unit.owner !== client.player || troops(client).length < 2) return;
    army.isThere = app.isStale = true;
    if (client.roster.stage !== "open") selectAll(client);
  });
});

/** Whether the directions move the camera: with an army in a match, or with no unit. @param {Client} client */
export const isRoaming = (client) => !client.me || (army.isThere && client.roster.stage !== "open");

/** @param {Unit[]} units @param {boolean} adds */
export function select(units, adds) {
  army.selected = new Set([...(adds ? army.selected : []), ...units.map((it) => it.id)]);
}

/** @param {Client} client */
export const selectAll = (client) => select(troops(client), false);

/** @param {Client} client @param {Place[]} corners @param {boolean} adds */
export function selectIn(client, [a, b], adds) {
  const isIn = (/** @type {Unit} */ it, /** @type {"x" | "y"} */ axis) => it[axis] + it.size > Math.min(a[axis], b[axis]) && it[axis] < Math.max(a[axis], b[axis]);
  select(troops(client).filter((it) => isIn(it, "x") && isIn(it, "y")), adds);
}

/** @param {"box" | "fight"} [tool] */
export function useTool(tool) {
  [army.tool, app.isStale] = [tool === army.tool ? undefined : tool, true];
}

/** Sends those that are selected to a tile, or after an enemy on it. @param {Client} client @param {Place} tile @param {Unit} [unit] */
export function command(client, { x, y }, unit, fights = false, queued = false) {
  if (army.selected.size === 0) return;
  const isEnemy = unit?.solid && !client.isFriend(unit);
  /** @type {Order} */
  const order = isEnemy ? { order: "attack", target: unit.id } : { order: fights || army.tool === "fight" ? "attack_move" : "move", x, y };
  client.order(army.selected, order, queued);
  showCue(client, { x, y, effect: "ring", sound: "click", colour: order.order === "move" ? 0x7fe0c0 : 0xff8a6b });
  useTool();
}
