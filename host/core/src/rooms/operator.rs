//! What an operator sees of the rooms, and does to them.

use mordant_sim::{
    Backlog, Event, Input, PlayerId, Probe, Refusal, RoomKind, Script, Traveller, World,
};
use tracing::warn;

use super::directory::{Entry, RoomKey, Rooms};
use super::players::Place;
use crate::crash::Crash;

/// One room, as of the last tick.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RoomStatus<'a> {
    /// Its code, or the name of its zone or instance. A host's only world is `main`.
    pub name: &'a str,
    /// Which of those it is.
    pub kind: RoomKind,
    /// Its world.
    pub world: &'a World,
    /// Whether only its code leads to it.
    pub is_private: bool,
    /// The players who are connected to it.
    pub connected: usize,
    /// Whether it runs no ticks, as it is empty and nothing is due.
    pub is_asleep: bool,
    /// The ticks that it has skipped for being past its share of the time.
    pub skipped_ticks: u64,
    /// Whether its world's events are of the host's last tick.
    #[doc(hidden)]
    pub has_run: bool,
}

impl Rooms {
    fn status<'a>(&'a self, entry: &'a Entry) -> RoomStatus<'a> {
        let Entry { record, room, .. } = entry;
        RoomStatus {
            name: &record.name,
            kind: record.kind,
            world: room.world(),
            is_private: record.is_private,
            connected: room.connected(),
            is_asleep: !entry.is_awake,
            skipped_ticks: entry.share.skipped,
            has_run: entry.last_run.0 + 1 == self.journal.now().0,
        }
    }

    /// Oldest first.
    pub(crate) fn statuses(&self) -> impl Iterator<Item = RoomStatus<'_>> {
        let mut entries: Vec<_> = self.entries.values().collect();
        entries.sort_unstable_by_key(|it| it.id);
        entries.into_iter().map(|entry| self.status(entry))
    }

    pub(crate) fn status_of(&self, name: &str) -> Option<RoomStatus<'_>> {
        Some(self.status(&self.entries[self.named(name)?]))
    }

    pub(crate) fn status_around(&self, player: PlayerId) -> Option<RoomStatus<'_>> {
        Some(self.status(&self.entries[self.room_of(player)?]))
            .filter(|it| it.world.player(player).is_some())
    }

    pub(crate) fn statuses_run(&self) -> impl Iterator<Item = RoomStatus<'_>> {
        self.rooms_awake().map(|it| self.status(it)).filter(|it| it.has_run)
    }

    pub(crate) fn has_many(&self) -> bool {
        self.plan.first.is_some() || self.plan.room.is_some()
    }

    pub(crate) fn kept_players(&self) -> impl Iterator<Item = &Traveller> {
        self.players.all_kept().map(|kept| &kept.traveller)
    }

    pub(crate) fn backlog(&self) -> Backlog {
        self.entries.values().fold(Backlog::default(), |mut all, entry| {
            let own = entry.room.world().backlog();
            all.waiting += own.waiting + entry.room.waiting_letters();
            (all.parked, all.late_ms) = (all.parked + own.parked, all.late_ms.max(own.late_ms));
            all
        })
    }

    pub(crate) fn waiting_inputs(&self) -> usize {
        self.rooms_awake().map(|it| it.room.waiting_inputs()).sum()
    }

    pub(crate) fn waiting_for(&self) -> Option<PlayerId> {
        self.entries[self.first].room.waiting_for()
    }

    pub(crate) fn set_time(&mut self, utc_s: u64) {
        self.utc_s = Some(utc_s);
        self.ledger.iter_mut().for_each(|it| it.utc_ms = it.utc_ms.max(utc_s.saturating_mul(1000)));
    }

    pub(crate) fn set_probe(&mut self, probe: Probe) {
        self.probe = Some(probe);
    }

    /// Gives the first room an input, whatever it is.
    pub(crate) fn submit_to_first(&mut self, input: Input) {
        self.wake(self.first).submit(input);
    }

    /// The same, for one that must be its tick's first.
    pub(crate) fn upgrade_first(&mut self, input: Input) {
        self.wake(self.first).submit_upgrade(input);
    }

    /// Says whether there is such a room.
    pub(crate) fn submit_to(&mut self, room: &str, input: Input) -> bool {
        self.named(room).map(|key| self.wake(key).submit(input)).is_some()
    }

    /// An input about a player goes to their room, and a script or a setting to all.
    pub(crate) fn submit(&mut self, input: Input) {
        match input {
            Input::Reload(script) => {
                _ = self.reload(script).inspect_err(|why| warn!("not reloaded: {why}"))
            }
            Input::Set { ref key, ref value } => {
                let setups =
                    self.plan.zones.iter_mut().map(|it| &mut it.setup).chain(&mut self.plan.room);
                for setup in setups.filter(|_| {
                    self.entries[self.first].room.world().check_setting(key, value).is_ok()
                }) {
                    let mut settings = setup.settings.clone();
                    if settings.set(key, value).and_then(|()| settings.check()).is_ok() {
                        setup.settings = settings;
                    }
                }
                let is_for = |(room, it): &(RoomKey, &Entry)| {
                    *room == self.first || it.room.world().check_setting(key, value).is_ok()
                };
                for room in self.entries.iter().filter(is_for).map(|it| it.0).collect::<Vec<_>>() {
                    self.wake(room).submit(input.clone());
                }
            }
            Input::Kick(player, _) | Input::Forget(player) => match self.players.place_of(player) {
                Place::Kept(_) if matches!(input, Input::Forget(_)) => self.erase(player),
                Place::Kept(_) => {}
                Place::Room(id) | Place::Bound(id) => {
                    // No table has the computer players.
                    let is_there =
                        |world: &World| world.player(player).is_some_and(|it| it.is_a_computer());
                    let theirs = self
                        .entries
                        .iter()
                        .find(|(_, it)| is_there(it.room.world()))
                        .map(|it| it.0);
                    let room = self.wake(theirs.or(self.with_id(id)).unwrap_or(self.first));
                    if room.expects(player) {
                        room.submit_on_arrival(player, input)
                    } else {
                        room.submit(input)
                    }
                }
            },
            other => self.submit_to_first(other),
        }
    }

    /// The zones take a script together, in the next tick, unless it fails on a copy of one. The
    /// other rooms follow.
    pub(crate) fn reload(&mut self, script: Script) -> Result<(), String> {
        let is_zone = |key: &RoomKey| self.entries[*key].record.kind == RoomKind::Zone;
        let (zones, others): (Vec<_>, Vec<_>) = self.entries.keys().partition(is_zone);
        let input = [Input::Reload(script.clone())];
        for entry in zones.iter().map(|key| &self.entries[*key]).filter(|_| zones.len() > 1) {
            try_reload(entry.room.world(), &input)
                .map_err(|why| format!("in {}: {why}", entry.record.name))?;
        }
        zones.into_iter().for_each(|key| self.wake(key).submit(input[0].clone()));
        (self.new_script, self.to_reload) = (Some(script), others.into());
        Ok(())
    }
}

/// Runs a tick on a copy of a world, and says why it refused the script among the inputs, if it did.
pub fn try_reload(world: &World, inputs: &[Input]) -> Result<(), String> {
    let mut copy = world.clone();
    Crash::catch(&mut copy, inputs).map_err(|crash| crash.to_string())?;
    let mut why = Refusal::BadScript.to_string();
    for event in copy.events() {
        match event {
            Event::ScriptFailed(error) => why = error.to_string(),
            Event::Refused { why: Refusal::BadScript, .. } => return Err(why),
            _ => {}
        }
    }
    Ok(())
}
