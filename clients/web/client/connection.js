// A socket that notices when it is dead, and comes back with its token.
/** @import { Cause, Message, Options, State } from "./index.js" */
import { framed, Frames, toHex } from "./fields.js";
import { decode, encode } from "./messages.js";

/** How long the host has to let us in, and to answer a heartbeat. */
const PATIENCE_MS = 6000;
const HEARTBEAT_MS = 1000;
/** The same after a sleep, when the socket is most likely dead. */
const WAKING_MS = 800;
const REDIRECTS = 8;

export class ConnectionError extends Error {
  /** @param {Cause} why @param {string} message */
  constructor(why, message, code = 0) {
    super(message);
    this.name = "ConnectionError";
    this.why = why;
    this.code = code;
  }
}

/** @param {string} address */
export function socketAddress(address) {
  const typed = address.trim().replace(/^http(s?):/i, "ws$1:");
  try {
    const url = new URL(typed.includes("://") ? typed : `ws://${typed}`);
    url.hash = "";
    if (/^wss?:$/.test(url.protocol) && !url.hostname.includes("%")) return url.href;
  } catch {
    // It is told below.
  }
  throw new ConnectionError("address", `"${address}" is not an address. One looks like ws://example.com:8083`);
}

/** @param {string} wish */
function roomOf(wish) {
  const [, watch, code] = /^(watch:)?(.*)$/s.exec(wish.trim().toLowerCase()) ?? [];
  const named = new Map([["", "usual"], ["any", "quick"], ["new", "public"], ["private", "private"], ["list", "list"]]);
  return watch || !named.has(code) ? { room: watch ? "watch" : "join", code } : { room: named.get(code) };
}

export class Connection {
  /** @type {State} */
  state = "connecting";
  token = "";
  /** The last few. @type {number[]} */
  roundTrips = [];
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #failures = 0;
  /** When the heartbeat that has no answer yet was sent, or 0. */
  #askedAt = 0;
  #isWaking = false;
  #redirects = 0;
  /** The host of a cluster that we were last sent to, or nothing. */
  #sentTo = "";
  #claim = toHex(crypto.getRandomValues(new Uint8Array(16)));

  /**
   * @param {string} address @param {Options} options
   * @param {(message: Message) => void} take @param {(error?: ConnectionError) => void} changed
   */
  constructor(address, options, take, changed) {
    this.url = this.home = socketAddress(address);
    this.options = options;
    this.take = take;
    this.changed = changed;
    if (options.token && !/^[0-9a-f]{32}$/i.test(options.token)) {
      throw new ConnectionError("refused", "a token is 32 hex digits", 5);
    }
    this.#open();
  }

