//! Pairs of byte queues behind one lock.

use std::net::IpAddr;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mordant_protocol::{Arrival, BACKLOG_BYTES, CloseReason, ConnId, Deframer, Link, Transport};
use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use smallvec::SmallVec;

use crate::spool::Spool;

/// What a client may write between two polls: about what a socket would hold.
const INBOUND_BYTES: usize = 256 << 10;

/// The new connections that one poll reports, so that a crowd is spread over ticks. The rest wait.
pub const ACCEPTS: usize = 1536;

/// A transport that lets `queue_bytes` wait for each client, and the means to connect to it.
pub fn listen(queue_bytes: usize) -> (MemTransport, Dialer) {
    let hub = Hub {
        pipes: SlotMap::new(),
        spool: Spool::default(),
        dirty: Vec::new(),
        backed_up: Vec::new(),
        queue_bytes,
        accepting: true,
    };
    let hub = Shared(Arc::new(Mutex::new(hub)));
    (MemTransport(hub.clone()), Dialer(hub))
}

#[derive(Clone, Debug)]
struct Shared(Arc<Mutex<Hub>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Hub> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug)]
struct Hub {
    /// A pipe stays until both ends are done with it.
    pipes: SlotMap<DefaultKey, Pipe>,
    spool: Spool,
    /// The pipes with something to report, so that a quiet one costs a poll nothing.
    dirty: Vec<DefaultKey>,
    /// The pipes whose client may be behind with its reading.
    backed_up: Vec<DefaultKey>,
    queue_bytes: usize,
    accepting: bool,
}

#[derive(Debug, Default)]
struct Pipe {
    /// A tick's commands fit in place.
    to_host: SmallVec<[u8; 24]>,
    /// What is not in the spool. Only one of the two has bytes for a pipe.
    to_client: Vec<u8>,
    deframer: Deframer,
    address: Option<IpAddr>,
    /// Why it has ended, while the host has yet to hear that.
    ending: Option<CloseReason>,
    announced: bool,
    dirty: bool,
    is_backed_up: bool,
    host_done: bool,
    client_done: bool,
}

impl Pipe {
    fn is_open(&self) -> bool {
        !self.host_done && self.ending.is_none()
    }
}

impl Hub {
    /// Changes an open pipe in a way that the next poll must report.
    fn mark_dirty(&mut self, key: DefaultKey, change: impl FnOnce(&mut Pipe)) {
        if let Some(pipe) = self.pipes.get_mut(key).filter(|pipe| pipe.is_open()) {
            change(pipe);
            if !pipe.is_open() {
                self.spool.set_ready(key, false);
            }
            if !std::mem::replace(&mut pipe.dirty, true) {
                self.dirty.push(key);
            }
        }
    }

    fn finish(&mut self, key: DefaultKey, end: impl FnOnce(&mut Pipe) -> &mut bool) {
        if let Some(pipe) = self.pipes.get_mut(key) {
            *end(pipe) = true;
            self.spool.set_ready(key, false);
            if pipe.client_done {
                self.spool.take(key);
            }
            if pipe.host_done && pipe.client_done {
                self.pipes.remove(key);
            }
        }
    }

    /// Moves a pipe's bytes in the spool to its own queue.
    fn unspool(&mut self, key: DefaultKey) {
        if let Some(pipe) = self.pipes.get_mut(key) {
            pipe.to_client.extend_from_slice(self.spool.take(key));
        }
    }

    /// Adds to a pipe's own queue.
    fn enqueue(&mut self, key: DefaultKey, frames: &[u8]) {
        self.unspool(key);
        let Some(pipe) = self.pipes.get_mut(key).filter(|pipe| pipe.is_open()) else { return };
        self.spool.set_ready(key, false);
        if pipe.to_client.len() + frames.len() > self.queue_bytes {
            return self.mark_dirty(key, |pipe| {
                pipe.to_client = Vec::new();
                pipe.ending = Some(CloseReason::Overflow);
            });
        }
        pipe.to_client.extend_from_slice(frames);
        if pipe.to_client.len() > BACKLOG_BYTES && !pipe.is_backed_up {
            pipe.is_backed_up = true;
            self.backed_up.push(key);
        }
    }
}

fn key_of(conn: ConnId) -> DefaultKey {
    KeyData::from_ffi(conn.0).into()
}

/// The host's end of the pipes.
#[derive(Debug)]
pub struct MemTransport(Shared);

