//! Passes commands to the tick's thread, from any other.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};

use mordant_core::{Core, Reply, Request};
use mordant_runtime::{Config, GameScript, ScriptFiles, utc_s};
use mordant_sim::Script;
use serde::Serialize;
use tracing::{info, warn};

use super::command::{Answer, Command};
use super::waits::Waits;
use crate::cluster::Leaderboards;

/// What the tick's thread is to do.
pub(crate) enum Task {
    Run(Command),
    /// A script that has been read and checked, and whether that is only because it was saved.
    Load {
        script: Script,
        is_save: bool,
        /// The only room that is to take it, if not all are.
        room: Option<String>,
    },
}

/// What reaches that thread.
pub(crate) enum Job {
    /// From one who waits for words.
    Task(Task, Sender<Answer>),
    /// From one who must not wait. It has to be quick.
    Call(Box<Work>),
}

type Work = dyn FnOnce(&mut Core, &mut Waits) + Send;

pub(crate) type Inbox = Receiver<Job>;

/// The refused reloads that are kept, for the dashboard.
const REFUSALS: usize = 5;

#[derive(Clone, Serialize)]
pub(crate) struct RefusedReload {
    pub(crate) text: String,
    time: u64,
    /// Whether no script has been offered since.
    pub(crate) is_current: bool,
    /// Whether it failed in the live world, and not in a check.
    #[serde(skip)]
    pub(crate) may_quote_players: bool,
}

#[derive(Clone)]
pub(crate) struct Admin {
    sender: Sender<Job>,
    ticker: Thread,
    config: Arc<Config>,
    /// The last script that was loaded. It is locked for the whole of a reload.
    loaded: Arc<Mutex<Option<Script>>>,
    /// The newest first.
    refusals: Arc<Mutex<Vec<RefusedReload>>>,
    /// In a cluster, these take the place of the core's.
    pub(crate) leaderboards: Arc<OnceLock<Leaderboards>>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Admin {
    /// Call it on the tick's thread.
    pub(crate) fn new(config: &Config) -> (Self, Inbox) {
        let ((sender, inbox), config) = (mpsc::channel(), Arc::new(config.clone()));
        let (loaded, refusals, leaderboards) = Default::default();
        (Self { sender, ticker: thread::current(), config, loaded, refusals, leaderboards }, inbox)
    }

    /// Waits for the answer. There is none if the host exits first.
    pub(crate) fn run(&self, command: Command) -> Option<Answer> {
        match command {
            Command::Reload { force } => self.reload(force, false, None),
            Command::In(room, inner) if matches!(*inner, Command::Reload { .. }) => {
                self.reload(*inner == Command::Reload { force: true }, false, Some(room))
            }
            _ => self.send(Task::Run(command)),
        }
    }

    /// Has `job` run between two ticks, and waits for what it sends. There is nothing if the host exits first.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Core, &mut Waits, smol::channel::Sender<T>) + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = smol::channel::bounded(1);
        self.sender.send(Job::Call(Box::new(|core, waits| job(core, waits, reply)))).ok()?;
        self.ticker.unpark();
        answer.recv().await.ok()
    }

    /// Looks at the host as of its last tick.
    pub(crate) async fn look<T: Send + 'static>(
        &self,
        look: impl FnOnce(&Core) -> T + Send + 'static,
    ) -> Option<T> {
        self.ask(|core, _, reply| _ = reply.try_send(look(core))).await
    }

    /// Waits until all that has been seen so far is stored.
    pub(crate) async fn stored(&self) -> Option<()> {
        self.ask(|core, waits, reply| waits.once_stored(core, move || _ = reply.try_send(()))).await
    }

    pub(crate) async fn request(&self, request: Request) -> Option<Reply> {
        self.ask(|core, waits, reply| {
            waits.on_reply(core.request(request), move |it| _ = reply.try_send(it))
        })
        .await
    }

    /// Reloads the script, unless it has been saved as it was.
    pub(super) fn saved(&self) -> Option<Answer> {
        self.reload(false, true, None)
    }

    pub(crate) fn refused_reloads(&self) -> Vec<RefusedReload> {
        lock(&self.refusals).clone()
    }

    fn note_reload(&self, refusal: Option<&String>, may_quote_players: bool) {
        let mut refusals = lock(&self.refusals);
        refusals.iter_mut().for_each(|it| it.is_current = false);
        if let Some(text) = refusal.cloned() {
            let time = utc_s();
            refusals.insert(0, RefusedReload { text, time, is_current: true, may_quote_players });
            refusals.truncate(REFUSALS);
        }
    }

    /// Notes it if a stored world has started with its own script, and not with these files.
    pub(super) fn check_start(&self, files: &ScriptFiles) -> Option<()> {
        let _no_reload_meanwhile = lock(&self.loaded);
        smol::block_on(self.stored())?;
        let running = smol::block_on(self.look(|core| core.world().script().cloned()))?;
        if files.source().ok() != running {
            let why = self.config.check_reload(files).err().map(|it| it.to_string());
            let why = why.unwrap_or("it failed as the host started: the log says why".into());
            self.note_reload(Some(&why), false);
        }
        Some(())
    }

    fn send(&self, task: Task) -> Option<Answer> {
        let (reply, answer) = mpsc::channel();
        self.sender.send(Job::Task(task, reply)).ok()?;
        self.ticker.unpark();
        answer.recv().ok()
    }

    /// Reads, lints and tries the script on this thread, so that the world goes on meanwhile. The
    /// log says how it went, whoever asked.
    fn reload(&self, force: bool, is_save: bool, room: Option<String>) -> Option<Answer> {
        let GameScript::File(path) = &self.config.script else {
            let why = "there is no script file to load: start the host with --script FILE";
            return Some(Err(why.into()));
        };
        let mut loaded = lock(&self.loaded);
        let files = ScriptFiles::read(path);
        if is_save && files.source().is_ok_and(|script| Some(script) == *loaded) {
            self.note_reload(None, false);
            return Some(Ok("unchanged".into()));
        }
        let checked = if force { files.load() } else { self.config.check_reload(&files) };
        let is_live = checked.is_ok();
        let answer = match checked {
            Ok(script) => {
                (self.send(Task::Load { script: script.clone(), is_save, room: room.clone() })?)
                    .inspect(|_| *loaded = Some(script).filter(|_| room.is_none()))
            }
            Err(why) if !force && files.checked().is_ok() => {
                Err(format!("{why}; `reload --force` loads it all the same"))
            }
            Err(why) => Err(why.to_string()),
        };
        self.note_reload(answer.as_ref().err(), is_live);
        match &answer {
            Ok(text) => info!("{}: {text}", path.display()),
            Err(why) => warn!("{why} (the old script carries on)"),
        }
        Some(answer.map_err(|why| format!("not reloaded: {why}")))
    }
}
