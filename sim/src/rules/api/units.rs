//! Finding, making, moving and changing units.

use super::checks::{colour, in_range, kind};
use crate::model::{
    Direction, Holder, PlayerId, Pos, Presence, Rect, Stored, Unit, UnitId, Wander, is_good_name,
    is_space, limits,
};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};
use crate::rules::placement::Placer;
use crate::rules::units::{new_unit, remove_unit};

const MOST: i64 = 1_000_000_000;

/// What a search for a free place pays for each tile, in 64ths of an operation.
const TILE_PARTS: usize = 48;

/// One thing about a unit that a game can choose.
#[derive(Clone, Copy, Debug)]
pub(crate) enum UnitOption {
    Kind(i64),
    Colour(i64),
    MaxHp(i64),
    Speed(i64),
    Facing(Direction),
    Range(i64),
    Damage(i64),
    Fixed(bool),
}

/// Those, and what can be chosen only for a new unit.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SpawnOption {
    Any(UnitOption),
    Owner(Option<PlayerId>),
    Hp(i64),
    Size(i64),
    Solid(bool),
}

impl UnitOption {
    fn apply(self, unit: &mut Unit) -> Fallible<()> {
        match self {
            Self::Kind(it) => unit.kind = kind(it)?,
            Self::Colour(it) => unit.colour = colour(it)?,
            Self::MaxHp(it) => {
                unit.max_hp = in_range("max_hp", it, 1..=MOST)?;
                unit.hp = unit.hp.min(unit.max_hp);
            }
            Self::Speed(it) => unit.step_ms = in_range("a step's time in ms", it, 0..=MOST)?,
            Self::Facing(it) => unit.facing = it,
            Self::Range(it) => {
                unit.range = in_range("a range", it, 0..=limits::ATTACK_RANGE.into())?
            }
            Self::Damage(it) => unit.damage = in_range("damage", it, 0..=MOST)?,
            Self::Fixed(it) => unit.fixed = it,
        }
        Ok(())
    }
}

impl Ctx {
    pub(crate) fn units(&self) -> Fallible<Vec<UnitId>> {
        let units = self.store.units_on_map();
        budget::pay(units.len()).map(|()| units)
    }

    /// Those within `range` tiles each way of a place, which may be off the map.
    pub(crate) fn units_near(&self, x: i64, y: i64, range: i64) -> Fallible<Vec<UnitId>> {
        let range: i64 = in_range("a range", range, 0..=MOST)?;
        let clamp =
            |middle: i64, by: i64| middle.saturating_add(by).clamp(0, u16::MAX.into()) as u16;
        let corner = |by| Pos::new(clamp(x, by), clamp(y, by));
        let area =
            Rect { min: corner(-range), end: corner(range + 1) }.clip(self.store.map().bounds());
        budget::pay(usize::from(area.width()) * (16 + usize::from(area.height())) / 16)?;
        Ok(self.store.space().units_in(area))
    }

    pub(crate) fn spawn_unit(
        &mut self,
        near: Pos,
        options: impl Iterator<Item = Fallible<SpawnOption>>,
    ) -> Fallible<UnitId> {
        let mut unit = new_unit(&mut self.store, None, near).map_err(|why| why.to_string())?;
        for option in options {
            match option? {
                SpawnOption::Any(option) => option.apply(&mut unit)?,
                SpawnOption::Owner(None) => {}
                SpawnOption::Owner(Some(id)) => {
                    (unit.owner, unit.on_map) =
                        (Some(id), self.player(id)?.presence != Presence::Away);
                }
                SpawnOption::Hp(hp) => {
                    unit.hp = in_range("hp", hp, 1..=MOST)?;
                    unit.max_hp = unit.hp;
                }
                SpawnOption::Size(size) => {
                    unit.size = in_range("a size", size, 1..=limits::UNIT_SIDE.into())?
                }
                SpawnOption::Solid(solid) => unit.solid = solid,
            }
        }
        let unit = unit.at(self.room_for(&unit, near)?);
        self.pay_for_list(&unit)?;
        self.store.put_unit(unit.id, Some(unit));
        if let Some(owner) = unit.owner {
            self.store.list_unit(owner, unit.id, true);
        }
        Ok(unit.id)
    }

