//! The clients in a room, and what each is owed.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use mordant_protocol::{ToClient, Token};
use mordant_sim::{Command, InOrder, Message, PlayerId, World};
use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::codec::{Codec, UpdateContext};
use super::pause::Pace;
use super::replicas::Stream;
use super::screening::Waste;
use super::views::Subscriber;
use crate::outbox::SendBuffer;
use crate::peer::{ClientId, ConnectionHandle, Peer};

/// A connection that the gateway has let in. It goes from room to room with its player.
#[derive(Debug)]
pub(crate) struct Client {
    /// In the room that it is in.
    pub(super) id: ClientId,
    pub(crate) connection: ConnectionHandle,
    pub(super) peer: Peer,
    /// Absent if it only watches.
    pub(crate) player: Option<PlayerId>,
    pub(super) codec: Codec,
    pub(crate) is_replica: bool,
    /// Present for a replica between two rooms.
    pub(super) stream: Option<Box<Stream>>,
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
    /// What it gave in the tick in which its player left a room, for the next.
    pub(super) carried: Vec<Command>,
    /// What it was told in that tick.
    pub(super) unread: Vec<Message>,
}

impl Client {
    /// Version 2 has a token, and version 1 none.
    pub(crate) fn new(
        (connection, peer): (ConnectionHandle, Peer),
        player: Option<PlayerId>,
        token: Option<Token>,
        is_replica: bool,
    ) -> Self {
        Self {
            id: ClientId::default(),
            connection,
            peer,
            player,
            codec: Codec::new(token),
            stream: None,
            is_replica,
            is_join_waiting: false,
            needs_ack: false,
            batch: 0,
            commands: 0,
            heartbeats: 0,
            notice: None,
            waste: Waste::default(),
            carried: Vec::new(),
            unread: Vec::new(),
        }
    }

    /// Forgets all that had to do with its last room.
    pub(super) fn change_rooms(&mut self) {
        (self.needs_ack, self.is_join_waiting, self.batch, self.commands) = Default::default();
        self.codec.change_rooms();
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

    /// Writes a tick's frames, with `messages` after the update. If it returns a time, its codec is to be woken then.
    #[inline]
    pub(super) fn write_update(
        &mut self,
        context: &UpdateContext<'_>,
        messages: &[u8],
        out: &mut SendBuffer,
    ) -> Option<u64> {
        let mut due_ms = None;
        out.write(self.peer, |out| {
            due_ms = self.codec.write_update(context, out);
            if !messages.is_empty() {
                out.extend_from_slice(messages);
            }
            if let Some(text) = self.notice {
                ToClient::Message(Message::Notice(text.into())).write(out);
                self.notice = None;
            }
            self.answer_heartbeats(out);
        });
        due_ms
    }

    #[inline]
    pub(super) fn answer_heartbeats(&mut self, out: &mut Vec<u8>) {
        (0..std::mem::take(&mut self.heartbeats)).for_each(|_| ToClient::Alive.write(out));
    }
}

#[inline]
fn find(all: &mut [Option<Client>], handle: ClientId) -> Option<&mut Client> {
    all.get_mut(handle.index())?.as_mut().filter(|it| it.id == handle)
}

#[derive(Debug, Default)]
pub(super) struct Clients {
    ids: SlotMap<ClientId, ()>,
    /// By the index of its id.
    pub(super) all: Vec<Option<Client>>,
    by_player: HashMap<PlayerId, ClientId, InOrder>,
    /// Who must be answered, even if nothing changes in their view.
    needs_ack: Vec<ClientId>,
    /// When each codec is to be woken. A timer whose client has gone is dropped when it falls due.
    pub(super) timers: BinaryHeap<Reverse<(u64, ClientId)>>,
    /// Whose view has begun or ended since the last tick.
    pub(super) view_changes: Vec<(ClientId, Option<Subscriber>)>,
    /// The replicas that have been let in since the last tick.
    pub(super) new_replicas: Vec<ClientId>,
    /// Who has said goodbye. They are answered by the tick that has them leave.
    pub(super) leavers: Vec<Peer>,
    /// The bytes that wait in the transports, for those who are behind with their reading.
    pub(super) backlogs: FxHashMap<ClientId, usize>,
}

impl Clients {
    #[inline]
    pub(super) fn warm(&self) -> u64 {
        self.all
            .iter()
            .flatten()
            .take(8)
            .map(|it| {
                u64::from(it.batch)
                    + u64::from(it.codec.progress().moves)
                    + u64::from(it.peer.door.0)
            })
            .sum()
    }

