//! Closed connections, which send their last bytes in the background.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use async_io::Timer;
use futures_lite::FutureExt;

use crate::background;
use crate::queue::Queue;
use crate::wire::Wire;

/// How long each gets.
const LINGER: Duration = Duration::from_secs(2);

/// How many may still be in their handshakes. With more, those who are refused could keep the
/// threads for handshakes from those who are not.
const HANDSHAKES: usize = 16;

/// Its clones share their limits.
#[derive(Clone, Debug)]
pub(crate) struct Lingering {
    most_bytes: usize,
    /// Each connection holds a clone of this.
    bytes: Arc<AtomicUsize>,
    /// Those that came before their handshakes had ended.
    handshakes: Arc<AtomicUsize>,
}

impl Lingering {
    pub(crate) fn new(most_bytes: usize) -> Self {
        Self { most_bytes, bytes: Arc::default(), handshakes: Arc::default() }
    }

    /// Whether no connection is left, nor any clone that could add one.
    pub(crate) fn is_empty(&self) -> bool {
        Arc::strong_count(&self.bytes) == 1
    }

    /// Past a limit, the connection is closed at once.
    pub(crate) fn add(&self, wire: Wire, queue: Queue) {
        let (size, bytes) = (queue.len(), self.bytes.clone());
        let (opening, handshakes) = (usize::from(wire.is_opening()), self.handshakes.clone());
        let is_crowded = wire.is_opening() && handshakes.load(Relaxed) >= HANDSHAKES;
        if is_crowded || bytes.load(Relaxed) + size > self.most_bytes {
            return;
        }
        bytes.fetch_add(size, Relaxed);
        handshakes.fetch_add(opening, Relaxed);
        let give_up = async {
            Timer::after(LINGER).await;
            Ok(())
        };
        let finish = async move {
            _ = give_up.or(wire.finish(queue.into_bytes())).await;
            bytes.fetch_sub(size, Relaxed);
            handshakes.fetch_sub(opening, Relaxed);
        };
        background::spawn(1, finish).detach();
    }
}
