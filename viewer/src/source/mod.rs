//! Where the world comes from.

mod live;
pub(crate) mod local;
mod replay;
mod tokens;

pub(crate) use self::live::{Connection, Dial, Line};
pub(crate) use self::replay::Replay;
pub(crate) use self::tokens::Keyring;

pub(crate) enum Source {
    Live(Connection),
    Replay(Box<Replay>),
}
