//! What a host tells Agones, and when it is done there. It never waits for the sidecar.

use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use mordant_core::Core;
use mordant_runtime::Config;
use mordant_sim::{RoomKind, Stage, Tick};
use tracing::info;

use super::sidecar::{News, PERIOD, Report, Sidecar};

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";

pub(super) fn is_present() -> bool {
    std::env::var_os(PORT_VARIABLE).is_some()
}

/// Dropping it tells Agones that the host is done, after which the pod may go at any moment.
pub(super) struct Agones {
    reports: Option<SyncSender<Report>>,
    news: Arc<News>,
    thread: Option<JoinHandle<()>>,
    /// `rooms.max` and `host.idle_ms`
    most_rooms: usize,
    patience: Duration,
    due: Instant,
    /// When it last had a player or a room with a code, and the first room's tick then.
    used: Option<(Instant, Tick)>,
    is_abandoned: bool,
    is_idle: bool,
}

impl Agones {
    /// If the environment names a sidecar. The server's `addresses` are set, unless they have been.
    pub(super) fn find(
        config: &Config,
        addresses: Arc<OnceLock<Vec<String>>>,
    ) -> Result<Option<Self>> {
        let Some(port) = std::env::var_os(PORT_VARIABLE) else { return Ok(None) };
        let port: u16 = (port.to_string_lossy().trim().parse())
            .with_context(|| format!("{PORT_VARIABLE} is {port:?}, which is no port"))?;
        let (news, (reports, inbox)) =
            (Arc::new(News { addresses, ..News::default() }), mpsc::sync_channel(1));
        let heard = news.clone();
        Ok(Some(Self {
            reports: Some(reports),
            news,
            thread: Some(thread::spawn(move || Sidecar::new(port).run(&inbox, &heard))),
            most_rooms: config.limits.rooms,
            patience: Duration::from_millis(config.idle_ms),
            due: Instant::now(),
            used: None,
            is_abandoned: false,
            is_idle: false,
        }))
    }

    /// Call it on each tick: nothing is reported but in answer to one.
    pub(super) fn tick(&mut self, core: &Core, is_draining: bool) {
        let Some(sender) = self.reports.as_ref().filter(|_| Instant::now() >= self.due) else {
            return;
        };
        self.due = Instant::now() + PERIOD;
        let (mut players, mut rooms, world) = (0, 0, core.world());
        for room in core.rooms() {
            players += room.world.present_players().filter(|player| player.is_a_person()).count();
            rooms += usize::from(room.kind == RoomKind::Coded);
        }
        // A host that drains has no room to spare.
        let capacity = rooms.max(if is_draining { 0 } else { self.most_rooms });
        _ = sender.try_send(Report {
            players,
            rooms: (self.most_rooms > 0).then_some((rooms, capacity)),
        });

        let (now, rules) = (world.current_tick(), world.settings());
        self.used = (players + rooms > 0).then_some((Instant::now(), now)).or(self.used);
        let empty_ms = |since: Tick| (now.0 - since.0) * 1000 / u64::from(rules.tick_rate);
        self.is_abandoned = !core.has_rooms()
            && world.stage() == Stage::Lobby
            && self.used.is_some_and(|it| empty_ms(it.1) > rules.grace_ms.into());
        // A lasting world that has had players waits for more.
        let is_lasting = self.used.is_some() && self.most_rooms == 0;
        let since = self.news.allocated.get().map(|at| self.used.map_or(*at, |it| it.0.max(*at)));
        let is_idle = players + rooms == 0 && since.is_some_and(|it| it.elapsed() >= self.patience);
        if is_idle && !is_lasting && !std::mem::replace(&mut self.is_idle, true) {
            info!("it is allocated, and has had no player for host.idle_ms");
        }
    }

    /// Whether everyone has left the lobby for good. It is allocated, so nobody else would be sent.
    pub(super) fn is_abandoned(&self) -> bool {
        self.is_abandoned
    }

    /// Whether it is to drain: nobody has come, or its Fleet has been updated or has shrunk.
    pub(super) fn is_unwanted(&self) -> bool {
        self.is_idle || self.news.is_surplus.get().is_some()
    }
}

impl Drop for Agones {
    fn drop(&mut self) {
        self.reports = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}
