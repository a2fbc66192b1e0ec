//! A world of the corpus, unpacked into a folder of its own.

use std::fs::{self, File};
use std::path::PathBuf;

use flate2::read::GzDecoder;
use mordant_host::Recording;
use mordant_sim::World;
use serde_json::Value;
use tempfile::TempDir;

const WORLDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/corpus/worlds");

pub(crate) fn names() -> Vec<String> {
    let files = fs::read_dir(WORLDS).unwrap().map(|it| it.unwrap().file_name());
    let mut names: Vec<_> =
        files.filter_map(|it| Some(it.to_str()?.strip_suffix(".mordant.gz")?.to_owned())).collect();
    assert!(!names.is_empty());
    names.sort();
    names
}

pub(crate) struct Stored {
    pub(crate) name: String,
    pub(crate) folder: TempDir,
    /// Its `last_tick` and `hash`, whether its host was `killed`, and its players' `accounts`.
    pub(crate) facts: Value,
}

impl Stored {
    pub(crate) fn unpack(name: &str) -> Self {
        let facts = serde_json::from_slice(&fs::read(format!("{WORLDS}/{name}.json")).unwrap());
        let it = Self { name: name.into(), folder: TempDir::new().unwrap(), facts: facts.unwrap() };
        let packed = File::open(format!("{WORLDS}/{name}.mordant.gz")).unwrap();
        std::io::copy(&mut GzDecoder::new(packed), &mut File::create(it.path()).unwrap()).unwrap();
        it
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("world.mordant")
    }

    pub(crate) fn open(&self) -> Recording {
        Recording::open(&self.path()).unwrap()
    }

    pub(crate) fn last_world(&self) -> World {
        let recording = self.open();
        recording.world_at(recording.last_tick()).unwrap()
    }

    pub(crate) fn replay_whole(&self, each_tick: impl FnMut(&World)) -> World {
        let recording = self.open();
        assert_eq!(recording.first_tick().0, 0, "{} has lost its history", self.name);
        let replayed = recording.replay(recording.first_tick(), recording.last_tick(), each_tick);
        let replayed = replayed.unwrap();
        assert_eq!(replayed.diverged_at, None, "{} does not replay", self.name);
        replayed.world
    }
}

/// A list in a world's dump.
pub(crate) fn dumped(world: &World, key: &str) -> Vec<Value> {
    serde_json::to_value(world.snapshot()).unwrap()[key].as_array().unwrap().clone()
}

/// What a script keeps on the world under a key.
pub(crate) fn world_data(world: &World, key: &str) -> Option<Value> {
    let mut data = dumped(world, "data").into_iter();
    data.find(|it| it["on"] == "world" && it["key"] == key).map(|it| it["value"].clone())
}
