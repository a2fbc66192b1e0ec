//! Who is kept out, and for how long.

use mordant_client::{Client, Status};
use mordant_protocol::{Hello, Link, Lockstep, RefusalCode, ToHost, Token, Version};
use mordant_sim::{PlayerId, RULES_VERSION};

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
    assert_eq!((guesses, guess()), (20, RefusalCode::BANNED.0));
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

const SCHOOL: Option<&str> = Some("192.0.2.1");

#[test]
fn guessing_is_slowed_on_loopback_too_where_nobody_is_banned() {
    let mut rig = Rig::new(&["host.password=Sesame", "replicas.key=k"]);
    let mut judged = 0;
    for guess in 0..200 {
        let mut hello = Hello::new(Version::Two, "");
        hello.password = if guess % 2 == 0 { "guess" } else { "Sesame" }.into();
        hello.lockstep = Some(Lockstep::new("guess", false));
        let code = verdict(&rig.visit(Client::greeting(hello), Some(&format!("127.0.0.{guess}"))));
        assert_ne!(code, RefusalCode::BANNED.0);
        judged += u32::from(code != RefusalCode::FULL.0);
    }
    // Twenty at once, and one for each three of the ten seconds.
    assert_eq!(judged, 23);
    assert_eq!(verdict(&rig.visit(knowing("Sesame"), Some("::1"))), RefusalCode::FULL.0);
    rig.wait_ms(3000);
    assert_eq!(verdict(&rig.visit(knowing("Sesame"), Some("::1"))), 0);
}

#[test]
fn what_is_no_fault_of_a_client_brings_no_ban() {
    let mut rig = Rig::new(&["host.password=Sesame"]);
    let connect = |rig: &Rig| rig.dialer.connect_from(SCHOOL.map(|it| it.parse().unwrap()));
    for _ in 0..40 {
        let mut browser = connect(&rig);
        browser.write(b"GET / HTTP/1.1\r\n\r\n");
        assert_eq!(verdict(&rig.visit(guest(), SCHOOL)), RefusalCode::PASSWORD.0);
    }
    let _too_late = [(); 40].map(|()| connect(&rig));
    rig.wait_ms(5100);
    assert_eq!(verdict(&rig.visit(knowing("Sesame"), SCHOOL)), 0);
}

#[test]
fn a_token_gets_in_whatever_others_at_its_address_have_done_but_for_the_operators_ban() {
    let mut rig =
        Rig::new(&["host.password=Sesame", "limits.per_address=2", "limits.connections=2"]);
    let (ada, _other) =
        (rig.visit(knowing("Sesame"), SCHOOL), rig.visit(knowing("Sesame"), SCHOOL));
    let back = || Client::returning(ada.0.token().unwrap());
    (0..30).for_each(|_| _ = rig.visit(knowing("guess"), SCHOOL));
    assert_eq!(verdict(&rig.visit(knowing("Sesame"), SCHOOL)), RefusalCode::BANNED.0);
    let _silent: Vec<_> =
        (0..500).map(|_| rig.dialer.connect_from("192.0.2.1".parse().ok())).collect();
    let again = rig.visit(back(), SCHOOL);
    assert_eq!((verdict(&again), again.0.view().player()), (0, Some(PlayerId(1))));
    assert!(rig.host.counts().clients <= 2 + 128);

    rig.host.core_mut().ban(PlayerId(2), "spam");
    assert_eq!(verdict(&rig.visit(back(), SCHOOL)), RefusalCode::BANNED.0);
    let mut unban = |address: &str| rig.host.core_mut().unban_address(address.parse().unwrap());
    assert_eq!(
        ["192.0.2.2", "::ffff:192.0.2.1", "192.0.2.1"].map(&mut unban),
        [false, true, false]
    );
    assert_eq!(verdict(&rig.visit(knowing("Sesame"), SCHOOL)), 0);
}

#[test]
fn dropped_guests_count_against_the_address_that_made_them() {
    let mut rig = Rig::new(&["limits.per_address=3", "player.grace_ms=2000"]);
    let first = rig.visit(guest(), SCHOOL).0.token().unwrap();
    let elsewhere = rig.visit(Client::returning(first), Some("192.0.2.2"));
    let codes = [(); 4].map(|()| verdict(&rig.visit(guest(), SCHOOL)));
    assert_eq!((verdict(&elsewhere), codes), (0, [0, 0, 3, 3]));
    rig.wait_ms(2100);
    assert_eq!([(); 3].map(|()| verdict(&rig.visit(guest(), SCHOOL))), [0, 0, 3]);
}

