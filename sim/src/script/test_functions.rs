//! What a test has beside the functions of a game, to play the part of the players and of time.

use std::cell::RefCell;
use std::sync::Arc;

use rhai::{Array, Dynamic, EvalAltResult, Module};

use super::api::table::{functions, id, ids, record, to_direction};
use super::bench::Bench;
use super::convert::{to_dynamic, to_value};
use crate::model::{
    Action, Channel, Command, Input, Join, Message, Order, Panel, PanelKind, PlayerId, Pos, Rect,
    Refusal, Signature, Tenure, UnitId, words,
};
use crate::rules::{Ctx, Fallible, in_range};

/// A command waits for so many ticks at most, for the letters that it has set off to arrive.
const MAIL_TICKS: usize = 16;

thread_local! {
    pub(super) static BENCH: RefCell<Bench> = RefCell::default();
}

pub(super) fn settle(cx: &mut Ctx) -> Fallible<()> {
    BENCH.with_borrow_mut(|bench| bench.settle(cx))
}

fn tick(cx: &mut Ctx) -> Fallible<()> {
    BENCH.with_borrow_mut(|bench| bench.tick(cx, None)).map(drop)
}

/// Runs a tick with an input, and then more while letters are on their way. Gives its refusal.
fn apply(cx: &mut Ctx, input: &Input) -> Fallible<Option<Refusal>> {
    let refusal = BENCH.with_borrow_mut(|bench| bench.tick(cx, Some(input)))?;
    (0..MAIL_TICKS)
        .take_while(|_| BENCH.with_borrow(Bench::has_mail))
        .try_for_each(|_| tick(cx))?;
    Ok(refusal)
}

/// The same, and fails if the input is refused.
fn insist(cx: &mut Ctx, input: Input) -> Fallible<()> {
    apply(cx, &input)?.map_or(Ok(()), |why| Err(why.to_string()))
}

fn call(cx: &mut Ctx, player: Option<PlayerId>, line: &str) -> Fallible<Dynamic> {
    let words = words::split(line)?.into_iter().map(|word| word.text.into()).collect();
    let input = BENCH.with_borrow_mut(|bench| bench.call(cx, player, Action::Command(words)))?;
    while let Some(why) = apply(cx, &input)? {
        (why == Refusal::Busy).then_some(()).ok_or_else(|| why.to_string())?;
    }
    let outcome =
        BENCH.with_borrow_mut(|bench| bench.outcome.take()).ok_or("it was not answered")?;
    outcome.map(|value| to_dynamic(&value)).map_err(|error| error.message)
}

/// Takes the test to a player's room.
fn follow(cx: &mut Ctx, player: i64) -> Fallible<PlayerId> {
    if cx.store.player(id(player)).is_none() {
        BENCH.with_borrow_mut(|bench| bench.follow(cx, id(player)))?;
    }
    cx.player(id(player)).map(|it| it.id)
}

/// Gives a command, as soon as it is not too soon. Says whether it was taken.
fn give(cx: &mut Ctx, player: i64, command: Command) -> Fallible<bool> {
    let input = Input::command(follow(cx, player)?, command);
    loop {
        let refusal = apply(cx, &input)?;
        if refusal != Some(Refusal::TooSoon) {
            // They may be in no room by now.
            _ = follow(cx, player);
            return Ok(refusal.is_none());
        }
    }
}

/// In a game with rooms, they can come back, as players of protocol 2 can.
fn join(cx: &mut Ctx, name: &str) -> Fallible<i64> {
    let player = BENCH.with_borrow(|bench| bench.next_player).max(cx.store.globals.next_player);
    let tenure = match cx.store.room() {
        None => Tenure::Connection,
        Some(_) if name.is_empty() => Tenure::Grace,
        Some(_) => Tenure::Lasting,
    };
    insist(cx, Join { name: name.to_owned(), tenure, ..Join::new(player) }.into())?;
    BENCH.with_borrow_mut(|bench| bench.next_player = PlayerId(player.0 + 1));
    Ok(player.0 as i64)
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
    let Some(Panel { name, title, rows, extras }) = cx.shown(player, kind) else {
        return Dynamic::UNIT;
    };
    let text = |text: Arc<str>| Dynamic::from(text.to_string());
    let rows: Array = rows.into_iter().map(|(a, b)| vec![text(a), text(b)].into()).collect();
    let styles = extras.get("rows").cloned().unwrap_or_default();
    let mut all = to_dynamic(&extras.with("styles", styles).into()).cast::<rhai::Map>();
    all.extend(record([("name", text(name)), ("title", text(title)), ("rows", rows.into())]));
    all.into()
}

