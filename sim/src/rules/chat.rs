//! Chat.

use std::sync::Arc;

use super::ctx::{Ctx, Outcome};
use super::sight::WORK_PER_OP;
use crate::model::limits::{CHAT_BURST, CHAT_CHARS};
use crate::model::{
    Audience, Channel, Event, Hook, Message, PlayerId, Refusal, Value, is_space, steers,
};

impl Ctx {
    pub(super) fn chat(
        &mut self,
        from: PlayerId,
        channel: Channel,
        text: &str,
        now_ms: u64,
    ) -> Outcome {
        if text.chars().count() > CHAT_CHARS {
            return Err(Refusal::BadValue);
        }
        let text: Arc<str> = text.replace(steers, " ").trim_matches(is_space).into();
        if text.is_empty() {
            return Err(Refusal::BadValue);
        }
        let wait_ms = self.store.settings().chat_wait_ms;
        let due_ms = self.store.player(from).map_or(0, |player| player.chat_due_ms).max(now_ms);
        if due_ms - now_ms > (CHAT_BURST - 1) * u64::from(wait_ms) {
            return Err(Refusal::TooSoon);
        }
        self.store.edit_player(from, |player| player.chat_due_ms = due_ms + u64::from(wait_ms));
        if let Some(line) = text.strip_prefix('/').filter(|_| self.has(Hook::ChatCommand)) {
            return self.run_chat_command(from, line);
        }
        if self.is_muted(from) {
            return Err(Refusal::Muted);
        }
        let args = || [from.into(), channel.0.into(), Value::Text(text.clone())];
        self.ask(Hook::CanChat, args)?;

        let player = self.store.player(from).ok_or(Refusal::UnknownPlayer)?;
        let unit = player.units().first().and_then(|id| self.store.unit(*id));
        let line = Arc::new(Message::Chat {
            from,
            name: player.name.clone(),
            channel,
            text: text.clone(),
        });
        let audiences = match (channel, unit) {
            (Channel::NEAR, _) if !self.store.globals.stage.is_playing() => vec![Audience::All],
            (Channel::NEAR, Some(unit)) if self.is_hidden(unit.id) => {
                let mut work = WORK_PER_OP * self.store.present_count() / 2;
                let players = self.store.present_players().map(|it| it.id);
                let hearers = players
                    .filter(|id| self.sees_unit(*id, &unit, &mut work))
                    .map(Audience::Player)
                    .collect();
                self.afford((work / WORK_PER_OP) as i64)?;
                hearers
            }
            (Channel::NEAR, Some(unit)) => vec![Audience::Near(unit.footprint())],
            (Channel::NEAR, None) => vec![Audience::Player(from)],
            (Channel::ALL, _) => vec![Audience::All],
            _ => Vec::new(),
        };
        self.events.extend(audiences.into_iter().map(|it| Event::Told(it, line.clone())));
        // The line has been said, whatever comes of this.
        _ = self.call(Hook::Chat, args);
        Ok(())
    }

    fn run_chat_command(&mut self, player: PlayerId, line: &str) -> Outcome {
        let (name, text) = line.split_once(is_space).unwrap_or((line, ""));
        let args = || {
            [
                player.into(),
                name.to_ascii_lowercase().as_str().into(),
                text.trim_matches(is_space).into(),
            ]
        };
        let outcome = self.ask(Hook::ChatCommand, args);
        if outcome != Err(Refusal::Forbidden) {
            return outcome;
        }
        let notice = Message::Notice(format!("There is no command /{name}.").into());
        self.events.push(Event::Told(Audience::Player(player), notice.into()));
        Ok(())
    }
}
