//! The table of rooms, and how one opens and closes.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, VecDeque};
use std::ops::{Deref, DerefMut};

use mordant_sim::{Input, Leaderboards, Mode, PlayerId, Probe, RoomInfo, RoomKind, Setup, World};
use rustc_hash::FxHashMap;
use slotmap::{SecondaryMap, SlotMap};
use tracing::{debug, info, warn};

use super::call_table::Calls;
use super::codes::{Codes, chance_from, seed_for};
use super::ledger::Ledger;
use super::players::{Place, Players};
use super::shares::{Share, Shares};
use crate::cluster::Member;
use crate::counts::Counts;
use crate::crash::Crash;
use crate::feed::Feed;
use crate::journal::{Journal, SinceSnapshot};
use crate::limits::Limits;
use crate::outbox::SendBuffer;
use crate::peer::{ClientId, ConnectionHandle};
use crate::room::{Client, Envelope, Report, Room, Workspace};
use crate::script_log::ScriptLog;
use crate::shared::{
    HostTick, Plan, RoomId, RoomRecord, Row, RowKey, Stored, StoredRoom, traveller_in,
};
use crate::workers::Workers;

slotmap::new_key_type! {
    /// Where a room is kept while it is open.
    pub(crate) struct RoomKey;
}

/// A public room's place in the list: those that take a player first, and the fullest of those.
pub(super) type Rank = (Reverse<bool>, Reverse<usize>, RoomId);

/// A room, but for while a thread has it for its tick.
#[derive(Debug)]
pub(super) struct Lent(pub(super) Option<Box<Room>>);

impl Deref for Lent {
    type Target = Room;

    #[inline]
    fn deref(&self) -> &Room {
        self.0.as_ref().expect("no room is in its tick")
    }
}

impl DerefMut for Lent {
    #[inline]
    fn deref_mut(&mut self) -> &mut Room {
        self.0.as_mut().expect("no room is in its tick")
    }
}

/// One room's part in the host's tick.
#[derive(Debug)]
pub(super) struct Turn {
    pub(super) key: RoomKey,
    /// Absent if it skips this tick.
    pub(super) room: Option<Box<Room>>,
    pub(super) is_skipped: bool,
    pub(super) had_packing: bool,
    /// Whether its world has run, and the bytes that it wrote.
    pub(super) outcome: Result<(bool, usize), Crash>,
}

/// What the threads that run rooms work with. It holds nothing between two ticks.
#[derive(Debug, Default)]
pub(super) struct Bench {
    pub(super) turns: Vec<Turn>,
    #[expect(clippy::vec_box, reason = "a room trades its own for one")]
    pub(super) workspaces: Vec<Box<Workspace>>,
    pub(super) parts: Vec<SendBuffer>,
    /// The rooms that have mail for others.
    pub(super) senders: Vec<RoomKey>,
    /// What the last tick cost, in about a script's operations.
    pub(super) cost: u64,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) id: RoomId,
    pub(super) record: RoomRecord,
    pub(super) room: Lent,
    pub(super) since_snapshot: SinceSnapshot,
    pub(super) share: Share,
    pub(super) last_run: HostTick,
    /// Whether it is in [`Rooms::awake`], and whether it has been out of that since it last ran.
    pub(super) is_awake: bool,
    pub(super) has_slept: bool,
    /// The earliest that it has in [`Rooms::alarms`].
    pub(super) alarm: Option<HostTick>,
    pub(super) empty_since: Option<HostTick>,
    /// Its players are being taken out, and it lets nothing in.
    pub(super) is_closing: bool,
    pub(super) rank: Option<Rank>,
    /// For a lobby, how many it held and whether it was locked when that was worked out, which is dear.
    pub(super) ranked_with: Option<(usize, usize, bool)>,
    /// The version of the leaderboards that it has, and when it may be given the next.
    pub(super) scores: (u64, HostTick),
}

impl Entry {
    /// If its named players last, the zone that they count as being in.
    pub(super) fn zone(&self) -> Option<RoomId> {
        let is_lasting =
            self.record.kind != RoomKind::Coded && self.room.world().settings().mode == Mode::Open;
        is_lasting.then_some(self.record.exit.unwrap_or(self.id))
    }
}

/// The client of a player who is not yet where they can be seated.
#[derive(Debug)]
pub(super) struct Waiter {
    pub(super) client: Client,
    /// The room that they have asked for, and the name that they want there.
    pub(super) wish: Option<(RoomKey, String)>,
    /// When their room is next told to give them up.
    pub(super) recall: HostTick,
}

