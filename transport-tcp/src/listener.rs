//! The host's port. It accepts connections, deals them out to shards, and reports what those have read.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::ops::Range;

use async_io::Async;
use mordant_protocol::{Arrival, BACKLOG_BYTES, CloseReason, ConnId, Transport};
use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use socket2::{Domain, Socket, Type};

use crate::batch::Batch;
use crate::linger::Lingering;
use crate::opening::Opener;
use crate::origin::PageOrigin;
use crate::proxy::Proxy;
use crate::shard::{Accepted, Arrivals, Order, Shard};
use crate::tls::Identity;
use crate::visit::Visit;
use crate::wire::is_passing;
use crate::worker::Worker;

/// Connections that may wait to be accepted. With the usual 128, most of a crowd that connects at
/// once is never greeted.
const BACKLOG: i32 = 4096;

/// What one poll accepts, which takes a few milliseconds.
const ACCEPTS: usize = 256;

/// So many connections take a millisecond or two of each tick. Fewer are not worth waking a thread.
const CONNECTIONS_PER_THREAD: usize = 256;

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
    /// Nothing waits for it. But this starts smol's reactor, while there are still files to be had.
    listener: Option<Async<TcpListener>>,
    local_addr: SocketAddr,
    opener: Opener,
    queue_bytes: usize,
    threads: usize,
    connections_per_thread: usize,
    /// Each one's shard.
    conns: SlotMap<DefaultKey, u32>,
    shards: Vec<ShardHandle>,
    /// What has yet to be reported.
    arrivals: Arrivals,
    backlog: Vec<(DefaultKey, usize)>,
    lingering: Lingering,
    accept_failing: bool,
}

#[derive(Debug)]
struct ShardHandle {
    worker: Worker,
    conns: usize,
    /// Those that have yet to be handed over.
    orders: Batch<Order>,
}

impl ShardHandle {
    fn new(queue_bytes: usize, lingering: &Lingering) -> io::Result<Self> {
        let worker = Worker::Caller(Shard::new(queue_bytes, lingering.clone())?.into());
        Ok(Self { worker, conns: 0, orders: Batch::default() })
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
        socket.bind(&addr.into())?;
        socket.listen(BACKLOG)?;
        let listener = TcpListener::from(socket);
        let mut opener = Opener::default();
        opener.is_loopback = addr.ip().to_canonical().is_loopback();
        let lingering = Lingering::new(FULL_QUEUES * queue_bytes);
        Ok(Self {
            local_addr: listener.local_addr()?,
            listener: Some(Async::new(listener)?),
            opener,
            queue_bytes,
            threads: 1,
            connections_per_thread: CONNECTIONS_PER_THREAD,
            conns: SlotMap::new(),
            shards: vec![ShardHandle::new(queue_bytes, &lingering)?],
            arrivals: Arrivals::default(),
            backlog: Vec::new(),
            lingering,
            accept_failing: false,
        })
    }

    /// Lets up to so many threads read and write its sockets, one for each 256 connections past the
    /// first 256, and as many run the handshakes of TLS. With 1, which is the default, the caller
    /// reads and writes.
    #[must_use]
    pub fn with_threads(mut self, threads: usize) -> Self {
        self.threads = threads.max(1);
        self
    }

