//! A room's tick, phase by phase.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use mordant_protocol::{RefusalCode, ToClient};
use mordant_sim::{Event, Input};
use tracing::warn;

use super::clients::Client;
use super::codec::UpdateContext;
use super::pause::Pace;
use super::state::{Report, Room};
use crate::crash::Crash;
use crate::limits::{TICK_BYTES, TILE_RUNS_PER_TICK};
use crate::outbox::SendBuffer;
use crate::peer::ClientId;
use crate::workers::Workers;

/// A client that cannot go on, with what it is told.
type Unserved = (ClientId, RefusalCode, &'static str);

/// What all rooms' ticks are given.
#[derive(Clone, Copy)]
pub(crate) struct TickContext<'a> {
    pub(crate) now_ms: u64,
    pub(crate) is_disk_slow: bool,
    pub(crate) workers: &'a Workers,
}

impl Room {
    /// Runs the world on all that has arrived, and writes each client's frames. It says whether the
    /// world has run, and then leaves that tick's inputs in [`Self::inputs`].
    pub(crate) fn tick(
        &mut self,
        context: TickContext<'_>,
        out: &mut SendBuffer,
    ) -> Result<bool, Crash> {
        let now_ms = context.now_ms;
        let pace = self.decide_pace(now_ms, out);
        let mut unserved = Vec::new();
        if pace != Pace::Wait {
            self.simulate()?;
            self.handle_events();
            self.settle_letters();
            self.update_views();
            self.route_messages();
            self.answer_commands(now_ms, pace);
            unserved = self.write_updates(context, out);
            self.record_for_replicas();
            self.clients.bid_farewell(out);
        }
        unserved.extend(self.write_to_replicas(pace, out));
        self.drop_clients(unserved);
        self.clients.backlogs.clear();
        Ok(pace != Pace::Wait)
    }

    /// Decides whether the match waits for a replica, and tells everyone when that changes.
    fn decide_pace(&mut self, now_ms: u64, out: &mut SendBuffer) -> Pace {
        let before = self.pause.waiting_for();
        self.pause.decide(&self.world, &self.replicas, now_ms);
        self.broadcast.waiting_for = self.pause.waiting_for();
        if self.pause.waiting_for() != before {
            self.clients.announce(&ToClient::Waiting(self.pause.waiting_for()), out);
        }
        let pace = self.pause.pace(now_ms, || self.queue.has_urgent_input());
        self.queue.take(pace, &self.world, &mut self.inputs);
        pace
    }

    fn simulate(&mut self) -> Result<(), Crash> {
        Crash::catch(&mut self.world, &self.inputs)?;
        (self.probe)("views");
        self.arriving = 0;
        self.counts.changes += self.world.body_changes().units.len() as u64;
        Ok(())
    }

    /// Starts and ends views, and works out who can see any of what has changed.
    fn update_views(&mut self) {
        for (handle, subscriber) in std::mem::take(&mut self.clients.view_changes) {
            self.views.subscribe(handle, subscriber);
            self.mailboxes.subscribe(handle, subscriber, &self.world);
            let unread = self.clients.get_mut(handle).map(|it| std::mem::take(&mut it.unread));
            unread.into_iter().flatten().for_each(|message| self.mailboxes.tell(handle, message));
        }
        let has_broadcast = self.broadcast.gather(&self.world);
        if self.broadcast.is_rebuilt {
            self.mailboxes.show_all_panels(&self.world);
        }
        self.views.begin_tick(&self.world, self.broadcast.is_rebuilt, has_broadcast);
    }

    /// Puts notices, panels and as much chat as there is room for into their readers' mailboxes.
    fn route_messages(&mut self) {
        let Self { world, views, mailboxes, chat, clients, limits, .. } = self;
        let is_slow = |handle| clients.backlog(handle) > limits.send_queue_bytes / 2;
        chat.begin_tick();
        chat.send(mailboxes, (world, views), is_slow);
        let mut has_combat = false;
        for event in world.events() {
            has_combat |= matches!(event, Event::Hit { .. } | Event::Died(_));
            if chat.take(event, world.current_tick()) {
                chat.send(mailboxes, (world, views), is_slow);
            } else {
                mailboxes.take(event, world, views);
            }
        }
        mailboxes.tell_secrets(world);
        mailboxes.filled().for_each(|handle| views.mark_dirty(handle));
        if has_combat {
            self.route_hits();
        }
    }