#[derive(Debug)]
pub(crate) struct Rooms {
    pub(super) limits: Limits,
    pub(super) plan: Plan,
    pub(super) entries: SlotMap<RoomKey, Entry>,
    pub(super) first: RoomKey,
    /// In lower case.
    by_name: HashMap<String, RoomKey>,
    by_id: FxHashMap<RoomId, RoomKey>,
    next_id: RoomId,
    pub(super) codes: Codes,
    /// How many have a code, and how many are instances.
    pub(super) coded: usize,
    pub(super) instances: usize,
    pub(super) listed: BTreeSet<Rank>,
    /// Those that run the next tick, and when each of the others must.
    pub(super) awake: Vec<RoomKey>,
    pub(super) alarms: BinaryHeap<Reverse<(HostTick, RoomKey)>>,
    /// An emptied list of rooms, kept for its memory.
    pub(super) spare: Vec<RoomKey>,
    pub(super) bench: Bench,
    pub(super) workers: Workers,
    pub(super) shares: Shares,
    /// Those that have yet to be given the first room's script, and whether that is about to change.
    pub(super) to_reload: VecDeque<RoomKey>,
    pub(super) new_script: Option<mordant_sim::Script>,
    /// Those that have a snapshot to pack for replicas, and the one for which that is being done.
    pub(super) to_pack: VecDeque<RoomKey>,
    pub(super) packing: Option<RoomKey>,
    pub(super) seats: SecondaryMap<ConnectionHandle, (RoomKey, ClientId)>,
    pub(super) waiters: HashMap<ConnectionHandle, Waiter, rustc_hash::FxBuildHasher>,
    pub(super) players: Players,
    pub(super) boards: Leaderboards,
    /// Present in a cluster, where `boards` has only what was scored here.
    pub(crate) ledger: Option<Ledger>,
    pub(crate) member: Option<Member>,
    pub(crate) is_draining: bool,
    pub(super) next_letter: u64,
    pub(super) calls: Calls,
    pub(crate) feed: Feed,
    /// The last instances that could not be opened, and why.
    pub(super) unopened: HashMap<std::sync::Arc<str>, String>,
    pub(crate) next_player: PlayerId,
    pub(crate) journal: Journal,
    pub(crate) script_log: ScriptLog,
    pub(crate) reports: VecDeque<Report>,
    /// What is counted here, and what the rooms that are not awake have done.
    pub(super) counts: Counts,
    pub(super) utc_s: Option<u64>,
    pub(super) probe: Option<Probe>,
}

impl Rooms {
    /// The first room's inputs are left to the caller.
    pub(crate) fn new(
        (world, after_match): (World, Vec<Input>),
        (plan, stored): (Plan, Stored),
        limits: Limits,
        is_recorded: bool,
        entropy: [u8; 32],
    ) -> Self {
        let last = (stored.host_tick.max(HostTick(world.current_tick().0)), world.current_tick());
        let codes = Codes::new(plan.code_key.unwrap_or(entropy), limits.rooms);
        let mut rooms = Self {
            ledger: plan.is_clustered.then(Ledger::default),
            member: None,
            is_draining: false,
            limits,
            plan,
            entries: SlotMap::with_key(),
            first: RoomKey::default(),
            by_name: HashMap::new(),
            by_id: FxHashMap::default(),
            next_id: stored.next_room.max(RoomId(1)),
            codes,
            coded: 0,
            instances: 0,
            listed: BTreeSet::new(),
            awake: Vec::new(),
            alarms: BinaryHeap::new(),
            spare: Vec::new(),
            bench: Bench::default(),
            workers: Workers::new(limits.threads),
            shares: Shares::default(),
            to_reload: VecDeque::new(),
            new_script: None,
            to_pack: VecDeque::new(),
            packing: None,
            seats: SecondaryMap::new(),
            waiters: HashMap::default(),
            players: Players::default(),
            boards: Leaderboards::default(),
            next_letter: 1,
            calls: Calls::default(),
            feed: Feed::new(chance_from(entropy), last.0),
            unopened: HashMap::new(),
            next_player: stored.next_player.max(world.next_player()),
            journal: Journal::new(is_recorded, last, limits.snapshot_ticks),
            script_log: ScriptLog::default(),
            reports: VecDeque::new(),
            counts: Counts::default(),
            utc_s: None,
            probe: None,
        };
        let is_named = rooms.has_many() || stored.first.is_some() || world.room().is_some();
        let name = rooms.plan.first.as_deref().or(stored.first.as_ref().map(|it| &*it.name));
        let record = RoomRecord::zone(name.unwrap_or(RoomRecord::MAIN), HostTick(0));
        if is_named && stored.first.as_ref() != Some(&record) {
            rooms.journal.put_room(RoomId::FIRST, &record);
        }
        rooms.first = rooms.insert(RoomId::FIRST, record, world, after_match);
        for StoredRoom { id, record, world, last_run, inputs, after_match } in stored.rooms {
            let people = world.players().into_iter().filter(|it| !it.is_a_computer());
            people.for_each(|it| rooms.players.put(it.id, Place::Room(id), None));
            let has_players = world.present_count() > 0 && !inputs.contains(&Input::Restart);
            let key = rooms.insert(id, record, world, after_match);
            let entry = &mut rooms.entries[key];
            let world = entry.room.world();
            (entry.last_run, entry.has_slept) =
                (last_run, world.present_count() == 0 && world.idle_ms().is_some());
            rooms.journal.note_unsaved(id, &mut entry.since_snapshot, stored.log_from);
            let inputs = has_players.then_some(Input::Restart).into_iter().chain(inputs);
            inputs.for_each(|input| rooms.entries[key].room.submit(input));
        }
        stored.rows.into_iter().for_each(|(key, row)| rooms.load(key, row));
        rooms.open_ledger(chance_from(entropy));
        rooms.players.idle.make_contiguous().sort_unstable();
        for key in rooms.entries.keys().collect::<Vec<_>>() {
            if is_named {
                rooms.introduce(key);
            }
            if rooms.ledger.is_none() {
                rooms.drop_cleared_boards(key);
            }
        }
        rooms
    }

