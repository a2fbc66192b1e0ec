//! A stored world, as an embedder opens it.

use std::path::Path;

use mordant_client::{Client, Status};
use mordant_host::*;
use mordant_protocol::{Arrival, ConnId, DEFAULT_QUEUE_BYTES, Transport, Version};
use mordant_sim::{Input, Join, PlayerId, Stage, Tenure};

use crate::rig::config;

pub(crate) fn config_at(path: &Path, settings: &[&str]) -> Config {
    let mut config = config(settings);
    config.world_file = Some(path.to_owned());
    config
}

/// Has a client connect, and then lose its connection.
pub(crate) fn visit(host: &mut Host, mut client: Client) -> Client {
    let (transport, dialer) = mordant_transport_mem::listen(DEFAULT_QUEUE_BYTES);
    host.plug(transport, Door::default());
    let mut link = dialer.connect();
    client.send(&mut link);
    host.tick(0).unwrap();
    host.settle().unwrap();
    client.receive(&mut link);
    client
}

/// From the parts that `Host::open` puts together.
pub(crate) fn by_hand(config: &Config) -> Host {
    let path = config.world_file.as_deref().unwrap();
    let recording = Recording::open(path).unwrap();
    let world = recording.world_at(recording.last_tick()).unwrap();
    let file = WorldFile::resume(path, recording.last_tick(), Origin::Serve).unwrap();
    let opening = config.resume(&world).unwrap().0;
    Host::new(world, opening, config.limits, Some(file))
}

const WAYS: [fn(&Config) -> Host; 2] = [|config| Host::open(config).unwrap(), by_hand];

#[test]
fn tokens_and_bans_hold_whichever_way_a_world_is_opened() {
    let folder = tempfile::tempdir().unwrap();
    let config = config_at(&folder.path().join("w"), &[]);
    let mut host = Host::open(&config).unwrap();
    let [ada, bo] = ["Ada", "Bo"].map(|name| visit(&mut host, Client::new(Version::Two, name)));
    host.core_mut().ban(PlayerId(2), "spam");
    host.tick(0).unwrap();
    host.finish().unwrap();
    for open in WAYS {
        let mut host = open(&config);
        let [ada, bo] =
            [&ada, &bo].map(|it| visit(&mut host, Client::returning(it.token().unwrap())));
        assert_eq!(ada.view().player(), Some(PlayerId(1)));
        assert!(matches!(bo.status(), Status::Ended(why) if why.to_string().contains("spam")));
        host.finish().unwrap();
    }
}

#[test]
fn a_setting_that_waits_for_the_lobby_outlasts_restarts_until_it_is_applied_or_taken_back() {
    for open in WAYS {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("w");
        let with = |settings: &[&str]| config_at(&path, settings);
        let mut host = Host::open(&with(&["world.mode=match", "match.result_ms=0"])).unwrap();
        for id in 1..=2 {
            let mut join = Join::new(PlayerId(id));
            join.tenure = Tenure::Grace;
            host.submit(join.into());
        }
        host.submit(Input::StartMatch);
        host.tick(0).unwrap();
        assert_eq!(host.world().stage(), Stage::Running);
        host.finish().unwrap();

        open(&with(&["unit.hp=7", "unit.step_ms=90"])).finish().unwrap();
        let usual_step = format!("unit.step_ms={}", Config::default().rules.step_ms);
        Host::open(&with(&[&usual_step])).unwrap().finish().unwrap();
        let mut host = open(&with(&[]));
        let hp = |host: &Host| host.world().settings().get("unit.hp").unwrap();
        assert_ne!(hp(&host), "7");
        host.submit(Input::EndMatch);
        (0..3).for_each(|_| _ = host.tick(0).unwrap());
        assert_eq!((host.world().stage(), &*hp(&host)), (Stage::Lobby, "7"));
        assert_eq!(host.world().settings().step_ms, Config::default().rules.step_ms);
        host.finish().unwrap();
        let recording = Recording::open(&path).unwrap();
        assert_eq!(recording.waiting_at(recording.last_tick()), []);
    }
}

#[test]
fn a_new_world_takes_over_the_data_and_drops_nothing_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let game = |world: &str, script: &str| {
        let mut config = config_at(&folder.path().join(world), &[]);
        std::fs::write(folder.path().join("game.rhai"), script).unwrap();
        config.script = GameScript::File(folder.path().join("game.rhai"));
        config.players_from = (world != "old").then(|| folder.path().join("old"));
        config
    };
    let mut host =
        Host::open(&game("old", "fn on_start() { set_world_data(\"bank\", 95); }")).unwrap();
    let token = visit(&mut host, Client::new(Version::Two, "Ada")).token().unwrap();
    host.finish().unwrap();

    let mut resets = game("reset", "fn on_start() { set_world_data(\"bank\", 0); }");
    let error = Host::open(&resets).unwrap_err().to_string();
    assert!(
        error.contains("start changes (\"bank\")") && !folder.path().join("reset").exists(),
        "{error}"
    );
    resets.leave_behind = true;
    Host::open(&resets).unwrap();

    let mut host = Host::open(&game("new", "fn on_start() {}")).unwrap();
    assert_eq!(visit(&mut host, Client::returning(token)).view().player(), Some(PlayerId(1)));
    assert_eq!(
        serde_json::json!(Vec::from_iter(host.world().world_data())).to_string(),
        r#"[["bank",95]]"#
    );
}

struct Faulty;

impl Transport for Faulty {
    fn poll(&mut self, _: &mut dyn FnMut(ConnId, Arrival<'_>)) {
        panic!("a fault in a transport")
    }

    fn send(&mut self, _: ConnId, _: &[u8]) {}

    fn close(&mut self, _: ConnId) {}

    fn shut_down(&mut self) -> bool {
        true
    }
}

#[test]
fn a_panic_outside_the_simulation_leaves_a_crash_record() {
    let folder = tempfile::tempdir().unwrap();
    let (path, config) = (folder.path().join("w"), config_at(&folder.path().join("w"), &[]));
    let mut host = Host::open(&config).unwrap();
    (0..3).for_each(|_| _ = host.tick(0).unwrap());
    host.plug(Faulty, Door::default());
    assert!(matches!(host.tick(0), Err(HostError::Crashed(_))));
    let recording = Recording::open(&path).unwrap();
    let crash = recording.crashes().unwrap().pop().unwrap();
    assert_eq!((recording.last_tick().0, crash.tick.0), (3, 4));
    assert!(crash.message.ends_with("a fault in a transport"));
}
