//! The site that a browser's page is from.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use async_tungstenite::tungstenite::http::Uri;

/// A site whose pages may connect. [`str::parse`] reads one like `https://example.com`, or `null`,
/// which a page from a file has, and which any site can also give its pages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PageOrigin {
    /// As a browser writes it.
    text: String,
    is_loopback: bool,
}

impl PageOrigin {
    pub(crate) fn is_loopback(&self) -> bool {
        self.is_loopback
    }
}

impl FromStr for PageOrigin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        if text == "null" || text == "file://" {
            return Ok(Self { text: "null".into(), is_loopback: false });
        }
        let read = || {
            let uri = text
                .parse::<Uri>()
                .ok()
                .filter(|uri| uri.path_and_query().is_none_or(|it| it == "/"))?;
            let (scheme, host) = (uri.scheme_str()?, uri.host()?);
            let site = uri.authority()?.as_str();
            let site = match (scheme, uri.port_u16()) {
                _ if site.contains(['@', '*']) => return None,
                ("http", Some(80)) | ("https", Some(443)) => host,
                _ => site,
            };
            let ip = host.trim_matches(['[', ']']).parse::<IpAddr>();
            let is_loopback =
                ip.map_or(host.rsplit('.').next() == Some("localhost"), |it| it.is_loopback());
            Some(Self { text: format!("{scheme}://{site}"), is_loopback })
        };
        read().ok_or_else(|| r#"sites like "https://example.com", with no path"#.into())
    }
}

impl fmt::Display for PageOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
