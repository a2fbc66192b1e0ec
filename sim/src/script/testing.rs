//! Tests of a game, written in rhai. A test has all the functions of a game, and more with which
//! it plays the part of the players and of time.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rhai::{Array, Dynamic, Engine, EvalAltResult, Module, Position};

use super::api::{Outcome, direction, functions, number, player, record, tile};
use super::convert::{to_dynamic, to_value};
use super::program::{Body, link, run_top_level};
use super::source::Parsed;
use super::{Script, ScriptError, lending, meter, sandbox};
use crate::rules::Rules;
use crate::{
    Channel, Command, Event, Input, Join, Message, Order, Panel, PanelKind, PlayerId, Refusal,
    Snapshot, UnitId, World,
};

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
        let mut engine = sandbox::engine();
        engine.register_global_module(test_functions().into());
        let files = self.parse()?;
        let main = files.last().expect("there is a main file");
        let is_test = |name: &str, params: usize| name.starts_with("test") && params == 0;
        let mut tests: Vec<_> =
            (main.ast.iter_fn_def().filter(|it| is_test(&it.name, it.params.len())))
                .map(|it| (it.name.to_string(), Some(Body::of(it))))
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
            let mut rules = World::restore(start).map_err(|error| whole(&error))?.into_rules();
            let test = || run_test(&engine, &files, body.as_ref(), &mut rules);
            let outcome = meter::with_budget(TEST_OPS, "the limit for a test", test).0;
            let Bench { printed, failure, .. } = BENCH.take();
            Ok(TestOutcome { name, failure: failure.or(outcome.err()), printed })
        };
        tests.into_iter().map(run).collect()
    }
}

fn run_test(
    engine: &Engine,
    files: &[Parsed],
    body: Option<&Body>,
    rules: &mut Rules,
) -> Result<(), ScriptError> {
    let modules = lending::withhold(|| link(engine, files)).0?;
    if rules.store.globals.tick.0 == 0 && tick(rules, &[Input::Time(START_UTC_S)]).is_err() {
        return Ok(());
    }
    let outcome = lending::lend(rules, || {
        let global = run_top_level(engine, files.last().expect("there is a main file"), modules)?;
        body.map_or(Ok(()), |body| body.call(engine, &global, &[]).map(drop))
    });
    // A hook that fails here is on the bench.
    _ = settle(rules);
    outcome
}

