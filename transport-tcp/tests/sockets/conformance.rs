//! Every kind of port keeps the promises of `Transport`.

use mordant_protocol::conformance::{self, Harness};
use mordant_protocol::{Link, Transport};
use mordant_transport_tcp::{Endpoint, TcpLink};

use crate::port::{beside, open, pause};

/// A scheme, and the connections that a port has before it starts a thread.
struct Loopback((&'static str, usize), Option<Endpoint>);

/// With no threads, with threads from the start, and with threads that take over connections.
fn check(scheme: &'static str) {
    for connections in [usize::MAX, 0, 1] {
        conformance::run(&mut Loopback((scheme, connections), None));
    }
}

impl Harness for Loopback {
    fn listen(&mut self, queue_bytes: usize) -> Box<dyn Transport> {
        let (transport, endpoint) = open(self.0.0, queue_bytes);
        self.1 = Some(endpoint);
        Box::new(transport.with_threads(3).with_connections_per_thread(self.0.1))
    }

    fn connect(&mut self, poll: &mut dyn FnMut()) -> Option<Box<dyn Link>> {
        let endpoint = self.1.clone()?;
        Some(Box::new(beside(poll, || TcpLink::connect(endpoint)).ok()?))
    }

    fn pause(&mut self) {
        pause();
    }
}

#[test]
fn tcp_conforms() {
    check("tcp");
}

#[test]
fn tls_conforms() {
    check("tls");
}

#[test]
fn websocket_conforms() {
    check("ws");
}

#[test]
fn websocket_in_tls_conforms() {
    check("wss");
}

/// They all connect before the first poll, so the backlog has to hold them. Other systems cap
/// it at 128.
#[cfg(target_os = "linux")]
#[test]
fn two_thousand_clients_connect_at_once() {
    use mordant_protocol::{Arrival, DEFAULT_QUEUE_BYTES};
    const PING: [u8; 5] = [0x11, 0x68, 0, 1, 0xFA];
    rlimit::increase_nofile_limit(8192).unwrap();
    let mut transport = crate::port::bind(DEFAULT_QUEUE_BYTES).with_threads(4);
    let mut links: Vec<_> =
        (0..2000).map(|_| TcpLink::connect(transport.local_addr()).unwrap()).collect();
    links.iter_mut().for_each(|link| link.write(&PING));
    let mut echoed_bytes = 0;
    for _ in 0..10_000 {
        let mut heard = Vec::new();
        transport
            .poll(&mut |conn, it| heard.extend(matches!(it, Arrival::Frame(_)).then_some(conn)));
        heard.into_iter().for_each(|conn| transport.send(conn, &PING));
        links.iter_mut().for_each(|link| assert!(link.read(&mut |it| echoed_bytes += it.len())));
        if echoed_bytes == 2000 * PING.len() {
            return;
        }
        pause();
    }
    panic!("only {} clients were answered", echoed_bytes / PING.len());
}
