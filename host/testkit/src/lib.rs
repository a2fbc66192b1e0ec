//! What tries a host: `mordant chaos`, `mordant soak`, and the oracles that they judge by.
//!
//! This is a part of `mordant-host`, and has no promised API of its own.

mod audit;
pub mod chaos;
mod explorer;
pub mod soak;
mod twins;

pub use self::twins::compare_twins;
pub use crate::audit::{HeldTiles, Truth};

/// The seed of a trial that was given none.
pub const DEFAULT_SEED: u64 = 1;

/// Where a virtual clock starts: noon on 1 January 2024, UTC.
pub const START_UTC_S: u64 = 1_704_110_400;
