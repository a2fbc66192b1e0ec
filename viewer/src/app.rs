//! One frame: from the keys and the mouse, through the source, to a picture. It needs no window.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use minifb::Key;
use mordant_client::{Seen, View};
use mordant_sim::{Command, Order, Pos, Rect, Stage, Tick, UnitId, ViewRange};

use crate::art::Art;
use crate::camera::{Camera, middle_of};
use crate::draw;
use crate::gfx::canvas::{Area, Canvas, Point};
use crate::gfx::palette::{HURT, PAPER, WELL};
use crate::hud::{self, Action, Desk};
use crate::input::{Input, Keyboard, Mouse};
use crate::play::{self, Play};
use crate::report::Report;
use crate::scene::{Figure, Scene};
use crate::source::{Line, Replay, Source};

/// A mouse that moves less than this with its button down has clicked, and not dragged.
const CLICK_PX: i32 = 5;

const PAN_PX_PER_MS: f32 = 0.8;
const MARKER_MS: u64 = 400;

/// What the left button went down on.
enum Grip {
    World(Point),
    Widget(Area, Action),
}

/// What the mouse has asked for in a frame, beyond what keys could.
#[derive(Default)]
struct Wishes {
    command: Option<Command>,
    /// How far along the timeline, from 0 to 1.
    seek: Option<f64>,
    /// A tile that was right-clicked, and the unit on it.
    order: Option<(Pos, Option<Seen>)>,
    /// What was boxed, and whether that was a click.
    select: Option<(Area, bool)>,
}

pub(crate) struct App {
    pub(crate) source: Source,
    pub(crate) canvas: Canvas,
    pub(crate) report: Report,
    pub(crate) camera: Camera,
    pub(crate) selection: BTreeSet<UnitId>,
    pub(crate) targets: Vec<(Area, Action)>,
    pub(crate) wants_to_quit: bool,
    /// How long the last frame took.
    pub(crate) frame_time: Duration,
    server: String,
    art: Art,
    scene: Scene,
    keys: Keyboard,
    play: Play,
    desk: Desk,
    mouse: Mouse,
    grip: Option<Grip>,
    follows: bool,
    /// The world that the camera was last set up for: its room, its size, and whether it is a lobby.
    framed: Option<(Option<String>, Rect, bool)>,
    /// Whether the player has had a unit there.
    has_had_unit: bool,
    /// The last order: where, in what colour and when.
    marker: Option<(Pos, u32, u64)>,
    now_ms: u64,
}

impl App {
    pub(crate) fn new(source: Source, server: String, art: Art) -> Self {
        Self {
            source,
            canvas: Canvas::default(),
            report: Report::default(),
            camera: Camera { centre: (0.0, 0.0), tile_px: 32, window: (1, 1) },
            selection: BTreeSet::new(),
            targets: Vec::new(),
            wants_to_quit: false,
            frame_time: Duration::ZERO,
            server,
            art,
            scene: Scene::default(),
            keys: Keyboard::default(),
            play: Play::default(),
            desk: Desk::default(),
            mouse: Mouse::default(),
            grip: None,
            follows: true,
            framed: None,
            has_had_unit: false,
            marker: None,
            now_ms: 0,
        }
    }

    /// The address or the file.
    pub(crate) fn server(&self) -> &str {
        &self.server
    }

    /// For the window, so that a screen reader or a task bar has the state too.
    pub(crate) fn title(&self) -> String {
        let is_ticking = self.report.timeline.as_ref().is_some_and(|it| !it.is_paused);
        let room = self.report.room.as_ref().map(|it| format!(" - room {it}")).unwrap_or_default();
        format!(
            "Mordant - {}{room} - {}",
            self.server,
            if is_ticking { "Playing" } else { &self.report.state }
        )
    }

