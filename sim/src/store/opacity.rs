//! Which tiles block sight. Only a world with line of sight keeps a grid of them.

use super::hash::Kind;
use super::state::Store;
use super::undo::Undo;
use crate::model::{Opacity, Pos};

impl Store {
    #[inline]
    pub(crate) fn opacity(&self) -> Option<&Opacity> {
        self.opacity.as_ref()
    }

    /// For a tile that is on the map.
    pub(crate) fn put_opacity(&mut self, pos: Pos, new: Option<bool>) {
        let old = self.map.opacity_of(pos);
        if old != new {
            let [before, after] = [old, new].map(|it| Some((pos, it?)));
            self.sum.swap(Kind::Opacity, before.as_ref(), after.as_ref());
            self.map.set_opaque(pos, new);
            self.update_opacity(pos);
            self.note(|| Undo::Opacity(pos, old));
        }
    }
}
