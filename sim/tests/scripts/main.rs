//! Scripts, through the public API of a world.

#![expect(clippy::disallowed_methods, clippy::disallowed_types, reason = "two tests use threads")]

mod api;
mod backlog;
mod data;
mod failures;
mod game;
mod helpers;
mod hooks;
mod loading;
mod lobby;
mod metering;
mod moves;
mod parking;
mod rooms;
mod sandbox;
mod screen;
mod sight;
mod teaching;
