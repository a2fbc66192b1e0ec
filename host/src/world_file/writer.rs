//! Writing a world file, and the thread that does it beside the tick.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::{self, JoinHandle};

use mordant_sim::{RULES_VERSION, Tick, World};
use redb::{Database, ReadableDatabase, ReadableTable};

use super::format::{self, Origin};
use super::{Cause, FileError};
use crate::Commit;

/// A world file that is open for writing. Only one can be, across all processes.
#[derive(Debug)]
pub struct WorldFile {
    path: PathBuf,
    database: Database,
    last: Tick,
}

impl WorldFile {
    /// Makes a file that starts with `world` as it is now. It appears whole or not at all. A file
    /// that is there already is replaced only if it is empty or `replace` is set.
    pub fn create(
        path: &Path,
        world: &World,
        origin: Origin,
        replace: bool,
    ) -> Result<Self, FileError> {
        let create = || -> Result<(), redb::Error> {
            // A link is followed, not replaced.
            let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
            let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
            folder.metadata()?;
            let draft = tempfile::Builder::new().prefix(".mordant-").tempfile_in(folder)?;
            let database = format::builder().create(draft.path())?;
            let snapshot = Some((world.snapshot(), world.hash()));
            write(
                &database,
                &[Commit { last: world.current_tick(), ticks: Vec::new(), snapshot }],
            )?;
            write_about(&database, origin)?;
            database.close()?;
            let vacant = replace || path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
            let placed = if vacant { draft.persist(path) } else { draft.persist_noclobber(path) };
            placed.map_err(|refusal| refusal.error)?;
            // The new name is safe from a power cut only once its folder is synced.
            #[cfg(unix)]
            std::fs::File::open(folder)?.sync_all()?;
            Ok(())
        };
        create().map_err(|error| Cause::from_redb("created", error).at(path))?;
        Self::resume(path, world.current_tick(), origin)
    }

    /// Opens a file to add to it. Read it as a [`Recording`](crate::Recording) first: that checks
    /// what it is without changing it, and gives the `last` tick.
    pub fn resume(path: &Path, last: Tick, origin: Origin) -> Result<Self, FileError> {
        let open = || -> Result<_, redb::Error> {
            let database = format::builder().open(path)?;
            let ticks = database.begin_read()?.open_table(format::TICKS)?;
            if ticks.last()?.is_some_and(|(tick, _)| tick.value() != last.0) {
                // Another host has written to it since it was read.
                return Err(redb::Error::DatabaseAlreadyOpen);
            }
            write_about(&database, origin)?;
            Ok(database)
        };
        let database = open().map_err(|error| Cause::from_redb("written", error).at(path))?;
        Ok(Self { path: path.to_owned(), database, last })
    }

    /// The last tick that it holds.
    pub fn last_tick(&self) -> Tick {
        self.last
    }

    /// Stores commits, which follow each other and the file's last tick, all or nothing. When it
    /// returns they are on the disk.
    pub fn append(&mut self, commits: &[Commit]) -> Result<Tick, FileError> {
        write(&self.database, commits)
            .map_err(|it| Cause::from_redb("written", it).at(&self.path))?;
        self.last = commits.last().map_or(self.last, |commit| commit.last);
        Ok(self.last)
    }

    /// Closes it, so that the next open needs no repair.
    pub fn close(self) -> Result<(), FileError> {
        self.database.close().map_err(|error| Cause::from_redb("written", error).at(&self.path))
    }
}

fn write_about(database: &Database, origin: Origin) -> Result<(), redb::Error> {
    let transaction = database.begin_write()?;
    let mut about = transaction.open_table(format::ABOUT)?;
    about.insert(format::FORMAT_KEY, format::VERSION)?;
    about.insert(format::RULES_KEY, u64::from(RULES_VERSION))?;
    about.insert(format::ORIGIN_KEY, origin as u64)?;
    drop(about);
    Ok(transaction.commit()?)
}

fn write(database: &Database, commits: &[Commit]) -> Result<(), redb::Error> {
    let transaction = database.begin_write()?;
    let mut runs = transaction.open_table(format::TICKS)?;
    let mut snapshots = transaction.open_table(format::SNAPSHOTS)?;
    for Commit { last, ticks, snapshot } in commits {
        if !ticks.is_empty() {
            runs.insert(last.0, &*format::pack_ticks(ticks))?;
        }
        if let Some((snapshot, hash)) = snapshot {
            snapshots
                .insert(snapshot.tick().0, &*mordant_protocol::pack_snapshot(snapshot, *hash))?;
        }
    }
    drop((runs, snapshots));
    Ok(transaction.commit()?)
}

/// A world file on its own thread. The core bounds how much waits for it.
#[derive(Debug)]
pub(crate) struct Writer {
    requests: Sender<Commit>,
    /// How many requests each transaction held, and its last tick.
    answers: Receiver<Result<(usize, Tick), FileError>>,
    thread: JoinHandle<Result<(), FileError>>,
    unanswered: usize,
    /// What to say if the thread ends without a word.
    silence: FileError,
    /// The last tick that is stored. After a failure, nothing more ever is.
    stored: Result<Tick, FileError>,
}

impl Writer {
    pub(crate) fn start(mut file: WorldFile) -> Self {
        let ((requests, inbox), (outbox, answers)) = (mpsc::channel(), mpsc::channel());
        let (owner, stored) = (thread::current(), Ok(file.last));
        let silence = Cause::Io("written", "its thread has failed".into()).at(&file.path);
        let thread = thread::spawn(move || {
            while let Ok(first) = inbox.recv() {
                // A slow disk gets all that has piled up in one transaction.
                let commits: Vec<Commit> = [first].into_iter().chain(inbox.try_iter()).collect();
                let stored = file.append(&commits);
                _ = outbox.send(stored.clone().map(|tick| (commits.len(), tick)));
                owner.unpark();
                stored?;
            }
            file.close()
        });
        Self { requests, answers, thread, unanswered: 0, silence, stored }
    }

    pub(crate) fn store(&mut self, commit: Commit) {
        // If the thread has ended, its last answer says why.
        _ = self.requests.send(commit);
        self.unanswered += 1;
    }

    /// The last tick that is stored.
    pub(crate) fn poll(&mut self) -> Result<Tick, FileError> {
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
    pub(crate) fn wait(&mut self) -> Result<(), FileError> {
        while self.unanswered > 0 && self.stored.is_ok() {
            let answer = self.answers.recv().unwrap_or_else(|_| Err(self.silence.clone()));
            self.hear(answer);
        }
        self.stored.clone().map(drop)
    }

    fn hear(&mut self, answer: Result<(usize, Tick), FileError>) {
        self.stored = answer.map(|(requests, tick)| {
            self.unanswered -= requests;
            tick
        });
    }

    pub(crate) fn finish(self) -> Result<(), FileError> {
        drop(self.requests);
        self.thread.join().unwrap_or(Err(self.silence))
    }
}
