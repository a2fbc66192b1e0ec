//! The secrets with which players come back. They never enter the world or its file.

use std::fmt;

use mordant_protocol::Token;
use mordant_sim::PlayerId;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

/// Tokens are found by their hashes, so the time that a look-up takes tells nothing of one.
type Hash = [u8; 32];

pub(super) struct Tokens {
    /// From the shell's entropy. Each token follows from this and its player.
    key: [u8; 32],
    players: FxHashMap<Hash, PlayerId>,
}

impl Tokens {
    pub(super) fn new(key: [u8; 32]) -> Self {
        Self { key, players: FxHashMap::default() }
    }

    fn of(&self, player: PlayerId) -> Token {
        let digest: Hash = Sha256::new_with_prefix(self.key)
            .chain_update(player.0.to_le_bytes())
            .finalize()
            .into();
        Token(*digest.first_chunk().expect("a token is shorter than a hash"))
    }

    pub(super) fn issue(&mut self, player: PlayerId) -> Token {
        let token = self.of(player);
        self.players.insert(Sha256::digest(token.0).into(), player);
        token
    }

    pub(super) fn player_of(&self, token: Token) -> Option<PlayerId> {
        self.players.get(&Hash::from(Sha256::digest(token.0))).copied()
    }

    pub(super) fn revoke(&mut self, player: PlayerId) {
        if !self.players.is_empty() {
            self.players.remove(&Hash::from(Sha256::digest(self.of(player).0)));
        }
    }
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokens").field("count", &self.players.len()).finish_non_exhaustive()
    }
}
