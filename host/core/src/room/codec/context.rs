//! What a codec writes a tick from.

use mordant_protocol::{Roster, ToClient};
use mordant_sim::{Event, PlayerId, Stage, UnitId, World};
use rustc_hash::FxHashMap;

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
    /// While teams are secret, the roster is not among the frames, as each client has its own.
    has_secret_teams: bool,
    pub(super) has_secret_news: bool,
    pub(super) frames: Vec<u8>,
    /// The units that the tick has killed, or hit and removed. Only those who had one are told.
    pub(in crate::room) removed: FxHashMap<UnitId, Removal>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::room) struct Hit {
    pub(in crate::room) unit: UnitId,
    pub(in crate::room) by: Option<UnitId>,
    pub(in crate::room) amount: u32,
}

#[derive(Debug, Default)]
pub(in crate::room) struct Removal {
    pub(in crate::room) hits: Vec<Hit>,
    pub(in crate::room) has_died: bool,
}

impl Broadcast {
    /// Takes in the tick that `world` has just run, and says whether there is any.
    pub(in crate::room) fn gather(&mut self, world: &World) -> bool {
        self.frames.clear();
        self.removed.clear();
        self.is_rebuilt = world.events().iter().any(|event| matches!(event, Event::Rebuilt));
        if self.is_rebuilt {
            ToClient::Reset.write(&mut self.frames);
        }
        if world.events().iter().any(|event| matches!(event, Event::SettingChanged)) {
            write_settings(world, &mut self.frames);
        }
        let roster = Roster::of(world);
        let is_secret = world.has_secret_teams() && roster.stage != Stage::Open;
        let is_new = (&roster, is_secret) != (&self.roster, self.has_secret_teams);
        if is_new && !is_secret {
            ToClient::Roster(roster.clone()).write(&mut self.frames);
        }
        (self.roster, self.has_secret_teams, self.has_secret_news) =
            (roster, is_secret, is_new && is_secret);
        !self.frames.is_empty() || self.has_secret_news
    }

    /// What a client is told in place of the roster, if anything. One with no player sees all.
    pub(super) fn secret_roster(&self, player: PlayerId, world: &World) -> Option<Roster> {
        let roster = self.has_secret_teams.then(|| self.roster.clone())?;
        Some(if player == PlayerId::default() { roster } else { roster.told_to(player, world) })
    }
}

pub(super) fn write_settings(world: &World, out: &mut Vec<u8>) {
    let pairs: Vec<_> = world.settings().pairs().collect();
    ToClient::Settings(pairs.iter().map(|(key, value)| (*key, value.as_str())).collect())
        .write(out);
}
