//! Commands that come to nothing: their sender is told, and they cost the host and its file little.

use mordant_host::Recording;
use mordant_protocol::{TickRecord, ToHost, Version};
use mordant_sim::{Channel, Command, Direction, Input, Order, PlayerId, Pos, Tick, UnitId, Value};
use mordant_store::SimDisk;

use crate::rig::*;

/// The commands that five seconds of a flood leave in the file, and their bytes.
fn recorded(command: &Command) -> (usize, usize) {
    let disk = SimDisk::default();
    let mut rig = Rig::on(&disk, &config(&["game.script=none"]));
    let (mut raw, _other) = (rig.join_raw(2), rig.join_raw(2));
    for number in 1..=3200 {
        raw.say(&ToHost::Command { number, command: Some(command.clone()) });
        if number % 32 == 0 {
            rig.tick();
            raw.frames();
        }
    }
    assert!(raw.open);
    rig.host.finish().unwrap();
    let recording = Recording::on(&disk).unwrap();
    let inputs = recording.ticks_after(Tick(0)).flat_map(|record| record.unwrap().inputs);
    let commands: Vec<_> = inputs.filter(|it| matches!(it, Input::Command { .. })).collect();
    let mut bytes = Vec::new();
    TickRecord::write(&commands, None, &mut bytes);
    (commands.len(), bytes.len())
}

#[test]
fn what_the_host_can_tell_is_refused_is_not_recorded() {
    let long = "x".repeat(4000);
    for command in [
        Command::Chat(Channel::ALL, long.as_str().into()),
        Command::Chat(Channel::ALL, " ".into()),
        Command::Message(Box::new((long.clone(), Value::from(1_u8)))),
        Command::Choose(long.as_str().into(), None),
        Command::Action(1),
        Command::order((1..4000).map(UnitId), Order::Stop, false),
        Command::order((5..2000).map(|id| UnitId(2 * id)), Order::Stop, false),
    ] {
        assert_eq!(recorded(&command).0, 0, "{command:?}");
    }
    let allowed = 6 + 5000 / config(&[]).rules.chat_wait_ms as usize;
    assert!((6..=allowed).contains(&recorded(&Command::Chat(Channel::ALL, "hello".into())).0));
}

#[test]
fn what_only_the_world_can_tell_is_cut_off_once_it_has_wasted_its_allowance() {
    let (_, bytes) = recorded(&Command::Set(Box::new(("x".repeat(4000), String::new()))));
    assert!(bytes < 150_000, "{bytes} of 12.8 MB");
    let (count, _) = recorded(&Command::order([UnitId(2)], Order::Move(Pos::new(9, 9)), false));
    assert!(count < 2000, "{count} of 3200");
}

#[test]
fn an_order_that_names_the_dead_moves_the_living_and_a_flood_of_those_is_not_read() {
    let mut rig = Rig::new(&["unit.step_ms=50"]);
    let mut raw = rig.join_raw(2);
    let order = Command::order((1..=4096).map(UnitId), Order::Move(Pos::new(9, 5)), false);
    for number in 1..=1000 {
        raw.say(&ToHost::Command { number, command: Some(order.clone()) });
        if number % 25 == 0 {
            rig.tick();
        }
    }
    assert_eq!(rig.host.world().first_unit(PlayerId(1)).unwrap().pos(), Pos::new(9, 5));
    assert!(rig.host.counts().refused_commands > 950);
    assert!(
        raw.frames().iter().any(|frame| frame.ends_with(&[0x14, 0xE8, 0x07])),
        "all are answered"
    );
}

#[test]
fn a_key_that_is_held_down_is_never_cut_off() {
    let mut rig = Rig::new(&[]);
    rig.join(Version::Two);
    for _ in 0..2400 {
        (0..3).for_each(|_| assert!(rig.client(0).command(Command::Attack)));
        rig.tick();
    }
    assert_eq!(rig.host.counts().refused_commands, 0);
}

#[test]
fn a_refused_line_and_a_command_past_the_limit_tell_their_sender() {
    let script = r#"fn can_chat(p, channel, text) { text != "rude" }"#;
    let mut rig = Rig::scripted(script, &["limits.commands_per_tick=8"]);
    (0..2).for_each(|_| _ = rig.join(Version::Two));
    let chat = |text: &str| Command::Chat(Channel::ALL, text.into());
    for (commands, expected) in [
        (vec![chat("rude")], "does not allow it"),
        (vec![chat(&"x".repeat(501))], "too long"),
        (vec![chat("hi"); 6], "too fast"),
        (vec![chat("hi"); 8], "too fast"),
        (vec![Command::Turn(Direction::East); 9], "too many commands"),
    ] {
        rig.wait_ms(6000);
        commands.into_iter().for_each(|command| assert!(rig.client(0).command(command)));
        rig.tick();
        let told = notices(rig.client(0));
        assert!(matches!(&told[..], [only] if only.contains(expected)), "{told:?}");
    }
    assert!(notices(rig.client(1)).is_empty());
}

#[test]
fn large_messages_that_no_hook_takes_are_soon_not_even_read() {
    let mut rig = Rig::new(&["game.script=none"]);
    let mut raw = rig.join_raw(2);
    let data: Value = (0..1000).map(|_| Value::from("x")).collect();
    let message = Command::Message(Box::new(("m".into(), data)));
    let mut number = 0;
    let allocations = [(); 3].map(|()| {
        for _ in 0..8 {
            number += 1;
            raw.say(&ToHost::Command { number, command: Some(message.clone()) });
        }
        allocation_counter::measure(|| rig.tick()).bytes_total
    });
    assert!(allocations[0] > 18_000 && allocations[2] < 3000, "{allocations:?}");
}
