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
    /// Rooms now, zones and instances included.
    pub rooms: usize,
    /// Those of them that have work to do.
    pub rooms_awake: usize,
    /// The times that a player has come into a room from another.
    pub transfers: u64,
    /// The ticks that rooms have skipped for being past their share of the time.
    pub skipped_ticks: u64,
    /// Players who are in no room now, and whose data the host keeps.
    pub players_kept: usize,
}

impl Counts {
    /// With those of one more room.
    pub(crate) fn and(self, room: Self) -> Self {
        Self {
            replicas: self.replicas + room.replicas,
            tracked: self.tracked + room.tracked,
            changes: self.changes + room.changes,
            moves: self.moves + room.moves,
            refused_commands: self.refused_commands + room.refused_commands,
            waiting_chat: self.waiting_chat + room.waiting_chat,
            chat_late_ticks: self.chat_late_ticks.max(room.chat_late_ticks),
            ..self
        }
    }
}
