//! Players who are in no room: how they are kept, and when they are forgotten.

use mordant_sim::{PlayerId, Traveller};

use super::directory::Rooms;
use super::players::Place;
use crate::limits::{IDLE_PLAYER_MS, IDLE_PLAYERS};
use crate::room::Report;
use crate::shared::{Kept, RoomId, RowKey};

impl Rooms {
    pub(super) fn keep(&mut self, traveller: Traveller, home: Option<RoomId>) {
        let (player, since) = (traveller.player(), self.journal.now());
        let kept = Place::Kept(Kept { traveller, home, since }.into());
        self.players.put(player, kept, Some(&mut self.journal));
    }

    /// Hears that a world has removed a player for good. A score that is among the best outlasts them.
    pub(super) fn let_go(&mut self, player: PlayerId) {
        self.players.remove(player, &mut self.journal);
        if !self.boards.ranks(player) {
            self.erase_scores(player);
        }
    }

    /// Forgets those who have long been in no room, and have nothing to keep.
    pub(super) fn expire_players(&mut self) {
        let (now, lasts) = (self.journal.now().0, self.ticks_in(IDLE_PLAYER_MS));
        while let Some(&(since, player)) = self.players.idle.front()
            && (since.0 + lasts <= now || self.players.idle.len() > IDLE_PLAYERS)
        {
            self.players.idle.pop_front();
            let is_same = matches!(self.players.place_of(player), Place::Kept(it) if it.since == since && it.traveller.has_nothing_to_keep());
            if is_same && !self.boards.has(player) && !self.players.is_resident(player) {
                self.erase(player);
            }
        }
    }

    /// Removes a player who is in no room, for good.
    pub(super) fn erase(&mut self, player: PlayerId) {
        self.erase_scores(player);
        self.players.remove(player, &mut self.journal);
        self.reports.push_back(Report::Absent(player));
    }

    pub(super) fn erase_scores(&mut self, player: PlayerId) {
        for board in self.boards.forget(player) {
            if let Some(ledger) = &mut self.ledger {
                ledger.erase((board.clone(), player), &mut self.journal);
            }
            self.journal.put_row(RowKey::Score(board, player), None);
        }
    }
}
