//! What the host knows of players and the world must not: the hashes of their tokens, and bans.

use std::collections::VecDeque;
use std::fmt;

use mordant_protocol::Token;
use mordant_sim::{PlayerId, Tick, World};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Tokens are found by their hashes, so the time that a look-up takes tells nothing of one.
type Hash = [u8; 32];

/// One player's entry in the host's own table. It lets nobody log in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    token_hash: Hash,
    /// Whether the token has been sent. A crash can come between storing a new player and telling
    /// them, and their name must not then be locked to a token that nobody has.
    is_delivered: bool,
    ban: Option<String>,
}

pub(super) struct Accounts {
    /// From the shell's entropy. Each token follows from this and how many came before.
    key: [u8; 32],
    issued: u64,
    by_player: FxHashMap<PlayerId, Account>,
    by_hash: FxHashMap<Hash, PlayerId>,
    /// Those whose token leaves with the frames of a tick.
    undelivered: VecDeque<(Tick, PlayerId)>,
    /// Since they were last taken to be stored.
    pub(super) changes: Vec<(PlayerId, Option<Account>)>,
}

impl Accounts {
    /// An account whose player is not in the world is dropped: that id may be given out again.
    pub(super) fn new(key: [u8; 32], stored: Vec<(PlayerId, Account)>, world: &World) -> Self {
        let (kept, strays): (Vec<_>, Vec<_>) =
            stored.into_iter().partition(|(player, _)| world.player(*player).is_some());
        Self {
            key,
            issued: 0,
            by_hash: kept.iter().map(|(player, it)| (it.token_hash, *player)).collect(),
            by_player: kept.into_iter().collect(),
            undelivered: VecDeque::new(),
            changes: strays.into_iter().map(|(player, _)| (player, None)).collect(),
        }
    }

    fn put(&mut self, player: PlayerId, new: Option<Account>) {
        let old = self.by_player.remove(&player);
        if let Some(old) = &old {
            self.by_hash.remove(&old.token_hash);
        }
        self.by_hash.extend(new.as_ref().map(|new| (new.token_hash, player)));
        self.by_player.extend(new.clone().map(|new| (player, new)));
        self.changes.extend((old != new).then_some((player, new)));
    }

    /// A new token, in place of any that the player had.
    pub(super) fn issue(&mut self, player: PlayerId, is_delivered: bool) -> Token {
        self.issued += 1;
        let digest: Hash = Sha256::new_with_prefix(self.key)
            .chain_update(self.issued.to_le_bytes())
            .finalize()
            .into();
        let token = Token(*digest.first_chunk().expect("a token is shorter than a hash"));
        let ban = self.ban_of(player).map(str::to_owned);
        self.put(
            player,
            Some(Account { token_hash: Sha256::digest(token.0).into(), is_delivered, ban }),
        );
        token
    }

    pub(super) fn player_of(&self, token: Token) -> Option<PlayerId> {
        self.by_hash.get(&Hash::from(Sha256::digest(token.0))).copied()
    }

    pub(super) fn remove(&mut self, player: PlayerId) {
        self.put(player, None);
    }

    /// Whether the player has a token that nobody was ever sent.
    pub(super) fn is_unclaimed(&self, player: PlayerId) -> bool {
        self.by_player.get(&player).is_some_and(|account| !account.is_delivered)
    }

    /// Notes that the frames of this tick welcome a player.
    pub(super) fn welcome(&mut self, player: PlayerId, tick: Tick) {
        self.undelivered.extend(self.is_unclaimed(player).then_some((tick, player)));
    }

    /// Hears that the frames up to a tick are on their way, to those who are still connected.
    pub(super) fn deliver(&mut self, up_to: Tick, is_connected: impl Fn(PlayerId) -> bool) {
        while let Some((_, player)) = self.undelivered.pop_front_if(|(tick, _)| *tick <= up_to) {
            if let Some(account) = self.by_player.get(&player).filter(|_| is_connected(player)) {
                self.put(player, Some(Account { is_delivered: true, ..account.clone() }));
            }
        }
    }

    pub(super) fn ban_of(&self, player: PlayerId) -> Option<&str> {
        self.by_player.get(&player)?.ban.as_deref()
    }

    pub(super) fn set_ban(&mut self, player: PlayerId, ban: Option<String>) {
        if let Some(account) = self.by_player.get(&player) {
            self.put(player, Some(Account { ban, ..account.clone() }));
        }
    }
}

impl fmt::Debug for Accounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Accounts").field("count", &self.by_player.len()).finish_non_exhaustive()
    }
}
