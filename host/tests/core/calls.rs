//! Calls from outside, their idempotency keys, and the feed.

use mordant_core::{CursorError, Request, Target, Who};
use mordant_host::Recording;
use mordant_sim::{CallErrorKind, Command, PlayerId, Value};
use mordant_store::SimDisk;

use crate::rig::{Rig, game};

const GAME: &str = r#"
    fn on_action(player, key) { transfer(player, ["town", "inn"][key]); }
    fn on_command(name, words) {
        if name == "flood" { let text = ""; text.pad(100000, "x"); return emit("flood", text); }
        let player = command_player();
        let count = if player == () { world_data("n") } else { player_data(player, "n") } ?? 0;
        count += 1;
        if player == () { set_world_data("n", count); } else { set_player_data(player, "n", count); }
        if name == "heal" { set_unit_data(unit_of(player), "healed", count); }
        emit("counted", count);
        if name == "fail" { throw "sold out"; }
        if name == "bug" { x_of(-1); }
        if name == "where" { room_name() } else { count }
    }
"#;

const ZONES: &[&str] =
    &["zones.town.unit.hp=50", "zones.inn.world.width=5", "rooms.max=4", "rooms.empty_ms=100"];

fn call(name: &str, target: Target, key: Option<&str>) -> Request {
    Request::Do { words: [name.into()].into(), target, key: key.map(Into::into) }
}

fn ada() -> Target {
    Target::Player(Who::Name("ADA".into()))
}

fn counted(rig: &Rig) -> Vec<Value> {
    rig.host.core().feed().read(0, 1000).unwrap().iter().map(|it| it.data()).collect()
}

fn numbers(last: i64) -> Vec<Value> {
    (1..=last).map(Value::Int).collect()
}

#[test]
fn a_call_is_answered_with_its_value_or_its_throw_and_one_that_fails_emits_nothing() {
    let (config, _folder) = game(GAME, ZONES);
    let mut rig = Rig::on(&SimDisk::default(), &config);
    assert_eq!(rig.ask(call("where", Target::Room("INN".into()), None)), Ok("inn".into()));
    let thrown = rig.ask(call("fail", Target::First, None)).unwrap_err();
    assert_eq!((thrown.kind, &*thrown.message), (CallErrorKind::Refused, "sold out"));
    assert_eq!(
        rig.ask(call("bug", Target::First, None)).unwrap_err().kind,
        CallErrorKind::ScriptFailed
    );
    for missing in [ada(), Target::Room("moon".into()), Target::Player(Who::Id(PlayerId(9)))] {
        assert_eq!(rig.ask(call("add", missing, None)).unwrap_err().kind, CallErrorKind::NotFound);
    }
    assert_eq!(counted(&rig), numbers(1));
}

#[test]
fn a_call_finds_its_player_here_in_a_transfer_away_and_in_no_room() {
    let (config, _folder) = game(GAME, ZONES);
    let disk = SimDisk::default();
    let mut rig = Rig::on(&disk, &config);
    let (guest, mut replies) = (rig.enter("Ada", "", None), Vec::new());
    for turn in 0..40 {
        if turn % 3 == 0 {
            rig.client(guest).command(Command::Action((turn / 3 + 1) % 2));
        }
        rig.host.core_mut().request(call("add", ada(), None));
        rig.tick();
    }
    rig.wait_ms(200);
    replies.extend(std::iter::from_fn(|| rig.host.core_mut().poll_reply()).map(|it| it.1.unwrap()));
    replies.sort_by_key(|it| if let Value::Int(count) = it { *count } else { 0 });
    assert!(replies == numbers(40) && rig.host.counts().transfers > 10, "{replies:?}");

    rig.client(guest).leave();
    rig.wait_ms(200);
    assert_eq!(rig.ask(call("add", ada(), None)), Ok(Value::Int(41)));
    let visitor = rig.enter("", "new", Some(guest));
    rig.wait_ms(200);
    rig.client(visitor).leave();
    rig.wait_ms(500);
    assert_eq!(rig.host.counts().players_kept, 1);
    // Three at once, and Ada comes back between them.
    (0..3).for_each(|_| _ = rig.host.core_mut().request(call("heal", ada(), None)));
    let back = rig.enter("", "", Some(guest));
    rig.wait_ms(200);
    assert_eq!(rig.data_of(back, "n"), Some(Value::Int(44)));
    let world = rig.host.core().room_of(rig.guests[back].player).unwrap().world;
    let unit = world.first_unit(rig.guests[back].player).unwrap();
    assert_eq!((unit.hp, world.unit_data(unit.id).next()), (50, Some(("healed", &Value::Int(44)))));
    assert_eq!(world.audit(), Ok(()));
    let recording = Recording::on(&disk).unwrap();
    recording.replay_others(|_| {}).unwrap();
    recording.world_at(recording.last_tick()).unwrap();
}

