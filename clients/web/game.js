// What the host has told one player, and the commands that it has yet to answer.
import { num, Reader, text } from "./wire.js";

/** @typedef {{ kind: number, blocked: boolean, dye: number }} Tile */
/** @typedef {{ name: string, title: string, rows: [string, string][] }} Panel */
/** @typedef {ReturnType<typeof readUnit>} Unit */

/** One tile north, east, south and west. */
export const AHEAD = [[0, 1], [1, 0], [0, -1], [-1, 0]];
const STEP = 0xa0;
const TURN = 0xa1;
const MAX_UNANSWERED_MS = 1500;

/** @param {Reader} fields */
const readTile = (fields) => ({ kind: fields.num(), blocked: fields.byte() === 1, dye: fields.num() });

/**
 * @param {Reader} fields
 * @param {number} facing
 */
function readUnit(fields, facing) {
  const [id, x, y, flags] = [fields.num(), fields.num(), fields.num(), fields.byte()];
  const owner = flags & 0x01 ? fields.num() : undefined;
  const name = flags & 0x02 ? fields.text() : "";
  const kind = flags & 0x04 ? fields.num() : 0;
  const colour = flags & 0x08 ? fields.num() : 0;
  const [hp, mostHp] = flags & 0x10 ? [fields.num(), fields.num()] : [100, 100];
  const [size, body] = flags & 0x20 ? fields.bytes(2) : [1, 1];
  const stepMs = flags & 0x40 ? fields.num() : undefined;
  if (flags & 0x80) fields.bytes(fields.num());
  return { id, x, y, facing, owner, name, kind, colour, hp, mostHp, size, solid: (body & 1) === 1, stepMs };
}

/**
 * @param {Unit} unit
 * @param {number} x
 * @param {number} y
 */
const covers = (unit, x, y) => x >= unit.x && x < unit.x + unit.size && y >= unit.y && y < unit.y + unit.size;

/** Make a new one for each `80`. */
export class Game {
  player = 0;
  /** @type {Map<string, string>} */
  settings = new Map();
  /** @type {Map<number, Unit>} */
  units = new Map();
  /** Scores, status and the menu. @type {(Panel | undefined)[]} */
  panels = [];
  /** @type {Map<string, Tile[]>} */
  #chunks = new Map();
  /** @type {{ number: number, opcode: number, way: number }[]} */
  #unanswered = [];
  #number = 0;
  #nextStep = 0;

  /**
   * @param {(message: number[]) => void} send
   * @param {(words: string, speaker?: string) => void} hear Takes chat, and notices, which have no speaker.
   */
  constructor(send, hear) {
    this.send = send;
    this.hear = hear;
  }

  /**
   * @param {number} opcode
   * @param {Reader} fields
   */
  take(opcode, fields) {
    if (opcode === 0x80) {
      this.player = fields.num();
      fields.num(); // The tick.
      fields.bytes(16); // The token.
      this.#number = fields.num();
    } else if (opcode === 0x81) {
      for (const [key, value] of fields.pairs()) this.settings.set(key, value);
    } else if (opcode === 0x82) {
      const key = `${fields.num()},${fields.num()}`;
      this.#chunks.set(key, fields.list(() => Array(Math.min(fields.num(), 256)).fill(readTile(fields))).flat());
    } else if (opcode === 0x83 || opcode === 0x92) {
      if (opcode === 0x83) fields.num(); // The ticks that have passed.
      while (fields.left > 0) this.#takeEntry(fields.byte(), fields);
    } else if (opcode === 0x84) {
      this.hear(fields.text());
    } else if (opcode === 0x85) {
      const [player, name] = [fields.num(), fields.text(), fields.byte()];
      this.hear(fields.text(), name || `Player ${player}`);
    } else if (opcode === 0x87) {
      const which = fields.byte();
      const panel = { name: fields.text(), title: fields.text(), rows: fields.pairs() };
      this.panels[which] = panel.rows.length > 0 ? panel : undefined;
    } else if (opcode === 0x89) {
      this.units.clear();
      this.#chunks.clear();
      this.panels = [];
    }
  }

