// The form, the keys, the canvas and the panels. Text from the host is only ever set as text.
import { AHEAD, Game } from "./game.js";
import { Connection } from "./wire.js";

/** @import { Panel, Unit } from "./game.js" */

/** @type {Record<string, number | undefined>} */
const WAYS = { ArrowUp: 0, KeyW: 0, ArrowRight: 1, KeyD: 1, ArrowDown: 2, KeyS: 2, ArrowLeft: 3, KeyA: 3 };
/** By kind. @type {Record<number, string | undefined>} */
const OPEN = { 4: "#54432f", 5: "#8fb8cc", 6: "#6b3038", 7: "#5b4691", 8: "#8a6a3c", 9: "#6e5638" };
/** @type {Record<number, string | undefined>} */
const BLOCKED = { 2: "#2f6b3f", 3: "#2b5a94", 8: "#a87c3c" };

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));
const canvas = /** @type {HTMLCanvasElement} */ (byId("map"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @type {Connection | undefined} */
let connection;
let game = new Game(() => {}, hear);
let playing = false;
let stale = true;
/** The walking keys that are down, oldest first. @type {string[]} */
let held = [];
/** A press that came too soon for a step, and may be over before one is due. @type {number | undefined} */
let tapped;
/** Where each unit is drawn, on its way to where it is. @type {Map<number, { x: number, y: number }>} */
let places = new Map();
let lastFrame = 0;

/**
 * @param {string} tag
 * @param {(string | Node)[]} children
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * @param {string} words
 * @param {string} [speaker]
 */
function hear(words, speaker) {
  const log = byId("log");
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 4;
  log.append(speaker ? element("li", element("bdi", speaker), " ", words) : element("li", element("em", words)));
  if (log.children.length > 200) log.children[0].remove();
  if (atEnd) log.scrollTop = log.scrollHeight;
}

function join() {
  const address = input("host").value.trim();
  const host = address.includes("://") ? address : `ws://${address}`;
  const name = input("name").value.trim();
  history.replaceState(null, "", `?${new URLSearchParams({ host, name })}`);
  connection = new Connection({ host, name, password: input("password").value }, {
    message(opcode, fields) {
      if (opcode === 0x80) game = new Game((message) => connection?.send(message), hear);
      game.take(opcode, fields);
      stale = true;
    },
    state(state, words) {
      playing = state === "playing";
      document.body.dataset.state = state;
      byId("state").textContent = words;
      byId("why").textContent = words;
      input("say").disabled = !playing;
    },
  });
  connection.open();
}

/** @param {Unit} unit */
const nameOf = (unit) => unit.name || (unit.owner === undefined ? "" : `Player ${unit.owner}`);
const css = (/** @type {number} */ colour) => `#${colour.toString(16).padStart(6, "0")}`;

/**
 * Fills a panel, unless it shows that already: a new button would lose the focus or a click.
 * @param {string} id
 * @param {Panel | undefined} panel
 */
function showPanel(id, panel) {
  const box = byId(id);
  const shown = JSON.stringify(panel ?? null);
  if (box.dataset.shown === shown) return;
  box.dataset.shown = shown;
  box.hidden = !panel;
  if (!panel) return;
  const rows = panel.rows.map(([label, value], index) => {
    const row = element(id === "menu" ? "button" : "p", element("bdi", label), element("span", value));
    if (id === "menu") row.onclick = () => game.choose(index);
    return row;
  });
  if (id === "menu") rows.push(Object.assign(element("button", "Close", element("kbd", "Esc")), { onclick: () => game.choose() }));
  box.replaceChildren(element("h2", panel.title), ...rows);
}

/**
 * Draws a unit around the origin, in units of one tile.
 * @param {Unit} unit
 * @param {boolean} mine
 */
function drawUnit(unit, mine) {
  const radius = unit.size * (unit.solid ? 0.38 : 0.22);
  pen.beginPath();
  pen.arc(0, 0, radius, 0, 2 * Math.PI);
  pen.fillStyle = unit.colour ? css(unit.colour) : `hsl(${((unit.owner ?? unit.kind) * 137) % 360} 65% 62%)`;
  pen.strokeStyle = mine ? "#fff" : "#10131a";
  pen.lineWidth = 0.07;
  pen.fill();
  pen.stroke();
  if (unit.hp < unit.mostHp) {
    pen.fillStyle = "#10131a";
    pen.fillRect(-radius, radius + 0.04, 2 * radius, 0.1);
    pen.fillStyle = "#ef6b6b";
    pen.fillRect(-radius, radius + 0.04, (2 * radius * unit.hp) / unit.mostHp, 0.1);
  }
  if (!unit.solid) return;
  pen.rotate((unit.facing * Math.PI) / 2);
  pen.scale(radius, radius);
  pen.fillStyle = "#10131a";
  pen.fill(new Path2D("M0 -.75 L.42 -.1 L-.42 -.1Z"));
}

/**
 * Draws the map around the player's unit, with what is out of its sight dimmed.
 * @param {Unit[]} units
 * @param {Unit | undefined} me
 */
function draw(units, me) {
  const range = Number(game.settings.get("world.view_range")?.replace("all", "Infinity") ?? 5);
  const reach = Math.min(range + 2, 15);
  const side = Math.round(canvas.clientWidth * devicePixelRatio);
  const scale = side / (2 * reach + 1);
  canvas.width = canvas.height = side;
  const eye = me ?? units[0];
  const centre = eye && places.get(eye.id);
  if (!centre) return;
  const left = (/** @type {number} */ x) => Math.round((x - centre.x + reach) * scale);
  const top = (/** @type {number} */ y) => Math.round((centre.y - y + reach) * scale);

  const own = units.filter((it) => it.owner === game.player);
  for (let x = Math.floor(centre.x) - reach; x <= centre.x + reach + 1; x++) {
    for (let y = Math.floor(centre.y) - reach; y <= centre.y + reach + 1; y++) {
      const tile = game.tile(x, y);
      if (!tile) continue;
      const seen = own.some((it) => Math.max(it.x - x, x - it.x - it.size + 1, it.y - y, y - it.y - it.size + 1) <= range);
      pen.globalAlpha = seen || !me ? 1 : 0.4;
      pen.fillStyle = tile.blocked ? (BLOCKED[tile.kind] ?? "#6b7488") : (OPEN[tile.kind] ?? "#2a303d");
      if (tile.dye) pen.fillStyle = css(tile.dye);
      pen.fillRect(left(x), top(y), left(x + 1) - left(x) - 1, top(y - 1) - top(y) - 1);
    }
  }
  pen.globalAlpha = 1;
  if (me?.size === 1) {
    pen.strokeStyle = "#fff5";
    pen.strokeRect(left(me.x + AHEAD[me.facing][0]) + 1.5, top(me.y + AHEAD[me.facing][1]) + 1.5, scale - 4, scale - 4);
  }

  const drawn = units.map((unit) => {
    const { x, y } = places.get(unit.id) ?? unit;
    return { unit, x: left(x + unit.size / 2), y: top(y - 1 + unit.size / 2) };
  });
  for (const { unit, x, y } of drawn.sort((a, b) => Number(a.unit.solid) - Number(b.unit.solid))) {
    pen.setTransform(scale, 0, 0, scale, x, y);
    drawUnit(unit, unit === me);
  }
  pen.resetTransform();
  Object.assign(pen, { font: `600 ${13 * devicePixelRatio}px system-ui`, textAlign: "center", lineJoin: "round" });
  Object.assign(pen, { fillStyle: "#fff", strokeStyle: "#10131a", lineWidth: 3 * devicePixelRatio });
  for (const { unit, x, y } of drawn) {
    pen.strokeText(nameOf(unit), x, y - scale * unit.size * 0.5, 4 * scale);
    pen.fillText(nameOf(unit), x, y - scale * unit.size * 0.5, 4 * scale);
  }
}

/** @param {number} now */
function frame(now) {
  requestAnimationFrame(frame);
  const elapsed = now - lastFrame;
  lastFrame = now;
  const way = tapped ?? WAYS[held.at(-1) ?? ""];
  if (way !== undefined && (!playing || game.walk(way, performance.now()))) {
    tapped = undefined;
    stale = true;
  }
  if (!stale) return;
  stale = false;

  const me = game.me();
  const units = [...game.units.values()].map((it) => (it.id === me?.id ? me : it));
  places = new Map(units.map((unit) => {
    const from = places.get(unit.id) ?? unit;
    const gap = Math.hypot(unit.x - from.x, unit.y - from.y);
    // It glides at its walking pace, faster when it is behind, and jumps when it is far away.
    const part = (Math.max(gap, 1) * elapsed) / game.stepMs(unit) / gap;
    if (gap > 3 || !(part < 1)) return [unit.id, { x: unit.x, y: unit.y }];
    stale = true;
    return [unit.id, { x: from.x + (unit.x - from.x) * part, y: from.y + (unit.y - from.y) * part }];
  }));
  draw(units, me);

  byId("place").textContent = me ? `${nameOf(me)} at ${me.x}, ${me.y}` : "";
  ["scores", "status", "menu"].forEach((id, which) => showPanel(id, game.panels[which]));
  const near = units.filter((it) => it.owner !== undefined && it.owner !== game.player).slice(0, 6);
  /** @type {Panel} */
  const sight = { name: "", title: "In sight", rows: near.map((it) => [nameOf(it), `${it.x}, ${it.y}`]) };
  showPanel("sight", near.length > 0 ? sight : undefined);
}

addEventListener("keydown", (event) => {
  const { code, target } = event;
  if (code === "Escape" && target === byId("say")) return byId("say").blur();
  if (!playing || target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target instanceof HTMLButtonElement && (code === "Enter" || code === "Space")) return;
  const way = WAYS[code];
  if (way !== undefined && event.shiftKey) game.turn(way);
  else if (way !== undefined) [held, tapped] = [[...held.filter((it) => it !== code), code], event.repeat ? tapped : way];
  else if (code === "KeyE") game.interact();
  else if (code === "Space") game.attack();
  else if (code === "Enter") byId("say").focus();
  else if (code === "Escape") game.choose();
  else if (/^Digit[1-9]$/.test(code)) game.act(Number(code[5]));
  else return;
  event.preventDefault();
  stale = true;
});
addEventListener("keyup", ({ code }) => (held = held.filter((it) => it !== code)));
addEventListener("blur", () => (held = []));
addEventListener("resize", () => (stale = true));

byId("join").onsubmit = (event) => {
  event.preventDefault();
  join();
};
byId("chat").onsubmit = (event) => {
  event.preventDefault();
  if (input("say").value.trim()) game.chat(input("say").value);
  input("say").value = "";
  byId("say").blur();
};
byId("leave").onclick = () => connection?.leave();

const query = new URLSearchParams(location.search);
for (const id of ["host", "name"]) input(id).value = query.get(id) ?? input(id).value;
if (query.has("host")) join();
requestAnimationFrame(frame);
