//! Who runs a shard: the port's caller, or a thread of its own.

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use slotmap::DefaultKey;

use crate::batch::Batch;
use crate::shard::{Arrivals, Bell, Order, Shard};

/// After reading, a thread lets more gather for this long. To be woken costs more than a read.
const NAP: Duration = Duration::from_millis(1);

/// With more than this waiting for a thread that gets no core, the caller waits for it too.
const MAILBOX_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(crate) enum Worker {
    Caller(Box<Shard>),
    Thread(Remote),
}

#[derive(Debug)]
pub(crate) struct Remote {
    shared: Arc<Shared>,
    bell: Arc<Bell>,
    /// Absent once its panic has been passed on.
    thread: Option<JoinHandle<()>>,
}

#[derive(Debug, Default)]
struct Shared {
    mailbox: Mutex<Mailbox>,
    emptied: Condvar,
}

#[derive(Debug, Default)]
struct Mailbox {
    orders: Batch<Order>,
    /// More orders came before the first were taken.
    is_late: bool,
    is_turn_due: bool,
    is_ended: bool,
    arrivals: Arrivals,
    backlog: Vec<(DefaultKey, usize)>,
    needs_turn: bool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Mailbox> {
        self.mailbox.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Worker {
    /// Gives the shard a thread, unless it has one.
    pub(crate) fn start_thread(&mut self, name: String) -> io::Result<()> {
        let Self::Caller(shard) = self else { return Ok(()) };
        // The shard follows once there is a thread, so that a failure does not lose it.
        let ((sender, receiver), shared) = (mpsc::channel(), Arc::<Shared>::default());
        let own = shared.clone();
        let body = move || receiver.into_iter().for_each(|shard| run(shard, &own));
        let thread = Some(thread::Builder::new().name(name).spawn(body)?);
        let remote = Remote { shared, bell: shard.bell.clone(), thread };
        if let Self::Caller(shard) = std::mem::replace(self, Self::Thread(remote)) {
            sender.send(*shard).expect("the thread waits for it");
        }
        Ok(())
    }

    /// Starts a new turn, and adds what has arrived, and what waits for those who are behind.
    pub(crate) fn poll(&mut self, arrivals: &mut Arrivals, backlog: &mut Vec<(DefaultKey, usize)>) {
        match self {
            Self::Caller(shard) => {
                shard.next_turn();
                shard.read_ready(Some(Duration::ZERO));
                arrivals.append(&mut shard.arrivals);
                backlog.extend(shard.backlog());
            }
            Self::Thread(remote) => {
                remote.pass_on_panic();
                let mut mailbox = remote.shared.lock();
                arrivals.append(&mut mailbox.arrivals);
                backlog.extend(&mailbox.backlog);
                mailbox.is_turn_due = true;
                let needs_turn = mailbox.needs_turn;
                drop(mailbox);
                if needs_turn {
                    remote.wake();
                }
            }
        }
    }

    /// Takes the orders, to be carried out now or soon. What that brings at once goes to `arrivals`.
    pub(crate) fn hand_over(&mut self, orders: &mut Batch<Order>, arrivals: &mut Arrivals) {
        match self {
            _ if orders.is_empty() => {}
            Self::Caller(shard) => {
                shard.carry_out(orders, false);
                arrivals.append(&mut shard.arrivals);
            }
            Self::Thread(remote) => remote.post(orders),
        }
    }
}

impl Remote {
    fn post(&mut self, orders: &mut Batch<Order>) {
        let Some(thread) = &self.thread else { return orders.clear() };
        let mut mailbox = self.shared.lock();
        while mailbox.orders.bytes.len() > MAILBOX_BYTES && !thread.is_finished() {
            let waited = self.shared.emptied.wait_timeout(mailbox, 10 * NAP);
            mailbox = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        let is_late = !mailbox.orders.is_empty();
        mailbox.is_late = is_late;
        mailbox.orders.append(orders);
        drop(mailbox);
        if !is_late {
            self.wake();
        }
    }

    fn wake(&self) {
        self.bell.ring();
        self.thread.iter().for_each(|it| it.thread().unpark());
    }

    fn pass_on_panic(&mut self) {
        if let Some(Err(panic)) = self.thread.take_if(|it| it.is_finished()).map(JoinHandle::join) {
            std::panic::resume_unwind(panic);
        }
    }
}

/// The thread carries out its last orders, and ends.
impl Drop for Remote {
    fn drop(&mut self) {
        self.shared.lock().is_ended = true;
        self.wake();
    }
}

fn run(mut shard: Shard, shared: &Shared) {
    let (mut orders, mut timeout) = (Batch::default(), Some(Duration::ZERO));
    loop {
        let has_read = shard.read_ready(timeout);

        let mut mailbox = shared.lock();
        mailbox.arrivals.append(&mut shard.arrivals);
        mailbox.backlog.clear();
        mailbox.backlog.extend(shard.backlog());
        mailbox.needs_turn = shard.needs_turn();
        orders.append(&mut mailbox.orders);
        let (is_late, is_ended) = (mailbox.is_late, mailbox.is_ended);
        let is_turn_due = std::mem::take(&mut mailbox.is_turn_due);
        drop(mailbox);
        if orders.bytes.len() > MAILBOX_BYTES {
            shared.emptied.notify_one();
        }

        // What that work brings must be in the mailbox before the next wait.
        timeout =
            (!orders.is_empty() || is_turn_due && shard.needs_turn()).then_some(Duration::ZERO);
        if is_turn_due {
            shard.next_turn();
        }
        shard.carry_out(&mut orders, is_late);
        if is_ended {
            return;
        } else if has_read && timeout.is_none() {
            thread::park_timeout(NAP);
        }
    }
}
