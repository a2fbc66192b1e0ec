//! Units that act by themselves: their orders, their fights and their way through a crowd.

mod crowd;
mod friends;
mod give;
mod leap;
mod prey;
mod route;
mod run;
mod waiting;
mod walker;
mod wander;

pub(super) use self::walker::Marching;
