//! Tells an Agones sidecar how the host is, from a thread of its own.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use mordant_sim::{Stage, Tick, World};
use tracing::{info, warn};
use ureq::Agent;
use ureq::http::{Method, Request, header};

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";

/// The time between reports, and the most that one request may take. Agones wants health every 5 s.
const PERIOD: Duration = Duration::from_secs(1);

/// How long an exiting host keeps trying to say so. Kubernetes waits for 30 s.
const LAST_TRIES: Duration = Duration::from_secs(10);

const COUNTER: &str = "v1beta1/counters/players";

/// Dropping it tells Agones that the host is done, after which the pod may go at any moment.
pub(super) struct Agones {
    players: Option<SyncSender<usize>>,
    thread: Option<JoinHandle<()>>,
    due: Instant,
    /// The tick at which the lobby last had a player.
    visited: Option<Tick>,
    is_abandoned: bool,
}

impl Agones {
    /// If the environment names a sidecar.
    pub(super) fn find() -> Result<Option<Self>> {
        let Some(port) = std::env::var_os(PORT_VARIABLE) else { return Ok(None) };
        let port: u16 = (port.to_string_lossy().trim().parse())
            .with_context(|| format!("{PORT_VARIABLE} is {port:?}, which is no port"))?;
        let config =
            Agent::config_builder().proxy(None).max_redirects(0).timeout_global(Some(PERIOD));
        let sidecar = Sidecar { agent: config.build().into(), port, failing: BTreeSet::new() };
        let (players, ticks) = mpsc::sync_channel(1);
        let thread = Some(thread::spawn(move || sidecar.run(&ticks)));
        Ok(Some(Self {
            players: Some(players),
            thread,
            due: Instant::now(),
            visited: None,
            is_abandoned: false,
        }))
    }

    /// Call it on each tick: nothing is reported but in answer to one.
    pub(super) fn tick(&mut self, world: &World) {
        if let Some(sender) = self.players.as_ref().filter(|_| Instant::now() >= self.due) {
            self.due = Instant::now() + PERIOD;
            let players = world.present_players().filter(|player| player.is_a_person()).count();
            _ = sender.try_send(players);
            let (now, rules) = (world.current_tick(), world.settings());
            self.visited = (players > 0).then_some(now).or(self.visited);
            let empty_ms = |since: Tick| (now.0 - since.0) * 1000 / u64::from(rules.tick_rate);
            self.is_abandoned = world.stage() == Stage::Lobby
                && self.visited.is_some_and(|since| empty_ms(since) > rules.grace_ms.into());
        }
    }

    /// Whether everyone has left the lobby for good. It is allocated, so nobody else would be sent.
    pub(super) fn is_abandoned(&self) -> bool {
        self.is_abandoned
    }
}

impl Drop for Agones {
    fn drop(&mut self) {
        self.players = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Sidecar {
    agent: Agent,
    port: u16,
    /// The paths whose last request failed. Each failure is logged once.
    failing: BTreeSet<&'static str>,
}

impl Sidecar {
    fn run(mut self, ticks: &Receiver<usize>) {
        let (mut is_ready, mut is_allocated, mut published) = (false, false, None);
        let mut has_ticked = false;
        while let Ok(players) = ticks.recv() {
            has_ticked = true;
            self.post("health");
            // Said twice, this would hand an allocated server out again.
            is_ready = is_ready || self.took_ready_unheard() || self.post("ready");
            // A Fleet that shrinks removes servers that are only ready, whoever is in them.
            is_allocated = is_allocated || is_ready && players > 0 && self.post("allocate");
            if published != Some(players) {
                let body = format!(r#"{{"count":"{players}"}}"#);
                published = self.call(Method::PATCH, COUNTER, &body).then_some(players);
            }
        }
        // A host that never started is left for Agones to find unhealthy, with its log.
        let end = Instant::now() + LAST_TRIES;
        while has_ticked && !self.post("shutdown") && Instant::now() < end {
            thread::sleep(PERIOD / 4);
        }
    }

    /// A request whose answer was lost may have been carried out.
    fn took_ready_unheard(&self) -> bool {
        let state = || {
            let url = format!("http://127.0.0.1:{}/gameserver", self.port);
            let text = self.agent.get(url).call().ok()?.body_mut().read_to_string().ok()?;
            let server: serde_json::Value = serde_json::from_str(&text).ok()?;
            Some(server["status"]["state"].as_str()?.to_owned())
        };
        self.failing.contains("ready")
            && matches!(state().as_deref(), Some("RequestReady" | "Ready" | "Allocated"))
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
                let hint = if path == COUNTER && matches!(error, ureq::Error::StatusCode(_)) {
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
