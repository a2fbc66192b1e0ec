//! A room's parts, and how clients come into it and go.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use mordant_protocol::RefusalCode;
use mordant_sim::{Event, Input, Join, Letter, PlayerId, Presence, Probe, Refusal, World};

use super::chat::ChatQueue;
use super::clients::{Client, Clients};
use super::codec::Broadcast;
use super::inbox::Envelope;
use super::inputs::InputQueue;
use super::mailboxes::Mailboxes;
use super::pause::Pause;
use super::replicas::Replicas;
use super::screening::Waste;
use super::views::{Views, Workspace};
use crate::counts::Counts;
use crate::limits::Limits;
use crate::outbox::SendBuffer;
use crate::peer::{ClientId, ConnectionHandle};

/// How a client's player comes into the world.
#[derive(Debug)]
pub(crate) enum Role {
    Joining(Join),
    Returning(PlayerId),
    /// In a letter.
    Arriving,
    Watching,
}

/// What the gateway must hear of a tick. A client that one names has left the room already.
#[derive(Debug)]
pub(crate) enum Report {
    /// The world would not have its player.
    Refused(ConnectionHandle, RefusalCode, String),
    /// It cannot be served.
    Dropped(ConnectionHandle, RefusalCode, &'static str),
    Kicked(ConnectionHandle, Arc<str>),
    /// This player was never made.
    JoinRefused {
        player: PlayerId,
        is_lasting: bool,
    },
    /// This player has left the map, or could not get back on to it.
    Absent(PlayerId),
    /// A script has banned this player for so many milliseconds, or with 0 lifted their ban.
    Banned(PlayerId, u64, Arc<str>),
    Renamed(PlayerId, Box<str>),
    /// Nothing is to be kept of this player.
    Erased(PlayerId),
}

/// What the other rooms must hear of a tick.
#[derive(Debug)]
pub(crate) enum Mail {
    /// The world has sent a letter. If that holds a player, their client goes with it.
    Sent(Arc<Letter>, Option<Box<Client>>),
    /// The world has taken this one.
    Received(Envelope),
    /// It has refused this one, for this reason. The client is that of the player in it.
    Declined(Envelope, Refusal, String, Option<Box<Client>>),
    /// The operator has had this player removed for good.
    Forgotten(PlayerId),
    /// The operator's input about a player who was on their way.
    Resubmit(Input),
}

#[derive(Debug)]
pub(crate) struct Room {
    pub(super) limits: Limits,
    pub(super) world: World,
    pub(super) queue: InputQueue,
    /// Those of the tick in progress, until the journal has taken them.
    pub(crate) inputs: Vec<Input>,
    pub(super) clients: Clients,
    pub(super) views: Views,
    /// The frames of its shards, kept for their memory.
    pub(super) parts: Vec<SendBuffer>,
    pub(super) mailboxes: Mailboxes,
    pub(super) chat: ChatQueue,
    pub(super) broadcast: Broadcast,
    pub(crate) replicas: Replicas,
    pub(super) pause: Pause,
    pub(crate) reports: VecDeque<Report>,
    pub(crate) mail: Vec<Mail>,
    /// That of players whose connection has ended, so that a new one does not start afresh.
    pub(super) waste: HashMap<PlayerId, Waste>,
    /// The players whom the next tick is to remove for good.
    pub(super) to_forget: HashSet<PlayerId>,
    pub(super) on_arrival: Vec<(PlayerId, Input)>,
    pub(super) arriving: usize,
    pub(super) counts: Counts,
    pub(crate) probe: Probe,
}

impl Room {
    /// The inputs `after_match` wait for the lobby.
    pub(crate) fn new(world: World, after_match: Vec<Input>, limits: Limits) -> Self {
        Self {
            limits,
            queue: InputQueue::new(after_match),
            inputs: Vec::new(),
            clients: Clients::default(),
            views: Views::new(&world, limits.clients_per_job),
            parts: Vec::new(),
            mailboxes: Mailboxes::default(),
            chat: ChatQueue::default(),
            broadcast: Broadcast::default(),
            replicas: Replicas::new(limits.send_queue_bytes / 4, world.current_tick()),
            pause: Pause::default(),
            mail: Vec::new(),
            reports: VecDeque::new(),
            waste: HashMap::new(),
            to_forget: HashSet::new(),
            on_arrival: Vec::new(),
            arriving: 0,
            counts: Counts::default(),
            probe: |_| {},
            world,
        }
    }

    pub(crate) fn world(&self) -> &World {
        &self.world
    }

    #[inline]
    pub(crate) fn set_probe(&mut self, probe: Option<Probe>) {
        self.probe = probe.unwrap_or(|_| {});
        self.world.set_probe(probe);
    }

    /// Trades its workspace for another.
    #[inline]
    pub(crate) fn trade(&mut self, work: &mut Box<Workspace>) {
        std::mem::swap(&mut self.views.work, work);
    }

    /// Reads the start of what its views will need. The result means nothing.
    #[inline]
    pub(crate) fn warm_views(&self) -> u64 {
        let is_changed = self.world.body_changes().units.first().is_some_and(|it| it.is_restyled);
        let is_rebuilt = matches!(self.world.events().first(), Some(Event::Rebuilt));
        let own = u64::from(self.world.settings().tick_rate) ^ u64::from(is_changed ^ is_rebuilt);
        self.views.warm() ^ self.clients.warm() ^ own
    }

    /// The same for the first units that its commands will move.
    #[inline]
    pub(crate) fn warm_movers(&self) -> u64 {
        self.queue
            .senders()
            .filter_map(|it| self.world.first_unit(it))
            .fold(0, |any, it| any ^ it.id.0)
    }

