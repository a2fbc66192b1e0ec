//! `mordant serve`: the shell that gives a host its clock, its ports, its console and its signals.

mod agones;
mod commands;
mod opening;
mod players;
mod ports;
mod watch;

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Thread};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow};
use async_signal::{Signal, Signals};
use futures_lite::StreamExt;
use mordant_runtime::{Beat, Bots, Config, GameScript, Host, Layout, Pacer};
use mordant_sim::{Event, Script, Stage};
use tracing::{info, warn};

use self::agones::Agones;
use self::ports::{Bound, Ports};
use crate::console::{self, Console, Order};
use crate::dashboard::Dashboard;
use crate::{args, logging, report};

/// What came of an order: words for the operator, either way.
pub(crate) type Answer = Result<String, String>;

/// A tick this late is worth a line in the log.
const STALL: Duration = Duration::from_millis(250);

/// An overloaded host is late on every tick, and says so only this often.
const WARNING_GAP: Duration = Duration::from_secs(5);

/// Passes orders to the tick's thread, from any other.
#[derive(Clone)]
pub(crate) struct Orders {
    sender: Sender<(Order, Sender<Answer>)>,
    ticker: Thread,
}

impl Orders {
    /// Waits for the answer. There is none once the host is exiting.
    pub(crate) fn give(&self, order: Order) -> Option<Answer> {
        let (reply, answer) = mpsc::channel();
        self.sender.send((order, reply)).ok()?;
        self.ticker.unpark();
        answer.recv().ok()
    }
}

pub(crate) fn run(args: &args::Serve) -> Result<()> {
    if args.log.as_ref().is_some_and(|form| form.eq_ignore_ascii_case("json")) {
        logging::use_json();
    }
    let mut config = args.config(None)?;
    for (key, flag) in [
        ("listen", &args.listen),
        ("websocket", &args.websocket),
        ("log", &args.log),
        ("dashboard", &args.dashboard),
        ("world", &args.world),
        ("bots", &args.bots),
    ] {
        flag.iter().try_for_each(|value| config.set(&format!("host.{key}"), value))?;
    }
    if config.logs_json {
        logging::use_json();
    }
    // If this fails, the transport says so when it runs out.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    let (sender, inbox) = mpsc::channel();
    let orders = Orders { sender, ticker: thread::current() };
    exit_on_signals(orders.clone())?;

    // The ports come first, so that a host that cannot start leaves no file behind.
    let identities = config.identities()?;
    let bound = Bound::new(&mut config, identities)?;
    let dashboard = config.dashboard.map(|addr| {
        std::net::TcpListener::bind(addr)
            .with_context(|| format!("cannot open the dashboard on {addr}"))
    });
    // A second host on one machine should not need a flag to start.
    let dashboard = match dashboard {
        Some(Err(error)) if config.is_given("host.dashboard") => return Err(error),
        other => other,
    };
    if let GameScript::File(path) = &config.script {
        watch::start(path.clone(), orders.clone());
    }
    let mut console = Console::start(orders.clone());
    let mut agones = Agones::find()?;
    let mut host = opening::open_world(&config, args.players_from.as_deref())?;
    #[cfg(unix)]
    let _control = config.control_socket().and_then(|path| {
        let socket = crate::control::Socket::open(path.clone(), orders);
        let complain = |why: &_| {
            warn!("no `mordant ctl`: cannot listen on {} (host.control): {why}", path.display())
        };
        socket.inspect_err(complain).ok()
    });
    let dashboard = dashboard.and_then(|listener| {
        let opened = listener.and_then(|it| Dashboard::open(it, config.world_file.clone()));
        opened
            .inspect_err(|error| warn!("{error:#}; give --dashboard another address, or off"))
            .ok()
    });

    let seed = host.world().seed() ^ host.world().current_tick().0;
    let mut bots = Bots::new(&mut host, None, args.behaviour, seed, config.limits.send_queue_bytes);
    bots.add(config.bots, Layout::Spread).map_err(|why| anyhow!(why))?;
    let ports = bound.plug(&mut host);
    info!("listening on {}", ports.addresses().unwrap_or_default());

    let script = host.world().script().cloned();
    let mut server = Server {
        host,
        bots,
        dashboard,
        script,
        ports,
        config,
        start: Instant::now(),
        warned: None,
        promises: Vec::new(),
    };
    let served = server.run(inbox, agones.as_mut());
    server.promises.clear();
    console.close();
    let (tick, hash) = (server.host.world().current_tick(), server.host.world().hash());
    let is_crash_kept = server.host.core().crash().is_some() && server.config.world_file.is_some();
    let finished = server.host.finish();
    if is_crash_kept && finished.is_ok() {
        warn!(
            "that tick is in the world file: `mordant replay` runs it again, and `mordant serve` carries on from the tick before"
        );
    }
    served?;
    finished?;
    info!("stopped at tick {tick}, hash {hash}");
    Ok(())
}

