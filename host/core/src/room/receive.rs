//! A client's messages, on their way to becoming inputs.

use mordant_protocol::{CommandHeader, ToHost};
use mordant_sim::{Command, Input, Refusal};
use tracing::debug;

use super::screening::{Class, Screen, TOO_MANY, TOO_WASTEFUL};
use super::state::Room;
use crate::outbox::SendBuffer;
use crate::peer::ClientId;

/// What a message means for its connection.
pub(crate) enum Reception {
    Taken,
    /// The room answers, and closes the connection.
    Goodbye,
    /// The client is to be thrown out, for this reason.
    Abuse(&'static str),
}

impl Room {
    #[inline]
    pub(crate) fn receive(
        &mut self,
        now_ms: u64,
        handle: ClientId,
        frame: &[u8],
        out: &mut SendBuffer,
    ) -> Reception {
        let Some(client) = self.clients.get_mut(handle) else { return Reception::Taken };
        let allowance = self.limits.commands_per_tick + self.queue.ticks_put_off;
        let has_allowance = client.commands_in(self.queue.batch) < allowance;
        // Reading a command can cost far more than sending it, so one that cannot be taken is not read.
        if let Some(CommandHeader { number, is_order, is_message }) = CommandHeader::read(frame)
            && (is_order || is_message)
            && let class = if is_order { Class::Order } else { Class::Text }
            && !(has_allowance && client.waste.allows(class, now_ms))
        {
            client.codec.decode(now_ms, ToHost::Command { number, command: None });
            client
                .codec
                .outcomes()
                .into_iter()
                .for_each(|it| it.refuse(number, Refusal::TooManyWaiting));
            self.refuse_command(handle, Some(if has_allowance { TOO_WASTEFUL } else { TOO_MANY }));
            return Reception::Taken;
        }
        match ToHost::read(frame) {
            None | Some(ToHost::Hello(_)) => {}
            Some(ToHost::Pong(stamp)) => client.codec.handle_pong(stamp),
            Some(ToHost::Progress { tick, bytes }) => {
                self.replicas.handle_progress(handle, tick, bytes);
            }
            Some(ToHost::Resync(tick)) => {
                if !self.replicas.handle_desync(handle, tick, now_ms) {
                    return Reception::Abuse("this replica keeps falling out of step");
                }
            }
            Some(ToHost::Heartbeat) => {
                client.heartbeats = self.limits.commands_per_tick.min(client.heartbeats + 1);
                self.clients.owe_answer(handle);
            }
            Some(ToHost::Goodbye) => {
                self.leave(handle, out);
                return Reception::Goodbye;
            }
            Some(message) => match client.codec.decode(now_ms, message) {
                Some((number, command)) if !has_allowance => {
                    client.codec.refused(number, &command, Refusal::TooManyWaiting);
                    self.refuse_command(handle, Some(TOO_MANY));
                }
                Some((number, command)) => {
                    self.take_command(now_ms, handle, frame.len(), (number, command))
                }
                None => self.clients.owe_answer(handle),
            },
        }
        Reception::Taken
    }

    #[inline]
    fn take_command(
        &mut self,
        now_ms: u64,
        handle: ClientId,
        frame_bytes: usize,
        (number, mut command): (u32, Command),
    ) {
        let Some(client) = self.clients.get_mut(handle) else { return };
        let Some(player) = client.player else {
            client.codec.refused(number, &command, Refusal::NoUnit);
            return self.refuse_command(handle, Some("you are only watching"));
        };
        let screen = Screen {
            world: &self.world,
            chat: &self.chat,
            player,
            now_ms,
            frame_bytes,
            may_change: self.queue.has_operator_input,
        };
        let has_others = client.count_command(self.queue.batch);
        match screen.check(&mut command, &mut client.waste) {
            Ok(()) => {
                self.queue.push_command(
                    player,
                    has_others,
                    Input::Command { player, number, command },
                );
                self.clients.owe_answer(handle);
            }
            Err((why, notice)) => {
                client.codec.refused(number, &command, why);
                self.refuse_command(handle, notice);
            }
        }
    }

    /// It is acknowledged like any other, and neither the world nor its file has to do with it.
    #[cold]
    fn refuse_command(&mut self, handle: ClientId, notice: Option<&'static str>) {
        self.counts.refused_commands += 1;
        self.clients.owe_answer(handle);
        notice.into_iter().for_each(|text| self.notify(handle, text));
    }

    #[cold]
    fn leave(&mut self, handle: ClientId, out: &mut SendBuffer) {
        let Some(mut client) = self.remove(handle) else { return };
        out.write(client.peer, |out| client.answer_heartbeats(out));
        self.clients.leavers.push(client.peer);
        if let Some(player) = client.player {
            debug!("player {player} said goodbye");
            self.queue.push_exit(player, client.batch, Input::Leave(player));
        }
    }
}
