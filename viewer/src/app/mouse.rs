//! What the mouse does: to widgets, to the camera, to the selection and to the game.

use mordant_client::View;
use mordant_sim::{Command, Pos};

use super::{App, Grip, Wishes};
use crate::gfx::canvas::{Area, Point};
use crate::hud::Action;
use crate::input::Mouse;
use crate::scene::Figure;

/// A mouse that moves less than this with its button down has clicked, and not dragged.
const CLICK_PX: i32 = 5;

impl App {
    /// Turns the mouse into presses of keys, moves of the camera and wishes.
    pub(super) fn point(&mut self, mouse: Mouse) -> Wishes {
        let (was, mut wishes) = (std::mem::replace(&mut self.mouse, mouse), Wishes::default());
        let widget = self.targets.iter().rfind(|(area, _)| area.contains(mouse.at)).cloned();
        let bounds = self.scene.bounds;
        let in_minimap = |area: Area| {
            let part = |px: i32, of: i32, tiles: u16| {
                (px.clamp(0, of - 1) as f32 + 0.5) * f32::from(tiles) / of as f32
            };
            (
                part(mouse.at.0 - area.x, area.width, bounds.end.x),
                part(area.bottom() - 1 - mouse.at.1, area.height, bounds.end.y),
            )
        };
        if mouse.right && !was.right && !bounds.is_empty() {
            wishes.order = match &widget {
                None => Some((
                    self.camera.tile_at(mouse.at, bounds),
                    self.figure_in(Area::new(mouse.at, (1, 1))).map(|it| it.unit.clone()),
                )),
                Some((area, Action::Minimap)) => {
                    Some((Pos::new(in_minimap(*area).0 as u16, in_minimap(*area).1 as u16), None))
                }
                Some(_) => None,
            };
        }
        if mouse.left && !was.left {
            match widget.clone().map(|(_, action)| action) {
                Some(Action::Press(key)) => self.keys.pressed.push(key),
                Some(Action::Type(sign)) => self.keys.typed.push(sign),
                Some(Action::Send(command)) => wishes.command = Some(command),
                _ => {}
            }
            self.grip = Some(
                widget.map_or(Grip::World(mouse.at), |(area, action)| Grip::Widget(area, action)),
            );
        }
        match &self.grip {
            Some(Grip::Widget(area, Action::Minimap)) => {
                (self.camera.centre, self.follows) = (in_minimap(*area), false)
            }
            Some(Grip::Widget(area, Action::Timeline)) => {
                wishes.seek =
                    Some((f64::from(mouse.at.0 - area.x) / f64::from(area.width)).clamp(0.0, 1.0));
            }
            Some(Grip::World(from)) if !mouse.left => {
                let area = Area::between(*from, mouse.at);
                let is_click = area.width.max(area.height) < CLICK_PX;
                wishes.select = Some((area, is_click));
                wishes.command = self.click_at(mouse.at).filter(|_| is_click);
            }
            _ => {}
        }
        self.grip.take_if(|_| !mouse.left);
        if mouse.middle && was.middle && mouse.at != was.at {
            self.camera.pan(((was.at.0 - mouse.at.0) as f32, (was.at.1 - mouse.at.1) as f32));
            self.follows = false;
        }
        if mouse.wheel != 0 {
            // What is under the mouse stays there, unless a unit is being followed.
            let [x, y] =
                [mouse.at.0 - self.camera.window.0 / 2, mouse.at.1 - self.camera.window.1 / 2]
                    .map(|it| it as f32);
            self.camera.pan((x, y));
            self.camera.zoom(mouse.wheel);
            self.camera.pan((-x, -y));
        }
        wishes
    }

    /// What the script is told of a click, if that is on the map.
    fn click_at(&self, at: Point) -> Option<Command> {
        let bounds = Some(self.scene.bounds).filter(|it| !it.is_empty())?;
        let tile = self.camera.tile_at(at, bounds);
        let is_on_it = self.camera.square((tile.x.into(), tile.y.into()), 1).contains(at);
        let unit = self.figure_in(Area::new(at, (1, 1))).map(|it| it.unit.id);
        (is_on_it && self.report.roster.stage.is_playing()).then_some(Command::Click(tile, unit))
    }

    /// The topmost.
    fn figure_in(&self, area: Area) -> Option<&Figure> {
        self.scene
            .figures
            .iter()
            .rfind(|it| self.camera.square(it.spot, it.unit.size).overlaps(area))
    }

    /// A box takes the player's own troops. A click takes a building too, or any unit if `takes_any`.
    pub(super) fn select(&mut self, view: &View, wish: Option<(Area, bool)>, takes_any: bool) {
        self.selection.retain(|id| view.unit(*id).is_some() || view.player().is_none());
        let Some((area, is_click)) = wish else { return };
        let is_own = |it: &&Figure| it.unit.owner.is_some() && it.unit.owner == view.player();
        let picked: Vec<_> = if is_click {
            let near = self.figure_in(area).or(self.figure_in(area.grown(CLICK_PX)));
            near.filter(|it| takes_any || is_own(it)).map(|it| it.unit.id).into_iter().collect()
        } else {
            let is_boxed = |it: &&Figure| {
                !it.unit.fixed && self.camera.square(it.spot, it.unit.size).overlaps(area)
            };
            self.scene.figures.iter().filter(is_own).filter(is_boxed).map(|it| it.unit.id).collect()
        };
        self.selection.retain(|_| self.keys.has_shift());
        self.selection.extend(picked);
    }
}
