//! Answers a browser's requests.

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::IpAddr;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderName};
use hyper::{Method, Request, Response, StatusCode};
use mordant_transport_tcp::Judge;
use percent_encoding::percent_decode_str;

use super::content::Content;
use crate::http::{Body, Caller, Site, respond_with};

/// Nothing but the host's own files and socket.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; connect-src 'self'";

/// It follows [`POLICY`] in a cluster, whose other hosts come and go at any address.
const ANY_SOCKET: &str = " ws: wss:";

/// For a game's own page, whose engine may need anything. A `<meta>` can make it stricter.
const OWN_POLICY: &str = "object-src 'none'; base-uri 'self'";

/// An address may fetch 2 GiB at once, which is a classroom's worth of large art, and then 8 MB a second.
const BURST_BYTES: u64 = 2 << 30;
const BYTES_PER_US: u64 = 8;
const LEAST_BYTES: u64 = 64 << 10;

/// The addresses that are remembered. Past that, all are forgiven.
const ADDRESSES: usize = 10_000;

/// A slower reader is cut off.
const SLOWEST_BYTES_PER_S: u64 = 4096;

pub(super) struct Shared {
    pub(super) content: Arc<Mutex<Arc<Content>>>,
    /// The other sites that may put the page in a frame, each after a space.
    pub(super) framers: String,
    pub(super) is_clustered: bool,
    pub(super) start: Instant,
    /// Until when what each address has fetched counts against it.
    pub(super) spent_us: RefCell<HashMap<IpAddr, u64>>,
}

impl Shared {
    fn may_fetch(&self, ip: IpAddr, bytes: u64) -> bool {
        let (mut all, now_us) =
            (self.spent_us.borrow_mut(), self.start.elapsed().as_micros() as u64);
        if all.len() >= ADDRESSES {
            all.clear();
        }
        let spent_us = all.entry(mordant_core::subscriber(ip)).or_default();
        let is_within = *spent_us <= now_us + BURST_BYTES / BYTES_PER_US;
        if is_within {
            *spent_us = now_us.max(*spent_us) + bytes.max(LEAST_BYTES) / BYTES_PER_US;
        }
        is_within
    }
}

/// One connection.
pub(super) struct Visitor {
    pub(super) shared: Rc<Shared>,
    pub(super) peer: IpAddr,
    pub(super) judge: Judge,
}

fn set(response: &mut Response<Body>, name: HeaderName, value: &str) {
    response.headers_mut().insert(name, value.try_into().expect("it has no control characters"));
}

impl Site for Visitor {
    const CONNECTIONS: usize = 2_048;
    const IS_PUBLIC: bool = true;

    async fn respond(&self, mut request: Request<Incoming>, caller: &Caller) -> Response<Body> {
        let is_read = [Method::GET, Method::HEAD].contains(request.method());
        let (verdict, origin) =
            ((self.judge)(request.headers()), request.headers_mut().remove(header::ORIGIN));
        let is_welcome = verdict.is_ok();
        // A browser never shows why a socket was refused. So the page is loaded, and asks with a POST.
        let verdict =
            if is_read && origin.is_some() { (self.judge)(request.headers()) } else { verdict };
        let answer = match &verdict {
            Err(why) => Err((StatusCode::FORBIDDEN, &**why)),
            Ok(_) if !is_read => Err((StatusCode::METHOD_NOT_ALLOWED, "this takes GET and HEAD")),
            Ok(_) if request.headers().contains_key(header::SEC_WEBSOCKET_KEY) => Err((
                StatusCode::UPGRADE_REQUIRED,
                "a WebSocket needs a new connection, and its Upgrade header",
            )),
            Ok(client) => self.file(&request, client.unwrap_or(self.peer), caller),
        };
        // A proxy could send someone else's WebSocket down this connection.
        let ends = answer.is_err() || verdict != Ok(None);
        let mut response = answer.unwrap_or_else(|(status, why)| {
            respond_with(status, "text/plain; charset=utf-8", format!("{why}\n").into())
        });
        set(&mut response, header::ALLOW, "GET, HEAD");
        set(&mut response, header::VARY, "accept-encoding, origin");
        if is_welcome {
            set(&mut response, header::ACCESS_CONTROL_ALLOW_ORIGIN, "*");
        }
        if ends {
            set(&mut response, header::CONNECTION, "close");
        }
        response
    }
}

impl Visitor {
    fn file(
        &self,
        request: &Request<Incoming>,
        client: IpAddr,
        caller: &Caller,
    ) -> Result<Response<Body>, (StatusCode, &'static str)> {
        let content = self.shared.content.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let file =
            (content.find(&percent_decode_str(request.uri().path()).decode_utf8_lossy())).ok_or(
                (StatusCode::NOT_FOUND, "there is no such file. The game's link ends with a /"),
            )?;
        let has = |name, word: &str| {
            let values =
                request.headers().get_all(name).into_iter().filter_map(|it| it.to_str().ok());
            values.flat_map(|it| it.split(',')).any(|it| it.trim() == word)
        };
        let gzipped = has(header::ACCEPT_ENCODING, "gzip").then(|| file.gzipped()).flatten();
        let (status, body) = match has(header::IF_NONE_MATCH, file.tag()) {
            true => (StatusCode::NOT_MODIFIED, Bytes::new()),
            false => (StatusCode::OK, gzipped.unwrap_or(&file.bytes).clone()),
        };
        if !self.shared.may_fetch(client, body.len() as u64) {
            return Err((
                StatusCode::TOO_MANY_REQUESTS,
                "your address has fetched too much: try again soon",
            ));
        }
        caller.allow(Duration::from_secs(body.len() as u64 / SLOWEST_BYTES_PER_S));
        let mut response = respond_with(status, file.media_type, body);
        let policy = if file.is_own { OWN_POLICY } else { POLICY };
        let sockets = if self.shared.is_clustered && !file.is_own { ANY_SOCKET } else { "" };
        let policy = format!("{policy}{sockets}; frame-ancestors 'self'{}", self.shared.framers);
        let caching =
            if file.is_lasting { "public, max-age=31536000, immutable" } else { "no-cache" };
        set(&mut response, header::CONTENT_SECURITY_POLICY, &policy);
        set(&mut response, header::CACHE_CONTROL, caching);
        set(&mut response, header::ETAG, file.tag());
        if gzipped.is_some() {
            set(&mut response, header::CONTENT_ENCODING, "gzip");
        }
        Ok(response)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_that_has_fetched_too_much_holds_up_no_other() {
        let content =
            Arc::new(Mutex::new(Arc::new(Content::new(&Default::default(), Default::default()))));
        let (framers, is_clustered, spent_us) = Default::default();
        let shared = Shared { content, framers, is_clustered, start: Instant::now(), spent_us };
        let [greedy, other] = [[127, 0, 0, 2], [127, 0, 0, 3]].map(IpAddr::from);
        assert_eq!([(); 3].map(|()| shared.may_fetch(greedy, BURST_BYTES)), [true, true, false]);
        assert!(shared.may_fetch(other, 1));
    }
}
