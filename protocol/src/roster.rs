//! Who is in a match, and how it stands.

use std::sync::Arc;

use mordant_sim::{PlayerId, Presence, Stage, World};

use crate::fields::{put, take};

/// By their numbers on the wire.
const STAGES: [Stage; 4] = [Stage::Open, Stage::Lobby, Stage::Running, Stage::Ended];

pub(crate) fn stage_to_wire(stage: Stage) -> u8 {
    STAGES.iter().position(|it| *it == stage).unwrap_or(0) as u8
}

pub(crate) fn stage_from_wire(number: u8) -> Option<Stage> {
    STAGES.get(usize::from(number)).copied()
}

/// A match and its players. An open world lists nobody, and has a leader only if it has a code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Roster {
    /// How far the match has got.
    pub stage: Stage,
    /// Who may change the settings now.
    pub leader: Option<PlayerId>,
    /// By id.
    pub members: Vec<Member>,
    /// Whether the leader has shut the lobby to newcomers.
    pub is_locked: bool,
    /// In a lobby, the keys of the settings that its leader may change.
    pub settings: Vec<Arc<str>>,
    /// In a lobby, the game's own options.
    pub options: Vec<GameOption>,
}

/// A choice that a game offers its lobby. The leader sets it as `option.NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GameOption {
    /// What it is called.
    pub name: Arc<str>,
    /// The one of its choices that holds.
    pub value: Arc<str>,
    /// What it can be.
    pub choices: Vec<Arc<str>>,
}

impl GameOption {
    fn of<T: Into<Arc<str>>>((name, value, choices): (T, T, Vec<T>)) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            choices: choices.into_iter().map(Into::into).collect(),
        }
    }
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
    /// All that there is to tell of a world, secret teams included.
    pub fn of(world: &World) -> Self {
        if world.stage() == Stage::Open {
            return Self {
                leader: world.leader(),
                is_locked: world.is_locked(),
                ..Self::default()
            };
        }
        let members = world.present_players().map(|player| {
            let mordant_sim::Player { id, team, ready, watching, won, .. } = *player;
            let is_bot = !player.is_a_person();
            let (name, is_connected) =
                (player.name.clone(), player.presence == Presence::Connected);
            Member { id, name, team, is_connected, is_bot, ready, watching, won }
        });
        let lobby = if world.stage() == Stage::Lobby { world.lobby() } else { Default::default() };
        Self {
            stage: world.stage(),
            leader: world.leader(),
            members: members.collect(),
            is_locked: world.is_locked(),
            settings: lobby.settings.into_iter().map(Arc::from).collect(),
            options: lobby.options.into_iter().map(GameOption::of).collect(),
        }
    }

    /// A world's roster as one player is told of it, with no team that is kept from them.
    #[doc(hidden)]
    #[must_use]
    pub fn told_to(mut self, viewer: PlayerId, world: &World) -> Self {
        for member in &mut self.members {
            member.team =
                world.player(member.id).map_or(0, |it| world.team_known_to(Some(viewer), it));
        }
        self
    }

    /// One player.
    pub fn member(&self, id: PlayerId) -> Option<&Member> {
        self.members.iter().find(|member| member.id == id)
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        put(out, &(stage_to_wire(self.stage), self.leader.unwrap_or_default(), self.members.len()));
        for it in &self.members {
            let flags = [it.is_connected, it.is_bot, it.ready, it.watching, it.won];
            let flags: u8 = (0..).zip(flags).map(|(bit, flag)| u8::from(flag) << bit).sum();
            put(out, &(it.id, &it.name, it.team, flags));
        }
        put(out, &(self.is_locked, &self.settings, self.options.len()));
        self.options.iter().for_each(|it| put(out, &(&it.name, &it.value, &it.choices)));
    }

    pub(crate) fn read(fields: &mut &[u8]) -> Option<Self> {
        let (stage, leader, members): (u8, PlayerId, Vec<(_, _, _, u8)>) = take(fields)?;
        let members = members.into_iter().map(|(id, name, team, flags)| {
            let [is_connected, is_bot, ready, watching, won] =
                std::array::from_fn(|bit| flags >> bit & 1 == 1);
            Member { id, name, team, is_connected, is_bot, ready, watching, won }
        });
        let (is_locked, settings, options): (_, _, Vec<_>) =
            if fields.is_empty() { Default::default() } else { take(fields)? };
        Some(Self {
            stage: stage_from_wire(stage)?,
            leader: Some(leader).filter(|it| it.0 > 0),
            members: members.collect(),
            is_locked,
            settings,
            options: options.into_iter().map(GameOption::of::<Arc<str>>).collect(),
        })
    }
}
