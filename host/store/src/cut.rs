//! Copying part of a recording to a file that stands alone.

use std::collections::BTreeMap;
use std::path::Path;

use mordant_core::{Commit, HostTick, RoomChange, RoomId, RoomRecord, Run, Stored};
use mordant_sim::{PlayerId, Tick, World};
use redb::CompactionMode;

use crate::error::{Cause, FileError, unwritable};
use crate::format::{self, Origin, Wake};
use crate::log::each_logged;
use crate::pieces::Gathered;
use crate::recording::Recording;
use crate::writer::WorldFile;

/// A run ends once it has this many inputs and ticks, and a transaction at this many runs.
const RUN_ITEMS: usize = 100_000;
const BATCH_RUNS: usize = 8;

/// The same for the other rooms' log.
const LOG_BYTES: usize = 1 << 20;

/// What a cut holds, and whom serving it would cost something.
#[derive(Clone, Debug, Default)]
pub struct CutReport {
    /// The named players in it who have left for good since, and so have no token.
    pub locked_out: Vec<String>,
    /// The players who have a token now, and came after its end.
    pub erased: Vec<String>,
}

/// Every player's name, wherever they are.
fn names(first: &World, others: &Stored) -> BTreeMap<PlayerId, String> {
    let worlds = others.rooms.iter().map(|it| &it.world).chain([first]);
    let inside = worlds
        .flat_map(World::players)
        .filter(|it| !it.is_a_computer())
        .map(|it| (it.id, it.name.to_string()));
    let outside = others.rows.iter().filter_map(|(_, row)| row.traveller());
    inside.chain(outside.map(|it| (it.player(), it.name().to_owned()))).collect()
}

fn snapshots_of(stored: &Stored) -> impl Iterator<Item = (RoomId, RoomChange)> {
    (stored.rooms.iter()).map(|it| {
        (it.id, RoomChange::Snapshot(it.last_run, (it.world.snapshot(), it.world.hash()).into()))
    })
}

impl Recording {
    /// Writes the ticks from `from` to `to` to a new file. It has the present accounts of the
    /// players at `to`, so that it can be served, and the crash record that follows `to`, if any.
    /// Gives the named players among them who have left for good since, and so have no token.
    ///
    /// It has all rooms, and all that was on its way between them, up to the moment of `to`. If
    /// another [`room`](Self::room) than the first is being read, it has that one alone.
    pub fn cut(&self, from: Tick, to: Tick, out: &Path) -> Result<Vec<String>, FileError> {
        Ok(self.copy((from, to), out, true, self.index.room == RoomId::FIRST)?.locked_out)
    }

    /// The same, perhaps with no accounts, and so with no hashes of tokens and no bans. Unless it
    /// `is_whole`, it has only the room that is being read.
    #[doc(hidden)]
    pub fn copy(
        &self,
        (from, to): (Tick, Tick),
        out: &Path,
        has_accounts: bool,
        is_whole: bool,
    ) -> Result<CutReport, FileError> {
        let (start, end) = (self.world_at(from)?, self.world_at(to)?);
        let when =
            |tick: Tick| if is_whole { self.host_tick_of(tick) } else { Ok(HostTick(tick.0)) };
        // The other rooms may have run on while the first sat out.
        let until = match is_whole && to == self.last_tick() {
            true => self.about.host_tick,
            false => when(to)?,
        };
        let others = if is_whole { self.recover_at(until)? } else { Stored::default() };
        let (players, mut closing) = (names(&end, &others), Commit::snapshot_of(&end));
        let (kept, gone): (Vec<_>, Vec<_>) = self
            .accounts()?
            .into_iter()
            .partition(|it| players.contains_key(&it.0) || it.1.subject().is_some());
        let mut report = CutReport::default();
        let has_token = |id: &PlayerId| kept.binary_search_by_key(id, |it| it.0).is_ok();
        report.locked_out.extend(
            players
                .iter()
                .filter(|(id, name)| !name.is_empty() && !has_token(id))
                .map(|it| it.1.clone()),
        );
        // A file is often cut because its end does not replay. The players then go by their numbers.
        let now = (to < self.last_tick() && is_whole)
            .then(|| self.world_at(self.last_tick()).ok())
            .flatten();
        let now_named = now
            .as_ref()
            .map(|it| names(it, &self.recover().unwrap_or_default()))
            .unwrap_or_default();
        let label = |id| {
            now_named
                .get(id)
                .filter(|it| !it.is_empty())
                .map_or_else(|| format!("player {id}"), String::clone)
        };
        report.erased.extend(gone.iter().filter(|_| is_whole).map(|it| label(&it.0)));
        let given = [now.map(|it| it.next_player()), gone.last().map(|it| PlayerId(it.0.0 + 1))];
        closing.next_player = given
            .into_iter()
            .flatten()
            .chain([closing.next_player])
            .fold(self.about.next_player, Ord::max);
        (closing.host_tick, closing.log_from) = (until, HostTick(until.0 + 1));
        closing.changes.extend(snapshots_of(&others));
        closing
            .accounts
            .extend(kept.into_iter().filter(|_| has_accounts).map(|(id, it)| (id, Some(it))));
        closing.first.crash = self.crashes()?.into_iter().find(|crash| crash.tick.0 == to.0 + 1);

        let is_part = !is_whole && self.rooms().len() > 1 || self.origin() == Origin::Excerpt;
        WorldFile::draft(
            out,
            if is_part { Origin::Excerpt } else { Origin::Cut },
            false,
            |file| {
                let (mut opening, since) = (Commit::snapshot_of(&start), when(from)?);
                opening.host_tick = since;
                file.write(|tables| tables.raise(format::SKIPPED_KEY, since.0 - from.0))?;
                if others.next_room > RoomId::FIRST {
                    opening.changes.extend(snapshots_of(&self.recover_at(since)?));
                    opening.rows.extend(
                        others.rows.into_iter().map(|(key, row)| (HostTick(0), key, Some(row))),
                    );
                }
                if let Some(room) = start.room().or(end.room()).filter(|_| !is_whole) {
                    opening.changes.push((
                        RoomId::FIRST,
                        RoomChange::Record(RoomRecord::zone(&room.name, HostTick(0))),
                    ));
                }
                file.append(&[opening])?;
                self.copy_ticks((from, to), when, file)?;
                if others.next_room > RoomId::FIRST {
                    self.copy_others((since, until), to, file)?;
                }
                file.append(&[closing])?;
                file.set_waiting(self.waiting_at(to))?;
                let compacted = file.database.compact(CompactionMode::Maximum);
                compacted.map(drop).map_err(|error| unwritable(error).at(out))
            },
        )?;
        Ok(report)
    }

