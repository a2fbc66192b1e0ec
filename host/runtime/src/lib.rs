//! A running host: the core wired to transports and a world file, with its pacing, its bots, its
//! settings and the game's files.
//!
//! This is a part of `mordant-host`, which exports what is promised of it.

pub mod art;
mod bots;
mod config;
mod desync;
mod error;
mod flags;
mod host;
mod map_file;
mod open;
mod pacer;
mod pictures;
mod stopwatch;
mod text_file;
mod tick_times;
mod tickets;
mod upgrade;

pub use crate::bots::{Bots, Layout};
pub use crate::config::{ClusterSettings, Config, ConfigError, GameScript, ScriptFiles, endpoint};
pub use crate::desync::save_desync;
pub use crate::error::HostError;
pub use crate::flags::{arguments, game, set_game};
pub use crate::host::Host;
pub use crate::map_file::read_map;
pub use crate::open::utc_s;
pub use crate::pacer::{Beat, Pacer};
pub use crate::text_file::without_bom;
pub use crate::tick_times::TickTimes;
