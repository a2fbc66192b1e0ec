//! The judge runs worlds of its own on the ticks that are stored, and on no others. It hears all
//! that the host sends, as it leaves, and holds each view against those. So a view that is
//! wrong, and one that has run ahead of the disk, both fail.

use std::collections::BTreeMap;
use std::net::IpAddr;

use crate::{HeldTiles, Truth};
use anyhow::{Context, Error, Result, ensure};
use mordant_client::{Client, Ending, Status};
use mordant_core::Output;
use mordant_protocol::{Arrival, ConnId, ToHost, Version};
use mordant_sim::{PlayerId, Presence, Tenure, Tick, UnitId, World, limits};

use super::ledger::Ledger;

/// How often all views are compared. It is prime, so as not to keep time with anything.
const VIEW_TICKS: u64 = 7;

/// The port's number, which rises each time that it is opened, and a connection to it.
pub(super) type Line = (u64, ConnId);

#[derive(Debug)]
struct Shadow {
    address: Option<IpAddr>,
    is_greeted: bool,
    /// It hears what a thin client is sent, with no delay.
    client: Option<Client>,
    player: Option<PlayerId>,
}

#[derive(Debug)]
pub(super) struct Judge {
    pub(super) ledger: Ledger,
    shadows: BTreeMap<Line, Shadow>,
    pub(super) views_checked: u64,
}

impl Judge {
    pub(super) fn new(world: World) -> Self {
        Self { ledger: Ledger::new(world), shadows: BTreeMap::new(), views_checked: 0 }
    }

    /// The first room's world as it is stored.
    pub(super) fn world(&self) -> &World {
        self.ledger.world()
    }

    pub(super) fn player_at(&self, address: IpAddr) -> Option<PlayerId> {
        self.shadows.values().find(|it| it.address == Some(address))?.player
    }

    /// The connections that have yet to give a handshake, which have a limit of their own.
    pub(super) fn yet_to_greet(&self) -> usize {
        self.shadows.values().filter(|it| !it.is_greeted).count()
    }

    pub(super) fn forget_clients(&mut self) {
        self.shadows.clear();
    }

    pub(super) fn hear_arrival(&mut self, line: Line, arrival: Arrival<'_>) {
        match (arrival, self.shadows.get_mut(&line)) {
            (Arrival::Opened(address), _) => {
                self.shadows.insert(
                    line,
                    Shadow { address, is_greeted: false, client: None, player: None },
                );
            }
            (Arrival::Frame(frame), Some(shadow)) if !shadow.is_greeted => {
                shadow.is_greeted = true;
                if let Some(ToHost::Hello(hello)) = ToHost::read(frame) {
                    let version =
                        Version::from_number(hello.version).filter(|_| hello.lockstep.is_none());
                    shadow.client = version.map(|version| Client::new(version, ""));
                }
            }
            (Arrival::Closed(_), _) => _ = self.shadows.remove(&line),
            _ => {}
        }
    }

    pub(super) fn hear_output(&mut self, line: Line, output: Output<'_>) -> Result<()> {
        let Output::Send(bytes) = output else { return Ok(_ = self.shadows.remove(&line)) };
        let taken = Vec::from_iter(self.shadows.values().filter_map(|it| it.player));
        let Some(Shadow { client: Some(client), player, .. }) = self.shadows.get_mut(&line) else {
            return Ok(());
        };
        let before = HeldTiles::of(client);
        client.handle_bytes(bytes);
        client.poll_bytes();
        let heard = Vec::from_iter(std::iter::from_fn(|| client.poll_message()));
        if player.is_none() {
            // Version 1 is told only of its unit, or else an id that is made from its player's.
            let owner = |id: UnitId| match id.0.checked_sub(limits::ID_END) {
                Some(player) => Some(PlayerId(player)),
                None => {
                    // Of the units with that id, it is the newest player's that no other client has.
                    let owners =
                        self.ledger.worlds().filter_map(|it| it.player(it.unit(id)?.owner?));
                    owners
                        .filter(|it| it.tenure == Tenure::Connection && !taken.contains(&it.id))
                        .map(|it| it.id)
                        .max()
                }
            };
            *player = client.view().player().or_else(|| owner(client.me()?.id));
        }
        let world = client.view().room().and_then(|name| self.ledger.world_named(Some(name)));
        // Its news can be judged if no later tick has been stored.
        if let Some(player) = client.view().player()
            && let Some((world, _)) = self.ledger.find(player)
            && (world.room().map(|it| &*it.name), world.current_tick())
                == (client.view().room(), client.view().tick())
        {
            before
                .check_news(world, player, client)
                .and(Truth::check_heard(world, player, &heard))
                .map_err(Error::msg)
                .with_context(|| format!("player {player} knows too much"))?;
        }
        check_client(client, world.map_or(self.ledger.latest_tick(), World::current_tick))
    }

    /// Call it once a tick's frames have left.
    pub(super) fn check_views(&mut self) -> Result<()> {
        if !self.ledger.host_tick.0.is_multiple_of(VIEW_TICKS) {
            return Ok(());
        }
        for Shadow { client, player, .. } in self.shadows.values() {
            let Some(client) = client.as_ref().filter(|it| *it.status() == Status::Playing) else {
                continue;
            };
            let player = player.context("a client was welcomed as a unit that is not stored")?;
            let (world, record) = match self.ledger.find(player) {
                None if self.ledger.is_outside(player) => continue,
                found => found
                    .with_context(|| format!("player {player} has a client, and is in no room"))?,
            };
            // One who has come from another room without their connection is greeted a tick later.
            if world.room().is_none() || record.presence == Presence::Connected {
                let checked = Truth::of(world).check_view(player, client).map_err(Error::msg);
                checked.with_context(|| format!("the view of player {player} is not the truth"))?;
                self.views_checked += 1;
            }
        }
        Ok(())
    }
}

/// What holds of any client at any time, whatever is on its way to it.
pub(super) fn check_client(client: &Client, stored: Tick) -> Result<()> {
    let tick = client.view().tick();
    ensure!(tick <= stored, "a client has seen tick {tick}, which is not stored");
    ensure!(client.traffic().desyncs == 0, "a replica fell out of step");
    match client.status() {
        Status::Ended(why @ (Ending::Garbled | Ending::BadSnapshot(_))) => {
            anyhow::bail!("a client gave up: {why}")
        }
        _ => Ok(()),
    }
}
