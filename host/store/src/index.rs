//! What a reader knows of a file, and of one room in it, apart from the ticks and the snapshots.

use mordant_core::{Account, Crash, HostTick, RoomId, RoomRecord};
use mordant_protocol::TickRecord;
use mordant_sim::{Input, PlayerId, RULES_VERSION, SnapshotError, Tick};
use redb::{ReadTransaction, ReadableTable};

use crate::error::{Cause, unreadable};
use crate::format::{self, Mark, Origin};
use crate::log::{each_logged, read_record};
use crate::pieces::Gathered;
use crate::reader::{Reader, records};

/// A room's ticks are read from the log so many at a time.
const RUN_TICKS: u64 = 1024;

const ALL: std::ops::RangeInclusive<u64> = 0..=u64::MAX;

/// What is of the whole file, from one transaction.
pub(crate) struct About {
    pub(crate) format: u64,
    pub(crate) origin: Origin,
    pub(crate) rules: u32,
    pub(crate) host_tick: HostTick,
    pub(crate) log_from: HostTick,
    pub(crate) next_player: PlayerId,
    pub(crate) next_room: RoomId,
    pub(crate) accounts: Vec<(PlayerId, Account)>,
    /// Oldest first. The first room has none unless it has been named.
    pub(crate) rooms: Vec<(RoomId, RoomRecord)>,
}

#[derive(Default)]
pub(crate) struct Index {
    pub(crate) room: RoomId,
    pub(crate) first: Tick,
    pub(crate) last: Tick,
    /// The ticks that have one.
    pub(crate) snapshots: Vec<Tick>,
    pub(crate) crashes: Vec<Crash>,
    pub(crate) waiting: Option<(u64, Vec<Input>)>,
    pub(crate) marks: Vec<(Tick, Mark)>,
    /// When ticks were run. Each of the first room's others followed the one before at once. Another
    /// room has its first and last here, and some between.
    clock: Vec<(Tick, HostTick)>,
}

impl About {
    /// With the first room's index.
    pub(crate) fn read(transaction: &ReadTransaction) -> Result<(Self, Index), Cause> {
        let table = transaction.open_table(format::ABOUT).map_err(unreadable)?;
        let optional =
            |key| Ok::<_, Cause>(table.get(key).map_err(unreadable)?.map(|it| it.value()));
        let about = |key| optional(key)?.ok_or(Cause::Foreign);
        let number = |key| optional(key).map(Option::unwrap_or_default);
        let format = about(format::FORMAT_KEY)?;
        if format > format::VERSION {
            return Err(Cause::Newer { has: format, known: format::VERSION });
        }
        let rules = u32::try_from(about(format::RULES_KEY)?).unwrap_or(u32::MAX);
        if rules > RULES_VERSION {
            return Err(SnapshotError::Version(rules).into());
        }
        let origin = about(format::ORIGIN_KEY)?;
        let origin = [Origin::Soak, Origin::Cut, Origin::Excerpt]
            .into_iter()
            .find(|it| *it as u64 == origin);
        let index = Index::of_first(transaction)?;
        let (accounts, rooms) = (
            records(transaction, format::ACCOUNTS, ALL)?,
            records(transaction, format::ROOMS, ALL)?,
        );
        let about = Self {
            format,
            origin: origin.unwrap_or(Origin::Serve),
            rules,
            host_tick: HostTick(number(format::HOST_TICK_KEY)?.max(index.last.0)),
            log_from: HostTick(number(format::LOG_FROM_KEY)?),
            next_player: PlayerId(number(format::PLAYERS_KEY)?),
            next_room: RoomId(number(format::ROOMS_KEY)?),
            accounts: accounts.into_iter().map(|(id, it)| (PlayerId(id), it)).collect(),
            rooms: rooms.into_iter().map(|(id, it)| (RoomId(id), it)).collect(),
        };
        Ok((about, index))
    }
}

