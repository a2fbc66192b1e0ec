//! What a script keeps: data on the world, players, units and tiles, and timers.

use std::cmp::Reverse;

use rhai::{Array, Dynamic, Module};

use super::{Outcome, ids, key, number, on_map, player, tile, unit};
use crate::limits::ID_END;
use crate::records::{Holder, Timer};
use crate::rules::{MARK, Rules};
use crate::script::convert::{to_dynamic, to_value};
use crate::script::meter;
use crate::{PlayerId, Value};

/// A timer's longest wait: 49 days.
const MOST_MS: i64 = u32::MAX as i64;

pub(super) fn register(module: &mut Module) {
    functions! { module, rules;
        "world_data"(name: &str) costs 4 => Ok(get(rules, Holder::World, name));
        "set_world_data"(name: &str, value: Dynamic) costs 12 => set(rules, Holder::World, name, &value);
        "world_keys"() costs 4 => keys(rules, Holder::World);

        "player_data"(id: i64, name: &str) costs 4 => Ok(get(rules, on_player(rules, id)?, name));
        "set_player_data"(id: i64, name: &str, value: Dynamic) costs 12 => set(rules, on_player(rules, id)?, name, &value);
        "player_keys"(id: i64) costs 4 => keys(rules, on_player(rules, id)?);
        "best_players"(name: &str, count: i64) costs 8 => best_players(rules, name, count, false);
        "best_players"(name: &str, count: i64, with_away: bool) costs 8 => best_players(rules, name, count, with_away);

        "unit_data"(id: i64, name: &str) costs 4 => on_unit(rules, id).map(|it| get(rules, it, name));
        "set_unit_data"(id: i64, name: &str, value: Dynamic) costs 12 => {
            on_unit(rules, id).and_then(|it| set(rules, it, name, &value))
        };
        "unit_keys"(id: i64) costs 4 => on_unit(rules, id).and_then(|it| keys(rules, it));

        "tile_data"(x: i64, y: i64, name: &str) costs 4 => Ok(tile_data(rules, x, y, name));
        "set_tile_data"(x: i64, y: i64, name: &str, value: Dynamic) costs 12 => {
            set(rules, Holder::Tile(tile(rules, x, y)?), name, &value)
        };
        "tile_mark"(x: i64, y: i64) costs 4 => Ok(tile_data(rules, x, y, MARK));
        "mark_tile"(x: i64, y: i64, mark: Dynamic) costs 12 => set(rules, Holder::Tile(tile(rules, x, y)?), MARK, &mark);

        "set_timer"(ms: i64, name: &str) costs 12 => timer(rules, ms, false, name, &Dynamic::UNIT);
        "set_timer"(ms: i64, name: &str, data: Dynamic) costs 12 => timer(rules, ms, false, name, &data);
        "set_interval"(ms: i64, name: &str) costs 12 => timer(rules, ms, true, name, &Dynamic::UNIT);
        "set_interval"(ms: i64, name: &str, data: Dynamic) costs 12 => timer(rules, ms, true, name, &data);
        "cancel_timer"(id: i64) costs 8 => {
            let size = rules.store.timer(id as u64).map(|timer| timer.data.size());
            rules.store.put_timer(id as u64, None);
            meter::pay(size.unwrap_or(0) / 16).map(|()| size.is_some())
        };
    }
}

fn on_player(rules: &Rules, id: i64) -> Outcome<Holder> {
    player(rules, id).map(|player| Holder::Player(player.id))
}

fn on_unit(rules: &mut Rules, id: i64) -> Outcome<Holder> {
    unit(rules, id).map(|unit| Holder::Unit(unit.id))
}

fn get(rules: &Rules, holder: Holder, name: &str) -> Dynamic {
    rules.store.value(holder, name).map(to_dynamic).unwrap_or_default()
}

fn tile_data(rules: &Rules, x: i64, y: i64, name: &str) -> Dynamic {
    on_map(rules, x, y).map(|pos| get(rules, Holder::Tile(pos), name)).unwrap_or_default()
}

/// Fails if `script.data_bytes` does not allow a record to go from one value to another.
pub(super) fn make_room(
    rules: &Rules,
    name: &str,
    old: Option<&Value>,
    new: &Value,
) -> Outcome<()> {
    if rules.store.has_room_for(name, old, new) {
        return Ok(());
    }
    let most = rules.store.settings().data_bytes;
    Err(format!("the script's data would pass {most} bytes (script.data_bytes)"))
}

fn set(rules: &mut Rules, holder: Holder, name: &str, value: &Dynamic) -> Outcome<()> {
    let new = Some(to_value(value)?).filter(|value| *value != Value::Nothing);
    let old = rules.store.value(holder, key(name)?);
    meter::pay(old.map_or(0, Value::size) / 16)?;
    if old != new.as_ref() {
        new.iter().try_for_each(|new| make_room(rules, name, old, new))?;
        rules.store.put_value(holder, name.into(), new);
    }
    Ok(())
}

fn keys(rules: &Rules, holder: Holder) -> Outcome<Array> {
    rules.store.keys(holder).map(|key| meter::pay(2).map(|()| key.as_str().into())).collect()
}

/// The players with the highest numbers under a key. Of equals, the older player comes first.
fn best_players(rules: &Rules, name: &str, count: i64, with_away: bool) -> Outcome<Array> {
    let count: usize = number("a count", count, 0..=1_000_000)?;
    let store = &rules.store;
    meter::pay(if with_away { store.player_count() } else { store.present_count() } / 2)?;
    let away = with_away.then(|| store.away_players(PlayerId(0))).into_iter().flatten();
    let score = |player| match store.value(Holder::Player(player), name)? {
        Value::Int(score) => Some((Reverse(*score), player)),
        _ => None,
    };
    let mut scores: Vec<_> =
        store.present_players().map(|it| it.id).chain(away).filter_map(score).collect();
    if count < scores.len() {
        scores.select_nth_unstable(count);
        scores.truncate(count);
    }
    scores.sort_unstable();
    ids(scores.iter().map(|(_, player)| player.0))
}

fn timer(rules: &mut Rules, ms: i64, repeats: bool, name: &str, data: &Dynamic) -> Outcome<i64> {
    // Never due in the tick that sets it, so timers cannot keep a tick going.
    let wait_ms = number::<u32>("a timer's wait in ms", ms, 0..=MOST_MS)?.max(1);
    let (id, data) = (rules.store.globals.next_timer, to_value(data)?);
    make_room(rules, key(name)?, None, &data)?;
    if id >= ID_END {
        return Err("there are no timer ids left".into());
    }
    rules.store.globals.next_timer += 1;
    let due_ms = rules.store.globals.now_ms + u64::from(wait_ms);
    let every_ms = if repeats { wait_ms } else { 0 };
    rules.store.put_timer(id, Some(Timer { id, due_ms, every_ms, name: name.into(), data }));
    Ok(id as i64)
}
