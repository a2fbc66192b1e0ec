//! Tiles, and the map's named places.

use rhai::{Array, Dynamic};

use super::table::{functions, pair, record};
use crate::model::{Place, Pos};
use crate::rules::{Fallible, budget};
use crate::script::convert::to_dynamic;
use crate::script::meter;
use crate::script::weight::{ARRAY_BYTES, ITEM_BYTES};

functions! { cx;
    /// Whether there is such a tile.
    is_on_map(x: i64, y: i64) costs 0 since 1 => Ok(cx.on_map(x, y).is_some());
    /// Whether it is neither blocked nor under a solid unit.
    is_free(x: i64, y: i64) costs 1 since 1 =>
        Ok(cx.on_map(x, y).is_some_and(|it| cx.store.space().is_free(it)));
    /// Whether it keeps units out.
    is_blocked(x: i64, y: i64) costs 1 since 1 => Ok(cx.tile(x, y).blocked);
    /// Its kind.
    tile_kind(x: i64, y: i64) costs 1 since 1 => Ok(i64::from(cx.tile(x, y).kind));
    /// Its dye, or 0.
    tile_dye(x: i64, y: i64) costs 1 since 1 => Ok(i64::from(cx.tile(x, y).dye));
    /// Sets its kind.
    set_tile_kind(x: i64, y: i64, kind: i64) costs 5 since 1 => cx.set_tile_kind(x, y, kind);
    /// Sets its dye.
    set_tile_dye(x: i64, y: i64, colour: i64) costs 5 since 1 => cx.set_tile_dye(x, y, colour);
    /// Blocks or opens it. Gives false, and does nothing, under a solid unit.
    set_blocked(x: i64, y: i64, blocked: bool) costs 5 since 1 => cx.set_blocked(x, y, blocked);

    /// At the top of a file, has `can_step`, `on_player_moved`, `on_unit_moved` or `on_enter` run only for some
    /// steps: by `units` of these kinds, and onto `tiles` of these kinds or any that is `marked`. Others cost nothing.
    limit_hook(hook: &str, steps: rhai::Map) costs 0 since 2 => crate::script::filters::misplaced(hook, steps);

    /// The steps between two tiles, were nothing in the way.
    distance(x: i64, y: i64, to_x: i64, to_y: i64) costs 1 since 2 =>
        i64::try_from(x.abs_diff(to_x).saturating_add(y.abs_diff(to_y))).or(Err("that is too far".into()));
    /// A shortest way round walls and buildings, as the `[x, y]` of each step, or `()` if there is none. It
    /// is for a unit of size 1, and other units are not in its way. Each tile that is searched costs 2.
    path(x: i64, y: i64, to_x: i64, to_y: i64) costs 8 since 2 =>
        cx.path(cx.pos(x, y)?, cx.pos(to_x, to_y)?)?.map_or(Ok(Dynamic::UNIT), |way| pairs(way).map(Dynamic::from));
    /// Whether there is such a way.
    reachable(x: i64, y: i64, to_x: i64, to_y: i64) costs 8 since 2 =>
        cx.path(cx.pos(x, y)?, cx.pos(to_x, to_y)?).map(|way| way.is_some());
    /// The `[x, y]` of each tile that is at most so many steps away, nearest first, from this one itself.
    reachable(x: i64, y: i64, steps: i64) costs 8 since 2 => pairs(cx.reachable(cx.pos(x, y)?, steps)?);

    /// All the map's objects, each `#{ name, class, x, y, width, height, properties }`.
    places() costs 2 since 1 => cx.places(None)?.map(describe).collect::<Fallible<Array>>();
    /// Those with this name or class, in any letter case.
    places(name: &str) costs 2 since 1 => cx.places(Some(name))?.map(describe).collect::<Fallible<Array>>();
    /// The first of those, or `()`.
    place(name: &str) costs 2 since 1 => cx.places(Some(name))?.next().map_or(Ok(Dynamic::UNIT), describe);
}

fn pairs(tiles: Vec<Pos>) -> Fallible<Array> {
    meter::make(tiles.len() * (ARRAY_BYTES + 3 * ITEM_BYTES));
    budget::pay(2 * tiles.len())?;
    Ok(tiles.into_iter().map(|pos| pair(pos.x, pos.y).into()).collect())
}

fn describe(Place { name, class, area, properties }: &Place) -> Fallible<Dynamic> {
    budget::pay(15 + 2 * properties.len())?;
    let properties = properties.iter().map(|(key, it)| ((&**key).into(), to_dynamic(it)));
    Ok(Dynamic::from_map(record([
        ("name", name.into()),
        ("class", class.into()),
        ("x", i64::from(area.min.x).into()),
        ("y", i64::from(area.min.y).into()),
        ("width", i64::from(area.width()).into()),
        ("height", i64::from(area.height()).into()),
        ("properties", Dynamic::from_map(properties.collect())),
    ])))
}
