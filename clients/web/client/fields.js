// The fields and frames of docs/protocol.md.
/** @import { Value } from "./index.js" */

const MAX_FRAME = 4095;
const MAX_MESSAGE = 64 << 20;
const [decoder, encoder] = [new TextDecoder("utf-8", { ignoreBOM: true }), new TextEncoder()];

/** Reads the fields of one message. It throws if they run out. */
export class Reader {
  #at = 0;

  /** @param {Uint8Array} data */
  constructor(data) {
    this.data = data;
  }

  get left() {
    return this.data.length - this.#at;
  }

  bytes(count = this.num()) {
    if (count > this.left) throw new RangeError("a message is cut short");
    return this.data.subarray(this.#at, (this.#at += count));
  }

  byte() {
    if (this.#at >= this.data.length) throw new RangeError("a message is cut short");
    return this.data[this.#at++];
  }

  num() {
    // Shifts would wrap at 32 bits.
    for (let sum = 0, scale = 1; ; scale *= 128) {
      const byte = this.byte();
      sum += (byte & 127) * scale;
      if (byte < 128) return sum;
    }
  }

  text(size = this.num()) {
    return decoder.decode(this.bytes(size));
  }

  hex(size = this.left) {
    return toHex(this.bytes(size));
  }

  /** @template T @param {() => T} item */
  list(item) {
    const items = [];
    for (let count = this.num(); count > 0; count--) items.push(item());
    return items;
  }

  /** @returns {any} */
  value() {
    return new Reader(this.bytes()).#item();
  }

  /** @returns {Value} */
  #item() {
    const tag = this.byte();
    if (tag < 3) return [null, false, true][tag];
    if (tag === 4 || tag === 5) return this.text();
    if (tag === 6) return this.list(() => this.#item());
    if (tag === 7) return Object.fromEntries(this.list(() => [this.text(), this.#item()]));
    if (tag !== 3) throw new RangeError(`a value has the tag ${tag}`);
    let folded = 0n;
    for (let shift = 0n, byte = 128; byte >= 128; shift += 7n) folded |= BigInt((byte = this.byte()) & 127) << shift;
    const number = (folded >> 1n) ^ -(folded & 1n);
    return Number.isSafeInteger(Number(number)) ? Number(number) : number;
  }
}

/** @param {Uint8Array} bytes */
export const toHex = (bytes) => Array.from(bytes, (it) => it.toString(16).padStart(2, "0")).join("");

/** @param {string} digits */
export const hex = (digits) => (digits.match(/../g) ?? []).map((it) => parseInt(it, 16));

/** @param {number | bigint} value @returns {number[]} */
export function num(value) {
  const whole = BigInt(value);
  if (whole < 0n) throw new RangeError(`${value} is below 0`);
  return whole < 128n ? [Number(whole)] : [128 + Number(whole & 127n), ...num(whole >> 7n)];
}

/** @param {ArrayLike<number>} bytes */
const counted = (bytes) => num(bytes.length).concat(Array.from(bytes));

/** @param {string} words */
export const text = (words) => counted(encoder.encode(words));

/** @template T @param {T | null | undefined} it @param {(it: T) => number[]} write */
export const maybe = (it, write) => (it === null || it === undefined ? [0] : [1, ...write(it)]);

/** @param {Value} it @returns {number[]} */
function item(it) {
  if (it === null || it === undefined) return [0];
  if (typeof it === "boolean") return [it ? 2 : 1];
  if (typeof it === "string") return [5, ...text(it)];
  if (Array.isArray(it)) return [6, ...num(it.length), ...it.flatMap(item)];
  if (typeof it === "object") {
    const keys = Object.keys(it).sort();
    return [7, ...num(keys.length), ...keys.flatMap((key) => [...text(key), ...item(it[key])])];
  }
  const whole = BigInt(it);
  if (whole !== BigInt.asIntN(64, whole)) throw new RangeError(`${it} does not fit in 64 bits`);
  return [3, ...num((whole << 1n) ^ (whole >> 63n))];
}

/** @param {Value} it */
export const value = (it) => counted(item(it));

/** @param {Uint8Array} message */
export function framed(message) {
  if (message.length > MAX_FRAME) throw new RangeError(`a message is at most ${MAX_FRAME} bytes`);
  return new Uint8Array([0x11, 0x68, message.length >> 8, message.length & 255, ...message]);
}

/** @param {Uint8Array[]} parts */
function concat(parts) {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/** Turns the stream of bytes into messages, however it is cut. */
export class Frames {
  #rest = new Uint8Array();
  /** @type {Uint8Array[]} */
  #parts = [];

  /** @param {Uint8Array} bytes */
  *feed(bytes) {
    this.#rest = concat([this.#rest, bytes]);
    while (this.#rest.length >= 4) {
      const [first, second, high, low] = this.#rest;
      const size = high * 256 + low;
      if (first !== 0x11 || second !== 0x68 || size < 1 || size > MAX_FRAME) throw new Error("a bad frame header");
      if (this.#rest.length < 4 + size) return;
      const frame = this.#rest.subarray(4, 4 + size);
      this.#rest = this.#rest.subarray(4 + size);
      if (frame[0] !== 0x8e && frame[0] !== 0x8f) yield frame;
      else if (this.#parts.push(frame.slice(1)) > MAX_MESSAGE / (MAX_FRAME - 1) + 1) throw new Error("a message is too large");
      if (frame[0] === 0x8f) yield concat(this.#parts.splice(0));
    }
  }
}
