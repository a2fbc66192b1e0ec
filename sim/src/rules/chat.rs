//! Chat, menus and messages, and who hears them.

use std::sync::Arc;

use super::ctx::{Ctx, Outcome};
use crate::model::limits::{CHAT_BURST, CHAT_CHARS, KEY_BYTES};
use crate::model::{
    Audience, Channel, Event, Hook, Message, Panel, PanelKind, PlayerId, Rect, Refusal, UnitId,
    Value, ViewRange, steers,
};

impl Ctx {
    pub(super) fn chat(&mut self, from: PlayerId, channel: Channel, text: &str) -> Outcome {
        if text.chars().count() > CHAT_CHARS {
            return Err(Refusal::BadValue);
        }
        let text: Arc<str> = text.replace(steers, " ").trim().into();
        if text.is_empty() {
            return Err(Refusal::BadValue);
        }
        let (now_ms, wait_ms) = (self.store.globals.now_ms, self.store.settings().chat_wait_ms);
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
        self.call(Hook::Chat, args);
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

    pub(crate) fn panel(&self, player: PlayerId, kind: PanelKind) -> Option<Panel> {
        let (holder, key) = kind.address(kind.screen(player));
        Panel::from_value(self.store.value(holder, key)?)
    }

    /// Shows a panel, in the form in which it is kept, or takes it away.
    pub(crate) fn show(&mut self, screen: Option<PlayerId>, kind: PanelKind, panel: Option<Value>) {
        let (holder, key) = kind.address(screen);
        if self.store.value(holder, key) != panel.as_ref() {
            self.store.put_value(holder, key.into(), panel);
            self.events.push(Event::Shown(screen, kind));
        }
    }

    /// Only a row of the menu that is open can be chosen, so a script can trust the choice.
    pub(super) fn choose(&mut self, player: PlayerId, name: &str, row: Option<u8>) -> Outcome {
        let menu = self.panel(player, PanelKind::Menu).ok_or(Refusal::BadChoice)?;
        if *menu.name != *name || row.is_some_and(|row| usize::from(row) >= menu.rows.len()) {
            return Err(Refusal::BadChoice);
        }
        self.show(Some(player), PanelKind::Menu, None);
        if let Some(row) = row {
            self.call(Hook::Menu, || [player.into(), name.into(), row.into()]);
        }
        Ok(())
    }

    pub(super) fn client_message(&mut self, player: PlayerId, name: &str, data: &Value) -> Outcome {
        if name.len() > KEY_BYTES || !data.is_within_limits() {
            return Err(Refusal::BadValue);
        }
        self.offer(Hook::Message, || [player.into(), name.into(), data.clone()])
    }

    pub(super) fn operator_command<'a>(
        &mut self,
        mut words: impl Iterator<Item = &'a str>,
    ) -> Outcome {
        let (name, rest) = (words.next().ok_or(Refusal::BadValue)?, words.collect::<Value>());
        #[cfg(feature = "planted-panic")]
        assert!((name, &rest) != ("planted", &Value::from_iter(["panic"])), "a planted panic");
        if name.len() > KEY_BYTES || !rest.is_within_limits() {
            return Err(Refusal::BadValue);
        }
        self.offer(Hook::Command, || [name.into(), rest])
    }
}
