//! What players see, and what a script hides from them.

use super::table::{functions, id};

functions! { cx;
    /// Whether a player sees a unit, and so is sent it.
    can_see(player: i64, unit: i64) costs 4 since 2 => cx.can_see(id(player), id(unit));
    /// Whether a player sees a tile, and so is sent it as it is.
    can_see_tile(player: i64, x: i64, y: i64) costs 4 since 2 => cx.can_see_tile(id(player), x, y);
    /// Whether no opaque tile lies between two tiles, whatever `world.sight` is. Units hide nothing.
    line_clear(x: i64, y: i64, to_x: i64, to_y: i64) costs 2 since 2 => cx.line_clear(cx.pos(x, y)?, cx.pos(to_x, to_y)?);
    /// Whether a tile hides what is behind it.
    is_opaque(x: i64, y: i64) costs 1 since 2 => Ok(cx.on_map(x, y).is_none_or(|pos| cx.store.map().is_opaque(pos)));
    /// Has a tile hide what is behind it, as smoke does, or not, as water does, whether or not it is blocked.
    set_opaque(x: i64, y: i64, opaque: bool) costs 8 since 2 => cx.set_opaque(x, y, Some(opaque));
    /// With `()`, it is opaque for as long as it is blocked, as a tile is at first.
    set_opaque(x: i64, y: i64, _opaque: ()) costs 8 since 2 => cx.set_opaque(x, y, None);

    /// Whether a unit is hidden.
    is_hidden(unit: i64) costs 1 since 2 => cx.unit(id(unit)).map(|it| cx.is_hidden(it.id));
    /// Hides a unit from all but its player, their team, watchers and those to whom it is revealed. No
    /// others are sent it, hear its near chat or chase it.
    set_hidden(unit: i64, hidden: bool) costs 12 since 2 => cx.set_traits(id(unit), |it| it.is_hidden = hidden);
    /// Lets one player see a unit though it is hidden, when it is in their sight.
    reveal_to(unit: i64, player: i64) costs 12 since 2 => cx.reveal_to(id(unit), id(player));
    /// The same, for all who are in a team.
    reveal_to_team(unit: i64, team: i64) costs 12 since 2 => cx.reveal_to_team(id(unit), team);
    /// Takes back each `reveal_to` and `reveal_to_team` of a unit.
    clear_reveals(unit: i64) costs 12 since 2 =>
        cx.set_traits(id(unit), |it| (it.revealed_to, it.revealed_to_teams) = Default::default());
    /// How many tiles each way a unit sees.
    view_range_of(unit: i64) costs 1 since 2 => cx.unit(id(unit)).map(|it| i64::from(cx.view_range_of(it.id)));
    /// Sets that, from 0 to 256.
    set_view_range(unit: i64, tiles: i64) costs 12 since 2 => cx.set_view_range(id(unit), Some(tiles));
    /// With `()`, it goes back to `world.view_range`.
    set_view_range(unit: i64, _tiles: ()) costs 12 since 2 => cx.set_view_range(id(unit), None);
    /// Tells each player only of their own team, or again of all. A team still shares its sight.
    set_teams_secret(secret: bool) costs 20 since 2 => cx.set_teams_secret(secret);
}
