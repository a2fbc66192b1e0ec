//! A host inside the viewer, on a thread of its own. It records nothing.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use mordant_client::Behaviour;
use mordant_host::{Beat, Bots, Config, Door, Host, Layout, Opening, Pacer, ReplicaPolicy};
use mordant_runtime::{GameScript, utc_s};
use mordant_sim::{Pos, Rect, Spawn};

use super::live::Dial;

/// So many bots start round the player. Any more are spread over the map.
const CROWD: usize = 200;

/// The host runs for as long as the means to connect to it lives.
pub(crate) fn start(config: &Config, bot_count: usize, behaviour: Behaviour) -> Result<Dial> {
    let (world, mut limits) = (config.new_world(utc_s())?, config.limits);
    (limits.replica_policy, limits.password) = (ReplicaPolicy::Anyone, None);
    let mut opening = Opening::default();
    opening.plan = config.plan(None)?;
    let (seed, mut host) = (world.seed(), Host::new(world, opening, limits, None));
    let (transport, dialer) = mordant_transport_mem::listen(limits.send_queue_bytes);
    let (mut door, end) = (Door::default(), host.world().map().bounds().end);
    // The built-in game's spawn is in a corner.
    let is_built_in = matches!(config.script, GameScript::Unsaid)
        && config.map.is_none()
        && config.game.is_none();
    let is_cornered = is_built_in && host.world().settings().spawn == Spawn::Map && bot_count > 0;
    door.within = is_cornered.then(|| Rect::square(Pos::new(end.x / 2, end.y / 2), 1));
    host.plug(transport, door);
    let bots = Bots::new(&mut host, None, behaviour, seed, limits.send_queue_bytes);
    ensure!(bot_count <= Bots::MAX, "--bots is at most {}", Bots::MAX);
    let dialer = Arc::new(dialer);
    let wanted = Arc::downgrade(&dialer);
    thread::spawn(move || run(host, bots, bot_count, &wanted));
    Ok(Box::new(move |_| Ok(Box::new(dialer.connect()))))
}

fn run<T>(mut host: Host, mut bots: Bots, mut bots_to_add: usize, wanted: &Weak<T>) {
    let (start, mut pacer) = (Instant::now(), Pacer::new(host.world().settings().tick_rate));
    while wanted.strong_count() > 0 {
        if let Beat::Wait(time) = pacer.poll(start.elapsed()) {
            thread::sleep(time);
            continue;
        }
        let now_ms = start.elapsed().as_millis() as u64;
        host.set_time(utc_s());
        // Else they might start a match without the player.
        if host.counts().replicas > 0
            || host.core().rooms_run().any(|it| it.world.present_count() > 0)
        {
            let player =
                host.world().present_players().find_map(|it| host.world().first_unit(it.id));
            let crowd = player.map_or(0, |_| bots_to_add.min(CROWD));
            _ = bots.add(std::mem::take(&mut bots_to_add) - crowd, Layout::Spread);
            _ = bots.gather(&mut host, crowd, player.map(|it| it.pos()).unwrap_or_default());
        }
        bots.listen().unwrap_or_else(|trouble| eprintln!("{trouble}"));
        bots.act(now_ms);
        if let Err(error) = host.tick(now_ms) {
            return eprintln!("{error}");
        }
    }
}
