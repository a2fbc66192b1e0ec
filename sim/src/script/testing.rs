//! Tests of a game, written in rhai. A test has all the functions of a game, and more with which
//! it plays the part of the players and of time.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rhai::{Array, Dynamic, Engine, EvalAltResult, Module, Position, ScriptFuncDef};

use super::api::table::{functions, record, to_direction};
use super::convert::{to_dynamic, to_value};
use super::game::compile;
use super::mentions::{self, Mentions, Parsed};
use super::program::{Body, link, run_top_level};
use super::{context, meter, sandbox, syntax};
use crate::model::{
    Channel, Command, Event, Input, Join, Message, Order, Panel, PanelKind, PlayerId, Refusal,
    Ruleset, Script, ScriptError, Signature, UnitId, words,
};
use crate::rules::{Ctx, Fallible, budget, in_range};
use crate::store::Snapshot;

/// For the test's own code. The game's hooks have their usual budgets.
const TEST_OPS: u32 = 100_000_000;

/// What a tick costs the test: it can run two million, a day and more of the game.
const TICK_OPS: usize = 50;

/// What the clock says when a test starts: noon on Monday 1 January 2024, UTC.
const START_UTC_S: u64 = 1_704_110_400;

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

/// What the players of the running test have been told, and have not read yet.
#[derive(Default)]
struct Bench {
    notices: BTreeMap<PlayerId, Array>,
    messages: BTreeMap<PlayerId, Array>,
    printed: Vec<Arc<str>>,
    /// Kept here, where a `catch` cannot hide it.
    failure: Option<ScriptError>,
}

thread_local! {
    static BENCH: RefCell<Bench> = RefCell::default();
}

impl Script {
    /// Runs this script as tests of the world in `start`. Each function whose name starts with
    /// `test` and that has no parameters is a test, and gets a world of its own: one tick on, if it is new. The
    /// statements outside the functions run before each, or are the test if there is none.
    pub fn run_as_tests(&self, start: &Snapshot) -> Result<Vec<TestOutcome>, ScriptError> {
        let mut engine = sandbox::engine(Ruleset::newest());
        engine.register_global_module(test_functions().into());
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
            let test = || run_test(&engine, &files, body.as_ref(), &mut cx);
            let outcome = meter::with_budget((TEST_OPS, "the limit for a test"), true, test).0;
            let Bench { printed, failure, .. } = BENCH.take();
            Ok(TestOutcome { name, failure: failure.or(outcome.err()), printed })
        };
        tests.into_iter().map(run).chain(false_tests(main).into_iter().map(Ok)).collect()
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
) -> Result<(), ScriptError> {
    let modules = context::withhold(|| link(engine, files, Ruleset::newest())).0?;
    if cx.store.globals.tick.0 == 0 && tick(cx, &[Input::Time(START_UTC_S)]).is_err() {
        return Ok(());
    }
    let outcome = context::lend(cx, || {
        let global = run_top_level(engine, files.last().expect("there is a main file"), modules)?;
        body.map_or(Ok(()), |body| body.call(engine, &global, &[]).map(drop))
    });
    // A hook that fails here is on the bench.
    _ = settle(cx);
    outcome
}

/// Finishes what the test's own calls have set off, and hands out what was said.
fn settle(cx: &mut Ctx) -> Fallible<()> {
    cx.catch_up();
    BENCH.with_borrow_mut(|bench| {
        for event in std::mem::take(&mut cx.events) {
            match event {
                Event::Printed { text, .. } => bench.printed.push(text),
                Event::ScriptFailed(error) => _ = bench.failure.get_or_insert((*error).clone()),
                Event::Told(audience, message) => {
                    budget::spend(cx.store.present_count());
                    let hearers = cx.store.present_players().filter(|it| cx.hears(it.id, audience));
                    hearers.for_each(|player| bench.deliver(player.id, &message));
                }
                _ => {}
            }
        }
        bench.failure.as_ref().map_or(Ok(()), |error| Err(error.to_string()))
    })
}

impl Bench {
    fn deliver(&mut self, to: PlayerId, message: &Message) {
        let (inbox, item) = match message {
            Message::Notice(text) => (&mut self.notices, Dynamic::from(text.to_string())),
            Message::Chat { from, name, text, .. } if name.is_empty() => {
                (&mut self.notices, format!("Player {from}: {text}").into())
            }
            Message::Chat { name, text, .. } => {
                (&mut self.notices, format!("{name}: {text}").into())
            }
            Message::Data { name, value } => {
                let fields = [("name", name.to_string().into()), ("data", to_dynamic(value))];
                (&mut self.messages, record(fields).into())
            }
        };
        inbox.entry(to).or_default().push(item);
    }
}

