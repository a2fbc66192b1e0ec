//! How far each tile is from one goal: a search that runs backwards from the goal, and goes on
//! only when a unit stands on a tile that it has not reached (Silver's reverse resumable A*).
//!
//! The order in which it visits tiles follows from its [`SearchState`] alone, whoever asks. So the
//! state is all that a snapshot holds, and the distances are found again by doing as much work.

use std::collections::BTreeSet;

use super::patch::{self, Patch, UNSEEN, WALL};
use crate::model::{Direction, IdMap, Pos, Rect, SearchState};
use crate::store::Space;

/// More than copying a patch takes, so that the limit on work also bounds memory.
const PATCH_WORK: u64 = 128;

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(super) state: SearchState,
    /// The map is copied a patch at a time, as the search gets there.
    patches: Vec<Patch>,
    /// Where each is in that list, and the last that was looked for.
    places: IdMap<u32, usize>,
    last_patch: (u32, usize),
    /// Holds every patch.
    pub(super) extent: Rect,
    /// A tile's distance from the seed plus its distance from the focus, were there no walls. A
    /// step adds 0 or 2 to that, so two stacks are all the priority queue that is needed.
    level: u32,
    this_level: Vec<Pos>,
    next_level: Vec<Pos>,
    /// The level at which the last seed started.
    seed_level: u32,
    /// The ring round the goal in which the next seed is looked for, and the place in it.
    ring: (u32, u32),
}

fn patch_of(pos: Pos) -> u32 {
    u32::from(pos.y / patch::SIDE) << 12 | u32::from(pos.x / patch::SIDE)
}

impl Field {
    /// The search that a state describes, before any of its work.
    pub(super) fn new(state: SearchState) -> Self {
        Self {
            state: SearchState { work: 0, stale: BTreeSet::new(), ..state },
            patches: Vec::new(),
            places: IdMap::default(),
            last_patch: (u32::MAX, 0),
            extent: Rect::default(),
            level: 0,
            this_level: Vec::new(),
            next_level: Vec::new(),
            seed_level: 0,
            ring: (0, 0),
        }
    }

    /// The field that a state describes, if there is one.
    pub(super) fn restore(state: &SearchState, space: &Space) -> Option<Self> {
        let mut field = Self::new(state.clone());
        field.state.stale.clone_from(&state.stale);
        while field.state.work < state.work && field.advance(space) {}
        let has_them = state.stale.iter().all(|pos| field.is_wall(*pos).is_some());
        (field.state.work == state.work && has_them).then_some(field)
    }

    fn cell(&self, pos: Pos) -> Option<u32> {
        self.places.get(patch_of(pos)).map(|place| self.patches[*place].get(pos))
    }

    /// The steps from a tile to the goal, or to the nearest tile to it that can be reached.
    pub(crate) fn distance(&self, pos: Pos) -> Option<u32> {
        self.cell(pos).filter(|cell| *cell < UNSEEN)
    }

    /// What its copy of the map says of a place, if it has one.
    pub(super) fn is_wall(&self, pos: Pos) -> Option<bool> {
        self.cell(pos).map(|cell| cell == WALL)
    }

    pub(crate) fn avoided(&self) -> &BTreeSet<Pos> {
        &self.state.avoided
    }

    /// Whether a place has opened that could shorten the way from a tile, or lead nearer the goal.
    pub(crate) fn may_miss_a_way(&self, from: Pos) -> bool {
        let has_one_seed = self.ring == (1, 0);
        let steps = self.distance(from).filter(|_| has_one_seed).unwrap_or(u32::MAX);
        (self.state.stale.iter().filter(|pos| self.is_wall(**pos) == Some(true)))
            .any(|pos| from.distance(*pos) + pos.distance(self.state.goal) < steps)
    }

    pub(crate) fn crowd(&self) -> u32 {
        self.state.crowd
    }

    /// Whether it has reached every tile that is up to so many steps from the goal.
    pub(super) fn covers(&self, steps: u32) -> bool {
        self.level > self.seed_level + 2 * steps
            || self.this_level.is_empty() && self.next_level.is_empty()
    }

    /// The ways that lead one step nearer. The straightest is first, which keeps a group abreast.
    pub(crate) fn ways_down(&self, from: Pos) -> impl Iterator<Item = Direction> {
        let home = self.places.get(patch_of(from)).map(|place| &self.patches[*place]);
        let cell = move |pos| match patch_of(pos) == patch_of(from) {
            true => Some(home?.get(pos)),
            false => self.cell(pos),
        };
        let below = cell(from).filter(|it| *it < UNSEEN).and_then(|steps| steps.checked_sub(1));
        from.ways_toward(self.state.goal)
            .into_iter()
            .filter(move |way| below.is_some() && from.toward(*way).and_then(cell) == below)
    }

