//! The HTTP API, on `host.api`. A request is read and answered on its thread, and only the work that
//! needs the host is done between two ticks.

mod actions;
mod events;
pub(crate) mod queries;
mod routes;

use std::net::TcpListener;

use anyhow::{Context, Result};
use tracing::{info, warn};

use self::routes::Api;
use crate::admin::handle::Admin;
use crate::http::{self, Certificate, Guard};

/// A port that is open, and that nothing answers on yet.
pub(crate) struct Bound(TcpListener, Certificate, Guard);

pub(crate) fn bind(config: &mordant_runtime::Config) -> Result<Option<Bound>> {
    let Some(addr) = config.api else { return Ok(None) };
    let key = config.api_key.context("host.api needs host.api_key, or MORDANT_HOST_API_KEY")?;
    let (certificate, guard) =
        (Certificate::default(), Guard::new(vec![key], config.api_per_second));
    certificate.set(config.api_identity()?);
    let listener =
        TcpListener::bind(addr).with_context(|| format!("cannot open the API on {addr}"))?;
    Ok(Some(Bound(listener, certificate, guard)))
}

impl Bound {
    pub(crate) fn serve(self, admin: Admin) -> Result<Certificate> {
        let Self(listener, certificate, guard) = self;
        let (addr, is_plain) = (listener.local_addr()?, certificate.get().is_none());
        http::start(listener, certificate.clone(), Api::new(admin, guard))?;
        info!("API at {}://{addr}/", if is_plain { "http" } else { "https" });
        if is_plain && !addr.ip().is_loopback() {
            warn!("the API has no TLS, so its key crosses the network as it is");
        }
        Ok(certificate)
    }
}
