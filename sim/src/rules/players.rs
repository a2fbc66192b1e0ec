//! Players coming and going.

use std::sync::Arc;

use smallvec::SmallVec;

use super::ctx::{Ctx, Outcome};
use super::units::{new_unit, remove_unit};
use crate::model::limits::{self, ID_END};
use crate::model::{
    Event, Holder, Hook, Join, Player, PlayerId, Pos, Presence, Rect, Refusal, Spawn, Stage,
    Tenure, Unit, UnitId, is_a_guests_label, is_good_name,
};
use crate::store::Store;

/// Random tiles to try before settling for the one nearest to the last. Settling at once would
/// line players up along walls.
const RANDOM_TRIES: usize = 16;

/// The least that players get to come back after a restart, which is no fault of theirs.
const RESTART_GRACE_MS: u32 = 30_000;

impl Ctx {
    pub(super) fn join(&mut self, join: &Join) -> Outcome {
        if !(self.store.globals.next_player.0..ID_END).contains(&join.player.0) {
            return Err(Refusal::BadId);
        }
        if !is_good_name(&join.name) || is_a_guests_label(&join.name) {
            return Err(Refusal::BadName);
        }
        if self.store.player_named(&join.name).is_some() {
            return Err(Refusal::NameTaken);
        }
        if self.store.player_count() >= limits::PLAYERS {
            return Err(Refusal::Full);
        }
        let is_open = self.store.globals.stage == Stage::Open;
        if is_open { self.afford_a_join() } else { self.admit_to_lobby() }?;
        self.all_or_nothing(|store| {
            let start = is_open.then(|| start_of(store, join.within));
            let units = start.map(|start| spawn_units(store, join.player, start)).transpose()?;
            let player = Player {
                id: join.player,
                name: join.name.trim().into(),
                presence: Presence::Connected,
                // A match keeps nobody for good.
                tenure: if !is_open && join.tenure == Tenure::Lasting {
                    Tenure::Grace
                } else {
                    join.tenure
                },
                last_command: 0,
                is_bot: join.is_bot,
                ready: false,
                team: 0,
                watching: false,
                won: false,
                chat_due_ms: 0,
                units: units.unwrap_or_default(),
            };
            store.globals.next_player = PlayerId(join.player.0 + 1);
            store.put_player(join.player, Some(player));
            Ok(())
        })?;
        self.arrive(join.player);
        Ok(())
    }

    pub(super) fn leave(&mut self, id: PlayerId) -> Outcome {
        if self.known(id)?.presence == Presence::Away {
            return Err(Refusal::NotConnected);
        }
        self.depart(id);
        Ok(())
    }

    pub(super) fn kick(&mut self, id: PlayerId, reason: Arc<str>) -> Outcome {
        if self.known(id)?.presence != Presence::Away {
            self.events.push(Event::Kicked(id, reason));
        }
        self.leave(id)
    }

    pub(crate) fn forget(&mut self, id: PlayerId) -> Outcome {
        if self.known(id)?.presence != Presence::Away {
            return Err(Refusal::NotAway);
        }
        erase_player(&mut self.store, id);
        self.events.push(Event::Left(id));
        Ok(())
    }

    pub(super) fn lose(&mut self, id: PlayerId) -> Outcome {
        self.drop_for(id, self.store.settings().grace_ms)
    }

    fn drop_for(&mut self, id: PlayerId, grace_ms: u32) -> Outcome {
        let player = self.known(id)?;
        if player.presence != Presence::Connected {
            return Err(Refusal::NotConnected);
        }
        if player.tenure == Tenure::Connection {
            self.depart(id);
        } else {
            let until_ms = self.store.globals.now_ms + u64::from(grace_ms);
            self.store.edit_player(id, |player| {
                (player.presence, player.ready) = (Presence::Dropped { until_ms }, false);
            });
            self.events.push(Event::Dropped(id));
        }
        Ok(())
    }

    pub(super) fn lose_everyone(&mut self) -> Outcome {
        for id in self.player_ids(|player| player.presence == Presence::Connected) {
            // An `on_player_left` may have had them kicked meanwhile.
            _ = self.drop_for(id, self.store.settings().grace_ms.max(RESTART_GRACE_MS));
        }
        Ok(())
    }

    /// Leaves out those who are away.
    pub(super) fn player_ids(&self, wanted: impl Fn(&Player) -> bool) -> Vec<PlayerId> {
        self.store.present_players().filter(|it| wanted(it)).map(|it| it.id).collect()
    }

