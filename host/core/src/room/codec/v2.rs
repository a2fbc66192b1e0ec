//! Version 2. Its client numbers its commands, and is told how far the host has got.

use mordant_protocol::{Entry, Seen, ToClient, ToHost, Token};
use mordant_sim::{Command, PlayerId, Stage, Tick, World};

use super::context::{Broadcast, UpdateContext, write_settings};
use crate::room::views::Change;

#[derive(Debug)]
pub(in crate::room) struct V2 {
    /// The tick of the last message that named one. Absent until the client is welcomed.
    told: Option<Tick>,
    token: Token,
    /// The numbers of the last command that has come, that the world is done with, and that the
    /// client has been told of.
    pub(super) received: u32,
    pub(super) answered: u32,
    acknowledged: u32,
}

impl V2 {
    pub(super) fn new(token: Token) -> Self {
        Self { told: None, token, received: 0, answered: 0, acknowledged: 0 }
    }

    #[inline]
    pub(super) fn decode(&mut self, message: ToHost<'_>) -> Option<(u32, Command)> {
        match message {
            ToHost::Command { number, command } if number > self.received => {
                self.received = number;
                Some((number, command?))
            }
            _ => None,
        }
    }

    pub(super) fn greet(
        &self,
        player: PlayerId,
        world: &World,
        broadcast: &Broadcast,
        out: &mut Vec<u8>,
    ) {
        ToClient::Accepted.write(out);
        let last_command = world.player(player).map_or(0, |player| player.last_command);
        ToClient::Joined { player, tick: world.current_tick(), token: self.token, last_command }
            .write(out);
        write_settings(world, out);
        if broadcast.waiting_for.is_some() {
            ToClient::Waiting(broadcast.waiting_for).write(out);
        }
    }

    pub(super) fn write_update(
        &mut self,
        context: &UpdateContext<'_>,
        entries: &mut Vec<u8>,
        out: &mut Vec<u8>,
    ) {
        let UpdateContext { world, delta, broadcast, .. } = context;
        let now = world.current_tick();
        let told = self.told.unwrap_or(now);
        if self.told.is_some() {
            out.extend_from_slice(&broadcast.frames);
        } else {
            self.greet(delta.player(), world, broadcast, out);
            if broadcast.roster.stage != Stage::Open {
                ToClient::Roster(broadcast.roster.clone()).write(out);
            }
        }
        for &at in delta.chunks() {
            let chunk = world.map().chunk(at).expect("views keep to the map").clone();
            ToClient::Chunk { at, chunk }.write(out);
        }

        entries.clear();
        for &pos in delta.tiles() {
            Entry::Tile(pos, world.map().get(pos).expect("it has just changed")).write(entries);
        }
        delta.gone().iter().for_each(|id| Entry::Gone(*id).write(entries));
        for (unit, known) in delta.shown() {
            match unit.change {
                Change::Turned if known => Entry::Turned(unit.id, unit.facing),
                Change::Stepped if known => Entry::Stepped(unit.id, unit.facing),
                Change::Moved if known => Entry::Moved(unit.id, unit.area.min, unit.facing),
                _ => {
                    Entry::Unit(Seen::in_world(&world.unit(unit.id).expect("it is in view"), world))
                }
            }
            .write(entries);
        }
        if self.acknowledged < self.answered {
            self.acknowledged = self.answered;
            Entry::Ack(self.answered).write(entries);
        }
        if !entries.is_empty() || self.told.is_none() {
            ToClient::Update { ticks: now.0 - told.0, entries }.write(out);
            self.told = Some(now);
        }
    }
}
