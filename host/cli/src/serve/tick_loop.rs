//! The loop that keeps the tick rate, and takes an operator's commands between ticks.

use std::sync::mpsc::Sender;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use mordant_runtime::{Beat, Host, Pacer, utc_s};
use mordant_sim::{Event, Stage};
use tracing::warn;

use super::agones::Agones;
use super::server::Server;
use crate::admin::command::{Answer, Command};
use crate::admin::handle::{Inbox, Job, Task};
use crate::cluster::Cluster;
use crate::dashboard::Availability;
use crate::output;

/// A tick this late is worth a line in the log.
const STALL: Duration = Duration::from_millis(250);

/// An overloaded host is late on every tick, and says so only this often.
const WARNING_GAP: Duration = Duration::from_secs(5);

/// How long requests are taken before the clock is looked at again.
const JOBS_TIME: Duration = Duration::from_millis(1);

impl Server {
    /// Ticks until it is told to exit, until it has drained or, on Agones, until its match is over or abandoned.
    /// Gives the means to answer whoever told it.
    pub(super) fn run(
        &mut self,
        inbox: Inbox,
        mut agones: Option<&mut Agones>,
    ) -> Result<Option<Sender<Answer>>> {
        let pace = |host: &Host| host.world().settings().tick_rate;
        let (mut rate, mut since, mut pacer) =
            (pace(&self.host), self.start, Pacer::new(pace(&self.host)));
        self.exchange();
        loop {
            if std::mem::replace(&mut rate, pace(&self.host)) != rate {
                (since, pacer) = (Instant::now(), Pacer::new(rate));
            }
            match pacer.poll(since.elapsed()) {
                // A command or a commit ends the wait early.
                Beat::Wait(time) => thread::park_timeout(time),
                Beat::Tick { .. }
                    if agones.as_deref().is_some_and(|it| {
                        it.is_abandoned() || self.host.world().is_due_for_rebuild()
                    }) =>
                {
                    return Ok(None);
                }
                Beat::Tick { late, skipped } => {
                    // A match that waits for a player does so on purpose, and not for long.
                    if self.tick(late, skipped)? || self.host.waiting_for().is_some() {
                        agones
                            .iter_mut()
                            .for_each(|it| it.tick(self.host.core(), self.drain.is_some()));
                    }
                    if self.drain.is_none() && agones.as_deref().is_some_and(Agones::is_unwanted) {
                        self.begin_drain(None);
                    }
                    if self.is_drained() {
                        // Those who are told of maintenance come back: to the next host here, or to another.
                        self.ports.close(&mut self.host)?;
                        return Ok(None);
                    }
                }
            }
            self.host.deliver()?;
            self.exchange();
            self.pending.waits.release(self.host.core_mut());
            if let Some(reply) = self.take_jobs(&inbox) {
                self.host.settle()?;
                self.pending.waits.release(self.host.core_mut());
                return Ok(Some(reply));
            }
        }
    }

    fn exchange(&mut self) {
        if let Some(cluster) = &self.cluster {
            cluster.exchange(self.host.core_mut(), self.start.elapsed().as_millis() as u64);
        }
    }

    /// Stops at an order to exit, and gives the means to answer that.
    fn take_jobs(&mut self, inbox: &Inbox) -> Option<Sender<Answer>> {
        let start = Instant::now();
        while start.elapsed() < JOBS_TIME {
            match inbox.try_recv().ok()? {
                Job::Call(call) => call(self.host.core_mut(), &mut self.pending.waits),
                Job::Task(Task::Run(Command::Exit), reply) => return Some(reply),
                Job::Task(task, reply) => match self.execute(task) {
                    (Ok((text, Some(effect))), room) => {
                        self.pending.push(self.host.core_mut(), room, effect, text, reply)
                    }
                    (answer, _) => _ = reply.send(answer.map(|(text, _)| text)),
                },
            }
        }
        // There may be more, once any tick that is due has run.
        thread::current().unpark();
        None
    }

    /// Says whether one has run.
    fn tick(&mut self, late: Duration, skipped: u64) -> Result<bool> {
        if late >= STALL {
            let outcome = match skipped {
                0 => "catching up".into(),
                _ => format!("skipped {skipped} ticks and catching up on the rest"),
            };
            self.warn(&format!("stalled and fell {} ms behind: {outcome}", late.as_millis()));
        }
        let now_ms = self.start.elapsed().as_millis() as u64;
        self.host.set_time(utc_s());
        if let Some(dashboard) = &mut self.dashboard {
            let availability = Availability {
                is_listening: self.ports.addresses().is_some(),
                is_draining: self.drain.is_some(),
                lacks_directory: self.cluster.as_ref().is_some_and(Cluster::is_down),
            };
            dashboard.watch(&mut self.host, availability);
        }
        let bots_start = Instant::now();
        if let Err(trouble) = self.bots.listen() {
            warn!("{trouble}");
            self.pending.bot_trouble = trouble;
        }
        self.bots.act(now_ms);
        self.dashboard.iter_mut().for_each(|it| it.add_bots_time(bots_start.elapsed()));
        if !self.host.tick(now_ms)? {
            self.warn(&match self.host.waiting_for() {
                Some(player) => format!("the match waits for player {player}, whose replica lags"),
                None => "the disk has fallen behind, and the world waits for it".into(),
            });
            return Ok(false);
        }
        self.pending.answer(&mut self.host, &self.bots);
        self.backlog_log.update(&self.host);
        for room in self.host.core().rooms_run().filter(|it| it.world.stage() == Stage::Ended) {
            for event in room.world.events() {
                if let Event::MatchEnded(result) = event {
                    // A pipe that nobody reads must not stop the ticks.
                    let name = room.world.room().map(|it| format!("{}: ", it.name));
                    let line = format!("{}{result}", name.unwrap_or_default());
                    thread::spawn(|| output::print(line));
                }
            }
        }
        Ok(true)
    }

    fn warn(&mut self, warning: &str) {
        if self.warned.is_none_or(|last| last.elapsed() >= WARNING_GAP) {
            self.warned = Some(Instant::now());
            warn!("{warning}");
        }
    }
}