#[test]
fn a_client_that_finds_the_host_full_on_its_way_back_keeps_trying() {
    let mut rig = Rig::new(&["limits.connections=1", "player.grace_ms=60000"]);
    let (mut ada, _) = rig.visit(guest(), None);
    let mut other = Some(rig.visit(guest(), None));
    ada.handle_closed();
    for expected in [RefusalCode::FULL.0, 0] {
        assert!((0..2000).any(|now_ms| ada.poll_redial(now_ms)));
        let visit = rig.visit(ada, None);
        assert_eq!(verdict(&visit), expected);
        (ada, _) = (visit.0, other.take());
    }
}

#[test]
fn a_retry_with_a_claim_takes_over_the_join_that_is_waiting() {
    let script = "fn on_player_joined(p) { for i in 0..20000 { let x = i; } }";
    for keeps_the_first in [true, false] {
        let mut rig = Rig::scripted(script, &[]);
        (0..100).for_each(|_| _ = rig.add(Version::Two, ""));
        let mut hello = Hello::new(Version::Two, "Ada");
        hello.claim = Some(Token([9; 16]));
        let first = rig.visit(Client::greeting(hello.clone()), None);
        let _first = keeps_the_first.then_some(first);
        let retry = rig.add_with(hello);
        rig.wait_ms(5000);
        assert_eq!(*rig.client(retry).status(), Status::Playing);
        let ada = rig.host.world().player_named("Ada").unwrap().id;
        assert_eq!(rig.client(retry).view().player(), Some(ada));
        let token = rig.client(retry).token().unwrap();
        assert_eq!(verdict(&rig.visit(Client::returning(token), None)), 0);
        assert_eq!(rig.host.world().players().len(), 101);
    }
}

#[test]
fn a_replica_that_is_too_old_for_the_rules_is_told_so() {
    let mut rig = Rig::new(&["replicas.allow=anyone"]);
    for (rules, opcode) in
        [(RULES_VERSION - 1, 0xF1), (RULES_VERSION, 0xF0), (RULES_VERSION + 1, 0xF0)]
    {
        let (mut hello, mut raw) = (Hello::new(Version::Two, ""), rig.connect_raw());
        hello.lockstep.insert(Lockstep::new("", false)).rules = rules;
        raw.say(&ToHost::Hello(hello.into()));
        rig.tick();
        let answer = raw.frames().remove(0);
        assert_eq!(answer[0], opcode);
        assert_eq!(String::from_utf8_lossy(&answer).contains("a newer Mordant"), opcode == 0xF1);
    }
    let Some(ToHost::Hello(unsaid)) = ToHost::read(b"\0\0\x02DYEW\0\0\x01\0\x01") else { panic!() };
    assert_eq!(unsaid.lockstep.unwrap().rules, 1);
}

#[test]
fn banning_a_guest_who_has_just_dropped_keeps_their_address_out() {
    let mut rig = Rig::new(&["player.grace_ms=30000"]);
    drop(rig.visit(guest(), SCHOOL));
    rig.tick();
    rig.host.core_mut().ban(PlayerId(1), "spam");
    assert_eq!(verdict(&rig.visit(guest(), SCHOOL)), RefusalCode::BANNED.0);
}

#[test]
fn a_replica_with_a_token_gets_back_in_while_a_neighbour_guesses_the_key() {
    let mut rig = Rig::new(&["replicas.key=Sesame"]);
    let replica = |key: &str, token| {
        let mut hello = Hello::new(Version::Two, "");
        (hello.lockstep, hello.token) = (Some(Lockstep::new(key, true)), token);
        Client::greeting(hello)
    };
    let (mut ada, mut link) = rig.visit(replica("Sesame", None), SCHOOL);
    rig.wait_ms(200);
    ada.receive(&mut link);
    (0..30).for_each(|_| _ = rig.visit(replica("guess", None), SCHOOL));
    let (mut back, mut link) = rig.visit(replica("Sesame", ada.token()), SCHOOL);
    rig.wait_ms(200);
    back.receive(&mut link);
    assert_eq!(back.view().player(), Some(PlayerId(1)));
}
