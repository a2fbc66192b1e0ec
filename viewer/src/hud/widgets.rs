//! Cards, tables and buttons. Each says, as it is drawn, what a click on it does.

use minifb::Key;
use mordant_sim::{Command, Fields};

use crate::art::Art;
use crate::gfx::canvas::{Area, Canvas, LARGE, PLAIN, Point};
use crate::gfx::palette::{INK, PAPER, PLAYERS};

pub(super) const FAINT: u32 = 0x9A_A4B8;
pub(super) const EDGE: u32 = 0x46_4E62;
pub(super) const GOLD: u32 = PLAYERS[3];
pub(super) const LINE_PX: i32 = 19;
pub(super) const PAD_PX: i32 = 12;

/// A line of a table has at most so many characters, and a value is cut at so many.
const LINE_CHARS: i32 = 64;
const VALUE_CHARS: usize = 40;

const ICON_PX: i32 = 16;
const PORTRAIT_PX: i32 = 32;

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
    pub(super) art: &'a mut Art,
    pub(super) mouse: Point,
    /// Whether cards let what is under them show.
    pub(super) is_sheer: bool,
    /// The topmost is last.
    pub(super) targets: Vec<(Area, Action)>,
}

pub(super) fn cut(text: &str, chars: usize) -> String {
    match text.chars().count() > chars {
        true => text.chars().take(chars.saturating_sub(2)).chain("..".chars()).collect(),
        false => text.to_owned(),
    }
}

fn wrap(text: &str, chars: usize) -> Vec<String> {
    let lines = textwrap::wrap(text, chars.max(8)).into_iter().map(String::from);
    lines.filter(|_| !text.is_empty()).collect()
}

#[derive(Clone)]
pub(super) struct Row {
    /// The label, and then the lines that it is wrapped to.
    lines: Vec<String>,
    value: String,
    /// Its `icon`, `colour` and `disabled`.
    pub(super) style: Fields,
}

impl Row {
    pub(super) fn new(label: &str, value: &str) -> Self {
        Self { lines: vec![label.into()], value: cut(value, VALUE_CHARS), style: Fields::default() }
    }

    pub(super) fn all<T: AsRef<str>>(rows: &[(T, T)]) -> impl Iterator<Item = Self> {
        rows.iter().map(|(label, value)| Self::new(label.as_ref(), value.as_ref()))
    }
}

/// A title, perhaps with a text and a portrait, and rows of a label and a value. All but the values wrap.
pub(super) struct Table {
    /// Each line has its colour.
    head: Vec<(String, u32)>,
    extras: Fields,
    rows: Vec<Row>,
    /// The room before each label, for icons and colours.
    indent: i32,
}

impl Table {
    /// Rows that do not fit in so many pixels are counted.
    pub(super) fn new(title: &str, rows: impl IntoIterator<Item = Row>, room: Point) -> Self {
        Self::with_extras(title, Fields::default(), rows, room)
    }

    pub(super) fn with_extras(
        title: &str,
        extras: Fields,
        rows: impl IntoIterator<Item = Row>,
        (width, height): Point,
    ) -> Self {
        let (mut rows, chars) =
            (Vec::from_iter(rows), (width / 8 - 9).clamp(8, LINE_CHARS) as usize);
        for row in rows
            .iter_mut()
            .filter(|it| it.lines[0].chars().count() + it.value.chars().count() > chars)
        {
            row.lines = wrap(&row.lines[0], chars.saturating_sub(row.value.chars().count()));
            row.lines.resize(row.lines.len().max(1), String::new());
        }
        let mut room = (height / LINE_PX - 3).max(1);
        let fitting = rows.iter().take_while(|it| {
            room -= it.lines.len() as i32;
            room >= 0
        });
        let fitting = fitting.count().max(1);
        if rows.len() > fitting + 1 {
            let more = rows.drain(fitting..).len();
            rows.push(Row::new(&format!("and {more} more"), ""));
        }
        let parts = [(title, GOLD), (extras.text("text").unwrap_or_default(), PAPER)];
        let head = parts
            .into_iter()
            .flat_map(|(text, colour)| wrap(text, chars).into_iter().map(move |it| (it, colour)));
        let has = |field| rows.iter().any(|it| it.style.get(field).is_some());
        let indent = ["icon", "colour"].map(|it| i32::from(has(it)) * (ICON_PX + 4)).iter().sum();
        Self { head: head.collect(), extras, rows, indent }
    }

    fn portrait_px(&self) -> i32 {
        self.extras.get("icon").map_or(0, |_| PORTRAIT_PX + 8)
    }

    fn head_px(&self) -> i32 {
        let lines = if self.head.is_empty() { 0 } else { self.head.len() as i32 * LINE_PX + 4 };
        PAD_PX + lines.max(self.portrait_px())
    }

    pub(super) fn size(&self) -> Point {
        let lines =
            self.rows.iter().flat_map(|row| row.lines.iter().map(move |it| (it, &row.value)));
        let widths = lines
            .clone()
            .map(|(label, value)| self.indent + PLAIN.width(label) + PLAIN.width(value) + 24);
        let width =
            widths.chain(self.head.iter().map(|it| self.portrait_px() + PLAIN.width(&it.0))).max();
        (
            width.unwrap_or(0) + 2 * PAD_PX,
            self.head_px() + lines.count() as i32 * LINE_PX + PAD_PX - 6,
        )
    }
}

impl Ui<'_> {
    pub(super) fn card(&mut self, area: Area) {
        self.canvas.tint(area, INK, if self.is_sheer { 110 } else { 232 });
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
        let (left, top) = (area.x + PAD_PX, area.y + PAD_PX);
        if let Some(icon) = table.extras.get("icon") {
            self.art.icon(self.canvas, icon, Area::new((left, top), (PORTRAIT_PX, PORTRAIT_PX)));
        }
        for (y, (line, colour)) in (top..).step_by(LINE_PX as usize).zip(&table.head) {
            self.canvas.text((left + table.portrait_px(), y), PLAIN, line, *colour);
        }
        let mut y = area.y + table.head_px();
        for (number, Row { lines, value, style }) in table.rows.iter().enumerate() {
            let row =
                Area::new((area.x + 4, y - 3), (area.width - 8, lines.len() as i32 * LINE_PX));
            if let Some(action) = action(number).filter(|_| !style.flag("disabled")) {
                self.canvas.tint(row, PAPER, 40 * u32::from(row.contains(self.mouse)));
                self.targets.push((row, action));
            }
            if let Some(colour) = style.number("colour") {
                self.canvas.fill(Area::new((left + table.indent - 18, y), (12, 12)), colour);
            }
            if let Some(icon) = style.get("icon") {
                self.art.icon(self.canvas, icon, Area::new((left, y - 2), (ICON_PX, ICON_PX)));
            }
            let [of_label, of_value] = match style.flag("disabled") {
                true => [0x6A_7694; 2],
                false => [if value.is_empty() { PAPER } else { 0xC4_CBD8 }, PAPER],
            };
            self.canvas.text(
                (area.right() - PAD_PX - PLAIN.width(value), y),
                PLAIN,
                value,
                of_value,
            );
            for line in lines {
                self.canvas.text((left + table.indent, y), PLAIN, line, of_label);
                y += LINE_PX;
            }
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
