//! Proxies in front of a port, and how each says whom it speaks for.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use futures_lite::AsyncReadExt;
use ipnet::IpNet;
use proxy_header::{ParseConfig, ProxyHeader};

use crate::socket::Rationed;

/// Ten times the largest header of the usual proxies and clouds.
const HEADER_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    ForwardedFor,
    ProxyProtocol,
}

impl Method {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::ForwardedFor => "x-forwarded-for",
            Self::ProxyProtocol => "proxy-protocol",
        }
    }
}

/// A proxy that is believed about its clients' addresses. [`str::parse`] reads an address or a range,
/// and then `x-forwarded-for` or `proxy-protocol`: `10.0.0.0/8 proxy-protocol`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proxy {
    range: IpNet,
    method: Method,
}

impl Proxy {
    pub(crate) fn is(self, ip: IpAddr, method: Method) -> bool {
        self.method == method && self.range.contains(&ip.to_canonical())
    }
}

impl FromStr for Proxy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (range, word) = text.trim().split_once(char::is_whitespace)?;
            let one = range.trim_matches(['[', ']']).parse::<IpAddr>();
            let range = one.map(|ip| ip.to_canonical().into()).or_else(|_| range.parse()).ok()?;
            let mut methods = [Method::ForwardedFor, Method::ProxyProtocol].into_iter();
            Some(Self {
                range,
                method: methods.find(|it| it.name().eq_ignore_ascii_case(word.trim()))?,
            })
        };
        read().ok_or_else(|| {
            r#"entries like "127.0.0.1 x-forwarded-for" or "10.0.0.0/8 proxy-protocol""#.into()
        })
    }
}

/// One entry of `X-Forwarded-For`. Some proxies add the port.
pub(crate) fn forwarded_address(entry: &str) -> Option<IpAddr> {
    let entry = entry.trim();
    let bare = entry.trim_matches(['[', ']']).parse().ok();
    bare.or_else(|| entry.parse::<SocketAddr>().ok().map(|addr| addr.ip()))
}

/// Whether a connection's first bytes are those of the PROXY protocol, in either version.
pub(crate) fn starts_a_header(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PROX") || bytes.starts_with(b"\r\n\r\n")
}

/// Takes a header of the PROXY protocol off the socket, and nothing after it, if one comes first. It
/// gives the client's address, which is the `proxy`'s own for a health check.
pub(crate) async fn read_header(
    socket: &mut Rationed,
    proxy: IpAddr,
) -> io::Result<Option<IpAddr>> {
    let (mut bytes, mut taken) = (vec![0; HEADER_BYTES], 0);
    while taken < HEADER_BYTES {
        let end = taken + socket.peek(&mut bytes[taken..]).await?;
        let (size, client) = match ProxyHeader::parse(&bytes[..end], ParseConfig::default()) {
            _ if end == taken => return Err(ErrorKind::UnexpectedEof.into()),
            Ok((header, size)) => {
                (size, Some(header.proxied_address().map_or(proxy, |it| it.source.ip())))
            }
            Err(proxy_header::Error::BufferTooShort) => (end, None),
            Err(_) if taken == 0 => return Ok(None),
            Err(_) => break,
        };
        socket.read_exact(&mut bytes[taken..size.max(taken)]).await?;
        if client.is_some() {
            return Ok(client);
        }
        taken = size;
    }
    Err(io::Error::new(ErrorKind::InvalidData, "a bad header of the PROXY protocol"))
}
