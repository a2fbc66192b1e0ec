// Before a match and after it.
/** @import { Client, Member } from "../client/index.js" */
import { buttonFor, buttonsOf } from "./actions.js";
import { app, withEachClient } from "./app.js";
import { art, iconOf } from "./art.js";
import { playerColour } from "./builtin.js";
import { $, el, fill, iconButton, setPressed, symbol, tame, words } from "./dom.js";
import { tableOf } from "./panels.js";
import { play } from "./sound.js";

/** @type {Record<string, string>} */
const LABELS = { "world.shape": "Map's shape", "world.width": "Map's width", "world.height": "Map's height", "unit.size": "Unit's size",
  "unit.step_ms": "Time of a step (ms)", "unit.hp": "Hit points", "unit.per_player": "Units each" };
/** @type {Record<string, string[]>} */
const CHOICES = { "world.shape": ["rectangle", "circle", "diamond"], "world.sight": ["square", "line"], "unit.size": ["1", "2", "3", "4"] };

/** Those who play again are ready after so long, so that a friend who waits at the title gets in. */
const AGAIN_MS = 1500;

let [wantsMore, refusals] = [false, 0];
/** The colour that each player's units last had. @type {Map<number | null, number>} */
const colours = new Map();

/** @param {Client} client */
const selfIn = (client) => client.roster.members.find((it) => it.player === client.player);
/** @param {Member} member */
const called = (member) => member.name || `Player ${member.player}`;
/** @param {Member} member */
const portrait = ({ player }) => iconOf(0, colours.get(player) || playerColour(player));
/** @param {string} key */
const titled = (key) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll(/[._]/g, " ");

withEachClient((client) => {
  let stage = "";
  [wantsMore, refusals] = [false, refusals + 1];
  colours.clear();
  client.on("entered", ({ unit }) => client.roster.stage !== "open" && colours.set(unit.owner, unit.colour));
  // A value that was refused goes back to what it was.
  client.on("notice", () => (app.isStale = !!++refusals));
  client.on("roster", ({ roster }) => {
    if (roster.stage === "ended" && stage === "running" && !client.isWatching()) play(selfIn(client)?.won ? "win" : "lose");
    if (roster.stage === "lobby" && wantsMore) {
      wantsMore = false;
      setTimeout(() => client.roster.stage === "lobby" && client.setReady(true), AGAIN_MS);
    }
    stage = roster.stage;
  });
});

/** @param {Client} client @param {Member} member */
function memberRow(client, member) {
  const [{ player, bot, ready, connected }, { leader }] = [member, client.roster];
  const [isMe, name] = [player === client.player, called(member)];
  const notes = [isMe && "You", player === leader && "Leader", bot && "Computer", !connected && !bot && "Away", member.watching && "Watching"].filter(Boolean);
  const mayLead = leader === client.player && !isMe;
  return el("li", { className: isMe ? "me" : "" }, portrait(member),
    el("span", { className: "grow" }, el("b", {}, words(name)), el("small", {}, player === leader && symbol("crown"), notes.join(" · "))),
    ready && el("span", { className: "badge" }, "Ready"),
    mayLead && !bot && iconButton("crown", `Make ${name} the leader`, () => client.lead(player)),
    mayLead && iconButton("close", `Throw ${name} out`, () => client.kick(player)));
}

/** @param {Client} client @param {{ key: string, label: string, value: string, choices?: string[] }} rule @param {boolean} mayChange */
function ruleRow(client, { key, label, value, choices }, mayChange) {
  if (!mayChange) return el("label", {}, words(label), el("b", {}, words(value)));
  const field = choices ? document.createElement("select") : el("input", { inputMode: /^\d+$/.test(value) ? "numeric" : "text", maxLength: 64 });
  for (const it of choices ?? []) field.append(new Option(tame(it), it));
  [field.value, field.onchange] = [value, () => client.set(key, field.value)];
  return el("label", {}, words(label), field);
}

/** @param {Client} client */
export function showLobby(client) {
  const { members, leader, locked, options, settings } = client.roster;
  const [me, isLeader, least] = [selfIn(client), leader === client.player && leader > 0, +client.settings["match.min_players"]];
  const teams = [...new Set(members.map((it) => it.team))].sort((a, b) => a - b);
  const heading = (/** @type {number} */ team) => teams.some(Boolean) && el("li", { className: "team" }, el("h3", {}, team ? `Team ${team}` : "No team"));
  fill($("members"), [members, leader, art.version, refusals], () =>
    teams.flatMap((team) => [heading(team), ...members.filter((it) => it.team === team).map((it) => memberRow(client, it))]));
  const rules = [
    ...options.map((it) => ({ ...it, key: `option.${it.name}`, label: titled(it.name) })),
    ...settings.map((key) => ({ key, label: LABELS[key] ?? titled(key), value: client.settings[key], choices: CHOICES[key] })),
  ];
  fill($("rules"), [rules, isLeader, locked, refusals], () => [
    rules.length > 0 && el("h3", {}, "Rules"),
    ...rules.map((it) => ruleRow(client, it, isLeader)),
    isLeader && el("button", { onclick: () => client.lock(!locked) }, locked ? "Unlock the door" : "Lock the door"),
  ]);
  const [{ scores, status }, buttons] = [client.panels, buttonsOf(client)];
  fill($("lobby-panels"), [scores, status, buttons, art.version, refusals], () => [...buttons.map(buttonFor), tableOf(status), tableOf(scores)]);
  const slow = members.filter((it) => !it.ready && it !== me);
  $("seats").textContent = `${locked ? "Locked · " : ""}${members.length} of ${client.settings["match.max_players"]} players`;
  $("waiting").textContent =
    members.length < least ? `It takes ${least} to start. Invite ${least - members.length} more.`
    : me && !me.ready ? "The match starts when all are ready."
    : slow.length > 0 ? `Waiting for ${slow.length === 1 ? tame(called(slow[0])) : `${slow.length} players`}…` : "Starting…";
  Object.assign($("ready"), { hidden: !me, textContent: me?.ready ? "Ready ✓" : "I'm ready" });
  setPressed($("ready"), !!me?.ready);
}

/** @param {Client} client */
export function showResult(client) {
  const winners = client.roster.members.filter((it) => it.won);
  const names = winners.length > 3 ? `${winners.length} players` : new Intl.ListFormat("en").format(winners.map(called));
  $("verdict").textContent = selfIn(client)?.won ? "You win!" : winners.length === 0 ? "Nobody wins" : `${tame(names)} ${winners.length > 1 ? "win" : "wins"}`;
  fill($("winners"), [winners, art.version], () => winners.slice(0, 4).map(portrait));
  const [{ scores }, banners] = [client.panels, client.elementsOf("banner")];
  fill($("final"), [scores, banners, art.version], () => [...banners.map((it) => el("p", { className: "quiet" }, words(it.text), " ", words(it.detail ?? ""))), tableOf(scores)]);
  Object.assign($("again"), { hidden: !client.player, textContent: wantsMore ? "Ready ✓" : "Play again" });
  setPressed($("again"), wantsMore);
}

$("ready").onclick = () => app.client?.setReady(!selfIn(app.client)?.ready) && play("click");
$("again").onclick = () => ([wantsMore, app.isStale] = [!wantsMore, true]);
