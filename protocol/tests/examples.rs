//! Holds this crate to `examples.json`, as the Python and JavaScript clients are held. Each example
//! must read as its message, and be written back as its bytes.

use std::collections::BTreeSet;

use mordant_protocol::*;
use mordant_sim::*;
use serde_json::{Value as Json, json};

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn examples(from: &str) -> Vec<(Vec<u8>, Json)> {
    let all: Vec<Json> = serde_json::from_str(include_str!("../examples.json")).unwrap();
    let bytes = |it: &Json| {
        let digits = it["bytes"].as_str().unwrap().replace([' ', '|'], "");
        let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
        (0..digits.len()).step_by(2).map(byte).collect()
    };
    all.into_iter().filter(|it| it["from"] == from).map(|it| (bytes(&it), it)).collect()
}

/// An object with a type and fields.
macro_rules! typed {
    ($type:literal $(, $($fields:tt)*)?) => { json!({ "type": $type, $($($fields)*)? }) };
}

fn merged(mut first: Json, second: &Json) -> Json {
    first.as_object_mut().unwrap().extend(second.as_object().unwrap().clone());
    first
}

fn of_hello(hello: &Hello) -> Json {
    let (room, code) = match &hello.room {
        RoomChoice::Join(code) => ("join".into(), Some(code)),
        RoomChoice::Watch(code) => ("watch".into(), Some(code)),
        other => (format!("{other:?}").to_lowercase(), None),
    };
    let replica = hello.lockstep.as_ref();
    let replica = replica.map(|it| json!({ "key": it.key, "plays": it.plays, "rules": it.rules }));
    let [token, claim] = [hello.token, hello.claim].map(|it| it.map(Token::reveal));
    typed!("hello", "name": hello.name, "token": token, "replica": replica,
        "password": hello.password, "claim": claim, "room": room, "code": code)
}

fn of_command(command: &Command) -> Json {
    match command {
        Command::Step(way) => typed!("step", "direction": *way as u8),
        Command::Turn(way) => typed!("turn", "facing": *way as u8),
        Command::Interact => typed!("interact"),
        Command::Attack => typed!("attack"),
        Command::Chat(channel, text) => typed!("chat", "channel": channel, "text": text),
        Command::Action(key) => typed!("action", "key": key),
        Command::Choose(menu, row) => typed!("choose", "menu": menu, "row": row),
        Command::Message(it) => typed!("message", "name": it.0, "value": it.1),
        Command::Order(it) => merged(
            typed!("order", "queued": it.queued, "units": it.units.ids()),
            &match it.order {
                Order::Move(to) => json!({ "order": "move", "x": to.x, "y": to.y }),
                Order::AttackMove(to) => json!({ "order": "attack_move", "x": to.x, "y": to.y }),
                Order::Attack(target) => json!({ "order": "attack", "target": target }),
                _ => json!({ "order": "stop" }),
            },
        ),
        Command::Ready(ready) => typed!("ready", "ready": ready),
        Command::Set(it) => typed!("set", "key": it.0, "value": it.1),
        Command::Kick(player) => typed!("kick", "player": player),
        Command::Lock(locked) => typed!("lock", "locked": locked),
        Command::Lead(player) => typed!("lead", "player": player),
        Command::Press(name) => typed!("press", "name": name),
        Command::Click(at, unit) => typed!("click", "x": at.x, "y": at.y, "unit": unit),
        Command::Answer(it) => typed!("answer", "name": it.0, "text": it.1),
        other => panic!("teach this file {other:?}"),
    }
}

fn of_client(message: &ToHost<'_>) -> Json {
    match message {
        ToHost::Hello(hello) => of_hello(hello),
        ToHost::Command { number, command: Some(it) } => {
            merged(of_command(it), &json!({ "number": number }))
        }
        ToHost::Progress { tick, bytes } => typed!("progress", "tick": tick, "bytes": bytes),
        ToHost::Resync(tick) => typed!("resync", "tick": tick),
        ToHost::Pong(stamp) => typed!("pong", "stamp": hex(stamp)),
        ToHost::Fetch { file, offset } => typed!("fetch", "file": file, "offset": offset),
        ToHost::Move => typed!("move"),
        ToHost::Heartbeat => typed!("heartbeat"),
        ToHost::Goodbye => typed!("goodbye"),
        other => panic!("teach this file {other:?}"),
    }
}

