//! Some of a port's connections, with their layers, frames and queues. One thread has all of it.

use std::io;
use std::net::{IpAddr, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Wake;
use std::time::Duration;

use mio::{Events, Interest, Poll, Token};
use mordant_protocol::{Arrival, CloseReason, Deframer};
use rustc_hash::FxHashMap;
use slotmap::{DefaultKey, Key};

use crate::batch::Batch;
use crate::linger::Lingering;
use crate::opening::{Opener, refusal_frames, unlisted};
use crate::proxy::{self, Method};
use crate::queue::Queue;
use crate::wire::Wire;

/// What is read from one client for each poll of the port: four of the largest frames. The rest
/// waits in the kernel, which slows the sender down.
const READ_BYTES: usize = 16 << 10;

/// The least that a read counts as, so that small ones are bounded too.
const LEAST_READ_BYTES: usize = READ_BYTES / 8;

const WAKER: Token = Token(usize::MAX);

/// What a port has a shard do with a connection.
#[derive(Debug)]
pub(crate) enum Order {
    Open(Box<Accepted>),
    Send,
    /// Once its queue is sent.
    Close,
    /// At once.
    Abort,
}

#[derive(Debug)]
pub(crate) struct Accepted {
    pub(crate) socket: TcpStream,
    pub(crate) peer: IpAddr,
    pub(crate) opener: Opener,
    pub(crate) handshake_threads: usize,
}

/// A frame's content is in the entry's bytes.
pub(crate) type Arrivals = Batch<Arrival<'static>>;

#[derive(Debug)]
pub(crate) struct Shard {
    poll: Poll,
    events: Events,
    pub(crate) bell: Arc<Bell>,
    conns: FxHashMap<Token, Conn>,
    pub(crate) arrivals: Arrivals,
    /// Counts the port's polls.
    turn: u32,
    /// The connections that have had their share of this turn, and may have more to read.
    deferred: Vec<Token>,
    /// Those whose queue is not empty.
    backed_up: Vec<DefaultKey>,
    ready: Vec<Token>,
    queue_bytes: usize,
    lingering: Lingering,
    buffer: Vec<u8>,
}

#[derive(Debug)]
struct Conn {
    key: DefaultKey,
    wire: Wire,
    deframer: Deframer,
    queue: Queue,
    /// What may still be read in a turn, and which turn that is.
    allowance: (usize, u32),
    is_deferred: bool,
    /// Its end is in the socket, and no event will say so again.
    has_hung_up: bool,
    /// Set if it is a plain connection from this machine that has sent nothing yet.
    unheard_local: Option<Box<(IpAddr, Opener)>>,
}

/// Ends a shard's wait, from any thread.
#[derive(Debug)]
pub(crate) struct Bell {
    waker: mio::Waker,
    /// The connections whose handshakes have ended.
    opened: Mutex<Vec<Token>>,
}

impl Bell {
    pub(crate) fn ring(&self) {
        // This fails only if the shard is gone.
        _ = self.waker.wake();
    }

    fn opened(&self) -> MutexGuard<'_, Vec<Token>> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct OnOpened(Token, Arc<Bell>);

impl Wake for OnOpened {
    fn wake(self: Arc<Self>) {
        self.1.opened().push(self.0);
        self.1.ring();
    }
}

/// With 32 bits it is only the slot, which the port gives to no other while this one is in a shard.
fn token_of(key: DefaultKey) -> Token {
    Token(key.data().as_ffi() as usize)
}

impl Shard {
    pub(crate) fn new(queue_bytes: usize, lingering: Lingering) -> io::Result<Self> {
        let poll = Poll::new()?;
        let waker = mio::Waker::new(poll.registry(), WAKER)?;
        Ok(Self {
            poll,
            events: Events::with_capacity(16),
            bell: Arc::new(Bell { waker, opened: Mutex::default() }),
            conns: FxHashMap::default(),
            arrivals: Arrivals::default(),
            turn: 0,
            deferred: Vec::new(),
            backed_up: Vec::new(),
            ready: Vec::new(),
            queue_bytes,
            lingering,
            buffer: vec![0; READ_BYTES],
        })
    }

    /// Whether it has work for the next turn, though nothing new happens.
    pub(crate) fn needs_turn(&self) -> bool {
        !(self.deferred.is_empty() && self.backed_up.is_empty())
    }

    /// What waits for each connection that is behind.
    pub(crate) fn backlog(&self) -> impl Iterator<Item = (DefaultKey, usize)> {
        let waiting = |key: &_| self.conns.get(&token_of(*key)).filter(|conn| conn.key == *key);
        self.backed_up.iter().filter_map(waiting).map(|conn| (conn.key, conn.queue.len()))
    }

    /// Moves the queues along, and gives each connection a new allowance.
    pub(crate) fn next_turn(&mut self) {
        self.turn = self.turn.wrapping_add(1);
        let mut backed_up = std::mem::take(&mut self.backed_up);
        backed_up.retain(|&key| {
            let conn = self.conns.get_mut(&token_of(key)).filter(|conn| conn.key == key);
            let Some(conn) = conn else { return false };
            match conn.queue.flush(&mut conn.wire) {
                Ok(()) => !conn.queue.is_empty(),
                Err(why) => {
                    self.end(key, why);
                    false
                }
            }
        });
        self.backed_up = backed_up;
        for token in self.deferred.drain(..) {
            self.conns.entry(token).and_modify(|conn| conn.is_deferred = false);
            self.ready.push(token);
        }
    }

    /// Waits for a socket or the bell, and reads once from each connection that may have something.
    /// Says whether there was any.
    pub(crate) fn read_ready(&mut self, timeout: Option<Duration>) -> bool {
        if self.events.capacity() <= self.conns.len() {
            self.events = Events::with_capacity(2 * self.conns.len());
        }
        match self.poll.poll(&mut self.events, timeout) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                panic!("cannot wait for sockets: {error}")
            }
            _ => {}
        }
        let mut ready = std::mem::take(&mut self.ready);
        for event in self.events.iter().filter(|event| event.token() != WAKER) {
            if event.is_read_closed() || event.is_error() {
                self.conns.entry(event.token()).and_modify(|conn| conn.has_hung_up = true);
            }
            ready.push(event.token());
        }
        ready.append(&mut self.bell.opened());
        ready.sort_unstable();
        ready.dedup();
        let has_read = !ready.is_empty();
        ready.drain(..).for_each(|token| self.read(token));
        self.ready = ready;
        has_read
    }

    fn read(&mut self, token: Token) {
        let Some(conn) = self.conns.get_mut(&token) else { return };
        let (key, arrivals) = (conn.key, &mut self.arrivals);
        if conn.allowance.1 != self.turn {
            conn.allowance = (READ_BYTES, self.turn);
        }
        let mut read = |buffer: &mut [u8]| {
            let intake = conn.wire.read(buffer)?;
            let bytes = &buffer[..intake.filled];
            if let Some(client) = conn.wire.forwarded.take() {
                arrivals.push(key, Arrival::Forwarded(client), &[]);
            }
            if let Some(local) = conn.unheard_local.take_if(|_| !bytes.is_empty())
                && proxy::starts_a_header(bytes)
            {
                let refusal = unlisted(local.0, Method::ProxyProtocol);
                local.1.warn(&refusal);
                conn.queue.send(&mut conn.wire, &refusal_frames(&refusal), self.queue_bytes)?;
                return Err(CloseReason::Refused);
            }
            let on_frame = |frame: &[u8]| arrivals.push(key, Arrival::Frame(&[]), frame);
            conn.deframer.feed(bytes, on_frame).map_err(|_| CloseReason::BadHeader)?;
            Ok(intake)
        };
        let left = &mut conn.allowance.0;
        if *left >= LEAST_READ_BYTES {
            match read(&mut self.buffer[..*left]) {
                Err(why) => return self.end(key, why),
                Ok(intake) if intake.has_more || conn.has_hung_up => *left = 0,
                Ok(intake) => {
                    return *left -= LEAST_READ_BYTES.max(intake.taken).max(intake.filled);
                }
            }
        }
        if !std::mem::replace(&mut conn.is_deferred, true) {
            self.deferred.push(token);
        }
    }

    /// With `is_late`, the orders are of several ticks, and each connection's frames go in one write.
    pub(crate) fn carry_out(&mut self, orders: &mut Batch<Order>, is_late: bool) {
        if is_late {
            orders.sort();
        }
        let (mut entries, mut joined) = (orders.entries.drain(..).peekable(), Vec::new());
        while let Some((key, order, span)) = entries.next() {
            let frames = &orders.bytes[span];
            let goes_on = |next: &(_, _, _)| next.0 == key && matches!(next.1, Order::Send);
            match order {
                Order::Open(accepted) => self.open(key, *accepted),
                Order::Send if frames.len() < READ_BYTES && entries.peek().is_some_and(goes_on) => {
                    joined.clear();
                    joined.extend_from_slice(frames);
                    while let Some(next) =
                        entries.next_if(|it| joined.len() < READ_BYTES && goes_on(it))
                    {
                        joined.extend_from_slice(&orders.bytes[next.2]);
                    }
                    self.send(key, &joined);
                }
                Order::Send => self.send(key, frames),
                Order::Close => self.remove(key, true),
                Order::Abort => self.remove(key, false),
            }
        }
        drop(entries);
        orders.clear();
    }

    fn open(&mut self, key: DefaultKey, accepted: Accepted) {
        let (Accepted { socket, peer, opener, handshake_threads }, token) =
            (accepted, token_of(key));
        let register = || {
            socket.set_nodelay(true)?;
            socket.set_nonblocking(true)?;
            let mut socket = mio::net::TcpStream::from_std(socket);
            self.poll.registry().register(&mut socket, token, Interest::READABLE).map(|()| socket)
        };
        let socket = match register() {
            Ok(socket) => socket,
            Err(error) => {
                opener.warn(&format!("its socket cannot be watched: {error}"));
                return self.end(key, CloseReason::Ended);
            }
        };
        let (wire, unheard_local) = if opener.is_plain(peer) {
            (Wire::plain(socket), peer.to_canonical().is_loopback().then(|| (peer, opener).into()))
        } else {
            let waker = Arc::new(OnOpened(token, self.bell.clone())).into();
            (Wire::layered(socket, waker, handshake_threads, |it| opener.open(it, peer)), None)
        };
        let conn = Conn {
            key,
            wire,
            deframer: Deframer::default(),
            queue: Queue::default(),
            allowance: (READ_BYTES, self.turn),
            is_deferred: false,
            has_hung_up: false,
            unheard_local,
        };
        self.conns.insert(token, conn);
        self.read(token);
    }

    fn send(&mut self, key: DefaultKey, frames: &[u8]) {
        let Some(Conn { wire, queue, .. }) = self.conns.get_mut(&token_of(key)) else { return };
        let was_empty = queue.is_empty();
        match queue.send(wire, frames, self.queue_bytes) {
            Ok(()) if was_empty && !queue.is_empty() => self.backed_up.push(key),
            Ok(()) => {}
            Err(why) => self.end(key, why),
        }
    }

    /// Ends a connection that the port has not closed.
    fn end(&mut self, key: DefaultKey, why: CloseReason) {
        self.remove(key, why == CloseReason::Refused);
        self.arrivals.push(key, Arrival::Closed(why), &[]);
    }

    fn remove(&mut self, key: DefaultKey, lingers: bool) {
        if let Some(conn) = self.conns.remove(&token_of(key)).filter(|_| lingers) {
            self.lingering.add(conn.wire, conn.queue);
        }
    }
}
