//! Time, chance, settings and players.

use rhai::{Array, Dynamic, Module};

use super::{Outcome, ids, maybe, number, pair, player, record};
use crate::records::Holder;
use crate::rules::{Rules, Sequel, start_of};
use crate::script::meter;
use crate::{Player, PlayerId, Presence};

const DAY_S: i64 = 86_400;

pub(super) fn register(module: &mut Module) {
    functions! { module, rules;
        "current_tick"() costs 0 => Ok(rules.store.globals.tick.0 as i64);
        "current_ms"() costs 0 => Ok(rules.store.globals.now_ms as i64);
        "unix_time"() costs 0 => Ok(rules.store.globals.unix_time_s() as i64);
        "time_of_day"() costs 8 => Ok(time_of_day(rules.store.globals.unix_time_s() as i64));
        "random"(end: i64) costs 0 => {
            Ok(rules.store.globals.random.below(number("n in random(n)", end, 1..=i64::MAX)?) as i64)
        };
        "setting"(key: &str) costs 4 => setting(rules, key);
        "world_width"() costs 0 => Ok(i64::from(rules.store.settings().width));
        "world_height"() costs 0 => Ok(i64::from(rules.store.settings().height));
        "spawn_point"() costs 8 => {
            let pos = start_of(&mut rules.store, None);
            Ok(pair(pos.x, pos.y))
        };

        "players"() costs 4 => {
            meter::pay(rules.store.present_count() / 2)?;
            ids(rules.store.present_players().map(|player| player.id.0))
        };
        "away_players"() costs 4 => away_players(rules, 0, i64::MAX);
        "away_players"(after: i64, count: i64) costs 4 => away_players(rules, after, count);
        "is_away"(id: i64) costs 1 => Ok(player(rules, id)?.presence == Presence::Away);
        "find_player"(name: &str) costs 12 => {
            meter::pay(name.len() / 4).map(|()| maybe(rules.store.player_named(name).map(|it| it.id.0)))
        };
        "forget_player"(id: i64) costs 40 => {
            let player = player(rules, id)?;
            let holders = player.units().iter().map(|it| Holder::Unit(*it)).chain([Holder::Player(player.id)]);
            holders.map(|it| 15 + 12 * rules.store.keys(it).count()).try_for_each(meter::pay)?;
            rules.forget(player.id).map_err(|why| why.to_string())
        };
        "player_exists"(id: i64) costs 1 => Ok(player(rules, id).is_ok());
        "name_of"(id: i64) costs 2 => player(rules, id).map(Player::label);
        "unit_of"(id: i64) costs 1 => Ok(maybe(player(rules, id)?.units().first().map(|it| it.0)));
        "units_of"(id: i64) costs 2 => ids(player(rules, id)?.units().iter().map(|it| it.0));
        "kick"(id: i64, reason: &str) costs 20 => {
            let id = player(rules, id)?.id;
            rules.then(Sequel::Kick(id, reason[..reason.floor_char_boundary(255)].into()));
            Ok(())
        };
    }
}

fn away_players(rules: &Rules, after: i64, count: i64) -> Outcome<Array> {
    let from = PlayerId(number::<u64>("a player", after, 0..=i64::MAX)? + 1);
    let count: u64 = number("a count", count, 0..=i64::MAX)?;
    ids((0..count).zip(rules.store.away_players(from)).map(|(_, id)| id.0))
}

fn time_of_day(unix_s: i64) -> rhai::Map {
    let (day, second) = (unix_s / DAY_S, unix_s % DAY_S);
    record([
        ("hour", (second / 3600).into()),
        ("minute", (second / 60 % 60).into()),
        ("second", (second % 60).into()),
        // 1970 began on a Thursday.
        ("weekday", ((day + 3) % 7 + 1).into()),
        ("day", day.into()),
    ])
}

fn setting(rules: &Rules, key: &str) -> Outcome<Dynamic> {
    let text = rules
        .store
        .settings()
        .get(key)
        .ok_or_else(|| format!("there is no rule setting {key:?}"))?;
    Ok(text.parse::<i64>().map_or_else(|_| text.into(), Dynamic::from))
}
