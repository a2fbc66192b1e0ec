//! Addresses as people type them.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

/// Where a host listens unless it is told otherwise.
pub const DEFAULT_ADDR: SocketAddr =
    SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 8081);

/// Reads `HOST:PORT`, or a host or a port alone. Of a name's addresses it prefers IPv4, as a
/// host does.
pub fn resolve(text: &str) -> io::Result<SocketAddr> {
    let text = text.trim();
    let port = text.trim_start_matches(':');
    let found = match port.bytes().all(|byte| byte.is_ascii_digit()) {
        true => format!("{}:{port}", DEFAULT_ADDR.ip()).to_socket_addrs(),
        false if text.contains(':') => text.to_socket_addrs(),
        false => (text, DEFAULT_ADDR.port()).to_socket_addrs(),
    };
    found?
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| io::Error::other("the name has no address"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn either_half_of_an_address_may_be_left_out() {
        let read = |text| super::resolve(text).ok().map(|addr| addr.to_string());
        for text in ["8081", ":8081", "127.0.0.1", " 127.0.0.1:8081 "] {
            assert_eq!(read(text).as_deref(), Some("127.0.0.1:8081"));
        }
        assert_eq!(read("[::1]:9").as_deref(), Some("[::1]:9"));
        assert_eq!([read("70000"), read("127.0.0.1:x"), read("")], [None, None, None]);
    }
}
