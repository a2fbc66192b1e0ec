//! A host's tick: each room that is awake runs one of its own.

use std::cmp::Reverse;
use std::hint::black_box;

use mordant_sim::{Input, RoomKind};

use super::directory::{Bench, Entry, RoomKey, Rooms, Turn};
use crate::counts::Counts;
use crate::crash::Crash;
use crate::limits::{RELOADS_PER_TICK, SCORES_MS};
use crate::outbox::Outbox;
use crate::room::{Packed, Packing, TickContext};
use crate::shared::{HostTick, RoomId};

/// What a tick, an input and a byte sent cost a room, against a script's operations.
const TICK_COST: u64 = 60;
const INPUT_COST: u64 = 4;
const BYTES_PER_COST: usize = 16;

/// The rooms whose parts are timed in one tick.
const TIMED_ROOMS: usize = 64;

/// Those that are brought into the cache together, and run by one thread.
const WARMED_ROOMS: usize = 8;

/// What the probe is told of the others.
pub const UNTIMED: &str = "untimed";

impl Rooms {
    /// Says whether any room has run. One that has crashed ends the host's tick.
    pub(crate) fn tick(
        &mut self,
        now_ms: u64,
        outbox: &mut Outbox,
    ) -> Result<bool, (RoomId, Crash)> {
        self.ring_alarms();
        self.hand_out_script();
        self.shares.begin_tick(now_ms, self.world().settings().tick_rate);
        let mut awake = std::mem::replace(&mut self.awake, std::mem::take(&mut self.spare));
        let is_dear =
            std::mem::take(&mut self.bench.cost) >= 8 * self.limits.clients_per_job as u64;
        let are_shared = is_dear && self.workers.threads() > 1 && awake.len() > 1;
        // Reading the clock costs a small room a tenth of its tick, so of many only some are timed.
        let (every, mut place) = (awake.len().div_ceil(TIMED_ROOMS), self.journal.now().0 as usize);
        let mut has_run = false;
        // No room hears of another until all have run, so it makes no difference how many run at once.
        for wave in awake.chunks(if are_shared { awake.len() } else { WARMED_ROOMS }) {
            for &key in wave {
                place += 1;
                self.begin_turn(key, place % every == 0);
            }
            self.run_turns(now_ms, (are_shared, every > 1), outbox);
            has_run |= self.end_turns()?;
        }
        let mut senders = std::mem::take(&mut self.bench.senders);
        senders.iter().for_each(|key| self.handle_mail(*key));
        senders.drain(..).for_each(|key| self.settle(key));
        self.bench.senders = senders;
        awake.clear();
        self.spare = awake;
        self.seat_waiters();
        self.expire_players();
        self.save_overdue();
        Ok(has_run)
    }

    fn ring_alarms(&mut self) {
        while let Some(&Reverse((due, key))) = self.alarms.peek()
            && due <= self.journal.now()
        {
            self.alarms.pop();
            if self
                .entries
                .get_mut(key)
                .is_some_and(|it| it.alarm.take_if(|it| *it == due).is_some())
            {
                self.wake(key);
            }
        }
    }

    /// Gives a few rooms the script that the first has taken.
    fn hand_out_script(&mut self) {
        if let Some(script) = &self.new_script {
            if self.entries[self.first].room.has_operator_input() {
                return;
            } else if self.world().script() != Some(script) {
                self.list_stale_rooms();
            }
            self.new_script = None;
        }
        for _ in 0..RELOADS_PER_TICK {
            let Some(key) = self.to_reload.pop_front() else { return };
            if let Some(script) =
                self.world().script().cloned().filter(|_| self.entries.contains_key(key))
            {
                self.wake(key).submit(Input::Reload(script));
            }
        }
    }

