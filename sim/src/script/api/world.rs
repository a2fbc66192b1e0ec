//! Time, chance, settings and players.

use rhai::{Dynamic, Module};

use super::{Outcome, ids, maybe, number, pair, player, record};
use crate::rules::{Rules, Sequel, start_of};
use crate::script::meter;
use crate::{Player, Presence};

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
            meter::pay(rules.store.player_count() / 2)?;
            let here = rules.store.players().into_iter().filter(|it| it.presence != Presence::Away);
            ids(here.map(|player| player.id.0))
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
