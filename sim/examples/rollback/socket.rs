//! A UDP socket on loopback that is as slow as the internet.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use ggrs::{Message, NonBlockingSocket};
use mordant_sim::Random;

/// Each way takes 50 ms, give or take 15: a round trip of 100, give or take 30. Packets overtake each other.
pub(crate) struct SlowSocket {
    socket: UdpSocket,
    random: Random,
    held: Vec<(Instant, SocketAddr, Vec<u8>)>,
}

impl SlowSocket {
    pub(crate) fn bind(seed: u64) -> io::Result<(Self, SocketAddr)> {
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        socket.set_nonblocking(true)?;
        let address = socket.local_addr()?;
        Ok((Self { socket, random: Random::new(seed), held: Vec::new() }, address))
    }
}

impl NonBlockingSocket<SocketAddr> for SlowSocket {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        let due = Instant::now() + Duration::from_millis(35 + self.random.below(31));
        self.held.push((due, *to, postcard::to_stdvec(message).expect("messages serialise")));
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        for (_, to, bytes) in self.held.extract_if(.., |it| it.0 <= Instant::now()) {
            // ggrs sends again what is lost.
            _ = self.socket.send_to(&bytes, to);
        }
        let (mut buffer, mut messages) = ([0; 4096], Vec::new());
        while let Ok((size, from)) = self.socket.recv_from(&mut buffer) {
            messages.extend(postcard::from_bytes(&buffer[..size]).map(|it| (from, it)));
        }
        messages
    }
}
