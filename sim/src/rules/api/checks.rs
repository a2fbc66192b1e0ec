//! From a game's numbers to things that exist.

use std::ops::RangeInclusive;

use crate::model::limits::KEY_BYTES;
use crate::model::{Player, PlayerId, Pos, Unit, UnitId};
use crate::rules::ctx::{Ctx, Fallible};

pub(crate) fn in_range<T: TryFrom<i64>>(
    what: &str,
    value: i64,
    range: RangeInclusive<i64>,
) -> Fallible<T> {
    let fitting = Some(value).filter(|it| range.contains(it)).and_then(|it| it.try_into().ok());
    fitting
        .ok_or_else(|| format!("{what} is from {} to {}, not {value}", range.start(), range.end()))
}

pub(super) fn colour(value: i64) -> Fallible<u32> {
    in_range("a colour", value, 0..=0xFF_FFFF)
}

pub(super) fn kind(value: i64) -> Fallible<u16> {
    in_range("a kind", value, 0..=u16::MAX.into())
}

pub(super) fn key(text: &str) -> Fallible<&str> {
    (text.len() <= KEY_BYTES)
        .then_some(text)
        .ok_or_else(|| format!("a name has at most {KEY_BYTES} bytes"))
}

impl Ctx {
    #[inline]
    pub(crate) fn unit(&mut self, id: UnitId) -> Fallible<Unit> {
        self.store.load_unit(id).ok_or_else(|| self.no_unit(id))
    }

    #[cold]
    fn no_unit(&self, id: UnitId) -> String {
        let is_a_player =
            self.store.rules().explains_ids && self.store.player(PlayerId(id.0)).is_some();
        let hint = if is_a_player {
            ". There is such a player: did you mean unit_of(player)?"
        } else {
            ""
        };
        format!("there is no unit {}{hint}", id.0 as i64)
    }

    /// A unit that is on the map.
    pub(crate) fn active_unit(&mut self, id: UnitId) -> Fallible<Unit> {
        Some(self.unit(id)?)
            .filter(|it| it.on_map)
            .ok_or_else(|| format!("the player of unit {id} is away"))
    }

    pub(crate) fn player(&self, id: PlayerId) -> Fallible<&Player> {
        self.store.player(id).ok_or_else(|| {
            let is_a_unit =
                self.store.rules().explains_ids && self.store.unit(UnitId(id.0)).is_some();
            let hint =
                if is_a_unit { ". There is such a unit: did you mean owner_of(unit)?" } else { "" };
            format!("there is no player {}{hint}", id.0 as i64)
        })
    }

    pub(crate) fn on_map(&self, x: i64, y: i64) -> Option<Pos> {
        let pos = Pos::new(x.try_into().ok()?, y.try_into().ok()?);
        self.store.map().bounds().contains(pos).then_some(pos)
    }

    pub(crate) fn pos(&self, x: i64, y: i64) -> Fallible<Pos> {
        self.on_map(x, y).ok_or_else(|| format!("({x}, {y}) is not on the map"))
    }
}
