//! What `mordant serve` holds while it runs.

use std::time::Instant;

use mordant_runtime::{Bots, Config, Host};

use super::backlog::BacklogLog;
use super::pending::Pending;
use super::ports::Ports;
use crate::dashboard::Dashboard;
use crate::http::Certificate;
use crate::site::Site;

pub(super) struct Server {
    pub(super) host: Host,
    pub(super) bots: Bots,
    pub(super) dashboard: Option<Dashboard>,
    pub(super) ports: Ports,
    pub(super) site: Site,
    pub(super) api_certificate: Certificate,
    pub(super) config: Config,
    pub(super) start: Instant,
    /// When the log last said that the ticks are late.
    pub(super) warned: Option<Instant>,
    pub(super) pending: Pending,
    pub(super) backlog_log: BacklogLog,
}

impl Server {
    pub(super) fn new(
        host: Host,
        bots: Bots,
        dashboard: Option<Dashboard>,
        (ports, site, api_certificate): (Ports, Site, Certificate),
        config: Config,
    ) -> Self {
        let (start, pending) = (Instant::now(), Pending::default());
        Self {
            host,
            bots,
            dashboard,
            ports,
            site,
            api_certificate,
            config,
            start,
            warned: None,
            pending,
            backlog_log: BacklogLog::default(),
        }
    }
}