#[test]
fn a_key_is_applied_once_wherever_the_host_is_killed() {
    let (config, _folder) = game(GAME, ZONES);
    let mut disk = SimDisk::default();
    let mut rig = Rig::on(&disk, &config);
    rig.enter("Ada", "", None);
    for order in 1..=6 {
        let request = call("add", ada(), Some(&format!("order {order}")));
        rig.host.core_mut().request(request.clone());
        (0..order % 3).for_each(|_| rig.tick());
        rig.restart(&mut disk, &config);
        assert_eq!(
            [rig.ask(request.clone()), rig.ask(request)],
            [Ok(Value::Int(order)), Ok(Value::Int(order))]
        );
    }
    assert_eq!(counted(&rig), numbers(6));
    for other in [call("heal", ada(), Some("order 1")), call("add", Target::First, Some("order 1"))]
    {
        assert_eq!(rig.ask(other).unwrap_err().kind, CallErrorKind::KeyReused);
    }

    // A retry that comes while the first is still on its way.
    for name in ["add", "add", "heal"] {
        rig.host.core_mut().request(call(name, ada(), Some("twins")));
    }
    rig.tick();
    let replies = std::iter::from_fn(|| rig.host.core_mut().poll_reply());
    let replies = Vec::from_iter(replies.map(|it| it.1.map_err(|it| it.kind)));
    assert_eq!(replies, [Ok(Value::Int(7)), Ok(Value::Int(7)), Err(CallErrorKind::KeyReused)]);
}

#[test]
fn nothing_is_answered_or_read_before_its_commit() {
    let (config, _folder) = game(GAME, &[]);
    let mut rig = Rig::on(&SimDisk::default(), &config);
    let core = rig.host.core_mut();
    core.request(call("add", Target::First, Some("a")));
    core.tick(0);
    core.request(call("add", Target::First, Some("a")));
    assert_eq!(core.world().world_data().count(), 1);
    assert!(core.poll_reply().is_none() && counted(&rig).is_empty());
    rig.host.settle().unwrap();
    assert_eq!(std::iter::from_fn(|| rig.host.core_mut().poll_reply()).count(), 2);
    assert_eq!(counted(&rig), numbers(1));
}

#[test]
fn a_cursor_that_is_too_old_or_from_an_undone_past_is_told_so() {
    let (config, _folder) = game(GAME, &["feed.megabytes=1"]);
    let mut disk = SimDisk::default();
    let mut rig = Rig::on(&disk, &config);
    let add = |rig: &mut Rig| {
        rig.ask(call("add", Target::First, None)).unwrap();
        rig.host.core().feed().end()
    };
    let kept = add(&mut rig);
    let mut backup = SimDisk::holding(disk.bytes());
    let undone = add(&mut rig);
    rig.restart(&mut disk, &config);
    assert_eq!(rig.host.core().feed().read(undone, 9), Ok(Vec::new()));

    rig.restart(&mut backup, &config);
    (0..3).for_each(|_| _ = add(&mut rig));
    assert_eq!(rig.host.core().feed().read(undone, 9), Err(CursorError::Unknown));
    assert_eq!(rig.host.core().feed().read(kept, 9).unwrap().len(), 3);

    (0..12).for_each(|_| _ = rig.ask(call("flood", Target::First, None)).unwrap());
    rig.tick();
    rig.restart(&mut backup, &config);
    let feed = rig.host.core().feed();
    assert_eq!(
        [feed.read(0, 9), feed.read(kept, 9)],
        [Err(CursorError::TooOld), Err(CursorError::TooOld)]
    );
    assert_eq!(feed.read(feed.start(), 99).unwrap().len(), 10);
}
