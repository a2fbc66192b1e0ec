//! What a codec writes a tick from.

use mordant_protocol::{Roster, ToClient};
use mordant_sim::{Event, PlayerId, World};

use crate::room::views::ViewDelta;

/// What one client is to be told about.
pub(in crate::room) struct UpdateContext<'a> {
    pub(in crate::room) now_ms: u64,
    pub(in crate::room) world: &'a World,
    pub(in crate::room) delta: ViewDelta<'a>,
    pub(in crate::room) broadcast: &'a Broadcast,
}

/// What every client is told of a tick, before anything else.
#[derive(Debug, Default)]
pub(in crate::room) struct Broadcast {
    /// Whether the tick made the world anew.
    pub(in crate::room) is_rebuilt: bool,
    /// Whom the match is paused for. Those who are in the room hear of it when it changes.
    pub(in crate::room) waiting_for: Option<PlayerId>,
    pub(super) roster: Roster,
    pub(super) frames: Vec<u8>,
}

impl Broadcast {
    /// Takes in the tick that `world` has just run, and says whether there is any.
    pub(in crate::room) fn gather(&mut self, world: &World) -> bool {
        self.frames.clear();
        self.is_rebuilt = world.events().iter().any(|event| matches!(event, Event::Rebuilt));
        if self.is_rebuilt {
            ToClient::Reset.write(&mut self.frames);
        }
        if world.events().iter().any(|event| matches!(event, Event::SettingChanged)) {
            write_settings(world, &mut self.frames);
        }
        let roster = Roster::of(world);
        if roster != self.roster {
            ToClient::Roster(roster.clone()).write(&mut self.frames);
            self.roster = roster;
        }
        !self.frames.is_empty()
    }
}

pub(super) fn write_settings(world: &World, out: &mut Vec<u8>) {
    let pairs: Vec<_> = world.settings().pairs().collect();
    ToClient::Settings(pairs.iter().map(|(key, value)| (*key, value.as_str())).collect())
        .write(out);
}
