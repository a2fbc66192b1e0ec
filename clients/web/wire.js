// Version 2 of docs/protocol.md: fields, frames, and a connection that comes back.

const MAX_FRAME = 4095;
const MAX_MESSAGE = 64 << 20;
/** The host pings every 10 s, so this much silence is a lost connection. */
const SILENCE_MS = 25_000;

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

  /** @param {number} count */
  bytes(count) {
    if (count > this.left) throw new RangeError("a message is cut short");
    return this.data.subarray(this.#at, (this.#at += count));
  }

  byte() {
    return this.bytes(1)[0];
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
    return new TextDecoder().decode(this.bytes(size));
  }

  /**
   * @template T
   * @param {() => T} item
   */
  list(item) {
    const items = [];
    for (let count = this.num(); count > 0; count--) items.push(item());
    return items;
  }

  /** @returns {[string, string][]} */
  pairs() {
    return this.list(() => [this.text(), this.text()]);
  }
}

/**
 * @param {number} value
 * @returns {number[]}
 */
export const num = (value) => (value < 128 ? [value] : [128 + (value % 128), ...num(Math.floor(value / 128))]);

/** @param {string} value */
export function text(value) {
  const bytes = new TextEncoder().encode(value);
  return [...num(bytes.length), ...bytes];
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
      if (frame[0] !== 0x8e && frame[0] !== 0x8f) {
        yield new Reader(frame);
        continue;
      }
      if (this.#parts.push(frame.slice(1)) > MAX_MESSAGE / (MAX_FRAME - 1) + 1) throw new Error("a message is too large");
      if (frame[0] === 0x8f) yield new Reader(concat(this.#parts.splice(0)));
    }
  }
}

/**
 * @typedef {object} Listener
 * @property {(opcode: number, fields: Reader) => void} message Takes all that is about the game.
 * @property {(state: "connecting" | "playing" | "closed", words: string) => void} state
 */

/** One player's connection. It keeps their token in the browser's storage, and comes back with it. */
export class Connection {
  /** @type {WebSocket | undefined} */
  #socket;
  #timer = 0;
  #failures = 0;
  #hasPlayed = false;
  /** @type {number[][]} */
  #untried;
  #claim = crypto.getRandomValues(new Uint8Array(16));

  /**
   * @param {{ host: string, name: string, password: string }} login
   * @param {Listener} listener
   */
  constructor(login, listener) {
    this.login = login;
    this.listener = listener;
    // A name lasts, while each tab is a guest of its own.
    this.store = login.name ? localStorage : sessionStorage;
    this.key = `mordant ${login.host.replace(/\/$/, "")} ${login.name.toLowerCase()}`;
    this.#untried = this.#stored();
    this.token = this.#untried.shift();
  }

  /** Newest first. One address may have had several worlds, so a token that is refused is still kept. */
  #stored() {
    /** @type {number[]} */
    const bytes = JSON.parse(this.store.getItem(this.key) ?? "[]");
    return Array.from({ length: bytes.length / 16 }, (_, index) => bytes.slice(16 * index, 16 * index + 16));
  }

  open() {
    const { host, name, password } = this.login;
    if (!this.#hasPlayed) this.listener.state("connecting", "Connecting…");
    try {
      this.#socket = new WebSocket(host);
    } catch (error) {
      return this.#close(`Cannot connect: ${error instanceof Error ? error.message : error}`);
    }
    const frames = new Frames();
    const who = this.token ? [1, ...this.token] : [0, 0, ...text(password), 1, ...this.#claim];
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => this.send([0x00, 0, 2, ...new TextEncoder().encode("DYEW"), ...text(name), ...who]);
    this.#socket.onclose = () => this.#retry();
    this.#socket.onmessage = ({ data }) => {
      this.#after(SILENCE_MS, () => this.#retry());
      try {
        for (const message of frames.feed(new Uint8Array(data))) if (this.#socket) this.#take(message.byte(), message);
      } catch (error) {
        this.#close(`The host cannot be understood: ${error instanceof Error ? error.message : error}`);
      }
    };
    this.#after(SILENCE_MS, () => this.#retry());
  }

  /** @param {number[]} message */
  send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#socket.send(new Uint8Array([0x11, 0x68, message.length >> 8, message.length & 255, ...message]));
  }

  leave() {
    this.send([0xfe]);
    if (!this.login.name) this.store.removeItem(this.key);
    this.#close("You left.");
  }

  /**
   * @param {number} opcode
   * @param {Reader} fields
   */
  #take(opcode, fields) {
    switch (opcode) {
      case 0x80: {
        const copy = new Reader(fields.data.subarray(1));
        copy.num(); // The player.
        copy.num(); // The tick.
        this.token = [...copy.bytes(16)];
        const others = this.#stored().filter((it) => this.login.name && String(it) !== String(this.token));
        this.store.setItem(this.key, JSON.stringify([this.token, ...others].flat()));
        this.#failures = 0;
        this.#hasPlayed = true;
        this.listener.message(opcode, fields);
        return this.listener.state("playing", "Connected");
      }
      case 0xf1: {
        const code = fields.byte();
        const why = fields.text(fields.byte());
        if (code === 3 && this.#hasPlayed) return this.#retry(`Refused for now: ${why}`);
        if (code !== 5) return this.#close(`Refused: ${why}`);
        if (this.#hasPlayed || !this.token) return this.#close(`Refused: ${why} (join again to start anew)`);
        this.token = this.#untried.shift();
        this.#drop();
        return this.open();
      }
      case 0xf2:
        return fields.byte() === 0 ? this.#close("The host has shut down.") : this.#retry();
      case 0xf3:
        return this.#close(`Kicked: ${fields.text(fields.byte())}`);
      case 0xf8:
        return this.send([0xf9, ...fields.bytes(4)]);
      default:
        return this.listener.message(opcode, fields);
    }
  }

  #retry(words = "Connection lost. Coming back…") {
    if (!this.#hasPlayed && this.#failures >= 2) return this.#close(`No host answers at ${this.login.host}`);
    this.#drop();
    if (this.#hasPlayed) this.listener.state("connecting", words);
    // The jitter keeps a restarted host from getting everyone at once.
    this.#after(Math.min(250 * 2 ** this.#failures++, 5000) * (1 + Math.random() / 2), () => this.open());
  }

  /** @param {string} why */
  #close(why) {
    this.#drop();
    this.listener.state("closed", why);
  }

  #drop() {
    clearTimeout(this.#timer);
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = undefined;
  }

  /**
   * @param {number} ms
   * @param {() => void} then
   */
  #after(ms, then) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(then, ms);
  }
}
