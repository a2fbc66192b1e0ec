//! Chaos, on systems with planted faults.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use mordant_sim::game::{Ctx, Game, Phase, Result, SentTo};
use mordant_sim::{PlayerId, UnitId};
use mordant_testkit::chaos::{Options, run};

fn steps(cx: &mut Ctx) -> Result {
    cx.update_all(|_, it: &mut u32| *it += 1)
}

fn after(cx: &mut Ctx) -> Result {
    let luck = cx.random(100);
    cx.update_resource(|it: &mut u64| *it ^= luck)
}

fn reads_a_clock(cx: &mut Ctx) -> Result {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap();
    cx.update_resource(|it: &mut u64| *it = now.as_micros() as u64)
}

fn keeps_a_static(cx: &mut Ctx) -> Result {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    cx.update_resource(|it: &mut u64| *it = CALLS.fetch_add(1, Ordering::Relaxed))
}

fn walks_a_hash_map(cx: &mut Ctx) -> Result {
    let units: HashSet<UnitId> = cx.query::<u32>().map(|it| it.0).collect();
    units.into_iter().try_for_each(|unit| {
        let luck = cx.random(100) as u32;
        cx.set(unit, luck)
    })
}

/// Each fault is between two sound systems, which must not be blamed.
fn report(name: &'static str, plant: impl FnOnce(Game) -> Game) -> String {
    let equip = |cx: &mut Ctx, player: PlayerId| {
        let units = cx.player(player)?.units().to_vec();
        units.into_iter().try_for_each(|unit| cx.set(unit, 0_u32).and(cx.set(unit, 0_u8)))
    };
    let pocket = |cx: &mut Ctx, player, coins: u8| {
        let unit = *cx.player(player)?.units().first().ok_or("no unit")?;
        cx.set(unit, coins)
    };
    let game = Game::new(name, 1)
        .sent_component::<u32>("age", SentTo::Viewers)
        .sent_component::<u8>("coins", SentTo::Owner)
        .resource::<u64>("luck")
        .command("pocket", pocket)
        .hook("on_player_joined", equip)
        .system(Phase::BeforeOrders, steps);
    let mut config = crate::rig::config(&["world.width=16", "world.height=16"]);
    config.game = Some(plant(game).system(Phase::Last, after));
    let (command, complain) = (String::new(), |it| panic!("{it}"));
    let options =
        Options { config, runs: 1, seconds: 10, jobs: 1, plants_fault: false, command, complain };
    run(&options, &indicatif::ProgressBar::hidden()).unwrap().to_string()
}

#[test]
fn chaos_passes_a_pure_game_and_names_an_impure_system() {
    // A failure leaves its file in the current folder, which no other test here uses.
    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&folder).unwrap();
    let pure = report("pure", |game| game);
    assert!(pure.contains("1 runs, 0 failures"), "{pure}");
    for (system, found) in [
        ("reads_a_clock", report("clock", |it| it.system(Phase::AfterOrders, reads_a_clock))),
        ("keeps_a_static", report("static", |it| it.system(Phase::AfterOrders, keeps_a_static))),
        ("walks_a_hash_map", report("map", |it| it.system(Phase::AfterOrders, walks_a_hash_map))),
    ] {
        assert!(found.contains(&format!("; `{system}` gave two results")), "{found}");
    }
}
