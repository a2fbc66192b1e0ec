//! The host's port and its connections.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Wake;

use async_io::Async;
use mordant_protocol::{Arrival, BACKLOG_BYTES, CloseReason, ConnId, Deframer, Transport};
use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use socket2::{Domain, Socket, Type};

use crate::linger::Lingering;
use crate::opening::{Opener, refusal_frames, unlisted};
use crate::origin::PageOrigin;
use crate::proxy::{self, Method, Proxy};
use crate::queue::Queue;
use crate::tls::Identity;
use crate::wire::{Wire, is_passing};

/// Connections that may wait to be accepted. With the usual 128, most of a crowd that connects at
/// once is never greeted.
const BACKLOG: i32 = 4096;

/// What one poll accepts, which takes a few milliseconds.
const ACCEPTS: usize = 256;

/// What one poll reads from one client: four of the largest frames. The rest waits in the
/// kernel, which slows the sender down.
const READ_BYTES: usize = 16 << 10;

/// The kernel's own queue for each client. Left alone, it grows to megabytes for one that has
/// stopped reading.
const SOCKET_BUFFER_BYTES: usize = 256 << 10;

/// What may wait for all clients together, as a multiple of what may for one: 256 MiB by default.
/// Past it, those who are furthest behind are dropped.
const FULL_QUEUES: usize = 64;

/// Listens on a TCP port. A connection is reported before any handshake of TLS or WebSocket, so
/// that the host's limits on connections and on their time hold for those too.
#[derive(Debug)]
pub struct TcpTransport {
    listener: Option<TcpListener>,
    local_addr: SocketAddr,
    opener: Opener,
    queue_bytes: usize,
    conns: SlotMap<DefaultKey, Conn>,
    readable: Arc<Readable>,
    /// The list that `readable` was at the last poll, kept for its memory.
    batch: Vec<DefaultKey>,
    /// The connections whose queue is not empty.
    backed_up: Vec<DefaultKey>,
    /// The connections that ended in a write, which the next poll reports.
    ended: Vec<(DefaultKey, CloseReason)>,
    lingering: Lingering,
    accept_failing: bool,
    buffer: Vec<u8>,
}

#[derive(Debug)]
struct Conn {
    wire: Wire,
    deframer: Deframer,
    queue: Queue,
    /// Its address, if it is a plain connection from this machine that has sent nothing yet.
    unheard_local: Option<IpAddr>,
}

/// The connections that the reactor has found readable.
#[derive(Debug, Default)]
struct Readable(Mutex<Vec<DefaultKey>>);

impl Readable {
    fn lock(&self) -> MutexGuard<'_, Vec<DefaultKey>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Bell(DefaultKey, Arc<Readable>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.1.lock().push(self.0);
    }
}

