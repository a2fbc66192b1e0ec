//! What the dashboard and the API have in common as HTTP servers. Each has a thread of its own.

mod guard;
mod message;
mod server;

pub(crate) use self::guard::Guard;
pub(crate) use self::message::{Body, Failure, Query, Reply, json, respond_with, segments};
pub(crate) use self::server::{Caller, Certificate, Site, start};
