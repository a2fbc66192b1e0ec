//! The command line, and the app that it asks for.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, bail, ensure};
use argh::FromArgs;
use mordant_client::Behaviour;
use mordant_host::Moment;
use mordant_protocol::{Hello, Lockstep, RoomChoice, TICKET_BYTES, Token, Version};
use mordant_runtime::{Config, arguments, art, game_command};
use mordant_transport_tcp::TcpLink;

use crate::app::App;
use crate::art::{Art, Library};
use crate::gfx::canvas::Point;
use crate::source::{Connection, Dial, Keyring, Replay, Source, local};

game_command! {
    /// Play a Mordant game, or watch a recording. F1 in the window lists its keys.
    /// The flags that describe a game go with --local.
    #[argh(help_triggers("-h", "--help"))]
    struct Args {
        /// the server: an address, or a tls://, ws:// or wss:// URL (default: 127.0.0.1:8081)
        #[argh(positional, arg_name = "ADDR")]
        addr: Option<String>,
        /// with TLS: believe the certificates in this PEM file, and not the system's
        #[argh(option, arg_name = "FILE")]
        ca: Option<PathBuf>,
        /// the name that others see; in an open world, the server keeps a named player for good
        #[argh(option, arg_name = "NAME", default = "String::new()")]
        name: String,
        /// a code, any, new, private or watch:CODE; with --replay, a code, a zone or an instance
        #[argh(option, arg_name = "NAME")]
        room: Option<String>,
        /// a token from the server's operator, in place of one that was lost
        #[argh(option, arg_name = "HEX")]
        token: Option<Token>,
        /// a JWT from the game's site, to log in with (default: MORDANT_TICKET)
        #[argh(option, arg_name = "JWT")]
        ticket: Option<String>,
        /// the server's password
        #[argh(option, arg_name = "TEXT", default = "String::new()")]
        password: String,
        /// run the world here in lockstep, and see all of it; with --name, play too
        #[argh(switch)]
        replica: bool,
        /// the server's replicas.key
        #[argh(option, arg_name = "KEY", default = "String::new()")]
        key: String,
        /// watch a world file
        #[argh(option, arg_name = "FILE")]
        replay: Option<PathBuf>,
        /// with --replay: start paused at this tick, or date and time
        #[argh(option, arg_name = "TICK")]
        to: Option<Moment>,
        /// run a host inside the viewer
        #[argh(switch)]
        local: bool,
        /// with --local: how many bots (default: 0)
        #[argh(option, arg_name = "N")]
        bots: Option<usize>,
        /// with --local: what they do (default: play)
        #[argh(option, arg_name = "walk|interact|attack|play")]
        behaviour: Option<Behaviour>,
        /// a PNG with the game's own pictures
        #[argh(option, arg_name = "FILE|none")]
        sheet: Option<String>,
        /// write the built-in pictures as such a sheet, and exit
        #[argh(option, arg_name = "FILE")]
        pub(crate) write_sheet: Option<PathBuf>,
        /// write one picture as a PNG, with no window, and exit
        #[argh(option, arg_name = "FILE")]
        pub(crate) screenshot: Option<PathBuf>,
        /// the window's size (default: 1280x720)
        #[argh(option, arg_name = "WxH", default = "(1280, 720)", from_str_fn(size))]
        pub(crate) size: Point,
        /// exit after so many frames, and print how long they took
        #[argh(option, arg_name = "N")]
        pub(crate) frames: Option<NonZeroUsize>,
    }
}

fn size(text: &str) -> Result<Point, String> {
    let side = |text: &str| text.trim().parse().ok().filter(|px| (64..=8192).contains(px));
    let sides =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.ok_or_else(|| "it must be like 1280x720, each from 64 to 8192".into())
}

/// With no host to fetch from, the game's art is read from its files.
fn library(config: &Config, has_the_game: bool) -> Result<Library> {
    let mut only_sheet = Config::default();
    only_sheet.sheet.clone_from(&config.sheet);
    let sheet = art::Art::load(&only_sheet);
    ensure!(sheet.problems.is_empty(), "{}", sheet.problems.join("; "));
    let game = if has_the_game { art::Art::load(config) } else { Default::default() };
    game.problems.iter().for_each(|it| eprintln!("{it}"));
    Ok(Library::new(sheet, game))
}

