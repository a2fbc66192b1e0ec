//! Logging in with a ticket, and what an operator or a script can do to a player.

use mordant_client::{Ending, Status};
use mordant_core::{Measure, Reply, Request, Target, Who};
use mordant_host::Config;
use mordant_protocol::{Hello, Version};
use mordant_sim::{CallErrorKind, Channel, Command, Message, PlayerId, Value};
use mordant_store::SimDisk;
use serde_json::json;

use crate::jwt::{SECRET, hs256, now_s, ticket};
use crate::rig::{Rig, game, notices, refusal};

const GAME: &str = r#"
    fn can_name(name) { if name.contains("rude") { "keep it clean" } else { true } }
    fn on_command(name, words) {
        set_player_data(command_player(), "gold", 5);
        add_score("gold", command_player(), 5);
    }
    fn on_action(player, key) {
        switch key { 1 => mute(player, 60000), 2 => ban(player, 60000, "cheating"), _ => transfer(player, "inn") }
    }
"#;

/// One world, zones, rooms with codes, and matches.
const HOSTS: [&[&str]; 4] = [
    &[],
    &["zones.town.unit.hp=50", "zones.inn.world.width=5"],
    &["rooms.max=4"],
    &["world.mode=match"],
];

fn start(settings: &[&str]) -> (Rig, (SimDisk, Config, tempfile::TempDir)) {
    let secret = format!("auth.secret={SECRET}");
    let (config, folder) = game(GAME, &[&[&*secret, "player.grace_ms=0"], settings].concat());
    let disk = SimDisk::default();
    let mut rig = Rig::on(&disk, &config);
    rig.host.set_time(now_s());
    (rig, (disk, config, folder))
}

fn log_in(rig: &mut Rig, ticket: &str, name: &str, with_token_of: Option<usize>) -> usize {
    let mut hello = Hello::new(Version::Two, name);
    (hello.ticket, hello.token) =
        (ticket.into(), with_token_of.and_then(|it| rig.client(it).token()));
    let guest = rig.add_with(hello);
    rig.wait_ms(250);
    rig.guests[guest].player = rig.client(guest).view().player().unwrap_or_default();
    guest
}

#[track_caller]
fn player(rig: &Rig, guest: usize) -> (PlayerId, String) {
    assert_eq!(*rig.guests[guest].client.status(), Status::Playing);
    let id = rig.guests[guest].player;
    (id, rig.host.core().whereabouts(id).unwrap().name().into())
}

fn account() -> Who {
    Who::Account("u1".into())
}

fn moderate(rig: &mut Rig, measure: Measure) -> Reply {
    rig.ask(Request::Moderate(account(), measure))
}

fn grant(rig: &mut Rig) {
    rig.ask(Request::Do {
        words: ["grant".into()].into(),
        target: Target::Player(account()),
        key: None,
    })
    .unwrap();
}

#[test]
fn an_account_is_one_player_from_any_device_and_no_ticket_is_stored() {
    for settings in HOSTS {
        let (mut rig, (mut disk, config, _folder)) = start(settings);
        let phone = log_in(&mut rig, &ticket("u1"), "Ada", None);
        let ada = player(&rig, phone);
        let laptop = log_in(&mut rig, &ticket("u1"), "", None);
        assert_eq!(player(&rig, laptop), ada);
        assert!(matches!(rig.client(phone).status(), Status::Ended(Ending::Kicked(_))));
        rig.client(laptop).leave();
        rig.wait_ms(200);
        rig.restart(&mut disk, &config);
        let last = ticket("u1");
        let again = log_in(&mut rig, &last, "", None);
        assert_eq!(
            (player(&rig, again), rig.host.core().account_of(ada.0)),
            (ada, Some("u1")),
            "{settings:?}"
        );
        let other = log_in(&mut rig, &ticket("u2"), "", None);
        assert_eq!(player(&rig, other).1, "Player-2");
        let signature = last.rsplit('.').next().unwrap().as_bytes();
        assert!(!disk.bytes().windows(16).any(|it| *it == signature[..16]));
    }
}

