//! What a script keeps: data on the world, players, units and tiles, and timers.

use rhai::{Array, Dynamic};

use super::table::{functions, id, ids};
use crate::model::Holder;
use crate::rules::{Ctx, Fallible, MARK, budget};
use crate::script::convert::{to_dynamic, to_value};

functions! { cx;
    /// A copy of what is kept on the world, or `()`.
    world_data(key: &str) costs 4 since 1 => Ok(get(cx, Holder::World, key));
    /// Keeps a value on the world. `()` removes it.
    set_world_data(key: &str, value: Dynamic) costs 12 since 1 =>
        cx.set_data(Holder::World, key, to_value(&value)?);
    /// The keys of all that is kept on the world.
    world_keys() costs 4 since 1 => keys(cx, Holder::World);

    /// A copy of what is kept on a player, or `()`.
    player_data(player: i64, key: &str) costs 4 since 1 => Ok(get(cx, on_player(cx, player)?, key));
    /// Keeps a value on a player.
    set_player_data(player: i64, key: &str, value: Dynamic) costs 12 since 1 =>
        cx.set_data(on_player(cx, player)?, key, to_value(&value)?);
    /// The keys of all that is kept on a player.
    player_keys(player: i64) costs 4 since 1 => keys(cx, on_player(cx, player)?);
    /// The players with the highest numbers under a key, best first.
    best_players(key: &str, count: i64) costs 8 since 1 => ids(cx.best_players(key, count, false)?);
    /// The same, with those who are away if `with_away`.
    best_players(key: &str, count: i64, with_away: bool) costs 8 since 1 =>
        ids(cx.best_players(key, count, with_away)?);

    /// A copy of what is kept on a unit, or `()`.
    unit_data(unit: i64, key: &str) costs 4 since 1 => on_unit(cx, unit).map(|it| get(cx, it, key));
    /// Keeps a value on a unit.
    set_unit_data(unit: i64, key: &str, value: Dynamic) costs 12 since 1 =>
        on_unit(cx, unit).and_then(|it| cx.set_data(it, key, to_value(&value)?));
    /// The keys of all that is kept on a unit.
    unit_keys(unit: i64) costs 4 since 1 => on_unit(cx, unit).and_then(|it| keys(cx, it));

    /// A copy of what is kept on a tile, or `()`.
    tile_data(x: i64, y: i64, key: &str) costs 4 since 1 => Ok(tile_data(cx, x, y, key));
    /// Keeps a value on a tile.
    set_tile_data(x: i64, y: i64, key: &str, value: Dynamic) costs 12 since 1 =>
        cx.set_data(Holder::Tile(cx.pos(x, y)?), key, to_value(&value)?);
    /// A tile's mark, or `()`.
    tile_mark(x: i64, y: i64) costs 4 since 1 => Ok(tile_data(cx, x, y, MARK));
    /// Marks a tile, for `on_enter`. `()` removes the mark.
    mark_tile(x: i64, y: i64, mark: Dynamic) costs 12 since 1 =>
        cx.set_data(Holder::Tile(cx.pos(x, y)?), MARK, to_value(&mark)?);

    /// Has `on_timer` called once, and gives the timer's id.
    set_timer(ms: i64, name: &str) costs 12 since 1 => timer(cx, ms, false, name, &Dynamic::UNIT);
    /// The same, with data for the hook.
    set_timer(ms: i64, name: &str, data: Dynamic) costs 12 since 1 => timer(cx, ms, false, name, &data);
    /// Has `on_timer` called again and again, and gives the timer's id.
    set_interval(ms: i64, name: &str) costs 12 since 1 => timer(cx, ms, true, name, &Dynamic::UNIT);
    /// The same, with data for the hook.
    set_interval(ms: i64, name: &str, data: Dynamic) costs 12 since 1 => timer(cx, ms, true, name, &data);
    /// Cancels a timer. Gives whether there was one.
    cancel_timer(timer: i64) costs 8 since 1 => cx.cancel_timer(timer as u64);
}

fn on_player(cx: &Ctx, player: i64) -> Fallible<Holder> {
    cx.player(id(player)).map(|player| Holder::Player(player.id))
}

fn on_unit(cx: &mut Ctx, unit: i64) -> Fallible<Holder> {
    cx.unit(id(unit)).map(|unit| Holder::Unit(unit.id))
}

fn get(cx: &Ctx, holder: Holder, key: &str) -> Dynamic {
    cx.store.value(holder, key).map(to_dynamic).unwrap_or_default()
}

fn tile_data(cx: &Ctx, x: i64, y: i64, key: &str) -> Dynamic {
    cx.on_map(x, y).map(|pos| get(cx, Holder::Tile(pos), key)).unwrap_or_default()
}

fn keys(cx: &Ctx, holder: Holder) -> Fallible<Array> {
    cx.store.keys(holder).map(|key| budget::pay(2).map(|()| key.as_str().into())).collect()
}

fn timer(cx: &mut Ctx, ms: i64, repeats: bool, name: &str, data: &Dynamic) -> Fallible<i64> {
    cx.set_timer(ms, repeats, name, || to_value(data)).map(|id| id as i64)
}
