//! The command line.

use std::path::PathBuf;

use anyhow::{Result, bail};
use argh::FromArgs;
use mordant_client::Behaviour;
use mordant_protocol::Version;
use mordant_runtime::{Layout, arguments, game_command};
use mordant_store::Moment;

use crate::output;

/// A deterministic game server for multiplayer tile games. With no command, it serves.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help", "help"))]
struct Mordant {
    /// print the version
    #[argh(switch, short = 'V')]
    version: bool,
    #[argh(subcommand)]
    command: Option<Subcommand>,
}

#[derive(FromArgs)]
#[argh(subcommand)]
pub(crate) enum Subcommand {
    Serve(Serve),
    Soak(Soak),
    Chaos(Chaos),
    Replay(Replay),
    Diff(Diff),
    Cut(Cut),
    Report(Report),
    Info(Info),
    Ctl(Ctl),
    New(New),
    Check(Check),
    Test(Test),
    Doc(crate::doc::Args),
}

game_command! {
    /// Host a world, and record it.
    #[argh(subcommand, name = "serve", help_triggers("-h", "--help"))]
    struct Serve {
        /// the address to listen on (default: 127.0.0.1:8081)
        #[argh(option, arg_name = "ADDR")]
        pub(crate) listen: Option<String>,
        /// the address of the game's page and WebSocket: 8083 for this machine, or 0.0.0.0 for the network (default: off)
        #[argh(option, arg_name = "ADDR|off")]
        pub(crate) websocket: Option<String>,
        /// the form of the log (default: text)
        #[argh(option, arg_name = "text|json")]
        pub(crate) log: Option<String>,
        /// the dashboard's address (default: 127.0.0.1:8082)
        #[argh(option, arg_name = "ADDR|off")]
        pub(crate) dashboard: Option<String>,
        /// the world file to record to and carry on from (default: world.mordant)
        #[argh(option, arg_name = "FILE|none")]
        pub(crate) world: Option<String>,
        /// start a new world that takes over the named players and the data of this world file
        #[argh(option, arg_name = "FILE")]
        pub(crate) players_from: Option<PathBuf>,
        /// with --players-from: start even if something of the old world cannot come along
        #[argh(switch)]
        pub(crate) leave_behind: bool,
        /// take a stored world to the newest rules even if a hook newly fails under them
        #[argh(switch)]
        pub(crate) force_upgrade: bool,
        /// let players open up to so many rooms of the game, each with a code
        #[argh(option, arg_name = "N")]
        pub(crate) rooms: Option<String>,
        /// the threads that share the work (default: one for each core)
        #[argh(option, arg_name = "N")]
        pub(crate) threads: Option<String>,
        /// bots to start with, spread over the map
        #[argh(option, arg_name = "N")]
        pub(crate) bots: Option<String>,
        /// what bots do (default: walk, or in the built-in game interact)
        #[argh(option, arg_name = "walk|interact|attack|play")]
        pub(crate) behaviour: Option<Behaviour>,
    }
}

