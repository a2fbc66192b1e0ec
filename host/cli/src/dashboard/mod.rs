//! The dashboard. The tick's thread puts figures on a board once a second, and another thread serves
//! what is there. Neither holds its lock for longer than it takes to copy a pointer. Players, rooms and
//! maps are asked for between two ticks, as the API's are.

mod board;
mod health;
mod http;
mod metrics;
mod picture;
mod script;
mod stats;

use std::net::TcpListener;
use std::time::Duration;

use anyhow::{Result, anyhow};
use mordant_core::{HostTick, Secret};
use mordant_runtime::{Config, Host};
use tracing::info;

use self::board::Board;
pub(crate) use self::health::Availability;
use self::http::Site;
use self::stats::Meter;
use crate::admin::handle::Admin;
use crate::http::{Certificate, Guard};

/// Requests with the key in a second, from all pages together.
const PER_SECOND: u64 = 500;

pub(crate) struct Dashboard {
    board: Board,
    meter: Meter,
    tick: Option<HostTick>,
}

impl Dashboard {
    pub(crate) fn open(listener: TcpListener, config: &Config, admin: Admin) -> Result<Self> {
        let (board, addr, mut random) = (Board::new(), listener.local_addr()?, [0; 16]);
        getrandom::fill(&mut random).map_err(|why| anyhow!("cannot make a key: {why}"))?;
        // It opens this dashboard alone, and only until the host exits.
        let (is_loopback, own) = (addr.ip().is_loopback(), u128::from_le_bytes(random));
        let own = is_loopback.then(|| format!("{own:032x}"));
        let keys = config.api_key.into_iter().chain(own.as_deref().map(Secret::new)).collect();
        let site = Site {
            board: board.clone(),
            admin,
            guard: Guard::new(keys, PER_SECOND),
            file: config.world_file.clone(),
            is_loopback,
            overviews: Default::default(),
        };
        crate::http::start(listener, Certificate::default(), site)?;
        info!("dashboard at http://{addr}/");
        own.inspect(|key| info!("with players' data, chat and codes: http://{addr}/#key={key}"));
        Ok(Self { board, meter: Meter::default(), tick: None })
    }

    pub(crate) fn add_bots_time(&mut self, time: Duration) {
        self.meter.bots_time += time;
    }

    /// Call it before each tick, when the last one's frames have left.
    pub(crate) fn watch(&mut self, host: &mut Host, availability: Availability) {
        let (tick, now) = (host.core().host_tick(), self.board.start.elapsed());
        let has_run = self.tick.replace(tick).is_some_and(|last| last != tick);
        if has_run {
            self.meter.add_tick(host.last_tick(), host);
        }
        // A match that waits for a player does so on purpose, and not for long.
        if has_run || host.waiting_for().is_some() {
            let last = self.board.lock().last_tick.replace(now);
            self.meter.add_gap(last.unwrap_or(now), now, host);
        }
        if let Some(mut stats) = self.meter.poll(host, now) {
            stats.problems = health::problems(&stats, host, availability);
            self.board.lock().stats = stats.into();
        }
    }
}
