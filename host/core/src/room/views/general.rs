//! The general view: it remembers which units the client knows, and so works for any shape of sight
//! and any kind of unit.

use mordant_sim::UnitId;

use super::blocks::{each_bit, mask};
use super::delta::{Delta, Showing};
use super::index::{Index, SHOWN_BEFORE, SHOWN_NOW, Slot};
use super::vision::Vision;

/// Working memory.
#[derive(Debug, Default)]
pub(super) struct General {
    /// The units that the last look came across, by id.
    pub(super) visible: Vec<(UnitId, Slot)>,
    /// The same for those that are hidden. Whether each is seen depends on the player.
    pub(super) hidden: Vec<(UnitId, Slot)>,
}

impl General {
    /// Lists the units that are in sight, for a client with this [`eye`](super::index::eye).
    #[inline]
    pub(super) fn look(&mut self, index: &Index, vision: &Vision, eye: u8) {
        self.visible.clear();
        self.hidden.clear();
        for word in vision.words() {
            let number = index.block_number(word.at);
            each_bit(word.seen & index.blocks[number][0], |bit| {
                let slot = index.plain_at(number, bit);
                self.visible.push((index.unit(slot).id, slot));
            });
            for &slot in if index.has_loose() { index.loose_in(number) } else { &[] } {
                let unit = index.unit(slot);
                if unit.shown & eye & !SHOWN_BEFORE != 0
                    && mask(unit.area, word.at) & word.seen != 0
                {
                    if unit.is_hidden() { &mut self.hidden } else { &mut self.visible }
                        .push((unit.id, slot));
                }
            }
        }
        for units in [&mut self.visible, &mut self.hidden] {
            units.sort_unstable_by_key(|it| it.0);
            units.dedup();
        }
    }

    /// Adds each change, for a client that knows every unit that is not hidden.
    pub(super) fn look_at_changes(&mut self, index: &Index, eye: u8, delta: &mut Delta) {
        self.hidden.clear();
        let hidden = index.hidden.iter().map(|(id, slot)| (*id, *slot));
        self.hidden
            .extend(hidden.filter(|(_, slot)| index.unit(*slot).shown & eye & !SHOWN_BEFORE != 0));
        for &(id, slot) in &index.changed {
            let shown = index.unit(slot).shown & eye;
            if shown & SHOWN_NOW != 0 {
                delta.show(Showing { id, slot, is_known: shown & SHOWN_BEFORE != 0 });
            } else if shown & SHOWN_BEFORE != 0 {
                delta.gone.push(id);
            }
        }
    }
}