    pub(crate) fn set_time(&mut self, utc_s: u64) {
        self.queue.set_time(utc_s);
    }

    /// Has the next tick take an operator's input.
    pub(crate) fn submit(&mut self, input: Input) {
        if let Input::Forget(player) = input {
            self.to_forget.insert(player);
        }
        self.queue.submit(input);
    }

    /// The same, once a player who is in a letter has come.
    pub(crate) fn submit_on_arrival(&mut self, player: PlayerId, input: Input) {
        self.on_arrival.push((player, input));
    }

    /// The same, for one that comes before the script's start.
    pub(crate) fn inform(&mut self, input: Input) {
        self.queue.push_first(input);
    }

    pub(crate) fn submit_upgrade(&mut self, input: Input) {
        self.queue.upgrade = Some(input);
    }

    pub(crate) fn post(&mut self, envelope: Envelope) {
        self.queue.inbox.push(envelope);
    }

    /// Whether a letter with this player waits for it.
    pub(crate) fn expects(&self, player: PlayerId) -> bool {
        self.traveller(player).is_some()
    }

    pub(crate) fn traveller(&self, player: PlayerId) -> Option<&mordant_sim::Traveller> {
        self.queue.inbox.traveller(player)
    }

    pub(crate) fn waiting_letters(&self) -> usize {
        self.queue.inbox.len()
    }

    /// Has the next tick make up for time in which none was run.
    pub(crate) fn add_sleep(&mut self, ms: u64) {
        self.queue.slept_ms += ms;
    }

    /// Hears that it runs no tick this time. Its clients' commands wait for the next.
    pub(crate) fn skip(&mut self) {
        self.queue.ticks_put_off += 1;
        self.clients.backlogs.clear();
    }

    pub(crate) fn has_operator_input(&self) -> bool {
        self.queue.has_operator_input
    }

    /// The players who are connected to it, those on their way in included.
    pub(crate) fn connected(&self) -> usize {
        self.clients.players()
    }

    /// Those of them who have come since the last tick, and are not in its world yet.
    pub(crate) fn arriving(&self) -> usize {
        self.arriving
    }

    /// Whether it has no client and no input, so that only its world's own time can bring work.
    pub(crate) fn is_quiet(&self) -> bool {
        self.clients.is_empty() && self.queue.len() == 0
    }

    pub(crate) fn waiting_inputs(&self) -> usize {
        self.queue.len()
    }

    pub(crate) fn waiting_for(&self) -> Option<PlayerId> {
        self.pause.waiting_for()
    }

    /// Its part of a host's counts.
    pub(crate) fn counts(&self) -> Counts {
        let (waiting_chat, chat_late_ticks) = self.chat.backlog(self.world.current_tick());
        Counts {
            replicas: self.replicas.len(),
            tracked: self.views.tracked,
            waiting_chat,
            chat_late_ticks,
            ..self.counts
        }
    }

    /// Takes what it has done so far out of its counts.
    pub(crate) fn take_counts(&mut self) -> Counts {
        std::mem::take(&mut self.counts)
    }

    pub(crate) fn enter(&mut self, mut client: Client, role: Role) -> ClientId {
        if let Some(waste) = client.player.and_then(|it| self.waste.remove(&it)) {
            client.waste = waste;
        }
        client.is_join_waiting = matches!(role, Role::Arriving);
        self.arriving += usize::from(matches!(role, Role::Joining(_) | Role::Arriving));
        for (command, player) in client.carried.drain(..).zip(client.player.into_iter().cycle()) {
            self.queue.push_command(player, true, Input::command(player, command));
        }
        let handle = self.clients.insert(client);
        match role {
            Role::Joining(join) => self.queue.push(join.into()),
            Role::Returning(player) => self.queue.push_return(player),
            Role::Arriving => {}
            Role::Watching => self.clients.welcome(handle),
        }
        handle
    }

    /// Takes out the client of a player who is no longer in the world.
    pub(super) fn detach(&mut self, player: PlayerId) -> Option<Box<Client>> {
        let handle = self.clients.handle_of(player)?;
        let (stream, mut client) = (self.replicas.remove(handle), self.clients.remove(handle)?);
        client.stream = stream.map(Box::new).or(client.stream);
        client.change_rooms();
        Some(client.into())
    }

    /// Sends away whoever is still watching.
    pub(crate) fn dismiss(&mut self, why: &str) {
        for handle in self.clients.ids() {
            let report = self.remove(handle).map(|it| Report::Kicked(it.connection, why.into()));
            self.reports.extend(report);
        }
    }

    /// Hears that a connection has ended with no goodbye. If the host `has_closed` its door, the
    /// player's units are sheltered.
    pub(crate) fn exit(&mut self, handle: ClientId, has_closed: bool) {
        if let Some(Client { player: Some(player), batch, waste, .. }) = self.remove(handle) {
            if self.world.player(player).is_some_and(|it| it.presence != Presence::Away) {
                self.waste.insert(player, waste);
            }
            let input = if has_closed { Input::SendAway(player) } else { Input::Lost(player) };
            self.queue.push_exit(player, batch, input);
        }
    }

    /// Forgets a client, and tells the world nothing.
    pub(super) fn remove(&mut self, handle: ClientId) -> Option<Client> {
        self.replicas.remove(handle);
        self.clients.remove(handle)
    }

    /// Hears how much waits in a client's transport. That holds until the next tick has run.
    pub(crate) fn note_backlog(&mut self, handle: ClientId, bytes: usize) {
        self.clients.backlogs.insert(handle, bytes);
    }
}
