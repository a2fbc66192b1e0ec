//! Finding the code of a stored world's game, and bringing its state to a newer version.
//!
//! A build has only its own version. It can restore a world of an older one, with the same hash, but
//! such a world runs no tick until it is migrated.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::builder::{Game, Phase};
use crate::model::{
    CarriedComponents, Event, Input, Refusal, ScriptError, UnitId, Value, printable,
};
use crate::rules::ctx::{Ctx, Fallible, Outcome};
use crate::store::{GameState, RESOURCE, Role, Snapshot, SnapshotError};

/// The games of this process. Bytes name one, and cannot hold it.
static KNOWN: Mutex<Vec<Game>> = Mutex::new(Vec::new());

fn known() -> MutexGuard<'static, Vec<Game>> {
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Game {
    /// Lets this process restore the game's worlds from bytes, as a replica or a replay does. Making a
    /// world of it does this too.
    pub fn register(&self) {
        let mut known = known();
        known.retain(|it| (it.name(), it.version()) != (self.name(), self.version()));
        known.push(self.clone());
    }

    pub(crate) fn all_registered() -> Vec<Self> {
        known().clone()
    }

    fn registered(name: &str, version: u32) -> Result<Self, SnapshotError> {
        let all = Vec::from_iter(known().iter().filter(|it| it.name() == name).cloned());
        all.iter().find(|it| it.version() == version).cloned().ok_or_else(|| SnapshotError::Game {
            name: printable(name).to_string(),
            version,
            known: all.iter().map(Self::version).max(),
        })
    }

    /// The column that a value of an older version belongs in, and what it is there. None if it is dropped.
    fn migrate(&self, from: u32, name: &str, value: Value) -> Fallible<Option<(usize, Value)>> {
        let (mut name, mut value, mut next) = (name, value, from);
        while let Some(step) = self
            .0
            .migrations
            .iter()
            .filter(|it| it.name == name && it.from >= next)
            .min_by_key(|it| it.from)
        {
            let failed = |why| format!("the migration of {name} from version {}: {why}", step.from);
            let Some(new) = (step.convert)(&value).map_err(failed)? else { return Ok(None) };
            let renamed = self.0.columns.iter().find(|it| it.0 == step.makes);
            (name, value, next) = (renamed.map_or(name, |it| &it.1.name), new, step.from + 1);
        }
        let place = self.0.columns.iter().position(|it| *it.1.name == *name);
        let lost = || {
            format!("version {from} has {name}, and this build neither declares nor migrates it")
        };
        place.map(|place| Some((place, value))).ok_or_else(lost)
    }
}

impl Ctx {
    /// For a new world, which may have taken over the players of an `old` one.
    pub(crate) fn start_game(
        &mut self,
        game: Option<Game>,
        old: Option<&Snapshot>,
    ) -> Fallible<()> {
        match (game, old.and_then(|it| it.game.as_ref())) {
            (Some(game), old) => self.take_game(&game, old).map(|()| game.register()),
            (None, Some(old)) => {
                Err(format!("the players are of the game {}", printable(&old.name)))
            }
            (None, None) => Ok(()),
        }
    }

    /// Makes a game the world's, with all that an `old` one has on the world and on its present units.
    /// After an error the world is good for nothing.
    fn take_game(&mut self, game: &Game, old: Option<&GameState>) -> Fallible<()> {
        game.0.mistake.clone().map_or(Ok(()), Err)?;
        let (name, version) = (game.name(), game.version());
        if let Some(old) = old.filter(|old| *old.name != *name || old.version > version) {
            return Err(format!(
                "{} {} cannot become {name} {version}",
                printable(&old.name),
                old.version
            ));
        }
        let is_astray = |from, name: &str| {
            old.is_some_and(|old| {
                old.version == from && old.columns.iter().all(|it| *it.name != *name)
            })
        };
        if let Some(it) = game.0.migrations.iter().find(|it| is_astray(it.from, it.name)) {
            return Err(format!("version {} has no {} to migrate", it.from, it.name));
        }
        let columns = game.0.columns.iter().map(|it| it.1.clone()).collect();
        self.store.put_game(Some(GameState {
            name: name.into(),
            version,
            code: Some(game.0.clone()),
            columns,
        }));
        for (from, column) in
            old.into_iter().flat_map(|old| old.columns.iter().map(|it| (old.version, it)))
        {
            for (id, value) in column.rows.values() {
                if id == RESOURCE || self.store.has_unit(id) {
                    self.put_stored(game, (from, &column.name), id, value)?;
                }
            }
        }
        self.put_game(self.store.script().cloned().zip(self.script.clone()));
        self.script
            .as_deref()
            .map_or(Ok(()), |it| self.check_limits(it))
            .map_err(|it| it.to_string())
    }

    fn put_stored(
        &mut self,
        game: &Game,
        (from, name): (u32, &str),
        id: UnitId,
        value: Value,
    ) -> Fallible<()> {
        let Some((place, value)) = game.migrate(from, name, value)? else { return Ok(()) };
        let column = &game.0.columns[place].1;
        if (column.role == Role::Resource) != (id == RESOURCE) {
            return Err(format!("{column} was not one in version {from}"));
        }
        let row = column
            .rows
            .row_from(id, &value)
            .map_err(|why| format!("{column} of version {from}: {why}"))?;
        self.store.put_row(place, id, Some(row));
        Ok(())
    }

