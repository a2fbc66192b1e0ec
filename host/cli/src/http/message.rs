//! The parts of requests and responses.

use std::ops::RangeInclusive;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, RETRY_AFTER,
    WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS,
};
use hyper::{Response, StatusCode, Uri};
use mordant_sim::{CallError, CallErrorKind};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

pub(crate) type Body = Full<Bytes>;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; form-action 'none'; frame-ancestors 'none'";

pub(crate) type Reply = Result<Value, Failure>;

/// Why a request was not carried out.
pub(crate) struct Failure {
    status: StatusCode,
    body: Value,
}

impl Failure {
    /// The `code` is for programs, and the reason for people.
    pub(crate) fn new(status: StatusCode, code: &str, why: impl ToString) -> Self {
        Self { status, body: json!({"error": why.to_string(), "code": code}) }
    }

    pub(crate) fn invalid(why: impl ToString) -> Self {
        CallErrorKind::Invalid.because(why).into()
    }

    pub(crate) fn not_found(why: impl ToString) -> Self {
        CallErrorKind::NotFound.because(why).into()
    }

    pub(crate) fn exiting() -> Self {
        let why = "the host is exiting, and may or may not have done that";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unknown_outcome", why)
    }

    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.body[key] = value.into();
        self
    }
}

impl From<CallError> for Failure {
    fn from(CallError { kind, message, trace }: CallError) -> Self {
        let status = match kind {
            CallErrorKind::Refused | CallErrorKind::KeyReused => StatusCode::UNPROCESSABLE_ENTITY,
            CallErrorKind::ScriptFailed => StatusCode::INTERNAL_SERVER_ERROR,
            CallErrorKind::NotFound => StatusCode::NOT_FOUND,
            CallErrorKind::Invalid => StatusCode::BAD_REQUEST,
            CallErrorKind::Taken => StatusCode::CONFLICT,
            CallErrorKind::Busy => StatusCode::SERVICE_UNAVAILABLE,
        };
        let failure = Self { status, body: json!({"error": message, "code": kind}) };
        trace.into_iter().fold(failure, |it, trace| it.with("trace", trace))
    }
}

pub(crate) fn respond_with(status: StatusCode, kind: &str, body: Bytes) -> Response<Body> {
    let head = (Response::builder().status(status).header(CONTENT_TYPE, kind))
        .header(CACHE_CONTROL, "no-store")
        .header(CONTENT_SECURITY_POLICY, POLICY)
        .header(REFERRER_POLICY, "no-referrer")
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff");
    let head = match status {
        StatusCode::UNAUTHORIZED => head.header(WWW_AUTHENTICATE, "Bearer"),
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
            head.header(RETRY_AFTER, "1")
        }
        _ => head,
    };
    head.body(Full::new(body)).expect("the headers are fixed")
}

pub(crate) fn json(reply: Reply) -> Response<Body> {
    let (status, body) = reply.map_or_else(|it| (it.status, it.body), |it| (StatusCode::OK, it));
    respond_with(status, "application/json", format!("{body}\n").into())
}

fn decode(text: &str) -> Result<String, Failure> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.map(Into::into).map_err(|_| Failure::invalid("the URL is not UTF-8"))
}

/// The parts of a path, decoded.
pub(crate) fn segments(uri: &Uri) -> Result<Vec<String>, Failure> {
    uri.path().split('/').filter(|it| !it.is_empty()).map(decode).collect()
}

/// What follows the `?`.
pub(crate) struct Query(Vec<(String, String)>);

impl Query {
    /// A name that is not among those `known` is refused, as it is most likely a slip.
    pub(crate) fn of(uri: &Uri, known: &[&str]) -> Result<Self, Failure> {
        let pair = |text: &str| {
            let text = text.replace('+', " ");
            let (name, value) = text.split_once('=').unwrap_or((&text, ""));
            match known.contains(&name) {
                true => Ok((name.to_owned(), decode(value)?)),
                false => Err(Failure::invalid(format!(
                    "the query may have {known:?}, and has something else"
                ))),
            }
        };
        let pairs = uri.query().unwrap_or_default().split('&').filter(|it| !it.is_empty());
        pairs.map(pair).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|it| it.0 == name).map(|it| &*it.1)
    }

    pub(crate) fn number(
        &self,
        name: &str,
        range: RangeInclusive<u64>,
    ) -> Result<Option<u64>, Failure> {
        let bad = || {
            Failure::invalid(format!(
                "{name} is a whole number from {} to {}",
                range.start(),
                range.end()
            ))
        };
        let read =
            |text: &str| text.trim().parse().ok().filter(|it| range.contains(it)).ok_or_else(bad);
        self.text(name).map(read).transpose()
    }

    /// How many rows are wanted.
    pub(crate) fn limit(&self) -> Result<usize, Failure> {
        Ok(self.number("limit", 1..=1_000)?.unwrap_or(100) as usize)
    }
}
