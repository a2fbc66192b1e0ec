//! The thread that talks to the directory. It alone ever waits for that.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::Thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use mordant_core::cluster::{
    Answer, Batch, FromDirectory, Goal, Heartbeat, Lookup, Posting, Prefix, ToDirectory,
};
use mordant_protocol::Listing;
use mordant_sim::limits::TOP_SCORES;
use tracing::{info, warn};

use super::directory::{Directory, explain};

/// The time between two looks at the leaderboards, and between two tries at a directory that is down.
const POLL: Duration = Duration::from_millis(500);

/// For each host of the cluster, how long the list of their rooms is kept.
const LIST_AGE: Duration = Duration::from_millis(10);

/// The lookups in one call, which then holds the directory for about 10 ms.
const LOOKUPS: usize = 256;

/// The erased scores that are remembered, in case a replica that has missed that takes over.
const RETRACTIONS: usize = 1_024;

type Read = Box<dyn FnOnce(&mut Directory) -> Result<()> + Send>;

pub(super) enum Job {
    Send(ToDirectory),
    /// It is dropped if the directory is down.
    Read(Read),
}

/// How the host stands with the directory.
#[derive(Clone, Default)]
pub(super) enum Standing {
    #[default]
    Joining,
    /// With its prefix, among so many hosts.
    Joined(Option<Prefix>, usize),
    Down(String),
}

#[derive(Default)]
pub(super) struct Shared {
    pub(super) standing: Mutex<Standing>,
    /// This host's.
    pub(super) addresses: Arc<OnceLock<Vec<String>>>,
}

impl Shared {
    pub(super) fn standing(&self) -> Standing {
        self.standing.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn set(&self, new: Standing) {
        *self.standing.lock().unwrap_or_else(PoisonError::into_inner) = new;
    }
}

/// What waits to be sent, and what the directory last said.
#[derive(Default)]
struct Work {
    heartbeat: Option<Heartbeat>,
    lookups: Vec<Lookup>,
    batch: Option<Batch>,
    retractions: VecDeque<Posting>,
    must_retract: bool,
    list: Option<(Instant, Vec<Listing>)>,
    polled: Option<Instant>,
    cleared: BTreeMap<String, u64>,
    /// Absent until the core has been told of the boards.
    versions: Option<BTreeMap<String, String>>,
}

pub(super) struct Worker {
    directory: Directory,
    shared: Arc<Shared>,
    answers: Sender<FromDirectory>,
    ticker: Thread,
    work: Work,
    /// The last heartbeat that was sent, and when, for a directory that has lost it.
    last: Option<(Instant, Heartbeat)>,
}

impl Worker {
    /// Call it on the tick's thread.
    pub(super) fn new(
        directory: Directory,
        shared: Arc<Shared>,
        answers: Sender<FromDirectory>,
    ) -> Self {
        let ticker = std::thread::current();
        Self { directory, shared, answers, ticker, work: Work::default(), last: None }
    }

    /// Until there can be no more jobs.
    pub(super) fn run(mut self, jobs: &Receiver<Job>) {
        let mut next_try = Instant::now();
        loop {
            let first = match jobs.recv_timeout(POLL / 4) {
                Err(RecvTimeoutError::Disconnected) => return,
                job => job.ok(),
            };
            let mut reads = Vec::new();
            for job in first.into_iter().chain(jobs.try_iter()) {
                match job {
                    Job::Read(read) => reads.push(read),
                    Job::Send(ToDirectory::Lookup(lookup)) => self.work.lookups.push(lookup),
                    Job::Send(ToDirectory::Batch(batch)) => self.work.batch = Some(batch),
                    Job::Send(ToDirectory::Heartbeat(mut new)) => {
                        new.arrived.extend(
                            self.work.heartbeat.take().into_iter().flat_map(|it| it.arrived),
                        );
                        self.work.heartbeat = Some(new);
                    }
                }
            }
            if next_try <= Instant::now() {
                // A connection may have ended long ago, or the directory lost its data. That is mended at once.
                let (start, had_joined) = (Instant::now(), self.directory.has_joined());
                let outcome = self.exchange().or_else(|why| {
                    if had_joined && start.elapsed() < POLL { self.exchange() } else { Err(why) }
                });
                let outcome = outcome.and_then(|()| {
                    reads.into_iter().try_for_each(|read| read(&mut self.directory))
                });
                next_try = Instant::now() + if outcome.is_ok() { Duration::ZERO } else { POLL };
                self.note(outcome);
            }
            for lookup in std::mem::take(&mut self.work.lookups) {
                self.tell(FromDirectory::Answer(lookup.number, Answer::Unavailable));
            }
        }
    }

    fn tell(&self, message: FromDirectory) {
        _ = self.answers.send(message);
        self.ticker.unpark();
    }