fn exit_on_signals(orders: Orders) -> Result<()> {
    let mut wanted = vec![Signal::Int];
    if cfg!(unix) {
        // Past a limit on the size of files, a write should fail, and not end the process.
        std::mem::forget(Signals::new([Signal::Xfsz]));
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

fn utc_s() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

struct Server {
    host: Host,
    bots: Bots,
    dashboard: Option<Dashboard>,
    /// The last one that the world was given.
    script: Option<Script>,
    ports: Ports,
    config: Config,
    start: Instant,
    warned: Option<Instant>,
    /// The answers to orders that the next tick carries out.
    promises: Vec<(Sender<Answer>, Answer)>,
}

impl Server {
    /// Ticks until it is told to exit or, on Agones, until its match is over or abandoned.
    fn run(
        &mut self,
        inbox: Receiver<(Order, Sender<Answer>)>,
        mut agones: Option<&mut Agones>,
    ) -> Result<()> {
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
                Beat::Tick { .. }
                    if agones.as_deref().is_some_and(|it| {
                        it.is_abandoned() || self.host.world().is_due_for_rebuild()
                    }) =>
                {
                    return Ok(());
                }
                Beat::Tick { late, skipped } => {
                    // A match that waits for a player does so on purpose, and not for long.
                    if self.tick(late, skipped)? || self.host.waiting_for().is_some() {
                        agones.iter_mut().for_each(|it| it.tick(self.host.world()));
                    }
                }
            }
            self.host.deliver()?;
            if let Ok((order, reply)) = inbox.try_recv() {
                if order == Order::Exit {
                    return Ok(());
                }
                let waiting = self.host.core().waiting_inputs();
                let answer = self.obey(order);
                match self.host.core().waiting_inputs() > waiting {
                    true => self.promises.push((reply, answer)),
                    false => _ = reply.send(answer),
                }
            }
        }
    }

    /// An operator hears that something is done only when a crash can no longer undo it.
    fn keep_promises(&mut self) -> Result<()> {
        if !self.promises.is_empty() {
            self.host.settle()?;
        }
        self.promises.drain(..).for_each(|(reply, answer)| _ = reply.send(answer));
        Ok(())
    }

    /// Says whether one has run.
    fn tick(&mut self, late: Duration, skipped: u64) -> Result<bool> {
        if late >= STALL {
            let outcome = match skipped {
                0 => "catching up".into(),
                _ => format!("skipped {skipped} ticks and catching up on the rest"),
            };
            self.warn(&format!("stalled and fell {} ms behind: {outcome}", late.as_millis()));
        }
        let now_ms = self.start.elapsed().as_millis() as u64;
        self.host.set_time(utc_s());
        if let Some(dashboard) = &mut self.dashboard {
            dashboard.watch(&mut self.host);
        }
        let bots_start = Instant::now();
        self.bots.listen().unwrap_or_else(|trouble| warn!("{trouble}"));
        self.bots.act(now_ms);
        self.dashboard.iter_mut().for_each(|it| it.add_bots_time(bots_start.elapsed()));
        if !self.host.tick(now_ms)? {
            self.warn(&match self.host.waiting_for() {
                Some(player) => format!("the match waits for player {player}, whose replica lags"),
                None => "the disk has fallen behind, and the world waits for it".into(),
            });
            return Ok(false);
        }
        self.keep_promises()?;
        if self.host.world().stage() == Stage::Ended {
            for event in self.host.world().events() {
                if let Event::MatchEnded(result) = event {
                    // A pipe that nobody reads must not stop the ticks.
                    let line = result.to_string();
                    thread::spawn(|| report::print(line));
                }
            }
        }
        Ok(true)
    }

    fn warn(&mut self, warning: &str) {
        if self.warned.is_none_or(|last| last.elapsed() >= WARNING_GAP) {
            self.warned = Some(Instant::now());
            warn!("{warning}");
        }
    }
}
