// Making and finding elements. Text only ever goes in as text.

/** @template {HTMLElement} [T=HTMLElement] @param {string} id @returns {T} */
export const $ = (id) => /** @type {T} */ (document.getElementById(id));
/** @type {(id: string) => HTMLInputElement} */
export const input = $;
/** @type {(id: string) => HTMLDialogElement} */
export const dialog = $;

/** @typedef {Node | string | false | undefined | null} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Partial<HTMLElementTagNameMap[K]>} properties @param {Child[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return made;
}

/** @param {string} name One of the page's symbols. */
export function symbol(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#i-${name}`);
  svg.ariaHidden = "true";
  svg.append(use);
  return svg;
}

/** A button with only a symbol. @param {string} name @param {string} label @param {() => void} onclick */
export function iconButton(name, label, onclick) {
  const button = el("button", { className: "icon", title: label, onclick }, symbol(name));
  button.setAttribute("aria-label", label);
  return button;
}

/** @param {Element} button @param {boolean} isOn */
export const setPressed = (button, isOn) => button.setAttribute("aria-pressed", String(isOn));

/** Without the towers of accents that would draw over other lines. Real scripts stack at most a few. @param {string} text */
export const tame = (text) => text.replace(/(\p{M}{4})\p{M}+/gu, "$1");

/** Someone else's text, whose direction cannot turn ours round. @param {string} text */
export const words = (text) => el("bdi", {}, tame(text));

/** @param {string} text */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?…]$/.test(text) ? "" : ".");

/** @param {number} colour */
export const css = (colour) => `#${colour.toString(16).padStart(6, "0")}`;

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Makes an element's children anew, if what they show has changed. The focus keeps its place among them.
 * @param {HTMLElement} parent @param {unknown} state @param {() => Child[]} make
 */
export function fill(parent, state, make) {
  const json = JSON.stringify(state) ?? "";
  if (shown.get(parent) === json) return;
  shown.set(parent, json);
  const controls = () => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll("button, input, select")]);
  const focused = controls().findIndex((it) => it === document.activeElement);
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (make().filter(Boolean)));
  controls()[focused]?.focus({ preventScroll: true });
}

/** @param {number} width @param {number} height @param {boolean} isRead Whether its pixels will be read. */
export function surface(width, height, isRead = false) {
  const canvas = el("canvas", { width, height });
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: isRead }));
}

export const isTyping = () => document.activeElement?.matches("input, select") ?? false;

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
