//! Accepts connections, and bounds their number and their time.

use std::cell::Cell;
use std::convert::Infallible;
use std::net::{IpAddr, TcpListener, TcpStream};
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_lite::{AsyncRead, AsyncWrite, FutureExt};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use mordant_transport_tcp::Identity;
use smol::{Async, LocalExecutor, Timer};
use smol_hyper::rt::FuturesIo;

use super::message::Body;

/// How long a client gets to send a request or to read a response.
const PATIENCE: Duration = Duration::from_secs(10);

/// The head of a request.
const HEAD_BYTES: usize = 16 << 10;

pub(crate) trait Site: 'static {
    /// Connections at once. When there are more, the oldest that has not given the key is closed, so that
    /// those who say nothing keep nobody out.
    const CONNECTIONS: usize;

    async fn respond(&self, request: Request<Incoming>, caller: &Caller) -> Response<Body>;
}

/// The other end of a connection.
pub(crate) struct Caller {
    pub(super) ip: IpAddr,
    /// Only then is the connection kept for another request.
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

pub(crate) fn start<S: Site + Send>(
    listener: TcpListener,
    certificate: Certificate,
    site: S,
) -> std::io::Result<()> {
    // Else a burst of connections overflows the usual 128.
    socket2::SockRef::from(&listener).listen(S::CONNECTIONS as i32)?;
    let listener = Async::new(listener)?;
    std::thread::spawn(move || {
        let (site, executor) = (Rc::new(site), LocalExecutor::new());
        let mut open = Vec::<(Rc<Caller>, smol::Task<()>)>::new();
        smol::block_on(executor.run(async {
            loop {
                let Ok((socket, addr)) = listener.accept().await else {
                    Timer::after(PATIENCE / 100).await;
                    continue;
                };
                open.retain(|(_, task)| !task.is_finished());
                if open.len() >= S::CONNECTIONS {
                    let stranger = open.iter().position(|it| !it.0.has_key.get());
                    drop(open.remove(stranger.unwrap_or(0)));
                }
                let deadline = Cell::new(Instant::now() + PATIENCE);
                let caller = Rc::new(Caller { ip: addr.ip(), has_key: false.into(), deadline });
                let served = serve(socket, certificate.get(), site.clone(), caller.clone());
                open.push((caller, executor.spawn(served)));
                futures_lite::future::yield_now().await;
            }
        }));
    });
    Ok(())
}

async fn serve(
    socket: Async<TcpStream>,
    identity: Option<Identity>,
    site: Rc<impl Site>,
    caller: Rc<Caller>,
) {
    _ = socket.get_ref().set_nodelay(true);
    let served = async {
        let Some(identity) = identity else { return converse(socket, &*site, &caller).await };
        if let Ok(stream) = identity.acceptor().accept(socket).await {
            converse(stream, &*site, &caller).await;
        }
    };
    let overdue = async {
        while Instant::now() < caller.deadline.get() {
            Timer::at(caller.deadline.get().min(Instant::now() + PATIENCE)).await;
        }
    };
    served.or(overdue).await;
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, site: &impl Site, caller: &Caller) {
    let service = service_fn(|request| async move {
        let mut response = site.respond(request, caller).await;
        match caller.has_key.get() {
            true => caller.allow(Duration::ZERO),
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
