//! Finding, making, moving and changing units.

use rhai::{Array, Dynamic, Module};

use super::{Outcome, colour, direction, ids, kind, maybe, number, pair, player, tile, unit};
use crate::records::Holder;
use crate::rules::{Rules, new_unit, remove_unit};
use crate::script::meter;
use crate::{Pos, Presence, Rect, Unit, Value, limits};

const MOST: i64 = 1_000_000_000;

pub(super) fn register(module: &mut Module) {
    functions! { module, rules;
        "unit_exists"(id: i64) costs 1 => Ok(unit(rules, id).is_ok());
        "x_of"(id: i64) costs 1 => Ok(i64::from(unit(rules, id)?.x));
        "y_of"(id: i64) costs 1 => Ok(i64::from(unit(rules, id)?.y));
        "facing_of"(id: i64) costs 1 => Ok(unit(rules, id)?.facing as i64);
        "front_of"(id: i64) costs 2 => unit(rules, id).map(|unit| match unit.front() {
            Some(pos) => pair(pos.x, pos.y),
            None if unit.facing == crate::Direction::West => pair(-1, unit.y),
            None => pair(unit.x, -1),
        });
        "owner_of"(id: i64) costs 1 => Ok(maybe(unit(rules, id)?.owner.map(|it| it.0)));
        "kind_of"(id: i64) costs 1 => Ok(i64::from(unit(rules, id)?.kind));
        "colour_of" | "color_of"(id: i64) costs 1 => Ok(i64::from(unit(rules, id)?.colour));
        "hp_of"(id: i64) costs 1 => Ok(i64::from(unit(rules, id)?.hp));
        "max_hp_of"(id: i64) costs 1 => Ok(i64::from(unit(rules, id)?.max_hp));
        "size_of"(id: i64) costs 1 => Ok(i64::from(unit(rules, id)?.size));
        "speed_of"(id: i64) costs 1 => Ok(i64::from(unit(rules, id)?.step_ms(rules.store.settings())));
        "range_of"(id: i64) costs 1 => Ok(i64::from(unit(rules, id)?.range(rules.store.settings())));
        "damage_of"(id: i64) costs 1 => Ok(i64::from(unit(rules, id)?.damage(rules.store.settings())));
        "is_fixed"(id: i64) costs 1 => Ok(unit(rules, id)?.fixed);
        "is_solid"(id: i64) costs 1 => Ok(unit(rules, id)?.solid);

        "unit_at"(x: i64, y: i64) costs 1 => {
            let pos = super::on_map(rules, x, y);
            Ok(maybe(pos.and_then(|pos| rules.store.space().solid_at(pos)).map(|it| it.0)))
        };
        "units_at"(x: i64, y: i64) costs 3 => units_near(rules, x, y, 0);
        "units_near"(x: i64, y: i64, range: i64) costs 3 => units_near(rules, x, y, range);
        "units"() costs 4 => {
            let units = rules.store.units_on_map();
            meter::pay(units.len()).and_then(|()| ids(units.iter().map(|id| id.0)))
        };

        "spawn_unit"(x: i64, y: i64) costs 15 => spawn(rules, x, y, rhai::Map::new());
        "spawn_unit"(x: i64, y: i64, options: rhai::Map) costs 20 => spawn(rules, x, y, options);
        "remove_unit"(id: i64) costs 15 => {
            let unit = unit(rules, id)?;
            let holder = Holder::Unit(unit.id);
            let size = |key: &str| rules.store.value(holder, key).map_or(0, Value::size);
            rules.store.keys(holder).try_for_each(|key| meter::pay(12 + size(key) / 16))?;
            pay_for_list(rules, &unit).map(|()| remove_unit(&mut rules.store, unit))
        };
        "teleport"(id: i64, x: i64, y: i64) costs 10 => {
            let (unit, to) = (unit(rules, id)?, tile(rules, x, y)?);
            rules.store.put_unit(unit.id, None);
            let place = room_for(rules, &unit, to);
            rules.store.put_unit(unit.id, Some(place.clone().map_or(unit, |place| unit.at(place))));
            place.map(drop)
        };
        "turn_unit"(id: i64, way: i64) costs 3 => {
            let facing = direction(way)?;
            edit(rules, id, |unit| unit.facing = facing)
        };
        "step_unit"(id: i64, way: i64) costs 8 => {
            let unit = Unit { facing: direction(way)?, ..active(rules, id)? };
            Ok(rules.turn(unit, unit.facing).and_then(|()| rules.step(unit, unit.facing)).is_ok())
        };
        "shove_unit"(id: i64, way: i64) costs 8 => {
            let unit = active(rules, id)?;
            Ok(rules.shove(unit, direction(way)?).is_ok())
        };
        "attack_with"(id: i64) costs 8 => active(rules, id).map(|unit| rules.attack(unit) == Ok(true));

        "damage"(id: i64, amount: i64) costs 6 => damage(rules, id, amount, None);
        "damage"(id: i64, amount: i64, by: i64) costs 6 => damage(rules, id, amount, Some(by));
        "damage"(id: i64, amount: i64, _nobody: ()) costs 6 => damage(rules, id, amount, None);
        "heal"(id: i64, amount: i64) costs 4 => {
            let (unit, amount) = (unit(rules, id)?, number::<u32>("healing", amount, 0..=MOST)?);
            rules.set_hp(unit, unit.hp.saturating_add(amount), None);
            Ok(())
        };
        "set_hp"(id: i64, hp: i64) costs 4 => {
            let (unit, hp) = (unit(rules, id)?, number::<u32>("hp", hp, 0..=MOST)?);
            rules.set_hp(Unit { max_hp: unit.max_hp.max(hp), ..unit }, hp, None);
            Ok(())
        };
        "set_max_hp"(id: i64, most: i64) costs 4 => {
            let most = number("max_hp", most, 1..=MOST)?;
            edit(rules, id, |unit| (unit.max_hp, unit.hp) = (most, unit.hp.min(most)))
        };
        "set_kind"(id: i64, it: i64) costs 4 => kind(it).and_then(|it| edit(rules, id, |unit| unit.kind = it));
        "set_colour" | "set_color"(id: i64, it: i64) costs 4 => {
            colour(it).and_then(|it| edit(rules, id, |unit| unit.colour = it))
        };
        "set_speed"(id: i64, it: i64) costs 4 => speed(it).and_then(|it| edit(rules, id, |unit| unit.step_ms = it));
        "set_range"(id: i64, it: i64) costs 4 => range(it).and_then(|it| edit(rules, id, |unit| unit.range = it));
        "set_damage"(id: i64, it: i64) costs 4 => {
            number("damage", it, 0..=MOST).and_then(|it| edit(rules, id, |unit| unit.damage = it))
        };
        "set_fixed"(id: i64, fixed: bool) costs 6 => edit(rules, id, |unit| unit.fixed = fixed);
        "set_solid"(id: i64, solid: bool) costs 6 => {
            let unit = unit(rules, id)?;
            let fits = !solid || unit.solid || !unit.on_map || rules.store.space().has_room(unit.footprint());
            edit(rules, id, |unit| unit.solid = solid && fits).map(|()| fits)
        };
    }
}

