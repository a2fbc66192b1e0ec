//! What is particular to TLS and WebSocket.

use std::io::{Read, Write};
use std::net::TcpStream;

use async_tungstenite::tungstenite::{self, Message, WebSocket};
use mordant_protocol::{Arrival, CloseReason, DEFAULT_QUEUE_BYTES, Transport};
use mordant_transport_tcp::{Endpoint, Identity, TcpLink, TcpTransport};

use crate::port::{beside, bind, certify, open, pause};

const HEARTBEAT: [u8; 5] = [0x11, 0x68, 0, 1, 0xFA];

/// Polls until a connection ends. Returns why, and how many frames each poll had.
fn until_closed(transport: &mut TcpTransport) -> (CloseReason, Vec<usize>) {
    let (mut closed, mut polls) = (None, Vec::new());
    while closed.is_none() && polls.len() < 20_000 {
        let mut frames = 0;
        transport.poll(&mut |_, arrival| match arrival {
            Arrival::Frame(frame) => frames += usize::from(frame == [0xFA]),
            Arrival::Closed(why) => closed = Some(why),
            _ => {}
        });
        polls.push(frames);
        pause();
    }
    (closed.expect("the connection ends"), polls)
}

fn browser() -> (TcpTransport, WebSocket<TcpStream>) {
    let (mut transport, endpoint) = open("ws", DEFAULT_QUEUE_BYTES);
    let socket = TcpStream::connect(transport.local_addr()).unwrap();
    let connect = || tungstenite::client(endpoint.to_string(), socket).unwrap().0;
    let client = beside(|| transport.poll(&mut |_, _| {}), connect);
    (transport, client)
}

