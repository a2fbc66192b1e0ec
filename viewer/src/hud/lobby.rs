//! A match before it starts, and when it has ended.

use minifb::Key;
use mordant_protocol::{GameOption, Member};
use mordant_sim::Command;

use super::widgets::{Action, EDGE, FAINT, GOLD, PAD_PX, Ui, banner, cut};
use crate::art::player_colour;
use crate::gfx::canvas::{Area, LARGE, PLAIN, Point};
use crate::gfx::palette::{PAPER, WELL};
use crate::report::{Report, name_in};

const ROW_PX: i32 = 28;
const ROWS: usize = 9;

/// Where the parts of a row are, in a card of some width.
struct Columns {
    width: i32,
    /// The right edge of a player's state. The leader's buttons follow.
    state: i32,
    /// The left edge of the settings, and from there that of their buttons.
    choices: i32,
    less: i32,
}

const WIDE: Columns = Columns { width: 800, state: 322, choices: 470, less: 150 };
const NARROW: Columns = Columns { width: 640, state: 206, choices: 346, less: 120 };

const SIDES: &[&str] =
    &["16", "24", "32", "48", "64", "96", "128", "192", "256", "384", "512", "1024"];

/// What the buttons of any other number go through.
const NUMBERS: &[&str] = &[
    "0", "1", "2", "3", "4", "5", "6", "8", "10", "15", "20", "30", "50", "100", "200", "500",
    "1000", "2000", "5000", "10000", "30000", "60000",
];

/// Each with its label, and the values that its buttons go through.
const SETTINGS: &[(&str, &str, &[&str])] = &[
    ("world.view_range", "View range", &["3", "5", "7", "10", "15", "20", "all"]),
    ("world.sight", "Sight", &["square", "line"]),
    ("world.shape", "Shape", &["rectangle", "circle", "diamond"]),
    ("world.width", "Width", SIDES),
    ("world.height", "Height", SIDES),
    (
        "unit.per_player",
        "Units each",
        &["1", "2", "4", "6", "10", "20", "50", "100", "200", "500", "1000"],
    ),
    ("unit.size", "Unit size", &["1", "2", "3", "4"]),
    ("unit.step_ms", "Step, ms", &["50", "100", "150", "200", "280", "400", "600", "1000"]),
    ("unit.hp", "Hit points", &["10", "20", "40", "60", "100", "150", "250", "500", "1000"]),
];

/// The values before and after the present one, which need not be among them.
fn neighbours<'a>(values: &[&'a str], now: &str) -> [Option<&'a str>; 2] {
    // Words come after numbers, in their order.
    let word = |value: &str| Some(usize::MAX / 2 + values.iter().position(|it| *it == value)?);
    let rank = |value: &str| value.parse().ok().or_else(|| word(value));
    let mut all = values.iter().copied();
    [all.clone().rfind(|it| rank(it) < rank(now)), all.find(|it| rank(it) > rank(now))]
}

/// A setting or an option, with the values that its two buttons give.
struct Choice<'a> {
    key: String,
    label: &'a str,
    now: String,
    next: [Option<&'a str>; 2],
}

fn choices(Report { roster, settings, .. }: &Report) -> Vec<Choice<'_>> {
    let mut all = Vec::new();
    for key in roster.settings.iter().map(|it| &**it) {
        let now = settings.get(key).unwrap_or_default();
        let (label, values) = match SETTINGS.iter().find(|it| it.0 == key) {
            Some((_, label, values)) => (*label, *values),
            None if now.parse::<bool>().is_ok() => (key, &["false", "true"][..]),
            None => (key, if now.parse::<u64>().is_ok() { NUMBERS } else { &[] }),
        };
        all.push(Choice { key: key.into(), label, next: neighbours(values, &now), now });
    }
    for GameOption { name, value, choices, .. } in &roster.options {
        let place = choices.iter().position(|it| it == value).unwrap_or(0);
        let next = [place.wrapping_sub(1), place + 1].map(|it| choices.get(it).map(|it| &**it));
        all.push(Choice {
            key: format!("option.{name}"),
            label: name,
            now: value.to_string(),
            next,
        });
    }
    all
}

/// The rows on this page of a list.
fn page_of<T>(rows: &[T], page: usize) -> impl Iterator<Item = (i32, &T)> {
    let shown = rows.chunks(ROWS).nth(page % rows.len().div_ceil(ROWS).max(1));
    (0..).step_by(ROW_PX as usize).zip(shown.unwrap_or_default())
}

