//! The host beside a stand-in for the Agones sidecar.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc::{self, Receiver};

use mordant_protocol::Version;
use socket2::{Domain, Socket, Type};

use crate::process::{Folder, PATIENCE, Server};

/// Tells of each request that it has accepted, as `METHOD PATH BODY`.
struct Sidecar(Receiver<String>, Vec<String>);

impl Sidecar {
    /// It starts only once the host has missed it, and answers the first of each request with a 500.
    /// It says that the server is in `state`, and if that is `Surplus`, allocated and to drain.
    fn beside(folder: &Folder, flags: &str, state: &'static str) -> (Server, Self) {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
        let port = socket.local_addr().unwrap().as_socket().unwrap().port();
        let mut server = folder.serve_with(&[("AGONES_SDK_HTTP_PORT", port.to_string())], flags);
        server.expect("did not take /ready");
        socket.listen(8).unwrap();
        let ((sender, requests), mut seen) = (mpsc::channel(), BTreeSet::new());
        std::thread::spawn(move || {
            for stream in TcpListener::from(socket).incoming() {
                let mut stream = BufReader::new(stream.unwrap());
                let lines = stream.by_ref().lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(size) = head.iter().find_map(|it| it.strip_prefix("content-length: "))
                else {
                    if head.first().is_some_and(|it| it.starts_with("GET /gameserver ")) {
                        let body = serde_json::json!({
                            "object_meta": {"labels": {"mordant/drain": (state == "Surplus").to_string()}},
                            "status": {"state": state.replace("Surplus", "Allocated")},
                        });
                        _ = write!(
                            stream.get_mut(),
                            "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{body}"
                        );
                    }
                    continue;
                };
                assert!(head.contains(&"content-type: application/json".into()));
                let body =
                    std::io::read_to_string(stream.by_ref().take(size.parse().unwrap())).unwrap();
                let request = head[0].replace("HTTP/1.1", &body);
                let status = if seen.insert(request.clone()) { "500 Oops" } else { "200 OK" };
                let answer = format!(
                    "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: 2\r\n\r\n{{}}"
                );
                _ = stream.get_mut().write_all(answer.as_bytes());
                if status == "200 OK" && sender.send(request).is_err() {
                    return;
                }
            }
        });
        (server, Self(requests, Vec::new()))
    }

    #[track_caller]
    fn expect(&mut self, request: &str) {
        while self.count(request) == 0 {
            assert!(self.1.len() < 100, "no {request} in {:#?}", self.1);
            self.1.push(self.0.recv_timeout(PATIENCE).expect(request));
        }
    }

    fn count(&self, request: &str) -> usize {
        self.1.iter().filter(|it| *it == request).count()
    }
}

#[test]
fn a_match_is_reported_from_ready_to_shutdown() {
    let folder = Folder::new();
    let (mut server, mut sidecar) = Sidecar::beside(
        &folder,
        "--set world.mode=match --set match.result_ms=200 --bots 1",
        "Scheduled",
    );
    sidecar.expect("POST /ready {}");
    sidecar.expect(r#"PATCH /v1beta1/counters/players {"count":"0"}"#);
    assert_eq!(sidecar.count("POST /allocate {}"), 0, "a bot is no player");

    let _player = server.join(Version::Two);
    sidecar.expect("POST /allocate {}");
    sidecar.expect(r#"PATCH /v1beta1/counters/players {"count":"1"}"#);
    server.order("match start", "starting");
    server.order("match end", "ending");
    sidecar.expect("POST /shutdown {}");
    // By then the file is finished.
    let hash = folder.json("replay --json")["hash"].as_str().unwrap().to_owned();
    server.expect(&hash);
    assert!(server.child.wait().unwrap().success());
    assert!(sidecar.count("POST /ready {}") == 1 && sidecar.count("POST /health {}") > 1);
}

#[test]
fn an_allocated_server_is_not_made_ready_again_and_ends_when_its_lobby_is_left() {
    let folder = Folder::new();
    let (mut server, mut sidecar) =
        Sidecar::beside(&folder, "--set world.mode=match --set player.grace_ms=0", "Allocated");
    let player = server.join(Version::Two);
    sidecar.expect("POST /allocate {}");
    drop(player);
    sidecar.expect("POST /shutdown {}");
    assert!(server.child.wait().unwrap().success());
    assert_eq!(sidecar.count("POST /ready {}"), 0);
}

#[test]
fn an_allocated_server_that_nobody_joins_shuts_down() {
    for flags in ["--set world.mode=match", "--set world.mode=open", "--rooms 5"] {
        let folder = Folder::new();
        let flags = format!("{flags} --set host.idle_ms=100");
        let (mut server, mut sidecar) = Sidecar::beside(&folder, &flags, "Allocated");
        sidecar.expect("POST /shutdown {}");
        server.expect("has had no player");
        assert!(server.child.wait().unwrap().success());
    }
}

#[test]
fn rooms_are_counted_and_a_server_that_is_only_ready_waits() {
    let folder = Folder::new();
    let (mut server, mut sidecar) =
        Sidecar::beside(&folder, "--rooms 5 --set host.idle_ms=0", "Ready");
    let rooms = |count, capacity| {
        format!(r#"PATCH /v1beta1/counters/rooms {{"count":"{count}","capacity":"{capacity}"}}"#)
    };
    sidecar.expect(&rooms(0, 5));
    let player = server.join(Version::Two);
    sidecar.expect("POST /allocate {}");
    sidecar.expect(&rooms(1, 5));
    server.order("drain", "once 1 in play");
    sidecar.expect(&rooms(1, 1));
    drop(player);
    sidecar.expect("POST /shutdown {}");
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn a_server_that_its_fleet_would_be_rid_of_drains() {
    let folder = Folder::new();
    let (mut server, mut sidecar) =
        Sidecar::beside(&folder, "--rooms 5 --set host.idle_ms=999999", "Surplus");
    sidecar.expect("POST /shutdown {}");
    server.expect("draining");
}

#[cfg(unix)]
#[test]
fn health_stops_with_the_ticks_and_sigterm_is_passed_on() {
    let folder = Folder::new();
    crate::ports::certify(&folder, "host");
    let flags = "--set tls.certificate=host.pem --set tls.key=host.key";
    let (mut server, mut sidecar) = Sidecar::beside(&folder, flags, "Scheduled");
    sidecar.expect("POST /health {}");

    // The tick's thread reads the certificate for a restart, and waits at a pipe until it is written.
    folder.replace_with_pipe("host.pem");
    server.say("restart");
    let late =
        std::iter::from_fn(|| sidecar.0.recv_timeout(std::time::Duration::from_secs(3)).ok());
    assert!(late.take(20).count() < 20, "a host that does not tick still reports");

    folder.write("host.pem", "");
    sidecar.1.clear();
    sidecar.expect("POST /health {}");
    server.signal(rustix::process::Signal::TERM);
    sidecar.expect("POST /shutdown {}");
    assert!(server.child.wait().unwrap().success());
}
