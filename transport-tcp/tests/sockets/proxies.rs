//! Whom a connection speaks for, and whose pages may connect.

use std::io::{Read, Write};
use std::net::TcpStream;

use mordant_protocol::{Arrival, DEFAULT_QUEUE_BYTES, Transport};
use mordant_transport_tcp::{PageOrigin, Proxy, TcpLink, TcpTransport};

use crate::port::{beside, open, pause};

const HEARTBEAT: &[u8] = &[0x11, 0x68, 0, 1, 0xFA];
const MASKED_HEARTBEAT: &[u8] = &[0x82, 0x85, 0, 0, 0, 0, 0x11, 0x68, 0, 1, 0xFA];
const HEADER_1: &[u8] = b"PROXY TCP4 192.0.2.7 127.0.0.1 5000 8081\r\n";
const HEADER_2: &[u8] =
    b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x0c\xc0\0\x02\x08\x7f\0\0\x01\x13\x88\x1f\x91";

fn port(scheme: &str, proxies: &[&str]) -> TcpTransport {
    let proxies: Vec<Proxy> = proxies.iter().map(|it| it.parse().unwrap()).collect();
    let origins = ["HTTPS://Game.example:443/".parse().unwrap()];
    open(scheme, DEFAULT_QUEUE_BYTES).0.with_proxies(&proxies).with_origins(&origins)
}

/// Sends the pieces, and with `headers` a WebSocket request, and then a frame. It gives the address that
/// the frame is reported under, or else all that the client was told.
fn outcome(mut transport: TcpTransport, pieces: &[&[u8]], headers: Option<&str>) -> String {
    let mut socket = TcpStream::connect(transport.local_addr()).unwrap();
    socket.set_nodelay(true).unwrap();
    let client = move || {
        for piece in pieces {
            socket.write_all(piece).unwrap();
            (0..5).for_each(|_| pause());
        }
        let mut told = Vec::new();
        if let Some(headers) = headers {
            let upgrade =
                "Host: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13";
            let key = "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
            _ = socket.write_all(
                format!("GET / HTTP/1.1\r\n{upgrade}\r\n{key}\r\n{headers}\r\n").as_bytes(),
            );
            let mut answer = [0; 1024];
            let size = socket.read(&mut answer).unwrap_or(0);
            told.extend(&answer[..size]);
        }
        _ = socket.write_all(if headers.is_some() { MASKED_HEARTBEAT } else { HEARTBEAT });
        _ = socket.shutdown(std::net::Shutdown::Write);
        _ = socket.read_to_end(&mut told);
        String::from_utf8_lossy(&told).into_owned()
    };
    let (mut address, mut reported) = (String::new(), None);
    let mut note = |_, arrival: Arrival<'_>| match arrival {
        Arrival::Opened(Some(ip)) => address += &format!("direct {ip}"),
        Arrival::Forwarded(ip) => address += &format!("forwarded {ip}"),
        Arrival::Frame(_) => reported = Some(address.clone()),
        _ => {}
    };
    let told = beside(|| transport.poll(&mut note), client);
    reported.unwrap_or(told)
}

#[test]
fn the_client_is_the_last_forwarded_address_that_is_no_proxys() {
    let proxies = ["127.0.0.1 x-forwarded-for", "10.0.0.0/8  X-Forwarded-For"];
    for (headers, expected) in [
        ("X-Forwarded-For: 192.0.2.1\r\n", "forwarded 192.0.2.1"),
        ("X-Forwarded-For: lie, 127.0.0.1, 192.0.2.1, 10.1.1.1\r\n", "forwarded 192.0.2.1"),
        (
            "X-Forwarded-For: 192.0.2.9\r\nx-forwarded-for: [2001:db8::1]:443\r\n",
            "forwarded 2001:db8::1",
        ),
        ("X-Forwarded-For: 127.0.0.1\r\nOrigin: https://other.example\r\n", "forwarded 127.0.0.1"),
    ] {
        assert_eq!(outcome(port("ws", &proxies), &[], Some(headers)), expected);
    }
    for headers in ["", "X-Forwarded-For: 192.0.2.1, unknown\r\n", "X-Real-IP: 192.0.2.1\r\n"] {
        assert!(outcome(port("ws", &proxies), &[], Some(headers)).contains("sent no address"));
    }
    assert_eq!(outcome(port("tcp", &proxies), &[], None), "direct 127.0.0.1");
}

