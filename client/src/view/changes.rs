//! How a view takes a change to a unit or a tile, and reports it.

use mordant_protocol::{Entry, Seen};
use mordant_sim::{Chunk, ChunkPos, Direction, Fields, Pos, UnitId, limits};

use super::View;
use crate::event::Event;
use crate::glide::{Glide, duration_ms, point};

type Stance = (Pos, Direction);

impl View {
    /// Takes the oldest event. If too many go unread they are dropped, and the next is a
    /// [`Event::Reset`]. A client's own view is polled through [`Client::poll_event`](crate::Client::poll_event).
    pub fn poll_event(&mut self) -> Option<Event> {
        if self.events.is_stopped() {
            self.restate();
        }
        self.events.pop()
    }

    /// Sets the time by which units move between tiles. It never runs back. A client's own view
    /// gets it from [`Client::set_time`](crate::Client::set_time).
    pub fn set_time(&mut self, now_ms: u64) {
        self.now_ms = self.now_ms.max(Some(now_ms));
    }

    /// Where to draw a unit now: the x and y of its bottom-left tile, on its way from the last.
    pub fn place(&self, id: UnitId) -> Option<[f32; 2]> {
        let pos = self.stance(self.units.get(&id)?).0;
        Some(self.glides.get(&id).zip(self.now_ms).map_or(point(pos), |(it, now_ms)| it.at(now_ms)))
    }

    /// As events have given it.
    fn stance(&self, unit: &Seen) -> Stance {
        self.steered.filter(|it| it.0 == unit.id).map_or((unit.pos, unit.facing), |it| it.1)
    }

    /// Whether anyone asks for its events or places.
    #[inline]
    pub(crate) fn is_drawn(&self) -> bool {
        self.now_ms.is_some() || !self.events.is_stopped()
    }

    pub(super) fn restate(&mut self) {
        let mut events = std::mem::take(&mut self.events);
        let entered = |unit: &Seen| {
            let mut shown = unit.clone();
            (shown.pos, shown.facing) = self.stance(unit);
            Event::Entered(shown)
        };
        events.restate(
            (self.chunks.keys().copied().map(Event::Chunk))
                .chain(self.units.values().map(entered))
                .chain(self.secrets.keys().copied().map(Event::Components))
                .chain(self.panels.keys().copied().map(Event::Panel))
                .chain(self.elements.keys().cloned().map(Event::Element))
                .chain([Event::Roster]),
        );
        self.events = events;
    }

    /// Has the unit that the player steers shown where it is predicted to be, and no longer where the host says.
    pub(crate) fn predict(&mut self, me: Option<&Seen>) {
        let told = |view: &Self, id| view.units.get(&id).map(|it| (it.pos, it.facing));
        let new = me.map(|it| (it.id, (it.pos, it.facing)));
        let mut old = std::mem::replace(&mut self.steered, new);
        if let Some((id, shown)) = old.take_if(|old| new.is_none_or(|new| new.0 != old.0)) {
            told(self, id).into_iter().for_each(|told| self.report_move(id, shown, told));
        }
        if let Some((id, predicted)) = new
            && let Some(shown) = old.map(|it| it.1).or(told(self, id))
        {
            self.report_move(id, shown, predicted);
        }
    }

    fn report_move(&mut self, unit: UnitId, (from, faced): Stance, (to, facing): Stance) {
        if facing != faced {
            self.events.push(|| Event::Turned(unit, facing));
        }
        if from != to {
            let own_ms = self.units.get(&unit).map(|it| it.step_ms).filter(|ms| *ms > 0);
            let ms = duration_ms(from, to, own_ms.unwrap_or(self.settings.step_ms));
            self.events.push(|| Event::Moved { unit, from, to, ms });
            if let Some(now_ms) = self.now_ms {
                let glide = Glide::new(self.glides.get(&unit), (from, to), now_ms, ms);
                self.glides.insert(unit, glide);
            }
        }
    }

    #[inline]
    fn handle_move(&mut self, id: UnitId, before: Stance, after: Stance) {
        if self.is_drawn() && self.steered.is_none_or(|it| it.0 != id) {
            self.report_move(id, before, after);
        }
    }

