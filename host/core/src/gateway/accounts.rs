//! What the host knows of players and the world must not: the hashes of their tokens, their accounts, and bans.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use mordant_protocol::Token;
use mordant_sim::PlayerId;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::account::{Account, Hash, Profile};
use crate::cluster::Prefix;

/// It differs from a token's, so that neither can stand in for the other.
fn hash_of_claim(claim: Token) -> Hash {
    Sha256::new_with_prefix("claim").chain_update(claim.0).finalize().into()
}

pub(crate) struct Accounts {
    /// From the shell's entropy. Each token follows from this and how many came before.
    key: [u8; 32],
    issued: u64,
    /// In a cluster, each token starts with it.
    pub(crate) prefix: Option<Prefix>,
    by_player: FxHashMap<PlayerId, Account>,
    by_hash: FxHashMap<Hash, PlayerId>,
    /// Each player's pass, if they have asked for one: its hash, and when it ends. They are not stored.
    passes: FxHashMap<PlayerId, (Hash, u64)>,
    by_pass: FxHashMap<Hash, PlayerId>,
    by_subject: HashMap<Arc<str>, PlayerId>,
    /// The entries with a subject that have outlasted their player.
    dormant: HashSet<PlayerId>,
    pub(crate) utc_s: u64,
    /// Since they were last taken to be stored.
    pub(crate) changes: Vec<(PlayerId, Option<Account>)>,
}

impl Accounts {
    /// An entry with no subject whose player does not exist is dropped.
    pub(crate) fn new(
        key: [u8; 32],
        stored: Vec<(PlayerId, Account)>,
        exists: impl Fn(PlayerId) -> bool,
    ) -> Self {
        let (kept, strays): (Vec<_>, Vec<_>) =
            stored.into_iter().partition(|(player, it)| exists(*player) || it.subject().is_some());
        Self {
            key,
            issued: 0,
            prefix: None,
            passes: FxHashMap::default(),
            by_pass: FxHashMap::default(),
            by_hash: kept
                .iter()
                .flat_map(|(player, it)| it.hashes().map(|hash| (hash, *player)))
                .collect(),
            by_subject: kept
                .iter()
                .filter_map(|(id, it)| Some((it.profile.subject.clone()?, *id)))
                .collect(),
            dormant: kept.iter().map(|it| it.0).filter(|player| !exists(*player)).collect(),
            utc_s: 0,
            by_player: kept.into_iter().collect(),
            changes: strays.into_iter().map(|(player, _)| (player, None)).collect(),
        }
    }

    fn put(&mut self, player: PlayerId, new: Option<Account>) {
        let old = self.by_player.remove(&player);
        if old.as_ref().map(|it| it.token_hash) != new.as_ref().map(|it| it.token_hash) {
            self.end_pass(player);
        }
        for hash in old.iter().flat_map(Account::hashes) {
            self.by_hash.remove(&hash);
        }
        self.by_hash.extend(new.iter().flat_map(Account::hashes).map(|hash| (hash, player)));
        old.as_ref().and_then(Account::subject).map(|it| self.by_subject.remove(it));
        self.by_subject
            .extend(new.as_ref().and_then(|it| Some((it.profile.subject.clone()?, player))));
        self.by_player.extend(new.clone().map(|new| (player, new)));
        self.changes.extend((old != new).then_some((player, new)));
    }

    pub(super) fn draw(&mut self) -> Token {
        self.issued += 1;
        let digest: Hash = Sha256::new_with_prefix(self.key)
            .chain_update(self.issued.to_le_bytes())
            .finalize()
            .into();
        self.own(Token(*digest.first_chunk().expect("a token is shorter than a hash")))
    }

    fn own(&self, token: Token) -> Token {
        self.prefix.map_or(token, |it| it.stamp(token))
    }

    /// What gets a new token for the player, in place of any pass that they had. A new token ends it.
    pub(super) fn issue_pass(&mut self, player: PlayerId, until_ms: u64) -> Token {
        self.end_pass(player);
        let pass = self.draw();
        let hash = Sha256::digest(pass.0).into();
        self.passes.insert(player, (hash, until_ms));
        self.by_pass.insert(hash, player);
        pass
    }

    fn end_pass(&mut self, player: PlayerId) {
        self.passes.remove(&player).map(|(hash, _)| self.by_pass.remove(&hash));
    }

    pub(super) fn holder_of(&self, pass: Token) -> Option<PlayerId> {
        self.by_pass.get(&Hash::from(Sha256::digest(pass.0))).copied()
    }

