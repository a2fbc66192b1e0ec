//! Given the same arrivals, no byte and no hash depends on the threads, or on how their work is cut up.

use std::collections::BTreeMap;

use mordant_core::{Output, Peer};
use mordant_host::{Core, Door, Opening};
use mordant_protocol::{Arrival, CloseReason, ConnId, Hello, ToHost, Version};
use mordant_sim::{Command, Direction, Random, Script, WorldHash};

use crate::rig::{TICK_MS, config};

const GAME: &str = r#"
    fn on_action(player, key) {
        switch key {
            1 => add_score("gold", player, 1),
            2 => set_hidden(unit_of(player), random(2) == 0),
            _ => set_tile_kind(random(20), random(20), random(3)),
        }
    }
    fn on_scores_changed(board) { show_scores("Best", top_scores(board, 3).map(|it| [it.name, it.score])); }
"#;

/// Each connection's bytes, and each room's hash.
fn play(
    settings: &[&str],
    threads: usize,
    clients_per_job: usize,
) -> (BTreeMap<u64, Vec<u8>>, Vec<WorldHash>) {
    let mut config = config(
        &[
            &["world.width=40", "world.height=40", "world.spawn=anywhere", "unit.step_ms=50"],
            settings,
        ]
        .concat(),
    );
    (config.limits.threads, config.limits.clients_per_job) = (threads, clients_per_job);
    let world = config.new_world_with(Some(Script::new(GAME).unwrap()), 1).unwrap();
    let mut opening = Opening::default();
    opening.plan = config.plan(None).unwrap();
    let mut core = Core::new(world, opening, config.limits, false, [7; 32]);
    let door = core.open_door(Door::default());
    let (mut random, mut heard) = (Random::new(1), BTreeMap::<u64, Vec<u8>>::new());
    for tick in 0..120 {
        for conn in 0..=tick {
            let (now_ms, peer) = (tick * TICK_MS, Peer { door, conn: ConnId(conn) });
            let (way, is_old) = (Direction::ALL[random.below(4) as usize], conn % 3 == 0);
            let action = Command::Action(1 + random.below(3) as u8);
            let commands =
                [Command::Turn(way), Command::Step(way), action].into_iter().zip(3 * tick as u32..);
            let mut said = Vec::from_iter(
                commands.map(|(it, number)| ToHost::Command { number, command: Some(it) }),
            );
            said.truncate(random.below(4) as usize);
            if conn == tick {
                core.handle(now_ms, peer, Arrival::Opened(None));
                let mut hello = Hello::new(if is_old { Version::One } else { Version::Two }, "");
                hello.room = ["new", "any", "any", "any"][conn as usize % 4].parse().unwrap();
                said = vec![ToHost::Hello(hello.into())];
            } else if conn % 7 == 0 && tick >= conn + 30 {
                said.clear();
                (tick == conn + 30)
                    .then(|| core.handle(now_ms, peer, Arrival::Closed(CloseReason::Ended)));
            }
            for message in said {
                let mut frame = Vec::new();
                message.write(&mut frame);
                core.handle(now_ms, peer, Arrival::Frame(&frame[4..]));
            }
        }
        assert!(core.tick(tick * TICK_MS));
        core.poll_output(|peer, output| {
            if let Output::Send(bytes) = output {
                heard.entry(peer.conn.0).or_default().extend(bytes);
            }
        });
    }
    assert!(core.counts().moves > 1000 && core.counts().script_errors == 0, "{:?}", core.counts());
    (heard, core.rooms().map(|it| it.world.hash()).collect())
}

#[test]
fn every_byte_and_hash_is_the_same_on_any_number_of_threads() {
    for settings in [&[][..], &["world.sight=line"], &["unit.per_player=2"], &["rooms.max=40"]] {
        let alone = play(settings, 1, 2048);
        assert_eq!(alone.1.len() > 10, settings == ["rooms.max=40"]);
        for (threads, clients_per_job) in [(1, 4), (2, 4), (5, 1)] {
            assert!(play(settings, threads, clients_per_job) == alone, "{settings:?}, {threads}");
        }
    }
}
