//! Rules in Rust: what a user declares, what it is given to work with, and when it runs.

mod builder;
mod components;
mod context;
mod error;
mod handler;
mod messages;
mod run;
mod versions;

pub use self::builder::{Game, Phase};
pub use self::context::Ctx;
pub use self::error::{Error, Result};
pub use self::handler::Handler;
