//! How the rooms join a cluster, and share their leaderboards with it.

use mordant_sim::{Leaderboards, PlayerId, Standing};

use super::directory::Rooms;
use super::ledger::entry_of_account;
use crate::cluster::{Member, Prefix};
use crate::shared::{Row, RowKey};

impl Rooms {
    pub(super) fn put_member(&mut self, member: Member) {
        if self.member.replace(member) != Some(member) {
            self.journal.put_row(RowKey::Member, Some(Row::Member(member)));
        }
    }

    /// Call it once the stored rows are loaded. A host that has no id yet takes this one.
    pub(super) fn open_ledger(&mut self, id: u64) {
        let member = self.member.unwrap_or(Member { id, prefix: None });
        if let Some(ledger) = &mut self.ledger {
            ledger.host = member.id;
            ledger.catch_up(&self.boards, &mut self.journal);
            ledger.refill();
            self.codes.prefix = member.prefix;
            self.put_member(member);
        }
    }

    pub(crate) fn join_cluster(&mut self, prefix: Prefix) {
        self.codes.prefix = Some(prefix);
        self.member
            .into_iter()
            .for_each(|it| self.put_member(Member { prefix: Some(prefix), ..it }));
        self.ledger.iter_mut().for_each(|it| it.refill());
    }

    /// The leaderboards that rooms are told of.
    pub(super) fn shown(&self) -> &Leaderboards {
        self.ledger.as_ref().map_or(&self.boards, |it| &it.shown)
    }

    /// Call it at the end of a tick, with the players whose accounts have changed.
    pub(crate) fn post_scores<'a>(
        &mut self,
        changed: impl Iterator<Item = PlayerId>,
        account_of: impl Fn(PlayerId) -> Option<&'a str>,
    ) {
        let Some(ledger) = &mut self.ledger else { return };
        for (player, subject) in changed.filter_map(|it| Some((it, account_of(it)?))) {
            ledger.link(player, &entry_of_account(subject), &self.boards);
        }
        ledger.prepare(account_of, (&mut self.boards, &mut self.journal));
    }

    pub(crate) fn posted(&mut self, epochs: Vec<(u64, u64)>) {
        if let Some(ledger) = &mut self.ledger {
            ledger.posted(epochs, (&mut self.boards, &mut self.journal));
        }
    }

    pub(crate) fn show_boards(
        &mut self,
        cleared: Vec<(String, u64)>,
        boards: Vec<(String, Vec<Standing>)>,
    ) {
        let Some(ledger) = &mut self.ledger else { return };
        for (board, epoch) in cleared {
            ledger.begin_epoch(&board.into(), epoch, (&mut self.boards, &mut self.journal));
        }
        boards.into_iter().for_each(|(board, best)| ledger.show(&board, best));
        if !std::mem::replace(&mut ledger.has_heard, true) {
            Vec::from_iter(self.entries.keys())
                .into_iter()
                .for_each(|it| self.drop_cleared_boards(it));
        }
    }
}
