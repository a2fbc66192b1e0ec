//! A copy of the part of the world that one frame shows. It is taken quickly, so that drawing holds
//! no lock.

use std::collections::{BTreeSet, VecDeque};

use mordant_client::{Event, Seen, View};
use mordant_sim::{Channel, ChunkPos, Command, Message, Pos, Rect, Refusal, Tile, UnitId};
use rustc_hash::FxHashMap;

use crate::art::{Art, colour_of};
use crate::camera::{Camera, Spot};
use crate::gfx::palette::{VOID, blend, dimmed};
use crate::screen::Screen;
use crate::sight::Fog;

/// How many lines of the log show, and for how long each.
const LOG_LINES: usize = 8;
const LOG_MS: u64 = 12_000;

/// How long a hit shows.
pub(crate) const HIT_MS: u64 = 700;

/// The minimap's longer side in pixels, and how often it is made again.
const MINIMAP_PX: i32 = 160;
const MINIMAP_MS: u64 = 200;

/// A notice or a chat line.
#[derive(Clone)]
pub(crate) struct Line {
    pub(crate) text: String,
    pub(crate) is_chat: bool,
    at_ms: u64,
}

#[derive(Clone)]
pub(crate) struct Figure {
    pub(crate) unit: Seen,
    /// Where it is drawn, on its way to where it is.
    pub(crate) spot: Spot,
    /// The last change to its hit points, and how long ago that was.
    pub(crate) hit: Option<(i64, u64)>,
    pub(crate) is_me: bool,
    pub(crate) is_selected: bool,
}

#[derive(Default)]
pub(crate) struct Minimap {
    pub(crate) size: (i32, i32),
    /// From the top row down.
    pub(crate) pixels: Vec<u32>,
    due_ms: u64,
}

#[derive(Default)]
pub(crate) struct Scene {
    pub(crate) bounds: Rect,
    /// The tiles in the window, row by row, each with whether it is in sight.
    pub(crate) shown: Rect,
    tiles: Vec<Option<Tile>>,
    lit: Vec<bool>,
    /// In the order in which they are drawn.
    pub(crate) figures: Vec<Figure>,
    /// Buildings that are out of sight, as they were last seen.
    pub(crate) remembered: Vec<Seen>,
    /// Units that have just died, with their size and how long ago.
    pub(crate) fallen: Vec<(Spot, u8, u64)>,
    pub(crate) log: VecDeque<Line>,
    pub(crate) minimap: Minimap,
    pub(crate) screen: Screen,
    /// By unit, the last change to its hit points and how long ago.
    hits: FxHashMap<UnitId, (i64, u64)>,
    fog: Fog,
    last_ms: u64,
}

impl Scene {
    /// Forgets all of the world, as another has taken its place. What was said stays.
    pub(crate) fn clear(&mut self) {
        *self = Self {
            log: std::mem::take(&mut self.log),
            screen: std::mem::take(&mut self.screen),
            last_ms: self.last_ms,
            ..Self::default()
        };
    }

