//! Players and letters between worlds, with the test as their host.

use std::sync::Arc;

use mordant_sim::*;

use crate::game::*;

const GAME: &str = r#"
    fn on_player_joined(p) {
        if player_data(p, "gold") != () { return; }
        set_player_data(p, "gold", 7);
        set_unit_data(spawn_unit(9, 9, #{ owner: p, kind: 3 }), "pet", "cat");
        set_player_timer(p, 1000, "poison", 2);
    }
    fn on_command(name, words) {
        switch name {
            "go" => transfer(1, words[0]),
            "go_to" => transfer(1, words[0], words[1]),
            "party" => transfer(1, open_instance("CAVE")),
            "say" => for word in words { send_to_room("inn", word, 1) },
            "set" => set_world_data(words[0], true),
            "score" => add_score("wins", 1, 5),
        }
    }
    fn can_join(p) { if world_data("shut") != () { `no entry with ${player_data(p, "gold")} gold` } }
    fn on_player_left(p) { if world_data("bug") != () { throw "bug"; } }
    fn on_transfer_out(p, room) { print(`out to ${room}`); }
    fn on_transfer_in(p, from) { print(`in ${zone_name()} from ${from}`); }
    fn on_transfer_failed(p, room, why) { print(`not ${room}: ${why}`); }
    fn on_player_timer(p, name, data) { print(`${name} ${p} ${data}`); }
    fn on_room_message(from, name, data) { if name == "slow" { for n in 0..90000 { n; } } print(`${from}: ${name}`); }
    fn on_message_failed(room, name, data, why) { print(`${name} to ${room}: ${why}`); }
    fn on_scores_changed(board) { print(top_scores(board, 5)); }
"#;

fn zone(id: u64, name: &str) -> Game {
    Game::new(GAME).into_room(id, name, RoomKind::Zone)
}

fn town() -> Game {
    let mut town = zone(0, "town");
    town.tick(&[named(ADA, "Ada")]);
    town
}

fn sent(game: &Game) -> Vec<Arc<Letter>> {
    let letter = |event: &Event| if let Event::Sent(it) = event { Some(it.clone()) } else { None };
    game.0.events().iter().filter_map(letter).collect()
}

fn post(from: &Game) -> Vec<Input> {
    sent(from).into_iter().map(Input::Receive).collect()
}

fn back(letter: &Letter, why: &str) -> [Input; 1] {
    [Input::Receive(letter.clone().returned(why).unwrap().into())]
}

fn kept(game: &Game) -> Traveller {
    let [letter] = &sent(game)[..] else { panic!("{:?}", game.0.events()) };
    let (Content::Keep(traveller), "") = (&letter.content, &*letter.to) else {
        panic!("{letter:?}")
    };
    (**traveller).clone()
}

fn from_the_host(traveller: Traveller) -> [Input; 1] {
    let content = Content::Player(
        Transfer { traveller, place: None, failure: None, must_enter: false }.into(),
    );
    [Input::Receive(Letter { from: "".into(), to: "".into(), content }.into())]
}

#[test]
fn a_player_goes_with_units_data_and_timers_whose_times_are_rebased() {
    let (mut town, mut inn) = (town(), zone(1, "inn"));
    inn.tick(&[Input::Slept(500_000), named(BO, "Bo")]);
    town.give(ADA, Command::Step(Direction::South));
    assert_eq!(town.run("go inn"), ["out to inn"]);
    assert!(matches!(town.0.events(), [.., Event::Sent(_), Event::Left(ADA)]));
    assert!(town.0.players().is_empty() && town.0.units().is_empty());
    assert_eq!(town.0.idle_ms(), Some(u64::MAX));

    assert_eq!(inn.tick(&post(&town)), ["in inn from town"]);
    let player = inn.0.player(ADA).unwrap();
    assert_eq!((player.units(), player.tenure), (&[UnitId(3), UnitId(4)][..], Tenure::Lasting));
    assert_eq!(inn.0.unit_data(UnitId(4)).collect::<Vec<_>>(), [("pet", &"cat".into())]);
    assert_eq!(inn.0.player_data(ADA).collect::<Vec<_>>(), [("gold", &Value::Int(7))]);
    assert_eq!(inn.unit(ADA).step_due_ms, 500_150 + 230);
    let lines: Vec<_> = (0..19).map(|_| inn.tick(&[])).collect();
    assert_eq!((lines.concat().len(), &*lines[17][0]), (2, "poison 1 2"));
}

#[test]
fn one_who_is_refused_is_back_as_they_were_and_the_script_is_told() {
    for (prepare, command, refusal) in [
        (named(BO, "ADA"), "go inn", "NameTaken"),
        (Input::Operator("set shut".into()), "go inn", "Forbidden"),
        (Input::Hold, "go_to inn cellar", "NoSuchPlace"),
        (
            Input::Set { key: "script.data_bytes".into(), value: "9".into() },
            "go inn",
            "TooMuchData",
        ),
    ] {
        let (mut town, mut inn) = (town(), zone(1, "inn"));
        let units = town.0.units();
        inn.tick(&[prepare]);
        town.run(command);
        let (letter, before) = (sent(&town).remove(0), inn.0.units());
        assert_eq!(inn.tick(&post(&town)), [refusal]);
        assert_eq!(
            inn.notices().concat(),
            if refusal == "Forbidden" { "no entry with 7 gold" } else { "" }
        );
        assert_eq!((inn.0.player(ADA), inn.0.units()), (None, before));

        // Nothing keeps out one who has nowhere else to go.
        town.tick(&[
            Input::Operator("set shut".into()),
            Input::Set { key: "script.data_bytes".into(), value: "9".into() },
        ]);
        assert_eq!(town.tick(&back(&letter, refusal)), [format!("not inn: {refusal}")]);
        let place = |unit: &Unit| (unit.id, unit.pos(), unit.kind);
        assert!(town.0.units().iter().map(place).eq(units.iter().map(place)));
    }
}

#[test]
fn a_transfer_that_cannot_leave_changes_nothing() {
    let mut old = zone(0, "town");
    old.tick(&[Input::join(ADA)]);
    assert!(old.run("go inn")[0].starts_with("not inn: their client speaks protocol 1"));
    let mut alone = Game::new(GAME);
    alone.tick(&[named(ADA, "Ada")]);
    assert_eq!(alone.run("go inn"), ["not inn: this world is its host's only room"]);
    let mut buggy = town();
    buggy.run("set bug");
    assert_eq!(buggy.run("go inn").last().unwrap(), "not inn: the script failed on it");
    for game in [old, alone, buggy] {
        assert!(sent(&game).is_empty() && game.0.player(ADA).unwrap().units().len() == 2);
    }
}

#[test]
fn an_instance_is_opened_before_anyone_is_sent_to_it() {
    let mut town = town();
    town.run("party");
    let letters = sent(&town);
    assert_eq!(letters[0].content, Content::OpenInstance { zone: "cave".into() });
    assert_eq!([&*letters[0].to, &*letters[1].to], ["cave-0-1"; 2]);
    let mut cave = Game::new(GAME).into_room(5, "cave-0-1", RoomKind::Instance);
    assert_eq!(cave.tick(&post(&town)[1..]), ["in cave from town"]);
    cave.tick(&[Input::Leave(ADA)]);
    assert!(sent(&cave).is_empty());
    cave.tick(&[Input::Close]);
    assert_eq!((kept(&cave).units().len(), cave.0.player_count()), (2, 0));
}

#[test]
fn a_room_with_a_code_lends_units_and_gives_its_players_back_to_the_host() {
    let (mut town, mut room) = (town(), Game::new(GAME).into_room(1, "ABCD", RoomKind::Coded));
    town.tick(&[Input::Recall(ADA)]);
    room.tick(&from_the_host(kept(&town)));
    assert_eq!(
        (room.0.units().len(), room.0.player(ADA).unwrap().presence),
        (1, Presence::Connected)
    );
    room.tick(&[Input::Leave(ADA)]);
    let ada = kept(&room);
    assert!(room.0.player_count() == 0 && !ada.is_connected() && !ada.has_nothing_to_keep());
    town.tick(&from_the_host(ada));
    assert_eq!(town.0.units().iter().map(|it| it.kind).collect::<Vec<_>>(), [0, 3]);

    // Ids are the host's, so an older one can come later.
    let mut bare = Game::new("").into_room(2, "EFGH", RoomKind::Coded);
    assert!(bare.tick(&[named(BO, "Bo"), named(ADA, "Ada"), Input::Leave(ADA)]).is_empty());
    assert!(kept(&bare).has_nothing_to_keep());
}

#[test]
fn messages_keep_their_order_when_a_tick_cannot_afford_one() {
    let (mut town, mut inn) = (town(), zone(1, "inn"));
    town.run("say slow slow a slow b");
    let (mut inputs, mut heard, first) = (post(&town), Vec::new(), sent(&town).remove(0));
    let mut ticks = 0;
    while !inputs.is_empty() {
        let lines = inn.tick(&inputs);
        inputs.drain(..lines.iter().take_while(|it| *it != "Busy").count());
        heard.extend(lines.into_iter().filter(|it| it != "Busy"));
        ticks += 1;
    }
    assert_eq!(heard.concat(), "town: slowtown: slowtown: atown: slowtown: b");
    assert!(ticks > 1);
    assert_eq!(town.tick(&back(&first, "gone")), ["slow to inn: gone"]);
    assert!(Game::new("").tick(&back(&first, "gone"))[0].ends_with("slow did not reach inn: gone"));
}

#[test]
fn scores_go_to_the_host_and_come_back_as_the_best() {
    let (mut town, mut boards) = (town(), Leaderboards::default());
    town.run("score");
    let Content::Score { board, player, name, amount } = &sent(&town)[0].content else { panic!() };
    let totals = [*amount, *amount, Score::High(3), Score::Set(2), Score::High(3)]
        .map(|amount| boards.add(board, *player, name, amount).unwrap().score);
    assert_eq!(totals, [5, 10, 10, 2, 3]);
    let news = [Input::Scores(boards.since(0).remove(0))];
    assert_eq!(town.tick(&news), [r#"[#{"name": "Ada", "player": 1, "score": 3}]"#]);
    assert!(town.tick(&news).is_empty());
    let mut new = Game::new(r#"fn on_start() { print(top_scores("wins", 1).len()); }"#);
    assert_eq!(new.tick(&news), ["1"]);
}

#[test]
fn a_world_sleeps_until_something_is_due() {
    let mut game = Game::new(
        r#"fn on_start() { set_timer(60000, "t"); } fn on_timer(n, d) { print(current_ms()); }"#,
    );
    assert_eq!(game.0.idle_ms(), None);
    game.tick(&[]);
    assert_eq!(game.0.idle_ms(), Some(60_000));
    assert_eq!(game.tick(&[Input::Slept(59_950), Input::Slept(1)]), ["BadValue", "60050"]);
    game.tick(&[named(ADA, "Ada"), Input::Lost(ADA)]);
    assert_eq!(game.0.idle_ms(), Some(30_000));
    let mut ticking = Game::new("fn on_tick(t) {}");
    ticking.tick(&[]);
    assert_eq!(ticking.0.idle_ms(), None);
}

#[test]
fn a_map_grows_and_shrinks_with_all_that_is_on_it() {
    let mut game = Game::new(
        r#"fn on_start() { set_tile_data(19, 19, "a", 1); set_tile_dye(1, 1, 9); set_timer(300, "t"); send_unit(spawn_unit(19, 0), 19, 19); }
           fn on_player_joined(p) { teleport(unit_of(p), 18, 18); }
           fn on_timer(n, d) { print(`${tile_data(19, 19, "a")} ${tile_dye(1, 1)} ${world_width()} ${is_blocked(25, 0)}`); }"#,
    );
    game.tick(&[named(ADA, "Ada"), named(BO, "Bo"), Input::Leave(BO)]);
    assert!(game.tick(&[Input::Remap(Map::new(8, 30).unwrap().into())]).is_empty());
    assert!(game.0.events().contains(&Event::Rebuilt));
    assert_eq!((game.0.units().len(), game.unit(ADA).pos()), (3, Pos::new(7, 18)));
    assert_eq!(game.tick(&[Input::Remap(Map::new(1, 1).unwrap().into())]), ["Full"]);
    let mut wide = Map::new(30, 20).unwrap();
    wide.set(Pos::new(25, 0), Tile::WALL);
    game.tick(&[Input::Remap(wide.clone().into()), Input::Return(BO)]);
    assert!(game.0.was_made_from(&wide));
    assert_eq!((0..5).flat_map(|_| game.tick(&[])).collect::<Vec<_>>(), ["1 9 30 true"]);
}

#[test]
fn a_test_has_every_room_of_its_game() {
    let world = Game::new(&format!(
        r#"{GAME} fn on_action(p, key) {{ transfer(p, [open_instance("cave"), "nowhere", "town"][key]); add_score("doors", p, 1); }}"#
    ));
    let (start, mut rooms) = (world.0.snapshot(), TestRooms::default());
    rooms.zones = vec![("town".into(), false, start.clone()), ("cave".into(), true, start.clone())];
    (rooms.room, rooms.only) = (Some(start.clone()), Some("this".into()));
    let tests = r#"
        fn test_this_way() {
            let ada = join("Ada");
            action(ada, 1);
            action(ada, 0);
            assert_eq([room_name(), units_of(ada).len(), top_scores("doors", 1)[0].score], ["cave-0-2", 2, 2]);
            visit("TOWN");
            assert_eq([players(), join("Bo"), room_of(ada)], [[], 2, "cave-0-2"]);
            let code = open_room();
            let cy = join("Cy");
            set_player_data(cy, "gold", 9);
            leave(cy);
            assert_eq(room_of(cy), ());
            assert(open_room() != code);
            rejoin(cy);
            assert_eq(player_data(cy, "gold"), 9);
        }
        fn test_this_mistake() { damage(join(), 30); }
        fn test_that() { assert(false); }"#;
    let outcomes = Script::new(tests).unwrap().run_as_tests_in(&start, &rooms).unwrap();
    let [way, mistake] = &outcomes[..] else { panic!("{outcomes:?}") };
    assert_eq!(way.failure, None);
    assert!(way.printed.contains(&"not nowhere: there is no such room".into()));
    assert!(
        mistake.failure.as_ref().unwrap().to_string().contains("did you mean unit_of(player)?")
    );
}

#[test]
fn commands_that_wait_behind_a_transfer_count_in_the_new_room_unless_they_need_a_place() {
    let source = r#"
        fn on_action(p, key) { print(`${key} in ${room_name()}`); if key == 0 { for n in 0..90000 { n; } transfer(p, "inn"); } }
        fn on_transfer_out(p, room) { for n in 0..90000 { n; } }
        fn on_interact(u, x, y) { print("used"); }"#;
    let [mut town, mut inn] = [(0, "town"), (1, "inn")]
        .map(|(id, name)| Game::new(source).into_room(id, name, RoomKind::Zone));
    town.tick(&[named(ADA, "Ada")]);
    let commands = [Command::Action(0), Command::Interact, Command::Action(1)];
    let inputs: Vec<_> = (1..)
        .zip(commands)
        .map(|(number, command)| Input::Command { player: ADA, number, command })
        .collect();
    assert_eq!(town.tick(&inputs), ["0 in town"]);
    assert_eq!(town.0.first_waiting_command(ADA), Some(2));
    assert!(town.tick(&[]).is_empty());
    assert_eq!(inn.tick(&post(&town)), ["1 in inn"]);
}
