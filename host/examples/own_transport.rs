//! A host inside your own program, on a transport of your own: here, one made of channels.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};

use mordant_client::{Client, Status};
use mordant_host::{Door, Host, Limits, Opening};
use mordant_protocol::conformance::{self, Harness};
use mordant_protocol::{
    Arrival, CloseReason, ConnId, DEFAULT_QUEUE_BYTES, Deframer, Link, Transport, Version,
};
use mordant_sim::{Setup, World};

/// One end of a connection, with the bytes that wait for it and for the other end.
struct End {
    sender: Sender<Vec<u8>>,
    receiver: Receiver<Vec<u8>>,
    unread: [Arc<AtomicUsize>; 2],
}

fn connect(port: &Sender<End>) -> Option<End> {
    let ((to_host, from_client), (to_client, from_host)) = (channel(), channel());
    let [ours, theirs]: [Arc<AtomicUsize>; 2] = Default::default();
    port.send(End {
        sender: to_client,
        receiver: from_client,
        unread: [theirs.clone(), ours.clone()],
    })
    .ok()?;
    Some(End { sender: to_host, receiver: from_host, unread: [ours, theirs] })
}

impl Link for End {
    fn write(&mut self, bytes: &[u8]) {
        self.unread[1].fetch_add(bytes.len(), Relaxed);
        _ = self.sender.send(bytes.to_vec());
    }

    fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> bool {
        // However much the other end writes, a call does bounded work.
        for _ in 0..64 {
            match self.receiver.try_recv() {
                Ok(bytes) => {
                    self.unread[0].fetch_sub(bytes.len(), Relaxed);
                    take(&bytes);
                }
                Err(why) => return why == TryRecvError::Empty,
            }
        }
        true
    }
}

struct Channels {
    newcomers: Option<Receiver<End>>,
    conns: BTreeMap<ConnId, (End, Deframer)>,
    last_id: u64,
    queue_bytes: usize,
}

fn listen(queue_bytes: usize) -> (Channels, Sender<End>) {
    let (port, newcomers) = channel();
    (Channels { newcomers: Some(newcomers), conns: BTreeMap::new(), last_id: 0, queue_bytes }, port)
}

impl Transport for Channels {
    fn poll(&mut self, report: &mut dyn FnMut(ConnId, Arrival<'_>)) {
        for end in self.newcomers.iter().flat_map(Receiver::try_iter) {
            self.last_id += 1;
            self.conns.insert(ConnId(self.last_id), (end, Deframer::default()));
            report(ConnId(self.last_id), Arrival::Opened(None));
        }
        self.conns.retain(|&conn, (end, deframer)| {
            let mut framed = Ok(());
            let is_open = end.read(&mut |bytes| {
                framed = framed
                    .and_then(|()| deframer.feed(bytes, |it| report(conn, Arrival::Frame(it))));
            });
            let why = match framed {
                Err(_) => CloseReason::BadHeader,
                _ if end.unread[1].load(Relaxed) > self.queue_bytes => CloseReason::Overflow,
                _ if !is_open => CloseReason::Ended,
                _ => return true,
            };
            report(conn, Arrival::Closed(why));
            false
        });
    }

    fn send(&mut self, conn: ConnId, frames: &[u8]) {
        if let Some((end, _)) = self.conns.get_mut(&conn) {
            end.write(frames);
        }
    }

    fn close(&mut self, conn: ConnId) {
        self.conns.remove(&conn);
    }

    fn shut_down(&mut self) -> bool {
        self.newcomers = None;
        self.conns.clear();
        true
    }
}

/// What the conformance suite needs to know.
struct Trial(Option<Sender<End>>);

impl Harness for Trial {
    fn listen(&mut self, queue_bytes: usize) -> Box<dyn Transport> {
        let (transport, port) = listen(queue_bytes);
        self.0 = Some(port);
        Box::new(transport)
    }

    fn connect(&mut self, _poll: &mut dyn FnMut()) -> Option<Box<dyn Link>> {
        Some(Box::new(connect(self.0.as_ref()?)?))
    }

    fn pause(&mut self) {}
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    conformance::run(&mut Trial(None));

    let world = World::new(Setup::default())?;
    let mut host = Host::new(world, Opening::default(), Limits::default(), None);
    let (transport, port) = listen(DEFAULT_QUEUE_BYTES);
    host.plug(transport, Door::default());

    let (mut client, mut link) =
        (Client::new(Version::Two, "Ada"), connect(&port).ok_or("closed")?);
    client.send(&mut link);
    // A real program calls this 20 times a second: see `Pacer`.
    host.tick(0)?;
    client.receive(&mut link);
    assert_eq!(*client.status(), Status::Playing);
    println!("It conforms, and Ada is at {:?}.", client.me().map(|me| me.pos));
    Ok(host.finish()?)
}
