// The keyboard, the pad on the screen, and gamepads.
/** @import { Direction } from "../client/index.js" */
import { actionsOf, pressKey } from "./actions.js";
import { app, screen } from "./app.js";
import { army, isRoaming } from "./army.js";
import { camera, zoomBy } from "./camera.js";
import { isChatOpen, openChat } from "./chat.js";
import { openOptions } from "./dialogs.js";
import { $, isTyping } from "./dom.js";
import { choose } from "./panels.js";
import { letGoOfWorld, tap } from "./pointer.js";
import { act, hold, letGo } from "./steering.js";

/** By their places on the keyboard, whatever its letters. @type {Record<string, Direction | undefined>} */
const WAYS = { ArrowUp: 0, KeyW: 0, ArrowRight: 1, KeyD: 1, ArrowDown: 2, KeyS: 2, ArrowLeft: 3, KeyA: 3 };

/** @returns {HTMLDialogElement | null} */
const openDialog = () => document.querySelector("dialog[open]");

function back() {
  if (isChatOpen()) openChat(false);
  else if (app.client?.panels.menu) choose();
  else openOptions();
}

/** @param {KeyboardEvent} event @returns {unknown} Whether the key is the game's. */
function takeKey({ code, key: typed, repeat, shiftKey }) {
  const [{ client }, way] = [app, WAYS[code]];
  const key = /^(?:Digit|Numpad)(\d)$/.exec(code)?.[1] ?? (code === "Space" ? "space" : /^[a-z]$/i.test(typed) ? typed : code.replace("Key", "")).toLowerCase();
  if (!client || screen() === "title" || openDialog()) return false;
  if (code === "Escape") return back() ?? true;
  if (isTyping() || (["space", "enter"].includes(key) && document.activeElement?.matches("button, summary"))) return false;
  if (way !== undefined) {
    if (screen() !== "play") return false;
    if (shiftKey && !isRoaming(client)) act(() => client.turn(way));
    else hold(code, way, !repeat);
  } else if (/^\d$/.test(key) && client.panels.menu) {
    if (!repeat) choose((+key + 9) % 10);
  } else if (typed === "Enter") {
    if (!repeat) openChat(true);
  } else if (["+", "=", "-"].includes(typed)) {
    zoomBy(typed === "-" ? 0.8 : 1.25);
  } else if (key === "f1" || typed === "?") {
    openOptions();
  } else if (key === "r" && screen() === "lobby" && !client.elementsOf("button").some((it) => it.key === "r")) {
    if (!repeat) $("ready").click();
  } else {
    return repeat ? key === "space" : (screen() === "play" || client.elementsOf("button").some((it) => it.key === key)) && pressKey(client, key);
  }
  return true;
}

addEventListener("keydown", (event) => {
  // macOS sends no keyup while Command is down.
  if (event.metaKey) letGo();
  if (!event.ctrlKey && !event.metaKey && !event.altKey && !event.isComposing && takeKey(event)) event.preventDefault();
});
addEventListener("keyup", ({ code }) => hold(code));
// Else Space would press again the button that was last clicked.
$("hud").addEventListener("click", ({ detail }) => detail > 0 && !isTyping() && !openDialog() && /** @type {HTMLElement} */ (document.activeElement).blur());

/** The way that a stick is pushed. Near a diagonal it keeps the way that it had. @param {number} x @param {number} y Down. @param {Direction} [last] @returns {Direction | undefined} */
function wayOf(x, y, last) {
  if (Math.hypot(x, y) < 1) return;
  const lean = last === undefined ? 1 : last % 2 ? 1.3 : 1 / 1.3;
  return Math.abs(x) * lean > Math.abs(y) ? (x > 0 ? 1 : 3) : y > 0 ? 2 : 0;
}

const pad = $("pad");
/** @type {{ finger?: number, way?: Direction }} */
const thumb = {};

