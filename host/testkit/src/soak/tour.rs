//! `--behaviour explore`: what the bots and the operator do besides playing.

use std::sync::Arc;

use anyhow::{Error, Result};
use mordant_runtime::{Bots, Host};
use mordant_sim::{Input, Random, Stage, World};

use super::options::Options;
use crate::explorer::{Explorer, Hints};

/// `on_check` runs this often, and at the end.
const CHECK_TICKS: u64 = 97;

/// By then all are in the lobby, and none is ready.
const LOBBY_TICKS: u64 = 5;

pub(super) struct Tour {
    hints: Arc<Hints>,
    seeds: Random,
    operator: Explorer,
    /// By the numbers of their bots.
    players: Vec<Explorer>,
    ticks: u64,
}

impl Tour {
    /// One of so many ticks, if the soak explores.
    pub(super) fn new(args: &Options, world: &World, ticks: u64) -> Option<Self> {
        args.explores.then(|| {
            let (hints, mut seeds) = (Hints::of(world), Random::new(world.seed().rotate_left(32)));
            let operator = Explorer::new(&hints, seeds.below(u64::MAX));
            Self { hints, seeds, operator, players: Vec::new(), ticks }
        })
    }

    /// Does what comes before a tick, of which `done` have run.
    pub(super) fn act(&mut self, host: &mut Host, bots: &mut Bots, done: u64, now_ms: u64) {
        let world = host.world();
        bots.act_unless(now_ms, |number, client| {
            while self.players.len() <= number {
                self.players.push(Explorer::new(&self.hints, self.seeds.below(u64::MAX)));
            }
            self.players[number].play(client, world, now_ms)
        });
        // These end things, so they come late.
        let is_at = |percent: u64| done > 0 && done == self.ticks * percent / 100;
        let has_one_to_spare = world.present_count() > world.settings().min_players as usize;
        let is_in_lobby = done == LOBBY_TICKS && world.stage() == Stage::Lobby && has_one_to_spare;
        let kicks = is_at(90) || is_in_lobby && world.has_hook("on_lobby_left");
        let last = kicks.then(|| world.present_players().last()).flatten();
        let kick = last.map(|it| Input::Kick(it.id, "to see a player leave".into()));
        let end = (is_at(95) && world.stage() == Stage::Running).then_some(Input::EndMatch);
        let inputs = [self.operator.operate(world, now_ms), kick, end];
        inputs.into_iter().flatten().for_each(|input| _ = host.submit(input));
    }

    pub(super) fn check(&self, world: &World, done: u64) -> Result<()> {
        let is_due = done.is_multiple_of(CHECK_TICKS) || done == self.ticks;
        match is_due && world.has_hook("on_check") {
            true => world.audit().map_err(|why| Error::msg(why).context(format!("at tick {done}"))),
            false => Ok(()),
        }
    }
}
