//! A soak's replicas. They join one by one over its first half, and watch.

use std::path::Path;

use anyhow::{Context, Result, bail};
use mordant_client::{Client, Status};
use mordant_protocol::{Hello, Link, Lockstep, Version};
use mordant_runtime::save_desync;
use mordant_sim::World;
use tracing::error;

use super::options::Options;
use super::report::Report;

pub(super) struct Replicas<'a, L> {
    args: &'a Options,
    ticks: u64,
    /// Until it is planted.
    fault: Option<u64>,
    clients: Vec<(Client, L)>,
}

impl<'a, L: Link> Replicas<'a, L> {
    pub(super) fn new(args: &'a Options, ticks: u64) -> Self {
        Self { args, ticks, fault: args.plant_fault, clients: Vec::new() }
    }

    /// Connects those whose time has come, and lets each run what has arrived.
    pub(super) fn run(
        &mut self,
        report: &mut Report,
        connect: impl Fn() -> Result<L>,
    ) -> Result<()> {
        let count = u64::from(self.args.replicas);
        while let next = self.clients.len() as u64
            && next < count
            && report.ticks >= self.ticks / 2 / count * next
        {
            let mut hello = Hello::new(Version::Two, "");
            hello.password = self.args.password.clone().unwrap_or_default();
            hello.lockstep = Some(Lockstep::new(&self.args.key, false));
            self.clients.push((Client::greeting(hello), connect()?));
        }
        for (number, (client, link)) in (1..).zip(&mut self.clients) {
            client.receive(link);
            client.send(link);
            while client.poll_message().is_some() {}
            if let Status::Ended(why) = client.status() {
                bail!("replica {number} is out: {why}");
            }
            if let Some(desync) = client.poll_desync() {
                let path = save_desync(&desync, Path::new("")).context("cannot save a desync")?;
                error!("replica {number} was {desync}; see {}", path.display());
                report.desyncs.push(serde_json::json!({
                    "replica": number, "tick": desync.tick, "difference": desync.difference, "file": path,
                }));
            }
        }
        if let Some((client, _)) = self.clients.first_mut()
            && let Some(world) = client.world()
            && self.fault.is_some_and(|tick| world.current_tick().0 + 1 >= tick)
            && let Some(unit) = world.units().last()
        {
            client.plant_fault(unit.id);
            self.fault = None;
        }
        Ok(())
    }

    /// `host` is the world that they should have, if that can be known.
    pub(super) fn finish(self, report: &mut Report, host: Option<&World>) -> Result<()> {
        if let Some(tick) = self.fault {
            bail!("no fault was planted: no replica had a unit from tick {tick} on");
        }
        for (client, _) in &self.clients {
            report.replica_mismatches += client.traffic().desyncs;
            report.replica_bytes += client.traffic().bytes_in;
            let agrees = |own: &World| host.is_none_or(|host| host.hash() == own.hash());
            report.replicas_in_step += usize::from(client.world().is_some_and(agrees));
        }
        Ok(())
    }
}
