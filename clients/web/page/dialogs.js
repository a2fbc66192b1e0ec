// The options, and the links that invite a friend or move a player.
/** @import { Client } from "../client/index.js" */
import { showHelp } from "./actions.js";
import { app, isServed } from "./app.js";
import { zoomBy } from "./camera.js";
import { notify, showMuted } from "./chat.js";
import { $, dialog, input, sentence, setPressed } from "./dom.js";
import { qrCode } from "./qr.js";
import { play, sound, wakeSound } from "./sound.js";
import { letGo } from "./steering.js";
import { lasting, ofTab } from "./storage.js";

const isLocal = (/** @type {string} */ url) => /^(localhost|127\..*|\[::1\])$/.test(new URL(url).hostname);

/** The code that leads to the client's room, if it has one. A zone's name is in lower case. @param {Client} client */
export const codeOf = (client) => (app.game.zones && !/^[A-Z0-9]+$/.test(client.room) ? "" : client.room);

/** This page as others can reach it, with no name or secret but what is given. @param {Record<string, string>} fields */
function linkWith(fields) {
  const url = new URL(isLocal(location.href) && app.game.link ? app.game.link : location.pathname, location.href);
  const host = new URLSearchParams(location.search).get("host");
  if (host && !isServed) url.search = `${new URLSearchParams({ host })}`;
  url.hash = `${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
  return url.href;
}

/** @param {string} title @param {string} link @param {string} note */
function share(title, link, note, code = "") {
  const [canvas, rows = []] = [/** @type {HTMLCanvasElement} */ ($("qr")), qrCode(link)];
  const context = /** @type {CanvasRenderingContext2D} */ (Object.assign(canvas, { width: rows.length + 8, height: rows.length + 8, hidden: rows.length === 0 }).getContext("2d"));
  Object.assign(context, { fillStyle: "#fff" }).fillRect(0, 0, canvas.width, canvas.height);
  context.fillStyle = "#12141f";
  rows.forEach((row, y) => row.forEach((isDark, x) => isDark && context.fillRect(x + 4, y + 4, 1, 1)));
  const local = "This link works only on the host's own machine. To let others in, start it with\n--websocket 0.0.0.0";
  [$("share-title").textContent, $("share-code").textContent, $("share-note").textContent] = [title, code, isLocal(link) ? local : note];
  [input("link").value, $("copy").textContent, $("send-link").hidden] = [link, "Copy link", !navigator.share];
  letGo();
  dialog("options").close();
  dialog("share").showModal();
}

$("invite").onclick = () => {
  const room = app.client ? codeOf(app.client) : "";
  share("Invite friends", linkWith({ room }), "Scan this, or send them the link.", room);
};
$("move").onclick = async () => {
  try {
    const { pass, ms } = await /** @type {Client} */ (app.client).requestPass();
    const note = `Open this on the other device. It works once, for ${Math.round(ms / 60_000)} minutes. Whoever opens it becomes you, so show it to nobody else.`;
    share("Move to another device", linkWith({ pass, name: ofTab.get(`session ${app.home}`)?.name ?? "" }), note);
  } catch (error) {
    dialog("options").close();
    notify(sentence(`no link could be made: ${/** @type {Error} */ (error).message}`));
  }
};
$("copy").onclick = async () => {
  input("link").select();
  // A page on a home network is not on HTTPS, and so has no `navigator.clipboard`.
  const isCopied = await (navigator.clipboard?.writeText(input("link").value).then(() => true, () => false) ?? document.execCommand("copy"));
  $("copy").textContent = isCopied ? "Copied ✓" : "Copy it from the box";
};
$("send-link").onclick = () => navigator.share({ title: app.game.name, url: input("link").value }).catch(() => {});

function showSound() {
  $("sound").textContent = sound.isOn ? "Sound is on" : "Sound is off";
  setPressed($("sound"), sound.isOn);
}

export function openOptions() {
  const { client } = app;
  if (!client || document.querySelector("dialog[open]")) return;
  showHelp(client);
  showMuted();
  showSound();
  $("move").hidden = !client.player;
  $("facts").textContent = `${client.me ? `You are at ${client.me.x}, ${client.me.y}. ` : ""}Round trip: ${Math.round(client.roundTripMs)} ms.`;
  letGo();
  dialog("options").showModal();
}

$("show-options").onclick = openOptions;
$("sound").onclick = () => {
  lasting.set("sound", (sound.isOn = !sound.isOn));
  showSound();
  wakeSound();
  play("coin");
};
$("zoom-in").onclick = () => zoomBy(1.25);
$("zoom-out").onclick = () => zoomBy(0.8);
$("leave").onclick = $("quit").onclick = () => app.client?.leave();
for (const it of [dialog("share"), dialog("options")]) {
  it.onclick = ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = it.getBoundingClientRect();
    if (target === it && (x < left || x > right || y < top || y > bottom)) it.close();
  };
}
