//! The searches that units on the move need, and how they share a tick's work.
//!
//! All units with one goal and one size follow one [`Field`]. It sees walls and fixed units, and
//! no others: those are the business of `rules/orders/crowd.rs`. Units that find a way shut by
//! those, or by the script, get a field of their own which avoids it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::field::Field;
use crate::model::limits::{AVOIDED_PLACES, SEARCH_WORK, SEARCHES, UNIT_SIDE};
use crate::model::{Followers, IdMap, Pos, Rect, SearchState, Unit, UnitId};
use crate::store::Space;

/// A search starts again when more places than this have changed under it.
const STALE_PLACES: usize = 256;

/// A search that is served gets at least this fraction of the tick's work, so that a few end soon
/// rather than all late.
const LEAST_SHARE: u64 = 16;

/// A goal, the side of the footprints that are going there, and whose they are.
pub(crate) type Route = (Pos, u8, Followers);

/// A route, as numbers that are quick to hash.
#[inline]
fn key((goal, size, followers): Route) -> (u64, u64) {
    let (kind, id) = match followers {
        Followers::All => (0, 0),
        Followers::Army(owner) => owner.map_or((1, 0), |it| (2, it.0)),
        Followers::Unit(unit) => (3, unit.0),
    };
    (id, kind << 48 | u64::from(size) << 40 | (u64::from(goal.y) * 65_579 + u64::from(goal.x)))
}

fn route_of(state: &SearchState) -> Route {
    (state.goal, state.size, state.followers)
}

#[derive(Clone, Debug)]
struct Search {
    /// A clone of the world shares it.
    field: Arc<Field>,
    /// What has been asked of it in this tick. Between ticks there is nothing.
    users: Vec<UnitId>,
    wanted: Vec<Pos>,
    wanted_cover: Option<u32>,
}

impl Search {
    fn of(field: Field) -> Self {
        Self { field: field.into(), users: Vec::new(), wanted: Vec::new(), wanted_cover: None }
    }

    fn new((goal, size, followers): Route, focus: Pos, avoided: BTreeSet<Pos>) -> Self {
        let stale = BTreeSet::new();
        let state = SearchState { goal, size, focus, crowd: 0, work: 0, stale, followers, avoided };
        Self::of(Field::new(state))
    }

    fn restart(&mut self, focus: Pos) {
        self.field = Field::new(SearchState { focus, ..self.field.state.clone() }).into();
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
        while self.field.state.work - start < work && self.is_wanted() {
            let field = Arc::make_mut(&mut self.field);
            if !(0..32).all(|_| field.advance(space)) {
                break;
            }
        }
        self.field.state.work - start
    }
}

/// Its changes cannot be undone, so no hook may make one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Paths {
    searches: IdMap<(u64, u64), Search>,
    /// Whether any may be for some units alone. Most ticks have none to look for.
    has_private: bool,
}

impl Paths {
    /// The search that a unit follows to a goal.
    #[inline]
    pub(crate) fn route(&self, unit: &Unit, goal: Pos) -> Route {
        let own = [Followers::Unit(unit.id), Followers::Army(unit.owner)];
        (own.into_iter().map(|followers| (goal, unit.size, followers)))
            .find(|route| self.has_private && self.field(*route).is_some())
            .unwrap_or((goal, unit.size, Followers::All))
    }

    pub(crate) fn field(&self, route: Route) -> Option<&Field> {
        self.searches.get(key(route)).map(|search| &*search.field)
    }

    pub(crate) fn searches_in_any_order(&self) -> impl Iterator<Item = &SearchState> {
        self.searches.in_any_order().map(|search| &search.field.state)
    }

    pub(crate) fn snapshot(&self) -> Vec<SearchState> {
        let mut searches: Vec<_> = self.searches_in_any_order().cloned().collect();
        searches.sort_unstable_by_key(route_of);
        searches
    }

    /// What they have done together, which their memory follows.
    pub(crate) fn work(&self) -> u64 {
        self.searches_in_any_order().map(|it| it.work).sum()
    }

