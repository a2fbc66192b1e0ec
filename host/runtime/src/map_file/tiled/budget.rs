//! A bound on the work that a map asks for, as a small file can describe a great deal.

use crate::map_file::problem::Problem;

/// Counted in tiles: 64 layers of the largest map.
const TILES: u64 = 1 << 30;
/// What a copy of one property counts as.
const PROPERTY_TILES: u64 = 256;

#[derive(Default)]
pub(super) struct Budget {
    spent: u64,
}

impl Budget {
    pub(super) fn spend(&mut self, tiles: u64) -> Result<(), Problem> {
        self.spent = self.spent.saturating_add(tiles);
        if self.spent > TILES {
            return Err(Problem::whole(format!(
                "its layers, shapes and properties come to more than {TILES} tiles' worth"
            )));
        }
        Ok(())
    }

    pub(super) fn spend_properties(&mut self, count: usize) -> Result<(), Problem> {
        self.spend(count as u64 * PROPERTY_TILES)
    }
}
