//! The handshakes that wait for a cluster's directory, and the requests that have been met.

use std::collections::{HashMap, VecDeque};

use mordant_protocol::{Hello, Token};
use sha2::{Digest, Sha256};

use super::accounts::Accounts;
use crate::cluster::{Goal, Lookup, Voucher};
use crate::limits::REQUEST_MS;
use crate::peer::ConnectionHandle;

/// A handshake, and what the directory has said of it so far.
#[derive(Debug)]
pub(super) struct Passage {
    /// As it came.
    pub(super) hello: Box<Hello>,
    /// Its own, or one that is drawn for it.
    pub(super) claim: Token,
    pub(super) request: String,
    /// Whether this host is to judge its token, and whether it is to have its room.
    pub(super) has_landed: bool,
    pub(super) is_placed: bool,
    pub(super) voucher: Option<Voucher>,
}

#[derive(Debug, Default)]
pub(crate) struct Router {
    pub(super) waiting: HashMap<ConnectionHandle, (Goal, Passage)>,
    pub(crate) lookups: Vec<Lookup>,
    pub(crate) arrived: Vec<String>,
    /// The codes of the rooms that requests have lately opened, and when each is forgotten.
    pub(super) opened: HashMap<String, String>,
    expiries: VecDeque<(u64, String)>,
}

impl Passage {
    pub(super) fn new(hello: Box<Hello>, accounts: &mut Accounts) -> Self {
        let claim = hello.claim.unwrap_or_else(|| accounts.draw());
        let digest = Sha256::new_with_prefix("request")
            .chain_update(claim.0)
            .chain_update(hello.token.map_or([0; 16], |it| it.0))
            .chain_update(format!("{:?}", hello.room))
            .finalize();
        let request = Token(*digest.first_chunk().expect("a token is shorter")).reveal();
        Self { hello, claim, request, has_landed: false, is_placed: false, voucher: None }
    }
}

impl Router {
    /// Notes that a request has opened the room with this code.
    pub(super) fn note_room(&mut self, now_ms: u64, request: String, code: &str) {
        while let Some((_, old)) = self.expiries.pop_front_if(|it| it.0 <= now_ms) {
            self.opened.remove(&old);
        }
        self.opened.insert(request.clone(), code.into());
        self.expiries.push_back((now_ms + REQUEST_MS, request));
    }
}
