//! Other rooms, and the leaderboards that all share.

use super::checks::{in_range, key};
use crate::model::limits::{ID_END, TOP_SCORES};
use crate::model::{Content, Destination, Holder, PlayerId, Score, Standing, Stored, Task, Value};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};
use crate::rules::travel::BOUND;
use crate::store::TimerGroup;

fn room(name: &str) -> Fallible<&str> {
    Some(key(name)?)
        .filter(|it| !it.is_empty())
        .ok_or_else(|| "a room's name cannot be empty".into())
}

impl Ctx {
    /// They go once the hook has ended. Says false if they are on their way already.
    pub(crate) fn request_transfer(
        &mut self,
        id: PlayerId,
        to: &str,
        place: Option<&str>,
    ) -> Fallible<bool> {
        let units = self.player(id)?.units().iter().map(|it| Holder::Unit(*it));
        let to = Destination {
            room: room(to)?.into(),
            place: place.map(key).transpose()?.map(Into::into),
        };
        if self.store.noted(Some(id), BOUND).is_some() {
            return Ok(false);
        }
        for holder in units.chain([Holder::Player(id)]) {
            let size = |key: &str| self.store.value(holder, key).map_or(0, Stored::size);
            budget::pay(
                15 + self.store.keys(holder).map(|key| 12 + size(key) / 16).sum::<usize>(),
            )?;
        }
        budget::pay(
            self.store.timers_of(TimerGroup::Player(id)).map(|it| 12 + it.data.size() / 16).sum(),
        )?;
        self.store.put_note(Some(id), BOUND, Some(1));
        self.defer(Task::Transfer(id, to.into()));
        Ok(true)
    }

    /// Gives its name.
    pub(crate) fn open_instance(&mut self, zone: &str) -> Fallible<String> {
        let (id, zones) = self.store.room().map_or((0, &[][..]), |room| (room.id, &room.zones));
        budget::pay(zones.len() / 4)?;
        let Some((zone, _)) = zones.iter().find(|it| it.0.eq_ignore_ascii_case(zone)).cloned()
        else {
            return Err(format!(
                "there is no zone {}: it needs a [zones.NAME] in the game's settings",
                key(zone)?
            ));
        };
        let count = Some(self.store.lobby().instances + 1)
            .filter(|it| *it < ID_END)
            .ok_or("no names are left")?;
        self.pay_for_lobby()?;
        self.store.edit_lobby(|lobby| lobby.instances = count);
        let name = format!("{zone}-{id}-{count}");
        self.send(&name, Content::OpenInstance { zone });
        Ok(name)
    }

    pub(crate) fn send_to_room(&mut self, to: &str, name: &str, data: Value) -> Fallible<()> {
        self.store.room().ok_or("this world is its host's only room")?;
        self.send(room(to)?, Content::Message { name: key(name)?.into(), data });
        Ok(())
    }

    pub(crate) fn emit(&mut self, name: &str, data: Value) -> Fallible<()> {
        self.send("", Content::Emit { name: key(name)?.into(), data });
        Ok(())
    }

    pub(crate) fn score(&mut self, board: &str, player: PlayerId, amount: Score) -> Fallible<()> {
        let (board, name) = (key(board)?.into(), self.player(player)?.label().into());
        // The host knows nothing of them.
        if !self.player(player)?.is_a_computer() {
            self.send("", Content::Score { board, player, name, amount });
        }
        Ok(())
    }

    pub(crate) fn clear_scores(&mut self, board: &str) -> Fallible<()> {
        self.send("", Content::ClearScores { board: key(board)?.into() });
        Ok(())
    }

    pub(crate) fn top_scores(&self, board: &str, count: i64) -> Fallible<&[Standing]> {
        let (best, count) =
            (self.store.board(board), in_range::<usize>("a count", count, 0..=TOP_SCORES as i64)?);
        let best = &best[..count.min(best.len())];
        budget::pay(8 * best.len()).map(|()| best)
    }
}
