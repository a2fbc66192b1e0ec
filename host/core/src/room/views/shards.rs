//! A tick's looking and writing, in jobs that threads can share. First, runs of the units that changed find
//! their news, and sort it by **shard**: a run of viewers. Then each shard gathers its own, and is written.

use mordant_sim::{Probe, UnitId};

use super::delta::{Delta, Showing, ViewDelta};
use super::index::{Change, HIDDEN_NOW, Index, SHOWN_BEFORE, SHOWN_NOW, Slot, eye};
use super::pairs::{News, Pairs};
use super::scene::{Lens, Scene};
use super::viewer::{Viewer, Visit};
use crate::peer::ClientId;
use crate::workers::Workers;

/// Viewers are looked for, and then written to, this many at a time.
const BATCH_VIEWERS: usize = 64;

/// The most runs that the units are cut into.
const RUNS: usize = 32;

/// Memory that holds nothing between two ticks. A thread's rooms use one in turn, so it stays in the cache.
#[derive(Debug, Default)]
pub(crate) struct Workspace {
    /// For each thread.
    threads: Vec<Scratch>,
    /// By run, and then by shard.
    news: Vec<Vec<Vec<News>>>,
    pub(super) outcomes: Vec<Outcome>,
}

impl Workspace {
    /// That of the room's own thread.
    pub(super) fn lens(&mut self) -> &mut Lens {
        self.threads.resize_with(self.threads.len().max(1), Scratch::default);
        &mut self.threads[0].lens
    }
}

#[derive(Debug, Default)]
struct Scratch {
    pairs: Pairs,
    lens: Lens,
    /// A shard's news, by viewer, and where each viewer's starts.
    sorted: Vec<News>,
    starts: Vec<u32>,
    /// The unit of each of a batch's news.
    ids: Vec<UnitId>,
    queue: Vec<u32>,
    deltas: Vec<Delta>,
}

/// What a shard leaves for the room to do.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub(super) eyes: Vec<(Slot, u8)>,
    /// The viewers with chunks left to send.
    pub(super) behind: Vec<u32>,
    /// How many more units its viewers know.
    pub(super) gain: i64,
}

/// The viewers, by their clients' places.
#[derive(Debug, Default)]
pub(super) struct Shards {
    /// A shard has two to this power.
    pub(super) bits: u32,
    pub(super) viewers: Vec<Option<Viewer>>,
    visits: Vec<Visit>,
    /// By shard, whether it has any visit.
    is_due: Vec<bool>,
    /// How many are to look.
    looks: usize,
}

