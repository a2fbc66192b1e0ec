//! `mordant serve`: the shell that gives a host its clock, its ports, its console and its signals.

mod agones;
mod backlog;
mod drain;
mod execute;
mod pending;
mod ports;
mod server;
mod sidecar;
mod tick_loop;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::thread;

use anyhow::{Context, Result, anyhow};
use async_signal::{Signal, Signals};
use futures_lite::StreamExt;
use mordant_client::Behaviour;
use mordant_runtime::{Bots, Config, GameScript, Host, Layout};
use mordant_sim::{Pos, Script};
use tracing::{info, warn};

use self::agones::Agones;
use self::ports::Bound;
use self::server::Server;
use crate::admin::command::Command;
use crate::admin::handle::Admin;
use crate::admin::watch;
use crate::api;
use crate::cluster::{self, Cluster};
use crate::console::{self, Console};
use crate::dashboard::Dashboard;
use crate::site::Site;
use crate::{args, logging};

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
        ("threads", &args.threads),
    ] {
        flag.iter().try_for_each(|value| config.set(&format!("host.{key}"), value))?;
    }
    args.rooms.iter().try_for_each(|value| config.set("rooms.max", value))?;
    anyhow::ensure!(
        args.players_from.is_some() || !args.leave_behind,
        "--leave-behind goes with --players-from"
    );
    config.players_from = args.players_from.clone();
    (config.leave_behind, config.force_upgrade) = (args.leave_behind, args.force_upgrade);
    if config.logs_json {
        logging::use_json();
    }
    // If this fails, the transport says so when it runs out.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    let (admin, inbox) = Admin::new(&config);
    exit_on_signals(admin.clone(), config.drain_ms)?;
    let (directory, addresses) = (cluster::client(&config.cluster)?, addresses(&config)?);

    // The ports come first, so that a host that cannot start leaves no file behind.
    let identities = config.identities()?;
    let (site, visits) = Site::new();
    let bound = Bound::new(&mut config, identities, &site)?;
    let dashboard = config.dashboard.map(|addr| {
        std::net::TcpListener::bind(addr)
            .with_context(|| format!("cannot open the dashboard on {addr}"))
    });
    // A second host on one machine should not need a flag to start.
    let dashboard = match dashboard {
        Some(Err(error)) if config.is_given("host.dashboard") => return Err(error),
        other => other,
    };
    let api = api::bind(&config)?;
    watch::start_on_keys(&config, admin.clone());
    if let GameScript::File(path) = &config.script {
        watch::start(path.clone(), admin.clone());
    }
    let mut console = Console::start(admin.clone());
    let mut agones = Agones::find(&config, addresses.clone())?;
    let mut host = Host::open_in(&config, directory.is_some())?;
    let cluster =
        directory.map(|it| Cluster::start(it, addresses, &config.name, host.core())).transpose()?;
    cluster.iter().for_each(|it| _ = admin.leaderboards.set(it.leaderboards()));
    #[cfg(unix)]
    let _control = config.control_socket().and_then(|path| {
        let socket = crate::control::Socket::open(path.clone(), admin.clone());
        let complain = |why: &_| {
            warn!("no `mordant ctl`: cannot listen on {} (host.control): {why}", path.display())
        };
        socket.inspect_err(complain).ok()
    });
    let dashboard = dashboard.and_then(|listener| {
        let opened = listener.and_then(|it| Dashboard::open(it, &config, admin.clone()));
        opened
            .inspect_err(|error| warn!("{error:#}; give --dashboard another address, or off"))
            .ok()
    });

    let api_certificate = api.map(|it| it.serve(admin.clone())).transpose()?.unwrap_or_default();

    let seed = host.world().seed() ^ host.world().current_tick().0;
    // The built-in game is a newcomer's first sight of all this, so it gets a crowd that dyes.
    let is_built_in =
        host.world().script() == Script::new(mordant_games::DEFAULT_GAME).ok().as_ref();
    let usual = if is_built_in { Behaviour::Interact } else { Behaviour::Walk };
    let (behaviour, queue_bytes) =
        (args.behaviour.unwrap_or(usual), config.limits.send_queue_bytes);
    let mut bots = Bots::new(&mut host, None, behaviour, seed, queue_bytes);
    let (crowd, end) =
        (if is_built_in { config.bots.min(2000) / 5 } else { 0 }, host.world().map().bounds().end);
    bots.add(config.bots - crowd, Layout::Spread).map_err(|why| anyhow!(why))?;
    bots.gather(&mut host, crowd, Pos::new(end.x / 2, end.y / 2)).map_err(|why| anyhow!(why))?;
    let ports = bound.plug(&mut host);
    let links = visits.serve(&config, &mut host, ports.is_websocket_secure(), admin);
    info!("listening on {}", ports.addresses().unwrap_or_default());
    links.announce(config.logs_json);

    let mut server = Server::new(host, bots, dashboard, (ports, site, api_certificate), config);
    server.cluster = cluster;
    let served = catch_unwind(AssertUnwindSafe(|| server.run(inbox, agones.as_mut())))
        .unwrap_or_else(|panic| Err(server.host.record_panic(&*panic).into()));
    server.pending.clear();
    server.cluster.take().into_iter().for_each(Cluster::leave);
    if server.host.core().has_unposted_scores() {
        warn!(
            "the cluster may lack this host's latest scores until it starts again with its world file"
        );
    }
    console.close();
    let (tick, hash) = (server.host.world().current_tick(), server.host.world().hash());
    let is_crash_kept = server.host.core().crash().is_some() && server.config.world_file.is_some();
    let finished = server.host.finish();
    if is_crash_kept && finished.is_ok() {
        warn!(
            "that tick is in the world file: `mordant replay --crash` runs it again, and `mordant serve` carries on from the tick before"
        );
    }
    if let Some(reply) = served? {
        _ = reply.send(finished.clone().map(|()| "exiting".into()).map_err(|it| it.to_string()));
    }
    finished?;
    info!("stopped at tick {tick}, hash {hash}");
    Ok(())
}

/// Where a cluster sends clients for this host. On Agones they may be left to the sidecar.
fn addresses(config: &Config) -> Result<Arc<OnceLock<Vec<String>>>> {
    let given = config.cluster.addresses.clone();
    match (config.cluster.url(), given.is_empty()) {
        (Some(_), true) if !agones::is_present() => anyhow::bail!(
            "cluster.url needs cluster.address: where clients reach this host, like a.example.com:8081"
        ),
        (None, false) => anyhow::bail!("cluster.address needs cluster.url, or MORDANT_CLUSTER_URL"),
        (_, true) => return Ok(Arc::default()),
        _ => {}
    }
    if config.websocket.is_some()
        && !given.iter().any(|it| it.starts_with("ws://") || it.starts_with("wss://"))
    {
        warn!(
            "cluster.address has no ws:// or wss:// address, so browsers cannot be sent to this host"
        );
    }
    Ok(Arc::new(given.into()))
}

/// With `drain_ms`, a SIGTERM drains the host, and only another signal has it exit at once.
fn exit_on_signals(admin: Admin, drain_ms: u64) -> Result<()> {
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
        if matches!(smol::block_on(signals.next()), Some(Ok(Signal::Term))) && drain_ms > 0 {
            admin.run(Command::Drain(Some(drain_ms)));
            smol::block_on(signals.next());
        }
        admin.run(Command::Exit);
        // Dropping `signals` would let a second signal cut the exit short.
        std::mem::forget(signals);
    });
    Ok(())
}
