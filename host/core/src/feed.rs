//! What scripts emit, for websites to read. Each event is a row in the commit of its tick.
//!
//! Ids rise, but leap at each start of the host, to a place that follows from the clock and from chance.
//! So a host that goes on from a backup never gives an id twice, and a cursor that it does not have is
//! known to be from a past that was undone.

use std::collections::VecDeque;
use std::sync::Arc;

use mordant_sim::Value;

use crate::journal::Journal;
use crate::limits::EXPIRED_PER_TICK;
use crate::shared::{FeedEvent, HostTick, Row, RowKey};

/// Each second of the clock has room for 2 to the power of so many ids. That stays below 2⁵³ until the
/// year 2242.
const IDS_PER_SECOND_BITS: u32 = 20;

/// What an event takes in memory, beside its name and its data.
const EVENT_BYTES: usize = 160;

/// The data of one page, past its first event.
const PAGE_BYTES: usize = 1 << 20;

/// Why a feed cannot be read on from a cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CursorError {
    /// Some events that followed it have been dropped.
    TooOld,
    /// This feed never had it: it is from another world, or from after the backup that is being served.
    Unknown,
}

/// A host's events, oldest first.
#[derive(Debug, Default)]
pub struct Feed {
    events: VecDeque<Arc<FeedEvent>>,
    last_dropped: u64,
    bytes: usize,
    /// Until the first event since the host started, what is added to its id by chance.
    leap: Option<u64>,
    /// Those of later ticks are not to be seen yet.
    pub(crate) stored: HostTick,
}

fn weigh(event: &FeedEvent) -> usize {
    EVENT_BYTES + event.name.len() + event.data.len()
}

impl Feed {
    pub(crate) fn new(chance: u64, stored: HostTick) -> Self {
        Self { leap: Some(chance % (1 << (IDS_PER_SECOND_BITS - 1))), stored, ..Self::default() }
    }

    /// In the order of their ids.
    pub(crate) fn load(&mut self, event: Arc<FeedEvent>) {
        self.bytes += weigh(&event);
        self.events.push_back(event);
    }

    pub(crate) fn load_last_dropped(&mut self, id: u64) {
        self.last_dropped = id;
    }

    pub(crate) fn emit(
        &mut self,
        (room, name, data): (Arc<str>, Arc<str>, &Value),
        utc_s: u64,
        journal: &mut Journal,
    ) {
        let next = self.events.back().map_or(self.last_dropped, |it| it.id) + 1;
        let by_the_clock = utc_s.min(1 << 32) << IDS_PER_SECOND_BITS;
        let id = self.leap.take().map_or(next, |leap| next.max(by_the_clock) + leap);
        let data = postcard::to_stdvec(data).expect("values serialise");
        let event = Arc::new(FeedEvent { id, name, room, utc_s, at: journal.now(), data });
        journal.put_row(RowKey::Event(id), Some(Row::Event(event.clone())));
        self.load(event);
    }

    /// Drops those that are from `before` a tick, and the oldest of those that are too much.
    pub(crate) fn trim(&mut self, before: HostTick, most_bytes: usize, journal: &mut Journal) {
        let (last, mut expired) = (self.last_dropped, 0);
        while let Some(event) = self.events.pop_front_if(|it| {
            self.bytes > most_bytes || it.at < before && expired < EXPIRED_PER_TICK
        }) {
            journal.put_row(RowKey::Event(event.id), None);
            (self.bytes, self.last_dropped) = (self.bytes - weigh(&event), event.id);
            expired += 1;
        }
        if self.last_dropped != last {
            journal.put_row(RowKey::LastDropped, Some(Row::LastDropped(self.last_dropped)));
        }
    }

    /// The cursor from which all that it has is read.
    pub fn start(&self) -> u64 {
        self.last_dropped
    }

    /// The cursor of one who has read all that is stored.
    pub fn end(&self) -> u64 {
        let count = self.events.partition_point(|it| it.at <= self.stored);
        count.checked_sub(1).map_or(self.last_dropped, |last| self.events[last].id)
    }

    /// Up to so many of the stored events that follow a cursor, which is the id of the last one read.
    pub fn read(&self, cursor: u64, count: usize) -> Result<Vec<Arc<FeedEvent>>, CursorError> {
        let first = match self.events.binary_search_by_key(&cursor, |it| it.id) {
            Ok(place) => place + 1,
            Err(_) if cursor == self.last_dropped => 0,
            Err(_) if cursor < self.last_dropped => return Err(CursorError::TooOld),
            Err(_) => return Err(CursorError::Unknown),
        };
        let mut bytes = 0;
        let fits = |it: &&Arc<FeedEvent>| {
            bytes += it.data.len();
            it.at <= self.stored && bytes <= PAGE_BYTES.max(it.data.len())
        };
        Ok(self.events.range(first..).take(count).take_while(fits).cloned().collect())
    }
}
