//! The HTTP API, and the console's commands about accounts.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use mordant_client::Client;
use mordant_sim::{Channel, Command};
use serde_json::{Value, json};

use crate::jwt::{SECRET, ticket};
use crate::process::{Folder, Server};

const KEY: &str = "Authorization: Bearer open-sesame\r\n";

const GAME: &str = r#"fn on_command(name, words) {
    if name == "fail" { throw "sold out"; }
    let count = (world_data("n") ?? 0) + 1;
    set_world_data("n", count);
    if command_player() != () {
        set_player_data(command_player(), "bag", words);
        add_score("gifts", command_player(), 1);
    }
    emit(name, words);
    #{ count: count }
}"#;

fn serve(folder: &Folder, flags: &str) -> (Server, SocketAddr) {
    folder.write("game.rhai", GAME);
    let secrets =
        [("MORDANT_HOST_API_KEY", "open-sesame".into()), ("MORDANT_AUTH_SECRET", SECRET.into())];
    let server =
        folder.serve_with(&secrets, &format!("--script game.rhai --set host.api=0 {flags}"));
    let addr = server.address_after(if flags.contains("tls") {
        "API at https://"
    } else {
        "API at http://"
    });
    (server, addr)
}

fn ask(addr: SocketAddr, line: &str, headers: &str, body: &str) -> (u16, Value) {
    let (mut socket, mut text) = (TcpStream::connect(addr).unwrap(), String::new());
    let length = body.len();
    write!(
        socket,
        "{line} HTTP/1.1\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n{body}"
    )
    .unwrap();
    socket.read_to_string(&mut text).unwrap();
    assert!(!text.to_lowercase().contains("access-control"));
    (
        text[9..12].parse().unwrap(),
        serde_json::from_str(text.split_once("\r\n\r\n").unwrap().1).unwrap(),
    )
}

#[track_caller]
fn ok(addr: SocketAddr, line: &str, body: &str) -> Value {
    let (status, answer) = ask(addr, line, KEY, body);
    assert_eq!(status, 200, "{line}: {answer}");
    answer
}

