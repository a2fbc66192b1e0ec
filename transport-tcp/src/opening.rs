//! What a connection goes through before its first frame: a proxy's header, TLS and the WebSocket
//! request. That tells whom it speaks for, and whether it may.

use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use async_tungstenite::tungstenite::http::HeaderMap;
use futures_lite::{AsyncReadExt, AsyncWriteExt};
use mordant_protocol::{RefusalCode, ShutdownReason, ToClient};

use crate::origin::PageOrigin;
use crate::proxy::{self, Method, Proxy};
use crate::socket::Rationed;
use crate::tls::Identity;
use crate::visit::{Replayed, Visit};
use crate::websocket;
use crate::wire::{Opened, Stream};

/// The least time between two refusals in the log. A browser shows its page none, so the operator
/// has to find it there.
const WARNING_GAP: Duration = Duration::from_secs(10);

/// How a port opens its connections.
#[derive(Clone, Debug, Default)]
pub(crate) struct Opener {
    pub(crate) identity: Option<Identity>,
    pub(crate) is_websocket: bool,
    pub(crate) is_loopback: bool,
    pub(crate) proxies: Arc<[Proxy]>,
    pub(crate) origins: Arc<[PageOrigin]>,
    pub(crate) visits: Option<smol::channel::Sender<Visit>>,
    last_warning: Arc<Mutex<Option<Instant>>>,
}

/// Why a proxy on this machine is refused: its clients would all be exempt from the limits.
pub(crate) fn unlisted(peer: IpAddr, method: Method) -> String {
    let entry = format!("{} {}", peer.to_canonical(), method.name());
    format!("this came through a proxy that is not listed: set host.proxies = [{entry:?}]")
}

/// A refusal as a client of either version understands it.
pub(crate) fn refusal_frames(text: &str) -> Vec<u8> {
    let mut frames = Vec::new();
    ToClient::Refused { code: RefusalCode::HANDSHAKE, text }.write(&mut frames);
    ToClient::Shutdown(ShutdownReason::EXIT).write(&mut frames);
    frames
}

impl Opener {
    fn is_listed(&self, ip: IpAddr, method: Method) -> bool {
        self.proxies.iter().any(|proxy| proxy.is(ip, method))
    }

    /// One that is listed for both sends its header to the TCP port, and HTTP's to the WebSocket one.
    fn method_of(&self, peer: IpAddr) -> Option<Method> {
        let methods = [Method::ForwardedFor, Method::ProxyProtocol];
        methods
            .into_iter()
            .skip(usize::from(!self.is_websocket))
            .find(|it| self.is_listed(peer, *it))
    }

    /// Whether a connection from here is for someone else, whose address is yet to come.
    pub(crate) fn is_proxy(&self, peer: IpAddr) -> bool {
        self.method_of(peer).is_some()
    }

    /// Whether a connection from here starts with its frames.
    pub(crate) fn is_plain(&self, peer: IpAddr) -> bool {
        self.identity.is_none() && !self.is_websocket && !self.is_proxy(peer)
    }

    pub(crate) fn warn(&self, refusal: &str) {
        let mut last = self.last_warning.lock().unwrap_or_else(PoisonError::into_inner);
        if last.is_none_or(|last| last.elapsed() >= WARNING_GAP) {
            *last = Some(Instant::now());
            tracing::warn!("refused a connection: {refusal}");
        }
    }