/// Runs one tick, and returns why its last input was refused, if it was.
fn tick(cx: &mut Ctx, inputs: &[Input]) -> Fallible<Option<Refusal>> {
    budget::pay(TICK_OPS)?;
    settle(cx)?;
    syntax::with_deep_stack(|| cx.tick(inputs));
    cx.store.forget_changes();
    let refusal = cx.events.iter().find_map(|event| match event {
        Event::Refused { input, why } if input + 1 == inputs.len() => Some(*why),
        _ => None,
    });
    settle(cx).map(|()| refusal)
}

/// Runs one tick, and fails if the input is refused.
fn insist(cx: &mut Ctx, input: Input) -> Fallible<()> {
    tick(cx, &[input])?.map_or(Ok(()), |why| Err(why.to_string()))
}

/// Gives a command, as soon as it is not too soon. Says whether it was taken.
fn give(cx: &mut Ctx, id: i64, command: Command) -> Fallible<bool> {
    let input = Input::command(cx.player(PlayerId(id as u64))?.id, command);
    loop {
        match tick(cx, std::slice::from_ref(&input))? {
            Some(Refusal::TooSoon) => {}
            refusal => return Ok(refusal.is_none()),
        }
    }
}

fn join(cx: &mut Ctx, name: &str) -> Fallible<i64> {
    let id = cx.store.globals.next_player;
    insist(cx, Join { name: name.to_owned(), ..Join::new(id) }.into()).map(|()| id.0 as i64)
}

fn walk(cx: &mut Ctx, id: i64, way: i64) -> Fallible<bool> {
    let way = to_direction(way)?;
    Ok(give(cx, id, Command::Turn(way))? && give(cx, id, Command::Step(way))?)
}

fn order(cx: &mut Ctx, id: i64, units: &[Dynamic], order: Order) -> Fallible<bool> {
    let ids = units.iter().map(|unit| unit.as_int().map(|id| UnitId(id as u64)));
    let ids: Vec<_> = ids.collect::<Result<_, _>>().or(Err("a unit is a number"))?;
    give(cx, id, Command::order(ids, order, false))
}

fn panel(cx: &Ctx, player: PlayerId, kind: PanelKind) -> Dynamic {
    let Some(Panel { name, title, rows }) = cx.shown(player, kind) else { return Dynamic::UNIT };
    let text = |text: Arc<str>| Dynamic::from(text.to_string());
    let rows: Array = rows.into_iter().map(|(a, b)| vec![text(a), text(b)].into()).collect();
    record([("name", text(name)), ("title", text(title)), ("rows", rows.into())]).into()
}

fn unread(
    cx: &mut Ctx,
    id: i64,
    inbox: fn(&mut Bench) -> &mut BTreeMap<PlayerId, Array>,
) -> Fallible<Array> {
    settle(cx)?;
    Ok(BENCH.with_borrow_mut(|bench| inbox(bench).remove(&PlayerId(id as u64))).unwrap_or_default())
}

