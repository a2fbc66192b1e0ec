//! Choosing a room, in a host that has many.

use std::str::FromStr;

use mordant_sim::Stage;

use crate::fields::{put, take};
use crate::roster::{stage_from_wire, stage_to_wire};

/// The room that a handshake asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RoomChoice {
    /// The one that its player is in. Failing that, the first zone, or a quick match.
    #[default]
    Usual,
    /// The fullest public room that has a place, or a new one.
    Quick,
    /// A new one, which is listed and takes quick matches.
    Public,
    /// A new one, which only its code leads to.
    Private,
    /// The one with this code, in any letter case.
    Join(String),
    /// The same, to watch it with no player.
    Watch(String),
    /// None: the host lists its public rooms, and closes the connection.
    List,
}

/// Reads `any`, `new`, `private`, `list`, `watch:CODE` or a code.
impl FromStr for RoomChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        Ok(match (&*text, text.strip_prefix("watch:")) {
            ("", _) | (_, Some("")) => {
                return Err("a room is any, new, private, list, a code or watch:CODE".into());
            }
            ("any", _) => Self::Quick,
            ("new", _) => Self::Public,
            ("private", _) => Self::Private,
            ("list", _) => Self::List,
            (_, Some(code)) => Self::Watch(code.into()),
            (code, None) => Self::Join(code.into()),
        })
    }
}

impl RoomChoice {
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Usual => out.push(0),
            Self::Quick => out.push(1),
            Self::Public => out.push(2),
            Self::Private => out.push(3),
            Self::Join(code) => put(out, &(4_u8, code)),
            Self::Watch(code) => put(out, &(5_u8, code)),
            Self::List => out.push(6),
        }
    }

    pub(crate) fn read(fields: &mut &[u8]) -> Option<Self> {
        Some(match take::<u8>(fields)? {
            0 => Self::Usual,
            1 => Self::Quick,
            2 => Self::Public,
            3 => Self::Private,
            4 => Self::Join(take(fields)?),
            5 => Self::Watch(take(fields)?),
            6 => Self::List,
            _ => return None,
        })
    }
}

/// A public room, as a host lists it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// What leads to it.
    pub code: String,
    /// How far its match has got.
    pub stage: Stage,
    /// How many are in it.
    pub players: u32,
    /// How many it is meant for.
    pub places: u32,
    /// Whether it takes another now.
    pub is_open: bool,
    /// The name of its leader or its first player, or nothing.
    pub leader: String,
}

impl Listing {
    pub(crate) fn write_all(rooms: &[Self], out: &mut Vec<u8>) {
        put(out, &rooms.len());
        for Self { code, stage, players, places, is_open, leader } in rooms {
            put(out, &(code, stage_to_wire(*stage), players, places, is_open, leader));
        }
    }

    pub(crate) fn read_all(fields: &mut &[u8]) -> Option<Vec<Self>> {
        let read = |(code, stage, players, places, is_open, leader)| {
            Some(Self { code, stage: stage_from_wire(stage)?, players, places, is_open, leader })
        };
        take::<Vec<_>>(fields)?.into_iter().map(read).collect()
    }
}
