//! Notices, chat and panels, for the clients whose version has them. Each is encoded once, and
//! copied to its readers.

use mordant_protocol::ToClient;
use mordant_sim::{Audience, Event, Message, PanelKind, PlayerId, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Seat;
use super::limits::CHAT_BYTES;
use super::views::{Views, Watcher};

#[derive(Debug, Default)]
pub(super) struct Post {
    /// Each reader's player, and their frames of this tick.
    boxes: FxHashMap<Seat, (PlayerId, Vec<u8>)>,
    by_player: FxHashMap<PlayerId, Seat>,
    /// The boxes that are not empty.
    filled: Vec<Seat>,
    /// The panels that have been sent in this tick. A script may change one many times.
    shown: FxHashSet<(Option<PlayerId>, u8)>,
    readers: Vec<Seat>,
    frames: Vec<u8>,
}

impl Post {
    /// Gives a client a box, with the panels that are up already, or takes it away.
    pub(super) fn seat(&mut self, seat: Seat, watcher: Option<Watcher>, world: &World) {
        if let Some((player, _)) = self.boxes.remove(&seat) {
            self.by_player.remove(&player);
        }
        let Some(Watcher { player, sees_detail: true }) = watcher else { return };
        self.boxes.insert(seat, (player, Vec::new()));
        self.by_player.insert(player, seat);
        for &kind in PanelKind::ALL {
            if let Some(panel) = world.panel(player, kind) {
                self.readers.push(seat);
                self.deliver(&ToClient::Panel(kind, panel));
            }
        }
    }

    /// Sorts the last tick's messages into their boxes, and has those clients visited.
    pub(super) fn sort(&mut self, world: &World, views: &mut Views) {
        if self.boxes.is_empty() {
            return;
        }
        for event in world.events() {
            match *event {
                Event::Told(audience, ref message) => {
                    self.address(audience, views);
                    self.deliver(&ToClient::Message(Message::clone(message)));
                }
                Event::Shown(screen, kind) if self.shown.insert((screen, kind as u8)) => {
                    self.address(screen.map_or(Audience::All, Audience::Player), views);
                    let panel = world.panel(screen.unwrap_or_default(), kind);
                    self.deliver(&ToClient::Panel(kind, panel.unwrap_or_default()));
                }
                _ => {}
            }
        }
        self.filled.iter().for_each(|seat| views.stir(*seat));
    }

    fn address(&mut self, audience: Audience, views: &Views) {
        match audience {
            Audience::Player(player) => self.readers.extend(self.by_player.get(&player)),
            Audience::Near(area) => views.seeing(area, &mut self.readers),
            Audience::All => self.readers.extend(self.boxes.keys()),
            _ => {}
        }
    }

    fn deliver(&mut self, message: &ToClient<'_>) {
        self.frames.clear();
        message.write(&mut self.frames);
        // The script pays for what it sends, and nobody pays for chat.
        let is_chat = matches!(message, ToClient::Message(Message::Chat { .. }));
        for seat in self.readers.drain(..) {
            match self.boxes.get_mut(&seat) {
                Some((_, mail)) if !is_chat || mail.len() < CHAT_BYTES => {
                    self.filled.extend(mail.is_empty().then_some(seat));
                    mail.extend_from_slice(&self.frames);
                }
                _ => {}
            }
        }
    }

    #[inline]
    pub(super) fn mail_for(&self, seat: Seat) -> &[u8] {
        let mailbox = if self.filled.is_empty() { None } else { self.boxes.get(&seat) };
        mailbox.map_or(&[], |(_, mail)| mail)
    }

    pub(super) fn end_tick(&mut self) {
        self.shown.clear();
        for seat in self.filled.drain(..) {
            self.boxes.entry(seat).and_modify(|(_, mail)| {
                mail.clear();
                mail.shrink_to(1024);
            });
        }
    }
}
