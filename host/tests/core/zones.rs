//! Zones, instances and transfers.

use mordant_host::{Config, Recording};
use mordant_sim::{Channel, Command, Direction, Input, Script, Value};
use mordant_store::SimDisk;
use mordant_testkit::Truth;

use crate::rig::{Rig, game, notices, refusal};

const GAME: &str = r#"
    fn on_action(player, key) {
        set_player_data(player, "trips", (player_data(player, "trips") ?? 0) + 1);
        transfer(player, switch key { 1 => "town", 2 => "inn", 3 => open_instance("cave"), _ => "moon" });
    }
    fn on_transfer_failed(player, room, reason) { notify(player, `${room}: ${reason}`); }
"#;

const ZONES: &[&str] = &[
    "zones.town.unit.hp=50",
    "zones.inn.world.width=5",
    "zones.cave.instanced=true",
    "rooms.empty_ms=1000",
];

fn walk(rig: &mut Rig, guest: usize, way: Direction) {
    rig.client(guest).command(Command::Turn(way));
    rig.client(guest).command(Command::Step(way));
}

#[track_caller]
fn assert_view_is_true(rig: &Rig, guest: usize) {
    let guest = &rig.guests[guest];
    Truth::of(rig.host.core().room_of(guest.player).unwrap().world)
        .check(guest.player, &guest.client)
        .unwrap();
}

#[test]
fn a_transfer_takes_two_ticks_on_the_same_connection_and_steps_for_the_old_room_are_void() {
    let (config, _folder) = game(GAME, ZONES);
    let mut rig = Rig::on(&SimDisk::default(), &config);
    let ada = rig.enter("Ada", "", None);
    assert_eq!(rig.room_of(ada), "town");
    rig.client(ada).command(Command::Action(2));
    rig.tick();
    walk(&mut rig, ada, Direction::East);
    rig.tick();
    assert_eq!((&*rig.room_of(ada), rig.client(ada).view().settings().width), ("inn", 5));
    assert_view_is_true(&rig, ada);
    let me = rig.client(ada).me().unwrap();
    assert_eq!((me.hp, me.facing, rig.host.world().player_count()), (50, Direction::South, 0));
    walk(&mut rig, ada, Direction::North);
    rig.tick();
    assert_eq!(rig.client(ada).me().unwrap().pos.y, me.pos.y + 1);
    assert_view_is_true(&rig, ada);

    let twin = rig.enter("ADA", "", None);
    assert!(refusal(&rig, twin).contains("name"));
}

#[test]
fn chat_that_crosses_a_transfer_is_heard_once_in_the_new_room() {
    let (config, _folder) = game(GAME, ZONES);
    let mut rig = Rig::on(&SimDisk::default(), &config);
    let ada = rig.enter("Ada", "", None);
    rig.client(ada).command(Command::Action(2));
    for line in ["one", "two", "three"] {
        rig.client(ada).command(Command::Chat(Channel(1), line.into()));
        rig.tick();
    }
    let heard = Vec::from_iter(
        std::iter::from_fn(|| rig.client(ada).poll_message()).map(|it| format!("{it:?}")),
    );
    assert!(
        heard.len() == 3 && heard[0].contains("one") && heard[2].contains("three"),
        "{heard:?}"
    );
}

#[test]
fn a_transfer_that_cannot_be_made_puts_the_player_back_and_tells_the_script() {
    let (config, _folder) = game(GAME, ZONES);
    let mut rig = Rig::on(&SimDisk::default(), &config);
    let ada = rig.enter("Ada", "", None);
    walk(&mut rig, ada, Direction::East);
    rig.client(ada).command(Command::Action(9));
    let before = rig.client(ada).me().unwrap();
    rig.wait_ms(200);
    assert_eq!((&*rig.room_of(ada), rig.client(ada).me()), ("town", Some(before)));
    assert!(notices(rig.client(ada))[0].starts_with("moon: "));
    assert_view_is_true(&rig, ada);
}

