//! Accepts connections, and bounds their number and their time.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{IpAddr, TcpListener};
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_lite::{AsyncRead, AsyncWrite, FutureExt};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use mordant_core::subscriber;
use mordant_transport_tcp::Identity;
use smol::{Async, LocalExecutor, Timer};
use smol_hyper::rt::FuturesIo;

use super::message::Body;

/// How long a client gets to send a request or to read a response.
const PATIENCE: Duration = Duration::from_secs(10);

/// The head of a request.
const HEAD_BYTES: usize = 16 << 10;

pub(crate) trait Site: 'static {
    /// Connections at once.
    const CONNECTIONS: usize;

    /// Whether a connection is kept for another request though it has given no key.
    const IS_PUBLIC: bool = false;

    async fn respond(&self, request: Request<Incoming>, caller: &Caller) -> Response<Body>;
}

/// The other end of a connection.
pub(crate) struct Caller {
    pub(super) ip: IpAddr,
    pub(super) has_key: Cell<bool>,
    deadline: Cell<Instant>,
}

impl Caller {
    /// Keeps the connection for so long, and then for the usual time.
    pub(crate) fn allow(&self, time: Duration) {
        self.deadline.set(Instant::now() + time + PATIENCE);
    }
}

/// What a port shows, if it speaks TLS. It can be replaced while the port is open.
#[derive(Clone, Default)]
pub(crate) struct Certificate(Arc<Mutex<Option<Identity>>>);

impl Certificate {
    pub(crate) fn set(&self, identity: Option<Identity>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = identity;
    }

    pub(crate) fn get(&self) -> Option<Identity> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// A server's connections.
pub(crate) struct Pool<'a> {
    executor: &'a LocalExecutor<'static>,
    most: usize,
    open: Vec<(Rc<Caller>, smol::Task<()>)>,
}

impl Pool<'_> {
    /// Runs `accept`, and up to so many connections that it adds, on this thread.
    pub(crate) fn run(most: usize, accept: impl AsyncFnOnce(Pool<'_>)) {
        let executor = &LocalExecutor::new();
        smol::block_on(executor.run(accept(Pool { executor, most, open: Vec::new() })));
    }

    /// When it is full, one that has not given the key is closed: the oldest from the address that has
    /// most. So those who say nothing keep nobody out.
    pub(crate) async fn add(&mut self, ip: IpAddr, serve: impl AsyncFnOnce(&Caller) + 'static) {
        self.open.retain(|(_, task)| !task.is_finished());
        if self.open.len() >= self.most {
            let mut strangers = HashMap::<IpAddr, (usize, Reverse<usize>)>::new();
            for (at, (it, _)) in self.open.iter().enumerate().filter(|it| !it.1.0.has_key.get()) {
                strangers.entry(subscriber(it.ip)).or_insert((0, Reverse(at))).0 += 1;
            }
            drop(self.open.remove(strangers.into_values().max().map_or(0, |it| it.1.0)));
        }
        let deadline = Cell::new(Instant::now() + PATIENCE);
        let caller = Rc::new(Caller { ip, has_key: false.into(), deadline });
        let own = caller.clone();
        let task = self.executor.spawn(async move {
            let overdue = async {
                while Instant::now() < own.deadline.get() {
                    Timer::at(own.deadline.get().min(Instant::now() + PATIENCE)).await;
                }
            };
            serve(&own).or(overdue).await;
        });
        self.open.push((caller, task));
        futures_lite::future::yield_now().await;
    }
}

pub(crate) fn start<S: Site + Send>(
    listener: TcpListener,
    certificate: Certificate,
    site: S,
) -> std::io::Result<()> {
    // Else a burst of connections overflows the usual 128.
    socket2::SockRef::from(&listener).listen(S::CONNECTIONS as i32)?;
    let listener = Async::new(listener)?;
    std::thread::spawn(move || {
        let site = Rc::new(site);
        Pool::run(S::CONNECTIONS, async |mut pool| {
            loop {
                let Ok((socket, addr)) = listener.accept().await else {
                    Timer::after(PATIENCE / 100).await;
                    continue;
                };
                _ = socket.get_ref().set_nodelay(true);
                let (identity, site) = (certificate.get(), site.clone());
                let serve = async move |caller: &Caller| match identity {
                    None => converse(socket, &*site, caller).await,
                    Some(identity) => {
                        if let Ok(stream) = identity.acceptor().accept(socket).await {
                            converse(stream, &*site, caller).await;
                        }
                    }
                };
                pool.add(addr.ip(), serve).await;
            }
        });
    });
    Ok(())
}

pub(crate) async fn converse<S: Site>(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    site: &S,
    caller: &Caller,
) {
    let service = service_fn(|request| async move {
        let mut response = site.respond(request, caller).await;
        match caller.has_key.get() {
            true => caller.allow(Duration::ZERO),
            false if S::IS_PUBLIC => {}
            false => {
                _ = response
                    .headers_mut()
                    .insert("connection", "close".try_into().expect("it is a word"))
            }
        }
        Ok::<_, Infallible>(response)
    });
    let mut server = http1::Builder::new();
    server.max_buf_size(HEAD_BYTES).header_read_timeout(None);
    _ = server.serve_connection(FuturesIo::new(stream), service).await;
}
