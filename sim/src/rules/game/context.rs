//! The world, as a game in Rust sees and changes it.

use std::panic::Location;

use super::error::{Error, Result};
use crate::model::limits::TEXT_CHARS;
use crate::model::{
    Audience, Direction, Event, Map, Order, Player, PlayerId, Pos, Rect, Settings, Tick, Tile,
    Unit, UnitId,
};
use crate::rules::api::{SpawnOption, UnitOption};
use crate::rules::budget::{self, Budget};
use crate::rules::ctx::{self, Fallible};

/// Rust is not metered, but each call of the rules needs a budget. This is more than any takes, and its
/// parts fit 32 bits.
const CALL: Budget = (60_000_000, "the limit of one call");

/// The world, while a system or a hook runs. What these methods leave out, [`call`](Self::call) has.
#[derive(Debug)]
pub struct Ctx<'a>(pub(crate) &'a mut ctx::Ctx);

impl Ctx<'_> {
    /// Does something that a script could, at the same price if a script is paying.
    #[track_caller]
    pub(crate) fn act<T>(
        &mut self,
        name: &str,
        action: impl FnOnce(&mut ctx::Ctx) -> Fallible<T>,
    ) -> Result<T> {
        let (place, is_free) = (Location::caller(), self.0.calls.is_unmetered);
        let site = || format!("{name}() at {}:{}", place.file(), place.line());
        let run = || self.0.traced(site, action);
        let (outcome, ops) = if is_free { budget::with_budget(CALL, run) } else { ({ run }(), 0) };
        self.0.work += 1 + ops as u64;
        outcome.map_err(|why| Error::fault(why).at(place))
    }

    /// How many ticks the world has run, with this one.
    pub fn current_tick(&self) -> Tick {
        self.0.store.globals.tick
    }

    /// Milliseconds since the world began. This is the game's only clock.
    pub fn current_ms(&self) -> u64 {
        self.0.store.globals.now_ms
    }

    /// A number from 0 up to, but not including, `end`, from the world's own generator.
    pub fn random(&mut self, end: u64) -> u64 {
        self.0.store.globals.random.below(end)
    }

    /// The rule settings.
    pub fn settings(&self) -> &Settings {
        self.0.store.settings()
    }

    /// The tiles.
    pub fn map(&self) -> &Map {
        self.0.store.map()
    }

    /// Changes a tile. Gives false, and does nothing, if that would block one under a solid unit.
    #[track_caller]
    pub fn set_tile(&mut self, pos: Pos, tile: Tile) -> Result<bool> {
        let (x, y) = (pos.x.into(), pos.y.into());
        self.act("set_tile", |cx| {
            Ok(cx.set_blocked(x, y, tile.blocked)? && {
                cx.set_tile_dye(x, y, tile.dye.into())?;
                cx.set_tile_kind(x, y, tile.kind.into()).map(|()| true)?
            })
        })
    }

    /// One player, here or away.
    #[track_caller]
    pub fn player(&self, id: PlayerId) -> Result<&Player> {
        let place = Location::caller();
        self.0.player(id).map_err(|why| Error::fault(why).at(place))
    }

    /// The players who are not away, by id.
    pub fn players(&self) -> Vec<PlayerId> {
        self.0.store.present_ids(PlayerId(0)).collect()
    }

    /// A copy of one unit.
    #[track_caller]
    pub fn unit(&mut self, id: UnitId) -> Result<Unit> {
        let place = Location::caller();
        self.0.unit(id).map_err(|why| Error::fault(why).at(place))
    }

    /// The solid unit on a tile.
    pub fn unit_at(&self, pos: Pos) -> Option<UnitId> {
        self.0.store.space().solid_at(pos)
    }

    /// The units with a tile in an area, by id.
    pub fn units_in(&self, area: Rect) -> Vec<UnitId> {
        self.0.store.space().units_in(area)
    }

    /// Makes a unit. `choose` can set its `owner`, its `size` and all that [`edit_unit`](Self::edit_unit)
    /// can, and it starts with all the `hp` that it can have. A solid one goes to the nearest free place.
    #[track_caller]
    pub fn spawn_unit(&mut self, near: Pos, choose: impl FnOnce(&mut Unit)) -> Result<UnitId> {
        let usual = Unit::new(UnitId(0), None, near, self.settings());
        let mut new = usual;
        choose(&mut new);
        let hp = if new.hp == usual.hp { new.max_hp } else { new.hp };
        let own = [
            SpawnOption::Owner(new.owner),
            SpawnOption::Hp(hp.into()),
            SpawnOption::Size(new.size.into()),
            SpawnOption::Solid(new.solid),
        ];
        let options = own.into_iter().chain(differences(&usual, &new).map(SpawnOption::Any));
        self.act("spawn_unit", |cx| {
            cx.spawn_unit(cx.pos(new.x.into(), new.y.into())?, options.map(Ok))
        })
    }

    /// Changes any of a unit's `x`, `y`, `facing`, `kind`, `colour`, `hp`, `max_hp`, `step_ms`, `range`,
    /// `damage`, `solid` and `fixed`, as a script's `teleport` and `set_` functions do.
    #[track_caller]
    pub fn edit_unit(&mut self, id: UnitId, edit: impl FnOnce(&mut Unit)) -> Result {
        let old = self.unit(id)?;
        let mut new = old;
        edit(&mut new);
        let lasting =
            |it: &Unit| (it.id, it.owner, it.size, it.on_map, it.step_due_ms, it.attack_due_ms);
        self.act("edit_unit", |cx| {
            if lasting(&old) != lasting(&new) {
                return Err(
                    "a unit's id, owner, size, on_map and due times cannot be changed".into()
                );
            }
            differences(&old, &new).try_for_each(|option| cx.set_option(id, option))?;
            if old.solid && !new.solid {
                cx.set_solid(id, false)?;
            }
            if old.pos() != new.pos() {
                cx.teleport(id, new.x.into(), new.y.into())?;
            }
            if new.solid && !old.solid && !cx.set_solid(id, true)? {
                return Err(format!("there is no room for unit {id} to be solid"));
            }
            if old.hp == new.hp { Ok(()) } else { cx.force_hp(id, new.hp.into()) }
        })
    }

    /// Removes a unit, with its components. It does not die.
    #[track_caller]
    pub fn remove_unit(&mut self, id: UnitId) -> Result {
        self.act("remove_unit", |cx| cx.remove_unit(id))
    }

    /// Takes hit points from a unit, and says whether it did. One that has none left dies once the
    /// system or the hook has ended.
    #[track_caller]
    pub fn damage(&mut self, id: UnitId, amount: u32) -> Result<bool> {
        self.act("damage", |cx| cx.damage_unit(id, amount.into(), None))
    }

    /// Has a unit turn and step, at its speed. Says whether it stepped.
    #[track_caller]
    pub fn step_unit(&mut self, id: UnitId, way: Direction) -> Result<bool> {
        self.act("step_unit", |cx| cx.step_unit(id, way))
    }

    /// Gives a unit an order, after its others if `queued`. Says whether it was taken.
    #[track_caller]
    pub fn order(&mut self, id: UnitId, order: Order, queued: bool) -> Result<bool> {
        self.act("order", |cx| {
            if let Order::Move(goal) | Order::AttackMove(goal) = order {
                cx.pos(goal.x.into(), goal.y.into())?;
            }
            cx.give_order(id, order, queued)
        })
    }

    /// Shows some players a notice.
    #[track_caller]
    pub fn notify(&mut self, audience: Audience, text: &str) -> Result {
        self.act("notify", |cx| cx.notify(audience, cut(text).into()))
    }

    /// Writes a line to the host's log.
    pub fn print(&mut self, text: &str) {
        self.0.events.push(Event::Printed { text: cut(text).into(), undone: false });
    }
}

fn cut(text: &str) -> String {
    text.chars().take(TEXT_CHARS).collect()
}

fn differences(old: &Unit, new: &Unit) -> impl Iterator<Item = UnitOption> + use<> {
    let options = [
        (old.kind != new.kind, UnitOption::Kind(new.kind.into())),
        (old.colour != new.colour, UnitOption::Colour(new.colour.into())),
        (old.max_hp != new.max_hp, UnitOption::MaxHp(new.max_hp.into())),
        (old.step_ms != new.step_ms, UnitOption::Speed(new.step_ms.into())),
        (old.facing != new.facing, UnitOption::Facing(new.facing)),
        (old.range != new.range, UnitOption::Range(new.range.into())),
        (old.damage != new.damage, UnitOption::Damage(new.damage.into())),
        (old.fixed != new.fixed, UnitOption::Fixed(new.fixed)),
    ];
    options.into_iter().filter_map(|(differs, option)| differs.then_some(option))
}