  /**
   * @param {number} tag
   * @param {Reader} fields
   */
  #takeEntry(tag, fields) {
    const facing = tag & 3;
    const known = (/** @type {number} */ id) => {
      const unit = this.units.get(id);
      if (!unit) throw new Error(`unit ${id} is unknown`);
      return unit;
    };
    if (tag === 0x94) {
      const answered = new Reader(fields.bytes(fields.num())).num();
      this.#unanswered = this.#unanswered.filter((it) => it.number > answered || ![STEP, TURN].includes(it.opcode));
    } else if (tag >= 0x80) {
      fields.bytes(fields.num());
    } else if (tag >= 0x40) {
      const unit = known(16 * fields.num() + ((tag >> 2) & 15));
      Object.assign(unit, { facing, x: unit.x + AHEAD[facing][0], y: unit.y + AHEAD[facing][1] });
    } else if (tag - facing === 0x00) {
      known(fields.num()).facing = facing;
    } else if (tag - facing === 0x08) {
      Object.assign(known(fields.num()), { facing, x: fields.num(), y: fields.num() });
    } else if (tag - facing === 0x0c) {
      const unit = readUnit(fields, facing);
      this.units.set(unit.id, unit);
    } else if (tag === 0x10) {
      this.units.delete(fields.num());
    } else if (tag === 0x14) {
      const answered = fields.num();
      this.#unanswered = this.#unanswered.filter((it) => it.number > answered);
    } else if (tag === 0x18) {
      const [x, y, tile] = [fields.num(), fields.num(), readTile(fields)];
      const chunk = this.#chunks.get(`${x >> 4},${y >> 4}`);
      if (chunk) chunk[(y & 15) * 16 + (x & 15)] = tile;
    } else {
      throw new Error(`an entry has the tag ${tag}`);
    }
  }

  /**
   * Nothing, if it is off the map or has not been sent.
   * @param {number} x
   * @param {number} y
   */
  tile(x, y) {
    if (x >= Number(this.settings.get("world.width")) || y >= Number(this.settings.get("world.height"))) return;
    return this.#chunks.get(`${x >> 4},${y >> 4}`)?.[(y & 15) * 16 + (x & 15)];
  }

  /** The unit that the player steers, as it will be once the host has had every command. */
  me() {
    const [first] = [...this.units.values()].filter((it) => it.owner === this.player).sort((a, b) => a.id - b.id);
    if (!first) return;
    let unit = first;
    for (const { opcode, way } of this.#unanswered) {
      if (opcode === TURN) unit = { ...unit, facing: way };
      if (opcode === STEP && unit.facing === way) unit = this.#stepped(unit) ?? unit;
    }
    return unit;
  }

  /**
   * The unit one tile ahead, or nothing if its way is barred.
   * @param {Unit} unit
   */
  #stepped(unit) {
    const moved = { ...unit, x: unit.x + AHEAD[unit.facing][0], y: unit.y + AHEAD[unit.facing][1] };
    const solids = unit.solid ? [...this.units.values()].filter((it) => it.solid && it.id !== unit.id) : [];
    for (let x = moved.x; x < moved.x + unit.size; x++) {
      for (let y = moved.y; y < moved.y + unit.size; y++) {
        if (covers(unit, x, y)) continue;
        if ((this.tile(x, y)?.blocked ?? true) || solids.some((it) => covers(it, x, y))) return;
      }
    }
    return moved;
  }

  /** @param {Unit} unit */
  stepMs(unit) {
    return unit.stepMs ?? Number(this.settings.get("unit.step_ms"));
  }

  /**
   * Turns that way and steps, if it can. Returns false if it is too soon to try.
   * @param {number} way
   * @param {number} now In milliseconds.
   */
  walk(way, now) {
    const me = this.me();
    if (!me) return true;
    const waiting = this.#unanswered.filter((it) => it.opcode === STEP).length;
    if (now < this.#nextStep || waiting * this.stepMs(me) >= MAX_UNANSWERED_MS) return false;
    this.turn(way);
    if (this.#stepped({ ...me, facing: way })) {
      this.#command(STEP, way);
      this.#nextStep = now + this.stepMs(me);
    }
    return true;
  }

  /** @param {number} way */
  turn(way) {
    if (this.me()?.facing !== way) this.#command(TURN, way);
  }

  interact() {
    this.#command(0xa2);
  }

  attack() {
    this.#command(0xa3);
  }

  /** @param {string} words For everyone. */
  chat(words) {
    this.#command(0xa4, 1, ...text(words));
  }

  /** @param {number} key */
  act(key) {
    this.#command(0xa5, key);
  }

  /** @param {number} [row] Without one, the menu is closed. */
  choose(row) {
    const menu = this.panels[2];
    if (menu) this.#command(0xa6, ...text(menu.name), ...(row === undefined ? [0] : [1, row]));
  }

  /**
   * @param {number} opcode
   * @param {number[]} fields
   */
  #command(opcode, ...fields) {
    const number = ++this.#number;
    this.#unanswered.push({ number, opcode, way: fields[0] });
    this.send([opcode, ...num(number), ...fields]);
  }
}
