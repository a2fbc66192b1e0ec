//! What one tick changes in one view.

use mordant_sim::{Chunk, ChunkPos, PlayerId, Pos, UnitId, World};

use super::index::{Change, Index, Slot, Tracked};

/// A unit that came into view or changed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Showing {
    pub(super) id: UnitId,
    pub(super) slot: Slot,
    /// Whether the client knows it already.
    pub(super) is_known: bool,
}

/// Units are by id, whichever path found them, so that their order tells nothing of those out of sight.
#[derive(Debug, Default)]
pub(super) struct Delta {
    pub(super) gone: Vec<UnitId>,
    pub(super) shown: Vec<Showing>,
    pub(super) chunks: Vec<(ChunkPos, Chunk)>,
    pub(super) tiles: Vec<Pos>,
    /// How many units came into the view.
    pub(super) entered: usize,
}

impl Delta {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.gone.clear();
        self.shown.clear();
        self.chunks.clear();
        self.tiles.clear();
        self.entered = 0;
    }

    /// Adds the units of a team's delta.
    pub(super) fn copy_units(&mut self, team: &Self) {
        self.gone.extend_from_slice(&team.gone);
        self.shown.extend_from_slice(&team.shown);
        self.entered += team.entered;
    }

    /// Puts its units in order, each once.
    pub(super) fn sort(&mut self) {
        self.gone.sort_unstable();
        self.gone.dedup();
        self.shown.sort_unstable_by_key(|it| it.id);
        self.shown.dedup_by_key(|it| it.id);
        self.entered = self.shown.iter().filter(|it| !it.is_known).count();
    }

    /// Adds what another path finds. A unit that passed from one path to the other has not left the view.
    #[inline]
    pub(super) fn add_path(&mut self, look: impl FnOnce(&mut Self)) {
        let (gone, shown) = (self.gone.len(), self.shown.len());
        look(self);
        if gone > 0 && self.shown.len() > shown || shown > 0 && self.gone.len() > gone {
            self.shown.sort_unstable_by_key(|it| it.id);
            let (shown, gone) = (&self.shown, self.gone.len());
            self.gone.retain(|id| shown.binary_search_by_key(id, |it| it.id).is_err());
            self.entered -= gone - self.gone.len();
        }
    }

    /// Adds the difference between the units that are `known` and those that are `visible`, both by id,
    /// and brings the first up to date.
    #[inline]
    pub(super) fn compare(
        &mut self,
        index: &Index,
        known: &mut Vec<UnitId>,
        visible: &[(UnitId, Slot)],
    ) {
        let mut old = known.iter().copied().peekable();
        for &(id, slot) in visible {
            self.gone.extend(std::iter::from_fn(|| old.next_if(|old| *old < id)));
            let is_known = old.next_if_eq(&id).is_some();
            if !is_known || index.unit(slot).change != Change::None {
                self.show(Showing { id, slot, is_known });
            }
        }
        self.gone.extend(old);
        known.clear();
        known.extend(visible.iter().map(|(id, _)| id));
    }

    #[inline]
    pub(super) fn show(&mut self, unit: Showing) {
        self.shown.push(unit);
        self.entered += usize::from(!unit.is_known);
    }
}

/// What one client is to be told in this tick.
pub(in crate::room) struct ViewDelta<'a> {
    pub(super) index: &'a Index,
    pub(super) player: PlayerId,
    pub(super) first_unit: Option<Slot>,
    pub(super) delta: &'a Delta,
}

impl ViewDelta<'_> {
    pub(in crate::room) fn player(&self) -> PlayerId {
        self.player
    }

    #[inline]
    pub(in crate::room) fn first_unit(&self) -> Option<&Tracked> {
        self.first_unit.map(|slot| self.index.unit(slot))
    }

    /// The units that left the view.
    pub(in crate::room) fn gone(&self) -> &[UnitId] {
        &self.delta.gone
    }

    /// The units that came into view or changed. Each has whether the client knows it already, and a way to
    /// its details as version 2 has them.
    #[inline]
    pub(in crate::room) fn shown<'a>(
        &'a self,
    ) -> impl Iterator<Item = (&'a Tracked, bool, impl FnOnce(&World) -> &'a [u8])> {
        self.delta.shown.iter().map(|it| {
            (self.index.unit(it.slot), it.is_known, |world: &World| {
                self.index.details(it.slot, world)
            })
        })
    }

    /// The chunks to send whole.
    pub(in crate::room) fn chunks(&self) -> &[(ChunkPos, Chunk)] {
        &self.delta.chunks
    }

    /// The tiles in sight that are not as the client has them.
    pub(in crate::room) fn tiles(&self) -> &[Pos] {
        &self.delta.tiles
    }
}
