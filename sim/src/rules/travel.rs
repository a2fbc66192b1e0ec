//! A player leaves for another room with all that is theirs, or comes from one.
//!
//! Their own units are those that they have in zones. A match or a room with a code lends them
//! others, and keeps their own as luggage.

use std::sync::Arc;

use smol_str::SmolStr;

use super::ctx::{Ctx, Outcome};
use super::placement::{Placer, put_back, start_of};
use super::players::{LEAVING, give_units, units_of};
use super::queue::PARKED_MS;
use super::units::new_unit;
use crate::model::limits::{ID_END, UNIT_SIDE};
use crate::model::{
    Account, Baggage, CarriedUnit, Command, Content, Destination, Event, Given, Holder, Hook, Lane,
    Letter, Player, PlayerId, Pos, Presence, Refusal, Stage, Stored, Task, Tenure, Timer,
    TimerExtras, Transfer, Traveller, Unit, printable,
};
use crate::store::{Store, TimerGroup};

/// The note on a player whose transfer has yet to run.
pub(super) const BOUND: &str = "bound";

/// The note of the tick in which a player came, and in its low bits of their [`Traveller::hops`].
const ARRIVED: &str = "arrived";

/// The rooms in a row that may send a player on in the tick of their arrival. Else two doors that lead
/// to each other would keep them out of every world.
const HOPS: u8 = 4;

/// The bytes of a player's things that are unpacked for one operation.
const BYTES_PER_OP: usize = 4;

impl CarriedUnit {
    fn shift_times(&mut self, shift: impl Fn(u64) -> u64) {
        let (unit, traits) = (&mut self.unit, &mut self.traits);
        let times = [&mut unit.step_due_ms, &mut unit.attack_due_ms];
        let frozen = Some(&mut traits.frozen_until_ms).filter(|ms| (1..ID_END).contains(*ms));
        let wander = traits.wander.as_mut().map(|it| &mut it.due_ms);
        times.into_iter().chain(frozen).chain(wander).for_each(|ms| *ms = shift(*ms));
    }
}

/// A time that counted from 0, in a world's time.
fn from_now(store: &Store, ms: u64) -> u64 {
    store.globals.now_ms.saturating_add(ms).min(ID_END - 1)
}

fn values_on(store: &Store, holder: Holder) -> Vec<(SmolStr, Stored)> {
    store
        .keys(holder)
        .filter_map(|key| Some((key.clone(), store.value(holder, key)?.clone())))
        .collect()
}

impl Ctx {
    pub(super) fn lends_units(&self) -> bool {
        self.store.globals.stage != Stage::Open || self.has_a_code()
    }

    pub(super) fn send(&mut self, to: &str, content: Content) {
        let from = self.store.room().map_or("".into(), |room| room.name.clone());
        self.events.push(Event::Sent(Letter { from, to: to.into(), content }.into()));
    }

    /// Whether a player for whom this world has no lasting place outlasts it.
    pub(super) fn is_kept_by_the_host(&self, id: PlayerId) -> bool {
        let is_kept =
            |it: &Player| it.tenure == Tenure::Grace && (self.has_a_code() || !it.name.is_empty());
        self.store.room().is_some() && self.store.player(id).is_some_and(is_kept)
    }

    pub(super) fn give_to_the_host(&mut self, id: PlayerId) {
        let traveller = Traveller { presence: Presence::Away, ..self.pack(id) };
        self.send("", Content::Keep(traveller.into()));
    }

    /// Takes a player who exists out of the world.
    pub(super) fn pack(&mut self, id: PlayerId) -> Traveller {
        // A death that is parked is heard where they arrive.
        units_of(&self.store, id).iter().for_each(|unit| self.stand_up(unit.id));
        let commands = self.take_commands(id);
        let (store, now_ms) = (&self.store, self.store.globals.now_ms);
        let rebase = |ms: u64| ms.saturating_sub(now_ms);
        let carry = |unit: Unit| {
            let traits = store.traits(unit.id).cloned().unwrap_or_default();
            let data = values_on(store, Holder::Unit(unit.id));
            let mut it =
                CarriedUnit { unit, traits, data, components: self.pack_components(unit.id) };
            it.shift_times(rebase);
            it
        };
        let (here, luggage) =
            (units_of(store, id).into_iter().map(carry).collect(), store.luggage(id));
        let (units, lent_units) = match self.lends_units() {
            true => (luggage.map(|it| it.unpack().units).unwrap_or_default(), here),
            false => (here, Vec::new()),
        };
        let timers = store.timers_of(TimerGroup::Player(id)).map(|it| {
            let due_ms = if it.due_ms == PARKED_MS { 0 } else { rebase(it.due_ms) };
            (Timer { due_ms, ..it.clone() }, it.extras.clone())
        });
        let data = values_on(store, Holder::Player(id));
        let player = store.player(id).expect("the caller has checked");
        let traveller = Traveller {
            player: id,
            name: player.name.clone(),
            presence: match player.presence {
                Presence::Dropped { until_ms } => Presence::Dropped { until_ms: rebase(until_ms) },
                other => other,
            },
            last_command: player.last_command,
            is_bot: player.is_bot,
            team: player.team,
            watching: player.watching,
            chat_due_ms: rebase(player.chat_due_ms),
            origin: self.origin(),
            hops: self.hops_of(id),
            is_from_a_zone: !self.lends_units(),
            has_own_units: !self.lends_units() || luggage.is_some(),
            baggage: Baggage { data, units, lent_units, timers: timers.collect(), commands }.pack(),
        };
        self.erase_player(id);
        traveller
    }

