//! The rules of a world, through its public API.

mod determinism;
mod movement;
mod picture;
mod players;
mod settings;
