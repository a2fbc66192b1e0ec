//! Commands that wait in the world for a later tick.

use mordant_protocol::{Entry, Hello, Lockstep, ToClient, ToHost, Version};
use mordant_sim::{Command, Direction, PlayerId};

use crate::rig::*;

/// Each tick has time for a few of these.
const SLOW: &str =
    r#"fn on_action(p, key) { for i in 0..10000 { let x = i; } notify(p, "done"); }"#;

#[test]
fn a_command_is_acknowledged_when_it_runs_and_a_later_turn_at_once() {
    let mut rig = Rig::scripted(SLOW, &[]);
    let mut raw = rig.join_raw(2);
    raw.frames();
    for number in 1..=31 {
        let command = if number < 31 { Command::Action(1) } else { Command::Turn(Direction::East) };
        raw.say(&ToHost::Command { number, command: Some(command) });
    }
    let (mut done, mut answered, mut moves, mut ticks) = (0, 0, Vec::new(), 0);
    while answered < 31 {
        rig.tick();
        ticks += 1;
        for frame in raw.frames() {
            match ToClient::read(&frame).unwrap() {
                ToClient::Message(_) => done += 1,
                ToClient::Update { mut entries, .. } => {
                    for entry in std::iter::from_fn(|| Entry::read(&mut entries)) {
                        match entry {
                            Entry::Ack(number) => answered = number,
                            Entry::MovesAck(number) => moves.push((ticks, number)),
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
        assert!(answered.min(30) == done && ticks < 100, "{answered} answered, {done} done");
    }
    assert!(ticks > 1 && moves == [(1, 31)], "{ticks} {moves:?}");
}

#[test]
fn a_step_that_overtakes_waiting_commands_is_predicted_once() {
    for is_replica in [false, true] {
        let mut rig = Rig::scripted(SLOW, &["replicas.allow=anyone"]);
        let mut hello = Hello::new(Version::Two, "");
        hello.lockstep = is_replica.then(|| Lockstep::new("", true));
        rig.add_with(hello);
        rig.wait_ms(100);
        (0..30).for_each(|_| assert!(rig.client(0).command(Command::Action(1))));
        assert!(rig.client(0).walk(Direction::East, 0));
        rig.tick();
        assert!(rig.host.world().first_waiting_command(PlayerId(1)).is_some());
        rig.assert_views_are_true();
    }
}

#[test]
fn a_command_past_the_bound_is_refused_to_its_sender() {
    let mut rig = Rig::scripted(SLOW, &[]);
    rig.join(Version::Two);
    let mut sent = 0;
    let is_told = (0..30).any(|_| {
        sent += (0..32).filter(|_| rig.client(0).command(Command::Action(1))).count();
        rig.tick();
        notices(rig.client(0)).iter().any(|it| it.contains("are waiting"))
    });
    assert!(is_told && sent > 32, "{sent}");
}