fn with_tile(start: Json, tile: Tile) -> Json {
    merged(start, &json!({ "kind": tile.kind, "blocked": tile.blocked, "dye": tile.dye }))
}

/// The number that the manual gives a reason.
fn documented_code(why: Refusal) -> usize {
    let manual = include_str!("../../docs/protocol.md").replace('_', "").replace('\n', " ");
    let name = format!("{why:?}").to_lowercase().replace("waiting", "");
    (0..256).find(|code| manual.contains(&format!(" {code} `{name}`"))).unwrap()
}

fn of_entry(entry: Entry) -> Option<Json> {
    Some(match entry {
        Entry::Turned(id, way) => typed!("turned", "id": id, "facing": way as u8),
        Entry::Stepped(id, way) => typed!("stepped", "id": id, "facing": way as u8),
        Entry::Moved(id, to, way) => {
            typed!("moved", "id": id, "x": to.x, "y": to.y, "facing": way as u8)
        }
        Entry::Unit(mut it) if !it.components.is_empty() => {
            let components = Value::from(std::mem::take(&mut it.components));
            merged(of_entry(Entry::Unit(it))?, &json!({ "components": components }))
        }
        Entry::Unit(it) => typed!("unit", "id": it.id, "x": it.pos.x, "y": it.pos.y,
            "facing": it.facing as u8, "owner": it.owner, "name": it.name, "kind": it.kind,
            "colour": it.colour, "hp": it.hp, "max_hp": it.max_hp, "size": it.size,
            "solid": it.solid, "fixed": it.fixed, "step_ms": it.step_ms, "label": it.label),
        Entry::Gone(id) => typed!("gone", "id": id),
        Entry::Ack(number) => typed!("ack", "number": number),
        Entry::MovesAck(number) => typed!("moves_ack", "number": number),
        Entry::Hit { unit, by, amount } => typed!("hit", "id": unit, "by": by, "amount": amount),
        Entry::Died(id) => typed!("died", "id": id),
        Entry::Refused(number, why) => {
            typed!("refused", "number": number, "reason": documented_code(why))
        }
        Entry::Tile(at, tile) => with_tile(typed!("tile", "x": at.x, "y": at.y), tile),
        _ => return None,
    })
}

fn entries(mut bytes: &[u8]) -> impl Iterator<Item = Entry> {
    std::iter::from_fn(move || (!bytes.is_empty()).then(|| Entry::read(&mut bytes).unwrap()))
}

fn of_roster(roster: &Roster) -> Json {
    let member = |it: &Member| {
        json!({ "player": it.id, "name": it.name, "team": it.team, "connected": it.is_connected,
            "bot": it.is_bot, "ready": it.ready, "watching": it.watching, "won": it.won })
    };
    let option =
        |it: &GameOption| json!({ "name": it.name, "value": it.value, "choices": it.choices });
    typed!("roster", "stage": roster.stage as u8, "leader": roster.leader.unwrap_or_default(),
        "members": Json::from_iter(roster.members.iter().map(member)), "locked": roster.is_locked,
        "settings": roster.settings, "options": Json::from_iter(roster.options.iter().map(option)))
}

