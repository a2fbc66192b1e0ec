//! The checks that every [`Transport`] must pass. Implement [`Harness`] and call [`run`] from a
//! test.

use std::collections::BTreeSet;

use crate::{Arrival, CloseReason, ConnId, Link, MAX_FRAME_BYTES, Transport};

/// Makes the transport under test, and clients for it.
pub trait Harness {
    /// A new transport that lets `queue_bytes` wait for each client.
    fn listen(&mut self, queue_bytes: usize) -> Box<dyn Transport>;

    /// A connection to the newest transport, unless it is refused. Dropping the link closes it.
    /// If connecting waits for the transport, call `poll` meanwhile.
    fn connect(&mut self, poll: &mut dyn FnMut()) -> Option<Box<dyn Link>>;

    /// Gives bytes in flight about a millisecond to arrive.
    fn pause(&mut self);
}

/// Runs every check.
///
/// # Panics
///
/// At the first promise that the transport breaks, which the message names.
pub fn run(harness: &mut dyn Harness) {
    let checks: [fn(&mut Bench<'_>); 10] = [
        frames_arrive_whole_and_in_order_however_they_are_cut,
        bytes_reach_only_their_own_client,
        a_batch_is_the_same_as_its_sends,
        the_last_frame_comes_before_the_close,
        close_sends_the_queue_first,
        ids_are_never_reused,
        a_bad_header_closes_at_once_before_the_first_frame,
        the_third_bad_header_closes_after_it,
        a_client_that_never_reads_is_dropped_alone,
        shutting_down_sends_the_queues_and_refuses_newcomers,
    ];
    for check in checks {
        let transport = harness.listen(QUEUE_BYTES);
        check(&mut Bench { harness, transport, log: Vec::new() });
    }
}

const QUEUE_BYTES: usize = 2 << 20;
const PATIENCE_PAUSES: usize = 20_000;

#[derive(Clone, Debug, PartialEq)]
enum Logged {
    Opened,
    Frame(Vec<u8>),
    Closed(CloseReason),
}

struct Bench<'a> {
    harness: &'a mut dyn Harness,
    transport: Box<dyn Transport>,
    log: Vec<(ConnId, Logged)>,
}

impl Bench<'_> {
    fn poll(&mut self) {
        poll(&mut *self.transport, &mut self.log);
    }

    fn dial(&mut self) -> Option<Box<dyn Link>> {
        self.harness.connect(&mut || poll(&mut *self.transport, &mut self.log))
    }

    fn until(&mut self, what: &str, mut done: impl FnMut(&mut Self) -> bool) {
        for _ in 0..PATIENCE_PAUSES {
            self.poll();
            if done(self) {
                return;
            }
            self.harness.pause();
        }
        panic!("the transport never got to this: {what}");
    }

    fn connect(&mut self) -> (ConnId, Box<dyn Link>) {
        let before = self.log.len();
        let link = self.dial().expect("the transport takes connections");
        let opened = |bench: &Self| {
            bench.log[before..].iter().find(|(_, what)| *what == Logged::Opened).map(|(id, _)| *id)
        };
        self.until("a new connection is reported", |bench| opened(bench).is_some());
        (opened(self).expect("just seen"), link)
    }

    /// Waits until as much has been reported of `conn` as is expected, and compares the two.
    fn expect(&mut self, conn: ConnId, what: &str, expected: &[Logged]) {
        let story = |bench: &Self| -> Vec<Logged> {
            let own = bench.log.iter().filter(|(id, _)| *id == conn);
            own.skip(1).map(|(_, what)| what.clone()).collect()
        };
        self.until(what, |bench| story(bench).len() >= expected.len());
        assert!(story(self) == expected, "the transport broke this promise: {what}");
    }

    fn read_to_end(&mut self, link: &mut dyn Link) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.until("the client sees the end", |_| !link.read(&mut |more| bytes.extend(more)));
        bytes
    }
}

fn poll(transport: &mut dyn Transport, log: &mut Vec<(ConnId, Logged)>) {
    transport.poll(&mut |conn, arrival| {
        log.push(match arrival {
            Arrival::Opened(_) => (conn, Logged::Opened),
            Arrival::Frame(frame) => (conn, Logged::Frame(frame.to_vec())),
            Arrival::Closed(why) => (conn, Logged::Closed(why)),
            Arrival::Forwarded(_) | Arrival::Backlog(_) => return,
        });
    });
}

fn frame(content: &[u8]) -> Vec<u8> {
    [&[0x11, 0x68], &(content.len() as u16).to_be_bytes(), content].concat()
}

/// More than a socket takes at once, and less than the queue.
fn a_megabyte() -> Vec<u8> {
    (0..=255).flat_map(|byte| frame(&[byte; MAX_FRAME_BYTES])).collect()
}

fn frames_arrive_whole_and_in_order_however_they_are_cut(bench: &mut Bench<'_>) {
    let contents = [vec![1], vec![2; MAX_FRAME_BYTES], vec![0x11, 0x68, 0, 1, 3], vec![4; 300]];
    let bytes: Vec<u8> = contents.iter().flat_map(|content| frame(content)).collect();
    for piece_bytes in [1, 3, 1000, bytes.len()] {
        let (conn, mut link) = bench.connect();
        for (index, piece) in bytes.chunks(piece_bytes).enumerate() {
            link.write(piece);
            if index < 10 {
                bench.harness.pause();
            }
            bench.poll();
        }
        bench.expect(
            conn,
            "frames arrive whole and in order",
            &contents.clone().map(Logged::Frame),
        );
    }
}

