//! What a client has been told of the world.

use std::collections::{BTreeMap, BTreeSet};

use mordant_protocol::{Entry, Roster, Seen};
use mordant_sim::{
    Chunk, ChunkPos, Event, Fields, Panel, PanelKind, PlayerId, Pos, Settings, Tick, Tile,
    UnitChange, UnitId, World, limits,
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
    pub(crate) elements: BTreeMap<String, Fields>,
    pub(crate) roster: Roster,
    pub(crate) waiting_for: Option<PlayerId>,
    pub(crate) room: Option<String>,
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

    pub(crate) fn reset(&mut self) {
        (self.units, self.own, self.chunks, self.panels, self.elements) = Default::default();
    }

    /// Shows all of a world, as a replica or a replay does.
    pub fn mirror(&mut self, world: &World) {
        self.reset();
        let chunk = |at| Some((at, world.map().chunk(at)?.clone()));
        self.chunks.extend(ChunkPos::covering(world.map().bounds()).filter_map(chunk));
        for unit in world.units().iter().filter(|unit| unit.on_map) {
            self.apply(Entry::Unit(Seen::in_world(unit, world)));
        }
        self.mirror_screen(world);
        (self.tick, self.settings, self.roster) =
            (world.current_tick(), world.settings().clone(), Roster::of(world));
    }

    /// Keeps up with the tick that a mirrored world has just run.
    pub fn follow(&mut self, world: &World) {
        for event in world.events() {
            match event {
                Event::Rebuilt => return self.mirror(world),
                Event::SettingChanged => self.settings = world.settings().clone(),
                Event::Shown(screen, _) | Event::ElementChanged(screen, _)
                    if screen.is_none() || *screen == self.player =>
                {
                    self.mirror_screen(world)
                }
                _ => {}
            }
        }
        for UnitChange { before, after } in world.changes().units {
            match (before, after) {
                (_, Some(unit)) if unit.on_map => {
                    self.apply(Entry::Unit(Seen::in_world(unit, world)))
                }
                _ => before.and_then(|unit| self.apply(Entry::Gone(unit.id))),
            };
        }
        let renamed = world.changes().names.iter().filter_map(|id| world.unit(*id));
        for unit in renamed.filter(|it| it.on_map) {
            self.apply(Entry::Unit(Seen::in_world(&unit, world)));
        }
        let chunk =
            |pos: &Pos| Some((ChunkPos::of(*pos), world.map().chunk(ChunkPos::of(*pos))?.clone()));
        self.chunks.extend(world.changes().tiles.iter().filter_map(chunk));
        (self.tick, self.roster) = (world.current_tick(), Roster::of(world));
    }

    fn mirror_screen(&mut self, world: &World) {
        let panel =
            |kind: &PanelKind| Some((*kind, world.panel(self.player.unwrap_or_default(), *kind)?));
        self.panels = PanelKind::ALL.iter().filter_map(panel).collect();
        let elements = world.elements(self.player.unwrap_or_default()).into_iter();
        self.elements = elements.map(|(name, it)| (name.into(), it)).collect();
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
