//! The ends of the directory's thread: the tick's, and the API's.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use mordant_core::Core;
use mordant_core::cluster::{Answer, FromDirectory, Ranked, ToDirectory};

use super::directory::Directory;
use super::worker::{Job, Shared, Standing, Worker};

/// How long an exiting host tries to say so. Failing that, it drops out.
const FAREWELL: Duration = Duration::from_secs(1);

pub(crate) struct Cluster {
    jobs: Sender<Job>,
    answers: Receiver<FromDirectory>,
    shared: Arc<Shared>,
}

impl Cluster {
    /// Call it on the tick's thread, which is unparked for each answer. It joins once it has `addresses`.
    pub(crate) fn start(
        client: redis::Client,
        addresses: Arc<OnceLock<Vec<String>>>,
        game: &str,
        core: &Core,
    ) -> Result<Self> {
        let member = core.member().context("the host was not opened as one of a cluster")?;
        let ((jobs, inbox), (outbox, answers)) = (mpsc::channel(), mpsc::channel());
        let shared = Arc::new(Shared { addresses, ..Shared::default() });
        let directory = Directory::new(client, member, game.into(), getrandom::u64()?);
        let worker = Worker::new(directory, shared.clone(), outbox);
        std::thread::Builder::new().name("cluster".into()).spawn(move || worker.run(&inbox))?;
        Ok(Self { jobs, answers, shared })
    }

    /// Passes on what each side has for the other.
    pub(crate) fn exchange(&self, core: &mut Core, now_ms: u64) {
        self.answers.try_iter().for_each(|message| core.handle_directory(now_ms, message));
        let utc_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        for message in core.poll_directory(utc_ms) {
            match message {
                // The thread may be in the middle of a try, which takes seconds.
                ToDirectory::Lookup(it) if self.is_down() => core.handle_directory(
                    now_ms,
                    FromDirectory::Answer(it.number, Answer::Unavailable),
                ),
                message => _ = self.jobs.send(Job::Send(message)),
            }
        }
    }

    pub(crate) fn is_down(&self) -> bool {
        matches!(self.shared.standing(), Standing::Down(_))
    }

    /// For `stats`.
    pub(crate) fn describe(&self) -> String {
        match self.shared.standing() {
            Standing::Joined(Some(prefix), hosts) => {
                format!("{hosts} hosts; this one's codes start with {prefix}")
            }
            Standing::Down(why) => format!("the directory cannot be used: {why}"),
            _ => "joining".into(),
        }
    }

    pub(crate) fn leaderboards(&self) -> Leaderboards {
        Leaderboards(self.jobs.clone())
    }

    /// Has the other hosts send nobody here.
    pub(crate) fn leave(self) {
        let (done, wait) = mpsc::channel();
        let leave = move |it: &mut Directory| it.leave().map(|()| _ = done.send(()));
        _ = self.jobs.send(Job::Read(Box::new(leave)));
        _ = wait.recv_timeout(FAREWELL);
    }
}

/// Reads the shared leaderboards. There is no answer while the directory is down.
pub(crate) struct Leaderboards(Sender<Job>);

impl Leaderboards {
    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut Directory) -> Result<T> + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = smol::channel::bounded(1);
        let job = move |it: &mut Directory| read(it).map(|it| _ = reply.try_send(it));
        self.0.send(Job::Read(Box::new(job))).ok()?;
        answer.recv().await.ok()
    }

    pub(crate) async fn sizes(&self) -> Option<Vec<(String, usize)>> {
        let mut sizes = self.read(Directory::sizes).await?;
        sizes.sort_unstable();
        Some(sizes)
    }

    pub(crate) async fn ranking(
        &self,
        board: String,
        offset: usize,
        count: usize,
    ) -> Option<Vec<Ranked>> {
        self.read(move |it| it.ranking(&board, offset, count)).await
    }
}
