//! A world as its rules see it, and the game that they call.

use std::fmt::Debug;
use std::sync::Arc;

use super::budget::Budget;
use super::calls::Calls;
use super::orders::Marching;
use crate::model::{
    Account, Event, Frame, Hook, HookFilter, Input, PlayerId, Refusal, Ruleset, Script,
    ScriptError, Task, Value,
};
use crate::nav::Paths;
use crate::store::{Snapshot, SnapshotError, Store, WorldHash};

/// Whether an input was applied.
pub(super) type Outcome = Result<(), Refusal>;

/// The answer to a game's call. A script can catch the error, so its text is part of the rules.
pub(crate) type Fallible<T> = Result<T, String>;

/// Whether an expression holds. It may change the world that it is given.
pub(crate) type Condition = fn(&mut Ctx, &str) -> bool;

/// What is known only while a world is traced.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tracer {
    /// The hooks and functions that are running, the outermost first, each with true. One with false
    /// is a call: its arguments are being worked out, or its function is the next.
    pub(crate) frames: Vec<(Frame, bool)>,
    pub(super) input: Option<usize>,
    /// An expression, and whether it held before the tick.
    pub(crate) watch: Option<(Condition, Arc<str>, bool)>,
}

/// Is told as each part of a tick begins, so that its owner can time them: `movement`, `paths`, the
/// name of a hook or `hash`. An empty name is a return to the caller.
pub type Probe = fn(&'static str);

/// A game. The rules decide when each of its hooks runs, and undo one that fails.
pub(crate) trait Hooks: Debug + Send + Sync {
    fn defines(&self, hook: Hook) -> bool;

    /// The steps to which it has limited some of those.
    fn filters(&self) -> Vec<(Hook, HookFilter)>;

    /// Runs a hook that it defines, on a budget of its own or else on that of the hook that is
    /// running. Gives its [answer](Hook::has_an_answer), or else whether it returned anything but
    /// false; and what it took of its own budget.
    fn call(
        &self,
        cx: &mut Ctx,
        hook: Hook,
        args: &[Value],
        budget: Option<Budget>,
    ) -> (Result<Value, ScriptError>, i64);

    /// An error at the start of a hook that it defines.
    fn error_in(&self, hook: Hook, message: String) -> ScriptError;

    /// What it printed while it was loaded.
    fn printed_on_loading(&self) -> Vec<Arc<str>>;
}

/// Decides what a tick does in which order, when each hook runs and what it may spend.
pub(super) trait Scheduler: Sync {
    /// Gives the tick its budget.
    fn begin_tick(&self, cx: &mut Ctx, inputs: &[Input]);

    /// The tick's phases. The inputs before `first` have been dealt with.
    fn run_tick(&self, cx: &mut Ctx, inputs: &[Input], first: usize);

    /// Runs a hook that the game defines, and gives its verdict.
    fn call(&self, cx: &mut Ctx, hook: Hook, args: &[Value]) -> Outcome;

    /// Sees to all that has been set off.
    fn run_deferred(&self, cx: &mut Ctx);

    /// Runs what it can of a player's late work, before their next command.
    fn catch_up(&self, _: &mut Ctx, _: PlayerId) {}

    /// Sees to a command or a departure, after the account's earlier ones.
    fn submit(&self, cx: &mut Ctx, account: Account, task: Task) -> Outcome;

    /// Lets a player in, with their `on_player_joined`. `place` puts them on the map.
    fn admit(&self, cx: &mut Ctx, player: PlayerId, place: &dyn Fn(&mut Ctx) -> Outcome)
    -> Outcome;

    /// Whether a unit may now do what sets off this hook.
    fn may_set_off(&self, cx: &Ctx, hook: Hook) -> bool;
}

/// Which hooks a game has.
#[derive(Clone, Debug, Default)]
pub(super) struct Defined {
    bits: u64,
    filters: Vec<(Hook, HookFilter)>,
}

impl Defined {
    #[inline]
    fn has(&self, hook: Hook) -> bool {
        self.bits >> hook as u32 & 1 == 1
    }

    /// Whether a hook is to run for a step.
    #[inline]
    pub(super) fn wants(
        &self,
        hook: Hook,
        unit_kind: u16,
        tile_kind: impl FnOnce() -> u16,
        is_marked: impl FnOnce() -> bool,
    ) -> bool {
        let filter = || self.filters.iter().find(|it| it.0 == hook);
        self.has(hook) && filter().is_none_or(|it| it.1.passes(unit_kind, tile_kind(), is_marked))
    }
}

/// Makes a game of a script.
pub(crate) type Compile = fn(&Script, &'static Ruleset) -> Result<Arc<dyn Hooks>, ScriptError>;

#[derive(Clone, Debug)]
pub(crate) struct Ctx {
    pub(crate) store: Store,
    pub(super) paths: Paths,
    pub(crate) events: Vec<Event>,
    pub(super) compile: Compile,
    /// The store's script, compiled; and that together with the hooks in Rust.
    pub(super) script: Option<Arc<dyn Hooks>>,
    pub(super) game: Option<Arc<dyn Hooks>>,
    pub(super) defined: Defined,

    // The rest lasts no longer than a tick, so it is no part of a snapshot.
    pub(super) calls: Calls,
    pub(super) marching: Marching,
    /// See [`World::work`](crate::World::work).
    pub(crate) work: u64,
    pub(crate) is_tracing: bool,
    pub(crate) tracer: Tracer,
    pub(crate) probe: Option<Probe>,
    /// What the probe was last told.
    phase: &'static str,
}

impl Ctx {
    /// Around a store whose script, if it has one, has yet to be [loaded](Self::load).
    pub(crate) fn new(store: Store, compile: Compile) -> Self {
        Self {
            store,
            paths: Paths::default(),
            events: Vec::new(),
            compile,
            script: None,
            game: None,
            defined: Defined::default(),
            calls: Calls::default(),
            marching: Marching::default(),
            work: 0,
            is_tracing: false,
            tracer: Tracer::default(),
            probe: None,
            phase: "",
        }
    }

    pub(crate) fn restore(snapshot: &Snapshot, compile: Compile) -> Result<Self, SnapshotError> {
        let mut cx = Self::new(Store::restore(snapshot)?, compile);
        let paths = Paths::restore(&snapshot.searches, cx.store.space());
        cx.paths = paths.ok_or_else(|| SnapshotError::Invalid("a search is impossible".into()))?;
        cx.restore_game()?;
        if let Some(script) = &snapshot.script {
            cx.load(script).map_err(|error| SnapshotError::Invalid(error.to_string()))?;
        }
        Ok(cx)
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        self.store.snapshot(self.paths.snapshot())
    }

    /// Makes a script the world's, unless it does not compile. No hook is run.
    pub(crate) fn load(&mut self, script: &Script) -> Result<(), ScriptError> {
        let game = (self.compile)(script, self.store.rules())?;
        self.check_limits(&*game)?;
        self.put_game(Some((script.clone(), game)));
        Ok(())
    }

    pub(super) fn put_game(&mut self, game: Option<(Script, Arc<dyn Hooks>)>) {
        let (script, compiled) = game.unzip();
        let game = self.beside_rust(compiled.clone());
        let defines = |hook: &&Hook| game.as_ref().is_some_and(|game| game.defines(**hook));
        let bits = Hook::ALL.iter().filter(defines).map(|hook| 1 << *hook as u32).sum();
        self.defined =
            Defined { bits, filters: game.as_ref().map(|it| it.filters()).unwrap_or_default() };
        (self.script, self.game) = (compiled, game);
        self.store.put_script(script);
    }

    #[inline]
    pub(crate) fn has(&self, hook: Hook) -> bool {
        self.defined.has(hook)
    }

    /// Settles the tick's changes, and returns the hash that results.
    pub(crate) fn end_tick(&mut self) -> WorldHash {
        let changed_ground = self.store.take_changed_ground();
        self.paths.reconcile(self.store.space(), &changed_ground);
        self.store.end_tick(self.paths.searches_in_any_order())
    }

    /// Between ticks, this covers all but the globals. Searches are never at rest, so there is none
    /// while there are any.
    pub(crate) fn hash_at_rest(&self) -> Option<(u64, u64)> {
        self.paths.searches_in_any_order().next().is_none().then(|| self.store.hash_at_rest())
    }

    /// Whether the caches are those of the same world, built afresh.
    pub(crate) fn has_the_caches_of(&self, fresh: &Self) -> bool {
        self.store.has_the_caches_of(&fresh.store) && self.paths.has_the_caches_of(&fresh.paths)
    }

    /// Makes a change that a savepoint cannot undo, such as a new map or new rules, with a clone to
    /// go back to. Of one that fails, only what the script printed and its errors are kept.
    pub(super) fn attempt(&mut self, change: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let before = self.clone();
        change(self).inspect_err(|_| {
            let failed = std::mem::replace(self, before);
            let reports = failed.events.into_iter().skip(self.events.len());
            self.events.extend(reports.filter_map(|event| match event {
                Event::Printed { text, .. } => Some(Event::Printed { text, undone: true }),
                Event::ScriptFailed(_) => Some(event),
                _ => None,
            }));
            self.work = failed.work;
        })
    }

    /// Tells the probe of a part of the tick, and then of the part that it was in.
    #[inline]
    pub(super) fn timed<T>(&mut self, phase: &'static str, part: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.phase, phase);
        self.probe.inspect(|probe| probe(phase));
        let result = part(self);
        self.phase = outer;
        self.probe.inspect(|probe| probe(outer));
        result
    }
}
