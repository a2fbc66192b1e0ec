//! Chat on its way to its readers. A line is cheap to send and may have a hundred thousand, so a
//! tick copies only so much. The rest waits, and speakers take turns.

use std::collections::VecDeque;
use std::sync::Arc;

use mordant_protocol::ToClient;
use mordant_sim::{Audience, Event, Message, PlayerId, Tick, World};
use rustc_hash::FxHashMap;

use super::mailboxes::Mailboxes;
use super::views::Views;
use crate::limits::{CHAT_TICK_BYTES, WAITING_LINES, WAITING_LINES_EACH};
use crate::peer::ClientId;

#[derive(Debug)]
struct Line {
    spoken: Tick,
    audience: Audience,
    message: Arc<Message>,
}

#[derive(Debug, Default)]
pub(super) struct ChatQueue {
    /// No speaker's list is empty.
    waiting: FxHashMap<PlayerId, VecDeque<Line>>,
    count: usize,
    /// Those speakers, whose turn it is first.
    turns: VecDeque<PlayerId>,
    /// The line that is going out: its tick, its frames, and who has yet to get it.
    spoken: Tick,
    frames: Vec<u8>,
    readers: Vec<ClientId>,
    /// What this tick may still copy.
    room_bytes: usize,
}

impl ChatQueue {
    pub(super) fn has_room_for(&self, speaker: PlayerId) -> bool {
        self.count < WAITING_LINES
            && self.waiting.get(&speaker).is_none_or(|lines| lines.len() < WAITING_LINES_EACH)
    }

    /// How many lines wait, and for how many ticks the oldest has.
    pub(super) fn backlog(&self, now: Tick) -> (usize, u64) {
        let current = (!self.readers.is_empty()).then_some(self.spoken);
        let oldest = self.waiting.values().map(|lines| lines[0].spoken).chain(current).min();
        (self.count + usize::from(current.is_some()), oldest.map_or(0, |tick| now.0 - tick.0))
    }

    pub(super) fn begin_tick(&mut self) {
        self.room_bytes = CHAT_TICK_BYTES;
    }

    /// Queues an event if it is a line of chat, and says whether it is.
    #[inline]
    pub(super) fn take(&mut self, event: &Event, now: Tick) -> bool {
        let Event::Told(audience, message) = event else { return false };
        let Message::Chat { from, .. } = **message else { return false };
        let lines = self.waiting.entry(from).or_default();
        self.turns.extend(lines.is_empty().then_some(from));
        lines.push_back(Line { spoken: now, audience: *audience, message: message.clone() });
        self.count += 1;
        true
    }

    /// Delivers lines until none is left, or this tick or one of their readers has no room.
    pub(super) fn send(
        &mut self,
        mailboxes: &mut Mailboxes,
        (world, views): (&World, &Views),
        is_slow: impl Fn(ClientId) -> bool,
    ) {
        while self.room_bytes > 0 {
            if self.readers.is_empty() {
                let Some(line) = self.next_line() else { return };
                self.spoken = line.spoken;
                self.frames.clear();
                ToClient::Message(Message::clone(&line.message)).write(&mut self.frames);
                mailboxes.list_readers(line.audience, world, views, &mut self.readers);
            }
            // A short line costs a reader's look-up and its write all the same.
            let cost = self.frames.len().max(64);
            self.readers.retain(|&reader| {
                let is_done = self.room_bytes > 0
                    && mailboxes.offer_chat(reader, &self.frames, is_slow(reader));
                self.room_bytes = self.room_bytes.saturating_sub(cost * usize::from(is_done));
                !is_done
            });
            if !self.readers.is_empty() {
                self.room_bytes = 0;
            }
        }
    }

    fn next_line(&mut self) -> Option<Line> {
        let speaker = self.turns.pop_front()?;
        let lines = self.waiting.get_mut(&speaker)?;
        let line = lines.pop_front();
        match lines.is_empty() {
            true => _ = self.waiting.remove(&speaker),
            false => self.turns.push_back(speaker),
        }
        self.count -= 1;
        line
    }
}
