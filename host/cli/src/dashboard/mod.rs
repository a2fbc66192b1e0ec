//! The dashboard. The tick's thread puts figures on a board once a second, and another thread serves
//! what is there. Neither holds its lock for longer than it takes to copy a pointer.

mod http;
mod metrics;
mod picture;
mod stats;

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use mordant_runtime::Host;
use mordant_sim::Tick;
use tracing::info;

use self::picture::Survey;
use self::stats::{Meter, Stats};

/// The map is copied only while somebody has asked for it this lately.
const ATTENTION: Duration = Duration::from_secs(10);

/// A host is unhealthy when it has run no tick for this long. The slowest rate is one a second.
const STALL: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
struct Posted {
    stats: Arc<Stats>,
    survey: Option<Arc<Survey>>,
    surveys_until: Option<Instant>,
    last_tick: Option<Instant>,
}

#[derive(Clone, Default)]
pub(crate) struct Board(Arc<Mutex<Posted>>);

impl Board {
    fn lock(&self) -> MutexGuard<'_, Posted> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_healthy(&self) -> bool {
        self.lock().last_tick.is_some_and(|last| last.elapsed() < STALL)
    }
}

pub(crate) struct Dashboard {
    board: Board,
    meter: Meter,
    tick: Option<Tick>,
}

impl Dashboard {
    pub(crate) fn open(listener: TcpListener, file: Option<PathBuf>) -> Result<Self> {
        let (board, addr) = (Board::default(), listener.local_addr()?);
        http::start(listener, board.clone(), file)?;
        info!("dashboard at http://{addr}/");
        Ok(Self { board, meter: Meter::new(), tick: None })
    }

    pub(crate) fn add_bots_time(&mut self, time: Duration) {
        self.meter.bots_time += time;
    }

    /// Call it before each tick, when the last one's frames have left.
    pub(crate) fn watch(&mut self, host: &mut Host) {
        let (tick, now) = (host.world().current_tick(), Instant::now());
        let has_run = self.tick.replace(tick).is_some_and(|last| last != tick);
        if has_run {
            self.meter.add_tick(host.last_tick());
        }
        // A match that waits for a player does so on purpose, and not for long.
        if has_run || host.waiting_for().is_some() {
            self.board.lock().last_tick = Some(now);
        }
        let (stats, posted) = (self.meter.poll(host, now), self.board.lock().clone());
        let is_watched = posted.surveys_until.is_some_and(|until| now < until);
        if stats.is_some() || is_watched && posted.survey.is_none() {
            let survey = is_watched.then(|| Survey::of(host.world()).into());
            let mut board = self.board.lock();
            (board.stats, board.survey) = (stats.map_or(posted.stats, Arc::new), survey);
        }
    }
}
