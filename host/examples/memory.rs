//! What a player costs the host in memory, and whether that grows as players come and go. Linux only.

use std::collections::VecDeque;
use std::error::Error;

use mordant_client::{Behaviour, Client, Pilot};
use mordant_host::{Config, Door, Host, Opening};
use mordant_protocol::{Link, Version};
use mordant_transport_mem::Dialer;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn resident_bytes() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kilobytes = status.split("VmRSS:").nth(1).and_then(|rest| rest.split_whitespace().next());
    Ok(kilobytes.ok_or("no VmRSS")?.parse::<u64>()? * 1024)
}

fn host(side: u16) -> Result<(Host, Dialer)> {
    let pairs = [
        format!("world.width={side}"),
        format!("world.height={side}"),
        "world.spawn=anywhere".into(),
    ];
    let config = Config::load(None, &pairs)?;
    let mut host = Host::new(config.new_world(1)?, Opening::default(), config.limits, None);
    let (transport, dialer) = mordant_transport_mem::listen(config.limits.send_queue_bytes);
    host.plug(transport, Door::default());
    Ok((host, dialer))
}

/// The clients keep nothing of what they are sent, so all that is counted is the host's.
fn per_player(version: Version) -> Result<()> {
    let (before, (mut host, dialer)) = (resident_bytes()?, host(1810)?);
    let hello = Client::new(version, "").poll_bytes();
    let mut links: Vec<_> = (0..100_000).map(|_| dialer.connect()).collect();
    links.iter_mut().for_each(|link| link.write(&hello));
    for tick in 0..20 + (links.len() / mordant_transport_mem::ACCEPTS) as u64 {
        host.tick(tick * 50)?;
        links.iter_mut().for_each(|link| _ = link.read(&mut |_| {}));
    }
    let players = host.world().players().len() as u64;
    println!(
        "{players} players: {} bytes each, the map included",
        (resident_bytes()? - before) / players
    );
    Ok(())
}

/// In each tick one player comes, and one goes: with a goodbye or with none.
fn churn() -> Result<()> {
    let ((mut host, dialer), mut players) = (host(80)?, VecDeque::new());
    for tick in 1..=200_000 {
        let version = if tick % 3 == 0 { Version::One } else { Version::Two };
        let pilot = Pilot::new(Behaviour::Walk, 280, tick);
        players.push_back((Client::new(version, ""), dialer.connect(), pilot));
        if let Some((mut client, mut link, _)) =
            players.pop_front_if(|_| tick > 100).filter(|_| tick % 2 == 0)
        {
            client.leave();
            client.send(&mut link);
        }
        for (client, link, pilot) in &mut players {
            client.receive(link);
            pilot.act(client, tick * 50);
            client.send(link);
        }
        host.tick(tick * 50)?;
        if tick % 50_000 == 0 {
            println!("tick {tick}: {:.1} MB", resident_bytes()? as f64 / 1e6);
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("1") => per_player(Version::One),
        Some("2") => per_player(Version::Two),
        _ => churn(),
    }
}