    /// Logs each change for better or worse once.
    fn note(&mut self, outcome: Result<()>) {
        let (place, prefix) = (self.directory.place(), self.directory.prefix());
        let new = match outcome {
            Ok(()) => Standing::Joined(prefix, self.directory.hosts),
            Err(why) => Standing::Down(explain(&why)),
        };
        match (self.shared.standing(), &new) {
            (Standing::Joined(..), Standing::Joined(..)) => {}
            (Standing::Down(old), Standing::Down(why)) if old == *why => {}
            (_, Standing::Down(why)) => warn!(
                "cannot use the cluster's directory at {place}, so rooms play on and no new one is found: {why}"
            ),
            _ => prefix.into_iter().for_each(|it| {
                info!("in the cluster at {place}, where this host's codes start with {it}")
            }),
        }
        self.shared.set(new);
    }

    fn join(&mut self) -> Result<()> {
        let addresses = self.shared.addresses.get().context("Agones has given no address yet")?;
        let old = self.directory.prefix();
        let Some(prefix) = self.directory.join(addresses)? else { return Ok(()) };
        if let Some(old) = old.filter(|it| *it != prefix) {
            warn!(
                "another host has taken the prefix {old} while this one was away: its codes and tokens from before work only at its own address"
            );
        }
        self.tell(FromDirectory::Joined(prefix));
        self.work.must_retract = !self.work.retractions.is_empty();
        let last = self.last.take().filter(|it| it.0.elapsed() < 4 * POLL).map(|it| it.1);
        self.work.heartbeat = self.work.heartbeat.take().or(last);
        Ok(())
    }

    fn exchange(&mut self) -> Result<()> {
        if !self.directory.has_joined() {
            self.join()?;
        }
        if let Some(heartbeat) = &self.work.heartbeat {
            self.directory.heartbeat(heartbeat)?;
            self.last = self.work.heartbeat.take().map(|it| (Instant::now(), it));
        }
        self.look_up()?;
        self.post()?;
        if self.work.polled.is_none_or(|it| it.elapsed() >= POLL) {
            self.poll_boards()?;
            self.work.polled = Some(Instant::now());
        }
        Ok(())
    }

    fn look_up(&mut self) -> Result<()> {
        let is_for_list = |it: &Lookup| it.goal == Goal::List;
        if self.work.lookups.iter().any(is_for_list) {
            let age = LIST_AGE * self.directory.hosts as u32;
            let list = match self.work.list.take().filter(|it| it.0.elapsed() < age) {
                Some(list) => list,
                None => (Instant::now(), self.directory.list()?),
            };
            for lookup in Vec::from_iter(self.work.lookups.extract_if(.., |it| is_for_list(it))) {
                self.tell(FromDirectory::Answer(lookup.number, Answer::Rooms(list.1.clone())));
            }
            self.work.list = Some(list);
        }
        while let count @ 1.. = self.work.lookups.len().min(LOOKUPS) {
            let answers = self.directory.look_up(&self.work.lookups[..count])?;
            for (lookup, answer) in
                Vec::from_iter(self.work.lookups.drain(..count)).iter().zip(answers)
            {
                self.tell(FromDirectory::Answer(lookup.number, answer));
            }
        }
        Ok(())
    }

    fn post(&mut self) -> Result<()> {
        let Work { batch, retractions, must_retract, .. } = &mut self.work;
        if *must_retract {
            let postings = retractions.iter().cloned().collect();
            self.directory.post(&Batch { cleared: Vec::new(), postings })?;
            *must_retract = false;
        }
        let Some(epochs) = batch.as_ref().map(|it| self.directory.post(it)).transpose()? else {
            return Ok(());
        };
        let postings = batch.take().into_iter().flat_map(|it| it.postings);
        retractions.extend(postings.filter_map(Posting::into_retraction));
        retractions.drain(..retractions.len().saturating_sub(RETRACTIONS));
        self.tell(FromDirectory::Posted(epochs));
        Ok(())
    }

    fn poll_boards(&mut self) -> Result<()> {
        let (cleared, versions) = self.directory.versions()?;
        let (none, mut boards) = (BTreeMap::new(), Vec::new());
        let known = self.work.versions.as_ref().unwrap_or(&none);
        boards.extend(
            known
                .keys()
                .filter(|it| !versions.contains_key(*it))
                .map(|it| (it.clone(), Vec::new())),
        );
        for (board, _) in versions.iter().filter(|(board, it)| known.get(*board) != Some(it)) {
            boards.push((board.clone(), self.directory.ranking(board, 0, TOP_SCORES)?));
        }
        let is_new = |(board, epoch): &(String, u64)| self.work.cleared.get(board) != Some(epoch);
        let epochs = Vec::from_iter(cleared.clone().into_iter().filter(is_new));
        if self.work.versions.is_none() || !boards.is_empty() || !epochs.is_empty() {
            self.tell(FromDirectory::Boards(epochs, boards));
        }
        (self.work.cleared, self.work.versions) = (cleared, Some(versions));
        Ok(())
    }
}
