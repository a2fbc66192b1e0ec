//! A copy of all that one frame shows. It is taken quickly, so that drawing holds no lock.

use std::collections::BTreeMap;

use mordant_client::{Client, Seen, Status};
use mordant_sim::{Pos, Rect, Tile, UnitId, ViewRange};

/// The art is drawn on a grid of this many dots to a tile.
pub(crate) const DOTS: i32 = 8;

/// A unit that has further than this to go was teleported, and does not glide.
const GLIDE_TILES: f32 = 2.5;

/// A place in tiles, between whole ones while something is moving.
pub(crate) type Spot = (f32, f32);

/// Where each unit is drawn, on its way to where it is.
#[derive(Default)]
pub(crate) struct Motion {
    spots: BTreeMap<UnitId, Spot>,
    camera: Spot,
    last_ms: u64,
}

pub(crate) struct Figure {
    pub(crate) unit: Seen,
    pub(crate) spot: Spot,
    pub(crate) is_me: bool,
}

pub(crate) struct Scene {
    pub(crate) status: Status,
    /// The place in the middle of the window.
    pub(crate) camera: Spot,
    pub(crate) tile_px: i32,
    /// The known tiles in the window, each with whether it is in sight.
    pub(crate) tiles: Vec<(Pos, Tile, bool)>,
    /// In the order in which they are drawn.
    pub(crate) figures: Vec<Figure>,
}

impl Scene {
    pub(crate) fn of(
        client: &Client,
        motion: &mut Motion,
        now_ms: u64,
        size: (usize, usize),
    ) -> Self {
        let (view, me) = (client.view(), client.me());
        let settings = view.settings();
        let elapsed_ms = (now_ms - std::mem::replace(&mut motion.last_ms, now_ms)) as f32;
        let mut figures: Vec<_> = (view.units())
            .map(|unit| {
                let predicted = me.as_ref().filter(|me| me.id == unit.id);
                let (unit, is_me) = (predicted.unwrap_or(unit).clone(), predicted.is_some());
                let step_ms = if unit.step_ms == 0 { settings.step_ms } else { unit.step_ms };
                let from = motion.spots.get(&unit.id).copied();
                Figure {
                    spot: glide(from, unit.pos, elapsed_ms / step_ms.min(300) as f32),
                    unit,
                    is_me,
                }
            })
            .collect();
        figures.sort_by_key(|it| (it.unit.solid, std::cmp::Reverse(it.unit.pos.y)));
        motion.spots = figures.iter().map(|it| (it.unit.id, it.spot)).collect();
        if let Some(Figure { spot: (x, y), unit, .. }) = figures.iter().find(|it| it.is_me) {
            let half = f32::from(unit.size) / 2.0;
            motion.camera = (x + half, y + half);
        }

        let across = match settings.view_range {
            ViewRange::Tiles(range) => 2 * i32::from(range) + 3,
            ViewRange::All => 31,
        };
        let tile_px = (size.0.min(size.1) as i32 / across / DOTS).clamp(2, 8) * DOTS;
        let reach = (size.0.max(size.1) as i32 / tile_px / 2 + 2) as u16;
        let middle = Pos::new(motion.camera.0 as u16, motion.camera.1 as u16);
        let shown = Rect::square(middle, 1).grow(reach).clip(settings.bounds());
        let windows: Vec<_> =
            (view.own_units().filter(|it| me.as_ref().is_none_or(|me| me.id != it.id)))
                .chain(&me)
                .map(|unit| settings.view_range.around(unit.footprint()))
                .filter(|window| window.overlaps(shown))
                .collect();
        let in_sight = |pos| {
            settings.view_range == ViewRange::All || windows.iter().any(|it| it.contains(pos))
        };
        Self {
            status: client.status().clone(),
            camera: motion.camera,
            tile_px,
            tiles: shown
                .tiles()
                .filter_map(|pos| Some((pos, view.tile(pos)?, in_sight(pos))))
                .collect(),
            figures,
        }
    }

    pub(crate) fn me(&self) -> Option<&Seen> {
        self.figures.iter().find(|it| it.is_me).map(|it| &it.unit)
    }
}

/// Goes up to `tiles` toward a tile, and faster when it has fallen behind.
fn glide(from: Option<Spot>, to: Pos, tiles: f32) -> Spot {
    let to = (f32::from(to.x), f32::from(to.y));
    let Some((x, y)) = from else { return to };
    let left = (to.0 - x).abs() + (to.1 - y).abs();
    let stride = tiles * left.max(1.0);
    if left > GLIDE_TILES || left <= stride {
        return to;
    }
    (x + (to.0 - x) * stride / left, y + (to.1 - y) * stride / left)
}
