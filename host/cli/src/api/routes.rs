//! Which request goes where, once it has passed the checks that all have.

use std::time::Duration;

use futures_lite::FutureExt;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::ORIGIN;
use hyper::{Method, Request, Response, StatusCode};
use smol::Timer;
use smol::lock::Semaphore;

use super::{actions, events, queries};
use crate::admin::handle::Admin;
use crate::http::{Body, Caller, Failure, Guard, Reply, Site, json, segments};

const BODY_BYTES: usize = 64 << 10;

/// So much of a body that is too large is read and dropped, so that its sender gets to read the refusal.
const DRAINED_BYTES: usize = 16 << 20;

/// How long a request may take, which is more than one can wait for events.
const ANSWER_TIME: Duration = Duration::from_secs(events::LONGEST_WAIT_S + 5);

/// Console commands at once. Each has a thread.
const COMMANDS: usize = 8;

pub(super) struct Api {
    admin: Admin,
    guard: Guard,
    console: Semaphore,
}

impl Site for Api {
    const CONNECTIONS: usize = 1_024;

    async fn respond(&self, request: Request<Incoming>, caller: &Caller) -> Response<Body> {
        let too_late = async {
            Timer::after(ANSWER_TIME).await;
            let why = "the host has not answered in time, and may yet do that";
            Err(Failure::new(StatusCode::GATEWAY_TIMEOUT, "unknown_outcome", why))
        };
        json(self.route(request, caller).or(too_late).await)
    }
}

impl Api {
    pub(super) fn new(admin: Admin, guard: Guard) -> Self {
        Self { admin, guard, console: Semaphore::new(COMMANDS) }
    }

    async fn route(&self, request: Request<Incoming>, caller: &Caller) -> Reply {
        let (head, body) = request.into_parts();
        let body = read(body).await;
        if head.headers.contains_key(ORIGIN) {
            let why =
                "the API is for servers: a page that had its key would give it to every visitor";
            return Err(Failure::new(StatusCode::FORBIDDEN, "forbidden", why));
        }
        self.guard.check(&head.headers, caller)?;
        caller.allow(ANSWER_TIME);
        let (admin, body, path) = (&self.admin, &body?, segments(&head.uri)?);
        let (path, key) =
            (Vec::from_iter(path.iter().map(String::as_str)), head.headers.get("idempotency-key"));
        let ["api", path @ ..] = &path[..] else {
            return Err(Failure::not_found("the routes start with /api/"));
        };
        match (&head.method, path) {
            (&Method::POST, ["do", name]) => actions::command(admin, name, body, key).await,
            (&Method::POST, ["console"]) if key.is_some() => {
                Err(Failure::invalid("the console keeps no Idempotency-Key: /api/do does"))
            }
            (&Method::POST, ["console"]) => {
                let _turn = self.console.acquire().await;
                actions::console(admin, body).await
            }
            (&Method::POST, ["players"]) => actions::create(admin, body).await,
            (&Method::POST, ["players", who, verb]) => {
                actions::moderate(admin, who, verb, body).await
            }
            (&Method::DELETE, ["players", who]) => {
                actions::moderate(admin, who, "erase", body).await
            }
            (&Method::GET, ["events"]) => events::read(admin, &head.uri).await,
            (
                &Method::GET,
                ["players" | "rooms" | "leaderboards"] | ["players" | "rooms" | "leaderboards", _],
            ) => {
                let reply = queries::answer(admin, path, &head.uri).await;
                admin.stored().await.ok_or_else(Failure::exiting).and(reply)
            }
            (_, ["do" | "console" | "players" | "events" | "rooms" | "leaderboards", ..]) => {
                let why = format!("there is no {} at that path", head.method);
                Err(Failure::new(StatusCode::METHOD_NOT_ALLOWED, "invalid", why))
            }
            _ => Err(Failure::not_found("there is no such route")),
        }
    }
}

async fn read(mut body: Incoming) -> Result<Vec<u8>, Failure> {
    let (mut bytes, mut size) = (Vec::new(), 0);
    while size <= DRAINED_BYTES
        && let Some(frame) = body.frame().await
    {
        let data = frame.map_err(Failure::invalid)?.into_data().unwrap_or_default();
        size += data.len();
        if size <= BODY_BYTES {
            bytes.extend_from_slice(&data);
        }
    }
    let why = || format!("a body has at most {BODY_BYTES} bytes");
    (size <= BODY_BYTES)
        .then_some(bytes)
        .ok_or_else(|| Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "invalid", why()))
}
