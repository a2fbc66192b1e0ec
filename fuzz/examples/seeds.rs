//! Writes something for each target to start from. Run it in the `fuzz` folder.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use mordant_client::Client;
use mordant_core::cluster::{Answer::Here, FromDirectory, Prefix, ToDirectory};
use mordant_fuzz::Typed;
use mordant_host::{Output, Peer, Recording};
use mordant_protocol::{
    Arrival, ConnId, Deframer, Hello, RoomChoice, TickRecord, Version, pack, pack_snapshot,
};
use mordant_sim::*;

fn seed(target: &str, bytes: &[u8]) {
    let folder = Path::new("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    fs::write(
        folder
            .join(format!("seed-{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes))),
        bytes,
    )
    .unwrap();
}

fn sized<T: AsRef<[u8]>>(messages: impl IntoIterator<Item = T>) -> Vec<u8> {
    let sized = |it: &[u8]| Some([&[u8::try_from(it.len()).ok()?], it].concat());
    messages.into_iter().filter_map(|it| sized(it.as_ref())).flatten().collect()
}

/// Both sides of a visit to a room, or to a host in no cluster.
fn conversation(room: RoomChoice, commands: &[Command]) {
    let is_clustered = room != RoomChoice::Usual;
    let ((mut core, door), mut hello) =
        (mordant_fuzz::core(is_clustered), Hello::new(Version::Two, "A"));
    hello.room = room;
    let (mut client, peer) = (Client::greeting(hello), Peer { door, conn: ConnId(0) });
    let (mut said, mut heard) = (vec![b"\xFF\0CF".to_vec()], Vec::new());
    core.handle(0, peer, Arrival::Opened(None));
    for now_ms in 0..commands.len() + 4 {
        commands.get(now_ms.wrapping_sub(3)).map(|it| client.command(it.clone()));
        let now_ms = now_ms as u64 * 50;
        let say = |frame: &[u8]| {
            said.push(frame.to_vec());
            core.handle(now_ms, peer, Arrival::Frame(frame));
        };
        Deframer::default().feed(&client.poll_bytes(), say).unwrap();
        for message in core.poll_directory(now_ms) {
            if let ToDirectory::Lookup(it) = message {
                said.push(b"\xFF\x03{\"name\":\"B\",\"account\":\"b\"}".to_vec());
                core.handle_directory(now_ms, FromDirectory::Joined(Prefix::draw(1, true)));
                core.handle_directory(now_ms, FromDirectory::Answer(it.number, Here(None)));
            }
        }
        core.tick(now_ms);
        core.poll_output(|_, output| {
            let Output::Send(bytes) = output else { return };
            client.handle_bytes(bytes);
            Deframer::default().feed(bytes, |frame| heard.push(frame.to_vec())).unwrap();
        });
    }
    said.extend(
        [&b"\xFF\x01\x01\0\x09"[..], b"\xFF\x02\x01\x01b\x09\x01b\x01\x01e\x01A\0\x02"]
            .map(Vec::from),
    );
    seed("messages", &[vec![1 | u8::from(is_clustered) << 3], sized(said)].concat());
    seed("messages", &[vec![2], sized(heard)].concat());
}

fn main() {
    let player = PlayerId(3);
    let order = |order| Input::command(player, Command::order((7..10).map(UnitId), order, false));
    let typed = Typed::List(vec![
        Typed::Wide(u64::MAX, -1, u128::MAX),
        Typed::Names([("a".into(), Typed::Unit)].into()),
        Typed::Pairs([((-1, None), Typed::Unit)].into()),
        Typed::Fields { letter: 'é', maybe: Some(Some(true)), nothing: () },
    ]);
    seed("records", &postcard::to_stdvec(&Value::of(&typed).unwrap()).unwrap());
    let typed = mordant_fuzz::game().encode(&typed).unwrap();
    let ticks = [
        Input::StartMatch,
        Input::command(player, typed.clone()),
        order(Order::AttackMove(Pos::new(11, 0))),
        Input::command(player, Command::Action(1)),
        Input::command(player, Command::Choose("".into(), Some(1))),
        Input::command(player, Command::Message(("k".into(), Value::from_iter([1_u8])).into())),
        Input::Set { key: "unit.size".into(), value: "2".into() },
        Input::Remap(Map::shaped(Shape::Diamond, 12, 12).unwrap().into()),
        order(Order::Move(Pos::new(1, 6))),
        Input::Restart,
    ];
    for is_match in [false, true] {
        let (mut world, mut tokens) = (mordant_fuzz::world(is_match), vec![is_match.into(); 1]);
        for inputs in ticks.chunks(1).skip(usize::from(!is_match)) {
            world.tick(inputs);
            TickRecord::write(inputs, None, &mut tokens);
            seed("snapshots", &world.snapshot().encode());
        }
        seed("inputs", &tokens);
        seed("records", &tokens[1..]);
        seed("records", &pack(&tokens[1..]));
    }
    let recording =
        Recording::open(Path::new("../host/tests/recordings/skirmish.mordant")).unwrap();
    seed("snapshots", &recording.world_at(Tick(1200)).unwrap().snapshot().encode());
    seed("frames", b"\x02\x11\x68\x00\x02\x8E\x01\x11\x68\x00\x02\x8F\x02");
    let commands =
        [Command::Action(1), typed, Command::Interact, Command::Choose("".into(), Some(1))];
    for room in ["any", "private", "list", "watch:CFHKLM"].map(|it| it.parse().unwrap()) {
        conversation(room, &commands);
    }
    conversation(RoomChoice::Usual, &commands);

    // Each greets, and has a turn. Then one drops the other, or their hashes differ.
    let world = mordant_fuzz::world(false);
    let turn = postcard::to_stdvec(&commands[1]).unwrap();
    let start = [0, 1].into_iter().flat_map(|link: u8| {
        let turn = postcard::to_stdvec(&(link, 1_u8, link + 2, world.current_tick().0 + 1, &turn));
        [vec![link, 0, 1, link + 2, 3, 1, 2, 3], turn.unwrap()]
    });
    let (start, packed) = (sized(start), pack_snapshot(&world.snapshot(), world.hash()));
    seed("peers", &[&start[..], &sized([&[0, 3, 1, 3][..], &[0, 6]])].concat());
    let hashes = [0_u8, 1].map(|link| postcard::to_stdvec(&(link, 2_u8, world.hash())).unwrap());
    seed("peers", &[&start[..], &sized(hashes)].concat());
    let hashes = [0, 1].map(|link| vec![link, 2, 1, 1]);
    let pieces =
        packed.chunks(100).chain([&[][..]]).map(|it| [&[0, 4, it.len() as u8], it].concat());
    let ends = [vec![1, 3, 1, 1], vec![0, 5], vec![0, 5], vec![0, 6]];
    seed("peers", &[start, sized(hashes.into_iter().chain(pieces).chain(ends))].concat());

    for request in [
        "\0GET /api/rooms HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
        "\x02PROXY TCP6 ::2 ::3 1 2\r\nGET / HTTP/1.1\r\nupgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-version: 13\r\nsec-websocket-key: a\r\n\r\n",
        "\x03\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x10\x0A\0\0\x01\x0A\0\0\x02\0\x01\0\x02\x04\0\x01a\x11h\0\x07\0\0\x02DYEW",
        "\x04POST /api/players\0{\"account\": \"a\", \"name\": \"Ada\"}",
        "\x04POST /api/players/account:a/ban\0{\"reason\": \"r\", \"seconds\": 9}",
        "\x04POST /api/do/give\r\nidempotency-key: \"k\"\0{\"words\": [1, \"a\"], \"player\": \"Ada\"}",
        "\x04GET /api/events?after=0&limit=1&wait=0",
        "\x04GET /api/leaderboards/b?offset=1",
        "\x05GET /api/players?search=%41&after=1\r\nhost: [::1]:1",
        "\x05GET /area.png?x=1&y=1&width=9&height=9&across=4&up=4",
        "\x06GET /a/%67ame.json\r\nx-forwarded-for: [::2]:1, 10.0.0.3\r\norigin: http://a:1\r\naccept-encoding: gzip",
        "\x07room main kick \"Ada\" why",
        "\x07mute #1 30m",
    ] {
        seed("requests", request.as_bytes());
    }
    seed("messages", b"\x01\x09\x00\x00\x02DYEW\x01A\x03\xA0\x01\x02");
    seed(
        "messages",
        &[&[2, 20, 0x80][..], &[1; 19], &[9, 0x83, 0, 0x0C, 1, 5, 5, 1, 1, 0]].concat(),
    );
    seed("maps", b"type octile\nheight 2\nwidth 3\nmap\n.@T\n.WS\n");
    let image = fs::read("../scripts/bombs/things.png").unwrap();
    for (infinite, data) in [
        (0, r#"<data encoding="csv">1,2,0,1</data>"#),
        (1, r#"<data encoding="csv"><chunk x="-2" y="0" width="2" height="1">1,2</chunk></data>"#),
        (0, r#"<data encoding="base64" compression="zlib">eJxjZGBgYAJiRiiGAQAAUAAF</data>"#),
    ] {
        let map = format!(
            r#"<map version="1.10" orientation="orthogonal" width="2" height="2" tilewidth="8" tileheight="8" infinite="{infinite}">
<tileset firstgid="1" name="t" tilewidth="8" tileheight="8" tilecount="2" columns="2"><image source="t.png" width="16" height="8"/>
<tile id="1"><properties><property name="collides" type="bool" value="true"/></properties></tile></tileset>
<group name="g"><layer id="1" name="a" width="2" height="2">{data}</layer></group>
<objectgroup name="Collision"><object id="1" name="Spawn" x="1" y="1" width="4" height="4" rotation="0"/></objectgroup></map>"#
        );
        seed("maps", map.as_bytes());
        seed("art", &[map.as_bytes(), b"\0", &image].concat());
    }
    let map = r#"{"orientation":"orthogonal","width":2,"height":1,"tilewidth":8,"tileheight":8,
"tilesets":[{"firstgid":1,"name":"t","image":"t.png","tilewidth":8,"tileheight":8,"tilecount":2,"columns":2}],
"layers":[{"type":"tilelayer","name":"a","width":2,"height":1,"data":[1,2]}]}"#;
    seed("maps", map.as_bytes());
    let art = "tile = 8\nunits.0 = { file = \"t.png\", frames = 2, facings = \"se\" }\nicons.a.file = \"t.png\"";
    for text in [map, art, ""] {
        seed("art", &[text.as_bytes(), b"\0", &image].concat());
    }

    seed("data", b"\x04name;price;weight (text)\naxe;1 200;007\n\"b\"\"ow\";0x1F;true\n");
    seed("data", b"\x06[{\"name\": \"\\u00e9\", \"at\": [1, -2.0e1, null]}]");
    seed("data", b"\x03a.b = 1979-05-27\n[[wave]]\nunits = [1, 0x2]\n");
    seed("scripts", &fs::read("../scripts/main.rhai").unwrap());
    seed("scripts", &fs::read("../sim/tests/scripts/meanings.rhai").unwrap());
    seed("scripts", b"let a = [1, 2].map(|it| #{ n: it }); a[0].n += x_of(1); `${a}`.len() > 3");

    let keys = fs::read_to_string("../host/tests/core/keys/rsa.json").unwrap();
    let keys: serde_json::Value = serde_json::from_str(&keys).unwrap();
    let set =
        serde_json::json!({"keys": [{"kty": "RSA", "kid": "r", "n": keys["n"], "e": "AQAB"}]});
    for file in [set.to_string(), fs::read_to_string("../host/tests/core/keys/rsa.pem").unwrap()] {
        seed("tickets", format!("{file}\0{}", keys["RS256"].as_str().unwrap()).as_bytes());
    }
    seed("tickets", br#"{"sub": "u1", "exp": 7258118400, "nbf": 1, "iat": 1.5, "name": "Ada"}"#);
    for text in [
        "do give \"Sir \"\"L\"\"\" #7",
        "2026-03-17T15:05+01:00",
        "9FHKX7QM",
        "[\"wss://a.example.com/a\", \"[::1]:9\"]",
        "10.0.0.0/8 proxy-protocol",
        "redis://:secret@host:6379/0",
        "cave.world.view_range",
    ] {
        seed("words", text.as_bytes());
    }
}
