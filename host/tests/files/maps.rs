use mordant_host::read_map;
use mordant_sim::{Map, Pos, Rect, Value};

fn read(text: &str) -> Result<Map, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m");
    std::fs::write(&path, text).unwrap();
    read_map(&path).map_err(|error| error.replace(&format!("{}/", folder.path().display()), ""))
}

/// North at the top, with `#` for each blocked tile.
fn picture(map: &Map) -> String {
    let mark = |x, y| if map.get(Pos::new(x, y)).unwrap().blocked { '#' } else { '.' };
    let row = |y| (0..map.bounds().width()).map(|x| mark(x, y)).collect::<String>();
    (0..map.bounds().height()).rev().map(row).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_grid_is_read_as_people_type_it() {
    let clean = read("type octile\nheight 2\nwidth 4\nmap\n@OTW\n.GS.\n").unwrap();
    assert_eq!(picture(&clean), "#### ....");
    for text in [
        "\u{feff}\r\nType Octile\r\nWIDTH\t4\r\nHeight  2\r\nMap\r\n\r\n@otw  \r\n.gs.\r\n\r\n",
        "##TW\n..S.",
        "@@TW\r..S.\r",
    ] {
        assert_eq!(read(text).as_ref(), Ok(&clean), "{text:?}");
    }
}

#[test]
fn a_mistake_in_a_grid_is_named_with_its_line() {
    for (text, expected) in [
        ("...\n\n..\n", "m:3: this row has 2 tiles, and the width is 3"),
        ("...\n.x.\n", "m:2: 'x' in column 2 is no tile"),
        ("height 3\nmap\n..\n..", "m: its height is 3, and it has 2 rows"),
        ("width wide\n..", "m:1: width takes a whole number"),
        ("width 99999999999\n..", "m: it is 99999999999 × 1 tiles"),
        ("type octile\n", "m: it has no rows"),
        ("@@", "m: every tile is blocked"),
        ("{ \"tiledversion\": 1 }", "m: Tiled's JSON cannot be read"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

/// Three tiles by two, of 10 pixels. Tiles 2 and 3 collide, and tile 4 says that it does not.
fn tmx(attributes: &str, layers: &str) -> Result<Map, String> {
    let tile = |id, property| {
        format!(r#"<tile id="{id}"><properties><property {property}/></properties></tile>"#)
    };
    let tiles = [
        tile(1, r#"name="Collides" type="bool" value="true""#),
        tile(2, r#"name="collides" value="TRUE""#),
        tile(3, r#"name="collides" type="bool" value="false""#),
    ];
    read(&format!(
        r#"<?xml version="1.0"?><map version="1.10" width="3" height="2" tilewidth="10" tileheight="10" {attributes}>
        <tileset firstgid="1" name="t" tilewidth="10" tileheight="10" tilecount="4" columns="4">
        <image source="absent.png" width="40" height="10"/>{}</tileset>{layers}</map>"#,
        tiles.concat()
    ))
}

const SQUARE: &str = r#"orientation="orthogonal""#;

fn layer(name: &str, tiles: &str) -> String {
    format!(
        r#"<layer id="1" name="{name}" width="3" height="2"><data encoding="csv">{tiles}</data></layer>"#
    )
}

#[test]
fn a_tile_is_blocked_by_its_property_or_by_a_collision_layer() {
    let blocked = |layers: &str| picture(&tmx(SQUARE, layers).unwrap());
    // The second is flipped, and a tile on top does not unblock the one below.
    assert_eq!(
        blocked(&(layer("a", "1,2147483650,3,4,0,0") + &*layer("b", "0,1,0,0,0,0"))),
        ".## ..."
    );
    assert_eq!(blocked(&layer("COLLISION", "0,0,0,1,0,4")), "... #.#");
    assert_eq!(
        blocked(&format!(
            r#"<group id="2" name="collision">{}</group>"#,
            layer("a", "1,0,0,0,0,0")
        )),
        "#.. ..."
    );
    let boxed = r#"<objectgroup id="1" name="Collision"><object id="1" x="9" y="10" width="22" height="10"/></objectgroup>"#;
    assert_eq!(blocked(boxed), "... .##");
    let open = r#"<objectgroup id="1" name="o"><object id="1" gid="2" x="0" y="10" width="10" height="10"/>
        <object id="2" gid="2" x="10" y="10" width="10" height="10"><properties>
        <property name="collides" type="bool" value="false"/></properties></object></objectgroup>"#;
    assert_eq!(blocked(open), "#.. ...");
    let map =
        tmx(SQUARE, &(layer("a", "4,1,1,1,1,1") + &*layer("Collision", "1,0,0,0,0,0"))).unwrap();
    assert_eq!(map.get(Pos::new(0, 1)).unwrap().kind, 3);
}

#[test]
fn objects_become_places_and_one_is_the_spawn() {
    let objects = r#"<objectgroup id="1" name="o">
        <object id="1" name="monster spawn" type="lair" x="0" y="0" width="20" height="20">
          <properties><property name="count" type="int" value="3"/></properties></object>
        <object id="2" name="Spawn Point" x="25" y="3"><point/></object>
        <object id="3" name="chest" gid="1" x="10" y="20" width="10" height="10"/></objectgroup>"#;
    let map = tmx(SQUARE, objects).unwrap();
    assert_eq!(map.spawn(), Some(Pos::new(2, 1)));
    let [lair, _, chest] = map.places() else { panic!("{:?}", map.places()) };
    assert_eq!(
        (&*lair.class, lair.area, &lair.properties["count"]),
        ("lair", Rect::new(Pos::new(0, 0), 2, 2), &Value::Int(3))
    );
    assert_eq!(chest.area, Rect::square(Pos::new(1, 0), 1));
}

#[test]
fn an_infinite_map_is_as_large_as_its_tiles() {
    let chunks = r#"<layer id="1" name="a" width="3" height="2"><data encoding="csv">
        <chunk x="-2" y="-1" width="2" height="1">2,1</chunk><chunk x="2" y="1" width="2" height="1">1,0</chunk></data></layer>"#;
    assert_eq!(
        picture(&tmx(&format!(r#"{SQUARE} infinite="1""#), chunks).unwrap()),
        "#.... ..... ....."
    );
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let ground = layer("a", "1,1,1,1,1,1");
    let object = |rest: &str| {
        format!(
            r#"<objectgroup id="1" name="Collision"><object id="7" {rest}</object></objectgroup>"#
        )
    };
    for (attributes, layers, expected) in [
        (r#"orientation="hexagonal""#, ground.clone(), "hexagonal maps cannot be used"),
        (r#"orientation="isometric""#, ground, "isometric maps cannot be used"),
        (SQUARE, layer("a", "1,1"), "does not fill its width and height"),
        (SQUARE, r#"<tileset firstgid="9" source="absent.tsx"/>"#.into(), "cannot read absent.tsx"),
        (
            SQUARE,
            r#"<layer id="1" name="a" width="3" height="2"><data><tile gid="1"/></data></layer>"#
                .into(),
            "Tile Layer Format",
        ),
        (
            SQUARE,
            object(r#"x="0" y="0"><polygon points="0,0 30,0 0,20"/>"#),
            "only an upright rectangle",
        ),
        (SQUARE, object(r#"name="spawn" x="99" y="0">"#), "the spawn, is not on the map"),
        (
            SQUARE,
            "<group>".repeat(20_000) + &*"</group>".repeat(20_000),
            "nests more than 100 deep",
        ),
        (SQUARE, "<layer".into(), "not a TMX map"),
    ] {
        let error = tmx(attributes, &layers).unwrap_err();
        assert!(error.contains(expected) && !error.contains('\n'), "{error}");
    }
}

#[test]
fn a_template_that_includes_itself_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let object = r#"<object id="1" template="loop.tx"/>"#;
    std::fs::write(folder.path().join("loop.tx"), format!("<template>{object}</template>"))
        .unwrap();
    let size = r#"version="1" width="1" height="1" tilewidth="1" tileheight="1""#;
    let map = format!(r#"<map {SQUARE} {size}><objectgroup id="1">{object}</objectgroup></map>"#);
    std::fs::write(folder.path().join("m.tmx"), map).unwrap();
    assert!(read_map(&folder.path().join("m.tmx")).unwrap_err().contains("includes itself"));
}
