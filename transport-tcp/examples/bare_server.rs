//! The floor under a host's CPU: a server that makes its reads and writes and does nothing else, and
//! clients for it. `benches/sockets.py` runs both, on loopback.
//!
//! `bare_server serve CLIENTS WRITES BYTES` prints its port, and writes to so many clients each tick.
//! `bare_server load CLIENTS WRITES BYTES PORT` reads all that, and has so many clients write.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use mio::{Events, Interest, Poll, Token};

const TICK: Duration = Duration::from_millis(50);
const TICKS: u32 = 2400;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let numbers: Vec<usize> =
        std::env::args().skip(2).map(|it| it.parse()).collect::<Result<_, _>>()?;
    let (role, mut poll) = (std::env::args().nth(1).unwrap_or_default(), Poll::new()?);
    let (sockets, writes, bytes): (io::Result<Vec<_>>, _, _) = match (&*role, &*numbers) {
        ("serve", &[clients, writes, bytes]) => {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            socket2::SockRef::from(&listener).listen(4096)?;
            println!("{}", listener.local_addr()?.port());
            (listener.incoming().take(clients).collect(), writes, bytes)
        }
        ("load", &[clients, writes, bytes, port]) => {
            let addr = (Ipv4Addr::LOCALHOST, u16::try_from(port)?);
            ((0..clients).map(|_| TcpStream::connect(addr)).collect(), writes, bytes)
        }
        _ => {
            return Err("give serve CLIENTS WRITES BYTES, or load CLIENTS WRITES BYTES PORT".into());
        }
    };
    let prepare = |(number, socket): (usize, TcpStream)| {
        socket.set_nodelay(true)?;
        socket.set_nonblocking(true)?;
        let mut socket = mio::net::TcpStream::from_std(socket);
        // Like a soak's bots, the clients try each socket in each tick.
        if role == "serve" {
            poll.registry().register(&mut socket, Token(number), Interest::READABLE)?;
        }
        Ok(socket)
    };
    let sockets: Vec<_> =
        sockets?.into_iter().enumerate().map(prepare).collect::<io::Result<_>>()?;

    let (mut events, mut buffer) = (Events::with_capacity(sockets.len()), [0; 16 << 10]);
    let (start, message, mut turns) = (Instant::now(), vec![0; bytes], sockets.iter().cycle());
    let mut read = |mut socket: &mio::net::TcpStream| match socket.read(&mut buffer) {
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
        _ => Ok(()),
    };
    for tick in 1..=TICKS {
        std::thread::sleep((TICK * tick).saturating_sub(start.elapsed()));
        if role == "serve" {
            poll.poll(&mut events, Some(Duration::ZERO))?;
            for socket in events.iter().map(|event| &sockets[event.token().0]) {
                #[cfg(target_os = "linux")]
                socket2::SockRef::from(socket).set_tcp_quickack(false)?;
                read(socket)?;
            }
        } else {
            sockets.iter().try_for_each(&mut read)?;
        }
        turns.by_ref().take(writes).try_for_each(|mut socket| socket.write_all(&message))?;
    }
    Ok(())
}