fn speed(step_ms: i64) -> Outcome<u32> {
    number("a step's time in ms", step_ms, 0..=MOST)
}

fn range(steps: i64) -> Outcome<u8> {
    number("a range", steps, 0..=limits::ATTACK_RANGE.into())
}

fn edit(rules: &mut Rules, id: i64, change: impl FnOnce(&mut Unit)) -> Outcome<()> {
    let mut unit = unit(rules, id)?;
    change(&mut unit);
    rules.store.put_unit(unit.id, Some(unit));
    Ok(())
}

pub(super) fn active(rules: &mut Rules, id: i64) -> Outcome<Unit> {
    Some(unit(rules, id)?)
        .filter(|it| it.on_map)
        .ok_or_else(|| format!("the player of unit {id} is away"))
}

fn damage(rules: &mut Rules, id: i64, amount: i64, by: Option<i64>) -> Outcome<bool> {
    let by = by.map(|by| unit(rules, by)).transpose()?.map(|by| by.id);
    let id = unit(rules, id)?.id;
    Ok(rules.damage(id, number("damage", amount, 0..=MOST)?, by))
}

fn units_near(rules: &Rules, x: i64, y: i64, range: i64) -> Outcome<Array> {
    let range: i64 = number("a range", range, 0..=MOST)?;
    let clamp = |middle: i64, by: i64| middle.saturating_add(by).clamp(0, u16::MAX.into()) as u16;
    let corner = |by| Pos::new(clamp(x, by), clamp(y, by));
    let area =
        Rect { min: corner(-range), end: corner(range + 1) }.clip(rules.store.map().bounds());
    meter::pay(usize::from(area.width()) * (16 + usize::from(area.height())) / 16)?;
    ids(rules.store.space().units_in(area).iter().map(|id| id.0))
}

