//! `mordant serve`: the shell that gives a host its clock, its port, its console and its signals.

use std::net::SocketAddr;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Thread};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow};
use async_signal::{Signal, Signals};
use futures_lite::StreamExt;
use mordant_host::{
    Beat, Bots, Config, Door, DoorId, GameScript, Host, Layout, Origin, Pacer, Recording,
    ScriptFiles, WorldFile,
};
use mordant_protocol::{Roster, ShutdownReason};
use mordant_sim::{Event, Input, Script, Stage, printable};
use mordant_transport_tcp::TcpTransport;
use tracing::{info, warn};

use crate::console::{self, Console, Order};
use crate::report::TickTimes;
use crate::{args, logging, report, watch};

/// A tick this late is worth a line in the log.
const STALL: Duration = Duration::from_millis(250);

/// An overloaded host is late on every tick, and says so only this often.
const WARNING_GAP: Duration = Duration::from_secs(5);

/// Passes orders to the tick's thread, from any other.
#[derive(Clone)]
pub(crate) struct Orders {
    sender: Sender<(Order, Sender<String>)>,
    ticker: Thread,
}

impl Orders {
    /// Waits for the answer. There is none once the host is exiting.
    pub(crate) fn give(&self, order: Order) -> Option<String> {
        let (reply, answer) = mpsc::channel();
        self.sender.send((order, reply)).ok()?;
        self.ticker.unpark();
        answer.recv().ok()
    }
}

pub(crate) fn run(args: &args::Serve) -> Result<()> {
    let mut config = args.config(None)?;
    for (key, flag) in [("listen", &args.listen), ("world", &args.world), ("bots", &args.bots)] {
        flag.iter().try_for_each(|value| config.set(&format!("host.{key}"), value))?;
    }
    // If this fails, the transport says so when it runs out.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    let (sender, inbox) = mpsc::channel();
    let orders = Orders { sender, ticker: thread::current() };
    exit_on_signals(orders.clone())?;

    // The port comes first, so that a host that cannot start leaves no file behind.
    let transport = bind(config.listen, &config)?;
    if let GameScript::File(path) = &config.script {
        watch::start(path.clone(), orders.clone());
    }
    let mut console = Console::start(orders);
    let mut host = open_world(&config)?;
    if args.dashboard.as_ref().is_some_and(|it| !it.eq_ignore_ascii_case("off")) {
        warn!("this version has no dashboard, so --dashboard has no effect");
    }

    let seed = host.world().seed() ^ host.world().current_tick().0;
    let mut bots = Bots::new(&mut host, None, args.behaviour, seed, config.limits.send_queue_bytes);
    bots.add(config.bots, Layout::Spread).map_err(|why| anyhow!(why))?;
    config.listen = transport.local_addr();
    let port = Some(host.plug(transport, Door::default()));
    info!("listening on {}", config.listen);

    let script = host.world().script().cloned();
    let mut server =
        Server { host, bots, script, port, config, start: Instant::now(), warned: None };
    let served = server.run(&inbox);
    console.close();
    let (tick, hash) = (server.host.world().current_tick(), server.host.world().hash());
    let finished = server.host.finish();
    served?;
    finished?;
    info!("stopped at tick {tick}, hash {hash}");
    Ok(())
}

fn exit_on_signals(orders: Orders) -> Result<()> {
    let mut wanted = vec![Signal::Int];
    if cfg!(unix) {
        wanted.push(Signal::Term);
        // The terminal has closed. With none, the signal is left as `nohup` may have set it.
        wanted.extend(console::has_terminal().then_some(Signal::Hup));
    }
    let mut signals = Signals::new(wanted).context("cannot catch signals")?;
    thread::spawn(move || {
        smol::block_on(signals.next());
        orders.give(Order::Exit);
        // Dropping `signals` would let a second signal cut the exit short.
        std::mem::forget(signals);
    });
    Ok(())
}

fn bind(addr: SocketAddr, config: &Config) -> Result<TcpTransport> {
    TcpTransport::bind(addr, config.limits.send_queue_bytes)
        .with_context(|| format!("cannot listen on {addr}"))
}

fn utc_s() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

