//! How each kind of record is kept and indexed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::values::Values;
use crate::model::{
    IdMap, Lobby, OrderState, Owed, Packed, Player, PlayerId, Presence, RoomInfo, Ruleset,
    Standing, TaskKey, Tenure, Timer, Traits, UnitId, fold_name,
};

#[derive(Clone, Debug, Default)]
pub(super) struct Data {
    pub(super) values: Values,
    pub(super) timers: BTreeMap<u64, Timer>,
    /// When each timer is due, with its id.
    pub(super) agenda: BTreeSet<(u64, u64)>,
    /// Their ids, by what they have in common.
    pub(super) groups: BTreeSet<(TimerGroup, u64)>,
    pub(super) bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TimerGroup {
    Player(PlayerId),
    Tag(SmolStr),
    Daily,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct TraitTable {
    pub(super) all: BTreeMap<UnitId, Traits>,
    pub(super) hidden: usize,
    /// The units that have a view range of their own, by that.
    pub(super) ranges: BTreeSet<(u16, UnitId)>,
    /// Those that wander, by when they next may.
    pub(super) wanderers: BTreeSet<(u64, UnitId)>,
}

/// What has come from the host and its other rooms.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shared {
    pub(super) room: Option<Arc<RoomInfo>>,
    pub(super) boards: BTreeMap<Arc<str>, Arc<[Standing]>>,
    pub(super) luggage: BTreeMap<PlayerId, Packed>,
    pub(super) lobby: Arc<Lobby>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct OrderStates {
    pub(super) all: IdMap<UnitId, OrderState>,
    /// The units that have orders left. Those at rest cost a tick nothing.
    pub(super) busy: BTreeSet<UnitId>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Tasks {
    pub(super) all: BTreeMap<TaskKey, Owed>,
    /// How many each sort of lane has, in all accounts.
    pub(super) counts: [usize; 4],
    pub(super) bytes: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Players {
    pub(super) all: IdMap<PlayerId, PlayerRow>,
    pub(super) unhashed: Vec<PlayerId>,
    pub(super) lists: Lists,
}

#[derive(Clone, Debug)]
pub(super) struct PlayerRow {
    pub(super) player: Player,
    /// A player often changes several times in a tick, so their hash is taken out of the world's at
    /// the first change, and put back at the tick's end. Meanwhile these are 0.
    pub(super) hash: u64,
    /// What each of their commands adds to that, so that a step need not hash them again.
    pub(super) hash_per_command: u64,
    pub(super) is_hashed: bool,
    /// A guess at their first unit's entity.
    pub(super) steered: hecs::Entity,
}

impl PlayerRow {
    pub(super) fn new(player: Player) -> Self {
        Self {
            player,
            hash: 0,
            hash_per_command: 0,
            is_hashed: false,
            steered: hecs::Entity::DANGLING,
        }
    }

    /// What it has in the world's hash.
    #[inline]
    pub(super) fn share(&self) -> u64 {
        self.hash.wrapping_add(self.hash_per_command.wrapping_mul(self.player.last_command.into()))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Lists {
    pub(super) present: BTreeSet<PlayerId>,
    pub(super) away: BTreeSet<PlayerId>,
    /// The computer players who are connected.
    pub(super) computers: BTreeSet<PlayerId>,
    /// By folded name, which players from older rules can share.
    pub(super) by_name: BTreeSet<(String, PlayerId)>,
    /// When each dropped player leaves.
    pub(super) expiries: BTreeSet<(u64, PlayerId)>,
    /// The players who are not away, by team.
    pub(super) teams: BTreeSet<(u16, PlayerId)>,
}

impl Lists {
    /// Lists or unlists a player, as they are with this presence and team.
    pub(super) fn mark(
        &mut self,
        player: &Player,
        (presence, team): (Presence, u16),
        rules: &Ruleset,
        is_in: bool,
    ) {
        fn put<T: Ord>(set: &mut BTreeSet<T>, item: T, is_in: bool) {
            _ = if is_in { set.insert(item) } else { set.remove(&item) };
        }
        let (id, is_away) = (player.id, presence == Presence::Away);
        put(if is_away { &mut self.away } else { &mut self.present }, id, is_in);
        if let Presence::Dropped { until_ms } = presence {
            put(&mut self.expiries, (until_ms, id), is_in);
        }
        if player.is_a_computer() && presence == Presence::Connected {
            put(&mut self.computers, id, is_in);
        }
        if team > 0 && !is_away {
            put(&mut self.teams, (team, id), is_in);
        }
        // One who is kept only for their parked `on_player_left` holds no name.
        if !player.name.is_empty() && (!is_away || player.tenure == Tenure::Lasting) {
            put(&mut self.by_name, (fold_name(&player.name, rules), id), is_in);
        }
    }
}
