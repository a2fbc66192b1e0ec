//! Talking to a website, and keeping order.

use rhai::Dynamic;

use super::table::{functions, id, maybe};
use crate::script::convert::to_value;

functions! { cx;
    /// Adds an event to the host's feed, which a website reads from `/api/events`.
    emit(name: &str, data: Dynamic) costs 200 since 2 => cx.emit(name, to_value(&data)?);
    /// In `on_command`, the player whom the call named, or `()`. They are in this room, and may be away.
    command_player() costs 1 since 2 => Ok(maybe(cx.caller()));
    /// Refuses a player's chat for a time, in every room. 0 ends that. `on_chat_command` still runs.
    mute(player: i64, ms: i64) costs 20 since 2 => cx.request_mute(id(player), ms);
    /// Whether they are muted.
    is_muted(player: i64) costs 4 since 2 => cx.player(id(player)).map(|it| cx.is_muted(it.id));
    /// Has the host throw a player out in the next tick, and keep them out for a time, as the operator's
    /// `ban` does. It never shortens a ban.
    ban(player: i64, ms: i64, reason: &str) costs 200 since 2 => cx.request_ban(id(player), ms, reason);
    /// Lifts a player's ban, in whichever room they are.
    unban(player: i64) costs 200 since 2 => cx.request_unban(id(player));
}