fn open_world(config: &Config) -> Result<Host> {
    let host = |world, opening, file| Ok(Host::new(world, opening, config.limits, file));
    let new_world = || anyhow::Ok(config.new_world(getrandom::u64()? >> 11)?);
    let Some(path) = &config.world_file else {
        let world = new_world()?;
        info!("a new world, not recorded");
        return host(world, Vec::new(), None);
    };
    if !path.metadata().is_ok_and(|file| file.len() > 0 || !file.is_file()) {
        let world = new_world()?;
        let file = WorldFile::create(path, &world, Origin::Serve, false)?;
        info!("a new world, recorded in {}", path.display());
        return host(world, Vec::new(), Some(file));
    }
    let world = Recording::open(path).and_then(|it| it.world_at(it.last_tick()))?;
    let mut opening = config.resume_inputs(&world).with_context(|| path.display().to_string())?;
    opening.insert(0, Input::Time(utc_s()));
    let file = WorldFile::resume(path, world.current_tick(), Origin::Serve)?;
    info!("carrying on from tick {} of {}", world.current_tick(), path.display());
    host(world, opening, Some(file))
}

struct Server {
    host: Host,
    bots: Bots,
    /// The last one that the world was given.
    script: Option<Script>,
    /// Absent while stopped.
    port: Option<DoorId>,
    config: Config,
    start: Instant,
    warned: Option<Instant>,
}

impl Server {
    /// Ticks until it is told to exit.
    fn run(&mut self, inbox: &Receiver<(Order, Sender<String>)>) -> Result<()> {
        let pace = |host: &Host| host.world().settings().tick_rate;
        let (mut rate, mut since, mut pacer) =
            (pace(&self.host), self.start, Pacer::new(pace(&self.host)));
        loop {
            if std::mem::replace(&mut rate, pace(&self.host)) != rate {
                (since, pacer) = (Instant::now(), Pacer::new(rate));
            }
            match pacer.poll(since.elapsed()) {
                // An order or a commit ends the wait early.
                Beat::Wait(time) => thread::park_timeout(time),
                Beat::Tick { late, skipped } => self.tick(late, skipped)?,
            }
            self.host.deliver()?;
            if let Ok((order, reply)) = inbox.try_recv() {
                let Some(answer) = self.obey(order)? else { return Ok(()) };
                _ = reply.send(answer);
            }
        }
    }

    fn tick(&mut self, late: Duration, skipped: u64) -> Result<()> {
        if late >= STALL {
            let outcome = match skipped {
                0 => "catching up".into(),
                _ => format!("skipped {skipped} ticks and catching up on the rest"),
            };
            self.warn(&format!("stalled and fell {} ms behind: {outcome}", late.as_millis()));
        }
        let now_ms = self.start.elapsed().as_millis() as u64;
        self.host.set_time(utc_s());
        self.bots.listen().unwrap_or_else(|trouble| warn!("{trouble}"));
        self.bots.act(now_ms);
        if !self.host.tick(now_ms)? {
            self.warn(&match self.host.waiting_for() {
                Some(player) => format!("the match waits for player {player}, whose replica lags"),
                None => "the disk has fallen behind, and the world waits for it".into(),
            });
        } else if self.host.world().stage() == Stage::Ended {
            for event in self.host.world().events() {
                if let Event::MatchEnded(result) = event {
                    // A pipe that nobody reads must not stop the ticks.
                    let line = result.to_string();
                    thread::spawn(|| report::print(line));
                }
            }
        }
        Ok(())
    }

    fn warn(&mut self, warning: &str) {
        if self.warned.is_none_or(|last| last.elapsed() >= WARNING_GAP) {
            self.warned = Some(Instant::now());
            warn!("{warning}");
        }
    }

    /// Returns the answer, or nothing if the order is to exit.
    fn obey(&mut self, order: Order) -> Result<Option<String>> {
        Ok(Some(match order {
            Order::Exit => return Ok(None),
            Order::Start => self.open_port(),
            Order::Stop => self.close_port()?,
            Order::Restart => self.close_port().map(|_| self.open_port())?,
            Order::Reload => self.reload(true),
            Order::Saved => self.reload(false),
            Order::Do(line) => {
                self.host.submit(Input::Operator(line.into()));
                "given to the script".into()
            }
            Order::Set(key, value) => self.set(&key, &value),
            Order::Match => self.describe_match(),
            Order::StartMatch | Order::EndMatch => self.referee(order == Order::StartMatch),
            Order::Stats => self.stats(),
            Order::Debug => {
                format!("debug log {}", if logging::toggle_debug() { "on" } else { "off" })
            }
            Order::CountBots => format!("{} bots", self.bots.clients().len()),
            Order::AddBots(count, layout) => match self.bots.add(count, layout) {
                Ok(()) => format!("bots: added {count}, {} in all", self.bots.clients().len()),
                Err(why) => why,
            },
            Order::RemoveBots => {
                let count = self.bots.clients().len();
                self.bots.clear();
                format!("removed {count} bots")
            }
            Order::Help => console::HELP.into(),
        }))
    }

