//! Chat, and who hears what is said.

use std::sync::Arc;

use super::ctx::{Ctx, Outcome};
use crate::model::limits::{CHAT_BURST, CHAT_CHARS};
use crate::model::{
    Audience, Channel, Event, Hook, Message, PlayerId, Rect, Refusal, UnitId, Value, ViewRange,
    is_space, steers,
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
        let args = || [from.into(), channel.0.into(), Value::Text(text.clone())];
        self.ask(Hook::CanChat, args)?;

        let player = self.store.player(from).ok_or(Refusal::UnknownPlayer)?;
        let unit = player.units().first().and_then(|id| self.store.unit(*id));
        let audience = match (channel, unit) {
            (Channel::NEAR, _) if !self.store.globals.stage.is_playing() => Some(Audience::All),
            (Channel::NEAR, Some(unit)) => Some(Audience::Near(unit.footprint())),
            (Channel::NEAR, None) => Some(Audience::Player(from)),
            (Channel::ALL, _) => Some(Audience::All),
            _ => None,
        };
        let line = Message::Chat { from, name: player.name.clone(), channel, text: text.clone() };
        self.events.extend(audience.map(|audience| Event::Told(audience, line.into())));
        // The line has been said, whatever comes of this.
        _ = self.call(Hook::Chat, args);
        Ok(())
    }

    pub(crate) fn hears(&self, player: PlayerId, audience: Audience) -> bool {
        match audience {
            Audience::Player(id) => id == player,
            Audience::Near(area) => self.sees(player, area),
            Audience::All => true,
        }
    }

    /// Whether a player or their team has a tile of `area` in sight.
    pub(super) fn sees(&self, player: PlayerId, area: Rect) -> bool {
        let range = self.store.settings().view_range;
        let is_ours = |id: UnitId| {
            self.store.unit(id).is_some_and(|it| self.store.are_allies(Some(player), it.owner))
        };
        // Sight goes both ways.
        range == ViewRange::All
            || self.store.player(player).is_some_and(|player| player.watching)
            || self.store.space().units_in(range.around(area)).into_iter().any(is_ours)
    }
}
