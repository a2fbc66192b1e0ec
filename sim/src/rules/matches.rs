//! A match's life: its lobby, its start, its end; and the settings, which wait on it.

use std::sync::Arc;

use super::ctx::{Ctx, Outcome};
use super::placement::{spawn_units, start_of};
use crate::model::{
    Audience, Event, Hook, MatchResult, Message, Place, Player, PlayerId, Pos, Presence, Refusal,
    SettingError, Settings, Spawn, Stage, Task, Value,
};
use crate::nav::Paths;
use crate::store::{Region, Store};

/// What a map calls the places at which a match's players start.
const START: &str = "start";

/// After a start that failed, the note of when the next may come by itself, and how long that is.
const NEXT_START: &str = "next start";
const RETRY_MS: u64 = 5_000;

/// The note that the script wants the match to start.
pub(super) const START_ASKED: &str = "start asked";

impl Ctx {
    pub(super) fn expect_stage(&self, stage: Stage) -> Outcome {
        if self.store.globals.stage == stage { Ok(()) } else { Err(Refusal::WrongStage) }
    }

    fn enter(&mut self, stage: Stage) {
        (self.store.globals.stage, self.store.globals.stage_ms) =
            (stage, self.store.globals.now_ms);
    }

    /// Checks that the armies of so many players will fit, once the match starts.
    pub(super) fn check_armies(
        &self,
        settings: &Settings,
        players: usize,
    ) -> Result<(), SettingError> {
        let is_by_foot = self.store.rules().places_by_foot && settings.spawn != Spawn::Anywhere;
        let spawn_slots = match self.store.first_map() {
            Some(_) if is_by_foot => {
                slots_in_reach(&self.store, settings, players.max(settings.min_players as usize))
            }
            Some(_) => self.store.space().spawn_slots(settings.unit_size),
            None => settings.shape.spawn_slots(settings.width, settings.height, settings.unit_size),
        };
        settings.check_room(spawn_slots, players)
    }

    /// The settings with one changed, if the world can take that now.
    pub(crate) fn settings_with(&self, key: &str, value: &str) -> Result<Settings, SettingError> {
        let mut settings = self.store.settings().clone();
        settings.set(key, value)?;
        let (stage, players) = (self.store.globals.stage, self.store.present_count());
        let why_not = match stage {
            Stage::Running | Stage::Ended => Some("cannot change until the match has ended"),
            _ if key == "world.mode" || stage == Stage::Open && !Settings::can_change(key) => {
                Some("cannot change in a world that exists")
            }
            _ if self.store.first_map().is_some() && Settings::MAP_KEYS.contains(&key) => {
                Some("cannot change, because the world is made from a map")
            }
            Stage::Lobby if players > settings.max_players as usize => {
                Some("cannot be less than the number of players in the lobby")
            }
            _ => None,
        };
        why_not.map_or(Ok(()), |why| Err(SettingError::Conflict(format!("{key} {why}"))))?;
        settings.check()?;
        if stage == Stage::Lobby {
            self.check_armies(&settings, players)?;
        }
        Ok(settings)
    }

    pub(super) fn set(&mut self, key: &str, value: &str) -> Outcome {
        let settings = self.settings_with(key, value).or(Err(Refusal::BadSetting))?;
        if settings == *self.store.settings() {
            return Ok(());
        }
        if settings.tick_rate != self.store.settings().tick_rate {
            self.store.globals.carry = 0;
        }
        self.store.put_settings(settings);
        self.events.push(Event::SettingChanged);
        if self.store.globals.stage == Stage::Lobby {
            // Nobody is held to a match other than the one that they were ready for.
            self.unready_everyone();
        }
        Ok(())
    }

    /// Starts a match whose players are ready, and ends one whose players have all gone.
    pub(super) fn referee(&mut self) {
        self.unlock_if_empty();
        match self.store.globals.stage {
            Stage::Lobby => {
                let here =
                    || self.store.present_players().filter(|it| it.presence == Presence::Connected);
                let is_due = self.store.noted(None, NEXT_START) <= Some(self.store.globals.now_ms);
                let are_ready = || {
                    self.store.present_players().any(|it| it.ready && !it.is_a_computer())
                        && here().all(|player| player.ready)
                        && here().count() >= self.store.settings().min_players as usize
                };
                if is_due && (self.store.noted(None, START_ASKED).is_some() || are_ready()) {
                    self.store.put_note(None, START_ASKED, None);
                    _ = self.start_match();
                }
            }
            Stage::Running if self.store.is_deserted() => _ = self.end_match(&[]),
            _ => {}
        }
    }

    pub(super) fn start_match(&mut self) -> Outcome {
        self.expect_stage(Stage::Lobby)?;
        let players = self.player_ids(|player| player.presence == Presence::Connected);
        if players.is_empty() {
            return Err(Refusal::UnknownPlayer);
        }
        self.attempt(|cx| cx.set_up_match(&players)).inspect_err(|why| {
            let why = match self.last_failure().filter(|_| *why == Refusal::HookFailed) {
                Some(error) => error.to_string(),
                None => why.to_string(),
            };
            let notice = Message::Notice(format!("The match could not start: {why}").into());
            self.events.push(Event::Told(Audience::All, notice.into()));
            self.unready_everyone();
            self.store.put_note(None, NEXT_START, Some(self.store.globals.now_ms + RETRY_MS));
        })
    }