#[test]
fn with_guests_off_only_accounts_play_and_an_old_player_can_be_linked() {
    let (mut rig, (mut disk, mut config, _folder)) = start(&[]);
    let [ada, bo, nameless] = ["Ada", "Bo", ""].map(|name| rig.enter(name, "", None));
    let ids = [ada, bo, nameless].map(|it| rig.guests[it].player);
    config.set("auth.guests", "false").unwrap();
    rig.restart(&mut disk, &config);
    for guest in [rig.enter("Cy", "", None), rig.enter("", "", Some(ada)), rig.join(Version::One)] {
        assert!(refusal(&rig, guest).contains("takes no guests"));
    }
    let linked = log_in(&mut rig, &ticket("u1"), "", Some(ada));
    assert_eq!(player(&rig, linked), (ids[0], "Ada".into()));
    let by_token = rig.enter("", "", Some(linked));
    assert_eq!(player(&rig, by_token).0, ids[0]);
    // An account that has a player takes no other.
    let not_bo = log_in(&mut rig, &ticket("u1"), "", Some(bo));
    assert_eq!(player(&rig, not_bo).0, ids[0]);

    let link =
        |subject: &str| Request::Moderate(Who::Name("bo".into()), Measure::Link(subject.into()));
    assert_eq!(rig.ask(link("u1")).unwrap_err().kind, CallErrorKind::Taken);
    rig.ask(link("u2")).unwrap();
    let bo = log_in(&mut rig, &ticket("u2"), "", None);
    assert_eq!(player(&rig, bo).0, ids[1]);

    let named = log_in(&mut rig, &ticket("u3"), "Cy", Some(nameless));
    assert_eq!(player(&rig, named), (ids[2], "Cy".into()));
    rig.client(named).leave();
    rig.wait_ms(200);
    assert!(rig.host.world().player(ids[2]).is_some());
}

#[test]
fn a_player_who_is_made_from_outside_has_their_gifts_at_their_first_login() {
    for settings in HOSTS {
        let (mut rig, (mut disk, config, _folder)) = start(settings);
        let create = |account: &str, name: &str| Request::Create {
            account: account.into(),
            name: Some(name.into()),
        };
        assert_eq!(rig.ask(create("u1", "rude")).unwrap_err().message, "keep it clean");
        assert!(rig.host.core().find(&account()).is_err() && rig.host.counts().players_kept == 0);
        let id = rig.ask(create("u1", "Ada")).unwrap();
        assert_eq!(rig.ask(create("u1", "Other")), Ok(id.clone()));
        grant(&mut rig);
        rig.restart(&mut disk, &config);
        if settings == HOSTS[0] || settings == HOSTS[1] {
            assert_eq!(rig.ask(create("u2", "ADA")).unwrap_err().kind, CallErrorKind::Taken);
            let squatter = rig.enter("ada", "", None);
            assert!(refusal(&rig, squatter).contains("name"));
        }
        let ada = log_in(&mut rig, &ticket("u1"), "", None);
        let (own, name) = player(&rig, ada);
        assert_eq!(
            (own.into(), &*name, rig.data_of(ada, "gold")),
            (id, "Ada", Some(Value::Int(5))),
            "{settings:?}"
        );
        assert!(rig.client(ada).me().is_some() || settings == HOSTS[3]);
    }
}

#[test]
fn a_new_name_shows_at_once_frees_the_old_and_is_judged_by_the_script() {
    for settings in &HOSTS[..2] {
        let (mut rig, _kept) = start(settings);
        let (ada, bo) = (log_in(&mut rig, &ticket("u1"), "Ada", None), rig.enter("Bo", "", None));
        let rude = rig.enter("so rude", "", None);
        assert_eq!(refusal(&rig, rude), "keep it clean");
        grant(&mut rig);
        for (name, kind) in [
            ("bo", CallErrorKind::Taken),
            ("rude", CallErrorKind::Refused),
            ("#7", CallErrorKind::Invalid),
        ] {
            assert_eq!(moderate(&mut rig, Measure::Rename(name.into())).unwrap_err().kind, kind);
        }
        moderate(&mut rig, Measure::Rename(" Ada L ".into())).unwrap();
        assert_eq!(player(&rig, ada).1, "Ada L");
        assert!(rig.client(bo).view().units().any(|it| it.name.as_deref() == Some("Ada L")));
        assert_eq!(
            &*rig.host.core().leaderboards().ranking("gold", 0).next().unwrap().name,
            "Ada L"
        );
        let (heir, twin) = (rig.enter("Ada", "", None), rig.enter("ada l", "", None));
        assert!(player(&rig, heir).1 == "Ada" && refusal(&rig, twin).contains("name"));
    }
}

