//! The ports that players come through: TCP, and WebSocket if it is asked for.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use mordant_core::{Door, DoorId};
use mordant_protocol::ShutdownReason;
use mordant_runtime::{Config, Host};
use mordant_store::FileError;
use mordant_transport_tcp::{Identity, TcpTransport};

use crate::site::Site;

/// Ports that are open, and that no host has yet.
pub(super) struct Bound(Vec<(TcpTransport, String)>);

/// Each with its address as a client gives it. There are none while the host is stopped.
#[derive(Default)]
pub(super) struct Ports(Vec<(DoorId, String)>);

impl Bound {
    /// A port that the system has picked is put in `config`, so that it is kept.
    pub(super) fn new(
        config: &mut Config,
        [for_tcp, for_websocket]: [Option<Identity>; 2],
        site: &Site,
    ) -> Result<Self> {
        let (queue_bytes, threads) = (config.limits.send_queue_bytes, config.limits.threads);
        let (proxies, origins) = (config.proxies.clone(), config.sites());
        let bind = |addr: &mut SocketAddr, identity, [plain, secure]: [&str; 2]| {
            let port = TcpTransport::bind(*addr, queue_bytes)
                .with_context(|| format!("cannot listen on {addr}"))?
                .with_threads(threads)
                .with_proxies(&proxies)
                .with_origins(&origins);
            *addr = port.local_addr();
            anyhow::Ok(match identity {
                Some(identity) => (port.with_tls(identity), format!("{secure}{addr}")),
                None => (port, format!("{plain}{addr}")),
            })
        };
        let mut ports = vec![bind(&mut config.listen, for_tcp, ["", "tls://"])?];
        if let Some(addr) = &mut config.websocket {
            let (port, url) = bind(addr, for_websocket, ["ws://", "wss://"])?;
            ports.push((port.with_websocket().with_visits(site.visits()), url));
        }
        Ok(Self(ports))
    }

    pub(super) fn plug(self, host: &mut Host) -> Ports {
        Ports(
            self.0.into_iter().map(|(port, url)| (host.plug(port, Door::default()), url)).collect(),
        )
    }
}

impl Ports {
    /// Their addresses, unless they are closed.
    pub(super) fn addresses(&self) -> Option<String> {
        self.0
            .iter()
            .map(|(_, url)| url.clone())
            .reduce(|first, next| format!("{first} and {next}"))
    }

    pub(super) fn is_websocket_secure(&self) -> bool {
        self.0.iter().any(|(_, url)| url.starts_with("wss:"))
    }

    pub(super) fn close(&mut self, host: &mut Host) -> Result<(), FileError> {
        self.0.drain(..).try_for_each(|(door, _)| host.unplug(door, ShutdownReason::MAINTENANCE))
    }
}
