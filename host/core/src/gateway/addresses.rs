//! Limits on each network address. Addresses are kept in memory alone, and only while they matter.

use std::collections::{HashMap, VecDeque};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use mordant_protocol::RefusalCode;
use mordant_sim::PlayerId;
use tracing::warn;

use crate::limits::{
    ADDRESSES, HANDSHAKES_PER_ADDRESS, Limits, NEW_NAME_MS, NEW_ROOM_MS, OFFENCE_MS, OFFENCES,
    OPERATOR_BAN_MS, SWEEP_MS, is_within_rate,
};
use crate::peer::ConnectionHandle;

/// Nothing, or the code and the text of a refusal.
pub(super) type Verdict<T = ()> = Result<T, (RefusalCode, String)>;

/// What a client is counted under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Address {
    ip: IpAddr,
    /// Nothing is limited for it but guessing.
    is_exempt: bool,
}

/// What stands for all the addresses of one subscriber, who in IPv6 has a whole /64.
pub fn subscriber(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(ip) if !ip.is_loopback() => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        other => other,
    }
}

impl Address {
    fn limited(ip: IpAddr) -> Self {
        Self { ip: subscriber(ip), is_exempt: false }
    }
}

/// What takes up one of an address's `limits.per_address` places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Occupant {
    /// For as long as they are on the map, connected or not.
    Player(PlayerId),
    Watcher(ConnectionHandle),
}

/// Each `_ms` is the time until which something counts against the address.
#[derive(Debug, Default)]
struct Record {
    occupants: usize,
    /// The connections that have yet to give their handshake, oldest first.
    opening: VecDeque<ConnectionHandle>,
    offences_ms: u64,
    names_ms: u64,
    rooms_ms: u64,
    ban_ms: u64,
    operator_ban_ms: u64,
    /// The players for whom the operator banned it.
    banned_for: Vec<PlayerId>,
}

impl Record {
    fn is_in_use(&self, now_ms: u64) -> bool {
        self.occupants > 0 || !self.opening.is_empty() || self.operator_ban_ms > now_ms
    }
}

#[derive(Debug)]
pub(super) struct AddressLimiter {
    limits: Limits,
    records: HashMap<Address, Record>,
    occupants: HashMap<Occupant, Address>,
    now_ms: u64,
    sweep_ms: u64,
}

