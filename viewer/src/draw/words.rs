//! The script's words over units and tiles: labels, speech, and what floats up.

use mordant_sim::{Fields, UnitId};

use crate::art::Art;
use crate::camera::Camera;
use crate::gfx::canvas::{Area, Canvas, PLAIN, Point};
use crate::gfx::palette::{INK, PAPER, PLAYERS};
use crate::scene::Scene;

/// The characters in a line of a speech bubble.
const BUBBLE_CHARS: usize = 32;

/// The middle of the top of its unit or tile.
fn anchor(fields: &Fields, art: &Art, scene: &Scene, camera: Camera) -> Option<Point> {
    let unit = fields
        .number("unit")
        .and_then(|id| scene.figures.iter().find(|it| it.unit.id == UnitId(id)));
    let area = match unit {
        Some(it) => art.outline_of(&it.unit, camera.square(it.spot, it.unit.size)),
        None => {
            camera.square((fields.number::<u16>("x")?.into(), fields.number::<u16>("y")?.into()), 1)
        }
    };
    Some((area.x + area.width / 2, area.y))
        .filter(|_| area.overlaps(Area::new((0, 0), camera.window)))
}

pub(super) fn draw(canvas: &mut Canvas, art: &Art, scene: &Scene, camera: Camera, most: usize) {
    let line = PLAIN.height() + 1;
    for (figure, text) in
        scene.figures.iter().filter_map(|it| Some((it, it.unit.label.as_ref()?))).take(most)
    {
        let (area, lines) = (
            art.outline_of(&figure.unit, camera.square(figure.spot, figure.unit.size)),
            1 + i32::from(figure.unit.name.is_some() || figure.is_me),
        );
        canvas.centred((area.x + area.width / 2, area.y - lines * line), PLAIN, text, PLAYERS[3]);
    }
    let labels = scene.screen.all("label").map(|it| (&it.fields, "text", 2 * line));
    let floats = scene.screen.words.iter().filter(|it| it.sort == "float");
    let floats =
        floats.map(|it| (&it.cue, it.sort, line + (30 * it.age_ms / it.life_ms.max(1)) as i32));
    for (fields, field, lift) in labels.chain(floats) {
        if let Some(((x, y), text)) = anchor(fields, art, scene, camera).zip(fields.text(field)) {
            canvas.centred(
                (x, y - lift),
                PLAIN,
                text,
                fields.number("colour").unwrap_or(PLAYERS[3]),
            );
        }
    }
    for cue in scene.screen.words.iter().filter(|it| it.sort == "say").map(|it| &it.cue) {
        if let Some(((x, y), text)) = anchor(cue, art, scene, camera).zip(cue.text("say")) {
            bubble(canvas, (x, y - line - 2), text);
        }
    }
}

fn bubble(canvas: &mut Canvas, (x, y): Point, text: &str) {
    let lines = textwrap::wrap(text, BUBBLE_CHARS);
    let width = lines.iter().map(|it| PLAIN.width(it)).max().unwrap_or(0) + 14;
    let height = lines.len() as i32 * 15 + 8;
    let left = (x - width / 2).min(canvas.area().width - width).max(0);
    let area = Area::new((left, (y - height - 5).max(0)), (width, height));
    canvas.fill(area, INK);
    canvas.outline(area, PAPER);
    (0..5).for_each(|down| {
        canvas.fill(Area::new((x - 4 + down, area.bottom() + down), (9 - 2 * down, 1)), PAPER)
    });
    for (y, line) in (area.y + 5..).step_by(15).zip(lines) {
        canvas.text((area.x + 7, y), PLAIN, &line, PAPER);
    }
}
