//! Finding, making, moving and changing units.

use rhai::{Array, Dynamic};

use super::table::{Id, functions, id, ids, maybe, pair, to_direction};
use crate::model::{Direction, Unit};
use crate::rules::UnitOption::{Colour, Damage, Facing, Fixed, Kind, MaxHp, Range, Speed};
use crate::rules::{Ctx, Fallible, SpawnOption};

functions! { cx;
    /// Whether there is such a unit.
    unit_exists(unit: i64) costs 1 since 1 => Ok(cx.store.load_unit(id(unit)).is_some());
    /// The column of its bottom-left tile.
    x_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.x));
    /// The row of its bottom-left tile.
    y_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.y));
    /// The direction that it faces.
    facing_of(unit: i64) costs 1 since 1 => Ok(cx.unit(id(unit))?.facing as i64);
    /// `[x, y]` of the tile in front of it.
    front_of(unit: i64) costs 2 since 1 => cx.unit(id(unit)).map(front);
    /// Its player, or `()`.
    owner_of(unit: i64) costs 1 since 1 => Ok(maybe(cx.unit(id(unit))?.owner));
    /// Its kind.
    kind_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.kind));
    /// Its colour, or 0.
    colour_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.colour));
    /// The same as `colour_of`.
    color_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.colour));
    /// Its hit points.
    hp_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.hp));
    /// The most hit points that it can have.
    max_hp_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.max_hp));
    /// The side of its footprint.
    size_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.size));
    /// Its time for a step, in milliseconds.
    speed_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.step_ms(cx.store.settings())));
    /// How many steps away it can attack.
    range_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.range(cx.store.settings())));
    /// The hit points that its attack takes.
    damage_of(unit: i64) costs 1 since 1 => Ok(i64::from(cx.unit(id(unit))?.damage(cx.store.settings())));
    /// Whether it is a building.
    is_fixed(unit: i64) costs 1 since 1 => Ok(cx.unit(id(unit))?.fixed);
    /// Whether it keeps other solid units off its tiles. Version 1 clients see only solid units.
    is_solid(unit: i64) costs 1 since 1 => Ok(cx.unit(id(unit))?.solid);

    /// The solid unit on a tile, or `()`.
    unit_at(x: i64, y: i64) costs 1 since 1 =>
        Ok(maybe(cx.on_map(x, y).and_then(|pos| cx.store.space().solid_at(pos))));
    /// All units on a tile, oldest first.
    units_at(x: i64, y: i64) costs 3 since 1 => ids(cx.units_near(x, y, 0)?);
    /// All units within so many tiles each way, oldest first.
    units_near(x: i64, y: i64, range: i64) costs 3 since 1 => ids(cx.units_near(x, y, range)?);
    /// All units on the map, oldest first.
    units() costs 4 since 1 => ids(cx.units()?);

    /// Makes a unit, and gives its id. A solid one goes to the nearest free place.
    spawn_unit(x: i64, y: i64) costs 15 since 1 => spawn(cx, x, y, &rhai::Map::new());
    /// The same, with any of `owner`, `kind`, `colour`, `hp`, `size`, `speed`, `facing`, `range`, `damage`,
    /// `solid` and `fixed`.
    spawn_unit(x: i64, y: i64, options: rhai::Map) costs 20 since 1 => spawn(cx, x, y, &options);
    /// Removes it with its data. It does not die.
    remove_unit(unit: i64) costs 15 since 1 => cx.remove_unit(id(unit));
    /// Puts it there, or a solid one at the nearest free place.
    teleport(unit: i64, x: i64, y: i64) costs 10 since 1 => cx.teleport(id(unit), x, y);
    /// Has it face that way.
    turn_unit(unit: i64, direction: i64) costs 3 since 1 =>
        cx.set_option(id(unit), Facing(to_direction(direction)?));
    /// Has it turn and step, at its speed. Gives whether it stepped.
    step_unit(unit: i64, direction: i64) costs 8 since 1 => cx.step_unit(id(unit), to_direction(direction)?);
    /// Moves it one tile, with no turn and no wait. Gives whether it moved.
    shove_unit(unit: i64, direction: i64) costs 8 since 1 => cx.shove_unit(id(unit), to_direction(direction));
    /// Has it attack as a player would. Gives whether it hit.
    attack_with(unit: i64) costs 8 since 1 => cx.attack_with(id(unit));

    /// Takes hit points from it. Gives whether it did.
    damage(unit: i64, amount: i64) costs 6 since 1 => cx.damage_unit(id(unit), amount, None);
    /// The same, as the work of another unit.
    damage(unit: i64, amount: i64, attacker: i64) costs 6 since 1 =>
        cx.damage_unit(id(unit), amount, Some(id(attacker)));
    /// The same, as the work of nobody.
    damage(unit: i64, amount: i64, _attacker: ()) costs 6 since 1 => cx.damage_unit(id(unit), amount, None);
    /// Gives it hit points, up to its most.
    heal(unit: i64, amount: i64) costs 4 since 1 => cx.heal(id(unit), amount);
    /// Sets its hit points, and raises its most if need be. At 0 it dies.
    set_hp(unit: i64, hp: i64) costs 4 since 1 => cx.force_hp(id(unit), hp);
    /// Sets the most hit points that it can have.
    set_max_hp(unit: i64, hp: i64) costs 4 since 1 => cx.set_option(id(unit), MaxHp(hp));
    /// Sets its kind, from 0 to 65535.
    set_kind(unit: i64, kind: i64) costs 4 since 1 => cx.set_option(id(unit), Kind(kind));
    /// Sets its colour.
    set_colour(unit: i64, colour: i64) costs 4 since 1 => cx.set_option(id(unit), Colour(colour));
    /// The same as `set_colour`.
    set_color(unit: i64, color: i64) costs 4 since 1 => cx.set_option(id(unit), Colour(color));
    /// Sets its time for a step. 0 goes back to `unit.step_ms`.
    set_speed(unit: i64, ms: i64) costs 4 since 1 => cx.set_option(id(unit), Speed(ms));
    /// Sets how far it attacks, up to 32. 0 goes back to `attack.range`.
    set_range(unit: i64, steps: i64) costs 4 since 1 => cx.set_option(id(unit), Range(steps));
    /// Sets what its attack takes. 0 goes back to `attack.damage`.
    set_damage(unit: i64, amount: i64) costs 4 since 1 => cx.set_option(id(unit), Damage(amount));
    /// Makes it a building, or not. A building never steps, and paths go round it.
    set_fixed(unit: i64, fixed: bool) costs 6 since 1 => cx.set_option(id(unit), Fixed(fixed));
    /// Makes it solid, or not. Gives false if there is no room for that.
    set_solid(unit: i64, solid: bool) costs 6 since 1 => cx.set_solid(id(unit), solid);

    /// The name that it was given, or `""`.
    unit_name(unit: i64) costs 2 since 2 =>
        cx.unit(id(unit)).map(|it| cx.store.traits(it.id).map_or("", |it| &it.name).to_owned());
    /// Gives it a name, which clients show in place of its player's. `""` takes that away.
    set_unit_name(unit: i64, name: &str) costs 12 since 2 => cx.set_unit_name(id(unit), name);
    /// Keeps it from stepping, turning, using and attacking until `unfreeze`. It keeps its orders, and
    /// can still be hurt and shoved.
    freeze(unit: i64) costs 12 since 2 => cx.freeze(id(unit), None);
    /// The same, for so long from now.
    freeze(unit: i64, ms: i64) costs 12 since 2 => cx.freeze(id(unit), Some(ms));
    /// Lets it act again.
    unfreeze(unit: i64) costs 12 since 2 => cx.freeze(id(unit), Some(0));
    /// Whether it is frozen.
    is_frozen(unit: i64) costs 1 since 2 => cx.unit(id(unit)).map(|it| cx.is_frozen_by_the_game(it.id));
    /// While it has no orders, it tries a random step about once a second, within `range` tiles each way
    /// of where it now stands. From further away it is sent back. A range of 0 ends that.
    wander(unit: i64, range: i64) costs 12 since 2 => cx.set_wander(id(unit), range, 1000);
    /// The same, about once in so many milliseconds.
    wander(unit: i64, range: i64, ms: i64) costs 12 since 2 => cx.set_wander(id(unit), range, ms);
    /// Has it give up any chase at so many tiles each way from where it now stands, and go back there
    /// if it has no other orders. 0 ends that.
    set_leash(unit: i64, tiles: i64) costs 12 since 2 => cx.set_leash(id(unit), tiles);
    /// The steps between the nearest tiles of two units, were nothing in the way: 1 if they share a side.
    distance(unit: i64, target: i64) costs 2 since 2 =>
        Ok(i64::from(cx.unit(id(unit))?.footprint().gap(cx.unit(id(target))?.footprint())));
}

