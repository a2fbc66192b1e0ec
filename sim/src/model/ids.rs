//! Numbers that name things. Each kind counts up from 1 and never reuses a number.

use serde::{Deserialize, Serialize};

macro_rules! number {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(pub u64);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

number! {
    /// How many ticks a world has run. A new world is at tick 0.
    Tick
}
number! {
    /// Names a player.
    PlayerId
}
number! {
    /// Names a unit.
    UnitId
}