#[test]
fn a_logout_ends_the_connection_the_token_and_every_earlier_ticket() {
    let (mut rig, (mut disk, config, _folder)) = start(&[]);
    let old = ticket("u1");
    let ada = log_in(&mut rig, &old, "Ada", None);
    rig.host.set_time(now_s());
    moderate(&mut rig, Measure::LogOut).unwrap();
    assert!(matches!(rig.client(ada).status(), Status::Ended(Ending::Kicked(_))));
    rig.restart(&mut disk, &config);
    let undated = hs256(SECRET, &json!({"sub": "u1", "exp": now_s() + 60}));
    for guest in [
        rig.enter("", "", Some(ada)),
        log_in(&mut rig, &old, "", None),
        log_in(&mut rig, &undated, "", None),
    ] {
        refusal(&rig, guest);
    }
    let new = hs256(SECRET, &json!({"sub": "u1", "iat": now_s() + 1, "exp": now_s() + 60}));
    let back = log_in(&mut rig, &new, "", None);
    assert_eq!(player(&rig, back).1, "Ada");
}

#[test]
fn a_mute_follows_its_player_and_a_ban_outlasts_a_restart_and_both_end() {
    let (mut rig, (mut disk, config, _folder)) = start(HOSTS[1]);
    let ada = log_in(&mut rig, &ticket("u1"), "Ada", None);
    let is_heard = |rig: &mut Rig| {
        rig.client(ada).command(Command::Chat(Channel::ALL, "hi".into()));
        rig.wait_ms(100);
        matches!(rig.client(ada).poll_message().unwrap(), Message::Chat { .. })
    };
    for key in [1, 3] {
        rig.client(ada).command(Command::Action(key));
        rig.wait_ms(200);
    }
    rig.client(ada).command(Command::Chat(Channel::ALL, "hi".into()));
    rig.wait_ms(100);
    assert_eq!(notices(rig.client(ada)), ["your line was not sent: you are muted"]);
    rig.host.set_time(now_s() + 130);
    assert!(rig.room_of(ada) == "inn" && is_heard(&mut rig));
    for ms in [u64::MAX, 0] {
        moderate(&mut rig, Measure::Mute(ms)).unwrap();
        assert_eq!(is_heard(&mut rig), ms == 0);
    }

    rig.host.set_time(now_s());
    rig.client(ada).command(Command::Action(2));
    rig.wait_ms(200);
    assert_eq!(
        *rig.client(ada).status(),
        Status::Ended(Ending::Kicked("you are banned for 1 min: cheating".into()))
    );
    rig.restart(&mut disk, &config);
    rig.host.set_time(now_s());
    let early = log_in(&mut rig, &ticket("u1"), "", None);
    assert!(refusal(&rig, early).contains("cheating"));
    rig.host.set_time(now_s() + 61);
    let late = log_in(&mut rig, &ticket("u1"), "", None);
    player(&rig, late);
}

#[test]
fn an_erased_player_leaves_no_account_name_data_or_score() {
    for (settings, is_here) in HOSTS.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let (mut rig, (mut disk, config, _folder)) = start(settings);
        let ada = log_in(&mut rig, &ticket("u1"), "Ada", None);
        let id = player(&rig, ada).0;
        grant(&mut rig);
        if !is_here {
            rig.client(ada).leave();
            rig.wait_ms(200);
        }
        assert_eq!(moderate(&mut rig, Measure::Erase), Ok(id.into()), "{settings:?}");
        rig.restart(&mut disk, &config);
        let core = rig.host.core();
        assert!(
            !core.has_player(id) && core.account_of(id).is_none() && !core.leaderboards().has(id)
        );
        let again = log_in(&mut rig, &ticket("u1"), "Ada", None);
        assert!(player(&rig, again).0 != id && rig.data_of(again, "gold").is_none());
    }
}
