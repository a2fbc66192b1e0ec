//! What a script keeps: data on the world, players, units and tiles, and timers.

use rhai::{Array, Dynamic, ImmutableString};

use super::table::{functions, id, ids};
use crate::model::{Entry, Holder, Stored, Value};
use crate::rules::{Ctx, Fallible, MARK, budget, in_range};
use crate::script::convert::to_value;
use crate::store::TimerGroup;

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
    /// The same, with those who are away if `with_away`, at half an operation each.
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
    /// Marks a tile with any value, for `on_enter`. `()` removes the mark. It is the tile's data under
    /// `"mark"`.
    mark_tile(x: i64, y: i64, mark: Dynamic) costs 12 since 1 =>
        cx.set_data(Holder::Tile(cx.pos(x, y)?), MARK, to_value(&mark)?);

    /// A copy of one entry, by its index or key, of an array or a map that is kept on the world, or `()`.
    /// The rest is not copied.
    world_data(key: &str, entry: Dynamic) costs 6 since 2 =>
        entry_of(cx, Holder::World, key, &entry);
    /// Sets that entry, and makes the array or map if there is none. An array grows at its end. `()`
    /// removes a map's entry, or an array's last item.
    set_world_data(key: &str, entry: Dynamic, value: Dynamic) costs 16 since 2 =>
        set_entry(cx, Holder::World, key, &entry, &value);
    /// A copy of one entry of an array or a map that is kept on a player, or `()`.
    player_data(player: i64, key: &str, entry: Dynamic) costs 6 since 2 =>
        on_player(cx, player).and_then(|it| entry_of(cx, it, key, &entry));
    /// Sets that one entry.
    set_player_data(player: i64, key: &str, entry: Dynamic, value: Dynamic) costs 16 since 2 =>
        on_player(cx, player).and_then(|it| set_entry(cx, it, key, &entry, &value));
    /// A copy of one entry of an array or a map that is kept on a unit, or `()`.
    unit_data(unit: i64, key: &str, entry: Dynamic) costs 6 since 2 =>
        on_unit(cx, unit).and_then(|it| entry_of(cx, it, key, &entry));
    /// Sets that one entry.
    set_unit_data(unit: i64, key: &str, entry: Dynamic, value: Dynamic) costs 16 since 2 =>
        on_unit(cx, unit).and_then(|it| set_entry(cx, it, key, &entry, &value));
    /// A copy of one entry of an array or a map that is kept on a tile, or `()`.
    tile_data(x: i64, y: i64, key: &str, entry: Dynamic) costs 6 since 2 =>
        cx.pos(x, y).map(Holder::Tile).and_then(|it| entry_of(cx, it, key, &entry));
    /// Sets that one entry.
    set_tile_data(x: i64, y: i64, key: &str, entry: Dynamic, value: Dynamic) costs 16 since 2 =>
        cx.pos(x, y).map(Holder::Tile).and_then(|it| set_entry(cx, it, key, &entry, &value));

    /// Has `on_timer` called once, no sooner than the next tick, and gives the timer's id.
    set_timer(ms: i64, name: &str) costs 12 since 1 => timer(cx, None, (ms, false), name, &Dynamic::UNIT);
    /// The same, with data for the hook.
    set_timer(ms: i64, name: &str, data: Dynamic) costs 12 since 1 => timer(cx, None, (ms, false), name, &data);
    /// Has `on_timer` called again and again, even if a call fails, and gives the timer's id.
    set_interval(ms: i64, name: &str) costs 12 since 1 => timer(cx, None, (ms, true), name, &Dynamic::UNIT);
    /// The same, with data for the hook.
    set_interval(ms: i64, name: &str, data: Dynamic) costs 12 since 1 => timer(cx, None, (ms, true), name, &data);
    /// Cancels a timer. Gives whether there was one.
    cancel_timer(timer: i64) costs 8 since 1 => cx.cancel_timer(timer as u64);
    /// Gives a timer a tag, in place of any other. Gives whether there is such a timer.
    tag_timer(timer: i64, tag: &str) costs 12 since 2 => cx.tag_timer(timer as u64, tag);
    /// Cancels all timers with a tag. Gives how many there were.
    cancel_timers(tag: &str) costs 4 since 2 => cx.cancel_timers(TimerGroup::Tag(tag.into()), None);
    /// Has `on_timer` called each day at a time of day, in a zone that is `offset` minutes ahead of UTC,
    /// and gives the timer's id. If the host was down at that time, it runs once when the host is back,
    /// however many days were missed.
    set_daily_timer(hour: i64, minute: i64, offset: i64, name: &str) costs 24 since 2 =>
        cx.set_daily_timer([hour, minute, offset], name, Value::Nothing).map(|id| id as i64);
    /// The same, with data for the hook.
    set_daily_timer(hour: i64, minute: i64, offset: i64, name: &str, data: Dynamic) costs 24 since 2 =>
        cx.set_daily_timer([hour, minute, offset], name, to_value(&data)?).map(|id| id as i64);
    /// Has `on_player_timer` called once. The timer goes with the player from room to room and from match
    /// to match, and waits while they are in none.
    set_player_timer(player: i64, ms: i64, name: &str, data: Dynamic) costs 16 since 2 =>
        timer(cx, Some(player), (ms, false), name, &data);
    /// The same, again and again.
    set_player_interval(player: i64, ms: i64, name: &str, data: Dynamic) costs 16 since 2 =>
        timer(cx, Some(player), (ms, true), name, &data);
    /// Cancels a player's timers of this name, whose ids change from room to room. Gives how many there were.
    cancel_player_timers(player: i64, name: &str) costs 4 since 2 =>
        cx.cancel_timers(TimerGroup::Player(cx.player(id(player))?.id), Some(name));
}