game_command! {
    /// Run a world full of bots as fast as it goes, check their views and time the ticks.
    #[argh(subcommand, name = "soak", help_triggers("-h", "--help"))]
    struct Soak {
        /// how many bots (default: as many as fit, up to 2000; or match.max_players)
        #[argh(option, arg_name = "N")]
        pub(crate) bots: Option<usize>,
        /// spread the bots evenly over so many rooms
        #[argh(option, arg_name = "N")]
        pub(crate) rooms: Option<std::num::NonZeroUsize>,
        /// the threads that share the work (default: one for each core)
        #[argh(option, arg_name = "N")]
        pub(crate) threads: Option<String>,
        /// how many replicas watch in lockstep, joining one by one (default: 0)
        #[argh(option, arg_name = "N", default = "0")]
        pub(crate) replicas: u16,
        /// the server's replicas.key, for --replicas with --connect
        #[argh(option, arg_name = "KEY", default = "String::new()")]
        pub(crate) key: String,
        /// corrupt a unit in the first replica before this tick, to see a desync reported
        #[argh(option, arg_name = "TICK")]
        pub(crate) plant_fault: Option<u64>,
        /// where they start (default: spread)
        #[argh(option, arg_name = "spread|clustered")]
        pub(crate) layout: Option<Layout>,
        /// what bots do (default: walk); explore tries to reach every hook
        #[argh(option, arg_name = "walk|interact|attack|play|explore", default = "Default::default()")]
        pub(crate) behaviour: SoakBehaviour,
        /// load the script again every so many ticks
        #[argh(option, arg_name = "TICKS")]
        pub(crate) reload_every: Option<std::num::NonZeroU64>,
        /// how many ticks (default: 2000, or 200 with --connect)
        #[argh(option, arg_name = "N")]
        pub(crate) ticks: Option<u64>,
        /// write a world file
        #[argh(option, arg_name = "FILE")]
        pub(crate) record: Option<PathBuf>,
        /// the version that the bots speak (default: 1, or 2 in a match)
        #[argh(option, arg_name = "1|2", from_str_fn(version))]
        pub(crate) protocol: Option<Version>,
        /// run the bots in real time, against the server at this address, or tls://, ws:// or wss:// URL
        #[argh(option, arg_name = "ADDR")]
        pub(crate) connect: Option<String>,
        /// with TLS: believe the certificates in this PEM file, and not the system's
        #[argh(option, arg_name = "FILE")]
        pub(crate) ca: Option<PathBuf>,
        /// with --connect: the server's password, which takes version 2
        #[argh(option, arg_name = "TEXT")]
        pub(crate) password: Option<String>,
        /// print the report as one JSON object
        #[argh(switch)]
        pub(crate) json: bool,
    }
}

game_command! {
    /// Simulate a host, its disk and its clients through seeded faults, and check every promise.
    #[argh(subcommand, name = "chaos", help_triggers("-h", "--help"))]
    struct Chaos {
        /// how many seeds to run, counting up from --seed (default: 100, or 1 with --seed)
        #[argh(option, arg_name = "N")]
        pub(crate) runs: Option<std::num::NonZeroU64>,
        /// simulated seconds of faults in each run (default: 60)
        #[argh(option, arg_name = "N", default = "60")]
        pub(crate) seconds: u32,
        /// runs at once (default: one for each core)
        #[argh(option, arg_name = "N")]
        pub(crate) jobs: Option<std::num::NonZeroU8>,
        /// have the world file keep each transfer that has arrived, to see a duplication found
        #[argh(switch)]
        pub(crate) plant_fault: bool,
        /// log each fault, and what the host logs
        #[argh(switch)]
        pub(crate) verbose: bool,
        /// print the report as one JSON object
        #[argh(switch)]
        pub(crate) json: bool,
    }
}

game_command! {
    /// Load the settings, the script and the map, and report what is wrong with them.
    #[argh(subcommand, name = "check", help_triggers("-h", "--help"))]
    struct Check {
        /// print the result as one JSON object
        #[argh(switch)]
        pub(crate) json: bool,
    }
}

game_command! {
    /// Run tests, written in rhai, against a game.
    #[argh(subcommand, name = "test", help_triggers("-h", "--help"))]
    struct Test {
        /// test files, or folders with *.test.rhai in or below them (default: this folder)
        #[argh(positional, arg_name = "FILE")]
        pub(crate) files: Vec<PathBuf>,
        /// start each test from the end of this world file, and not from a new world
        #[argh(option, arg_name = "FILE")]
        pub(crate) from: Option<PathBuf>,
        /// with --from: start from this tick, or date and time
        #[argh(option, arg_name = "TICK")]
        pub(crate) to: Option<Moment>,
        /// run only the tests with this in their names
        #[argh(option, arg_name = "NAME")]
        pub(crate) only: Option<String>,
    }
}

impl Chaos {
    pub(crate) fn has_seed(&self) -> bool {
        self.seed.is_some()
    }
}

