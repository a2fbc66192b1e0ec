//! Version 2. Its client numbers its commands, and is told how far the host has got.

use mordant_protocol::{Entry, Seen, ToClient, ToHost, Token};
use mordant_sim::{Command, Tick};

use super::Scene;
use crate::core::views::Change;

#[derive(Debug)]
pub(in crate::core) struct V2 {
    /// The tick of the last message that named one. Absent until the client is welcomed.
    told: Option<Tick>,
    token: Token,
    heard: u32,
    acknowledged: u32,
}

impl V2 {
    pub(super) fn new(token: Token) -> Self {
        Self { told: None, token, heard: 0, acknowledged: 0 }
    }

    #[inline]
    pub(super) fn hear(&mut self, message: ToHost<'_>) -> Option<(u32, Command)> {
        match message {
            ToHost::Command { number, command } if number > self.heard => {
                self.heard = number;
                Some((number, command?))
            }
            _ => None,
        }
    }

    pub(super) fn tell(&mut self, scene: &Scene<'_>, entries: &mut Vec<u8>, out: &mut Vec<u8>) {
        let Scene { world, sight, .. } = scene;
        let now = world.current_tick();
        let told = self.told.unwrap_or_else(|| {
            ToClient::Accepted.write(out);
            let (player, token) = (sight.player(), self.token);
            let last_command = world.player(player).map_or(0, |player| player.last_command);
            ToClient::Joined { player, tick: now, token, last_command }.write(out);
            let pairs: Vec<_> = world.settings().pairs().collect();
            let pairs = pairs.iter().map(|(key, value)| (*key, value.as_str()));
            ToClient::Settings(pairs.collect()).write(out);
            now
        });
        for &at in sight.chunks() {
            let chunk = world.map().chunk(at).expect("views keep to the map").clone();
            ToClient::Chunk { at, chunk }.write(out);
        }

        entries.clear();
        for &pos in sight.tiles() {
            Entry::Tile(pos, world.map().get(pos).expect("it has just changed")).write(entries);
        }
        sight.gone().iter().for_each(|id| Entry::Gone(*id).write(entries));
        for (unit, known) in sight.shown() {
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
        if self.acknowledged < self.heard {
            self.acknowledged = self.heard;
            Entry::Ack(self.heard).write(entries);
        }
        if !entries.is_empty() || self.told.is_none() {
            ToClient::Update { ticks: now.0 - told.0, entries }.write(out);
            self.told = Some(now);
        }
    }
}
