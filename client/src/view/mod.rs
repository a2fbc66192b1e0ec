//! What a client has been told of the world.

mod changes;
mod mirror;

use std::collections::{BTreeMap, BTreeSet};

use mordant_protocol::{Roster, Seen};
use mordant_sim::{
    Chunk, ChunkPos, Direction, Fields, Panel, PanelKind, PlayerId, Pos, Settings, Tick, Tile,
    UnitId,
};
use serde::de::DeserializeOwned;

use crate::event::{Event, EventQueue};
use crate::glide::Glide;

/// The world as the host has described it, with no prediction but in its [`Event`]s and [places](Self::place).
#[derive(Debug, Default)]
pub struct View {
    pub(crate) player: Option<PlayerId>,
    pub(crate) tick: Tick,
    pub(crate) settings: Settings,
    units: BTreeMap<UnitId, Seen>,
    own: BTreeSet<UnitId>,
    /// The components that the player alone is sent.
    secrets: BTreeMap<UnitId, Fields>,
    chunks: BTreeMap<ChunkPos, Chunk>,
    pub(crate) panels: BTreeMap<PanelKind, Panel>,
    pub(crate) elements: BTreeMap<String, Fields>,
    pub(crate) roster: Roster,
    pub(crate) waiting_for: Option<PlayerId>,
    pub(crate) room: Option<String>,
    pub(crate) events: EventQueue,
    pub(crate) now_ms: Option<u64>,
    /// The last move of each unit.
    glides: BTreeMap<UnitId, Glide>,
    /// The unit that is shown where it is predicted to be.
    steered: Option<(UnitId, (Pos, Direction))>,
    /// What the end of an update has to report.
    hits: Vec<(UnitId, Option<UnitId>, u32)>,
    departed: BTreeMap<UnitId, Seen>,
    dead: BTreeSet<UnitId>,
}

impl View {
    /// The client's own player. Version 1 does not say, and a replica that only watches has none.
    pub fn player(&self) -> Option<PlayerId> {
        self.player
    }

    /// The last tick that changed anything for this client. Version 1 does not say.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The world's rule settings. Version 1 does not say, and these are then the defaults.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The units in view, by id. In version 1 the client's own is not among them.
    pub fn units(&self) -> impl ExactSizeIterator<Item = &Seen> {
        self.units.values()
    }

    /// One unit, if it is in view.
    pub fn unit(&self, id: UnitId) -> Option<&Seen> {
        self.units.get(&id)
    }

    /// One of a unit's components, by the name that its game in Rust gave it, if that is sent to this
    /// player and is a `T`.
    pub fn component<T: DeserializeOwned>(&self, unit: UnitId, name: &str) -> Option<T> {
        let shared = self.units.get(&unit)?.components.get(name);
        shared.or_else(|| self.secrets(unit)?.get(name))?.read().ok()
    }

    /// Those that its player alone is sent.
    #[doc(hidden)]
    pub fn secrets(&self, unit: UnitId) -> Option<&Fields> {
        self.secrets.get(&unit)
    }

    /// The player's own units, oldest first.
    pub fn own_units(&self) -> impl Iterator<Item = &Seen> {
        self.own.iter().filter_map(|id| self.units.get(id))
    }

    /// A tile, if it has been sent. It is current while it is in view, and as last seen after.
    pub fn tile(&self, pos: Pos) -> Option<Tile> {
        let chunk = self.chunks.get(&ChunkPos::of(pos));
        chunk.filter(|_| self.settings.bounds().contains(pos)).map(|chunk| chunk.get(pos))
    }

    /// A square of those tiles.
    pub fn chunk(&self, at: ChunkPos) -> Option<&Chunk> {
        self.chunks.get(&at)
    }

    /// A panel, while the script shows it.
    pub fn panel(&self, kind: PanelKind) -> Option<&Panel> {
        self.panels.get(&kind).filter(|panel| !panel.rows.is_empty())
    }

    /// The elements that the script shows, by name. A countdown's `ms` is what was left when it came.
    pub fn elements(&self) -> impl Iterator<Item = (&str, &Fields)> {
        self.elements.iter().map(|(name, it)| (name.as_str(), it))
    }

    /// The match and its players.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// The code or the name of the client's room, if the host has many.
    pub fn room(&self) -> Option<&str> {
        self.room.as_deref()
    }

    /// The player whom the match is paused for, if it is.
    pub fn waiting_for(&self) -> Option<PlayerId> {
        self.waiting_for
    }

    /// Whether a unit is the player's own or, in a match, their team's.
    pub fn is_friend(&self, unit: &Seen) -> bool {
        let team = |player: Option<PlayerId>| {
            self.roster.member(player?).map(|it| it.team).filter(|it| *it > 0)
        };
        unit.owner.is_some() && unit.owner == self.player
            || team(unit.owner).is_some() && team(unit.owner) == team(self.player)
    }

    fn forget(&mut self) {
        (self.units, self.own, self.chunks, self.panels, self.elements) = Default::default();
        (self.secrets, self.glides, self.steered) = Default::default();
    }

    pub(crate) fn reset(&mut self) {
        self.forget();
        self.events.push(|| Event::Reset);
    }

    pub(crate) fn set_roster(&mut self, roster: Roster) {
        if roster != self.roster {
            self.roster = roster;
            self.events.push(|| Event::Roster);
        }
    }
}
