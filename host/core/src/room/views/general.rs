//! The general view: it remembers which units the client knows, and so works for any number of
//! windows and any kind of unit.

use mordant_sim::{Pos, Rect, UnitId};

use super::delta::Delta;
use super::index::{BLOCK_SIDE, Change, Index, Slot, each_bit, mask};

/// Which units a look is about.
#[derive(Clone, Copy)]
pub(super) struct Filter {
    /// Leave out the plain units, because the fast path has them.
    pub(super) only_loose: bool,
    pub(super) only_solid: bool,
}

/// Working memory, shared by all viewers.
#[derive(Debug)]
pub(super) struct General {
    /// For each block, the tiles in any window. All zero between looks.
    in_sight: Vec<u64>,
    blocks: Vec<Pos>,
    visible: Vec<(UnitId, Slot)>,
}

impl General {
    pub(super) fn new(index: &Index) -> Self {
        Self { in_sight: vec![0; index.blocks.len()], blocks: Vec::new(), visible: Vec::new() }
    }

    /// Compares `known`, which is sorted, with what is in the windows, and brings it up to date.
    pub(super) fn look(
        &mut self,
        index: &Index,
        windows: &[Rect],
        filter: Filter,
        known: &mut Vec<UnitId>,
        delta: &mut Delta,
    ) {
        self.gather(index, windows, filter);
        let mut old = known.iter().copied().peekable();
        for &(id, slot) in &self.visible {
            delta.gone.extend(std::iter::from_fn(|| old.next_if(|old| *old < id)));
            let was_known = old.next_if_eq(&id).is_some();
            if !was_known || index.unit(slot).change != Change::None {
                delta.show(slot, was_known);
            }
        }
        delta.gone.extend(old);
        known.clear();
        known.extend(self.visible.iter().map(|(id, _)| id));
    }

    /// Joins the windows first, so that an army's overlapping ones find each unit once.
    fn gather(&mut self, index: &Index, windows: &[Rect], filter: Filter) {
        for window in windows {
            window.cells(BLOCK_SIDE).tiles().for_each(|at| {
                let bits = &mut self.in_sight[index.block_number(at)];
                if *bits == 0 {
                    self.blocks.push(at);
                }
                *bits |= mask(*window, at);
            });
        }
        self.visible.clear();
        for at in self.blocks.drain(..) {
            let number = index.block_number(at);
            let bits = std::mem::take(&mut self.in_sight[number]);
            let mut see = |slot| self.visible.push((index.unit(slot).id, slot));
            if !filter.only_loose {
                each_bit(bits & index.blocks[number].plain, |bit| see(index.plain_at(number, bit)));
            }
            for &slot in index.loose_in(number) {
                let unit = index.unit(slot);
                if (unit.solid || !filter.only_solid) && mask(unit.area, at) & bits != 0 {
                    see(slot);
                }
            }
        }
        self.visible.sort_unstable();
        self.visible.dedup();
    }
}
