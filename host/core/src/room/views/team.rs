//! A team's view. Its members all see the same, so it is worked out once, and each copies the result.

use std::collections::BTreeSet;

use mordant_sim::{Body, PlayerId, Rect, UnitId, World};

use super::delta::Delta;
use super::general::General;
use super::index::{Change, Index, Slot, eye};
use super::tiles::{Coverage, Surroundings};
use super::vision::{Optics, Scratch, Vision};

/// Clients that see no detail are shown other units, and so have a view apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TeamKey {
    pub(super) team: u16,
    pub(super) sees_detail: bool,
}

#[derive(Debug, Default)]
pub(super) struct TeamView {
    pub(super) members: BTreeSet<u32>,
    /// The units that it sees through, while they are known.
    pub(super) sight_sources: Option<Vec<Slot>>,
    pub(super) windows: Vec<Rect>,
    pub(super) vision: Vision,
    /// Whether this tick may have changed that.
    pub(super) has_new_sight: bool,
    /// The hidden units in it, which each member judges alone.
    pub(super) hidden: Vec<(UnitId, Slot)>,
    /// The others, which its members have been shown, sorted.
    pub(super) known: Vec<UnitId>,
    /// What this tick changes in that.
    pub(super) delta: Delta,
    surroundings: Surroundings,
    pub(super) coverage: Coverage,
    /// Some window is near other chunks in most ticks, and the team as a whole seldom is.
    next_coverage: Coverage,
    pub(super) has_new_coverage: bool,
}

/// The slots of a player's units that are on the map, oldest first.
pub(super) fn slots_of(
    player: PlayerId,
    world: &World,
    index: &Index,
) -> impl Iterator<Item = Slot> {
    let ids = world.player(player).map_or(&[][..], |player| player.units());
    let units = ids.iter().filter_map(|id| world.unit(*id)).filter(|unit| unit.on_map);
    units.map(|unit| index.slot_of(unit.id, Body::of(&unit)))
}

impl TeamView {
    /// Takes in a tick, and says whether its members have anything to be told. Unless something
    /// `has_changed` in the world, that can only be so if its units have. With `has_new_optics`, they may
    /// see other tiles though they stand still.
    pub(super) fn look(
        &mut self,
        key: TeamKey,
        (has_changed, has_new_optics): (bool, bool),
        optics: Optics<'_>,
        index: &Index,
        (general, scratch): (&mut General, &mut Scratch),
    ) -> bool {
        self.delta.clear();
        (self.has_new_coverage, self.has_new_sight) =
            (false, has_new_optics || self.sight_sources.is_none());
        if !has_changed && !self.has_new_sight {
            return false;
        }
        let world = optics.world;
        let sources = self.sight_sources.get_or_insert_with(|| {
            world.team(key.team).flat_map(|player| slots_of(player, world, index)).collect()
        });
        let eyes = sources.iter().map(|slot| index.unit(*slot));
        self.has_new_sight |= eyes.clone().any(|unit| unit.change != Change::None);
        if self.has_new_sight {
            self.windows.clear();
            self.windows.extend(eyes.clone().map(|unit| optics.window(unit, index)));
            self.vision.gather(
                eyes.map(|unit| (unit.area, optics.range_of(unit))),
                optics.opacity,
                index,
                scratch,
            );
        }
        let had_hidden = !self.hidden.is_empty();
        general.look(index, &self.vision, eye(key.sees_detail));
        self.delta.compare(index, &mut self.known, &general.visible);
        self.hidden.clone_from(&general.hidden);
        self.has_new_coverage = key.sees_detail
            && self.surroundings.update(index.bounds, &self.windows, &mut self.next_coverage)
            && self.coverage.trade_if_different(&mut self.next_coverage);
        self.has_new_sight
            || had_hidden
            || !self.hidden.is_empty()
            || !self.delta.gone.is_empty()
            || !self.delta.shown.is_empty()
    }
}
