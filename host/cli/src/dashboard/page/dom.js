// Writing to the page. All that comes from the host is set as text.

/** @typedef {Node | string} Child */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} className @param {Child[]} children */
export function element(tag, className = "", ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

/** A player's own text, which cannot turn the words around it. @param {string} text */
export const quoted = (text) => element("bdi", "", text);

/** A button that shows something. @param {"player" | "room"} kind @param {string | number} id @param {Child} label */
export function link(kind, id, label, className = "link") {
  const node = element("button", className, label);
  node.dataset[kind] = String(id);
  return node;
}

/** Gives `parent` these children. It touches only what differs, so focus and scrolling stay.
 * @param {Element} parent @param {Node[]} nodes */
function patch(parent, nodes) {
  nodes.forEach((node, place) => {
    const old = parent.childNodes[place];
    if (!old) parent.append(node);
    else if (old instanceof Element && old.cloneNode().isEqualNode(node.cloneNode())) patch(old, [...node.childNodes]);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  });
  [...parent.childNodes].slice(nodes.length).forEach((it) => it.remove());
}

/** A part in which text is selected stays as it is meanwhile. @param {string} id @param {Child[]} children */
export function fill(id, ...children) {
  const [parent, selection] = [byId(id), getSelection()];
  const isSelected = selection && !selection.isCollapsed && selection.containsNode(parent, true);
  if (!isSelected || id === "health") patch(parent, [...element("div", "", ...children).childNodes]);
}

/** @param {[string, Child, boolean?][]} rows A label, a value and whether that is bad. */
export const figures = (rows) =>
  rows.map(([label, value, isBad]) => element("div", "", element("dt", "", label), element("dd", isBad ? "bad" : "", value)));

/** @param {string[]} heads @param {Child[][]} rows */
export function table(heads, rows) {
  /** @type {(tag: string, cells: Child[]) => Element} */
  const row = (tag, cells) => element("tr", "", ...cells.map((it) => element(tag, "", it)));
  return rows.length > 0 ? element("table", "", row("th", heads), ...rows.map((it) => row("td", it))) : element("p", "faint", "None");
}

/** @param {number} n */
export const count = (n) => n.toLocaleString("en");

/** @param {number} time */
export const ms = (time) => (time < 1000 ? `${time.toFixed(time < 10 ? 2 : 1)} ms` : `${(time / 1000).toFixed(1)} s`);

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} s */
export function duration(s) {
  const [days, hours, minutes] = [s / 86400, (s / 3600) % 24, (s / 60) % 60].map(Math.floor);
  if (s < 3600) return s < 60 ? `${Math.floor(s)} s` : `${minutes} min`;
  return days > 0 ? `${days} d ${hours} h` : `${hours} h ${minutes} min`;
}

/** A time in seconds since 1970, as the log and `mordant replay` have it. @param {number} s */
export const utc = (s) => `${new Date(s * 1000).toISOString().slice(0, 19).replace("T", " ")} UTC`;

/** @type {Record<string, string>} */
export const STAGES = { open: "open world", lobby: "in the lobby", running: "match running", ended: "match ended" };
