//! The dashboard's routes, on a thread of their own.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::body::Incoming;
use hyper::header::{ALLOW, HOST};
use hyper::http::uri::Authority;
use hyper::{Method, Request, Response, StatusCode, Uri};
use mordant_sim::limits::MAP_SIDE;
use smol::lock::Mutex;

use super::board::Board;
use super::metrics;
use super::picture::{Axis, Overview};
use super::stats::Stats;
use crate::admin::handle::Admin;
use crate::api::queries;
use crate::http::{self, Body, Caller, Failure, Guard, Query, json, respond_with, segments};

const TEXT: &str = "text/plain; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The page's files: a path, a type and a text.
const FILES: [(&str, &str, &str); 8] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/page.css", "text/css", include_str!("page/page.css")),
    ("/page.js", SCRIPT, include_str!("page/page.js")),
    ("/chart.js", SCRIPT, include_str!("page/chart.js")),
    ("/dom.js", SCRIPT, include_str!("page/dom.js")),
    ("/host.js", SCRIPT, include_str!("page/host.js")),
    ("/map.js", SCRIPT, include_str!("page/map.js")),
    ("/roster.js", SCRIPT, include_str!("page/roster.js")),
];

/// The tick's thread copies a room for its pictures no more often than this.
const OVERVIEW_TIME: Duration = Duration::from_millis(500);
const PICTURE_PIXELS: u64 = 2048;

/// The rooms that have been copied lately, and when.
type Overviews = Vec<(String, Instant, Overview)>;

pub(super) struct Site {
    pub(super) board: Board,
    pub(super) admin: Admin,
    pub(super) guard: Guard,
    pub(super) file: Option<PathBuf>,
    pub(super) is_loopback: bool,
    /// It is held while a picture is drawn, so that those take one core at most.
    pub(super) overviews: Arc<Mutex<Overviews>>,
}

fn text(status: StatusCode, words: &str) -> Response<Body> {
    respond_with(status, TEXT, format!("{words}\n").into())
}

impl http::Site for Site {
    const CONNECTIONS: usize = 64;

    async fn respond(&self, request: Request<Incoming>, caller: &Caller) -> Response<Body> {
        let mut response = self.route(&request, caller).await.unwrap_or_else(|it| json(Err(it)));
        response.headers_mut().insert(ALLOW, "GET, HEAD".try_into().expect("they are words"));
        response
    }
}

impl Site {
    async fn route(
        &self,
        request: &Request<Incoming>,
        caller: &Caller,
    ) -> Result<Response<Body>, Failure> {
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            return Ok(text(StatusCode::METHOD_NOT_ALLOWED, "the dashboard is read-only"));
        }
        // Else any web page could read it, by pointing a name of its own at this machine.
        let is_local = |host: Authority| {
            let host = host.host().trim_matches(['[', ']']);
            host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok()
        };
        let host = request.headers().get(HOST).map(|host| Authority::try_from(host.as_bytes()));
        if self.is_loopback && host.is_some_and(|host| !host.is_ok_and(is_local)) {
            let why = "on loopback, ask for localhost or an IP address";
            return Ok(text(StatusCode::FORBIDDEN, why));
        }
        let (uri, key) = (request.uri(), self.guard.check(request.headers(), caller));
        let (kind, body) = match uri.path() {
            // A proxy may pass on a key of its own, so a wrong one is no error here.
            "/stats" | "/stats.json" => {
                return Ok(json(Ok(serde_json::json!(self.stats(key.is_ok())))));
            }
            "/metrics" => (
                "text/plain; version=0.0.4; charset=utf-8",
                metrics::text(&self.stats(false)).into(),
            ),
            "/healthz" if self.board.stats().healthy => (TEXT, "ok\n".into()),
            "/healthz" => return Ok(text(StatusCode::SERVICE_UNAVAILABLE, "ticks have stopped")),
            "/map.png" => ("image/png", self.picture("", None).await?.into()),
            "/area.png" => ("image/png", self.area(uri, key).await?.into()),
            path if path.starts_with("/api/") => {
                let path = key.and(segments(uri))?;
                let path = Vec::from_iter(path.iter().skip(1).map(String::as_str));
                return Ok(json(queries::answer(&self.admin, &path, uri).await));
            }
            path => match FILES.iter().find(|it| it.0 == path) {
                Some((_, kind, file)) => (*kind, (*file).into()),
                None => return Ok(text(StatusCode::NOT_FOUND, "there is no such page")),
            },
        };
        Ok(respond_with(StatusCode::OK, kind, body))
    }

    fn stats(&self, has_key: bool) -> Stats {
        let mut stats = self.board.stats();
        stats.file_bytes = self.file.as_ref().and_then(|path| Some(path.metadata().ok()?.len()));
        stats.script.refused = self.admin.refused_reloads();
        if stats.script.refused.iter().any(|it| it.is_current) {
            stats.problems.push("The last script was refused: an older one is live".into());
        }
        if has_key { stats } else { stats.for_anyone() }
    }

    /// Any room but the first needs the key, or its code could be guessed here.
    async fn area(&self, uri: &Uri, key: Result<(), Failure>) -> Result<Vec<u8>, Failure> {
        let query = Query::of(uri, &["room", "x", "y", "width", "height", "across", "up"])?;
        let room = query.text("room").unwrap_or_default();
        key.or_else(|why| room.is_empty().then_some(()).ok_or(why))?;
        let number = |name, range| {
            let missing = || Failure::invalid(format!("{name} is missing"));
            Ok::<_, Failure>(query.number(name, range)?.ok_or_else(missing)? as u32)
        };
        let axis = |[first, tiles, pixels]: [&'static str; 3]| {
            Ok::<_, Failure>(Axis {
                first: number(first, 0..=MAP_SIDE.into())?,
                tiles: number(tiles, 1..=MAP_SIDE.into())?,
                pixels: number(pixels, 1..=PICTURE_PIXELS)?,
            })
        };
        self.picture(room, Some([axis(["x", "width", "across"])?, axis(["y", "height", "up"])?]))
            .await
    }

    async fn picture(&self, room: &str, axes: Option<[Axis; 2]>) -> Result<Vec<u8>, Failure> {
        let mut overviews = self.overviews.lock_arc().await;
        overviews.retain(|it| it.1.elapsed() < OVERVIEW_TIME);
        if !overviews.iter().any(|it| it.0 == room) {
            let name = room.to_owned();
            let taken = self.admin.look(move |core| match &*name {
                "" => Some(Overview::of(core.world())),
                name => core.room(name).map(|it| Overview::of(it.world)),
            });
            let taken = taken.await.ok_or_else(Failure::exiting)?;
            let taken = taken.ok_or_else(|| Failure::not_found("there is no such room"))?;
            overviews.push((room.into(), Instant::now(), taken));
        }
        let place = overviews.iter().position(|it| it.0 == room).expect("it has been taken");
        let draw = move || {
            let overview = &overviews[place].2;
            overview.png(axes.unwrap_or(overview.whole()))
        };
        smol::unblock(draw).await.map_err(Failure::invalid)
    }
}