impl Transport for MemTransport {
    fn poll(&mut self, report: &mut dyn FnMut(ConnId, Arrival<'_>)) {
        let hub = &mut *self.0.lock();
        while let Some(key) = hub.spool.pop_unread() {
            hub.unspool(key);
        }
        let (mut accepted, mut waiting) = (0, 0);
        for index in 0..hub.dirty.len() {
            let key = hub.dirty[index];
            let Some(pipe) = hub.pipes.get_mut(key).filter(|pipe| !pipe.host_done) else {
                continue;
            };
            accepted += usize::from(!pipe.announced);
            if !pipe.announced && accepted > ACCEPTS {
                (hub.dirty[waiting], waiting) = (key, waiting + 1);
                continue;
            }
            let conn = ConnId(key.data().as_ffi());
            pipe.dirty = false;
            if !std::mem::replace(&mut pipe.announced, true) {
                report(conn, Arrival::Opened(pipe.address));
            }
            let framed = pipe.deframer.feed(&pipe.to_host, |it| report(conn, Arrival::Frame(it)));
            pipe.to_host.clear();
            if let Some(why) = framed.err().map(|_| CloseReason::BadHeader).or(pipe.ending) {
                report(conn, Arrival::Closed(why));
                hub.finish(key, |pipe| &mut pipe.host_done);
            }
        }
        hub.dirty.truncate(waiting);
        hub.backed_up.retain(|&key| {
            let Some(pipe) = hub.pipes.get_mut(key).filter(|pipe| pipe.is_open()) else {
                return false;
            };
            pipe.is_backed_up = pipe.to_client.len() > BACKLOG_BYTES;
            if pipe.is_backed_up {
                report(ConnId(key.data().as_ffi()), Arrival::Backlog(pipe.to_client.len()));
            }
            pipe.is_backed_up
        });
    }

    fn send(&mut self, conn: ConnId, frames: &[u8]) {
        self.0.lock().enqueue(key_of(conn), frames);
    }

    fn send_batch(&mut self, bytes: &[u8], spans: &[(ConnId, Range<usize>)]) {
        let Some(((_, first), (_, last))) = spans.first().zip(spans.last()) else { return };
        let hub = &mut *self.0.lock();
        let start = hub.spool.add(&bytes[first.start..last.end]);
        let (spooled, most) = (|at| start + at - first.start, hub.queue_bytes.min(BACKLOG_BYTES));
        for (conn, span) in spans {
            let key = key_of(*conn);
            if span.len() > most || !hub.spool.give(key, spooled(span.start)..spooled(span.end)) {
                hub.enqueue(key, &bytes[span.clone()]);
            }
        }
    }

    fn close(&mut self, conn: ConnId) {
        self.0.lock().finish(key_of(conn), |pipe| &mut pipe.host_done);
    }

    fn shut_down(&mut self) -> bool {
        let hub = &mut *self.0.lock();
        hub.accepting = false;
        hub.pipes.retain(|key, pipe| {
            hub.spool.set_ready(key, false);
            pipe.host_done = true;
            !pipe.client_done
        });
        true
    }
}

impl Drop for MemTransport {
    fn drop(&mut self) {
        self.shut_down();
    }
}

/// Makes connections to a [`MemTransport`], from any thread.
#[derive(Clone, Debug)]
pub struct Dialer(Shared);

impl Dialer {
    /// A new connection. If the transport is shut down, it has already ended.
    pub fn connect(&self) -> MemLink {
        self.connect_from(None)
    }

    /// The same, as if from an address.
    pub fn connect_from(&self, address: Option<IpAddr>) -> MemLink {
        let mut hub = self.0.lock();
        let host_done = !hub.accepting;
        let key = hub.pipes.insert(Pipe { host_done, address, ..Pipe::default() });
        hub.spool.set_ready(key, !host_done);
        hub.mark_dirty(key, |_| {});
        MemLink { hub: self.0.clone(), key }
    }
}

/// A client's end of one pipe. Dropping it ends the connection.
#[derive(Debug)]
pub struct MemLink {
    hub: Shared,
    key: DefaultKey,
}

impl Link for MemLink {
    fn write(&mut self, bytes: &[u8]) {
        self.hub.lock().mark_dirty(self.key, |pipe| {
            if pipe.to_host.len() + bytes.len() <= INBOUND_BYTES {
                pipe.to_host.extend_from_slice(bytes);
            } else {
                pipe.ending = Some(CloseReason::Overflow);
            }
        });
    }

    fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> bool {
        let hub = &mut *self.hub.lock();
        let pipe = &mut hub.pipes[self.key];
        for bytes in [hub.spool.take(self.key), &pipe.to_client] {
            if !bytes.is_empty() {
                take(bytes);
            }
        }
        pipe.to_client.clear();
        hub.spool.set_ready(self.key, pipe.is_open());
        pipe.is_open()
    }
}

impl Drop for MemLink {
    fn drop(&mut self) {
        let mut hub = self.hub.lock();
        hub.mark_dirty(self.key, |pipe| pipe.ending = Some(CloseReason::Ended));
        hub.finish(self.key, |pipe| &mut pipe.client_done);
    }
}
