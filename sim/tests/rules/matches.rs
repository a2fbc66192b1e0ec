use mordant_sim::*;

use crate::army::*;
use crate::picture::*;

const CY: PlayerId = PlayerId(3);

const SCRIPT: &str = r#"
    fn on_start() { print("start"); set_world_data("key", 1); set_interval(50, "t"); set_tile_dye(1, 1, 9); }
    fn on_player_joined(player) { print(`joined ${player} with ${units_of(player).len()}`); }
    fn on_player_left(player) { print(`left ${player}`); }
    fn on_match_start() { print("go"); }
    fn on_action(player, key) { end_match(player); }
    fn on_match_end(winners) { print(`won ${winners}`); set_player_data(winners[0] ?? 1, "wins", 1); }"#;

struct Lobby(World);

impl Lobby {
    /// Ada and Bo have joined.
    fn new(map: Option<Map>, settings: &[(&str, &str)]) -> Self {
        let usual = [("world.mode", "match"), ("world.width", "20"), ("world.height", "20")];
        let mut setup = setup(&[&usual, settings].concat());
        (setup.map, setup.script) = (map, Some(Script::new(SCRIPT).unwrap()));
        let mut lobby = Self(World::new(setup).unwrap());
        assert_eq!(lobby.tick(&[join(ADA), join(BO)]), [""; 0]);
        lobby
    }

    /// What was printed, told and refused.
    #[track_caller]
    fn tick(&mut self, inputs: &[Input]) -> Vec<String> {
        let mut twin = restored(&self.0);
        assert_eq!(twin.tick(inputs), self.0.tick(inputs));
        self.0.audit().unwrap();
        let line = |event: &Event| match event {
            Event::Printed { text, .. } => Some(text.to_string()),
            Event::Told(_, message) => Some(format!("{message:?}")),
            Event::MatchEnded(result) => Some(result.to_string()),
            Event::Refused { why, .. } => Some(format!("{why:?}")),
            _ => None,
        };
        self.0.events().iter().filter_map(line).collect()
    }

    fn set(&mut self, player: PlayerId, key: &str, value: &str) -> String {
        self.tick(&[Input::command(player, Command::Set((key.into(), value.into()).into()))])
            .join(" ")
    }
}

fn join(player: PlayerId) -> Input {
    let mut join = Join::new(player);
    join.tenure = Tenure::Grace;
    join.into()
}

fn ready(player: PlayerId) -> Input {
    Input::command(player, Command::Ready(true))
}

#[test]
fn a_match_goes_from_its_lobby_to_its_result_and_back_at_another_size() {
    let mut lobby = Lobby::new(None, &[("unit.per_player", "3"), ("match.result_ms", "100")]);
    assert_eq!(lobby.tick(&[ready(ADA), step(1, Direction::South)]), ["WrongStage"]);
    assert_eq!((lobby.0.stage(), lobby.0.units().len()), (Stage::Lobby, 0));
    assert_eq!(lobby.tick(&[ready(BO)]), ["start", "joined 1 with 3", "joined 2 with 3", "go"]);
    let starts = [ADA, BO].map(|player| lobby.0.first_unit(player).unwrap().pos());
    assert_eq!(starts, [Pos::new(5, 5), Pos::new(15, 15)]);
    assert_eq!(lobby.tick(&[join(CY), Input::Rebuild]), ["MatchUnderWay", "WrongStage"]);
    assert!(lobby.set(ADA, "unit.hp", "5").contains("only in the lobby"));
    assert!(lobby.0.check_setting("unit.hp", "5").is_err());

    let end = lobby.tick(&[Input::command(BO, Command::Action(1))]);
    assert_eq!(end, ["match 1 ended at tick 6: Player 2 won", "won [2]"]);
    assert!(lobby.tick(&[]).is_empty() && !lobby.0.is_due_for_rebuild());
    assert!(lobby.tick(&[]).is_empty() && lobby.0.is_due_for_rebuild());
    lobby.tick(&[Input::Rebuild]);
    let dump = serde_json::to_value(lobby.0.snapshot()).unwrap();
    let counts = ["units", "timers", "chunks", "data", "players"]
        .map(|it| dump[it].as_array().unwrap().len());
    assert_eq!((counts, lobby.0.player(BO).unwrap().won), ([0, 0, 0, 1, 2], true));

    assert_eq!(lobby.set(ADA, "world.width", "40") + &*lobby.set(ADA, "world.shape", "circle"), "");
    assert_eq!(lobby.tick(&[join(CY), Input::StartMatch]).len(), 5);
    assert_eq!(lobby.0.map().bounds().width(), 40);
    assert!(lobby.0.map().get(Pos::new(0, 0)).unwrap().blocked && !lobby.0.player(BO).unwrap().won);
    assert_eq!(lobby.0.units()[0].id, UnitId(7), "ids are never used again");
}

