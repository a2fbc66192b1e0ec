//! Orders, teams and matches.

use rhai::{Array, Dynamic};

use super::table::{functions, id, record};
use crate::model::Order::{self, Attack, AttackMove, Move, Stop};
use crate::model::Pos;
use crate::rules::{Fallible, budget};

functions! { cx;
    /// Has it walk there. Gives whether the order was taken.
    send_unit(unit: i64, x: i64, y: i64) costs 12 since 1 => cx.give_order(id(unit), Move(cx.pos(x, y)?), false);
    /// The same, after its other orders if `queued`.
    send_unit(unit: i64, x: i64, y: i64, queued: bool) costs 12 since 1 =>
        cx.give_order(id(unit), Move(cx.pos(x, y)?), queued);
    /// Has it walk there, fighting each enemy that it meets.
    attack_move(unit: i64, x: i64, y: i64) costs 12 since 1 =>
        cx.give_order(id(unit), AttackMove(cx.pos(x, y)?), false);
    /// The same, after its other orders if `queued`.
    attack_move(unit: i64, x: i64, y: i64, queued: bool) costs 12 since 1 =>
        cx.give_order(id(unit), AttackMove(cx.pos(x, y)?), queued);
    /// Has it chase and attack another.
    attack_unit(unit: i64, target: i64) costs 12 since 1 => cx.give_order(id(unit), Attack(id(target)), false);
    /// The same, after its other orders if `queued`.
    attack_unit(unit: i64, target: i64, queued: bool) costs 12 since 1 =>
        cx.give_order(id(unit), Attack(id(target)), queued);
    /// Has it forget its orders.
    stop_unit(unit: i64) costs 12 since 1 => cx.give_order(id(unit), Stop, false).map(drop);
    /// Whether it has any orders.
    has_orders(unit: i64) costs 2 since 1 => Ok(!cx.orders_of(id(unit))?.is_empty());
    /// Its orders, each `#{ order, x, y }` or `#{ order, target }`. `order` is `"move"`, `"attack_move"` or
    /// `"attack"`.
    orders_of(unit: i64) costs 4 since 1 =>
        cx.orders_of(id(unit))?.iter().map(describe).collect::<Fallible<Array>>();

    /// Their team, or 0.
    team_of(player: i64) costs 1 since 1 => Ok(i64::from(cx.player(id(player))?.team));
    /// Puts them in a team, which shares sight, and whose units are not enemies. 0 is none.
    set_team(player: i64, team: i64) costs 20 since 1 => cx.set_team(id(player), team);
    /// Whether they see the whole world.
    is_watching(player: i64) costs 1 since 1 => Ok(cx.player(id(player))?.watching);
    /// Has them see the whole world, or not.
    set_watching(player: i64, watching: bool) costs 20 since 1 => cx.set_watching(id(player), watching);

    /// `"open"`, `"lobby"`, `"running"` or `"ended"`.
    match_stage() costs 1 since 1 => Ok(format!("{:?}", cx.store.globals.stage).to_ascii_lowercase());
    /// Ends the match, once the hook has ended. `[]` names nobody.
    end_match(winners: Array) costs 20 since 1 =>
        cx.request_end_of_match(winners.iter().map(|it| it.as_int().map(id).or(Err("a winner is a player".into()))));
    /// The same, with one winner.
    end_match(winner: i64) costs 20 since 1 => cx.request_end_of_match([Ok(id(winner))].into_iter());
}

fn describe(order: &Order) -> Fallible<Dynamic> {
    let to = |name: &str, pos: Pos| {
        record([
            ("order", name.into()),
            ("x", i64::from(pos.x).into()),
            ("y", i64::from(pos.y).into()),
        ])
    };
    budget::pay(8)?;
    Ok(Dynamic::from_map(match *order {
        Order::Move(pos) => to("move", pos),
        Order::AttackMove(pos) => to("attack_move", pos),
        Order::Attack(id) => record([("order", "attack".into()), ("target", (id.0 as i64).into())]),
        Order::Stop => record([("order", "stop".into())]),
    }))
}
