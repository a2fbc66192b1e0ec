//! What a game in Rust declares.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Ctx;
use super::error::{Error, Result};
use super::handler::{Callback, Handler};
use crate::model::limits::{COMPONENTS, GAME_NAME_BYTES, SENT_COMPONENTS};
use crate::model::{Hook, PlayerId, Value, ValueError, guess};
use crate::store::{Column, RESOURCE, Role, SentTo, State};

/// When a system runs. Those of one phase run in the order of their declaration, and only while the
/// world is open or its match is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// After the tick's inputs, and before units carry out their orders.
    BeforeOrders,
    /// After that, and before timers.
    AfterOrders,
    /// At the end of the tick, after `on_tick`.
    Last,
    /// Once, at any stage, when a stored world takes this version. If it fails, the world does not.
    Migration,
}

/// Rules in Rust. Give it to [`Setup::game`](crate::Setup::game) or to `mordant_host::main`. A
/// mistake in it, such as one name for two components, is an error there. It is cheap to clone.
#[derive(Clone)]
#[must_use]
pub struct Game(pub(super) Arc<Parts>);

type Convert = dyn Fn(&Value) -> Result<Option<Value>, ValueError> + Send + Sync;

/// Is told of each piece of a game's code that runs: its name, and a hash of all that led up to it
/// and of all that came of it.
type Watcher = dyn Fn(&'static str, u64, u64) + Send + Sync;

/// Makes up the data of a command, from a seed.
type Guess = fn(u64) -> Option<Value>;

#[derive(Clone)]
pub(super) struct Migration {
    pub(super) from: u32,
    pub(super) name: &'static str,
    pub(super) makes: TypeId,
    pub(super) convert: Arc<Convert>,
}

#[derive(Clone, Default)]
pub(super) struct Parts {
    pub(super) name: &'static str,
    pub(super) version: u32,
    pub(super) columns: Vec<(TypeId, Column)>,
    pub(super) systems: Vec<(Phase, Callback)>,
    pub(super) hooks: Vec<(Hook, Callback)>,
    pub(super) commands: Vec<(TypeId, Callback, Guess)>,
    pub(super) events: Vec<(TypeId, &'static str)>,
    pub(super) functions: Vec<(u32, Callback)>,
    pub(super) migrations: Vec<Migration>,
    pub(super) watcher: Option<Arc<Watcher>>,
    /// The first.
    pub(super) mistake: Option<String>,
}

impl Game {
    /// A game with nothing in it yet. Raise the version whenever the same inputs would give another
    /// world than before.
    pub fn new(name: &'static str, version: u32) -> Self {
        Self(Parts { name, version, ..Parts::default() }.into()).naming("a game", name, false)
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// Its version.
    pub fn version(&self) -> u32 {
        self.0.version
    }

    /// Lets any unit have a `T`. Dumps, differences and migrations know it by this name.
    pub fn component<T: State>(self, name: &str) -> Self {
        self.column::<T>(Column::new::<T>(name, Role::Component(None)))
    }

    /// The same, and clients are sent it.
    pub fn sent_component<T: State>(self, name: &str, to: SentTo) -> Self {
        let is_sent = |it: &&(_, Column)| matches!(it.1.role, Role::Component(Some(_)));
        let has_room = self.0.columns.iter().filter(is_sent).count() < SENT_COMPONENTS;
        self.expect(has_room, || format!("at most {SENT_COMPONENTS} components are sent"))
            .column::<T>(Column::new::<T>(name, Role::Component(Some(to))))
    }

    /// Gives each world one `T`, which starts as its default.
    pub fn resource<T: State + Default>(self, name: &str) -> Self {
        let mut column = Column::new::<T>(name, Role::Resource);
        match column.typed().expect("it has that type").row(RESOURCE, T::default()) {
            Ok(row) => _ = column.rows_mut().put_row(RESOURCE, Some(row)),
            Err(why) => return self.expect(false, || format!("{column}: {why}")),
        }
        self.column::<T>(Column::holding(column.name, column.role, column.rows))
    }

    /// Has a function run in each tick, all or nothing. It goes by its name in Rust.
    #[track_caller]
    pub fn system<S>(self, phase: Phase, system: S) -> Self
    where
        S: Fn(&mut Ctx<'_>) -> Result + Send + Sync + 'static,
    {
        let name = type_name::<S>();
        let path = name.split(['<', '{']).next().unwrap_or(name).trim_end_matches(':');
        let name = &name[path.rfind(':').map_or(0, |colon| colon + 1)..];
        let system = Callback::new(name, system, Error::fault);
        self.with(|it| it.systems.push((phase, system)))
    }

    /// Defines one of the hooks that a script can, such as `on_death`, with the same parameters. If the
    /// script has it too, that runs next, unless this gives something other than `()` or `true`.
    #[track_caller]
    pub fn hook<S>(self, name: &'static str, hook: impl Handler<S>) -> Self {
        let callback = Callback::new(name, hook, Error::fault);
        let Some(&hook) = Hook::ALL.iter().find(|it| it.name() == name) else {
            return self
                .expect(false, || format!("there is no hook {name}: `mordant doc` lists them"));
        };
        let (is_taken, signature) = (self.0.hooks.iter().any(|it| it.0 == hook), hook.signature());
        self.naming("a hook", name, is_taken)
            .expect(callback.params == signature.params.len(), || {
                format!("after the Ctx, the parameters of a hook are those of {signature}")
            })
            .with(|it| it.hooks.push((hook, callback)))
    }

    /// Lets players send a `T`, as [`encode`](Self::encode) makes it. To any other client it is a
    /// message with this name. Trust nothing in it.
    #[track_caller]
    pub fn command<T: Serialize + DeserializeOwned + 'static>(
        self,
        name: &'static str,
        handler: impl Fn(&mut Ctx<'_>, PlayerId, T) -> Result + Send + Sync + 'static,
    ) -> Self {
        // A malformed one is the client's fault, and no bug.
        let (kind, callback) = (TypeId::of::<T>(), Callback::new(name, handler, Error::from));
        let is_taken = self.0.commands.iter().any(|it| it.0 == kind || it.1.name == name);
        let guess: Guess = |seed| Value::of(&guess::<T>(seed)?).ok();
        self.naming("a command", name, is_taken)
            .with(|it| it.commands.push((kind, callback, guess)))
    }

    /// Lets the game [`send`](Ctx::send) a `T`, as [`decode`](Self::decode) reads it. To any other
    /// client it is a message with this name.
    pub fn event<T: Serialize + 'static>(self, name: &'static str) -> Self {
        let kind = TypeId::of::<T>();
        let is_taken = self.0.events.iter().any(|it| it.0 == kind || it.1 == name);
        self.naming("an event", name, is_taken).with(|it| it.events.push((kind, name)))
    }

    #[track_caller]
    pub(crate) fn with_function<S>(
        self,
        name: &'static str,
        price: u32,
        function: impl Handler<S>,
    ) -> Self {
        let callback = Callback::new(name, function, Error::fault);
        let is_taken = self.functions().any(|it| it == (name, callback.params));
        self.naming("a function", name, is_taken).with(|it| it.functions.push((price, callback)))
    }

    /// Says what the component or resource that version `from` had under a name is in the next version.
    /// `None` drops it. If `New` is declared under another name, it moves there. One that has no
    /// migration is read as it is, so a field with `#[serde(default)]` needs none.
    pub fn migration<Old: DeserializeOwned, New: Serialize + 'static>(
        self,
        from: u32,
        name: &'static str,
        convert: impl Fn(Old) -> Option<New> + Send + Sync + 'static,
    ) -> Self {
        let convert = move |old: &Value| convert(old.read()?).as_ref().map(Value::of).transpose();
        let migration =
            Migration { from, name, makes: TypeId::of::<New>(), convert: Arc::new(convert) };
        let is_taken = self.0.migrations.iter().any(|it| (it.from, it.name) == (from, name));
        let is_older = from < self.0.version;
        self.naming("a migration", name, is_taken)
            .expect(is_older, || format!("the migration of {name} is not from an older version"))
            .with(|it| it.migrations.push(migration))
    }

    /// For chaos, which holds each piece of code to one result.
    #[doc(hidden)]
    pub fn watched(self, watcher: Arc<Watcher>) -> Self {
        self.with(|it| it.watcher = Some(watcher))
    }

    /// The name of each function for scripts, and how many parameters it has.
    pub(crate) fn functions(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.0.functions.iter().map(|(_, it)| (it.name, it.params))
    }

    fn column<T: State>(self, column: Column) -> Self {
        let (kind, all) = (TypeId::of::<T>(), &self.0.columns);
        let is_taken = all.iter().any(|it| it.0 == kind || it.1.name == column.name);
        let has_room = all.len() < COMPONENTS;
        self.naming("a component or resource", &column.name, is_taken)
            .expect(has_room, || {
                format!("a game has at most {COMPONENTS} components and resources")
            })
            .with(|it| it.columns.push((kind, column)))
    }

    fn naming(self, what: &str, name: &str, is_taken: bool) -> Self {
        self.expect((1..=GAME_NAME_BYTES).contains(&name.len()), || {
            format!("the name of {what} has 1 to {GAME_NAME_BYTES} bytes, and {name:?} does not")
        })
        .expect(!is_taken, || format!("{what} is declared twice: {name}, or its type"))
    }

    pub(crate) fn expect(self, is_right: bool, mistake: impl FnOnce() -> String) -> Self {
        if is_right { self } else { self.with(|it| _ = it.mistake.get_or_insert_with(mistake)) }
    }

    fn with(mut self, change: impl FnOnce(&mut Parts)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Game({}, {})", self.0.name, self.0.version)
    }
}
