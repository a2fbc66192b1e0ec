//! What one tick changes in one view.

use mordant_sim::{ChunkPos, PlayerId, Pos, UnitId};

use super::index::{Index, Slot, Tracked};

#[derive(Debug, Default)]
pub(super) struct Delta {
    pub(super) gone: Vec<UnitId>,
    /// Each with whether the client knows the unit already.
    pub(super) shown: Vec<(Slot, bool)>,
    pub(super) chunks: Vec<ChunkPos>,
    pub(super) tiles: Vec<Pos>,
    /// How many units came into the view.
    pub(super) entered: usize,
}

impl Delta {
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

    #[inline]
    pub(super) fn show(&mut self, slot: Slot, is_known: bool) {
        self.shown.push((slot, is_known));
        self.entered += usize::from(!is_known);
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

    pub(in crate::room) fn first_unit(&self) -> Option<&Tracked> {
        self.first_unit.map(|slot| self.index.unit(slot))
    }

    /// The units that left the view.
    pub(in crate::room) fn gone(&self) -> &[UnitId] {
        &self.delta.gone
    }

    /// The units that came into view or changed, each with whether the client knows it already.
    pub(in crate::room) fn shown(&self) -> impl Iterator<Item = (&Tracked, bool)> {
        self.delta.shown.iter().map(|(slot, known)| (self.index.unit(*slot), *known))
    }

    /// The chunks to send whole.
    pub(in crate::room) fn chunks(&self) -> &[ChunkPos] {
        &self.delta.chunks
    }

    /// The tiles that changed in chunks that the client has.
    pub(in crate::room) fn tiles(&self) -> &[Pos] {
        &self.delta.tiles
    }
}
