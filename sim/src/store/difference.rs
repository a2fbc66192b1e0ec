//! Where two worlds differ, down to the field.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde_json::Value as Json;

use super::game_state::{Column, GameState, RESOURCE};
use super::hash::Sum;
use super::snapshot::Snapshot;
use crate::model::{Holder, Settings, UnitId, Value, printable};

/// A value is cut here when a difference is printed.
const SHOWN_CHARS: usize = 120;

/// One thing in which two worlds differ. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// What differs, such as `unit 7` or `tile (3, 4)`.
    pub record: String,
    /// The unit that it is or belongs to, if any.
    pub unit: Option<UnitId>,
    /// Its field, as a dump names it. Empty if one world lacks the record.
    pub field: String,
    /// The value in the first world, as JSON, or `absent`.
    pub ours: String,
    /// The same, in the second.
    pub theirs: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show =
            |text: &str| printable(&text[..text.floor_char_boundary(SHOWN_CHARS)]).to_string();
        f.write_str(&printable(&self.record))?;
        if !self.field.is_empty() {
            write!(f, ", field {}", printable(&self.field))?;
        }
        write!(f, ": {} against {}", show(&self.ours), show(&self.theirs))
    }
}

/// The first field in which two versions of a record differ.
fn compare<R: PartialEq + Serialize>(
    (record, unit): (String, Option<UnitId>),
    ours: Option<&R>,
    theirs: Option<&R>,
) -> Option<Difference> {
    let json = |record: &R| serde_json::to_value(record).expect("records serialise");
    let (mut ours, mut theirs) = (ours != theirs).then(|| (ours.map(json), theirs.map(json)))?;
    let mut field = String::new();
    if let (Some(Json::Object(a)), Some(Json::Object(b))) = (&ours, &theirs)
        && let Some(key) = a.keys().chain(b.keys()).find(|key| a.get(*key) != b.get(*key))
    {
        (field, ours, theirs) = (key.clone(), a.get(key).cloned(), b.get(key).cloned());
    }
    let text = |value: Option<Json>| value.map_or("absent".into(), |value| value.to_string());
    Some(Difference { record, unit, field, ours: text(ours), theirs: text(theirs) })
}

/// The difference in the record with the lowest key that has one.
fn compare_all<R: PartialEq + Serialize, K: Ord>(
    lists: [&[R]; 2],
    key: impl Fn(&R) -> K,
    name: impl Fn(&K) -> (String, Option<UnitId>),
) -> Option<Difference> {
    let [ours, theirs] = lists.map(|list| BTreeMap::from_iter(list.iter().map(|it| (key(it), it))));
    let keys = ours.keys().chain(theirs.keys());
    let first = keys.filter(|key| ours.get(*key) != theirs.get(*key)).min()?;
    compare(name(first), ours.get(first).copied(), theirs.get(first).copied())
}

/// The same for a game's components and resources, whose fields may lie deep.
fn compare_games(games: [&GameState; 2]) -> Option<Difference> {
    games.iter().flat_map(|it| &it.columns).find_map(|column| {
        let sides = games.map(|game| game.columns.iter().find(|it| it.name == column.name));
        let sum = |side: Option<&Column>| side.map_or(0, |it| it.rows.sum());
        (sum(sides[0]) != sum(sides[1])).then_some(())?;
        let [a, b] =
            sides.map(|it| BTreeMap::from_iter(it.into_iter().flat_map(|it| it.rows.values())));
        let id = *a.keys().chain(b.keys()).filter(|id| a.get(id) != b.get(id)).min()?;
        let (mut path, mut values) = (Vec::new(), [a.get(&id), b.get(&id)]);
        while let Some((step, inner)) = first_unlike(values) {
            path.push(step);
            values = inner;
        }
        let [ours, theirs] =
            values.map(|it| it.map_or("absent".into(), |it| serde_json::json!(it).to_string()));
        let unit = Some(id).filter(|id| *id != RESOURCE);
        let record = unit.map_or(column.to_string(), |id| format!("{column} of unit {id}"));
        Some(Difference { record, unit, field: path.join("."), ours, theirs })
    })
}

/// The first key or index at which two maps or lists differ, and what each has there.
fn first_unlike(values: [Option<&Value>; 2]) -> Option<(String, [Option<&Value>; 2])> {
    match values {
        [Some(Value::Map(a)), Some(Value::Map(b))] => {
            let key = a.keys().chain(b.keys()).find(|key| a.get(*key) != b.get(*key))?;
            Some((key.to_string(), [a.get(key), b.get(key)]))
        }
        [Some(Value::List(a)), Some(Value::List(b))] => {
            let index = (0..a.len().max(b.len())).find(|it| a.get(*it) != b.get(*it))?;
            Some((index.to_string(), [a.get(index), b.get(index)]))
        }
        _ => None,
    }
}

