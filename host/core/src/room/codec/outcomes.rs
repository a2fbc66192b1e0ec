//! What version 2 says of a tick beyond its changes: who was hit, who died, and which commands were refused.

use mordant_protocol::Entry;
use mordant_sim::{PlayerId, Refusal, UnitId};
use smallvec::SmallVec;

use super::context::{Hit, UpdateContext};
use crate::limits::{HITS_PER_UPDATE, REFUSALS_PER_UPDATE};

/// What one client has yet to be told.
#[derive(Debug, Default)]
pub(in crate::room) struct Outcomes {
    /// A bump into a wall is common, and allocates nothing.
    refusals: SmallVec<[(u32, Refusal); 2]>,
    /// Each with whether the client sees who did it.
    hits: Vec<(Hit, bool)>,
}

impl Outcomes {
    /// A command with the number 0 was given in another room.
    #[inline]
    pub(in crate::room) fn refuse(&mut self, number: u32, why: Refusal) {
        if number > 0 && self.refusals.len() < REFUSALS_PER_UPDATE {
            self.refusals.push((number, why));
        }
    }

    pub(in crate::room) fn hit(&mut self, hit: Hit, sees_attacker: bool) {
        if self.hits.len() < HITS_PER_UPDATE {
            self.hits.push((hit, sees_attacker));
        }
    }

    #[inline]
    pub(in crate::room) fn write_refusals(&mut self, entries: &mut Vec<u8>) {
        if !self.refusals.is_empty() {
            self.refusals
                .drain(..)
                .for_each(|(number, why)| Entry::Refused(number, why).write(entries));
        }
    }

    #[inline]
    pub(super) fn write(&mut self, context: &UpdateContext<'_>, entries: &mut Vec<u8>) {
        self.write_refusals(entries);
        let has_removals =
            !context.broadcast.removed.is_empty() && !context.delta.gone().is_empty();
        if has_removals || !self.hits.is_empty() {
            self.write_combat(context, entries);
        }
    }

    /// A client knows the end of each unit that it had, though it may have lost its own eyes to the same blow.
    #[cold]
    fn write_combat(&mut self, context: &UpdateContext<'_>, entries: &mut Vec<u8>) {
        let UpdateContext { world, delta, broadcast, .. } = context;
        let (player, gone) = (delta.player(), delta.gone());
        let sees = |id: UnitId| {
            let sees_all = player == PlayerId::default();
            world
                .unit(id)
                .is_some_and(|it| sees_all || it.owner == Some(player) || world.sees(player, &it))
        };
        for (id, removal) in gone.iter().filter_map(|id| Some((*id, broadcast.removed.get(id)?))) {
            removal.hits.iter().for_each(|hit| self.hit(*hit, hit.by.is_some_and(sees)));
            if removal.has_died {
                Entry::Died(id).write(entries);
            }
        }
        for (Hit { unit, by, amount }, sees_attacker) in self.hits.drain(..) {
            let by = by.filter(|by| sees_attacker || gone.contains(by));
            Entry::Hit { unit, by, amount }.write(entries);
        }
    }
}