    /// Has it start threads for fewer connections, as a test wants.
    #[doc(hidden)]
    #[must_use]
    pub fn with_connections_per_thread(mut self, connections: usize) -> Self {
        self.connections_per_thread = connections;
        self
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

    /// Has a WebSocket port hand over each connection that asks for something else, unless the channel is full.
    #[doc(hidden)]
    #[must_use]
    pub fn with_visits(mut self, visits: smol::channel::Sender<Visit>) -> Self {
        self.opener.visits = Some(visits);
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

    fn accept(&mut self) -> Option<(TcpStream, SocketAddr)> {
        let accepted = self.listener.as_ref()?.get_ref().accept();
        let failed = accepted.as_ref().err().filter(|error| !is_passing(error));
        if let Some(error) = failed.filter(|_| !self.accept_failing) {
            tracing::warn!("cannot accept a connection on {}: {error}", self.local_addr);
        }
        self.accept_failing = failed.is_some();
        accepted.ok()
    }

    /// The shard with the fewest connections, which is a new one if all have their fill.
    fn pick_shard(&mut self) -> usize {
        let is_full = |shard: &ShardHandle| shard.conns >= self.connections_per_thread;
        if self.shards.len() < self.threads
            && self.shards.iter().all(is_full)
            && let Err(error) = self.add_shard()
        {
            tracing::warn!("cannot start another thread for {}: {error}", self.local_addr);
            self.threads = self.shards.len();
        }
        (0..self.shards.len()).min_by_key(|it| self.shards[*it].conns).expect("it is listening")
    }

    fn add_shard(&mut self) -> io::Result<()> {
        self.shards[0].worker.start_thread("sockets-0".into())?;
        let mut shard = ShardHandle::new(self.queue_bytes, &self.lingering)?;
        shard.worker.start_thread(format!("sockets-{}", self.shards.len()))?;
        self.shards.push(shard);
        Ok(())
    }

    fn open(&mut self, socket: TcpStream, from: SocketAddr) -> DefaultKey {
        let (shard, opener) = (self.pick_shard(), self.opener.clone());
        let handshake_threads = if opener.identity.is_some() { self.threads } else { 1 };
        let accepted = Accepted { socket, peer: from.ip(), opener, handshake_threads };
        let (key, shard) = (self.conns.insert(shard as u32), &mut self.shards[shard]);
        shard.conns += 1;
        shard.orders.push(key, Order::Open(accepted.into()), &[]);
        key
    }

    /// Forgets a connection, and gives its shard if it was open.
    fn remove(&mut self, key: DefaultKey) -> Option<&mut ShardHandle> {
        let shard = &mut self.shards[self.conns.remove(key)? as usize];
        shard.conns -= 1;
        Some(shard)
    }

    fn end(&mut self, key: DefaultKey, how: Order) {
        if let Some(shard) = self.remove(key) {
            shard.orders.push(key, how, &[]);
        }
    }

    fn hand_over(&mut self) {
        for ShardHandle { worker, orders, .. } in &mut self.shards {
            worker.hand_over(orders, &mut self.arrivals);
        }
    }

    /// In the order of their ids, and so not in one that depends on the shards.
    fn report_arrivals(&mut self, report: &mut dyn FnMut(ConnId, Arrival<'_>)) {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        arrivals.sort();
        for (key, arrival, span) in arrivals.entries.drain(..) {
            match arrival {
                _ if !self.conns.contains_key(key) => {}
                Arrival::Frame(_) => report(id_of(key), Arrival::Frame(&arrivals.bytes[span])),
                Arrival::Closed(_) => {
                    self.remove(key);
                    report(id_of(key), arrival);
                }
                _ => report(id_of(key), arrival),
            }
        }
        arrivals.clear();
        self.arrivals = arrivals;
    }

    fn report_backlog(&mut self, report: &mut dyn FnMut(ConnId, Arrival<'_>)) {
        self.backlog.retain(|(key, _)| self.conns.contains_key(*key));
        self.backlog.sort_unstable_by_key(|&(key, bytes)| (bytes, key));
        let mut total: usize = self.backlog.iter().map(|(_, bytes)| bytes).sum();
        while let Some((key, bytes)) = self.backlog.pop() {
            if total > FULL_QUEUES * self.queue_bytes {
                total -= bytes;
                self.end(key, Order::Abort);
                report(id_of(key), Arrival::Closed(CloseReason::Overflow));
            } else if bytes > BACKLOG_BYTES {
                report(id_of(key), Arrival::Backlog(bytes));
            }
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
        for shard in &mut self.shards {
            shard.worker.poll(&mut self.arrivals, &mut self.backlog);
        }
        self.report_arrivals(report);
        self.report_backlog(report);
        for _ in 0..ACCEPTS {
            let Some((socket, from)) = self.accept() else { break };
            let address = Some(from.ip()).filter(|peer| !self.opener.is_proxy(*peer));
            report(id_of(self.open(socket, from)), Arrival::Opened(address));
        }
        self.hand_over();
        self.report_arrivals(report);
    }

    fn send(&mut self, conn: ConnId, frames: &[u8]) {
        self.send_batch(frames, &[(conn, 0..frames.len())]);
    }

    fn send_batch(&mut self, bytes: &[u8], spans: &[(ConnId, Range<usize>)]) {
        for (conn, span) in spans {
            if let Some(&shard) = self.conns.get(key_of(*conn)) {
                let orders = &mut self.shards[shard as usize].orders;
                orders.push(key_of(*conn), Order::Send, &bytes[span.clone()]);
            }
        }
        self.hand_over();
    }

    fn close(&mut self, conn: ConnId) {
        self.end(key_of(conn), Order::Close);
        self.hand_over();
    }

    fn shut_down(&mut self) -> bool {
        self.listener = None;
        Vec::from_iter(self.conns.keys()).into_iter().for_each(|key| self.end(key, Order::Close));
        self.hand_over();
        self.shards.clear();
        self.lingering.is_empty()
    }
}
