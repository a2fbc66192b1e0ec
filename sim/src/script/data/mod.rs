//! `load_data`. A data file is one of a script's files, and is turned into a constant when the script
//! is compiled. So what is made of a text here is part of the rules.

mod cell;
mod csv;
mod files;
mod json;
mod number;
mod parts;
mod toml;

pub(super) use self::files::{Loaded, Loader, NAME, Request, SIGNATURES, requests};