    /// Empties a player's queue, and gives the commands there that still count in another room.
    fn take_commands(&mut self, player: PlayerId) -> Vec<Vec<u8>> {
        let mut carried = Vec::new();
        for (_, owed) in self.store.lane(Account::Player(player), Lane::Commands) {
            let Task::Command(given) = owed.task() else { continue };
            let counts = matches!(
                given.command,
                Command::Chat(..) | Command::Message(_) | Command::Action(_)
            );
            carried.extend(postcard::to_stdvec(&given.command).ok().filter(|_| counts));
            let refusal = (!counts).then_some(Refusal::UnknownPlayer);
            self.events.push(Event::Answered { player, number: given.number, refusal });
        }
        self.drop_tasks(Account::Player(player), Lane::Commands, |_| true);
        carried
    }

    /// What a player's hops would be if they left now.
    fn hops_of(&self, id: PlayerId) -> u8 {
        let note =
            self.store.noted(Some(id), ARRIVED).filter(|it| it >> 8 == self.store.globals.tick.0);
        note.map_or(0, |it| (it as u8).saturating_add(1))
    }

    fn origin(&self) -> (u64, u64) {
        (self.store.room().map_or(0, |room| room.id), self.store.globals.matches)
    }

    /// Runs the hook of a player who is about to be packed, if they are here to be seen off.
    fn call_on_leaving(&mut self, id: PlayerId) -> Outcome {
        match self.known(id)?.presence {
            Presence::Away => Ok(()),
            _ if self.store.globals.stage.is_playing() => {
                self.call(Hook::PlayerLeft, || [id.into()])
            }
            _ => self.call_in_lobby(Hook::LobbyLeft, id),
        }
    }

    /// One who has left meanwhile, or is about to, goes nowhere.
    pub(super) fn run_transfer(&mut self, id: PlayerId, to: &Destination) -> Outcome {
        let Player { presence, tenure, .. } = *self.known(id)?;
        let see_off = |cx: &mut Self| {
            cx.call(Hook::TransferOut, || [id.into(), (*to.room).into()])?;
            cx.call_on_leaving(id)?;
            cx.known(id).map(drop)
        };
        let failure = match tenure {
            _ if presence == LEAVING => None,
            _ if self.hops_of(id) > HOPS => {
                Some(format!("{HOPS} rooms in a row have sent them on at once").into())
            }
            _ if self.store.room().is_none() => Some("this world is its host's only room".into()),
            Tenure::Grace | Tenure::Lasting => match self.or_undo(see_off) {
                Ok(()) => {
                    let (traveller, place) = (self.pack(id), to.place.clone());
                    let transfer = Transfer { traveller, place, failure: None, must_enter: false };
                    self.send(&to.room, Content::Player(transfer.into()));
                    self.events.push(Event::Left(id));
                    return Ok(());
                }
                Err(Refusal::Busy) => return Err(Refusal::Busy),
                Err(why) => Some(why.to_string().into()),
            },
            Tenure::Computer => Some("a computer player cannot change rooms".into()),
            Tenure::Connection => {
                Some("their client speaks protocol 1, which cannot change rooms".into())
            }
        };
        self.store.put_note(Some(id), BOUND, None);
        if failure.is_some() {
            self.defer(Task::Transferred(id, to.room.clone(), failure));
        }
        Ok(())
    }

