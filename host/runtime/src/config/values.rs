//! Reading the values of the host's settings. An error says what the setting takes.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use mordant_core::Secret;
use mordant_transport_tcp::PageOrigin;

/// A host with no port gets the `usual` one.
pub(super) fn address(text: &str, usual: u16) -> Result<SocketAddr, String> {
    let has_port = text.contains(':') || text.bytes().all(|byte| byte.is_ascii_digit());
    let addr = mordant_transport_tcp::resolve(&if has_port {
        text.into()
    } else {
        format!("{text}:{usual}")
    });
    addr.map_err(|why| format!("an address like 127.0.0.1:{usual} ({why})"))
}

pub(super) fn address_or_off(text: &str, usual: u16) -> Result<Option<SocketAddr>, String> {
    let is_off = ["off", "none"].iter().any(|word| word.eq_ignore_ascii_case(text));
    (!is_off).then(|| address(text, usual).map_err(|why| why + ", or off")).transpose()
}

pub(super) fn link(text: &str) -> Result<String, String> {
    let is_plain = |it: char| it.is_ascii_graphic() && !"?#\"<>\\".contains(it);
    let site = site_of(text).map(|it| it.to_string());
    (site.is_some_and(|it| it.starts_with("http"))
        && text.len() <= 300
        && text.chars().all(is_plain))
    .then(|| format!("{}/", text.trim_end_matches('/')))
    .ok_or("a link like https://example.com/game/, with no ? or #".into())
}

pub(super) fn one_of<const N: usize>(
    text: &str,
    words: [&'static str; N],
) -> Result<&'static str, String> {
    let found = words.into_iter().find(|word| word.eq_ignore_ascii_case(text));
    found.ok_or_else(|| format!("{} or {}", words[..N - 1].join(", "), words[N - 1]))
}

pub(super) fn line(text: &str, most: usize) -> Result<String, String> {
    let fits = text.chars().count() <= most;
    fits.then(|| text.into()).ok_or_else(|| format!("a text of at most {most} characters"))
}

/// An empty one is most often a variable that was never set.
pub(super) fn secret(text: &str) -> Result<Secret, String> {
    let is_empty = text.trim().is_empty();
    (!is_empty)
        .then(|| Secret::new(text))
        .ok_or("a secret that is not empty, or else left out".into())
}

pub(super) fn word(text: &str) -> Result<String, String> {
    (!text.is_empty())
        .then(|| text.into())
        .ok_or("a text that is not empty, or else left out".into())
}

/// Items with commas between. The brackets and quotes of TOML may be left out.
pub(super) fn list<T: std::str::FromStr<Err = String>>(text: &str) -> Result<Vec<T>, String> {
    let items = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let items = items.split(',').map(|item| item.trim().trim_matches(['"', '\'']));
    items.filter(|item| !item.is_empty()).map(str::parse).collect()
}

pub(super) fn path(text: &str, folder: &Path) -> Result<Option<PathBuf>, String> {
    match text {
        "" => Err("a file's name, or none".into()),
        _ => Ok((!text.eq_ignore_ascii_case("none")).then(|| folder.join(text))),
    }
}

pub(super) fn site_of(link: &str) -> Option<PageOrigin> {
    Vec::from_iter(link.split('/').take(3)).join("/").parse().ok()
}