/// Finishes what the test's own calls have set off, and hands out what was said.
fn settle(rules: &mut Rules) -> Outcome<()> {
    rules.catch_up();
    BENCH.with_borrow_mut(|bench| {
        for event in std::mem::take(&mut rules.events) {
            match event {
                Event::Printed { text, .. } => bench.printed.push(text),
                Event::ScriptFailed(error) => _ = bench.failure.get_or_insert((*error).clone()),
                Event::Told(audience, message) => {
                    meter::spend(rules.store.present_count());
                    let hearers =
                        rules.store.present_players().filter(|it| rules.hears(it.id, audience));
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
fn tick(rules: &mut Rules, inputs: &[Input]) -> Outcome<Option<Refusal>> {
    meter::pay(TICK_OPS)?;
    settle(rules)?;
    rules.tick(inputs);
    rules.store.forget_changes();
    let refusal = rules.events.iter().find_map(|event| match event {
        Event::Refused { input, why } if input + 1 == inputs.len() => Some(*why),
        _ => None,
    });
    settle(rules).map(|()| refusal)
}

/// Runs one tick, and fails if the input is refused.
fn insist(rules: &mut Rules, input: Input) -> Outcome<()> {
    tick(rules, &[input])?.map_or(Ok(()), |why| Err(why.to_string()))
}

/// Gives a command, as soon as it is not too soon. Says whether it was taken.
fn give(rules: &mut Rules, id: i64, command: Command) -> Outcome<bool> {
    let input = Input::command(player(rules, id)?.id, command);
    loop {
        match tick(rules, std::slice::from_ref(&input))? {
            Some(Refusal::TooSoon) => {}
            refusal => return Ok(refusal.is_none()),
        }
    }
}

fn join(rules: &mut Rules, name: &str) -> Outcome<i64> {
    let id = rules.store.globals.next_player;
    insist(rules, Join { name: name.to_owned(), ..Join::new(id) }.into()).map(|()| id.0 as i64)
}

fn walk(rules: &mut Rules, id: i64, way: i64) -> Outcome<bool> {
    let way = direction(way)?;
    Ok(give(rules, id, Command::Turn(way))? && give(rules, id, Command::Step(way))?)
}

fn order(rules: &mut Rules, id: i64, units: &[Dynamic], order: Order) -> Outcome<bool> {
    let ids = units.iter().map(|unit| unit.as_int().map(|id| UnitId(id as u64)));
    let ids: Vec<_> = ids.collect::<Result<_, _>>().or(Err("a unit is a number"))?;
    give(rules, id, Command::order(ids, order, false))
}

fn panel(rules: &Rules, player: PlayerId, kind: PanelKind) -> Dynamic {
    let Some(Panel { name, title, rows }) = rules.panel(player, kind) else { return Dynamic::UNIT };
    let text = |text: Arc<str>| Dynamic::from(text.to_string());
    let rows: Array = rows.into_iter().map(|(a, b)| vec![text(a), text(b)].into()).collect();
    record([("name", text(name)), ("title", text(title)), ("rows", rows.into())]).into()
}

fn unread(
    rules: &mut Rules,
    id: i64,
    inbox: fn(&mut Bench) -> &mut BTreeMap<PlayerId, Array>,
) -> Outcome<Array> {
    settle(rules)?;
    Ok(BENCH.with_borrow_mut(|bench| inbox(bench).remove(&PlayerId(id as u64))).unwrap_or_default())
}

fn test_functions() -> Module {
    let mut module = Module::new();
    functions! { module, rules;
        "join"() costs 0 => join(rules, "");
        "join"(name: &str) costs 0 => join(rules, name);
        "leave"(id: i64) costs 0 => insist(rules, Input::Leave(player(rules, id)?.id));
        "face"(id: i64, way: i64) costs 0 => give(rules, id, Command::Turn(direction(way)?));
        "walk"(id: i64, way: i64) costs 0 => walk(rules, id, way);
        "interact"(id: i64) costs 0 => give(rules, id, Command::Interact);
        "attack"(id: i64) costs 0 => give(rules, id, Command::Attack);
        "chat"(id: i64, channel: i64, text: &str) costs 0 => {
            give(rules, id, Command::Chat(Channel(number("a channel", channel, 0..=255)?), text.into()))
        };
        "action"(id: i64, key: i64) costs 0 => give(rules, id, Command::Action(number("a key", key, 0..=255)?));
        "choose"(id: i64, row: i64) costs 0 => {
            let menu = rules.panel(player(rules, id)?.id, PanelKind::Menu).ok_or("no menu is open")?;
            give(rules, id, Command::Choose((*menu.name).into(), Some(number("a row", row, 0..=255)?)))
        };
        "message"(id: i64, name: &str, data: Dynamic) costs 0 => {
            give(rules, id, Command::Message((name.to_owned(), to_value(&data)?).into()))
        };
        "order_move"(id: i64, units: Array, x: i64, y: i64) costs 0 => order(rules, id, &units, Order::Move(tile(rules, x, y)?));
        "order_attack_move"(id: i64, units: Array, x: i64, y: i64) costs 0 => {
            order(rules, id, &units, Order::AttackMove(tile(rules, x, y)?))
        };
        "order_attack"(id: i64, units: Array, target: i64) costs 0 => order(rules, id, &units, Order::Attack(UnitId(target as u64)));
        "ready"(id: i64) costs 0 => give(rules, id, Command::Ready(true));
        "start_match"() costs 0 => insist(rules, Input::StartMatch);
        "return_to_lobby"() costs 0 => insist(rules, Input::Rebuild);
        "winners"() costs 0 => {
            settle(rules)?;
            Ok(rules.store.players().iter().filter(|it| it.won).map(|it| (it.id.0 as i64).into()).collect::<Array>())
        };
        "command"(line: &str) costs 0 => insist(rules, Input::Operator(line.into()));

        "advance"(ticks: i64) costs 0 => {
            (0..number::<u64>("ticks", ticks, 0..=i64::MAX)?).try_for_each(|_| tick(rules, &[]).map(drop))
        };
        "advance_ms"(ms: i64) costs 0 => {
            let until_ms = rules.store.globals.now_ms + number::<u64>("ms", ms, 0..=i64::MAX)?;
            while rules.store.globals.now_ms < until_ms {
                tick(rules, &[])?;
            }
            Ok(())
        };
        "set_time"(utc_s: i64) costs 0 => insist(rules, Input::Time(utc_s as u64));
        "set_setting"(key: &str, value: Dynamic) costs 0 => {
            insist(rules, Input::Set { key: key.into(), value: value.to_string().into() })
        };
        "reload"() costs 0 => {
            let script = rules.store.script().ok_or("the game has no script")?.source().clone();
            insist(rules, Input::Reload(script))
        };

        "notices"(id: i64) costs 0 => unread(rules, id, |bench| &mut bench.notices);
        "messages"(id: i64) costs 0 => unread(rules, id, |bench| &mut bench.messages);
        "scores"() costs 0 => Ok(panel(rules, PlayerId(0), PanelKind::Scores));
        "status_of"(id: i64) costs 0 => Ok(panel(rules, player(rules, id)?.id, PanelKind::Status));
        "menu_of"(id: i64) costs 0 => Ok(panel(rules, player(rules, id)?.id, PanelKind::Menu));
    }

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
