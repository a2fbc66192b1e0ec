//! The dashboard. The tick's thread puts figures on a board once a second, and another thread serves
//! what is there. Neither holds its lock for longer than it takes to copy a pointer.

mod board;
mod http;
mod metrics;
mod picture;
mod stats;

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use mordant_runtime::Host;
use mordant_sim::Tick;
use tracing::info;

use self::board::Board;
use self::picture::Overview;
use self::stats::Meter;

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
        let (stats, published) = (self.meter.poll(host, now), self.board.lock().clone());
        let is_watched = published.overview_until.is_some_and(|until| now < until);
        if stats.is_some() || is_watched && published.overview.is_none() {
            let overview = is_watched.then(|| Overview::of(host.world()).into());
            let mut board = self.board.lock();
            (board.stats, board.overview) = (stats.map_or(published.stats, Arc::new), overview);
        }
    }
}