#[test]
fn an_empty_instance_closes_and_its_player_comes_back_where_they_went_in() {
    let (config, _folder) = game(GAME, ZONES);
    let mut rig = Rig::on(&SimDisk::default(), &config);
    let ada = rig.enter("Ada", "", None);
    for key in [2, 3] {
        rig.client(ada).command(Command::Action(key));
        rig.wait_ms(150);
    }
    assert!(rig.room_of(ada).starts_with("cave-"));
    rig.unplug(ada);
    rig.wait_ms(1500);
    assert_eq!(rig.host.counts().rooms, 2);
    let back = rig.enter("", "", Some(ada));
    assert_eq!((&*rig.room_of(back), rig.data_of(back, "trips")), ("inn", Some(Value::Int(2))));
    assert_view_is_true(&rig, back);
}

#[test]
fn a_kill_after_any_tick_of_a_transfer_leaves_the_player_in_one_place() {
    for (key, ticks) in [2, 3, 9].into_iter().flat_map(|key| (1..5).map(move |ticks| (key, ticks)))
    {
        let ((config, _folder), mut disk) = (game(GAME, ZONES), SimDisk::default());
        let mut rig = Rig::on(&disk, &config);
        let ada = rig.enter("Ada", "", None);
        rig.client(ada).command(Command::Action(key));
        (0..ticks).for_each(|_| rig.tick());
        rig.restart(&mut disk, &config);
        let back = rig.enter("", "", Some(ada));
        let worlds = || rig.host.core().rooms().map(|it| it.world);
        assert_eq!(
            worlds()
                .map(|it| (it.player_count(), it.units().len()))
                .filter(|it| *it != (0, 0))
                .collect::<Vec<_>>(),
            [(1, 1)]
        );
        assert_eq!(
            (rig.room_of(back) == "town", rig.data_of(back, "trips")),
            (key == 9, Some(Value::Int(1)))
        );
    }
}

#[test]
fn zones_are_added_to_a_stored_game_and_take_changed_settings() {
    let ((plain, _folder), mut disk) = (game(GAME, &[]), SimDisk::default());
    let mut rig = Rig::on(&disk, &plain);
    let ada = rig.enter("Ada", "", None);
    let (mut config, _folder) = game(GAME, &["zones.town.map=none", "zones.inn.map=none"]);
    rig.restart(&mut disk, &config);
    let ada = rig.enter("", "", Some(ada));
    assert_eq!(rig.room_of(ada), "town");
    rig.client(ada).command(Command::Action(2));
    rig.wait_ms(100);

    config.set("zones.inn.world.view_range", "2").unwrap();
    rig.restart(&mut disk, &config);
    let ada = rig.enter("", "", Some(ada));
    let range = rig.client(ada).view().settings().view_range.to_string();
    assert_eq!((&*rig.room_of(ada), &*range), ("inn", "2"));
    assert_ne!(rig.host.world().settings().view_range.to_string(), range);
}