#[test]
fn the_proxy_protocol_is_read_in_both_versions_however_it_is_cut() {
    let proxies = ["127.0.0.0/8 proxy-protocol"];
    for (header, client) in
        [(HEADER_1, "192.0.2.7"), (HEADER_2, "192.0.2.8"), (b"PROXY UNKNOWN\r\n", "127.0.0.1")]
    {
        let (expected, joined) = (format!("forwarded {client}"), [header, HEARTBEAT].concat());
        assert_eq!(outcome(port("tcp", &proxies), &[&joined], None), expected);
        assert_eq!(
            outcome(port("tcp", &proxies), &header.chunks(3).collect::<Vec<_>>(), None),
            expected
        );
        let lie = Some("X-Forwarded-For: 192.0.2.99\r\n");
        assert_eq!(outcome(port("ws", &proxies), &[header], lie), expected);
    }
    assert!(outcome(port("tcp", &proxies), &[], None).contains("sent no header"));
    assert!(
        !outcome(port("tcp", &proxies), &[b"PROXY TCP4 nonsense\r\n"], None).contains("forwarded")
    );
}

#[test]
fn an_unlisted_proxy_on_loopback_is_given_the_setting() {
    let setting = |method| format!("host.proxies = [\"127.0.0.1 {method}\"]");
    for header in [HEADER_1, HEADER_2] {
        assert!(outcome(port("tcp", &[]), &[header], None).contains(&setting("proxy-protocol")));
        assert!(outcome(port("ws", &[]), &[header], Some("")).contains(&setting("proxy-protocol")));
    }
    for headers in ["X-Forwarded-For: 192.0.2.1\r\n", "Forwarded: for=192.0.2.1\r\n"] {
        let told = outcome(port("ws", &["10.0.0.1 x-forwarded-for"]), &[], Some(headers));
        assert!(told.contains(" 403 ") && told.ends_with(&setting("x-forwarded-for")), "{told}");
    }
}

#[test]
fn a_loopback_port_takes_pages_from_loopback_and_from_its_origins() {
    let with = |origin: &str| outcome(port("ws", &[]), &[], Some(&format!("Origin: {origin}\r\n")));
    for origin in [
        "http://localhost:8000",
        "http://127.0.0.1",
        "http://[::1]:1",
        "http://a.localhost",
        "https://game.example",
    ] {
        assert_eq!(with(origin), "direct 127.0.0.1");
    }
    for origin in
        ["http://game.example", "https://localhost.example", "http://127.0.0.1.example:81", "null"]
    {
        assert!(with(origin).ends_with(&format!("host.origins = [\"{origin}\"]")), "{origin}");
    }
    assert!(with("http://a.example@localhost").contains(" 403 "));
}

#[test]
fn a_client_shows_why_it_was_refused() {
    let (transport, endpoint) = open("wss", DEFAULT_QUEUE_BYTES);
    let mut transport = transport.with_proxies(&["127.0.0.1 x-forwarded-for".parse().unwrap()]);
    let refused = beside(|| transport.poll(&mut |_, _| {}), || TcpLink::connect(endpoint));
    assert!(refused.unwrap_err().to_string().contains("X-Forwarded-For"));
}

#[test]
fn an_entry_must_say_all_that_is_needed() {
    for text in [
        "127.0.0.1",
        "proxy-protocol",
        "127.0.0.1 auto",
        "a.example proxy-protocol",
        "10.0.0.0/33 proxy-protocol",
    ] {
        assert!(text.parse::<Proxy>().is_err(), "{text}");
    }
    for text in ["*", "example.com", "https://*.example.com", "https://example.com/game"] {
        assert!(text.parse::<PageOrigin>().is_err(), "{text}");
    }
}
