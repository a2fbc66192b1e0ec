//! Rooms that players open.

use mordant_client::{Client, Status};
use mordant_protocol::{Hello, RoomChoice, Version};
use mordant_sim::{Channel, Command, Input, Script, Stage, Value};
use mordant_store::SimDisk;

use crate::rig::{Rig, game, refusal, verdict};

const GAME: &str = r#"
    fn on_action(player, key) {
        set_player_data(player, "gold", (player_data(player, "gold") ?? 0) + key);
        add_score("gold", player, key);
    }
    fn on_scores_changed(board) { show_scores("Best", top_scores(board, 5).map(|it| [it.name, it.score])); }
"#;

fn rooms(source: &str, settings: &[&str]) -> Rig {
    let (config, _folder) = game(source, &[&["rooms.max=3"], settings].concat());
    Rig::on(&SimDisk::default(), &config)
}

#[test]
fn a_code_leads_to_its_room_in_any_case_and_a_name_holds_only_there() {
    let mut rig = rooms(GAME, &[]);
    let [ada, sam] = ["new", "private"].map(|room| rig.enter("Sam", room, None));
    let (public, private) = (rig.room_of(ada), rig.room_of(sam));
    assert!(public != private && public.len() == 5);
    let bo = rig.enter("Bo", &private.to_lowercase(), None);
    assert_eq!(rig.room_of(bo), private);
    let twin = rig.enter("sam", &public, None);
    assert!(refusal(&rig, twin).contains("name"));

    rig.client(bo).command(Command::Chat(Channel(1), "psst".into()));
    rig.wait_ms(100);
    assert_eq!([ada, sam].map(|it| rig.client(it).poll_message().is_some()), [false, true]);

    let lister = rig.enter("", "list", None);
    let listed = rig.client(lister).rooms().unwrap();
    assert_eq!(Vec::from_iter(listed.iter().map(|it| (&*it.code, it.players))), [(&*public, 1)]);
}

#[test]
fn a_quick_match_takes_the_fullest_open_lobby_or_a_new_one() {
    let mut rig = rooms(GAME, &["world.mode=match", "match.max_players=3"]);
    let [thin, full] = ["new", "new"].map(|room| rig.enter("", room, None));
    rig.enter("", &rig.room_of(full), None);
    let found = ["any", "", ""].map(|room| rig.enter("", room, None)).map(|it| rig.room_of(it));
    assert_eq!(found, [full, thin, thin].map(|it| rig.room_of(it)));
    let fourth = rig.enter("", "", None);
    assert!(!found.contains(&rig.room_of(fourth)));
    let one_too_many = rig.enter("", "new", None);
    assert!(refusal(&rig, one_too_many).contains("rooms are in use"));
}

#[test]
fn guessing_codes_is_an_offence_and_an_address_opens_only_so_many_rooms() {
    let mut rig = rooms(GAME, &["rooms.per_address=1"]);
    let mut visit = |room: RoomChoice, address| {
        let mut hello = Hello::new(Version::Two, "");
        hello.room = room;
        rig.visit(Client::greeting(hello), Some(address))
    };
    let opener = visit(RoomChoice::Private, "10.0.0.1");
    assert_eq!([verdict(&opener), verdict(&visit(RoomChoice::Public, "10.0.0.1"))], [0, 3]);
    assert_eq!(verdict(&visit(RoomChoice::Join("XXXXX".into()), "10.0.0.2")), 10);
    (0..30).for_each(|_| _ = visit(RoomChoice::Join("XXXXX".into()), "10.0.0.2"));
    let code = RoomChoice::Join(opener.0.view().room().unwrap().into());
    assert_ne!(verdict(&visit(code.clone(), "10.0.0.2")), 0);
    assert_eq!(verdict(&visit(code, "10.0.0.3")), 0);
}

#[test]
fn an_empty_room_sleeps_keeps_its_leader_and_then_closes_and_the_data_lasts() {
    let mut rig = rooms(
        GAME,
        &[
            "rooms.empty_ms=60000",
            "world.mode=match",
            "match.min_players=1",
            "player.grace_ms=1000",
        ],
    );
    let ada = rig.enter("Ada", "new", None);
    let code = rig.room_of(ada);
    rig.unplug(ada);
    rig.wait_ms(40_000);
    assert!(rig.host.core().room(&code).unwrap().world.current_tick().0 < 20);
    let (bo, ada) = (rig.enter("Bo", &code, None), rig.enter("", "", Some(ada)));
    assert_eq!(
        (rig.room_of(ada), rig.client(bo).view().roster().leader),
        (code.clone(), Some(mordant_sim::PlayerId(1)))
    );

    rig.host.core_mut().submit_to(&code, Input::StartMatch);
    rig.tick();
    rig.client(ada).command(Command::Action(7));
    rig.tick();
    [ada, bo].into_iter().for_each(|it| rig.unplug(it));
    rig.wait_ms(61_000);
    assert_eq!((rig.host.counts().rooms, rig.host.counts().players_kept), (1, 2));
    let back = rig.enter("", "", Some(ada));
    assert_ne!(rig.room_of(back), code);
    assert_eq!(
        (rig.guests[back].player, rig.data_of(back, "gold")),
        (rig.guests[ada].player, Some(Value::Int(7)))
    );
}

