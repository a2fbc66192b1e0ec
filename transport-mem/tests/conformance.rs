//! The in-memory transport keeps the promises of `Transport`, and the suite notices one that
//! does not.

use std::panic::{AssertUnwindSafe, catch_unwind};

use mordant_protocol::conformance::{self, Harness};
use mordant_protocol::{Arrival, ConnId, Link, Transport};
use mordant_transport_mem::{Dialer, MemTransport, listen};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    UnboundedQueue,
    SilentClose,
    CutsLongWrites,
    KeepsAccepting,
}

struct Memory(Option<Dialer>, Option<Fault>);

impl Harness for Memory {
    fn listen(&mut self, queue_bytes: usize) -> Box<dyn Transport> {
        let unbounded = self.1 == Some(Fault::UnboundedQueue);
        let (transport, dialer) = listen(if unbounded { usize::MAX } else { queue_bytes });
        self.0 = Some(dialer);
        match self.1 {
            Some(fault) => Box::new(Faulty(transport, fault)),
            None => Box::new(transport),
        }
    }

    fn connect(&mut self, _: &mut dyn FnMut()) -> Option<Box<dyn Link>> {
        Some(Box::new(self.0.as_ref()?.connect()))
    }

    fn pause(&mut self) {}
}

struct Faulty(MemTransport, Fault);

impl Transport for Faulty {
    fn poll(&mut self, report: &mut dyn FnMut(ConnId, Arrival<'_>)) {
        self.0.poll(&mut |conn, arrival| match arrival {
            Arrival::Closed(_) if self.1 == Fault::SilentClose => {}
            _ => report(conn, arrival),
        });
    }

    fn send(&mut self, conn: ConnId, frames: &[u8]) {
        let most = if self.1 == Fault::CutsLongWrites { 1 << 16 } else { usize::MAX };
        self.0.send(conn, &frames[..frames.len().min(most)]);
    }

    fn close(&mut self, conn: ConnId) {
        self.0.close(conn);
    }

    fn shut_down(&mut self) -> bool {
        self.1 == Fault::KeepsAccepting || self.0.shut_down()
    }
}

#[test]
fn memory_conforms() {
    conformance::run(&mut Memory(None, None));
}

#[test]
fn the_suite_names_each_planted_fault() {
    for (fault, promise) in [
        (Fault::UnboundedQueue, "the queue is bounded"),
        (Fault::SilentClose, "a last frame, then the close"),
        (Fault::CutsLongWrites, "what is sent arrives"),
        (Fault::KeepsAccepting, "takes no connection"),
    ] {
        let run = AssertUnwindSafe(|| conformance::run(&mut Memory(None, Some(fault))));
        let panic = catch_unwind(run).unwrap_err();
        let message = panic.downcast_ref::<String>().map(String::as_str);
        assert!(message.or(panic.downcast_ref().copied()).unwrap().contains(promise), "{promise}");
    }
}

#[test]
fn a_crowd_is_announced_over_several_polls_in_order_and_with_its_frames() {
    let (mut transport, dialer) = mordant_transport_mem::listen(1024);
    let mut links = Vec::from_iter((0..5000).map(|_| dialer.connect()));
    for (number, link) in (0_u16..).zip(&mut links) {
        link.write(&[[0x11, 0x68], [0, 2], number.to_be_bytes()].concat());
    }
    let mut heard = Vec::new();
    let totals = [(); 4].map(|()| {
        transport.poll(&mut |_, arrival| {
            if let Arrival::Frame(&[high, low]) = arrival {
                heard.push(u16::from_be_bytes([high, low]));
            }
        });
        heard.len()
    });
    assert_eq!((totals, heard), ([1536, 3072, 4608, 5000], Vec::from_iter(0..5000)));
}