    pub(super) fn readmit(&mut self, id: PlayerId) -> Outcome {
        let presence = self.known(id)?.presence;
        match presence {
            Presence::Connected => return Err(Refusal::AlreadyConnected),
            Presence::Dropped { .. } => {}
            Presence::Away => {
                self.afford_a_join()?;
                self.all_or_nothing(|store| {
                    units_of(store, id).into_iter().try_for_each(|unit| put_back(store, unit))
                })?
            }
        }
        self.store.edit_player(id, |player| player.presence = Presence::Connected);
        match presence {
            Presence::Away => self.arrive(id),
            _ => self.events.push(Event::Returned(id)),
        }
        Ok(())
    }

    fn arrive(&mut self, id: PlayerId) {
        self.events.push(Event::Joined(id));
        self.call_for_a_life(Hook::PlayerJoined, || [id.into()]);
    }

    /// Takes a player off the map: for good, or until they return.
    pub(super) fn depart(&mut self, id: PlayerId) {
        self.call_for_a_life(Hook::PlayerLeft, || [id.into()]);
        if self.known(id).is_ok_and(|player| player.tenure == Tenure::Lasting) {
            self.store.remove_values(Holder::Screen(Some(id)));
            for unit in units_of(&self.store, id) {
                self.store.put_order_state(unit.id, None);
                self.store.put_unit(unit.id, Some(Unit { on_map: false, ..unit }));
            }
            self.store.edit_player(id, |player| player.presence = Presence::Away);
        } else {
            erase_player(&mut self.store, id);
        }
        self.events.push(Event::Left(id));
    }

    fn known(&self, id: PlayerId) -> Result<&Player, Refusal> {
        self.store.player(id).ok_or(Refusal::UnknownPlayer)
    }

    pub(super) fn all_or_nothing(&mut self, change: impl FnOnce(&mut Store) -> Outcome) -> Outcome {
        let savepoint = self.store.savepoint();
        let outcome = change(&mut self.store);
        match outcome {
            Ok(()) => self.store.keep(savepoint),
            Err(_) => self.store.undo(savepoint),
        }
        outcome
    }
}

fn erase_player(store: &mut Store, id: PlayerId) {
    let units = units_of(store, id);
    store.put_player(id, None);
    store.remove_values(Holder::Player(id));
    store.remove_values(Holder::Screen(Some(id)));
    units.into_iter().for_each(|unit| remove_unit(store, unit));
}

/// Puts a new player's units on the map, as near to `start` as there is room.
pub(super) fn spawn_units(
    store: &mut Store,
    player: PlayerId,
    start: Pos,
) -> Result<SmallVec<[UnitId; 2]>, Refusal> {
    let (size, count) = (store.settings().unit_size, store.settings().units_per_player);
    let place = |_| {
        let at = match store.globals.stage {
            Stage::Open => store.space().nearest_room(start, size),
            _ => store.space().nearest_spawn_slot(start, size),
        };
        let unit = new_unit(store, Some(player), at.ok_or(Refusal::Full)?)?;
        store.put_unit(unit.id, Some(unit));
        Ok(unit.id)
    };
    (0..count).map(place).collect()
}

/// The tile round which a new player's units gather.
pub(crate) fn start_of(store: &mut Store, within: Option<Rect>) -> Pos {
    let bounds = store.map().bounds();
    let area = match (within.filter(|area| area.overlaps(bounds)), store.settings().spawn) {
        (Some(area), _) => area.clip(bounds),
        (None, Spawn::Anywhere) => bounds,
        (None, Spawn::At(pos)) => return pos,
        (None, Spawn::Map) => return store.map().spawn().unwrap_or_default(),
    };
    let mut pos = area.min;
    for _ in 0..RANDOM_TRIES {
        pos = store.globals.random.tile_in(area);
        if store.space().has_room(Rect::square(pos, store.settings().unit_size)) {
            break;
        }
    }
    pos
}

fn units_of(store: &Store, player: PlayerId) -> Vec<Unit> {
    let ids = store.player(player).map_or(&[][..], Player::units);
    ids.iter().filter_map(|id| store.unit(*id)).collect()
}

/// Returns a unit to the map, as near as can be to where it left.
pub(super) fn put_back(store: &mut Store, unit: Unit) -> Outcome {
    let at = match unit.solid {
        true => store.space().nearest_room(unit.pos(), unit.size).ok_or(Refusal::Full)?,
        false => unit.pos(),
    };
    store.put_unit(unit.id, Some(Unit { on_map: true, ..unit.at(at) }));
    Ok(())
}