    fn copy_ticks(
        &self,
        (from, to): (Tick, Tick),
        when: impl Fn(Tick) -> Result<HostTick, FileError>,
        file: &mut WorldFile,
    ) -> Result<(), FileError> {
        let (mut batch, mut run, mut items) = (Vec::new(), Run::default(), 0);
        for (tick, record) in (from.0 + 1..=to.0).map(Tick).zip(self.ticks_after(from)) {
            let record = record?;
            items += 1 + record.inputs.len();
            run.ticks.push(record);
            run.host_ticks.push(when(tick)?);
            (run.last, run.snapshot) = (tick, self.reading(|| self.snapshot_at(tick))?);
            if items >= RUN_ITEMS || run.snapshot.is_some() || tick == to {
                let mut commit = Commit::default();
                (commit.first, items) = (std::mem::take(&mut run), 0);
                batch.push(commit);
            }
            if batch.len() >= BATCH_RUNS || tick == to {
                file.append(&std::mem::take(&mut batch))?;
            }
        }
        Ok(())
    }

    /// The other rooms' history between two of the host's ticks. The first room ends at `last`.
    fn copy_others(
        &self,
        (since, until): (HostTick, HostTick),
        last: Tick,
        file: &mut WorldFile,
    ) -> Result<(), FileError> {
        let mut batch = Batch { commit: Commit::default(), last, file, failure: None };
        let is_within = |at: HostTick| at > since && at <= until;
        let copied = self.reading(|| {
            each_logged(&self.reader, (HostTick(since.0 + 1), until), |it| {
                if it.host_tick > batch.commit.host_tick && batch.commit.log.len() > LOG_BYTES {
                    batch.flush()?;
                }
                batch.commit.host_tick = it.host_tick;
                it.write(&mut batch.commit.log);
                Ok(())
            })?;
            batch.flush()?;
            batch.commit.host_tick = until;
            for (id, record) in &self.about.rooms {
                if record.was_open(since) || is_within(record.opened) {
                    let record = RoomRecord {
                        closed: record.closed.filter(|it| *it <= until),
                        ..record.clone()
                    };
                    batch.commit.changes.push((*id, RoomChange::Record(record)));
                }
            }
            self.reader.scan(format::ROOM_SNAPSHOTS, 0, |key, value| {
                let (at, _) = format::split_snapshot(value);
                if is_within(at) {
                    let snapshot = Gathered::of_room(&self.reader, key, value)?.decode()?;
                    let change = RoomChange::Snapshot(at, snapshot.into());
                    batch.commit.changes.push((RoomId((key >> 64) as u64), change));
                }
                if batch.commit.changes.len() >= 64 * BATCH_RUNS {
                    batch.flush().map(|()| true)
                } else {
                    Ok(true)
                }
            })?;
            batch.flush()?;
            let mut undo = Vec::new();
            self.reader.scan(format::WAKES, since.0 + 1, |key, value| {
                undo.extend(
                    format::decode::<Wake>(value)?.undo.into_iter().filter(|it| is_within(it.0)),
                );
                if undo.len() >= RUN_ITEMS / BATCH_RUNS {
                    batch.add_undo(key.min(until.0), std::mem::take(&mut undo))?;
                }
                Ok(key < until.0)
            })?;
            batch.add_undo(until.0, undo)
        });
        batch.failure.map_or(copied, Err)?;
        file.write(|tables| tables.raise(format::ROOMS_KEY, self.about.next_room.0))
    }
}

/// Writes the new file in the middle of a read of the old. A failure keeps the name of its own file.
struct Batch<'a> {
    commit: Commit,
    last: Tick,
    file: &'a mut WorldFile,
    failure: Option<FileError>,
}

impl Batch<'_> {
    fn flush(&mut self) -> Result<(), Cause> {
        let mut commit = std::mem::take(&mut self.commit);
        (commit.first.last, self.commit.host_tick) = (self.last, commit.host_tick);
        self.failure = self.file.append(&[commit]).err();
        self.failure.as_ref().map_or(Ok(()), |_| Err(Cause::InUse))
    }

    fn add_undo(
        &mut self,
        key: u64,
        undo: Vec<(HostTick, Vec<u8>, Option<Vec<u8>>)>,
    ) -> Result<(), Cause> {
        let wake = Wake { rooms: Vec::new(), undo };
        self.failure =
            self.file.write(|tables| tables.with_rooms(|it| it.add_wake(key, wake))).err();
        self.failure.as_ref().map_or(Ok(()), |_| Err(Cause::InUse))
    }
}