    #[inline]
    pub(super) fn get_mut(&mut self, handle: ClientId) -> Option<&mut Client> {
        find(&mut self.all, handle)
    }

    pub(super) fn handle_of(&self, player: PlayerId) -> Option<ClientId> {
        self.by_player.get(&player).copied()
    }

    pub(super) fn backlog(&self, handle: ClientId) -> usize {
        self.backlogs.get(&handle).copied().unwrap_or(0)
    }

    /// Those that have a player.
    pub(super) fn players(&self) -> usize {
        self.by_player.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ids.is_empty() && self.leavers.is_empty()
    }

    pub(super) fn ids(&self) -> Vec<ClientId> {
        self.ids.keys().collect()
    }

    pub(super) fn insert(&mut self, client: Client) -> ClientId {
        let (player, handle) = (client.player, self.ids.insert(()));
        self.all.resize_with(self.all.len().max(handle.index() + 1), || None);
        self.all[handle.index()] = Some(Client { id: handle, ..client });
        self.by_player.extend(player.map(|player| (player, handle)));
        handle
    }

    pub(super) fn remove(&mut self, handle: ClientId) -> Option<Client> {
        self.ids.remove(handle)?;
        let client = self.all[handle.index()].take()?;
        client.player.and_then(|player| self.by_player.remove(&player));
        self.view_changes.push((handle, None));
        Some(client)
    }

    /// Starts to show the world to a client.
    pub(super) fn welcome(&mut self, handle: ClientId) {
        let Some(client) = find(&mut self.all, handle) else { return };
        client.is_join_waiting = false;
        if client.is_replica {
            self.new_replicas.push(handle);
        } else {
            let player = client.player.unwrap_or_default();
            let subscriber = Subscriber { player, sees_detail: client.codec.is_version_2() };
            self.view_changes.push((handle, Some(subscriber)));
        }
    }

    pub(super) fn make_watcher(&mut self, handle: ClientId) {
        self.get_mut(handle)
            .and_then(|it| it.player.take())
            .and_then(|player| self.by_player.remove(&player));
        self.welcome(handle);
    }

    #[inline]
    pub(super) fn owe_answer(&mut self, handle: ClientId) {
        if find(&mut self.all, handle).is_some_and(|it| !std::mem::replace(&mut it.needs_ack, true))
        {
            self.needs_ack.push(handle);
        }
    }

    pub(super) fn fire_timers(&mut self, now_ms: u64) {
        while let Some(&Reverse((due_ms, handle))) = self.timers.peek()
            && due_ms <= now_ms
        {
            self.timers.pop();
            match find(&mut self.all, handle).map(|client| client.codec.wake(now_ms)) {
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
        mut visit: impl FnMut(ClientId, &mut Client),
    ) {
        self.needs_ack.retain(|&handle| {
            let Some(client) = find(&mut self.all, handle) else { return false };
            if pace == Pace::Run {
                client.codec.answer(|| world.first_waiting_command(client.player?));
                client.needs_ack = false;
            }
            visit(handle, client);
            client.needs_ack
        });
    }

    /// Says one thing to every version 2 client, apart from its update.
    pub(super) fn announce(&self, message: &ToClient<'_>, out: &mut SendBuffer) {
        for client in self.all.iter().flatten().filter(|client| client.codec.is_version_2()) {
            out.write(client.peer, |out| message.write(out));
        }
    }

    pub(super) fn bid_farewell(&mut self, out: &mut SendBuffer) {
        for peer in self.leavers.drain(..) {
            out.close_with(peer, |out| ToClient::Farewell.write(out));
        }
    }
}
