//! One client's codec, whichever version it speaks.

use mordant_protocol::{ToHost, Token};
use mordant_sim::{Command, PlayerId, Refusal, World};

use super::context::{Broadcast, UpdateContext};
use super::outcomes::Outcomes;
use super::v1::V1;
use super::v2::{Progress, V2};

#[derive(Debug)]
pub(in crate::room) enum Codec {
    V1(V1),
    V2(V2),
}

impl Codec {
    /// Version 2 has a token, and version 1 none.
    pub(in crate::room) fn new(token: Option<Token>) -> Self {
        token.map_or_else(|| Self::V1(V1::default()), |token| Self::V2(V2::new(token)))
    }

    pub(in crate::room) fn is_version_2(&self) -> bool {
        matches!(self, Self::V2(_))
    }

    /// A replica's first frames.
    pub(in crate::room) fn greeting(
        &mut self,
        player: PlayerId,
        world: &World,
        broadcast: &Broadcast,
    ) -> Vec<u8> {
        let mut out = Vec::new();
        if let Self::V2(v2) = self {
            v2.greet(player, world, broadcast, &mut out);
            v2.welcome_replica(world.current_tick());
        }
        out
    }

    /// Only version 2 does.
    pub(in crate::room) fn change_rooms(&mut self) {
        if let Self::V2(v2) = self {
            v2.change_rooms();
        }
    }

    /// Has the next update acknowledge the commands so far, up to the first that waits in the world.
    #[inline]
    pub(in crate::room) fn answer(&mut self, first_waiting: impl FnOnce() -> Option<u32>) {
        if let Self::V2(v2) = self {
            v2.answer(first_waiting());
        }
    }

    pub(in crate::room) fn progress(&self) -> Progress {
        if let Self::V2(v2) = self { v2.progress } else { Progress::default() }
    }

    /// The command in a message, with its number. The other version's messages have none.
    #[inline]
    pub(in crate::room) fn decode(
        &mut self,
        now_ms: u64,
        message: ToHost<'_>,
    ) -> Option<(u32, Command)> {
        match self {
            Self::V1(v1) => v1.decode(now_ms, message).map(|command| (0, command)),
            Self::V2(v2) => v2.decode(message),
        }
    }

    pub(in crate::room) fn handle_pong(&mut self, stamp: [u8; 4]) {
        if let Self::V1(v1) = self {
            v1.handle_pong(stamp);
        }
    }

    /// Notes that a command that it decoded was not applied.
    #[inline]
    pub(in crate::room) fn refused(&mut self, number: u32, command: &Command, why: Refusal) {
        match self {
            Self::V1(v1) => v1.refused(command),
            Self::V2(v2) => v2.outcomes.refuse(number, why),
        }
    }

    /// Version 1 is told of none.
    #[inline]
    pub(in crate::room) fn outcomes(&mut self) -> Option<&mut Outcomes> {
        if let Self::V2(v2) = self { Some(&mut v2.outcomes) } else { None }
    }

    /// Appends this tick's frames. If it returns a time, [`Self::wake`] is due then.
    #[inline]
    pub(in crate::room) fn write_update(
        &mut self,
        context: &UpdateContext<'_>,
        out: &mut Vec<u8>,
    ) -> Option<u64> {
        match self {
            Self::V1(v1) => v1.write_update(context, out),
            Self::V2(v2) => {
                v2.write_update(context, out);
                None
            }
        }
    }

    /// Returns a later time to be woken at, or nothing if it has something to tell now.
    pub(in crate::room) fn wake(&mut self, now_ms: u64) -> Option<u64> {
        match self {
            Self::V1(v1) => v1.wake(now_ms),
            Self::V2(_) => None,
        }
    }
}
