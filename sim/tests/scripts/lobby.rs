//! A lobby that the game and its leader control.

use mordant_sim::*;

use crate::game::*;

const CY: PlayerId = PlayerId(3);

const GAME: &str = r#"
    fn on_lobby() {
        allow_settings(["unit.hp"]);
        set_lobby_options(#{ mode: ["teams", "Free"], rounds: [3, 5] });
        allow_late_joins(true);
    }
    fn on_lobby_joined(p) { print(`in ${p}`); show_menu(p, "team", "Team", ["Red", "Blue"]); }
    fn on_lobby_left(p) { print(`out ${p}`); }
    fn on_lobby_set(key) { print(key); }
    fn on_menu(p, menu, row) { set_team(p, row + 1); set_world_data("picked", p); set_timer(100, "go"); }
    fn on_timer(name, data) { start_match(); }
    fn on_match_start() { print(`${lobby_option("rounds") + 1} ${team_of(1)} ${world_data("picked")}`); }
    fn on_player_joined(p) { print(`plays ${p}`); }
    fn can_join(p) { name_of(p) != "Mallory" }
"#;

fn lobby() -> Game {
    Game::with(Script::new(GAME).unwrap(), &[("world.mode", "match")])
}

fn set(key: &str, value: &str) -> Command {
    Command::Set((key.into(), value.into()).into())
}

#[test]
fn what_is_chosen_in_the_lobby_lasts_into_the_match_that_the_script_starts() {
    let mut game = lobby();
    assert_eq!(
        game.tick(&[named(ADA, "Ada"), named(BO, "Mallory"), named(BO, "Bo")]),
        ["in 1", "Forbidden", "in 2"]
    );
    for (key, value, notice) in [
        ("world.width", "9", "a player can set unit.hp"),
        ("option.rounds", "4", "rounds must be 3 or 5"),
        ("option.colour", "4", "the game has no such option"),
    ] {
        assert_eq!(game.give(ADA, set(key, value)), ["BadSetting"]);
        assert_eq!(game.notices(), [notice]);
    }
    game.give(BO, Command::Ready(true));
    for (key, value) in [("option.rounds", "5"), ("option.mode", " free"), ("unit.hp", "9")] {
        assert_eq!(game.give(ADA, set(key, value)), [key]);
        assert!(!game.0.player(BO).unwrap().ready);
    }
    game.tick(&[Input::Reload(Script::new(&format!("{GAME} ")).unwrap())]);
    assert_eq!((game.0.lobby().settings, &*game.0.lobby().options[0].1), (vec!["unit.hp"], "Free"));

    let mut game = lobby();
    game.tick(&[
        named(ADA, "Ada"),
        named(BO, "Bo"),
        Input::command(ADA, set("option.rounds", "5")),
    ]);
    game.give(ADA, Command::Choose("team".into(), Some(1)));
    assert_eq!(
        (0..3).flat_map(|_| game.tick(&[])).collect::<Vec<_>>(),
        ["plays 1", "plays 2", "6 2 1"]
    );
    assert_eq!(&*game.0.panel(BO, PanelKind::Menu).unwrap().name, "team");
    assert_eq!(game.tick(&[named(CY, "Cy")]), ["plays 3"]);
    assert_eq!(game.0.units().len(), 3);
    assert_eq!(
        game.tick(&[Input::EndMatch, Input::Rebuild, Input::Leave(BO)]),
        ["in 1", "in 2", "in 3", "out 2"]
    );
    assert_eq!((game.0.player(ADA).unwrap().team, game.0.world_data().count()), (0, 0));
}

#[test]
fn the_leader_kicks_locks_and_passes_on_the_lead() {
    let mut game = lobby().into_room(1, "ABCD", RoomKind::Coded);
    game.tick(&[named(CY, "Cy"), named(ADA, "Ada"), named(BO, "Bo")]);
    assert_eq!(game.give(ADA, Command::Kick(BO)), ["NotLeader"]);
    assert_eq!(game.give(CY, Command::Kick(CY)), ["UnknownPlayer"]);
    assert_eq!(game.give(CY, Command::Kick(BO)), ["out 2"]);
    assert_eq!(game.0.admits("Bob", Some(BO)), Err(Refusal::Banned));
    game.give(CY, Command::Lock(true));
    assert_eq!(game.tick(&[named(PlayerId(4), "Di")]), ["Locked"]);
    game.give(CY, Command::Lead(ADA));
    assert_eq!(game.0.leader(), Some(ADA));
    game.tick(&[Input::Leave(ADA)]);
    assert_eq!((game.0.leader(), game.0.is_locked()), (Some(CY), true));
    game.tick(&[Input::Leave(CY)]);
    assert!(!game.0.is_locked());
}

#[test]
fn a_leader_who_drops_keeps_their_place_for_longer_than_others() {
    let mut game = lobby().into_room(1, "ABCD", RoomKind::Coded);
    game.tick(&[
        named(ADA, "Ada"),
        named(BO, "Bo"),
        named(CY, "Cy"),
        Input::Lost(ADA),
        Input::Lost(BO),
    ]);
    assert_eq!(game.tick(&[Input::Slept(59_000)]), ["out 2"]);
    assert_eq!(game.0.leader(), Some(ADA));
    assert_eq!(game.tick(&[Input::Slept(1_000)]), ["out 1"]);
    assert_eq!(game.0.leader(), Some(CY));
}
