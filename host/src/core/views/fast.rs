//! The views that need no memory of what the client knows.

use mordant_sim::{Pos, Rect};

use super::Delta;
use super::index::{BLOCK_SIDE, Block, Index, Slot, each_bit, mask};

/// The plain units, for a viewer with one window. What it knows is what was in its window at the
/// last tick, so what to tell it is a few bitmask differences for each block.
#[inline]
pub(super) fn look_through_window(index: &Index, old: Rect, new: Rect, delta: &mut Delta) {
    let (old_blocks, new_blocks) = (old.cells(BLOCK_SIDE), new.cells(BLOCK_SIDE));
    let mut visit = |at: Pos| {
        let number = index.block_number(at);
        let Block { plain, changed, vacated } = index.blocks[number];
        if changed | vacated == 0 && (old == new || plain == 0) {
            return;
        }
        let (was, now) = (mask(old, at), mask(new, at));
        each_bit(plain & now & (changed | !was), |bit| {
            let slot = index.plain_at(number, bit);
            let known = changed >> bit & 1 == 1
                && index.unit(slot).was.is_some_and(|was| was.plain && old.contains(was.pos));
            delta.shown.push((slot, known));
        });
        each_bit(plain & !changed & was & !now, |bit| {
            delta.gone.push(index.unit(index.plain_at(number, bit)).id);
        });
        // A unit that changed where it stands has vacated nothing, yet the window may have left it.
        each_bit(changed & was & !now, |bit| {
            let unit = index.unit(index.plain_at(number, bit));
            if unit.was.is_some_and(|was| was.plain && was.pos == unit.area.min) {
                delta.gone.push(unit.id);
            }
        });
        each_bit(vacated & was, |bit| {
            let unit = index.unit(index.vacated_by(number, bit));
            if !(unit.plain && new.contains(unit.area.min)) {
                delta.gone.push(unit.id);
            }
        });
    };
    new_blocks.tiles().for_each(&mut visit);
    if old_blocks != new_blocks {
        old_blocks.tiles().filter(|at| !new_blocks.contains(*at)).for_each(visit);
    }
}

/// All units, for a viewer that sees the whole world: everything at first, then each change.
pub(super) fn look_at_everything(index: &Index, is_new: bool, only_solid: bool, delta: &mut Delta) {
    let visible = |slot: Slot| {
        let unit = index.unit(slot);
        !unit.area.is_empty() && (unit.solid || !only_solid)
    };
    if is_new {
        let slots = index.units.iter().map(|(slot, _)| slot as Slot);
        return delta.shown.extend(slots.filter(|slot| visible(*slot)).map(|slot| (slot, false)));
    }
    for &slot in &index.changed {
        let unit = index.unit(slot);
        let known = unit.was.is_some_and(|was| was.solid || !only_solid);
        if visible(slot) {
            delta.shown.push((slot, known));
        } else if known {
            delta.gone.push(unit.id);
        }
    }
}