    fn load(&mut self, key: RowKey, row: Row) {
        match (key, row) {
            (RowKey::Letter(number), Row::Letter(room, letter)) => {
                let key = self.with_id(room).unwrap_or(self.first);
                if let Some(traveller) = traveller_in(&letter) {
                    self.players.put(traveller.player(), Place::Bound(self.entries[key].id), None);
                }
                self.next_letter = number + 1;
                self.entries[key].room.post(Envelope { number, letter, is_recovered: true });
            }
            (RowKey::Kept(player), Row::Kept(kept)) => {
                self.players.put(player, Place::Kept(kept), None)
            }
            (RowKey::Resident(player), Row::Resident(name, zone)) => {
                self.players.settle(player, (&name, zone), None)
            }
            (RowKey::Score(board, _), Row::Score(standing)) => self.boards.set(&board, standing),
            (RowKey::Event(_), Row::Event(event)) => self.feed.load(event),
            (RowKey::LastDropped, Row::LastDropped(id)) => self.feed.load_last_dropped(id),
            (RowKey::Receipt(key), Row::Receipt(receipt)) => self.calls.receipts.load(key, receipt),
            (RowKey::Member, Row::Member(member)) => self.member = Some(member),
            (RowKey::Part(board, player), Row::Part(part)) => {
                self.ledger.as_mut().map(|it| it.parts.insert((board, player), part));
            }
            (RowKey::Cleared(board), Row::Cleared(epoch)) => {
                self.ledger.as_mut().map(|it| it.cleared.insert(board, epoch));
            }
            (key, _) => warn!("the stored row {key:?} is of another kind, and is left out"),
        }
    }

    /// Tells a world which room it is, unless it knows.
    fn introduce(&mut self, key: RoomKey) {
        let zone = self.entries[key].zone();
        let Entry { id, record, room, .. } = &mut self.entries[key];
        let known =
            room.world().room().map(|it| it.zones.clone()).filter(|_| self.plan.zones.is_empty());
        let (name, kind, hold_ms) = (record.name.clone(), record.kind, self.limits.empty_room_ms);
        let info = RoomInfo {
            id: id.0,
            name,
            kind,
            zones: known.unwrap_or_else(|| self.plan.zone_names()),
            hold_ms,
        };
        if let Some(zone) = zone {
            for player in room.world().players().into_iter().filter(|it| !it.is_a_computer()) {
                self.players.settle(player.id, (&player.name, zone), Some(&mut self.journal));
            }
        }
        if room.world().room() != Some(&info) {
            room.inform(Input::Room(info.into()));
        }
    }

    /// For a room that the host stopped before it had heard of it.
    pub(super) fn drop_cleared_boards(&mut self, key: RoomKey) {
        for update in self.shown().removals(self.entries[key].room.world().boards()) {
            self.wake(key).inform(Input::Scores(update));
        }
    }

    /// Opens the zones of the plan that have no world yet.
    pub(crate) fn open_zones(&mut self) {
        for zone in self.plan.zones.clone().into_iter().filter(|it| !it.is_instanced) {
            if self.named(&zone.name).is_none() {
                match self.open(RoomRecord::zone(&zone.name, self.journal.now()), zone.setup) {
                    Ok(_) => info!("the zone {} is new", zone.name),
                    Err(why) => warn!("the zone {} cannot be opened: {why}", zone.name),
                }
            }
        }
        self.list_stale_rooms();
    }

