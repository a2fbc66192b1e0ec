//! Tiles, and the map's named places.

use rhai::{Array, Dynamic};

use super::table::{functions, record};
use crate::model::Place;
use crate::rules::{Fallible, budget};
use crate::script::convert::to_dynamic;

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

    /// All the map's objects, each `#{ name, class, x, y, width, height, properties }`.
    places() costs 2 since 1 => cx.places(None)?.map(describe).collect::<Fallible<Array>>();
    /// Those with this name or class, in any letter case.
    places(name: &str) costs 2 since 1 => cx.places(Some(name))?.map(describe).collect::<Fallible<Array>>();
    /// The first of those, or `()`.
    place(name: &str) costs 2 since 1 => cx.places(Some(name))?.next().map_or(Ok(Dynamic::UNIT), describe);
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
