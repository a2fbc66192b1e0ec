//! A connection to Valkey or Redis, and the calls of `directory.lua`. They all block.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use mordant_core::cluster::{Answer, Batch, Goal, Heartbeat, Lookup, Member, Prefix, Ranked};
use mordant_protocol::Listing;
use mordant_runtime::ClusterSettings;
use redis::{
    Client, Connection, ConnectionAddr, FromRedisValue, RedisError, Script, TlsCertificates,
};
use serde::Serialize;
use serde_json::json;
use tracing::warn;

/// For connecting, and for each call. A handshake has five seconds.
const TIMEOUT: Duration = Duration::from_secs(2);

/// The prefixes that a new host tries: short ones, and then long ones.
const TRIES: [usize; 2] = [16, 64];

/// The public rooms that all hosts together list, unless that leaves one fewer than this.
const LISTED: [usize; 2] = [300, 10];

/// Checks the settings, and connects to nothing. No error has the URL in it.
pub(crate) fn client(settings: &ClusterSettings) -> Result<Option<Client>> {
    let Some(url) = settings.url() else { return Ok(None) };
    let client = Client::open(url).map_err(|why| anyhow!("cannot use cluster.url: {why}"))?;
    let Some(pem) = settings.authorities()? else { return Ok(Some(client)) };
    let info = client.get_connection_info().clone();
    if !matches!(info.addr(), ConnectionAddr::TcpTls { .. }) {
        bail!("cluster.ca goes with a cluster.url that starts with rediss://");
    }
    let certificates = TlsCertificates { client_tls: None, root_cert: Some(pem.into()) };
    Client::build_with_tls(info, certificates).context("cannot use cluster.ca").map(Some)
}

/// The system's own words for a timeout are "Resource temporarily unavailable".
pub(super) fn explain(error: &anyhow::Error) -> String {
    match error.downcast_ref().is_some_and(RedisError::is_timeout) {
        true => format!(
            "it has not answered in {TIMEOUT:?}: it is slow or cut off, or only one side speaks TLS"
        ),
        false => error.to_string(),
    }
}

pub(super) struct Directory {
    client: Client,
    script: Script,
    /// Present once it has joined, until a call fails.
    connection: Option<Connection>,
    member: Member,
    /// `game.name`
    game: String,
    /// The game whose directory it is, if that is another. The host then asks no more, or it could be the first
    /// in once the directory has lost its data.
    owner: Option<String>,
    /// Tells this process from another with the same world file.
    session: u64,
    /// The number of the last call, and of the last that was answered.
    sequence: u64,
    confirmed: u64,
    pub(super) hosts: usize,
    /// The prefix of the last host that has joined with this one's addresses, or nothing.
    rival: String,
}

impl Directory {
    pub(super) fn new(client: Client, member: Member, game: String, session: u64) -> Self {
        let script = Script::new(include_str!("directory.lua"));
        Self {
            client,
            script,
            connection: None,
            member,
            game,
            owner: None,
            session,
            sequence: 0,
            confirmed: 0,
            hosts: 1,
            rival: String::new(),
        }
    }

    /// Where it is, with no secret.
    pub(super) fn place(&self) -> String {
        self.client.get_connection_info().addr().to_string()
    }

    pub(super) fn has_joined(&self) -> bool {
        self.connection.is_some()
    }

    pub(super) fn prefix(&self) -> Option<Prefix> {
        self.member.prefix
    }

    fn call<T: FromRedisValue>(&mut self, name: &str, given: impl Serialize) -> Result<T> {
        let mut connection = self.connection.take().context("it is not connected")?;
        self.sequence += 1;
        let me = json!({
            "id": self.member.id.to_string(), "session": self.session.to_string(),
            "prefix": self.member.prefix.map(|it| it.to_string()),
            "sequence": self.sequence, "confirmed": self.confirmed,
        });
        let given = serde_json::to_string(&given)?;
        let answer =
            self.script.arg(name).arg(me.to_string()).arg(given).invoke(&mut connection)?;
        (self.connection, self.confirmed) = (Some(connection), self.sequence);
        Ok(answer)
    }

