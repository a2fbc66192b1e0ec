//! What a game and its leader have decided of a room. It lasts from match to match.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ids::PlayerId;
use super::limits::{BANS, ID_END, OPTIONS};
use super::settings::Settings;
use super::value::Value;

/// Starts the key of one of the game's own options.
pub(crate) const OPTION: &str = "option.";

/// A world with the default has no such record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lobby {
    /// Who leads for as long as they are here, if not the oldest player.
    pub(crate) leader: Option<PlayerId>,
    pub(crate) is_locked: bool,
    /// Oldest first.
    pub(crate) banned: Vec<PlayerId>,
    /// The keys of the settings that the leader may change, if the game has said.
    pub(crate) settings: Option<Vec<Arc<str>>>,
    pub(crate) options: Vec<LobbyOption>,
    pub(crate) allows_late_joins: bool,
    /// Whether only its own members are told who is in a team.
    pub(crate) has_secret_teams: bool,
    /// Whether the host has taken everyone out, and nobody has come since.
    pub(crate) is_closed: bool,
    /// How many instances it has opened.
    pub(crate) instances: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LobbyOption {
    pub(crate) name: Arc<str>,
    /// Texts, numbers or booleans.
    pub(crate) values: Arc<[Value]>,
    pub(crate) chosen: usize,
}

impl Lobby {
    pub(crate) fn is_within_limits(&self) -> bool {
        self.banned.len() <= BANS
            && self.instances < ID_END
            && self.options.len() <= OPTIONS
            && self.options.iter().all(|it| it.chosen < it.values.len())
    }

    pub(crate) fn open_settings(&self) -> Vec<&'static str> {
        let Some(keys) = &self.settings else { return Settings::LOBBY_KEYS.to_vec() };
        keys.iter()
            .filter_map(|key| Settings::KEYS.iter().copied().find(|it| *it == &**key))
            .collect()
    }
}

impl LobbyOption {
    /// Its values, as a player reads and sets them.
    pub(crate) fn texts(&self) -> Vec<String> {
        let text = |value: &Value| match value {
            Value::Text(text) => text.to_string(),
            other => serde_json::to_string(other).expect("values serialise"),
        };
        self.values.iter().map(text).collect()
    }
}

/// What a lobby's leader may change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LobbyInfo {
    /// The keys of the rule settings.
    pub settings: Vec<&'static str>,
    /// The game's own options: each one's name, its value and the values that it can have.
    pub options: Vec<(String, String, Vec<String>)>,
}
