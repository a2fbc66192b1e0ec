// Starts the page, picks its screen, and runs its frames.
/** @import { Client, ConnectionError } from "../client/index.js" */
import { showActions } from "./actions.js";
import { app, screen, withEachClient } from "./app.js";
import { army, isRoaming } from "./army.js";
import { art, loadArt } from "./art.js";
import { loadFigures } from "./builtin.js";
import { canvas } from "./camera.js";
import { notify, openChat } from "./chat.js";
import { readGamepad } from "./controls.js";
import { codeOf } from "./dialogs.js";
import { $, dialog, isTyping, sentence } from "./dom.js";
import { showLobby, showResult } from "./lobby.js";
import { drawMinimap } from "./minimap.js";
import { closePrompt, showClocks, showPanels } from "./panels.js";
import { drawBackdrop, drawScene } from "./scene.js";
import { wakeSound } from "./sound.js";
import { letGo, steer } from "./steering.js";
import { backToTitle, showRooms, start } from "./title.js";

/** After so long, a lost connection gets more than a few words. */
const ADVICE_MS = 4000;
const KEEPS_TRYING = "This page keeps trying. To give up, leave through the options.";
const SCREENS = { open: "play", lobby: "lobby", running: "play", ended: "result" };

let [hasPlayed, adviceTimer, lastFrame, backdrop] = [false, 0, 0, ""];

/** @param {ConnectionError} [error] */
function showTrouble(error) {
  if (error && $("trouble").textContent && error.why !== "shutdown" && error.why !== "refused") return;
  clearTimeout(adviceTimer);
  const say = (/** @type {string} */ text) => ($("trouble").textContent = text);
  if (!error) return say("");
  if (error.why === "shutdown") return say("The host has stopped. Ask whoever runs it to start it again: this page then goes back in by itself.");
  if (error.why === "refused") return say(`${sentence(error.message.replace(/: try again.*/, ""))} ${KEEPS_TRYING}`);
  say("Connection lost. Coming back…");
  const advice = () => (navigator.onLine ? "The host does not answer: it may have stopped, or your network may be down." : "This device is offline. Check its Wi-Fi or mobile data.");
  adviceTimer = setTimeout(() => say(`${advice()} ${KEEPS_TRYING}`), ADVICE_MS);
}

withEachClient((client) => {
  let manifest = "";
  hasPlayed = false;
  /** @param {number} [tries] */
  const fetchArt = (tries = 0) => loadArt(manifest, client.room).catch(() => {
    if (tries === 1) notify("The game's art cannot be fetched yet, so you see plain pictures.");
    if (client.state !== "closed" && tries < 8) setTimeout(() => fetchArt(tries + 1), 1000 * 2 ** tries);
  });
  client.followArt();
  client.on("art", (it) => ((manifest = it.manifest), fetchArt()));
  client.on("room", () => fetchArt());
  for (const event of /** @type {const} */ (["state", "reset", "settings", "roster", "room", "panel", "element"])) client.on(event, () => (app.isStale = true));
  client.on("state", ({ state, error }) => {
    if (client !== app.client) return;
    showTrouble(state === "reconnecting" ? error : undefined);
    if (state === "closed" && hasPlayed && error) {
      for (const id of ["share", "options"]) dialog(id).close();
      for (const close of [closePrompt, letGo, () => openChat(false)]) close();
      backToTitle(error);
    }
    hasPlayed = state !== "closed";
  });
});

/** @param {Client} client */
function showScreen(client) {
  const [next, code] = [SCREENS[client.roster.stage], codeOf(client)];
  if (next !== screen()) {
    const isTypingOn = isTyping() && !document.activeElement?.closest(".screen");
    document.body.dataset.screen = next;
    if (!isTypingOn) (next === "play" ? /** @type {HTMLElement} */ (document.activeElement).blur() : $(next === "lobby" ? "lobby-title" : "verdict").focus());
  }
  $("room").textContent = code || (next === "play" ? "" : "Invite");
  $("room").hidden = !$("room").textContent;
  const hash = code && `#${client.player ? "room" : "watch"}=${code}`;
  if (hash !== location.hash) history.replaceState(null, "", location.pathname + location.search + hash);
  showPanels(client);
  showActions(client);
  if (next === "lobby") showLobby(client);
  if (next === "result") showResult(client);
}

function frame() {
  requestAnimationFrame(frame);
  const [now, client] = [performance.now(), hasPlayed ? app.client : undefined];
  const ms = Math.min(now - lastFrame, 100);
  lastFrame = now;
  readGamepad();
  if (client) {
    // In an arena the pad stays for one who has no unit just now.
    const isArena = client.elementsOf("camera").length > 0;
    for (const [name, isOn] of Object.entries({ arena: isArena, roaming: isRoaming(client) && (!isArena || army.isThere || client.isWatching()) })) {
      if (document.body.classList.contains(name) !== isOn) app.isStale = document.body.classList.toggle(name) || true;
    }
    if (app.isStale) showScreen(client);
    app.isStale = false;
    steer(now, ms);
    showClocks(client);
  } else if (screen() === "title") {
    showRooms(now);
  }
  const still = client && screen() !== "lobby" ? "" : [canvas.width, canvas.height, art.version].join();
  if (client && !still) {
    drawScene(client, now, ms);
    drawMinimap(client, now);
  } else if (still !== backdrop) {
    drawBackdrop();
  }
  backdrop = still;
}

function wake() {
  if (document.hidden) return;
  app.client?.wake();
  wakeSound();
}
document.addEventListener("visibilitychange", wake);
for (const event of ["pageshow", "online"]) addEventListener(event, wake);
// Another link to the same page.
addEventListener("hashchange", () => location.reload());

// iOS lays its keyboard over the page, and says so only here.
for (const event of ["resize", "scroll"]) {
  visualViewport?.addEventListener(event, () => {
    const { height, offsetTop, scale } = /** @type {VisualViewport} */ (visualViewport);
    document.body.style.setProperty("--view-height", scale > 1.01 ? null : `${height}px`);
    document.body.style.setProperty("--view-top", scale > 1.01 ? null : `${offsetTop}px`);
  });
}

await loadFigures();
requestAnimationFrame(frame);
await start();
