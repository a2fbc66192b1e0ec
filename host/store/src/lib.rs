//! The world file: a redb database with its rooms' snapshots and every tick since the first.
//! `docs/world-file.md` describes the format.

mod anchor;
mod counted;
mod cut;
mod deferred;
mod disk;
mod draft;
mod error;
mod format;
mod header;
mod index;
mod log;
mod moment;
mod open;
mod overlay;
mod piece_tables;
mod pieces;
mod reader;
mod recorder;
mod recording;
mod room_tables;
mod rooms;
mod tables;
mod thread;
mod writer;

pub use self::cut::CutReport;
pub use self::deferred::{PackedSnapshots, SnapshotCost, SnapshotJob};
pub use self::disk::SimDisk;
pub use self::error::FileError;
pub use self::format::{Mark, Origin, script_of};
pub use self::moment::{Moment, utc_text};
pub use self::recorder::Recorder;
pub use self::recording::{Recording, Replayed};
pub use self::rooms::RecordedRoom;
pub use self::tables::History;
pub use self::thread::Writer;
pub use self::writer::WorldFile;
