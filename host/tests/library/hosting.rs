//! A game in Rust, with clients and a world file.

use std::path::Path;

use mordant_client::Event;
use mordant_host::{Config, Host, Recorder, Recording};
use mordant_protocol::{Hello, Lockstep, Version};
use mordant_sim::game::{Ctx, Game, Phase, Result, SentTo};
use mordant_sim::{Audience, Input, PlayerId, Tick, UnitId, World};
use serde::{Deserialize, Serialize};

use crate::rig::{Rig, config};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hat(String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Purse {
    coins: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Wear(Option<String>);

fn shop(name: &'static str) -> Game {
    fn wear(cx: &mut Ctx, player: PlayerId, wear: Wear) -> Result {
        let unit = cx.player(player)?.units()[0];
        cx.send(Audience::All, &wear)?;
        let Some(hat) = wear.0 else {
            cx.remove::<Hat>(unit);
            cx.remove::<Purse>(unit);
            return Ok(());
        };
        cx.set(unit, Purse { coins: hat.len() as u32 })?;
        cx.set(unit, Hat(hat))
    }
    Game::new(name, 1)
        .sent_component::<Hat>("hat", SentTo::Viewers)
        .sent_component::<Purse>("purse", SentTo::Owner)
        .command("wear", wear)
        .event::<Wear>("worn")
}

fn with(game: Game, file: Option<&Path>) -> Config {
    let mut config = config(&["world.width=16", "world.height=16", "replicas.allow=anyone"]);
    (config.game, config.world_file) = (Some(game), file.map(Path::to_owned));
    config
}

#[test]
fn all_who_see_a_unit_get_one_component_and_its_owner_alone_the_other() {
    let (game, unit) = (shop("shop"), UnitId(1));
    let config = with(game.clone(), None);
    let mut rig = Rig::around(config.new_world(1).unwrap(), &config, None);
    let [ada, bo] = [(); 2].map(|()| rig.join(Version::Two));
    let held = |rig: &mut Rig, guest| {
        let view = rig.client(guest).view();
        (view.component::<Hat>(unit, "hat"), view.component::<Purse>(unit, "purse"))
    };
    let (hat, purse) = (|| Some(Hat("cap".into())), || Some(Purse { coins: 3 }));
    rig.client(ada).command(game.encode(&Wear(Some("cap".into()))).unwrap());
    rig.tick();
    assert_eq!([held(&mut rig, ada), held(&mut rig, bo)], [(hat(), purse()), (hat(), None)]);
    assert!(
        std::iter::from_fn(|| rig.client(ada).poll_event()).any(|it| it == Event::Components(unit))
    );
    assert_eq!(
        game.decode(&rig.client(bo).poll_message().unwrap()),
        Some(Wear(Some("cap".into())))
    );

    // Both come with a first view too, and with a replica's.
    let mut hello = Hello::new(Version::Two, "");
    hello.token = rig.client(ada).token();
    let again = rig.add_with(hello.clone());
    rig.wait_ms(150);
    assert_eq!(held(&mut rig, again), (hat(), purse()));
    hello.lockstep = Some(Lockstep::new("", true));
    let replica = rig.add_with(hello);
    rig.wait_ms(300);
    assert_eq!(held(&mut rig, replica), (hat(), purse()));

    rig.client(replica).command(game.encode(&Wear(None)).unwrap());
    rig.wait_ms(100);
    assert_eq!([held(&mut rig, replica), held(&mut rig, bo)], [(None, None), (None, None)]);
}

fn counter(name: &'static str) -> Game {
    let count = |cx: &mut Ctx| cx.update_resource(|it: &mut u32| *it += 1);
    Game::new(name, 1).resource::<u32>("count").system(Phase::Last, count)
}

fn serve(config: &Config, ticks: u64) -> World {
    let mut host = Host::open(config).unwrap();
    (0..ticks).for_each(|it| _ = host.tick(it * 50).unwrap());
    let world = host.world().clone();
    host.finish().unwrap();
    world
}

#[test]
fn a_new_version_enters_as_a_recorded_input_or_leaves_the_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("w");
    let old = serve(&with(counter("counter"), Some(path)), 5);
    let before = std::fs::read(path).unwrap();
    let second = Game::new("counter", 2).resource::<Purse>("purse");
    for (game, why) in [
        (second.clone(), "version 1 has count, and this build neither declares nor migrates it"),
        (counter("another"), "counter 1 cannot become another 1"),
    ] {
        let error = Host::open(&with(game, Some(path))).unwrap_err().to_string();
        assert!(error.contains(why) && std::fs::read(path).unwrap() == before, "{error}");
    }
    let second = second.migration(1, "count", |coins| Some(Purse { coins }));
    let new = serve(&with(second, Some(path)), 5);
    assert_eq!(new.resource::<Purse>().map(|it| &it.coins), old.resource::<u32>());
    let recording = Recording::open(path).unwrap();
    let first = recording.ticks_after(old.current_tick()).next().unwrap().unwrap();
    assert!(first.inputs.contains(&Input::Migrate { game: "counter".into(), version: 2 }));
    let replayed = recording.replay(Tick(0), recording.last_tick(), |_| {}).unwrap();
    assert_eq!((replayed.world.hash(), replayed.world.game()), (new.hash(), Some(("counter", 2))));
}

#[test]
fn a_recorder_starts_at_any_tick_leaves_no_gap_and_its_file_can_be_served() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("w");
    let config = with(counter("recorded"), Some(path));
    let mut world = config.new_world(1).unwrap();
    world.tick(&[Input::join(PlayerId(1))]);
    let mut recorder = Recorder::create(path, &world).unwrap();
    assert!(Recorder::create(path, &world).is_err());
    for _ in 0..1250 {
        world.tick(&[]);
        recorder.record(&[], &world).unwrap();
    }
    let error = recorder.record(&[], &world).unwrap_err().to_string();
    assert!(error.ends_with("ends at tick 1251, so tick 1251 cannot be recorded next"), "{error}");
    drop(recorder);
    let recording = Recording::open(path).unwrap();
    let replayed = recording.replay(Tick(1), Tick(1251), |_| {}).unwrap();
    assert_eq!((replayed.world.hash(), recording.snapshot_ticks().len()), (world.hash(), 2));
    drop(recording);
    assert!(serve(&config, 1).resource::<u32>() > Some(&1251));
}
