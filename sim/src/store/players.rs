//! The players, and the ways to find them. None of those looks at the players who are away.

use super::hash::Kind;
use super::state::Store;
use super::tables::PlayerRow;
use super::undo::Undo;
use crate::model::{Player, PlayerId, Ruleset, UnitId, fold_name, is_space};

impl Store {
    #[inline]
    pub(crate) fn player(&self, id: PlayerId) -> Option<&Player> {
        self.players.all.get(id).map(|it| &it.player)
    }

    /// Of players whose names read the same: the one with this spelling, else the one that the first
    /// rules would have found, else the oldest.
    pub(crate) fn player_named(&self, name: &str) -> Option<&Player> {
        let (folded, first) = (fold_name(name, self.rules), Ruleset::of(1)?);
        let is_blank = folded.is_empty();
        let namesakes = self
            .players
            .lists
            .by_name
            .range((folded.clone(), PlayerId(0))..=(folded, PlayerId(u64::MAX)));
        let rank = |player: &Player| match *player.name == *name.trim_matches(is_space) {
            true => 0,
            false => 1 + u8::from(fold_name(&player.name, first) != fold_name(name, first)),
        };
        let best = namesakes.filter_map(|(_, id)| self.player(*id)).min_by_key(|it| rank(it));
        best.filter(|player| !is_blank || rank(player) < 2)
    }

    pub(crate) fn player_count(&self) -> usize {
        self.players.all.len()
    }

    pub(crate) fn present_count(&self) -> usize {
        self.players.lists.present.len()
    }

    /// Every player, by id.
    pub(crate) fn players(&self) -> Vec<&Player> {
        let mut players: Vec<_> = self.players.all.in_any_order().map(|it| &it.player).collect();
        players.sort_unstable_by_key(|player| player.id);
        players
    }

    /// Those who are not away, by id.
    pub(crate) fn present_players(&self) -> impl Iterator<Item = &Player> {
        self.players.lists.present.iter().filter_map(|id| self.player(*id))
    }

    pub(crate) fn present_ids(&self, from: PlayerId) -> impl Iterator<Item = PlayerId> {
        self.players.lists.present.range(from..).copied()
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

    /// The computer players who are connected, oldest first.
    pub(crate) fn computers(
        &self,
    ) -> impl DoubleEndedIterator<Item = PlayerId> + ExactSizeIterator {
        self.players.lists.computers.iter().copied()
    }

    /// Whether there is no player who is connected, or within their grace period, but for computers.
    pub(crate) fn is_deserted(&self) -> bool {
        let expiries = &self.players.lists.expiries;
        expiries.len() + self.computers().len() == self.present_count()
            && expiries.last().is_none_or(|(until_ms, _)| *until_ms <= self.globals.now_ms)
    }

    /// The dropped player whose grace period ended first, if one has ended.
    pub(crate) fn expired_player(&self) -> Option<PlayerId> {
        let (until_ms, player) = *self.players.lists.expiries.first()?;
        (until_ms <= self.globals.now_ms).then_some(player)
    }

    /// The world times at which the dropped players' grace periods end, soonest first.
    pub(crate) fn expiries(&self) -> impl Iterator<Item = u64> {
        self.players.lists.expiries.iter().map(|(until_ms, _)| *until_ms)
    }

    /// Whether anyone is within their grace period, or past it in a match.
    #[inline]
    pub(crate) fn has_dropped_players(&self) -> bool {
        !self.players.lists.expiries.is_empty()
    }

    pub(crate) fn put_player(&mut self, id: PlayerId, new: Option<Player>) {
        let (players, listed) = (&mut self.players, |it: &Player| (it.presence, it.team));
        let old = players.all.put(id, None).inspect(|it| self.sum.swap_hashes(it.share(), 0));
        let old = old.map(|it| it.player);
        old.iter().for_each(|old| players.lists.mark(old, listed(old), self.rules, false));
        if let Some(new) = new {
            players.lists.mark(&new, listed(&new), self.rules, true);
            players.all.put(id, Some(PlayerRow::new(new)));
            players.unhashed.push(id);
        }
        self.note(|| Undo::Player(id, old));
    }

    /// For a change to the player, whose hash then waits for [`Self::hash_players`].
    #[inline]
    fn player_mut(&mut self, id: PlayerId) -> Option<&mut Player> {
        let row = self.players.all.get_mut(id)?;
        if std::mem::take(&mut row.is_hashed) {
            self.sum.swap_hashes(row.share(), 0);
            (row.hash, row.hash_per_command) = (0, 0);
            self.players.unhashed.push(id);
        }
        Some(&mut row.player)
    }

    /// For all but their name, their tenure and their units.
    #[inline]
    pub(crate) fn edit_player(&mut self, id: PlayerId, edit: impl FnOnce(&mut Player)) {
        let can_be_undone = self.open_savepoints > 0;
        let Some(player) = self.player_mut(id) else { return };
        let (units, before) = (std::mem::take(&mut player.units), (player.presence, player.team));
        let old = can_be_undone.then(|| player.clone());
        edit(player);
        player.units = units;
        let after = (player.presence, player.team);
        if let Some(PlayerRow { player, .. }) = self.players.all.get(id).filter(|_| before != after)
        {
            self.players.lists.mark(player, before, self.rules, false);
            self.players.lists.mark(player, after, self.rules, true);
        }
        self.journal.extend(old.map(Undo::PlayerFields));
    }

    /// Puts a unit on its owner's list, or takes it off.
    pub(crate) fn list_unit(&mut self, owner: PlayerId, unit: UnitId, is_listed: bool) {
        if let Some(was_listed) = self.player_mut(owner).map(|it| it.units.put(unit, is_listed)) {
            self.note(|| Undo::Listed(owner, unit, was_listed));
        }
    }

    pub(super) fn hash_players(&mut self) {
        for id in self.players.unhashed.drain(..) {
            let Some(row) = self.players.all.get_mut(id).filter(|it| !it.is_hashed) else {
                continue;
            };
            let (player, take) = (&mut row.player, self.rules.hashes_in_parts);
            // Each unit names its owner, so the list adds nothing but time.
            let apart = take.then(|| {
                (std::mem::take(&mut player.units), std::mem::take(&mut player.last_command))
            });
            (row.hash, row.is_hashed) = (self.sum.hash_of(Kind::Player, player), true);
            if let Some(apart) = apart {
                ((player.units, player.last_command), row.hash_per_command) =
                    (apart, row.hash.rotate_left(32) | 1);
            }
            self.sum.swap_hashes(0, row.share());
        }
    }
}
