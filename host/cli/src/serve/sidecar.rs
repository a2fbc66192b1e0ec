//! The thread that talks to an Agones sidecar.

use std::collections::BTreeSet;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tracing::{info, warn};
use ureq::Agent;
use ureq::http::{Method, Request, header};

/// The time between reports, and the most that one request may take. Agones wants health every 5 s.
pub(super) const PERIOD: Duration = Duration::from_secs(1);

/// How long an exiting host keeps trying to say so. Kubernetes waits for 30 s.
const LAST_TRIES: Duration = Duration::from_secs(10);

/// A Fleet's `allocationOverflow` gives it to the servers that it would be rid of.
const DRAIN_LABEL: &str = "mordant/drain";

/// What a host has, once a second.
pub(super) struct Report {
    pub(super) players: usize,
    /// If players may open rooms: how many they have, and how many they could have.
    pub(super) rooms: Option<(usize, usize)>,
}

/// What Agones says of this server.
#[derive(Default)]
pub(super) struct News {
    /// When it was first seen to be allocated.
    pub(super) allocated: OnceLock<Instant>,
    pub(super) is_surplus: OnceLock<()>,
    /// Where clients reach it.
    pub(super) addresses: Arc<OnceLock<Vec<String>>>,
}

pub(super) struct Sidecar {
    agent: Agent,
    port: u16,
    /// The paths whose last request failed. Each failure is logged once.
    failing: BTreeSet<&'static str>,
}

impl Sidecar {
    pub(super) fn new(port: u16) -> Self {
        let config =
            Agent::config_builder().proxy(None).max_redirects(0).timeout_global(Some(PERIOD));
        Self { agent: config.build().into(), port, failing: BTreeSet::new() }
    }

    pub(super) fn run(mut self, reports: &Receiver<Report>, news: &News) {
        let (mut is_ready, mut is_allocated, mut has_ticked) = (false, false, false);
        let mut published = [None, None];
        while let Ok(Report { players, rooms }) = reports.recv() {
            has_ticked = true;
            self.post("health");
            let state = self.read_server(news).unwrap_or_default();
            // Said twice, this would hand an allocated server out again. A request whose answer was lost may
            // have been carried out.
            let is_past = matches!(&*state, "RequestReady" | "Ready" | "Allocated");
            is_ready = is_ready || is_past && self.failing.contains("ready") || self.post("ready");
            // A Fleet that shrinks removes servers that are only ready, whoever is in them.
            let is_used = players > 0 || rooms.is_some_and(|it| it.0 > 0);
            is_allocated = is_allocated || is_ready && is_used && self.post("allocate");
            if is_allocated || state == "Allocated" {
                news.allocated.get_or_init(Instant::now);
            }
            let rooms =
                rooms.map(|it| json!({"count": it.0.to_string(), "capacity": it.1.to_string()}));
            let counters = [
                ("v1beta1/counters/players", Some(json!({"count": players.to_string()}))),
                ("v1beta1/counters/rooms", rooms),
            ];
            for ((path, body), last) in counters.into_iter().zip(&mut published) {
                if let Some(body) = body.filter(|it| last.as_ref() != Some(it)) {
                    *last = self.call(Method::PATCH, path, &body.to_string()).then_some(body);
                }
            }
        }
        // A host that never started is left for Agones to find unhealthy, with its log.
        let end = Instant::now() + LAST_TRIES;
        while has_ticked && !self.post("shutdown") && Instant::now() < end {
            thread::sleep(PERIOD / 4);
        }
    }

    /// Notes what is new of the GameServer, and gives its state.
    fn read_server(&self, news: &News) -> Option<String> {
        let url = format!("http://127.0.0.1:{}/gameserver", self.port);
        let text = self.agent.get(url).call().ok()?.body_mut().read_to_string().ok()?;
        let server: Value = serde_json::from_str(&text).ok()?;
        if server["object_meta"]["labels"][DRAIN_LABEL] == "true" {
            _ = news.is_surplus.set(());
        }
        let status = &server["status"];
        let host = status["address"].as_str().filter(|it| !it.is_empty());
        let address = |port: &Value| {
            let scheme = if port["name"] == "websocket" { "ws://" } else { "" };
            let host =
                host.map(|it| if it.contains(':') { format!("[{it}]") } else { it.into() })?;
            Some(format!("{scheme}{host}:{}", port["port"].as_u64()?))
        };
        let addresses =
            Vec::from_iter(status["ports"].as_array().into_iter().flatten().filter_map(address));
        if !addresses.is_empty() {
            _ = news.addresses.set(addresses);
        }
        Some(status["state"].as_str()?.to_owned())
    }

    fn post(&mut self, path: &'static str) -> bool {
        let is_done = self.call(Method::POST, path, "{}");
        if is_done && path != "health" {
            info!("told Agones: {path}");
        }
        is_done
    }

    fn call(&mut self, method: Method, path: &'static str, body: &str) -> bool {
        let request =
            Request::builder().method(method).uri(format!("http://127.0.0.1:{}/{path}", self.port));
        let request = request.header(header::CONTENT_TYPE, "application/json").body(body);
        match self.agent.run(request.expect("it is well formed")) {
            Ok(_) => _ = self.failing.remove(path),
            Err(error) if self.failing.insert(path) => {
                let hint =
                    if path.starts_with("v1beta1") && matches!(error, ureq::Error::StatusCode(_)) {
                        " (the Fleet must declare this counter, with room)"
                    } else {
                        ""
                    };
                warn!(
                    "the Agones sidecar did not take /{path}, so it is tried again: {error}{hint}"
                );
            }
            Err(_) => {}
        }
        !self.failing.contains(path)
    }
}
