//! A look by one viewer, by whichever path it takes.

use std::collections::BTreeMap;

use mordant_sim::{Pos, Rect, ViewRange};

use super::delta::Delta;
use super::general::General;
use super::ground::{Ground, Shown};
use super::index::{Change, Index, SHOWN_NOW, Slot};
use super::team::{TeamKey, TeamView};
use super::tiles::{Coverage, Surroundings};
use super::viewer::Viewer;
use super::vision::{Optics, Scratch, Vision};

/// All that a look reads.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) index: &'a Index,
    pub(super) ground: &'a Ground,
    pub(super) teams: &'a BTreeMap<TeamKey, TeamView>,
    pub(super) optics: Optics<'a>,
    pub(super) range: ViewRange,
    /// The range of those who were paired at the last tick, and that of those who are after this one, if any may be.
    pub(super) pair_ranges: (u16, Option<u16>),
    pub(super) in_lobby: bool,
    pub(super) has_new_optics: bool,
}

/// Working memory.
#[derive(Debug, Default)]
pub(super) struct Lens {
    pub(super) general: General,
    pub(super) scratch: Scratch,
    windows: Vec<Rect>,
    vision: Vision,
    coverage: Coverage,
}

impl Scene<'_> {
    /// Completes a `delta` that holds a paired viewer's news, in which it may have `met_hidden` units. The units
    /// that lose or gain an eye are added to `eyes`.
    pub(super) fn look(
        &self,
        (viewer, met_hidden): (&mut Viewer, bool),
        distant_runs: usize,
        lens: &mut Lens,
        eyes: &mut Vec<(Slot, u8)>,
        delta: &mut Delta,
    ) {
        let (Self { index, pair_ranges: (old_range, range), .. }, sight) =
            (*self, &mut *viewer.sight);
        let pairable = viewer.first_unit.filter(|slot| {
            let is_alone = sight.sources.len() == 1 && !sight.is_watching && sight.team.is_none();
            let sees_itself = index.unit(*slot).shown & sight.eye() & SHOWN_NOW != 0;
            is_alone && sees_itself && range == Some(self.optics.range_of(index.unit(*slot)))
        });
        let must_leave =
            |slot: &mut Slot| met_hidden || Some(*slot) != pairable || range != Some(old_range);
        if let Some(slot) = viewer.paired.take_if(must_leave) {
            let area = Some(index.unit(slot).area).filter(|it| !it.is_empty());
            lens.vision.gather(
                area.map(|it| (it, old_range)).into_iter(),
                None,
                index,
                &mut lens.scratch,
            );
            lens.general.look(index, &lens.vision, sight.eye());
            sight.leave_pairs(&lens.general.visible, delta);
            eyes.push((slot, 0));
        }
        self.look_around(viewer, distant_runs, lens, delta);
        if let Some(slot) =
            pairable.filter(|_| viewer.paired.is_none() && lens.general.hidden.is_empty())
        {
            (viewer.paired, viewer.sight.known) = (Some(slot), Vec::new());
            eyes.push((slot, viewer.sight.eye()));
        }
        if let Some((slot, range)) = viewer.paired.zip(range) {
            let anywhere = Rect { min: Pos::default(), end: Pos::new(u16::MAX, u16::MAX) };
            let area = index.unit(slot).area;
            viewer.settled =
                viewer.sight.tiles.as_ref().map_or(anywhere, |it| it.settled(area, range));
        }
    }

    fn look_around(
        &self,
        viewer: &mut Viewer,
        distant_runs: usize,
        lens: &mut Lens,
        delta: &mut Delta,
    ) {
        let Self { index, ground, optics, .. } = *self;
        let Lens { general, windows, coverage, vision, scratch } = lens;
        let (player, sight) = (viewer.player, &mut *viewer.sight);
        let team = sight.team.map(|key| &self.teams[&key]);
        let sees_all = !self.in_lobby && (self.range == ViewRange::All || sight.is_watching);
        let is_refreshed = std::mem::take(&mut sight.has_new_sight);
        let mut has_new_sight = is_refreshed || self.has_new_optics;
        // A lobby is shown nothing, and a team's member looks through its team.
        let eyes =
            if self.in_lobby || sees_all || team.is_some() { &[][..] } else { &sight.sources };
        let eyes = eyes.iter().map(|slot| index.unit(*slot));
        has_new_sight |= team.map_or_else(
            || eyes.clone().any(|it| it.change != Change::None),
            |it| it.has_new_sight,
        );

        if let Some(tiles) = &mut sight.tiles {
            if let Some(team) = team {
                if is_refreshed || team.has_new_coverage {
                    tiles.surroundings = Surroundings::default();
                    tiles.follow(&team.coverage);
                }
            } else if has_new_sight {
                windows.clear();
                windows.extend(
                    eyes.clone()
                        .map(|it| optics.window(it, index))
                        .chain(sees_all.then_some(index.bounds)),
                );
                if tiles.surroundings.update(index.bounds, windows, coverage) {
                    tiles.follow(coverage);
                }
            }
        }
        let has_tiles = sight.tiles.as_ref().is_some_and(|it| it.has_work(ground, has_new_sight));
        let has_units = !self.in_lobby && viewer.paired.is_none();
        // A line of sight is worth keeping for as long as its units stand still, and a square is not.
        let eyes = eyes.map(|it| (it.area, optics.range_of(it)));
        let mut own = std::mem::take(&mut sight.vision);
        let vision = match team {
            Some(team) => &team.vision,
            None if sees_all => {
                if !sight.knows_all {
                    vision.gather([(index.bounds, 0)].into_iter(), None, index, scratch);
                }
                vision
            }
            None => {
                let (vision, is_due) = match optics.opacity {
                    Some(_) => (&mut own, has_new_sight),
                    None => (vision, has_tiles || has_units),
                };
                if is_due {
                    vision.gather(eyes, optics.opacity, index, scratch);
                }
                vision
            }
        };

        if has_units {
            match team {
                Some(team) => sight.follow_team(index, team, general, delta),
                None if sees_all => sight.look_at_everything(index, vision, general, delta),
                None => sight.look_at_units(index, vision, general, delta),
            }
            sight.look_at_hidden(
                index,
                team.map_or(&general.hidden, |it| &it.hidden),
                (optics.world, player),
                delta,
            );
        }
        if let Some(tiles) = sight.tiles.as_mut().filter(|_| has_tiles) {
            let focus = viewer.first_unit.map(|slot| index.unit(slot).area.min);
            let shown = Shown { optics, player, vision: (!sees_all).then_some(vision) };
            tiles.look(
                (ground, shown),
                has_new_sight,
                focus.unwrap_or_default(),
                distant_runs,
                delta,
            );
        }
        sight.vision = own;
    }
}
