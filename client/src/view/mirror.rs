//! A view of all of a world that is run here.

use mordant_protocol::{Entry, Roster, Seen};
use mordant_sim::game::SentTo;
use mordant_sim::{ChunkPos, Event as WorldEvent, PanelKind, UnitChange, World};

use super::View;
use crate::event::Event;

impl View {
    /// Shows all of a world, as a replica or a replay does.
    pub fn mirror(&mut self, world: &World) {
        self.forget();
        let chunk = |at| Some((at, world.map().chunk(at)?.clone()));
        self.chunks.extend(ChunkPos::covering(world.map().bounds()).filter_map(chunk));
        for unit in world.units().iter().filter(|unit| unit.on_map) {
            self.insert(Seen::in_world(unit, world));
        }
        self.mirror_screen(world);
        for unit in self.own.iter().filter(|_| world.game().is_some()) {
            let secrets =
                Some(world.sent_components(*unit, SentTo::Owner)).filter(|it| !it.is_empty());
            self.secrets.extend(secrets.map(|it| (*unit, it)));
        }
        (self.tick, self.settings, self.roster) =
            (world.current_tick(), world.settings().clone(), Roster::of(world));
        if !self.events.is_stopped() {
            self.restate();
        }
    }

    /// Keeps up with the tick that a mirrored world has just run.
    pub fn follow(&mut self, world: &World) {
        if world.events().contains(&WorldEvent::Rebuilt) {
            self.mirror(world);
        } else {
            self.follow_events(world);
            self.follow_changes(world);
            self.end_update();
        }
        self.events.push(|| Event::Ticked(world.current_tick(), world.events().into()));
    }

    fn follow_events(&mut self, world: &World) {
        let (me, mut has_new_screen) = (self.player, false);
        for event in world.events() {
            match *event {
                WorldEvent::SettingChanged => self.settings = world.settings().clone(),
                WorldEvent::Hit { unit, by, amount, .. } => self.hits.push((unit, by, amount)),
                WorldEvent::Died(unit) => _ = self.dead.insert(unit),
                WorldEvent::Shown(screen, kind) if screen.is_none() || screen == me => {
                    has_new_screen = true;
                    self.events.push(|| Event::Panel(kind));
                }
                WorldEvent::ElementChanged(screen, ref name)
                    if screen.is_none() || screen == me =>
                {
                    has_new_screen = true;
                    self.events.push(|| Event::Element(name.to_string()));
                }
                _ => {}
            }
        }
        if has_new_screen {
            self.mirror_screen(world);
        }
    }

    fn follow_changes(&mut self, world: &World) {
        let changes = world.changes();
        for UnitChange { before, after } in changes.units {
            match (before, after) {
                (_, Some(unit)) if unit.on_map => {
                    self.apply(Entry::Unit(Seen::in_world(unit, world)))
                }
                _ => before.and_then(|unit| self.apply(Entry::Gone(unit.id))),
            };
        }
        let renamed = changes.names.iter().filter_map(|id| world.unit(*id));
        for unit in renamed.filter(|it| it.on_map) {
            self.apply(Entry::Unit(Seen::in_world(&unit, world)));
        }
        for &unit in world.changed_secrets() {
            self.put_secrets(unit, world.sent_components(unit, SentTo::Owner));
        }
        for &pos in changes.tiles {
            world.map().get(pos).and_then(|tile| self.apply(Entry::Tile(pos, tile)));
        }
        self.tick = world.current_tick();
        self.set_roster(Roster::of(world));
    }

    fn mirror_screen(&mut self, world: &World) {
        let panel =
            |kind: &PanelKind| Some((*kind, world.panel(self.player.unwrap_or_default(), *kind)?));
        self.panels = PanelKind::ALL.iter().filter_map(panel).collect();
        let elements = world.elements(self.player.unwrap_or_default()).into_iter();
        self.elements = elements.map(|(name, it)| (name.into(), it)).collect();
    }
}
