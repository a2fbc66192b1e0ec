//! The dashboard's routes, on a thread of their own.

use std::cell::RefCell;
use std::net::{IpAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use hyper::body::{Bytes, Incoming};
use hyper::header::{ALLOW, HOST};
use hyper::http::uri::Authority;
use hyper::{Method, Request, Response, StatusCode};
use smol::Timer;

use super::board::{ATTENTION, Board};
use super::metrics;
use super::picture::Overview;
use super::stats::Stats;
use crate::http::{self, Body, Caller, Certificate, respond_with};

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
    http::start(
        listener,
        Certificate::default(),
        Site { board, file, is_loopback, picture: RefCell::default() },
    )
}

impl http::Site for Site {
    const CONNECTIONS: usize = 64;

    async fn respond(&self, request: Request<Incoming>, _: &Caller) -> Response<Body> {
        let mut response = match self.route(&request).await {
            Ok((kind, body)) => respond_with(StatusCode::OK, kind, body),
            Err((status, why)) => respond_with(status, TEXT, format!("{why}\n").into()),
        };
        response.headers_mut().insert(ALLOW, "GET, HEAD".try_into().expect("they are words"));
        response
    }
}

impl Site {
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
