//! What a game decides of its lobby.

use std::sync::Arc;

use super::checks::key;
use crate::model::limits::{KEY_BYTES, OPTIONS, PANEL_BYTES};
use crate::model::{LobbyOption, Settings, Stage, Value};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};
use crate::rules::matches::START_ASKED;

impl Ctx {
    /// The lobby's record is copied and hashed whole.
    pub(super) fn pay_for_lobby(&self) -> Fallible<()> {
        let lobby = self.store.lobby();
        budget::pay(
            lobby.banned.len() / 8
                + lobby.options.iter().map(|it| 2 * it.values.len()).sum::<usize>(),
        )
    }

    pub(crate) fn allow_settings(&mut self, keys: Value) -> Fallible<()> {
        let Value::List(keys) = keys else {
            return Err("the settings are an array of keys".into());
        };
        let mut allowed: Vec<Arc<str>> = Vec::new();
        budget::pay(2 * keys.len())?;
        for key in &*keys {
            match key {
                Value::Text(key) if ["world.mode", "world.tick_rate"].contains(&&**key) => {
                    return Err(format!("no player can be let change {key}"));
                }
                Value::Text(key) if allowed.contains(key) => {}
                Value::Text(key) if Settings::KEYS.contains(&&**key) => allowed.push(key.clone()),
                Value::Text(key) => return Err(format!("there is no rule setting {key}")),
                _ => return Err("a setting's key is a text".into()),
            }
        }
        self.pay_for_lobby().map(|()| _ = self.edit_lobby(|lobby| lobby.settings = Some(allowed)))
    }

    /// Each keeps the value that was chosen, if it still has that. Else it has its first.
    pub(crate) fn set_lobby_options(&mut self, all: Value) -> Fallible<()> {
        let bytes = all.size();
        let Value::Map(all) = all else { return Err("the options are a map".into()) };
        if all.len() > OPTIONS || bytes > PANEL_BYTES {
            return Err(format!(
                "a lobby has at most {OPTIONS} options, of {} KiB in all",
                PANEL_BYTES >> 10
            ));
        }
        let is_plain = |value: &Value| match value {
            Value::Text(text) => text.len() <= KEY_BYTES,
            other => matches!(other, Value::Int(_) | Value::Bool(_)),
        };
        let option = |(name, values): (&Arc<str>, &Value)| match values {
            Value::List(values)
                if (1..=OPTIONS).contains(&values.len()) && values.iter().all(is_plain) =>
            {
                let old = self.lobby_option(key(name)?).ok();
                let chosen = values.iter().position(|it| Some(it) == old).unwrap_or(0);
                Ok(LobbyOption { name: name.clone(), values: values.clone(), chosen })
            }
            _ => Err(format!(
                "the option {name} is an array of 1 to {OPTIONS} short texts, numbers or booleans"
            )),
        };
        let options = all.iter().map(option).collect::<Fallible<_>>()?;
        self.edit_lobby(|lobby| lobby.options = options);
        self.pay_for_lobby()
    }

    pub(crate) fn lobby_option(&self, name: &str) -> Fallible<&Value> {
        let option = self.store.lobby().options.iter().find(|it| *it.name == *name);
        let missing = || format!("there is no option {name}: call set_lobby_options in on_lobby");
        option.map(|it| &it.values[it.chosen]).ok_or_else(missing)
    }

    pub(crate) fn allow_late_joins(&mut self, allows: bool) -> Fallible<()> {
        self.pay_for_lobby()
            .map(|()| _ = self.store.edit_lobby(|lobby| lobby.allows_late_joins = allows))
    }

    /// Says whether there is a lobby whose match can start.
    pub(crate) fn request_start_of_match(&mut self) -> bool {
        let is_lobby = self.store.globals.stage == Stage::Lobby;
        self.store.put_note(None, START_ASKED, is_lobby.then_some(1));
        is_lobby
    }
}
