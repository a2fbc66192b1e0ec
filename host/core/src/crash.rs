//! A tick in which `sim` panicked.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mordant_sim::{Input, Tick, World, printable};
use serde::{Deserialize, Serialize};

/// A tick that never ended. It is stored outside the log, which goes on from the tick before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("the simulation panicked in tick {tick}: {}", printable(message))]
#[non_exhaustive]
pub struct Crash {
    /// Which.
    pub tick: Tick,
    /// What the panic said.
    pub message: String,
    /// What went in.
    pub inputs: Vec<Input>,
}

impl Crash {
    /// Runs a tick. After a crash the world is half changed, and good for nothing.
    pub fn catch(world: &mut World, inputs: &[Input]) -> Result<(), Self> {
        let tick = Tick(world.current_tick().0 + 1);
        catch_unwind(AssertUnwindSafe(|| _ = world.tick(inputs))).map_err(|panic| Self {
            tick,
            message: message_of(&*panic),
            inputs: inputs.to_vec(),
        })
    }
}

/// What a panic said.
pub fn message_of(panic: &(dyn Any + Send)) -> String {
    let fixed = panic.downcast_ref::<&str>().map(|text| (*text).to_owned());
    fixed.or_else(|| panic.downcast_ref::<String>().cloned()).unwrap_or_default()
}
