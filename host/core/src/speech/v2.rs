//! Version 2. Its client numbers its commands, and is told how far the host has got.

use mordant_protocol::{Entry, Roster, Seen, ToClient, ToHost, Token};
use mordant_sim::{Command, Event, PlayerId, Stage, Tick, World};

use super::Scene;
use crate::views::Change;

/// What every client is told of a tick, before anything else.
#[derive(Debug, Default)]
pub(crate) struct News {
    /// Whether the tick made the world anew.
    pub(crate) is_rebuilt: bool,
    roster: Roster,
    frames: Vec<u8>,
}

impl News {
    /// Takes in the tick that `world` has just run, and says whether there is any.
    pub(crate) fn gather(&mut self, world: &World) -> bool {
        self.frames.clear();
        self.is_rebuilt = world.stage() != Stage::Open && world.events().contains(&Event::Rebuilt);
        if self.is_rebuilt {
            ToClient::Reset.write(&mut self.frames);
        }
        if world.events().iter().any(|event| matches!(event, Event::SettingChanged)) {
            write_settings(world, &mut self.frames);
        }
        let roster = Roster::of(world);
        if roster != self.roster {
            ToClient::Roster(roster.clone()).write(&mut self.frames);
            self.roster = roster;
        }
        !self.frames.is_empty()
    }
}

fn write_settings(world: &World, out: &mut Vec<u8>) {
    let pairs: Vec<_> = world.settings().pairs().collect();
    ToClient::Settings(pairs.iter().map(|(key, value)| (*key, value.as_str())).collect())
        .write(out);
}

#[derive(Debug)]
pub(crate) struct V2 {
    /// The tick of the last message that named one. Absent until the client is welcomed.
    told: Option<Tick>,
    token: Token,
    pub(super) heard: u32,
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

    pub(super) fn greet(&self, player: PlayerId, world: &World, out: &mut Vec<u8>) {
        ToClient::Accepted.write(out);
        let last_command = world.player(player).map_or(0, |player| player.last_command);
        ToClient::Joined { player, tick: world.current_tick(), token: self.token, last_command }
            .write(out);
        write_settings(world, out);
    }

    pub(super) fn tell(&mut self, scene: &Scene<'_>, entries: &mut Vec<u8>, out: &mut Vec<u8>) {
        let Scene { world, sight, news, .. } = scene;
        let now = world.current_tick();
        let told = self.told.unwrap_or(now);
        if self.told.is_some() {
            out.extend_from_slice(&news.frames);
        } else {
            self.greet(sight.player(), world, out);
            if news.roster.stage != Stage::Open {
                ToClient::Roster(news.roster.clone()).write(out);
            }
        }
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
