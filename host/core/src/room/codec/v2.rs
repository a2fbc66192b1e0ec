//! Version 2. Its client numbers its commands, and is told how far the host has got.

use mordant_protocol::{Entry, Roster, Seen, ToClient, ToHost, Token};
use mordant_sim::{Command, PlayerId, Tick, World};

use super::context::{Broadcast, UpdateContext, write_settings};
use super::outcomes::Outcomes;
use crate::limits::TRANSFER_GAP;
use crate::room::views::Change;

/// Whether a command that was given for one room still counts in the next.
pub(in crate::room) fn needs_no_place(command: &Command) -> bool {
    matches!(command, Command::Chat(..) | Command::Message(_) | Command::Action(_))
}

#[derive(Debug)]
pub(in crate::room) struct V2 {
    /// The tick of the last message that named one. Absent until the client is welcomed.
    told: Option<Tick>,
    token: Token,
    /// The number of the last command that has come.
    received: u32,
    pub(super) progress: Progress,
    /// What the client has been told of that.
    acknowledged: Progress,
    pub(super) outcomes: Outcomes,
    /// The numbers that were skipped when it last changed rooms, and have not come since.
    skipped: std::ops::Range<u32>,
    /// The last that it was sent with secret teams. Another just like it would tell that one has changed.
    secret_roster: Option<Box<Roster>>,
}

/// How far the world has got with a client's commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::room) struct Progress {
    /// All are answered up to this number.
    all: u32,
    /// Steps and turns never wait, so they may be answered up to a later one.
    pub(in crate::room) moves: u32,
}

impl Progress {
    /// Appends the entries for a client that has been told of `before`.
    #[inline]
    pub(in crate::room) fn write(self, before: Self, entries: &mut Vec<u8>) {
        if self.all > before.all {
            Entry::Ack(self.all).write(entries);
        }
        if self.moves > self.all.max(before.moves) {
            Entry::MovesAck(self.moves).write(entries);
        }
    }
}

impl V2 {
    pub(super) fn new(token: Token) -> Self {
        Self {
            told: None,
            token,
            received: 0,
            progress: Progress::default(),
            acknowledged: Progress::default(),
            outcomes: Outcomes::default(),
            skipped: 0..0,
            secret_roster: None,
        }
    }

    /// Has the client welcomed anew, in another room. It is told to number its commands from past a
    /// gap, so that those which it gave for the old room are known when they come.
    pub(super) fn change_rooms(&mut self) {
        if self.told.take().is_some() {
            let first = if self.skipped.end > self.received {
                self.skipped.start
            } else {
                self.received.saturating_add(1)
            };
            self.received = self.received.saturating_add(TRANSFER_GAP).min(u32::MAX - 1);
            self.skipped = first..self.received + 1;
            self.progress = Progress { all: self.received, moves: self.received };
            (self.acknowledged, self.outcomes) = (self.progress, Outcomes::default());
        }
    }

    pub(super) fn welcome_replica(&mut self, now: Tick) {
        self.told = Some(now);
    }

    #[inline]
    pub(super) fn answer(&mut self, first_waiting: Option<u32>) {
        let all = first_waiting.map_or(self.received, |first| self.received.min(first - 1));
        self.progress = Progress { all, moves: self.received };
    }

    #[inline]
    pub(super) fn decode(&mut self, message: ToHost<'_>) -> Option<(u32, Command)> {
        match message {
            ToHost::Command { number, command } if number > self.received => {
                self.received = number;
                Some((number, command?))
            }
            ToHost::Command { number, command } if self.skipped.contains(&number) => {
                self.skipped.start = number + 1;
                Some((0, command.filter(needs_no_place)?))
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
        let has_moved = self.skipped.end > 0;
        if has_moved { ToClient::Reset } else { ToClient::Accepted }.write(out);
        let last_command = world.player(player).map_or(0, |player| player.last_command);
        let last_command = last_command.max(self.skipped.end.saturating_sub(1));
        ToClient::Joined { player, tick: world.current_tick(), token: self.token, last_command }
            .write(out);
        write_settings(world, out);
        world.room().into_iter().for_each(|room| ToClient::Room(&room.name).write(out));
        if has_moved || broadcast.waiting_for.is_some() {
            ToClient::Waiting(broadcast.waiting_for).write(out);
        }
    }

    #[inline]
    pub(super) fn write_update(&mut self, context: &UpdateContext<'_>, out: &mut Vec<u8>) {
        let UpdateContext { world, delta, broadcast, .. } = context;
        let now = world.current_tick();
        if self.told.is_none() || broadcast.has_secret_news || !broadcast.frames.is_empty() {
            self.write_broadcast(context, out);
        }
        for (at, chunk) in delta.chunks() {
            ToClient::Chunk { at: *at, chunk: chunk.clone() }.write(out);
        }
        let is_written = ToClient::write_update(
            now.0 - self.told.unwrap_or(now).0,
            self.told.is_none(),
            out,
            |out| {
                self.outcomes.write(context, out);
                for &pos in delta.tiles() {
                    Entry::Tile(pos, world.map().get(pos).expect("views keep to the map"))
                        .write(out);
                }
                delta.gone().iter().for_each(|id| Entry::Gone(*id).write(out));
                for (unit, is_known, details) in delta.shown() {
                    match unit.change {
                        Change::Stepped if is_known => {
                            Entry::Stepped(unit.id, unit.facing).write(out)
                        }
                        Change::Turned if is_known => {
                            Entry::Turned(unit.id, unit.facing).write(out)
                        }
                        Change::Moved if is_known => {
                            Entry::Moved(unit.id, unit.area.min, unit.facing).write(out)
                        }
                        _ => {
                            Seen::write_place(unit.id, unit.area.min, unit.facing, out);
                            out.extend_from_slice(details(world));
                        }
                    }
                }
                self.progress.write(std::mem::replace(&mut self.acknowledged, self.progress), out);
            },
        );
        if is_written {
            self.told = Some(now);
        }
    }

    /// With the greeting, if it has had none.
    #[cold]
    fn write_broadcast(&mut self, context: &UpdateContext<'_>, out: &mut Vec<u8>) {
        let UpdateContext { world, delta, broadcast, .. } = context;
        let secret = broadcast.secret_roster(delta.player(), world).map(Box::new);
        let roster = if self.told.is_some() {
            out.extend_from_slice(&broadcast.frames);
            secret.as_deref().filter(|_| secret != self.secret_roster)
        } else {
            self.greet(delta.player(), world, broadcast, out);
            let is_news = self.skipped.end > 0 || broadcast.roster != Roster::default();
            is_news.then(|| secret.as_deref().unwrap_or(&broadcast.roster))
        };
        roster.into_iter().for_each(|roster| ToClient::Roster(roster.clone()).write(out));
        self.secret_roster = secret;
    }
}
