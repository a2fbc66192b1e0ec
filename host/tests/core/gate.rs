//! Who is kept out, and for how long.

use mordant_client::Client;
use mordant_protocol::{Hello, RefusalCode, ToHost, Token, Version};

use crate::rig::*;

fn guest() -> Client {
    Client::new(Version::Two, "")
}

fn knowing(password: &str) -> Client {
    let mut hello = Hello::new(Version::Two, "");
    hello.password = password.into();
    Client::greeting(hello)
}

#[test]
fn an_address_has_so_many_connections_but_for_loopback() {
    let mut rig = Rig::new(&["limits.per_address=2"]);
    let addresses =
        ["192.0.2.1", "::ffff:192.0.2.1", "192.0.2.1", "2001:db8::1", "2001:db8::2", "2001:db8::3"];
    let mut visits: Vec<_> =
        addresses.iter().chain(&["127.0.0.1"; 3]).map(|it| rig.visit(guest(), Some(it))).collect();
    assert_eq!(visits.iter().map(verdict).collect::<Vec<_>>(), [0, 0, 3, 0, 0, 3, 0, 0, 0]);
    visits.remove(0);
    rig.tick();
    assert_eq!(verdict(&rig.visit(guest(), Some("192.0.2.1"))), 0);
}

#[test]
fn guessing_brings_a_ban_that_expires() {
    let mut rig = Rig::new(&["limits.ban_ms=5000", "host.password=Sesame"]);
    let (mut late, mut link) =
        (knowing("Sesame"), rig.dialer.connect_from("192.0.2.1".parse().ok()));
    let mut guess = || verdict(&rig.visit(knowing("guess"), Some("192.0.2.1")));
    let guesses = (0..100).take_while(|_| guess() == RefusalCode::PASSWORD.0).count();
    assert_eq!((guesses, guess()), (21, RefusalCode::BANNED.0));
    late.send(&mut link);
    rig.tick();
    late.receive(&mut link);
    assert_eq!(verdict(&(late, link)), RefusalCode::BANNED.0);
    assert_eq!(verdict(&rig.visit(knowing(" Sesame "), Some("192.0.2.2"))), 0);
    rig.wait_ms(5000);
    assert_eq!(verdict(&rig.visit(knowing("Sesame"), Some("192.0.2.1"))), 0);
}

#[test]
fn old_tokens_bring_no_ban() {
    let mut rig = Rig::new(&[]);
    for _ in 0..64 {
        let visit = rig.visit(Client::returning(Token([7; 16])), Some("192.0.2.1"));
        assert_eq!(verdict(&visit), RefusalCode::TOKEN.0);
    }
}

#[test]
fn an_address_cannot_fill_the_world_with_names() {
    let mut rig = Rig::new(&["limits.per_address=3"]);
    let mut enrol = |name: &str, wait_ms| {
        rig.wait_ms(wait_ms);
        verdict(&rig.visit(Client::new(Version::Two, name), Some("192.0.2.1")))
    };
    assert_eq!(
        [("a", 0), ("a", 0), ("b", 0), ("c", 0), ("d", 0), ("d", 60_000)]
            .map(|it| enrol(it.0, it.1)),
        [0, RefusalCode::NAME.0, 0, 0, 3, 0]
    );
}

#[test]
fn a_password_keeps_out_all_but_those_who_know_it_or_have_a_token() {
    let mut rig = Rig::new(&["host.password=Sesame", "player.grace_ms=1000"]);
    let mut knock = |version, password: &str| {
        let mut hello = Hello::new(version, "");
        hello.password = password.into();
        rig.visit(Client::greeting(hello), None)
    };
    for (version, password) in
        [(Version::One, "Sesame"), (Version::Two, ""), (Version::Two, "sesame")]
    {
        assert_eq!(verdict(&knock(version, password)), RefusalCode::PASSWORD.0);
    }
    let (member, _link) = knock(Version::Two, "Sesame");
    assert!(!format!("{member:?} {:?}", config(&["host.password=Sesame"])).contains("Sesame"));
    assert_eq!(verdict(&rig.visit(Client::returning(member.token().unwrap()), None)), 0);
}

#[test]
fn a_flood_is_thrown_out_with_the_reason() {
    let mut rig = Rig::new(&["limits.messages_per_second=100"]);
    let mut raw = rig.join_raw(2);
    for (count, last) in [(100, 0xFB), (101, 0xF3)] {
        rig.wait_ms(1000);
        (0..count).for_each(|_| raw.say(&ToHost::Heartbeat));
        rig.tick();
        assert_eq!(raw.opcodes().last(), Some(&last));
    }
    assert!(!raw.open && rig.host.world().players().is_empty());
}
