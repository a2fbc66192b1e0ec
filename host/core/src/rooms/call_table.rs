//! The calls that are open, and the replies that wait.

use std::collections::{BTreeMap, HashMap, HashSet};

use mordant_sim::{Action, PlayerId, name_key};

use crate::account::Hash;
use crate::receipts::{Idempotency, Receipts};
use crate::request::Reply;
use crate::shared::{HostTick, RoomId};

/// Where a call goes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee {
    Room(RoomId),
    Player(PlayerId),
    /// A player who is removed again if the call fails.
    NewPlayer(PlayerId),
}

#[derive(Debug)]
pub(super) struct Open {
    pub(super) callee: Callee,
    pub(super) action: Action,
    pub(super) idempotency: Option<Idempotency>,
    /// The numbers of the requests that get its reply. A retry joins the first.
    pub(super) requests: Vec<u64>,
    pub(super) tries: u32,
}

impl Open {
    pub(super) fn player(&self) -> Option<PlayerId> {
        match self.callee {
            Callee::Player(id) | Callee::NewPlayer(id) => Some(id),
            Callee::Room(_) => None,
        }
    }

    pub(super) fn name_key(&self) -> Option<String> {
        if let Action::Rename(name) = &self.action { Some(name_key(name)) } else { None }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Calls {
    /// How many there have been.
    pub(super) requests: u64,
    /// By the number of their first request.
    pub(super) open: HashMap<u64, Open>,
    pub(super) by_key: HashMap<Hash, u64>,
    /// Those that are in no room's inbox.
    pub(super) unrouted: Vec<u64>,
    /// The players in no room of whom a call in an inbox has a copy. They stay put until it is answered.
    pub(super) visitors: HashSet<PlayerId>,
    /// The names that calls in inboxes are to give.
    pub(super) names: HashSet<String>,
    pub(super) receipts: Receipts,
    /// By the tick that must be stored first, and the number of the request.
    pub(super) replies: BTreeMap<(HostTick, u64), Reply>,
}
