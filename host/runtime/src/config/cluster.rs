//! The `cluster.` settings.

use std::fmt;
use std::path::PathBuf;

use super::error::ConfigError;
use super::tls::read_pem;

/// So many, of so many bytes, fit in a redirect and in the text of its refusal.
const ADDRESSES: usize = 4;
const ADDRESS_BYTES: usize = 200;

/// Its URL does not print.
#[derive(Clone, Default)]
pub struct ClusterSettings {
    pub(super) url: Option<String>,
    pub(super) ca: Option<PathBuf>,
    /// `cluster.address`
    pub addresses: Vec<String>,
}

impl fmt::Debug for ClusterSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClusterSettings")
            .field("addresses", &self.addresses)
            .finish_non_exhaustive()
    }
}

impl ClusterSettings {
    /// `cluster.url`, which may have a password in it.
    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    /// Reads `cluster.ca`.
    pub fn authorities(&self) -> Result<Option<String>, ConfigError> {
        self.ca.as_deref().map(read_pem).transpose()
    }

    pub(super) fn set_url(&mut self, text: &str) -> Result<(), String> {
        let scheme = text.split_once("://").map(|it| it.0.to_ascii_lowercase());
        if !matches!(scheme.as_deref(), Some("redis" | "rediss" | "valkey" | "valkeys")) {
            return Err("a URL like redis://:PASSWORD@HOST:6379/0, or rediss:// for TLS".into());
        }
        // Else a part of the password would be taken for the host, which is logged.
        let login = text.split_once("://").and_then(|it| it.1.rsplit_once('@'));
        if login.is_some_and(|it| it.0.contains(['/', '?', '#'])) {
            return Err("a URL whose password has %2F, %3F and %23 for /, ? and #".into());
        }
        self.url = Some(text.into());
        Ok(())
    }

    pub(super) fn set_addresses(&mut self, addresses: Vec<Address>) -> Result<(), String> {
        self.addresses = addresses.into_iter().map(|it| it.0).collect();
        let fits = (1..=ADDRESSES).contains(&self.addresses.len());
        fits.then_some(()).ok_or(format!("1 to {ADDRESSES} addresses"))
    }
}

/// As a redirect has it. Its name is not looked up, as it may mean something only to clients.
pub(super) struct Address(String);

impl std::str::FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("tcp", text));
        let (scheme, place) = (scheme.to_ascii_lowercase(), rest.split('/').next().unwrap_or(rest));
        let (host, port) = match place.rsplit_once(':').filter(|_| !place.ends_with(']')) {
            Some((host, port)) => (host, Some(port.parse::<u16>().unwrap_or(0))),
            None => (place, None),
        };
        let is_good = !matches!(host, "" | "0.0.0.0" | "[::]")
            && !host.bytes().all(|it| it.is_ascii_digit())
            && port != Some(0)
            && text.len() <= ADDRESS_BYTES
            && text.bytes().all(|it| it.is_ascii_graphic() && it != b'@');
        match &*scheme {
            "tcp" if is_good && place == rest => {
                Ok(Self(format!("{host}:{}", port.unwrap_or(8081))))
            }
            "tls" | "ws" | "wss" if is_good => Ok(Self(format!("{scheme}://{rest}"))),
            _ => {
                Err("where clients reach this host, like a.example.com:8081 or wss://a.example.com"
                    .into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_is_one_that_a_client_can_dial() {
        let read = |text: &str| text.parse::<super::Address>().ok().map(|it| it.0);
        for (text, expected) in [
            ("a.example.com", "a.example.com:8081"),
            ("TCP://[::1]:9", "[::1]:9"),
            ("[::1]", "[::1]:8081"),
            ("WSS://example.com/A", "wss://example.com/A"),
        ] {
            assert_eq!(read(text).as_deref(), Some(expected));
        }
        for text in
            ["8081", ":8081", "0.0.0.0:1", "a:0", "a:x", "a:1/b", "http://a", "ws://", "a b"]
        {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
