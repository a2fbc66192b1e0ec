//! The rooms of a recording: choosing one to read, and recovering all at one moment.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use mordant_core::{Crash, HostTick, Logged, RoomId, RoomRecord, Row, RowKey, Stored, StoredRoom};
use mordant_sim::{Input, RoomKind, Tick, World, printable};
use redb::ReadableTable;

use crate::error::{Cause, FileError, run_again, unreadable};
use crate::format::{self, Wake, decode};
use crate::index::Index;
use crate::log::{each_logged, read_record};
use crate::pieces::Gathered;
use crate::reader::{optional, records};
use crate::recording::Recording;

/// The stack of a thread that replays rooms, which is that of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// A room that a world file has the history of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordedRoom {
    /// No other room of the file has had it. The first has 0.
    pub id: u64,
    /// Its code, or the name of its zone or instance. A host's only world is `main`.
    pub name: String,
    /// Which of those it is.
    pub kind: RoomKind,
    /// Whether it was open at the file's end.
    pub is_open: bool,
}

/// A room's last snapshot, and the ticks that follow it.
struct Remains<'a> {
    id: RoomId,
    record: &'a RoomRecord,
    snapshot: Gathered,
    ticks: Vec<u8>,
    last: (Tick, HostTick),
}

impl Remains<'_> {
    fn replay(&self) -> Result<StoredRoom, Cause> {
        let (snapshot, hash) = self.snapshot.decode()?;
        let (mut world, rest) = (World::restore(&snapshot)?, &mut &*self.ticks);
        let mut agrees = world.hash() == hash;
        while agrees && !rest.is_empty() {
            let record = read_record(rest)?;
            run_again(&mut world, &record.inputs)?;
            agrees = record.agrees_with(&world);
        }
        let (id, last_run, record) =
            (self.id, self.last.1, RoomRecord { closed: None, ..self.record.clone() });
        let diverged = Cause::Diverged(world.current_tick());
        let room =
            StoredRoom { id, record, world, last_run, inputs: Vec::new(), after_match: Vec::new() };
        agrees.then_some(room).ok_or(diverged)
    }
}

impl Recording {
    /// Its rooms, oldest first. Those that have closed stay as long as the history does.
    pub fn rooms(&self) -> Vec<RecordedRoom> {
        let main = (RoomId::FIRST, RoomRecord::zone(RoomRecord::MAIN, HostTick(0)));
        let unnamed = Some(&main).filter(|_| self.first_record().is_none());
        let describe = |(id, it): &(RoomId, RoomRecord)| RecordedRoom {
            id: id.0,
            name: it.name.to_string(),
            kind: it.kind,
            is_open: it.closed.is_none(),
        };
        unnamed.into_iter().chain(&self.about.rooms).map(describe).collect()
    }

    fn first_record(&self) -> Option<&RoomRecord> {
        self.about.rooms.first().filter(|it| it.0 == RoomId::FIRST).map(|it| &it.1)
    }

