//! Writes something for each target to start from. Run it in the `fuzz` folder.

use std::fs;
use std::path::Path;

use mordant_host::Recording;
use mordant_protocol::{TickRecord, pack};
use mordant_sim::*;

fn seed(target: &str, bytes: &[u8]) {
    let folder = Path::new("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(format!("seed-{}", bytes.len())), bytes).unwrap();
}

fn main() {
    let player = PlayerId(3);
    let order = |order| Input::command(player, Command::order((7..10).map(UnitId), order, false));
    let ticks = [
        Input::StartMatch,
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
