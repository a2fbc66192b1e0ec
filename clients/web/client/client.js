// A view, with a connection, commands and prediction.
/** @import * as T from "./index.js" */
import { Connection, ConnectionError } from "./connection.js";
import { AHEAD, covers, View } from "./view.js";

/** With this much of a walk unanswered, it stops. */
const UNANSWERED_MS = 1500;
/** A step that is this late keeps the beat, so that a walk is as fast at any frame rate. */
const SLACK_MS = 40;
/** So many ids always fit in a frame. */
const ORDER_UNITS = 400;

/** @type {T.Refusal[]} */
const REFUSALS = ["forbidden", "blocked", "too_soon", "wrong_facing", "no_unit", "bad_value", "bad_choice", "no_hook", "not_yours", "out_of_sight",
  "wrong_stage", "not_leader", "too_many", "hook_failed", "muted", "not_shown", "bad_setting", "busy", "not_connected", "unknown_player"];

/** @implements {T.Client} */
export class Client extends View {
  /** The host's word on `me`. @type {T.Unit | undefined} */
  #real;
  #connection;
  #number = 0;
  #stepDue = 0;
  #followsArt = false;
  /** Steps and turns that have no answer yet. @type {{ number: number, facing: T.Direction, isStep?: boolean }[]} */
  #moves = [];
  /** The commands that have no answer yet, by number. @type {Map<number, T.Message>} */
  #sent = new Map();
  /** @type {{ resolve: (it: any) => void, reject: (error: Error) => void }[]} */
  #passes = [];

  /** @param {string} address @param {T.Options} options */
  constructor(address, options = {}) {
    super();
    /** @type {Promise<void>} */
    this.ready = new Promise((resolve, reject) => this.on("state", ({ state, error }) => (state === "closed" ? reject(error) : resolve())));
    this.ready.catch(() => {});
    this.#connection = new Connection(address, options, (it) => this.#take(it), (error) => {
      if (error) for (const { reject } of this.#passes.splice(0)) reject(error);
      else if (this.#followsArt) this.followArt();
      this.queue("state", { state: this.state, error });
      this.flush();
    });
  }

  get state() {
    return this.#connection.state;
  }

  get token() {
    return this.#connection.token;
  }

  get roundTripMs() {
    const { roundTrips } = this.#connection;
    return roundTrips.toSorted((a, b) => a - b)[roundTrips.length >> 1] ?? 0;
  }

  hostTick(now = performance.now()) {
    const { roundTrips } = this.#connection;
    return this.tickAt(now + (roundTrips.length > 0 ? Math.min(...roundTrips) / 2 : 0));
  }

