//! The functions through which a script sees and changes the world. Each is declared once, with
//! its signature, description, price and first rules version, and only converts for [`Ctx`](crate::rules::Ctx).

mod armies;
mod data;
mod list;
mod lobby;
mod rooms;
mod screen;
mod sight;
pub(super) mod table;
mod tiles;
mod units;
mod website;
mod world;

pub use self::list::functions;
pub(super) use self::list::{register, sections};
