//! The fixed limits of a world, each with its reason.

/// Ids and counters stay below this, so that they are exact in JSON and JavaScript.
pub const ID_END: u64 = 1 << 53;

/// The longest side of a map, in tiles. The grids of the largest map take about 130 MB.
pub const MAP_SIDE: u16 = 4096;

/// The longest side of a unit's footprint, in tiles. A search for units looks this far around.
pub const UNIT_SIDE: u8 = 4;

/// Units in one world: four times the largest crowd that a tick can move in time.
pub const UNITS: usize = 1 << 20;

/// Players in one world, those who are away included. Each takes about 200 bytes.
pub const PLAYERS: usize = 1 << 20;

/// The longest name of a player, in characters. It has to fit over a unit.
pub const NAME_CHARS: usize = 32;

/// How late a step may arrive without costing an honest player the next one. One tick is added
/// to it, as a step also waits for its tick: that makes 200 ms at 20 ticks a second.
pub const LATE_STEP_MS: u64 = 150;

/// The least grace that a step gets, whatever the tick rate.
pub const STEP_GRACE_MS: u64 = 200;

/// Players in one match. Each is told of all the others.
pub const MATCH_PLAYERS: u32 = 1024;

/// The units that one command can order. A client splits a larger army.
pub const GROUP_UNITS: usize = 4096;

/// The orders that a unit can have waiting: more clicks than anyone plans ahead.
pub const QUEUED_ORDERS: usize = 32;

/// The longest range of an attack, and of the search for a target, in tiles.
pub const ATTACK_RANGE: u8 = 32;

/// Goals that units are walking to at one time. A unit with another waits for its turn.
pub const SEARCHES: usize = 16_384;

/// The places that one search goes round because other units or the script keep them shut. With
/// more, its units give up.
pub(crate) const AVOIDED_PLACES: usize = 1024;

/// The work that those searches may have done together, which is enough to cover the largest map.
/// It keeps their memory under 400 MB, and restoring them under a second.
pub const SEARCH_WORK: u64 = 48 << 20;

/// The commands that may wait for one player, or for the operator: four ticks of a flood.
pub const WAITING_COMMANDS: usize = 128;

/// The bytes of those: 32 full frames.
pub(crate) const WAITING_BYTES: usize = 128 << 10;

/// The bytes of all work that waits, past which each player has a 32nd of those two limits.
pub(crate) const BACKLOG_BYTES: usize = 64 << 20;

/// While this many hooks wait, one that would set off more fails. They take about 30 MB.
pub(crate) const WAITING_HOOKS: usize = 1 << 18;

/// The deaths, joins and departures whose failed hooks are kept for the next reload. Half of
/// these places are for the deaths of players' units alone, so that nothing else can take them all.
pub(crate) const PARKED_HOOKS: usize = 1 << 18;

/// The longest chat line, in characters: several lines on a screen.
pub const CHAT_CHARS: usize = 500;

/// Chat lines that a player may send at once, before `chat.wait_ms` holds them back.
pub const CHAT_BURST: u64 = 5;

/// The longest key or name that a script or client makes up, in bytes.
pub const KEY_BYTES: usize = 256;

/// The largest value that is stored or sent, counting 8 bytes for each item and the bytes of its
/// text. More belongs under several keys.
pub const VALUE_BYTES: usize = 256 << 10;

/// How deep lists and maps may nest. Every walk over a value is recursive.
pub const VALUE_DEPTH: usize = 16;

/// The rows of a score table, status panel or menu: more than a screen holds.
pub const PANEL_ROWS: usize = 100;

/// The text of all those rows. Each player who joins is sent the score table.
pub const PANEL_BYTES: usize = 16 << 10;

/// A notice, or one text on a screen, is cut here: it can quote a whole chat line.
pub(crate) const TEXT_CHARS: usize = 2 * CHAT_CHARS;

/// The elements on one player's screen, and as many again on everyone's: more than a screen holds.
pub const ELEMENTS: usize = 64;

/// The tiles of one highlight: a square of 32.
pub(crate) const HIGHLIGHTED_TILES: usize = 1024;

/// A unit's label is cut here. It is sent with the unit, whenever that comes into view.
pub const LABEL_CHARS: usize = 64;

/// The named places of a map.
pub const PLACES: usize = 65_536;

/// The files of one script.
pub const SCRIPT_FILES: usize = 256;

/// The bytes of all those files: some 100,000 lines. Every snapshot holds them.
pub const SCRIPT_BYTES: usize = 4 << 20;

/// The farthest that a unit sees, in tiles: more than a screen shows.
pub const VIEW_RANGE: u16 = 256;

/// The players and teams to which one hidden unit is revealed: as many as a match holds.
pub(crate) const REVEALS: usize = 1024;

/// The zones of one host. Each room holds their names.
pub const ZONES: usize = 4096;

/// The leaderboards of one host. Each room holds the best of each.
pub const BOARDS: usize = 256;

/// The best of a leaderboard, of whom a room knows: the rows of a score table.
pub const TOP_SCORES: usize = PANEL_ROWS;

/// The options that a game adds to its lobby, and the values of each: more than a screen holds.
pub(crate) const OPTIONS: usize = 64;

/// The players whom a room's leaders have thrown out, and whom it remembers: the newest.
pub(crate) const BANS: usize = 256;

/// The components and resources of a game in Rust. Removing a unit looks through them all.
pub(crate) const COMPONENTS: usize = 256;

/// The components that are sent to clients, and the size of each, counted as [`VALUE_BYTES`] is. All of a
/// unit's then fit one value.
pub(crate) const SENT_COMPONENTS: usize = 64;
/// See [`SENT_COMPONENTS`].
pub(crate) const SENT_BYTES: usize = 4000;

/// The size of a resource, counted so: a number for each tile of a map of 2,048 × 2,048, twice over.
pub(crate) const RESOURCE_BYTES: usize = 64 << 20;

/// The name of a game in Rust, or of anything that it declares, in bytes.
pub(crate) const GAME_NAME_BYTES: usize = 64;
