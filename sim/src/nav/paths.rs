//! The searches that units on the move need, and how they share a tick's work.
//!
//! All units with one goal and one size follow one [`Field`]. It sees walls and fixed units, and
//! no others: those are the business of `rules/orders/crowd.rs`.

use std::collections::BTreeMap;

use super::field::Field;
use crate::model::limits::{SEARCH_WORK, SEARCHES, UNIT_SIDE};
use crate::model::{Pos, Rect, SearchState, Unit, UnitId};
use crate::store::Space;

/// A search starts again when more places than this have changed under it.
const STALE_PLACES: usize = 256;

/// A search that is served gets at least this fraction of the tick's work, so that a few end soon
/// rather than all late.
const LEAST_SHARE: u64 = 16;

/// A goal, and the side of the footprints that are going there.
pub(crate) type Route = (Pos, u8);

#[derive(Clone, Debug)]
struct Search {
    field: Field,
    /// What has been asked of it in this tick. Between ticks there is nothing.
    users: Vec<UnitId>,
    wanted: Vec<Pos>,
    wanted_cover: Option<u32>,
}

impl Search {
    fn of(field: Field) -> Self {
        Self { field, users: Vec::new(), wanted: Vec::new(), wanted_cover: None }
    }

    fn restart(&mut self, focus: Pos) {
        let SearchState { goal, size, crowd, .. } = self.field.state;
        self.field = Field::new(goal, size, focus, crowd);
    }

    fn is_wanted(&mut self) -> bool {
        // A unit on what the copy takes for a wall will have the search start again.
        let is_known = |pos: &mut Pos| {
            self.field.distance(*pos).is_some() || self.field.is_wall(*pos) == Some(true)
        };
        while self.wanted.pop_if(is_known).is_some() {}
        !self.wanted.is_empty() || self.wanted_cover.is_some_and(|it| !self.field.covers(it))
    }

    /// Goes on until it has what is wanted, or has done `work`. Returns what it did.
    fn run(&mut self, space: &Space, work: u64) -> u64 {
        let start = self.field.state.work;
        while self.field.state.work - start < work
            && self.is_wanted()
            && (0..32).all(|_| self.field.advance(space))
        {}
        self.field.state.work - start
    }
}

/// Its changes cannot be undone, so no hook may make one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Paths(BTreeMap<Route, Search>);

impl Paths {
    pub(crate) fn field(&self, route: Route) -> Option<&Field> {
        self.0.get(&route).map(|search| &search.field)
    }

    pub(crate) fn searches(&self) -> impl Iterator<Item = &SearchState> {
        self.0.values().map(|search| &search.field.state)
    }

    /// Notes that a unit is heading for a goal in this tick. Gives the steps that it has left,
    /// or else has them worked out. One that `is_new` to it is not given an outdated answer.
    pub(crate) fn follow(&mut self, unit: &Unit, goal: Pos, is_new: bool) -> Option<u32> {
        let (route, from) = ((goal, unit.size), unit.pos());
        if self.0.len() >= SEARCHES && !self.0.contains_key(&route) {
            return None;
        }
        let new = || Search::of(Field::new(route.0, route.1, from, 0));
        let search = self.0.entry(route).or_insert_with(new);
        let is_stale = !search.field.state.stale.is_empty();
        if is_stale && (is_new || search.field.is_wall(from) == Some(true)) {
            search.restart(from);
        }
        search.users.extend((search.users.last() != Some(&unit.id)).then_some(unit.id));
        let steps = search.field.distance(from);
        search.wanted.extend(steps.is_none().then_some(from));
        steps
    }

    /// Notes that a unit still follows a search, and says whether there is one.
    pub(crate) fn keep(&mut self, route: Route, unit: UnitId) -> bool {
        self.0.get_mut(&route).map(|search| search.users.push(unit)).is_some()
    }

