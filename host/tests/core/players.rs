//! Players who last, across restarts.

use mordant_client::{Client, Ending, Status};
use mordant_host::*;
use mordant_protocol::{Hello, RefusalCode, Token, Version};
use mordant_sim::*;
use mordant_store::SimDisk;

use crate::rig::*;

fn named(name: &str) -> Client {
    Client::new(Version::Two, name)
}

/// Has the power fail, and starts a host on what is left.
fn crash(rig: Rig, disk: &mut SimDisk, config: &Config) -> Rig {
    *disk = disk.cut_power(&mut Random::new(1)).0;
    drop(rig);
    Rig::on(disk, config)
}

fn data(world: &World) -> serde_json::Value {
    serde_json::to_value(world.snapshot()).unwrap()["data"].clone()
}

#[test]
fn a_named_player_comes_back_after_a_restart_as_they_were_and_a_guest_leaves_nothing() {
    let (mut disk, config) = (SimDisk::default(), config(&["player.grace_ms=500"]));
    let mut rig = Rig::on(&disk, &config);
    let (ada, guest) = (rig.add(Version::Two, "Émile"), rig.add(Version::Two, ""));
    rig.tick();
    rig.client(guest).command(Command::Turn(Direction::North));
    rig.client(guest).command(Command::Attack);
    rig.tick();
    rig.client(ada).walk(Direction::West, 0);
    rig.client(ada).command(Command::Interact);
    rig.tick();
    let [token, guests_token] = [ada, guest].map(|it| rig.client(it).token().unwrap());
    let was = rig.client(ada).me().unwrap();
    assert_eq!((was.pos, was.hp), (Pos::new(4, 5), 90));

    rig = crash(rig, &mut disk, &config);
    rig.wait_ms(30_000);
    rig.host.finish().unwrap();
    assert_eq!(Recording::on(&disk).unwrap().accounts().unwrap().len(), 1);
    assert!(!disk.bytes().windows(16).any(|bytes| bytes == token.0));

    let mut rig = Rig::on(&disk, &config);
    assert_eq!(rig.host.world().players().len(), 1);
    assert_eq!(verdict(&rig.visit(Client::returning(guests_token), None)), RefusalCode::TOKEN.0);
    assert_eq!(verdict(&rig.visit(named(" éMILE "), None)), RefusalCode::NAME.0);
    let (back, _link) = rig.visit(Client::returning(token), None);
    assert_eq!((back.me(), back.token()), (Some(was), Some(token)));
    assert_eq!(&*back.view().panel(PanelKind::Status).unwrap().rows[0].1, "1");
}

#[test]
fn a_player_whose_welcome_was_lost_gets_in_by_their_claim_and_nobody_else_does() {
    let (mut disk, config) = (SimDisk::default(), config(&[]));
    let claiming = |byte| {
        let mut hello = Hello::new(Version::Two, "Ada");
        hello.claim = Some(Token([byte; 16]));
        Client::greeting(hello)
    };
    let mut rig = Rig::on(&disk, &config);
    rig.visit(claiming(1), None);
    rig = crash(rig, &mut disk, &config);
    let strangers = [named("Ada"), claiming(2), Client::returning(Token([1; 16]))];
    assert_eq!(strangers.map(|it| verdict(&rig.visit(it, None))), [4, 4, 5]);
    let (ada, _) = rig.visit(claiming(1), None);
    assert_eq!(ada.view().player(), Some(PlayerId(1)));
    rig.visit(Client::returning(ada.token().unwrap()), None);
    assert_eq!(verdict(&rig.visit(claiming(1), None)), RefusalCode::NAME.0);
}

#[test]
fn a_player_who_is_kicked_in_the_tick_of_their_return_can_come_back() {
    let mut rig = Rig::new(&[]);
    let (ada, _link) = rig.visit(named("Ada"), None);
    rig.host.submit(Input::Kick(PlayerId(1), "".into()));
    rig.visit(Client::returning(ada.token().unwrap()), None);
    assert_eq!(verdict(&rig.visit(Client::returning(ada.token().unwrap()), None)), 0);
}

#[test]
fn bans_and_new_tokens_outlast_a_crash() {
    let (mut disk, config) = (SimDisk::default(), config(&[]));
    let mut rig = Rig::on(&disk, &config);
    let (mut ada, mut link) = rig.visit(named("Ada"), Some("192.0.2.1"));
    let (player, old) = (PlayerId(1), ada.token().unwrap());
    rig.host.core_mut().ban(player, "cheating");
    rig.tick();
    ada.receive(&mut link);
    assert_eq!(*ada.status(), Status::Ended(Ending::Kicked("you are banned: cheating".into())));
    assert_eq!(verdict(&rig.visit(named("Bo"), Some("192.0.2.1"))), RefusalCode::BANNED.0);
    let new = rig.host.core_mut().reissue_token(player);
    rig.host.settle().unwrap();

    rig = crash(rig, &mut disk, &config);
    assert_eq!(verdict(&rig.visit(Client::returning(new), None)), RefusalCode::BANNED.0);
    assert!(rig.host.core_mut().unban(player));
    assert_eq!(verdict(&rig.visit(Client::returning(old), None)), RefusalCode::TOKEN.0);
    assert_eq!(verdict(&rig.visit(Client::returning(new), None)), 0);
    rig.host.submit(Input::Kick(player, "".into()));
    rig.host.submit(Input::Forget(player));
    rig.tick();
    assert_eq!(rig.visit(named("Ada"), None).0.view().player(), Some(PlayerId(2)));
}

