//! The functions through which a script sees and changes the world.
//!
//! Each checks its arguments and leaves the world legal, and pays for work that grows with them.

/// Declares script functions. Each gets the world under the name before the `;`, and returns a
/// result whose error is a message. The number after `costs` is its price in operations.
macro_rules! functions {
    ($module:ident, $rules:ident; $(
        $($name:literal)|+ ($($param:ident: $type:ty),*) costs $ops:literal => $body:expr;
    )*) => {$(
        for name in [$($name),+] {
            $module.set_native_fn(name, move |call: rhai::NativeCallContext<'_>, $($param: $type),*| {
                $crate::script::lending::borrow(|rules| {
                    $crate::script::meter::pay($ops)?;
                    rules.traced(|| $crate::script::api::site(name, &call), |$rules| {
                        let _ = &$rules;
                        $body
                    })
                })
            });
        }
    )*};
}

pub(super) use functions;

mod armies;
mod data;
mod screen;
mod tiles;
mod units;
mod world;

use std::ops::RangeInclusive;

use rhai::{Array, Dynamic, Module};

use super::meter;
use crate::limits::KEY_BYTES;
use crate::rules::Rules;
use crate::{Direction, Player, PlayerId, Pos, Unit, UnitId};

pub(super) type Outcome<T> = Result<T, String>;

pub(super) fn register(module: &mut Module) {
    world::register(module);
    units::register(module);
    armies::register(module);
    tiles::register(module);
    data::register(module);
    screen::register(module);
}

/// A call, and where in the script it is.
pub(super) fn site(function: &str, call: &rhai::NativeCallContext<'_>) -> String {
    let (file, line) = (call.call_source().unwrap_or_default(), call.call_position().line());
    format!("{function}() at {file}:{}", line.unwrap_or(0))
}

#[inline]
fn unit(rules: &mut Rules, id: i64) -> Outcome<Unit> {
    rules.store.load_unit(UnitId(id as u64)).ok_or_else(|| format!("there is no unit {id}"))
}

pub(super) fn player(rules: &Rules, id: i64) -> Outcome<&Player> {
    rules.store.player(PlayerId(id as u64)).ok_or_else(|| format!("there is no player {id}"))
}

fn on_map(rules: &Rules, x: i64, y: i64) -> Option<Pos> {
    let pos = Pos::new(x.try_into().ok()?, y.try_into().ok()?);
    rules.store.map().bounds().contains(pos).then_some(pos)
}

pub(super) fn tile(rules: &Rules, x: i64, y: i64) -> Outcome<Pos> {
    on_map(rules, x, y).ok_or_else(|| format!("({x}, {y}) is not on the map"))
}

pub(super) fn number<T: TryFrom<i64>>(
    what: &str,
    value: i64,
    range: RangeInclusive<i64>,
) -> Outcome<T> {
    let fitting = Some(value).filter(|it| range.contains(it)).and_then(|it| it.try_into().ok());
    fitting
        .ok_or_else(|| format!("{what} is from {} to {}, not {value}", range.start(), range.end()))
}

pub(super) fn direction(value: i64) -> Outcome<Direction> {
    Ok(Direction::ALL[number::<usize>("a direction", value, 0..=3)?])
}

fn colour(value: i64) -> Outcome<u32> {
    number("a colour", value, 0..=0xFF_FFFF)
}

fn kind(value: i64) -> Outcome<u16> {
    number("a kind", value, 0..=u16::MAX.into())
}

fn key(text: &str) -> Outcome<&str> {
    (text.len() <= KEY_BYTES)
        .then_some(text)
        .ok_or_else(|| format!("a name has at most {KEY_BYTES} bytes"))
}

/// An id, or `()`.
fn maybe(id: Option<u64>) -> Dynamic {
    id.map_or(Dynamic::UNIT, |id| (id as i64).into())
}

fn ids(ids: impl Iterator<Item = u64>) -> Outcome<Array> {
    let ids: Array = ids.map(|id| (id as i64).into()).collect();
    meter::pay(ids.len()).map(|()| ids)
}

fn pair(x: impl Into<i64>, y: impl Into<i64>) -> Array {
    vec![x.into().into(), y.into().into()]
}

pub(super) fn record<const N: usize>(fields: [(&str, Dynamic); N]) -> rhai::Map {
    fields.into_iter().map(|(name, value)| (name.into(), value)).collect()
}
