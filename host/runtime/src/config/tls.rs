//! The certificate files of a host and of its clients.

use std::path::{Path, PathBuf};

use mordant_transport_tcp::{Endpoint, Identity};

use super::error::ConfigError;
use crate::text_file::read_text;

/// Four times a list of every public authority.
const PEM_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, Default)]
pub(super) struct Tls {
    pub(super) certificate: Option<PathBuf>,
    pub(super) key: Option<PathBuf>,
    /// The one port that speaks it, if not both do.
    pub(super) only: Option<&'static str>,
    pub(super) is_api_plain: bool,
}

pub(super) fn read_pem(path: &Path) -> Result<String, ConfigError> {
    read_text(path, PEM_BYTES).map_err(ConfigError)
}

impl Tls {
    pub(super) fn api_identity(&self) -> Result<Option<Identity>, ConfigError> {
        let [identity, _] = Self { only: None, ..self.clone() }.identities(false, false)?;
        Ok(identity.filter(|_| !self.is_api_plain))
    }

    /// `is_wanted` if `tls.ports` was given.
    pub(super) fn identities(
        &self,
        is_wanted: bool,
        has_websocket: bool,
    ) -> Result<[Option<Identity>; 2], ConfigError> {
        let (certificate, key) = match self {
            Tls { certificate: Some(certificate), key: Some(key), .. } => (certificate, key),
            Tls { certificate: None, key: None, .. } if !is_wanted => {
                return Ok([None, None]);
            }
            _ => return Err(ConfigError::new("TLS needs both tls.certificate and tls.key")),
        };
        if self.only == Some("websocket") && !has_websocket {
            return Err(ConfigError::new("tls.ports is websocket, but host.websocket is off"));
        }
        let identity =
            Identity::from_pem(&read_pem(certificate)?, &read_pem(key)?).map_err(|why| {
                let (certificate, key) = (certificate.display(), key.display());
                ConfigError(format!(
                    "cannot use the certificate {certificate} with the key {key}: {why}"
                ))
            })?;
        let has_it = |port| self.only.is_none_or(|only| only == port);
        Ok(["tcp", "websocket"].map(|port| has_it(port).then(|| identity.clone())))
    }
}

/// A host's address as it is typed, and the file of the authorities to believe if there is one.
pub fn endpoint(text: &str, authorities: Option<&Path>) -> Result<Endpoint, ConfigError> {
    let pem = authorities.map(read_pem).transpose()?;
    Endpoint::parse(text, pem.as_deref()).map_err(|why| {
        let with = authorities.map(|path| format!(" with {}", path.display())).unwrap_or_default();
        ConfigError(format!("bad address {text:?}{with}: {why}"))
    })
}
