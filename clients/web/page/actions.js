// What the player can do besides walking: the game's buttons, or else the usual ones. They are the help too.
/** @import { Client, Icon } from "../client/index.js" */
import { app } from "./app.js";
import { army, isRoaming, selectAll, useTool } from "./army.js";
import { art, iconOf } from "./art.js";
import { $, el, fill, setPressed, words } from "./dom.js";
import { act } from "./steering.js";

/** @typedef {{ label: string, run: () => unknown, name?: string, key?: string, icon?: Icon, disabled?: boolean, isOn?: boolean }} Action */

const DIGITS = [1, 2, 3, 4, 5, 6, 7, 8, 9];
let showsDigits = false;

/** @param {Client} client @returns {Action[]} */
export const buttonsOf = (client) =>
  client.elementsOf("button").sort((a, b) => (a.order ?? 0) - (b.order ?? 0)).map((it) => ({ ...it, run: () => client.press(it.name) }));

/** @param {Client} client @returns {Action[]} */
const ordersOf = (client) => !army.isThere ? [] : [
  { label: "All", key: "q", run: () => selectAll(client) },
  { label: "Fight", key: "f", isOn: army.tool === "fight", run: () => useTool("fight") },
  { label: "Stop", key: "x", run: () => client.order(army.selected, { order: "stop" }) },
  ...(document.body.classList.contains("touch") ? [{ label: "Box", isOn: army.tool === "box", run: () => useTool("box") }] : []),
];

/** @param {Client} client @returns {Action[]} */
const usualOf = (client) => [
  { label: "Use", key: "e", run: client.interact },
  { label: "Attack", key: "space", run: client.attack },
  ...DIGITS.map((key) => ({ label: `${key}`, key: `${key}`, run: () => client.action(key) })),
];

/** @param {Client} client @returns {Action[]} */
export function actionsOf(client) {
  if (client.isWatching()) return [];
  const [buttons, usual] = [buttonsOf(client), usualOf(client)];
  const toggle = { label: "1–9", isOn: showsDigits, run: () => ([showsDigits, app.isStale] = [!showsDigits, true]) };
  const own = buttons.length > 0 ? buttons : [...usual.slice(0, army.isThere && isRoaming(client) ? 0 : 2), toggle, ...(showsDigits ? usual.slice(2) : [])];
  const orders = ordersOf(client).map((it) => (buttons.some(({ key }) => key === it.key) ? { ...it, key: undefined } : it));
  return isRoaming(client) ? [...orders, ...own] : [...own, ...orders];
}

/** Keys that no button takes keep their usual meaning. Says whether this one has any. @param {Client} client @param {string} key */
export function pressKey(client, key) {
  const action = [...buttonsOf(client), ...ordersOf(client), ...usualOf(client)].find((it) => it.key === key);
  if (action && !client.isWatching()) act(action.run);
  return !!action;
}

/** @param {string} key */
const keyName = (key) => (key === "space" ? "Space" : key.toUpperCase());

/** It acts as a finger lands, and also while another is on the pad, when a phone sends no click. @param {Action} action */
export function buttonFor({ label, run, key, icon, disabled = false, isOn }) {
  const button = el("button", { disabled }, iconOf(icon), words(label), key && key !== label && el("kbd", { ariaHidden: "true" }, keyName(key)));
  button.onpointerdown = (event) => {
    event.preventDefault();
    if (!disabled) act(run);
  };
  button.onclick = (event) => event.detail === 0 && act(run);
  if (isOn !== undefined) setPressed(button, isOn);
  return button;
}

/** Each client gets buttons of its own. @type {Client | undefined} */
let shownFor;
let clients = 0;

/** @param {Client} client */
export function showActions(client) {
  clients += +(shownFor !== client);
  shownFor = client;
  const actions = actionsOf(client);
  const moving = army.isThere && isRoaming(client) ? "Drag to select\nRight-click to order" : `Arrows to ${document.body.matches(".roaming:not(.arena)") ? "look" : "walk"}`;
  $("hint").textContent = `${moving}\nEnter to chat`;
  $("actions").classList.toggle("many", actions.length > 4);
  fill($("actions"), [actions, art.version, clients], () => actions.map(buttonFor));
}

/** @param {Client} client */
export function showHelp(client) {
  const [isTouch, roams] = [document.body.matches(".touch"), document.body.matches(".roaming:not(.arena)")];
  const zooms = !document.body.matches(".arena");
  const keys = actionsOf(client).flatMap((it) => (it.key && it.key !== it.label ? [[keyName(it.key), it.label]] : []));
  const lines = isTouch
    ? [roams ? ["Drag", "Look around"] : ["The pad", "Walk"], ["Buttons", keys.map((it) => it[1]).join(", ") || "None"], zooms && ["Pinch", "Zoom"], army.isThere && ["Tap", "Select your unit, or send those selected"], army.isThere && ["Box", "Then drag, to select many"]]
    : [["Arrows, WASD", roams ? "Look around" : "Walk; with Shift, only turn"], ...keys, ["1 to 9", "A menu's rows, or the game's actions"],
      army.isThere && ["Click, drag", "Select; Shift adds"], army.isThere && ["Right click", "Move or attack; Shift queues"],
      ["Enter", "Chat"], zooms && ["Wheel, + −", "Zoom"], ["Escape", "Close, or these options"]];
  if (army.isThere) lines.push(["Fight", "The next move attacks all on its way"]);
  lines.push(["Gamepad", "The stick, and its buttons in order"]);
  $("help").replaceChildren(...lines.flatMap((line) => (line ? [el("dt", {}, line[0]), el("dd", {}, words(line[1]))] : [])));
}
