//! A Rust function with typed parameters, as one that takes values.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Ctx;
use super::error::{Error, Result};
use crate::model::{Value, ValueError};

/// A hook, or a function for scripts: any `fn(&mut Ctx, A, B, …) -> Result<R>` with up to six more
/// parameters, whose types are serde's to read and write. A closure must name those types.
pub trait Handler<Signature>: Send + Sync + 'static {
    #[doc(hidden)]
    const PARAMS: usize;

    /// The outer error is that of a value which has the wrong type.
    #[doc(hidden)]
    fn call(&self, cx: &mut Ctx<'_>, args: &[Value]) -> Result<Result<Value>, String>;
}

fn argument<T: DeserializeOwned>(args: &[Value], place: usize) -> Result<T, String> {
    args[place].read().map_err(|why| format!("argument {}: {why}", place + 1))
}

fn answer(outcome: Result<impl Serialize>) -> Result<Result<Value>, String> {
    let checked = |it: Value| {
        it.is_within_limits().then_some(it).ok_or_else(|| ValueError::new("it is too large"))
    };
    match outcome {
        Ok(it) => {
            Value::of(&it).and_then(checked).map(Ok).map_err(|why| format!("its result: {why}"))
        }
        Err(error) => Ok(Err(error)),
    }
}

macro_rules! handlers {
    ($($count:literal: $($type:ident $place:literal)*;)*) => {$(
        impl<H, R: Serialize, $($type: DeserializeOwned),*> Handler<(R, $($type),*)> for H
        where
            H: Fn(&mut Ctx<'_>, $($type),*) -> Result<R> + Send + Sync + 'static,
        {
            const PARAMS: usize = $count;

            fn call(&self, cx: &mut Ctx<'_>, _args: &[Value]) -> Result<Result<Value>, String> {
                answer(self(cx, $(argument(_args, $place)?),*))
            }
        }
    )*};
}

handlers! {
    0: ;
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
}

type Run = dyn Fn(&mut Ctx<'_>, &[Value]) -> Result<Value> + Send + Sync;

/// A system, a hook, a command's handler or a function.
#[derive(Clone)]
pub(super) struct Callback {
    pub(super) name: &'static str,
    pub(super) params: usize,
    /// Where the game declares it.
    pub(super) place: &'static Location<'static>,
    pub(super) run: Arc<Run>,
}

impl Callback {
    /// `blame` makes the error for a value of the wrong type.
    #[track_caller]
    pub(super) fn new<S, H: Handler<S>>(
        name: &'static str,
        handler: H,
        blame: fn(String) -> Error,
    ) -> Self {
        let place = Location::caller();
        let run = move |cx: &mut Ctx<'_>, args: &[Value]| {
            handler.call(cx, args).unwrap_or_else(|why| Err(blame(why).at(place)))
        };
        Self { name, params: H::PARAMS, place, run: Arc::new(run) }
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