fn front(unit: Unit) -> Array {
    match unit.front() {
        Some(pos) => pair(pos.x, pos.y),
        None if unit.facing == Direction::West => pair(-1, unit.y),
        None => pair(unit.x, -1),
    }
}

fn spawn(cx: &mut Ctx, x: i64, y: i64, options: &rhai::Map) -> Fallible<i64> {
    let options = options.iter().map(|(name, value)| option(name, value));
    cx.spawn_unit(cx.pos(x, y)?, options).map(Id::number)
}

fn option(name: &str, value: &Dynamic) -> Fallible<SpawnOption> {
    let int = || value.as_int().map_err(|_| format!("the option {name} is a number"));
    let truth = || value.as_bool().map_err(|_| format!("the option {name} is true or false"));
    Ok(match name {
        "owner" if value.is_unit() => SpawnOption::Owner(None),
        "owner" => SpawnOption::Owner(Some(id(int()?))),
        "hp" => SpawnOption::Hp(int()?),
        "size" => SpawnOption::Size(int()?),
        "solid" => SpawnOption::Solid(truth()?),
        "kind" => SpawnOption::Any(Kind(int()?)),
        "colour" | "color" => SpawnOption::Any(Colour(int()?)),
        "speed" => SpawnOption::Any(Speed(int()?)),
        "facing" => SpawnOption::Any(Facing(to_direction(int()?)?)),
        "range" => SpawnOption::Any(Range(int()?)),
        "damage" => SpawnOption::Any(Damage(int()?)),
        "fixed" => SpawnOption::Any(Fixed(truth()?)),
        _ => {
            let known =
                "owner, kind, colour, hp, size, speed, facing, range, damage, solid and fixed";
            return Err(format!("a unit has no option {name}: they are {known}"));
        }
    })
}
