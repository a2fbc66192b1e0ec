//! From a game's files to the art that its clients get.

use std::path::Path;

use mordant_runtime::Config;
use mordant_runtime::art::{Art, Manifest, MapArt, Picture, expand};

/// Opaque where `is_drawn` says.
fn png(width: u32, height: u32, is_drawn: impl Fn(u32, u32) -> bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let pixels =
        (0..width * height).flat_map(|at| [255 * u8::from(is_drawn(at % width, at / width)); 4]);
    encoder.write_header().unwrap().write_image_data(&Vec::from_iter(pixels)).unwrap();
    bytes
}

fn load_in(folder: &Path, game: &str, files: &[(&str, &[u8])]) -> (Art, Manifest) {
    for (name, bytes) in files.iter().chain(&[("mordant.toml", game.as_bytes())]) {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), bytes).unwrap();
    }
    let mut art = Art::load(&Config::load(Some(&folder.join("mordant.toml")), &[]).unwrap());
    art.problems.iter_mut().for_each(|it| *it = it.replace(&format!("{}/", folder.display()), ""));
    let manifest = serde_json::from_slice(&art.files[&art.manifest]).unwrap();
    (art, manifest)
}

fn load(game: &str, files: &[(&str, &[u8])]) -> (Art, Manifest) {
    load_in(tempfile::tempdir().unwrap().path(), game, files)
}

fn corners(picture: &Picture) -> Vec<(u32, u32, u32)> {
    picture.frames.iter().map(|it| (it.x, it.y, it.ms)).collect()
}

const TOWN: &str = r#"<map width="2" height="2" tilewidth="8" tileheight="8">
  <tileset firstgid="1" source="sets/ground.tsx"/>
  <tileset firstgid="10" tilewidth="8" tileheight="24" tilecount="1"><tileoffset x="2" y="4"/>
    <tile id="0"><image source="tree.png" width="8" height="24"/></tile></tileset>
  <layer name="Ground"><data encoding="csv">1,2,3,2147483652</data></layer>
  <layer name="Plans" visible="0"><data encoding="csv">0,3,0,0</data></layer>
  <group name="Above Player" opacity="0.5"><layer offsetx="2"><data encoding="csv">10,0,0,0</data></layer></group>
  <layer name="Collision"><data encoding="csv">0,0,1,0</data></layer>
  <objectgroup><object name="treasure" gid="2" x="0" y="8"/></objectgroup></map>"#;

const GROUND: &str = r#"<tileset tilewidth="8" tileheight="8" spacing="2" margin="1" tilecount="4">
  <image source="ground.png" trans="ff00ff" width="20" height="20"/>
  <tile id="1"><animation><frame tileid="1" duration="70"/><frame tileid="2" duration="30"/></animation></tile></tileset>"#;

#[test]
fn a_tiled_map_keeps_its_layers_and_not_its_objects() {
    let (ground, tree) = (png(20, 20, |_, _| true), png(8, 24, |_, _| true));
    let (art, manifest) = load(
        "[zones.town]\nmap = 'town.tmx'\n[zones.field]",
        &[
            ("town.tmx", TOWN.as_bytes()),
            ("sets/ground.tsx", GROUND.as_bytes()),
            ("sets/ground.png", &ground),
            ("tree.png", &tree),
            ("unused.png", &png(1, 1, |_, _| true)),
        ],
    );
    assert_eq!((&art.problems[..], art.files.len(), manifest.map_of("field")), (&[][..], 4, None));
    let file = &art.files[manifest.map_of("town-3-1").unwrap()];
    assert!(!String::from_utf8_lossy(file).contains("treasure"));
    let map: MapArt = serde_json::from_slice(file).unwrap();
    assert_eq!(expand(&map.kinds), [2, 3, 4, 2]);
    let layers = map.layers.iter().map(|it| (it.above, it.opacity, it.left, expand(&it.cells)));
    assert_eq!(
        Vec::from_iter(layers),
        [(false, 1.0, 0.0, vec![24, 33, 8, 16]), (true, 0.5, 0.25, vec![0, 0, 40, 0])]
    );
    assert_eq!(corners(&map.tiles[&1]), [(11, 1, 70), (1, 11, 30)]);
    assert_eq!(map.tiles[&3].clear, Some(0xFF_00FF));
    let Picture { left, bottom, width, height, .. } = map.tiles[&4];
    assert_eq!([left, bottom, width, height], [0.25, -0.5, 1.0, 3.0]);
}

