//! Who gets in: secrets, and a host behind a real proxy.

use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use mordant_client::Client;
use mordant_protocol::{Hello, Version};
use socket2::{Domain, Socket, Type};

use crate::process::{Folder, PATIENCE};

#[test]
fn a_secret_may_come_from_the_environment_and_is_never_empty() {
    let folder = Folder::new();
    for setting in ["host.password=", "replicas.key=", "host.password=\"\""] {
        folder.refuses(&format!("serve --set {setting}"), "not empty");
    }
    let mut unset = Command::new(env!("CARGO_BIN_EXE_mordant"));
    let unset = unset.arg("check").current_dir(folder.path("")).env("MORDANT_REPLICAS_KEY", " ");
    assert!(
        String::from_utf8(unset.output().unwrap().stderr).unwrap().contains("MORDANT_REPLICAS_KEY")
    );

    folder.write("mordant.toml", "host.password = 'from the file'");
    let server = folder.serve_with(&[("MORDANT_HOST_PASSWORD", "Sesame".into())], "");
    assert!(knock(server.addr, 1, false).1.contains("has a password"));
    let mut hello = Hello::new(Version::Two, "");
    hello.password = "Sesame".into();
    server.enter(Client::greeting(hello));
}

/// Gives a guest's handshake from 127.0.0.`source`. The answer is `in`, or the words of the refusal.
fn knock(to: SocketAddr, source: u8, is_websocket: bool) -> (TcpStream, String) {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, source], 0)).into()).unwrap();
    socket.connect(&to.into()).unwrap();
    let mut socket = TcpStream::from(socket);
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut say = |bytes: &[u8]| {
        let mut answer = [0; 4096];
        _ = socket.write_all(bytes);
        let size = loop {
            match socket.read(&mut answer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => break read.unwrap(),
            }
        };
        answer[..size].to_vec()
    };
    let hello = Client::new(Version::Two, "").poll_bytes();
    let request = "GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
        Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\
        Origin: https://game.example\r\nX-Forwarded-For: 192.0.2.1\r\n\r\n";
    let answer = match is_websocket.then(|| say(request.as_bytes())) {
        None => say(&hello),
        Some(answer) if !answer.starts_with(b"HTTP/1.1 101") || !answer.ends_with(b"\r\n\r\n") => {
            answer
        }
        Some(_) => say(&[&[0x82, 0x80 | hello.len() as u8, 0, 0, 0, 0], &hello[..]].concat()),
    };
    let is_in = answer.windows(5).any(|frame| frame == [0x11, 0x68, 0, 1, 0xF0]);
    (socket, if is_in { "in".into() } else { String::from_utf8_lossy(&answer).into_owned() })
}

struct Nginx(Child);

impl Nginx {
    /// It gives its own addresses for the two ports.
    fn before(folder: &Folder, tcp: SocketAddr, websocket: SocketAddr) -> (Self, [SocketAddr; 2]) {
        let free = [(); 2].map(|()| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap());
        let [stream, http] = free.map(|it| it.local_addr().unwrap());
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|it| format!("{it}_temp_path tmp;"))
            .concat();
        let settings = format!(
            "load_module /usr/lib/nginx/modules/ngx_stream_module.so;
            daemon off; master_process off; pid nginx.pid; events {{}}
            stream {{ server {{ listen {stream}; proxy_pass {tcp}; proxy_protocol on; }} }}
            http {{ access_log off; {folders} server {{ listen {http}; location / {{
                proxy_pass http://{websocket};
                proxy_http_version 1.1;
                proxy_set_header Upgrade $http_upgrade;
                proxy_set_header Connection upgrade;
                proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
            }} }} }}"
        );
        folder.write("nginx.conf", &settings);
        let mut command = Command::new("nginx");
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path(""));
        let (nginx, start) = (Self(command.spawn().unwrap()), Instant::now());
        while TcpStream::connect(http).is_err() {
            assert!(start.elapsed() < PATIENCE, "nginx does not listen");
            std::thread::sleep(Duration::from_millis(10));
        }
        (nginx, [stream, http])
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
#[ignore = "it needs Debian's nginx and libnginx-mod-stream"]
fn behind_nginx_each_client_has_its_own_limits_and_bans() {
    let folder = Folder::new();
    let flags = "--websocket 0 --world none --set limits.per_address=1";
    let mut server = folder.serve(flags);
    let (nginx, ports) = Nginx::before(&folder, server.addr, server.address_after(" and ws://"));
    let mut entries = Vec::new();
    for (port, is_websocket) in ports.into_iter().zip([false, true]) {
        let told = knock(port, 2, is_websocket).1;
        let (_, entry) = told.split_once("host.proxies = [").unwrap_or_else(|| panic!("{told}"));
        entries.push(entry.split(']').next().unwrap().to_owned());
    }
    server.expect("host.proxies");
    drop((nginx, server));

    folder.write("mordant.toml", &format!("host.proxies = [{}]", entries.join(", ")));
    let mut server = folder.serve(flags);
    let (_nginx, [stream, http]) =
        Nginx::before(&folder, server.addr, server.address_after(" and ws://"));
    let inside = [knock(stream, 2, false), knock(http, 3, true), knock(stream, 1, false)];
    assert!(inside.iter().all(|(_, told)| told == "in"), "{inside:?}");
    for (port, source, is_websocket) in [(http, 2, true), (stream, 3, false), (stream, 1, false)] {
        assert!(knock(port, source, is_websocket).1.contains("players already"));
    }
    server.order("ban #2", "banned");
    assert!(knock(stream, 3, false).1.contains("banned"));
    assert_eq!(knock(http, 4, true).1, "in");
}