impl Test {
    /// Whether the flags describe a new world.
    pub(crate) fn names_a_world(&self) -> bool {
        !self.set.is_empty() || self.map.is_some() || self.seed.is_some()
    }
}

/// Write a small game to start from, with its settings, a map and tests.
#[derive(FromArgs)]
#[argh(subcommand, name = "new", help_triggers("-h", "--help"))]
pub(crate) struct New {
    /// the folder to write it in (default: my-game)
    #[argh(positional, arg_name = "DIR", default = "\"my-game\".into()")]
    pub(crate) folder: PathBuf,
    /// the sample to start from: coins (the default), bombs, dungeon, field, manor or skirmish
    #[argh(option, arg_name = "SAMPLE")]
    pub(crate) from: Option<String>,
    /// write a Cargo project, whose rules are in Rust
    #[argh(switch)]
    pub(crate) rust: bool,
    /// with --rust: the checkout or the git URL of Mordant (default: the checkout that this was built from)
    #[argh(option, arg_name = "DIR|URL")]
    pub(crate) source: Option<String>,
}

/// Run a world file again and check every tick's hash.
#[derive(FromArgs)]
#[argh(subcommand, name = "replay", help_triggers("-h", "--help"))]
pub(crate) struct Replay {
    /// the world file (default: world.mordant)
    #[argh(positional, default = "\"world.mordant\".into()")]
    pub(crate) file: PathBuf,
    /// only this room: a code, a zone or an instance
    #[argh(option, arg_name = "NAME")]
    pub(crate) room: Option<String>,
    /// start at this tick, or date and time (UTC unless it has an offset)
    #[argh(option, arg_name = "TICK")]
    pub(crate) from: Option<Moment>,
    /// stop at this tick, or date and time
    #[argh(option, arg_name = "TICK")]
    pub(crate) to: Option<Moment>,
    /// print the story of a unit (its id) or a player (their name, or player:ID)
    #[argh(option, arg_name = "WHO")]
    pub(crate) follow: Option<String>,
    /// only the changes to this key of their data, or field, such as bag.potion or hp; alone, of the
    /// world's data
    #[argh(option, arg_name = "KEY")]
    pub(crate) key: Option<String>,
    /// find a tick at which this script expression turns true, and what did it
    #[argh(option, arg_name = "EXPR")]
    pub(crate) bisect: Option<String>,
    /// what if this had been the script since --from, or the last reload; alone, it stops where the
    /// game first differs
    #[argh(option, arg_name = "FILE")]
    pub(crate) script: Option<PathBuf>,
    /// run the last tick that crashed the host again, even if the world has gone on since
    #[argh(switch)]
    pub(crate) crash: bool,
    /// print the whole state as JSON, starting from the nearest snapshot
    #[argh(switch)]
    pub(crate) dump: bool,
    /// print the result as one JSON object
    #[argh(switch)]
    pub(crate) json: bool,
}

/// Find the first tick at which two world files part.
#[derive(FromArgs)]
#[argh(subcommand, name = "diff", help_triggers("-h", "--help"))]
pub(crate) struct Diff {
    #[argh(positional, arg_name = "A")]
    pub(crate) a: PathBuf,
    #[argh(positional, arg_name = "B")]
    pub(crate) b: PathBuf,
    /// compare this room, and not the first
    #[argh(option, arg_name = "NAME")]
    pub(crate) room: Option<String>,
    /// print the result as one JSON object
    #[argh(switch)]
    pub(crate) json: bool,
}

/// Copy part of a world file to a new one, which can be replayed or served.
#[derive(FromArgs)]
#[argh(subcommand, name = "cut", help_triggers("-h", "--help"))]
pub(crate) struct Cut {
    #[argh(positional, arg_name = "FILE")]
    pub(crate) file: PathBuf,
    #[argh(positional, arg_name = "OUT")]
    pub(crate) out: PathBuf,
    /// copy only this room, by its own ticks (default: all, by the first's)
    #[argh(option, arg_name = "NAME")]
    pub(crate) room: Option<String>,
    /// the first tick, or date and time, or end (default: start)
    #[argh(option, arg_name = "TICK", default = "Moment::Start")]
    pub(crate) from: Moment,
    /// the last (default: end)
    #[argh(option, arg_name = "TICK", default = "Moment::End")]
    pub(crate) to: Moment,
}

