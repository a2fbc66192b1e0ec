//! `game.art`: a TOML file that names the sheets of units, tiles, icons and effects, and the sounds.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU16};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::own_page::media_type;
use crate::pictures::{Files, Manifest, Picture};
use crate::text_file::read_text;

const FILE_BYTES: u64 = 1 << 20;
const FRAME_MS: u32 = 100;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ArtFile {
    tile: Option<NonZeroU16>,
    units: BTreeMap<String, Spanned<Sheet>>,
    tiles: BTreeMap<String, Spanned<Sheet>>,
    icons: BTreeMap<String, Spanned<Sheet>>,
    effects: BTreeMap<String, Spanned<Sheet>>,
    sounds: BTreeMap<String, Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sheet {
    file: String,
    size: Option<[NonZeroU16; 2]>,
    #[serde(default)]
    at: [u16; 2],
    frames: Option<NonZeroU8>,
    facings: Option<String>,
    ms: Option<u32>,
    tint: Option<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Unit,
    Tile,
    Icon,
    Effect,
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    tile: u16,
    files: &'a mut Files,
}

pub(super) fn read(path: &Path, files: &mut Files, manifest: &mut Manifest) -> Option<()> {
    files.watch(path);
    let text = &files.or_note(read_text(path, FILE_BYTES))?;
    let mut reader = Reader { path, text, tile: 16, files };
    let parsed = toml::from_str::<ArtFile>(text);
    let offset = parsed.as_ref().err().and_then(|it| it.span()).map_or(0, |it| it.start);
    let file = reader.or_note(offset, parsed.map_err(|why| why.message().into()))?;
    reader.tile = file.tile.map_or(16, NonZeroU16::get);
    manifest.units.extend(
        file.units.iter().filter_map(|(key, it)| Some((reader.kind(key, it)?, reader.unit(it)?))),
    );
    manifest.tiles.extend(
        file.tiles.iter().filter_map(|(key, it)| {
            Some((reader.kind(key, it)?, reader.picture(it, 0, Sort::Tile)?))
        }),
    );
    for (sheets, pictures, sort) in [
        (file.icons, &mut manifest.icons, Sort::Icon),
        (file.effects, &mut manifest.effects, Sort::Effect),
    ] {
        let read = |(name, it)| Some((name, reader.picture(&it, 0, sort)?));
        pictures.extend(sheets.into_iter().filter_map(read));
    }
    let sounds = file.sounds.into_iter().filter_map(|(name, it)| Some((name, reader.sound(&it)?)));
    manifest.sounds.extend(sounds);
    Some(())
}

impl Reader<'_> {
    fn or_note<T>(&mut self, offset: usize, outcome: Result<T, String>) -> Option<T> {
        self.files.or_note(outcome.map_err(|why| {
            let line = 1 + self.text.bytes().take(offset).filter(|it| *it == b'\n').count();
            format!("{}:{line}: {why}", self.path.display())
        }))
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.path.with_file_name(name.replace('\\', "/"))
    }

    fn kind(&mut self, key: &str, sheet: &Spanned<Sheet>) -> Option<u16> {
        let kind = key.parse().map_err(|_| format!("a kind is a number up to 65535, not {key:?}"));
        self.or_note(sheet.span().start, kind)
    }

    fn sound(&mut self, name: &Spanned<String>) -> Option<String> {
        let extension = name.get_ref().rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        let bytes = match media_type(name.get_ref()).is_some_and(|it| it.starts_with("audio/")) {
            true => self.files.read(&self.beside(name.get_ref())),
            false => Err("a sound is a .wav, .mp3, .m4a or .ogg file".into()),
        };
        self.or_note(name.span().start, bytes).map(|bytes| self.files.add(bytes, &extension))
    }

    /// A side that it lacks mirrors the other, and any other facing is its first.
    fn unit(&mut self, sheet: &Spanned<Sheet>) -> Option<[Picture; 4]> {
        let rows = sheet.get_ref().facings.as_deref().unwrap_or("s").to_ascii_lowercase();
        let is_sound = (1..=4).contains(&rows.len()) && rows.chars().all(|it| "nesw".contains(it));
        let why = || "facings has one of n, e, s and w for each row, like \"swen\"".into();
        self.or_note(sheet.span().start, is_sound.then_some(()).ok_or_else(why))?;
        let mut facing = |own: char, mirrored: char| {
            let mirrored = rows.find(mirrored).map(|row| (row, 1));
            let (row, flip) = rows.find(own).map(|row| (row, 0)).or(mirrored).unwrap_or_default();
            Some(Picture { flip, ..self.picture(sheet, row as u64, Sort::Unit)? })
        };
        Some([facing('n', 'n')?, facing('e', 'w')?, facing('s', 's')?, facing('w', 'e')?])
    }

    fn picture(&mut self, sheet: &Spanned<Sheet>, row: u64, sort: Sort) -> Option<Picture> {
        let (offset, sheet) = (sheet.span().start, sheet.get_ref());
        let image = self.files.image(&self.beside(&sheet.file))?;
        let [w, h] = sheet.size.map_or([self.tile; 2], |it| it.map(NonZeroU16::get)).map(u32::from);
        let ms = sheet.ms.unwrap_or(if sort == Sort::Unit { 0 } else { FRAME_MS });
        let frames = (0..sheet.frames.map_or(1, NonZeroU8::get)).map(|index| {
            let (column, row) = (u64::from(sheet.at[0]) + u64::from(index), u64::from(sheet.at[1]) + row);
            image.frame([column * u64::from(w), row * u64::from(h)], [w, h], ms).ok_or_else(|| {
                format!(
                    "{} is {} × {} pixels, so it has no cell of {w} × {h} at column {column}, row {row}",
                    sheet.file, image.width, image.height
                )
            })
        });
        let frames = self.or_note(offset, frames.collect())?;
        let [width, height] = [w, h].map(|side| side as f32 / f32::from(self.tile));
        Some(Picture {
            frames,
            left: if sort == Sort::Tile { 0.0 } else { (1.0 - width) / 2.0 },
            bottom: if sort == Sort::Effect { (1.0 - height) / 2.0 } else { 0.0 },
            width,
            height,
            tint: sheet.tint.unwrap_or(matches!(sort, Sort::Unit | Sort::Effect)),
            ..Picture::default()
        })
    }
}
