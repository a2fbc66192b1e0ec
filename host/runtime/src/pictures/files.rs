//! The files that a game's art names, each read once and kept under the hash of its content.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::manifest::Frame;

const FILE_BYTES: usize = 32 << 20;
const ALL_BYTES: usize = 256 << 20;
const FILES: usize = 4096;
/// The most that a phone's browser decodes into one canvas.
const PIXELS: u64 = 4096 * 4096;

type Stamp = Option<(SystemTime, u64)>;

#[derive(Debug, Default)]
pub(crate) struct Files {
    pub(crate) by_name: BTreeMap<String, Arc<[u8]>>,
    pub(crate) problems: Vec<String>,
    /// All that was looked at, whether it was there or not.
    sources: BTreeMap<PathBuf, Stamp>,
    images: BTreeMap<PathBuf, Option<Image>>,
    count: usize,
    bytes: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Image {
    pub(crate) file: String,
    pub(crate) width: u32,
    pub(crate) height: u32,
}

impl Image {
    /// A part of it, if all of that is inside.
    pub(crate) fn frame(&self, [x, y]: [u64; 2], [w, h]: [u32; 2], ms: u32) -> Option<Frame> {
        let fits = |at: u64, size: u32, side: u32| size > 0 && at + u64::from(size) <= side.into();
        (fits(x, w, self.width) && fits(y, h, self.height)).then(|| Frame {
            file: self.file.clone(),
            x: x as u32,
            y: y as u32,
            w,
            h,
            ms,
        })
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok()
}

impl Files {
    /// Call it before the file is read, so that no save falls in between.
    pub(crate) fn watch(&mut self, path: &Path) {
        self.sources.entry(path.into()).or_insert_with(|| stamp(path));
    }

    pub(crate) fn are_current(&self) -> bool {
        self.sources.keys().all(|path| self.is_current(path))
    }

    pub(crate) fn is_current(&self, path: &Path) -> bool {
        self.sources.get(path) == Some(&stamp(path))
    }

    /// Notes a problem, if there is one.
    pub(crate) fn or_note<T>(&mut self, outcome: Result<T, String>) -> Option<T> {
        outcome.map_err(|why| self.problems.push(why)).ok()
    }

    pub(crate) fn read(&mut self, path: &Path) -> Result<Vec<u8>, String> {
        self.watch(path);
        let mut bytes = Vec::new();
        let read =
            File::open(path).and_then(|it| it.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
        (read.map_err(|why| why.to_string()).and_then(|size| self.count(size)))
            .map_err(|why| format!("cannot read {}: {why}", path.display()))?;
        Ok(bytes)
    }

    pub(crate) fn count(&mut self, size: usize) -> Result<(), String> {
        if size > FILE_BYTES {
            return Err(format!("it is larger than {} MiB", FILE_BYTES >> 20));
        } else if self.count == FILES || self.bytes + size > ALL_BYTES {
            return Err(format!("a game serves at most {FILES} files and {} MiB", ALL_BYTES >> 20));
        }
        (self.count, self.bytes) = (self.count + 1, self.bytes + size);
        Ok(())
    }

    /// Gives its name.
    pub(crate) fn add(&mut self, bytes: Vec<u8>, extension: &str) -> String {
        let name = format!("{:016x}.{extension}", xxhash_rust::xxh3::xxh3_64(&bytes));
        self.by_name.insert(name.clone(), bytes.into());
        name
    }

    /// Only what is a PNG is kept, so a map cannot have another file served by naming it.
    pub(crate) fn image(&mut self, path: &Path) -> Option<Image> {
        if !self.images.contains_key(path) {
            let image = self.read(path).and_then(|bytes| {
                let info = png::Decoder::new(Cursor::new(&bytes)).read_info();
                let not_png =
                    |why| format!("{} is no PNG, so save it as one ({why})", path.display());
                let (width, height) = info.map_err(not_png)?.info().size();
                if u64::from(width) * u64::from(height) > PIXELS {
                    return Err(format!("{} has more pixels than 4096 × 4096", path.display()));
                }
                Ok(Image { file: self.add(bytes, "png"), width, height })
            });
            let image = self.or_note(image);
            self.images.insert(path.into(), image);
        }
        self.images[path].clone()
    }
}
