//! What the player can see now, and the buildings that they saw elsewhere.
//!
//! A client is not told which tiles are opaque, nor of a unit's own range. So the shading is a guess
//! from the tiles and the settings. It never hides a unit: all that the host sends is drawn.

use std::collections::BTreeMap;

use mordant_client::{Seen, View};
use mordant_sim::{FieldOfView, Map, Opacity, Pos, Rect, Sight, UnitId, ViewRange};

use crate::art::ground::is_water;

#[derive(Default)]
pub(crate) struct Fog {
    /// The tiles that the player and their team can see, unless that is all.
    pub(crate) lit: Option<Vec<Rect>>,
    /// Those of others, as they were last seen.
    buildings: BTreeMap<UnitId, Seen>,
    /// Made for line of sight, and right round the units that see.
    opacity: Option<Opacity>,
}

impl Fog {
    /// `me` is where the player's own unit will be. The map's size must be the same each time.
    pub(crate) fn update(&mut self, view: &View, me: Option<&Seen>, sees_all: bool) {
        let is_watching =
            view.player().and_then(|me| view.roster().member(me)).is_some_and(|it| it.watching);
        let eyes = view.units().filter(|it| view.is_friend(it));
        let eyes = eyes.map(|it| me.filter(|me| me.id == it.id).unwrap_or(it).footprint());
        let (ViewRange::Tiles(range), false) =
            (view.settings().view_range, sees_all || is_watching)
        else {
            return *self = Self::default();
        };
        let mut lit = Vec::new();
        for eye in eyes {
            match view.settings().sight {
                Sight::Line => self.look(view, eye, range, &mut lit),
                _ => lit.push(eye.grow(range)),
            }
        }
        let is_lit = |unit: &Seen| lit.iter().any(|it| it.overlaps(unit.footprint()));
        self.buildings.retain(|id, it| view.unit(*id).is_none() && !is_lit(it));
        let buildings = view.units().filter(|it| it.fixed && it.solid && !view.is_friend(it));
        self.buildings.extend(buildings.map(|it| (it.id, it.clone())));
        lit.extend(view.units().filter(|it| !view.is_friend(it)).map(Seen::footprint));
        self.lit = Some(lit);
    }

    /// Adds the runs of tiles that one unit sees.
    fn look(&mut self, view: &View, eye: Rect, range: u16, lit: &mut Vec<Rect>) {
        let (bounds, mut field) = (view.settings().bounds(), FieldOfView::default());
        let opacity = self.opacity.get_or_insert_with(|| {
            Opacity::of(&Map::new(bounds.width(), bounds.height()).expect("settings are in range"))
        });
        let window = eye.grow(range).clip(bounds);
        for pos in window.tiles() {
            opacity.set(pos, view.tile(pos).is_some_and(|it| it.blocked && !is_water(it)));
        }
        opacity.look(eye, range, &mut field);
        for y in window.min.y..window.end.y {
            let row = (window.min.x..window.end.x).map(|x| Pos::new(x, y));
            for pos in row.filter(|pos| opacity.shows(&field, *pos)) {
                match lit.last_mut() {
                    Some(run) if run.min.y == y && run.end.x == pos.x => run.end.x += 1,
                    _ => lit.push(Rect::square(pos, 1)),
                }
            }
        }
    }

    /// The buildings that are out of sight.
    pub(crate) fn remembered<'a>(&'a self, view: &'a View) -> impl Iterator<Item = &'a Seen> {
        self.buildings.values().filter(|it| view.unit(it.id).is_none())
    }
}