    /// Notes that a unit is heading for a goal in this tick. Gives the steps that it has left,
    /// or else has them worked out. One that `is_new` to it is not given an outdated answer.
    pub(crate) fn follow(&mut self, unit: &Unit, route: Route, is_new: bool) -> Option<u32> {
        let from = unit.pos();
        if self.searches.len() >= SEARCHES && self.field(route).is_none() {
            return None;
        }
        let new = || Search::new(route, from, BTreeSet::new());
        let search = self.searches.get_or_put(key(route), new);
        let is_stale = !search.field.state.stale.is_empty();
        if search.field.state.avoided.contains(&from) {
            Arc::make_mut(&mut search.field).state.avoided.remove(&from);
            search.restart(from);
        } else if is_stale && (is_new || search.field.is_wall(from) == Some(true)) {
            search.restart(from);
        }
        search.users.extend((search.users.last() != Some(&unit.id)).then_some(unit.id));
        let steps = search.field.distance(from);
        search.wanted.extend(steps.is_none().then_some(from));
        steps
    }

    /// Notes that a unit still follows a search, and says whether there is one. With `if_current`,
    /// one that may be outdated counts as none.
    pub(crate) fn keep(&mut self, route: Route, unit: UnitId, if_current: bool) -> bool {
        let is_current = |it: &SearchState| it.stale.is_empty() && it.avoided.is_empty();
        let search = self.searches.get_mut(key(route));
        let search = search.filter(|it| !if_current || is_current(&it.field.state));
        search.map(|search| search.users.push(unit)).is_some()
    }

    /// Whether this is the first unit to follow a search in this tick.
    pub(crate) fn is_first(&self, route: Route, unit: UnitId) -> bool {
        self.searches.get(key(route)).is_some_and(|search| search.users == [unit])
    }

    /// Works on a search now, up to `most` in all and `work` more. Returns what it did.
    pub(crate) fn hurry(&mut self, route: Route, space: &Space, most: u64, work: u64) -> u64 {
        let run =
            |it: &mut Search| it.run(space, work.min(most.saturating_sub(it.field.state.work)));
        self.searches.get_mut(key(route)).map_or(0, run)
    }

    /// Starts a search anew for a unit, with these places as walls. Says whether the limits allow it.
    pub(crate) fn avoid(&mut self, route: Route, unit: &Unit, places: BTreeSet<Pos>) -> bool {
        let has_room = self.searches.len() < SEARCHES || self.field(route).is_some();
        if !has_room || places.len() > AVOIDED_PLACES {
            return false;
        }
        let mut search = Search::new(route, unit.pos(), places);
        search.users = self.searches.put(key(route), None).map_or(vec![unit.id], |old| old.users);
        search.wanted.push(unit.pos());
        self.searches.put(key(route), Some(search));
        self.has_private = true;
        true
    }

    /// Drops what a unit has learned by itself on its way to a goal.
    pub(crate) fn forget(&mut self, unit: &Unit, goal: Pos) {
        if self.has_private {
            self.searches.put(key((goal, unit.size, Followers::Unit(unit.id))), None);
        }
    }

    /// Says whether all tiles up to so many steps from the goal are known, and else has them
    /// worked out.
    pub(crate) fn cover(&mut self, route: Route, steps: u32) -> bool {
        let Some(search) = self.searches.get_mut(key(route)) else { return false };
        search.wanted_cover = search.wanted_cover.max(Some(steps));
        search.field.covers(steps)
    }

    /// For a unit at `from` that has found a wall in its way.
    pub(crate) fn restart(&mut self, route: Route, from: Pos) {
        if let Some(search) = self.searches.get_mut(key(route)) {
            search.restart(from);
            search.wanted.push(from);
        }
    }