    /// Has those visited who are owed an answer, whatever they can see.
    fn answer_commands(&mut self, now_ms: u64, pace: Pace) {
        let Self { world, views, replicas, clients, .. } = self;
        clients.fire_timers(now_ms);
        clients.answer(pace, world, |handle, client| match client.is_replica {
            false => views.mark_dirty(handle),
            // Its own world acknowledges the commands that have reached it.
            true => {
                let player = client.player.and_then(|player| world.player(player));
                let mut entries = Vec::new();
                client.codec.outcomes().into_iter().for_each(|it| it.write_refusals(&mut entries));
                replicas.refuse(handle, &entries);
                if client.codec.progress().moves > player.map_or(0, |player| player.last_command) {
                    replicas.acknowledge(handle, client.codec.progress());
                }
            }
        });
    }

    /// Writes all that this tick has for each thin client, as one write.
    fn write_updates(&mut self, context: TickContext<'_>, out: &mut SendBuffer) -> Vec<Unserved> {
        let TickContext { now_ms, is_disk_slow, workers } = context;
        let Self { world, views, mailboxes, broadcast, clients, parts, .. } = self;
        let (world, broadcast, backlogs) = (&*world, &*broadcast, &clients.backlogs);
        // A run takes some eight bytes, so this is at most a quarter of a client's queue.
        let runs = TILE_RUNS_PER_TICK.min(self.limits.send_queue_bytes / 32);
        let distant_runs =
            |handle| if is_disk_slow || backlogs.contains_key(&handle) { 0 } else { runs };
        let (shards, size) = views.shards();
        let rare = Mutex::new((&mut clients.timers, Vec::new()));
        let rarely = || rare.lock().unwrap_or_else(PoisonError::into_inner);
        out.in_parts(parts, shards, |parts| {
            let ends = parts.iter_mut().map(|out| (out.len() + TICK_BYTES / shards.max(1), out));
            let writers = clients.all.chunks_mut(size).zip(ends);
            views.look_all(
                (world, self.probe, workers),
                distant_runs,
                writers,
                |(clients, (end, out)), place, delta| {
                    let Some(client) = &mut clients[place] else { return };
                    if out.len() > *end {
                        return rarely().1.push(client.id);
                    }
                    let context = UpdateContext { now_ms, world, delta, broadcast };
                    if let Some(due_ms) =
                        client.write_update(&context, mailboxes.frames_for(client.id), out)
                    {
                        rarely().0.push(Reverse((due_ms, client.id)));
                    }
                },
            );
        });
        mailboxes.end_tick();
        (self.probe)("encoding");
        let (_, mut unserved) = rare.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let count @ 1.. = unserved.len() {
            warn!(
                "dropped {count} clients: one tick had too much to send; try a smaller world.view_range"
            );
        }
        unserved.sort_unstable();
        let text = "the server has too much to send: try again later";
        unserved.into_iter().map(|handle| (handle, RefusalCode::FULL, text)).collect()
    }

    /// Greets the replicas that this tick has let in, and adds it to the history that all read.
    fn record_for_replicas(&mut self) {
        let Self { world, clients, replicas, broadcast, .. } = self;
        for handle in std::mem::take(&mut clients.new_replicas) {
            if let Some(Client { player, codec, stream, .. }) = clients.get_mut(handle) {
                let greeting = codec.greeting(player.unwrap_or_default(), world, broadcast);
                let stream = *stream.take().unwrap_or_default();
                replicas.add(handle, *player, stream, greeting, world.current_tick());
            }
        }
        replicas.record(world, &self.inputs);
    }

    /// Writes what each replica has room for.
    fn write_to_replicas(&mut self, pace: Pace, out: &mut SendBuffer) -> Vec<Unserved> {
        let mut unserved = Vec::new();
        self.replicas.plan(&self.world, pace != Pace::Run);
        self.replicas.pump(|handle, frames| match (self.clients.get_mut(handle), frames) {
            (Some(client), Ok(frames)) => out.write(client.peer, |out| {
                out.extend_from_slice(frames);
                client.answer_heartbeats(out);
            }),
            (_, Err((code, text))) => unserved.push((handle, code, text)),
            (None, _) => {}
        });
        unserved
    }

    fn drop_clients(&mut self, unserved: Vec<Unserved>) {
        for (handle, code, text) in unserved {
            let Some(Client { player, connection, .. }) = self.remove(handle) else { continue };
            player.into_iter().for_each(|player| self.queue.push(Input::Lost(player)));
            self.reports.push_back(Report::Dropped(connection, code, text));
        }
    }
}
