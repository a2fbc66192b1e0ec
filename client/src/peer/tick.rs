//! When a peer runs a tick, and on which inputs.

use mordant_protocol::Link;
use mordant_sim::{Event, Input, Join, PlayerId, Presence, Refusal, Tick};

use super::member::DropReason;
use super::state::{Peer, Progress};
use super::wire::{Message, commands_in};

const KEEP_ALIVE_MS: u64 = 250;

/// A peer that is later than this, as after a wait, does not hurry to make up the rest.
const CATCH_UP_US: u64 = 250_000;

impl Peer {
    /// Reads the links, runs a tick if one is due by `world.tick_rate` and all its commands are here, and
    /// writes. Call it in each frame, until it is waiting. It never blocks.
    ///
    /// There is a link to each other peer, in any order that stays the same. Those at the end may come later.
    pub fn tick(&mut self, now_ms: u64, links: &mut [impl Link]) -> Progress {
        for (place, link) in links.iter_mut().take(self.connections.len()).enumerate() {
            self.receive(place, link, now_ms);
        }
        self.watch_the_time(now_ms);
        self.confirm();
        let progress = self.news.pop_front().or_else(|| self.compare_worlds());
        let progress = progress.unwrap_or_else(|| self.advance(now_ms));
        self.connections.iter_mut().zip(links).for_each(|(it, link)| it.flush(link));
        progress
    }

    fn watch_the_time(&mut self, now_ms: u64) {
        self.members.values_mut().for_each(|it| _ = it.heard_ms.get_or_insert(now_ms));
        let is_late = |ms: u64| now_ms.saturating_sub(ms) > self.options.timeout_ms;
        let silent = self.others().filter(|it| it.1.heard_ms.is_some_and(is_late)).map(|it| it.0);
        self.give_up(&Vec::from_iter(silent), DropReason::Silent);
        if now_ms.abs_diff(self.spoke_ms) >= KEEP_ALIVE_MS && self.others().next().is_some() {
            self.spoke_ms = now_ms;
            self.broadcast(&Message::Alive);
        }
    }

    fn advance(&mut self, now_ms: u64) -> Progress {
        let (now_us, next) = (now_ms.saturating_mul(1000), Tick(self.world.current_tick().0 + 1));
        let due_us = self.due_us.unwrap_or(now_us);
        if now_us < due_us {
            return Progress::Waiting(Vec::new());
        }
        if self.members[&self.me].last_turn.0 < next.0 + u64::from(self.options.input_delay) {
            self.send_turn();
        }
        let missing = self.missing(next);
        if !missing.is_empty() {
            return Progress::Waiting(missing);
        }
        self.inputs = self.inputs_of(next);
        for event in self.world.tick(&self.inputs) {
            let Event::Refused { input, why: Refusal::Busy } = event else { continue };
            let join = match &self.inputs[*input] {
                Input::Join(join) => Join::clone(join),
                Input::Return(player) => Join::new(*player),
                _ => continue,
            };
            if self.members[&join.player].last_turn >= next {
                self.joins.push(join);
            }
        }
        self.send_hash();
        let tick_us = 1_000_000 / u64::from(self.world.settings().tick_rate);
        self.due_us = Some(due_us.max(now_us.saturating_sub(CATCH_UP_US)).saturating_add(tick_us));
        Progress::Ticked
    }

    /// One who has dropped has no turn in a tick only once all agree on who has.
    fn missing(&self, tick: Tick) -> Vec<PlayerId> {
        let dropped = self.dropped();
        let needs_accord = dropped.iter().any(|it| self.members[it].last_turn < tick);
        (self.others())
            .filter(|(_, it)| it.last_turn < tick || needs_accord && it.has_dropped != dropped)
            .map(|it| it.0)
            .collect()
    }

    /// Players take it in turns to go first.
    fn inputs_of(&mut self, tick: Tick) -> Vec<Input> {
        let arrival = |join: Join| match self.world.player(join.player) {
            None => Some(join.into()),
            Some(it) => (it.presence != Presence::Connected).then_some(Input::Return(it.id)),
        };
        let mut inputs = Vec::from_iter(self.world.is_due_for_rebuild().then_some(Input::Rebuild));
        inputs.extend(std::mem::take(&mut self.joins).into_iter().filter_map(arrival));
        let count = self.members.len();
        let first = (tick.0 % count as u64) as usize;
        for (&player, member) in self.members.iter().cycle().skip(first).take(count) {
            let commands = member.turn(tick).and_then(commands_in).into_iter().flatten();
            inputs.extend(commands.map(|it| Input::command(player, it)));
            inputs.extend((member.last_turn.0 + 1 == tick.0).then_some(Input::Lost(player)));
        }
        inputs
    }
}