    pub(crate) fn remove_unit(&mut self, id: UnitId) -> Fallible<()> {
        let (unit, holder) = (self.unit(id)?, Holder::Unit(id));
        let size = |key: &str| self.store.value(holder, key).map_or(0, Stored::size);
        self.store.keys(holder).try_for_each(|key| budget::pay(12 + size(key) / 16))?;
        self.pay_for_list(&unit).map(|()| remove_unit(&mut self.store, unit))
    }

    /// A change to a player's list of units moves a part of it, and old rules hash it whole.
    fn pay_for_list(&self, unit: &Unit) -> Fallible<()> {
        let per_op = if self.store.rules().hashes_in_parts { 2048 } else { 4 };
        let owner = unit.owner.and_then(|owner| self.store.player(owner));
        budget::pay(owner.map_or(0, |owner| 10 + owner.units().len() / per_op))
    }

    pub(crate) fn teleport(&mut self, id: UnitId, x: i64, y: i64) -> Fallible<()> {
        let (unit, to) = (self.unit(id)?, self.pos(x, y)?);
        self.store.put_unit(id, None);
        let place = self.room_for(&unit, to);
        self.store.put_unit(id, Some(place.clone().map_or(unit, |place| unit.at(place))));
        place.map(drop)
    }

    /// Where a unit that is out of the store goes, when it is put at `near`.
    fn room_for(&self, unit: &Unit, near: Pos) -> Fallible<Pos> {
        let (space, bounds) = (self.store.space(), self.store.map().bounds());
        let place = self.store.map().fit(near, unit.size).and_then(|near| {
            let fits = !unit.solid || !unit.on_map || space.has_room(Rect::square(near, unit.size));
            if fits {
                Some(near)
            } else {
                let most = budget::parts_left().max(0) as usize / TILE_PARTS + 1;
                let mut placer = Placer::new(near, unit.size);
                placer.work = most;
                let place = placer.next(&self.store);
                budget::spend_parts((most - placer.work) * TILE_PARTS * usize::from(unit.size));
                place
            }
        });
        let rows =
            place.map_or(bounds.height(), |it| it.x.abs_diff(near.x) + it.y.abs_diff(near.y));
        budget::pay(
            usize::from(rows) * usize::from(unit.size) * (1 + usize::from(bounds.width()) / 512),
        )?;
        place.ok_or_else(|| "there is no room on the map".into())
    }

    pub(crate) fn set_option(&mut self, id: UnitId, option: UnitOption) -> Fallible<()> {
        let mut unit = self.unit(id).or_else(|missing| {
            // A bad value is named before a missing unit.
            option
                .apply(&mut Unit::new(id, None, Pos::default(), self.store.settings()))
                .and(Err(missing))
        })?;
        option.apply(&mut unit)?;
        self.store.put_unit(id, Some(unit));
        Ok(())
    }

    /// Says whether it could: a unit becomes solid only where there is room.
    pub(crate) fn set_solid(&mut self, id: UnitId, solid: bool) -> Fallible<bool> {
        let unit = self.unit(id)?;
        let fits =
            !solid || unit.solid || !unit.on_map || self.store.space().has_room(unit.footprint());
        self.store.put_unit(id, Some(Unit { solid: solid && fits, ..unit }));
        Ok(fits)
    }

