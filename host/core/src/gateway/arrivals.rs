//! What transports report, and what time alone does to a connection.

use std::net::IpAddr;

use mordant_protocol::{Arrival, CloseReason, ShutdownReason, ToClient, ToHost};
use tracing::{debug, warn};

use super::connections::{Connection, Gateway};
use crate::limits::{HANDSHAKE_MS, HANDSHAKES, PING_MS, PINGS_MISSED};
use crate::outbox::Outbox;
use crate::parting::Parting;
use crate::peer::{ConnectionHandle, Peer};
use crate::room::Reception;
use crate::rooms::Rooms;

/// The opcode of the answer to a ping.
const PONG: u8 = 0xF9;

impl Gateway {
    #[inline]
    pub(crate) fn handle(
        &mut self,
        now_ms: u64,
        peer: Peer,
        arrival: Arrival<'_>,
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        self.addresses.set_time(now_ms);
        match (arrival, self.by_peer.get(&peer).copied()) {
            (Arrival::Frame(frame), Some(handle)) => {
                self.read(now_ms, handle, frame, rooms, outbox)
            }
            (Arrival::Opened(ip), None) => {
                let handle = self.open(now_ms, peer, rooms, outbox);
                ip.into_iter().for_each(|ip| self.locate(handle, ip, false, rooms, outbox));
            }
            (Arrival::Forwarded(ip), Some(handle)) => self.locate(handle, ip, true, rooms, outbox),
            (Arrival::Backlog(bytes), Some(handle)) => {
                self.backlogs[1].insert(handle, bytes);
                rooms.note_backlog(handle, bytes)
            }
            (Arrival::Closed(why), Some(handle)) => self.lose(handle, why, rooms),
            // The connection is on its way out, with its last words still held.
            _ => {}
        }
    }

    fn open(
        &mut self,
        now_ms: u64,
        peer: Peer,
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) -> ConnectionHandle {
        while self.census.opening >= HANDSHAKES
            && let Some((_, oldest)) = self.handshakes_due.pop_front()
        {
            self.give_up_on(oldest, rooms, outbox);
        }
        let connection = Connection { peer, address: None, may_be_v1: true, session: None };
        let handle = self.connections.insert(connection);
        self.by_peer.insert(peer, handle);
        self.census.opening += 1;
        self.handshakes_due.push_back((now_ms + HANDSHAKE_MS, handle));
        handle
    }

    /// Learns where a connection is from, before its handshake.
    fn locate(
        &mut self,
        handle: ConnectionHandle,
        ip: IpAddr,
        is_forwarded: bool,
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        let Connection { address: known, session: None, .. } = &mut self.connections[handle] else {
            return;
        };
        let address = self.addresses.address_of(ip, is_forwarded);
        if let Some(proxy) = known.replace(address) {
            self.addresses.end_handshake(proxy, handle);
        }
        if let Err(refusal) = self.addresses.check_operator_ban(address) {
            self.refuse(handle, refusal, rooms, outbox);
        } else if let Some(oldest) = self.addresses.begin_handshake(address, handle) {
            self.give_up_on(oldest, rooms, outbox);
        }
    }

    /// Ends a connection if it has given no handshake. That may be the fault of a busy host or a
    /// slow line, so it is no offence, and the client is told to try again.
    fn give_up_on(&mut self, handle: ConnectionHandle, rooms: &mut Rooms, outbox: &mut Outbox) {
        if self.connections.get(handle).is_some_and(|it| it.session.is_none()) {
            debug!("a connection gave no handshake in time");
            let try_again = ToClient::Shutdown(ShutdownReason::MAINTENANCE);
            self.close(handle, Parting::Refused, &try_again, rooms, outbox);
        }
    }

    #[inline]
    fn read(
        &mut self,
        now_ms: u64,
        handle: ConnectionHandle,
        frame: &[u8],
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        let Some(session) = &mut self.connections[handle].session else {
            return self.shake_hands(now_ms, handle, frame, rooms, outbox);
        };
        let second = (now_ms / 1000) as u32;
        let earlier = if session.frames.0 == second { session.frames.1 } else { 0 };
        (session.pings, session.frames) = (0, (second, earlier + 1));
        if frame.first() == Some(&PONG)
            && let Some(ToHost::Pong(stamp)) = ToHost::read(frame)
        {
            session.ping_ms =
                (now_ms as u32).wrapping_sub(u32::from_be_bytes(stamp)).try_into().ok();
        }
        let reception = match earlier < self.limits.messages_per_second {
            true if matches!(frame, [0x97 | 0x9A, ..]) => {
                return self.answer(now_ms, handle, frame, outbox);
            }
            true => rooms.receive(now_ms, handle, frame, &mut outbox.this_tick),
            false => Reception::Abuse("you sent too many messages"),
        };
        match reception {
            Reception::Taken => {}
            Reception::Goodbye => _ = self.remove(handle, Parting::Goodbye, rooms),
            Reception::Abuse(why) => {
                debug!("threw a client out: {why}");
                self.close(handle, Parting::Flood, &ToClient::Kicked(why), rooms, outbox);
            }
        }
    }

    fn lose(&mut self, handle: ConnectionHandle, why: CloseReason, rooms: &mut Rooms) {
        let parting = match why {
            CloseReason::Overflow => Parting::Slow,
            CloseReason::BadHeader => Parting::Garbage,
            CloseReason::Refused => Parting::Refused,
            _ => Parting::Closed,
        };
        match self.remove(handle, parting, rooms).and_then(|it| it.session?.player) {
            Some(player) if parting == Parting::Slow => warn!("dropped player {player}: {why}"),
            Some(player) => debug!("player {player} is gone: {why}"),
            None => debug!("a connection with no player ended: {why}"),
        }
    }

    /// Gives up on late handshakes, pings, and drops those who answer no ping.
    pub(crate) fn fire_timers(&mut self, now_ms: u64, rooms: &mut Rooms, outbox: &mut Outbox) {
        self.addresses.set_time(now_ms);
        self.ticket_cost = 0;
        self.backlogs.swap(0, 1);
        self.backlogs[1].clear();
        while let Some((_, handle)) = self.handshakes_due.pop_front_if(|it| it.0 <= now_ms) {
            self.give_up_on(handle, rooms, outbox);
        }
        while let Some((_, handle)) = self.pings_due.pop_front_if(|it| it.0 <= now_ms) {
            let Some(Connection { peer, may_be_v1, session: Some(session), .. }) =
                self.connections.get_mut(handle)
            else {
                continue;
            };
            if session.pings >= PINGS_MISSED {
                debug!("a client answers no ping");
                outbox.this_tick.close_with(*peer, |_| {});
                self.remove(handle, Parting::Silent, rooms);
            } else {
                session.pings += u8::from(!*may_be_v1);
                let ping = ToClient::Ping((now_ms as u32).to_be_bytes());
                outbox.urgent.write(*peer, |out| ping.write(out));
                self.pings_due.push_back((now_ms + PING_MS, handle));
            }
        }
    }
}
