//! The links that `serve` prints.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use mordant_runtime::Config;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use tracing::info;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Links {
    /// For this machine alone.
    local: Option<String>,
    /// For others, with the likeliest first.
    public: Vec<String>,
}

impl Links {
    pub(super) fn of(config: &Config, is_secure: bool) -> Self {
        let Some(addr) = config.websocket else { return Self::default() };
        let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
        let own = interfaces.iter().filter(|it| it.is_oper_up()).map(|it| it.ip());
        let mut links = Self::of_port(addr, is_secure, own.collect());
        config.link.iter().for_each(|link| links.public = vec![link.clone()]);
        links
    }

    fn of_port(addr: SocketAddr, is_secure: bool, mut own: Vec<IpAddr>) -> Self {
        let scheme = if is_secure { "https" } else { "http" };
        let link = |ip| format!("{scheme}://{}/", SocketAddr::new(ip, addr.port()));
        match addr.ip().to_canonical() {
            ip if ip.is_loopback() => return Self { local: Some(link(ip)), public: Vec::new() },
            ip if !ip.is_unspecified() => return Self { local: None, public: vec![link(ip)] },
            _ => own.retain(|it| !it.is_loopback() && (it.is_ipv4() || addr.is_ipv6())),
        }
        // Home routers give out 192.168, and containers' bridges 172.16 and up.
        own.sort_by_key(|ip| match ip {
            IpAddr::V4(ip) if !ip.is_private() && ip.octets()[0] != 100 => 0,
            IpAddr::V4(ip) => {
                [192, 10, 100].iter().position(|it| *it == ip.octets()[0]).unwrap_or(3) + 1
            }
            IpAddr::V6(_) => 5,
        });
        let public = own.into_iter().take(4).map(link).collect();
        Self { local: Some(link(Ipv4Addr::LOCALHOST.into())), public }
    }

    /// What a player on this machine invites others with.
    pub(super) fn shared(&self) -> &str {
        self.public.first().map_or("", |it| it)
    }

    /// A log in JSON gets no picture.
    pub(crate) fn announce(&self, is_json: bool) {
        let Some((first, others)) = self.public.split_first() else {
            if let Some(link) = &self.local {
                info!("play at {link} (only on this machine: --websocket 0.0.0.0 lets friends in)");
            }
            return;
        };
        others.iter().chain(&self.local).for_each(|link| info!("the game is also at {link}"));
        let code = QrCode::with_error_correction_level(first, EcLevel::L).ok().filter(|_| !is_json);
        // Most terminals are dark, and phones read either way round.
        let picture = code.map(|it| {
            let mut picture = it.render::<Dense1x2>();
            format!(
                "\n\n{}\n",
                picture.dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build()
            )
        });
        info!("play at {first}{}", picture.unwrap_or_default());
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_home_network_comes_before_a_container_bridge() {
        let own = ["127.0.0.1", "172.17.0.1", "fd00::1", "10.8.0.2", "192.168.1.7"];
        let public = |addr: &str, is_secure| {
            let own = own.map(|it| it.parse().unwrap()).into();
            super::Links::of_port(addr.parse().unwrap(), is_secure, own).public
        };
        let all = ["http://192.168.1.7:80/", "http://10.8.0.2:80/", "http://172.17.0.1:80/"];
        assert_eq!(public("0.0.0.0:80", false), all);
        assert_eq!(public("[fd00::1]:9", true), ["https://[fd00::1]:9/"]);
        assert_eq!(public("127.0.0.1:9", false), [""; 0]);
    }
}
