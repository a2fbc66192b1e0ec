//! Components and resources.
#![expect(clippy::disallowed_types, reason = "a user's state may hold them")]

use std::collections::{BTreeMap, HashMap, HashSet};

use mordant_sim::game::{Ctx, Game, Phase, Result, SentTo};
use mordant_sim::{Command, Event, Input, Mode, Pos, Stage, UnitId, Value, World};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{ADA, ADAS, failures, setup, through_bytes, world};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Heat(u32);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Wind {
    gusts: Vec<Pos>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Mood {
    Calm,
    Hunting(UnitId),
    Fleeing(Pos, u8),
    Guarding { post: Pos },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Marker;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Everything {
    by_name: HashMap<String, i8>,
    by_place: HashMap<Pos, Option<Marker>>,
    seen: HashSet<u64>,
    empty: BTreeMap<u8, u8>,
    moods: Vec<Mood>,
    extremes: (u64, i64, u128, char, bool, ()),
    #[serde(default, skip_serializing_if = "Option::is_none")]
    skipped: Option<u8>,
}

fn everything() -> Everything {
    let post = Pos::new(1, 2);
    Everything {
        by_name: (0..40).map(|it| (it.to_string(), it)).collect(),
        by_place: (0..40).map(|it| (Pos::new(it, 1), (it % 2 == 0).then_some(Marker))).collect(),
        seen: (0..40).collect(),
        empty: BTreeMap::new(),
        moods: vec![
            Mood::Calm,
            Mood::Hunting(ADAS),
            Mood::Fleeing(post, 3),
            Mood::Guarding { post },
        ],
        extremes: (u64::MAX, i64::MIN, u128::MAX, 'é', true, ()),
        skipped: None,
    }
}

#[test]
fn any_serde_type_comes_back_and_no_maps_order_reaches_the_hash_or_the_bytes() {
    let game = Game::new("everything", 1).component::<Everything>("all");
    let game = game.system(Phase::Last, |cx| cx.set(ADAS, everything()));
    let [a, b] = [(); 2].map(|()| world(game.clone(), ""));
    assert_eq!((a.hash(), a.snapshot().encode()), (b.hash(), b.snapshot().encode()));
    let restored = through_bytes(&a);
    assert_eq!((restored.hash(), restored.component(ADAS)), (a.hash(), Some(&everything())));
}

#[test]
fn each_part_of_a_value_reaches_the_hash() {
    let edits: [fn(&mut Everything); 9] = [
        |_| {},
        |it| _ = it.by_name.insert("7".into(), 8),
        |it| it.by_name.extend([("7".into(), 8), ("8".into(), 7)]),
        |it| _ = it.by_place.insert(Pos::new(1, 1), Some(Marker)),
        |it| _ = it.seen.remove(&0),
        |it| it.moods.swap(0, 1),
        |it| it.moods[2] = Mood::Fleeing(Pos::new(2, 1), 3),
        |it| it.extremes.2 -= 1,
        |it| it.skipped = Some(0),
    ];
    let hashes = edits.map(|edit| {
        let game =
            Game::new("parts", 1).component::<Everything>("all").system(Phase::Last, move |cx| {
                cx.set(ADAS, everything())?;
                cx.update_all(|_, it| edit(it))
            });
        world(game, "").hash()
    });
    assert_eq!(HashSet::from(hashes).len(), edits.len());
}

#[test]
fn an_item_that_repeats_what_is_before_it_hides_nothing_from_the_hash() {
    fn differ<T: mordant_sim::game::State>(a: T, b: T) -> bool {
        let [a, b] = [a, b].map(|value| {
            let game = Game::new("repeats", 1).component::<T>("it");
            world(game.system(Phase::Last, move |cx| cx.set(ADAS, value.clone())), "").hash()
        });
        a != b
    }
    type Named = std::result::Result<String, String>;
    assert!(differ((1, 2, Pos::new(1, 2)), (3, 4, Pos::new(3, 4))));
    assert!(differ((3, vec![3]), (4, vec![4])));
    assert!(differ(vec![vec![], vec![1]], vec![vec![1]]));
    assert!(differ(vec![HashSet::<u8>::new()], vec![]));
    assert!(differ(Named::Ok("Ok".into()), Named::Err("Err".into())));
    assert!(!differ((3, vec![3]), (3, vec![3])));
}

#[test]
fn a_float_is_refused_by_name() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Flight {
        speed: Option<Speed>,
    }
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Speed {
        x: f32,
    }
    fn launch(cx: &mut Ctx) -> Result {
        cx.set(ADAS, Flight { speed: None })?;
        cx.update_all(|_, it: &mut Flight| it.speed = Some(Speed::default()))
    }
    let world =
        world(Game::new("float", 1).component::<Flight>("flight").system(Phase::Last, launch), "");
    let why = "a float differs between machines: use an integer or the crate `fixed`, in the field";
    assert_eq!(failures(&world), [format!("launch: the component flight: {why} speed.x")]);
    assert!(world.component::<Flight>(ADAS).is_none());
    let refusal = World::new(setup(Game::new("float", 2).resource::<Speed>("speed"), ""));
    assert_eq!(refusal.unwrap_err().to_string(), format!("the resource speed: {why} x"));
}

#[test]
fn a_value_that_is_too_large_to_send_or_would_not_come_back_is_refused() {
    let game = Game::new("limits", 1)
        .sent_component::<Vec<u8>>("bag", SentTo::Owner)
        .component::<Option<Option<u8>>>("maybe")
        .system(Phase::Last, |cx| cx.set(ADAS, vec![0_u8; 499]))
        .system(Phase::Last, |cx| cx.set(ADAS, vec![0_u8; 500]))
        .system(Phase::Last, |cx| cx.set(ADAS, Some(None::<u8>)));
    let world = world(game, "");
    let [large, lost] = &failures(&world)[..] else { panic!("{:?}", failures(&world)) };
    assert!(large.contains("bag: it may have 4000 bytes") && lost.contains("maybe: Some(None)"));
    assert_eq!(world.component::<Vec<u8>>(ADAS).unwrap().len(), 499);
}

fn weather(name: &'static str) -> Game {
    fn plant(cx: &mut Ctx) -> Result {
        let units = (0..700).map(|_| cx.spawn_unit(Pos::new(1, 1), |it| it.solid = false));
        let units = units.collect::<Result<Vec<_>>>()?;
        units.into_iter().rev().try_for_each(|unit| cx.set(unit, Heat(0)))
    }
    Game::new(name, 1).component::<Heat>("heat").resource::<Wind>("wind").hook("on_start", plant)
}

/// Changes a little of everything, by chance.
fn churn(cx: &mut Ctx) -> Result {
    cx.update_all(|unit, it: &mut Heat| it.0 += unit.0 as u32 % 3)?;
    for (unit, Heat(heat)) in cx.query() {
        match cx.random(40) {
            0 => cx.remove_unit(unit)?,
            1 => _ = cx.remove::<Heat>(unit),
            2 => cx.set(unit, Heat(heat * 2))?,
            _ => {}
        }
    }
    cx.update_resource(|it: &mut Wind| it.gusts.push(Pos::new(3, 4)))
}

#[test]
fn a_system_that_fails_is_undone_whole_and_reports_its_line() {
    fn doomed(cx: &mut Ctx) -> Result {
        churn(cx)?;
        cx.print("so far");
        cx.damage(UnitId(9999), 1).map(drop)
    }
    let failed = world(weather("undo").system(Phase::Last, doomed), "");
    assert_eq!(failed.snapshot().first_difference(&world(weather("undo"), "").snapshot()), None);
    failed.audit().unwrap();
    let [.., Event::Printed { undone: true, .. }, Event::ScriptFailed(error)] = failed.events()
    else {
        panic!("{:?}", failed.events())
    };
    let line = include_str!("state.rs").lines().nth(error.line as usize - 1).unwrap();
    assert_eq!((&*error.file, line.trim()), (file!(), "cx.damage(UnitId(9999), 1).map(drop)"));
    assert_eq!(failures(&failed), ["doomed: there is no unit 9999"]);
}

#[test]
fn a_clone_a_restored_world_and_the_original_stay_equal_and_queries_go_by_id() {
    let mut original = world(weather("twins").system(Phase::AfterOrders, churn), "");
    let mut clone = original.clone();
    for _ in 0..30 {
        let (mut restored, before) = (through_bytes(&original), original.snapshot());
        let bytes = before.encode();
        clone.clone_from(&original);
        [&mut original, &mut clone, &mut restored].into_iter().for_each(|it| _ = it.tick(&[]));
        assert_eq!([clone.hash(), restored.hash()], [original.hash(); 2]);
        assert!(before.encode() == bytes && original.query::<Heat>().is_sorted_by_key(|it| it.0));
    }
    assert!((50..400).contains(&original.query::<Heat>().count()));
    assert_eq!(original.resource::<Wind>().unwrap().gusts.len(), 31);
}

#[test]
fn a_dump_a_difference_and_a_trace_name_the_field() {
    let game = weather("fields").hook("on_action", |cx: &mut Ctx, _: u64, key: u16| {
        cx.update_resource(|it: &mut Wind| it.gusts = vec![Pos::new(1, key.min(2))])?;
        cx.set(UnitId(5), Heat(key.max(2).into()))
    });
    let [a, b, c] = [1, 2, 3].map(|key| {
        let mut world = world(game.clone(), "");
        world.trace(true);
        world.tick(&[Input::command(ADA, Command::Action(key))]);
        world
    });
    let difference =
        |a: &World, b| a.snapshot().first_difference(&World::snapshot(b)).unwrap().to_string();
    assert_eq!(difference(&a, &b), "the resource wind, field gusts.0.y: 1 against 2");
    assert_eq!(difference(&b, &c), "the component heat of unit 5: 2 against 3");
    let dump = &json!(c.snapshot())["game"];
    assert_eq!(dump["resources"], json!({"wind": {"gusts": [{"x": 1, "y": 2}]}}));
    assert_eq!((&dump["name"], &dump["components"]["heat"]["5"]), (&json!("fields"), &json!(3)));
    let [Event::Traced(wind), Event::Traced(trace)] = c.events() else {
        panic!("{:?}", c.events())
    };
    assert_eq!((wind.unit, &*wind.change), (None, r#""wind"["gusts"][0] null -> {"x":1,"y":2}"#));
    assert!(trace.to_string().starts_with(&format!("\"heat\" 0 -> 3, by set() at {}:", file!())));
}

#[test]
fn a_bare_world_goes_round_its_match_and_keeps_what_the_lobby_set() {
    let game = Game::new("round", 1)
        .component::<Heat>("heat")
        .resource::<u32>("stake")
        .hook("on_lobby_joined", |cx: &mut Ctx, _: u64| cx.update_resource(|it: &mut u32| *it += 5))
        .system(Phase::Last, |cx| {
            let unit = cx.player(ADA)?.units()[0];
            cx.set(unit, Heat(*cx.resource()))?;
            cx.call("end_match", ADA)
        });
    let mut setup = setup(game, "");
    (setup.settings.mode, setup.settings.min_players, setup.settings.result_ms) =
        (Mode::Match, 1, 200);
    let mut world = World::new(setup).unwrap();
    world.tick(&[Input::join(ADA)]);
    for _ in 0..2 {
        assert_eq!((world.stage(), world.query::<Heat>().count()), (Stage::Lobby, 0));
        world.tick(&[Input::command(ADA, Command::Ready(true))]);
        assert_eq!((world.stage(), world.query().next().unwrap().1), (Stage::Ended, &Heat(5)));
        while !world.is_due_for_rebuild() {
            world.tick(&[]);
        }
        world.tick(&[Input::Rebuild]);
        world.audit().unwrap();
    }
}

#[test]
fn a_value_of_the_wrong_shape_is_an_error() {
    assert!(Value::Int(-1).read::<u8>().is_err() && Value::Int(9).read::<Mood>().is_err());
    assert_eq!(
        Value::of(&Marker).unwrap().read::<Wind>().unwrap_err().to_string(),
        "missing field `gusts`"
    );
    assert_eq!(Value::Int(0).read(), Ok(Mood::Calm));
}
