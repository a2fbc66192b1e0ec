// What the browser keeps. Where it allows nothing, all lasts until the page is closed.
import { app } from "./app.js";

/** @type {Map<string, string>} */
const memory = new Map();
export const storage = { isBlocked: false };

/** @param {"localStorage" | "sessionStorage"} where */
const store = (where) => ({
  /** @param {string} key @returns {any} */
  get(key) {
    try {
      return JSON.parse(memory.get(where + key) ?? window[where].getItem(`mordant ${key}`) ?? "null");
    } catch {
      return null;
    }
  },
  /** @param {string} key @param {unknown} value */
  set(key, value) {
    try {
      window[where].setItem(`mordant ${key}`, JSON.stringify(value));
      memory.delete(where + key);
    } catch {
      storage.isBlocked = true;
      memory.set(where + key, JSON.stringify(value));
    }
  },
});

export const [lasting, ofTab] = [store("localStorage"), store("sessionStorage")];

/** @typedef {{ identity: string, name: string, token: string }} Saved */

/** Every token that a name has had at this address, newest first. None is ever erased. @returns {Saved[]} */
const saved = () => lasting.get(`players ${app.home}`) ?? [];

/** @param {string} name @param {string} token */
export function savePlayer(name, token) {
  const others = saved().filter((it) => it.token !== token);
  lasting.set(`players ${app.home}`, [{ identity: app.game.identity, name, token }, ...others]);
}

/** This game's token for a name, and the others that it has had here. @param {string} name */
export function tokensOf(name) {
  const all = saved().filter((it) => it.name.toLowerCase() === name.toLowerCase());
  const own = all.find((it) => it.identity === app.game.identity);
  // The first release's page kept them as bytes, by address and name.
  const bytes = lasting.get(`${app.home.replace(/^http/, "ws").replace(/\/$/, "")} ${name.toLowerCase()}`) ?? [];
  const first = bytes.map((/** @type {number} */ it) => it.toString(16).padStart(2, "0")).join("").match(/.{32}/g) ?? [];
  return { own: own?.token, others: /** @type {string[]} */ ([...all.filter((it) => it !== own).map((it) => it.token), ...first]) };
}