#[test]
fn a_token_leads_back_after_a_kill_and_takes_its_data_and_score_to_another_room() {
    let ((config, _folder), mut disk) = (game(GAME, &["rooms.max=3"]), SimDisk::default());
    let mut rig = Rig::on(&disk, &config);
    let [ada, bo] = ["Ada", "Bo"].map(|name| rig.enter(name, "new", None));
    let codes = [ada, bo].map(|it| rig.room_of(it));
    rig.client(ada).command(Command::Action(5));
    rig.tick();
    rig.restart(&mut disk, &config);

    let [ada, bo] = [ada, bo].map(|it| rig.enter("", "", Some(it)));
    assert_eq!([ada, bo].map(|it| rig.room_of(it)), codes);
    let moved = rig.enter("Countess", &codes[1], Some(ada));
    assert_eq!(
        (rig.room_of(moved), rig.data_of(moved, "gold")),
        (codes[1].clone(), Some(Value::Int(5)))
    );
    assert_eq!(rig.host.core().room(&codes[0]).unwrap().world.player_count(), 0);
    let best = rig.client(bo).view().panel(mordant_sim::PanelKind::Scores).unwrap();
    assert_eq!(format!("{:?}", best.rows), r#"[("Ada", "5")]"#);
}

#[test]
fn a_running_match_can_be_watched_only_if_the_game_allows_it() {
    for is_allowed in [false, true] {
        let mut rig = rooms(GAME, &["world.mode=match", &format!("rooms.watch={is_allowed}")]);
        let ada = rig.enter("Ada", "new", None);
        let code = rig.room_of(ada);
        rig.enter("Bo", &code, None);
        rig.host.core_mut().submit_to(&code, Input::StartMatch);
        let watcher = rig.enter("", &format!("watch:{code}"), None);
        let client = rig.client(watcher);
        assert_eq!(*client.status() == Status::Playing, is_allowed);
        assert_eq!(
            (client.view().units().len(), client.view().roster().stage == Stage::Running),
            (2 * usize::from(is_allowed), is_allowed)
        );
    }
}

#[test]
fn a_costly_room_skips_ticks_once_the_host_is_late_and_the_others_do_not() {
    let source = r#"fn on_action(p, k) { set_world_data("busy", true); }
        fn on_tick(tick) { if world_data("busy") != () { for n in 0..5000 {} } }"#;
    let mut rig = rooms(source, &[]);
    let guests = [(); 3].map(|()| rig.enter("", "new", None));
    rig.client(guests[0]).command(Command::Action(1));
    let skipped =
        |rig: &Rig| guests.map(|it| rig.host.core().room(&rig.room_of(it)).unwrap().skipped_ticks);
    rig.wait_ms(2000);
    assert_eq!(skipped(&rig), [0; 3]);
    for _ in 0..40 {
        rig.now_ms += 30;
        rig.tick();
    }
    assert!(matches!(skipped(&rig), [(15..), 0, 0]), "{:?}", skipped(&rig));
}

#[test]
fn a_room_in_which_a_reload_fails_keeps_the_old_script() {
    let mut rig = rooms(GAME, &[]);
    let guests = ["Ada", "Bo"].map(|name| rig.enter(name, "new", None));
    let script = Script::new(
        r#"fn on_reload() { for p in players() { if name_of(p) == "Bo" { throw 1; } } }"#,
    )
    .unwrap();
    rig.host.submit(Input::Reload(script.clone()));
    rig.wait_ms(200);
    let has_it =
        |guest| rig.host.core().room(&rig.room_of(guest)).unwrap().world.script() == Some(&script);
    assert_eq!(guests.map(has_it), [true, false]);
}

#[test]
fn no_quick_match_lands_in_a_room_that_is_closing() {
    for ticks in 0..8 {
        let mut rig = rooms(GAME, &["rooms.empty_ms=200"]);
        let ada = rig.enter("Ada", "new", None);
        rig.client(ada).leave();
        (0..ticks).for_each(|_| rig.tick());
        let bo = rig.enter("Bo", "any", None);
        let cy = rig.enter("Cy", &rig.room_of(bo), None);
        assert_eq!(
            (rig.room_of(cy), rig.client(cy).view().roster().leader),
            (rig.room_of(bo), Some(rig.guests[bo].player))
        );
    }
}
