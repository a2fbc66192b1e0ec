//! A stored world, as an embedder opens it.

use std::path::Path;

use mordant_client::{Client, Status};
use mordant_host::*;
use mordant_protocol::{DEFAULT_QUEUE_BYTES, Version};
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
