//! TCP keeps the promises of `Transport`, on loopback.

use std::net::SocketAddr;
use std::time::Duration;

use mordant_protocol::conformance::{self, Harness};
use mordant_protocol::{Arrival, DEFAULT_QUEUE_BYTES, Link, Transport};
use mordant_transport_tcp::{TcpLink, TcpTransport};

fn bind(queue_bytes: usize) -> TcpTransport {
    TcpTransport::bind("127.0.0.1:0".parse().unwrap(), queue_bytes).unwrap()
}

fn pause() {
    std::thread::sleep(Duration::from_millis(1));
}

struct Loopback(Option<SocketAddr>);

impl Harness for Loopback {
    fn listen(&mut self, queue_bytes: usize) -> Box<dyn Transport> {
        let transport = bind(queue_bytes);
        self.0 = Some(transport.local_addr());
        Box::new(transport)
    }

    fn connect(&mut self) -> Option<Box<dyn Link>> {
        Some(Box::new(TcpLink::connect(self.0?).ok()?))
    }

    fn pause(&mut self) {
        pause();
    }
}

#[test]
fn tcp_conforms() {
    conformance::run(&mut Loopback(None));
}

/// They all connect before the first poll, so the backlog has to hold them. Other systems cap
/// it at 128.
#[cfg(target_os = "linux")]
#[test]
fn two_thousand_clients_connect_at_once() {
    const PING: [u8; 5] = [0x11, 0x68, 0, 1, 0xFA];
    rlimit::increase_nofile_limit(8192).unwrap();
    let mut transport = bind(DEFAULT_QUEUE_BYTES);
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
