// Chat and notices.
/** @import { Client } from "../client/index.js" */
import { app, withEachClient } from "./app.js";
import { blend, PAPER, playerColour } from "./builtin.js";
import { showCue } from "./cues.js";
import { $, css, el, input, sentence, setPressed, words } from "./dom.js";
import { letGo } from "./steering.js";
import { lasting } from "./storage.js";

/** Lines and notices are counted apart, so that a busy world pushes no chat out. */
const [LINES, NOTICES, TOASTS, UNSENT] = [200, 5, 3, 20];
const FRESH_MS = 9000;
/** The host takes five lines at once, and then one each `chat.wait_ms`. We stay a little inside that. */
const [BURST, MARGIN] = [4, 1.15];

const [log, line] = [$("log"), input("line")];
let [channel, freeAt, timer] = [1, 0, 0];
/** How many at the front of `unsent` the host has sent back, as a stall had bunched them up. */
let returned = 0;
/** @type {{ text: string, channel: number, item: HTMLElement }[]} */
const unsent = [];

const mutedKey = () => `muted ${app.home} ${app.game.identity}`;
/** The names of those who are muted, by player. @returns {Record<string, string>} */
const muted = () => lasting.get(mutedKey()) ?? {};

/** @param {number | string} player @param {string} [name] With none, they are heard again. */
function mute(player, name) {
  lasting.set(mutedKey(), { ...muted(), [player]: name });
  if (name) for (const item of log.querySelectorAll(`[data-player="${player}"]`)) item.remove();
  if (name) notify(`${name} is muted. The options can undo that.`);
  showMuted();
}

export function showMuted() {
  const button = (/** @type {string[]} */ [player, name]) => el("button", { onclick: () => mute(player) }, "Unmute ", words(name));
  $("muted").replaceChildren(...Object.entries(muted()).map(button));
}

/** @param {HTMLElement} item @param {number} most Of its class. */
function append(item, most) {
  log.insertBefore(item, unsent[0]?.item ?? null);
  const all = log.getElementsByClassName(item.className);
  if (all.length > most) all[0].remove();
  setTimeout(() => item.classList.add("old"), FRESH_MS);
}

/** @param {string} text */
export function notify(text) {
  const [toasts, toast] = [$("notices"), el("p", {}, words(text))];
  const same = [...toasts.children].find((it) => it.textContent === toast.textContent);
  same?.remove();
  toasts.append(toast);
  if (toasts.children.length > TOASTS) toasts.children[0].remove();
  setTimeout(() => toast.remove(), 3000 + 45 * text.length);
  if (!same) append(el("li", { className: "notice", ariaHidden: "true" }, words(text)), NOTICES);
}

/** @param {string} text @param {number} channel */
function hold(text, channel, at = unsent.length) {
  unsent.splice(at, 0, { text, channel, item: log.insertBefore(el("li", { className: "unsent" }, words(text)), unsent[at]?.item ?? null) });
}

/** Lines wait for their turn, and for a lost connection. */
function sendUnsent() {
  const [{ client }, now] = [app, performance.now()];
  clearTimeout(timer);
  if (!client || unsent.length === 0) return;
  const waitMs = +client.settings["chat.wait_ms"] * MARGIN;
  if (now >= freeAt - (BURST - 1) * waitMs && client.chat(unsent[0].text, unsent[0].channel)) {
    freeAt = Math.max(freeAt, now) + waitMs;
    unsent.shift()?.item.remove();
    returned = Math.max(0, returned - 1);
  }
  timer = setTimeout(sendUnsent, 50);
}

export const isChatOpen = () => $("chat").classList.contains("open");

/** @param {boolean} isOpen */
export function openChat(isOpen) {
  $("chat").classList.toggle("open", isOpen);
  $("show-chat").classList.remove("unread");
  setPressed($("show-chat"), isOpen);
  $("scroller").scrollTop = 0;
  if (isOpen) letGo();
  line[isOpen ? "focus" : "blur"]();
}

withEachClient((client) => {
  unsent.length = returned = 0;
  for (const it of [log, $("notices")]) it.replaceChildren();
  client.on("refused", ({ command, why }) => {
    if (command.type !== "chat" || why !== "too_soon") return;
    hold(command.text, command.channel, returned++);
    freeAt = performance.now() + BURST * MARGIN * +client.settings["chat.wait_ms"];
    sendUnsent();
  });
  client.on("notice", ({ text }) => (returned && text.includes("too fast")) || notify(/^[a-z]+ /.test(text) ? sentence(text) : text));
  client.on("chat", ({ player, name, channel, text }) => {
    if (muted()[player]) return;
    const [who, isOwn] = [name || `Player ${player}`, player === client.player];
    const speaker = el("b", {}, words(who));
    const unit = [...client.units.values()].find((it) => it.owner === player);
    speaker.style.color = css(blend(unit?.colour || playerColour(player), PAPER, 90));
    const button = !isOwn && el("button", { onclick: () => mute(player, who), ariaLabel: `Mute ${who}` }, "Mute");
    const item = el("li", { className: "line" }, el("span", {}, speaker, " ", words(text)), button);
    item.dataset.player = `${player}`;
    append(item, LINES);
    if (!isChatOpen() && !isOwn) $("show-chat").classList.add("unread");
    if (unit && channel === 0) showCue(client, { unit: unit.id, say: text });
  });
});

$("show-chat").onclick = () => openChat(!isChatOpen());
$("channel").onclick = () => {
  channel = 1 - channel;
  $("channel").textContent = channel ? "All" : "Near";
  line.focus();
};
$("say").onsubmit = (event) => {
  event.preventDefault();
  const text = line.value.trim();
  if (text && unsent.length >= UNSENT) return notify("Wait for your earlier lines to go.");
  if (text) hold(text, channel);
  line.value = "";
  sendUnsent();
  // A keyboard's player is back in the game at once. A phone keeps its keyboard up.
  openChat(!!text && document.body.classList.contains("touch"));
};
$("world").addEventListener("pointerdown", () => isChatOpen() && openChat(false));
