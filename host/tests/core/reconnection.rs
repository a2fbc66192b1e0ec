use mordant_client::{Client, Ending, Status};
use mordant_protocol::{Hello, RefusalCode, ShutdownReason, ToHost, Token, Version};
use mordant_sim::Direction::*;
use mordant_sim::{Command, PlayerId, Presence, Script};

use crate::rig::*;

const ADA: PlayerId = PlayerId(1);

/// Ada has joined and stepped once. Her status panel counts how often anyone has joined or left.
fn with_ada() -> (Rig, Token) {
    let config = config(&["player.grace_ms=1000"]);
    let source = r#"fn count(name) { set_world_data(name, (world_data(name) ?? 0) + 1); }
        fn on_player_joined(player) { count("joined"); show_status(player, ["here"]); }
        fn on_player_left(player) { count("left"); }"#;
    let mut rig = Rig::around(
        config.new_world_with(Some(Script::new(source).unwrap()), 1).unwrap(),
        &config,
        None,
    );
    rig.join(Version::Two);
    rig.client(0).walk(East, 0);
    rig.tick();
    let token = rig.client(0).token().unwrap();
    (rig, token)
}

fn come_back(rig: &mut Rig, token: Token) -> usize {
    rig.guests.push(Guest {
        player: ADA,
        client: Client::returning(token),
        link: rig.dialer.connect(),
    });
    rig.guests.len() - 1
}

/// How many times a player has joined, and how many times one has left.
fn comings_and_goings(rig: &Rig) -> Vec<u64> {
    let dump = serde_json::to_value(rig.host.world().snapshot()).unwrap();
    dump["data"].as_array().unwrap().iter().filter_map(|it| it["value"].as_u64()).collect()
}

#[track_caller]
fn assert_token_refused(rig: &mut Rig, guest: usize) {
    let status = rig.client(guest).status();
    assert!(matches!(status, Status::Ended(Ending::Refused(RefusalCode::TOKEN, _))), "{status:?}");
}

#[test]
fn a_token_gives_back_the_same_player_and_a_fresh_view() {
    let (mut rig, token) = with_ada();
    rig.guests.clear();
    rig.join(Version::One);
    rig.wait_ms(500);
    let ada = come_back(&mut rig, token);
    rig.tick();
    rig.assert_views_are_true();
    // A new process knows nothing of the numbers that the old one used.
    assert!(rig.client(ada).walk(East, 0));
    rig.wait_ms(2000);
    assert_eq!(
        (rig.host.world().first_unit(ADA).unwrap().x, comings_and_goings(&rig)),
        (7, vec![2])
    );
}

#[test]
fn a_wrong_token_gives_nothing() {
    let (mut rig, mut token) = with_ada();
    token.0[15] ^= 1;
    let stranger = come_back(&mut rig, token);
    rig.tick();
    assert_token_refused(&mut rig, stranger);
    assert_eq!(
        (rig.client(0).status().clone(), rig.host.world().players().len()),
        (Status::Playing, 1)
    );
    assert_ne!(with_ada().1, rig.client(0).token().unwrap(), "another host has other tokens");
}

#[test]
fn reconnecting_while_the_old_socket_is_open_replaces_it() {
    let (mut rig, token) = with_ada();
    let [first, second] = [(); 2].map(|()| come_back(&mut rig, token));
    rig.tick();
    for old in [0, first] {
        assert!(matches!(rig.client(old).status(), Status::Ended(Ending::Kicked(_))));
        assert!(!rig.client(old).poll_redial(u64::MAX / 2));
    }
    rig.guests.drain(..second);
    rig.wait_ms(2000);
    assert_eq!(rig.host.world().player(ADA).unwrap().presence, Presence::Connected);
    rig.assert_views_are_true();
}

#[test]
fn returning_or_leaving_on_the_very_tick_of_expiry_cleans_up_once() {
    for (wait_ms, says_goodbye, expected) in
        [(1000, false, &[1][..]), (1000, true, &[1, 1]), (1050, false, &[1, 1])]
    {
        let (mut rig, token) = with_ada();
        rig.guests.clear();
        rig.wait_ms(wait_ms);
        let ada = come_back(&mut rig, token);
        if says_goodbye {
            rig.client(ada).leave();
        }
        rig.wait_ms(2000);
        assert_eq!(comings_and_goings(&rig), expected, "after {wait_ms} ms");
        assert_eq!(rig.host.world().units().len(), 2 - expected.len());
        if wait_ms > 1000 {
            assert_token_refused(&mut rig, ada);
        }
    }
}