    /// The same file, read as the recording of one room. Its name may be in any letter case. Of
    /// rooms that have had the same code this is the last, and `CODE:ID` is any.
    pub fn room(mut self, name: &str) -> Result<Self, FileError> {
        let is_meant = |it: &RecordedRoom| {
            [it.name.clone(), format!("{}:{}", it.name, it.id)]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(name.trim()))
        };
        let found = self.rooms().into_iter().rfind(is_meant);
        self.enter(found.ok_or_else(|| Cause::NoSuchRoom(printable(name)).at(self.path()))?.id)?;
        Ok(self)
    }

    /// Goes on to read the room with this id.
    #[doc(hidden)]
    pub fn enter(&mut self, room: u64) -> Result<(), FileError> {
        let record = self.about.rooms.iter().find(|it| it.0.0 == room);
        let end = record.and_then(|it| it.1.closed).unwrap_or(self.about.host_tick);
        self.index = self.reading(|| match RoomId(room) {
            RoomId::FIRST => self.reader.read(Index::of_first),
            room => Index::of_room(&self.reader, room, end),
        })?;
        Ok(())
    }

    /// The host's last tick, in any room.
    #[doc(hidden)]
    pub fn last_host_tick(&self) -> HostTick {
        self.about.host_tick
    }

    /// When one of its ticks was run, which puts the ticks of all rooms in order.
    #[doc(hidden)]
    pub fn host_tick_of(&self, tick: Tick) -> Result<HostTick, FileError> {
        self.reading(|| self.index.host_tick_of(&self.reader, tick))
    }

    /// Gives `visit` each tick of each room but the first, in order: when it was run, in which room,
    /// its number there, and its inputs.
    #[doc(hidden)]
    pub fn each_other_tick(
        &self,
        mut visit: impl FnMut(HostTick, u64, Tick, &[Input]),
    ) -> Result<(), FileError> {
        self.reading(|| {
            each_logged(&self.reader, (HostTick(0), self.about.host_tick), |mut it| {
                read_record(&mut it.record)
                    .map(|record| visit(it.host_tick, it.room.0, it.tick, &record.inputs))
            })
        })
    }

    /// Runs all rooms but the first again, each from its first snapshot, in one pass over the log.
    /// `progress` sees each after each tick. It fails at the first hash that is not the one recorded.
    #[doc(hidden)]
    pub fn replay_others(&self, mut progress: impl FnMut(&World)) -> Result<(), FileError> {
        let records: HashMap<_, _> = self.about.rooms.iter().map(|(id, it)| (*id, it)).collect();
        let (mut worlds, mut closings) = (HashMap::new(), BTreeSet::new());
        let mut run = |mut it: Logged<'_>, record: &RoomRecord| {
            while closings.first().is_some_and(|(at, _)| *at < it.host_tick) {
                closings.pop_first().map(|(_, room)| worlds.remove(&room));
            }
            let world: &mut World = match worlds.entry(it.room) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let first = self.reader.entry(
                        format::ROOM_SNAPSHOTS,
                        format::room_keys(it.room),
                        false,
                    )?;
                    let (key, value) = first.ok_or(Cause::Dropped(it.tick))?;
                    closings.extend(record.closed.map(|at| (at, it.room)));
                    entry.insert(World::restore(
                        &Gathered::of_room(&self.reader, key, &value)?.decode()?.0,
                    )?)
                }
            };
            if it.tick > world.current_tick() {
                let record = read_record(&mut it.record)?;
                run_again(world, &record.inputs)?;
                progress(world);
                (world.current_tick() == it.tick && record.agrees_with(world))
                    .then_some(())
                    .ok_or(Cause::Diverged(it.tick))?;
            }
            Ok(())
        };
        self.reading(|| {
            each_logged(&self.reader, (HostTick(0), self.about.host_tick), |it| {
                match records.get(&it.room) {
                    Some(record) => run(it, record)
                        .map_err(|why| Cause::InRoom(record.name.to_string(), Box::new(why))),
                    None => Ok(()),
                }
            })
        })
    }

    /// The crash records of all rooms but the first, each with its room as [`room`](Self::room) takes it.
    #[doc(hidden)]
    pub fn other_crashes(&self) -> Result<Vec<(String, Crash)>, FileError> {
        let all = self
            .reading(|| self.reader.read(|it| records(it, format::ROOM_CRASHES, 0..=u128::MAX)))?;
        let name = |key: u128| {
            self.about
                .rooms
                .iter()
                .find(|it| u128::from(it.0.0) == key >> 64)
                .map(|(id, it)| format!("{}:{}", it.name, id.0))
        };
        Ok(all.into_iter().filter_map(|(key, crash)| Some((name(key)?, crash))).collect())
    }

    /// All but the first room, as the file ends.
    #[doc(hidden)]
    pub fn recover(&self) -> Result<Stored, FileError> {
        self.recover_at(self.about.host_tick)
    }

    /// The same, at the end of any of the host's ticks in its history.
    #[doc(hidden)]
    pub fn recover_at(&self, at: HostTick) -> Result<Stored, FileError> {
        self.reading(|| {
            Ok(Stored {
                host_tick: at,
                log_from: self.about.log_from,
                next_player: self.about.next_player,
                next_room: self.about.next_room,
                first: self.first_record().cloned(),
                rooms: replay_all(&self.remains_at(at)?)?,
                rows: self.rows_at(at)?,
            })
        })
    }

    fn remains_at(&self, at: HostTick) -> Result<Vec<Remains<'_>>, Cause> {
        let mut rooms = Vec::new();
        for (id, record) in
            self.about.rooms.iter().filter(|it| it.0 != RoomId::FIRST && it.1.was_open(at))
        {
            let mut keys = format::room_keys(*id);
            rooms.push(loop {
                let found = self.reader.entry(format::ROOM_SNAPSHOTS, keys.clone(), true)?;
                let dropped =
                    || Cause::InRoom(record.name.to_string(), Cause::Dropped(Tick(0)).into());
                let (key, snapshot) = found.ok_or_else(dropped)?;
                let last = (Tick(key as u64), format::split_snapshot(&snapshot).0);
                if last.1 <= at {
                    let snapshot = Gathered::of_room(&self.reader, key, &snapshot)?;
                    break Remains { id: *id, record, snapshot, ticks: Vec::new(), last };
                }
                keys = *keys.start()..=key - 1;
            });
        }
        let Some(oldest) = rooms.iter().map(|it| it.last.1).min() else { return Ok(rooms) };
        let from =
            if at == self.about.host_tick { oldest.max(self.about.log_from) } else { oldest };
        let mut by_id: HashMap<_, _> = rooms.iter_mut().map(|it| (it.id, it)).collect();
        each_logged(&self.reader, (from, at), |it| {
            let Some(room) = by_id.get_mut(&it.room).filter(|room| it.tick > room.last.0) else {
                return Ok(());
            };
            let next = Tick(room.last.0.0 + 1);
            room.last = (it.tick, it.host_tick);
            room.ticks.extend_from_slice(it.record);
            let gap = || Cause::InRoom(room.record.name.to_string(), Cause::Dropped(next).into());
            (it.tick == next).then_some(()).ok_or_else(gap)
        })?;
        Ok(rooms)
    }

    /// A host may have changed the rows since the file was opened, so they are always taken back to `at`.
    fn rows_at(&self, at: HostTick) -> Result<Vec<(RowKey, Row)>, Cause> {
        let rows = self.reader.read(|transaction| {
            let (mut rows, Some(table)) = (BTreeMap::new(), optional(transaction, format::ROWS)?)
            else {
                return Ok(BTreeMap::new());
            };
            for entry in table.iter().map_err(unreadable)? {
                let (key, value) = entry.map_err(unreadable)?;
                rows.insert(key.value().to_vec(), Some(value.value().to_vec()));
            }
            let wakes = transaction.open_table(format::WAKES).map_err(unreadable)?;
            for entry in wakes.range(at.0 + 1..).map_err(unreadable)?.rev() {
                let undo =
                    decode::<Wake>(entry.map_err(unreadable)?.1.value())?.undo.into_iter().rev();
                rows.extend(undo.filter(|it| it.0 > at).map(|(_, key, old)| (key, old)));
            }
            Ok(rows)
        })?;
        let rows = rows.into_iter().filter_map(|(key, row)| Some((key, row?)));
        let mut rows: Vec<(RowKey, Row)> = rows
            .map(|(key, row)| Ok((decode(&key)?, decode(&row)?)))
            .collect::<Result<_, Cause>>()?;
        rows.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(rows)
    }
}

/// On all cores, as nobody can play until it is done.
fn replay_all(rooms: &[Remains<'_>]) -> Result<Vec<StoredRoom>, Cause> {
    let replay = |rooms: &[Remains<'_>]| -> Vec<_> {
        let named = |it: &Remains<'_>| {
            it.replay().map_err(|why| Cause::InRoom(it.record.name.to_string(), why.into()))
        };
        rooms.iter().map(named).collect()
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut shares = rooms.chunks(rooms.len().div_ceil(cores).max(16));
    std::thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let start = |share| {
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || replay(share))
        };
        let threads: Vec<_> = shares.map(start).collect::<Result<_, _>>().map_err(unreadable)?;
        let others = threads
            .into_iter()
            .flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        replay(own).into_iter().chain(others).collect()
    })
}
