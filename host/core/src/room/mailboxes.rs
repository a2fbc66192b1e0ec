//! Notices, chat, cues, panels and elements, for the clients whose version has them. Each is encoded once, and
//! copied to its readers.

use std::sync::Arc;

use mordant_protocol::ToClient;
use mordant_sim::game::SentTo;
use mordant_sim::{Audience, Event, Message, PanelKind, PlayerId, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::views::{Subscriber, Views};
use crate::limits::CHAT_BYTES;
use crate::peer::ClientId;

#[derive(Debug, Default)]
struct Mailbox {
    player: PlayerId,
    /// Those of this tick, and how much of them is chat.
    frames: Vec<u8>,
    chat_bytes: usize,
    is_missing_chat: bool,
}

#[derive(Debug, Default)]
pub(super) struct Mailboxes {
    boxes: FxHashMap<ClientId, Mailbox>,
    by_player: FxHashMap<PlayerId, ClientId>,
    /// The boxes that are not empty.
    filled: Vec<ClientId>,
    /// The panels that have been sent in this tick. A script may change one many times.
    shown: FxHashSet<(Option<PlayerId>, u8)>,
    /// The same for elements.
    elements: FxHashSet<(Option<PlayerId>, Arc<str>)>,
    readers: Vec<ClientId>,
    frames: Vec<u8>,
}

impl Mailboxes {
    /// Gives a client a box, with the panels that are up already, or takes it away.
    pub(super) fn subscribe(
        &mut self,
        handle: ClientId,
        subscriber: Option<Subscriber>,
        world: &World,
    ) {
        if let Some(old) = self.boxes.remove(&handle) {
            self.by_player.remove(&old.player);
        }
        let Some(Subscriber { player, sees_detail: true }) = subscriber else { return };
        self.boxes.insert(handle, Mailbox { player, ..Mailbox::default() });
        self.by_player.insert(player, handle);
        self.show_panels(handle, player, world);
    }

    /// For a world that has been made anew, whose clients have forgotten their panels.
    pub(super) fn show_all_panels(&mut self, world: &World) {
        for (handle, player) in
            Vec::from_iter(self.boxes.iter().map(|(handle, it)| (*handle, it.player)))
        {
            self.show_panels(handle, player, world);
        }
    }

    fn show_panels(&mut self, handle: ClientId, player: PlayerId, world: &World) {
        for &kind in PanelKind::ALL {
            if let Some(panel) = world.panel(player, kind) {
                self.readers.push(handle);
                self.deliver(&ToClient::Panel(kind, panel));
            }
        }
        for (name, element) in world.elements(player) {
            self.readers.push(handle);
            self.deliver(&ToClient::Element(name, element));
        }
        for unit in world.game().and(world.player(player)).map_or(&[][..], |it| it.units()) {
            let secrets = world.sent_components(*unit, SentTo::Owner);
            if !secrets.is_empty() {
                self.readers.push(handle);
                self.deliver(&ToClient::Components(*unit, secrets));
            }
        }
    }

    /// Tells each player of the changes to the components that they alone are sent.
    pub(super) fn tell_secrets(&mut self, world: &World) {
        for &unit in world.changed_secrets() {
            if let Some(handle) = world.unit(unit).and_then(|it| self.by_player.get(&it.owner?)) {
                self.readers.push(*handle);
                self.deliver(&ToClient::Components(
                    unit,
                    world.sent_components(unit, SentTo::Owner),
                ));
            }
        }
    }

    pub(super) fn tell(&mut self, handle: ClientId, message: Message) {
        self.readers.push(handle);
        self.deliver(&ToClient::Message(message));
    }

    /// Delivers what an event has the script say or show.
    #[inline]
    pub(super) fn take(&mut self, event: &Event, world: &World, views: &Views) {
        let (audience, message) = match *event {
            _ if self.boxes.is_empty() => return,
            Event::Told(audience, ref message) => {
                (audience, ToClient::Message(Message::clone(message)))
            }
            Event::Shown(screen, kind) if self.shown.insert((screen, kind as u8)) => {
                let panel = world.panel(screen.unwrap_or_default(), kind).unwrap_or_default();
                (screen.map_or(Audience::All, Audience::Player), ToClient::Panel(kind, panel))
            }
            Event::ElementChanged(screen, ref name)
                if self.elements.insert((screen, name.clone())) =>
            {
                let element = world.element(screen, name).or_else(|| world.element(None, name));
                let message = ToClient::Element(name, element.unwrap_or_default());
                let Some(player) = screen else {
                    let lacks_own =
                        |it: &(_, &Mailbox)| world.element(Some(it.1.player), name).is_none();
                    self.readers.extend(
                        self.boxes.iter().filter(lacks_own).map(|it: (&ClientId, _)| *it.0),
                    );
                    return self.deliver(&message);
                };
                (Audience::Player(player), message)
            }
            _ => return,
        };
        let mut readers = std::mem::take(&mut self.readers);
        self.list_readers(audience, world, views, &mut readers);
        self.readers = readers;
        self.deliver(&message);
    }

    /// `readers` is empty.
    pub(super) fn list_readers(
        &self,
        audience: Audience,
        world: &World,
        views: &Views,
        readers: &mut Vec<ClientId>,
    ) {
        match audience {
            _ if self.boxes.is_empty() => {}
            Audience::Player(player) => readers.extend(self.by_player.get(&player)),
            Audience::Near(area) => views.seeing(area, world, readers),
            Audience::All => readers.extend(self.boxes.keys()),
            _ => {}
        }
    }

    fn deliver(&mut self, message: &ToClient<'_>) {
        self.frames.clear();
        message.write(&mut self.frames);
        for handle in self.readers.drain(..) {
            if let Some(mailbox) = self.boxes.get_mut(&handle) {
                self.filled.extend(mailbox.frames.is_empty().then_some(handle));
                mailbox.frames.extend_from_slice(&self.frames);
            }
        }
    }

    /// Returns false if the line must wait, as the reader has had a tick's worth of chat. One who
    /// `is_slow` goes without, and is told so: others' chat must not cost them their connection.
    pub(super) fn offer_chat(&mut self, handle: ClientId, line: &[u8], is_slow: bool) -> bool {
        let Some(mailbox) = self.boxes.get_mut(&handle) else { return true };
        if mailbox.chat_bytes >= CHAT_BYTES {
            return false;
        }
        let was_empty = mailbox.frames.is_empty();
        if !is_slow {
            mailbox.frames.extend_from_slice(line);
            mailbox.chat_bytes += line.len();
        } else if !mailbox.is_missing_chat {
            let text = "your connection is too slow, so chat is left out until it has caught up";
            ToClient::Message(Message::Notice(text.into())).write(&mut mailbox.frames);
        }
        mailbox.is_missing_chat = is_slow;
        self.filled.extend((was_empty && !mailbox.frames.is_empty()).then_some(handle));
        true
    }

    pub(super) fn filled(&self) -> impl Iterator<Item = ClientId> {
        self.filled.iter().copied()
    }

    #[inline]
    pub(super) fn frames_for(&self, handle: ClientId) -> &[u8] {
        let mailbox = if self.filled.is_empty() { None } else { self.boxes.get(&handle) };
        mailbox.map_or(&[], |mailbox| &mailbox.frames)
    }

    pub(super) fn end_tick(&mut self) {
        self.shown.clear();
        self.elements.clear();
        for handle in self.filled.drain(..) {
            self.boxes.entry(handle).and_modify(|mailbox| {
                mailbox.chat_bytes = 0;
                mailbox.frames.clear();
                mailbox.frames.shrink_to(1024);
            });
        }
    }
}