#[test]
fn a_token_ends_with_a_goodbye_even_in_the_same_tick() {
    let (mut rig, token) = with_ada();
    let Guest { client, link, .. } = &mut rig.guests[0];
    client.leave();
    client.send(link);
    let ada = come_back(&mut rig, token);
    rig.tick();
    assert_token_refused(&mut rig, ada);
}

#[test]
fn a_command_that_is_sent_again_on_a_new_connection_is_not_applied_twice() {
    let (mut rig, token) = with_ada();
    rig.wait_ms(500);
    let mut raw = rig.connect_raw();
    let mut hello = Hello::new(Version::Two, "");
    hello.token = Some(token);
    raw.say(&ToHost::Hello(hello.into()));
    for number in [2, 3] {
        raw.say(&ToHost::Command { number, command: Some(Command::Step(East)) });
        rig.wait_ms(500);
        assert_eq!(u32::from(rig.host.world().first_unit(ADA).unwrap().x), 4 + number);
    }
}

#[test]
fn a_version_2_client_that_answers_no_ping_is_dropped() {
    let (mut rig, _) = with_ada();
    let (mut dead, mut old) = (rig.join_raw(2), rig.join_raw(1));
    rig.wait_ms(32_000);
    assert!(dead.opcodes().ends_with(&[0xF8, 0xF8]) && !dead.open);
    assert!(!old.opcodes().is_empty() && old.open);
    assert_eq!(rig.host.world().players().iter().map(|it| it.id.0).collect::<Vec<_>>(), [1, 3]);
}

#[test]
fn a_client_comes_back_by_itself_ever_more_slowly() {
    let (mut rig, _) = with_ada();
    rig.host.unplug(rig.door, ShutdownReason::MAINTENANCE).unwrap();
    let Guest { mut client, mut link, .. } = rig.guests.remove(0);
    client.receive(&mut link);
    let mut tries_ms = vec![0];
    for now_ms in 0..30_000 {
        if client.poll_redial(now_ms) {
            tries_ms.push(now_ms);
            client.handle_closed();
        }
    }
    for (least_ms, pair) in
        [200, 400, 800, 1600, 3200, 4000, 4000].into_iter().zip(tries_ms.windows(2))
    {
        assert!((least_ms..=least_ms * 3 / 2 + 1).contains(&(pair[1] - pair[0])), "{tries_ms:?}");
    }

    let (transport, dialer) = mordant_transport_mem::listen(1 << 20);
    rig.host.plug(transport, Default::default());
    assert!(client.is_reconnecting() && (30_000..40_000).any(|now_ms| client.poll_redial(now_ms)));
    rig.guests.push(Guest { player: ADA, client, link: dialer.connect() });
    rig.tick();
    assert!(!rig.client(0).is_reconnecting());
    rig.assert_views_are_true();

    // And it notices a host that has gone without a word.
    let redials = (50_000..90_000).find(|now_ms| rig.client(0).poll_redial(*now_ms));
    assert!(redials.is_some_and(|at_ms| (75_200..=75_300).contains(&at_ms)), "{redials:?}");
}

#[test]
fn the_claim_of_a_guest_who_is_kept_only_for_a_failed_hook_makes_a_new_player() {
    let mut rig = Rig::scripted("fn on_player_left(player) { throw 1; }", &[]);
    let mut hello = mordant_protocol::Hello::new(Version::Two, "");
    hello.claim = Some(mordant_protocol::Token([7; 16]));
    let first = rig.add_with(hello.clone());
    rig.tick();
    rig.client(first).leave();
    rig.tick();
    let second = rig.add_with(hello);
    rig.tick();
    assert_eq!(
        (rig.client(second).view().player(), rig.host.world().player_count()),
        (Some(PlayerId(2)), 2)
    );
}