    pub(super) fn has_the_caches_of(&self, fresh: &Self) -> bool {
        (&self.patches, &self.this_level, &self.next_level, self.level, self.ring)
            == (&fresh.patches, &fresh.this_level, &fresh.next_level, fresh.level, fresh.ring)
    }

    /// The patch of a tile on the map.
    #[inline]
    fn locate(&mut self, pos: Pos, space: &Space) -> &mut Patch {
        let patch = patch_of(pos);
        if patch != self.last_patch.0 {
            let place = self.places.get(patch).copied();
            self.last_patch = (patch, place.unwrap_or_else(|| self.copy_patch(pos, space)));
        }
        &mut self.patches[self.last_patch.1]
    }

    #[cold]
    fn copy_patch(&mut self, pos: Pos, space: &Space) -> usize {
        let min = Pos::new(pos.x - pos.x % patch::SIDE, pos.y - pos.y % patch::SIDE);
        let area = Rect::new(min, patch::SIDE, patch::SIDE);
        let SearchState { size, ref stale, ref avoided, .. } = self.state;
        let mut patch = Patch::new(|y| space.ground_from(Pos::new(min.x, min.y + y), size));
        for pos in stale.range(min..area.end).filter(|pos| area.contains(**pos)) {
            patch.set(*pos, patch.get(*pos) ^ WALL ^ UNSEEN);
        }
        for pos in avoided.range(min..area.end).filter(|pos| area.contains(**pos)) {
            patch.set(*pos, WALL);
        }
        self.places.put(patch_of(pos), Some(self.patches.len()));
        if self.patches.len() == self.patches.capacity() {
            self.patches.reserve_exact(2 + self.patches.len() / 4);
        }
        self.patches.push(patch);
        self.extent = self.extent.join(area);
        self.state.work += PATCH_WORK;
        self.patches.len() - 1
    }

    /// Does the next bit of work, unless every tile has been reached.
    #[inline]
    pub(super) fn advance(&mut self, space: &Space) -> bool {
        let Some(pos) = self.this_level.pop().or_else(|| {
            std::mem::swap(&mut self.this_level, &mut self.next_level);
            self.level += 2 * u32::from(!self.this_level.is_empty());
            self.this_level.pop()
        }) else {
            return self.look_for_a_seed(space);
        };
        let (focus, level) = (self.state.focus, self.level);
        self.state.work += 1;
        let patch = self.locate(pos, space);
        if patch.get(pos) != UNSEEN {
            return true;
        }
        let left = pos.distance(focus);
        patch.set(pos, level - left);
        for way in pos.ways_toward(focus).into_iter().rev() {
            let Some(next) = pos.toward(way).filter(|it| space.bounds().contains(*it)) else {
                continue;
            };
            if self.locate(next, space).get(next) == UNSEEN {
                let is_nearer = next.distance(focus) < left;
                if is_nearer { &mut self.this_level } else { &mut self.next_level }.push(next);
            }
        }
        true
    }

    /// When all that the last seed leads to has been reached, the next is the nearest tile to the
    /// goal that has not. So each part of the map that is cut off from the goal leads to its own
    /// nearest tile, and a goal that is blocked or sealed needs no more said.
    fn look_for_a_seed(&mut self, space: &Space) -> bool {
        let ((radius, place), bounds) = (self.ring, space.bounds());
        if radius > u32::from(bounds.width() + bounds.height()) {
            return false;
        }
        self.ring = if place + 1 < 4 * radius { (radius, place + 1) } else { (radius + 1, 0) };
        self.state.work += 1;
        let along = (place % radius.max(1)) as i16;
        let across = radius as i16 - along;
        let sides = [(along, across), (across, -along), (-along, -across), (-across, along)];
        let ((dx, dy), goal) = (sides[(place / radius.max(1)) as usize], self.state.goal);
        let pos = Pos::new(goal.x.wrapping_add_signed(dx), goal.y.wrapping_add_signed(dy));
        if bounds.contains(pos) && self.locate(pos, space).get(pos) == UNSEEN {
            self.level = pos.distance(self.state.focus);
            self.seed_level = self.level;
            self.this_level.push(pos);
        }
        true
    }
}
