//! WebSocket, TLS and the JSON log, from the command line.

use mordant_protocol::Version;

use crate::process::{Folder, Server};

const TLS: &str = "--websocket 0 --set tls.certificate=host.pem --set tls.key=host.key";

/// As Windows saves them.
pub(crate) fn certify(folder: &Folder, stem: &str) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    for (ending, pem) in [("pem", made.cert.pem()), ("key", made.signing_key.serialize_pem())] {
        let lines: Vec<_> = pem.lines().collect();
        folder
            .write(&format!("{stem}.{ending}"), &format!("\u{feff}{}\r\n\r\n", lines.join("\r\n")));
    }
}

fn urls(server: &Server) -> [String; 2] {
    let (_, both) = server.opening.last().unwrap().split_once("listening on ").unwrap();
    <[_; 2]>::from(both.split_once(" and ").unwrap()).map(String::from)
}

fn soak(url: &str, flags: &str) -> String {
    format!("soak --connect {url} --bots 5 --ticks 10 --protocol 2 --json {flags}")
}

#[test]
fn bots_play_through_tls_on_both_ports_and_check_the_certificate() {
    let folder = Folder::new();
    certify(&folder, "host");
    let server = folder.serve(TLS);
    for (url, scheme) in urls(&server).iter().zip(["tls://", "wss://"]) {
        assert!(url.starts_with(scheme), "{url}");
        let report = folder.json(&soak(url, "--ca host.pem"));
        assert!(report["views_checked"] == 5 && report["moves"].as_u64() > Some(0), "{report}");
        folder.refuses(&soak(url, ""), "not from an authority that is trusted");
    }
}

#[test]
fn the_tcp_port_can_stay_plain_and_a_restart_takes_a_new_certificate() {
    let folder = Folder::new();
    certify(&folder, "host");
    let mut server = folder.serve(&format!("{TLS} --set tls.ports=WebSocket"));
    let [_, url] = urls(&server);
    folder.write("host.key", "half written");
    server.order("restart", "no private key");
    server.join(Version::One);

    certify(&folder, "host");
    folder.refuses(&soak(&url, "--ca host.pem"), "certificate is not from an authority");
    server.order("restart", &url);
    folder.succeeds(&soak(&url, "--ca host.pem"));
}

#[test]
fn bad_tls_settings_are_one_line() {
    let folder = Folder::new();
    certify(&folder, "host");
    certify(&folder, "other");
    for (line, cause) in [
        ("serve --set tls.key=host.key", "needs both"),
        ("check --set tls.ports=tcp", "needs both"),
        ("check --set tls.ports=udp", "both, tcp, websocket or api"),
        ("check --set tls.certificate=host.pem --set tls.key=other.key", "not that of the first"),
        ("check --set tls.certificate=absent.pem --set tls.key=host.key", "absent.pem"),
        ("soak --connect ws://127.0.0.1:9 --ca host.pem", "goes with tls://"),
        ("soak --connect tls://127.0.0.1:9 --ca host.key", "no certificate"),
    ] {
        folder.refuses(line, cause);
    }
    assert!(!folder.path("world.mordant").exists());
}

#[test]
fn a_json_log_has_one_object_on_each_line_up_to_the_last_error() {
    let folder = Folder::new();
    folder.write("game.rhai", r#"fn on_start() { print("a \"b\"\nc"); }"#);
    let mut server = folder.serve("--log json --script game.rhai");
    let printed = server.expect(r#"a \"b\""#);
    let refused = folder.run("serve --log json --listen 0 --dashboard off");
    let refusal = String::from_utf8(refused.stderr).unwrap();
    assert!(refusal.contains(r#""level":"ERROR""#), "{refusal}");
    for line in server.opening.iter().chain([&printed, &refusal]) {
        let object: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(
            ["timestamp", "level", "message"].iter().all(|key| object[key].is_string()),
            "{line}"
        );
    }
}