#[test]
fn a_client_refuses_a_stranger_a_wrong_name_and_a_port_of_another_kind() {
    let (own, stranger, misnamed) = (certify("127.0.0.1"), certify("127.0.0.1"), certify("a.test"));
    for (shown, trusted, scheme, expected) in [
        (Some(&own), None, "tls", "not from an authority that is trusted"),
        (Some(&stranger), Some(&own), "tls", "not from an authority"),
        (Some(&misnamed), Some(&misnamed), "tls", "not valid for name"),
        (None, Some(&own), "tls", "speak TLS"),
        (Some(&own), Some(&own), "wss", "does not answer as a WebSocket"),
    ] {
        let mut transport = bind(DEFAULT_QUEUE_BYTES);
        if let Some((certificate, key)) = shown {
            transport = transport.with_tls(Identity::from_pem(certificate, key).unwrap());
        }
        let url = format!("{scheme}://{}", transport.local_addr());
        let endpoint = Endpoint::parse(&url, trusted.map(|it| it.0.as_str())).unwrap();
        let refused = beside(|| transport.poll(&mut |_, _| {}), || TcpLink::connect(endpoint));
        let said = refused.unwrap_err().to_string();
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn a_bad_identity_is_refused_with_the_cause() {
    let ((certificate, key), (_, other_key)) = (certify("a.test"), certify("a.test"));
    let why = |chain: &str, key: &str| Identity::from_pem(chain, key).unwrap_err().to_string();
    assert!(why(&key, &key).contains("no certificate"));
    assert!(why(&certificate, &certificate).contains("no private key"));
    assert!(why(&certificate, &other_key).contains("not that of the first certificate"));
    let both = format!("{key}\n\n{certificate}").replace('\n', "\r\n");
    Identity::from_pem(&both, &both).unwrap();
}

#[test]
fn plain_frames_at_a_layered_port_are_garbage() {
    for scheme in ["tls", "ws", "wss"] {
        let (mut transport, _) = open(scheme, DEFAULT_QUEUE_BYTES);
        let mut client = TcpStream::connect(transport.local_addr()).unwrap();
        client.write_all(&HEARTBEAT.repeat(3)).unwrap();
        let (why, polls) = until_closed(&mut transport);
        assert_eq!((why, polls.iter().sum()), (CloseReason::BadHeader, 0), "{scheme}");
    }
}

#[test]
fn last_words_wait_for_the_handshakes() {
    use mordant_protocol::Link;
    let (mut transport, endpoint) = open("wss", DEFAULT_QUEUE_BYTES);
    let refuse_all = || {
        let mut opened = None;
        transport.poll(&mut |conn, _| opened = Some(conn));
        opened
            .inspect(|conn| transport.send(*conn, &HEARTBEAT))
            .inspect(|conn| transport.close(*conn));
    };
    let (mut link, mut heard) =
        (beside(refuse_all, || TcpLink::connect(endpoint)).unwrap(), Vec::<u8>::new());
    while link.read(&mut |bytes| heard.extend(bytes)) {
        pause();
    }
    assert_eq!(heard, HEARTBEAT);
}

#[test]
fn pings_are_answered_one_in_a_poll_and_are_no_data() {
    let (mut transport, mut client) = browser();
    for _ in 0..20 {
        client.write(Message::Ping(HEARTBEAT.to_vec().into())).unwrap();
        client.write(Message::binary(HEARTBEAT.to_vec())).unwrap();
    }
    client.close(None).unwrap();
    let (why, polls) = until_closed(&mut transport);
    assert_eq!((why, polls.iter().sum(), polls.iter().max()), (CloseReason::Ended, 20, Some(&1)));
    let answers: Vec<_> = std::iter::from_fn(|| client.read().ok()).collect();
    assert_eq!(answers.iter().filter(|it| it.is_pong()).count(), 20);
    assert!(answers[20].is_close());
}

#[test]
fn text_and_outsize_messages_are_garbage() {
    for message in [Message::text("hello"), Message::binary(HEARTBEAT.repeat(14_000))] {
        let (mut transport, mut client) = browser();
        client.send(message).unwrap();
        let (why, polls) = until_closed(&mut transport);
        assert_eq!((why, polls.iter().sum()), (CloseReason::BadHeader, 0));
    }
}

#[test]
fn a_poll_takes_a_bounded_part_of_what_a_client_has_sent() {
    let (mut transport, mut client) = browser();
    (0..5000).for_each(|_| client.write(Message::binary(HEARTBEAT.to_vec())).unwrap());
    client.close(None).unwrap();
    let (_, polls) = until_closed(&mut transport);
    assert_eq!(polls.iter().sum::<usize>(), 5000);
    // On the wire each has eleven bytes.
    assert!(polls.iter().all(|frames| *frames <= (17 << 10) / 11), "{polls:?}");
}

#[test]
fn a_message_of_empty_fragments_is_garbage() {
    let (mut transport, client) = browser();
    let mut socket = client.into_inner();
    let sender = std::thread::spawn(move || {
        _ = socket.write_all(&[0x02, 0x80, 0, 0, 0, 0]);
        _ = socket.write_all(&[0x00, 0x80, 0, 0, 0, 0].repeat(200_000));
    });
    assert_eq!(until_closed(&mut transport).0, CloseReason::BadHeader);
    sender.join().unwrap();
}

#[test]
fn of_a_refused_crowd_only_a_few_are_waited_for() {
    let (mut transport, _) = open("tls", DEFAULT_QUEUE_BYTES);
    let crowd = [(); 40].map(|()| TcpStream::connect(transport.local_addr()).unwrap());
    let mut opened = Vec::new();
    while opened.len() < crowd.len() {
        transport.poll(&mut |conn, _| opened.push(conn));
    }
    opened.into_iter().for_each(|conn| transport.close(conn));
    let is_closed = |mut socket: &TcpStream| {
        socket.set_nonblocking(true).unwrap();
        socket.read(&mut [0]).is_ok()
    };
    // The last is closed at once, while the first still has time for its handshake.
    assert_eq!((&crowd[39]).read(&mut [0]).unwrap(), 0);
    assert!(!is_closed(&crowd[0]));
}