  /** @param {T.Message} message */
  #take(message) {
    this.apply(message);
    if (message.type === "joined") [this.#number, this.#sent] = [message.number, new Map()];
    if (message.type === "joined" || message.type === "reset") [this.#moves, this.#real] = [[], undefined];
    if (message.type === "pass") this.#passes.shift()?.resolve({ pass: message.pass, ms: message.ms });
    if (message.type === "update") this.#reconcile(message.entries);
    this.flush();
  }

  /** @param {T.Message[]} entries */
  #reconcile(entries) {
    this.#real = undefined;
    for (const it of this.units.values()) if (it.owner === this.player && it.id < (this.#real?.id ?? Infinity)) this.#real = it;
    for (const { type, number, reason } of entries) {
      const command = type === "refused" && this.#sent.get(number);
      if (command) this.queue("refused", { command, why: REFUSALS[reason] ?? "forbidden" });
      if (type === "ack") for (const it of this.#sent.keys()) if (it <= number) this.#sent.delete(it);
      if (type === "ack" || type === "moves_ack") this.#moves = this.#moves.filter((it) => it.number > number);
    }
    this.#predict(performance.now());
    this.queue("tick", { tick: this.tick });
  }

  /** Plays the unanswered moves on top of the host's word. @param {number} now */
  #predict(now) {
    if (!this.#real) return void (this.me = undefined);
    const next = { ...this.#real };
    for (const move of this.#moves) {
      if (!move.isStep) next.facing = move.facing;
      else if (next.facing === move.facing) Object.assign(next, this.#ahead(next));
    }
    if (this.me?.id !== next.id) return void (this.me = next);
    this.move(this.me, next, now);
    Object.assign(this.me, next);
  }

  /** The place one tile ahead, unless that is barred. @param {T.Unit} unit */
  #ahead(unit) {
    const to = { x: unit.x + AHEAD[unit.facing][0], y: unit.y + AHEAD[unit.facing][1] };
    for (let x = to.x; x < to.x + unit.size; x++) {
      for (let y = to.y; y < to.y + unit.size; y++) {
        if (covers(unit, x, y)) continue;
        if (this.tile(x, y)?.blocked ?? true) return;
        if (unit.solid) for (const it of this.units.values()) if (it.solid && it.id !== unit.id && covers(it, x, y)) return;
      }
    }
    return to;
  }

  /** @param {T.Unit} unit */
  placeOf(unit, now = performance.now()) {
    return this.between(unit.id === this.me?.id ? this.me : unit, now);
  }

  /** @param {T.Direction} direction */
  walk(direction, now = performance.now()) {
    if (!this.me || now < this.#stepDue) return false;
    const stepMs = this.stepMs(this.me);
    if (this.#moves.filter((it) => it.isStep).length * stepMs >= UNANSWERED_MS || !this.turn(direction)) return false;
    if (this.me.fixed || !this.#ahead(this.me)) return true;
    const start = now - this.#stepDue < SLACK_MS ? this.#stepDue : now;
    this.#command("step", { direction });
    this.#moves.push({ number: this.#number, facing: direction, isStep: true });
    this.#stepDue = start + stepMs;
    this.#predict(start);
    this.flush();
    return true;
  }

  /** @param {T.Direction} facing */
  turn(facing) {
    if (!this.me || this.state !== "playing" || this.waitingFor) return false;
    if (this.me.facing === facing) return true;
    this.#command("turn", { facing });
    this.#moves.push({ number: this.#number, facing });
    this.#predict(performance.now());
    this.flush();
    return true;
  }

  /** @param {string} type */
  #command(type, fields = {}) {
    if (this.state !== "playing") return false;
    const command = { ...fields, type, number: this.#number + 1 };
    this.#connection.send(command);
    this.#sent.set(++this.#number, command);
    return true;
  }

  interact = () => this.#command("interact");
  attack = () => this.#command("attack");
  /** @type {T.Client["action"]} */
  action = (key) => this.#command("action", { key });
  /** @type {T.Client["click"]} */
  click = (x, y, unit) => this.#command("click", { x, y, unit });
  /** @type {T.Client["answer"]} */
  answer = (name, text) => this.#command("answer", { name, text });
  /** @type {T.Client["choose"]} */
  choose = (row) => !!this.panels.menu && this.#command("choose", { menu: this.panels.menu.name, row });
  /** @type {T.Client["chat"]} */
  chat = (text, channel = 1) => this.#command("chat", { channel, text });
  /** @type {T.Client["send"]} */
  send = (name, value) => this.#command("message", { name, value });
  /** @type {T.Client["setReady"]} */
  setReady = (ready) => this.#command("ready", { ready });
  /** @type {T.Client["set"]} */
  set = (key, value) => this.#command("set", { key, value });
  /** @type {T.Client["kick"]} */
  kick = (player) => this.#command("kick", { player });
  /** @type {T.Client["lock"]} */
  lock = (locked) => this.#command("lock", { locked });
  /** @type {T.Client["lead"]} */
  lead = (player) => this.#command("lead", { player });

  /** @param {string} name */
  press(name) {
    const button = this.elements.get(name);
    if (button?.type !== "button" || button.disabled) return false;
    const { does } = button;
    if (does === undefined) return this.#command("press", { name });
    return typeof does === "number" ? this.action(does) : this[does]();
  }

  /** @type {T.Client["order"]} */
  order(units, order, queued = false) {
    const ids = [...new Set(units)].sort((a, b) => a - b);
    for (let at = 0; at < ids.length; at += ORDER_UNITS) this.#command("order", { ...order, queued, units: ids.slice(at, at + ORDER_UNITS) });
    return this.state === "playing";
  }

  followArt() {
    this.#followsArt = true;
    if (this.state === "playing") this.#connection.send({ type: "fetch", file: "", offset: 0 });
  }

  /** @type {T.Client["requestPass"]} */
  requestPass() {
    if (this.state !== "playing" || !this.player) return Promise.reject(new ConnectionError("lost", "you are not playing"));
    this.#connection.send({ type: "move" });
    return new Promise((resolve, reject) => this.#passes.push({ resolve, reject }));
  }

  wake() {
    this.#connection.wake();
  }

  leave() {
    if (this.state === "playing") this.#connection.send({ type: "goodbye" });
    this.close();
  }

  close() {
    this.#connection.close(new ConnectionError("left", "you have left"));
  }
}

/** @type {typeof T.connect} */
export async function connect(address, options) {
  const client = new Client(address, options);
  await client.ready;
  return client;
}

/** @type {typeof T.listRooms} */
export function listRooms(address, options) {
  return new Promise((resolve, reject) => {
    const take = (/** @type {T.Message} */ { type, rooms }) => {
      if (type !== "rooms") return;
      resolve(rooms);
      connection.close(new ConnectionError("left", "the list has come"));
    };
    const connection = new Connection(address, { ...options, room: "list" }, take, reject);
  });
}
