//! A room's parts, and how clients come into it and go.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use mordant_protocol::{RefusalCode, Token};
use mordant_sim::{Input, Join, PlayerId, Presence, Probe, Refusal, World};

use super::chat::ChatQueue;
use super::clients::{Client, Clients};
use super::codec::{Broadcast, Codec};
use super::inputs::InputQueue;
use super::mailboxes::Mailboxes;
use super::pause::Pause;
use super::replicas::Replicas;
use super::screening::Waste;
use super::views::Views;
use crate::counts::Counts;
use crate::limits::Limits;
use crate::peer::{ConnectionHandle, Peer};
use crate::script_log::ScriptLog;

/// A client that the gateway has let in.
pub(crate) struct Entrant {
    pub(crate) peer: Peer,
    pub(crate) role: Role,
    /// Version 2 has one, and version 1 none.
    pub(crate) token: Option<Token>,
    pub(crate) is_replica: bool,
}

pub(crate) enum Role {
    Joining(Join),
    Returning(PlayerId),
    Watching,
}

impl Role {
    pub(crate) fn player(&self) -> Option<PlayerId> {
        match self {
            Self::Joining(join) => Some(join.player),
            Self::Returning(player) => Some(*player),
            Self::Watching => None,
        }
    }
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
    pub(super) mailboxes: Mailboxes,
    pub(super) chat: ChatQueue,
    pub(super) broadcast: Broadcast,
    pub(crate) replicas: Replicas,
    pub(super) pause: Pause,
    pub(crate) script_log: ScriptLog,
    pub(super) reports: VecDeque<Report>,
    /// The operator's commands to the script that the last tick refused.
    pub(crate) refused_dos: Vec<(Box<[Box<str>]>, Refusal)>,
    /// That of players whose connection has ended, so that a new one does not start afresh.
    pub(super) waste: HashMap<PlayerId, Waste>,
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
            views: Views::new(&world),
            mailboxes: Mailboxes::default(),
            chat: ChatQueue::default(),
            broadcast: Broadcast::default(),
            replicas: Replicas::new(limits.send_queue_bytes / 4, world.current_tick()),
            pause: Pause::default(),
            script_log: ScriptLog::default(),
            reports: VecDeque::new(),
            refused_dos: Vec::new(),
            waste: HashMap::new(),
            counts: Counts::default(),
            probe: |_| {},
            world,
        }
    }

    pub(crate) fn world(&self) -> &World {
        &self.world
    }

    pub(crate) fn set_probe(&mut self, probe: Probe) {
        self.probe = probe;
        self.world.set_probe(Some(probe));
    }

    pub(crate) fn set_time(&mut self, utc_s: u64) {
        self.queue.set_time(utc_s);
    }

    /// Has the next tick take an operator's input.
    pub(crate) fn submit(&mut self, input: Input) {
        self.queue.submit(input);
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
            script_errors: self.script_log.errors(),
            tracked: self.views.tracked,
            waiting_chat,
            chat_late_ticks,
            ..self.counts
        }
    }

    pub(crate) fn enter(&mut self, handle: ConnectionHandle, entrant: Entrant) {
        let Entrant { peer, role, token, is_replica } = entrant;
        let mut client = Client::new(peer, role.player(), Codec::new(token), is_replica);
        client.waste = role.player().and_then(|it| self.waste.remove(&it)).unwrap_or_default();
        self.clients.insert(handle, client);
        match role {
            Role::Joining(join) => self.queue.push(join.into()),
            Role::Returning(player) => self.queue.push_return(player),
            Role::Watching => self.clients.new_replicas.push(handle),
        }
    }

    /// Hears that a connection has ended with no goodbye. If the host `has_closed` its door, the
    /// player's units are sheltered.
    pub(crate) fn exit(&mut self, handle: ConnectionHandle, has_closed: bool) {
        if let Some(Client { player: Some(player), batch, waste, .. }) = self.remove(handle) {
            if self.world.player(player).is_some_and(|it| it.presence != Presence::Away) {
                self.waste.insert(player, waste);
            }
            let input = if has_closed { Input::SendAway(player) } else { Input::Lost(player) };
            self.queue.push_exit(player, batch, input);
        }
    }

    /// Forgets a client, and tells the world nothing.
    pub(super) fn remove(&mut self, handle: ConnectionHandle) -> Option<Client> {
        self.replicas.remove(handle);
        self.clients.remove(handle)
    }

    /// Hears how much waits in a client's transport. That holds until the next tick has run.
    pub(crate) fn note_backlog(&mut self, handle: ConnectionHandle, bytes: usize) {
        self.clients.backlogs.insert(handle, bytes);
    }

    pub(crate) fn poll_report(&mut self) -> Option<Report> {
        self.reports.pop_front()
    }
}
