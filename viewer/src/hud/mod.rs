//! What is drawn over the world.

mod elements;
mod lobby;
mod panels;
mod widgets;

use minifb::Key;
use mordant_sim::{Stage, Tick};

pub(crate) use self::widgets::Action;
use self::widgets::{EDGE, FAINT, GOLD, LINE_PX, PAD_PX, Row, Table, Ui, banner, cut};
use crate::art::Art;
use crate::camera::Camera;
use crate::gfx::canvas::{Area, Canvas, PLAIN, Point};
use crate::gfx::palette::{HURT, INK, PAPER, PLAYERS, VOID, WELL};
use crate::report::{Mood, Report, Timeline};
use crate::scene::Scene;

const BAR_PX: i32 = 28;
const TIMELINE_PX: i32 = 40;

/// What the bars at the bottom take.
pub(crate) fn bars_px(is_replay: bool) -> i32 {
    BAR_PX + i32::from(is_replay) * TIMELINE_PX
}

const PLAYING_KEYS: &[(&str, &str)] = &[
    ("Arrows, WASD", "Walk; with an army, look about"),
    ("Shift + arrow", "Turn"),
    ("E, Space", "Interact, attack"),
    ("1 to 9", "Actions, or rows of a menu"),
    ("Enter, T", "Chat to those near, to everyone"),
    ("R, Tab", "In a lobby: ready, more rows"),
    ("Click or drag, Q", "Select units, select all"),
    ("Right click", "Move, or attack an enemy"),
    ("Ctrl + right click", "Attack-move"),
    ("Shift", "Queue an order, add to a selection"),
    ("X", "Stop"),
];
const REPLAY_KEYS: &[(&str, &str)] = &[
    ("Space", "Pause or play"),
    (", and .", "One tick back, one forward"),
    ("[ and ]", "Slower, faster"),
    ("Home, End", "The start, the end"),
    ("Click", "Look into a unit"),
    ("Arrows, WASD", "Look about"),
];
const VIEWING_KEYS: &[(&str, &str)] = &[
    ("Wheel, + and -", "Zoom"),
    ("Middle drag, minimap", "Look about"),
    ("C", "Follow your unit, or the selected one"),
    ("F2", "Hide or show scores and status"),
    ("F3", "Tick, ping, bytes and corrections"),
    ("Esc", "Close, or select nothing"),
    ("Ctrl + Q", "Quit"),
];

/// What the player has opened or is doing.
#[derive(Default)]
pub(crate) struct Desk {
    pub(crate) shows_keys: bool,
    pub(crate) shows_figures: bool,
    pub(crate) flips_panels: bool,
    pub(crate) typing: Option<String>,
    /// A question, and the answer so far.
    pub(crate) answering: Option<(String, String)>,
    pub(crate) menu_page: usize,
    /// Each list of the lobby goes round its own pages.
    pub(crate) lobby_page: usize,
    pub(crate) selected: usize,
    pub(crate) mouse: Point,
}

/// Gives what can be clicked, the topmost last.
pub(crate) fn draw(
    (canvas, art): (&mut Canvas, &mut Art),
    scene: &Scene,
    camera: Camera,
    report: &Report,
    desk: &Desk,
) -> Vec<(Area, Action)> {
    let Area { width, height, .. } = canvas.area();
    let ui = &mut Ui { canvas, art, mouse: desk.mouse, is_sheer: false, targets: Vec::new() };
    let floor = height - bars_px(report.timeline.is_some());
    if report.roster.stage == Stage::Lobby {
        lobby::lobby(ui, report, desk.lobby_page);
    } else if !scene.shown.is_empty()
        && scene.screen.camera().is_none()
        && (report.player.is_some() || report.mood == Mood::Good)
    {
        minimap(ui, scene, camera, floor);
    }
    let top_of_buttons = elements::buttons(ui, &scene.screen, width - 190, floor);
    log(ui, scene, top_of_buttons);
    elements::countdowns(ui, &scene.screen);
    // The result has the same place.
    (report.roster.stage != Stage::Ended).then(|| elements::banners(ui, &scene.screen));
    let looked_into = [
        desk.shows_figures.then_some(("", &report.figures)),
        report.inspected.as_ref().map(|it| (&*it.0, &it.1)),
    ];
    // A fixed camera cannot bring a corner out from under a panel.
    ui.is_sheer = scene.screen.camera().is_some();
    panels::draw(
        ui,
        report,
        looked_into.into_iter().flatten(),
        (desk.menu_page, desk.flips_panels),
        floor,
    );
    ui.is_sheer = false;
    desk.answering.iter().for_each(|(question, line)| elements::prompt(ui, question, line));
    match &report.trouble {
        Some(why) => banner(ui, &report.state, why, colour_of(report.mood)),
        None if report.roster.stage == Stage::Ended => lobby::result(ui, report),
        None => {}
    }
    report
        .timeline
        .iter()
        .for_each(|it| timeline(ui, it, Area::new((0, floor), (width, TIMELINE_PX))));
    status_bar(ui, scene, report, desk);
    if desk.shows_keys {
        let keys = if report.timeline.is_some() { REPLAY_KEYS } else { PLAYING_KEYS };
        let own = scene.screen.all("button").filter(|it| it.fields.get("key").is_some());
        let own = own
            .map(|it| Row::new(&elements::key_of(it), it.fields.text("label").unwrap_or_default()));
        // A game that has buttons has said what its keys do.
        let is_replaced =
            |it: &&(&str, &str)| it.0 == "E, Space" && scene.screen.all("button").next().is_some();
        let usual = keys
            .iter()
            .filter(|it| !is_replaced(it))
            .chain(VIEWING_KEYS)
            .map(|it| Row::new(it.0, it.1));
        let table = Table::new("Keys", own.chain(usual), (width, height));
        ui.table(((width - table.size().0) / 2, (floor - table.size().1) / 2), &table, |_| None);
    }
    std::mem::take(&mut ui.targets)
}

