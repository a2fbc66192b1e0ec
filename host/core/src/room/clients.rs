//! The clients in a room, and what each is owed.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use mordant_protocol::ToClient;
use mordant_sim::{InOrder, Message, PlayerId, World};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;

use super::codec::{Codec, UpdateContext};
use super::pause::Pace;
use super::screening::Waste;
use super::views::Subscriber;
use crate::outbox::SendBuffer;
use crate::peer::{ConnectionHandle, Peer};

#[derive(Debug)]
pub(super) struct Client {
    pub(super) peer: Peer,
    /// Absent for a replica that only watches.
    pub(super) player: Option<PlayerId>,
    pub(super) codec: Codec,
    pub(super) is_replica: bool,
    /// Whether the world has put its join off to a later tick.
    pub(super) is_join_waiting: bool,
    /// Whether it is in [`Clients::needs_ack`].
    needs_ack: bool,
    /// The batch of its last command, and how many it gave in that.
    pub(super) batch: u32,
    commands: u32,
    /// Those that have yet to be answered.
    pub(super) heartbeats: u32,
    /// Why a command of this tick was refused.
    pub(super) notice: Option<&'static str>,
    pub(super) waste: Waste,
}

impl Client {
    pub(super) fn new(
        peer: Peer,
        player: Option<PlayerId>,
        codec: Codec,
        is_replica: bool,
    ) -> Self {
        Self {
            peer,
            player,
            codec,
            is_replica,
            is_join_waiting: false,
            needs_ack: false,
            batch: 0,
            commands: 0,
            heartbeats: 0,
            notice: None,
            waste: Waste::default(),
        }
    }

    #[inline]
    pub(super) fn commands_in(&self, batch: u32) -> u32 {
        if self.batch == batch { self.commands } else { 0 }
    }

    /// Says whether it has given others in this batch.
    #[inline]
    pub(super) fn count_command(&mut self, batch: u32) -> bool {
        (self.commands, self.batch) = (self.commands_in(batch) + 1, batch);
        self.commands > 1
    }

    #[inline]
    pub(super) fn answer_heartbeats(&mut self, out: &mut Vec<u8>) {
        (0..std::mem::take(&mut self.heartbeats)).for_each(|_| ToClient::Alive.write(out));
    }
}

#[derive(Debug, Default)]
pub(super) struct Clients {
    all: SecondaryMap<ConnectionHandle, Client>,
    by_player: HashMap<PlayerId, ConnectionHandle, InOrder>,
    /// Who must be answered, even if nothing changes in their view.
    needs_ack: Vec<ConnectionHandle>,
    /// When each codec is to be woken. A timer whose client has gone is dropped when it falls due.
    timers: BinaryHeap<Reverse<(u64, ConnectionHandle)>>,
    /// Whose view has begun or ended since the last tick.
    pub(super) view_changes: Vec<(ConnectionHandle, Option<Subscriber>)>,
    /// The replicas that have been let in since the last tick.
    pub(super) new_replicas: Vec<ConnectionHandle>,
    /// Who has said goodbye. They are answered by the tick that has them leave.
    pub(super) leavers: Vec<Peer>,
    /// The bytes that wait in the transports, for those who are behind with their reading.
    pub(super) backlogs: FxHashMap<ConnectionHandle, usize>,
    /// The entries of the update being written, kept for its memory.
    scratch: Vec<u8>,
}

impl Clients {
    #[inline]
    pub(super) fn get_mut(&mut self, handle: ConnectionHandle) -> Option<&mut Client> {
        self.all.get_mut(handle)
    }

    pub(super) fn handle_of(&self, player: PlayerId) -> Option<ConnectionHandle> {
        self.by_player.get(&player).copied()
    }

    pub(super) fn backlog(&self, handle: ConnectionHandle) -> usize {
        self.backlogs.get(&handle).copied().unwrap_or(0)
    }

    pub(super) fn insert(&mut self, handle: ConnectionHandle, client: Client) {
        self.by_player.extend(client.player.map(|player| (player, handle)));
        self.all.insert(handle, client);
    }

    pub(super) fn remove(&mut self, handle: ConnectionHandle) -> Option<Client> {
        let client = self.all.remove(handle)?;
        if let Some(player) = client.player {
            self.by_player.remove(&player);
            self.view_changes.push((handle, None));
        }
        Some(client)
    }

    /// Starts to show the world to the client of a player who has come into it.
    pub(super) fn welcome(&mut self, player: PlayerId) {
        let Some(handle) = self.handle_of(player) else { return };
        let client = &mut self.all[handle];
        client.is_join_waiting = false;
        if client.is_replica {
            self.new_replicas.push(handle);
        } else {
            let subscriber = Subscriber { player, sees_detail: client.codec.is_version_2() };
            self.view_changes.push((handle, Some(subscriber)));
        }
    }

    pub(super) fn make_watcher(&mut self, handle: ConnectionHandle) {
        self.all[handle].player.take().and_then(|player| self.by_player.remove(&player));
        self.new_replicas.push(handle);
    }

    #[inline]
    pub(super) fn owe_answer(&mut self, handle: ConnectionHandle) {
        if self.all.get_mut(handle).is_some_and(|it| !std::mem::replace(&mut it.needs_ack, true)) {
            self.needs_ack.push(handle);
        }
    }

    pub(super) fn fire_timers(&mut self, now_ms: u64) {
        while let Some(&Reverse((due_ms, handle))) = self.timers.peek()
            && due_ms <= now_ms
        {
            self.timers.pop();
            match self.all.get_mut(handle).map(|client| client.codec.wake(now_ms)) {
                Some(Some(later_ms)) => self.timers.push(Reverse((later_ms, handle))),
                _ => self.owe_answer(handle),
            }
        }
    }

    /// Visits those who are owed an answer. Commands that a pause holds are still owed one after it.
    pub(super) fn answer(
        &mut self,
        pace: Pace,
        world: &World,
        mut visit: impl FnMut(ConnectionHandle, &Client),
    ) {
        self.needs_ack.retain(|&handle| {
            let Some(client) = self.all.get_mut(handle) else { return false };
            if pace == Pace::Run {
                client.codec.answer(|| world.first_waiting_command(client.player?));
                client.needs_ack = false;
            }
            visit(handle, client);
            client.needs_ack
        });
    }

    /// Writes a tick's frames for one client, with its `messages` after the update.
    #[inline]
    pub(super) fn write_update(
        &mut self,
        handle: ConnectionHandle,
        context: &UpdateContext<'_>,
        messages: &[u8],
        out: &mut SendBuffer,
    ) {
        let client = &mut self.all[handle];
        out.write(client.peer, |out| {
            if let Some(due_ms) = client.codec.write_update(context, &mut self.scratch, out) {
                self.timers.push(Reverse((due_ms, handle)));
            }
            if !messages.is_empty() {
                out.extend_from_slice(messages);
            }
            if let Some(text) = client.notice.take() {
                ToClient::Message(Message::Notice(text.into())).write(out);
            }
            client.answer_heartbeats(out);
        });
    }

    /// Says one thing to every version 2 client, apart from its update.
    pub(super) fn announce(&self, message: &ToClient<'_>, out: &mut SendBuffer) {
        for client in self.all.values().filter(|client| client.codec.is_version_2()) {
            out.write(client.peer, |out| message.write(out));
        }
    }

    pub(super) fn bid_farewell(&mut self, out: &mut SendBuffer) {
        for peer in self.leavers.drain(..) {
            out.close_with(peer, |out| ToClient::Farewell.write(out));
        }
    }
}
