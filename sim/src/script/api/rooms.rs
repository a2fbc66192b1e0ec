//! Other rooms, and the leaderboards that all share.

use rhai::{Array, Dynamic};

use super::table::{Id, functions, id, record};
use crate::model::Score::{Add, High, Set};
use crate::model::Standing;
use crate::script::convert::to_value;

functions! { cx;
    /// This room's name: a zone's, an instance's or a code. It is `""` in a host's only world.
    room_name() costs 2 since 2 => Ok(cx.store.room().map_or("", |it| &it.name).to_owned());
    /// The zone that this room is, or is an instance of. It is `""` in any other room.
    zone_name() costs 2 since 2 => Ok(cx.store.room().and_then(|it| it.zone()).unwrap_or("").to_owned());
    /// Moves a player to another room's spawn, with their units, data and timers, once the hook has
    /// ended. If that cannot be, `on_transfer_failed` runs. Gives false if they are on their way already.
    transfer(player: i64, room: &str) costs 60 since 2 => cx.request_transfer(id(player), room, None);
    /// The same, to the place of that room's map which has this name or class.
    transfer(player: i64, room: &str, place: &str) costs 60 since 2 =>
        cx.request_transfer(id(player), room, Some(place));
    /// Opens a private copy of a zone, and gives its name, to which players can be transferred at once.
    open_instance(zone: &str) costs 2000 since 2 => cx.open_instance(zone);
    /// Has another room's `on_room_message` called: exactly once, and in order. If that cannot be,
    /// `on_message_failed` runs here.
    send_to_room(room: &str, name: &str, data: Dynamic) costs 60 since 2 => cx.send_to_room(room, name, to_value(&data)?);

    /// Adds to a player's total on a leaderboard that all rooms share. `on_scores_changed` says when
    /// it shows.
    add_score(board: &str, player: i64, amount: i64) costs 60 since 2 => cx.score(board, id(player), Add(amount));
    /// Replaces their total.
    set_score(board: &str, player: i64, score: i64) costs 60 since 2 => cx.score(board, id(player), Set(score));
    /// Replaces their total if this is higher.
    set_high_score(board: &str, player: i64, score: i64) costs 60 since 2 => cx.score(board, id(player), High(score));
    /// Empties a leaderboard.
    clear_scores(board: &str) costs 60 since 2 => cx.clear_scores(board);
    /// Up to 100 of a leaderboard's best, each `#{ player, name, score }`, best first. They may be in any room.
    top_scores(board: &str, count: i64) costs 4 since 2 =>
        cx.top_scores(board, count).map(|best| best.iter().map(describe).collect::<Array>());
}

fn describe(Standing { player, name, score }: &Standing) -> Dynamic {
    record([
        ("player", player.number().into()),
        ("name", (**name).into()),
        ("score", (*score).into()),
    ])
    .into()
}
