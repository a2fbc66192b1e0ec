// Text in the world. Each is drawn once, to a canvas of its own.
import { cached } from "./art.js";
import { camera } from "./camera.js";
import { surface, tame } from "./dom.js";

const FAMILY = getComputedStyle(document.documentElement).fontFamily;
const BUBBLE = { width: 170, lines: 6 };
const ruler = surface(1, 1);

/** @param {string} text @param {number} width */
function wrap(text, width) {
  const lines = [""];
  const fits = (/** @type {string} */ it) => ruler.measureText(it.trimEnd()).width <= width;
  for (const word of text.split(/(?<=\s)/)) {
    for (const piece of fits(word) ? [word] : word) {
      const last = lines[lines.length - 1];
      if (last.endsWith("\n") || !fits(last + piece)) lines.push(piece);
      else lines[lines.length - 1] += piece;
    }
  }
  return lines.slice(0, BUBBLE.lines).map((it, at) => it.trimEnd() + (at === BUBBLE.lines - 1 && lines[at + 1] ? "…" : ""));
}

/** Outlined text. @param {string} text @param {string} colour @param {number} size In pixels of CSS. */
export const tag = (text, colour, size) =>
  cached(tag, `${camera.ratio} ${size} ${colour} ${text}`, () => {
    const pixels = Math.round(size * camera.ratio);
    const font = (ruler.font = `800 ${pixels}px ${FAMILY}`);
    const context = surface(Math.min(ruler.measureText(tame(text)).width, 24 * pixels) + pixels, 1.5 * pixels);
    Object.assign(context, { font, fillStyle: colour, strokeStyle: "#12141f", lineWidth: pixels / 3.5, lineJoin: "round" });
    for (const paint of [context.strokeText, context.fillText]) paint.call(context, tame(text), pixels / 2, 1.1 * pixels, 24 * pixels);
    return context.canvas;
  });

/** A speech bubble, with its tail at the bottom. @param {string} text */
export const bubble = (text) =>
  cached(bubble, `${camera.ratio} ${text}`, () => {
    const { ratio } = camera;
    const font = (ruler.font = `600 13px ${FAMILY}`);
    const lines = wrap(tame(text), BUBBLE.width);
    const [width, height] = [Math.max(...lines.map((it) => ruler.measureText(it).width), 10) + 18, 16 * lines.length + 10];
    const context = surface(width * ratio, (height + 6) * ratio);
    context.scale(ratio, ratio);
    Object.assign(context, { font, fillStyle: "#f6f3e8", textAlign: "center" });
    context.roundRect(0, 0, width, height, 9);
    for (const [x, y] of [[-6, -1], [6, -1], [0, 6]]) context[x < 0 ? "moveTo" : "lineTo"](width / 2 + x, height + y);
    context.fill();
    context.fillStyle = "#1a1c24";
    lines.forEach((line, at) => context.fillText(line, width / 2, 17.5 + 16 * at));
    return context.canvas;
  });

/** Draws one with the middle of its bottom edge at a pixel, and gives its top. @param {CanvasRenderingContext2D} context @param {HTMLCanvasElement} text @param {number} x @param {number} y */
export function place(context, text, x, y) {
  context.drawImage(text, Math.round(x - text.width / 2), Math.round(y - text.height));
  return y - text.height * 0.85;
}
