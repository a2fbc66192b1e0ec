//! The two ends of whatever carries the bytes.

use std::net::IpAddr;
use std::ops::Range;

/// How much may wait to be sent to one client, unless a transport is told otherwise. It holds the
/// first view of a client that sees 200,000 units, or minutes of updates for an ordinary one.
pub const DEFAULT_QUEUE_BYTES: usize = 4 << 20;

/// With more than this waiting for it, a client is behind with its reading.
pub const BACKLOG_BYTES: usize = 16 << 10;

/// Names a connection. A transport never uses one twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnId(pub u64);

/// What a transport has to report about a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arrival<'a> {
    /// It is new, and from this address if it has one. This comes before anything else.
    Opened(Option<IpAddr>),
    /// It has come through a proxy, which says that it is from this address. This comes before any
    /// frame.
    Forwarded(IpAddr),
    /// So many bytes wait to be sent to it, which is more than [`BACKLOG_BYTES`]. A transport that
    /// says so in each poll has tiles and chat held back for that client.
    Backlog(usize),
    /// The content of one whole frame.
    Frame(&'a [u8]),
    /// It has ended, and not by [`Transport::close`]. Nothing follows.
    Closed(CloseReason),
}

/// Why a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CloseReason {
    /// The client closed it, or it broke.
    #[error("the connection ended")]
    Ended,
    /// The client sent bytes that are not frames.
    #[error("it sent bad frame headers")]
    BadHeader,
    /// A queue passed its limit.
    #[error("it fell too far behind")]
    Overflow,
    /// The transport would not let it in, and has told it why.
    #[error("it was refused")]
    Refused,
}

/// The host's end of many connections. No method blocks. The
/// [`conformance`](crate::conformance) suite checks what is promised here.
pub trait Transport {
    /// Reports what has arrived, in order for each connection, and moves queued bytes along.
    /// The work done for one connection is bounded, however much it sends.
    fn poll(&mut self, report: &mut dyn FnMut(ConnId, Arrival<'_>));

    /// Sends whole frames, in one write if it can. If that would take the connection's queue
    /// past its limit, the connection ends. A connection that has ended is ignored.
    fn send(&mut self, conn: ConnId, frames: &[u8]);

    /// Sends each connection its span of `bytes`, as [`send`](Self::send) does. The spans are in
    /// rising order. A host hands over a tick's frames this way, so override it if a transport has a
    /// lock to take or a thread to wake.
    fn send_batch(&mut self, bytes: &[u8], spans: &[(ConnId, Range<usize>)]) {
        spans.iter().for_each(|(conn, span)| self.send(*conn, &bytes[span.clone()]));
    }

    /// Ends a connection once its queue is sent. Nothing more is reported about it.
    fn close(&mut self, conn: ConnId);

    /// Takes no more connections and closes those it has. Call it again until it returns true,
    /// which it does within seconds: then all is sent that can be.
    fn shut_down(&mut self) -> bool;
}

/// A client's end of one connection. No method blocks.
pub trait Link {
    /// Sends bytes, or queues them. If the queue is full, the connection ends.
    fn write(&mut self, bytes: &[u8]);

    /// Hands over the bytes that have arrived, and says whether more may follow.
    fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> bool;
}

impl<L: Link + ?Sized> Link for Box<L> {
    fn write(&mut self, bytes: &[u8]) {
        L::write(self, bytes);
    }

    fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> bool {
        L::read(self, take)
    }
}
