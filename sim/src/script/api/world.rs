//! Time, chance, settings and players.

use rhai::{Array, Dynamic};

use super::table::{functions, id, ids, maybe, pair, record};
use crate::model::{Player, Presence, Tenure};
use crate::rules::{Ctx, Fallible, budget, in_range};
use crate::script::unicode::quoted;

const DAY_S: i64 = 86_400;

functions! { cx;
    /// Ticks since the world began.
    current_tick() costs 0 since 1 => Ok(cx.store.globals.tick.0 as i64);
    /// Milliseconds since the world began.
    current_ms() costs 0 since 1 => Ok(cx.store.globals.now_ms as i64);
    /// Seconds since 1970 began in UTC.
    unix_time() costs 0 since 1 => Ok(cx.store.globals.unix_time_s() as i64);
    /// `#{ hour, minute, second, weekday, day }` in UTC. Monday is 1, and `day` counts from 1970. The host
    /// gives the world the time at its start and once a minute.
    time_of_day() costs 8 since 1 => Ok(time_of_day(cx.store.globals.unix_time_s() as i64));
    /// A number from 0 to n − 1.
    random(n: i64) costs 0 since 1 =>
        Ok(cx.store.globals.random.below(in_range("n in random(n)", n, 1..=i64::MAX)?) as i64);
    /// Gives a copy of an array, in a random order. The array itself stays as it is.
    shuffle(items: Array) costs 2 since 2 => shuffle(cx, items);
    /// The square root, rounded down.
    sqrt(n: i64) costs 1 since 2 => in_range::<i64>("n in sqrt(n)", n, 0..=i64::MAX).map(i64::isqrt);
    /// The value of a rule setting, such as `"unit.step_ms"`.
    setting(key: &str) costs 4 since 1 => setting(cx, key);
    /// Tiles from west to east.
    world_width() costs 0 since 1 => Ok(i64::from(cx.store.settings().width));
    /// Tiles from south to north.
    world_height() costs 0 since 1 => Ok(i64::from(cx.store.settings().height));
    /// `[x, y]`, where a new player would start.
    spawn_point() costs 8 since 1 => cx.spawn_point(None).map(|pos| pair(pos.x, pos.y));
    /// `[x, y]`, where this player starts, which differs in a match.
    spawn_point(player: i64) costs 8 since 1 => cx.spawn_point(Some(id(player))).map(|pos| pair(pos.x, pos.y));

    /// The players who are not away, oldest first.
    players() costs 4 since 1 => ids(cx.players()?);
    /// The players who are away. Their data and units can be read and changed.
    away_players() costs 4 since 1 => ids(cx.away_players(0, i64::MAX)?);
    /// So many of the players who are away, with ids above `after`.
    away_players(after: i64, count: i64) costs 4 since 1 => ids(cx.away_players(after, count)?);
    /// Whether a player is away.
    is_away(player: i64) costs 1 since 1 => Ok(cx.player(id(player))?.presence == Presence::Away);
    /// Whether a player is connected.
    is_connected(player: i64) costs 1 since 1 => Ok(cx.player(id(player))?.presence == Presence::Connected);
    /// Whether they keep their place when their connection ends. A version 1 client does not.
    can_come_back(player: i64) costs 1 since 2 => Ok(cx.player(id(player))?.tenure != Tenure::Connection);
    /// The player with a name in any letter case, here or away, or `()`.
    find_player(name: &str) costs 12 since 1 => cx.find_player(name).map(maybe);
    /// Removes a player who is away, for good.
    forget_player(player: i64) costs 40 since 1 => cx.forget_player(id(player));
    /// Whether there is such a player.
    player_exists(player: i64) costs 1 since 1 => Ok(cx.store.player(id(player)).is_some());
    /// Their name, or one like `Player 7`.
    name_of(player: i64) costs 2 since 1 => cx.player(id(player)).map(Player::label);
    /// The unit that they steer, or `()`.
    unit_of(player: i64) costs 1 since 1 => Ok(maybe(cx.player(id(player))?.units().first().copied()));
    /// All their units, oldest first.
    units_of(player: i64) costs 2 since 1 => ids(cx.player(id(player))?.units().iter().copied());
    /// Throws them out, once the hook has ended.
    kick(player: i64, reason: &str) costs 20 since 1 => cx.request_kick(id(player), reason);
    /// The players who have a unit within so many tiles each way, oldest first.
    players_near(x: i64, y: i64, range: i64) costs 4 since 2 => ids(cx.players_near(x, y, range)?);
    /// Adds a computer player, whose units the script steers, or gives `()` if there is no place. They get
    /// the usual units and hooks, are always ready, can win, and stay until `kick`. In a full lobby the
    /// newest makes way for a person. They never lead, change rooms or get on a leaderboard.
    add_computer(name: &str) costs 60 since 2 => cx.add_computer(name).map(maybe);
    /// Whether a player is a computer player.
    is_computer(player: i64) costs 1 since 2 => Ok(cx.player(id(player))?.is_a_computer());
}

fn shuffle(cx: &mut Ctx, mut items: Array) -> Fallible<Array> {
    budget::pay(items.len() / 2)?;
    (1..items.len())
        .rev()
        .for_each(|last| items.swap(last, cx.store.globals.random.below(last as u64 + 1) as usize));
    Ok(items)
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

fn setting(cx: &Ctx, key: &str) -> Fallible<Dynamic> {
    let missing = || format!("there is no rule setting {}", quoted(key));
    let text = cx.store.settings().get(key).ok_or_else(missing)?;
    Ok(text.parse::<i64>().map_or_else(|_| text.into(), Dynamic::from))
}
