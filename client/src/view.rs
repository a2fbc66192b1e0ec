//! What a client has been told of the world.

use std::collections::{BTreeMap, BTreeSet};

use mordant_protocol::{Entry, Seen};
use mordant_sim::{
    Chunk, ChunkPos, Panel, PanelKind, PlayerId, Pos, Settings, Tick, Tile, UnitId, limits,
};

/// The world as the host has described it, with no prediction.
#[derive(Debug, Default)]
pub struct View {
    pub(crate) player: Option<PlayerId>,
    pub(crate) tick: Tick,
    pub(crate) settings: Settings,
    units: BTreeMap<UnitId, Seen>,
    own: BTreeSet<UnitId>,
    chunks: BTreeMap<ChunkPos, Chunk>,
    pub(crate) panels: BTreeMap<PanelKind, Panel>,
}

impl View {
    /// The client's own player. Version 1 does not say.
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

    /// The player's own units, oldest first.
    pub fn own_units(&self) -> impl Iterator<Item = &Seen> {
        self.own.iter().filter_map(|id| self.units.get(id))
    }

    /// A tile, if it has been sent. It is current while it is in view, and as last seen after.
    pub fn tile(&self, pos: Pos) -> Option<Tile> {
        let chunk = self.chunks.get(&ChunkPos::of(pos));
        chunk.filter(|_| self.settings.bounds().contains(pos)).map(|chunk| chunk.get(pos))
    }

    /// A panel, while the script shows it.
    pub fn panel(&self, kind: PanelKind) -> Option<&Panel> {
        self.panels.get(&kind).filter(|panel| !panel.rows.is_empty())
    }

    /// Fails if the chunk is not on the map.
    pub(crate) fn put_chunk(&mut self, at: ChunkPos, chunk: Chunk) -> Option<()> {
        self.settings.bounds().overlaps(at.area()).then(|| _ = self.chunks.insert(at, chunk))
    }

    /// Fails if the entry changes something that the client was never sent.
    pub(crate) fn apply(&mut self, entry: Entry) -> Option<()> {
        match entry {
            Entry::Turned(id, facing) => self.units.get_mut(&id)?.facing = facing,
            Entry::Stepped(id, facing) => {
                let unit = self.units.get_mut(&id)?;
                (unit.pos, unit.facing) = (unit.pos.toward(facing)?, facing);
            }
            Entry::Moved(id, pos, facing) => {
                let unit = self.units.get_mut(&id)?;
                (unit.pos, unit.facing) = (pos, facing);
            }
            Entry::Unit(unit) => {
                if unit.owner.is_some() && unit.owner == self.player {
                    self.own.insert(unit.id);
                }
                self.units.insert(unit.id, unit);
                (self.units.len() <= limits::UNITS).then_some(())?;
            }
            Entry::Gone(id) => {
                self.units.remove(&id);
                self.own.remove(&id);
            }
            Entry::Tile(pos, tile) => self.chunks.get_mut(&ChunkPos::of(pos))?.set(pos, tile),
            _ => {}
        }
        Some(())
    }
}
