//! What is stored of a player's token, account and ban.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

/// Tokens are found by their hashes, so the time that a look-up takes tells nothing of one.
pub(crate) type Hash = [u8; 32];

/// One player's entry in the host's own table. It lets nobody log in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub(crate) token_hash: Hash,
    /// That of the handshake's claim, until the token is first used.
    pub(crate) claim_hash: Option<Hash>,
    pub(crate) ban: Option<String>,
    /// A record of format 1 ends before this.
    #[serde(deserialize_with = "or_default")]
    pub(crate) profile: Profile,
}

/// Times are in seconds since 1970 began in UTC.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// When the ban ends, if it ever does.
    pub(crate) ban_until_s: Option<u64>,
    /// That of the tickets which lead to this player. With one, the entry outlasts the player.
    pub(crate) subject: Option<Arc<str>>,
    /// For a player who has to be made anew.
    pub(crate) name: Box<str>,
    /// Tickets that were issued up to then are refused.
    pub(crate) logged_out_s: Option<u64>,
}

fn or_default<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Profile, D::Error> {
    Ok(Profile::deserialize(deserializer).unwrap_or_default())
}

impl Account {
    pub(crate) fn hashes(&self) -> impl Iterator<Item = Hash> {
        [self.token_hash].into_iter().chain(self.claim_hash)
    }

    /// The `sub` of the tickets that lead to its player, if any do.
    pub fn subject(&self) -> Option<&str> {
        self.profile.subject.as_deref()
    }
}