    /// Gives the host's prefix if the directory may lack some of what it was told. A host keeps the one that it
    /// has, unless another has taken that.
    pub(super) fn join(&mut self, addresses: &[String]) -> Result<Option<Prefix>> {
        if let Some(owner) = &self.owner {
            bail!(
                "it is for the game {owner:?}, and game.name is {:?}: give each game a database of its own, and start this host again",
                self.game
            );
        }
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        let mut prefixes = Vec::from_iter(self.member.prefix);
        for place in 0..TRIES[0] + TRIES[1] {
            prefixes.push(Prefix::draw(getrandom::u64()?, place < TRIES[0]));
        }
        let prefixes = Vec::from_iter(prefixes.iter().map(Prefix::to_string));
        self.connection = Some(connection);
        let confirmed = self.confirmed;
        let given =
            json!({"prefixes": prefixes, "addresses": addresses.join(" "), "game": self.game});
        let joined = self.call("join", given);
        // If the answer is lost, the next try cannot tell what this one found.
        let (outcome, text): (String, String) =
            joined.inspect_err(|_| self.confirmed = u64::from(u32::MAX) << 16)?;
        if let "intact" | "new" = &*outcome {
            self.member.prefix = Prefix::of_code(&text);
            return Ok(self.member.prefix.filter(|_| outcome == "new"));
        }
        (self.connection, self.confirmed) = (None, confirmed);
        match &*outcome {
            "foreign" => {
                self.owner = Some(text);
                self.join(addresses)
            }
            "twin" => bail!(
                "the host at {text} has this same world file, or has just had: each host needs one of its own"
            ),
            _ => bail!("it has too many hosts"),
        }
    }

    pub(super) fn heartbeat(&mut self, heartbeat: &Heartbeat) -> Result<()> {
        let Heartbeat { vacancy, arrived, rooms } = heartbeat;
        let rooms = rooms.iter().take(LISTED[1].max(LISTED[0] / self.hosts));
        let rooms = rooms
            .map(|it| json!([it.code, it.stage, it.players, it.places, it.is_open, it.leader]));
        let (vacancy, rooms) =
            (json!(vacancy).to_string(), json!(Vec::from_iter(rooms)).to_string());
        let (hosts, rival): (usize, String) = self
            .call("heartbeat", json!({"vacancy": vacancy, "arrived": arrived, "rooms": rooms}))?;
        if !rival.is_empty() && rival != self.rival {
            warn!(
                "the host whose codes start with {rival} has this same cluster.address, so players cannot reach one of the two: each needs its own"
            );
        }
        (self.hosts, self.rival) = (hosts, rival);
        Ok(())
    }

    pub(super) fn leave(&mut self) -> Result<()> {
        self.call("leave", ())
    }

    /// None of them may be for the list.
    pub(super) fn look_up(&mut self, lookups: &[Lookup]) -> Result<Vec<Answer>> {
        let describe = |it: &Lookup| {
            let (goal, prefix) = match it.goal {
                Goal::Token(prefix) => ("token", prefix),
                Goal::Code(prefix) => ("code", Some(prefix)),
                Goal::Quick => ("quick", None),
                Goal::New | Goal::List => ("new", None),
            };
            json!({
                "goal": goal, "prefix": prefix.map_or(String::new(), |it| it.to_string()),
                "request": it.request, "fits_here": it.fits_here,
                "voucher": it.voucher.as_ref().map_or(String::new(), |it| json!(it).to_string()),
            })
        };
        let answers: Vec<(String, String)> =
            self.call("look_up", Vec::from_iter(lookups.iter().map(describe)))?;
        let read = |(kind, text): (String, String)| match &*kind {
            "here" => Answer::Here(serde_json::from_str(&text).ok()),
            "there" => Answer::There(text.split(' ').map(str::to_owned).collect()),
            "away" => Answer::Away,
            "gone" => Answer::Gone,
            "nowhere" => Answer::Nowhere,
            _ => Answer::Unavailable,
        };
        Ok(answers.into_iter().map(read).collect())
    }

    /// The other hosts' public rooms, best first.
    pub(super) fn list(&mut self) -> Result<Vec<Listing>> {
        let mut all = Vec::new();
        for text in self.call::<Vec<String>>("list", ())? {
            for row in serde_json::from_str::<Vec<_>>(&text)? {
                let mut it = Listing::default();
                (it.code, it.stage, it.players, it.places, it.is_open, it.leader) = row;
                all.push(it);
            }
        }
        all.sort_by_key(|it| std::cmp::Reverse((it.is_open, it.players)));
        all.truncate(LISTED[0]);
        Ok(all)
    }

    pub(super) fn post(&mut self, batch: &Batch) -> Result<Vec<(u64, u64)>> {
        self.call("post", batch)
    }

    /// Each board's epoch, and for each that has entries, a text that changes with its best.
    pub(super) fn versions(&mut self) -> Result<(BTreeMap<String, u64>, BTreeMap<String, String>)> {
        self.call("versions", ())
    }

    pub(super) fn sizes(&mut self) -> Result<Vec<(String, usize)>> {
        self.call("sizes", ())
    }

    pub(super) fn ranking(
        &mut self,
        board: &str,
        offset: usize,
        count: usize,
    ) -> Result<Vec<Ranked>> {
        let rows: Vec<(String, String, Option<String>, f64)> =
            self.call("ranking", (board, offset, count))?;
        let read =
            |(entry, name, account, score)| Ranked { entry, name, account, score: score as i64 };
        Ok(rows.into_iter().map(read).collect())
    }
}