impl AddressLimiter {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, records: HashMap::new(), occupants: HashMap::new(), now_ms: 0, sweep_ms: 0 }
    }

    #[inline]
    pub(super) fn set_time(&mut self, now_ms: u64) {
        self.now_ms = now_ms;
    }

    /// An address that a proxy has forwarded is never exempt.
    pub(super) fn address_of(&self, ip: IpAddr, is_forwarded: bool) -> Address {
        match ip.to_canonical().is_loopback() && self.limits.exempt_loopback && !is_forwarded {
            // As one, or a guesser on this machine would have sixteen million.
            true => Address { ip: Ipv4Addr::LOCALHOST.into(), is_exempt: true },
            false => Address::limited(ip),
        }
    }

    fn edit<T>(&mut self, address: Address, change: impl FnOnce(&mut Record) -> T) -> T {
        let now_ms = self.now_ms;
        if now_ms >= self.sweep_ms {
            self.sweep_ms = now_ms + SWEEP_MS;
            self.records.retain(|_, it| {
                it.is_in_use(now_ms)
                    || it.offences_ms.max(it.names_ms).max(it.rooms_ms).max(it.ban_ms) > now_ms
            });
        }
        let is_crowded = self.records.len() > ADDRESSES;
        let record = self.records.entry(address).or_default();
        let result = change(record);
        if is_crowded && !record.is_in_use(now_ms) && !address.is_exempt {
            self.records.remove(&address);
        }
        result
    }

    /// Counts a connection that has yet to say who it is. If the address then has too many, it
    /// returns the oldest, which must go: silent ones cannot keep a player with a token out.
    pub(super) fn begin_handshake(
        &mut self,
        address: Address,
        handle: ConnectionHandle,
    ) -> Option<ConnectionHandle> {
        if address.is_exempt {
            return None;
        }
        let most = HANDSHAKES_PER_ADDRESS.max(2 * self.limits.per_address);
        self.edit(address, |record| {
            record.opening.push_back(handle);
            record.opening.front().copied().filter(|_| record.opening.len() > most)
        })
    }

    pub(super) fn end_handshake(&mut self, address: Address, handle: ConnectionHandle) {
        self.edit(address, |record| record.opening.retain(|other| *other != handle));
    }

    fn check(&self, address: Address, until_ms: impl Fn(&Record) -> u64) -> Verdict {
        let until_ms = self.records.get(&address).map_or(0, until_ms);
        match until_ms.saturating_sub(self.now_ms).div_ceil(60_000) {
            0 => Ok(()),
            minutes => Err((
                RefusalCode::BANNED,
                format!("your address is banned for another {minutes} min"),
            )),
        }
    }

    /// This ban keeps everyone out.
    pub(super) fn check_operator_ban(&self, address: Address) -> Verdict {
        self.check(address, |record| record.operator_ban_ms)
    }

    /// This one keeps out those who have no token.
    pub(super) fn check_automatic_ban(&self, address: Address) -> Verdict {
        self.check(address, |record| record.ban_ms)
    }

    /// Judges a password, a key or a room's code by `is_right`, unless the address has guessed too often. Then the
    /// right one is refused like any other, so that the refusal tells nothing.
    pub(super) fn try_secret(
        &mut self,
        address: Option<Address>,
        is_right: impl FnOnce() -> bool,
    ) -> Verdict<bool> {
        let Some(address) = address else { return Ok(is_right()) };
        let due_ms = self.records.get(&address).map_or(0, |record| record.offences_ms);
        let wait_ms = due_ms.saturating_sub(self.now_ms + OFFENCE_MS * (OFFENCES - 1));
        if wait_ms > 0 {
            self.offend(address);
            let seconds = wait_ms.div_ceil(1000);
            let text =
                format!("your address has made too many bad attempts: try again in {seconds} s");
            return Err((RefusalCode::FULL, text));
        }
        let is_right = is_right();
        if !is_right {
            self.count_offence(address);
        }
        Ok(is_right)
    }

    /// Counts a flood, garbage or the like. Too many bring a ban.
    pub(super) fn offend(&mut self, address: Address) {
        if !address.is_exempt {
            self.count_offence(address);
        }
    }

    fn count_offence(&mut self, address: Address) {
        let (now_ms, ban_ms) = (self.now_ms, self.limits.ban_ms);
        self.edit(address, |record| {
            let is_within = is_within_rate(&mut record.offences_ms, now_ms, OFFENCE_MS, OFFENCES);
            if !is_within && record.ban_ms <= now_ms && ban_ms > 0 {
                warn!("{} is banned for {} s: too many bad attempts", address.ip, ban_ms / 1000);
                record.ban_ms = now_ms + ban_ms;
            }
        });
    }

    /// Whether there is a place for someone new, who `is_lasting` if they will be kept for good.
    pub(super) fn admit(&mut self, address: Address, is_lasting: bool) -> Verdict {
        let (now_ms, most) = (self.now_ms, self.limits.per_address);
        let refusal = self.edit(address, |record| match record {
            _ if address.is_exempt => None,
            _ if record.occupants >= most => {
                Some(format!("your address has {most} players already: try again later"))
            }
            Record { names_ms, .. } => (is_lasting
                && !is_within_rate(names_ms, now_ms, NEW_NAME_MS, most as u64))
            .then(|| "your address has made too many players: try again in a minute".into()),
        });
        refusal.map_or(Ok(()), |text| Err((RefusalCode::FULL, text)))
    }

    /// Counts a room that an address opens, unless it has opened too many.
    pub(super) fn open_room(&mut self, address: Address) -> Verdict {
        let (now_ms, most) = (self.now_ms, self.limits.rooms_per_address as u64);
        let is_within = address.is_exempt
            || self.edit(address, |it| is_within_rate(&mut it.rooms_ms, now_ms, NEW_ROOM_MS, most));
        let text = "your address has opened too many rooms: try again in half a minute";
        is_within.then_some(()).ok_or((RefusalCode::FULL, text.into()))
    }

    /// A player who has a place keeps it, wherever they come back from. Else two addresses could
    /// make players without end.
    pub(super) fn occupy(&mut self, address: Address, who: Occupant) {
        if !address.is_exempt && !self.occupants.contains_key(&who) {
            self.occupants.insert(who, address);
            self.edit(address, |record| record.occupants += 1);
        }
    }

    pub(super) fn place_of(&self, player: PlayerId) -> Option<Address> {
        self.occupants.get(&Occupant::Player(player)).copied()
    }

    pub(super) fn vacate(&mut self, who: Occupant) {
        if let Some(address) = self.occupants.remove(&who) {
            self.edit(address, |record| record.occupants -= 1);
        }
    }

    /// Takes back the count of a lasting player whom the world has refused.
    pub(super) fn refund_name(&mut self, player: PlayerId) {
        if let Some(address) = self.place_of(player) {
            self.edit(address, |it| it.names_ms = it.names_ms.saturating_sub(NEW_NAME_MS));
        }
    }

    /// For as long as the player, up to a day.
    pub(super) fn ban(&mut self, address: Address, player: PlayerId, ms: Option<u64>) {
        if !address.is_exempt {
            let ms = ms.unwrap_or(u64::MAX).min(OPERATOR_BAN_MS);
            warn!("{} is banned for {} min, with player {player}", address.ip, ms.div_ceil(60_000));
            let until_ms = self.now_ms + ms;
            self.edit(address, |record| {
                record.operator_ban_ms = until_ms.max(record.operator_ban_ms);
                record.banned_for.push(player);
            });
        }
    }

    /// Says whether an address was banned for this player. It stays so for any other.
    pub(super) fn unban_player(&mut self, player: PlayerId) -> bool {
        let mut was_banned = false;
        for record in self.records.values_mut().filter(|it| it.banned_for.contains(&player)) {
            was_banned |= record.operator_ban_ms > self.now_ms;
            record.banned_for.retain(|other| *other != player);
            if record.banned_for.is_empty() {
                record.operator_ban_ms = 0;
            }
        }
        was_banned
    }

    /// Forgives an address everything, and says whether it was banned.
    pub(super) fn unban(&mut self, ip: IpAddr) -> bool {
        self.records.get_mut(&Address::limited(ip)).is_some_and(|record| {
            let was_banned = record.ban_ms.max(record.operator_ban_ms) > self.now_ms;
            (record.ban_ms, record.operator_ban_ms, record.offences_ms) = (0, 0, 0);
            record.banned_for.clear();
            was_banned
        })
    }
}
