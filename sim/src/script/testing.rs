//! Finds and runs the tests of a game, which are written in rhai.

use std::sync::Arc;

use rhai::{Engine, Position, ScriptFuncDef};

use super::bench::{Bench, TestRooms};
use super::game::compile;
use super::mentions::{self, Mentions, Parsed};
use super::program::{Body, link, run_top_level};
use super::test_functions::{self, BENCH, settle};
use super::{context, meter, sandbox};
use crate::model::{Ruleset, Script, ScriptError};
use crate::rules::Ctx;
use crate::store::Snapshot;

/// For the test's own code. The game's hooks have their usual budgets.
const TEST_OPS: u32 = 100_000_000;

/// How one test went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestOutcome {
    /// Its function's name, or its file's if that has no test functions.
    pub name: String,
    /// What failed: an assertion, the test's own code, or a hook of the game.
    pub failure: Option<ScriptError>,
    /// What the test and the game printed.
    pub printed: Vec<Arc<str>>,
}

impl Script {
    /// Runs this script as tests of the world in `start`. Each function whose name starts with
    /// `test` and that has no parameters is a test, and gets a world of its own: one tick on, if it is new. The
    /// statements outside the functions run before each, or are the test if there is none.
    pub fn run_as_tests(&self, start: &Snapshot) -> Result<Vec<TestOutcome>, ScriptError> {
        self.run_as_tests_in(start, &TestRooms::default())
    }

    /// The same, for a game with several rooms, or for some of its tests.
    #[doc(hidden)]
    pub fn run_as_tests_in(
        &self,
        start: &Snapshot,
        rooms: &TestRooms,
    ) -> Result<Vec<TestOutcome>, ScriptError> {
        let mut engine = sandbox::engine(Ruleset::newest());
        engine.register_global_module(test_functions::module().into());
        let files = self.metered(Ruleset::newest())?;
        let main = files.last().expect("there is a main file");
        let is_test = |name: &str, params: usize| name.starts_with("test") && params == 0;
        let mut tests: Vec<_> =
            (main.ast.iter_fn_def().filter(|it| is_test(&it.name, it.params.len())))
                .map(|it| (it.name.to_string(), Body::of(main, &it.name, 0)))
                .collect();
        tests.sort_by_key(|(_, body)| body.as_ref().map(Body::position));
        let whole =
            |why: &dyn ToString| ScriptError::new(&main.name, Position::NONE, why.to_string());
        if tests.is_empty() && main.ast.statements().is_empty() {
            return Err(whole(&"there is no test in it: write fn test_something() { … }"));
        } else if tests.is_empty() {
            tests.push((main.name.clone(), None));
        }
        let run = |(name, body): (String, Option<Body>)| {
            let mut cx = Ctx::restore(start, compile).map_err(|error| whole(&error))?;
            cx.upgrade()?;
            let test = || run_test(&engine, &files, body.as_ref(), &mut cx, rooms);
            let outcome = meter::with_budget((TEST_OPS, "the limit for a test"), true, test).0;
            let Bench { printed, failure, .. } = BENCH.take();
            Ok(TestOutcome { name, failure: failure.or(outcome.err()), printed })
        };
        let is_wanted = |name: &str| rooms.only.as_ref().is_none_or(|only| name.contains(only));
        let others = false_tests(main).into_iter().filter(|it| is_wanted(&it.name));
        tests.into_iter().filter(|it| is_wanted(&it.0)).map(run).chain(others.map(Ok)).collect()
    }
}

/// A failure for each function that looks like a test, is none, and is never called.
fn false_tests(file: &Parsed) -> Vec<TestOutcome> {
    let used = Mentions::of(&file.as_written).words;
    let looks_like_one = |it: &&ScriptFuncDef| {
        let is_one = it.name.starts_with("test") && it.params.is_empty();
        it.name.to_ascii_lowercase().starts_with("test")
            && !is_one
            && !used.contains(it.name.as_str())
    };
    let mut found: Vec<_> = mentions::functions(file).filter(looks_like_one).collect();
    found.sort_by_key(|it| it.body.start_position());
    let fail = |it: &ScriptFuncDef| {
        let why = "it is never run: a test's name starts with `test`, in lower case, and it has no parameters";
        let failure = Some(ScriptError::new(&file.name, it.body.start_position(), why));
        TestOutcome { name: it.name.to_string(), failure, printed: Vec::new() }
    };
    found.into_iter().map(fail).collect()
}

fn run_test(
    engine: &Engine,
    files: &[Parsed],
    body: Option<&Body>,
    cx: &mut Ctx,
    rooms: &TestRooms,
) -> Result<(), ScriptError> {
    let modules = context::withhold(|| link(engine, files, Ruleset::newest())).0?;
    let main = files.last().expect("there is a main file");
    let start = BENCH.with_borrow_mut(|bench| bench.start(cx, rooms));
    start.map_err(|why| ScriptError::new(&main.name, Position::NONE, why))?;
    let outcome = context::lend(cx, || {
        let global = run_top_level(engine, main, modules)?;
        body.map_or(Ok(()), |body| body.call(engine, &global, &[]).map(drop))
    });
    // A hook that fails here is on the bench.
    _ = settle(cx);
    outcome
}
