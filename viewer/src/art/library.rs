//! The game's own art: its manifest, the art of the map in hand, and their files. A file that is needed
//! and is not here is noted, for whoever can fetch it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use mordant_client::Client;
use mordant_runtime::art::{self, Layer, Manifest, MapArt, Picture, expand};
use mordant_sim::{Pos, Rect, printable};

use crate::gfx::sprite::Sprite;

/// What a host can make the viewer hold: the bytes of its files, the pixels of its images, and the cells
/// of its map's layers.
const FILE_BYTES: usize = 512 << 20;
const PIXELS: usize = 128 << 20;
const CELLS: usize = 128 << 20;

/// The most tiles that a picture is drawn across.
pub(super) const PICTURE_TILES: f32 = 16.0;

/// A map's art, with a value for each tile in place of runs.
pub(crate) struct Ground {
    width: usize,
    tiles: BTreeMap<u16, Picture>,
    pub(crate) kinds: Vec<u32>,
    pub(crate) layers: Vec<Layer>,
    /// How many tiles away its largest picture can show.
    pub(crate) overhang: u16,
}

impl Ground {
    fn read(json: &[u8], bounds: Rect) -> Result<Self> {
        let MapArt { width, height, tiles, kinds, mut layers } = serde_json::from_slice(json)?;
        ensure!(Pos::new(width, height) == bounds.end, "it is of a map of another size");
        let count = usize::from(width) * usize::from(height);
        ensure!(layers.len() * count <= CELLS, "it has too many layers");
        let whole = |runs: &[u32]| {
            Vec::from_iter(expand(runs).into_iter().chain([0].repeat(count)).take(count))
        };
        layers.iter_mut().for_each(|it| it.cells = whole(&it.cells));
        let reach = |it: &Picture| it.width.max(it.height) + it.left.abs().max(it.bottom.abs());
        let overhang =
            tiles.values().map(reach).fold(1.0, f32::max).min(PICTURE_TILES).ceil() as u16;
        Ok(Self { width: width.into(), tiles, kinds: whole(&kinds), layers, overhang })
    }

    pub(crate) fn index(&self, pos: Pos) -> usize {
        usize::from(pos.y) * self.width + usize::from(pos.x)
    }
}

/// The files, and the images that have been made of them.
#[derive(Default)]
pub(super) struct Files {
    bytes: BTreeMap<String, Arc<[u8]>>,
    images: BTreeMap<String, Option<Sprite>>,
    wanted: BTreeSet<String>,
}

fn or_complain<T>(name: &str, outcome: Result<T>) -> Option<T> {
    let complain =
        |why: &_| eprintln!("{}", printable(&format!("cannot use the art's {name}: {why}")));
    outcome.inspect_err(complain).ok()
}

impl Files {
    fn get(&mut self, name: &str) -> Option<Arc<[u8]>> {
        let found = self.bytes.get(name).cloned();
        self.wanted.extend(found.is_none().then(|| name.into()));
        found
    }

    pub(super) fn image(&mut self, name: &str) -> Option<&Sprite> {
        if !self.images.contains_key(name) {
            let room = PIXELS - self.images.values().flatten().map(Sprite::len).sum::<usize>();
            let image = or_complain(name, decode(&self.get(name)?, room));
            self.images.insert(name.into(), image);
        }
        self.images[name].as_ref()
    }
}

fn decode(png: &[u8], most_pixels: usize) -> Result<Sprite> {
    let mut decoder = png::Decoder::new(Cursor::new(png));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    let size =
        reader.output_buffer_size().filter(|_| width as usize * height as usize <= most_pixels);
    let mut bytes = vec![0; size.context("it has too many pixels")?];
    let samples = reader.next_frame(&mut bytes)?.color_type.samples();
    Ok(Sprite::of_size((width as i32, height as i32), |x, y| {
        match bytes[(y as usize * width as usize + x as usize) * samples..][..samples] {
            [grey, alpha] => u32::from_be_bytes([alpha, grey, grey, grey]),
            [red, green, blue, alpha] => u32::from_be_bytes([alpha, red, green, blue]),
            _ => unreachable!("an alpha channel was asked for"),
        }
    }))
}

