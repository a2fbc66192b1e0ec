//! The connection, kept alive by a thread of its own, so that a stalled window does not stall it.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use mordant_client::{Client, Ending, Status};
use mordant_protocol::{Hello, Link, RefusalCode, Token};

use super::tokens::Keyring;

/// A quarter of a frame.
const POLL: Duration = Duration::from_millis(4);

/// The time between tries at a server that is not there yet.
const PAUSE: Duration = Duration::from_secs(1);

/// Makes a connection, to where a cluster has redirected if it has. It may take seconds.
pub(crate) type Dial = Box<dyn Fn(&[String]) -> io::Result<Box<dyn Link + Send>> + Send>;

pub(crate) struct Line {
    pub(crate) client: Client,
    link: Option<Box<dyn Link + Send>>,
    /// Why the last try to connect failed.
    pub(crate) dial_error: Option<String>,
    /// The last time that a replica fell out of step.
    pub(crate) desync: Option<String>,
    pub(crate) is_replica: bool,
}

impl Line {
    fn exchange(&mut self) {
        if let Some(link) = &mut self.link {
            self.client.receive(link);
            self.client.send(link);
        }
        self.link.take_if(|_| matches!(self.client.status(), Status::Ended(_)));
    }
}

#[derive(Clone)]
pub(crate) struct Connection(Arc<Mutex<Line>>);

impl Connection {
    /// Starts to connect. It tries each token that it has, and then asks for a new player.
    pub(crate) fn open(dial: Dial, hello: Hello, keyring: Keyring) -> Self {
        let untried = keyring.tokens().iter().rev().copied().chain(hello.token).collect();
        let is_replica = hello.lockstep.is_some();
        let mut keeper = Keeper {
            dial,
            hello,
            keyring,
            untried,
            start: Instant::now(),
            next_dial: Some(Instant::now()),
        };
        let line = Line {
            client: keeper.next_client(),
            link: None,
            dial_error: None,
            desync: None,
            is_replica,
        };
        let connection = Self(Arc::new(Mutex::new(line)));
        let shared = Arc::downgrade(&connection.0);
        thread::spawn(move || {
            while shared.upgrade().map(|line| keeper.tend(&Self(line))).is_some() {
                thread::sleep(POLL);
            }
        });
        connection
    }

    fn lock(&self) -> MutexGuard<'_, Line> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Brings the client up to date, lends it, and sends what it then has to say. Do not draw or
    /// wait in `use_line`.
    pub(crate) fn with<T>(&self, use_line: impl FnOnce(&mut Line) -> T) -> T {
        let line = &mut *self.lock();
        line.exchange();
        let result = use_line(line);
        line.link.iter_mut().for_each(|link| line.client.send(link));
        result
    }
}

struct Keeper {
    dial: Dial,
    hello: Hello,
    keyring: Keyring,
    /// The likeliest is last.
    untried: Vec<Token>,
    start: Instant,
    next_dial: Option<Instant>,
}

impl Keeper {
    fn next_client(&mut self) -> Client {
        self.hello.token = self.untried.pop();
        Client::greeting(self.hello.clone())
    }

    fn tend(&mut self, connection: &Connection) {
        if self.next_dial.take_if(|due| *due <= Instant::now()).is_some() {
            let redirect = connection.lock().client.redirect().to_vec();
            let dialled = (self.dial)(&redirect);
            let line = &mut *connection.lock();
            line.dial_error = dialled.as_ref().err().map(ToString::to_string);
            match dialled {
                Ok(link) => line.link = Some(link),
                Err(_) if line.client.is_reconnecting() => line.client.handle_closed(),
                // A host takes a failed handshake as an offence.
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    self.next_dial = Some(Instant::now() + 5 * PAUSE)
                }
                Err(_) => self.next_dial = Some(Instant::now() + PAUSE),
            }
        }
        if self.next_dial.is_some() {
            return;
        }
        let (token, desync) = connection.with(|line| {
            let is_stale = line.client.token().is_some()
                && matches!(
                    line.client.status(),
                    Status::Ended(Ending::Refused(RefusalCode::TOKEN, _))
                );
            if is_stale {
                line.client = self.next_client();
            }
            // The handshake's claim makes it safe to ask again.
            if *line.client.status() == Status::Ended(Ending::Lost)
                && !line.client.is_reconnecting()
            {
                (line.client, line.link) = (Client::greeting(self.hello.clone()), None);
                line.dial_error = Some("it did not answer the handshake".into());
                self.next_dial = Some(Instant::now() + PAUSE);
            }
            if is_stale || line.client.poll_redial(self.start.elapsed().as_millis() as u64) {
                (line.link, self.next_dial) = (None, Some(Instant::now()));
            }
            let is_playing = *line.client.status() == Status::Playing;
            let desync = line.client.poll_desync().inspect(|it| line.desync = Some(it.to_string()));
            (line.client.token().filter(|_| is_playing), desync)
        });
        if let Some(Err(error)) = token.map(|token| self.keyring.remember(token)) {
            eprintln!("cannot store your token, so this name will be lost when you quit: {error}");
        }
        if let Some(desync) = desync {
            match mordant_runtime::save_desync(&desync, Path::new("")) {
                Ok(path) => eprintln!("{desync}; see {}", path.display()),
                Err(error) => eprintln!("{desync}; cannot save it: {error}"),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpListener;

    use mordant_protocol::Version;
    use mordant_transport_tcp::TcpLink;

    use super::*;

    #[test]
    fn a_ping_is_answered_while_the_window_does_nothing() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let addr = listener.local_addr().unwrap();
        let opening = thread::spawn(move || {
            Connection::open(
                Box::new(move |_| Ok(Box::new(TcpLink::connect(addr)?))),
                Hello::new(Version::Two, ""),
                Keyring::default(),
            )
        });
        let (mut server, _) = listener.accept().unwrap();
        server.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        server.read_exact(&mut [0; 12]).unwrap();
        server.write_all(&[&[0x11, 0x68, 0, 20, 0x80][..], &[1; 19]].concat()).unwrap();
        let _untouched = opening.join().unwrap();

        server.write_all(&[0x11, 0x68, 0, 5, 0xF8, 1, 2, 3, 4]).unwrap();
        let mut heard = Vec::new();
        while !heard.ends_with(&[0x11, 0x68, 0, 5, 0xF9, 1, 2, 3, 4]) {
            let mut byte = [0];
            server.read_exact(&mut byte).unwrap();
            heard.extend(byte);
            assert!(heard.len() < 100, "no pong: {heard:?}");
        }
    }
}