functions! { cx;
    /// A guest joins. Gives the player.
    join() costs 0 since 1 => join(cx, "");
    /// A player with this name joins.
    join(name: &str) costs 0 since 1 => join(cx, name);
    /// They leave.
    leave(player: i64) costs 0 since 1 => insist(cx, Input::Leave(cx.player(PlayerId(player as u64))?.id));
    /// They turn.
    face(player: i64, direction: i64) costs 0 since 1 => give(cx, player, Command::Turn(to_direction(direction)?));
    /// They turn and step.
    walk(player: i64, direction: i64) costs 0 since 1 => walk(cx, player, direction);
    /// They use the tile in front.
    interact(player: i64) costs 0 since 1 => give(cx, player, Command::Interact);
    /// They attack.
    attack(player: i64) costs 0 since 1 => give(cx, player, Command::Attack);
    /// They say something.
    chat(player: i64, channel: i64, text: &str) costs 0 since 1 => {
        give(cx, player, Command::Chat(Channel(in_range("a channel", channel, 0..=255)?), text.into()))
    };
    /// They press an action key.
    action(player: i64, key: i64) costs 0 since 1 => give(cx, player, Command::Action(in_range("a key", key, 0..=255)?));
    /// They choose a row of their menu.
    choose(player: i64, row: i64) costs 0 since 1 => {
        let menu = cx.panel(cx.player(PlayerId(player as u64))?.id, PanelKind::Menu).ok_or("no menu is open")?;
        give(cx, player, Command::Choose((*menu.name).into(), Some(in_range("a row", row, 0..=255)?)))
    };
    /// Their client sends a message.
    message(player: i64, name: &str, data: Dynamic) costs 0 since 1 => {
        give(cx, player, Command::Message((name.to_owned(), to_value(&data)?).into()))
    };
    /// They send units to a tile.
    order_move(player: i64, units: Array, x: i64, y: i64) costs 0 since 1 => order(cx, player, &units, Order::Move(cx.pos(x, y)?));
    /// They send units there to fight on the way.
    order_attack_move(player: i64, units: Array, x: i64, y: i64) costs 0 since 1 => {
        order(cx, player, &units, Order::AttackMove(cx.pos(x, y)?))
    };
    /// They have units attack another.
    order_attack(player: i64, units: Array, target: i64) costs 0 since 1 => order(cx, player, &units, Order::Attack(UnitId(target as u64)));
    /// They are ready for the match.
    ready(player: i64) costs 0 since 1 => give(cx, player, Command::Ready(true));
    /// The operator starts the match.
    start_match() costs 0 since 1 => insist(cx, Input::StartMatch);
    /// The match that has ended gives way to a lobby.
    return_to_lobby() costs 0 since 1 => insist(cx, Input::Rebuild);
    /// Who won the last match.
    winners() costs 0 since 1 => {
        settle(cx)?;
        Ok(cx.store.players().iter().filter(|it| it.won).map(|it| (it.id.0 as i64).into()).collect::<Array>())
    };
    /// The operator types `do` and this line.
    command(line: &str) costs 0 since 1 => insist(cx, Input::Do(words::split(line)?.into_iter().map(|word| word.text.into()).collect()));

    /// So many ticks pass: up to two million in a test.
    advance(ticks: i64) costs 0 since 1 => {
        (0..in_range::<u64>("ticks", ticks, 0..=i64::MAX)?).try_for_each(|_| tick(cx, &[]).map(drop))
    };
    /// So much time passes.
    advance_ms(ms: i64) costs 0 since 1 => {
        let until_ms = cx.store.globals.now_ms + in_range::<u64>("ms", ms, 0..=i64::MAX)?;
        while cx.store.globals.now_ms < until_ms {
            tick(cx, &[])?;
        }
        Ok(())
    };
    /// The clock is set, in seconds since 1970. A test starts at noon on Monday 1 January 2024.
    set_time(utc_s: i64) costs 0 since 1 => insist(cx, Input::Time(utc_s as u64));
    /// The operator changes a setting.
    set_setting(key: &str, value: Dynamic) costs 0 since 1 => {
        insist(cx, Input::Set { key: key.into(), value: value.to_string().into() })
    };
    /// The script is loaded again.
    reload() costs 0 since 1 => {
        let script = cx.store.script().ok_or("the game has no script")?.clone();
        insist(cx, Input::Reload(script))
    };

    /// The notices and chat that they got since the last call.
    notices(player: i64) costs 0 since 1 => unread(cx, player, |bench| &mut bench.notices);
    /// The messages that they got since the last call, each `#{ name, data }`.
    messages(player: i64) costs 0 since 1 => unread(cx, player, |bench| &mut bench.messages);
    /// The score table, as `#{ name, title, rows }` with rows of two texts, or `()`.
    scores() costs 0 since 1 => Ok(panel(cx, PlayerId(0), PanelKind::Scores));
    /// Their status panel, or `()`.
    status_of(player: i64) costs 0 since 1 => Ok(panel(cx, cx.player(PlayerId(player as u64))?.id, PanelKind::Status));
    /// Their menu, or `()`.
    menu_of(player: i64) costs 0 since 1 => Ok(panel(cx, cx.player(PlayerId(player as u64))?.id, PanelKind::Menu));
}

/// The functions that need no world, so that a module's own statements can call them too.
const ASSERTIONS: &[Signature] = {
    const fn assertion(
        name: &'static str,
        params: &'static [(&'static str, &'static str)],
        description: &'static str,
    ) -> Signature {
        Signature { name, params, description, price: 0, since: 1 }
    }
    &[
        assertion("assert", &[("good", "bool")], "Fails the test unless it is true."),
        assertion("assert", &[("good", "bool"), ("why", "&str")], "The same, and says why."),
        assertion(
            "assert_eq",
            &[("found", "Dynamic"), ("expected", "Dynamic")],
            "Fails the test unless the two are equal.",
        ),
    ]
};

/// Every function that only a test has.
pub(super) fn signatures() -> impl Iterator<Item = &'static Signature> {
    ASSERTIONS.iter().chain(FUNCTIONS.iter().map(|function| &function.signature))
}

fn test_functions() -> Module {
    let mut module = Module::new();
    FUNCTIONS.iter().for_each(|function| (function.register)(&mut module));

    fn check(good: bool, why: impl FnOnce() -> String) -> Result<(), Box<EvalAltResult>> {
        if good { Ok(()) } else { Err(format!("assertion failed{}", why()).into()) }
    }
    module.set_native_fn("assert", |good: bool| check(good, String::new));
    module.set_native_fn("assert", |good: bool, why: &str| check(good, || format!(": {why}")));
    module.set_native_fn("assert_eq", |found: Dynamic, expected: Dynamic| {
        let same = to_value(&found)? == to_value(&expected)?;
        check(same, || format!(": found {found:?}, and expected {expected:?}"))
    });
    module
}
