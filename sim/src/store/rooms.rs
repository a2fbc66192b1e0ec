//! The records that tie a world to its host's other rooms.

use std::sync::Arc;

use super::hash::Kind;
use super::state::Store;
use super::undo::Undo;
use crate::model::{Lobby, Packed, PlayerId, RoomInfo, Standing};

impl Store {
    #[inline]
    pub(crate) fn room(&self) -> Option<&RoomInfo> {
        self.shared.room.as_deref()
    }

    /// Cannot be undone.
    pub(crate) fn put_room(&mut self, new: Option<Arc<RoomInfo>>) {
        self.sum.swap(Kind::Room, self.shared.room.as_ref(), new.as_ref());
        self.shared.room = new;
    }

    pub(crate) fn boards(&self) -> impl ExactSizeIterator<Item = &str> {
        self.shared.boards.keys().map(|name| &**name)
    }

    /// The best of a leaderboard, as far as this world has been told.
    pub(crate) fn board(&self, name: &str) -> &[Standing] {
        self.shared.boards.get(name).map_or(&[], |best| best)
    }

    /// Cannot be undone.
    pub(crate) fn put_board(&mut self, name: Arc<str>, new: Option<Arc<[Standing]>>) {
        let old = match new.clone() {
            Some(new) => self.shared.boards.insert(name.clone(), new),
            None => self.shared.boards.remove(&name),
        };
        let [before, after] = [&old, &new].map(|best| Some((&name, best.as_ref()?)));
        self.sum.swap(Kind::Board, before.as_ref(), after.as_ref());
    }

    #[inline]
    pub(crate) fn lobby(&self) -> &Lobby {
        &self.shared.lobby
    }

    /// Says whether that changed anything.
    pub(crate) fn edit_lobby(&mut self, edit: impl FnOnce(&mut Lobby)) -> bool {
        let mut new = self.lobby().clone();
        edit(&mut new);
        let has_changed = new != *self.lobby();
        if has_changed {
            self.put_lobby(new.into());
        }
        has_changed
    }

    pub(super) fn put_lobby(&mut self, new: Arc<Lobby>) {
        let old = std::mem::replace(&mut self.shared.lobby, new.clone());
        let [before, after] =
            [&*old, &*new].map(|it| Some(it).filter(|it| **it != Lobby::default()));
        self.sum.swap(Kind::Lobby, before, after);
        self.note(|| Undo::Lobby(old));
    }

    /// The units that a player has brought to a room which does not use them.
    pub(crate) fn luggage(&self, player: PlayerId) -> Option<&Packed> {
        self.shared.luggage.get(&player)
    }

    pub(crate) fn put_luggage(&mut self, player: PlayerId, new: Option<Packed>) {
        let old = match new.clone() {
            Some(new) => self.shared.luggage.insert(player, new),
            None => self.shared.luggage.remove(&player),
        };
        if old.is_some() || new.is_some() {
            let [before, after] = [&old, &new].map(|it| Some((player, it.as_ref()?)));
            self.sum.swap(Kind::Luggage, before.as_ref(), after.as_ref());
            self.note(|| Undo::Luggage(player, old));
        }
    }
}
