// Players and rooms. With the key they come from the API's routes, and otherwise from the little that /stats has.

import { STAGES, byId, bytes, count, element, figures, fill, link, quoted, table, utc } from "./dom.js";
import { getJson, hasKey, serially } from "./host.js";
import { showMap, zoomToMark } from "./map.js";

/**
 * @typedef {{ id: number, name: string, presence: string, is_bot: boolean, team: number, colour: string }
 *   & Record<"leader" | "ready" | "watching" | "won", boolean>} Member
 * @typedef {{ name: string, kind: string, stage: string, width: number, height: number, player_count: number,
 *   players: Member[] } & Record<"is_private" | "is_asleep" | "has_old_script", boolean>} Room
 * @typedef {{ id: number, name: string, presence: string, is_bot: boolean, account: string | null, room: string | null,
 *   place: number[] | null, ping_ms: number | null, queue_bytes: number | null,
 *   ban: { reason: string, until: number | null } | null }} Player
 * @typedef {Player & { muted_until: number | null, data: object, scores: object, units: object[], timers: object[],
 *   chat: { time: number | null, text: string }[] }} Dossier
 * @typedef {{ width: number, height: number, rooms: number, players: { name: string, connected: boolean }[],
 *   busiest_rooms: { name: string | null, kind: string, stage: string, players: number }[] }} Public
 */

const ROWS = 50;

/** A list is read again this often, or less if that takes long, as a search of a million players does. */
const LIST_MS = 1500;

/** The room on the map, if not the first; and the player who is shown. */
let [room, player, isNewPlayer] = ["", "", false];

/** @param {{ id: number, name: string }} it */
const nameOf = (it) => link("player", it.id, quoted(it.name || `Player ${it.id}`));

/** @param {Player} it @returns {[string, string | Node][]} */
const particulars = (it) => [
  ["Id", `#${it.id}`],
  ["Presence", [it.presence.replace("_", " "), it.is_bot && "bot", it.ban && "banned"].filter(Boolean).join(", ")],
  ["Room", it.room === null ? "–" : link("room", it.room, it.room)],
  ["Place", it.place?.join(", ") ?? "–"],
  ["Ping", it.ping_ms === null ? "–" : `${it.ping_ms} ms`],
  ["Queue", it.queue_bytes === null ? "–" : bytes(it.queue_bytes)],
  ["Account", quoted(it.account ?? "–")],
];

/** @param {Room} it */
function members({ players, player_count: all, stage }) {
  const chips = players.map((it) => {
    const swatch = element("i");
    swatch.style.color = it.colour;
    const marks = [
      it.team > 0 && `team ${it.team}`, it.leader && "leader", it.watching && "watching", it.presence !== "connected" && it.presence,
    ].filter(Boolean).join(", ");
    const state = it.won ? " won" : stage === "lobby" && it.ready ? " ready" : "";
    return element("li", "", swatch, " ", nameOf(it), element("span", "faint", marks && ` ${marks}`), element("b", "good", state));
  });
  return all > chips.length ? [...chips, element("li", "faint", `${count(all - chips.length)} more`)] : chips;
}

/** A list with a search box and pages. `read` fills it, and gives where the next page starts.
 * @param {string} name @param {(search: string, start: number) => Promise<number | null>} read */
function pagedList(name, read) {
  const input = /** @type {HTMLInputElement} */ (byId(`${name}-search`));
  const [back, next] = ["back", "next"].map((it) => byId(`${name}-${it}`));
  let [starts, following, due] = [[0], /** @type {number | null} */ (null), 0];
  const load = serially(async () => {
    const began = performance.now();
    due = began + 10 * LIST_MS;
    following = await read(input.value, starts.at(-1) ?? 0);
    due = began + LIST_MS + 10 * (performance.now() - began);
    back.toggleAttribute("disabled", starts.length === 1);
    next.toggleAttribute("disabled", following === null);
  });
  /** @param {number[]} pages */
  const turn = (pages) => {
    [starts, following] = [pages.length > 0 ? pages : [0], null];
    if (document.activeElement !== input) getSelection()?.empty();
    load();
  };
  input.addEventListener("input", () => turn([0]));
  back.addEventListener("click", () => turn(starts.slice(0, -1)));
  next.addEventListener("click", () => following !== null && turn([...starts, following]));
  return () => performance.now() >= due && load();
}

const listPlayers = pagedList("players", async (search, after) => {
  /** @type {{ players: Player[], next: number | null }} */
  const { players, next } = await getJson("api/players", { search, after, limit: ROWS });
  const heads = ["Name", ...players.slice(0, 1).flatMap(particulars).map((it) => it[0])];
  fill("players", table(heads, players.map((it) => [nameOf(it), ...particulars(it).map((it) => it[1])])));
  return next;
});

