//! Figures for an operator.

/// What a host has and has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Connections now, bots aside.
    pub clients: usize,
    /// The host's own bots now.
    pub bots: usize,
    /// Replicas now. Each is one of those too.
    pub replicas: usize,
    /// The units in all thin clients' views now, added up.
    pub tracked: u64,
    /// Changes to units: one for each unit in each tick that changed it.
    pub changes: u64,
    /// Steps taken by all units.
    pub moves: u64,
    /// Bytes handed to the transports.
    pub bytes_out: u64,
    /// Writes handed to the transports.
    pub writes: u64,
    /// Hooks that failed.
    pub script_errors: u64,
    /// Commands that were refused before they reached the world.
    pub refused_commands: u64,
    /// Lines of chat that have yet to reach all their readers, now.
    pub waiting_chat: usize,
    /// How long the oldest of those has waited.
    pub chat_late_ticks: u64,
}
