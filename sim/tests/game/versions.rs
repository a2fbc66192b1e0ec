//! A world names its game, and a new version migrates it.

use mordant_sim::game::{Ctx, Game, Phase};
use mordant_sim::{Content, Event, Input, PlayerId, RoomInfo, RoomKind, Snapshot, UnitId, World};
use serde::{Deserialize, Serialize};

use crate::{ADA, ADAS, failures, setup, through_bytes, world};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Purse {
    gold: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Wallet {
    pence: u32,
    #[serde(default)]
    debt: u32,
}

fn first(name: &'static str) -> Game {
    let game = Game::new(name, 1).component::<Purse>("purse").component::<bool>("flag");
    game.resource::<u8>("day").hook("on_player_joined", |cx: &mut Ctx, player: PlayerId| {
        let unit = cx.player(player)?.units()[0];
        cx.update_resource(|day: &mut u8| *day = 7)?;
        cx.set(unit, Purse { gold: 3 }).and(cx.set(unit, true))
    })
}

fn second(name: &'static str) -> Game {
    Game::new(name, 2)
        .resource::<u64>("day")
        .component::<Wallet>("wallet")
        .migration(1, "purse", |old: Purse| Some(Wallet { pence: old.gold * 100, debt: 0 }))
        .migration(1, "flag", |_: bool| None::<()>)
}

/// As a build that never had this game would read it, but under another name of the same length.
fn renamed(world: &World, new: &str) -> Snapshot {
    let (mut bytes, old) = (world.snapshot().encode(), world.game().unwrap().0.as_bytes());
    let place = bytes.windows(old.len()).position(|it| it == old).unwrap();
    bytes[place..][..old.len()].copy_from_slice(new.as_bytes());
    Snapshot::decode(&bytes).unwrap()
}

fn migrate(name: &str) -> [Input; 1] {
    [Input::Migrate { game: name.into(), version: 2 }]
}

#[test]
fn a_build_without_the_game_or_with_other_types_refuses_by_name() {
    let world = world(first("absent-a"), "");
    let refusal = |name| World::restore(&renamed(&world, name)).unwrap_err().to_string();
    assert_eq!(
        refusal("absent-b"),
        "it needs version 1 of the game absent-b, and this build has no such game"
    );
    Game::new("absent-c", 0).register();
    assert!(refusal("absent-c").ends_with("and this build has version 0"));
    Game::new("absent-d", 1)
        .component::<bool>("flag")
        .resource::<u8>("day")
        .component::<Wallet>("purse")
        .register();
    assert!(
        refusal("absent-d")
            .ends_with("a new version: the component purse of version 1: missing field `pence`")
    );
}

#[test]
fn an_older_world_runs_no_tick_until_it_is_migrated() {
    second("older-b")
        .system(Phase::Migration, |cx| cx.update_resource(|day: &mut u64| *day += 1))
        .register();
    let mut old = World::restore(&renamed(&world(first("older-a"), ""), "older-b")).unwrap();
    assert_eq!(through_bytes(&old).hash(), old.hash());
    let mut idle = old.clone();
    idle.tick(&[Input::join(PlayerId(2))]);
    assert_eq!(
        failures(&idle),
        ["-: it needs version 1 of the game older-b, and this build has version 2"]
    );
    assert_eq!(idle.player_count(), 1);

    assert_eq!(old.tick(&migrate("older-b")), []);
    assert_eq!((old.game(), old.resource()), (Some(("older-b", 2)), Some(&8_u64)));
    assert_eq!(old.component(ADAS), Some(&Wallet { pence: 300, debt: 0 }));
    old.audit().unwrap();
}

#[test]
fn a_hook_that_failed_runs_again_in_the_next_version() {
    let game = |version| {
        let greet = move |cx: &mut Ctx, _: PlayerId| match version {
            1 => Err("a bug".into()),
            _ => cx.set(ADAS, true),
        };
        Game::new("mended", version).component::<bool>("flag").hook("on_player_joined", greet)
    };
    let mut world = world(game(1), "");
    assert_eq!(world.backlog().parked, 1);
    game(2).register();
    world.tick(&migrate("mended"));
    world.tick(&[]);
    assert_eq!((world.backlog().parked, world.component(ADAS)), (0, Some(&true)));
}

#[test]
fn a_migration_that_would_lose_something_or_fails_changes_nothing() {
    let mut world = world(first("refused"), "");
    let before = world.hash();
    for (game, words) in [
        (
            Game::new("refused", 2).resource::<u8>("day"),
            "has purse, and this build neither declares nor",
        ),
        (
            second("refused").migration(1, "day", |_: String| Some(1_u64)),
            "the migration of day from version 1",
        ),
        (second("refused").system(Phase::Migration, |_| Err("not today")?), "not today"),
        (second("refused").migration(1, "dya", |day: u8| Some(day)), "version 1 has no dya"),
        (second("another"), "refused 1 cannot become another 2"),
    ] {
        let error = world.migrate(&game).unwrap_err().to_string();
        assert!(error.contains(words) && world.hash() == before, "{error}");
    }
    assert!(matches!(world.tick(&migrate("unknown")), [Event::Refused { input: 0, .. }]));
}

#[test]
fn a_player_carries_components_to_another_room_and_version_and_to_a_new_world() {
    let room = |name: &str| {
        let (name, zones) = (name.into(), Default::default());
        Input::Room(RoomInfo { id: 1, name, kind: RoomKind::Zone, zones, hold_ms: 0 }.into())
    };
    let mut join = mordant_sim::Join::new(ADA);
    (join.name, join.tenure) = ("Ada".into(), mordant_sim::Tenure::Lasting);
    let mut town = World::new(setup(
        first("travel"),
        r#"fn on_action(player, key) { transfer(player, "cave"); }"#,
    ))
    .unwrap();
    town.tick(&[room("town"), join.into()]);
    let wallet = Some(&Wallet { pence: 300, debt: 0 });

    let mut heir = setup(second("travel"), "");
    heir.players_from = Some(town.snapshot());
    assert_eq!(World::new(heir).unwrap().component(ADAS), wallet);

    let events = town.tick(&[Input::command(ADA, mordant_sim::Command::Action(1))]).to_vec();
    let [Event::Sent(letter), ..] = &events[..] else { panic!("{events:?}") };
    assert!(matches!(letter.content, Content::Player(_)) && town.query::<Purse>().next().is_none());
    let arrive = |game: Game| {
        let game = game.hook("on_start", |cx: &mut Ctx| cx.spawn_unit(Default::default(), |_| {}));
        let mut cave = World::new(setup(game, "")).unwrap();
        cave.tick(&[room("cave"), Input::Receive(letter.clone())]);
        cave
    };
    assert_eq!(arrive(second("travel")).component(UnitId(2)), wallet);
    let careless = arrive(Game::new("travel", 3));
    assert!(
        careless.player(ADA).is_none()
            && failures(&careless)[0].contains("a player cannot come in")
    );
}