const listRooms = pagedList("rooms", async (search, offset) => {
  /** @type {{ rooms: Room[], total: number }} */
  const { rooms, total } = await getJson("api/rooms", { search, offset, limit: ROWS });
  fill("rooms", table(["Room", "State", "Players"], rooms.map((it) => [
    link("room", it.name, it.name),
    element("span", "", STAGES[it.stage], element("div", "faint",
      [it.kind, it.is_private && "private", it.is_asleep && "asleep", it.has_old_script && "old script"].filter(Boolean).join(", "))),
    element("ul", "chips", ...members(it)),
  ])));
  return offset + ROWS < total ? offset + ROWS : null;
});

/** @param {Dossier} it */
function dossier(it) {
  /** @type {[string, string | Node, boolean?][]} */
  const rows = particulars(it);
  /** @param {number | null} s */
  const until = (s) => (s === null || s > 1e11 ? "for good" : `until ${utc(s)}`);
  if (it.ban) rows.push([`Banned ${until(it.ban.until)}`, quoted(it.ban.reason), true]);
  if (it.muted_until) rows.push(["Muted", until(it.muted_until), true]);
  /** @type {(title: string, lines: string[]) => Element[]} */
  const part = (title, lines) => (lines.length > 0 ? [element("h3", "", title), element("pre", "", lines.join("\n"))] : []);
  /** @param {object} values */
  const entries = (values) => Object.entries(values).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const said = it.chat.toReversed().map(({ time, text }) => element("li", "", element("span", "faint", time ? `${utc(time)} ` : ""), quoted(text)));
  return [
    element("p", "tools", element("b", "", quoted(it.name || `Player ${it.id}`)), link("player", "", "Close", "")),
    element("dl", "figures", ...figures(rows)),
    ...part("Data", entries(it.data)),
    ...part("Scores", entries(it.scores)),
    ...part(`Units (${count(it.units.length)})`, it.units.slice(0, ROWS).map((it) => JSON.stringify(it))),
    ...part("Timers", it.timers.slice(0, ROWS).map((it) => JSON.stringify(it))),
    element("h3", "", "Recent chat"),
    element("ul", "errors", ...(said.length > 0 ? said : [element("li", "faint", "None")])),
  ];
}

/** The map goes from room to room with the player who is shown, until a room is picked. */
let followsPlayer = false;

const showPicked = serially(async () => {
  /** @type {Dossier | undefined} */
  const found = player ? await getJson(`api/players/${player}`) : undefined;
  fill("player", ...(found ? dossier(found) : player ? [element("p", "faint", `Player #${player} has gone.`)] : []));
  if (followsPlayer && found?.room) room = found.room;
  room ||= (await getJson("api/rooms", { limit: 1 })).rooms[0].name;
  /** @type {Room | undefined} */
  const it = await getJson(`api/rooms/${encodeURIComponent(room)}`);
  fill("map-title", it ? `${it.name} · ${it.width} × ${it.height} · ${STAGES[it.stage]}` : `${room} has closed`);
  fill("members", ...(it ? members({ ...it, players: it.players.slice(0, 4 * ROWS) }) : []));
  if (it) showMap(it.name, [it.width, it.height], found?.room === it.name ? found.place : null);
  if (isNewPlayer && String(found?.id) === player) {
    isNewPlayer = false;
    zoomToMark();
    byId("player").scrollIntoView({ block: "nearest" });
  }
});

document.addEventListener("click", ({ target }) => {
  const picked = target instanceof Element ? target.closest("button")?.dataset : undefined;
  if (picked?.player !== undefined) [player, isNewPlayer, followsPlayer] = [picked.player, true, true];
  else if (picked?.room !== undefined) [room, followsPlayer] = [picked.room, false];
  else return;
  getSelection()?.empty();
  if (picked.room) byId("map").scrollIntoView({ block: "nearest" });
  showPicked();
});

/** @param {Public} stats */
export function showRoster(stats) {
  fill("rooms-note", `${count(stats.rooms)} open`);
  fill("players-note", hasKey() ? "" : "the first 50 who are here");
  if (hasKey()) return [listPlayers, listRooms, showPicked].forEach((it) => it());
  ["player", "members"].forEach((it) => fill(it));
  fill("players", table(["Name", "Presence"], stats.players.map((it) => [quoted(it.name), it.connected ? "connected" : "dropped"])));
  fill("rooms", table(["Room", "State", "Connected"], stats.busiest_rooms.map((it) =>
    [it.name ?? element("span", "faint", it.kind), STAGES[it.stage], count(it.players)])));
  fill("map-title", `${stats.width} × ${stats.height}`);
  showMap("", [stats.width, stats.height], null);
}