/// Takes those of a player's messages that `read` makes something of.
fn unread(cx: &mut Ctx, player: i64, read: fn(&Message) -> Option<Dynamic>) -> Fallible<Array> {
    settle(cx)?;
    let mut found = Array::new();
    BENCH.with_borrow_mut(|bench| {
        let all = bench.unread.entry(id(player)).or_default();
        all.retain(|message| read(message).map(|it| found.push(it)).is_none());
    });
    Ok(found)
}

fn as_notice(message: &Message) -> Option<Dynamic> {
    match message {
        Message::Notice(text) => Some(text.to_string().into()),
        Message::Chat { from, name, text, .. } if name.is_empty() => {
            Some(format!("Player {from}: {text}").into())
        }
        Message::Chat { name, text, .. } => Some(format!("{name}: {text}").into()),
        Message::Data { .. } | Message::Cue(_) => None,
    }
}

fn as_data(message: &Message) -> Option<Dynamic> {
    let Message::Data { name, value } = message else { return None };
    Some(record([("name", name.to_string().into()), ("data", to_dynamic(value))]).into())
}

fn as_cue(message: &Message) -> Option<Dynamic> {
    let Message::Cue(cue) = message else { return None };
    Some(to_dynamic(&cue.clone().into()))
}

fn choose(cx: &mut Ctx, player: i64, row: Option<i64>) -> Fallible<bool> {
    let menu = follow(cx, player).map(|it| cx.panel(it, PanelKind::Menu))?;
    let name = (*menu.ok_or("no menu is open")?.name).into();
    let row = row.map(|it| in_range("a row", it, 0..=255)).transpose()?;
    give(cx, player, Command::Choose(name, row))
}

fn click(cx: &mut Ctx, player: i64, x: i64, y: i64, unit: Option<i64>) -> Fallible<bool> {
    follow(cx, player)?;
    let at = Pos::new(in_range("x", x, 0..=65535)?, in_range("y", y, 0..=65535)?);
    let there = cx.on_map(x, y).map(|at| cx.store.space().units_in(Rect::square(at, 1)));
    let is_seen = |it: &UnitId| cx.can_see(id(player), *it) == Ok(true);
    let newest = there.into_iter().flatten().filter(is_seen).max();
    give(cx, player, Command::Click(at, unit.map(id).or(newest)))
}

