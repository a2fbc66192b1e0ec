//! Why a host cannot start or go on.

use mordant_core::Crash;
use mordant_sim::{RULES_VERSION, ScriptError};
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
    /// Its world has older rules, and the script does not load under the newest.
    #[error(
        "cannot take the world from rules {from} to rules {RULES_VERSION}, so it is left as it was: \
         {error}; mend the script, and give it with --script"
    )]
    #[non_exhaustive]
    ScriptOutdated {
        /// The rules that it has.
        from: u32,
        /// Where, and why.
        error: Box<ScriptError>,
    },
    /// Its world has older rules, and a hook that worked under those failed in a trial of the newest.
    #[error(
        "cannot take the world from rules {from} to rules {RULES_VERSION}, so it is left as it was: \
         in a trial, {error}; mend the script and give it with --script, or give --force-upgrade"
    )]
    #[non_exhaustive]
    HookNewlyFails {
        /// The rules that it has.
        from: u32,
        /// Where, and why.
        error: Box<ScriptError>,
    },
}
