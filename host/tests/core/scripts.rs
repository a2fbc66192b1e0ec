//! What a script does, as clients of both versions hear of it.

use mordant_client::{Ending, Status};
use mordant_protocol::Version;
use mordant_sim::{Channel, Command, Message, PanelKind, Script, Value};

use crate::rig::*;

fn scripted(source: &str, settings: &[&str]) -> Rig {
    let config = config(settings);
    Rig::around(
        config.new_world_with(Some(Script::new(source).unwrap()), 1).unwrap(),
        &config,
        None,
    )
}

/// Units change size class, solidity, owner's list and place, and tiles and panels change too.
#[test]
fn views_stay_true_whatever_a_script_does() {
    let source = r#"
        fn on_tick(tick) {
            let all = units();
            if all.len() == 0 { return; }
            for n in 0..6 {
                let unit = all[random(all.len())];
                if !unit_exists(unit) { continue; }
                let x = random(world_width());
                let y = random(world_height());
                let element = #{ type: "banner", text: random(3) };
                let name = `${random(3)}`;
                switch random(17) {
                    11 => if random(2) == 0 { show_all(name, element) } else { hide_all(name) },
                    12 | 13 if owner_of(unit) != () => show(owner_of(unit), name, element),
                    14 if owner_of(unit) != () => hide(owner_of(unit), name),
                    15 => set_unit_label(unit, ["", "!", tick][random(3)]),
                    0 => spawn_unit(x, y, #{ owner: owner_of(unit), solid: random(3) > 0, size: 1 + random(4) / 3 }),
                    1 => spawn_unit(x_of(unit), y_of(unit), #{ solid: false }),
                    2 | 3 => remove_unit(unit),
                    4 => teleport(unit, x, y),
                    5 => set_solid(unit, !is_solid(unit)),
                    6 => [set_colour(unit, random(99)), damage(unit, 30)],
                    7 => [turn_unit(unit, random(4)), shove_unit(unit, random(4))],
                    8 => for i in 0..random(30) { set_tile_dye(random(world_width()), y, 1 + random(9)) },
                    9 => set_blocked(x, y, random(4) == 0),
                    10 => show_scores("s", if random(4) > 0 { [tick] } else { [] }),
                    _ => if owner_of(unit) != () { show_status(owner_of(unit), [tick]) },
                }
            }
        }
        fn on_player_moved(player, x, y) { if random(9) == 0 { teleport(unit_of(player), x, y_of(unit_of(player)) / 2); } }"#;
    for (seed, range) in (1..).zip(["0", "2", "5", "5", "12", "all"]) {
        let range = format!("world.view_range={range}");
        let mut rig = scripted(
            source,
            &[
                "world.width=90",
                "world.height=30",
                "world.spawn=anywhere",
                "unit.step_ms=40",
                &range,
            ],
        );
        churn(&mut rig, seed, 600);
        assert_eq!(rig.host.counts().script_errors, 0);
    }
}

#[test]
fn version_1_is_corrected_after_a_teleport_or_a_respawn_and_never_told_of_itself() {
    let mut rig = scripted(
        "fn on_interact(unit, x, y) { teleport(unit, 20, 20); }
         fn on_chat(player, channel, text) { remove_unit(unit_of(player)); spawn_unit(21, 20, #{ owner: player }); }
         fn on_player_moved(player, x, y) { teleport(unit_of(player), x, y + 1); }",
        &[],
    );
    let mut raw = rig.join_raw(1);
    raw.frames();
    for (message, x) in [(&[0x04][..], 20), (b"\x50\x00\x00\x02hi", 21), (&[0x01, 2, 2], 21)] {
        raw.send(message);
        rig.tick();
        assert_eq!(raw.frames(), [[0x11, 0, x, 0, 20, 2]]);
    }
}

fn heard(rig: &mut Rig, guest: usize) -> Vec<String> {
    let describe = |message| match message {
        Message::Notice(text) => text.to_string(),
        Message::Chat { from, name, text, .. } => format!("{from} {name}: {text}"),
        other => format!("{other:?}"),
    };
    std::iter::from_fn(|| rig.client(guest).poll_message()).map(describe).collect()
}

#[test]
fn chat_and_notices_reach_those_in_view_or_everyone() {
    let mut rig = scripted(
        r#"fn on_player_joined(player) { teleport(unit_of(player), [0, 5, 10, 11][player - 1], 0); }
           fn on_message(player, name, data) { notify_near(16, 0, name); send_message(player, name, data); }"#,
        &[],
    );
    let old = rig.join(Version::One);
    let [speaker, near, far] = ["Ada", "", ""].map(|name| rig.add(Version::Two, name));
    rig.tick();
    rig.client(old).command(Command::Chat(Channel::NEAR, "from of old".into()));
    rig.tick();
    rig.client(speaker).command(Command::Chat(Channel::NEAR, "psst".into()));
    rig.client(speaker).command(Command::Chat(Channel::ALL, "hey".into()));
    rig.client(speaker).command(Command::Message(("m".into(), Value::Int(1)).into()));
    assert!(!rig.client(speaker).command(Command::Chat(Channel::ALL, "x".repeat(5000).into())));
    rig.tick();
    let echo = r#"Data { name: "m", value: Int(1) }"#;
    assert_eq!(heard(&mut rig, speaker), ["1 : from of old", "2 Ada: psst", "2 Ada: hey", echo]);
    assert_eq!(heard(&mut rig, near), ["2 Ada: psst", "2 Ada: hey"]);
    assert_eq!(heard(&mut rig, far), ["2 Ada: hey", "m"]);
    assert!(heard(&mut rig, old).is_empty());
}

#[test]
fn a_shop_needs_no_client_of_its_own() {
    let mut rig = scripted(
        r#"fn on_start() { show_scores("Top", ["nobody"]); }
           fn on_interact(unit, x, y) { show_menu(owner_of(unit), "shop", "Shop", ["stay", "go"]); }
           fn on_menu(player, menu, choice) { if choice == 1 { kick(player, "so long"); } }"#,
        &[],
    );
    rig.wait_ms(500);
    let guest = rig.join(Version::Two);
    assert_eq!(&*rig.client(guest).view().panel(PanelKind::Scores).unwrap().title, "Top");
    for row in [0, 1] {
        assert!(rig.client(guest).view().panel(PanelKind::Menu).is_none());
        rig.client(guest).command(Command::Interact);
        rig.tick();
        let menu = rig.client(guest).view().panel(PanelKind::Menu).unwrap().clone();
        rig.client(guest).command(Command::Choose((*menu.name).into(), Some(row)));
        rig.tick();
    }
    assert_eq!(*rig.client(guest).status(), Status::Ended(Ending::Kicked("so long".into())));
    assert_eq!((rig.host.counts().clients, rig.host.world().players().len()), (0, 0));
}

#[test]
fn a_screen_comes_back_with_the_time_that_is_left_and_its_controls_reach_the_script() {
    let mut rig = scripted(
        r#"fn on_start() { show_all("clock", #{ type: "countdown", ms: 9000 }); }
           fn on_player_joined(p) { show(p, "go", #{ type: "button", label: "Go" }); }
           fn on_button(p, name) { show(p, "who", #{ type: "prompt", text: "Who?" }); }
           fn on_answer(p, name, text) { cue_all(#{ unit: unit_of(p), say: text }); }
           fn on_click(p, x, y, unit) { notify(p, x + y); }"#,
        &[],
    );
    let guest = rig.join(Version::Two);
    rig.client(guest).command(Command::Press("go".into()));
    rig.wait_ms(2000);
    rig.unplug(guest);
    let mut hello = mordant_protocol::Hello::new(Version::Two, "");
    hello.token = rig.client(guest).token();
    let guest = rig.add_with(hello);
    rig.wait_ms(200);
    let shown: Vec<_> = rig.client(guest).view().elements().map(|it| it.1.clone()).collect();
    assert!(shown[1].is("button") && shown[2].is("prompt"));
    assert!((6500..7000).contains(&shown[0].number::<u32>("ms").unwrap()), "{shown:?}");

    rig.client(guest).command(Command::Answer(("who".into(), Some("Me".into())).into()));
    rig.client(guest).command(Command::Click(mordant_sim::Pos::new(3, 4), None));
    rig.tick();
    let said = rig.client(guest).poll_message();
    assert!(matches!(&said, Some(Message::Cue(it)) if it.text("say") == Some("Me")), "{said:?}");
    assert_eq!(notices(rig.client(guest)), ["7"]);
}

#[test]
fn a_crowd_waits_its_turn_when_joining_is_costly() {
    let mut rig = scripted(
        "fn on_player_joined(player) { for n in 0..20000 { n; } notify(player, player); }",
        &[],
    );
    (0..10).for_each(|_| _ = rig.add(Version::Two, ""));
    rig.tick();
    assert_eq!(*rig.client(8).status(), Status::Joining);
    rig.guests.remove(8);
    rig.wait_ms(250);
    rig.assert_views_are_true();
    assert_eq!((heard(&mut rig, 8), rig.host.world().players().len()), (vec!["10".to_owned()], 9));
}

#[test]
fn the_time_of_day_enters_at_the_start_and_then_once_a_minute() {
    let mut core = mordant_host::Core::new(
        config(&[]).new_world(1).unwrap(),
        Default::default(),
        Default::default(),
        true,
        [0; 32],
    );
    let mut inputs = Vec::new();
    for utc_s in 50..190 {
        core.set_time(utc_s);
        core.tick(0);
        inputs.extend(
            core.poll_commit().into_iter().flat_map(|it| it.first.ticks).flat_map(|it| it.inputs),
        );
    }
    assert_eq!(inputs, [50, 60, 120, 180].map(mordant_sim::Input::Time));
}
