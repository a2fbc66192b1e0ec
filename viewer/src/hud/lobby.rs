//! A match before it starts, and when it has ended.

use minifb::Key;
use mordant_sim::Command;

use super::widgets::{Action, EDGE, FAINT, GOLD, PAD_PX, Ui, banner, cut};
use crate::art::player_colour;
use crate::gfx::canvas::{Area, LARGE, PLAIN};
use crate::gfx::palette::{PAPER, WELL};
use crate::report::{Report, name_in};

const ROW_PX: i32 = 28;
const ROWS: usize = 9;

const SIDES: &[&str] =
    &["16", "24", "32", "48", "64", "96", "128", "192", "256", "384", "512", "1024"];

/// Each with its label, and the values that its buttons go through.
const SETTINGS: [(&str, &str, &[&str]); 7] = [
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
    let rank = |value: &str| value.parse().ok().or(values.iter().position(|it| *it == value));
    let mut all = values.iter().copied();
    [all.clone().rfind(|it| rank(it) < rank(now)), all.find(|it| rank(it) > rank(now))]
}

pub(super) fn lobby(ui: &mut Ui<'_>, report: &Report) {
    let (Report { roster, settings, player, .. }, window) = (report, ui.canvas.area());
    let card =
        Area::new(((window.width - 720) / 2, ((window.height - 440) / 2 - 30).max(0)), (720, 440));
    let (left, right, top) = (card.x + 2 * PAD_PX, card.x + 400, card.y + 110);
    ui.card(card);
    ui.canvas.text((left, card.y + 22), LARGE, "Lobby", GOLD);
    let hint = format!(
        "The match starts when all are ready. It takes {} to {} players.",
        settings.min_players, settings.max_players
    );
    ui.canvas.text((left, card.y + 56), PLAIN, &hint, FAINT);
    ui.canvas.fill(Area::new((left, card.y + 84), (card.width - 4 * PAD_PX, 1)), EDGE);

    let mut members: Vec<_> = roster.members.iter().collect();
    members.sort_by_key(|it| roster.members.len() > ROWS && Some(it.id) != *player);
    for (y, member) in (top..).step_by(ROW_PX as usize).zip(&members).take(ROWS) {
        ui.canvas.fill(Area::new((left, y), (12, 12)), player_colour(member.id));
        let marks = [
            (Some(member.id) == *player, " (you)"),
            (member.is_bot, " (bot)"),
            (roster.leader == Some(member.id), " (leader)"),
        ];
        let marks: String =
            marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect();
        ui.canvas.text(
            (left + 22, y),
            PLAIN,
            &(cut(&name_in(roster, member.id), 14) + &*marks),
            PAPER,
        );
        let (word, colour) = match (member.is_connected, member.ready) {
            (false, _) => ("dropped", FAINT),
            (_, false) => ("not ready", FAINT),
            (_, true) => ("READY", WELL),
        };
        ui.canvas.text((right - 40 - PLAIN.width(word), y), PLAIN, word, colour);
    }
    if let Some(more @ 1..) = members.len().checked_sub(ROWS) {
        ui.canvas.text(
            (left, top + ROWS as i32 * ROW_PX),
            PLAIN,
            &format!("and {more} more"),
            FAINT,
        );
    }

    let leads = player.is_some() && roster.leader == *player;
    for (y, (key, label, values)) in (top..).step_by(ROW_PX as usize).zip(SETTINGS) {
        let now = settings.get(key).unwrap_or_default();
        ui.canvas.text((right, y), PLAIN, label, FAINT);
        ui.canvas.centred((right + 218, y), PLAIN, &now, PAPER);
        for ((x, sign), value) in [(140, "-"), (272, "+")].into_iter().zip(neighbours(values, &now))
        {
            if let Some(value) = value.filter(|_| leads) {
                let command = Command::Set((key.into(), value.into()).into());
                ui.button(Area::new((right + x, y - 5), (24, 22)), sign, Action::Send(command));
            }
        }
    }
    let hint =
        if leads { "You lead, and can change these." } else { "The leader can change these." };
    ui.canvas.text((right, top + 7 * ROW_PX + 6), PLAIN, hint, FAINT);
    if let Some(me) = player.and_then(|me| roster.member(me)) {
        let area = Area::new((card.x + (card.width - 240) / 2, card.bottom() - 58), (240, 38));
        ui.button(
            area,
            if me.ready { "Not ready  (R)" } else { "Ready  (R)" },
            Action::Press(Key::R),
        );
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
