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
