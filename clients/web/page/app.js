// What the parts of the page share: the game that the host describes, and the client that is playing it.
/** @import { Client } from "../client/index.js" */

/** As `game.json` has it. */
export const UNKNOWN_GAME = { name: "Mordant", about: "", identity: "", art: "", link: "", rooms: false, zones: false, watch: false, password: false };

/** Whether a host has served this page. It then plays that host's game alone. */
export const isServed = !!document.querySelector("meta[name=mordant]");

export const app = {
  game: UNKNOWN_GAME,
  /** Where the host's files are, and its socket. A page from elsewhere is given it as `?host=`. */
  home: new URL(".", location.href).href,
  /** @type {Client | undefined} */
  client: undefined,
  /** Whether something that the panels show has changed. */
  isStale: true,
};

/** @type {((client: Client) => void)[]} */
const setups = [];

/** Has `setup` called with each new client, before that hears anything. @param {(client: Client) => void} setup */
export const withEachClient = (setup) => void setups.push(setup);

/** @param {Client} client */
export function adopt(client) {
  app.client?.close();
  app.client = client;
  for (const setup of setups) setup(client);
}

export const screen = () => document.body.dataset.screen;

/** @param {Client} client @param {number} player */
export function nameOf(client, player) {
  const member = client.roster.members.find((it) => it.player === player);
  return member?.name || [...client.units.values()].find((it) => it.owner === player)?.name || `Player ${player}`;
}
