//! Orders, teams and matches.

use rhai::{Array, Dynamic, Module};

use super::units::active;
use super::{Outcome, number, pair, player, record, tile, unit};
use crate::limits::QUEUED_ORDERS;
use crate::rules::{Rules, Sequel, start_in_match, start_of};
use crate::script::meter;
use crate::{Event, Order, Player, Presence, Stage};

pub(super) fn register(module: &mut Module) {
    functions! { module, rules;
        "send_unit"(id: i64, x: i64, y: i64) costs 12 => give(rules, id, Order::Move(tile(rules, x, y)?), false);
        "send_unit"(id: i64, x: i64, y: i64, queued: bool) costs 12 => give(rules, id, Order::Move(tile(rules, x, y)?), queued);
        "attack_move"(id: i64, x: i64, y: i64) costs 12 => give(rules, id, Order::AttackMove(tile(rules, x, y)?), false);
        "attack_move"(id: i64, x: i64, y: i64, queued: bool) costs 12 => {
            give(rules, id, Order::AttackMove(tile(rules, x, y)?), queued)
        };
        "attack_unit"(id: i64, target: i64) costs 12 => attack(rules, id, target, false);
        "attack_unit"(id: i64, target: i64, queued: bool) costs 12 => attack(rules, id, target, queued);
        "stop_unit"(id: i64) costs 12 => give(rules, id, Order::Stop, false).map(drop);
        "has_orders"(id: i64) costs 2 => orders(rules, id).map(|orders| !orders.is_empty());
        "orders_of"(id: i64) costs 4 => orders(rules, id).and_then(|it| it.iter().map(describe).collect::<Outcome<Array>>());

        "team_of"(id: i64) costs 1 => Ok(i64::from(player(rules, id)?.team));
        "set_team"(id: i64, team: i64) costs 20 => {
            let team = number("a team", team, 0..=u16::MAX.into())?;
            regroup(rules, id, |player| player.team = team)
        };
        "is_watching"(id: i64) costs 1 => Ok(player(rules, id)?.watching);
        "set_watching"(id: i64, watching: bool) costs 20 => regroup(rules, id, |player| player.watching = watching);
        "is_connected"(id: i64) costs 1 => Ok(player(rules, id)?.presence == Presence::Connected);

        "spawn_point"(id: i64) costs 8 => {
            let id = player(rules, id)?.id;
            let pos = if rules.store.globals.stage == Stage::Open {
                start_of(&mut rules.store, None)
            } else {
                meter::pay(rules.store.player_count() / 2 + rules.store.map().places().len() / 4)?;
                start_in_match(&mut rules.store, id)
            };
            Ok(pair(pos.x, pos.y))
        };
        "match_stage"() costs 1 => Ok(format!("{:?}", rules.store.globals.stage).to_lowercase());
        "end_match"(winners: Array) costs 20 => end_match(rules, &winners);
        "end_match"(winner: i64) costs 20 => end_match(rules, &[winner.into()]);
    }
}

fn give(rules: &mut Rules, id: i64, order: Order, queued: bool) -> Outcome<bool> {
    let unit = active(rules, id)?;
    meter::pay(if queued { orders(rules, id)?.len().min(QUEUED_ORDERS) / 2 } else { 0 })?;
    Ok(rules.order(&unit, order, queued).is_ok())
}

fn attack(rules: &mut Rules, id: i64, target: i64, queued: bool) -> Outcome<bool> {
    let target = unit(rules, target)?.id;
    give(rules, id, Order::Attack(target), queued)
}

fn orders(rules: &mut Rules, id: i64) -> Outcome<&[Order]> {
    let id = unit(rules, id)?.id;
    Ok(rules.store.errand(id).map_or(&[], |errand| &errand.orders))
}

fn describe(order: &Order) -> Outcome<Dynamic> {
    let to = |name: &str, pos: crate::Pos| {
        record([
            ("order", name.into()),
            ("x", i64::from(pos.x).into()),
            ("y", i64::from(pos.y).into()),
        ])
    };
    meter::pay(8)?;
    Ok(Dynamic::from_map(match *order {
        Order::Move(pos) => to("move", pos),
        Order::AttackMove(pos) => to("attack_move", pos),
        Order::Attack(id) => record([("order", "attack".into()), ("target", (id.0 as i64).into())]),
        Order::Stop => record([("order", "stop".into())]),
    }))
}

fn regroup(rules: &mut Rules, id: i64, change: impl FnOnce(&mut Player)) -> Outcome<()> {
    let old = player(rules, id)?;
    meter::pay(old.units().len() / 4)?;
    let mut new = old.clone();
    change(&mut new);
    if new != *old {
        rules.events.push(Event::Regrouped(new.id));
        rules.store.put_player(new.id, Some(new));
    }
    Ok(())
}

fn end_match(rules: &mut Rules, winners: &[Dynamic]) -> Outcome<()> {
    if rules.store.globals.stage == Stage::Open {
        return Err("there is no match to end: world.mode is open".into());
    }
    meter::pay(winners.len())?;
    let id = |it: &Dynamic| Ok(player(rules, it.as_int().or(Err("a winner is a player"))?)?.id);
    let winners = winners.iter().map(id).collect::<Outcome<_>>()?;
    rules.then(Sequel::EndMatch(winners));
    Ok(())
}
