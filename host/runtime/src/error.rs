//! Why a host cannot start or go on.

use mordant_core::Crash;
use mordant_store::FileError;

use crate::config::ConfigError;

/// Why a host cannot start or go on. `Host::finish` still tells its clients.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HostError {
    /// Its world file cannot be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// A tick panicked.
    #[error(transparent)]
    Crashed(#[from] Crash),
    /// Its world cannot start with these settings, or with this script or map.
    #[error(transparent)]
    Config(#[from] ConfigError),
}
