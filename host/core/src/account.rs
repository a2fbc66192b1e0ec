//! What is stored of a player's token and ban.

use serde::{Deserialize, Serialize};

/// Tokens are found by their hashes, so the time that a look-up takes tells nothing of one.
pub(crate) type Hash = [u8; 32];

/// One player's entry in the host's own table. It lets nobody log in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub(crate) token_hash: Hash,
    /// That of the handshake's claim, until the token is first used.
    pub(crate) claim_hash: Option<Hash>,
    pub(crate) ban: Option<String>,
}

impl Account {
    pub(crate) fn hashes(&self) -> impl Iterator<Item = Hash> {
        [self.token_hash].into_iter().chain(self.claim_hash)
    }
}