impl TcpTransport {
    /// Opens a port, and lets `queue_bytes` wait for each client.
    pub fn bind(addr: SocketAddr, queue_bytes: usize) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(addr), Type::STREAM, None)?;
        // On Unix this lets a port be opened again at once. On Windows it would let two hosts
        // share one.
        socket.set_reuse_address(cfg!(unix))?;
        socket.set_send_buffer_size(SOCKET_BUFFER_BYTES)?;
        socket.set_nonblocking(true)?;
        socket.bind(&addr.into())?;
        socket.listen(BACKLOG)?;
        let listener = TcpListener::from(socket);
        let mut opener = Opener::default();
        opener.is_loopback = addr.ip().to_canonical().is_loopback();
        Ok(Self {
            local_addr: listener.local_addr()?,
            listener: Some(listener),
            opener,
            queue_bytes,
            conns: SlotMap::new(),
            readable: Arc::default(),
            batch: Vec::new(),
            backed_up: Vec::new(),
            ended: Vec::new(),
            lingering: Lingering::new(FULL_QUEUES * queue_bytes),
            accept_failing: false,
            buffer: vec![0; READ_BYTES],
        })
    }

    /// Has its clients speak TLS.
    #[must_use]
    pub fn with_tls(mut self, identity: Identity) -> Self {
        self.opener.identity = Some(identity);
        self
    }

    /// Has its clients speak WebSocket, inside TLS if it has that too.
    #[must_use]
    pub fn with_websocket(mut self) -> Self {
        self.opener.is_websocket = true;
        self
    }

    /// Believes these proxies about their clients' addresses. Any other on this machine is refused.
    #[must_use]
    pub fn with_proxies(mut self, proxies: &[Proxy]) -> Self {
        self.opener.proxies = proxies.into();
        self
    }

    /// Lets these sites' pages into a WebSocket port on loopback. It refuses any other site's, unless
    /// they come through one of its proxies.
    #[must_use]
    pub fn with_origins(mut self, origins: &[PageOrigin]) -> Self {
        self.opener.origins = origins.into();
        self
    }

    /// The address that it listens on, with the port that the system picked if 0 was asked for.
    pub fn local_addr(&self) -> SocketAddr {
        self.local_addr
    }

    fn accept(&mut self) -> Option<(DefaultKey, SocketAddr)> {
        let accepted = self.listener.as_ref()?.accept().and_then(|(socket, from)| {
            socket.set_nodelay(true)?;
            Ok((Async::new(socket)?, from))
        });
        let failed = accepted.as_ref().err().filter(|error| !is_passing(error));
        if let Some(error) = failed.filter(|_| !self.accept_failing) {
            tracing::warn!("cannot accept a connection on {}: {error}", self.local_addr);
        }
        self.accept_failing = failed.is_some();
        let (socket, from) = accepted.ok()?;
        let (peer, opener) = (from.ip(), &self.opener);
        let key = self.conns.insert_with_key(|key| {
            let bell = Arc::new(Bell(key, self.readable.clone())).into();
            let is_plain = opener.is_plain(peer);
            Conn {
                wire: match is_plain {
                    true => Wire::plain(socket, bell),
                    false => Wire::layered(socket, bell, |it| opener.clone().open(it, peer)),
                },
                deframer: Deframer::default(),
                queue: Queue::default(),
                unheard_local: Some(peer).filter(|it| is_plain && it.to_canonical().is_loopback()),
            }
        });
        Some((key, from))
    }

    /// Reads once, and asks the reactor to ring when there is more.
    fn read(&mut self, key: DefaultKey, report: &mut dyn FnMut(ConnId, Arrival<'_>)) {
        let Some(conn) = self.conns.get_mut(key) else { return };
        let outcome = conn.wire.read(&mut self.buffer).and_then(|(size, has_more)| {
            if let Some(client) = conn.wire.forwarded.take() {
                report(id_of(key), Arrival::Forwarded(client));
            }
            if let Some(peer) = conn.unheard_local.take_if(|_| size > 0)
                && proxy::starts_a_header(&self.buffer[..size])
            {
                let refusal = unlisted(peer, Method::ProxyProtocol);
                self.opener.warn(&refusal);
                conn.queue.send(&mut conn.wire, &refusal_frames(&refusal), self.queue_bytes)?;
                return Err(CloseReason::Refused);
            }
            let on_frame = |frame: &[u8]| report(id_of(key), Arrival::Frame(frame));
            conn.deframer
                .feed(&self.buffer[..size], on_frame)
                .map_err(|_| CloseReason::BadHeader)?;
            conn.wire.ring_when_readable(has_more);
            Ok(())
        });
        if let Err(why) = outcome {
            if let Some(conn) = self.conns.remove(key).filter(|_| why == CloseReason::Refused) {
                self.lingering.add(conn.wire, conn.queue);
            }
            report(id_of(key), Arrival::Closed(why));
        }
    }

    fn flush(&mut self) {
        self.backed_up.retain(|&key| {
            let Some(conn) = self.conns.get_mut(key) else { return false };
            match conn.queue.flush(&mut conn.wire) {
                Ok(()) => !conn.queue.is_empty(),
                Err(why) => {
                    self.conns.remove(key);
                    self.ended.push((key, why));
                    false
                }
            }
        });
        let size = |key: &DefaultKey| self.conns[*key].queue.len();
        let mut total: usize = self.backed_up.iter().map(size).sum();
        if total > FULL_QUEUES * self.queue_bytes {
            self.backed_up.sort_by_key(size);
        }
        while let Some(key) = self.backed_up.pop_if(|_| total > FULL_QUEUES * self.queue_bytes) {
            total -= self.conns.remove(key).map_or(0, |conn| conn.queue.len());
            self.ended.push((key, CloseReason::Overflow));
        }
    }
}

fn id_of(key: DefaultKey) -> ConnId {
    ConnId(key.data().as_ffi())
}

fn key_of(conn: ConnId) -> DefaultKey {
    KeyData::from_ffi(conn.0).into()
}

impl Transport for TcpTransport {
    fn poll(&mut self, report: &mut dyn FnMut(ConnId, Arrival<'_>)) {
        self.flush();
        self.ended.drain(..).for_each(|(key, why)| report(id_of(key), Arrival::Closed(why)));
        for &key in &self.backed_up {
            let bytes = self.conns[key].queue.len();
            if bytes > BACKLOG_BYTES {
                report(id_of(key), Arrival::Backlog(bytes));
            }
        }
        let mut batch = std::mem::take(&mut self.batch);
        std::mem::swap(&mut batch, &mut *self.readable.lock());
        // A layer may have rung more than once, and gets one turn like any other.
        batch.sort_unstable();
        batch.dedup();
        batch.drain(..).for_each(|key| self.read(key, report));
        self.batch = batch;
        for _ in 0..ACCEPTS {
            let Some((key, from)) = self.accept() else { break };
            let address = Some(from.ip()).filter(|peer| !self.opener.is_proxy(*peer));
            report(id_of(key), Arrival::Opened(address));
            self.read(key, report);
        }
    }

    fn send(&mut self, conn: ConnId, frames: &[u8]) {
        let key = key_of(conn);
        let Some(Conn { wire, queue, .. }) = self.conns.get_mut(key) else { return };
        let was_empty = queue.is_empty();
        match queue.send(wire, frames, self.queue_bytes) {
            Ok(()) if was_empty && !queue.is_empty() => self.backed_up.push(key),
            Ok(()) => {}
            Err(why) => {
                self.conns.remove(key);
                self.ended.push((key, why));
            }
        }
    }

    fn close(&mut self, conn: ConnId) {
        match self.conns.remove(key_of(conn)) {
            Some(conn) => self.lingering.add(conn.wire, conn.queue),
            None => self.ended.retain(|(key, _)| *key != key_of(conn)),
        }
    }

    fn shut_down(&mut self) -> bool {
        self.listener = None;
        self.ended.clear();
        std::mem::take(&mut self.conns)
            .into_iter()
            .for_each(|(_, conn)| self.lingering.add(conn.wire, conn.queue));
        self.lingering.is_empty()
    }
}
