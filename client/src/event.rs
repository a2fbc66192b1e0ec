//! What has changed in a view, so that nobody has to compare it with a copy.

use std::collections::VecDeque;

use mordant_protocol::Seen;
use mordant_sim::{ChunkPos, Command, Direction, PanelKind, Pos, Refusal, Tick, Tile, UnitId};

/// Events that may wait, beside those that follow a [`Event::Reset`]. A replica's tick counts for all of its own.
const UNREAD: usize = 1 << 20;

/// The same, until the first is polled: many programs never do.
const UNREAD_AT_FIRST: usize = 4096;

/// One change in a [`View`](crate::View). Applied in their order, they give all that it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Forget all units, tiles, panels and elements. The events that follow give them anew.
    Reset,
    /// A unit came into sight, or into the world.
    Entered(Seen),
    /// A unit is on another tile. For the one that the player steers, this is predicted.
    Moved {
        /// Which.
        unit: UnitId,
        /// Where it was.
        from: Pos,
        /// Where it is.
        to: Pos,
        /// How long to take over showing that: the time of its step, or 0 for a jump.
        ms: u32,
    },
    /// A unit faces another way. For the one that the player steers, this is predicted.
    Turned(UnitId, Direction),
    /// Something of a unit has changed other than its place and facing, such as its hit points.
    Changed {
        /// As it was.
        before: Box<Seen>,
        /// As it is.
        after: Box<Seen>,
    },
    /// One of the player's units has other components of those that they alone are sent: see
    /// [`View::component`](crate::View::component). Those that all are sent are part of the unit.
    Components(UnitId),
    /// A unit was damaged.
    Hit {
        /// Which.
        unit: UnitId,
        /// The unit that did it, if there is one and the player sees it.
        by: Option<UnitId>,
        /// The damage, which may be more than it had left.
        amount: u32,
    },
    /// A unit is no longer in the view.
    Left {
        /// As it was last seen.
        unit: Seen,
        /// If not, it is out of sight, or the game has removed it.
        died: bool,
    },
    /// A square of tiles has come, or come again: see [`View::chunk`](crate::View::chunk).
    Chunk(ChunkPos),
    /// One tile has changed.
    Tile(Pos, Tile),
    /// A panel was shown, changed or hidden: see [`View::panel`](crate::View::panel).
    Panel(PanelKind),
    /// So was the element with this name: see [`View::elements`](crate::View::elements).
    Element(String),
    /// The match or its players have changed: see [`View::roster`](crate::View::roster).
    Roster,
    /// One of the client's commands was refused. The reason prints as words for the player.
    Refused(Command, Refusal),
    /// A replica's world has run a tick, and reported this. It follows that tick's other events.
    Ticked(Tick, Vec<mordant_sim::Event>),
}

/// The events that wait to be polled. When there are too many it drops them all, and takes no more
/// until it is restarted.
#[derive(Debug)]
pub(crate) struct EventQueue {
    events: VecDeque<Event>,
    /// How many more it takes, unless it has stopped.
    room: Option<usize>,
}

impl Default for EventQueue {
    fn default() -> Self {
        Self { events: VecDeque::new(), room: Some(UNREAD_AT_FIRST) }
    }
}

impl EventQueue {
    #[inline]
    pub(crate) fn is_stopped(&self) -> bool {
        self.room.is_none()
    }

    pub(crate) fn stop(&mut self) {
        *self = Self { events: VecDeque::new(), room: None };
    }

    #[inline]
    pub(crate) fn push(&mut self, event: impl FnOnce() -> Event) {
        let Some(room) = self.room else { return };
        let event = event();
        let weight = if let Event::Ticked(_, inner) = &event { 1 + inner.len() } else { 1 };
        self.room = room.checked_sub(weight);
        if self.is_stopped() { self.stop() } else { self.events.push_back(event) }
    }

    /// Adds a reset and all that a view holds, however much that is.
    pub(crate) fn restate(&mut self, all: impl Iterator<Item = Event>) {
        if self.events.len() > UNREAD {
            self.events.clear();
        }
        self.room.get_or_insert(UNREAD);
        self.events.extend([Event::Reset].into_iter().chain(all));
    }

    pub(crate) fn pop(&mut self) -> Option<Event> {
        if self.events.len() <= 1 {
            self.room = self.room.and(Some(UNREAD));
        }
        self.events.pop_front()
    }
}
