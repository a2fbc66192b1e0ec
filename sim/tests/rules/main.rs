//! The rules of a world, through its public API.

mod army;
mod determinism;
mod matches;
mod movement;
mod orders;
mod paths;
mod picture;
mod placement;
mod players;
mod settings;
mod upgrades;
mod ways;
