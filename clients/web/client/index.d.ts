// The library's types. `x` grows east and `y` north. Times are those of `performance.now()`.

export type Direction = 0 | 1 | 2 | 3;
export const NORTH: 0, EAST: 1, SOUTH: 2, WEST: 3;
/** One tile in each direction, as `[x, y]`. */
export const AHEAD: readonly (readonly [number, number])[];

/** What a script sends and takes. A number past 2⁵³ is a `bigint`, and there are no fractions. */
export type Value = null | boolean | number | bigint | string | Value[] | { [key: string]: Value };
export interface Place { x: number; y: number }
/** `dye` is `0xRRGGBB`, or 0 for none. */
export interface Tile { kind: number; blocked: boolean; dye: number }

/** The same object stands for a unit for as long as it is in view. */
export interface Unit extends Place {
  id: number;
  facing: Direction;
  owner: number | null;
  /** Its player's. */
  name: string | null;
  label: string | null;
  kind: number;
  /** 0 leaves it to you. */
  colour: number;
  hp: number;
  maxHp: number;
  size: number;
  solid: boolean;
  /** Whether it is a building. */
  fixed: boolean;
  /** 0 stands for the setting `unit.step_ms`. */
  stepMs: number;
  /** Those of a game in Rust that are sent to you, by name. */
  components: Record<string, Value>;
}
export function covers(unit: Unit, x: number, y: number): boolean;

/** A kind of unit, or the name of a picture. A name that has none is shown as it is. */
export type Icon = number | string;
export interface Row { label: string; value: string; icon?: Icon; colour?: number; disabled?: boolean }
export interface Panel { name: string; title: string; rows: Row[]; text?: string; icon?: Icon; stays?: boolean }
export type PanelName = "scores" | "status" | "menu";

/** What a script has put on the screen. Pass over types that you do not know. */
export type Element =
  | { type: "button"; label: string; key?: string; icon?: Icon; does?: "interact" | "attack" | number; order?: number; disabled?: boolean }
  | { type: "banner"; text: string; detail?: string; colour?: number }
  /** `ms` is what was left when it came. */
  | { type: "countdown"; ms: number; text?: string; colour?: number }
  | { type: "highlight"; tiles: [number, number][]; colour?: number }
  | { type: "label"; text: string; colour?: number; unit?: number; x?: number; y?: number }
  | { type: "prompt"; text: string; most: number; value?: string }
  | { type: "camera"; x: number; y: number; width: number; height: number }
  | { type: "order"; below?: number[]; above?: number[] };
export type ElementOf<T extends Element["type"]> = Extract<Element, { type: T }> & { name: string };

/** Something that happens once. */
export interface Cue {
  unit?: number; x?: number; y?: number;
  say?: string; float?: string; effect?: string; sound?: string; banner?: string; shake?: boolean;
  colour?: number; ms?: number;
}

export type Stage = "open" | "lobby" | "running" | "ended";
export interface Member {
  player: number; name: string; team: number;
  connected: boolean; bot: boolean; ready: boolean; watching: boolean; won: boolean;
}
export interface Roster {
  stage: Stage;
  /** 0 for none. */
  leader: number;
  members: Member[];
  locked: boolean;
  /** The keys of the settings that the leader may change. */
  settings: string[];
  options: { name: string; value: string; choices: string[] }[];
}
export interface Listing { code: string; stage: Stage; players: number; places: number; open: boolean; leader: string }

export type Order =
  | { order: "move" | "attack_move"; x: number; y: number }
  | { order: "attack"; target: number }
  | { order: "stop" };

export interface Options {
  /** Left out, you are a guest. */
  name?: string;
  password?: string;
  /** 32 hex digits: `client.token` of an earlier visit, or a pass from another device. */
  token?: string;
  /** A signed ticket from the game's website. */
  ticket?: string;
  /** `any`, `new`, `private`, a code or `watch:CODE`. Left out, it is your player's room, or the usual one. */
  room?: string;
  /** Whether to go on trying after the host has said that it exits. */
  waitsForHost?: boolean;
  /** For Node before 22, which has none: that of the `ws` package. */
  WebSocket?: new (url: string) => unknown;
}

export type Cause = "address" | "unreachable" | "silent" | "lost" | "refused" | "kicked" | "shutdown" | "garbled" | "left";
export class ConnectionError extends Error {
  constructor(why: Cause, message: string, code?: number);
  why: Cause;
  /** The protocol's code of a refusal, or else 0. */
  code: number;
}
/** The `ws:` or `wss:` URL for what a person has typed. It throws a `ConnectionError` for what is no address. */
export function socketAddress(address: string): string;

export type Refusal =
  | "forbidden" | "blocked" | "too_soon" | "wrong_facing" | "no_unit" | "bad_value" | "bad_choice" | "no_hook" | "not_yours" | "out_of_sight"
  | "wrong_stage" | "not_leader" | "too_many" | "hook_failed" | "muted" | "not_shown" | "bad_setting" | "busy" | "not_connected" | "unknown_player";

export type State = "connecting" | "playing" | "reconnecting" | "closed";