#[test]
fn only_the_first_player_changes_settings_and_only_to_what_can_work() {
    let mut lobby = Lobby::new(None, &[]);
    lobby.tick(&[ready(BO)]);
    for (player, key, value, why) in [
        (BO, "unit.hp", "5", "first player"),
        (ADA, "script.hook_ops", "999999999", "a player can set"),
        (ADA, "unit.size", "5", "from 1 to 4"),
        (ADA, "unit.per_player", "201", "for 2 players does not fit"),
    ] {
        assert!(lobby.set(player, key, value).contains(why), "{key}");
    }
    assert!(lobby.0.player(BO).unwrap().ready);
    assert_eq!(lobby.set(ADA, "unit.per_player", "200"), "");
    assert!(!lobby.0.player(BO).unwrap().ready, "that is not the match that Bo was ready for");
    assert!(lobby.set(ADA, "world.shape", "diamond").contains("room for 220"));
    assert_eq!(lobby.tick(&[join(CY)]), ["MatchFull"]);
    lobby.tick(&[Input::Lost(ADA)]);
    assert_eq!(lobby.set(BO, "unit.hp", "5"), "");
}

#[test]
fn armies_that_were_promised_room_fit_to_the_last_tile() {
    for (size, count) in [("1", "200"), ("2", "50"), ("3", "18"), ("4", "12")] {
        let mut lobby = Lobby::new(None, &[("unit.size", size), ("unit.per_player", count)]);
        lobby.tick(&[Input::StartMatch]);
        assert_eq!(lobby.0.units().len(), 2 * count.parse::<usize>().unwrap());
    }
}

#[test]
fn a_map_keeps_its_size_and_is_as_new_for_each_match() {
    let map = walled(12, 9, |x, _| x == 6);
    let mut lobby = Lobby::new(Some(map.clone()), &[("match.max_players", "2")]);
    assert!(lobby.set(ADA, "world.width", "40").contains("made from a map"));
    assert_eq!(lobby.tick(&[join(CY)]), ["MatchFull"]);
    lobby.tick(&[Input::StartMatch]);
    assert_eq!(lobby.0.map().get(Pos::new(1, 1)).unwrap().dye, 9);
    lobby.0 = restored(&lobby.0);
    lobby.tick(&[Input::EndMatch, Input::Rebuild]);
    assert!(map.bounds().tiles().all(|pos| lobby.0.map().get(pos) == map.get(pos)));
}

#[test]
fn a_dropped_player_is_kept_to_the_end_and_a_deserted_match_ends() {
    let mut lobby = Lobby::new(None, &[("player.grace_ms", "100")]);
    lobby.tick(&[join(CY), Input::Lost(CY), ready(ADA), ready(BO)]);
    assert!(lobby.0.stage() == Stage::Running && lobby.0.player(CY).is_none());
    lobby.tick(&[Input::Lost(ADA)]);
    idle(&mut lobby.0, 50);
    assert_eq!(lobby.tick(&[Input::Return(ADA), Input::Restart]), [""; 0]);
    assert_eq!(lobby.0.units().len(), 2);
    // A restart gives them thirty seconds, whatever the grace.
    idle(&mut lobby.0, 599);
    assert!(lobby.tick(&[])[0].ends_with("nobody won"));
    lobby.tick(&[]);
    assert_eq!(lobby.0.players().len(), 0);
}

#[test]
fn a_player_cannot_pass_the_operators_caps() {
    let mut lobby = Lobby::new(None, &[("match.max_side", "30"), ("match.max_units", "5")]);
    for (key, most) in [("world.width", 30), ("world.height", 30), ("unit.per_player", 5)] {
        let said = lobby.set(ADA, key, &(most + 1).to_string());
        assert!(said.contains(&format!("{key} to at most {most}")), "{said}");
        assert_eq!(lobby.set(ADA, key, &most.to_string()), "");
    }
}
