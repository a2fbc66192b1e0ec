//! Lockstep. A replica is sent a snapshot and then each tick's inputs and hash, as fast as it says
//! that it has read them. All replicas read from one history of ticks, each at its own place.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use mordant_protocol::{
    MAX_MESSAGE_BYTES, RefusalCode, TickRecord, ToClient, pack_snapshot, whole_frames,
};
use mordant_sim::{Input, Message, PlayerId, Snapshot, Tick, World, WorldHash};
use tracing::warn;

use super::codec::Progress;
use crate::limits::{BASE_TICKS, HISTORY_BYTES, PACKING_TICKS, RESYNC_MS, RESYNCS, is_within_rate};
use crate::peer::ClientId;

/// Work that is too slow for a tick: making a snapshot ready to send. [`run`](Self::run) it on any
/// thread, and give the result to `Core::packed`.
#[derive(Debug)]
pub struct Packing {
    base: Base,
    /// The ticks from there to the one that is wanted.
    ticks: Vec<Arc<[u8]>>,
}

/// A snapshot that is ready to send.
#[derive(Debug)]
pub struct Packed(Option<Vec<u8>>);

impl Packing {
    /// Does the work.
    pub fn run(self) -> Packed {
        let (snapshot, hash) = &*self.base;
        let caught_up = || {
            let mut world = World::restore(snapshot).ok()?;
            for bytes in &self.ticks {
                world.tick(&TickRecord::read(&mut &**bytes)?.inputs);
            }
            Some(pack_snapshot(&world.snapshot(), world.hash()))
        };
        let bytes =
            if self.ticks.is_empty() { Some(pack_snapshot(snapshot, *hash)) } else { caught_up() };
        Packed(bytes.filter(|bytes| bytes.len() < MAX_MESSAGE_BYTES))
    }
}

type Base = Arc<(Snapshot, WorldHash)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// It needs a snapshot: of this tick, to find what differed, or else of any.
    Waiting(Option<Tick>),
    /// One is being packed for it, of the tick before `next`.
    Packing {
        next: Tick,
    },
    Following {
        next: Tick,
    },
    /// It cannot be served, for this reason.
    Lost(RefusalCode, &'static str),
}

#[derive(Debug)]
struct Replica {
    /// Absent if it only watches.
    player: Option<PlayerId>,
    state: State,
    /// The frames of one message, and how much of that has been sent.
    frames: Vec<u8>,
    offset: usize,
    bytes_sent: u64,
    /// What it last said of itself.
    bytes_read: u64,
    tick_run: Tick,
    resync_due_ms: u64,
    /// The acknowledgement that it is owed, once it has been sent this tick.
    ack: Option<(Tick, Progress)>,
    /// Why a command was refused. It goes out with the next tick.
    notice: Option<&'static str>,
}

/// What a replica's connection takes along to another room.
#[derive(Debug, Default)]
pub(super) struct Stream {
    /// Frames that are still to go, which may end a message that has begun.
    unsent: Vec<u8>,
    bytes_sent: u64,
    bytes_read: u64,
}

#[derive(Debug)]
pub(crate) struct Replicas {
    /// What may be on its way to one replica.
    window_bytes: u64,
    all: BTreeMap<ClientId, Replica>,
    /// The last ticks, up to `last`. There are none while there is no replica.
    history: VecDeque<Arc<[u8]>>,
    history_bytes: usize,
    last: Tick,
    /// Two snapshots, from which the world at any recent tick can be had again.
    bases: VecDeque<Base>,
    packing: Option<Packing>,
    is_packing: bool,
    next_packing: Tick,
    scratch: Vec<u8>,
}

