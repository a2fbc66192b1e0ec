// What the script puts on the screen outside the world: panels, the menu, banners, countdowns and prompts.
/** @import { Client, Panel, Row } from "../client/index.js" */
import { app, nameOf, screen, withEachClient } from "./app.js";
import { art, iconOf } from "./art.js";
import { blend, PAPER } from "./builtin.js";
import { $, css, dialog, el, fill, iconButton, input, isTyping, setPressed, tame, words } from "./dom.js";
import { play } from "./sound.js";
import { letGo } from "./steering.js";

/** @typedef {{ text: string, detail?: string, colour?: number }} Banner */

/** How long after a reconnection a prompt has to come again, before what was typed in it is dropped. */
const RESENT_MS = 600;

const [isWide, isTall] = ["(min-width: 900px) and (min-height: 500px)", "(max-width: 639px) and (min-height: 640px)"].map((it) => matchMedia(it));
/** Until the player says, the scores show where they hide nothing. @type {boolean | undefined} */
let wantsScores;
/** @type {Set<Banner>} */
const passing = new Set();
/** What each countdown has left. @type {Map<string, number>} */
const clocks = new Map();
let [clocksAt, resetAt, asked] = [0, 0, ""];

/** @param {Client} client */
function runClocks(client) {
  const [now, isHeld] = [performance.now(), client.waitingFor || client.roster.stage === "ended"];
  if (!isHeld) for (const [name, ms] of clocks) clocks.set(name, Math.max(0, ms - (now - clocksAt)));
  clocksAt = now;
}

withEachClient((client) => {
  client.on("reset", () => {
    [resetAt] = [performance.now(), clocks.clear()];
    setTimeout(() => (app.isStale = true), RESENT_MS + 50);
  });
  client.on("element", ({ name, element }) => {
    runClocks(client);
    if (element?.type === "countdown") clocks.set(name, element.ms);
    else clocks.delete(name);
  });
  client.on("cue", ({ banner: text, colour, ms = 2000 }) => {
    if (!text) return;
    const banner = { text, colour };
    if (passing.add(banner).size > 3) passing.delete([...passing][0]);
    app.isStale = true;
    setTimeout(() => (app.isStale = passing.delete(banner) || app.isStale), ms);
  });
});

/** Light enough to read on the dark. @template {HTMLElement} T @param {T} element @param {number} [colour] */
function inked(element, colour) {
  if (colour !== undefined) element.style.color = css(blend(colour, PAPER, 60));
  return element;
}

/** @param {Row} row */
function cellsOf({ label, value, icon, colour }) {
  const swatch = colour !== undefined && typeof icon !== "number" && el("span", { className: "swatch" });
  if (swatch) swatch.style.background = css(colour);
  return [iconOf(icon, colour), swatch, el("span", { className: "grow" }, words(label)), value && el("b", { className: "value" }, words(value))];
}

/** @param {Panel | undefined} panel */
export const tableOf = (panel) =>
  panel && el("div", { className: "table" }, panel.title && el("h3", {}, words(panel.title)), panel.text && el("p", {}, words(panel.text)), ...panel.rows.map((row) => el("div", {}, ...cellsOf(row))));

/** @param {number} [row] With none, it is closed. */
export function choose(row) {
  const chosen = row === undefined ? {} : app.client?.panels.menu?.rows[row];
  if (chosen && !(/** @type {Row} */ (chosen).disabled) && app.client?.choose(row)) play("click");
}

/** @param {Client} client */
function showMenu({ panels: { menu } }) {
  const [card, home] = [$("menu"), $(screen() === "lobby" ? "lobby-menu" : "play-menu")];
  const isNew = card.hidden && menu;
  if (card.parentNode !== home) home.append(card);
  card.hidden = !menu;
  fill(card, [menu, art.version], () => !menu ? [] : [
    el("div", { className: "row" }, iconOf(menu.icon), el("h2", { id: "menu-title" }, words(menu.title || "Choose")), iconButton("close", "Close", () => choose())),
    menu.text && el("p", {}, words(menu.text)),
    ...menu.rows.map((row, at) => el("button", { disabled: !!row.disabled, onclick: () => choose(at) }, at < 9 && el("kbd", { ariaHidden: "true" }, `${at + 1}`), ...cellsOf(row))),
  ]);
  if (isNew && !isTyping()) card.focus({ preventScroll: true });
}

/** @param {Client} client */
function showPrompt(client) {
  const [prompt] = client.elementsOf("prompt");
  if (!prompt) {
    if (client.state === "playing" && performance.now() - resetAt > RESENT_MS) closePrompt();
    return;
  }
  const isSame = asked === prompt.name && $("question").textContent === tame(prompt.text);
  [asked, $("question").textContent, input("reply").maxLength] = [prompt.name, tame(prompt.text), prompt.most];
  if (!isSame) input("reply").value = prompt.value ?? "";
  if (dialog("prompt").open) return;
  letGo();
  dialog("prompt").showModal();
}

export function closePrompt() {
  asked = "";
  dialog("prompt").close();
}

$("answer").onsubmit = (event) => {
  event.preventDefault();
  app.client?.answer(asked, input("reply").value);
};
$("cancel").onclick = dialog("prompt").oncancel = (/** @type {Event} */ event) => {
  event.preventDefault();
  if (!app.client?.answer(asked)) closePrompt();
};
addEventListener("resize", () => (app.isStale = true));
$("show-scores").onclick = () => ([wantsScores, app.isStale] = [!!$("scores").hidden, true]);

/** @param {Client} client */
export function showPanels(client) {
  const { scores, status } = client.panels;
  const showsScores = wantsScores ?? (isWide.matches || (isTall.matches && document.body.classList.contains("arena")));
  [$("scores").hidden, $("show-scores").hidden] = [!showsScores, !scores];
  setPressed($("show-scores"), showsScores);
  fill($("scores"), [scores, art.version], () => [tableOf(scores)]);
  const rows = [client.isWatching() && "Watching", status?.title, status?.text].flatMap((label) => (label ? [{ label, value: "" }] : []));
  fill($("status"), [rows, status, art.version], () => [...rows, ...(status?.rows ?? [])].map((row) => el("div", {}, ...cellsOf(row))));
  const paused = client.waitingFor ? [{ text: "Paused", detail: `Waiting for ${nameOf(client, client.waitingFor)}` }] : [];
  /** @type {Banner[]} */
  const banners = [...paused, ...client.elementsOf("banner"), ...passing];
  fill($("banners"), banners, () => banners.map((it) => inked(el("p", {}, words(it.text), it.detail && el("small", {}, words(it.detail))), it.colour)));
  showMenu(client);
  showPrompt(client);
}

/** Call it on each frame. @param {Client} client */
export function showClocks(client) {
  runClocks(client);
  const all = client.elementsOf("countdown").map((it) => ({ ...it, ms: Math.ceil((clocks.get(it.name) ?? 0) / 1000) }));
  fill($("clocks"), all, () => all.map(({ text, colour, ms: seconds }) => {
    const time = `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
    return inked(el("p", { role: "timer", className: seconds <= 10 ? "soon" : "" }, text && el("small", {}, words(text)), time), colour);
  }));
}