    pub(crate) fn hear(&mut self, message: Message, at_ms: u64) {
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
            Message::Cue(cue) => return self.screen.hear(&cue),
            _ => return,
        };
        self.log.drain(..self.log.len().saturating_sub(LOG_LINES - 1));
        self.log.push_back(Line { text, is_chat, at_ms });
    }

    /// Starts what shows for a while after an event.
    pub(crate) fn handle(&mut self, event: Event, now_ms: u64) {
        match event {
            Event::Reset => (self.hits, self.fallen) = Default::default(),
            Event::Changed { before, after } if before.hp != after.hp => {
                self.hits.insert(after.id, (i64::from(after.hp) - i64::from(before.hp), 0));
            }
            Event::Hit { unit, amount, .. } => _ = self.hits.insert(unit, (-i64::from(amount), 0)),
            Event::Left { unit, died: true } => {
                self.fallen.push(((unit.pos.x.into(), unit.pos.y.into()), unit.size, 0))
            }
            // The host sends a notice of those two.
            Event::Refused(Command::Order(_), why)
                if !matches!(why, Refusal::HookFailed | Refusal::TooManyWaiting) =>
            {
                self.hear(Message::Notice(format!("no order was given: {why}").into()), now_ms)
            }
            _ => {}
        }
    }

    /// Has what passes grow older.
    pub(crate) fn age(&mut self, elapsed_ms: u64, now_ms: u64) {
        self.last_ms = now_ms;
        self.screen.age(elapsed_ms);
        self.hits.values_mut().for_each(|(_, age_ms)| *age_ms += elapsed_ms);
        self.hits.retain(|_, (_, age_ms)| *age_ms < HIT_MS);
        self.fallen.iter_mut().for_each(|(.., age_ms)| *age_ms += elapsed_ms);
        self.fallen.retain(|(.., age_ms)| *age_ms < HIT_MS / 2);
        self.log.retain(|line| now_ms < line.at_ms + LOG_MS);
    }

    /// `me` is the player's own unit, as it is predicted.
    pub(crate) fn take_units(
        &mut self,
        view: &View,
        me: Option<&Seen>,
        selection: &BTreeSet<UnitId>,
    ) {
        let reach = self.shown.grow(8);
        let figure = |unit: &Seen| {
            let predicted = me.filter(|me| me.id == unit.id);
            let unit = predicted.or(reach.contains(unit.pos).then_some(unit))?.clone();
            let (spot, hit) = (view.place(unit.id)?.into(), self.hits.get(&unit.id).copied());
            let (is_me, is_selected) = (predicted.is_some(), selection.contains(&unit.id));
            Some(Figure { unit, spot, hit, is_me, is_selected })
        };
        self.figures = view.units().filter_map(figure).collect();
        self.figures.sort_by_cached_key(|Figure { unit, .. }| {
            (self.screen.layer_of(unit.kind), unit.solid, std::cmp::Reverse(unit.pos.y))
        });
    }

    pub(crate) fn take_ground(
        &mut self,
        view: &View,
        me: Option<&Seen>,
        sees_all: bool,
        camera: Camera,
        art: &mut Art,
    ) {
        self.bounds = view.settings().bounds();
        self.shown = camera
            .shown(self.bounds)
            .grow(art.ground().map_or(0, |it| it.overhang))
            .clip(self.bounds);
        self.fog.update(view, me, sees_all);
        let (shown, sight) = (self.shown, self.fog.lit.as_deref());
        let remembered = self.fog.remembered(view).filter(|it| it.footprint().overlaps(shown));
        self.remembered = remembered.cloned().collect();
        let count = usize::from(shown.width()) * usize::from(shown.height());
        (self.tiles, self.lit) = (vec![None; count], vec![sight.is_none(); count]);
        for (at, chunk) in ChunkPos::covering(shown).filter_map(|at| Some((at, view.chunk(at)?))) {
            at.area()
                .clip(shown)
                .tiles()
                .for_each(|pos| self.tiles[place_in(shown, pos)] = Some(chunk.get(pos)));
        }
        for window in
            sight.into_iter().flatten().map(|it| it.clip(shown)).filter(|it| !it.is_empty())
        {
            for y in window.min.y..window.end.y {
                self.lit[place_in(shown, Pos::new(window.min.x, y))..][..window.width().into()]
                    .fill(true);
            }
        }
        if self.last_ms >= self.minimap.due_ms {
            self.minimap = Minimap::of(view, &self.fog, art, self.last_ms + MINIMAP_MS);
        }
    }

    /// A tile in the window, if it is known, and whether it is in sight.
    #[inline]
    pub(crate) fn tile(&self, pos: Pos) -> Option<(Tile, bool)> {
        let place = self.shown.contains(pos).then(|| place_in(self.shown, pos))?;
        Some((self.tiles[place]?, self.lit[place]))
    }

    pub(crate) fn me(&self) -> Option<&Figure> {
        self.figures.iter().find(|it| it.is_me)
    }
}

#[inline]
fn place_in(area: Rect, pos: Pos) -> usize {
    usize::from(pos.y - area.min.y) * usize::from(area.width()) + usize::from(pos.x - area.min.x)
}

impl Minimap {
    fn of(view: &View, fog: &Fog, art: &mut Art, due_ms: u64) -> Self {
        let sight = fog.lit.as_deref();
        let [across, up] = [view.settings().width, view.settings().height].map(i32::from);
        let longer = across.max(up);
        let (width, height) =
            ((across * MINIMAP_PX / longer).max(1), (up * MINIMAP_PX / longer).max(1));
        let cells = |area: Rect| {
            let span = |min: u16, end: u16, px: i32, tiles: i32| {
                i32::from(min) * px / tiles..((i32::from(end) * px + tiles - 1) / tiles).min(px)
            };
            let columns = span(area.min.x, area.end.x, width, across);
            let rows = span(area.min.y, area.end.y, height, up);
            rows.flat_map(move |y| {
                columns.clone().map(move |x| ((height - 1 - y) * width + x) as usize)
            })
        };
        let mut lit = vec![sight.is_none(); (width * height) as usize];
        sight
            .into_iter()
            .flatten()
            .flat_map(|window| cells(*window))
            .for_each(|cell| lit[cell] = true);
        let pixel = |(cell, is_lit): (i32, bool)| {
            let (x, y) = (cell % width * across / width, (height - 1 - cell / width) * up / height);
            let colour = view.tile(Pos::new(x as u16, y as u16)).map_or(0, |it| art.flat(it));
            // Dark, so that units stand out.
            if is_lit { blend(colour, VOID, 70) } else { dimmed(colour) }
        };
        let mut pixels: Vec<_> = (0..).zip(lit).map(pixel).collect();
        for unit in fog.remembered(view) {
            cells(unit.footprint()).for_each(|cell| pixels[cell] = dimmed(colour_of(unit)));
        }
        for unit in view.units().filter(|unit| unit.solid) {
            cells(unit.footprint()).for_each(|cell| pixels[cell] = colour_of(unit));
        }
        Self { size: (width, height), pixels, due_ms }
    }
}
