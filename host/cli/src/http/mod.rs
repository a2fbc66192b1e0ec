//! What the dashboard, the API and the game's site have in common as HTTP servers. Each has a thread of its own.

mod guard;
mod message;
mod server;

pub(crate) use self::guard::Guard;
pub(crate) use self::message::{Body, Failure, Query, Reply, json, respond_with, segments};
pub(crate) use self::server::{Caller, Certificate, Pool, Site, converse, start};