    /// Says whether all tiles up to so many steps from the goal are known, and else has them
    /// worked out.
    pub(crate) fn cover(&mut self, route: Route, steps: u32) -> bool {
        let Some(search) = self.0.get_mut(&route) else { return false };
        search.wanted_cover = search.wanted_cover.max(Some(steps));
        search.field.covers(steps)
    }

    /// For a unit at `from` that has found a wall in its way.
    pub(crate) fn restart(&mut self, route: Route, from: Pos) {
        if let Some(search) = self.0.get_mut(&route) {
            search.restart(from);
            search.wanted.push(from);
        }
    }

    /// Drops the searches that nobody followed in this tick, and shares `work` among those that
    /// are wanted. The ones that have had least go first, so a long search holds up no short one.
    pub(crate) fn search(&mut self, space: &Space, work: u64) {
        self.0.retain(|_, search| !search.users.is_empty());
        let room = SEARCH_WORK.saturating_sub(self.searches().map(|it| it.work).sum());
        let mut wanted: Vec<_> =
            self.0.values_mut().filter_map(|it| it.is_wanted().then_some(it)).collect();
        wanted.sort_by_key(|search| search.field.state.work);
        let mut left = work.min(room);
        for (waiting, search) in (1..=wanted.len() as u64).rev().zip(wanted) {
            let share = (left / waiting).max(work / LEAST_SHARE).min(left);
            left = left.saturating_sub(search.run(space, share));
        }
        for search in self.0.values_mut() {
            let state = &mut search.field.state;
            state.crowd = state.crowd.max(search.users.drain(..).len() as u32);
            search.wanted.clear();
            search.wanted_cover = None;
        }
    }

    /// Notes where each field's copy of the map is no longer true, now that these tiles have
    /// opened or closed.
    pub(crate) fn reconcile(&mut self, space: &Space, tiles: &[Pos]) {
        let Some(area) = tiles.iter().map(|pos| Rect::square(*pos, 1)).reduce(Rect::join) else {
            return;
        };
        for search in self.0.values_mut() {
            let field = &mut search.field;
            let reach = field.extent.grow(UNIT_SIDE.into());
            if !reach.overlaps(area) {
                continue;
            }
            let (size, is_too_many) = (field.state.size, tiles.len() > STALE_PLACES);
            for tile in tiles.iter().filter(|_| !is_too_many).filter(|it| reach.contains(**it)) {
                let covering = Rect::square(*tile, 1).grow(u16::from(size) - 1);
                for pos in covering.tiles().filter(|pos| pos.x <= tile.x && pos.y <= tile.y) {
                    match field.is_wall(pos) == Some(space.has_ground(pos, size)) {
                        true => field.state.stale.insert(pos),
                        false => field.state.stale.remove(&pos),
                    };
                }
            }
            if is_too_many || field.state.stale.len() > STALE_PLACES {
                search.restart(search.field.state.focus);
            }
        }
    }

    /// Does the work of each search again. They may come from anywhere.
    pub(crate) fn restore(searches: &[SearchState], space: &Space) -> Option<Self> {
        let work = searches.iter().try_fold(0_u64, |sum, state| sum.checked_add(state.work))?;
        // A tick's last search runs a little past the limit.
        (searches.len() <= SEARCHES && work <= SEARCH_WORK + (1 << 16)).then_some(())?;
        let mut paths = Self::default();
        for state @ SearchState { goal, size, focus, stale, .. } in searches {
            let is_possible = (1..=UNIT_SIDE).contains(size)
                && stale.len() <= STALE_PLACES
                && [goal, focus].into_iter().chain(stale).all(|pos| space.bounds().contains(*pos));
            let field = is_possible.then(|| Field::restore(state, space))??;
            paths.0.insert((*goal, *size), Search::of(field)).is_none().then_some(())?;
        }
        Some(paths)
    }

    pub(crate) fn has_the_caches_of(&self, fresh: &Self) -> bool {
        self.0.values().zip(fresh.0.values()).all(|(a, b)| a.field.has_the_caches_of(&b.field))
    }
}
