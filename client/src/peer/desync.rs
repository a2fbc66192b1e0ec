//! Comparing hashes, and then the worlds whose hashes differ.

use mordant_protocol::{pack_snapshot, unpack_snapshot};

use super::state::{Peer, Progress};
use super::wire::{Message, PIECE_BYTES};
use crate::replica::SNAPSHOT_BYTES;

impl Peer {
    /// Forgets each tick on which all agree, and stops at one on which they do not.
    pub(super) fn confirm(&mut self) {
        while self.desync.is_none()
            && let Some(&ours) = self.members[&self.me].hashes.front()
            && self.others().all(|it| !it.1.hashes.is_empty())
        {
            let odd =
                Vec::from_iter(self.others().filter(|it| it.1.hashes[0] != ours).map(|it| it.0));
            if !odd.is_empty() {
                self.desync = Some((pack_snapshot(&self.unconfirmed[0], ours), odd));
                return;
            }
            for member in self.members.values_mut() {
                member.hashes.pop_front();
                member.forget_turns_to(self.first_unconfirmed);
            }
            self.unconfirmed.pop_front();
            self.first_unconfirmed.0 += 1;
        }
    }

    /// After a desync, trades worlds with those who differ. It answers only once they have ours, so
    /// that a program can exit on that.
    pub(super) fn compare_worlds(&mut self) -> Option<Progress> {
        let ((packed, odd), mut waiting) = (self.desync.as_ref()?, Vec::new());
        let pieces = || packed.chunks(PIECE_BYTES).chain([&[][..]]);
        for connection in self.connections.iter_mut().filter(|it| !it.is_closed) {
            let Some(player) = connection.player.filter(|it| odd.contains(it)) else { continue };
            let member = self.members.get_mut(&player).expect("they are one of the players");
            if member.pieces_sent == member.pieces_received
                && let Some(piece) = pieces().nth(member.pieces_sent)
            {
                connection.send(&Message::Piece(piece));
                member.pieces_sent += 1;
            }
            if member.pieces_sent > member.pieces_received || !member.has_sent_all {
                waiting.push(player);
            }
        }
        if !waiting.is_empty() {
            return Some(Progress::Waiting(waiting));
        }
        let verdict = self.verdict.get_or_insert_with(|| {
            let with = *odd.iter().find(|it| self.members[it].has_sent_all).unwrap_or(&odd[0]);
            let theirs = unpack_snapshot(&self.members[&with].snapshot, SNAPSHOT_BYTES).ok();
            let difference = theirs.and_then(|it| self.unconfirmed[0].first_difference(&it.0));
            Progress::Desync { tick: self.first_unconfirmed, with, difference }
        });
        Some(verdict.clone())
    }
}
