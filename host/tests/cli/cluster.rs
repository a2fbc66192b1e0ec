//! A cluster's settings, and a host whose directory is not there. `.ci/cluster.py` has one that is.

use std::net::TcpListener;

use mordant_client::{Client, Ending, Status};
use mordant_protocol::{RefusalCode, Version};
use mordant_transport_tcp::TcpLink;

use crate::dashboard::stats_when;
use crate::process::{Folder, Player};

#[test]
fn bad_settings_are_named_and_no_password_is_shown() {
    let folder = Folder::new();
    for (flags, expected) in [
        ("cluster.url=redis://:hush@127.0.0.1:1", "needs cluster.address"),
        ("cluster.address=a.example.com", "needs cluster.url"),
        ("cluster.address=0.0.0.0:8081", "where clients reach this host"),
        ("cluster.url=http://:hush@127.0.0.1:1", "must be a URL like"),
        ("cluster.url=redis://hush#hush@127.0.0.1:1", "%23"),
        ("cluster.url=redis://:hush@127.0.0.1:x", "cannot use cluster.url"),
        ("cluster.url=redis://:hush@127.0.0.1:1/hush", "cannot use cluster.url"),
        ("cluster.url=rediss://:hush@127.0.0.1:1 --set cluster.ca=no.pem", "no.pem"),
    ] {
        let output = folder.run(&format!("serve --listen 0 --set {flags}"));
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains(expected) && !said.contains("hush"), "{flags}: {said}");
        assert!(!output.status.success() && !folder.path("world.mordant").exists());
    }
}

#[test]
fn a_directory_that_never_answers_holds_up_no_tick() {
    let (folder, silent) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("redis://:hush@{}", silent.local_addr().unwrap());
    let mut server = folder.serve_with(
        &[("MORDANT_CLUSTER_URL", url)],
        "--rooms 5 --dashboard 0 --set cluster.address=127.0.0.1:1",
    );
    let said = server.expect("cannot use the cluster's directory");
    assert!(said.contains("has not answered in 2s") && !said.contains("hush"), "{said}");
    let mut player = Player(Client::new(Version::Two, ""), TcpLink::connect(server.addr).unwrap());
    player.until(|it| *it.status() != Status::Joining);
    let status = player.0.status();
    assert!(
        matches!(status, Status::Ended(Ending::Refused(RefusalCode::FULL, why)) if why.contains("directory"))
    );
    server.order("bots 2", "added 2");
    server.order("drain", "draining");
    stats_when(server.address_after("dashboard at http://"), |it| {
        ["draining", "directory"].iter().all(|word| it["problems"].to_string().contains(word))
    });
    server.order("drain 1s", "time for draining is up");
    assert!(server.child.wait().unwrap().success());
}
