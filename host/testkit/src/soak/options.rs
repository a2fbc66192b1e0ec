//! What a soak is asked to do.

use std::num::NonZeroU64;
use std::path::PathBuf;

use mordant_client::Behaviour;
use mordant_protocol::Version;
use mordant_runtime::{Config, Layout};
use mordant_sim::{Mode, Settings};

/// What to soak, and how. The fields are the flags of `mordant soak`.
#[derive(Debug)]
#[expect(missing_docs)]
pub struct Options {
    pub config: Config,
    pub bots: Option<usize>,
    pub replicas: u16,
    pub key: String,
    pub plant_fault: Option<u64>,
    pub layout: Option<Layout>,
    pub behaviour: Behaviour,
    pub reload_every: Option<NonZeroU64>,
    pub ticks: Option<u64>,
    pub record: Option<PathBuf>,
    pub protocol: Option<Version>,
    pub connect: Option<String>,
    pub ca: Option<PathBuf>,
    pub password: Option<String>,
}

pub(super) fn bot_count(args: &Options, rules: &Settings) -> usize {
    args.bots.unwrap_or(if rules.mode == Mode::Open { 2000 } else { rules.max_players as usize })
}