/** @param {PointerEvent} [event] Nothing lets go. */
function movePad(event) {
  const box = pad.getBoundingClientRect();
  const [x, y] = event ? [event.clientX - box.x - box.width / 2, event.clientY - box.y - box.height / 2] : [0, 0];
  const share = Math.min(1, 24 / Math.hypot(x, y));
  [thumb.finger, thumb.way] = [event?.pointerId, wayOf(x / 14, y / 14, thumb.way)];
  hold("pad", thumb.way);
  [...pad.children].forEach((it, way) => it.classList.toggle("down", way === thumb.way));
  /** @type {HTMLElement} */ (pad.lastElementChild).style.translate = `${x * share}px ${y * share}px`;
}

pad.addEventListener("pointerdown", (event) => {
  pad.setPointerCapture(event.pointerId);
  movePad(event);
});
pad.addEventListener("pointermove", (event) => event.pointerId === thumb.finger && movePad(event));
pad.addEventListener("lostpointercapture", (event) => event.pointerId === thumb.finger && movePad());
pad.oncontextmenu = $("actions").oncontextmenu = () => false;

function letGoOfAll() {
  movePad();
  letGo();
  letGoOfWorld();
}
addEventListener("blur", letGoOfAll);
addEventListener("pointercancel", letGoOfAll);
document.addEventListener("visibilitychange", letGoOfAll);

document.body.classList.toggle("touch", matchMedia("(pointer: coarse)").matches);
addEventListener("pointerdown", ({ pointerType }) => {
  if (pointerType === "touch" && !document.body.classList.contains("touch")) app.isStale = document.body.classList.toggle("touch");
}, true);

/** @type {{ way?: Direction, pressed: boolean[] }} */
let gamepad = { pressed: [] };

/** In a menu, up and down move the focus, and left and right change a choice. @param {Element} menu @param {Direction} way */
function moveFocus(menu, way) {
  const [focused, by] = [document.activeElement, way === 1 || way === 2 ? 1 : -1];
  if (way % 2 && focused instanceof HTMLSelectElement) {
    focused.selectedIndex = (focused.selectedIndex + by + focused.length) % focused.length;
    return void focused.dispatchEvent(new Event("change"));
  }
  const all = /** @type {HTMLElement[]} */ ([...menu.querySelectorAll("button:enabled, select")]).filter((it) => it.offsetWidth);
  const at = all.findIndex((it) => it === focused);
  all.at(at < 0 ? Math.min(by, 0) : (at + by) % all.length)?.focus(/** @type {FocusOptions} */ ({ focusVisible: true }));
}

/** Call it on each frame. */
export function readGamepad() {
  const [pads, { client }, last] = [document.hasFocus() ? (navigator.getGamepads?.() ?? []) : [], app, gamepad];
  const { buttons = [], axes = [] } = pads.find(Boolean) ?? {};
  const pressed = buttons.map((it) => it.pressed);
  const [x, y] = [[0, 15, 14], [1, 13, 12]].map(([axis, more, less]) => 2 * (+!!pressed[more] - +!!pressed[less] || axes[axis] || 0));
  const { way } = (gamepad = { pressed, way: wayOf(x, y, last.way) });
  const fresh = pressed.findIndex((it, at) => it && !last.pressed[at]);
  const menu = openDialog() ?? (screen() !== "play" ? document.getElementById(screen() ?? "") : client?.panels.menu && $("menu"));
  hold("gamepad", menu ? undefined : way);
  if (menu && way !== undefined && way !== last.way) moveFocus(menu, way);
  if (fresh === 9 || (menu && fresh === 1)) {
    if (openDialog()?.id === "prompt") $("cancel").click();
    else if (openDialog()) openDialog()?.close();
    else if (screen() !== "title") back();
  } else if (menu && fresh === 0) {
    /** @type {HTMLElement | null} */ (menu.querySelector("button:focus") ?? menu.querySelector(".primary"))?.click();
  } else if (client && !menu && fresh >= 0 && fresh < 8) {
    // An army is pointed at with the middle of the screen.
    const points = army.isThere && isRoaming(client);
    const action = actionsOf(client)[fresh - +points];
    if (action) act(action.run);
    else if (points && fresh === 0) tap(client, camera);
  }
  document.body.classList.toggle("gamepad", buttons.length > 0);
}
