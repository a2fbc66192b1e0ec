//! The `auth.` settings.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use mordant_core::{Auth, Verifier};
use tracing::warn;

use super::error::ConfigError;
use crate::text_file::read_text;
use crate::tickets::{JwtVerifier, Key};

/// Far more than sixteen keys take.
const KEYS_BYTES: u64 = 1 << 20;

/// What RFC 7518 asks of a key for HS256.
const SECRET_BYTES: usize = 32;

/// Its secret does not print.
#[derive(Clone, Default)]
pub(super) struct AuthSettings {
    pub(super) secret: Option<String>,
    pub(super) public_key: Option<PathBuf>,
    pub(super) audience: Option<String>,
    pub(super) issuer: Option<String>,
    pub(super) refuses_guests: bool,
}

impl fmt::Debug for AuthSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AuthSettings").field("public_key", &self.public_key).finish_non_exhaustive()
    }
}

impl AuthSettings {
    pub(super) fn load(&self) -> Result<Auth, ConfigError> {
        let mut keys = Vec::new();
        if let Some(secret) = &self.secret {
            if secret.len() < SECRET_BYTES {
                warn!(
                    "auth.secret has fewer than {SECRET_BYTES} bytes: whoever has one ticket can try to guess it"
                );
            }
            keys.push(Key::of_secret(secret).map_err(ConfigError)?);
        }
        if let Some(path) = &self.public_key {
            let found = Key::all_in(&read_text(path, KEYS_BYTES).map_err(ConfigError)?);
            let explain = |why| {
                ConfigError(format!("cannot use {} (auth.public_key): {why}", path.display()))
            };
            keys.extend(found.map_err(explain)?);
        }
        if keys.is_empty() && self.refuses_guests {
            let why =
                "auth.guests is false, so nobody could play: set auth.secret or auth.public_key";
            return Err(ConfigError::new(why));
        }
        let verifier = (!keys.is_empty()).then(|| -> Arc<dyn Verifier> {
            Arc::new(JwtVerifier::new(keys, self.audience.as_deref(), self.issuer.as_deref()))
        });
        Ok(Auth { verifier, refuses_guests: self.refuses_guests })
    }
}