#[test]
fn a_reload_that_fails_on_a_copy_of_one_zone_reaches_none() {
    let (config, _folder) = game(GAME, ZONES);
    let mut rig = Rig::on(&SimDisk::default(), &config);
    rig.tick();
    let script =
        Script::new(r#"fn on_reload() { if room_name() == "inn" { throw "no"; } }"#).unwrap();
    assert!(rig.host.core_mut().reload(script.clone()).unwrap_err().starts_with("in inn: "));
    rig.host.submit(Input::Reload(script.clone()));
    rig.wait_ms(100);
    assert!(rig.host.core().rooms().all(|it| it.world.script() != Some(&script)));
}

#[test]
fn a_timer_in_an_empty_zone_runs_on_time_across_a_restart() {
    let source = r#"fn on_start() { set_timer(20000, "bell"); } fn on_timer(name, data) { set_world_data("rung", true); }"#;
    let ((config, _folder), mut disk) = (game(source, ZONES), SimDisk::default());
    let mut rig = Rig::on(&disk, &config);
    let rung =
        |rig: &Rig| Vec::from_iter(rig.host.core().rooms().map(|it| it.world.world_data().count()));
    rig.wait_ms(15_000);
    rig.enter("", "", None);
    rig.restart(&mut disk, &config);
    rig.wait_ms(4500);
    assert_eq!((rung(&rig), rig.host.counts().rooms_awake), (vec![0, 0], 1));
    rig.wait_ms(600);
    assert_eq!(rung(&rig), [1, 1]);
}

#[test]
fn doors_that_lead_to_each_other_let_the_player_go_who_hears_all_and_keeps_their_team() {
    let source = r#"fn on_action(p, key) { set_team(p, 3); transfer(p, "inn"); }
        fn on_transfer_in(p, from) { notify(p, from); transfer(p, from); }
        fn on_transfer_failed(p, room, why) { notify(p, `${team_of(p)}: ${why}`); }"#;
    let (config, _folder) = game(source, ZONES);
    let mut rig = Rig::on(&SimDisk::default(), &config);
    let ada = rig.enter("Ada", "", None);
    rig.client(ada).command(Command::Action(1));
    rig.wait_ms(500);
    let last = "3: 4 rooms in a row have sent them on at once";
    assert_eq!(notices(rig.client(ada)), ["town", "inn", "town", "inn", "town", last]);
    assert_view_is_true(&rig, ada);
}

#[test]
fn a_visit_to_a_room_with_a_code_costs_nobody_their_zone_or_their_name() {
    let source = format!(r#"{GAME} fn can_join(p) {{ zone_name() != "" || name_of(p) != "Bo" }}"#);
    let (config, _folder) = game(&source, &[ZONES, &["rooms.max=5"]].concat());
    let mut rig = Rig::on(&SimDisk::default(), &config);
    for name in ["Ada", "Bo"] {
        let guest = rig.enter(name, "", None);
        rig.client(guest).command(Command::Action(2));
        rig.wait_ms(150);
        let visitor = rig.enter("", "new", Some(guest));
        rig.client(visitor).leave();
        rig.tick();
        let back = rig.enter("", "", Some(guest));
        assert_eq!(rig.room_of(back), "inn");
    }
    let other = rig.enter("Ada", "new", None);
    rig.client(other).command(Command::Action(1));
    rig.wait_ms(150);
    assert_eq!(&*rig.host.world().player(rig.guests[other].player).unwrap().name, "Ada 2");
}

#[test]
fn a_map_shrinks_and_grows_with_its_spawn_and_the_tick_rate_waits_for_open_rooms() {
    let ((mut config, folder), mut disk) = (game(GAME, &["rooms.max=1"]), SimDisk::default());
    config.map = Some(folder.path().join("a.map"));
    let edit = |config: &mut Config, side: usize| {
        std::fs::write(folder.path().join("a.map"), (".".repeat(side) + "\n").repeat(side))
            .unwrap();
        config.set("world.spawn", &format!("[{0}, {0}]", side - 2)).unwrap();
    };
    edit(&mut config, 8);
    let mut rig = Rig::on(&disk, &config);
    rig.enter("Ada", "new", None);
    for side in [4, 12] {
        edit(&mut config, side);
        rig.restart(&mut disk, &config);
        rig.tick();
        assert_eq!(rig.host.world().settings().get("world.spawn"), config.rules.get("world.spawn"));
        assert_eq!(usize::from(rig.host.world().map().bounds().width()), side);
    }
    config.set("world.tick_rate", "60").unwrap();
    let stored = Recording::on(&disk).unwrap().recover().unwrap();
    assert!(
        config
            .resume_all(rig.host.world(), &[], stored)
            .unwrap_err()
            .to_string()
            .contains("one world.tick_rate")
    );
}
