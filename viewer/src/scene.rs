//! A copy of all that one frame shows. It is taken quickly, so that drawing holds no lock.

use std::collections::{BTreeMap, VecDeque};

use mordant_client::{Client, Seen, Status};
use mordant_sim::{Channel, Message, Panel, PanelKind, Pos, Rect, Tile, UnitId, ViewRange};

use crate::art::DOTS;
use crate::controls::Controls;

/// How many lines of the log show, and for how long each.
const LOG_LINES: usize = 8;
const LOG_MS: u64 = 12_000;

/// A unit that has further than this to go was teleported, and does not glide.
const GLIDE_TILES: f32 = 2.5;

/// A place in tiles, between whole ones while something is moving.
pub(crate) type Spot = (f32, f32);

/// A notice or a chat line.
#[derive(Clone)]
pub(crate) struct Line {
    pub(crate) text: String,
    pub(crate) is_chat: bool,
    at_ms: u64,
}

/// What lasts from one frame to the next.
#[derive(Default)]
pub(crate) struct Memory {
    log: VecDeque<Line>,
    /// Where each unit is drawn, on its way to where it is.
    spots: BTreeMap<UnitId, Spot>,
    camera: Spot,
    last_ms: u64,
}

impl Memory {
    fn take_messages(&mut self, client: &mut Client, at_ms: u64) {
        while let Some(message) = client.poll_message() {
            let (text, is_chat) = match message {
                Message::Notice(text) => (text.to_string(), false),
                Message::Chat { from, name, channel, text } => {
                    let name =
                        if name.is_empty() { format!("Player {from}") } else { name.to_string() };
                    (
                        format!(
                            "{name}{}: {text}",
                            if channel == Channel::ALL { " (to all)" } else { "" }
                        ),
                        true,
                    )
                }
                _ => continue,
            };
            self.log.push_back(Line { text, is_chat, at_ms });
        }
        self.log.drain(..self.log.len().saturating_sub(LOG_LINES));
        self.log.retain(|line| at_ms < line.at_ms + LOG_MS);
    }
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
    pub(crate) is_waiting: bool,
    pub(crate) is_reconnecting: bool,
    pub(crate) panels: Vec<(PanelKind, Panel)>,
    pub(crate) menu_page: usize,
    pub(crate) log: Vec<Line>,
    pub(crate) typing: Option<String>,
}

impl Scene {
    pub(crate) fn of(
        client: &mut Client,
        controls: &Controls,
        memory: &mut Memory,
        now_ms: u64,
        size: (usize, usize),
    ) -> Self {
        memory.take_messages(client, now_ms);
        let (view, me) = (client.view(), client.me());
        let settings = view.settings();
        let elapsed_ms = (now_ms - std::mem::replace(&mut memory.last_ms, now_ms)) as f32;
        let mut figures: Vec<_> = (view.units())
            .map(|unit| {
                let predicted = me.as_ref().filter(|me| me.id == unit.id);
                let (unit, is_me) = (predicted.unwrap_or(unit).clone(), predicted.is_some());
                let step_ms = if unit.step_ms == 0 { settings.step_ms } else { unit.step_ms };
                let from = memory.spots.get(&unit.id).copied();
                Figure {
                    spot: glide(from, unit.pos, elapsed_ms / step_ms.min(300) as f32),
                    unit,
                    is_me,
                }
            })
            .collect();
        figures.sort_by_key(|it| (it.unit.solid, std::cmp::Reverse(it.unit.pos.y)));
        memory.spots = figures.iter().map(|it| (it.unit.id, it.spot)).collect();
        if let Some(Figure { spot: (x, y), unit, .. }) = figures.iter().find(|it| it.is_me) {
            let half = f32::from(unit.size) / 2.0;
            memory.camera = (x + half, y + half);
        }

        let across = match settings.view_range {
            ViewRange::Tiles(range) => 2 * i32::from(range) + 3,
            ViewRange::All => 31,
        };
        let tile_px = (size.0.min(size.1) as i32 / across / DOTS).clamp(2, 8) * DOTS;
        let reach = (size.0.max(size.1) as i32 / tile_px / 2 + 2) as u16;
        let middle = Pos::new(memory.camera.0 as u16, memory.camera.1 as u16);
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
            is_waiting: client.is_waiting_for_host(),
            is_reconnecting: client.is_reconnecting(),
            panels: PanelKind::ALL
                .iter()
                .filter_map(|kind| Some((*kind, view.panel(*kind)?.clone())))
                .collect(),
            menu_page: controls.menu_page,
            log: memory.log.iter().cloned().collect(),
            typing: controls.typing(),
            camera: memory.camera,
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
