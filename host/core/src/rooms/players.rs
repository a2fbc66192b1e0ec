//! Where each player is, and those who are in no room.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use mordant_sim::{PlayerId, name_key};
use rustc_hash::FxHashMap;

use crate::journal::Journal;
use crate::shared::{HostTick, Kept, RoomId, Row, RowKey};

#[derive(Clone, Debug)]
pub(super) enum Place {
    /// In its world, or joining it.
    Room(RoomId),
    /// In a letter on its way there.
    Bound(RoomId),
    Kept(Arc<Kept>),
}

#[derive(Debug, Default)]
pub(super) struct Players {
    /// Those in the first room are left out, so that a host with no other pays nothing.
    places: BTreeMap<PlayerId, Place>,
    /// Those who are in no room, by their folded names.
    kept_names: BTreeSet<(String, PlayerId)>,
    pub(super) kept: usize,
    /// Those who had nothing to keep, and since when, oldest first. Some have moved on since.
    pub(super) idle: VecDeque<(HostTick, PlayerId)>,
    /// The players of the zones by their folded names, and their names and last zones. A name holds in all zones,
    /// or a newcomer could shut the way back from one to another.
    residents: HashMap<String, PlayerId>,
    names: FxHashMap<PlayerId, (Arc<str>, RoomId)>,
}

impl Players {
    pub(super) fn place_of(&self, player: PlayerId) -> Place {
        self.places.get(&player).cloned().unwrap_or(Place::Room(RoomId::FIRST))
    }

    pub(super) fn place_ref(&self, player: PlayerId) -> Option<&Place> {
        self.places.get(&player)
    }

    pub(super) fn ids(&self, from: PlayerId) -> impl Iterator<Item = PlayerId> {
        self.places.range(from..).map(|(id, _)| *id)
    }

    pub(super) fn kept_named(&self, name: &str) -> impl Iterator<Item = PlayerId> {
        let ends = [0, u64::MAX].map(|id| (name_key(name), PlayerId(id)));
        self.kept_names.range(&ends[0]..&ends[1]).filter(|it| !it.0.is_empty()).map(|it| it.1)
    }

    pub(super) fn is_elsewhere(&self, player: PlayerId) -> bool {
        self.places.contains_key(&player)
    }

    pub(super) fn all_kept(&self) -> impl Iterator<Item = &Kept> {
        self.places
            .values()
            .filter_map(|it| if let Place::Kept(kept) = it { Some(&**kept) } else { None })
    }

    /// Notes where a player is. A `journal` is told of it too.
    pub(super) fn put(&mut self, player: PlayerId, place: Place, journal: Option<&mut Journal>) {
        let kept = if let Place::Kept(kept) = &place { Some(kept.clone()) } else { None };
        let old = match place {
            Place::Room(RoomId::FIRST) => self.places.remove(&player),
            place => self.places.insert(player, place),
        };
        if let Some(Place::Kept(old)) = &old {
            self.kept_names.remove(&(name_key(old.traveller.name()), player));
        }
        self.kept_names.extend(kept.as_ref().map(|it| (name_key(it.traveller.name()), player)));
        let was_kept = matches!(old, Some(Place::Kept(_)));
        self.kept = self.kept + usize::from(kept.is_some()) - usize::from(was_kept);
        let idle = kept.as_ref().filter(|it| it.traveller.has_nothing_to_keep());
        self.idle.extend(idle.map(|it| (it.since, player)));
        if let Some(journal) = journal.filter(|_| was_kept || kept.is_some()) {
            journal.put_row(RowKey::Kept(player), kept.map(Row::Kept));
        }
    }

    pub(super) fn remove(&mut self, player: PlayerId, journal: &mut Journal) {
        self.put(player, Place::Room(RoomId::FIRST), Some(journal));
        self.unsettle(player, journal);
    }

    /// Frees the name that a player has in all zones, if they have one.
    pub(super) fn unsettle(&mut self, player: PlayerId, journal: &mut Journal) {
        if let Some((name, _)) = self.names.remove(&player) {
            self.residents.remove(&name_key(&name));
            journal.put_row(RowKey::Resident(player), None);
        }
    }

    pub(super) fn resident_named(&self, name: &str) -> Option<PlayerId> {
        self.residents.get(&name_key(name)).copied()
    }

    pub(super) fn is_resident(&self, player: PlayerId) -> bool {
        self.names.contains_key(&player)
    }

    /// The zone that a resident was last in, or from which they went into an instance.
    pub(super) fn zone_of(&self, player: PlayerId) -> Option<RoomId> {
        self.names.get(&player).map(|it| it.1)
    }

    /// The name, or if that is another resident's, the same with a number after it.
    pub(super) fn free_name(&self, player: PlayerId, name: &str) -> Option<String> {
        let is_free = |name: &str| self.resident_named(name).is_none_or(|it| it == player);
        let stem = String::from_iter(name.chars().take(24));
        (!self.is_resident(player) && !is_free(name)).then(|| {
            (2..).map(|number| format!("{} {number}", stem.trim_end())).find(|it| is_free(it))
        })?
    }

    /// Notes that a player is in a zone, and has their name hold in all, if it is free.
    pub(super) fn settle(
        &mut self,
        player: PlayerId,
        (name, zone): (&str, RoomId),
        journal: Option<&mut Journal>,
    ) {
        let name: Arc<str> = match self.names.get(&player) {
            Some((_, last)) if *last == zone => return,
            Some((name, _)) => name.clone(),
            None => {
                let key = name_key(name);
                if key.is_empty() || self.residents.contains_key(&key) {
                    return;
                }
                self.residents.insert(key, player);
                name.into()
            }
        };
        self.names.insert(player, (name.clone(), zone));
        journal.into_iter().for_each(|it| {
            it.put_row(RowKey::Resident(player), Some(Row::Resident(name.clone(), zone)))
        });
    }
}