    fn set_up_match(&mut self, players: &[PlayerId]) -> Outcome {
        self.remake();
        self.enter(Stage::Running);
        self.store.globals.matches += 1;
        self.events.push(Event::MatchStarted);
        // The armies come before `on_start`, which could else take the room that they were promised.
        let is_random = self.store.settings().spawn == Spawn::Anywhere;
        for &id in players {
            let start = start_in_match(&mut self.store, id);
            let placed = self.all_or_nothing(|store| {
                let units = spawn_units(store, id, start, is_random)?;
                store.put_player(
                    id,
                    store.player(id).map(|it| Player { units, won: false, ..it.clone() }),
                );
                Ok(())
            });
            // Room that is counted in a straight line is always there.
            placed
                .or_else(|why| if self.store.rules().places_by_foot { Err(why) } else { Ok(()) })?;
        }
        self.start_script()?;
        for &id in players {
            if self.store.player(id).is_some() {
                self.apart(|cx| cx.call_whole(Hook::PlayerJoined, || [id.into()]))?;
            }
        }
        self.apart(|cx| cx.call(Hook::MatchStart, || []))
    }

    pub(super) fn unready_everyone(&mut self) {
        for id in self.player_ids(|player| player.ready && !player.is_a_computer()) {
            self.store.edit_player(id, |player| player.ready = false);
        }
    }

    pub(super) fn end_match(&mut self, winners: &[PlayerId]) -> Outcome {
        self.expect_stage(Stage::Running)?;
        self.enter(Stage::Ended);
        let winners = self.player_ids(|player| winners.contains(&player.id));
        winners.iter().for_each(|id| self.store.edit_player(*id, |player| player.won = true));
        let names = winners.iter().filter_map(|id| Some(self.store.player(*id)?.label())).collect();
        let (number, tick) = (self.store.globals.matches, self.store.globals.tick);
        let list = Value::from_iter(winners.iter().copied());
        self.events.push(Event::MatchEnded(Arc::new(MatchResult { number, tick, winners, names })));
        _ = self.apart(|cx| cx.call(Hook::MatchEnd, || [list]));
        Ok(())
    }

    pub(super) fn return_to_lobby(&mut self) -> Outcome {
        self.expect_stage(Stage::Ended)?;
        self.remake();
        self.enter(Stage::Lobby);
        let players = self.player_ids(|_| self.has(Hook::LobbyJoined));
        _ = self.start_script();
        players.into_iter().for_each(|id| self.defer(Task::LobbyJoined(id)));
        Ok(())
    }

    /// Makes the world anew. Before a match, those who are not connected leave.
    fn remake(&mut self) {
        let is_lobby = self.store.globals.stage == Stage::Lobby;
        if is_lobby {
            for id in self.player_ids(|player| player.presence != Presence::Connected) {
                _ = self.call_whole(Hook::LobbyLeft, || [id.into()]);
                self.remove_player(id, false);
            }
        }
        self.store.rebuild(is_lobby && self.store.rules().scripts_lobbies);
        self.paths = Paths::default();
        (self.store.globals.started, self.store.globals.start_failed) = (false, false);
        self.events.push(Event::Rebuilt);
    }
}

/// Where a player's army starts: at the map's next `start`, if it has one for each, or else evenly
/// round a rectangle halfway between the middle and the edge.
pub(crate) fn start_in_match(store: &mut Store, player: PlayerId) -> Pos {
    if store.settings().spawn != Spawn::Map {
        return start_of(store, None);
    }
    let rank = store.present_players().position(|it| it.id == player).unwrap_or(0);
    start_at_rank(store, rank, store.present_count(), store.settings().unit_size)
}

fn start_at_rank(store: &Store, rank: usize, players: usize, size: u8) -> Pos {
    let starts: Vec<&Place> =
        store.map().places().iter().filter(|it| it.is_called(START)).collect();
    if starts.len() >= players.max(1) {
        return starts[rank].area.middle();
    }
    // In 256ths of a side, from the bottom-left corner.
    let round = (rank * 1024 / players.max(1)) as u32;
    let along = round % 256;
    let (x, y) =
        [(along, 0), (256, along), (256 - along, 256), (0, 256 - along)][round as usize / 256];
    let scale = |part: u32, side: u16| ((128 + part) * u32::from(side) / 512) as u16;
    let start =
        Pos::new(scale(x, store.map().bounds().width()), scale(y, store.map().bounds().height()));
    let region = store.rules().places_by_foot.then(|| store.main_region(size)).flatten();
    region.and_then(|region| region.nearest(store.space(), start)).unwrap_or(start)
}

/// The room that a map has for so many players, if each has as little as the worst off: what can be
/// walked to from their start, shared with those who start there too.
fn slots_in_reach(store: &Store, settings: &Settings, players: usize) -> u64 {
    let (space, size) = (store.space(), settings.unit_size);
    let start = |rank| {
        if let Spawn::At(pos) = settings.spawn {
            pos
        } else {
            start_at_rank(store, rank, players, size)
        }
    };
    let seeds = (0..players).map(|rank| space.nearest_ground(start(rank), size));
    let Some(mut seeds) = seeds.collect::<Option<Vec<_>>>() else { return 0 };
    let (mut seen, mut least) = (Region::empty(space, size), u64::MAX);
    while let Some(&seed) = seeds.first() {
        let (slots, before) = (seen.flood(space, seed), seeds.len());
        seeds.retain(|seed| !seen.contains(space, *seed));
        least = least.min(slots * players as u64 / (before - seeds.len()) as u64);
    }
    least
}