    /// Takes a room out for its tick, unless it is past its share.
    fn begin_turn(&mut self, key: RoomKey, is_timed: bool) {
        let now = self.journal.now();
        let Entry { room, share, scores, last_run, has_slept, .. } = &mut self.entries[key];
        let is_skipped = !self.shares.allows(share, room.has_operator_input());
        let mut turn = Turn {
            key,
            room: None,
            is_skipped,
            had_packing: room.replicas.has_packing(),
            outcome: Ok((false, 0)),
        };
        if !is_skipped {
            let rate = u64::from(room.world().settings().tick_rate);
            if std::mem::take(has_slept) {
                room.add_sleep((now.0 - last_run.0 - 1) * 1000 / rate);
            }
            self.utc_s.into_iter().for_each(|utc_s| room.set_time(utc_s));
            let boards = self.ledger.as_ref().map_or(&self.boards, |it| &it.shown);
            if scores.0 != boards.version() && scores.1 <= now {
                boards.since(scores.0).into_iter().for_each(|it| room.inform(Input::Scores(it)));
                *scores = (boards.version(), HostTick(now.0 + SCORES_MS * rate / 1000));
            }
            room.set_probe(self.probe.filter(|_| is_timed));
            turn.room = room.0.take();
        } else {
            room.skip();
            self.counts.skipped_ticks += 1;
        }
        self.bench.turns.push(turn);
    }

    /// There `are_many` if only some are timed.
    fn run_turns(
        &mut self,
        now_ms: u64,
        (are_shared, are_many): (bool, bool),
        outbox: &mut Outbox,
    ) {
        let context =
            TickContext { now_ms, is_disk_slow: outbox.is_disk_slow(), workers: &self.workers };
        let Bench { turns, workspaces, parts, .. } = &mut self.bench;
        let each = if are_shared {
            (turns.len() / 4 / self.workers.threads()).clamp(1, WARMED_ROOMS)
        } else {
            WARMED_ROOMS
        };
        outbox.this_tick.in_parts(parts, turns.len().div_ceil(each), |parts| {
            self.workers.for_each(
                are_shared,
                workspaces,
                turns.chunks_mut(each).zip(parts),
                |work, (turns, out)| {
                    // A small room's tick is mostly waits for memory, each for the one before. Those of several
                    // overlap if nothing is done in between.
                    let rooms = || turns.iter().filter(|_| are_many).flat_map(|it| &it.room);
                    black_box(rooms().fold(0, |any, room| any ^ room.warm_views()));
                    black_box(rooms().fold(0, |any, room| any ^ room.warm_movers()));
                    for Turn { room, outcome, .. } in turns {
                        let (Some(room), written) = (room, out.len()) else { continue };
                        room.trade(work);
                        *outcome =
                            room.tick(context, out).map(|has_run| (has_run, out.len() - written));
                        room.trade(work);
                        (room.probe)(if are_many { UNTIMED } else { "storage" });
                    }
                },
            );
        });
    }

    /// Puts the rooms back, records their ticks, and says whether any has run.
    fn end_turns(&mut self) -> Result<bool, (RoomId, Crash)> {
        let (mut turns, now, mut result) =
            (std::mem::take(&mut self.bench.turns), self.journal.now(), Ok(false));
        // All of them first, as settling one looks at the first room.
        for turn in turns.iter_mut().filter(|it| !it.is_skipped) {
            self.entries[turn.key].room.0 = turn.room.take();
        }
        for Turn { key, is_skipped, had_packing, outcome, .. } in turns.drain(..) {
            let Entry { id, room, share, last_run, since_snapshot, .. } = &mut self.entries[key];
            let (has_run, bytes) = match (outcome, &mut result) {
                (Ok(outcome), Ok(any)) => {
                    *any |= outcome.0;
                    outcome
                }
                (outcome, _) => {
                    result = result.and(outcome.map(|_| true).map_err(|crash| (*id, crash)));
                    continue;
                }
            };
            let mut cost = (bytes / BYTES_PER_COST) as u64;
            if has_run {
                *last_run = now;
                cost += room.world().work() + INPUT_COST * room.inputs.len() as u64;
                self.script_log.hear_at(room.world(), mordant_sim::Tick(now.0));
                let mut inputs = std::mem::take(&mut room.inputs);
                self.journal.record((*id, since_snapshot), room.world(), &mut inputs);
                inputs.clear();
                room.inputs = inputs;
            }
            if !is_skipped {
                self.shares.charge(share, cost);
                self.bench.cost += TICK_COST + cost;
            }
            self.to_pack.extend((room.replicas.has_packing() && !had_packing).then_some(key));
            match room.mail.is_empty() && room.reports.is_empty() {
                true => self.settle(key),
                false => self.bench.senders.push(key),
            }
        }
        self.bench.turns = turns;
        result
    }

    fn settle(&mut self, key: RoomKey) {
        if self.is_draining {
            self.close_after_match(key);
        }
        self.rest(key);
        self.rank(key);
    }