    /// The log says how it went, whoever asked. Saving a file as it was reloads nothing.
    fn reload(&mut self, even_if_same: bool) -> String {
        let GameScript::File(path) = &self.config.script else {
            return "there is no script file to load: start the host with --script FILE".into();
        };
        match ScriptFiles::read(path).load() {
            Ok(script) if even_if_same || self.script.as_ref() != Some(&script) => {
                info!(
                    "reloaded {} at tick {}",
                    path.display(),
                    self.host.world().current_tick().0 + 1
                );
                self.host.submit(Input::Reload(self.script.insert(script).clone()));
                "reloaded".into()
            }
            Ok(_) => "unchanged".into(),
            Err(error) => {
                warn!("{error} (the old script carries on)");
                "not reloaded: see the log".into()
            }
        }
    }

    fn set(&mut self, key: &str, value: &str) -> String {
        let known = Config::default().set(key, value).map_err(|error| error.to_string());
        let allowed = known.and_then(|()| match self.host.world().settings().get(key) {
            Some(_) => {
                self.host.world().check_setting(key, value).map_err(|error| error.to_string())
            }
            None => Err(format!("{key} is a host setting, which is read only at the start")),
        });
        allowed.map_or_else(
            |why| why,
            |()| {
                self.host.submit(Input::Set { key: key.into(), value: value.into() });
                format!("{key} is now {}", printable(value))
            },
        )
    }

    fn describe_match(&self) -> String {
        let roster = Roster::of(self.host.world());
        let mut text = match roster.stage {
            Stage::Lobby => "in the lobby",
            Stage::Running => "the match is running",
            Stage::Ended => "the match has ended",
            _ => "this is an open world: there are matches with --set world.mode=match",
        }
        .to_owned();
        for it in &roster.members {
            let marks = [
                (roster.leader == Some(it.id), "leader"),
                (it.is_bot, "bot"),
                (it.ready, "ready"),
                (!it.is_connected, "dropped"),
                (it.watching, "watching"),
                (it.won, "won"),
            ];
            let marks: Vec<_> =
                marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect();
            text += &*format!("\n{:>4}  {:<20} {}", it.id.0, printable(&it.name), marks.join(", "));
        }
        text
    }

    fn referee(&mut self, start: bool) -> String {
        let roster = Roster::of(self.host.world());
        let (input, answer) = match (start, roster.stage) {
            (true, Stage::Lobby) if !roster.members.iter().any(|it| it.is_connected) => {
                return "nobody is in the lobby".into();
            }
            (true, Stage::Lobby) => (Input::StartMatch, "starting the match"),
            (false, Stage::Running) => (Input::EndMatch, "ending the match"),
            _ => return format!("not now: {}", self.describe_match()),
        };
        self.host.submit(input);
        answer.into()
    }

    fn open_port(&mut self) -> String {
        let addr = self.config.listen;
        if self.port.is_some() {
            return format!("already listening on {addr}");
        }
        match bind(addr, &self.config) {
            Ok(transport) => self.port = Some(self.host.plug(transport, Door::default())),
            Err(error) => return format!("{error:#}"),
        }
        format!("listening on {addr}")
    }

    fn close_port(&mut self) -> Result<String> {
        let Some(door) = self.port.take() else { return Ok("already stopped".into()) };
        self.host.unplug(door, ShutdownReason::MAINTENANCE)?;
        Ok("stopped: the port is closed and the world goes on; `start` opens it again".into())
    }

    fn stats(&mut self) -> String {
        let (counts, world) = (self.host.counts(), self.host.world());
        let (tick, hash) = (world.current_tick(), world.hash());
        let port = self.port.map_or("closed".into(), |_| self.config.listen.to_string());
        let (up_s, times) = (self.start.elapsed().as_secs_f64(), self.host.tick_ns());
        format!(
            "port       {port}\n\
             tick       {tick}, {:.1} a second over {up_s:.0} s, hash {hash}\n\
             players    {} over TCP, {} bots, {} replicas\n\
             script     {} errors\n\
             host tick  {}\n\
             bytes out  {} in {} writes",
            times.len().saturating_sub(1) as f64 / up_s,
            counts.clients,
            counts.bots,
            counts.replicas,
            counts.script_errors,
            TickTimes::of(times),
            counts.bytes_out,
            counts.writes,
        )
    }
}