    /// Has the rooms that run another script than the first take its.
    pub(super) fn list_stale_rooms(&mut self) {
        let is_stale = |it: &Entry| it.room.world().script() != self.world().script();
        let stale = self.entries.iter().filter(|(_, it)| is_stale(it)).map(|(key, _)| key);
        self.to_reload = stale.collect();
    }

    pub(super) fn open(&mut self, record: RoomRecord, mut setup: Setup) -> Result<RoomKey, String> {
        let (id, first) = (self.next_id, self.world());
        (setup.script, setup.seed) = (first.script().cloned(), seed_for(first.seed(), id.0));
        setup.settings.tick_rate = first.settings().tick_rate;
        let world = World::new(setup).map_err(|error| error.to_string())?;
        debug!("the room {} is open", record.name);
        self.next_id.0 += 1;
        self.journal.put_room(id, &record);
        self.journal.snapshot((id, &mut SinceSnapshot::new(&world)), &world, self.journal.now());
        let key = self.insert(id, record, world, Vec::new());
        self.introduce(key);
        if self.new_script.is_some() {
            self.to_reload.push_back(key);
        }
        Ok(key)
    }

    fn insert(
        &mut self,
        id: RoomId,
        record: RoomRecord,
        world: World,
        waiting: Vec<Input>,
    ) -> RoomKey {
        self.coded += usize::from(record.kind == RoomKind::Coded);
        self.instances += usize::from(record.kind == RoomKind::Instance);
        let (name, now) = (record.name.to_ascii_lowercase(), self.journal.now());
        let since_snapshot = SinceSnapshot::new(&world);
        let room = Lent(Some(Room::new(world, waiting, self.limits).into()));
        let key = self.entries.insert(Entry {
            id,
            record,
            room,
            since_snapshot,
            share: Share::default(),
            last_run: now,
            is_awake: true,
            has_slept: false,
            alarm: None,
            empty_since: None,
            is_closing: false,
            rank: None,
            ranked_with: None,
            scores: (0, now),
        });
        self.by_name.insert(name, key);
        self.by_id.insert(id, key);
        self.awake.push(key);
        key
    }

    /// Its world has nobody left. Its recording stays.
    pub(super) fn close(&mut self, key: RoomKey) {
        let Some(Entry { id, mut record, mut room, rank, .. }) = self.entries.remove(key) else {
            return;
        };
        debug!("the room {} is closed", record.name);
        self.by_name.remove(&record.name.to_ascii_lowercase());
        self.by_id.remove(&id);
        rank.map(|rank| self.listed.remove(&rank));
        self.coded -= usize::from(record.kind == RoomKind::Coded);
        self.instances -= usize::from(record.kind == RoomKind::Instance);
        record.closed = Some(self.journal.now());
        self.journal.put_room(id, &record);
        room.dismiss("the room has closed");
        self.reports.append(&mut room.reports);
        self.counts = self.counts.and(room.take_counts());
    }

    /// In any letter case.
    pub(super) fn named(&self, name: &str) -> Option<RoomKey> {
        self.by_name.get(&name.trim().to_ascii_lowercase()).copied()
    }

    pub(super) fn with_id(&self, id: RoomId) -> Option<RoomKey> {
        self.by_id.get(&id).copied()
    }

    /// The first room's.
    pub(crate) fn world(&self) -> &World {
        self.entries[self.first].room.world()
    }

    /// A room, which is to run the next tick.
    #[inline]
    pub(super) fn wake(&mut self, key: RoomKey) -> &mut Room {
        let entry = &mut self.entries[key];
        if !std::mem::replace(&mut entry.is_awake, true) {
            self.awake.push(key);
        }
        &mut entry.room
    }

    pub(crate) fn exists(&self, player: PlayerId) -> bool {
        self.players.is_elsewhere(player) || self.world().player(player).is_some()
    }

    /// The world that a player is in, or is joining.
    pub(crate) fn world_of(&self, player: PlayerId) -> Option<&World> {
        Some(self.entries[self.room_of(player)?].room.world())
    }

    pub(super) fn room_of(&self, player: PlayerId) -> Option<RoomKey> {
        if let Place::Room(id) = self.players.place_of(player) { self.with_id(id) } else { None }
    }

    /// So much time, in the host's ticks.
    pub(super) fn ticks_in(&self, ms: u64) -> u64 {
        ms.saturating_mul(self.world().settings().tick_rate.into()) / 1000
    }
}