/// Where a unit that is out of the store goes, when it is put at `near`.
fn room_for(rules: &Rules, unit: &Unit, near: Pos) -> Outcome<Pos> {
    let (space, bounds) = (rules.store.space(), rules.store.map().bounds());
    let last = |end: u16| end.checked_sub(unit.size.into());
    let inside = last(bounds.end.x).zip(last(bounds.end.y));
    let place = inside.map(|(x, y)| Pos::new(near.x.min(x), near.y.min(y))).and_then(|near| {
        let fits = !unit.solid || !unit.on_map || space.has_room(Rect::square(near, unit.size));
        if fits { Some(near) } else { space.nearest_room(near, unit.size) }
    });
    let rows = place.map_or(bounds.height(), |it| it.x.abs_diff(near.x) + it.y.abs_diff(near.y));
    meter::pay(
        usize::from(rows) * usize::from(unit.size) * (1 + usize::from(bounds.width()) / 512),
    )?;
    place.ok_or_else(|| "there is no room on the map".into())
}

/// A player's record is copied and hashed with their whole list of units.
fn pay_for_list(rules: &Rules, unit: &Unit) -> Outcome<()> {
    let owner = unit.owner.and_then(|owner| rules.store.player(owner));
    meter::pay(owner.map_or(0, |owner| 10 + owner.units().len() / 4))
}

fn spawn(rules: &mut Rules, x: i64, y: i64, options: rhai::Map) -> Outcome<i64> {
    let near = tile(rules, x, y)?;
    let mut unit = new_unit(&mut rules.store, None, near).map_err(|why| why.to_string())?;
    for (name, value) in &options {
        set_option(rules, &mut unit, name, value)?;
    }
    let unit = unit.at(room_for(rules, &unit, near)?);
    pay_for_list(rules, &unit)?;
    rules.store.put_unit(unit.id, Some(unit));
    if let Some(owner) = unit.owner {
        rules.store.edit_player(owner, |player| player.units.push(unit.id));
    }
    Ok(unit.id.0 as i64)
}

fn set_option(rules: &Rules, unit: &mut Unit, name: &str, value: &Dynamic) -> Outcome<()> {
    let int = || value.as_int().map_err(|_| format!("the option {name} is a number"));
    let truth = || value.as_bool().map_err(|_| format!("the option {name} is true or false"));
    match name {
        "owner" if value.is_unit() => {}
        "owner" => {
            let owner = player(rules, int()?)?;
            (unit.owner, unit.on_map) = (Some(owner.id), owner.presence != Presence::Away);
        }
        "kind" => unit.kind = kind(int()?)?,
        "colour" | "color" => unit.colour = colour(int()?)?,
        "hp" => {
            unit.hp = number("hp", int()?, 1..=MOST)?;
            unit.max_hp = unit.hp;
        }
        "size" => unit.size = number("a size", int()?, 1..=limits::UNIT_SIDE.into())?,
        "speed" => unit.step_ms = speed(int()?)?,
        "facing" => unit.facing = direction(int()?)?,
        "range" => unit.range = range(int()?)?,
        "damage" => unit.damage = number("damage", int()?, 0..=MOST)?,
        "solid" => unit.solid = truth()?,
        "fixed" => unit.fixed = truth()?,
        _ => {
            let known =
                "owner, kind, colour, hp, size, speed, facing, range, damage, solid and fixed";
            return Err(format!("a unit has no option {name}: they are {known}"));
        }
    }
    Ok(())
}
