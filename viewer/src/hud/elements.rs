//! The script's buttons, banners, countdowns and prompt.

use super::widgets::{Action, FAINT, GOLD, LINE_PX, PAD_PX, Row, Table, Ui, cut};
use crate::gfx::canvas::{Area, LARGE, PLAIN};
use crate::gfx::palette::{HURT, INK, PAPER, VOID};
use crate::screen::{Element, Screen};

const BUTTON_PX: i32 = 32;

/// As the help and the button itself name it.
pub(super) fn key_of(button: &Element) -> String {
    match button.fields.text("key") {
        Some("space") => "Space".into(),
        key => key.unwrap_or_default().to_uppercase(),
    }
}

/// In rows from the bottom left, as far as `width`. Gives the top of them.
pub(super) fn buttons(ui: &mut Ui<'_>, screen: &Screen, width: i32, floor: i32) -> i32 {
    let (mut x, mut top) = (width, floor);
    for it in screen.all("button") {
        let (icon, label) =
            (it.fields.get("icon"), cut(it.fields.text("label").unwrap_or_default(), 24));
        let (key, indent) = (key_of(it), if icon.is_some() { 34 } else { PAD_PX });
        let size = (indent + PLAIN.width(&label) + PLAIN.width(&key) + 2 * PAD_PX, BUTTON_PX);
        if x + size.0 > width {
            (x, top) = (PAD_PX, top - BUTTON_PX - 6);
        }
        let (area, command) = (Area::new((x, top), size), it.fields.command(&it.name));
        let colour = if command.is_some() { PAPER } else { FAINT };
        ui.button(area, "", command.map_or(Action::Nothing, Action::Send));
        icon.into_iter()
            .for_each(|it| ui.art.icon(ui.canvas, it, Area::new((x + 10, top + 8), (16, 16))));
        ui.canvas.text((x + indent, top + 10), PLAIN, &label, colour);
        ui.canvas.text((area.right() - PAD_PX - PLAIN.width(&key), top + 10), PLAIN, &key, GOLD);
        ui.canvas.tint(area, INK, 130 * u32::from(colour == FAINT));
        x += size.0 + 6;
    }
    top
}

pub(super) fn countdowns(ui: &mut Ui<'_>, screen: &Screen) {
    for (y, it) in (6..).step_by(40).zip(screen.all("countdown")) {
        let (seconds, text) =
            (it.left_ms.div_ceil(1000), cut(it.fields.text("text").unwrap_or_default(), 40));
        let time = format!("{}:{:02}", seconds / 60, seconds % 60);
        let indent = PAD_PX + if text.is_empty() { 0 } else { PLAIN.width(&text) + PAD_PX };
        let width = indent + LARGE.width(&time) + PAD_PX;
        let area = Area::new(((ui.canvas.area().width - width) / 2, y), (width, 36));
        let usual = if seconds <= 5 { HURT } else { PAPER };
        ui.canvas.tint(area, INK, 232);
        ui.canvas.text((area.x + PAD_PX, y + 12), PLAIN, &text, PAPER);
        ui.canvas.text(
            (area.x + indent, y + 5),
            LARGE,
            &time,
            it.fields.number("colour").unwrap_or(usual),
        );
    }
}

/// Clicks go through them.
pub(super) fn banners(ui: &mut Ui<'_>, screen: &Screen) {
    let Area { width, height, .. } = ui.canvas.area();
    let passing =
        screen.words.iter().filter(|it| it.sort == "banner").map(|it| (&it.cue, "banner"));
    let mut y = height / 4;
    for (fields, field) in screen.all("banner").map(|it| (&it.fields, "text")).chain(passing) {
        let wrap = |field, char_px: i32| match fields.text(field) {
            Some(text) => textwrap::wrap(text, (width / char_px - 2).max(4) as usize),
            None => Vec::new(),
        };
        let large = wrap(field, 16)
            .into_iter()
            .map(|it| (it, LARGE, fields.number("colour").unwrap_or(GOLD)));
        let lines: Vec<_> =
            large.chain(wrap("detail", 8).into_iter().map(|it| (it, PLAIN, PAPER))).collect();
        let band = lines.iter().map(|it| it.1.height() + 6).sum::<i32>() + 2 * PAD_PX;
        ui.canvas.tint(Area::new((0, y - PAD_PX - 3), (width, band)), VOID, 190);
        for (line, font, colour) in lines {
            ui.canvas.centred((width / 2, y), font, &line, colour);
            y += font.height() + 6;
        }
        y += 2 * PAD_PX + 4;
    }
}

pub(super) fn prompt(ui: &mut Ui<'_>, question: &str, line: &str) {
    let Area { width, height, .. } = ui.canvas.area();
    let rows = [format!("> {line}_"), format!("{:32}", "Enter  OK      Esc  Cancel")]
        .map(|it| Row::new(&it, ""));
    let table = Table::new(question, rows, (width - 2 * LINE_PX, i32::MAX));
    let at = ((width - table.size().0) / 2, ((height - table.size().1) / 3).max(0));
    ui.canvas.fill(Area::new(at, table.size()), INK);
    ui.table(at, &table, |_| None);
}