fn name_value(holder: Holder, key: &str) -> (String, Option<UnitId>) {
    let (on, unit) = match holder {
        Holder::World => ("the world".into(), None),
        Holder::Player(id) | Holder::Screen(Some(id)) => (format!("player {id}"), None),
        Holder::Notes(None) => return (format!("the note {key:?}"), None),
        Holder::Notes(Some(id)) => return (format!("the note {key:?} on player {id}"), None),
        Holder::Screen(None) => ("every screen".into(), None),
        Holder::Unit(id) | Holder::Dying(id) => (format!("unit {id}"), Some(id)),
        Holder::Tile(pos) => (format!("tile ({}, {})", pos.x, pos.y), None),
    };
    (format!("the script's {key:?} on {on}"), unit)
}

impl Snapshot {
    /// The first thing in which two worlds differ: units come first, and the rules last.
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        let (a, b) = (self, other);
        let plain = |name: &str| (name.to_owned(), None);
        let tiles = || {
            let (at, _) = a.map.chunks_unlike(&b.map).next()?;
            let pos = at.area().tiles().find(|pos| a.map.get(*pos) != b.map.get(*pos))?;
            let name = plain(&format!("tile ({}, {})", pos.x, pos.y));
            compare(name, a.map.get(pos).as_ref(), b.map.get(pos).as_ref())
        };
        let settings = |it: &Self| BTreeMap::from(Settings::clone(&it.settings));
        let first_map = |it: &Self| it.first_map.as_ref().map(|map| Sum::of_map(map).total());
        let files = |it: &Self| it.script.as_ref().map(|script| script.files().clone());

        compare_all([&a.units, &b.units], |it| it.id, |id| (format!("unit {id}"), Some(*id)))
            .or_else(|| compare(plain("the game"), a.game().as_ref(), b.game().as_ref()))
            .or_else(|| compare_games([a.game.as_ref()?, b.game.as_ref()?]))
            .or_else(|| {
                compare(plain("the map's area"), Some(&a.map.bounds()), Some(&b.map.bounds()))
            })
            .or_else(tiles)
            .or_else(|| {
                a.map.stated_opacity().chain(b.map.stated_opacity()).find_map(|(pos, _)| {
                    let [ours, theirs] = [a, b].map(|it| it.map.opacity_of(pos));
                    (ours != theirs).then_some(())?;
                    compare(
                        plain(&format!("the opacity of tile ({}, {})", pos.x, pos.y)),
                        ours.as_ref(),
                        theirs.as_ref(),
                    )
                })
            })
            .or_else(|| {
                compare_all(
                    [&a.data.list(), &b.data.list()],
                    |it| (it.on, it.key.clone()),
                    |(on, key)| name_value(*on, key),
                )
            })
            .or_else(|| {
                compare_all(
                    [&a.players, &b.players],
                    |it| it.id,
                    |id| plain(&format!("player {id}")),
                )
            })
            .or_else(|| {
                compare_all(
                    [&a.orders, &b.orders],
                    |it| it.unit,
                    |id| (format!("the orders of unit {id}"), Some(*id)),
                )
            })
            .or_else(|| {
                let [a, b] =
                    [a, b].map(|it| Vec::from_iter(it.timers.iter().map(|it| (it, &it.extras))));
                compare_all([&a, &b], |it| it.0.id, |id| plain(&format!("timer {id}")))
            })
            .or_else(|| {
                let name = |(goal, ..): &(crate::Pos, u8, _)| {
                    plain(&format!("the search for ({}, {})", goal.x, goal.y))
                };
                compare_all([&a.searches, &b.searches], |it| (it.goal, it.size, it.followers), name)
            })
            .or_else(|| {
                compare_all(
                    [&a.tasks, &b.tasks],
                    |(key, _)| *key,
                    |_| plain("the work that is owed"),
                )
            })
            .or_else(|| {
                let mut ids = a.traits.keys().chain(b.traits.keys());
                ids.find_map(|id| {
                    compare((format!("unit {id}"), Some(*id)), a.traits.get(id), b.traits.get(id))
                })
            })
            .or_else(|| compare(plain("the room"), Some(&a.shared), Some(&b.shared)))
            .or_else(|| compare(plain("the world"), Some(&a.globals), Some(&b.globals)))
            .or_else(|| compare(plain("the map"), Some(&a.map.landmarks), Some(&b.map.landmarks)))
            .or_else(|| {
                compare(plain("the first map's hash"), first_map(a).as_ref(), first_map(b).as_ref())
            })
            .or_else(|| compare(plain("the settings"), Some(&settings(a)), Some(&settings(b))))
            .or_else(|| compare(plain("the script"), files(a).as_ref(), files(b).as_ref()))
            .or_else(|| compare(plain("the rules"), Some(&a.rules.version), Some(&b.rules.version)))
    }
}