    pub(crate) fn frame(&mut self, input: Input) {
        let start = Instant::now();
        let elapsed_ms =
            input.now_ms.saturating_sub(std::mem::replace(&mut self.now_ms, input.now_ms));
        self.keys.take(input.strokes, matches!(self.source, Source::Live(_)));
        // Against the last picture, which is the one that was clicked on.
        let wishes = self.point(input.mouse);
        self.camera.window = input.window;
        self.arrange();
        match &mut self.source {
            Source::Live(connection) => {
                connection.clone().with(|line| self.live(line, wishes, elapsed_ms))
            }
            Source::Replay(replay) => {
                scrub(replay, &self.keys, wishes.seek, elapsed_ms);
                replay.messages.drain(..).for_each(|it| self.scene.hear(it, self.now_ms));
                let (view, speed) = (
                    std::mem::take(&mut replay.view),
                    replay.speed().max(f32::from(replay.is_paused)),
                );
                self.select(&view, wishes.select, true);
                self.look(&view, None, true, speed, elapsed_ms);
                let Source::Replay(replay) = &mut self.source else { return };
                replay.view = view;
                self.report = Report::of_replay(replay, &self.selection);
            }
        }
        self.draw();
        self.frame_time = start.elapsed();
    }

    fn live(&mut self, line: &mut Line, wishes: Wishes, elapsed_ms: u64) {
        let client = &mut line.client;
        std::iter::from_fn(|| client.poll_message())
            .for_each(|it| self.scene.hear(it, self.now_ms));
        self.select(client.view(), wishes.select, line.is_replica);
        self.play.keys(&self.keys, &mut self.selection, client, self.now_ms);
        wishes.command.map(|command| client.command(command));
        if let Some((tile, target)) = wishes.order {
            let order =
                play::order_for(tile, target.as_ref(), self.keys.has_control(), client.view());
            let colour = if matches!(order, Order::Move(_)) { WELL } else { HURT };
            let is_given = play::give(order, self.keys.has_shift(), &self.selection, client);
            self.marker = is_given.then_some((tile, colour, self.now_ms));
        }
        // While it reconnects, the last picture stays.
        if client.view().player().is_some() || client.world().is_some() {
            let me = client.me().filter(|_| play::steers(client.view()));
            self.look(client.view(), me.as_ref(), line.is_replica, 1.0, elapsed_ms);
        }
        self.report = Report::of_line(line, &self.server, &self.selection);
    }

