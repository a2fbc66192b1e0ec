//! Writing a tick's frames to each connection, and ending those that cannot be served.

use std::cmp::Reverse;

use mordant_protocol::{RefusalCode, ToClient};
use mordant_sim::Input;
use tracing::warn;

use super::{Connection, Connections, Parting, Timer};
use crate::Seat;
use crate::limits::TICK_BYTES;
use crate::outbox::Outbox;
use crate::speech::Scene;

impl Connections {
    /// Writes all that this tick has for one client, its `mail` last, as one write.
    #[inline]
    pub(crate) fn tell(&mut self, seat: Seat, scene: &Scene<'_>, mail: &[u8], outbox: &mut Outbox) {
        let Connection { peer, playing: Some(playing), .. } = &mut self.seats[seat] else { return };
        if outbox.this_tick.len() > TICK_BYTES {
            return self.unserved.push(seat);
        }
        playing.commands = 0;
        outbox.this_tick.write(*peer, |out| {
            if let Some(due_ms) = playing.speech.tell(scene, &mut self.scratch, out) {
                self.timers.push(Reverse((due_ms, seat, Timer::Speech)));
            }
            if !mail.is_empty() {
                out.extend_from_slice(mail);
            }
            playing.answer_heartbeats(out);
        });
    }

    /// Writes what each replica has room for. `inputs` are the next tick's.
    pub(crate) fn tell_replicas(
        &mut self,
        has_run: bool,
        inputs: &mut Vec<Input>,
        outbox: &mut Outbox,
    ) {
        let mut lost = Vec::new();
        self.replicas.pump(|seat, frames| {
            let Connection { peer, playing: Some(playing), .. } = &mut self.seats[seat] else {
                return;
            };
            playing.commands *= u32::from(!has_run);
            match frames {
                Ok(frames) => outbox.this_tick.write(*peer, |out| {
                    out.extend_from_slice(frames);
                    playing.answer_heartbeats(out);
                }),
                Err(why) => lost.push((seat, why)),
            }
        });
        lost.into_iter().for_each(|(seat, why)| self.drop_for(seat, why, inputs, outbox));
    }

    /// Says one thing to every version 2 client, outside a tick.
    pub(crate) fn announce(&mut self, message: &ToClient<'_>, outbox: &mut Outbox) {
        for Connection { peer, playing, .. } in self.seats.values() {
            if playing.as_ref().is_some_and(|playing| playing.speech.is_version_2()) {
                outbox.this_tick.write(*peer, |out| message.write(out));
            }
        }
    }

    fn drop_for(&mut self, seat: Seat, text: &str, inputs: &mut Vec<Input>, outbox: &mut Outbox) {
        let notice = ToClient::Refused { code: RefusalCode::FULL, text };
        outbox.this_tick.close_with(self.seats[seat].peer, &notice);
        inputs.extend(self.remove(seat, Parting::Overload).map(Input::Lost));
    }

    /// Ends the connections that this tick had no room for. `inputs` are the next tick's.
    pub(crate) fn drop_unserved(&mut self, inputs: &mut Vec<Input>, outbox: &mut Outbox) {
        if !self.unserved.is_empty() {
            let count = self.unserved.len();
            warn!(
                "dropped {count} clients: one tick had too much to send; try a smaller world.view_range"
            );
        }
        for seat in std::mem::take(&mut self.unserved) {
            self.drop_for(seat, "the server has too much to send", inputs, outbox);
        }
    }
}
