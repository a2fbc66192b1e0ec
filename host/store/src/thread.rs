//! The thread that writes a world file beside the tick, and the one that packs its snapshots.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

use mordant_core::{Commit, HostTick};

use crate::deferred::{PackedSnapshots, SnapshotCost, has_snapshots};
use crate::error::{Cause, FileError, unwritable};
use crate::writer::WorldFile;

/// How long a snapshot waits for a commit to ride along with, before it takes a sync of its own.
const RIDE_WAIT: Duration = Duration::from_millis(100);

/// A world file on its own thread. The core bounds how much waits for it.
#[derive(Debug)]
pub struct Writer {
    requests: Sender<Request>,
    answers: Receiver<Result<Answer, FileError>>,
    thread: JoinHandle<Result<(), FileError>>,
    unanswered: usize,
    /// Whether it has been given any since the last flush.
    has_snapshots: bool,
    last_time: Duration,
    last_snapshot: Option<SnapshotCost>,
    /// What to say if the thread ends without a word.
    silence: FileError,
    /// The last tick that is stored. After a failure, nothing more ever is.
    stored: Result<HostTick, FileError>,
}

/// A commit, or else a flush: all snapshots are to be stored now.
type Request = Option<Commit>;

#[derive(Debug)]
struct Answer {
    requests: usize,
    stored: HostTick,
    /// That of the transaction, if it had any commits.
    time: Option<Duration>,
    last_snapshot: Option<SnapshotCost>,
}

/// The other end of a [`Writer`].
struct FileThread {
    file: WorldFile,
    stored: HostTick,
    packer: Option<JoinHandle<PackedSnapshots>>,
    outbox: Sender<Result<Answer, FileError>>,
    owner: Thread,
}

impl FileThread {
    fn run(mut self, inbox: &Receiver<Request>) -> Result<(), FileError> {
        loop {
            let patience = if self.file.deferred.is_empty() { Duration::MAX } else { RIDE_WAIT };
            let first = match inbox.recv_timeout(patience) {
                Err(RecvTimeoutError::Disconnected) => break,
                first => first.ok(),
            };
            // A slow disk gets all that has piled up in one transaction.
            let requests = first.into_iter().chain(inbox.try_iter()).collect();
            self.carry_out(requests).inspect_err(|error| self.say(Err(error.clone())))?;
        }
        self.flush()?;
        self.file.close()
    }

    fn carry_out(&mut self, requests: Vec<Request>) -> Result<(), FileError> {
        let (count, start) = (requests.len(), Instant::now());
        let commits = Vec::from_iter(requests.into_iter().flatten());
        let flushes = count - commits.len();
        self.collect_packed(false);
        if !commits.is_empty() || self.file.deferred.is_ready() {
            self.file.append_ticks(&commits)?;
            self.stored = commits.last().map_or(self.stored, |it| it.host_tick);
            self.answer(commits.len(), commits.last().map(|_| start.elapsed()));
        }
        commits.into_iter().for_each(|commit| self.file.defer(commit));
        if flushes > 0 {
            self.flush()?;
            self.answer(flushes, None);
        }
        self.start_packing()
    }

    fn answer(&self, requests: usize, time: Option<Duration>) {
        let (stored, last_snapshot) = (self.stored, self.file.deferred.last_cost);
        self.say(Ok(Answer { requests, stored, time, last_snapshot }));
    }

    fn say(&self, answer: Result<Answer, FileError>) {
        _ = self.outbox.send(answer);
        self.owner.unpark();
    }

    fn start_packing(&mut self) -> Result<(), FileError> {
        if let Some(job) = self.file.poll_job()? {
            let packer = thread::Builder::new().name("snapshots".into()).spawn(|| job.run());
            self.packer = Some(packer.map_err(|error| unwritable(error).at(&self.file.path))?);
        }
        Ok(())
    }

    fn collect_packed(&mut self, wait: bool) {
        if let Some(packer) = self.packer.take_if(|packer| wait || packer.is_finished()) {
            self.file
                .packed(packer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    }

    fn flush(&mut self) -> Result<(), FileError> {
        while !self.file.deferred.is_empty() {
            self.start_packing()?;
            self.collect_packed(true);
            self.file.append_ticks(&[])?;
        }
        Ok(())
    }
}

impl Writer {
    /// Starts the thread, which unparks this one after each transaction. The file ends at `last`.
    pub fn start(file: WorldFile, last: HostTick) -> Self {
        let ((requests, inbox), (outbox, answers)) = (mpsc::channel(), mpsc::channel());
        let silence = Cause::Io("written", "its thread has failed".into()).at(&file.path);
        let body =
            FileThread { file, stored: last, packer: None, outbox, owner: thread::current() };
        let thread = thread::Builder::new().name("file".into());
        Self {
            requests,
            answers,
            thread: thread.spawn(move || body.run(&inbox)).expect("a thread starts"),
            unanswered: 0,
            has_snapshots: false,
            last_time: Duration::ZERO,
            last_snapshot: None,
            silence,
            stored: Ok(last),
        }
    }

    /// Queues a commit. It counts as stored without its snapshots, which follow.
    pub fn store(&mut self, commit: Commit) {
        self.has_snapshots |= has_snapshots(&commit);
        self.request(Some(commit));
    }

    fn request(&mut self, request: Request) {
        // If the thread has ended, its last answer says why.
        _ = self.requests.send(request);
        self.unanswered += 1;
    }

    /// What the last snapshots have cost, if any have been stored.
    pub fn last_snapshot(&self) -> Option<SnapshotCost> {
        self.last_snapshot
    }

    /// How many commits wait, and how long the last transaction took.
    pub fn lag(&self) -> (usize, Duration) {
        (self.unanswered, self.last_time)
    }

    /// The last tick that is stored.
    pub fn poll(&mut self) -> Result<HostTick, FileError> {
        while self.stored.is_ok() {
            match self.answers.try_recv() {
                Ok(answer) => self.hear(answer),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => self.stored = Err(self.silence.clone()),
            }
        }
        self.stored.clone()
    }

    /// Blocks until every commit is stored, and its snapshots too.
    pub fn wait(&mut self) -> Result<(), FileError> {
        if std::mem::take(&mut self.has_snapshots) {
            self.request(None);
        }
        while self.unanswered > 0 && self.stored.is_ok() {
            let answer = self.answers.recv().unwrap_or_else(|_| Err(self.silence.clone()));
            self.hear(answer);
        }
        self.stored.clone().map(drop)
    }

    fn hear(&mut self, answer: Result<Answer, FileError>) {
        self.stored = answer.map(|answer| {
            self.last_time = answer.time.unwrap_or(self.last_time);
            self.last_snapshot = answer.last_snapshot;
            self.unanswered -= answer.requests;
            answer.stored
        });
    }

    /// Stores what is queued, and closes the file.
    pub fn finish(self) -> Result<(), FileError> {
        drop(self.requests);
        self.thread.join().unwrap_or(Err(self.silence))
    }
}
