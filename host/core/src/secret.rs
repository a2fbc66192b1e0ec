//! Passwords and keys.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A password or a key. Only its hash is kept, and it does not print.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Secret([u8; 32]);

impl Secret {
    /// The secret that this text is, without the spaces at its ends. An empty one lets nobody in.
    pub fn new(text: &str) -> Self {
        Self(Sha256::digest(text.trim()).into())
    }

    /// Whether a text is it. The time that this takes tells nothing of the secret.
    #[doc(hidden)]
    pub fn is(self, text: &str) -> bool {
        !text.trim().is_empty() && self.0.ct_eq(&Self::new(text).0).into()
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// Who may connect as a replica. A replica knows everything: hidden units, and all chat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplicaPolicy {
    /// Nobody, but for the host's own.
    #[default]
    Nobody,
    /// Those with this key.
    Key(Secret),
    /// Anyone.
    Anyone,
}
