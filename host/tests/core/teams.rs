//! The view that a team shares.

use mordant_sim::Input;

use crate::rig::*;

#[test]
fn every_view_is_the_truth_while_teams_form_and_part() {
    let script = "
        fn on_player_joined(p) { set_team(p, random(3)); }
        fn on_tick(tick) {
            for p in players() {
                if random(40) == 0 { set_team(p, random(4)); }
                if random(60) == 0 { spawn_unit(random(150), random(90), #{ owner: p, solid: random(2) == 0 }); }
            }
            set_tile_dye(random(150), random(90), 1 + random(9));
        }";
    let size = ["world.width=150", "world.height=90", "world.spawn=anywhere"];
    let mut rig =
        Rig::scripted(script, &[&size[..], &["unit.step_ms=40", "player.grace_ms=0"]].concat());
    for (seed, range) in (1..).zip(["5", "all", "2", "12"]) {
        rig.host.submit(Input::Set { key: "world.view_range".into(), value: range.into() });
        churn(&mut rig, seed, 100);
        assert_eq!(rig.host.world().settings().get("world.view_range").unwrap(), range);
        assert!(rig.host.world().team(1).count() > 1);
    }
    assert_eq!(rig.host.counts().script_errors, 0);
}
