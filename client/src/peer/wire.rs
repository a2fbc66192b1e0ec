//! What one peer says to another. A message is its size, in four bytes, little-endian, and then postcard.

use mordant_protocol::Link;
use mordant_sim::{Command, PlayerId, Tick, WorldHash};
use serde::{Deserialize, Serialize};

/// The commands of one player in one tick: four orders for 4,096 units of which no two have neighbouring ids.
pub(super) const TURN_BYTES: usize = 64 << 10;

/// A snapshot goes in pieces of this size, each once the last has arrived, so that it fills no link's queue.
pub(super) const PIECE_BYTES: usize = TURN_BYTES;

const MESSAGE_BYTES: usize = TURN_BYTES + 64;

/// Changes with any of these messages.
pub(super) const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message<'a> {
    /// The first: who this is, and with whom they mean to play.
    Hello {
        version: u32,
        player: PlayerId,
        players: Vec<PlayerId>,
    },
    /// A player's commands for a tick: the sender's own, or those of one whom they have dropped.
    Turn(PlayerId, Tick, &'a [u8]),
    /// That of the sender's world after its next tick. The first is that of the world as it began.
    Hash(WorldHash),
    /// The sender takes no more from these, and has passed on all that it has of theirs.
    Dropped(Vec<PlayerId>),
    /// The next piece of the world whose hash differed. An empty one ends it.
    Piece(&'a [u8]),
    /// A piece has arrived.
    Received,
    Alive,
}

/// None if a turn is malformed.
pub(super) fn commands_in(mut turn: &[u8]) -> Option<Vec<Command>> {
    let mut commands = Vec::new();
    while !turn.is_empty() {
        let (command, rest) = postcard::take_from_bytes(turn).ok()?;
        commands.push(command);
        turn = rest;
    }
    Some(commands)
}

/// The bytes of one link, both ways.
#[derive(Debug, Default)]
pub(super) struct Connection {
    /// Who is at the other end, once they have said.
    pub(super) player: Option<PlayerId>,
    pub(super) is_closed: bool,
    partial: Vec<u8>,
    outgoing: Vec<u8>,
}

impl Connection {
    pub(super) fn send(&mut self, message: &Message<'_>) {
        if !self.is_closed {
            let bytes = postcard::to_stdvec(message).expect("messages serialise");
            self.outgoing.extend((bytes.len() as u32).to_le_bytes());
            self.outgoing.extend(bytes);
        }
    }

    /// The whole messages that have arrived, and whether more may follow.
    pub(super) fn read(&mut self, link: &mut impl Link) -> (Vec<Vec<u8>>, bool) {
        let is_open = link.read(&mut |bytes| self.partial.extend(bytes));
        let (mut messages, mut rest) = (Vec::new(), &self.partial[..]);
        while let Some((size, after)) = rest.split_first_chunk() {
            // One that is too large is given as an empty one, which is malformed.
            let size = Some(u32::from_le_bytes(*size) as usize).filter(|it| *it <= MESSAGE_BYTES);
            let Some((message, after)) = after.split_at_checked(size.unwrap_or(0)) else { break };
            messages.push(message.to_vec());
            rest = if message.is_empty() { &[] } else { after };
        }
        self.partial.drain(..self.partial.len() - rest.len());
        (messages, is_open)
    }

    pub(super) fn flush(&mut self, link: &mut impl Link) {
        if !self.outgoing.is_empty() {
            link.write(&std::mem::take(&mut self.outgoing));
        }
    }
}
