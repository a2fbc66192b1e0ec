//! Two worlds that differ only in what one player cannot see must send her the same bytes: as she
//! plays, and each time that she comes back.

use anyhow::{Context, Result, bail, ensure};
use mordant_client::Client;
use mordant_core::{Door, Opening};
use mordant_protocol::{Hello, Link, Version};
use mordant_runtime::{Config, Host};
use mordant_sim::{Channel, Command, Direction, Input, Random, Script};

const GAME: &str = include_str!("twins.rhai");
const TICKS: u64 = 400;

/// Plays both, with this `world.sight` and a wall so many tiles thick between her and the rest. Under
/// square sight, it takes five to keep them apart.
pub fn compare_twins(seed: u64, sight: &str, wall: u16) -> Result<()> {
    let (first, second) = (news(seed, sight, wall, 1)?, news(seed, sight, wall, 2 + seed % 100)?);
    ensure!(first.iter().filter(|it| !it.is_empty()).count() > 50, "she was told next to nothing");
    match (1..).zip(first.iter().zip(&second)).find(|(_, (a, b))| a != b) {
        Some((tick, (a, b))) => bail!(
            "two worlds that differ only out of a player's sight sent {a:02x?} and {b:02x?} at tick {tick}"
        ),
        None => Ok(()),
    }
}

/// What Ada is sent in each tick, but for her token, which is random.
fn news(seed: u64, sight: &str, wall: u16, secret: u64) -> Result<Vec<Vec<u8>>> {
    let settings = format!(
        "world.sight={sight} world.mode=match world.width=40 world.height=40 unit.step_ms=50"
    );
    let config = Config::load(None, &Vec::from_iter(settings.split(' ').map(String::from)))?;
    let script =
        Script::new(&format!("const SECRET = {secret}; const WALL = 12 + {wall}; {GAME}"))?;
    let mut host = Host::new(
        config.new_world_with(Some(script), seed)?,
        Opening::default(),
        config.limits,
        None,
    );
    let (transport, dialer) = mordant_transport_mem::listen(config.limits.send_queue_bytes);
    host.plug(transport, Door::default());
    let dial = |name: &str, token| {
        let mut hello = Hello::new(Version::Two, name);
        hello.token = token;
        (Client::greeting(hello), dialer.connect())
    };
    let (mut ada, mut bo) = (dial("Ada", None), dial("Bo", None));
    let (mut random, mut all, mut joined) = (Random::new(seed), Vec::new(), 1);
    for tick in 1..=TICKS {
        match tick % 40 {
            _ if tick == 2 => host.submit(Input::StartMatch),
            20 | 0 => _ = ada.0.command(Command::Action(u8::from(tick % 40 == 20))),
            5..18 | 25..38 if random.below(50) == 0 && tick > joined + 1 => {
                (ada, joined) = (dial("Ada", ada.0.token()), tick);
            }
            turn if turn % 20 < 4 && tick > 2 => {
                let way = Direction::ALL[random.below(4) as usize];
                _ = [Command::Turn(way), Command::Step(way)].map(|it| ada.0.command(it));
            }
            _ => {}
        }
        if tick % 16 == 0 {
            bo.0.command(Command::Chat(Channel::NEAR, secret.to_string().into()));
        }
        ada.0.send(&mut ada.1);
        bo.0.send(&mut bo.1);
        host.tick(tick * 50)?;
        host.settle()?;
        bo.0.receive(&mut bo.1);
        let mut bytes = Vec::new();
        ada.1.read(&mut |more: &[u8]| bytes.extend_from_slice(more));
        ada.0.handle_bytes(&bytes);
        let token = ada.0.token().context("she was not let in")?.0;
        if let Some(at) = bytes.windows(token.len()).position(|it| it == token) {
            bytes[at..][..token.len()].fill(0);
        }
        all.push(bytes);
    }
    ensure!(
        host.counts().script_errors == 0 && ada.0.me().is_some(),
        "the twins' game did not run"
    );
    Ok(all)
}
