//! Finding players, adding them and being rid of them.

use std::cmp::Reverse;

use super::checks::in_range;
use crate::model::{
    Content, Event, Holder, Player, PlayerId, Stage, Task, Tenure, is_good_new_name, is_space,
};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};
use crate::rules::operator::MUTED_UNTIL;
use crate::rules::players::{UNGREETED, give_units};

/// The reason for a kick is cut here, as the wire has a byte for its length.
const REASON_BYTES: usize = 255;

/// Computer players' ids start here, far above any that a host gives.
const FIRST_COMPUTER: u64 = 1 << 40;

impl Ctx {
    /// Their hook runs once this one has ended. Gives none if there is no place for them.
    pub(crate) fn add_computer(&mut self, name: &str) -> Fallible<Option<PlayerId>> {
        let (name, stage) = (name.trim_matches(is_space), self.store.globals.stage);
        if self.find_player(name)?.is_some()
            || name.is_empty()
            || !is_good_new_name(name, self.store.rules())
        {
            return Err("a computer player needs a name that no other player has, and that a player could have".into());
        }
        let bounds = self.store.map().bounds();
        budget::pay(match stage {
            Stage::Lobby => {
                self.store.present_count()
                    + usize::from(bounds.height()) * (1 + usize::from(bounds.width()) / 64)
            }
            _ => {
                (30 + self.store.present_count() / 4)
                    * self.store.settings().units_per_player.max(1) as usize
            }
        })?;
        // No two here have one number, as no two timers do. Each room counts from a place of its own.
        let room = self.store.room().map_or(0, |room| room.id % (1 << 28)) << 24;
        let id = PlayerId(FIRST_COMPUTER + room + self.store.globals.next_timer);
        if self.store.lobby().is_closed
            || self.can_hold(name, Some(id)).is_err()
            || !self.has_a_free_place()
        {
            return Ok(None);
        }
        let added = self.all_or_nothing(|store| {
            store.globals.next_timer += 1;
            store.put_player(
                id,
                Some(Player { ready: true, ..Player::new(id, name, Tenure::Computer) }),
            );
            store.put_note(Some(id), UNGREETED, stage.is_playing().then_some(1));
            give_units(store, id, None, None)
        });
        Ok(added.ok().map(|()| {
            self.events.push(Event::Joined(id));
            self.defer(if stage.is_playing() { Task::Joined(id) } else { Task::LobbyJoined(id) });
            id
        }))
    }

    /// Those who have a unit within `range` tiles each way of a place, oldest first.
    pub(crate) fn players_near(&mut self, x: i64, y: i64, range: i64) -> Fallible<Vec<PlayerId>> {
        let units = self.units_near(x, y, range)?;
        budget::pay(units.len())?;
        let mut players: Vec<_> =
            units.into_iter().filter_map(|id| self.store.load_unit(id)?.owner).collect();
        players.sort_unstable();
        players.dedup();
        Ok(players)
    }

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

    pub(crate) fn request_mute(&mut self, id: PlayerId, ms: i64) -> Fallible<()> {
        self.player(id)?;
        let until = self.end_of_mute(in_range("ms", ms, 0..=i64::MAX)?);
        self.set_data(Holder::Player(id), MUTED_UNTIL, until)
    }

    pub(crate) fn request_ban(&mut self, player: PlayerId, ms: i64, why: &str) -> Fallible<()> {
        let ms = in_range("ms", ms, 1..=i64::MAX)?;
        if self.player(player)?.is_a_computer() {
            return Err("a computer player cannot be banned: kick them".into());
        }
        let reason = why[..why.floor_char_boundary(REASON_BYTES)].into();
        self.send("", Content::Ban { player, ms, reason });
        Ok(())
    }

    /// They may be in any room.
    pub(crate) fn request_unban(&mut self, player: PlayerId) -> Fallible<()> {
        self.send("", Content::Ban { player, ms: 0, reason: "".into() });
        Ok(())
    }

    /// They are thrown out once the hook has ended.
    pub(crate) fn request_kick(&mut self, id: PlayerId, reason: &str) -> Fallible<()> {
        self.player(id)?;
        self.defer(Task::Kick(id, reason[..reason.floor_char_boundary(REASON_BYTES)].into()));
        Ok(())
    }
}
