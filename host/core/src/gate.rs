//! Limits on each network address. Addresses are kept in memory alone, and only while they matter.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};

use mordant_protocol::RefusalCode;
use mordant_sim::PlayerId;
use tracing::warn;

use super::limits::{
    ADDRESSES, Limits, NEW_NAME_MS, OFFENCE_MS, OFFENCES, OPERATOR_BAN_MS, SWEEP_MS,
};

/// Each `_ms` is the time until which something counts against the address.
#[derive(Debug, Default)]
struct Visitor {
    connections: usize,
    offences_ms: u64,
    names_ms: u64,
    ban_ms: u64,
    /// The player for whom the operator banned it.
    banned_for: Option<PlayerId>,
}

#[derive(Debug)]
pub(super) struct Gate {
    limits: Limits,
    visitors: HashMap<IpAddr, Visitor>,
    sweep_ms: u64,
}

/// Counts one more of what may happen `burst` times at once, and then once in `each_ms`.
pub(super) fn is_within_rate(due_ms: &mut u64, now_ms: u64, each_ms: u64, burst: u64) -> bool {
    let is_within = *due_ms <= now_ms + each_ms * (burst - 1);
    if is_within {
        *due_ms = now_ms.max(*due_ms) + each_ms;
    }
    is_within
}

impl Gate {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, visitors: HashMap::new(), sweep_ms: 0 }
    }

    /// What an address counts as, unless it is exempt. One IPv6 subscriber has a whole /64.
    pub(super) fn key(&self, address: IpAddr) -> Option<IpAddr> {
        match address.to_canonical() {
            own if own.is_loopback() && self.limits.exempt_loopback => None,
            IpAddr::V6(address) => Some(Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into()),
            address => Some(address),
        }
    }

    /// Counts a new connection, even one that is refused: [`Self::leave`] follows either way.
    pub(super) fn enter(&mut self, key: IpAddr, now_ms: u64) -> Result<(), (RefusalCode, String)> {
        if now_ms >= self.sweep_ms {
            self.sweep_ms = now_ms + SWEEP_MS;
            self.visitors.retain(|_, it| {
                it.connections > 0 || it.offences_ms.max(it.names_ms).max(it.ban_ms) > now_ms
            });
        }
        let visitor = self.visitors.entry(key).or_default();
        visitor.connections += 1;
        let connections = visitor.connections;
        self.check_ban(Some(key), now_ms)?;
        if connections > self.limits.per_address {
            let most = self.limits.per_address;
            return Err((
                RefusalCode::FULL,
                format!("your address has {most} connections already"),
            ));
        }
        Ok(())
    }

    pub(super) fn check_ban(
        &self,
        key: Option<IpAddr>,
        now_ms: u64,
    ) -> Result<(), (RefusalCode, String)> {
        let ban_ms = key.and_then(|key| self.visitors.get(&key)).map_or(0, |it| it.ban_ms);
        match ban_ms.saturating_sub(now_ms).div_ceil(60_000) {
            0 => Ok(()),
            minutes => Err((
                RefusalCode::BANNED,
                format!("your address is banned for another {minutes} min"),
            )),
        }
    }

    pub(super) fn leave(&mut self, key: IpAddr) {
        let is_crowded = self.visitors.len() > ADDRESSES;
        let Some(visitor) = self.visitors.get_mut(&key) else { return };
        visitor.connections -= 1;
        if visitor.connections == 0 && is_crowded && visitor.banned_for.is_none() {
            self.visitors.remove(&key);
        }
    }

    /// Counts a wrong password, a flood or the like. Too many bring a ban.
    pub(super) fn offend(&mut self, key: Option<IpAddr>, now_ms: u64) {
        let Some((key, visitor)) = key.and_then(|key| Some((key, self.visitors.get_mut(&key)?)))
        else {
            return;
        };
        if !is_within_rate(&mut visitor.offences_ms, now_ms, OFFENCE_MS, OFFENCES)
            && visitor.ban_ms <= now_ms
        {
            warn!("{key} is banned for {} s: too many bad attempts", self.limits.ban_ms / 1000);
            visitor.ban_ms = now_ms + self.limits.ban_ms;
        }
    }

    /// Counts a new player who will be kept for good, unless the address has made too many.
    pub(super) fn allows_a_name(&mut self, key: Option<IpAddr>, now_ms: u64) -> bool {
        let burst = self.limits.per_address as u64;
        let visitor = key.and_then(|key| self.visitors.get_mut(&key));
        visitor.is_none_or(|it| is_within_rate(&mut it.names_ms, now_ms, NEW_NAME_MS, burst))
    }

    /// Takes back the count of a player whom the world has refused.
    pub(super) fn refund_a_name(&mut self, key: Option<IpAddr>) {
        if let Some(visitor) = key.and_then(|key| self.visitors.get_mut(&key)) {
            visitor.names_ms = visitor.names_ms.saturating_sub(NEW_NAME_MS);
        }
    }

    pub(super) fn ban(&mut self, key: IpAddr, player: PlayerId, now_ms: u64) {
        let visitor = self.visitors.entry(key).or_default();
        (visitor.ban_ms, visitor.banned_for) = (now_ms + OPERATOR_BAN_MS, Some(player));
    }

    /// Says whether an address was banned for this player.
    pub(super) fn unban(&mut self, player: PlayerId) -> bool {
        let visitor = self.visitors.values_mut().find(|it| it.banned_for == Some(player));
        visitor.map(|it| (it.ban_ms, it.banned_for) = (0, None)).is_some()
    }
}
