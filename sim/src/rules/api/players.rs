//! Finding players, and being rid of them.

use std::cmp::Reverse;

use super::checks::in_range;
use crate::model::{Holder, PlayerId, Task};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};

/// The reason for a kick is cut here, as the wire has a byte for its length.
const REASON_BYTES: usize = 255;

impl Ctx {
    pub(crate) fn players(&self) -> Fallible<impl Iterator<Item = PlayerId>> {
        budget::pay(self.store.present_count() / 2)?;
        Ok(self.store.present_players().map(|player| player.id))
    }

    pub(crate) fn away_players(
        &self,
        after: i64,
        count: i64,
    ) -> Fallible<impl Iterator<Item = PlayerId>> {
        let from = PlayerId(in_range::<u64>("a player", after, 0..=i64::MAX)? + 1);
        let count: u64 = in_range("a count", count, 0..=i64::MAX)?;
        Ok((0..count).zip(self.store.away_players(from)).map(|(_, id)| id))
    }

    pub(crate) fn find_player(&self, name: &str) -> Fallible<Option<PlayerId>> {
        // One character can fold to eighteen.
        let is_dear = self.store.rules().folds_names_fully && !name.is_ascii();
        budget::pay(if is_dear { 16 * name.len() } else { name.len() / 4 })?;
        Ok(self.store.player_named(name).map(|it| it.id))
    }

    /// The players with the highest numbers under a key. Of equals, the older player comes first.
    pub(crate) fn best_players(
        &self,
        key: &str,
        count: i64,
        with_away: bool,
    ) -> Fallible<Vec<PlayerId>> {
        let count: usize = in_range("a count", count, 0..=1_000_000)?;
        let store = &self.store;
        budget::pay(if with_away { store.player_count() } else { store.present_count() } / 2)?;
        let away = with_away.then(|| store.away_players(PlayerId(0))).into_iter().flatten();
        let score =
            |player| Some((Reverse(store.value(Holder::Player(player), key)?.as_int()?), player));
        let mut scores: Vec<_> =
            store.present_players().map(|it| it.id).chain(away).filter_map(score).collect();
        if count < scores.len() {
            scores.select_nth_unstable(count);
            scores.truncate(count);
        }
        scores.sort_unstable();
        Ok(scores.into_iter().map(|(_, player)| player).collect())
    }

    pub(crate) fn forget_player(&mut self, id: PlayerId) -> Fallible<()> {
        let units = self.player(id)?.units().iter().map(|it| Holder::Unit(*it));
        let holders = units.chain([Holder::Player(id)]);
        holders.map(|it| 15 + 12 * self.store.keys(it).count()).try_for_each(budget::pay)?;
        self.forget(id).map_err(|why| why.to_string())
    }

    /// They are thrown out once the hook has ended.
    pub(crate) fn request_kick(&mut self, id: PlayerId, reason: &str) -> Fallible<()> {
        self.player(id)?;
        self.defer(Task::Kick(id, reason[..reason.floor_char_boundary(REASON_BYTES)].into()));
        Ok(())
    }
}
