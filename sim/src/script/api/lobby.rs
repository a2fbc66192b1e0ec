//! What a game decides of its lobby.

use rhai::Array;

use super::table::{functions, id, maybe};
use crate::rules::budget;
use crate::script::convert::{to_dynamic, to_value};

functions! { cx;
    /// The player who leads the lobby or the room with a code, or `()`.
    leader() costs 2 since 2 => budget::pay(cx.store.present_count() / 16).map(|()| maybe(cx.leader()));
    /// Whether a player wants the match to start.
    is_ready(player: i64) costs 1 since 2 => Ok(cx.player(id(player))?.ready);
    /// Names the rule settings that the leader may change, in place of the usual seven. `[]` fixes all.
    allow_settings(keys: Array) costs 20 since 2 => cx.allow_settings(to_value(&keys.into())?);
    /// Gives the leader options of the game's own, each with its values, the default first:
    /// `#{ mode: ["teams", "free"], rounds: [3, 5] }`.
    set_lobby_options(lobby: rhai::Map) costs 20 since 2 => cx.set_lobby_options(to_value(&lobby.into())?);
    /// The value of one of those options, in the lobby or in its match.
    lobby_option(name: &str) costs 4 since 2 => cx.lobby_option(name).map(to_dynamic);
    /// Lets players join a running match, or not. Each gets an army, and `on_player_joined`.
    allow_late_joins(allowed: bool) costs 20 since 2 => cx.allow_late_joins(allowed);
    /// Starts the match with those who are connected, ready or not, by the next tick. Gives false
    /// outside a lobby.
    start_match() costs 20 since 2 => Ok(cx.request_start_of_match());
}
