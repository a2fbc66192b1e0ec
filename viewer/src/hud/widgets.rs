//! Cards, tables and buttons. Each says, as it is drawn, what a click on it does.

use minifb::Key;
use mordant_sim::Command;

use crate::gfx::canvas::{Area, Canvas, LARGE, PLAIN, Point};
use crate::gfx::palette::{INK, PAPER, PLAYERS};

pub(super) const FAINT: u32 = 0x9A_A4B8;
pub(super) const EDGE: u32 = 0x46_4E62;
pub(super) const GOLD: u32 = PLAYERS[3];
pub(super) const LINE_PX: i32 = 19;
pub(super) const PAD_PX: i32 = 12;

/// A label or value in a table is cut here.
const CELL_CHARS: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    /// The click only must not reach the world.
    Nothing,
    Press(Key),
    Type(char),
    Send(Command),
    Minimap,
    Timeline,
}

pub(super) struct Ui<'a> {
    pub(super) canvas: &'a mut Canvas,
    pub(super) mouse: Point,
    /// The topmost is last.
    pub(super) targets: Vec<(Area, Action)>,
}

pub(super) fn cut(text: &str, chars: usize) -> String {
    match text.chars().count() > chars {
        true => text.chars().take(chars.saturating_sub(2)).chain("..".chars()).collect(),
        false => text.to_owned(),
    }
}

/// A title, and rows of a label and a value.
pub(super) struct Table {
    title: String,
    rows: Vec<(String, String)>,
}

impl Table {
    /// Rows that a window of this height has no room for are counted.
    pub(super) fn new(
        title: &str,
        rows: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
        height: i32,
    ) -> Self {
        let cell = |text: &str| cut(text, CELL_CHARS);
        let mut rows: Vec<_> =
            rows.into_iter().map(|(a, b)| (cell(a.as_ref()), cell(b.as_ref()))).collect();
        let room = (height / LINE_PX - 3).max(1) as usize;
        if rows.len() > room + 1 {
            let more = rows.drain(room..).len();
            rows.push((format!("and {more} more"), String::new()));
        }
        Self { title: cell(title), rows }
    }

    fn head_px(&self) -> i32 {
        PAD_PX + if self.title.is_empty() { 0 } else { LINE_PX + 4 }
    }

    pub(super) fn size(&self) -> Point {
        let widths =
            self.rows.iter().map(|(label, value)| PLAIN.width(label) + PLAIN.width(value) + 24);
        let width = widths.fold(PLAIN.width(&self.title), i32::max);
        (width + 2 * PAD_PX, self.head_px() + self.rows.len() as i32 * LINE_PX + PAD_PX - 6)
    }
}

impl Ui<'_> {
    pub(super) fn card(&mut self, area: Area) {
        self.canvas.tint(area, INK, 232);
        self.canvas.outline(area, EDGE);
        self.targets.push((area, Action::Nothing));
    }

    pub(super) fn button(&mut self, area: Area, label: &str, action: Action) {
        self.canvas.fill(area, if area.contains(self.mouse) { 0x5A_6682 } else { 0x34_3C50 });
        self.canvas.outline(area, 0x6A_7694);
        self.canvas.centred(
            (area.x + area.width / 2, area.y + (area.height - 12) / 2),
            PLAIN,
            label,
            PAPER,
        );
        self.targets.push((area, action));
    }

    /// Each row does what `action` gives for its number, if anything. Gives the room that it took.
    pub(super) fn table(
        &mut self,
        at: Point,
        table: &Table,
        action: impl Fn(usize) -> Option<Action>,
    ) -> Area {
        let area = Area::new(at, table.size());
        self.card(area);
        self.canvas.text((area.x + PAD_PX, area.y + PAD_PX), PLAIN, &table.title, GOLD);
        for (number, (label, value)) in table.rows.iter().enumerate() {
            let y = area.y + table.head_px() + number as i32 * LINE_PX;
            let row = Area::new((area.x + 4, y - 3), (area.width - 8, LINE_PX));
            if let Some(action) = action(number) {
                self.canvas.tint(row, PAPER, 40 * u32::from(row.contains(self.mouse)));
                self.targets.push((row, action));
            }
            self.canvas.text(
                (area.x + PAD_PX, y),
                PLAIN,
                label,
                if value.is_empty() { PAPER } else { 0xC4_CBD8 },
            );
            self.canvas.text((area.right() - PAD_PX - PLAIN.width(value), y), PLAIN, value, PAPER);
        }
        area
    }
}

pub(super) fn banner(ui: &mut Ui<'_>, title: &str, text: &str, colour: u32) {
    let Area { width, height, .. } = ui.canvas.area();
    let lines = textwrap::wrap(text, (width / 8 - 8).clamp(10, 90) as usize);
    let band = Area::new((-1, height / 5), (width + 2, 74 + lines.len() as i32 * LINE_PX));
    ui.card(band);
    ui.canvas.centred((width / 2, band.y + 18), LARGE, title, colour);
    for (y, line) in (band.y + 56..).step_by(LINE_PX as usize).zip(lines) {
        ui.canvas.centred((width / 2, y), PLAIN, &line, PAPER);
    }
}
