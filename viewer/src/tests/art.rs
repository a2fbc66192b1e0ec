//! A game's own art, from the host and from a sheet.

use mordant_runtime::art;

use super::*;
use crate::art::{Library, write_built_in_sheet};
use crate::gfx::png_file::write_png;
use crate::gfx::sprite::SOLID;

const RED: u32 = 0xF0_0000;
const GREEN: u32 = 0x00_F000;
const BLUE: u32 = 0x00_00F0;
const GREY: u32 = 0x40_4040;

fn png(path: &std::path::Path, width: u32, pixels: &[u32]) {
    let pixels = Vec::from_iter(pixels.iter().map(|it| if *it == 0 { 0 } else { SOLID | it }));
    write_png(std::fs::File::create(path).unwrap(), width, &pixels).unwrap();
}

impl Bench {
    /// The colours of a tile's four quarters, in reading order.
    fn quarters(&self, x: u16, y: u16) -> [u32; 4] {
        let Area { x, y, width, .. } = self.tile(x, y);
        let at = |(across, down)| Area::new((x + across * width / 4, y + down * width / 4), (1, 1));
        [(1, 1), (3, 1), (1, 3), (3, 3)].map(|it| self.pixels(at(it))[0])
    }
}

/// Tiles of 2 × 2 pixels: 1 is grey, 2 has a red top right, 3 turns from blue to grey, and 4 is red and two tall.
const MAP: &str = r#"<map orientation="orthogonal" width="7" height="3" tilewidth="2" tileheight="2">
 <tileset firstgid="1" name="a" tilewidth="2" tileheight="2" tilecount="3" columns="3"><image source="a.png" width="6" height="2"/>
  <tile id="2"><animation><frame tileid="2" duration="200"/><frame tileid="0" duration="200"/></animation></tile></tileset>
 <tileset firstgid="4" name="b" tilewidth="2" tileheight="4" tilecount="1" columns="1"><image source="b.png" width="2" height="4"/></tileset>
 <layer name="Ground" width="7" height="3"><data encoding="csv">1,1,1,1,1,1,1, 1,1,1,1,1,1,1, 1,1,1,1,1,1,1</data></layer>
 <layer name="Things" width="7" height="3"><data encoding="csv">0,0,0,0,0,0,0, 0,0,0,0,0,0,0, 2,2147483650,1073741826,536870914,3,4,2</data></layer>
 <layer name="Above" width="7" height="3"><data encoding="csv">0,2,0,0,0,0,0, 0,0,0,0,0,0,0, 0,0,0,0,0,0,0</data></layer>
</map>"#;

#[test]
fn a_hosts_art_is_fetched_and_drawn_in_layers_with_flips_and_frames() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    png(&path("a.png"), 6, &[GREY, GREY, 0, RED, BLUE, BLUE, GREY, GREY, 0, 0, BLUE, BLUE]);
    png(&path("b.png"), 2, &[RED; 8]);
    // It takes several parts.
    let mut noise = mordant_sim::Random::new(1);
    let mut sheet = Vec::from_iter((0..40_000).map(|_| noise.below(1 << 24) as u32));
    sheet[..2].copy_from_slice(&[0xFF_00FF, GREEN]);
    png(&path("hero.png"), 200, &sheet);
    std::fs::write(path("m.tmx"), MAP).unwrap();
    std::fs::write(path("art.toml"), "tile = 1\nunits.0 = { file = 'hero.png', frames = 2 }")
        .unwrap();
    let settings = format!(
        "game.map={} game.art={} world.spawn=1,2 world.view_range=9",
        path("m.tmx").display(),
        path("art.toml").display()
    );
    let script = r#"fn on_start() { set_tile_kind(6, 0, 3); set_tile_kind(0, 1, 1); show_all("c", #{ type: "camera" }); }"#;
    let mut bench = Bench::new(script, &settings);
    bench.until(|it| {
        it.quarters(1, 2) == [PLAYERS[0], RED, PLAYERS[0], PLAYERS[0]]
            && it.quarters(5, 1) == [RED; 4]
    });

    let flipped = [0, 1, 2, 3].map(|x| bench.quarters(x, 0).iter().position(|it| *it == RED));
    assert_eq!(flipped, [1, 0, 3, 2].map(Some));
    assert_eq!(bench.quarters(0, 1), [GREY, RED, GREY, GREY], "what play has changed");
    [BLUE, GREY].into_iter().for_each(|it| bench.until(|bench| bench.quarters(4, 0) == [it; 4]));
    bench.tap(Key::Right);
    bench.until(|it| it.shows(2, 2, GREEN));
    bench.until(|it| it.quarters(2, 2) == [PLAYERS[0]; 4]);
}

#[test]
fn art_comes_during_the_lobby() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("art.toml");
    png(&path.with_file_name("hero.png"), 1, &[GREEN]);
    std::fs::write(&path, "tile = 1\nunits.0 = { file = 'hero.png' }").unwrap();
    let settings = format!("game.art={} world.mode=match match.min_players=1", path.display());
    let mut bench = Bench::new("", &settings);
    (0..5).for_each(|_| bench.keys([]));
    bench.tap(Key::R);
    while bench.app.report.roster.stage == Stage::Lobby && bench.now_ms < 1_000_000 {
        bench.keys([]);
    }
    assert!(bench.app.canvas.pixels().contains(&GREEN), "in the match's first frame");
}

#[test]
fn a_sheet_takes_the_place_of_the_pictures_that_it_has() {
    let mut bench = Bench::new("fn on_start() { set_tile_kind(6, 5, 1); }", "");
    let (path, mut config) = (bench.folder.path().join("sheet.png"), Config::default());
    png(&path, 2, &[0, BLUE, 0, 0, 0, 0, 0xFF_00FF, 0, 0, 0]);
    config.sheet = Some(path.clone());
    bench.app.art = Art::new(Library::new(art::Art::load(&config), Default::default()));
    bench.until(|it| it.quarters(6, 5) == [BLUE; 4]);
    assert!(!bench.shows(7, 5, BLUE) && bench.quarters(5, 5) == [PLAYERS[0]; 4]);

    write_built_in_sheet(&path).unwrap_err();
    write_built_in_sheet(config.sheet.insert(path.with_file_name("new.png"))).unwrap();
    assert_eq!(art::Art::load(&config).problems, [""; 0]);
}
