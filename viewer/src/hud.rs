//! What is drawn over the world: the panels, the log, the line being typed and the status bar.

use mordant_client::Status;
use mordant_sim::{Panel, PanelKind};

use crate::art::{INK, PAPER, PLAYERS, VOID};
use crate::canvas::{Canvas, LETTER, text_width};
use crate::controls::MENU_PAGE;
use crate::scene::Scene;

const FAINT: u32 = 0x9AA0B0;
const LINE_PX: i32 = LETTER.1 + 5;
const PAD_PX: i32 = 10;
const BAR_PX: i32 = LETTER.1 + 12;

/// A label or value in a panel is cut here.
const CELL_CHARS: usize = 40;

pub(crate) fn draw(canvas: &mut Canvas, scene: &Scene) {
    let (width, height) = Canvas::size(canvas);
    for (kind, panel) in &scene.panels {
        let table = Table::of(*kind, panel, scene.menu_page);
        let (across, down) = table.size();
        table.draw(
            canvas,
            match kind {
                PanelKind::Scores => (width - across - PAD_PX, PAD_PX),
                PanelKind::Menu => {
                    ((width - across) / 2, (height / 2 - down - scene.tile_px * 2).max(PAD_PX))
                }
                _ => (PAD_PX, PAD_PX),
            },
        );
    }
    log(canvas, scene);

    canvas.tint((0, height - BAR_PX), (width, BAR_PX), VOID, 230);
    let y = height - BAR_PX + 6;
    if let Some(line) = &scene.typing {
        let skipped = line.chars().count().saturating_sub((width / LETTER.0 - 4).max(0) as usize);
        canvas.text(
            (PAD_PX, y),
            &format!("{}_", line.chars().skip(skipped).collect::<String>()),
            PAPER,
        );
    } else {
        let own = |me: &mordant_client::Seen| {
            format!("{}, {}   hp {}/{}", me.pos.x, me.pos.y, me.hp, me.max_hp)
        };
        let own = scene.me().map_or("no unit".into(), own);
        let keys = "arrows/WASD walk  Shift turn  E use  Space attack  1-9 actions  Enter/T chat  Esc quit";
        canvas.text((PAD_PX, y), &own, PAPER);
        canvas.text(
            ((width - text_width(keys) - PAD_PX).max(text_width(&own) + 3 * PAD_PX), y),
            keys,
            FAINT,
        );
    }

    let trouble = match &scene.status {
        Status::Ended(why) if scene.is_reconnecting => format!("{why}: reconnecting"),
        Status::Ended(why) => why.to_string(),
        _ if scene.is_reconnecting => "reconnecting".into(),
        _ if scene.is_waiting => "the server is not answering".into(),
        _ => return,
    };
    canvas.tint((0, 0), (width, height), VOID, 150);
    canvas.fill((0, height / 3 - 24), (width, 48 + LETTER.1), INK);
    canvas.text(((width - text_width(&trouble)).max(0) / 2, height / 3), &trouble, PAPER);
}

/// The newest lines are at the bottom, and long ones go on below.
fn log(canvas: &mut Canvas, scene: &Scene) {
    let (width, height) = Canvas::size(canvas);
    let per_row = ((width - 2 * PAD_PX) / LETTER.0).max(1) as usize;
    let mut y = height - BAR_PX - 6;
    for line in scene.log.iter().rev() {
        for row in textwrap::wrap(&line.text, per_row).into_iter().rev() {
            y -= LINE_PX;
            canvas.tint((PAD_PX - 4, y - 2), (text_width(&row) + 8, LINE_PX), VOID, 190);
            canvas.text((PAD_PX, y), &row, if line.is_chat { PAPER } else { PLAYERS[3] });
        }
    }
}

/// Rows of a label, a value and their colour.
struct Table(Vec<(String, String, u32)>);

impl Table {
    fn of(kind: PanelKind, panel: &Panel, menu_page: usize) -> Self {
        let cut = |text: &str| text.chars().take(CELL_CHARS).collect::<String>();
        let plain = |text: &str, colour| (cut(text), String::new(), colour);
        let mut rows =
            Vec::from_iter((!panel.title.is_empty()).then(|| plain(&panel.title, PLAYERS[3])));
        if kind != PanelKind::Menu {
            rows.extend(panel.rows.iter().map(|(label, value)| (cut(label), cut(value), PAPER)));
            return Self(rows);
        }
        let page = panel.rows.chunks(MENU_PAGE).nth(menu_page).unwrap_or_default();
        rows.extend(
            (1..)
                .zip(page)
                .map(|(key, row)| (format!("{key}  {}", cut(&row.0)), cut(&row.1), PAPER)),
        );
        let is_long = panel.rows.len() > MENU_PAGE;
        rows.push(plain(if is_long { "0  more   Esc closes" } else { "Esc closes" }, FAINT));
        Self(rows)
    }

    fn size(&self) -> (i32, i32) {
        let widths = self.0.iter().map(|(label, value, _)| text_width(label) + text_width(value));
        (
            widths.max().unwrap_or(0) + 3 * LETTER.0 + 2 * PAD_PX,
            self.0.len() as i32 * LINE_PX + 2 * PAD_PX - 4,
        )
    }

    fn draw(&self, canvas: &mut Canvas, (x, y): (i32, i32)) {
        let (across, down) = self.size();
        canvas.fill((x - 1, y - 1), (across + 2, down + 2), 0x4A5060);
        canvas.fill((x, y), (across, down), INK);
        for (row, (label, value, colour)) in (0..).zip(&self.0) {
            let y = y + PAD_PX + row * LINE_PX;
            canvas.text((x + PAD_PX, y), label, *colour);
            canvas.text((x + across - PAD_PX - text_width(value), y), value, *colour);
        }
    }
}
