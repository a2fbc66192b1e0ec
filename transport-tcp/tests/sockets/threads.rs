//! What must hold however many threads a port has.

use std::io::Write;
use std::net::TcpStream;

use mordant_protocol::{Arrival, CloseReason, ConnId, DEFAULT_QUEUE_BYTES, Transport};
use mordant_transport_tcp::TcpTransport;

use crate::port::{bind, pause};

const HEARTBEAT: [u8; 5] = [0x11, 0x68, 0, 1, 0xFA];

/// A port, and its clients in the order of their ids.
fn port(
    threads: usize,
    queue_bytes: usize,
    clients: usize,
) -> (TcpTransport, Vec<(ConnId, TcpStream)>) {
    let mut transport = bind(queue_bytes).with_threads(threads).with_connections_per_thread(0);
    let mut connect = |_| {
        let (socket, mut opened) = (TcpStream::connect(transport.local_addr()).unwrap(), None);
        while opened.is_none() {
            transport.poll(&mut |conn, _| opened = Some(conn));
        }
        (opened.unwrap(), socket)
    };
    let clients = (0..clients).map(&mut connect).collect();
    (transport, clients)
}

/// Gives `poll` the port until it returns true.
fn until(transport: &mut TcpTransport, mut poll: impl FnMut(&mut TcpTransport) -> bool) {
    let is_done = (0..20_000).any(|_| {
        pause();
        poll(transport)
    });
    assert!(is_done, "it never happened");
}

#[test]
fn each_poll_reports_in_the_same_order_with_any_number_of_threads() {
    let ids = [1, 2, 5].map(|threads| {
        let (mut transport, mut clients) = port(threads, DEFAULT_QUEUE_BYTES, 40);
        clients.iter_mut().rev().for_each(|(_, it)| it.write_all(&HEARTBEAT).unwrap());
        let mut left = clients.len();
        until(&mut transport, |transport| {
            let mut heard = Vec::new();
            transport.poll(&mut |conn, _| heard.push(conn));
            assert!(heard.is_sorted(), "{threads} threads: {heard:?}");
            left -= heard.len();
            left == 0
        });
        Vec::from_iter(clients.iter().map(|(conn, _)| *conn))
    });
    assert!(ids.iter().all(|it| *it == ids[0]));
}

#[test]
fn a_thread_reads_no_further_ahead_than_the_polls_allow() {
    let (mut transport, mut clients) = port(2, DEFAULT_QUEUE_BYTES, 1);
    let mut socket = clients.remove(0).1;
    let sender = std::thread::spawn(move || socket.write_all(&HEARTBEAT.repeat(40_000)).unwrap());
    (0..50).for_each(|_| pause());
    let (mut polls, mut frames) = (0, 0);
    until(&mut transport, |transport| {
        transport.poll(&mut |_, it| frames += usize::from(it == Arrival::Frame(&[0xFA])));
        polls += 1;
        assert!(frames * HEARTBEAT.len() <= (polls + 2) * (16 << 10), "{frames} in {polls} polls");
        frames == 40_000
    });
    sender.join().unwrap();
}

#[test]
fn those_furthest_behind_are_dropped_once_all_queues_hold_too_much() {
    const QUEUE_BYTES: usize = 128 << 10;
    for threads in [1, 3] {
        let (mut transport, clients) = port(threads, QUEUE_BYTES, 100);
        let (mut waiting, mut dropped) = (std::collections::HashMap::new(), 0);
        // Each is sent more until 90 KiB wait for it, so none passes its own limit soon.
        until(&mut transport, |transport| {
            waiting.clear();
            transport.poll(&mut |conn, arrival| match arrival {
                Arrival::Backlog(bytes) => _ = waiting.insert(conn, bytes),
                _ => dropped += usize::from(arrival == Arrival::Closed(CloseReason::Overflow)),
            });
            assert!(waiting.values().sum::<usize>() <= 64 * QUEUE_BYTES);
            for (conn, _) in clients.iter().filter(|it| waiting.get(&it.0) < Some(&(90 << 10))) {
                transport.send(*conn, &[0; 8 << 10]);
            }
            dropped > 0 && waiting.len() + dropped == clients.len()
        });
    }
}