fn colour_of(mood: Mood) -> u32 {
    match mood {
        Mood::Good => WELL,
        Mood::Waiting => GOLD,
        Mood::Over => HURT,
    }
}

fn minimap(ui: &mut Ui<'_>, scene: &Scene, camera: Camera, floor: i32) {
    let (width, height) = scene.minimap.size;
    let area = Area::new(
        (ui.canvas.area().width - width - PAD_PX - 3, floor - height - PAD_PX - 3),
        (width, height),
    );
    ui.card(area.grown(3));
    for (n, pixel) in (0..).zip(&scene.minimap.pixels) {
        ui.canvas.fill(Area::new((area.x + n % width, area.y + n / width), (1, 1)), *pixel);
    }
    let point = |corner| {
        let (pos, end) = (camera.tile_at(corner, scene.bounds), scene.bounds.end);
        let part =
            |at: u16, end: u16, px: i32| i32::from(at) * (px - 1) / i32::from(end - 1).max(1);
        (area.x + part(pos.x, end.x, width), area.bottom() - 1 - part(pos.y, end.y, height))
    };
    ui.canvas.outline(Area::between(point((0, 0)), point(camera.window)), PAPER);
    ui.targets.push((area, Action::Minimap));
}

/// The newest lines are at the bottom, and long ones go on below.
fn log(ui: &mut Ui<'_>, scene: &Scene, floor: i32) {
    let (per_row, mut y) =
        (((ui.canvas.area().width - 220) / 8).clamp(10, 100) as usize, floor - 6);
    for line in scene.log.iter().rev() {
        for row in textwrap::wrap(&line.text, per_row).into_iter().rev() {
            y -= LINE_PX;
            ui.canvas.tint(
                Area::new((PAD_PX - 4, y - 3), (PLAIN.width(&row) + 9, LINE_PX)),
                VOID,
                190,
            );
            ui.canvas.text((PAD_PX, y), PLAIN, &row, if line.is_chat { PAPER } else { GOLD });
        }
    }
}

fn timeline(ui: &mut Ui<'_>, timeline: &Timeline, area: Area) {
    let Timeline { span: (first, last), tick, ref reloads, is_paused, speed } = *timeline;
    ui.card(area.grown(1));
    let (mut x, y) = (PAD_PX, area.y + 8);
    let play = (if is_paused { "Play" } else { "Pause" }, 64, Action::Press(Key::Space));
    let sign = |label, sign| (label, 28, Action::Type(sign));
    for (label, width, action) in
        [sign("<", ','), play, sign(">", '.'), sign("-", '['), sign("+", ']')]
    {
        x += match label {
            "-" => PAD_PX,
            "+" => 60,
            _ => 0,
        };
        ui.button(Area::new((x, y), (width, 24)), label, action);
        x += width + 4;
    }
    ui.canvas.centred((x - 64, y + 6), PLAIN, &format!("{speed}×"), PAPER);
    let track = Area::new((x + PAD_PX, y + 9), (area.width - x - 3 * PAD_PX, 6));
    let along = |tick: Tick| {
        (i128::from(tick.0.saturating_sub(first.0)) * i128::from(track.width)
            / i128::from(last.0 - first.0).max(1)) as i32
    };
    ui.canvas.fill(track, EDGE);
    ui.canvas.fill(Area { width: along(tick), ..track }, PLAYERS[1]);
    reloads.iter().for_each(|it| {
        ui.canvas.fill(Area::new((track.x + along(*it) - 1, y + 2), (3, 20)), PLAYERS[0])
    });
    ui.canvas.fill(Area::new((track.x + along(tick) - 3, y + 3), (7, 18)), PAPER);
    ui.targets.push((Area { y: area.y, height: area.height, ..track }, Action::Timeline));
}

fn status_bar(ui: &mut Ui<'_>, scene: &Scene, report: &Report, desk: &Desk) {
    let Area { width, height, .. } = ui.canvas.area();
    let (bar, y) = (Area::new((0, height - BAR_PX), (width, BAR_PX)), height - BAR_PX + 8);
    ui.canvas.fill(bar, INK);
    ui.targets.push((bar, Action::Nothing));
    ui.canvas.fill(Area::new((PAD_PX, y + 1), (10, 10)), colour_of(report.mood));
    let room = (width / 8 - 16).max(4) as usize;
    if let Some(line) = &desk.typing {
        let end: String = line.chars().skip(line.chars().count().saturating_sub(room)).collect();
        return ui.canvas.text((32, y), PLAIN, &format!("{end}_"), PAPER);
    }
    let own = match (desk.selected, scene.me().map(|me| &me.unit)) {
        (count @ 1.., _) if report.inspected.is_none() => format!("{count} selected"),
        (_, Some(me)) => format!("{}, {}   hp {}/{}", me.pos.x, me.pos.y, me.hp, me.max_hp),
        _ => String::new(),
    };
    let name = report.room.as_ref().map(|it| format!("Room {it}     ")).unwrap_or_default();
    ui.canvas.text((32, y), PLAIN, &cut(&format!("{}     {name}{own}", report.state), room), PAPER);
    let keys = Area::new((width - 84, bar.y), (84, BAR_PX));
    ui.canvas.text(
        (keys.x + 8, y),
        PLAIN,
        "F1  Keys",
        if keys.contains(ui.mouse) { PAPER } else { FAINT },
    );
    ui.targets.push((keys, Action::Press(Key::F1)));
}
