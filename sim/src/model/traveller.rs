//! A player who is in no room, with all that is theirs.

use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smol_str::SmolStr;

use super::ids::PlayerId;
use super::limits::{ATTACK_RANGE, ID_END, UNIT_SIDE};
use super::records::{Presence, Timer, TimerExtras, Unit};
use super::stored::Stored;
use super::traits::Traits;
use super::value::Value;

/// All of one player: their record and data, their units with their data, and the timers that were
/// set on them. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traveller {
    pub(crate) player: PlayerId,
    pub(crate) name: Arc<str>,
    /// A grace period counts from 0, as do all the times in here.
    pub(crate) presence: Presence,
    pub(crate) last_command: u32,
    pub(crate) is_bot: bool,
    pub(crate) team: u16,
    pub(crate) watching: bool,
    pub(crate) chat_due_ms: u64,
    /// The id of the room that they left, and how many matches had started there.
    pub(crate) origin: (u64, u64),
    /// Whether that was a zone or an instance with no matches. Those share their teams' numbers.
    pub(crate) is_from_a_zone: bool,
    /// The rooms in a row that have sent them on in the tick of their arrival.
    pub(crate) hops: u8,
    /// Whether they have been in a zone or an instance with no matches, and got their units there.
    pub(crate) has_own_units: bool,
    pub(crate) baggage: Packed,
}

/// What a player takes along.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Baggage {
    pub(crate) data: Vec<(SmolStr, Stored)>,
    /// The units that they have in zones.
    pub(crate) units: Vec<CarriedUnit>,
    /// Those that the last room lent them, in case they are sent back there.
    pub(crate) lent_units: Vec<CarriedUnit>,
    pub(crate) timers: Vec<(Timer, TimerExtras)>,
    /// The commands that were waiting, and need no place. Each is encoded, as an input holds travellers.
    pub(crate) commands: Vec<Vec<u8>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CarriedUnit {
    pub(crate) unit: Unit,
    pub(crate) traits: Traits,
    pub(crate) data: Vec<(SmolStr, Stored)>,
    pub(crate) components: Option<CarriedComponents>,
}

/// A unit's components by name, as one version of their game has them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CarriedComponents {
    pub(crate) version: u32,
    pub(crate) values: Vec<(Arc<str>, Value)>,
}

impl Baggage {
    pub(crate) fn pack(&self) -> Packed {
        Packed(postcard::to_stdvec(self).expect("records serialise").into())
    }

    pub(crate) fn units_with_data(&self) -> Vec<(Unit, Vec<(String, Value)>)> {
        let entry = |(key, value): &(SmolStr, Stored)| (key.to_string(), value.build());
        let data = |it: &CarriedUnit| {
            let components = it.components.iter().flat_map(|it| &it.values);
            let components =
                components.map(|(name, value)| (format!("component {name}"), value.clone()));
            it.data.iter().map(entry).chain(components).collect()
        };
        self.units.iter().map(|it| (it.unit, data(it))).collect()
    }

    fn is_possible(&self) -> bool {
        let is_possible = |CarriedUnit { unit, traits, .. }: &CarriedUnit| {
            (1..=UNIT_SIDE).contains(&unit.size)
                && unit.hp <= unit.max_hp
                && unit.range <= ATTACK_RANGE
                && unit.step_due_ms.max(unit.attack_due_ms) <= ID_END
                && traits.is_within_limits()
        };
        self.units.iter().chain(&self.lent_units).all(is_possible)
            && self.timers.iter().all(|it| it.0.due_ms <= ID_END && it.1.daily_at_s.is_none())
    }
}

/// It is kept encoded, as a host can hold a million.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Packed(Arc<[u8]>);

impl Packed {
    pub(crate) fn unpack(&self) -> Baggage {
        postcard::from_bytes(&self.0).expect("it was written or checked here")
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => self.unpack().serialize(serializer),
            false => serializer.serialize_bytes(&self.0),
        }
    }
}

/// Reads the binary form alone.
impl<'de> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(deserializer)?;
        let is_possible = postcard::from_bytes(bytes).is_ok_and(|it: Baggage| it.is_possible());
        is_possible
            .then(|| Self(bytes.into()))
            .ok_or_else(|| D::Error::custom("not a player's things"))
    }
}

/// The origin of one who has been in no room.
const NOWHERE: (u64, u64) = (ID_END, 0);

impl Traveller {
    /// A player who has yet to be in any room.
    pub fn new(player: PlayerId, name: &str) -> Self {
        Self {
            player,
            name: name.into(),
            presence: Presence::Away,
            last_command: 0,
            is_bot: false,
            team: 0,
            watching: false,
            chat_due_ms: 0,
            origin: NOWHERE,
            is_from_a_zone: false,
            hops: 0,
            has_own_units: false,
            baggage: Baggage::default().pack(),
        }
    }

    /// Whether they have yet to be in any room.
    pub fn is_new(&self) -> bool {
        self.origin == NOWHERE
    }

    /// The name and the data of each timer that was set on them.
    pub fn timers(&self) -> Vec<(Arc<str>, Value)> {
        self.baggage.unpack().timers.into_iter().map(|(it, _)| (it.name, it.data.build())).collect()
    }

    /// Their id, which is the same in every room.
    pub fn player(&self) -> PlayerId {
        self.player
    }

    /// Their name, or nothing.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether they were connected when they left their last room.
    pub fn is_connected(&self) -> bool {
        self.presence == Presence::Connected
    }

    /// Whether they have no data or timers, and were never a named player of a zone.
    pub fn has_nothing_to_keep(&self) -> bool {
        let Baggage { data, timers, .. } = self.baggage.unpack();
        (self.name.is_empty() || !self.has_own_units) && data.is_empty() && timers.is_empty()
    }

    /// The same player under another name.
    #[must_use]
    pub fn with_name(&self, name: &str) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// About how many bytes they take.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.name.len() + self.baggage.len()
    }

    /// What the script keeps on them, by key.
    pub fn data(&self) -> Vec<(String, Value)> {
        self.baggage.unpack().data.iter().map(|(key, it)| (key.to_string(), it.build())).collect()
    }

    /// The units that they have in zones, oldest first. Each has its data, and its components as
    /// `component NAME`.
    pub fn units(&self) -> Vec<(Unit, Vec<(String, Value)>)> {
        self.baggage.unpack().units_with_data()
    }
}
