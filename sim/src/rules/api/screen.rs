//! What a game tells and shows players.

use std::sync::Arc;

use super::checks::{in_range, key};
use crate::model::limits::{CHAT_CHARS, PANEL_BYTES, PANEL_ROWS};
use crate::model::{
    Audience, Channel, Event, Fields, Message, Panel, PanelKind, PlayerId, Stored, Value,
    ViewRange, steers,
};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};

/// The host copies a message for each who may get it, so that is what it costs.
pub(super) fn pay_for_copies(readers: usize, bytes: usize) -> Fallible<()> {
    budget::pay((readers as u64 * (128 + bytes as u64) / 512).min(u32::MAX.into()) as usize)
}

impl Ctx {
    pub(super) fn broadcast(
        &mut self,
        audience: Audience,
        message: Message,
        bytes: usize,
    ) -> Fallible<()> {
        let players = self.store.present_count();
        let most = match (audience, self.store.settings().view_range) {
            (Audience::Player(_), _) => 1,
            (Audience::Near(_), ViewRange::Tiles(_)) => {
                players.min((2 * usize::from(self.longest_view_range()) + 1).pow(2))
            }
            _ => players,
        };
        pay_for_copies(most, bytes)?;
        self.events.push(Event::Told(audience, message.into()));
        Ok(())
    }

    pub(crate) fn notify(&mut self, audience: Audience, text: Arc<str>) -> Fallible<()> {
        self.broadcast(audience, Message::Notice(text.clone()), text.len())
    }

    /// Each reader gets it once.
    pub(crate) fn send_chat(
        &mut self,
        from: PlayerId,
        to: impl Iterator<Item = Fallible<PlayerId>>,
        channel: i64,
        text: &str,
    ) -> Fallible<()> {
        let (name, channel) =
            (self.player(from)?.name.clone(), Channel(in_range("a channel", channel, 0..=255)?));
        let text: Arc<str> =
            text.chars().take(CHAT_CHARS).collect::<String>().replace(steers, " ").into();
        let reader = |id: Fallible<_>| {
            budget::pay(8 + text.len() / 64).and_then(|()| Ok(self.player(id?)?.id))
        };
        let readers = to.map(reader).collect::<Fallible<std::collections::BTreeSet<_>>>()?;
        let line = Arc::new(Message::Chat { from, name, channel, text });
        self.events
            .extend(readers.into_iter().map(|id| Event::Told(Audience::Player(id), line.clone())));
        Ok(())
    }

    /// `data` is asked for once the name is known to be good.
    pub(crate) fn send_message(
        &mut self,
        audience: Audience,
        name: &str,
        data: impl FnOnce() -> Fallible<Value>,
    ) -> Fallible<()> {
        let (name, value) = (key(name)?, data()?);
        let bytes = name.len() + value.size();
        self.broadcast(audience, Message::Data { name: name.into(), value }, bytes)
    }

    /// A panel with no rows is taken away. Each text is asked for once all before it are good.
    pub(crate) fn show_panel(
        &mut self,
        (screen, kind): (Option<PlayerId>, PanelKind),
        name: &str,
        title: impl FnOnce() -> Fallible<Arc<str>>,
        rows: impl ExactSizeIterator<Item = Fallible<((Arc<str>, Arc<str>), Fields)>>,
        mut extras: Fields,
    ) -> Fallible<()> {
        screen.map(|id| self.player(id)).transpose()?;
        if rows.len() > PANEL_ROWS {
            return Err(format!("a panel has at most {PANEL_ROWS} rows"));
        }
        let (rows, styles): (Vec<_>, Vec<_>) = rows.collect::<Fallible<_>>()?;
        if !styles.iter().all(Fields::is_empty) {
            extras = extras.with("rows", styles.into_iter().collect());
        }
        budget::pay(6 * rows.len())?;
        let mut bytes: usize = rows.iter().map(|(label, value)| label.len() + value.len()).sum();
        bytes += if extras.is_empty() { 0 } else { Value::from(extras.clone()).size() };
        let (name, title) = (key(name)?, title()?);
        let panel = (!rows.is_empty())
            .then(|| Stored::new(&Panel { name: name.into(), title, rows, extras }.into_value()));
        if let Some(panel) = &panel {
            let (holder, key) = kind.address(screen);
            if bytes > PANEL_BYTES {
                return Err(format!("a panel has at most {} KiB of text", PANEL_BYTES >> 10));
            }
            let old = self.store.value(holder, key);
            if old != Some(panel) {
                pay_for_copies(screen.map_or(self.store.present_count(), |_| 1), bytes)?;
            }
            self.make_room(key, old, panel.size())?;
        }
        self.show(screen, kind, panel.map(|panel| (name, panel)));
        Ok(())
    }
}
