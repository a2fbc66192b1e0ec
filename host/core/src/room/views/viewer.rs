//! One client's view, and which path it takes.
//!
//! A viewer with one unit gets the plain units from the [`fast`] path, and the loose ones, if the
//! world has any, from the [`general`](super::general) one. Any other viewer gets all units from
//! the general one. Each path takes back what it has shown when it is given no window, so a viewer
//! changes paths with no further ado. A member of a [`team`](super::team) copies its team's result.
//! With line of sight there is no fast path. All of these leave hidden units out, and each viewer then
//! judges those alone, so that they change nothing for one who does not see them.

use mordant_sim::{PlayerId, Rect, UnitId, World};
use smallvec::SmallVec;

use super::delta::Delta;
use super::fast::{self, Fast};
use super::general::{Filter, General};
use super::index::{Index, Slot};
use super::team::{TeamKey, TeamView};
use super::tiles::TileView;
use super::vision::{Optics, Vision};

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
    /// The hidden units that it has been shown.
    known_hidden: Vec<UnitId>,
    /// With line of sight, what its own units see.
    pub(super) vision: Vision,
    /// Whether it may see other tiles than at its last look, though its units stand still.
    pub(super) has_new_sight: bool,
    /// Whether it has been shown all that is not hidden, in place of what the two paths show.
    pub(super) knows_all: bool,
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
            known_hidden: Vec::new(),
            vision: Vision::default(),
            has_new_sight: true,
            knows_all: false,
            tiles: sees_detail.then(Box::default),
            visit: Visit::None,
            tracked: 0,
        }
    }

    /// Hands its window to the fast path, which must have looked before any of the methods below. A world
    /// in which sight is no square of some size `has_windows` for none.
    #[inline]
    pub(super) fn aim(
        &mut self,
        place: usize,
        index: &Index,
        (optics, has_windows): (Optics<'_>, bool),
        fast: &mut Fast,
    ) {
        let window = match self.sight_sources[..] {
            [slot] if has_windows && !self.is_watching && self.team.is_none() => {
                optics.window(index.unit(slot), index)
            }
            _ => Rect::default(),
        };
        fast.add(place, std::mem::replace(&mut self.window, window), window);
    }

    /// Whether the fast path has shown all the units that there are to show.
    #[inline]
    pub(super) fn has_its_units(&self, index: &Index) -> bool {
        let knows_more = !self.known.is_empty() || !self.known_hidden.is_empty() || self.knows_all;
        !(index.has_loose() || knows_more || self.window.is_empty())
    }

    /// Shows what its team sees.
    pub(super) fn follow_team(
        &mut self,
        index: &Index,
        team: &TeamView,
        general: &mut General,
        delta: &mut Delta,
    ) {
        if std::mem::replace(&mut self.is_in_step, true) {
            return delta.copy_units(&team.delta);
        }
        self.look_at_units(index, &team.vision, general, delta);
        self.known = Vec::new();
    }

    /// Takes its own list of what its team has `known`.
    pub(super) fn leave_team(&mut self, known: &[UnitId]) {
        if std::mem::take(&mut self.is_in_step) {
            self.known = known.to_vec();
        }
    }

    /// Shows the whole world. Unless it [knows all](Self::knows_all), `vision` must be of that.
    pub(super) fn look_at_everything(
        &mut self,
        index: &Index,
        vision: &Vision,
        general: &mut General,
        delta: &mut Delta,
    ) {
        let only_solid = self.tiles.is_none();
        if self.knows_all {
            general.hidden.clear();
            let hidden = index.hidden.iter().map(|(id, slot)| (*id, *slot));
            general
                .hidden
                .extend(hidden.filter(|(_, slot)| index.unit(*slot).solid || !only_solid));
            return fast::look_at_changes(index, only_solid, delta);
        }
        self.look_at_units(index, vision, general, delta);
        (self.known, self.knows_all) = (Vec::new(), true);
    }

    #[inline]
    pub(super) fn look_at_units(
        &mut self,
        index: &Index,
        vision: &Vision,
        general: &mut General,
        delta: &mut Delta,
    ) {
        let only_solid = self.tiles.is_none();
        if std::mem::take(&mut self.knows_all) {
            let units = index.units.iter().map(|(_, unit)| unit);
            self.known = units
                .filter(|it| it.was.on_map && !it.was.hidden && (it.was.solid || !only_solid))
                .map(|it| it.id)
                .collect();
            self.known.sort_unstable();
        }
        let filter = Filter { only_loose: !self.window.is_empty(), only_solid };
        delta.add_path(index, |delta| general.look(index, vision, filter, &mut self.known, delta));
    }

    /// Shows those of the `hidden` units in its sight that are not kept from its player.
    #[inline]
    pub(super) fn look_at_hidden(
        &mut self,
        index: &Index,
        hidden: &[(UnitId, Slot)],
        world: &World,
        delta: &mut Delta,
    ) {
        if hidden.is_empty() && self.known_hidden.is_empty() {
            return;
        }
        let is_seen = |id| {
            self.is_watching
                || world.unit(id).is_some_and(|it| !world.is_hidden_from(&it, self.player))
        };
        let visible: SmallVec<[_; 8]> =
            hidden.iter().copied().filter(|(id, _)| is_seen(*id)).collect();
        delta.add_path(index, |delta| delta.compare(index, &mut self.known_hidden, &visible));
    }
}
