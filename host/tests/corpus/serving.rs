//! Today's binary carries on from a world of the corpus.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use mordant_client::{Client, Ending, Status};
use mordant_protocol::RefusalCode;
use mordant_sim::{PlayerId, Stage, Tenure, World};
use mordant_transport_tcp::TcpLink;
use serde_json::Value;

use crate::stored::{Stored, dumped, world_data};

/// The first host is killed, and the second is asked to exit.
pub(crate) fn serve_on(stored: &Stored) {
    let (name, before) = (&stored.name, stored.last_world());

    let host = Host::start(stored);
    host.admit_all();
    drop(host);

    let mut host = Host::start(stored);
    host.admit_all();
    eventually(stored, "the deaths and timers that were owed to run once each", || {
        world_data(&stored.last_world(), "owed").is_none_or(|owed| owed == 0).then_some(())
    });
    host.exit();

    let after = stored.replay_whole(|_| {});
    assert_eq!(after.audit(), Ok(()), "{name}");
    assert!(after.current_tick() > before.current_tick(), "{name}");
    assert_eq!(after.script(), before.script(), "{name}");
    assert_eq!(after.settings(), before.settings(), "{name}");
    assert!(world_data(&after, "owed").is_none_or(|owed| owed == 0), "{name}");
    if !stored.facts["accounts"].as_array().unwrap().is_empty() {
        assert_eq!(after.stage(), before.stage(), "{name}");
    }

    let stays = |tenure| tenure == Tenure::Lasting || after.stage() == Stage::Running;
    for old in before.players().into_iter().filter(|it| !it.is_bot && stays(it.tenure)) {
        let new = after.player(old.id).unwrap_or_else(|| panic!("{name} has lost {old:?}"));
        assert_eq!((&new.name, new.team), (&old.name, old.team), "{name}");
        let has_unit = new.units().first() == old.units().first();
        assert!(has_unit || after.stage() != Stage::Open, "{name}: {new:?}");
    }
    let kept = dumped(&after, "data");
    for datum in dumped(&before, "data").iter().filter(|it| must_stay(it, &after)) {
        assert!(kept.contains(datum), "{name} has lost {datum}");
    }
}

/// No script of the corpus changes what it keeps under these keys.
fn must_stay(datum: &Value, world: &World) -> bool {
    let has_gone = |sort: &str, list| {
        let id = datum["on"].get(sort);
        id.is_some_and(|id| dumped(world, list).iter().all(|it| it["id"] != *id))
    };
    ["keep", "result", "note"].iter().any(|key| datum["key"] == *key)
        && !has_gone("player", "players")
        && !has_gone("unit", "units")
}

fn eventually<T>(stored: &Stored, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        // Only a hang takes this long.
        let is_stuck = start.elapsed() > Duration::from_secs(120);
        assert!(!is_stuck, "{}: gave up waiting for {what}\n{}", stored.name, log_of(stored));
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn log_of(stored: &Stored) -> String {
    fs::read_to_string(stored.folder.path().join("log")).unwrap()
}

struct Host<'a> {
    stored: &'a Stored,
    child: Child,
    address: Option<SocketAddr>,
}

impl<'a> Host<'a> {
    fn start(stored: &'a Stored) -> Self {
        let last_tick = stored.open().last_tick();
        let log = File::create(stored.folder.path().join("log")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_mordant"));
        command.args(["serve", "--listen", "127.0.0.1:0", "--dashboard", "off"]);
        command.current_dir(&stored.folder).env_remove("AGONES_SDK_HTTP_PORT");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log);
        let mut host = Self { stored, child: command.spawn().unwrap(), address: None };
        host.address = Some(eventually(stored, "the port to open", || {
            let (status, log) = (host.child.try_wait().unwrap(), log_of(stored));
            assert_eq!(status, None, "{}: {log}", stored.name);
            log.split_once("listening on ")?.1.split_once(char::is_whitespace)?.0.parse().ok()
        }));
        eventually(stored, "a tick", || (stored.open().last_tick() > last_tick).then_some(()));
        host
    }

    /// Each token gives its player back, but for those that are banned.
    fn admit_all(&self) {
        for account in self.stored.facts["accounts"].as_array().unwrap() {
            let token = account["token"].as_str().unwrap().parse().unwrap();
            let mut client = Client::returning(token);
            let mut link = TcpLink::connect(self.address.unwrap()).unwrap();
            let answer = eventually(self.stored, "an answer to a token", || {
                client.send(&mut link);
                client.receive(&mut link);
                match client.status() {
                    Status::Playing => client.token().map(|_| Ok(client.view().player())),
                    Status::Ended(Ending::Refused(code, _)) => Some(Err(*code)),
                    Status::Ended(ending) => panic!("{account}: {ending}"),
                    _ => None,
                }
            });
            let expected = match account["banned"] == true {
                true => Err(RefusalCode::BANNED),
                false => Ok(Some(PlayerId(account["id"].as_u64().unwrap()))),
            };
            assert_eq!(answer, expected, "{}: {account}", self.stored.name);
        }
    }

    fn exit(&mut self) {
        std::io::Write::write_all(self.child.stdin.as_mut().unwrap(), b"exit\n").unwrap();
        let status = eventually(self.stored, "the exit", || self.child.try_wait().unwrap());
        assert!(status.success(), "{}", log_of(self.stored));
    }
}

impl Drop for Host<'_> {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
