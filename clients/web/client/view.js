// What the host has told one player, and the events that follow from it.
/** @import * as T from "./index.js" */

export const [NORTH, EAST, SOUTH, WEST] = [0, 1, 2, 3];
export const AHEAD = [[0, 1], [1, 0], [0, -1], [-1, 0]];
/** @type {T.PanelName[]} */
const PANELS = ["scores", "status", "menu"];
/** A unit that goes further at once is not seen to walk there. */
const GLIDE_TILES = 2;
const GLIDE_MS = 1000;

/** @param {T.Unit} unit @param {number} x @param {number} y */
export const covers = (unit, x, y) => x >= unit.x && x < unit.x + unit.size && y >= unit.y && y < unit.y + unit.size;

/** @returns {T.Roster} */
const openWorld = () => ({ stage: "open", leader: 0, members: [], locked: false, settings: [], options: [] });

/** @implements {T.View} */
export class View {
  /** @type {T.Unit | undefined} */
  me;
  player = 0;
  tick = 0;
  room = "";
  width = 0;
  height = 0;
  waitingFor = 0;
  /** @type {Record<string, string>} */
  settings = {};
  roster = openWorld();
  /** @type {Map<number, T.Unit>} */
  units = new Map();
  /** @type {T.View["panels"]} */
  panels = {};
  /** @type {Map<string, T.Element>} */
  elements = new Map();
  /** @type {Map<number, T.Tile[]>} */
  #chunks = new Map();
  /** @type {WeakMap<T.Unit, T.Place & { start: number, ms: number }>} */
  #glides = new WeakMap();
  /** The components that all see of a unit, and those for its owner alone. @type {WeakMap<T.Unit, object[]>} */
  #components = new WeakMap();
  /** @type {Set<number | null>} */
  #friends = new Set();
  #tickAt = 0;
  /** @type {Map<string, Set<(detail: any) => void>>} */
  #listeners = new Map();
  /** @type {[string, unknown][]} */
  #events = [];

  /** @type {T.View["on"]} */
  on(event, listener) {
    const all = this.#listeners.get(event) ?? new Set();
    this.#listeners.set(event, all.add(listener));
    return () => void all.delete(listener);
  }

