//! What is shown of a player. It is copied on the tick's thread, and made into JSON on another.

use std::collections::BTreeMap;
use std::sync::Arc;

use mordant_core::{Core, Whereabouts};
use mordant_sim::{MUTED_UNTIL, PlayerId, Presence, Unit, UnitId, Value, World};
use serde::Serialize;

/// The lines of chat that are shown of one player.
const CHAT_LINES: usize = 50;

/// `docs/api.md` describes the keys.
#[derive(Serialize)]
pub(crate) struct Summary {
    pub(crate) id: PlayerId,
    name: String,
    account: Option<String>,
    presence: &'static str,
    is_bot: bool,
    room: Option<String>,
    place: Option<[u16; 2]>,
    ping_ms: Option<u16>,
    queue_bytes: Option<usize>,
    ban: Option<Ban>,
}

#[derive(Serialize)]
struct Ban {
    reason: String,
    until: Option<u64>,
}

type Data = BTreeMap<String, Value>;

/// All that the host now has of a player.
#[derive(Serialize)]
pub(crate) struct Dossier {
    #[serde(flatten)]
    summary: Summary,
    muted_until: Option<i64>,
    data: Data,
    units: Vec<OwnUnit>,
    timers: Vec<Timer>,
    scores: BTreeMap<Arc<str>, i64>,
    chat: Vec<Said>,
}

#[derive(Serialize)]
struct OwnUnit {
    id: UnitId,
    x: u16,
    y: u16,
    kind: u16,
    hp: u32,
    max_hp: u32,
    data: Data,
}

#[derive(Serialize)]
struct Timer {
    name: Arc<str>,
    data: Value,
}

#[derive(Serialize)]
struct Said {
    time: Option<u64>,
    text: Arc<str>,
}

pub(crate) fn presence_name(presence: Presence) -> &'static str {
    match presence {
        Presence::Connected => "connected",
        Presence::Dropped { .. } => "dropped",
        Presence::Away => "away",
    }
}

impl Summary {
    pub(crate) fn of(core: &Core, id: PlayerId) -> Self {
        let (found, line) = (core.whereabouts(id), core.line_of(id));
        let (presence, room, is_bot, unit) = match found {
            Some(Whereabouts::Room(room, world, it)) => {
                (presence_name(it.presence), Some(room), !it.is_a_person(), world.first_unit(id))
            }
            Some(Whereabouts::Transfer(room, _)) => ("in_transfer", Some(room), false, None),
            _ => ("away", None, false, None),
        };
        Self {
            id,
            name: found.map_or("", Whereabouts::name).into(),
            account: core.account_of(id).map(Into::into),
            presence,
            is_bot,
            room: room.map(Into::into),
            place: unit.map(|it| [it.x, it.y]),
            ping_ms: line.and_then(|it| it.0),
            queue_bytes: line.map(|it| it.1),
            ban: core.ban_of(id).map(|it| Ban { reason: it.into(), until: core.ban_end_of(id) }),
        }
    }
}

fn copy<'a>(data: impl Iterator<Item = (&'a str, &'a Value)>) -> Vec<(String, Value)> {
    data.map(|(key, value)| (key.into(), value.clone())).collect()
}

fn units_of(world: &World, ids: &[UnitId]) -> Vec<(Unit, Vec<(String, Value)>)> {
    let data = |id| {
        let components = world.components(id).map(|(name, it)| (format!("component {name}"), it));
        copy(world.unit_data(id)).into_iter().chain(components).collect()
    };
    ids.iter().filter_map(|id| Some((world.unit(*id)?, data(*id)))).collect()
}

impl Dossier {
    pub(crate) fn of(core: &Core, id: PlayerId) -> Self {
        let (data, units, timers) = match core.whereabouts(id) {
            Some(Whereabouts::Room(_, world, it)) => {
                let units = [units_of(world, it.units()), world.player_luggage(id)].concat();
                (copy(world.player_data(id)), units, world.player_timers(id).collect())
            }
            Some(Whereabouts::Transfer(_, it) | Whereabouts::Kept(it)) => {
                (it.data(), it.units(), it.timers())
            }
            None => Default::default(),
        };
        let mut data = Data::from_iter(data);
        let now_s = core.world().unix_time().unwrap_or(0) as i64;
        let muted_until = match data.remove(MUTED_UNTIL) {
            Some(Value::Int(until_s)) if until_s > now_s => Some(until_s),
            _ => None,
        };
        let own = |(Unit { id, x, y, kind, hp, max_hp, .. }, data)| OwnUnit {
            id,
            x,
            y,
            kind,
            hp,
            max_hp,
            data: Data::from_iter::<Vec<_>>(data),
        };
        let said = core.script_log().chat().rev().filter(|it| it.player == id).take(CHAT_LINES);
        let mut chat: Vec<_> =
            said.map(|it| Said { time: it.utc_s, text: it.text.clone() }).collect();
        chat.reverse();
        Self {
            summary: Summary::of(core, id),
            muted_until,
            data,
            units: units.into_iter().map(own).collect(),
            timers: timers.into_iter().map(|(name, data)| Timer { name, data }).collect(),
            scores: core
                .leaderboards()
                .of(id)
                .map(|(board, it)| (board.clone(), it.score))
                .collect(),
            chat,
        }
    }
}