impl Shards {
    pub(super) fn new(viewers_each: usize) -> Self {
        Self { bits: viewers_each.max(1).ilog2(), ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.is_due.len()
    }

    pub(super) fn put(&mut self, place: usize, viewer: Option<Viewer>) -> Option<Viewer> {
        if self.viewers.len() <= place {
            self.viewers.resize_with(place + 1, || None);
            self.visits.resize(place + 1, Visit::None);
            self.is_due.resize((place >> self.bits) + 1, false);
        }
        std::mem::replace(&mut self.viewers[place], viewer)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, place: u32) -> Option<&mut Viewer> {
        self.viewers.get_mut(place as usize)?.as_mut()
    }

    #[inline]
    pub(super) fn visit(&mut self, place: u32, visit: Visit) {
        if let Some(old) = self.visits.get_mut(place as usize) {
            (*old, self.is_due[place as usize >> self.bits]) = (visit.max(*old), true);
            self.looks += usize::from(visit == Visit::Look);
        }
    }

    /// Works out what each viewer is to be told. `write` gets that, with its shard's writer and its place
    /// in that shard. `distant_runs` is how much of the map it may be sent.
    #[inline]
    pub(super) fn look_all<W>(
        &mut self,
        (scene, probe): (Scene<'_>, Probe),
        (workers, work): (&Workers, &mut Workspace),
        distant_runs: impl Fn(ClientId) -> usize + Sync,
        writers: impl Iterator<Item = W> + Send,
        write: impl Fn(&mut W, usize, ViewDelta<'_>) + Sync,
    ) {
        let (index, bits, shards) = (scene.index, self.bits, self.len());
        let changed = if index.eyes.is_empty() { &[][..] } else { &index.changed };
        let are_shared = changed.len() + std::mem::take(&mut self.looks) >= 1 << bits && shards > 1;
        let runs = changed.chunks((changed.len() / RUNS + 1).max(1 << bits.saturating_sub(1)));
        let Workspace { threads, news, outcomes } = work;
        news.resize_with(news.len().max(runs.len()), Vec::new);
        outcomes.resize_with(outcomes.len().max(shards), Outcome::default);
        let news = &mut news[..runs.len()];
        workers.for_each(are_shared, threads, runs.zip(&mut *news), |scratch, (run, by_shard)| {
            by_shard.resize_with(shards, Vec::new);
            by_shard.iter_mut().for_each(Vec::clear);
            scratch.pairs.find(index, run, scene.pair_ranges.0, |news| match &mut by_shard[..] {
                [only] => only.extend_from_slice(news),
                all => news.iter().for_each(|it| all[it.viewer as usize >> bits].push(*it)),
            });
        });

        let viewers = self.viewers.chunks_mut(1 << bits).zip(self.visits.chunks_mut(1 << bits));
        let jobs = viewers.zip(&mut self.is_due).zip(outcomes).zip(writers).enumerate();
        workers.for_each(are_shared, threads, jobs, |scratch, (number, job)| {
            let ((((viewers, visits), is_due), outcome), mut writer) = job;
            let runs = news.iter().map(|run| &run[number][..]);
            if !std::mem::take(is_due) && runs.clone().all(<[_]>::is_empty) {
                return;
            }
            scratch.sort(runs, viewers.len(), bits);
            scratch.enqueue(visits);
            let Scratch { lens, sorted, starts, ids, queue, deltas, .. } = scratch;
            for batch in queue.chunks(BATCH_VIEWERS) {
                let start = |place: u32| starts[place as usize] as usize;
                let first = start(batch[0]);
                let news = &sorted[first..start(batch[batch.len() - 1] + 1)];
                read_ahead(index, news, ids);
                for (&place, delta) in batch.iter().zip(&mut *deltas) {
                    let visit = std::mem::replace(&mut visits[place as usize], Visit::None);
                    let own = start(place) - first..start(place + 1) - first;
                    let met_hidden = gather(&news[own.clone()], &ids[own], delta);
                    let Some(viewer) = &mut viewers[place as usize] else { continue };
                    let is_unsettled =
                        viewer.paired.map(|slot| index.unit(slot)).is_some_and(|unit| {
                            let has_moved_on = !viewer.settled.contains(unit.area.min)
                                & (unit.change != Change::None);
                            has_moved_on | matches!(unit.change, Change::Restyled | Change::Other)
                        });
                    if visit == Visit::Look || met_hidden || is_unsettled {
                        let runs = distant_runs(viewer.sight.handle);
                        scene.look((viewer, met_hidden), runs, lens, &mut outcome.eyes, delta);
                        let is_behind =
                            viewer.sight.tiles.as_ref().is_some_and(|it| it.is_behind());
                        outcome.behind.extend(is_behind.then_some((number << bits) as u32 + place));
                    }
                    let gain = delta.entered as i32 - delta.gone.len() as i32;
                    viewer.tracked = viewer.tracked.wrapping_add_signed(gain);
                    outcome.gain += i64::from(gain);
                }
                probe("encoding");
                for (&place, delta) in batch.iter().zip(&*deltas) {
                    if let Some(Viewer { player, first_unit, .. }) = viewers[place as usize] {
                        write(
                            &mut writer,
                            place as usize,
                            ViewDelta { index, player, first_unit, delta },
                        );
                    }
                }
                probe("views");
            }
        });
    }
}

impl Scratch {
    /// A counting sort, so that a viewer's news is read in a row.
    #[inline]
    fn sort<'a>(
        &mut self,
        runs: impl Iterator<Item = &'a [News]> + Clone,
        viewers: usize,
        bits: u32,
    ) {
        let place = |news: &News| news.viewer as usize & ((1 << bits) - 1);
        self.starts.clear();
        self.starts.resize(viewers + 2, 0);
        let (starts, mut total) = (&mut self.starts[..], 0);
        runs.clone().flatten().for_each(|news| starts[place(news) + 2] += 1);
        for start in &mut *starts {
            total += *start;
            *start = total;
        }
        self.sorted.resize(self.sorted.len().max(total as usize), News::default());
        let sorted = &mut self.sorted[..];
        runs.flatten().for_each(|news| {
            let next = &mut starts[place(news) + 1];
            sorted[*next as usize] = *news;
            *next += 1;
        });
    }

    /// Lists the viewers that have news or a visit.
    #[inline]
    fn enqueue(&mut self, visits: &[Visit]) {
        self.queue.resize(visits.len(), 0);
        let mut count = 0;
        for ((place, visit), span) in (0..).zip(visits).zip(self.starts.windows(2)) {
            self.queue[count] = place;
            count += usize::from((*visit != Visit::None) | (span[0] != span[1]));
        }
        self.queue.truncate(count);
        self.deltas.resize_with(self.deltas.len().max(count.min(BATCH_VIEWERS)), Delta::default);
    }
}

/// Brings into the cache what a batch will be told, in one loop so that the reads overlap.
#[inline]
fn read_ahead(index: &Index, news: &[News], ids: &mut Vec<UnitId>) {
    let (detail, mut any) = (eye(true) & (SHOWN_BEFORE | SHOWN_NOW), false);
    ids.clear();
    ids.extend(news.iter().map(|it| {
        let enters = it.shown() & detail == detail & SHOWN_NOW;
        any ^= index.has_details(it.slot() * Slot::from(enters));
        index.unit(it.slot()).id
    }));
    std::hint::black_box(any);
}

/// Makes a delta of one viewer's news, and says whether any was of a hidden unit.
#[inline]
fn gather(news: &[News], ids: &[UnitId], delta: &mut Delta) -> bool {
    delta.clear();
    let (mut any, mut last, mut is_sorted) = (0, UnitId(0), true);
    for (news, &id) in news.iter().zip(ids) {
        let (is_known, is_seen) = (news.shown() & SHOWN_BEFORE != 0, news.shown() & SHOWN_NOW != 0);
        delta.shown.push(Showing { id, slot: news.slot(), is_known });
        delta.shown.truncate(delta.shown.len() - usize::from(!is_seen));
        delta.gone.push(id);
        delta.gone.truncate(delta.gone.len() - usize::from(is_seen | !is_known));
        delta.entered += usize::from(is_seen & !is_known);
        (any, is_sorted, last) = (any | news.shown(), is_sorted & (last < id), id);
    }
    if !is_sorted {
        delta.sort();
    }
    any & HIDDEN_NOW != 0
}
