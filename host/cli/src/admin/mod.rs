//! An operator's commands, whichever way they come: the console, `mordant ctl`, HTTP or a saved script.

pub(crate) mod command;
pub(crate) mod dossier;
pub(crate) mod handle;
pub(crate) mod players;
pub(crate) mod rooms;
pub(crate) mod waits;
pub(crate) mod watch;