    /// A refusal is told to the client, and is then an error of the kind `PermissionDenied`.
    pub(crate) async fn open(self, mut socket: Rationed, peer: IpAddr) -> io::Result<Opened> {
        let mut verdict = self.read_proxy_header(&mut socket, peer).await?;
        let (lowest, mut stream) = (socket.socket(), Box::new(socket) as Stream);
        if let Some(identity) = self.identity.clone() {
            stream = identity.accept(stream).await?;
        }
        if let Some(visits) = self.visits.clone() {
            let (replayed, is_visit) = Replayed::sniff(stream).await?;
            if is_visit {
                lowest.renew(usize::MAX, true);
                let judge = Box::new(move |headers: &HeaderMap| {
                    verdict.clone().and_then(|it| self.judge_request(headers, peer, it))
                });
                _ = visits.try_send(Visit { stream: replayed, peer, judge });
                return Err(ErrorKind::ConnectionAborted.into());
            }
            stream = Box::new(replayed);
        }
        let opened = if self.is_websocket {
            let judge = |headers: &HeaderMap| {
                verdict = verdict.clone().and_then(|it| self.judge_request(headers, peer, it));
                verdict.clone().map(drop)
            };
            websocket::accept(stream, judge).await
        } else {
            Ok(stream)
        };
        let refusal = match verdict {
            Ok(forwarded) => return Ok(Opened { stream: opened?, forwarded }),
            Err(refusal) => refusal,
        };
        self.warn(&refusal);
        if let Ok(mut stream) = opened {
            stream.write_all(&refusal_frames(&refusal)).await?;
            stream.close().await?;
            // Closing a socket with unread bytes resets it, and the refusal would be lost.
            while stream.read(&mut [0; 1024]).await.is_ok_and(|size| size > 0) {}
        }
        Err(ErrorKind::PermissionDenied.into())
    }

    /// The client's address if the PROXY protocol gives it, or a refusal.
    async fn read_proxy_header(
        &self,
        socket: &mut Rationed,
        peer: IpAddr,
    ) -> io::Result<Result<Option<IpAddr>, String>> {
        let is_due = self.method_of(peer) == Some(Method::ProxyProtocol);
        if !is_due && !peer.to_canonical().is_loopback() {
            return Ok(Ok(None));
        }
        Ok(match (proxy::read_header(socket, peer).await?, is_due) {
            (None, true) => {
                Err(format!("{peer} is in host.proxies, and sent no header of the PROXY protocol"))
            }
            (Some(_), false) if self.is_proxy(peer) => Err(format!(
                "{peer} is in host.proxies for x-forwarded-for, and sent the PROXY protocol"
            )),
            (Some(_), false) => Err(unlisted(peer, Method::ProxyProtocol)),
            (client, _) => Ok(client),
        })
    }

    /// The client's address if a proxy has given it, here or `earlier`, or a refusal.
    fn judge_request(
        &self,
        headers: &HeaderMap,
        peer: IpAddr,
        earlier: Option<IpAddr>,
    ) -> Result<Option<IpAddr>, String> {
        let sender = earlier.unwrap_or(peer);
        if self.is_listed(sender, Method::ForwardedFor) {
            return self.last_stranger(headers).map(Some).ok_or_else(|| {
                format!("{sender} is in host.proxies, and sent no address in X-Forwarded-For")
            });
        }
        if earlier.is_some() {
            return Ok(earlier);
        }
        let is_forwarded = ["x-forwarded-for", "forwarded", "x-real-ip"]
            .iter()
            .any(|it| headers.contains_key(*it));
        if is_forwarded && peer.to_canonical().is_loopback() {
            return Err(unlisted(peer, Method::ForwardedFor));
        }
        let mut origins = headers.get_all("origin").iter().filter(|_| self.is_loopback);
        origins.try_for_each(|it| self.judge_origin(it.to_str().unwrap_or_default())).map(|()| None)
    }

    /// Each proxy adds whom it heard from, so all that comes before the last address that is no
    /// proxy's is that stranger's own word.
    fn last_stranger(&self, headers: &HeaderMap) -> Option<IpAddr> {
        let lines = headers.get_all("x-forwarded-for").iter().rev();
        let mut client = None;
        for entry in lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b',')) {
            let ip = *client.insert(proxy::forwarded_address(str::from_utf8(entry).ok()?)?);
            if !self.is_listed(ip, Method::ForwardedFor) {
                break;
            }
        }
        client
    }

    /// A browser lets any site's page connect to this machine.
    fn judge_origin(&self, text: &str) -> Result<(), String> {
        match text.parse::<PageOrigin>() {
            Ok(origin) if origin.is_loopback() || self.origins.contains(&origin) => Ok(()),
            Ok(origin) => {
                let site: String = origin.to_string().chars().take(300).collect();
                Err(format!(
                    "this page is another site's: to let it in, set host.origins = [{site:?}]"
                ))
            }
            Err(_) => {
                Err("this page's Origin is no site's, so it cannot be in host.origins".into())
            }
        }
    }
}
