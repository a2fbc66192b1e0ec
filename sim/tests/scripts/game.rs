//! A small world with a script, whose events read as lines of text.

use mordant_sim::*;

pub(crate) const ADA: PlayerId = PlayerId(1);
pub(crate) const BO: PlayerId = PlayerId(2);

pub(crate) struct Game(pub(crate) World);

impl Game {
    pub(crate) fn new(source: &str) -> Self {
        Self::with(Script::new(source).unwrap(), &[])
    }

    pub(crate) fn with(script: Script, settings: &[(&str, &str)]) -> Self {
        let mut setup = Setup::default();
        (setup.settings.width, setup.settings.height, setup.script) = (20, 20, Some(script));
        settings.iter().for_each(|(key, value)| setup.settings.set(key, value).unwrap());
        Self(World::new(setup).unwrap())
    }

    /// With Ada at (5, 5) and Bo at (5, 4), both facing south.
    pub(crate) fn for_two(source: &str) -> Self {
        let mut game = Self::new(source);
        game.tick(&[Input::join(ADA), Input::join(BO)]);
        game
    }

    /// Runs a tick beside a twin that is restored from a snapshot, and returns what was printed,
    /// what failed and what was refused.
    #[track_caller]
    pub(crate) fn tick(&mut self, inputs: &[Input]) -> Vec<String> {
        let mut twin =
            World::restore(&Snapshot::decode(&self.0.snapshot().encode()).unwrap()).unwrap();
        assert_eq!(self.0.tick(inputs), twin.tick(inputs));
        assert_eq!(self.0.hash(), twin.hash());
        self.0.audit().unwrap();
        let line = |event: &Event| match event {
            Event::Printed { text, .. } => Some(text.to_string()),
            Event::ScriptFailed(error) => Some(error.to_string()),
            Event::Refused { why, .. } => Some(format!("{why:?}")),
            _ => None,
        };
        self.0.events().iter().filter_map(line).collect()
    }

    #[track_caller]
    pub(crate) fn give(&mut self, player: PlayerId, command: Command) -> Vec<String> {
        self.tick(&[Input::command(player, command)])
    }

    /// The operator types `do` and these words.
    #[track_caller]
    pub(crate) fn run(&mut self, words: &str) -> Vec<String> {
        self.tick(&[Input::Operator(words.into())])
    }

    /// Makes it a room of a host that has a town and a cave.
    pub(crate) fn into_room(mut self, id: u64, name: &str, kind: RoomKind) -> Self {
        let zones = [("town".into(), false), ("cave".into(), true)].into();
        self.tick(&[Input::Room(
            RoomInfo { id, name: name.into(), kind, zones, hold_ms: 60_000 }.into(),
        )]);
        self
    }

    /// The notices of the last tick.
    pub(crate) fn notices(&self) -> Vec<String> {
        let text = |event: &Event| match event {
            Event::Told(_, message) => match &**message {
                Message::Notice(text) => Some(text.to_string()),
                _ => None,
            },
            _ => None,
        };
        self.0.events().iter().filter_map(text).collect()
    }

    pub(crate) fn unit(&self, player: PlayerId) -> Unit {
        self.0.first_unit(player).unwrap()
    }
}

pub(crate) fn named(id: PlayerId, name: &str) -> Input {
    let mut join = Join::new(id);
    (join.name, join.tenure) = (name.into(), Tenure::Lasting);
    join.into()
}

/// Runs tests that are written in rhai.
#[track_caller]
pub(crate) fn assert_passes(game: &Game, tests: &str) {
    let outcomes = Script::new(tests).unwrap().run_as_tests(&game.0.snapshot()).unwrap();
    let failures: Vec<_> =
        outcomes.iter().filter_map(|it| Some(it.failure.as_ref()?.to_string())).collect();
    assert!(outcomes.len() > 1 && failures.is_empty(), "{failures:#?}");
}

/// Runs statements in a hook, and returns its lines.
#[track_caller]
pub(crate) fn run(statements: &str) -> Vec<String> {
    Game::new(&format!("fn on_tick(tick) {{ {statements} }}")).tick(&[])
}

#[track_caller]
pub(crate) fn assert_fails(statements: &str, why: &str) {
    let lines = run(statements);
    assert!(
        lines.last().is_some_and(|line| line.contains("in on_tick") && line.contains(why)),
        "{statements}: {lines:?}"
    );
}

/// A script of several files. The first is the main one.
pub(crate) fn files(files: &[(&str, &str)]) -> Result<Script, String> {
    let read = |name: &str| {
        let file = files.iter().find(|(known, _)| *known == name);
        file.map(|(_, text)| text.to_string()).ok_or_else(|| "no such file".to_owned())
    };
    let script = Script::read(files[0].0, read).and_then(|script| script.check().map(|_| script));
    script.map_err(|error| error.to_string())
}
