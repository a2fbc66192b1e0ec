//! Who is in a match, and how it stands.

use std::sync::Arc;

use mordant_sim::{PlayerId, Presence, Stage, World};

use crate::fields::{put, take};

/// By their numbers on the wire.
const STAGES: [Stage; 4] = [Stage::Open, Stage::Lobby, Stage::Running, Stage::Ended];

/// A match and its players. An open world has the default, with nobody in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Roster {
    /// How far the match has got.
    pub stage: Stage,
    /// Who may change the settings now.
    pub leader: Option<PlayerId>,
    /// By id.
    pub members: Vec<Member>,
}

/// One player of a match. The fields are those of [`mordant_sim::Player`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the player's record describes them")]
pub struct Member {
    pub id: PlayerId,
    pub name: Arc<str>,
    pub team: u16,
    pub is_connected: bool,
    pub is_bot: bool,
    pub ready: bool,
    pub watching: bool,
    pub won: bool,
}

impl Roster {
    /// What clients are told of a world.
    pub fn of(world: &World) -> Self {
        if world.stage() == Stage::Open {
            return Self::default();
        }
        let members = world.present_players().map(|player| {
            let mordant_sim::Player { id, team, is_bot, ready, watching, won, .. } = *player;
            let (name, is_connected) =
                (player.name.clone(), player.presence == Presence::Connected);
            Member { id, name, team, is_connected, is_bot, ready, watching, won }
        });
        Self { stage: world.stage(), leader: world.leader(), members: members.collect() }
    }

    /// One player.
    pub fn member(&self, id: PlayerId) -> Option<&Member> {
        self.members.iter().find(|member| member.id == id)
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let stage = STAGES.iter().position(|stage| *stage == self.stage).unwrap_or(0) as u8;
        put(out, &(stage, self.leader.unwrap_or_default(), self.members.len()));
        for it in &self.members {
            let flags = [it.is_connected, it.is_bot, it.ready, it.watching, it.won];
            let flags: u8 = (0..).zip(flags).map(|(bit, flag)| u8::from(flag) << bit).sum();
            put(out, &(it.id, &it.name, it.team, flags));
        }
    }

    pub(crate) fn read(fields: &mut &[u8]) -> Option<Self> {
        let (stage, leader, members): (u8, PlayerId, Vec<(_, _, _, u8)>) = take(fields)?;
        let members = members.into_iter().map(|(id, name, team, flags)| {
            let [is_connected, is_bot, ready, watching, won] =
                std::array::from_fn(|bit| flags >> bit & 1 == 1);
            Member { id, name, team, is_connected, is_bot, ready, watching, won }
        });
        let (stage, leader) =
            (*STAGES.get(usize::from(stage))?, Some(leader).filter(|it| it.0 > 0));
        Some(Self { stage, leader, members: members.collect() })
    }
}