  /** @protected @template {keyof T.Events} E @param {E} event @param {T.Events[E]} detail */
  queue(event, detail) {
    if (this.#listeners.has(event)) this.#events.push([event, detail]);
  }

  /** A listener that throws is reported, and keeps no other from its event. @protected */
  flush() {
    for (const [event, detail] of this.#events.splice(0)) {
      for (const listener of [...(this.#listeners.get(event) ?? [])]) {
        try {
          listener(detail);
        } catch (error) {
          queueMicrotask(() => {
            throw error;
          });
        }
      }
    }
  }

  /** @protected @param {T.Message} message */
  apply({ type, ...it }) {
    if (type === "joined" || type === "reset") {
      for (const all of [this.units, this.#chunks, this.elements]) all.clear();
      [this.panels, this.waitingFor, this.me] = [{}, 0, undefined];
      this.queue("reset", {});
    }
    switch (type) {
      case "joined":
        [this.player, this.tick, this.#tickAt] = [it.player, it.tick, performance.now()];
        [this.room, this.roster, this.#friends] = ["", openWorld(), new Set([it.player])];
        return;
      case "settings":
        Object.assign(this.settings, it.settings);
        [this.width, this.height] = [+this.settings["world.width"], +this.settings["world.height"]];
        return this.queue("settings", {});
      case "chunk": {
        const run = (/** @type {T.Tile & { count: number }} */ { count, ...tile }) => Array(Math.min(count, 256)).fill(tile);
        this.#chunks.set(it.x * 256 + it.y, it.runs.flatMap(run));
        return this.queue("chunk", { x: 16 * it.x, y: 16 * it.y });
      }
      case "update":
        [this.tick, this.#tickAt] = [this.tick + it.ticks, performance.now()];
        return this.#update(it.entries);
      case "panel": {
        const [which, { rows: looks, ...extras }] = [PANELS[it.which], it.extras];
        const row = (/** @type {string[]} */ [label, value], /** @type {number} */ at) => ({ ...looks?.[at], label, value });
        const panel = it.rows.length > 0 ? { ...extras, name: it.name, title: it.title, rows: it.rows.map(row) } : undefined;
        if (which) this.queue("panel", { which, panel: (this.panels[which] = panel) });
        return;
      }
      case "roster": {
        const { members } = (this.roster = /** @type {T.Roster} */ (it));
        const team = members.find((member) => member.player === this.player)?.team;
        this.#friends = new Set([this.player, ...members.filter((it) => team && it.team === team).map((it) => it.player)]);
        return this.queue("roster", { roster: this.roster });
      }
      case "waiting":
        this.waitingFor = it.player;
        return this.queue("roster", { roster: this.roster });
      case "room":
        return this.queue("room", { room: (this.room = it.name) });
      case "element":
        if (it.element) this.elements.set(it.name, it.element);
        else this.elements.delete(it.name);
        return this.queue("element", { name: it.name, element: it.element ?? undefined });
      case "components": {
        const unit = this.units.get(it.unit);
        if (!unit) return;
        this.queue("changed", { unit, before: { ...unit } });
        this.#setComponents(unit, 1, it.components);
        if (unit.id === this.me?.id) this.me.components = unit.components;
        return;
      }
      case "cue":
        return this.queue("cue", it.cue);
      case "notice":
      case "chat":
      case "message":
      case "art":
        return this.queue(type, /** @type {any} */ (it));
    }
  }

  /** @param {T.Unit} unit @param {0 | 1} which @param {object} components */
  #setComponents(unit, which, components) {
    const both = (this.#components.get(unit) ?? [{}, {}]).with(which, components);
    this.#components.set(unit, both);
    unit.components = { ...both[0], ...both[1] };
  }

  /** @param {T.Message[]} entries */
  #update(entries) {
    /** @type {Map<number, T.Unit>} */
    const gone = new Map();
    for (const { type, ...it } of entries) {
      const unit = this.units.get(it.id);
      if (type === "tile") {
        const [{ x, y, ...tile }, chunk] = [/** @type {T.Tile & T.Place} */ (it), this.#chunks.get((it.x >> 4) * 256 + (it.y >> 4))];
        if (chunk) this.queue("tile", { x, y, tile: (chunk[(y & 15) * 16 + (x & 15)] = tile) });
      } else if (type === "unit" && !unit) {
        this.units.set(it.id, /** @type {T.Unit} */ (it));
        this.queue("entered", { unit: /** @type {T.Unit} */ (it) });
      } else if (unit && type === "gone") {
        this.units.delete(unit.id);
        gone.set(unit.id, unit);
      } else if (unit && "facing" in it) {
        const [east, north] = type === "stepped" ? AHEAD[it.facing] : [0, 0];
        const [before, next] = [type === "unit" && { ...unit }, { x: unit.x + east, y: unit.y + north, ...it }];
        // Steps come on ticks, so some are late: half a tick more keeps a walk from stopping in between.
        if (unit.id !== this.me?.id) this.move(unit, next, this.#tickAt, this.#tickMs() / 2);
        Object.assign(unit, next);
        if (before) this.queue("changed", { unit, before });
      }
      if (type === "unit") this.#setComponents(unit ?? /** @type {T.Unit} */ (it), 0, it.components ?? {});
    }
    const known = (/** @type {number} */ id) => this.units.get(id) ?? gone.get(id);
    for (const { type, id, by, amount } of entries) {
      const unit = type === "hit" && known(id);
      if (unit) this.queue("hit", { unit, by: known(by), amount });
    }
    const dead = new Set(entries.filter((it) => it.type === "died").map((it) => it.id));
    for (const unit of gone.values()) this.queue("left", { unit, died: dead.has(unit.id) });
  }

  /**
   * Starts a unit on its way, before it is given its new place and facing.
   * @protected @param {T.Unit} unit @param {T.Place & { facing?: number }} next @param {number} start
   */
  move(unit, { x, y, facing }, start, spareMs = 0) {
    const tiles = Math.max(Math.abs(x - unit.x), Math.abs(y - unit.y));
    const ms = tiles > GLIDE_TILES ? 0 : Math.min(this.stepMs(unit), GLIDE_MS);
    if (facing !== unit.facing) this.queue("turned", { unit, facing: /** @type {T.Direction} */ (facing) });
    if (tiles === 0) return;
    const drawn = this.between(unit, start);
    this.#glides.set(unit, { x: drawn.x, y: drawn.y, start, ms: ms && ms + spareMs });
    this.queue("moved", { unit, from: { x: unit.x, y: unit.y }, to: { x, y }, ms });
  }

  /** @protected @param {T.Unit} unit @param {number} now */
  between(unit, now) {
    const { x, y, facing } = unit;
    const from = this.#glides.get(unit);
    const left = from?.ms ? Math.min(1, 1 - (now - from.start) / from.ms) : 0;
    if (!from || left <= 0) return { x, y, facing, isMoving: false };
    return { x: x + (from.x - x) * left, y: y + (from.y - y) * left, facing, isMoving: true };
  }

  #tickMs() {
    return 1000 / (+this.settings["world.tick_rate"] || 20);
  }

  /** @protected @param {number} now */
  tickAt(now) {
    return this.tick + (this.waitingFor ? 0 : (now - this.#tickAt) / this.#tickMs());
  }

  /** @param {number} x @param {number} y */
  tile(x, y) {
    if (x < 0 || y < 0 || x >= this.width || y >= this.height) return;
    return this.#chunks.get((x >> 4) * 256 + (y >> 4))?.[(y & 15) * 16 + (x & 15)];
  }

  /** @type {T.View["elementsOf"]} */
  elementsOf(type) {
    const found = [...this.elements].filter(([, it]) => it.type === type).sort(([a], [b]) => (a < b ? -1 : 1));
    return found.map(([name, it]) => /** @type {any} */ ({ ...it, name }));
  }

  /** @param {T.Unit} unit */
  isFriend(unit) {
    return this.#friends.has(unit.owner);
  }

  isWatching() {
    return !this.player || this.roster.members.some((it) => it.player === this.player && it.watching);
  }

  /** @param {T.Unit} unit */
  stepMs(unit) {
    return unit.stepMs || +this.settings["unit.step_ms"];
  }
}
