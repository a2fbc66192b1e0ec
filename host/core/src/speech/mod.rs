//! The two versions of the protocol, as the host speaks them to one client.

mod v1;
mod v2;

use mordant_protocol::{ToHost, Token};
use mordant_sim::{Command, PlayerId, World};

use self::v1::V1;
pub(super) use self::v2::News;
use self::v2::V2;
use super::views::{Sight, Watcher};

/// What one client is to be told about.
pub(super) struct Scene<'a> {
    pub(super) now_ms: u64,
    pub(super) world: &'a World,
    pub(super) sight: Sight<'a>,
    pub(super) news: &'a News,
}

#[derive(Debug)]
pub(super) enum Speech {
    V1(V1),
    V2(V2),
}

impl Speech {
    /// Version 2 has a token, and version 1 none.
    pub(super) fn new(token: Option<Token>) -> Self {
        token.map_or_else(|| Self::V1(V1::default()), |token| Self::V2(V2::new(token)))
    }

    pub(super) fn is_version_2(&self) -> bool {
        matches!(self, Self::V2(_))
    }

    pub(super) fn watcher(&self, player: PlayerId) -> Watcher {
        Watcher { player, sees_detail: matches!(self, Self::V2(_)) }
    }

    /// A replica's first frames.
    pub(super) fn greeting(&self, player: PlayerId, world: &World) -> Vec<u8> {
        let mut out = Vec::new();
        if let Self::V2(v2) = self {
            v2.greet(player, world, &mut out);
        }
        out
    }

    /// The number of the last command that was heard.
    pub(super) fn heard(&self) -> u32 {
        if let Self::V2(v2) = self { v2.heard } else { 0 }
    }

    /// The command in a message, with its number. The other version's messages have none.
    #[inline]
    pub(super) fn hear(&mut self, now_ms: u64, message: ToHost<'_>) -> Option<(u32, Command)> {
        match self {
            Self::V1(v1) => v1.hear(now_ms, message).map(|command| (0, command)),
            Self::V2(v2) => v2.hear(message),
        }
    }

    pub(super) fn hear_pong(&mut self, stamp: [u8; 4]) {
        if let Self::V1(v1) = self {
            v1.hear_pong(stamp);
        }
    }

    /// Notes that a command that it heard was not applied. Version 2 works that out from the
    /// acknowledgement.
    pub(super) fn refused(&mut self, command: &Command) {
        if let Self::V1(v1) = self {
            v1.refused(command);
        }
    }

    /// Appends this tick's frames. If it returns a time, [`Self::wake`] is due then.
    #[inline]
    pub(super) fn tell(
        &mut self,
        scene: &Scene<'_>,
        scratch: &mut Vec<u8>,
        out: &mut Vec<u8>,
    ) -> Option<u64> {
        match self {
            Self::V1(v1) => v1.tell(scene, out),
            Self::V2(v2) => {
                v2.tell(scene, scratch, out);
                None
            }
        }
    }

    /// Returns a later time to be woken at, or nothing if it has something to tell now.
    pub(super) fn wake(&mut self, now_ms: u64) -> Option<u64> {
        match self {
            Self::V1(v1) => v1.wake(now_ms),
            Self::V2(_) => None,
        }
    }
}
