//! Why connections end.

macro_rules! partings {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// Why a connection ended.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Parting {
            $($(#[$doc])* $variant,)*
        }

        impl Parting {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// One word for it, as the dashboard and its metrics have it.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

partings! {
    /// The client said goodbye.
    Goodbye = "goodbye",
    /// It closed, or the connection broke.
    Closed = "closed",
    /// It was not let in.
    Refused = "refused",
    /// The script or the operator threw it out.
    Kicked = "kicked",
    /// Its player connected again.
    Replaced = "replaced",
    /// It answered no ping.
    Silent = "silent",
    /// It did not read what it was sent.
    Slow = "slow",
    /// It sent too much.
    Flood = "flood",
    /// It sent bytes that are not frames.
    Garbage = "garbage",
    /// The host had too much to send.
    Overload = "overload",
    /// Its port was closed.
    Shutdown = "shutdown",
}