    #[inline]
    fn shift(
        &mut self,
        id: UnitId,
        facing: Direction,
        to: impl FnOnce(Pos) -> Option<Pos>,
    ) -> Option<()> {
        let unit = self.units.get_mut(&id)?;
        let (before, after) = ((unit.pos, unit.facing), (to(unit.pos)?, facing));
        (unit.pos, unit.facing) = after;
        self.handle_move(id, before, after);
        Some(())
    }

    pub(super) fn insert(&mut self, unit: Seen) -> Option<Seen> {
        if unit.owner.is_some() && unit.owner == self.player {
            self.own.insert(unit.id);
        }
        self.units.insert(unit.id, unit)
    }

    pub(crate) fn put_secrets(&mut self, unit: UnitId, new: Fields) {
        let new = Some(new).filter(|it| !it.is_empty() && self.own.contains(&unit));
        if self.secrets.remove(&unit) != new {
            self.events.push(|| Event::Components(unit));
        }
        self.secrets.extend(new.map(|it| (unit, it)));
    }

    /// Fails if the chunk is not on the map.
    pub(crate) fn put_chunk(&mut self, at: ChunkPos, chunk: Chunk) -> Option<()> {
        self.settings.bounds().overlaps(at.area()).then(|| _ = self.chunks.insert(at, chunk))?;
        self.events.push(|| Event::Chunk(at));
        Some(())
    }

    /// Fails if the entry changes something that the client was never sent.
    pub(crate) fn apply(&mut self, entry: Entry) -> Option<()> {
        match entry {
            Entry::Turned(id, facing) => self.shift(id, facing, Some)?,
            Entry::Stepped(id, facing) => self.shift(id, facing, |pos| pos.toward(facing))?,
            Entry::Moved(id, pos, facing) => self.shift(id, facing, |_| Some(pos))?,
            Entry::Unit(unit) => {
                let (id, stance) = (unit.id, (unit.pos, unit.facing));
                match self.insert(unit) {
                    None => self.events.push(|| Event::Entered(self.units[&id].clone())),
                    Some(mut before) if self.is_drawn() => {
                        self.handle_move(id, (before.pos, before.facing), stance);
                        (before.pos, before.facing) = stance;
                        if before != self.units[&id] {
                            let after = self.units[&id].clone().into();
                            self.events.push(|| Event::Changed { before: before.into(), after });
                        }
                    }
                    Some(_) => {}
                }
                (self.units.len() <= limits::UNITS).then_some(())?;
            }
            Entry::Gone(id) => {
                let unit = self.units.remove(&id).filter(|_| !self.events.is_stopped());
                self.departed.extend(unit.map(|unit| (id, unit)));
                if self.own.remove(&id) {
                    self.secrets.remove(&id);
                }
                self.glides.remove(&id);
                self.steered.take_if(|it| it.0 == id);
            }
            Entry::Tile(pos, tile) => {
                self.chunks.get_mut(&ChunkPos::of(pos))?.set(pos, tile);
                self.events.push(|| Event::Tile(pos, tile));
            }
            Entry::Hit { unit, by, amount } => self.hits.push((unit, by, amount)),
            Entry::Died(id) => _ = self.dead.insert(id),
            _ => {}
        }
        Some(())
    }

    /// Reports an update's hits and then who has left, so that each hit names units that are known.
    #[inline]
    pub(crate) fn end_update(&mut self) {
        if self.hits.is_empty() && self.departed.is_empty() && self.dead.is_empty() {
            return;
        }
        let (departed, dead) = (std::mem::take(&mut self.departed), std::mem::take(&mut self.dead));
        let is_known = |id: &UnitId| self.units.contains_key(id) || departed.contains_key(id);
        for (unit, by, amount) in self.hits.drain(..).filter(|it| is_known(&it.0)) {
            self.events.push(|| Event::Hit { unit, by: by.filter(is_known), amount });
        }
        for (id, unit) in departed {
            self.events.push(|| Event::Left { unit, died: dead.contains(&id) });
        }
    }
}