fn on_player(cx: &Ctx, player: i64) -> Fallible<Holder> {
    cx.player(id(player)).map(|player| Holder::Player(player.id))
}

fn on_unit(cx: &mut Ctx, unit: i64) -> Fallible<Holder> {
    cx.unit(id(unit)).map(|unit| Holder::Unit(unit.id))
}

fn get(cx: &Ctx, holder: Holder, key: &str) -> Dynamic {
    cx.store.value(holder, key).map(Stored::build).unwrap_or_default()
}

fn to_entry(entry: &Dynamic) -> Fallible<Entry> {
    match (entry.as_int(), entry.read_lock::<ImmutableString>()) {
        (Ok(index), _) => in_range("an index", index, 0..=i32::MAX.into()).map(Entry::Index),
        (_, Some(key)) => Ok(Entry::Key(key.as_str().into())),
        _ => Err("an entry is named by a number, in an array, or by a text, in a map".into()),
    }
}

fn entry_of(cx: &Ctx, holder: Holder, key: &str, entry: &Dynamic) -> Fallible<Dynamic> {
    cx.entry(holder, key, &to_entry(entry)?).map(Option::unwrap_or_default)
}

fn set_entry(
    cx: &mut Ctx,
    holder: Holder,
    key: &str,
    entry: &Dynamic,
    value: &Dynamic,
) -> Fallible<()> {
    cx.set_entry(holder, key, to_entry(entry)?, to_value(value)?)
}

fn tile_data(cx: &Ctx, x: i64, y: i64, key: &str) -> Dynamic {
    cx.on_map(x, y).map(|pos| get(cx, Holder::Tile(pos), key)).unwrap_or_default()
}

fn keys(cx: &Ctx, holder: Holder) -> Fallible<Array> {
    cx.store.keys(holder).map(|key| budget::pay(2).map(|()| key.as_str().into())).collect()
}

fn timer(
    cx: &mut Ctx,
    player: Option<i64>,
    wait: (i64, bool),
    name: &str,
    data: &Dynamic,
) -> Fallible<i64> {
    cx.set_timer(player.map(id), wait, name, || to_value(data)).map(|id| id as i64)
}
