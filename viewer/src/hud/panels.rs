//! The script's scores, status and menu, and the tables that the player has asked for.

use minifb::Key;
use mordant_sim::{Command, Panel, PanelKind, Stage};

use super::widgets::{Action, PAD_PX, Row, Table, Ui};
use crate::gfx::canvas::Area;
use crate::gfx::palette::INK;
use crate::play::MENU_PAGE;
use crate::report::{Report, Rows};

/// In a narrower window, scores and status would cover a lobby's card.
const ROOMY_PX: i32 = 1100;

fn rows_of(panel: &Panel) -> impl Iterator<Item = Row> {
    Row::all(&panel.rows).enumerate().map(|(number, mut row)| {
        row.style = panel.style(number);
        row
    })
}

pub(super) fn draw<'a>(
    ui: &mut Ui<'_>,
    report: &Report,
    others: impl Iterator<Item = (&'a str, &'a Rows)>,
    (menu_page, is_flipped): (usize, bool),
    floor: i32,
) {
    let (width, stage, mut left_y) = (ui.canvas.area().width, report.roster.stage, PAD_PX);
    let mut on_the_left = |ui: &mut Ui<'_>, table: Table| {
        left_y = ui.table((PAD_PX, left_y), &table, |_| None).bottom() + PAD_PX / 2;
    };
    let are_hidden = (stage == Stage::Lobby && width < ROOMY_PX) != is_flipped;
    for (kind, panel) in &report.panels {
        let table = |height| Table::new(&panel.title, rows_of(panel), (width / 2, height));
        match kind {
            PanelKind::Menu => menu(ui, panel, menu_page, floor, stage),
            _ if are_hidden => {}
            PanelKind::Scores => {
                let table = table(floor - 200);
                ui.table((width - table.size().0 - PAD_PX, PAD_PX), &table, |_| None);
            }
            _ => on_the_left(ui, table(floor / 2)),
        }
    }
    others.for_each(|(title, rows)| {
        on_the_left(ui, Table::new(title, Row::all(rows), (width, floor * 2 / 3)))
    });
}

fn menu(ui: &mut Ui<'_>, panel: &Panel, page: usize, floor: i32, stage: Stage) {
    let choose = |row| Action::Send(Command::Choose((*panel.name).into(), row));
    let row = |(number, (label, value)): (usize, &(_, std::sync::Arc<str>))| {
        let mut row = Row::new(&format!("{}  {label}", number % MENU_PAGE + 1), value);
        row.style = panel.style(number);
        (row, choose(Some(number as u8)))
    };
    let shown = panel.rows.iter().enumerate().skip(page * MENU_PAGE).take(MENU_PAGE);
    let mut rows: Vec<_> = shown.map(row).collect();
    rows.extend(
        (panel.rows.len() > MENU_PAGE).then(|| (Row::new("0  More", ""), Action::Press(Key::Key0))),
    );
    rows.push((Row::new("Esc  Close", ""), choose(None)));
    let room = (ui.canvas.area().width, i32::MAX);
    let table = Table::with_extras(
        &panel.title,
        panel.extras.clone(),
        rows.iter().map(|it| it.0.clone()),
        room,
    );
    // In a lobby it keeps off the leader's buttons, or a double click would kick someone.
    let (middle, (width, height)) = (room.0 / 2, table.size());
    let x = if stage == Stage::Lobby { middle - 60 - width } else { middle - width / 2 };
    let at = (x.max(0), (floor / 2 - height - 70).max(PAD_PX));
    ui.canvas.fill(Area::new(at, (width, height)), INK);
    ui.table(at, &table, |row| Some(rows[row].1.clone()));
}
