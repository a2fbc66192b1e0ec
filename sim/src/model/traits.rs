//! What few units have: a name, a way of being seen, and what they do of their own accord.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::geometry::Pos;
use super::ids::PlayerId;
use super::limits::{ID_END, LABEL_CHARS, MAP_SIDE, REVEALS, VIEW_RANGE};
use super::names::is_good_name;

/// A unit with the default has no such record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Traits {
    pub(crate) name: SmolStr,
    /// Words over it.
    pub(crate) label: SmolStr,
    /// Whether only its own side sees it, and those to whom it is revealed.
    pub(crate) is_hidden: bool,
    pub(crate) revealed_to: BTreeSet<PlayerId>,
    pub(crate) revealed_to_teams: BTreeSet<u16>,
    /// How far it sees, if not by `world.view_range`.
    pub(crate) view_range: Option<u16>,
    /// Until this world time it neither steps, turns nor attacks.
    pub(crate) frozen_until_ms: u64,
    pub(crate) wander: Option<Wander>,
    /// It gives up a chase that takes it further than so many tiles each way from this one.
    pub(crate) leash: Option<(Pos, u16)>,
}

/// Steps that a unit with no orders takes by chance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Wander {
    pub(crate) home: Pos,
    /// How many tiles each way from there it goes.
    pub(crate) range: u16,
    /// The mean time between two steps.
    pub(crate) pause_ms: u32,
    pub(crate) due_ms: u64,
}

impl Traits {
    /// The part of them that decides who sees it, and what it sees.
    pub(crate) fn looks(&self) -> impl PartialEq {
        (self.is_hidden, &self.revealed_to, &self.revealed_to_teams, self.view_range)
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        let mut homes = self.wander.map(|it| it.home).into_iter().chain(self.leash.map(|it| it.0));
        is_good_name(&self.name)
            && self.label.chars().count() <= LABEL_CHARS
            && self.revealed_to.len() + self.revealed_to_teams.len() <= REVEALS
            && self.view_range <= Some(VIEW_RANGE)
            && self.frozen_until_ms <= ID_END
            && self.wander.is_none_or(|it| it.due_ms <= ID_END)
            && homes.all(|home| home.x.max(home.y) < MAP_SIDE)
    }
}
