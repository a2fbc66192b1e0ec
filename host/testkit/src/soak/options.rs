//! What a soak is asked to do.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use mordant_client::{Behaviour, Client};
use mordant_protocol::{RoomChoice, Version};
use mordant_runtime::{Config, Layout};
use mordant_sim::{Mode, Settings};

/// What to soak, and how. The fields are the flags of `mordant soak`.
#[derive(Debug)]
#[expect(missing_docs)]
pub struct Options {
    pub config: Config,
    pub bots: Option<usize>,
    pub rooms: Option<NonZeroUsize>,
    pub replicas: u16,
    pub key: String,
    pub plant_fault: Option<u64>,
    pub layout: Option<Layout>,
    pub behaviour: Behaviour,
    /// `--behaviour explore`, which is more than the bots' own.
    pub explores: bool,
    pub reload_every: Option<NonZeroU64>,
    pub ticks: Option<u64>,
    pub record: Option<PathBuf>,
    pub protocol: Option<Version>,
    pub connect: Option<String>,
    pub ca: Option<PathBuf>,
    pub password: Option<String>,
}

pub(super) fn bot_count(args: &Options, rules: &Settings) -> usize {
    let each = rules.max_players as usize;
    args.bots.unwrap_or(match args.rooms {
        Some(rooms) => each * rooms.get(),
        None if rules.mode == Mode::Open => 2000,
        None => each,
    })
}

/// The bots that come first. Each opens a room, if there are to be any.
pub(super) fn first_bots(args: &Options, count: usize) -> (usize, RoomChoice) {
    args.rooms.map_or((count, RoomChoice::Usual), |rooms| (rooms.get(), RoomChoice::Public))
}

/// Once those are all in: the room of each of the others.
pub(super) fn later_bots<'a>(
    first: impl Iterator<Item = (usize, &'a Client)>,
    count: usize,
) -> Option<Vec<RoomChoice>> {
    let codes: Vec<_> = first
        .map(|(_, it)| it.view().room().map(|code| RoomChoice::Join(code.into())))
        .collect::<Option<_>>()?;
    Some(codes.iter().cycle().take(count - codes.len()).cloned().collect())
}
