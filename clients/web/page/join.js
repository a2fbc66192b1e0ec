// Getting in: which token to try, and what to tell a player who is not let in.
/** @import { Options } from "../client/index.js" */
import { Client, ConnectionError, socketAddress } from "../client/index.js";
import { adopt, app, UNKNOWN_GAME } from "./app.js";
import { notify } from "./chat.js";
import { sentence } from "./dom.js";
import { lasting, ofTab, savePlayer, storage, tokensOf } from "./storage.js";

/** The protocol's codes of refusals. */
export const [FULL, NAME, TOKEN, UNDER_WAY, PASSWORD, ROOM] = [3, 4, 5, 6, 9, 10];
/** So many of a name's tokens from other games at this address are tried, if the name is taken. */
const OTHER_TOKENS = 8;

/** @typedef {{ identity: string, name: string, token: string, room: string }} Session */
/** What this tab was playing, so that a reload goes back to it. @returns {Session | null} */
export const session = () => ofTab.get(`session ${app.home}`);
export const endSession = () => ofTab.set(`session ${app.home}`, null);

/** @param {string} address */
export function setHost(address) {
  app.home = socketAddress(address).replace(/^ws/, "http").replace(/\/?(\?.*)?$/, "/");
}

/** Asks the host which game it has. Says whether it has answered. */
export async function loadGame(patienceMs = 2500) {
  try {
    const answer = await fetch(new URL("game.json", app.home), { cache: "no-store", signal: AbortSignal.timeout(patienceMs) });
    app.game = { ...UNKNOWN_GAME, ...(await answer.json()) };
    return true;
  } catch {
    return false;
  }
}

/** @param {Options} options */
async function attempt(options) {
  const client = new Client(app.home, { ...options, waitsForHost: true });
  adopt(client);
  await client.ready;
  return client;
}

/** @param {unknown} error @param {number} code */
const isRefusal = (error, code) => error instanceof ConnectionError && error.code === code;

/** @param {Options & { name: string }} options */
async function attemptAsName(options) {
  const { own, others } = tokensOf(options.name);
  /** @param {string} token */
  const withToken = (token) => attempt({ ...options, token }).catch((error) => (isRefusal(error, TOKEN) ? undefined : Promise.reject(error)));
  const known = own && (await withToken(own));
  if (known) return known;
  try {
    const client = await attempt(options);
    if (own && !app.game.rooms && client.roster.stage === "open") notify(`The host no longer knows the ${options.name} that was here before, so you start anew.`);
    return client;
  } catch (error) {
    // A new world can take over the players of an old one.
    for (const token of isRefusal(error, NAME) ? others.slice(0, OTHER_TOKENS) : []) {
      const client = await withToken(token);
      if (client) return client;
    }
    throw error;
  }
}

/** @param {Options & { name: string }} options It rejects with a `ConnectionError`. */
export async function join(options) {
  const isGiven = options.token || options.ticket || !options.name || options.room?.startsWith("watch:");
  const client = await (isGiven ? attempt(options) : attemptAsName(options));
  const name = client.me?.name ?? client.roster.members.find((it) => it.player === client.player)?.name ?? options.name;
  // An account's player is not left behind in a browser that others may use.
  const isKept = name && client.token && !options.ticket;
  // Another host of a cluster gives another token.
  const save = () => {
    ofTab.set(`session ${app.home}`, { identity: app.game.identity, name, token: client.token, room: client.room });
    if (isKept) savePlayer(name, client.token);
  };
  client.on("room", save);
  save();
  if (!isKept) return;
  lasting.set("name", name);
  if (storage.isBlocked) notify(`This browser stores nothing, so ${name} is yours only until the page closes. The options can move you to another device.`);
}

/** A browser does not say why a socket was refused, so the host is asked in another way. @param {unknown} error */
export async function refusalOfSocket(error) {
  if (!(error instanceof ConnectionError) || error.why !== "unreachable") return;
  const answer = await fetch(new URL("game.json", app.home), { method: "POST", signal: AbortSignal.timeout(1500) }).catch(() => {});
  if (answer?.status === 403) return `The host refuses this page. Tell whoever runs it: ${await answer.text()}`;
}

/** What has happened, and what to do about it. @param {unknown} error @param {string} [tokenFrom] */
export function explain(error, tokenFrom) {
  if (!(error instanceof ConnectionError)) {
    if (error instanceof DOMException && error.name === "SecurityError") return "A page on HTTPS can only reach a host with TLS. Give an address that starts with wss://.";
    return `Something has gone wrong (${error}). Reload the page, and try again.`;
  }
  const said = sentence(error.message);
  if (error.code === TOKEN) {
    if (tokenFrom === "pass") return "That link has been used, or is over five minutes old. Make a new one on the other device.";
    if (tokenFrom === "form") return `That token does not work. ${said} Check it, or ask the host's operator for a new one.`;
    return "The host no longer knows this player: they were away for too long, or it has another game now. Join again to go on.";
  }
  if (error.code === UNDER_WAY) return `A match is under way. Stay here to join the next${app.game.rooms && app.game.watch ? ", or watch this one" : ""}.`;
  /** @type {Record<string, string>} */
  const advice = {
    [NAME]: said.includes("token") ? "If it is yours, use “Move to another device” where you played before, or ask the host's operator for a token." : "Choose another.",
    [PASSWORD]: "Ask whoever runs the game for it.",
    [ROOM]: "Check the code, or open a room of your own.",
    unreachable: "Check that the host is running, and that this device is on its network. If there is a proxy, it must pass WebSockets on.",
    silent: "It may be frozen, or the network may be down. Try again in a moment.",
    shutdown: "Try again when it is back.",
    garbled: "Reload the page.",
    kicked: "You can try to join again.",
  };
  return `${error.why === "kicked" ? "You are out of the game. " : ""}${said} ${advice[error.code || error.why] ?? ""}`.trim();
}
