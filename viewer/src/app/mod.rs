//! One frame: from the keys and the mouse, through the source, to a picture. It needs no window.

mod mouse;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use minifb::Key;
use mordant_client::{Event, Seen, View};
use mordant_sim::{
    Audience, Command, Event as WorldEvent, Message, Order, Pos, Rect, Stage, Tick, UnitId,
    ViewRange,
};

use crate::art::Art;
use crate::camera::{Camera, middle_of};
use crate::draw;
use crate::gfx::canvas::{Area, Canvas, Point};
use crate::gfx::palette::{HURT, PAPER, WELL};
use crate::hud::{self, Action, Desk};
use crate::input::{Input, Keyboard, Mouse};
use crate::play::{self, Play};
use crate::report::Report;
use crate::scene::Scene;
use crate::source::{Line, Replay, Source};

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
    pub(crate) art: Art,
    scene: Scene,
    keys: Keyboard,
    play: Play,
    desk: Desk,
    mouse: Mouse,
    grip: Option<Grip>,
    follows: bool,
    /// Whether the script holds the camera.
    is_fixed: bool,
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
            is_fixed: false,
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
        self.keys.take(input.strokes, matches!(self.source, Source::Live(_)), &self.scene.screen);
        self.scene.age(elapsed_ms, self.now_ms);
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
                while let Some(event) = replay.view.poll_event() {
                    overheard(&event).for_each(|it| self.scene.hear(it, self.now_ms));
                    self.scene.handle(event, self.now_ms);
                }
                let elements = replay.world.elements(replay.owner_of(&self.selection));
                self.scene.screen.take(elements.into_iter(), 0);
                let view = std::mem::take(&mut replay.view);
                self.select(&view, wishes.select, true);
                self.look(&view, None, true, elapsed_ms);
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
        client.set_time(self.now_ms);
        std::iter::from_fn(|| client.poll_event())
            .for_each(|it| self.scene.handle(it, self.now_ms));
        std::iter::from_fn(|| client.poll_message())
            .for_each(|it| self.scene.hear(it, self.now_ms));
        self.select(client.view(), wishes.select, line.is_replica);
        self.art.library.fetch_from(client);
        self.play.keys((&self.keys, &self.scene.screen), &mut self.selection, client, self.now_ms);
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
            let view = client.view();
            let is_held = view.waiting_for().is_some() || view.roster().stage == Stage::Ended;
            let elements = view.elements().map(|(name, it)| (name, it.clone()));
            self.scene.screen.take(elements, if is_held { 0 } else { elapsed_ms });
            self.keys.follow_prompt(&self.scene.screen);
            let me = client.me().filter(|_| play::steers(client.view()));
            self.look(client.view(), me.as_ref(), line.is_replica, elapsed_ms);
        }
        self.report = Report::of_line(line, &self.server, &self.selection);
    }

    /// The keys that change only what is shown.
    fn arrange(&mut self) {
        let Self { keys, desk, camera, .. } = self;
        for key in &keys.pressed {
            match key {
                Key::F1 => desk.shows_keys ^= true,
                Key::F2 => desk.flips_panels ^= true,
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
    fn look(&mut self, view: &View, me: Option<&Seen>, sees_all: bool, elapsed_ms: u64) {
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
        self.art.begin_frame(view.room().unwrap_or_default(), bounds, self.now_ms);
        let fixed = self.scene.screen.camera();
        let is_let_go = std::mem::replace(&mut self.is_fixed, fixed.is_some()) && !self.is_fixed;
        if is_new || is_let_go || has_unit && !self.has_had_unit {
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
        let leader =
            me.or(selected).or(view.own_units().next()).filter(|_| self.follows && fixed.is_none());
        leader.iter().for_each(|unit| self.camera.centre = middle_of(unit.footprint()));
        let bars_px = hud::bars_px(matches!(self.source, Source::Replay(_)));
        fixed.into_iter().for_each(|area| self.camera.fix_on(area, bars_px));
        self.scene.shown = self.camera.shown(bounds);
        self.scene.take_units(view, me, &self.selection);
        if let Some(it) =
            leader.and_then(|unit| self.scene.figures.iter().find(|it| it.unit.id == unit.id))
        {
            let half = f32::from(it.unit.size) / 2.0;
            self.camera.centre = (it.spot.0 + half, it.spot.1 + half);
        }
        // An army is looked at, and not followed.
        self.follows &= me.is_some() || view.player().is_none() && selected.is_some();
        self.camera.keep_to(bounds);
        self.scene.take_ground(view, me, sees_all, self.camera, &mut self.art);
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
        self.desk.answering = self.keys.answering();
        self.targets = hud::draw(
            (&mut self.canvas, &mut self.art),
            &self.scene,
            self.camera,
            &self.report,
            &self.desk,
        );
    }
}

/// What a replay's tick has said to more than one player.
fn overheard(event: &Event) -> impl Iterator<Item = Message> {
    let events = if let Event::Ticked(_, events) = event { &events[..] } else { &[] };
    events.iter().filter_map(|event| match event {
        WorldEvent::Told(Audience::All | Audience::Near(_), message) => {
            Some(Message::clone(message))
        }
        _ => None,
    })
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
