//! Tiles, and the map's named places.

use rhai::{Array, Dynamic, Module};

use super::{Outcome, colour, kind, on_map, record, tile};
use crate::rules::Rules;
use crate::script::{convert, meter};
use crate::{Place, Tile};

pub(super) fn register(module: &mut Module) {
    functions! { module, rules;
        "is_on_map"(x: i64, y: i64) costs 0 => Ok(on_map(rules, x, y).is_some());
        "is_free"(x: i64, y: i64) costs 1 => Ok(on_map(rules, x, y).is_some_and(|it| rules.store.space().is_free(it)));
        "is_blocked"(x: i64, y: i64) costs 1 => Ok(read(rules, x, y).blocked);
        "tile_kind"(x: i64, y: i64) costs 1 => Ok(i64::from(read(rules, x, y).kind));
        "tile_dye"(x: i64, y: i64) costs 1 => Ok(i64::from(read(rules, x, y).dye));

        "set_tile_kind"(x: i64, y: i64, it: i64) costs 5 => {
            write(rules, x, y, Tile { kind: kind(it)?, ..read(rules, x, y) }).map(drop)
        };
        "set_tile_dye"(x: i64, y: i64, it: i64) costs 5 => {
            write(rules, x, y, Tile { dye: colour(it)?, ..read(rules, x, y) }).map(drop)
        };
        "set_blocked"(x: i64, y: i64, blocked: bool) costs 5 => {
            write(rules, x, y, Tile { blocked, ..read(rules, x, y) })
        };

        "places"() costs 2 => places(rules, |_| true, usize::MAX);
        "places"(name: &str) costs 2 => places(rules, |it| it.is_called(name), usize::MAX);
        "place"(name: &str) costs 2 => Ok(places(rules, |it| it.is_called(name), 1)?.pop().unwrap_or_default());
    }
}

/// Past the edge of the map, all is wall. A script can then look around without checking.
fn read(rules: &Rules, x: i64, y: i64) -> Tile {
    on_map(rules, x, y).and_then(|pos| rules.store.map().get(pos)).unwrap_or(Tile::WALL)
}

/// Says whether it could: a tile under a solid unit cannot be blocked.
fn write(rules: &mut Rules, x: i64, y: i64, new: Tile) -> Outcome<bool> {
    let pos = tile(rules, x, y)?;
    let allowed = !new.blocked || rules.store.space().solid_at(pos).is_none();
    if allowed {
        rules.store.put_tile(pos, new);
    }
    Ok(allowed)
}

fn places(rules: &Rules, wanted: impl Fn(&Place) -> bool, most: usize) -> Outcome<Array> {
    let all = rules.store.map().places();
    meter::pay(all.len() / 4)?;
    let describe = |Place { name, class, area, properties }: &Place| {
        meter::pay(15 + 2 * properties.len())?;
        let properties =
            properties.iter().map(|(key, it)| ((&**key).into(), convert::to_dynamic(it)));
        Ok(Dynamic::from_map(record([
            ("name", name.into()),
            ("class", class.into()),
            ("x", i64::from(area.min.x).into()),
            ("y", i64::from(area.min.y).into()),
            ("width", i64::from(area.width()).into()),
            ("height", i64::from(area.height()).into()),
            ("properties", Dynamic::from_map(properties.collect())),
        ])))
    };
    all.iter().filter(|place| wanted(place)).take(most).map(describe).collect()
}
