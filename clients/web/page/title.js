// The first screen, and the links that lead past it.
/** @import { Listing, Options } from "../client/index.js" */
import { ConnectionError, listRooms } from "../client/index.js";
import { app, isServed, screen } from "./app.js";
import { art, iconOf, loadArt } from "./art.js";
import { playerColour } from "./builtin.js";
import { $, el, fill, input, words } from "./dom.js";
import { endSession, explain, FULL, join, loadGame, PASSWORD, refusalOfSocket, ROOM, session, setHost, UNDER_WAY } from "./join.js";
import { lasting } from "./storage.js";

const LIST_MS = 5000;
/** How often one who waits for a match to end asks again. Those who play again leave the lobby open for longer. */
const RETRY_MS = 1000;
/** How long the title waits for the game's art, so as not to flash the built-in pictures. */
const ART_MS = 1000;
/** For a slow line, which is busy with the page itself. */
const LOADING_MS = 8000;
const STAGES = { open: "Playing", lobby: "In the lobby", running: "Under way", ended: "Just ended" };

/** The room that the link asked for, as the client takes it. */
let invited = "";
let [isBusy, listedAt, retry] = [false, -Infinity, 0];

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Shows what is known of the game. */
function describe() {
  const { name, about, rooms, zones, watch, password } = app.game;
  [document.title, $("game-name").textContent, $("about").textContent] = [name, name, about];
  [$("rooms").hidden, $("watch-code").hidden, $("password-field").hidden] = [!rooms, !watch, !password];
  const [, watches, code] = /^(watch:)?(.*)$/s.exec(invited) ?? [];
  $("play").textContent = isBusy ? "Connecting…" : code ? `${watches ? "Watch" : "Join"} room ${code.toUpperCase()}` : rooms && !zones ? "Quick match" : "Play";
  const logo = art.manifest.icons.logo && iconOf("logo");
  const parade = [1, 2, 3, 4, 6].map((player, at) => (at === 2 && logo) || iconOf(0, playerColour(player)));
  parade.forEach((it, at) => it?.style.setProperty("--at", `${at}`));
  fill($("parade"), art.version, () => parade);
  /** @type {HTMLLinkElement} */ (document.querySelector("link[rel=icon]")).href = /** @type {HTMLCanvasElement} */ (parade[2]).toDataURL();
}

/** @param {number} [patienceMs] */
async function refresh(patienceMs) {
  const hasAnswered = await loadGame(patienceMs);
  // The built-in pictures will do here. Once playing, the player is told.
  await Promise.race([loadArt(app.game.art).then(describe, () => {}), sleep(ART_MS)]);
  describe();
  return hasAnswered;
}

/** @param {string} why */
function showTitle(why) {
  [document.body.dataset.screen, $("why").textContent, listedAt] = ["title", why, -Infinity];
  describe();
  if (why) $("why").scrollIntoView({ block: "nearest" });
}

/** @param {ConnectionError} error */
export function backToTitle(error) {
  endSession();
  invited = "";
  history.replaceState(null, "", location.pathname + location.search);
  showTitle(error.why === "left" ? "" : explain(error));
  $("play").focus({ preventScroll: true });
  refresh();
}

/** @param {unknown} error */
const refusalCode = (error) => (error instanceof ConnectionError ? error.code : 0);

/** Asks again and again, until the player is let in or chooses something else. @param {Options & { name: string }} options */
function awaitEndOfMatch(options) {
  const mine = (retry = setTimeout(() => join(options).catch((error) => {
    if (mine !== retry) return;
    if (refusalCode(error) === UNDER_WAY) awaitEndOfMatch(options);
    else showTitle(explain(error));
  }), RETRY_MS));
}

