//! Rooms' codes.

use sha2::{Digest, Sha256};

use crate::cluster::{Prefix, SIGNS};

/// Codes are long enough that at most one in so many is in use.
const SPARSENESS: usize = 10_000;

pub(super) struct Codes {
    /// From the shell's entropy, so that one code tells nothing of the next.
    key: [u8; 32],
    drawn: u64,
    length: usize,
    /// In a cluster, it comes before those signs.
    pub(super) prefix: Option<Prefix>,
}

impl Codes {
    pub(super) fn new(key: [u8; 32], most_rooms: usize) -> Self {
        let length = (most_rooms.max(1) * SPARSENESS).ilog(SIGNS.len()) as usize + 1;
        Self { key, drawn: 0, length: length.max(5), prefix: None }
    }

    pub(super) fn draw(&mut self) -> String {
        self.drawn += 1;
        let digest = Sha256::new_with_prefix("code")
            .chain_update(self.key)
            .chain_update(self.drawn.to_le_bytes())
            .finalize();
        let mut code = self.prefix.map(|it| it.to_string()).unwrap_or_default();
        code.extend(digest[..self.length].iter().map(|it| char::from(SIGNS[usize::from(it % 16)])));
        code
    }
}

impl std::fmt::Debug for Codes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Codes").field("length", &self.length).finish_non_exhaustive()
    }
}

/// A room's seed. It follows from the first room's, and does not give that away to a replica.
pub(super) fn seed_for(first: u64, room: u64) -> u64 {
    let digest = Sha256::digest([first.to_le_bytes(), room.to_le_bytes()].concat());
    u64::from_le_bytes(*digest.first_chunk().expect("a hash has 32 bytes")) >> 11
}

/// A number that may be shown to anyone, and tells nothing of the entropy.
pub(super) fn chance_from(entropy: [u8; 32]) -> u64 {
    let digest = Sha256::new_with_prefix("chance").chain_update(entropy).finalize();
    u64::from_le_bytes(*digest.first_chunk().expect("a hash has 32 bytes"))
}
