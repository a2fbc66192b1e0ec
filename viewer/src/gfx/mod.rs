//! Pixels, with nothing of the game in them.

pub(crate) mod canvas;
pub(crate) mod palette;
pub(crate) mod png_file;
pub(crate) mod sprite;
