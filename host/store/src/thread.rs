//! The thread that writes a world file beside the tick.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mordant_core::{Commit, HostTick};

use crate::error::{Cause, FileError};
use crate::writer::WorldFile;

/// A world file on its own thread. The core bounds how much waits for it.
#[derive(Debug)]
pub struct Writer {
    requests: Sender<Commit>,
    /// How many requests each transaction held, its last tick and how long it took.
    answers: Receiver<Result<(usize, HostTick, Duration), FileError>>,
    thread: JoinHandle<Result<(), FileError>>,
    unanswered: usize,
    last_time: Duration,
    /// What to say if the thread ends without a word.
    silence: FileError,
    /// The last tick that is stored. After a failure, nothing more ever is.
    stored: Result<HostTick, FileError>,
}

impl Writer {
    /// Starts the thread, which unparks this one after each transaction. The file ends at `last`.
    pub fn start(mut file: WorldFile, last: HostTick) -> Self {
        let ((requests, inbox), (outbox, answers)) = (mpsc::channel(), mpsc::channel());
        let (owner, stored) = (thread::current(), Ok(last));
        let silence = Cause::Io("written", "its thread has failed".into()).at(&file.path);
        let thread = thread::spawn(move || {
            while let Ok(first) = inbox.recv() {
                // A slow disk gets all that has piled up in one transaction.
                let commits: Vec<Commit> = [first].into_iter().chain(inbox.try_iter()).collect();
                let start = Instant::now();
                let stored = file.append(&commits);
                _ = outbox.send(stored.clone().map(|tick| (commits.len(), tick, start.elapsed())));
                owner.unpark();
                stored?;
            }
            file.close()
        });
        Self {
            requests,
            answers,
            thread,
            unanswered: 0,
            last_time: Duration::ZERO,
            silence,
            stored,
        }
    }

    /// Queues a commit.
    pub fn store(&mut self, commit: Commit) {
        // If the thread has ended, its last answer says why.
        _ = self.requests.send(commit);
        self.unanswered += 1;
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

    /// Blocks until every request is answered.
    pub fn wait(&mut self) -> Result<(), FileError> {
        while self.unanswered > 0 && self.stored.is_ok() {
            let answer = self.answers.recv().unwrap_or_else(|_| Err(self.silence.clone()));
            self.hear(answer);
        }
        self.stored.clone().map(drop)
    }

    fn hear(&mut self, answer: Result<(usize, HostTick, Duration), FileError>) {
        self.stored = answer.map(|(requests, tick, time)| {
            self.last_time = time;
            self.unanswered -= requests;
            tick
        });
    }

    /// Stores what is queued, and closes the file.
    pub fn finish(self) -> Result<(), FileError> {
        drop(self.requests);
        self.thread.join().unwrap_or(Err(self.silence))
    }
}
