//! What a soak found.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use anyhow::{Result, bail};
use mordant_runtime::TickTimes;
use mordant_sim::MatchResult;
use serde::Serialize;
use tracing::error;

use crate::explorer::describe_never_ran;

/// The mismatches that are described in the log. The rest are only counted.
const MISMATCHES_LOGGED: u64 = 5;

/// What a soak found. Against a remote server, what only a host can know is absent.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub(super) bots: usize,
    pub(super) rooms: usize,
    pub(super) transfers: Option<u64>,
    pub(super) ticks: u64,
    pub(super) moves: u64,
    pub(super) bytes_out: u64,
    pub(super) host_tick_us: Option<TickTimes>,
    /// Those before the others, in which a crowd came that one tick does not let in.
    pub(super) join_ticks: u64,
    pub(super) join_tick_us: Option<TickTimes>,
    pub(super) host_cpu_us: Option<TickTimes>,
    /// Each thread's mean CPU time in a tick.
    pub(super) threads_us: BTreeMap<String, f64>,
    pub(super) serial_share: Option<f64>,
    /// The mean time of each part of a tick.
    pub(super) parts_us: serde_json::Map<String, serde_json::Value>,
    pub(super) views_checked: u64,
    pub(super) view_mismatches: u64,
    pub(super) replicas: u16,
    pub(super) replicas_in_step: usize,
    pub(super) replica_mismatches: u64,
    pub(super) replica_bytes: u64,
    pub(super) desyncs: Vec<serde_json::Value>,
    pub(super) matches: Vec<MatchResult>,
    pub(super) reloads: u64,
    pub(super) script_errors: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) never_ran: Option<Vec<String>>,
    pub(super) hash: Option<String>,
    pub(super) elapsed_s: f64,
}

impl Report {
    /// Fails if a view or a replica was wrong.
    pub fn verdict(&self) -> Result<()> {
        if self.view_mismatches > 0 {
            bail!("{} views were not the truth", self.view_mismatches);
        }
        if self.replica_mismatches > 0 {
            bail!("replicas fell out of step {} times", self.replica_mismatches);
        }
        Ok(())
    }

    pub(super) fn note_view(&mut self, bot: usize, outcome: Result<(), String>) {
        self.views_checked += 1;
        if let Err(what) = outcome {
            self.view_mismatches += 1;
            if self.view_mismatches <= MISMATCHES_LOGGED {
                error!("bot {bot} at tick {}: {what}", self.ticks);
            }
        }
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} bots, {} ticks, in {:.2} s", self.bots, self.ticks, self.elapsed_s)?;
        if let Some(times) = &self.host_tick_us {
            let parts: Vec<_> =
                self.parts_us.iter().map(|(part, us)| format!("{part} {us}")).collect();
            writeln!(f, "host tick  {times}\nof which   {} µs", parts.join(", "))?;
        }
        if let Some(times) = &self.join_tick_us {
            writeln!(f, "joining    {times}, in {} ticks before those", self.join_ticks)?;
        }
        if let Some((times, serial)) = self.host_cpu_us.as_ref().zip(self.serial_share) {
            let threads = self.threads_us.iter().map(|(name, us)| format!("{name} {us}"));
            let (threads, percent) = (Vec::from_iter(threads).join(", "), serial * 100.0);
            writeln!(f, "host CPU   {times}\nof which   {threads} µs; {percent:.0}% serial")?;
        }
        if self.rooms > 1 {
            let transfers = self.transfers.map(|count| format!(", with {count} transfers"));
            writeln!(f, "rooms      {}{}", self.rooms, transfers.unwrap_or_default())?;
        }
        writeln!(f, "moves      {}", self.moves)?;
        writeln!(f, "bytes out  {}", self.bytes_out)?;
        if let Some(errors) = self.script_errors {
            writeln!(f, "script     {errors} errors, {} reloads", self.reloads)?;
        }
        self.never_ran.iter().try_for_each(|names| f.write_str(&describe_never_ran(names)))?;
        self.matches.iter().try_for_each(|result| writeln!(f, "{result}"))?;
        if self.replicas > 0 {
            let Self { replicas, replicas_in_step, replica_mismatches, replica_bytes, .. } = self;
            writeln!(
                f,
                "replicas   {replicas_in_step} of {replicas} in step, {replica_mismatches} mismatches, {replica_bytes} bytes"
            )?;
        }
        write!(
            f,
            "views      {} checked, {} mismatches",
            self.views_checked, self.view_mismatches
        )?;
        self.hash.iter().try_for_each(|hash| write!(f, "\nhash       {hash}"))
    }
}
