//! How each kind of record is kept and indexed.

use std::collections::{BTreeMap, BTreeSet};

use smol_str::SmolStr;

use crate::model::{
    Holder, IdMap, OrderState, Player, PlayerId, Presence, Timer, UnitId, Value, fold_name,
};

#[derive(Clone, Debug, Default)]
pub(super) struct Data {
    pub(super) values: BTreeMap<(Holder, SmolStr), Value>,
    pub(super) timers: BTreeMap<u64, Timer>,
    /// When each timer is due, with its id.
    pub(super) agenda: BTreeSet<(u64, u64)>,
    pub(super) bytes: usize,
}

impl Data {
    pub(super) fn has_the_caches_of(&self, fresh: &Self) -> bool {
        (&self.agenda, self.bytes) == (&fresh.agenda, fresh.bytes)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct OrderStates {
    pub(super) all: IdMap<UnitId, OrderState>,
    /// The units that have orders left. Those at rest cost a tick nothing.
    pub(super) busy: BTreeSet<UnitId>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Players {
    pub(super) all: IdMap<PlayerId, Player>,
    pub(super) lists: Lists,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Lists {
    pub(super) present: BTreeSet<PlayerId>,
    pub(super) away: BTreeSet<PlayerId>,
    pub(super) by_name: BTreeMap<String, PlayerId>,
    /// When each dropped player leaves.
    pub(super) expiries: BTreeSet<(u64, PlayerId)>,
    /// The players who are not away, by team.
    pub(super) teams: BTreeSet<(u16, PlayerId)>,
}

impl Lists {
    pub(super) fn mark(&mut self, player: &Player, is_in: bool) {
        fn put<T: Ord>(set: &mut BTreeSet<T>, item: T, is_in: bool) {
            _ = if is_in { set.insert(item) } else { set.remove(&item) };
        }
        let Player { id, presence, team, ref name, .. } = *player;
        put(if presence == Presence::Away { &mut self.away } else { &mut self.present }, id, is_in);
        if let Presence::Dropped { until_ms } = presence {
            put(&mut self.expiries, (until_ms, id), is_in);
        }
        if team > 0 && presence != Presence::Away {
            put(&mut self.teams, (team, id), is_in);
        }
        match Some(fold_name(name)).filter(|name| !name.is_empty()) {
            Some(name) if is_in => _ = self.by_name.insert(name, id),
            Some(name) => _ = self.by_name.remove(&name),
            None => {}
        }
    }
}