functions! { cx;
    /// A guest joins. Gives the player.
    join() costs 0 since 1 => join(cx, "");
    /// A player with this name joins.
    join(name: &str) costs 0 since 1 => join(cx, name);
    /// They leave.
    leave(player: i64) costs 0 since 1 => follow(cx, player).and_then(|it| insist(cx, Input::Leave(it)));
    /// In a game with rooms, they come back: where they are away, or else to the room that the test is in.
    rejoin(player: i64) costs 0 since 2 =>
        BENCH.with_borrow_mut(|bench| bench.way_back(cx, id(player))).and_then(|input| insist(cx, input));
    /// Takes the test to another room. All other functions are of the room that it is in, and one that
    /// has a player do something follows them.
    visit(room: &str) costs 0 since 2 => BENCH.with_borrow_mut(|bench| bench.visit(cx, room));
    /// The room that they are in, or `()`.
    room_of(player: i64) costs 0 since 2 =>
        Ok(BENCH.with_borrow(|bench| bench.room_of(cx, id(player))).map_or(Dynamic::UNIT, Dynamic::from));
    /// Opens a room with a code, visits it, and gives the code.
    open_room() costs 0 since 2 => BENCH.with_borrow_mut(|bench| {
        let code = bench.open_room(cx)?;
        bench.visit(cx, &code).and_then(|()| bench.tick(cx, None)).map(|_| code)
    });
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
    choose(player: i64, row: i64) costs 0 since 1 => choose(cx, player, Some(row));
    /// They close their menu.
    dismiss(player: i64) costs 0 since 2 => choose(cx, player, None);
    /// They press a button.
    press(player: i64, name: &str) costs 0 since 2 => {
        let button = follow(cx, player).map(|it| cx.element_for(it, name))?;
        give(cx, player, button.and_then(|it| it.command(name)).unwrap_or(Command::Press(name.into())))
    };
    /// They click a tile, and the newest unit that they see on it.
    click(player: i64, x: i64, y: i64) costs 0 since 2 => click(cx, player, x, y, None);
    /// They click a tile, and this unit.
    click(player: i64, x: i64, y: i64, unit: i64) costs 0 since 2 => click(cx, player, x, y, Some(unit));
    /// They answer a prompt, or with `()` cancel it.
    answer(player: i64, name: &str, text: Dynamic) costs 0 since 2 =>
        give(cx, player, Command::Answer((name.to_owned(), (!text.is_unit()).then(|| text.to_string())).into()));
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
    /// As the lobby's leader, they change a setting, or an option, whose key is `option.NAME`.
    set_as(player: i64, key: &str, value: Dynamic) costs 0 since 2 =>
        give(cx, player, Command::Set((key.to_owned(), value.to_string()).into()));
    /// The operator starts the match.
    start_match() costs 0 since 1 => insist(cx, Input::StartMatch);
    /// The match that has ended gives way to a lobby, which in a test it never does by itself.
    return_to_lobby() costs 0 since 1 => insist(cx, Input::Rebuild);
    /// Who won the last match.
    winners() costs 0 since 1 => {
        settle(cx)?;
        Ok(cx.store.players().iter().filter(|it| it.won).map(|it| (it.id.0 as i64).into()).collect::<Array>())
    };
    /// The operator types `do` and this line. Gives what `on_command` does.
    command(line: &str) costs 0 since 1 => call(cx, None, line);
    /// The same, about a player, wherever they are.
    command(player: i64, line: &str) costs 0 since 2 => call(cx, Some(id(player)), line);
    /// The events that were emitted since the last call, each `#{ name, data }`.
    emitted() costs 0 since 2 => {
        settle(cx)?;
        let events = BENCH.with_borrow_mut(|bench| std::mem::take(&mut bench.emitted));
        Ok(events.into_iter().filter_map(|(name, value)| as_data(&Message::Data { name, value })).collect::<Array>())
    };

    /// So many ticks pass: up to two million in a test.
    advance(ticks: i64) costs 0 since 1 => {
        (0..in_range::<u64>("ticks", ticks, 0..=i64::MAX)?).try_for_each(|_| tick(cx))
    };
    /// So much time passes.
    advance_ms(ms: i64) costs 0 since 1 => {
        let until_ms = cx.store.globals.now_ms + in_range::<u64>("ms", ms, 0..=i64::MAX)?;
        while cx.store.globals.now_ms < until_ms {
            tick(cx)?;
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
    notices(player: i64) costs 0 since 1 => unread(cx, player, as_notice);
    /// The messages that they got since the last call, each `#{ name, data }`.
    messages(player: i64) costs 0 since 1 => unread(cx, player, as_data);
    /// The cues that they got since the last call.
    cues(player: i64) costs 0 since 2 => unread(cx, player, as_cue);
    /// The elements on their screen, as a map by name. A countdown's `ms` is what is left.
    screen_of(player: i64) costs 0 since 2 => {
        let all = follow(cx, player).map(|it| cx.elements(it))?.into_iter();
        Ok(all.map(|(name, it)| (name.into(), to_dynamic(&it.into()))).collect::<rhai::Map>())
    };
    /// The units that their client is sent, oldest first. `can_see` and `can_see_tile` ask of one thing.
    seen_by(player: i64) costs 0 since 2 => {
        let (player, mut seen) = (follow(cx, player)?, Vec::new());
        settle(cx)?;
        for unit in cx.units()? {
            seen.extend(cx.can_see(player, unit)?.then_some(unit));
        }
        ids(seen)
    };
    /// The score table, as `#{ name, title, rows }` with rows of two texts, or `()`. If any row has an icon or
    /// the like, `styles` has a map for each.
    scores() costs 0 since 1 => Ok(panel(cx, PlayerId(0), PanelKind::Scores));
    /// Their status panel, or `()`.
    status_of(player: i64) costs 0 since 1 => follow(cx, player).map(|it| panel(cx, it, PanelKind::Status));
    /// Their menu, with its extras, or `()`.
    menu_of(player: i64) costs 0 since 1 => follow(cx, player).map(|it| panel(cx, it, PanelKind::Menu));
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

pub(super) fn module() -> Module {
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
