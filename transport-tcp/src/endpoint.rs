//! Where a host is, and how to speak to it.

use std::fmt;
use std::io;
use std::net::SocketAddr;

use async_tungstenite::tungstenite::http::Uri;

use crate::address::{DEFAULT_ADDR, resolve};
use crate::tls::Trust;
use crate::websocket;
use crate::wire::Stream;

/// What a [`TcpLink`](crate::TcpLink) connects to. A bare address is plain TCP.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub(crate) addr: SocketAddr,
    /// Absent for plain TCP.
    pub(crate) url: Option<String>,
    trust: Option<Trust>,
    is_websocket: bool,
}

impl Endpoint {
    /// Reads an address as [`resolve`] does, or a `tls://`, `ws://` or `wss://` URL.
    ///
    /// With TLS, the host's certificate must be for the name in the URL, and from one of the
    /// `authorities`, in PEM, or else from one of the system's.
    pub fn parse(text: &str, authorities: Option<&str>) -> io::Result<Self> {
        let endpoint = Self::read(text, |name| Trust::new(name, authorities))?;
        if authorities.is_some() && endpoint.trust.is_none() {
            return Err(io::Error::other("a certificate goes with tls:// or wss://"));
        }
        Ok(endpoint)
    }

    /// The host that this one has redirected to, by its addresses; or with none, this one. The same
    /// authorities are believed, and it never goes from TLS to none.
    pub fn follow(&self, addresses: &[String]) -> io::Result<Self> {
        if addresses.is_empty() {
            return Ok(self.clone());
        }
        let is_secure = |it: &&String| it.starts_with("tls://") || it.starts_with("wss://");
        let is_websocket = |it: &str| it.starts_with("ws://") || it.starts_with("wss://");
        let safe = addresses.iter().filter(|it| self.trust.is_none() || is_secure(it));
        let best = safe.min_by_key(|it| is_websocket(it) != self.is_websocket);
        let best = best.ok_or_else(|| {
            let why = "it redirects to a host with no TLS address (cluster.address)";
            io::Error::new(io::ErrorKind::InvalidData, why)
        })?;
        Self::read(best, |name| match &self.trust {
            Some(trust) => trust.of_another(name),
            None => Trust::new(name, None),
        })
    }

    fn read(text: &str, trust: impl FnOnce(&str) -> io::Result<Trust>) -> io::Result<Self> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or(("tcp", text));
        let scheme = scheme.to_ascii_lowercase();
        let (is_secure, is_websocket, usual_port) = match scheme.as_str() {
            "tcp" => (false, false, DEFAULT_ADDR.port()),
            "tls" => (true, false, DEFAULT_ADDR.port()),
            "ws" => (false, true, 80),
            "wss" => (true, true, 443),
            _ => return Err(io::Error::other("it may start with tcp://, tls://, ws:// or wss://")),
        };
        if scheme == "tcp" {
            return resolve(rest).map(Self::from);
        }
        let uri: Uri = format!("{scheme}://{rest}").parse().map_err(io::Error::other)?;
        let host = uri.host().unwrap_or_default().to_ascii_lowercase();
        // `Uri` takes a port that is no number as none at all.
        let given = uri.authority().and_then(|it| it.as_str().rsplit_once([':', ']']));
        let port = given.map(|(_, port)| port).filter(|port| !port.is_empty());
        let place = format!("{host}:{}", port.unwrap_or(&usual_port.to_string()));
        let path = uri.path_and_query().map_or("", |it| it.as_str()).trim_start_matches('/');
        let name = host.trim_matches(['[', ']']);
        Ok(Self {
            addr: resolve(&place)?,
            url: Some(format!("{scheme}://{place}/{path}")),
            trust: is_secure.then(|| trust(name)).transpose()?,
            is_websocket,
        })
    }

    pub(crate) async fn open(self, mut stream: Stream) -> io::Result<Stream> {
        if let Some(trust) = self.trust {
            stream = trust.connect(stream).await?;
        }
        match self.url.filter(|_| self.is_websocket) {
            Some(url) => websocket::connect(&url, stream).await.map_err(|error| {
                if error.kind() == io::ErrorKind::PermissionDenied {
                    return io::Error::new(io::ErrorKind::InvalidData, error);
                }
                io::Error::new(
                    error.kind(),
                    format!(
                        "it does not answer as a WebSocket: check the port and the scheme ({error})"
                    ),
                )
            }),
            None => Ok(stream),
        }
    }
}

impl From<SocketAddr> for Endpoint {
    fn from(addr: SocketAddr) -> Self {
        Self { addr, url: None, trust: None, is_websocket: false }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.url {
            Some(url) => f.write_str(url.trim_end_matches('/')),
            None => self.addr.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_redirect_keeps_the_kind_of_port_and_never_drops_tls() {
        let follow = |from, to: &[&str]| {
            let to = Vec::from_iter(to.iter().map(|it| it.to_string()));
            super::Endpoint::parse(from, None).unwrap().follow(&to).ok().map(|it| it.to_string())
        };
        let (tcp, ws, wss) = ("127.0.0.1:2", "ws://127.0.0.1:3", "wss://127.0.0.1:4/b");
        assert_eq!(follow("1", &[]).unwrap(), "127.0.0.1:1");
        assert_eq!(follow("1", &[ws, tcp]).unwrap(), tcp);
        assert_eq!(follow("1", &[ws]).unwrap(), ws);
        assert_eq!(follow("ws://127.0.0.1", &[tcp, ws]).unwrap(), ws);
        assert_eq!(follow("tls://127.0.0.1", &[tcp, ws, wss]).unwrap(), wss);
        assert_eq!(follow("wss://127.0.0.1", &[tcp, ws]), None);
    }

    #[test]
    fn urls_get_their_usual_ports() {
        let read = |text| super::Endpoint::parse(text, None).ok().map(|it| it.to_string());
        for (text, expected) in [
            ("9", "127.0.0.1:9"),
            ("TCP://127.0.0.1", "127.0.0.1:8081"),
            (" TLS://127.0.0.1 ", "tls://127.0.0.1:8081"),
            ("ws://127.0.0.1/", "ws://127.0.0.1:80"),
            ("wss://[::1]/game?a=1", "wss://[::1]:443/game?a=1"),
            ("ws://[::1]:9", "ws://[::1]:9"),
        ] {
            assert_eq!(read(text).as_deref(), Some(expected));
        }
        for text in ["http://127.0.0.1", "ws://", "ws://127.0.0.1:70000", "tls://127.0.0.1:x"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
