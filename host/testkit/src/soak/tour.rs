//! `--behaviour explore`: what the bots and the operator do besides playing.

use std::sync::Arc;

use anyhow::{Result, anyhow};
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
    has_kicked: bool,
}

impl Tour {
    /// One of so many ticks, if the soak explores.
    pub(super) fn new(args: &Options, world: &World, ticks: u64) -> Option<Self> {
        args.explores.then(|| {
            let (hints, mut seeds) = (Hints::of(world), Random::new(world.seed().rotate_left(32)));
            let operator = Explorer::new(&hints, seeds.below(u64::MAX));
            Self { hints, seeds, operator, players: Vec::new(), ticks, has_kicked: false }
        })
    }

    /// Does what comes before a tick, of which `done` have run.
    pub(super) fn act(&mut self, host: &mut Host, bots: &mut Bots, done: u64, now_ms: u64) {
        let core = host.core();
        bots.act_unless(now_ms, |number, client| {
            while self.players.len() <= number {
                self.players.push(Explorer::new(&self.hints, self.seeds.below(u64::MAX)));
            }
            let room = client.view().player().and_then(|player| core.room_of(player));
            self.players[number].play(client, room.map_or(core.world(), |it| it.world), now_ms)
        });
        let (mut inputs, chosen) = (Vec::new(), self.seeds.below(core.rooms().count() as u64));
        for (number, room) in (0..).zip(core.rooms()) {
            let command = (number == chosen).then(|| self.operator.operate(room.world, now_ms));
            let all = self.endings(room.world, done).chain(command.flatten());
            inputs.extend(all.map(|input| (room.name.to_owned(), input)));
        }
        inputs.into_iter().for_each(|(room, input)| _ = host.core_mut().submit_to(&room, input));
    }

    /// Has a player leave, and a match end.
    fn endings(&mut self, world: &World, done: u64) -> impl Iterator<Item = Input> + use<> {
        let percent = 100 * done / self.ticks;
        let is_late = percent >= 85 && world.stage().is_playing() && world.present_count() > 0;
        let is_first = is_late && !std::mem::replace(&mut self.has_kicked, true);
        let is_in_lobby = done == LOBBY_TICKS
            && world.stage() == Stage::Lobby
            && world.present_count() > world.settings().min_players as usize;
        let kicks = is_first || is_in_lobby && world.has_hook("on_lobby_left");
        let last = kicks.then(|| world.present_players().last()).flatten();
        let kick = last.map(|it| Input::Kick(it.id, "to see a player leave".into()));
        let end = (percent >= 95 && world.stage() == Stage::Running).then_some(Input::EndMatch);
        kick.into_iter().chain(end)
    }

    /// Runs `on_check` in each room, if it is time to.
    pub(super) fn check(&self, host: &Host, done: u64) -> Result<()> {
        let is_due = done.is_multiple_of(CHECK_TICKS) || done == self.ticks;
        let mut rooms = host.core().rooms().filter(|it| is_due && it.world.has_hook("on_check"));
        rooms.try_for_each(|it| it.world.audit().map_err(|why| anyhow!("at tick {done}: {why}")))
    }
}
