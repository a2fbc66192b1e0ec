//! The judge runs a world of its own on the ticks that are stored, and on no others. It hears all
//! that the host sends, as it leaves, and holds each view against that world. So a view that is
//! wrong, and one that has run ahead of the disk, both fail.

use std::collections::BTreeMap;
use std::net::IpAddr;

use crate::Truth;
use anyhow::{Context, Error, Result, ensure};
use mordant_client::{Client, Ending, Status};
use mordant_core::Output;
use mordant_protocol::{Arrival, ConnId, TickRecord, ToHost, Version};
use mordant_sim::{Event, PlayerId, UnitId, World, limits};

use super::guarantees::Guarantees;
use super::laws::Laws;
use super::plan::BROKEN;

/// How often all views are compared, and how often the world is rebuilt from a snapshot and the
/// game's own check run. They are prime, so as not to keep time with anything.
const VIEW_TICKS: u64 = 7;
const AUDIT_TICKS: u64 = 97;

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
    world: World,
    laws: Laws,
    guarantees: Guarantees,
    shadows: BTreeMap<Line, Shadow>,
    pub(super) views_checked: u64,
    pub(super) script_errors: u64,
    pub(super) first_script_error: Option<String>,
}

impl Judge {
    pub(super) fn new(world: World) -> Self {
        Self {
            laws: Laws::new(&world),
            guarantees: Guarantees::default(),
            world,
            shadows: BTreeMap::new(),
            views_checked: 0,
            script_errors: 0,
            first_script_error: None,
        }
    }

    /// The world as it is stored.
    pub(super) fn world(&self) -> &World {
        &self.world
    }

    /// Goes on from a later world, if the ticks up to it are no longer kept.
    pub(super) fn skip_to(&mut self, world: World) {
        (self.laws, self.guarantees, self.world) =
            (Laws::new(&world), Guarantees::default(), world);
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
        let Some(Shadow { client: Some(client), player, .. }) = self.shadows.get_mut(&line) else {
            return Ok(());
        };
        client.handle_bytes(bytes);
        client.poll_bytes();
        while client.poll_message().is_some() {}
        if player.is_none() {
            // Version 1 is told only of its unit, or else an id that is made from its player's.
            let owner = |id: UnitId| match id.0.checked_sub(limits::ID_END) {
                Some(player) => Some(PlayerId(player)),
                None => self.world.unit(id)?.owner,
            };
            *player = client.view().player().or_else(|| owner(client.me()?.id));
        }
        check_client(client, &self.world)
    }

    /// Runs a tick that has been stored.
    pub(super) fn follow(&mut self, record: &TickRecord) -> Result<()> {
        for event in self.world.tick(&record.inputs) {
            if let Event::ScriptFailed(error) = event
                && error.file != BROKEN
            {
                ensure!(error.thrown, "a hook failed: {error}");
                self.script_errors += 1;
                self.first_script_error.get_or_insert_with(|| error.to_string());
            }
        }
        ensure!(record.agrees_with(&self.world), "the same inputs gave another hash");
        self.laws.check(&self.world, &record.inputs)?;
        self.guarantees.check(&self.world, &record.inputs)?;
        if self.world.current_tick().0.is_multiple_of(AUDIT_TICKS) {
            self.audit()?;
        }
        Ok(())
    }

    /// Once all have stood still for a while.
    pub(super) fn check_at_rest(&self) -> Result<()> {
        self.guarantees.check_at_rest(&self.world)
    }

    /// It goes on with a restored world, which the host's must then keep agreeing with.
    pub(super) fn audit(&mut self) -> Result<()> {
        self.world.audit().map_err(Error::msg)?;
        self.world = World::restore(&self.world.snapshot())?;
        Ok(())
    }

    /// Call it once a tick's frames have left.
    pub(super) fn check_views(&mut self) -> Result<()> {
        if !self.world.current_tick().0.is_multiple_of(VIEW_TICKS) {
            return Ok(());
        }
        let truth = Truth::of(&self.world);
        for Shadow { client, player, .. } in self.shadows.values() {
            if let Some(client) = client.as_ref().filter(|it| *it.status() == Status::Playing) {
                let player =
                    player.context("a client was welcomed as a unit that is not stored")?;
                let checked = truth.check_view(player, client).map_err(Error::msg);
                checked.with_context(|| format!("the view of player {player} is not the truth"))?;
                self.views_checked += 1;
            }
        }
        Ok(())
    }
}

/// What holds of any client at any time, whatever is on its way to it.
pub(super) fn check_client(client: &Client, stored: &World) -> Result<()> {
    let tick = client.view().tick();
    ensure!(tick <= stored.current_tick(), "a client has seen tick {tick}, which is not stored");
    ensure!(client.traffic().desyncs == 0, "a replica fell out of step");
    match client.status() {
        Status::Ended(why @ (Ending::Garbled | Ending::BadSnapshot(_))) => {
            anyhow::bail!("a client gave up: {why}")
        }
        _ => Ok(()),
    }
}