    /// Drops the searches that nobody followed in this tick, and shares `work` among those that
    /// are wanted. The ones that have had least go first, so a long search holds up no short one.
    ///
    /// Together they do no more than `limit`. With `makes_room`, they cannot all be stuck there half
    /// done: near it the furthest goes on alone, and at it the least far starts again.
    pub(crate) fn search(&mut self, space: &Space, work: u64, limit: u64, makes_room: bool) {
        self.searches.retain(|search| !search.users.is_empty());
        self.has_private = self.has_private
            && self.searches_in_any_order().any(|it| it.followers != Followers::All);
        let room = limit.saturating_sub(self.work());
        let mut wanted: Vec<_> = self
            .searches
            .in_any_order_mut()
            .filter_map(|it| it.is_wanted().then_some(it))
            .collect();
        wanted.sort_unstable_by_key(|search| route_of(&search.field.state));
        let is_tight = makes_room && room < limit / 4;
        match is_tight {
            true => wanted.sort_by_key(|search| Reverse(search.field.state.work)),
            false => wanted.sort_by_key(|search| search.field.state.work),
        }
        if is_tight && room == 0 {
            let least = wanted.iter_mut().skip(1).rfind(|it| it.field.state.work > 0);
            least.into_iter().for_each(|it| it.restart(it.field.state.focus));
        }
        let mut left = work.min(room);
        for (waiting, search) in (1..=wanted.len() as u64).rev().zip(wanted) {
            let share = if is_tight { left } else { (left / waiting).max(work / LEAST_SHARE) };
            left = left.saturating_sub(search.run(space, share.min(left)));
        }
        for search in self.searches.in_any_order_mut() {
            let crowd = search.users.drain(..).len() as u32;
            if crowd > search.field.state.crowd {
                Arc::make_mut(&mut search.field).state.crowd = crowd;
            }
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
        for search in self.searches.in_any_order_mut() {
            let reach = search.field.extent.grow(UNIT_SIDE.into());
            if !reach.overlaps(area) {
                continue;
            }
            let field = Arc::make_mut(&mut search.field);
            let (size, is_too_many) = (field.state.size, tiles.len() > STALE_PLACES);
            for tile in tiles.iter().filter(|_| !is_too_many).filter(|it| reach.contains(**it)) {
                let covering = Rect::square(*tile, 1).grow(u16::from(size) - 1);
                for pos in covering.tiles().filter(|pos| pos.x <= tile.x && pos.y <= tile.y) {
                    let differs = field.is_wall(pos) == Some(space.has_ground(pos, size));
                    match differs && !field.state.avoided.contains(&pos) {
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
        let mut paths = Self { has_private: true, ..Self::default() };
        for state @ SearchState { goal, size, focus, stale, followers, avoided, .. } in searches {
            let is_possible = (1..=UNIT_SIDE).contains(size)
                && stale.len() <= STALE_PLACES
                && avoided.len() <= if *followers == Followers::All { 0 } else { AVOIDED_PLACES }
                && [goal, focus]
                    .into_iter()
                    .chain(stale)
                    .chain(avoided)
                    .all(|pos| space.bounds().contains(*pos));
            let field = is_possible.then(|| Field::restore(state, space))??;
            paths
                .searches
                .put(key(route_of(state)), Some(Search::of(field)))
                .is_none()
                .then_some(())?;
        }
        Some(paths)
    }

    pub(crate) fn has_the_caches_of(&self, fresh: &Self) -> bool {
        self.searches.in_any_order().all(|Search { field, .. }| {
            fresh.field(route_of(&field.state)).is_some_and(|it| field.has_the_caches_of(it))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Map, Settings, Tile};

    /// Each search must cover the map, as its goal is far round a wall. Only two fit at once.
    #[test]
    fn searches_that_outgrow_the_limit_together_all_end_one_after_another() {
        let mut map = Map::new(64, 64).unwrap();
        (0..63).for_each(|y| map.set(Pos::new(32, y), Tile::WALL));
        let space = Space::new(&map);
        for makes_room in [true, false] {
            let unit = |n| Unit::new(UnitId(n), None, Pos::new(31, 0), &Settings::default());
            let (mut paths, mut waiting) = (Paths::default(), Vec::from_iter((1..=20).map(unit)));
            for _ in 0..2000 {
                waiting.retain(|unit| {
                    let route = paths.route(unit, Pos::new(33, unit.id.0 as u16));
                    paths.follow(unit, route, false).is_none()
                });
                paths.search(&space, 1000, 20_000, makes_room);
                assert!(paths.work() < 21_000);
            }
            assert_eq!(waiting.is_empty(), makes_room);
        }
    }
}
