//! What a peer knows of one player, who may be its own.

use std::collections::VecDeque;

use mordant_sim::{PlayerId, Tick, WorldHash};

/// Why a [`Peer`](crate::Peer) has given up another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says it")]
pub enum DropReason {
    #[error("the connection ended")]
    Closed,
    #[error("nothing came from them for too long")]
    Silent,
    #[error("they sent what no peer does")]
    Garbled,
    #[error("they have another version of Mordant, or other players")]
    Mismatched,
    #[error("this peer was told to")]
    Asked,
    #[error("player {0} has dropped them, or this peer")]
    Reported(PlayerId),
}

#[derive(Debug)]
pub(super) struct Member {
    /// Their last turns, which end with that of `last_turn`. One that has been run is kept until all have run it.
    pub(super) turns: VecDeque<Vec<u8>>,
    pub(super) last_turn: Tick,
    /// From the oldest tick that is not confirmed.
    pub(super) hashes: VecDeque<WorldHash>,
    pub(super) heard_ms: Option<u64>,
    pub(super) is_dropped: bool,
    /// Those whom they last said that they have dropped.
    pub(super) has_dropped: Vec<PlayerId>,
    /// After a desync: the pieces of their world, whether those are all, and how many of ours they have.
    pub(super) snapshot: Vec<u8>,
    pub(super) has_sent_all: bool,
    pub(super) pieces_sent: usize,
    pub(super) pieces_received: usize,
}

impl Member {
    pub(super) fn new(start: Tick) -> Self {
        Self {
            turns: VecDeque::new(),
            last_turn: start,
            hashes: VecDeque::new(),
            heard_ms: None,
            is_dropped: false,
            has_dropped: Vec::new(),
            snapshot: Vec::new(),
            has_sent_all: false,
            pieces_sent: 0,
            pieces_received: 0,
        }
    }

    pub(super) fn turn(&self, tick: Tick) -> Option<&[u8]> {
        let age = usize::try_from(self.last_turn.0.checked_sub(tick.0)?).ok()?;
        self.turns.iter().nth_back(age).map(Vec::as_slice)
    }

    pub(super) fn push_turn(&mut self, turn: Vec<u8>) {
        self.last_turn.0 += 1;
        self.turns.push_back(turn);
    }

    pub(super) fn forget_turns_to(&mut self, tick: Tick) {
        let kept = self.last_turn.0.saturating_sub(tick.0) as usize;
        self.turns.drain(..self.turns.len().saturating_sub(kept));
    }
}
