//! The players, and the ways to find them. None of those looks at the players who are away.

use super::hash::Kind;
use super::state::Store;
use super::undo::Undo;
use crate::model::{Player, PlayerId, fold_name};

impl Store {
    pub(crate) fn player(&self, id: PlayerId) -> Option<&Player> {
        self.players.all.get(id)
    }

    pub(crate) fn player_named(&self, name: &str) -> Option<&Player> {
        self.player(*self.players.lists.by_name.get(&fold_name(name))?)
    }

    pub(crate) fn player_count(&self) -> usize {
        self.players.all.len()
    }

    pub(crate) fn present_count(&self) -> usize {
        self.players.lists.present.len()
    }

    /// Every player, by id.
    pub(crate) fn players(&self) -> Vec<&Player> {
        let mut players: Vec<_> = self.players.all.in_any_order().collect();
        players.sort_unstable_by_key(|player| player.id);
        players
    }

    /// Those who are not away, by id.
    pub(crate) fn present_players(&self) -> impl Iterator<Item = &Player> {
        self.players.lists.present.iter().filter_map(|id| self.player(*id))
    }

    pub(crate) fn away_players(&self, from: PlayerId) -> impl Iterator<Item = PlayerId> {
        self.players.lists.away.range(from..).copied()
    }

    /// The players of a team who are not away, by id. Team 0 has none.
    pub(crate) fn team(&self, team: u16) -> impl Iterator<Item = PlayerId> {
        let members = (team, PlayerId(0))..=(team, PlayerId(u64::MAX));
        self.players.lists.teams.range(members).map(|(_, id)| *id)
    }

    /// Whether two owners are one, or of one team. The game's own units are a side too.
    #[inline]
    pub(crate) fn are_allies(&self, a: Option<PlayerId>, b: Option<PlayerId>) -> bool {
        let team =
            |owner: Option<PlayerId>| self.player(owner?).map(|it| it.team).filter(|it| *it > 0);
        a == b || !self.players.lists.teams.is_empty() && team(a).is_some() && team(a) == team(b)
    }

    /// Whether there is no player who is connected, or within their grace period.
    pub(crate) fn is_deserted(&self) -> bool {
        let expiries = &self.players.lists.expiries;
        expiries.len() == self.present_count()
            && expiries.last().is_none_or(|(until_ms, _)| *until_ms <= self.globals.now_ms)
    }

    /// The dropped player whose grace period ended first, if one has ended.
    pub(crate) fn expired_player(&self) -> Option<PlayerId> {
        let (until_ms, player) = *self.players.lists.expiries.first()?;
        (until_ms <= self.globals.now_ms).then_some(player)
    }

    /// A player's name never changes.
    pub(crate) fn put_player(&mut self, id: PlayerId, new: Option<Player>) {
        let old = self.players.all.put(id, new);
        let new = self.players.all.get(id);
        self.sum.swap(Kind::Player, old.as_ref(), new);
        let listed = |player: &Player| (player.presence, player.team);
        if old.as_ref().map(listed) != new.map(listed) {
            old.iter().for_each(|old| self.players.lists.mark(old, false));
            new.iter().for_each(|new| self.players.lists.mark(new, true));
        }
        self.note(|| Undo::Player(id, old));
    }

    pub(crate) fn edit_player(&mut self, id: PlayerId, edit: impl FnOnce(&mut Player)) {
        if let Some(mut player) = self.player(id).cloned() {
            edit(&mut player);
            self.put_player(id, Some(player));
        }
    }
}
