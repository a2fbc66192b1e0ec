//! What `mordant serve` holds while it runs.

use std::time::Instant;

use mordant_runtime::{Bots, Config, Host};

use super::backlog::BacklogLog;
use super::pending::Pending;
use super::ports::Ports;
use crate::cluster::Cluster;
use crate::dashboard::Dashboard;
use crate::http::Certificate;
use crate::site::Site;

/// A host that is to exit once its matches are over.
#[derive(Default)]
pub(super) struct Drain {
    /// When it exits whether they are or not.
    pub(super) end: Option<Instant>,
    /// Since when no room has been in play.
    pub(super) quiet_since: Option<Instant>,
}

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
    pub(super) cluster: Option<Cluster>,
    pub(super) drain: Option<Drain>,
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
            cluster: None,
            drain: None,
        }
    }
}