/// What is drawn, by kind or name.
#[derive(Default)]
pub(super) struct Index {
    /// The viewer's own `--sheet` comes before the game's art.
    sheet: Manifest,
    game: Manifest,
    pub(super) ground: Option<Arc<Ground>>,
}

impl Index {
    pub(super) fn tile(&self, kind: u16) -> Option<&Picture> {
        let of_the_map = || self.ground.as_ref()?.tiles.get(&kind);
        self.sheet.tiles.get(&kind).or(self.game.tiles.get(&kind)).or_else(of_the_map)
    }

    pub(super) fn unit(&self, kind: u16) -> Option<&[Picture; 4]> {
        self.sheet.units.get(&kind).or(self.game.units.get(&kind))
    }

    pub(super) fn icon(&self, name: &str) -> Option<&Picture> {
        self.game.icons.get(name)
    }
}

#[derive(Default)]
pub(crate) struct Library {
    pub(super) index: Index,
    pub(super) files: Files,
    /// The files of the sheet, which outlast any host's.
    kept: BTreeMap<String, Arc<[u8]>>,
    /// The manifest that is meant, and the one that has been read.
    manifests: (String, String),
    /// The map whose art has been read.
    map: Option<(String, Rect)>,
}

impl Library {
    /// With a sheet, and the game's art if it is on this machine.
    pub(crate) fn new(sheet: art::Art, game: art::Art) -> Self {
        let manifest =
            sheet.files.get(&sheet.manifest).and_then(|it| serde_json::from_slice(it).ok());
        let mut library = Self { kept: sheet.files.clone(), ..Self::default() };
        library.index.sheet = manifest.unwrap_or_default();
        library.files.bytes = sheet.files.into_iter().chain(game.files).collect();
        library.manifests.0 = game.manifest;
        library
    }

    /// Follows the host's art: takes what has come, and asks for what is lacking.
    pub(crate) fn fetch_from(&mut self, client: &mut Client) {
        let Files { bytes, wanted, .. } = &mut self.files;
        if let Some(name) = client.art_manifest().filter(|it| *it != self.manifests.0) {
            self.manifests.0 = name.into();
            return self.files = Files { bytes: self.kept.clone(), ..Files::default() };
        }
        if let Some((name, file)) = client.poll_file() {
            let fits = bytes.values().map(|it| it.len()).sum::<usize>() + file.len() <= FILE_BYTES;
            wanted.remove(&name);
            bytes.insert(name, if fits { file.into() } else { [].into() });
        }
        wanted.first().into_iter().for_each(|name| client.fetch(name));
    }

    pub(crate) fn is_waiting(&self) -> bool {
        !self.files.wanted.is_empty()
    }

    /// Reads what has come for the room in hand. Says whether any picture may now be another.
    pub(super) fn update(&mut self, room: &str, bounds: Rect) -> bool {
        let (meant, read) = &mut self.manifests;
        let json = (meant != read).then(|| self.files.get(meant)).flatten();
        if let Some(json) = &json {
            let manifest = serde_json::from_slice(json).map_err(Into::into);
            self.index.game = or_complain(meant, manifest).unwrap_or_default();
            read.clone_from(meant);
        }
        let map = self.index.game.map_of(room).map(|name| (name.to_owned(), bounds));
        if map == self.map {
            return json.inspect(|_| self.prefetch()).is_some();
        }
        let ground = map.as_ref().and_then(|(name, _)| Some((name, self.files.get(name)?)));
        let has_come = ground.is_some();
        let ground = ground.and_then(|(name, json)| or_complain(name, Ground::read(&json, bounds)));
        (self.index.ground, self.map) = (ground.map(Arc::new), map.filter(|_| has_come));
        has_come.then(|| self.prefetch());
        true
    }

    /// Asks for the images before they are drawn, so that they come during a lobby.
    fn prefetch(&mut self) {
        let Index { game, ground, .. } = &self.index;
        let tiles = game.tiles.values().chain(ground.iter().flat_map(|it| it.tiles.values()));
        let pictures = tiles.chain(game.units.values().flatten()).chain(game.icons.values());
        pictures.flat_map(|it| &it.frames).for_each(|it| _ = self.files.get(&it.file));
    }
}
