//! The canonical form of a world: what is hashed, stored in a snapshot and printed in a dump.

mod codec;
mod game;
mod v1;
mod v2;