#[test]
fn a_site_calls_the_script_and_reads_its_feed_across_a_kill_and_a_backup() {
    let folder = Folder::new();
    let (server, api) = serve(&folder, "");
    let waiting = std::thread::spawn(move || ok(api, "GET /api/events?after=0", ""));
    let (keyed, body) =
        (format!("{KEY}Idempotency-Key: order-1\r\n"), r#"{"words": ["sword", 2]}"#);
    let answer = (200, json!({"value": {"count": 1}}));
    assert_eq!(ask(api, "POST /api/do/grant", &keyed, body), answer);
    let first = waiting.join().unwrap();
    assert_eq!(
        [&first["events"][0]["name"], &first["events"][0]["data"]],
        [&json!("grant"), &json!(["sword", "2"])]
    );

    drop(server);
    let (server, api) = serve(&folder, "");
    assert_eq!(
        ask(api, "POST /api/do/grant", &keyed, "\u{feff}{ \"words\":[\"sword\",2] }\r\n"),
        answer
    );
    assert_eq!(ask(api, "POST /api/do/grant", &keyed, "{}").1["code"], "key_reused");
    let (status, thrown) = ask(api, "POST /api/do/fail", KEY, "");
    assert_eq!((status, &thrown["error"]), (422, &json!("sold out")));
    folder.succeeds("cut world.mordant --from end backup");
    assert_eq!(folder.succeeds("ctl do more"), "{\"count\":2}\n");
    let after = |page: &Value| format!("GET /api/events?after={}&wait=0", page["next"]);
    let second = ok(api, &after(&first), "");
    assert_eq!(second["events"].as_array().unwrap().len(), 1);
    assert_eq!(ok(api, &after(&second), ""), json!({"events": [], "next": second["next"]}));

    drop(server);
    let (_server, api) = serve(&folder, "--world backup");
    (0..2).for_each(|_| _ = ok(api, "POST /api/do/other", ""));
    let (status, gone) = ask(api, &after(&second), KEY, "");
    assert_eq!((status, &gone["code"]), (410, &json!("cursor_unknown")));
    assert_eq!(ok(api, &after(&first), "")["events"][1]["name"], "other");
}

#[test]
fn a_bad_request_is_refused_with_its_cause_and_does_nothing() {
    let folder = Folder::new();
    folder.refuses("serve --listen 0 --dashboard off --set host.api=0", "needs host.api_key");
    let (mut server, api) = serve(&folder, "");
    let (from_a_page, large) = (format!("{KEY}Origin: https://a.example\r\n"), " ".repeat(1 << 20));
    for (line, headers, body, status, why) in [
        ("POST /api/do/x", "", "", 401, "Bearer"),
        ("POST /api/do/x", "Authorization: Bearer open\r\n", "", 401, "not the key"),
        ("POST /api/do/x", &from_a_page, "", 403, "for servers"),
        ("POST /api/do/x", KEY, &*large, 413, "at most"),
        ("POST /api/do/x", KEY, "[]", 400, "not a JSON object"),
        ("POST /api/do/x", KEY, r#"{"word": []}"#, 400, "unknown field `word`"),
        ("POST /api/do/x", KEY, r#"{"words": [[]]}"#, 400, "a word is"),
        ("POST /api/do/x", KEY, r#"{"room": "a", "player": 1}"#, 400, "at most one"),
        ("POST /api/do/x", KEY, r#"{"player": "Ada"}"#, 404, "no player"),
        ("GET /api/do/x", KEY, "", 405, "no GET"),
        ("GET /api/events?after=-1", KEY, "", 400, "after is a whole number"),
        ("GET /api/events?since=1", KEY, "", 400, "the query may have"),
        ("GET /api/events?after=7", KEY, "", 410, "never had"),
        ("GET /api/rooms?limit=101", KEY, "", 400, "from 1 to 100"),
        ("POST /api/players/1/kick", KEY, r#"{"seconds": 9}"#, 400, "kick takes no seconds"),
        ("POST /api/console", KEY, r#"{"line": "dance"}"#, 400, "unknown command"),
    ] {
        let (found, answer) = ask(api, line, headers, body);
        assert!(
            found == status && answer["error"].as_str().unwrap().contains(why),
            "{line}: {found} {answer}"
        );
    }
    assert_eq!(ok(api, "POST /api/console", r#"{"line": "do x"}"#)["text"], "{\"count\":1}");
    assert!(
        !server.opening.concat().contains("sesame")
            && !server.order("stats", "port").contains("sesame")
    );
}

#[test]
fn guesses_and_requests_have_their_rates_and_silent_connections_keep_nobody_out() {
    let folder = Folder::new();
    let (server, api) = serve(&folder, "--set limits.api_per_second=1");
    let is_slowed =
        |api, headers: &str| (0..200).any(|_| ask(api, "GET /api/none", headers, "").0 == 429);
    assert!(is_slowed(api, "Authorization: Bearer guess\r\n"));
    drop(server);
    // A stranger behind the website's proxy does not keep a long key out.
    let strong = "k".repeat(32);
    let (server, api) = serve(&folder, &format!("--set host.api_key={strong}"));
    assert!(is_slowed(api, "Authorization: Bearer guess\r\n"));
    assert_eq!(
        ask(api, "GET /api/rooms", &format!("Authorization: Bearer {strong}\r\n"), "").0,
        200
    );
    drop(server);
    let (_server, api) = serve(&folder, "--set limits.api_per_second=1");
    let _idle: Vec<_> = (0..100).map(|_| TcpStream::connect(api).unwrap()).collect();
    ok(api, "GET /api/rooms", "");
    assert!(is_slowed(api, KEY));
}

#[test]
fn a_player_is_made_found_exported_moderated_and_erased() {
    let folder = Folder::new();
    let (server, api) = serve(&folder, "--bots 3");
    let id = ok(api, "POST /api/players", r#"{"account": "u/1", "name": "Zoë"}"#)["id"].clone();
    ok(api, "POST /api/do/grant", r#"{"account": "u/1", "words": ["hat"]}"#);
    let mut zoe = server.enter(Client::with_ticket(&ticket("u/1"), ""));
    zoe.0.command(Command::Chat(Channel::ALL, "hello".into()));
    zoe.0.heartbeat();
    zoe.until(|it| it.traffic().heartbeats > 0);
    let found = ok(api, "GET /api/players?search=ZO%C3%8B", "");
    assert_eq!(
        [&found["players"][0]["id"], &found["players"][0]["presence"]],
        [&id, &json!("connected")]
    );
    let page = ok(api, "GET /api/players?limit=3", "");
    assert_eq!(
        ok(api, &format!("GET /api/players?after={}", page["next"]), "")["players"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(ok(api, "GET /api/rooms/main", "")["player_count"], 4);

    assert!(folder.succeeds("ctl rename zoë Zoe Lee").contains("is now Zoe Lee"));
    assert!(folder.succeeds("ctl mute account:u/1 2h").contains(" for 2h"));
    folder.refuses("ctl mute Zoe Lee a while", "any time like");
    assert_eq!(folder.succeeds("ctl player Zoe Lee do grant cap"), "{\"count\":2}\n");
    ok(api, &format!("POST /api/players/{id}/ban"), r#"{"seconds": 600, "reason": "spam"}"#);
    let all = ok(api, "GET /api/players/account:u%2F1", "");
    assert_eq!(
        [&all["data"], &all["scores"], &all["chat"][0]["text"], &all["ban"]["reason"]],
        [&json!({"bag": ["cap"]}), &json!({"gifts": 2}), &json!("hello"), &json!("spam")]
    );
    assert!(
        all["muted_until"].as_u64() > all["ban"]["until"].as_u64() && all["units"][0]["hp"] == 100,
        "{all}"
    );
    assert_eq!(folder.json("ctl export Zoe Lee")["data"], all["data"]);
    let best = &ok(api, "GET /api/leaderboards/gifts", "")["scores"];
    assert_eq!(
        *best,
        json!([{"rank": 1, "player": id, "name": "Zoe Lee", "account": "u/1", "score": 2}])
    );

    ok(api, "DELETE /api/players/Zoe%20Lee", "");
    assert_eq!(ask(api, &format!("GET /api/players/{id}"), KEY, "").0, 404);
    assert_eq!(ok(api, "GET /api/leaderboards", ""), json!({"leaderboards": []}));
    assert!(folder.json("replay --json")["diverged_at"].is_null());
    // It has what she was given before her first login.
    assert!(folder.succeeds("replay --follow zoë --key bag").contains("do grant hat"));
}

#[test]
fn with_a_certificate_the_api_speaks_only_tls() {
    let folder = Folder::new();
    crate::ports::certify(&folder, "host");
    let (_server, api) =
        serve(&folder, "--set tls.certificate=host.pem --set tls.key=host.key --set tls.ports=api");
    let (mut socket, mut bytes) = (TcpStream::connect(api).unwrap(), Vec::new());
    write!(socket, "GET /api/rooms HTTP/1.1\r\n{KEY}\r\n").unwrap();
    _ = socket.read_to_end(&mut bytes);
    assert!(!bytes.starts_with(b"HTTP"));
}