    pub(super) fn call_on_transfer(
        &mut self,
        id: PlayerId,
        room: &str,
        failure: Option<&str>,
    ) -> Outcome {
        self.known(id)?;
        match failure {
            None => self.call(Hook::TransferIn, || [id.into(), room.into()]),
            Some(why) if self.has(Hook::TransferFailed) => {
                self.call(Hook::TransferFailed, || [id.into(), room.into(), why.into()])
            }
            Some(why) => {
                let why = format!("player {id} could not go to {room}: {why}");
                self.complain(Hook::TransferFailed, printable(&why).to_string());
                Ok(())
            }
        }
    }

    pub(super) fn recall(&mut self, id: PlayerId) -> Outcome {
        self.known(id)?;
        self.scheduler().submit(self, Account::Player(id), Task::Recall(id))
    }

    pub(super) fn close(&mut self) -> Outcome {
        self.store.edit_lobby(|lobby| lobby.is_closed = true);
        for id in self.store.players().iter().map(|it| it.id).collect::<Vec<_>>() {
            // An earlier one's hook may have been rid of them.
            _ = self.recall(id);
            self.run_deferred();
        }
        Ok(())
    }

    /// They go though their hook fails, as the room may not see another reload.
    pub(super) fn run_recall(&mut self, id: PlayerId) -> Outcome {
        if self.call_on_leaving(id) == Err(Refusal::Busy) {
            return Err(Refusal::Busy);
        }
        match self.known(id)?.tenure {
            Tenure::Grace | Tenure::Lasting => self.give_to_the_host(id),
            _ => self.erase_player(id),
        }
        self.events.push(Event::Left(id));
        Ok(())
    }

    pub(super) fn receive_player(&mut self, from: &Arc<str>, transfer: &Transfer) -> Outcome {
        let Transfer { traveller, place, failure, must_enter } = transfer;
        let (id, name) = (traveller.player, &*traveller.name);
        if *must_enter { self.can_hold(name, Some(id)) } else { self.admits(name, Some(id)) }?;
        let place = place
            .as_ref()
            .map(|name| self.store.map().places().iter().find(|it| it.is_called(name)));
        if place == Some(None) && !must_enter {
            return Err(Refusal::NoSuchPlace);
        }
        let start = place.flatten().map(|it| it.area.middle());
        let is_back = traveller.origin == self.origin() && (failure.is_some() || from.is_empty());
        let tenure =
            self.tenure_here(if name.is_empty() { Tenure::Grace } else { Tenure::Lasting });
        let player = Player {
            presence: match traveller.presence {
                _ if from.is_empty() => Presence::Connected,
                Presence::Dropped { until_ms } => {
                    Presence::Dropped { until_ms: from_now(&self.store, until_ms) }
                }
                other => other,
            },
            last_command: traveller.last_command,
            is_bot: traveller.is_bot,
            team: if is_back || traveller.is_from_a_zone && !self.lends_units() {
                traveller.team
            } else {
                0
            },
            watching: is_back && traveller.watching,
            chat_due_ms: from_now(&self.store, traveller.chat_due_ms),
            ..Player::new(id, name, tenure)
        };
        let enter = |cx: &mut Self| {
            cx.afford_baggage(traveller)?;
            if from.is_empty() && !must_enter {
                cx.judge_name(&player)?;
            }
            cx.let_in(player.clone(), !must_enter, |cx| cx.unpack(transfer, start, is_back))
        };
        match (player.presence, tenure) {
            (Presence::Away, Tenure::Lasting) => self.take_in(enter)?,
            (Presence::Away, _) if !must_enter => return Err(Refusal::NotConnected),
            (Presence::Away, _) => self.send("", Content::Keep(traveller.clone().into())),
            _ => self.scheduler().admit(self, id, &enter)?,
        }
        if !from.is_empty() {
            let note = self
                .store
                .player(id)
                .map(|_| self.store.globals.tick.0 << 8 | u64::from(traveller.hops));
            self.store.put_note(Some(id), ARRIVED, note);
            self.defer(Task::Transferred(id, from.clone(), failure.clone()));
        }
        Ok(())
    }

