//! A host that opens no more rooms, and waits for its matches to end.

use mordant_sim::{Input, RoomKind, Stage};

use super::directory::{Entry, RoomKey, Rooms};

impl Entry {
    /// A zone is never done, and a lobby has nothing to lose.
    fn is_in_play(&self) -> bool {
        let world = self.room.world();
        match world.stage() {
            Stage::Open => self.record.kind != RoomKind::Zone && self.room.connected() > 0,
            Stage::Lobby => false,
            _ => !world.is_due_for_rebuild(),
        }
    }
}

impl Rooms {
    pub(crate) fn in_play(&self) -> usize {
        self.entries.values().filter(|it| it.is_in_play()).count()
    }

    /// Else its players could start another match, and another, for as long as some room plays.
    pub(super) fn close_after_match(&mut self, key: RoomKey) {
        let Entry { record, room, is_closing, .. } = &mut self.entries[key];
        if record.kind == RoomKind::Coded && !*is_closing && room.world().is_due_for_rebuild() {
            *is_closing = true;
            room.submit(Input::Close);
        }
    }
}
