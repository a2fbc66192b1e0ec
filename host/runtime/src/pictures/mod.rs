//! What art is made of, whichever file it was described in.

mod files;
mod manifest;

pub(crate) use self::files::{Files, Image};
pub use self::manifest::{Frame, Layer, Manifest, MapArt, Picture, expand};
