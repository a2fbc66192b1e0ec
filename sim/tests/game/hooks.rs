//! Systems, hooks, commands and events; and Rust beside a script.

use mordant_sim::game::{Ctx, Game, Phase, Result};
use mordant_sim::{
    Audience, Command, Direction, Event, Input, Order, PlayerId, Pos, Refusal, Script, Tile,
    UnitId, Value, World,
};
use serde::{Deserialize, Serialize};

use crate::{ADA, ADAS, failures, setup, world};

fn printed(world: &World) -> Vec<&str> {
    let texts = world.events().iter().filter_map(|event| match event {
        Event::Printed { text, undone: false } => Some(&**text),
        _ => None,
    });
    texts.collect()
}

fn say(text: &'static str) -> impl Fn(&mut Ctx) -> Result {
    move |cx| {
        cx.print(text);
        Ok(())
    }
}

#[test]
fn phases_run_in_order_and_keep_a_room_awake_but_not_in_a_held_tick() {
    let game = Game::new("phases", 1)
        .system(Phase::Last, say("last"))
        .system(Phase::AfterOrders, say("after"))
        .system(Phase::AfterOrders, say("after that"))
        .system(Phase::BeforeOrders, say("before"))
        .system(Phase::Migration, say("never"))
        .hook("on_tick", |cx: &mut Ctx, _: u64| say("rust")(cx));
    let mut world = world(game, r#"fn on_tick(tick) { print("script"); }"#);
    assert_eq!(printed(&world), ["before", "after", "after that", "rust", "script", "last"]);
    assert_eq!(world.tick(&[Input::Hold]), []);
    let idle_ms = |game| crate::world(game, "").idle_ms();
    assert_eq!(idle_ms(Game::new("awake", 1).system(Phase::Last, say(""))), None);
    assert_eq!(idle_ms(Game::new("asleep", 1)), Some(u64::MAX));
}

#[test]
fn rust_judges_first_and_a_failed_script_undoes_both() {
    let game = Game::new("judges", 1).resource::<u32>("asked").hook(
        "can_step",
        |cx: &mut Ctx, _: UnitId, x: u16, _: u16| {
            cx.update_resource(|it: &mut u32| *it += 1).map(|()| x != 6)
        },
    );
    let mut world =
        world(game.clone(), r#"fn can_step(unit, x, y) { if y == 6 { throw "no" } x != 4 }"#);
    let outcomes =
        [Direction::East, Direction::West, Direction::North, Direction::South].map(|way| {
            let events = world
                .tick(&[Command::Turn(way), Command::Step(way)].map(|it| Input::command(ADA, it)));
            let refusal =
                if let [.., Event::Refused { why, .. }] = events { Some(*why) } else { None };
            (refusal, *world.resource::<u32>().unwrap())
        });
    let (forbidden, failed) = (Some(Refusal::Forbidden), Some(Refusal::HookFailed));
    assert_eq!(outcomes, [(forbidden, 1), (forbidden, 2), (failed, 2), (None, 3)]);
    let limited = r#"limit_hook("can_step", #{ units: [3] }); fn can_step(unit, x, y) { true }"#;
    assert!(World::new(setup(game, limited)).unwrap_err().to_string().contains("in Rust too"));
}

#[test]
fn rust_outlasts_a_reload_whether_or_not_that_fails() {
    let game = Game::new("reloads", 1).hook("on_tick", |cx: &mut Ctx, _: u64| say("rust")(cx));
    let mut world = world(game, "");
    for script in ["fn on_reload() { throw 1 }", "", "fn on_reload() { throw 2 }"] {
        world.tick(&[Input::Reload(Script::new(script).unwrap())]);
        assert_eq!(printed(&world), ["rust"]);
    }
}

#[test]
fn a_system_is_not_metered_and_a_scripts_hook_inside_it_is() {
    let game = Game::new("meters", 1).system(Phase::Last, |cx| {
        (0..300).try_for_each(|_| cx.call::<()>("reachable", (5, 5, 3)))?;
        assert!(!cx.damage(ADAS, 1)? && cx.damage(ADAS, 100)?);
        Ok(())
    });
    let mut setup = setup(game, "fn can_damage(unit, amount, by) { while amount == 1 {} }");
    setup.settings.hook_ops = 1000;
    let mut world = World::new(setup).unwrap();
    assert!(world.tick(&[Input::join(ADA)]).contains(&Event::Died(ADAS)));
    let [failure] = &failures(&world)[..] else { panic!("{:?}", failures(&world)) };
    assert!(failure.starts_with("can_damage: stopped after 1000 operations"), "{failure}");
}

#[test]
fn rust_can_do_what_a_script_can_and_the_world_is_the_same() {
    let script = r#"fn on_player_joined(player) {
        let unit = spawn_unit(2, 2, #{ owner: player, kind: 7, hp: 30, size: 2, facing: 1 });
        teleport(unit, 8, 8); set_hp(unit, 9); set_solid(unit, false); set_speed(unit, 50);
        set_blocked(1, 1, true); set_tile_kind(1, 1, 1);
        send_unit(unit, 12, 8); step_unit(1, 3); set_hidden(unit, true);
        set_unit_data(unit, "way", path(1, 2, 3, 2)); set_timer(100, "later", random(1000));
    }"#;
    fn joined(cx: &mut Ctx, player: PlayerId) -> Result {
        let unit = cx.spawn_unit(Pos::new(2, 2), |it| {
            (it.owner, it.kind, it.max_hp, it.size, it.facing) =
                (Some(player), 7, 30, 2, Direction::East);
        })?;
        cx.edit_unit(unit, |it| (it.x, it.y, it.hp, it.solid, it.step_ms) = (8, 8, 9, false, 50))?;
        assert!(cx.edit_unit(unit, |it| it.size = 1).is_err());
        assert!(
            cx.set_tile(Pos::new(1, 1), Tile::WALL)? && !cx.set_tile(Pos::new(5, 5), Tile::WALL)?
        );
        assert!(
            cx.order(unit, Order::Move(Pos::new(12, 8)), false)?
                && cx.step_unit(ADAS, Direction::West)?
        );
        cx.call::<()>("set_hidden", (unit, true))?;
        let way: Vec<Pos> = cx.call("path", (1, 2, 3, 2))?;
        cx.call::<()>(
            "set_unit_data",
            (unit, "way", Vec::from_iter(way.iter().map(|it| [it.x, it.y]))),
        )?;
        let wrong = cx.call::<()>("set_hiden", (unit, true)).unwrap_err().to_string();
        assert!(wrong.contains("did you mean set_hidden"), "{wrong}");
        assert_eq!(cx.call::<()>("heal", (99, 1)).unwrap_err().to_string(), "there is no unit 99");
        let lot = cx.random(1000);
        cx.call("set_timer", (100, "later", lot))
    }
    let rust = world(Game::new("same", 1).hook("on_player_joined", joined), "");
    let difference =
        rust.snapshot().first_difference(&world(Game::new("same", 1), script).snapshot());
    assert_eq!((failures(&rust), &*difference.unwrap().record), (vec![], "the script"));
}

#[test]
fn a_script_calls_rust_at_its_price_and_can_catch_its_failure() {
    let game = Game::new("functions", 1).resource::<i64>("gold").function(
        "pay",
        1000,
        |cx: &mut Ctx, amount: i64| {
            cx.update_resource(|gold: &mut i64| *gold += amount)?;
            if amount < 0 {
                Err("no refunds")?
            } else {
                Ok(Pos::new(*cx.resource::<i64>() as u16, 0))
            }
        },
    );
    let script = r#"
        fn on_start() { pay(2); try { pay(-1) } catch (why) { print(why) } print(5.pay().x); }
        fn on_action(player, key) { for time in 0..key { pay(1); } }
        fn on_chat(player, channel, text) {
            pay(text);
        }"#;
    let mut setup = setup(game, script);
    setup.settings.hook_ops = 10_000;
    let mut world = World::new(setup).unwrap();
    assert_eq!(world.script().unwrap().check().unwrap(), []);
    world.tick(&[Input::join(ADA)]);
    assert_eq!(printed(&world), ["pay: no refunds", "7"]);
    world.tick(&[9, 10].map(|key| Input::command(ADA, Command::Action(key))));
    assert!(
        failures(&world)[0].contains("stopped after 10000") && world.resource() == Some(&16_i64)
    );
    let events =
        world.tick(&[Input::command(ADA, Command::Chat(mordant_sim::Channel::ALL, "x".into()))]);
    let error = events
        .iter()
        .find_map(|it| if let Event::ScriptFailed(it) = it { Some(it) } else { None })
        .unwrap();
    assert_eq!(
        (error.line, &*error.message),
        (5, r#"pay: argument 1: invalid type: string "x", expected i64"#)
    );
}

#[test]
fn commands_and_events_are_typed_and_a_malformed_one_is_refused() {
    #[derive(Serialize, Deserialize)]
    struct Throw {
        at: Pos,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Landed(PlayerId, Pos);
    let game = Game::new("typed", 1).event::<Landed>("landed").command(
        "throw",
        |cx, player, Throw { at }| {
            cx.send(Audience::All, &Landed(player, at))?;
            if at.x > 9 { Err("too far")? } else { Ok(()) }
        },
    );
    let mut world = world(game.clone(), "");
    let throw = |x| game.encode(&Throw { at: Pos::new(x, 1) }).unwrap();
    let raw = |name: &str| Command::Message((name.into(), Value::Int(1)).into());
    world
        .tick(&[throw(3), throw(10), raw("throw"), raw("other")].map(|it| Input::command(ADA, it)));
    assert_eq!(Vec::from_iter(world.events_of::<Landed>()), [Landed(ADA, Pos::new(3, 1))]);
    let wrong = "throw: argument 2: invalid type: integer `1`, expected struct Throw";
    assert_eq!(
        failures(&world),
        ["throw: too far", wrong, r#"on_message: there is no command "other""#]
    );
    assert!(!world.events().iter().any(|it| matches!(it, Event::ScriptFailed(it) if !it.thrown)));
    assert_eq!(game.encode(&7_u8).unwrap_err().to_string(), "the game declares no command u8");
}

#[test]
fn a_mistake_in_a_game_is_named() {
    let (game, nothing) = (|| Game::new("mistakes", 1), |_: &mut Ctx| Ok(()));
    for (game, words) in [
        (game().component::<u8>("a").resource::<u16>("a"), "declared twice: a"),
        (game().component::<u8>("a").component::<u8>("b"), "declared twice: b"),
        (game().component::<u8>(""), "1 to 64 bytes"),
        (game().hook("on_strat", nothing), "there is no hook on_strat"),
        (game().hook("on_death", nothing), "those of on_death(unit, killer)"),
        (game().function("damage", 1, nothing), "scripts have a function damage"),
        (game().migration(1, "a", |it: u8| Some(it)), "not from an older version"),
    ] {
        let error = World::new(setup(game, "")).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