#[test]
fn a_match_goes_on_after_a_crash_and_new_settings_wait_for_its_end() {
    let settings = |hp| {
        config(&[
            "world.mode=match",
            "match.result_ms=0",
            "player.grace_ms=0",
            "unit.per_player=3",
            hp,
        ])
    };
    let mut disk = SimDisk::default();
    let mut rig = Rig::on(&disk, &settings("unit.hp=7"));
    rig.add(Version::Two, "Ada");
    rig.tick();
    rig.host.submit(Input::StartMatch);
    rig.tick();
    let (token, army) = (
        rig.client(0).token().unwrap(),
        rig.client(0).view().own_units().cloned().collect::<Vec<_>>(),
    );

    rig = crash(rig, &mut disk, &settings("unit.hp=9"));
    let (back, _link) = rig.visit(Client::returning(token), None);
    assert_eq!(
        (back.view().own_units().cloned().collect::<Vec<_>>(), back.view().settings().unit_hp),
        (army, 7)
    );
    rig.host.submit(Input::EndMatch);
    rig.wait_ms(100);
    assert_eq!((rig.host.world().stage(), rig.host.world().settings().unit_hp), (Stage::Lobby, 9));
}

#[test]
fn scripts_list_and_edit_those_who_are_away_and_else_pay_nothing_for_them() {
    let script = r#"
        fn on_player_joined(player) { set_player_data(player, "n", player); }
        fn on_tick(tick) { players(); units(); best_players("n", 3); notify_all("hi"); }
        fn on_command(name, words) {
            let last = find_player("P3000");
            set_hp(unit_of(last), 5);
            forget_player(1);
            print(`${away_players(0, 2)} ${is_away(last)} ${best_players("n", 1, true)} ${best_players("n", 1)}`);
        }"#;
    let mut world =
        config(&["script.hook_ops=2000"]).new_world_with(Script::new(script).ok(), 1).unwrap();
    for id in (1..=3000).map(PlayerId) {
        let mut join = Join::new(id);
        (join.name, join.tenure) = (format!("p{id}"), Tenure::Lasting);
        let events = world.tick(&[join.into(), Input::Leave(id)]);
        assert!(!events.iter().any(|it| matches!(it, Event::ScriptFailed(_))), "{events:?}");
    }
    let printed = Event::Printed { text: "[2, 3] true [3000] []".into(), undone: false };
    let events = world.tick(&[Input::Operator("go".into()), Input::Return(PlayerId(3000))]);
    assert!(events.contains(&printed), "{events:?}");
    assert_eq!((world.first_unit(PlayerId(3000)).unwrap().hp, world.players().len()), (5, 2999));
    world.audit().unwrap();
}

#[test]
fn a_new_world_takes_over_the_named_players_with_their_units_and_data() {
    let script = r#"fn on_player_joined(player) {
        set_player_data(player, "gold", 7); set_unit_data(unit_of(player), "hat", 1); set_world_data("w", 1);
    }"#;
    let mut rig = Rig::scripted(script, &["world.spawn=200,200", "unit.hp=33"]);
    rig.add(Version::Two, "");
    rig.add(Version::Two, "Ada");
    rig.tick();
    let mut setup = config(&["world.width=9", "world.height=9"]).setup(None, 1).unwrap();
    setup.players_from = Some(rig.host.world().snapshot());
    let mut world = World::new(setup.clone()).unwrap();
    world.audit().unwrap();
    world.tick(&[Input::Return(PlayerId(2))]);
    let unit = world.first_unit(PlayerId(2)).unwrap();
    assert_eq!(
        (unit.pos(), unit.hp, world.players().len(), world.next_player()),
        (Pos::new(5, 5), 33, 1, PlayerId(3))
    );
    assert_eq!(
        data(&world),
        serde_json::json!([
            {"on": "world", "key": "w", "value": 1},
            {"on": {"player": 2}, "key": "gold", "value": 7}, {"on": {"unit": 2}, "key": "hat", "value": 1},
        ])
    );
    setup.settings.mode = Mode::Match;
    assert!(World::new(setup).unwrap_err().to_string().contains("keeps no players"));
}