/** Those of one tick come once all of that tick is in the view. */
export interface Events {
  state: { state: State; error?: ConnectionError };
  /** All units, tiles, panels and elements are forgotten: you have joined, changed rooms, or a match starts or ends. */
  reset: object;
  tick: { tick: number };
  entered: { unit: Unit };
  /** `ms` is how long it should take on the screen: 0 for a jump. For `me` these are predicted, and a correction is one more. */
  moved: { unit: Unit; from: Place; to: Place; ms: number };
  turned: { unit: Unit; facing: Direction };
  /** Anything but its place and facing. */
  changed: { unit: Unit; before: Unit };
  /** `by` is absent if it was nobody, or one that you do not see. */
  hit: { unit: Unit; by: Unit | undefined; amount: number };
  /** One that has not died is out of sight, or was removed by the script. */
  left: { unit: Unit; died: boolean };
  /** 16 × 16 tiles from (x, y) have come. */
  chunk: Place;
  tile: Place & { tile: Tile };
  settings: object;
  roster: { roster: Roster };
  room: { room: string };
  panel: { which: PanelName; panel: Panel | undefined };
  element: { name: string; element: Element | undefined };
  cue: Cue;
  notice: { text: string };
  chat: { player: number; name: string; channel: number; text: string };
  message: { name: string; value: Value };
  refused: { command: Message; why: Refusal };
  /** The name of the manifest, after `followArt`. */
  art: { manifest: string };
}

/** What the host has told one player. */
export interface View {
  /** 0 for one who only watches. */
  readonly player: number;
  readonly tick: number;
  /** Its code or name, if the host has many. */
  readonly room: string;
  readonly settings: Record<string, string>;
  readonly roster: Roster;
  /** The player that the match is paused for, or 0. */
  readonly waitingFor: number;
  readonly units: Map<number, Unit>;
  readonly panels: Partial<Record<PanelName, Panel>>;
  readonly elements: Map<string, Element>;
  readonly width: number;
  readonly height: number;
  /** Returns what stops it. */
  on<E extends keyof Events>(event: E, listener: (detail: Events[E]) => void): () => void;
  /** Nothing, if it is off the map or has not been sent. */
  tile(x: number, y: number): Tile | undefined;
  /** Those of one type, by name. */
  elementsOf<T extends Element["type"]>(type: T): ElementOf<T>[];
  /** Whether it is yours, or your team's. */
  isFriend(unit: Unit): boolean;
  /** Whether you only watch, and so see all. */
  isWatching(): boolean;
  stepMs(unit: Unit): number;
}

/** One player's connection, which comes back by itself. While it is away, commands are not sent, and return false. */
export class Client {
  constructor(address: string, options?: Options);
  readonly state: State;
  /** Settles when it first plays, or is closed. */
  readonly ready: Promise<void>;
  /** What gets this player back. Keep it secret. */
  readonly token: string;
  /** The host's present tick, with a fraction. */
  hostTick(now?: number): number;
  /** The median of the last five. It includes the wait for the host's next tick. */
  readonly roundTripMs: number;
  /** The unit that you steer, as it will be once the host has had all your steps. */
  readonly me: Unit | undefined;
  /** Where to draw a unit between ticks, and whether it is under way. Yours is predicted. */
  placeOf(unit: Unit, now?: number): Place & { facing: Direction; isMoving: boolean };
  /** Turns, and steps if the way is free. False if it is too soon: call it on each frame while a key is down. */
  walk(direction: Direction, now?: number): boolean;
  turn(facing: Direction): boolean;
  interact(): boolean;
  attack(): boolean;
  /** The keys 1 to 9. */
  action(key: number): boolean;
  /** Does what the button with this name does. */
  press(name: string): boolean;
  click(x: number, y: number, unit?: number): boolean;
  /** Answers a prompt, or with no text cancels it. */
  answer(name: string, text?: string): boolean;
  /** Chooses a row of the open menu, or with none closes it. */
  choose(row?: number): boolean;
  /** Channel 0 is those near, and 1, the default, everyone. */
  chat(text: string, channel?: number): boolean;
  /** For the script's `on_message`. It throws if that is more than a frame holds. */
  send(name: string, value?: Value): boolean;
  order(units: Iterable<number>, order: Order, queued?: boolean): boolean;
  setReady(ready: boolean): boolean;
  /** As the leader: a setting, or `option.NAME`. */
  set(key: string, value: string): boolean;
  kick(player: number): boolean;
  lock(locked: boolean): boolean;
  lead(player: number): boolean;
  /** Asks for `art` events: one now, and one with each change. */
  followArt(): void;
  /** What another device gives as its `token` to take this player over: once, within `ms`. */
  requestPass(): Promise<{ pass: string; ms: number }>;
  /** Call it when the device wakes or its network changes: a dead socket is replaced at once. */
  wake(): void;
  /** Says goodbye, so that the player leaves the map. */
  leave(): void;
  /** Closes with no goodbye, so that the token leads back to the same units. */
  close(): void;
}
export interface Client extends View {}

/** A client that is playing. It rejects with a `ConnectionError`. */
export function connect(address: string, options?: Options): Promise<Client>;
/** The host's public rooms. */
export function listRooms(address: string, options?: Options): Promise<Listing[]>;

/** A message of the protocol, without its frame's header. */
export interface Message { type: string; [field: string]: any }
export function encode(message: Message): Uint8Array;
/** Nothing, for an opcode that it does not know. It throws if the fields run out. */
export function decode(bytes: Uint8Array): Message | undefined;