pub(super) fn lobby(ui: &mut Ui<'_>, report: &Report, page: usize) {
    let (Report { roster, settings, player, room, .. }, window) = (report, ui.canvas.area());
    let (columns, height) = (
        if window.width < WIDE.width { &NARROW } else { &WIDE },
        (window.height - 28).clamp(452, 460),
    );
    let at =
        (((window.width - columns.width) / 2).max(0), ((window.height - height) / 2 - 30).max(0));
    let card = Area::new(at, (columns.width, height));
    let (left, right, top) = (card.x + 2 * PAD_PX, card.x + columns.choices, card.y + 110);
    ui.card(card);
    ui.canvas.text(
        (left, card.y + 22),
        LARGE,
        if roster.is_locked { "Lobby (locked)" } else { "Lobby" },
        GOLD,
    );
    if let Some(title) = room.as_ref().map(|it| format!("Room {}", cut(it, 16))) {
        let x = card.right() - 2 * PAD_PX - LARGE.width(&title);
        ui.canvas.text((x, card.y + 22), LARGE, &title, PAPER);
    }
    let hint = format!(
        "The match starts when all are ready. It takes {} to {} players.",
        settings.min_players, settings.max_players
    );
    ui.canvas.text((left, card.y + 56), PLAIN, &hint, FAINT);
    ui.canvas.fill(Area::new((left, card.y + 84), (card.width - 4 * PAD_PX, 1)), EDGE);

    let (leads, choices) = (player.is_some() && roster.leader == *player, choices(report));
    let mut members: Vec<_> = roster.members.iter().collect();
    members.sort_by_key(|it| roster.members.len() > ROWS && Some(it.id) != *player);
    for (down, it) in page_of(&members, page) {
        member(ui, (left, top + down), report, it, leads, columns);
    }
    for (down, it) in page_of(&choices, page) {
        choice(ui, (right, top + down), it, leads, columns);
    }
    if !choices.is_empty() {
        let hint =
            if leads { "You lead, and can change these." } else { "The leader can change these." };
        ui.canvas.text(
            (right, top + choices.len().min(ROWS) as i32 * ROW_PX + 4),
            PLAIN,
            hint,
            FAINT,
        );
    }

    let button = |x, width| Area::new((x, card.bottom() - 58), (width, 38));
    if leads {
        let label = if roster.is_locked { "Let others in" } else { "Lock" };
        ui.button(button(left, 140), label, Action::Send(Command::Lock(!roster.is_locked)));
    }
    if let Some(me) = player.and_then(|me| roster.member(me)) {
        let label = if me.ready { "Not ready  (R)" } else { "Ready  (R)" };
        ui.button(button(card.x + (card.width - 240) / 2, 240), label, Action::Press(Key::R));
    }
    if members.len().max(choices.len()) > ROWS {
        ui.button(
            button(card.right() - 2 * PAD_PX - 140, 140),
            "More  (Tab)",
            Action::Press(Key::Tab),
        );
    }
}

fn member(
    ui: &mut Ui<'_>,
    (x, y): Point,
    report: &Report,
    member: &Member,
    leads: bool,
    columns: &Columns,
) {
    let is_me = Some(member.id) == report.player;
    ui.canvas.fill(Area::new((x, y), (12, 12)), player_colour(member.id));
    let marks =
        [(is_me, "you"), (member.is_bot, "bot"), (report.roster.leader == Some(member.id), "lead")];
    let mut marks = Vec::from_iter(marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)));
    // Two would leave no room for the name.
    marks.truncate(if columns.width < WIDE.width { 1 } else { 2 });
    let marks = if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) };
    let room = ((columns.state as usize - 70) / 8).saturating_sub(marks.len());
    let name = cut(&name_in(&report.roster, member.id), room.max(3));
    ui.canvas.text((x + 22, y), PLAIN, &(name + &*marks), PAPER);
    let (word, colour) = match (member.is_connected, member.ready) {
        (false, _) => ("away", FAINT),
        (_, false) => ("...", FAINT),
        (_, true) => ("READY", WELL),
    };
    ui.canvas.text((x + columns.state - PLAIN.width(word), y), PLAIN, word, colour);
    let button = |across| Area::new((x + across, y - 5), (44, 22));
    if leads && !is_me {
        if member.is_connected && !member.is_bot {
            ui.button(button(columns.state + 10), "Lead", Action::Send(Command::Lead(member.id)));
        }
        ui.button(button(columns.state + 58), "Kick", Action::Send(Command::Kick(member.id)));
    }
}

fn choice(ui: &mut Ui<'_>, (x, y): Point, choice: &Choice<'_>, leads: bool, columns: &Columns) {
    ui.canvas.text((x, y), PLAIN, &cut(choice.label, columns.less as usize / 8), FAINT);
    ui.canvas.centred((x + columns.less + 78, y), PLAIN, &cut(&choice.now, 12), PAPER);
    let signs = if choice.key.starts_with("option.") { ["<", ">"] } else { ["-", "+"] };
    for ((across, sign), value) in
        [columns.less, columns.less + 132].into_iter().zip(signs).zip(choice.next)
    {
        if let Some(value) = value.filter(|_| leads) {
            let command = Command::Set((choice.key.clone(), value.into()).into());
            ui.button(Area::new((x + across, y - 5), (24, 22)), sign, Action::Send(command));
        }
    }
}

pub(super) fn result(ui: &mut Ui<'_>, Report { roster, player, .. }: &Report) {
    let winners: Vec<_> = roster.members.iter().filter(|it| it.won).map(|it| it.id).collect();
    let title = match player {
        Some(me) if winners.contains(me) => "Victory",
        Some(_) if !winners.is_empty() => "Defeat",
        _ => "The match has ended",
    };
    let names: Vec<_> = winners.iter().map(|id| name_in(roster, *id)).collect();
    let names = if names.is_empty() { "Nobody".into() } else { cut(&names.join(", "), 80) };
    banner(ui, title, &format!("{names} won. The lobby opens in a moment."), GOLD);
}
