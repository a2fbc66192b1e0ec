//! What a host of a cluster stores, and what it and the directory tell each other, as plain data. Whoever
//! drives the core carries those messages.
//!
//! The directory holds nothing that is not also in some host's world file, or soon out of date.

mod messages;
mod prefix;
mod records;

pub use self::messages::{
    Answer, Batch, FromDirectory, Goal, Heartbeat, Lookup, Posting, Ranked, ToDirectory, Vacancy,
    Voucher,
};
pub use self::prefix::Prefix;
pub(crate) use self::prefix::SIGNS;
pub use self::records::{Member, Part, Tally};