#[test]
fn a_map_cannot_have_a_file_served_that_is_no_picture() {
    let (art, manifest) = load(
        "game.map = 'town.tmx'",
        &[
            ("town.tmx", TOWN.as_bytes()),
            ("sets/ground.tsx", GROUND.as_bytes()),
            ("tree.png", b"a secret"),
        ],
    );
    assert_eq!((art.files.len(), manifest.map), (1, None));
    assert!(art.problems[0].starts_with("cannot read sets/ground.png"), "{:?}", art.problems);
    assert!(art.problems[1].starts_with("tree.png is no PNG"), "{:?}", art.problems);
}

#[test]
fn an_art_file_names_sheets_and_sounds_and_its_changes_are_noticed() {
    let text = "\u{feff}tile = 8\r\n[units.3]\r\nfile = 'hero.png'\r\nsize = [16, 12]\r\nframes = 2\r\nfacings = 'SE'\r\n\
        [effects.blast]\r\nfile = 'hero.png'\r\nat = [1, 2]\r\n[sounds]\r\nboom = 'Boom.WAV'\r\n";
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("art.toml", text.as_bytes()),
        ("hero.png", &png(32, 24, |_, _| true)),
        ("Boom.WAV", b"RIFF"),
    ];
    let (art, manifest) = load_in(folder.path(), "game.art = 'art.toml'", &files);
    assert_eq!(art.problems, [""; 0]);
    let hero = &manifest.units[&3];
    assert_eq!(
        hero.each_ref().map(|it| (it.frames[0].y, it.flip)),
        [(0, 0), (12, 0), (0, 0), (12, 1)]
    );
    assert_eq!(corners(&hero[1]), [(0, 12, 0), (16, 12, 0)]);
    assert_eq!((hero[0].left, hero[0].height, hero[0].tint), (-0.5, 1.5, true));
    assert_eq!(corners(&manifest.effects["blast"]), [(8, 16, 100)]);
    assert_eq!(*art.files[&manifest.sounds["boom"]], *b"RIFF");
    assert!(art.is_current());
    std::fs::write(folder.path().join("Boom.WAV"), "RIFF and more").unwrap();
    assert!(!art.is_current());
}

#[test]
fn a_mistake_in_an_art_file_is_named_with_its_line() {
    for (text, expected) in [
        (
            "\n[units.0]\nfile = 'a.png'\nframes = 3",
            "art.toml:2: a.png is 32 × 16 pixels, so it has no cell of 16 × 16 at column 2",
        ),
        ("[units.hero]\nfile = 'a.png'", "art.toml:1: a kind is a number"),
        ("[units.0]\nfile = 'a.png'\nfacings = 'up'", "art.toml:1: facings has one of"),
        ("[units.0]\nfile = 'a.png'\nframe = 2", "art.toml:3: unknown field `frame`"),
        ("tile = 0", "art.toml:1: invalid value"),
        ("[sounds]\nkey = 'mordant.toml'", "art.toml:2: a sound is a .wav"),
    ] {
        let (art, _) = load(
            "game.art = 'art.toml'",
            &[("art.toml", text.as_bytes()), ("a.png", &png(32, 16, |_, _| true))],
        );
        assert!(art.problems[0].starts_with(expected), "{:?}", art.problems);
    }
}

#[test]
fn a_sheets_clear_cells_say_nothing() {
    let sheet = png(8, 20, |x, y| [(0, 0), (1, 3), (1, 2)].contains(&(x / 4, y / 4)));
    let (_, manifest) = load("game.sheet = 's.png'", &[("s.png", &sheet)]);
    assert_eq!((Vec::from_iter(manifest.tiles.keys()), manifest.units.len()), (vec![&0], 1));
    assert_eq!(manifest.units[&1].each_ref().map(|it| it.frames[0].y), [12, 8, 12, 12]);
}

#[test]
fn a_games_own_page_has_only_what_a_browser_uses() {
    let names = [
        "web/index.html",
        "web/js/a.js",
        "web/.secret.json",
        "web/key.pem",
        "main.rhai",
        "index.html",
    ];
    let files = names.map(|name| (name, &b"x"[..]));
    let (art, _) = load("game.page = 'web'", &files);
    assert_eq!(Vec::from_iter(art.page.keys()), ["index.html", "js/a.js"]);
    let (art, _) = load("game.page = '.'\ngame.script = 'main.rhai'", &files);
    assert!(art.page.is_empty() && art.problems[0].contains("a folder of its own"));
}
