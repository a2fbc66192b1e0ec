//! HTTP and the PROXY protocol, over loopback to a host in this process, which keeps its state between inputs.
//! The first byte says which port gets the rest, and how.
#![no_main]

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::LazyLock;
use std::time::Duration;

const PORTS: [&str; 4] = ["api", "dashboard", "websocket", "listen"];
const SETTINGS: &str = r#"
world = { width = 12, height = 12, tick_rate = 200 }
limits.api_per_second = 100000
[host]
world = "none"
control = "none"
api_key = "a key that is too long to be guessed"
proxies = ["127.0.0.1 proxy-protocol", "10.0.0.0/8 x-forwarded-for"]
"#;

/// These commands of the console would end the host, close its ports or keep it busy.
const UNWANTED: [&str; 7] = ["exit", "quit", "q", "drain", "stop", "restart", "bots"];

static HOST: LazyLock<[SocketAddr; 4]> = LazyLock::new(|| {
    let free = PORTS.map(|_| TcpListener::bind("127.0.0.1:0").unwrap());
    let addresses = free.map(|it| it.local_addr().unwrap());
    let ports = PORTS.iter().zip(addresses).map(|(key, it)| format!("{key} = \"{it}\"\n"));
    let settings = format!("{SETTINGS}{}", String::from_iter(ports));
    let path = mordant_fuzz::file("mordant.toml", settings.as_bytes());
    std::thread::spawn(move || {
        let end = mordant_cli::serve(&["--config", path.to_str().unwrap()]);
        panic!("the host has ended: {end:?}");
    });
    while TcpStream::connect(addresses[0]).is_err() {
        std::thread::sleep(Duration::from_millis(50));
    }
    addresses
});

fn with_key(line: &str, body: &str) -> Vec<u8> {
    let key = "authorization: Bearer a key that is too long to be guessed";
    let (line, more) = line.split_once("\r\n").unwrap_or((line, "a: b"));
    let head = format!("{line} HTTP/1.1\r\n{more}\r\n{key}\r\nconnection: close");
    format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).into()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mordant_fuzz::allow_megabytes(128);
    let Some((&kind, rest)) = bytes.split_first() else { return };
    let text = String::from_utf8_lossy(rest);
    let (line, body) = text.split_once('\0').unwrap_or((&text, ""));
    let words = mordant_sim::words::split(&text.replace('\u{feff}', "")).unwrap_or_default();
    let request = match kind & 7 {
        _ if text.contains("onsol") => return,
        0..4 => rest.to_vec(),
        4 | 5 => with_key(line, body),
        6 => [&b"PROXY TCP4 10.0.0.1 10.0.0.2 1 2\r\n"[..], &with_key(line, body)].concat(),
        _ if words.iter().any(|it| UNWANTED.contains(&&*it.text.to_lowercase())) => return,
        _ => with_key("POST /api/console", &serde_json::json!({"line": text}).to_string()),
    };
    let mut socket = TcpStream::connect(HOST[usize::from(kind & 7) % 7 % 4]).unwrap();
    // One for events, or that is not whole, waits.
    socket.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
    _ = socket.write_all(&request);
    if kind & 4 == 0 {
        _ = socket.shutdown(Shutdown::Write);
    }
    _ = socket.read_to_end(&mut Vec::new());
});