    /// Decides what becomes of a room until the next tick: it stays awake, sleeps or closes.
    fn rest(&mut self, key: RoomKey) {
        let (now, entry) = (self.journal.now(), &mut self.entries[key]);
        if entry.room.connected() > 0 || key == self.first {
            entry.empty_since = None;
            return self.awake.push(key);
        }
        let lasts = self.ticks_in(self.limits.empty_room_ms.into());
        let Entry { room, record, empty_since, is_closing, .. } = &mut self.entries[key];
        let closes = (record.kind != RoomKind::Zone && !*is_closing)
            .then(|| empty_since.get_or_insert(now).0 + lasts);
        if closes.is_some_and(|it| it <= now.0) && room.waiting_letters() == 0 {
            *is_closing = true;
            room.submit(Input::Close);
        } else if *is_closing
            && room.waiting_inputs() == 0
            && room.world().backlog().waiting == 0
            && room.world().players().is_empty()
        {
            return self.close(key);
        }
        let entry = &self.entries[key];
        let may_sleep = entry.room.is_quiet() && entry.last_run == now;
        let idle_ms = may_sleep.then(|| entry.room.world().idle_ms()).flatten();
        let Some(ticks) = idle_ms.map(|ms| self.ticks_in(ms)).filter(|ticks| *ticks > 1) else {
            return self.awake.push(key);
        };
        let due = HostTick(now.0.saturating_add(ticks).min(closes.unwrap_or(u64::MAX)));
        let entry = &mut self.entries[key];
        (entry.is_awake, entry.has_slept) = (false, true);
        self.counts = self.counts.and(entry.room.take_counts());
        // An earlier alarm only has it look again.
        if entry.alarm.is_none_or(|alarm| due < alarm) {
            entry.alarm = Some(due);
            self.alarms.push(Reverse((due, key)));
        }
    }

    /// Makes the host's tick whole. It `is_urgent` if anyone waits for it to be stored.
    pub(crate) fn end_tick(&mut self, is_urgent: bool) {
        self.journal.end_tick(is_urgent, self.next_player);
    }

    /// Has each room that has run since its last snapshot stored with a new one.
    pub(crate) fn checkpoint(&mut self) {
        let rooms = self.entries.values_mut();
        self.journal.checkpoint(
            rooms.map(|it| ((it.id, &mut it.since_snapshot), it.room.world(), it.last_run)),
        );
    }

    /// Takes a snapshot of the rooms that have waited longest for one, asleep or not.
    fn save_overdue(&mut self) {
        while let Some((since, id)) = self.journal.pop_overdue() {
            let entry = self.with_id(id).map(|key| &mut self.entries[key]);
            if let Some(it) = entry.filter(|it| it.since_snapshot.first_run() == Some(since)) {
                self.journal.snapshot((id, &mut it.since_snapshot), it.room.world(), it.last_run);
            }
        }
    }

    /// Takes the inputs of the first room's tick in progress.
    pub(crate) fn take_inputs(&mut self) -> Vec<Input> {
        std::mem::take(&mut self.entries[self.first].room.inputs)
    }

    /// There is one at a time.
    pub(crate) fn poll_packing(&mut self) -> Option<Packing> {
        while self.packing.is_none() {
            let key = self.to_pack.pop_front()?;
            if let Some(packing) =
                self.entries.get_mut(key).and_then(|it| it.room.replicas.poll_packing())
            {
                self.packing = Some(key);
                return Some(packing);
            }
        }
        None
    }

    pub(crate) fn packed(&mut self, packed: Packed) {
        if let Some(entry) = self.packing.take().and_then(|key| self.entries.get_mut(key)) {
            entry.room.replicas.packed(packed);
        }
    }

    /// Their part of a host's counts.
    pub(crate) fn counts(&self) -> Counts {
        let own = Counts {
            rooms: self.entries.len(),
            rooms_awake: self.awake.len(),
            players_kept: self.players.kept,
            script_errors: self.script_log.errors(),
            ..self.counts
        };
        self.rooms_awake().fold(own, |all, it| all.and(it.room.counts()))
    }

    pub(super) fn rooms_awake(&self) -> impl Iterator<Item = &Entry> {
        self.awake.iter().filter_map(|key| self.entries.get(*key))
    }
}
