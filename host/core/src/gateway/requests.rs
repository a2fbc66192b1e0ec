//! What a client asks of the host, and not of its room: the game's art, and a pass for another device.

use std::collections::BTreeMap;
use std::sync::Arc;

use mordant_protocol::{ToClient, ToHost};
use mordant_sim::Message;

use super::connections::Gateway;
use crate::limits::{ART_PART_BYTES, ART_TICK_BYTES, PASS_MS};
use crate::outbox::Outbox;
use crate::peer::ConnectionHandle;

impl Gateway {
    #[cold]
    pub(super) fn answer(
        &mut self,
        now_ms: u64,
        handle: ConnectionHandle,
        frame: &[u8],
        outbox: &mut Outbox,
    ) {
        let connection = &mut self.connections[handle];
        let Some(session) = connection.session.as_mut().filter(|_| !connection.may_be_v1) else {
            return;
        };
        let answer = match (ToHost::read(frame), session.player) {
            (Some(ToHost::Fetch { file: "", .. }), _) => {
                session.follows_art = true;
                ToClient::Art(&self.art.manifest)
            }
            (Some(ToHost::Fetch { file, offset }), _) => {
                let is_new = self.art.fetches.insert(handle, (file.into(), offset)).is_none();
                return self.art.turns.extend(is_new.then_some(handle));
            }
            (Some(ToHost::Move), Some(player)) => ToClient::Pass {
                pass: self.accounts.issue_pass(player, now_ms + PASS_MS),
                ms: PASS_MS,
            },
            (Some(ToHost::Move), None) => {
                ToClient::Message(Message::Notice("you are only watching".into()))
            }
            _ => return,
        };
        outbox.this_tick.write(connection.peer, |out| answer.write(out));
    }

    pub(crate) fn set_art(
        &mut self,
        manifest: String,
        files: BTreeMap<String, Arc<[u8]>>,
        outbox: &mut Outbox,
    ) {
        let is_new = manifest != self.art.manifest;
        (self.art.manifest, self.art.files) = (manifest, files);
        for connection in self.connections.values().filter(|_| is_new) {
            if connection.session.as_ref().is_some_and(|it| it.follows_art) {
                let message = ToClient::Art(&self.art.manifest);
                outbox.this_tick.write(connection.peer, |out| message.write(out));
            }
        }
    }

    /// Answers those who have waited longest, until this tick has copied its share.
    pub(crate) fn send_art(&mut self, outbox: &mut Outbox) {
        let mut sent = 0;
        while let Some(handle) = self.art.turns.pop_front_if(|_| sent < ART_TICK_BYTES) {
            let asked = self.art.fetches.remove(&handle).zip(self.connections.get(handle));
            let Some(((file, offset), connection)) = asked else { continue };
            let whole = self.art.files.get(&file).map_or(&[][..], |it| it);
            let rest = &whole[offset.min(whole.len() as u64) as usize..];
            let bytes = &rest[..rest.len().min(ART_PART_BYTES)];
            let part = ToClient::Part { file: &file, size: whole.len() as u64, offset, bytes };
            outbox.this_tick.write(connection.peer, |out| part.write(out));
            sent += bytes.len() + file.len();
        }
    }
}