    /// For so long, or with none until it is thawed.
    pub(crate) fn freeze(&mut self, id: UnitId, ms: Option<i64>) -> Fallible<()> {
        let now_ms = self.store.globals.now_ms;
        let ms =
            ms.map(|ms| in_range::<u64>("a time in ms", ms, 0..=u32::MAX.into())).transpose()?;
        let until_ms = ms.map_or(limits::ID_END, |ms| now_ms + ms);
        self.set_traits(id, |it| {
            it.frozen_until_ms = if until_ms > now_ms { until_ms } else { 0 }
        })?;
        // That does not count as time spent stuck.
        self.store.edit_order_state(id, |state| state.since_ms = until_ms);
        Ok(())
    }

    /// Round where it stands. A range of 0 ends that.
    pub(crate) fn set_wander(&mut self, id: UnitId, range: i64, pause_ms: i64) -> Fallible<()> {
        let (home, range) =
            (self.unit(id)?.pos(), in_range("a range", range, 0..=limits::MAP_SIDE.into())?);
        let pause_ms = in_range("a pause in ms", pause_ms, 0..=MOST)?;
        let wander = Wander { home, range, pause_ms, due_ms: self.next_wander_ms(id, pause_ms) };
        self.set_traits(id, |it| it.wander = (range > 0).then_some(wander))
    }

    /// The same.
    pub(crate) fn set_leash(&mut self, id: UnitId, tiles: i64) -> Fallible<()> {
        let (home, tiles) =
            (self.unit(id)?.pos(), in_range("a leash", tiles, 0..=limits::MAP_SIDE.into())?);
        self.set_traits(id, |it| it.leash = (tiles > 0).then_some((home, tiles)))
    }

    pub(crate) fn set_unit_name(&mut self, id: UnitId, name: &str) -> Fallible<()> {
        budget::pay(name.len() / 4)?;
        if !is_good_name(name) {
            return Err(format!(
                "a unit's name has at most {} characters, and no control characters",
                limits::NAME_CHARS
            ));
        }
        self.set_traits(id, |it| it.name = name.trim_matches(is_space).into())
    }

    /// Turns and steps. Says whether it stepped.
    pub(crate) fn step_unit(&mut self, id: UnitId, facing: Direction) -> Fallible<bool> {
        let unit = Unit { facing, ..self.active_unit(id)? };
        if self.is_frozen(&unit) {
            return Ok(false);
        }
        Ok(self.turn(unit, facing).and_then(|()| self.step(unit, facing)).is_ok())
    }

    /// Says whether it moved.
    pub(crate) fn shove_unit(&mut self, id: UnitId, way: Fallible<Direction>) -> Fallible<bool> {
        let unit = self.active_unit(id)?;
        Ok(self.shove(unit, way?).is_ok())
    }

    /// Says whether it hit.
    pub(crate) fn attack_with(&mut self, id: UnitId) -> Fallible<bool> {
        self.active_unit(id).map(|unit| {
            !self.is_frozen(&unit) && self.attack(unit, self.store.globals.now_ms) == Ok(true)
        })
    }

    /// Says whether any was done.
    pub(crate) fn damage_unit(
        &mut self,
        id: UnitId,
        amount: i64,
        by: Option<UnitId>,
    ) -> Fallible<bool> {
        by.into_iter().chain([id]).try_for_each(|id| self.unit(id).map(drop))?;
        Ok(self.damage(id, in_range("damage", amount, 0..=MOST)?, by))
    }

    pub(crate) fn heal(&mut self, id: UnitId, amount: i64) -> Fallible<()> {
        let (unit, amount) = (self.unit(id)?, in_range::<u32>("healing", amount, 0..=MOST)?);
        self.set_hp(unit, unit.hp.saturating_add(amount), None);
        Ok(())
    }

    /// Raises the most that it can have, if need be.
    pub(crate) fn force_hp(&mut self, id: UnitId, hp: i64) -> Fallible<()> {
        let (unit, hp) = (self.unit(id)?, in_range::<u32>("hp", hp, 0..=MOST)?);
        self.set_hp(Unit { max_hp: unit.max_hp.max(hp), ..unit }, hp, None);
        Ok(())
    }
}