/// Copy part of a world file for a bug report, with no tokens' hashes and no bans.
#[derive(FromArgs)]
#[argh(subcommand, name = "report", help_triggers("-h", "--help"))]
pub(crate) struct Report {
    #[argh(positional, arg_name = "FILE")]
    pub(crate) file: PathBuf,
    #[argh(positional, arg_name = "OUT")]
    pub(crate) out: PathBuf,
    /// copy only this room, by its own ticks (default: all, by the first's)
    #[argh(option, arg_name = "NAME")]
    pub(crate) room: Option<String>,
    /// the first tick, or date and time, or end (default: start)
    #[argh(option, arg_name = "TICK", default = "Moment::Start")]
    pub(crate) from: Moment,
    /// the last (default: end)
    #[argh(option, arg_name = "TICK", default = "Moment::End")]
    pub(crate) to: Moment,
}

/// Check a world file, and say what is in it.
#[derive(FromArgs)]
#[argh(subcommand, name = "info", help_triggers("-h", "--help"))]
pub(crate) struct Info {
    /// the world file (default: world.mordant)
    #[argh(positional, default = "\"world.mordant\".into()")]
    pub(crate) file: PathBuf,
    /// describe this room, and not the first
    #[argh(option, arg_name = "NAME")]
    pub(crate) room: Option<String>,
    /// print the result as one JSON object
    #[argh(switch)]
    pub(crate) json: bool,
}

/// Give a console command to a running host. `mordant ctl help` lists them.
#[derive(FromArgs)]
#[argh(subcommand, name = "ctl", help_triggers("-h", "--help"))]
pub(crate) struct Ctl {
    /// the host's settings (default: mordant.toml, if it is there)
    #[argh(option, arg_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// the host's world file, beside which its socket is
    #[argh(option, arg_name = "FILE|none")]
    pub(crate) world: Option<String>,
    /// the socket itself, if the host has host.control
    #[argh(option, arg_name = "FILE")]
    pub(crate) socket: Option<PathBuf>,
    /// the room that the command is for
    #[argh(option, arg_name = "NAME")]
    pub(crate) room: Option<String>,
    /// the command (default: stats)
    #[argh(positional, greedy, arg_name = "COMMAND")]
    pub(crate) words: Vec<String>,
}

fn version(text: &str) -> Result<Version, String> {
    text.parse().ok().and_then(Version::from_number).ok_or_else(|| "it must be 1 or 2".into())
}

/// The command to run, unless help or the version was asked for and has been printed.
pub(crate) fn parse() -> Result<Option<Subcommand>> {
    let words = arguments()?;
    let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
    let is_serve_flag =
        |word: &&str| word.starts_with("--") && !["--help", "--version"].contains(word);
    if words.first().is_none_or(is_serve_flag) {
        words.insert(0, "serve");
    }
    match Mordant::from_args(&["mordant"], &words) {
        Ok(Mordant { version: false, command }) => return Ok(command),
        Ok(_) => output::print(concat!("mordant ", env!("CARGO_PKG_VERSION")))?,
        Err(help) if help.status.is_ok() => output::print(help.output.trim_end())?,
        Err(bad) => {
            bail!("{} (see --help)", bad.output.split_whitespace().collect::<Vec<_>>().join(" "))
        }
    }
    Ok(None)
}

/// Bots of a soak can explore too, besides playing.
#[derive(Clone, Copy, Default)]
pub(crate) struct SoakBehaviour {
    pub(crate) behaviour: Behaviour,
    pub(crate) explores: bool,
}

impl std::str::FromStr for SoakBehaviour {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let explores = text.eq_ignore_ascii_case("explore");
        let behaviour = if explores { "play" } else { text }.parse();
        Ok(Self { behaviour: behaviour.map_err(|why| format!("{why}, or explore"))?, explores })
    }
}