    pub(super) fn expire_pass(&mut self, pass: Token, now_ms: u64) {
        if let Some(player) = self.holder_of(pass).filter(|it| self.passes[it].1 <= now_ms) {
            self.end_pass(player);
        }
    }

    /// A new token, in place of any that the player had.
    pub(crate) fn issue(&mut self, player: PlayerId, claim: Option<Token>) -> Token {
        let token = self.draw();
        self.adopt(player, token, claim)
    }

    /// The same, with the secret of this one.
    pub(super) fn adopt(&mut self, player: PlayerId, token: Token, claim: Option<Token>) -> Token {
        let token = self.own(token);
        let old = self.by_player.get(&player).map(|it| (it.ban.clone(), it.profile.clone()));
        let (ban, profile) = old.unwrap_or_default();
        self.put(
            player,
            Some(Account {
                token_hash: Sha256::digest(token.0).into(),
                claim_hash: claim.map(hash_of_claim),
                ban,
                profile,
            }),
        );
        token
    }

    pub(super) fn player_of(&self, token: Token) -> Option<PlayerId> {
        self.by_hash.get(&Hash::from(Sha256::digest(token.0))).copied()
    }

    pub(super) fn remove(&mut self, player: PlayerId) {
        self.put(player, None);
        self.dormant.remove(&player);
    }

    /// Hears that a player no longer exists.
    pub(super) fn outlast(&mut self, player: PlayerId) {
        match self.subject_of(player) {
            Some(_) => _ = self.dormant.insert(player),
            None => self.remove(player),
        }
    }

    /// If an account has outlasted its player, gives the name that a new one, which must be made, is to have.
    pub(crate) fn revive(&mut self, player: PlayerId) -> Option<Box<str>> {
        self.dormant.take(&player).and_then(|it| Some(self.profile(it)?.name.clone()))
    }

    pub(crate) fn profile(&self, player: PlayerId) -> Option<&Profile> {
        self.by_player.get(&player).map(|it| &it.profile)
    }

    pub(crate) fn subject_of(&self, player: PlayerId) -> Option<&str> {
        self.by_player.get(&player)?.subject()
    }

    pub(crate) fn with_subject(&self, subject: &str) -> Option<PlayerId> {
        self.by_subject.get(subject).copied()
    }

    /// Changes a player's entry, if they have one.
    pub(crate) fn edit(&mut self, player: PlayerId, change: impl FnOnce(&mut Account)) {
        if let Some(mut account) = self.by_player.get(&player).cloned() {
            change(&mut account);
            self.put(player, Some(account));
        }
    }

    /// No other player may have the subject.
    pub(crate) fn link(&mut self, player: PlayerId, subject: &str, name: &str) {
        self.edit(player, |it| {
            (it.profile.subject, it.profile.name) = (Some(subject.into()), name.into())
        });
    }

    pub(super) fn claimant(&self, claim: Token) -> Option<PlayerId> {
        self.by_hash.get(&hash_of_claim(claim)).copied()
    }

    /// Notes that a player has shown their token, and so needs no other way in.
    pub(super) fn end_claim(&mut self, player: PlayerId) {
        self.edit(player, |it| it.claim_hash = None);
    }

    pub(crate) fn ban_of(&self, player: PlayerId) -> Option<&str> {
        let Account { ban, profile, .. } = self.by_player.get(&player)?;
        ban.as_deref().filter(|_| profile.ban_until_s.is_none_or(|it| it > self.utc_s))
    }

    /// How long their ban has yet to run: 0 if they have none, and [`u64::MAX`] if it is for good.
    pub(super) fn ban_left_ms(&self, player: PlayerId) -> u64 {
        let until_s = self.ban_of(player).and(self.profile(player)).map(|it| it.ban_until_s);
        until_s.map_or(0, |it| it.map_or(u64::MAX, |it| (it - self.utc_s).saturating_mul(1000)))
    }

    /// It lasts for so many milliseconds, or else for good.
    pub(super) fn set_ban(&mut self, player: PlayerId, ban: Option<String>, ms: Option<u64>) {
        let until_s = ms.map(|ms| self.utc_s + ms.div_ceil(1000).min(1 << 40));
        self.edit(player, |it| (it.ban, it.profile.ban_until_s) = (ban, until_s));
    }
}

impl fmt::Debug for Accounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Accounts").field("count", &self.by_player.len()).finish_non_exhaustive()
    }
}
