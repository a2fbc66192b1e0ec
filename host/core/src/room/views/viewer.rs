//! One client's view.
//!
//! A viewer that is [paired](super::pairs) keeps no list of units. Any other does, and takes the
//! [`general`](super::general) path, or copies the result of its [`team`](super::team). All of these leave
//! hidden units out, and each viewer then judges those alone, so that they change nothing for one who does not see them.

use mordant_sim::{PlayerId, Rect, UnitId, World};
use smallvec::SmallVec;

use super::delta::Delta;
use super::general::General;
use super::index::{Index, SHOWN_BEFORE, Slot, eye};
use super::team::{TeamKey, TeamView};
use super::tiles::TileView;
use super::vision::Vision;
use crate::peer::ClientId;

/// Who a view is for.
#[derive(Clone, Copy, Debug)]
pub(in crate::room) struct Subscriber {
    /// 0 for a client that has none, and is shown the whole world.
    pub(in crate::room) player: PlayerId,
    /// Whether the client is told of tiles, and of units that are not solid.
    pub(in crate::room) sees_detail: bool,
}

/// What is to be done for a viewer in this tick, beside its news.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Visit {
    None,
    /// Its client is owed something else than its view.
    Write,
    Look,
}

/// As much of it as most ticks read.
#[derive(Debug)]
pub(super) struct Viewer {
    pub(super) player: PlayerId,
    pub(super) first_unit: Option<Slot>,
    /// The unit through which it is paired, if it is.
    pub(super) paired: Option<Slot>,
    /// While it is, where that can stand with no need to look at tiles. It is empty if any step needs one.
    pub(super) settled: Rect,
    /// How many units it knows.
    pub(super) tracked: u32,
    pub(super) sight: Box<Sight>,
}

#[derive(Debug)]
pub(super) struct Sight {
    pub(super) handle: ClientId,
    /// The units that it sees through, oldest first.
    pub(super) sources: SmallVec<[Slot; 2]>,
    /// The team whose view it shares in place of those.
    pub(super) team: Option<TeamKey>,
    /// Whether it knows just what that team does, and so keeps no list.
    is_in_step: bool,
    /// Whether the player is shown the whole world, whatever the range.
    pub(super) is_watching: bool,
    /// What the general path has shown.
    pub(super) known: Vec<UnitId>,
    /// The hidden units that it has been shown.
    known_hidden: Vec<UnitId>,
    /// With line of sight, what its own units see.
    pub(super) vision: Vision,
    /// Whether it may see other tiles than at its last look, though its units stand still.
    pub(super) has_new_sight: bool,
    /// Whether it has been shown all that is not hidden, and so keeps no list.
    pub(super) knows_all: bool,
    /// Present if the client sees detail.
    pub(super) tiles: Option<Box<TileView>>,
}

impl Viewer {
    pub(super) fn new(handle: ClientId, Subscriber { player, sees_detail }: Subscriber) -> Self {
        let sight = Sight {
            handle,
            sources: SmallVec::new(),
            team: None,
            is_in_step: false,
            is_watching: false,
            known: Vec::new(),
            known_hidden: Vec::new(),
            vision: Vision::default(),
            has_new_sight: true,
            knows_all: false,
            tiles: sees_detail.then(Box::default),
        };
        Self {
            player,
            first_unit: None,
            paired: None,
            settled: Rect::default(),
            tracked: 0,
            sight: sight.into(),
        }
    }
}

impl Sight {
    pub(super) fn eye(&self) -> u8 {
        eye(self.tiles.is_some())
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

    /// Takes a list of what it knew while it was paired: those that are `visible`, but for its news.
    pub(super) fn leave_pairs(&mut self, visible: &[(UnitId, Slot)], news: &mut Delta) {
        let has_entered = |id: &UnitId| {
            news.shown.binary_search_by_key(id, |it| it.id).is_ok_and(|it| !news.shown[it].is_known)
        };
        self.known = visible.iter().map(|it| it.0).filter(|id| !has_entered(id)).collect();
        self.known.append(&mut news.gone);
        self.known.sort_unstable();
        news.clear();
    }

    /// Shows the whole world. Unless it [knows all](Self::knows_all), `vision` must be of that.
    pub(super) fn look_at_everything(
        &mut self,
        index: &Index,
        vision: &Vision,
        general: &mut General,
        delta: &mut Delta,
    ) {
        if self.knows_all {
            return general.look_at_changes(index, self.eye(), delta);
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
        if std::mem::take(&mut self.knows_all) {
            let known = index.units.iter().filter(|it| it.shown & self.eye() & SHOWN_BEFORE != 0);
            self.known = known.map(|it| it.id).collect();
            self.known.sort_unstable();
        }
        general.look(index, vision, self.eye());
        delta.compare(index, &mut self.known, &general.visible);
    }

    /// Shows those of the `hidden` units in its sight that are not kept from its player.
    #[inline]
    pub(super) fn look_at_hidden(
        &mut self,
        index: &Index,
        hidden: &[(UnitId, Slot)],
        (world, player): (&World, PlayerId),
        delta: &mut Delta,
    ) {
        if hidden.is_empty() && self.known_hidden.is_empty() {
            return;
        }
        let is_seen = |id| {
            self.is_watching || world.unit(id).is_some_and(|it| !world.is_hidden_from(&it, player))
        };
        let visible: SmallVec<[_; 8]> =
            hidden.iter().copied().filter(|(id, _)| is_seen(*id)).collect();
        delta.add_path(|delta| delta.compare(index, &mut self.known_hidden, &visible));
    }
}