impl Args {
    /// The command line, unless help was asked for and has been printed.
    pub(crate) fn parse() -> Result<Option<Self>> {
        let words = arguments()?;
        match Self::from_args(
            &["mordant-viewer"],
            &Vec::from_iter(words.iter().map(String::as_str)),
        ) {
            Ok(args) => return Ok(Some(args)),
            Err(help) if help.status.is_ok() => println!("{}", help.output.trim_end()),
            Err(bad) => bail!("{} (see --help)", bad.output.trim_end()),
        }
        Ok(None)
    }

    pub(crate) fn app(&self) -> Result<App> {
        let sources = [self.addr.is_some(), self.replay.is_some(), self.local];
        ensure!(
            sources.into_iter().filter(|it| *it).count() <= 1,
            "give only one of an address, --replay and --local"
        );
        ensure!(
            self.ca.is_none() || self.addr.is_some(),
            "--ca goes with a tls:// or wss:// address"
        );
        ensure!(self.to.is_none() || self.replay.is_some(), "--to goes with --replay");
        ensure!(!self.replica || self.replay.is_none(), "--replica does not go with --replay");
        let has_game = self.bots.is_some()
            || self.behaviour.is_some()
            || self.seed.is_some()
            || !self.set.is_empty()
            || self.script.as_ref().or(self.map.as_ref()).is_some();
        ensure!(
            self.local || !has_game,
            "--bots, --behaviour, --set, --script, --map and --seed go with --local"
        );

        // A recording has no art, but its game's settings are often beside it.
        let beside = self.replay.as_ref().map(|it| it.with_file_name("mordant.toml"));
        let mut config = self.config(beside.as_deref().filter(|it| it.is_file()))?;
        self.sheet.iter().try_for_each(|value| config.set("game.sheet", value))?;
        let place = |path: &Option<PathBuf>| path.as_ref()?.canonicalize().ok();
        ensure!(
            place(&self.screenshot).is_none_or(|it| Some(it) != place(&config.sheet)),
            "--screenshot names the game's sheet, so nothing was written"
        );
        let art = Art::new(library(&config, self.local || self.replay.is_some())?);
        if let Some(path) = &self.replay {
            let replay = Replay::open(
                path,
                self.room.as_deref(),
                self.to.or(self.screenshot.as_ref().map(|_| Moment::End)),
            )?;
            return Ok(App::new(Source::Replay(replay.into()), path.display().to_string(), art));
        }
        let mut hello = Hello::new(Version::Two, &self.name);
        (hello.token, hello.password) = (self.token, self.password.clone());
        hello.room =
            self.room.as_deref().map_or(Ok(RoomChoice::Usual), str::parse).map_err(Error::msg)?;
        ensure!(
            hello.room != RoomChoice::List,
            "--room takes a code, any, new, private or watch:CODE"
        );
        let mut claim = [0; 16];
        getrandom::fill(&mut claim)?;
        hello.claim = Some(Token(claim));
        let ticket = self.ticket.clone().or(std::env::var("MORDANT_TICKET").ok());
        hello.ticket = ticket.filter(|_| !self.local).unwrap_or_default().trim().into();
        ensure!(hello.ticket.len() <= TICKET_BYTES, "a ticket has at most {TICKET_BYTES} bytes");
        let plays = !self.name.is_empty() || self.token.is_some() || !hello.ticket.is_empty();
        hello.lockstep = self.replica.then(|| Lockstep::new(&self.key, plays));
        let (server, dial, keyring) = if self.local {
            let behaviour = self.behaviour.unwrap_or(Behaviour::Play);
            (
                "this machine".into(),
                local::start(&config, self.bots.unwrap_or(config.bots), behaviour)?,
                Keyring::default(),
            )
        } else {
            let text = self.addr.as_deref().unwrap_or("127.0.0.1");
            let endpoint = mordant_runtime::endpoint(text, self.ca.as_deref())?;
            let addr = endpoint.to_string();
            let dial: Dial =
                Box::new(move |to| Ok(Box::new(TcpLink::connect(endpoint.follow(to)?)?)));
            let folder = dirs::data_local_dir().unwrap_or_default().join("mordant/tokens");
            let keyring = Keyring::open(&folder, &addr, &self.name)
                .with_context(|| format!("cannot read your tokens in {}", folder.display()))?;
            (addr, dial, keyring)
        };
        Ok(App::new(Source::Live(Connection::open(dial, hello, keyring)), server, art))
    }
}
