//! An operator's commands, whichever way they come: the console, `mordant ctl` or a saved script.

pub(crate) mod command;
pub(crate) mod handle;
pub(crate) mod players;
pub(crate) mod rooms;
pub(crate) mod watch;
