//! How a script function is declared, and what its body converts with.

use rhai::{Array, Dynamic, Module};

use crate::model::{Direction, PlayerId, Signature, UnitId};
use crate::rules::{Fallible, budget, in_range};
use crate::script::meter;
use crate::script::weight::{MAP_BYTES, TEXT_BYTES};

pub(in crate::script) struct Function {
    pub(in crate::script) signature: Signature,
    pub(in crate::script) register: fn(&mut Module),
}

/// Declares the table `FUNCTIONS`. Each body gets the world under the name before the `;`, and
/// gives a [`Fallible`]. `costs` is its price in operations, and `since` its first rules version.
macro_rules! functions {
    ($cx:ident; $(
        $(#[doc = $doc:literal])+
        $name:ident($($param:ident: $type:ty),*) costs $ops:literal since $since:literal => $body:expr;
    )*) => {
        pub(super) const FUNCTIONS: &[$crate::script::api::table::Function] = &[$(
            $crate::script::api::table::Function {
                signature: $crate::model::Signature {
                    name: stringify!($name),
                    params: &[$((stringify!($param), stringify!($type))),*],
                    description: concat!($($doc),+).trim_ascii(),
                    price: $ops,
                    since: $since,
                },
                register: |module| {
                    // A plain pointer, so that rhai's glue is compiled once for each list of types.
                    let function: fn(rhai::NativeCallContext<'_>, $($type),*) -> Result<rhai::Dynamic, _> = |call, $($param),*| {
                        $crate::script::context::borrow(|cx| {
                            $crate::rules::budget::pay($ops)?;
                            let site = || $crate::script::api::table::site(stringify!($name), &call);
                            let before = $crate::script::held::Mark::of(cx);
                            let result: $crate::rules::Fallible<_> = cx.traced(site, |$cx| {
                                let _ = &$cx;
                                $body
                            });
                            before.count_since(cx);
                            result.map(rhai::Dynamic::from)
                        })
                    };
                    module.set_native_fn(stringify!($name), function);
                },
            }
        ),*];
    };
}

pub(in crate::script) use functions;

/// A call, and where in the script it is.
pub(in crate::script) fn site(function: &str, call: &rhai::NativeCallContext<'_>) -> String {
    let (file, line) = (call.call_source().unwrap_or_default(), call.call_position().line());
    format!("{function}() at {file}:{}", line.unwrap_or(0))
}

/// A script's number as the id of a unit or a player.
pub(in crate::script) fn id<T: Id>(number: i64) -> T {
    T::new(number as u64)
}

pub(in crate::script) trait Id: Copy {
    fn new(number: u64) -> Self;
    fn number(self) -> i64;
}

impl Id for UnitId {
    fn new(number: u64) -> Self {
        Self(number)
    }

    fn number(self) -> i64 {
        self.0 as i64
    }
}

impl Id for PlayerId {
    fn new(number: u64) -> Self {
        Self(number)
    }

    fn number(self) -> i64 {
        self.0 as i64
    }
}

/// An id, or `()`.
pub(super) fn maybe(id: Option<impl Id>) -> Dynamic {
    id.map_or(Dynamic::UNIT, |id| id.number().into())
}

pub(in crate::script) fn ids(ids: impl IntoIterator<Item = impl Id>) -> Fallible<Array> {
    let ids: Array = ids.into_iter().map(|id| id.number().into()).collect();
    budget::pay(ids.len()).map(|()| ids)
}

pub(in crate::script) fn to_direction(value: i64) -> Fallible<Direction> {
    Ok(Direction::ALL[in_range::<usize>("a direction", value, 0..=3)?])
}

pub(super) fn pair(x: impl Into<i64>, y: impl Into<i64>) -> Array {
    vec![x.into().into(), y.into().into()]
}

pub(in crate::script) fn record<const N: usize>(fields: [(&str, Dynamic); N]) -> rhai::Map {
    meter::make(MAP_BYTES + N * TEXT_BYTES);
    fields.into_iter().map(|(name, value)| (name.into(), value)).collect()
}