    /// Gives a restored store's components their types, and works out their hash afresh.
    pub(in crate::rules) fn restore_game(&mut self) -> Result<(), SnapshotError> {
        let Some(old) = self.store.game().cloned() else { return Ok(()) };
        let game = match self.code().map_or_else(|| Game::registered(&old.name, old.version), Ok) {
            Err(SnapshotError::Game { known: Some(newer), .. }) if newer > old.version => {
                return Ok(());
            }
            found => found?,
        };
        let changed = |why: &str| {
            SnapshotError::ChangedGame(game.name(), old.version, printable(why).to_string())
        };
        self.take_game(&game, Some(&old)).map_err(|why| changed(&why))?;
        for new in self.store.game().into_iter().flat_map(|it| &it.columns) {
            let stored = old.columns.iter().find(|it| it.name == new.name);
            if stored.map_or(0, |it| it.rows.sum()) != new.rows.sum() {
                return Err(changed(&format!("{new} does not come back as it was stored")));
            }
        }
        Ok(())
    }

    /// Fails if this build lacks the game that a tick with these inputs runs.
    pub(crate) fn check_code(&self, inputs: &[Input]) -> Result<(), SnapshotError> {
        match (migration_in(inputs), self.store.game()) {
            (Some((name, version)), _) => Game::registered(name, version).map(drop),
            (None, Some(game)) if game.code.is_none() => {
                let known =
                    known().iter().filter(|it| *it.name() == *game.name).map(Game::version).max();
                Err(SnapshotError::Game {
                    name: printable(&game.name).to_string(),
                    version: game.version,
                    known,
                })
            }
            _ => Ok(()),
        }
    }

    /// Takes a tick's migration, if it has one, and says whether the world can run.
    #[inline]
    pub(in crate::rules) fn prepare_game(&mut self, inputs: &[Input]) -> bool {
        if let Some(Ok(game)) =
            migration_in(inputs).map(|(name, version)| Game::registered(name, version))
        {
            _ = self.migrate(&game);
        }
        if self.store.game().is_none() {
            return true;
        }
        self.start_trail(inputs);
        self.check_code(&[]).map_err(|why| self.complain_of_the_game(why.to_string())).is_ok()
    }

    /// Whether that has worked, for its input.
    pub(in crate::rules) fn expect_game(&self, name: &str, version: u32) -> Outcome {
        let is_it = self.code().is_some_and(|it| (it.name(), it.version()) == (name, version));
        is_it.then_some(()).ok_or(Refusal::BadValue)
    }

    /// All or nothing. A failure is among the events.
    pub(crate) fn migrate(&mut self, game: &Game) -> Outcome {
        if self.expect_game(game.name(), game.version()).is_ok() {
            return Ok(());
        }
        self.attempt(|cx| {
            cx.scheduler().begin_tick(cx, &[]);
            cx.calls.trail = None;
            let old = cx.store.game().cloned();
            let outcome = match cx.store.rules().has_rooms {
                true => cx.take_game(game, old.as_ref()),
                false => {
                    Err("a world under older rules takes no game in Rust: upgrade it first".into())
                }
            };
            outcome.map_err(|why| cx.complain_of_the_game(why))?;
            let mut systems = game.0.systems.iter().filter(|it| it.0 == Phase::Migration);
            cx.apart(|cx| systems.try_for_each(|(_, system)| cx.run_system(game, system)))?;
            cx.unpark();
            Ok(())
        })
    }

    fn complain_of_the_game(&mut self, message: String) -> Refusal {
        let file = self.store.game().map_or("the game", |it| &it.name).to_owned();
        let error = ScriptError {
            file,
            line: 0,
            column: 0,
            hook: None,
            message,
            thrown: false,
            stack: Vec::new(),
        };
        self.events.push(Event::ScriptFailed(Arc::new(error)));
        Refusal::BadValue
    }

    pub(in crate::rules) fn pack_components(&self, unit: UnitId) -> Option<CarriedComponents> {
        let game = self.store.game()?;
        let values =
            Vec::from_iter(game.components(unit).map(|(it, value)| (it.name.clone(), value)));
        (!values.is_empty()).then_some(CarriedComponents { version: game.version, values })
    }

    /// A player may have been in no room while the game changed its version. One whose components cannot
    /// be read is not let in, so that they lose nothing.
    pub(in crate::rules) fn unpack_components(
        &mut self,
        unit: UnitId,
        carried: Option<CarriedComponents>,
    ) -> Outcome {
        let Some(CarriedComponents { version, values }) = carried else { return Ok(()) };
        let outcome = match self.code().filter(|it| it.version() >= version) {
            Some(game) => values
                .into_iter()
                .try_for_each(|(name, it)| self.put_stored(&game, (version, &name), unit, it)),
            None => Err(format!(
                "they have components of version {version} of a game that this world lacks"
            )),
        };
        outcome.map_err(|why| self.complain_of_the_game(format!("a player cannot come in: {why}")))
    }
}

#[inline]
fn migration_in(inputs: &[Input]) -> Option<(&str, u32)> {
    inputs.iter().take_while(|it| !matches!(it, Input::Command { .. })).find_map(|it| match it {
        Input::Migrate { game, version } => Some((&**game, *version)),
        _ => None,
    })
}