fn bytes_reach_only_their_own_client(bench: &mut Bench<'_>) {
    let mut clients = [bench.connect(), bench.connect()];
    let expected = [[a_megabyte(), frame(&[1])], [frame(&[2]), frame(&[3])]];
    for ((conn, _), writes) in clients.iter().zip(&expected) {
        writes.iter().for_each(|frames| bench.transport.send(*conn, frames));
    }
    for ((_, link), writes) in clients.iter_mut().zip(expected) {
        let (mut bytes, expected) = (Vec::<u8>::new(), writes.concat());
        bench.until("what is sent arrives", |_| {
            link.read(&mut |more| bytes.extend(more)) && bytes.len() >= expected.len()
        });
        assert!(bytes == expected, "a client gets its own bytes, in order");
    }
}

fn a_batch_is_the_same_as_its_sends(bench: &mut Bench<'_>) {
    let mut clients = [bench.connect(), bench.connect(), bench.connect()];
    let (mut expected, mut heard) = <([Vec<u8>; 3], [Vec<u8>; 3])>::default();
    for round in 0..12 {
        let (mut bytes, mut spans) = (Vec::new(), Vec::new());
        for (place, client) in [2, 0, 1, 0].into_iter().enumerate().skip(round % 3) {
            let frames = frame(&vec![(4 * round + place) as u8; 1 + 300 * round]);
            // Bytes between the spans are for nobody.
            bytes.push(0);
            spans.push((clients[client].0, bytes.len()..bytes.len() + frames.len()));
            bytes.extend(&frames);
            expected[client].extend(frames);
        }
        bench.transport.send_batch(&bytes, &spans);
        if round % 2 == 0 {
            bench.poll();
        }
        clients[round % 3].1.read(&mut |more| heard[round % 3].extend(more));
    }
    for (((conn, link), mut heard), expected) in clients.iter_mut().zip(heard).zip(expected) {
        bench.transport.close(*conn);
        heard.extend(bench.read_to_end(&mut **link));
        assert!(heard == expected, "a batch gives each client its own spans, in order");
    }
}

fn the_last_frame_comes_before_the_close(bench: &mut Bench<'_>) {
    let (conn, mut link) = bench.connect();
    link.write(&frame(&[7]));
    drop(link);
    let expected = [Logged::Frame(vec![7]), Logged::Closed(CloseReason::Ended)];
    bench.expect(conn, "a last frame, then the close", &expected);
    bench.transport.send(conn, &frame(&[1]));
    bench.transport.close(conn);
    bench.expect(conn, "a close is reported once", &expected);
}

fn close_sends_the_queue_first(bench: &mut Bench<'_>) {
    let (conn, mut link) = bench.connect();
    bench.transport.send(conn, &a_megabyte());
    // Closing a socket that has unread bytes resets it, and the queue would be lost.
    link.write(&frame(&[1]));
    bench.transport.close(conn);
    assert!(bench.read_to_end(&mut *link) == a_megabyte(), "close sends the queue first");
    bench.expect(conn, "nothing is reported after close", &[]);
}

fn ids_are_never_reused(bench: &mut Bench<'_>) {
    let mut ids = BTreeSet::new();
    for _ in 0..20 {
        let (conn, mut link) = bench.connect();
        ids.iter().for_each(|old| bench.transport.send(*old, &frame(&[1])));
        assert!(ids.insert(conn), "connection ids are never reused");
        bench.transport.close(conn);
        assert!(bench.read_to_end(&mut *link).is_empty(), "an old id reaches no new client");
    }
}

fn a_bad_header_closes_at_once_before_the_first_frame(bench: &mut Bench<'_>) {
    for header in [*b"GET ", [0x11, 0x68, 0, 0], [0x11, 0x68, 0x10, 0]] {
        let (conn, mut link) = bench.connect();
        link.write(&[&header[..], &frame(&[1])].concat());
        bench.expect(conn, "a bad first header closes", &[Logged::Closed(CloseReason::BadHeader)]);
        bench.read_to_end(&mut *link);
    }
}

fn the_third_bad_header_closes_after_it(bench: &mut Bench<'_>) {
    let (conn, mut link) = bench.connect();
    link.write(&[1, 2, 3, 4].map(|n| frame(&[n])).join(&b"oops"[..]));
    let mut expected = [1, 2, 3].map(|n| Logged::Frame(vec![n])).to_vec();
    expected.push(Logged::Closed(CloseReason::BadHeader));
    bench.expect(conn, "two bad headers are skipped, and the third closes", &expected);
}

fn a_client_that_never_reads_is_dropped_alone(bench: &mut Bench<'_>) {
    let ((stuck, _stuck_link), (other, mut other_link)) = (bench.connect(), bench.connect());
    let megabyte = a_megabyte();
    (0..32).for_each(|_| bench.transport.send(stuck, &megabyte));
    bench.expect(stuck, "the queue is bounded", &[Logged::Closed(CloseReason::Overflow)]);
    other_link.write(&frame(&[1]));
    bench.expect(other, "the others carry on", &[Logged::Frame(vec![1])]);
}

fn shutting_down_sends_the_queues_and_refuses_newcomers(bench: &mut Bench<'_>) {
    let (conn, mut link) = bench.connect();
    bench.transport.send(conn, &a_megabyte());
    bench.transport.shut_down();
    let newcomer = bench.dial().is_some_and(|mut link| link.read(&mut |_| {}));
    assert!(!newcomer, "a transport that is shut down takes no connection");
    assert!(bench.read_to_end(&mut *link) == a_megabyte(), "shutting down sends the queues");
    drop(link);
    bench.until("shutting down ends", |bench| bench.transport.shut_down());
}
