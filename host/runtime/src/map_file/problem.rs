//! Why a file is no map.

use std::path::{Path, PathBuf};

use mordant_sim::{Map, limits};

/// The largest map, with a few layers as CSV.
pub(super) const FILE_BYTES: u64 = 256 << 20;

pub(super) struct Problem {
    /// The tileset or template at fault, if the map itself is not.
    file: Option<PathBuf>,
    line: Option<usize>,
    why: String,
}

impl Problem {
    pub(super) fn whole(why: impl ToString) -> Self {
        Self { file: None, line: None, why: why.to_string() }
    }

    pub(super) fn at(line: usize, why: impl ToString) -> Self {
        Self { line: Some(line), ..Self::whole(why) }
    }

    /// Blames `file`, unless a file that it refers to is blamed already.
    pub(super) fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }

    pub(super) fn describe(self, map: &Path) -> String {
        let file = self.file.as_deref().unwrap_or(map).display();
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{file}{line}: {}", self.why).replace(char::is_control, " ")
    }
}

pub(super) fn blank_map(width: u64, height: u64) -> Result<Map, Problem> {
    let map =
        u16::try_from(width).ok().zip(u16::try_from(height).ok()).and_then(|(w, h)| Map::new(w, h));
    map.ok_or_else(|| {
        let most = limits::MAP_SIDE;
        Problem::whole(format!("it is {width} × {height} tiles, and a side is from 1 to {most}"))
    })
}
