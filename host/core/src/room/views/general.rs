//! The general view: it remembers which units the client knows, and so works for any shape of sight
//! and any kind of unit.

use mordant_sim::UnitId;

use super::delta::Delta;
use super::index::{Index, Slot, each_bit, mask};
use super::vision::Vision;

/// Which units a look is about.
#[derive(Clone, Copy)]
pub(super) struct Filter {
    /// Leave out the plain units, because the fast path has them.
    pub(super) only_loose: bool,
    pub(super) only_solid: bool,
}

/// Working memory, shared by all viewers.
#[derive(Debug, Default)]
pub(super) struct General {
    visible: Vec<(UnitId, Slot)>,
    /// The hidden units that the last look came across, by id. Whether each is seen depends on the player.
    pub(super) hidden: Vec<(UnitId, Slot)>,
}

impl General {
    /// Compares `known`, which is sorted, with what is in sight and not hidden, and brings it up to date.
    #[inline]
    pub(super) fn look(
        &mut self,
        index: &Index,
        vision: &Vision,
        filter: Filter,
        known: &mut Vec<UnitId>,
        delta: &mut Delta,
    ) {
        self.visible.clear();
        self.hidden.clear();
        for word in vision.words() {
            let number = index.block_number(word.at);
            if !filter.only_loose {
                each_bit(word.seen & index.blocks[number].plain, |bit| {
                    let slot = index.plain_at(number, bit);
                    self.visible.push((index.unit(slot).id, slot));
                });
            }
            for &slot in if index.has_loose() { index.loose_in(number) } else { &[] } {
                let unit = index.unit(slot);
                if (unit.solid || !filter.only_solid) && mask(unit.area, word.at) & word.seen != 0 {
                    if unit.hidden { &mut self.hidden } else { &mut self.visible }
                        .push((unit.id, slot));
                }
            }
        }
        for units in [&mut self.visible, &mut self.hidden] {
            units.sort_unstable();
            units.dedup();
        }
        delta.compare(index, known, &self.visible);
    }
}
