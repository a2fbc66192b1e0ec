//! A port of each kind, and the way to it.

use std::time::Duration;

use mordant_transport_tcp::{Endpoint, Identity, TcpTransport};

/// A certificate that signs itself, and its key.
pub(crate) fn certify(name: &str) -> (String, String) {
    let made = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
    (made.cert.pem(), made.signing_key.serialize_pem())
}

pub(crate) fn bind(queue_bytes: usize) -> TcpTransport {
    TcpTransport::bind("127.0.0.1:0".parse().unwrap(), queue_bytes).unwrap()
}

pub(crate) fn open(scheme: &str, queue_bytes: usize) -> (TcpTransport, Endpoint) {
    let (mut transport, (certificate, key)) = (bind(queue_bytes), certify("127.0.0.1"));
    let is_secure = matches!(scheme, "tls" | "wss");
    if is_secure {
        transport = transport.with_tls(Identity::from_pem(&certificate, &key).unwrap());
    }
    if scheme.starts_with("ws") {
        transport = transport.with_websocket();
    }
    let url = format!("{scheme}://{}", transport.local_addr());
    (transport, Endpoint::parse(&url, is_secure.then_some(&certificate)).unwrap())
}

pub(crate) fn pause() {
    std::thread::sleep(Duration::from_millis(1));
}

/// Runs a client that blocks, and polls meanwhile.
pub(crate) fn beside<T: Send>(mut poll: impl FnMut(), client: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let client = scope.spawn(client);
        while !client.is_finished() {
            poll();
            pause();
        }
        client.join().unwrap()
    })
}