/** @param {Options} wishes @param {"pass" | "form" | "session"} [tokenFrom] */
async function enter(wishes, tokenFrom) {
  if (isBusy) return;
  clearTimeout(retry);
  [isBusy, retry, $("why").textContent] = [true, 0, ""];
  describe();
  const options = { name: input("name").value.trim(), password: input("password").value, ...wishes };
  try {
    if (!$("host-field").hidden) setHost(input("host").value);
    // Another game may have the address by now, and tokens go by the game.
    if (screen() === "title") await refresh();
    await join(options);
    [isBusy, input("token").value] = [false, ""];
  } catch (error) {
    isBusy = false;
    const code = refusalCode(error);
    if (code && code !== FULL) endSession();
    if (code === PASSWORD) app.game = { ...app.game, password: true };
    if (code === ROOM) invited = "";
    if (code === UNDER_WAY) {
      input("code").value = options.room ?? "";
      awaitEndOfMatch(options);
    }
    showTitle((await refusalOfSocket(error)) ?? explain(error, tokenFrom));
  }
}

/** @param {string} room */
function submit(room) {
  const token = input("token").value.replace(/\s/g, "");
  enter({ room, token }, token ? "form" : undefined);
}

$("join").onsubmit = (event) => {
  event.preventDefault();
  const isCodeTyped = document.activeElement === $("code") && event.submitter === $("play");
  const wish = isCodeTyped ? "code" : /** @type {HTMLButtonElement | null} */ (event.submitter)?.value;
  // A whole link can be pasted for its code.
  const code = input("code").value.replace(/.*=|\s/g, "");
  if (!wish?.endsWith("code")) return submit(wish || invited || (app.game.rooms && !app.game.zones ? "any" : ""));
  if (code) return submit(wish.replace(/code$/, () => code));
  showTitle("Type the room's code first. Whoever opened the room can see it.");
  $("code").focus();
};

/** @param {Listing} room */
function listed({ code, stage, players, places, open, leader }) {
  const [label, room] = open ? ["Join", code] : ["Watch", `watch:${code}`];
  return el("li", {}, el("span", { className: "grow" }, el("b", {}, words(leader || code)), el("small", {}, `${STAGES[stage]} · ${players} of ${places}`)),
    (open || app.game.watch) && el("button", { type: "button", ariaLabel: `${label} room ${code}`, onclick: () => submit(room) }, label));
}

/** Call it on each frame of the title. @param {number} now */
export async function showRooms(now) {
  if (!app.game.rooms || isBusy || now - listedAt < LIST_MS || app.game.password) return;
  listedAt = now;
  const rooms = (await listRooms(app.home).catch(() => [])).slice(0, 8);
  fill($("listings"), rooms, () => rooms.map(listed));
}

/** Reads the link. Its secrets are taken out of the address at once. */
export async function start() {
  const [query, link] = [location.search, location.hash.slice(1)].map((it) => new URLSearchParams(it));
  const [host, pass, ticket, code] = [!isServed && query.get("host"), link.get("pass"), link.get("ticket"), link.get("room") ?? link.get("watch")];
  if (pass || ticket) history.replaceState(null, "", location.pathname + location.search);
  invited = code ? `${link.has("watch") ? "watch:" : ""}${code}` : "";
  input("name").value = link.get("name") ?? query.get("name") ?? lasting.get("name") ?? "";
  try {
    if (host) setHost((input("host").value = host));
  } catch (error) {
    return showTitle(explain(error));
  }
  // Without the answer, the title would lack the game's rooms, and a reload its session.
  while (isServed && !(await refresh(LOADING_MS))) {
    $("loading").textContent = "The host does not answer. Check this device's network. This page keeps trying.";
    await sleep(RETRY_MS);
  }
  // A page that no host has served must be told of one.
  $("host-field").hidden = isServed || (await refresh());
  const last = session();
  if (pass) await enter({ token: pass }, "pass");
  else if (ticket) await enter({ ticket, name: link.get("name") ?? "", room: invited });
  else if (last?.identity === app.game.identity && (!code || code.toLowerCase() === last.room.toLowerCase())) {
    await enter({ name: last.name, token: last.token, room: last.token ? "" : `watch:${last.room}` }, "session");
  } else if (query.has("host") && query.has("name")) await enter({ room: invited });
  else showTitle("");
}