    /// Turns the mouse into presses of keys, moves of the camera and wishes.
    fn point(&mut self, mouse: Mouse) -> Wishes {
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
                wishes.select = Some((area, area.width.max(area.height) < CLICK_PX));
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

    /// The topmost.
    fn figure_in(&self, area: Area) -> Option<&Figure> {
        self.scene
            .figures
            .iter()
            .rfind(|it| self.camera.square(it.spot, it.unit.size).overlaps(area))
    }

    /// A box takes the player's own troops. A click takes a building too, or any unit if `takes_any`.
    fn select(&mut self, view: &View, wish: Option<(Area, bool)>, takes_any: bool) {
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

    /// The keys that change only what is shown.
    fn arrange(&mut self) {
        let Self { keys, desk, camera, .. } = self;
        for key in &keys.pressed {
            match key {
                Key::F1 => desk.shows_keys ^= true,
                Key::Tab => desk.lobby_page += 1,
                Key::F3 => desk.shows_figures ^= true,
                Key::Escape if desk.shows_keys => desk.shows_keys = false,
                Key::Escape => self.selection.clear(),
                Key::Q if keys.has_control() => self.wants_to_quit = true,
                Key::C => self.follows = true,
                _ => {}
            }
        }
        for sign in &keys.typed {
            match sign {
                '?' => desk.shows_keys ^= true,
                '+' | '=' => camera.zoom(1),
                '-' => camera.zoom(-1),
                _ => {}
            }
        }
    }

    /// Moves the camera, and copies what it shows. `me` is the unit that the arrows walk, if any.
    fn look(
        &mut self,
        view: &View,
        me: Option<&Seen>,
        sees_all: bool,
        speed: f32,
        elapsed_ms: u64,
    ) {
        let (bounds, in_lobby) = (view.settings().bounds(), view.roster().stage == Stage::Lobby);
        let (world, has_unit) =
            ((view.room().map(String::from), bounds, in_lobby), view.own_units().next().is_some());
        let is_new = self.framed.replace(world) != self.framed;
        if is_new {
            // The same ids mean other units there.
            self.scene.clear();
            self.selection.clear();
            (self.marker, self.has_had_unit) = (None, false);
        }
        if is_new || has_unit && !self.has_had_unit {
            self.frame_afresh(view, me.is_some(), sees_all);
        }
        self.has_had_unit |= has_unit;
        for way in self.keys.directions() {
            let [right, down] = [[0.0, -1.0], [1.0, 0.0], [0.0, 1.0], [-1.0, 0.0]][way as usize];
            let px = PAN_PX_PER_MS * elapsed_ms.min(100) as f32 * f32::from(me.is_none());
            self.camera.pan((right * px, down * px));
            self.follows = me.is_some();
        }
        let selected = self.selection.first().and_then(|id| view.unit(*id));
        let leader = me.or(selected).or(view.own_units().next()).filter(|_| self.follows);
        leader.iter().for_each(|unit| self.camera.centre = middle_of(unit.footprint()));
        self.scene.shown = self.camera.shown(bounds);
        self.scene.take_units(view, me, &self.selection, speed, self.now_ms);
        if let Some(it) =
            leader.and_then(|unit| self.scene.figures.iter().find(|it| it.unit.id == unit.id))
        {
            let half = f32::from(it.unit.size) / 2.0;
            self.camera.centre = (it.spot.0 + half, it.spot.1 + half);
        }
        // An army is looked at, and not followed.
        self.follows &= me.is_some() || view.player().is_none() && selected.is_some();
        self.camera.keep_to(bounds);
        self.scene.take_ground(view, me, sees_all, self.camera);
    }

    fn frame_afresh(&mut self, view: &View, steers: bool, sees_all: bool) {
        let bounds = view.settings().bounds();
        (self.camera.centre, self.follows) = (middle_of(bounds), !sees_all);
        self.camera.fit(match view.settings().view_range {
            _ if sees_all => (bounds.width().into(), i32::from(bounds.height()) * 10 / 9),
            ViewRange::Tiles(range) if steers => {
                ((2 * i32::from(range) + 3).min(45), (2 * i32::from(range) + 3).min(45))
            }
            _ => (22, 22),
        });
    }

    fn draw(&mut self) {
        self.canvas.resize(self.camera.window);
        let no_world = Scene::default();
        let scene = if self.report.roster.stage == Stage::Lobby { &no_world } else { &self.scene };
        draw::world(&mut self.canvas, &mut self.art, scene, self.camera);
        if let Some((tile, colour, at_ms)) = self.marker.filter(|it| self.now_ms < it.2 + MARKER_MS)
        {
            let area = self.camera.square((tile.x.into(), tile.y.into()), 1);
            self.canvas.corners(
                area.grown(((at_ms + MARKER_MS - self.now_ms) / 40) as i32),
                6,
                2,
                colour,
            );
        }
        if let Some(Grip::World(from)) = self.grip {
            self.canvas.tint(Area::between(from, self.mouse.at), PAPER, 24);
            self.canvas.outline(Area::between(from, self.mouse.at), PAPER);
        }
        self.report
            .figures
            .push(("Frame".into(), format!("{:.1} ms", self.frame_time.as_secs_f32() * 1000.0)));
        (self.desk.typing, self.desk.menu_page) = (self.keys.typing(), self.play.menu_page);
        (self.desk.selected, self.desk.mouse) = (self.selection.len(), self.mouse.at);
        self.targets =
            hud::draw(&mut self.canvas, &self.scene, self.camera, &self.report, &self.desk);
    }
}

fn scrub(replay: &mut Replay, keys: &Keyboard, seek: Option<f64>, elapsed_ms: u64) {
    let ((first, last), mut target) = (replay.span(), replay.target);
    for key in &keys.pressed {
        match key {
            Key::Space if replay.is_paused && target == last => {
                (target, replay.is_paused) = (first, false)
            }
            Key::Space => replay.is_paused ^= true,
            Key::Home => target = first,
            Key::End => target = last,
            _ => {}
        }
    }
    for sign in &keys.typed {
        match sign {
            ',' => (target.0, replay.is_paused) = (target.0.saturating_sub(1), true),
            '.' => (target.0, replay.is_paused) = (target.0 + 1, true),
            '[' => replay.change_speed(-1),
            ']' => replay.change_speed(1),
            _ => {}
        }
    }
    replay.seek(
        seek.map_or(target, |part| {
            Tick(first.0 + (part * (last.0 - first.0) as f64).round() as u64)
        }),
    );
    replay.advance(if seek.is_some() { 0 } else { elapsed_ms });
}