fn of_host(message: &ToClient<'_>) -> Json {
    let fields = |it: &Fields| json!(Value::from(it.clone()));
    match message {
        ToClient::Accepted => typed!("accepted"),
        ToClient::Refused { code, text } => typed!("refused", "code": code.0, "text": text),
        ToClient::Shutdown(reason) => typed!("shutdown", "reason": reason.0),
        ToClient::Kicked(text) => typed!("kicked", "text": text),
        ToClient::Ping(stamp) => typed!("ping", "stamp": hex(stamp)),
        ToClient::Art(manifest) => typed!("art", "manifest": manifest),
        ToClient::Part { file, size, offset, bytes } => {
            typed!("part", "file": file, "size": size, "offset": offset, "bytes": hex(bytes))
        }
        ToClient::Pass { pass, ms } => typed!("pass", "pass": pass.reveal(), "ms": ms),
        ToClient::Redirect { claim, addresses } => {
            typed!("redirect", "claim": claim.reveal(), "addresses": addresses)
        }
        ToClient::Alive => typed!("alive"),
        ToClient::Farewell => typed!("farewell"),
        ToClient::Joined { player, tick, token, last_command } => {
            typed!("joined", "player": player, "tick": tick, "token": token.reveal(), "number": last_command)
        }
        ToClient::Settings(pairs) => typed!("settings", "settings": Json::from_iter(pairs.clone())),
        ToClient::Chunk { at, chunk } => {
            let runs = chunk.runs().map(|(count, tile)| with_tile(json!({ "count": count }), tile));
            typed!("chunk", "x": at.0.x, "y": at.0.y, "runs": Json::from_iter(runs))
        }
        ToClient::Update { ticks, entries: bytes } => {
            typed!("update", "ticks": ticks, "entries": Json::from_iter(entries(bytes).filter_map(of_entry)))
        }
        ToClient::Message(Message::Notice(text)) => typed!("notice", "text": text),
        ToClient::Message(Message::Chat { from, name, channel, text }) => {
            typed!("chat", "player": from, "name": name, "channel": channel, "text": text)
        }
        ToClient::Message(Message::Data { name, value }) => {
            typed!("message", "name": name, "value": value)
        }
        ToClient::Message(Message::Cue(cue)) => typed!("cue", "cue": fields(cue)),
        ToClient::Panel(which, it) => typed!("panel", "which": *which as u8, "name": it.name,
            "title": it.title, "rows": it.rows, "extras": fields(&it.extras)),
        ToClient::Element(name, it) => {
            typed!("element", "name": name, "element": (!it.is_empty()).then(|| fields(it)))
        }
        ToClient::Components(unit, all) => {
            typed!("components", "unit": unit, "components": fields(all))
        }
        ToClient::Roster(roster) => of_roster(roster),
        ToClient::Reset => typed!("reset"),
        ToClient::Waiting(player) => typed!("waiting", "player": player.unwrap_or_default()),
        ToClient::Snapshot(bytes) => typed!("snapshot", "bytes": hex(bytes)),
        ToClient::Tick(bytes) => typed!("tick", "bytes": hex(bytes)),
        ToClient::Room(name) => typed!("room", "name": name),
        ToClient::Rooms(rooms) => {
            let room = |it: &Listing| {
                json!({ "code": it.code, "stage": it.stage as u8, "players": it.players,
                    "places": it.places, "open": it.is_open, "leader": it.leader })
            };
            typed!("rooms", "rooms": Json::from_iter(rooms.iter().map(room)))
        }
        other => panic!("teach this file {other:?}"),
    }
}

fn written(write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes);
    bytes
}

#[test]
fn messages_to_the_host() {
    for (bytes, example) in examples("client") {
        let message = ToHost::read(&bytes).unwrap_or_else(|| panic!("{example}"));
        assert_eq!(of_client(&message), example["message"]);
        assert_eq!(written(|out| message.write(out))[4..], bytes, "{example}");
    }
}

#[test]
fn messages_to_a_client() {
    for (bytes, example) in examples("host") {
        let message = ToClient::read(&bytes);
        assert_eq!(json!(message.as_ref().map(of_host)), example["message"]);
        // What a later release adds is skipped, and so is not written back.
        let Some(message) = message.filter(|_| example["later"] != true) else { continue };
        assert_eq!(written(|out| message.write(out))[4..], bytes, "{example}");
        if let ToClient::Update { entries: bytes, .. } = message {
            assert_eq!(written(|out| entries(bytes).for_each(|it| it.write(out))), bytes);
        }
    }
}

#[test]
fn each_reason_for_a_refusal_has_the_number_in_the_manual() {
    for code in 0..=20 {
        let Some(Entry::Refused(7, why)) = Entry::read(&mut &[0x97, 2, 7, code][..]) else {
            panic!()
        };
        assert_eq!(documented_code(why), usize::from(code % 20));
    }
}

#[test]
fn each_opcode_of_version_2_has_an_example() {
    for from in ["client", "host"] {
        let shown = BTreeSet::from_iter(examples(from).iter().map(|it| it.0[0]));
        for opcode in (0x80..=0xFF).filter(|it| !shown.contains(it)) {
            for fields in
                (0..40).flat_map(|count| [vec![0; count], vec![1; count], [1, 0].repeat(count)])
            {
                let bytes = [vec![opcode], fields].concat();
                let is_known = match from {
                    "host" => ToClient::read(&bytes).is_some(),
                    _ => !matches!(
                        ToHost::read(&bytes),
                        None | Some(ToHost::Command { command: None, .. })
                    ),
                };
                assert!(!is_known, "{opcode:02X} from the {from} has no example");
            }
        }
    }
}
