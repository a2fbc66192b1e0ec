//! Worlds that have rules 1, and what an upgrade keeps of them.

use mordant_sim::*;

use crate::picture::*;

/// A world that holds nothing that rules 2 adds is one of rules 1, but for its first and last bytes.
fn under_rules_1(source: &str, settings: &[(&str, &str)]) -> World {
    let mut setup = setup(settings);
    setup.script = Some(Script::new(source).unwrap());
    let mut bytes = World::new(setup).unwrap().snapshot().encode();
    bytes[0] = 1;
    World::restore(&Snapshot::decode(&bytes).unwrap()).unwrap()
}

fn upgrade(script: Option<&str>) -> Input {
    Input::Upgrade { rules: RULES_VERSION, script: script.map(|it| Script::new(it).unwrap()) }
}

fn named(id: u64, name: &str) -> Input {
    let mut join = Join::new(PlayerId(id));
    (join.name, join.tenure) = (name.into(), Tenure::Lasting);
    join.into()
}

fn printed(events: &[Event]) -> Vec<String> {
    let text = |event: &Event| {
        if let Event::Printed { text, .. } = event { Some(text.to_string()) } else { None }
    };
    events.iter().filter_map(text).collect()
}

#[test]
fn it_keeps_orders_timers_and_the_deaths_that_were_put_off() {
    let mut world = under_rules_1(
        r#"fn on_start() { send_unit(spawn_unit(0, 0), 3, 0); set_timer(500, "t"); }
           fn on_tick(t) { if t == 1 { for n in 0..4 { damage(spawn_unit(9, 9), 999, 1); } } }
           fn on_death(unit, by) { for n in 0..900 { n; } print(`${unit} by ${by}`); }
           fn on_timer(name, data) { print(name); }"#,
        &[("script.tick_ops", "4000"), ("script.hook_ops", "4000")],
    );
    let mut lines = printed(world.tick(&[]));
    assert_eq!((lines.len(), world.rules_version()), (2, 1));
    lines.extend(printed(world.tick(&[upgrade(None)])));
    assert_eq!((world.rules_version(), world.snapshot().rules_version()), (2, 2));
    world.audit().unwrap();
    lines.extend(printed(&idle(&mut world, 30)));
    assert_eq!(lines, ["2 by 1", "3 by 1", "4 by 1", "5 by 1", "t"]);
    assert_eq!(world.units().iter().map(Unit::pos).collect::<Vec<_>>(), [Pos::new(3, 0)]);
}

#[test]
fn it_is_all_or_nothing_comes_first_and_never_goes_back() {
    let mut world = under_rules_1("", &[]);
    world.tick(&[named(1, "Ada")]);
    let mut untouched = world.clone();
    let failing = upgrade(Some(r#"fn on_reload() { set_world_data("a", 1); throw 1; }"#));
    assert_eq!(
        refusals(world.tick(&[failing, upgrade(None)])),
        [Refusal::BadScript, Refusal::BadValue]
    );
    untouched.tick(&[]);
    assert_eq!((world.rules_version(), world.hash()), (1, untouched.hash()));

    assert_eq!(printed(world.tick(&[upgrade(Some("fn on_reload() { print(1); }"))])), ["1"]);
    for rules in [0, 1, RULES_VERSION, RULES_VERSION + 1] {
        assert_eq!(
            refusals(world.tick(&[Input::Upgrade { rules, script: None }])),
            [Refusal::BadValue]
        );
    }
}

#[test]
fn between_ticks_it_gives_the_same_world() {
    let mut world = under_rules_1(r#"fn on_start() { set_world_data("a", [1, #{ b: 2 }]); }"#, &[]);
    world.tick(&[named(1, "Ada")]);
    let mut twin = world.clone();
    twin.upgrade().unwrap();
    twin.audit().unwrap();
    twin.tick(&[]);
    world.tick(&[upgrade(None)]);
    assert_eq!(world.hash(), twin.hash());
}

const SAME: [(&str, &str); 9] = [
    ("Vi\u{1ec7}t", "VI\u{1ec6}T"),
    ("Νίκος", "ΝΊΚΟΣ"),
    ("Zo\u{e9}", "Zoe\u{301}"),
    ("Ada", "Ada\u{3164}"),
    ("Bo", "Bo\u{34f}"),
    ("Cy", "Cy\u{e0020}"),
    ("Di", "Ｄｉ"),
    ("Straße", "STRASSE"),
    ("Ed", "Ed\u{2800}"),
];

#[test]
fn a_new_name_that_reads_like_another_or_like_none_is_refused() {
    for (first, second) in SAME {
        let mut world = World::new(Setup::default()).unwrap();
        assert_eq!(
            refusals(world.tick(&[named(1, first), named(2, second)])),
            [Refusal::NameTaken],
            "{first}"
        );
        assert_eq!(world.player_named(second).unwrap().id, PlayerId(1));
    }
    let mut world = World::new(Setup::default()).unwrap();
    let bad = ["\u{3164}", "\u{2800}", "Player 1\u{3164}", "＃７"].map(|name| named(1, name));
    assert_eq!(refusals(world.tick(&bad)), [Refusal::BadName; 4]);
    assert_eq!(
        refusals(world.tick(&[named(1, "Zoe"), named(2, "Zoé"), named(3, "👩‍🚀"), named(4, "民")])),
        []
    );
}

#[test]
fn stored_names_that_now_read_the_same_or_as_nothing_keep_their_players() {
    let mut world = under_rules_1("", &[]);
    let names: Vec<_> =
        SAME.iter().flat_map(|(a, b)| [*a, *b]).chain(["\u{3164}", "\u{3164}\u{3164}"]).collect();
    let joins: Vec<_> = (1..).zip(&names).map(|(id, name)| named(id, name)).collect();
    assert_eq!(refusals(world.tick(&joins)), []);
    world.tick(&[upgrade(None), Input::Leave(PlayerId(2)), Input::Return(PlayerId(2))]);
    world.audit().unwrap();
    for (id, name) in (1..).zip(names) {
        assert_eq!(world.player_named(name).map(|it| (it.id.0, &*it.name)), Some((id, name)));
    }
    assert_eq!(world.player_named("ｄｉ").unwrap().id, PlayerId(13));
    assert!(world.player_named("").is_none());
}

#[test]
fn a_world_that_takes_over_players_takes_the_worlds_data_and_the_rest_is_listed() {
    let mut old = under_rules_1(
        r#"fn on_start() { set_world_data("bank", 95); set_timer(9999, "t"); spawn_unit(1, 1); spawn_unit(1, 1); mark_tile(1, 1, 1); set_tile_dye(2, 2, 5); }"#,
        &[],
    );
    old.tick(&[named(1, "Ada"), Input::join(PlayerId(2))]);
    let left = [
        "1 guest",
        "2 units with no player",
        "1 tile changed by play",
        "1 value of tile data",
        "1 timer",
    ];
    assert_eq!(old.snapshot().left_behind(), left);
    let mut setup = Setup::default();
    setup.players_from = Some(old.snapshot());
    let new = World::new(setup).unwrap();
    assert_eq!(new.world_data().collect::<Vec<_>>(), [("bank", &Value::Int(95))]);
    assert_eq!((new.rules_version(), new.snapshot().left_behind().len()), (RULES_VERSION, 0));
}