  #hello() {
    const { name = "", password = "", token, ticket, room = "" } = this.options;
    if (this.token) return { type: "hello", name, token: this.token, password: "", claim: this.#redirects ? this.#claim : null, room: "usual" };
    return { type: "hello", name, token: token || null, password, claim: this.#claim, ticket, ...roomOf(room) };
  }

  #open() {
    this.#drop();
    const [Socket, frames] = [this.options.WebSocket ?? globalThis.WebSocket, new Frames()];
    if (!Socket) throw new TypeError("there is no WebSocket here: use Node 22, or give the option WebSocket");
    const hello = framed(encode(this.#hello()));
    const socket = (this.#socket = /** @type {WebSocket} */ (new Socket(this.url)));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(hello);
    socket.onerror = socket.onclose = () => {
      const isLost = this.state === "playing";
      this.#retry(new ConnectionError(isLost ? "lost" : "unreachable", isLost ? "the connection was lost" : `no host answers at ${this.url}`));
    };
    socket.onmessage = ({ data }) => {
      let messages;
      try {
        messages = Array.from(frames.feed(new Uint8Array(data)), decode);
      } catch (error) {
        return this.close(new ConnectionError("garbled", `the host cannot be understood (${error})`));
      }
      // Any sign of life will do, as the answer may be behind much else.
      if (this.#askedAt) this.#expect(PATIENCE_MS);
      this.#isWaking = false;
      for (const message of messages) if (message && this.#socket === socket) this.#take(message);
    };
    this.#expect(PATIENCE_MS);
  }

  /** @param {Message} message */
  #take(message) {
    switch (message.type) {
      case "joined":
        [this.#failures, this.#redirects, this.token] = [0, 0, message.player ? message.token : ""];
        this.take(message);
        return this.#socket && this.#beat(PATIENCE_MS);
      case "update":
        // The first has the player's units.
        this.take(message);
        return this.#enter();
      case "alive":
        if (this.#askedAt) this.roundTrips = [...this.roundTrips.slice(-4), performance.now() - this.#askedAt];
        this.#askedAt = 0;
        this.#after(HEARTBEAT_MS, () => this.#beat(PATIENCE_MS));
        return this.#enter();
      case "ping":
        return this.send({ type: "pong", stamp: message.stamp });
      case "redirect": {
        const scheme = this.url.startsWith("wss:") ? /^wss:\/\/./ : /^wss?:\/\/./;
        const next = message.addresses.find((/** @type {string} */ it) => scheme.test(it) && URL.canParse(it));
        // Else a refusal follows, which says why.
        if (!next || ++this.#redirects > REDIRECTS) return;
        [this.#claim, this.url, this.#sentTo] = [message.claim, next, next];
        return this.#open();
      }
      case "refused": {
        const error = new ConnectionError("refused", message.text, message.code);
        return message.code === 3 ? this.#retry(error) : this.close(error);
      }
      case "shutdown": {
        if (message.reason !== 0) return this.#retry(new ConnectionError("lost", "the host is restarting"));
        const error = new ConnectionError("shutdown", "the host has stopped");
        return this.options.waitsForHost ? this.#retry(error) : this.close(error);
      }
      case "kicked":
        return this.close(new ConnectionError("kicked", message.text));
      default:
        this.take(message);
    }
  }

  #enter() {
    if (this.state === "playing" || !this.#socket) return;
    this.state = "playing";
    this.changed();
  }

  /** @param {number} patienceMs */
  #beat(patienceMs) {
    this.#askedAt ||= performance.now();
    this.send({ type: "heartbeat" });
    this.#expect(patienceMs);
  }

  /** @param {number} ms */
  #expect(ms) {
    this.#after(ms, () => this.#retry(new ConnectionError("silent", `the host at ${this.url} does not answer`)));
  }

  wake() {
    if (this.state === "playing") {
      this.#isWaking = true;
      this.#askedAt = 0;
      this.#beat(WAKING_MS + Math.min(WAKING_MS / 2, ...this.roundTrips));
    } else if (this.state === "reconnecting") {
      this.#failures = 0;
      this.#open();
    }
  }

  /** @param {Message} message */
  send(message) {
    const bytes = framed(encode(message));
    if (this.#socket?.readyState === 1) this.#socket.send(bytes);
  }

  /** @param {ConnectionError} error */
  #retry(error) {
    const isFirst = this.state === "connecting";
    if (isFirst && (this.#failures >= 2 || error.why === "silent")) return this.close(error);
    this.#drop();
    // The host that we were sent to may be gone for good.
    [this.url, this.#redirects] = [(this.#failures % 2 === 0 && this.#sentTo) || this.home, 0];
    // The jitter keeps a restarted host from getting everyone at once.
    const waitMs = this.#isWaking ? 0 : Math.min(150 * 2 ** this.#failures++, 2000) * (1 + Math.random() / 2);
    this.#isWaking = false;
    this.#after(waitMs, () => this.#open());
    if (isFirst) return;
    this.state = "reconnecting";
    this.changed(error);
  }

  /** @param {ConnectionError} error */
  close(error) {
    if (this.state === "closed") return;
    this.#drop();
    this.state = "closed";
    this.changed(error);
  }

  #drop() {
    clearTimeout(this.#timer);
    this.#askedAt = 0;
    const socket = this.#socket;
    this.#socket = undefined;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = socket.onerror = () => {};
    socket.close();
  }

  /** @param {number} ms @param {() => void} then */
  #after(ms, then) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(then, ms);
  }
}
