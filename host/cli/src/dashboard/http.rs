//! The dashboard's routes, on a thread of their own.

use std::cell::RefCell;
use std::convert::Infallible;
use std::net::{IpAddr, TcpListener};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use futures_lite::FutureExt;
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{
    ALLOW, CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, X_CONTENT_TYPE_OPTIONS,
};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use smol::{Async, LocalExecutor, Timer};
use smol_hyper::rt::FuturesIo;

use super::board::{ATTENTION, Board};
use super::metrics;
use super::picture::Overview;
use super::stats::Stats;

/// Connections at once, each for one request, and how long one may take. When there are more, the
/// oldest is closed, so that those who say nothing cannot keep a health check out.
const CONNECTIONS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(10);

/// The head of a request.
const HEAD_BYTES: usize = 16 << 10;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; frame-ancestors 'none'";

const TEXT: &str = "text/plain; charset=utf-8";

struct Site {
    board: Board,
    file: Option<PathBuf>,
    is_loopback: bool,
    /// The last picture, and what it is of.
    picture: RefCell<(Weak<Overview>, Bytes)>,
}

pub(super) fn start(
    listener: TcpListener,
    board: Board,
    file: Option<PathBuf>,
) -> std::io::Result<()> {
    let is_loopback = listener.local_addr()?.ip().is_loopback();
    let listener = Async::new(listener)?;
    std::thread::spawn(move || {
        let site = Rc::new(Site { board, file, is_loopback, picture: RefCell::default() });
        let (executor, mut tasks) = (LocalExecutor::new(), Vec::<smol::Task<()>>::new());
        smol::block_on(executor.run(async {
            loop {
                let Ok((socket, _)) = listener.accept().await else {
                    Timer::after(PATIENCE / 100).await;
                    continue;
                };
                tasks.retain(|task| !task.is_finished());
                tasks.drain(..tasks.len().saturating_sub(CONNECTIONS - 1));
                tasks.push(executor.spawn(serve(socket, site.clone())));
            }
        }));
    });
    Ok(())
}

async fn serve(socket: Async<std::net::TcpStream>, site: Rc<Site>) {
    let service = service_fn(|request| {
        let site = site.clone();
        async move { Ok::<_, Infallible>(site.respond(&request).await) }
    });
    let mut server = http1::Builder::new();
    server.keep_alive(false).max_buf_size(HEAD_BYTES).header_read_timeout(None);
    let served = async { _ = server.serve_connection(FuturesIo::new(socket), service).await };
    served.or(async { _ = Timer::after(PATIENCE).await }).await;
}

impl Site {
    async fn respond(&self, request: &Request<Incoming>) -> Response<Full<Bytes>> {
        let (status, kind, body) = match self.route(request).await {
            Ok((kind, body)) => (StatusCode::OK, kind, body),
            Err((status, why)) => (status, TEXT, format!("{why}\n").into()),
        };
        let head = (Response::builder().status(status).header(CONTENT_TYPE, kind))
            .header(ALLOW, "GET, HEAD")
            .header(CACHE_CONTROL, "no-store")
            .header(CONTENT_SECURITY_POLICY, POLICY)
            .header(X_CONTENT_TYPE_OPTIONS, "nosniff");
        head.body(Full::new(body)).expect("the headers are fixed")
    }

    async fn route(
        &self,
        request: &Request<Incoming>,
    ) -> Result<(&'static str, Bytes), (StatusCode, &'static str)> {
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            return Err((StatusCode::METHOD_NOT_ALLOWED, "the dashboard is read-only"));
        }
        // Else any web page could read it, by pointing a name of its own at this machine.
        let is_local = |host: Authority| {
            let host = host.host().trim_matches(['[', ']']);
            host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok()
        };
        let host = request.headers().get(HOST).map(|host| Authority::try_from(host.as_bytes()));
        if self.is_loopback && host.is_some_and(|host| !host.is_ok_and(is_local)) {
            return Err((StatusCode::FORBIDDEN, "on loopback, ask for localhost or an IP address"));
        }
        Ok(match request.uri().path() {
            "/" => ("text/html; charset=utf-8", include_str!("page/index.html").into()),
            "/page.css" => ("text/css", include_str!("page/page.css").into()),
            "/page.js" => ("text/javascript; charset=utf-8", include_str!("page/page.js").into()),
            "/stats" | "/stats.json" => {
                let mut stats = serde_json::json!(self.stats());
                stats["healthy"] = self.board.is_healthy().into();
                ("application/json", stats.to_string().into())
            }
            "/metrics" => (
                "text/plain; version=0.0.4; charset=utf-8",
                metrics::text(&self.stats(), self.board.is_healthy()).into(),
            ),
            "/healthz" if self.board.is_healthy() => (TEXT, "ok\n".into()),
            "/healthz" => return Err((StatusCode::SERVICE_UNAVAILABLE, "ticks have stopped")),
            "/map.png" => ("image/png", self.picture().await),
            _ => return Err((StatusCode::NOT_FOUND, "there is no such page")),
        })
    }

    fn stats(&self) -> Stats {
        let published = self.board.lock().stats.clone();
        let mut stats = Stats::clone(&published);
        stats.file_bytes = self.file.as_ref().and_then(|path| Some(path.metadata().ok()?.len()));
        stats
    }

    /// The first request waits for the next tick.
    async fn picture(&self) -> Bytes {
        self.board.lock().overview_until = Some(Instant::now() + ATTENTION);
        let overview = loop {
            if let Some(overview) = self.board.lock().overview.clone() {
                break overview;
            }
            Timer::after(Duration::from_millis(25)).await;
        };
        let (subject, bytes) = &mut *self.picture.borrow_mut();
        if !subject.ptr_eq(&Arc::downgrade(&overview)) {
            (*subject, *bytes) =
                (Arc::downgrade(&overview), overview.png().unwrap_or_default().into());
        }
        bytes.clone()
    }
}
