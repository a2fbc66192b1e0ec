use mordant_protocol::Version;
use mordant_sim::{Command, Direction, Pos};
use mordant_testkit::Truth;

use crate::rig::*;

#[test]
fn every_view_is_the_truth_after_every_tick() {
    let mut seed = 0;
    for range in ["0", "1", "5", "9", "all"] {
        for units in ["unit.size=1", "unit.size=3", "unit.per_player=3", "unit.per_player=0"] {
            for spawn in ["anywhere", "map"] {
                let (range, spawn) =
                    (format!("world.view_range={range}"), format!("world.spawn={spawn}"));
                let size = ["world.width=70", "world.height=45", "world.shape=circle"];
                let mut rig =
                    Rig::new(&[&size[..], &["unit.step_ms=40", &range, &spawn, units]].concat());
                seed += 1;
                churn(&mut rig, seed, 150);
                assert!(rig.host.counts().moves > 100 || units.ends_with('0'), "{range} {units}");
            }
        }
    }
}

#[test]
fn a_watcher_among_600_players_is_told_of_all_in_range() {
    for version in [Version::One, Version::Two] {
        let mut rig = Rig::new(&["world.view_range=15", "world.spawn=100,100"]);
        let early = rig.join(version);
        let name = "a name as long as a name may be.";
        (0..599).for_each(|n| _ = rig.add(version, &format!("{n:03}{}", &name[3..])));
        rig.tick();
        let late = rig.join(version);
        let me = usize::from(version == Version::Two);
        assert_eq!(rig.client(early).view().units().len(), 600 + me);
        assert!(rig.client(late).view().units().len() > 255);
        rig.assert_views_are_true();
    }
}

#[test]
fn a_wide_view_gets_all_its_tiles_over_a_few_ticks() {
    let mut rig = Rig::new(&["world.view_range=all", "world.width=1024", "world.height=1024"]);
    let guest = rig.join(Version::Two);
    let bounds = rig.host.world().map().bounds();
    let missing = |rig: &mut Rig| {
        bounds.tiles().filter(|pos| rig.client(guest).view().tile(*pos).is_none()).count()
    };
    assert!(missing(&mut rig) > 0 && rig.client(guest).view().tile(Pos::new(5, 5)).is_some());
    rig.wait_ms(200);
    assert_eq!(missing(&mut rig), 0);
}

#[test]
fn a_client_gets_one_write_in_a_tick_that_concerns_it_and_none_in_another() {
    let mut rig = Rig::new(&[]);
    let guests = [Version::One, Version::One, Version::Two].map(|version| rig.add(version, ""));
    rig.tick();
    assert_eq!(rig.host.counts().writes, 3);
    rig.wait_ms(1000);
    assert_eq!(rig.host.counts().writes, 3);
    guests.iter().for_each(|guest| _ = rig.client(*guest).walk(Direction::West, 0));
    rig.tick();
    assert_eq!(rig.host.counts().writes, 6);
}

#[test]
fn the_audit_catches_a_stale_a_missing_and_an_extra_unit() {
    for version in [Version::One, Version::Two] {
        let mut rig = Rig::new(&[]);
        let (watcher, other) = (rig.join(version), rig.join(version));
        let deaf = rig.guests.remove(watcher);
        let verdict = |rig: &Rig| Truth::of(rig.host.world()).check(deaf.player, &deaf.client);
        assert_eq!(verdict(&rig), Ok(()));

        rig.client(other - 1).command(Command::Turn(Direction::East));
        rig.tick();
        assert!(verdict(&rig).unwrap_err().contains("facing: South"));
        rig.client(other - 1).command(Command::Turn(Direction::South));
        rig.join(version);
        assert!(verdict(&rig).unwrap_err().ends_with("holds None"));
        rig.guests.clear();
        rig.tick();
        assert!(verdict(&rig).unwrap_err().contains("not in its range"));
    }
}