impl Index {
    pub(crate) fn of_first(transaction: &ReadTransaction) -> Result<Self, Cause> {
        let mut index = Self::default();
        let mut read = || -> Result<_, redb::Error> {
            for entry in transaction.open_table(format::SNAPSHOTS)?.iter()? {
                index.snapshots.push(Tick(entry?.0.value()));
            }
            for entry in transaction.open_table(format::MARKS)?.iter()? {
                let (key, value) = entry.map(|(key, it)| (key.value(), it.value()))?;
                let tick = key / Mark::KINDS;
                index.marks.extend(Mark::read(key, value).map(|mark| (Tick(tick), mark)));
                let is_clock = key == format::skipped_key(tick);
                index.clock.extend(is_clock.then(|| (Tick(tick), HostTick(tick + value))));
            }
            Ok(transaction.open_table(format::TICKS)?.last()?.map(|(tick, _)| Tick(tick.value())))
        };
        let last = read().map_err(unreadable)?;
        index.first = index.start()?;
        index.last = last.unwrap_or(index.first);
        index.crashes =
            records(transaction, format::CRASHES, ALL)?.into_iter().map(|it| it.1).collect();
        index.waiting = records(transaction, format::WAITING, ALL)?.pop();
        Ok(index)
    }

    /// This reads the log for as long as the room was open, up to `end`.
    pub(crate) fn of_room(reader: &Reader, room: RoomId, end: HostTick) -> Result<Self, Cause> {
        let (mut index, keys) = (Self { room, ..Self::default() }, format::room_keys(room));
        reader.scan(format::ROOM_SNAPSHOTS, *keys.start(), |key, value| {
            let (tick, (at, _)) = (Tick(key as u64), format::split_snapshot(value));
            let is_own = keys.contains(&key) && at <= end;
            if is_own && index.snapshots.is_empty() {
                let time = Gathered::of_room(reader, key, value)?.decode()?.0.unix_time();
                index.marks.extend(time.map(|it| (tick, Mark::Snapshot(it))));
                index.clock.push((tick, at));
            }
            index.snapshots.extend(is_own.then_some(tick));
            Ok(is_own)
        })?;
        index.first = index.start()?;
        let mut last = index.clock[0];
        each_logged(reader, (last.1, end), |mut it| {
            if it.room == room && it.tick > last.0 {
                last = (it.tick, it.host_tick);
                index.clock.extend(it.tick.0.is_multiple_of(RUN_TICKS).then_some(last));
                let inputs = read_record(&mut it.record)?.inputs;
                index.marks.extend(inputs.iter().filter_map(Mark::of).map(|mark| (it.tick, mark)));
            }
            Ok(())
        })?;
        index.last = last.0;
        index.clock.push(last);
        let crashes = reader.read(|it| records(it, format::ROOM_CRASHES, keys.clone()))?;
        index.crashes = crashes.into_iter().map(|it| it.1).collect();
        Ok(index)
    }

    fn start(&self) -> Result<Tick, Cause> {
        self.snapshots.first().copied().ok_or_else(|| Cause::Damaged("it has no snapshot".into()))
    }

    /// A tick of a room other than the first, and some that follow it, each with when it was run. If
    /// the log does not have that tick, none.
    pub(crate) fn logged_from(
        &self,
        reader: &Reader,
        tick: Tick,
    ) -> Result<Vec<(HostTick, TickRecord)>, Cause> {
        let next = self.clock.partition_point(|it| it.0 < tick).clamp(1, self.clock.len() - 1);
        let mut run = Vec::new();
        each_logged(reader, (self.clock[next - 1].1, self.clock[next].1), |mut it| {
            if it.room == self.room && it.tick.0 == tick.0 + run.len() as u64 {
                run.push((it.host_tick, read_record(&mut it.record)?));
            }
            Ok(())
        })?;
        Ok(run)
    }

    /// When a tick was run.
    pub(crate) fn host_tick_of(&self, reader: &Reader, tick: Tick) -> Result<HostTick, Cause> {
        let known = self.clock[..self.clock.partition_point(|it| it.0 <= tick)].last();
        let (since, then) = known.copied().unwrap_or_default();
        if self.room == RoomId::FIRST || since == tick {
            return Ok(HostTick(then.0 + tick.0 - since.0));
        }
        self.logged_from(reader, tick)?.first().map(|it| it.0).ok_or(Cause::Dropped(tick))
    }
}