impl Replicas {
    pub(super) fn new(window_bytes: usize, now: Tick) -> Self {
        Self {
            window_bytes: window_bytes as u64,
            all: BTreeMap::new(),
            history: VecDeque::new(),
            history_bytes: 0,
            last: now,
            bases: VecDeque::new(),
            packing: None,
            is_packing: false,
            next_packing: Tick(0),
            scratch: Vec::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    /// `greeting` is its first frames.
    pub(super) fn add(
        &mut self,
        handle: ClientId,
        player: Option<PlayerId>,
        Stream { unsent, bytes_sent, bytes_read }: Stream,
        greeting: Vec<u8>,
        now: Tick,
    ) {
        let (state, frames, tick_run) = (State::Waiting(None), [unsent, greeting].concat(), now);
        let replica = Replica {
            player,
            state,
            frames,
            offset: 0,
            bytes_sent,
            bytes_read,
            tick_run,
            resync_due_ms: 0,
            ack: None,
            notice: None,
        };
        self.all.insert(handle, replica);
    }

    pub(super) fn remove(&mut self, handle: ClientId) -> Option<Stream> {
        let Replica { mut frames, offset, bytes_sent, bytes_read, .. } =
            self.all.remove(&handle)?;
        Some(Stream { unsent: frames.split_off(offset), bytes_sent, bytes_read })
    }

    pub(super) fn handle_progress(&mut self, handle: ClientId, tick: Tick, bytes: u64) {
        if let Some(replica) = self.all.get_mut(&handle) {
            // It also counts pings, which are not counted here.
            (replica.tick_run, replica.bytes_read) = (tick, bytes.min(replica.bytes_sent));
        }
    }

    /// Returns false if it has asked too often.
    pub(super) fn handle_desync(&mut self, handle: ClientId, tick: Tick, now_ms: u64) -> bool {
        let following =
            self.all.get_mut(&handle).filter(|it| matches!(it.state, State::Following { .. }));
        following.is_none_or(|replica| {
            warn!("a replica says that it is out of step at tick {tick}");
            replica.state = State::Waiting(Some(tick));
            is_within_rate(&mut replica.resync_due_ms, now_ms, RESYNC_MS, RESYNCS)
        })
    }

    /// A command that never reached the world is acknowledged apart from it.
    pub(super) fn acknowledge(&mut self, handle: ClientId, progress: Progress) {
        if let Some(replica) = self.all.get_mut(&handle) {
            replica.ack = Some((Tick(self.last.0 + 1), progress));
        }
    }

    /// The entries go ahead of the tick, which would acknowledge their commands.
    pub(super) fn refuse(&mut self, handle: ClientId, entries: &[u8]) {
        let has_room =
            |it: &&mut Replica| (it.frames.len() - it.offset) as u64 <= self.window_bytes;
        if let Some(replica) =
            self.all.get_mut(&handle).filter(|it| !entries.is_empty() && has_room(it))
        {
            ToClient::Update { ticks: 0, entries }.write(&mut replica.frames);
        }
    }

    pub(super) fn notify(&mut self, handle: ClientId, text: &'static str) {
        self.all.entry(handle).and_modify(|replica| replica.notice = Some(text));
    }

    /// The players whose replicas have not yet run this tick.
    pub(super) fn players_behind(&self, tick: Tick) -> impl Iterator<Item = PlayerId> {
        self.all.values().filter(move |it| it.tick_run < tick).filter_map(|it| it.player)
    }

    fn first_kept(&self) -> Tick {
        Tick(self.last.0 + 1 - self.history.len() as u64)
    }

    /// Takes the tick that `world` has just run.
    pub(super) fn record(&mut self, world: &World, inputs: &[Input]) {
        self.last = world.current_tick();
        if self.all.is_empty() {
            (self.history, self.history_bytes, self.bases) = Default::default();
            return;
        }
        self.scratch.clear();
        TickRecord::write(inputs, Some(world.hash()), &mut self.scratch);
        self.history.push_back(self.scratch.as_slice().into());
        self.history_bytes += self.scratch.len() + size_of::<[usize; 4]>();
        if self.bases.back().is_none_or(|base| self.last.0 - base.0.tick().0 >= BASE_TICKS) {
            self.bases.drain(..self.bases.len().saturating_sub(1));
            self.bases.push_back(Arc::new((world.snapshot(), world.hash())));
        }
        let places = self.all.values().filter_map(|replica| match replica.state {
            State::Packing { next } | State::Following { next } => Some(next),
            _ => None,
        });
        let needed = places.fold(self.bases[0].0.tick(), Tick::min);
        while self.first_kept() < needed || self.history_bytes > HISTORY_BYTES {
            let dropped = self.history.pop_front().expect("there is a tick to drop");
            self.history_bytes -= dropped.len() + size_of::<[usize; 4]>();
        }
    }

    /// Asks for the next snapshot that is needed, unless one was asked for lately and ticks are passing.
    pub(super) fn plan(&mut self, world: &World, is_paused: bool) {
        let wishes = self.all.values().filter_map(|replica| match replica.state {
            State::Waiting(wish) => Some(wish),
            _ => None,
        });
        // The oldest wish is first, so that none waits for ever behind the others.
        let wish = wishes.min_by_key(|wish| wish.unwrap_or(self.next_packing));
        let Some(wish) =
            wish.filter(|_| !self.is_packing && (is_paused || self.last >= self.next_packing))
        else {
            return;
        };
        let first = self.first_kept();
        let from_a_base = |tick: Tick| {
            let base =
                self.bases.iter().rfind(|base| base.0.tick() <= tick && tick <= self.last)?;
            let skipped = (base.0.tick().0 + 1).checked_sub(first.0)? as usize;
            let ticks = self.history.iter().skip(skipped).take((tick.0 - base.0.tick().0) as usize);
            Some((tick, Packing { base: base.clone(), ticks: ticks.cloned().collect() }))
        };
        let (tick, packing) = wish.and_then(from_a_base).unwrap_or_else(|| {
            let fresh = self.bases.back().filter(|base| base.0.tick() == self.last).cloned();
            let base = fresh.unwrap_or_else(|| Arc::new((world.snapshot(), world.hash())));
            (self.last, Packing { base, ticks: Vec::new() })
        });
        for replica in self.all.values_mut() {
            if [State::Waiting(wish), State::Waiting(None)].contains(&replica.state) {
                replica.state = State::Packing { next: Tick(tick.0 + 1) };
            }
        }
        (self.packing, self.is_packing) = (Some(packing), true);
        self.next_packing = Tick(self.last.0 + PACKING_TICKS);
    }

    pub(crate) fn has_packing(&self) -> bool {
        self.packing.is_some()
    }

    pub(crate) fn poll_packing(&mut self) -> Option<Packing> {
        self.packing.take()
    }

    pub(crate) fn packed(&mut self, Packed(bytes): Packed) {
        self.is_packing = false;
        for replica in self.all.values_mut() {
            let State::Packing { next } = replica.state else { continue };
            bytes.iter().for_each(|bytes| ToClient::Snapshot(bytes).write(&mut replica.frames));
            replica.state = match bytes {
                Some(_) => State::Following { next },
                None => {
                    State::Lost(RefusalCode::REPLICA, "the world is too large to send to a replica")
                }
            };
        }
    }

    /// Gives `send` each replica's next frames, or why it cannot go on.
    pub(super) fn pump(
        &mut self,
        mut send: impl FnMut(ClientId, Result<&[u8], (RefusalCode, &'static str)>),
    ) {
        let first = self.first_kept();
        for (handle, replica) in &mut self.all {
            let room =
                self.window_bytes.saturating_sub(replica.bytes_sent - replica.bytes_read) as usize;
            while let State::Following { next } = &mut replica.state
                && *next <= self.last
            {
                let Some(place) = next.0.checked_sub(first.0) else {
                    replica.state =
                        State::Lost(RefusalCode::FULL, "this replica has fallen too far behind");
                    break;
                };
                if replica.frames.len() - replica.offset >= room {
                    break;
                }
                ToClient::Tick(&self.history[place as usize]).write(&mut replica.frames);
                if let Some((_, progress)) = replica.ack.take_if(|(tick, _)| tick <= next) {
                    self.scratch.clear();
                    progress.write(Progress::default(), &mut self.scratch);
                    ToClient::Update { ticks: 0, entries: &self.scratch }
                        .write(&mut replica.frames);
                }
                if let Some(text) = replica.notice.take() {
                    ToClient::Message(Message::Notice(text.into())).write(&mut replica.frames);
                }
                next.0 += 1;
            }
            if let State::Lost(code, why) = replica.state {
                send(*handle, Err((code, why)));
                continue;
            }
            let frames = whole_frames(&replica.frames[replica.offset..], room);
            send(*handle, Ok(frames));
            replica.bytes_sent += frames.len() as u64;
            replica.offset += frames.len();
            if 2 * replica.offset >= replica.frames.len() {
                replica.frames.drain(..std::mem::take(&mut replica.offset));
                replica.frames.shrink_to(2 * replica.frames.len().max(4096));
            }
        }
    }
}
