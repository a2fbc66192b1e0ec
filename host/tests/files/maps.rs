use mordant_host::read_map;
use mordant_sim::{Map, Pos, Rect, Value};

fn read(text: &str) -> Result<Map, String> {
    read_files(&[("m", text)])
}

/// The first file is the map.
fn read_files(files: &[(&str, &str)]) -> Result<Map, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    read_map(&folder.path().join(files[0].0))
        .map_err(|error| error.replace(&format!("{}/", folder.path().display()), ""))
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
        (SQUARE, r#"<layer><data encoding="hex">01</data></layer>"#.into(), "Tile Layer Format"),
        (SQUARE, r#"<layer><data encoding="base64">!</data></layer>"#.into(), "damaged data"),
        (SQUARE, layer("a", "1,1,x,1,1,1"), r#"the layer "a" has "x" for a tile"#),
        (SQUARE, object(r#"x="west">"#), r#"m:3: the x of <object> cannot be "west""#),
        (
            SQUARE,
            r#"<layer width="99999" height="99999"><data encoding="csv">1</data></layer>"#.into(),
            "more than 4096 × 4096 tiles",
        ),
        (SQUARE, object(r#"name="spawn" x="99" y="0">"#), "the spawn, is not on the map"),
        (
            SQUARE,
            "<group>".repeat(20_000) + &*"</group>".repeat(20_000),
            "nests more than 100 deep",
        ),
        (SQUARE, "<layer".into(), "its XML cannot be read"),
    ] {
        let error = tmx(attributes, &layers).unwrap_err();
        assert!(error.contains(expected) && !error.contains('\n'), "{error}");
    }
}

/// Four tiles by three, of 10 pixels, with nothing that is optional.
fn bare(inside: &str) -> String {
    format!(r#"<map width="4" height="3" tilewidth="10" tileheight="10">{inside}</map>"#)
}

fn walls(inside: &str) -> String {
    picture(&read(&bare(inside)).unwrap())
}

fn csv(attributes: &str, tiles: &str) -> String {
    format!(r#"<layer {attributes}><data encoding="csv">{tiles}</data></layer>"#)
}

const OPEN: &str =
    r#"<properties><property name="collides" type="bool" value="false"/></properties>"#;
const SOLID: &str =
    r#"<properties><property name="collides" type="bool" value="true"/></properties>"#;

#[test]
fn what_the_format_leaves_optional_is_optional() {
    let map = read(&bare(&format!(
        r#"<properties><property name="c" type="color" value=""/></properties>
        <tileset firstgid="1" tilewidth="10" tileheight="10" margin="1" spacing="2">
          <image width="36" height="24"/><tile id="1">{SOLID}</tile></tileset>
        <tileset firstgid="20"><image source="no size.png"/></tileset>
        <tileset firstgid="30"/><imagelayer/><unknown a="&what;"><layer/></unknown>{}
        <objectgroup><object><properties><property name="n" type="int"/><property name="b" type="bool"/>
          <property name="c" type="color" value=""/><property name="t">a &amp;&#10;b</property>
        </properties></object></objectgroup>"#,
        csv("", &format!("1,{},20,31, 0,0,0,0, 0,0,0,0", 2 | 0x1000_0000)),
    )))
    .unwrap();
    assert_eq!(picture(&map), ".#.. .... ....");
    // The first tileset has 3 × 2 tiles, and the second reaches to the third.
    assert_eq!([0, 1, 2, 3].map(|x| map.get(Pos::new(x, 2)).unwrap().kind), [0, 1, 6, 17]);
    let values: Vec<_> = map.places()[0].properties.values().cloned().collect();
    assert_eq!(values, [false.into(), Value::Int(0), Value::Int(0), "a &\nb".into()]);
}

#[test]
fn every_layer_format_gives_the_same_tiles() {
    let base64 = |how: &str, text: &str| {
        format!("<data encoding=\"base64\" compression=\"{how}\">\r\n {text}\r\n</data>")
    };
    for data in [
        format!(r#"<data><tile/><tile gid="1"/>{}<tile gid="1"/></data>"#, "<tile/>".repeat(9)),
        base64("", "AAAAAAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABAAAA"),
        base64("zlib", "eJxjYGBgYGQgDoDUAQAAYAAD"),
        base64("gzip", "H4sIAAAAAAACA2NgYGBgZCAOgNQBAJLsHGAwAAAA"),
        base64(
            "zstd",
            "KLUv/SAwgQEAAAAAAAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABAAAA",
        ),
    ] {
        assert_eq!(walls(&format!(r#"<layer name="Collision">{data}</layer>"#)), ".#.. .... ...#");
    }
}

#[test]
fn an_object_blocks_the_tiles_whose_middles_it_covers() {
    for (object, expected) in [
        (r#"x="9" y="9" width="22" height="12">"#, ".... .##. ...."),
        (r#"x="5" y="5" width="10" height="10">"#, ".... .#.. ...."),
        (r#"x="30" y="0" width="30" height="10" rotation="90">"#, "..#. ..#. ..#."),
        (r#"x="0" y="-3" width="50" height="4" rotation="45">"#, "#... .#.. ..#."),
        (r#"><polygon points="0,0 32,0 0,32"/>"#, "###. ##.. #..."),
        (r#"><polygon points="0,0 40,0 40,30 30,30 30,10 10,10 10,30 0,30"/>"#, "#### #..# #..#"),
        (r#"><polyline points="0,0 32,0 0,32 0,0"/>"#, "###. ##.. #..."),
        (r#"x="2" y="2" width="26" height="26"><ellipse/>"#, ".#.. ###. .#.."),
        (r#"x="2" y="2" width="36" height="26"><capsule/>"#, ".##. #### .##."),
        (r#"><polyline points="4,6 36,4 35,26"/>"#, "#### ...# ...#"),
        (r#"y="10"><polyline points="0,0 40,0.3"/>"#, ".... .... ...."),
        (r#"x="12" y="22"><point/>"#, ".... .... .#.."),
    ] {
        for (layer, class) in [("Collision", ""), ("collisions", ""), ("things", "COLLISION")] {
            let with = |properties: &str| {
                walls(&format!(
                    r#"<objectgroup name="{layer}"><object class="{class}" {object}{properties}</object></objectgroup>"#
                ))
            };
            assert_eq!(with(""), expected, "{layer} {object}");
            assert_eq!(with(OPEN), ".... .... ....", "{layer} {object}");
        }
    }
}

#[test]
fn a_layer_or_tile_blocks_by_its_name_or_class_unless_it_says_not() {
    let set = format!(
        r#"<tileset firstgid="1"><tile id="1" type="Collision"/><tile id="2" class="collision">{OPEN}</tile></tileset>"#
    );
    let row = |attributes| walls(&(set.clone() + &*csv(attributes, "1,2,3,0, 0,0,0,0, 0,0,0,0")));
    assert_eq!(row(""), ".#.. .... ....");
    assert_eq!(row(r#"name="Collisions""#), "##.. .... ....");
    assert_eq!(row(r#"class="Collision""#), "##.. .... ....");
    let layer = csv(r#"name="Collisions""#, "1,1,1,1, 0,0,0,0, 0,0,0,0");
    assert_eq!(walls(&format!("{set}<group>{OPEN}{layer}</group>")), ".... .... ....");
}

#[test]
fn a_collision_shape_goes_where_its_tile_is_drawn() {
    // A tree two tiles wide and high, whose trunk is its bottom left quarter. A post covers no middle.
    let trunk = r#"<objectgroup><object y="10" width="10" height="10"/></objectgroup>"#;
    let set = format!(
        r#"<tileset firstgid="1" tilewidth="20" tileheight="20"><tile id="0">{trunk}</tile>
        <tile id="1">{OPEN}{trunk}</tile>
        <tile id="2"><objectgroup><object y="18" width="2" height="2"/></objectgroup></tile></tileset>"#
    );
    let [h, v, d] = [1_u32 << 31, 1 << 30, 1 << 29];
    for (gid, expected) in [
        (1, ".... .#.. ...."),
        (1 | h, ".... ..#. ...."),
        (1 | v, ".#.. .... ...."),
        (1 | d, "..#. .... ...."),
        (2, ".... .... ...."),
        (3, ".... .... ...."),
    ] {
        let tile = csv("", &format!("0,0,0,0, 0,{gid},0,0, 0,0,0,0"));
        assert_eq!(walls(&format!("{set}{tile}")), expected, "{gid:x}");
        let object = format!(r#"<objectgroup><object gid="{gid}" x="10" y="20"/></objectgroup>"#);
        assert_eq!(walls(&format!("{set}{object}")), expected, "{gid:x}");
    }
    let large = r#"<objectgroup><object gid="1" y="30" width="40" height="40"/></objectgroup>"#;
    assert_eq!(walls(&format!("{set}{large}")), ".... ##.. ##..");
    // Shapes that leave no way in are not meant as walls.
    assert_eq!(walls(&format!("{set}{}", csv("", &["1"; 12].join(",")))), ".... .... ....");
}

#[test]
fn a_tile_object_with_no_size_stands_where_its_picture_is() {
    let map = read(&bare(
        r#"<tileset firstgid="1" tilewidth="10" tileheight="10"><tile id="1"><image width="20" height="20"/></tile></tileset>
        <tileset firstgid="3" tilewidth="10" tileheight="10"><tileoffset x="10"/></tileset>
        <objectgroup><object gid="1" x="10" y="10"/><object gid="2" x="20" y="30"/><object gid="3" y="30"/>
        <object gid="1" name="spawn" x="30" y="0"/></objectgroup>"#,
    ))
    .unwrap();
    let areas: Vec<_> = map.places().iter().map(|place| place.area).collect();
    let at = |x, y, side| Rect::square(Pos::new(x, y), side);
    assert_eq!(areas, [at(1, 2, 1), at(2, 0, 2), at(1, 0, 1), at(3, 2, 1)]);
}

const JSON_TILESET: &str = r#"{"type": "tileset", "tilewidth": 10, "tileheight": 10,
    "tiles": [{"id": 1, "type": "rock", "properties": [{"name": "collides", "type": "bool", "value": true}]}]}"#;

#[test]
fn an_instance_has_what_its_template_has_unless_it_has_its_own() {
    let map = bare(
        r#"<objectgroup><object template="sub/a.tx" y="10"/><object template="sub/a.tx" class="gem" x="10" y="10"/>
        <object template="sub/b.tj" type="gem" name="own" x="20" y="20"/></objectgroup>"#,
    );
    let xml = r#"<template><tileset firstgid="5" source="t.tsj"/><object name="a" type="ore" gid="6"/></template>"#;
    let json = r#"{"type": "template", "object": {"name": "b", "type": "ore", "width": 20, "height": 10}}"#;
    let files = [("m", &*map), ("sub/a.tx", xml), ("sub/b.tj", json), ("sub/t.tsj", JSON_TILESET)];
    let map = read_files(&files).unwrap();
    let places: Vec<_> =
        map.places().iter().map(|it| (&*it.name, &*it.class, it.area.width())).collect();
    assert_eq!(places, [("a", "ore", 1), ("a", "gem", 1), ("own", "gem", 2)]);
    assert_eq!(picture(&map), "##.. .... ....");
}

#[test]
fn json_gives_the_same_map_as_xml() {
    let xml = bare(&format!(
        r##"<tileset firstgid="1" source="t.tsj"/>{}<group offsetx="10"><objectgroup name="Collisions">
        <object name="wall" y="20"><polygon points="0,0 20,0 20,10 0,10"/><properties>
          <property name="c" type="color" value="#ff102030"/><property name="f" type="float" value="0.1"/>
          <property name="k" type="class"><properties><property name="n" type="int" value="2"/></properties></property>
          <property name="l" type="list"><item type="int" value="1"/><item value="x"/></property>
        </properties></object><object type="spawn" x="5" y="15"><point/></object></objectgroup></group>"##,
        csv("", "1,2,0,0, 0,0,0,0, 0,0,0,3")
    ));
    let json = |tileset: &str| {
        format!(
            r##"{{"width": 4, "height": 3, "tilewidth": 10, "tileheight": 10, "tilesets": [{tileset}], "layers": [
            {{"type": "tilelayer", "data": [1,2,0,0, 0,0,0,0, 0,0,0,3]}},
            {{"type": "group", "offsetx": 10, "layers": [{{"name": "Collisions", "objects": [
              {{"name": "wall", "y": 20, "polygon": [{{"x": 0, "y": 0}}, {{"x": 20, "y": 0}}, {{"x": 20, "y": 10}}, {{"x": 0, "y": 10}}],
                "properties": [{{"name": "c", "type": "color", "value": "#ff102030"}}, {{"name": "f", "type": "float", "value": 0.1}},
                  {{"name": "k", "type": "class", "value": {{"n": 2}}}},
                  {{"name": "l", "type": "list", "value": [{{"type": "int", "value": 1}}, {{"type": "string", "value": "x"}}]}}]}},
              {{"type": "spawn", "x": 5, "y": 15, "point": true}}]}}]}}]}}"##
        )
    };
    let read = |map: &str| read_files(&[("m", map), ("t.tsj", JSON_TILESET)]).unwrap();
    let expected = read(&xml);
    assert_eq!((&*picture(&expected), expected.spawn()), (".#.. .... .##.", Some(Pos::new(1, 1))));
    let external = json(r#"{"firstgid": 1, "source": "t.tsj"}"#);
    let before_1_2 =
        json(r#"{"firstgid": 1, "tiles": {"0": {}}, "tileproperties": {"1": {"collides": true}}}"#);
    let from_windows = format!("\u{feff}{}", external.replace('\n', "\r\n"));
    for text in [external, before_1_2, from_windows] {
        assert_eq!(read(&text), expected);
    }
}

#[test]
fn an_error_names_the_file_at_fault() {
    let map = bare(r#"<objectgroup><object template="sub/a.tx"/></objectgroup>"#);
    let template = r#"<template><tileset source="t"/><object/></template>"#;
    for (template, tileset, expected) in [
        (
            template,
            "<tileset>\n<tile id=\"one\"/></tileset>",
            "sub/t:2: the id of <tile> cannot be",
        ),
        (template, "<tileset>\n\n<tile></tileset>", "sub/t:3: its XML cannot be read"),
        (template, "{\n\"tilecount\": []}", "sub/t:2: its JSON cannot be read"),
        (template, r#"{"type": "map"}"#, r#"sub/t: it holds "map", and not a Tiled tileset"#),
        (&template.replace("\"t\"", "\"gone\""), "", "sub/a.tx: cannot read sub/gone"),
        (r#"<template><object template="a.tx"/></template>"#, "", "sub/a.tx: it includes itself"),
    ] {
        let error =
            read_files(&[("m", &map), ("sub/a.tx", template), ("sub/t", tileset)]).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_map_says_which_tiles_are_opaque_and_else_those_are_that_block() {
    let opaque = |map: Map| {
        let mark = |pos| if map.is_opaque(pos) { '#' } else { '.' };
        map.bounds().tiles().map(mark).collect::<String>()
    };
    assert_eq!(opaque(read("@TWS").unwrap()), "##..");
    let says =
        |value| format!(r#"<properties><property name="Opaque" value="{value}"/></properties>"#);
    let water = layer("water", "0,0,0,0,2,2").replace("<data", &format!("{}<data", says("false")));
    let smoke = format!(
        r#"<objectgroup><object id="1" x="20" y="0" width="10" height="20">{}</object></objectgroup>"#,
        says("true")
    );
    let map = tmx(SQUARE, &format!("{}{water}{smoke}", layer("walls", "1,1,1,2,1,1"))).unwrap();
    assert_eq!((picture(&map), opaque(map)), ("... ###".into(), "#.#..#".into()));
    let glass = read(
        r#"{"width": 2, "height": 1, "tilewidth": 8, "tileheight": 8, "layers": [{"data": [1, 2]}],
            "tilesets": [{"firstgid": 1, "tiles": [{"id": 0, "properties": [{"name": "opaque", "type": "bool", "value": true}]}]}]}"#,
    );
    assert_eq!(opaque(glass.unwrap()), "#.");
}
