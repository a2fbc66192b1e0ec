//! One client's view, and which path it takes.
//!
//! A viewer with one unit gets the plain units from the [`fast`] path, and the loose ones, if the
//! world has any, from the [`general`](super::general) one. Any other viewer gets all units from
//! the general one. Each path takes back what it has shown when it is given no window, so a viewer
//! changes paths with no further ado. A member of a [`team`](super::team) copies its team's result.

use mordant_sim::{PlayerId, Rect, UnitId, ViewRange};
use smallvec::SmallVec;

use super::delta::Delta;
use super::fast::{self, Fast};
use super::general::{Filter, General};
use super::index::{Index, Slot};
use super::team::{TeamKey, TeamView};
use super::tiles::TileView;

/// Who a view is for.
#[derive(Clone, Copy, Debug)]
pub(in crate::room) struct Subscriber {
    /// 0 for a client that has none, and is shown the whole world.
    pub(in crate::room) player: PlayerId,
    /// Whether the client is told of tiles, and of units that are not solid.
    pub(in crate::room) sees_detail: bool,
}

/// What is to be done for a viewer in this tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Visit {
    None,
    /// Nothing in its view has changed, but its client is owed something else.
    Write,
    Look,
}

#[derive(Debug)]
pub(super) struct Viewer {
    pub(super) player: PlayerId,
    /// The units that it sees through, oldest first.
    pub(super) sight_sources: SmallVec<[Slot; 2]>,
    /// The team whose view it shares in place of those.
    pub(super) team: Option<TeamKey>,
    /// Whether it knows just what that team does, and so keeps no list.
    is_in_step: bool,
    /// Whether the player is shown the whole world, whatever the range.
    pub(super) is_watching: bool,
    /// What the fast path has shown.
    window: Rect,
    /// What the general path has shown.
    known: Vec<UnitId>,
    /// Whether it has been shown everything, in place of those.
    knows_all: bool,
    /// Present if the client sees detail.
    pub(super) tiles: Option<Box<TileView>>,
    pub(super) visit: Visit,
    /// How many units it knows.
    pub(super) tracked: u32,
}

impl Viewer {
    pub(super) fn new(Subscriber { player, sees_detail }: Subscriber) -> Self {
        Self {
            player,
            sight_sources: SmallVec::new(),
            team: None,
            is_in_step: false,
            is_watching: false,
            window: Rect::default(),
            known: Vec::new(),
            knows_all: false,
            tiles: sees_detail.then(Box::default),
            visit: Visit::None,
            tracked: 0,
        }
    }

    /// The tiles that each of its units sees.
    #[inline]
    pub(super) fn windows(&self, index: &Index, range: ViewRange) -> impl Iterator<Item = Rect> {
        self.sight_sources
            .iter()
            .map(move |slot| range.around(index.unit(*slot).area).clip(index.bounds))
    }

    /// Hands its window to the fast path, which must have looked before either of the methods below.
    #[inline]
    pub(super) fn aim(&mut self, place: usize, index: &Index, range: ViewRange, fast: &mut Fast) {
        let is_single = self.sight_sources.len() == 1
            && range != ViewRange::All
            && !self.is_watching
            && self.team.is_none();
        let window = self.windows(index, range).next().filter(|_| is_single).unwrap_or_default();
        fast.add(place, std::mem::replace(&mut self.window, window), window);
    }

    /// Whether the fast path has left nothing to do.
    #[inline]
    pub(super) fn is_done(&self, index: &Index) -> bool {
        let has_more = index.has_loose() || !self.known.is_empty() || self.knows_all;
        !(has_more || self.window.is_empty() || self.tiles.is_some())
    }

    /// Shows what its team sees, and says whether that is for the first time.
    pub(super) fn follow_team(
        &mut self,
        index: &Index,
        team: &TeamView,
        general: &mut General,
        delta: &mut Delta,
    ) -> bool {
        if std::mem::replace(&mut self.is_in_step, true) {
            delta.copy_units(&team.delta);
            return false;
        }
        self.look_at_units(index, &team.windows, general, delta);
        self.known = Vec::new();
        true
    }

    /// Takes its own list of what its team has `known`.
    pub(super) fn leave_team(&mut self, known: &[UnitId]) {
        if std::mem::take(&mut self.is_in_step) {
            self.known = known.to_vec();
        }
    }

    /// Shows the whole world.
    pub(super) fn look_at_everything(
        &mut self,
        index: &Index,
        general: &mut General,
        delta: &mut Delta,
    ) {
        if self.knows_all {
            return fast::look_at_changes(index, self.tiles.is_none(), delta);
        }
        self.look_at_units(index, &[index.bounds], general, delta);
        (self.known, self.knows_all) = (Vec::new(), true);
    }

    #[inline]
    pub(super) fn look_at_units(
        &mut self,
        index: &Index,
        windows: &[Rect],
        general: &mut General,
        delta: &mut Delta,
    ) {
        let only_solid = self.tiles.is_none();
        if std::mem::take(&mut self.knows_all) {
            let units = index.units.iter().map(|(_, unit)| unit);
            self.known = units
                .filter(|it| it.was.on_map && (it.was.solid || !only_solid))
                .map(|it| it.id)
                .collect();
            self.known.sort_unstable();
        }
        let is_single = !self.window.is_empty();
        if is_single && !index.has_loose() && self.known.is_empty() {
            return;
        }

        let from_fast = (delta.gone.len(), delta.shown.len());
        let filter = Filter { only_loose: is_single, only_solid };
        general.look(index, windows, filter, &mut self.known, delta);
        let crossed = from_fast.0 > 0 && delta.shown.len() > from_fast.1
            || from_fast.1 > 0 && delta.gone.len() > from_fast.0;
        if crossed {
            // A unit that passed from one path to the other has not left the view.
            delta.shown.sort_unstable_by_key(|(slot, _)| index.unit(*slot).id);
            let (shown, gone) = (&delta.shown, delta.gone.len());
            delta
                .gone
                .retain(|id| shown.binary_search_by_key(id, |it| index.unit(it.0).id).is_err());
            delta.entered -= gone - delta.gone.len();
        }
    }
}