    /// One who `is_back` where they left gets their ids and places again.
    fn unpack(&mut self, transfer: &Transfer, start: Option<Pos>, is_back: bool) -> Outcome {
        let Transfer { ref traveller, must_enter, .. } = *transfer;
        let (id, bytes) = (traveller.player, self.store.data_bytes());
        let Baggage { data, units, lent_units, timers, commands } = traveller.baggage.unpack();
        for command in commands.iter().filter_map(|bytes| postcard::from_bytes(bytes).ok()) {
            let given = Given {
                player: id,
                number: 0,
                command,
                at_ms: self.store.globals.now_ms,
                aim: None,
            };
            // They fitted the same limits where they waited before.
            _ = self.queue_command(Account::Player(id), &Task::Command(given.into()));
        }
        self.unpack_timers(id, timers, is_back)?;
        let (lends, store) = (self.lends_units(), &mut self.store);
        data.into_iter()
            .for_each(|(key, value)| store.put_value(Holder::Player(id), key, Some(value)));
        let units = if lends {
            let luggage =
                traveller.has_own_units.then(|| Baggage { units, ..Baggage::default() }.pack());
            store.put_luggage(id, luggage);
            // One who left a match of their own accord has given their army up.
            let is_theirs = store.globals.stage == Stage::Open
                || store.globals.stage == Stage::Running && transfer.failure.is_some();
            (is_back && is_theirs).then_some(lent_units)
        } else {
            traveller.has_own_units.then_some(units)
        };
        match units {
            Some(units) => {
                let start = (!is_back).then(|| start.unwrap_or_else(|| start_of(store, None)));
                self.place_units(id, units, start, must_enter)?;
            }
            None if store.player(id).is_some_and(|it| it.presence == Presence::Away) => {
                return Err(Refusal::NotConnected);
            }
            None => give_units(store, id, start, None)?,
        }
        let most = bytes.max(self.store.settings().data_bytes as usize);
        (must_enter || self.store.data_bytes() <= most).then_some(()).ok_or(Refusal::TooMuchData)
    }

    pub(super) fn afford_baggage(&mut self, traveller: &Traveller) -> Outcome {
        self.afford((traveller.baggage.len() / BYTES_PER_OP) as i64)
    }

    pub(super) fn unpack_timers(
        &mut self,
        id: PlayerId,
        timers: Vec<(Timer, TimerExtras)>,
        is_back: bool,
    ) -> Outcome {
        let store = &mut self.store;
        for (mut timer, extras) in timers {
            if !is_back || timer.id >= store.globals.next_timer || store.timer(timer.id).is_some() {
                timer.id = Some(store.globals.next_timer)
                    .filter(|id| *id < ID_END)
                    .ok_or(Refusal::Full)?;
                store.globals.next_timer += 1;
            }
            (timer.due_ms, timer.extras) =
                (from_now(store, timer.due_ms), TimerExtras { player: Some(id), ..extras });
            store.put_timer(timer.id, Some(timer));
        }
        Ok(())
    }

    /// Puts units round `start`, or with none where they stood. If they `must` enter and the map is
    /// full, they stop being solid.
    pub(super) fn place_units(
        &mut self,
        owner: PlayerId,
        units: Vec<CarriedUnit>,
        start: Option<Pos>,
        must: bool,
    ) -> Outcome {
        let on_map = self.known(owner)?.presence != Presence::Away;
        let mut placers: [Option<Placer<'_>>; UNIT_SIDE as usize] = Default::default();
        for mut carried in units {
            let store = &mut self.store;
            carried.shift_times(|ms| from_now(store, ms));
            let CarriedUnit { unit, mut traits, data, components } = carried;
            let near =
                store.map().fit(start.unwrap_or(unit.pos()), unit.size).ok_or(Refusal::Full)?;
            let keeps_id = start.is_none()
                && (1..store.globals.next_unit.0).contains(&unit.id.0)
                && store.unit(unit.id).is_none();
            let id = if keeps_id { unit.id } else { new_unit(store, None, near)?.id };
            let unit = Unit { id, owner: Some(owner), on_map, ..unit.at(near) };
            let placer = &mut placers[usize::from(unit.size) - 1];
            let at = match start {
                _ if !on_map => Some(near),
                Some(_) => placer.get_or_insert_with(|| Placer::new(near, unit.size)).next(store),
                None => {
                    put_back(store, [unit], None).ok().and_then(|()| Some(store.unit(id)?.pos()))
                }
            };
            let at = at.or_else(|| store.space().nearest_room(near, unit.size).filter(|_| must));
            let unit = at.map(|at| unit.at(at)).or(must.then_some(Unit { solid: false, ..unit }));
            store.put_unit(id, Some(unit.ok_or(Refusal::Full)?));
            store.list_unit(owner, id, true);
            if start.is_some() {
                (traits.wander, traits.leash) = (None, None);
            }
            store.put_traits(id, Some(traits));
            data.into_iter()
                .for_each(|(key, value)| store.put_value(Holder::Unit(id), key, Some(value)));
            self.unpack_components(id, components)?;
            if unit.is_some_and(|it| it.hp == 0) {
                self.defer(Task::Dying(id, None));
            }
        }
        Ok(())
    }
}
