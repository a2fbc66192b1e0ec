//! An honest player: a real client on a bad network, who keeps coming back.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use crate::Truth;
use crate::explorer::{Explorer, Hints};
use anyhow::{Context, Error, Result, bail, ensure};
use mordant_client::{Behaviour, Client, Ending, Pilot, Status};
use mordant_protocol::{Hello, Lockstep, RefusalCode, RoomChoice, Token, Version};
use mordant_runtime::Config;
use mordant_sim::{Mode, Order, Player, PlayerId, Pos, Presence, RoomKind, Stage, Tenure, World};
use mordant_transport_mem::{Lagged, MemLink};

use super::faults::{Fault, Luck};
use super::judge::{Judge, check_client};
use super::ledger::Ledger;
use super::machine::Machine;

/// A client that is turned away so often is meant to be.
const REBUFFS: u32 = 3;

pub(super) type Wire = Lagged<MemLink>;

pub(super) struct Actor {
    pub(super) number: u8,
    address: IpAddr,
    /// Its handshake as a new player.
    hello: Hello,
    chooses_rooms: bool,
    client: Client,
    wire: Option<Wire>,
    pilot: Pilot,
    explorer: Explorer,
    /// The last player that it was given.
    pub(super) identity: Option<(PlayerId, Token)>,
    delay_ms: (u64, u64),
    stalled_until_ms: u64,
    /// When it starts afresh, once its client has given up.
    retry_ms: Option<u64>,
    /// How often the game has had no place for it, or kicked it, since the calm.
    rebuffs: u32,
    /// Answered heartbeats, as of the calm.
    heartbeats: u64,
}

impl Actor {
    pub(super) fn new(
        number: u8,
        config: &Config,
        hints: &Arc<Hints>,
        password: &str,
        luck: &mut Luck,
    ) -> Self {
        let (mut hello, rules) = (Hello::new(Version::Two, ""), &config.rules);
        match luck.within(0..=9) {
            0..=2 if rules.mode == Mode::Open && password.is_empty() => {
                hello.version = Version::One as u16
            }
            0..=4 => {}
            5..=8 => hello.name = format!("Actor {number}"),
            _ => hello.lockstep = Some(Lockstep::new("", !luck.one_in(3))),
        }
        (hello.password, hello.claim) = (password.into(), Some(Token(luck.bytes())));
        let mut client = Client::greeting(hello.clone());
        client.handle_closed();
        Self {
            number,
            address: Ipv4Addr::new(10, 0, 0, number).into(),
            chooses_rooms: config.limits.rooms > 0
                && hello.version == Version::Two as u16
                && hello.lockstep.as_ref().is_none_or(|it| it.plays),
            hello,
            client,
            wire: None,
            pilot: Pilot::new(Behaviour::Play, rules.step_ms, luck.seed()),
            explorer: Explorer::new(hints, luck.seed()),
            identity: None,
            delay_ms: (0, 0),
            stalled_until_ms: 0,
            retry_ms: Some(luck.later(0..=1000)),
            rebuffs: 0,
            heartbeats: 0,
        }
    }

    fn dial(&mut self, machine: &Machine, luck: &mut Luck) {
        let (least, most) = self.delay_ms;
        self.wire =
            machine.connect(self.address).map(|link| Lagged::new(link, least..=most, luck.seed()));
        match &mut self.wire {
            Some(wire) => wire.advance(luck.now_ms),
            None => self.client.handle_closed(),
        }
    }

    fn start_afresh(&mut self, machine: &Machine, luck: &mut Luck) {
        let mut hello = self.hello.clone();
        hello.token = self.identity.map(|(_, token)| token);
        if self.chooses_rooms {
            let rooms = machine
                .judge
                .ledger
                .worlds()
                .filter_map(World::room)
                .filter(|it| it.kind == RoomKind::Coded);
            let mut choices =
                Vec::from_iter(rooms.map(|it| RoomChoice::Join(it.name.to_lowercase())).take(3));
            choices.extend([
                RoomChoice::Usual,
                RoomChoice::Usual,
                RoomChoice::Quick,
                RoomChoice::Public,
                RoomChoice::Private,
            ]);
            hello.room = choices.swap_remove(luck.place_in(choices.len()));
        }
        (self.client, self.retry_ms, self.heartbeats) = (Client::greeting(hello), None, 0);
        self.dial(machine, luck);
    }

    /// Forgets all that it has seen, as the world is back at an earlier tick, in which those players have a token.
    /// The names that are `locked_out` have none, as `cut` has told the operator.
    pub(super) fn go_back(
        &mut self,
        kept: &[PlayerId],
        locked_out: &[String],
        machine: &Machine,
        luck: &mut Luck,
    ) {
        self.identity.take_if(|(player, _)| !kept.contains(player));
        if self.identity.is_none() && locked_out.contains(&self.hello.name) {
            self.hello.name.push('x');
        }
        self.start_afresh(machine, luck);
    }

    /// Takes in what has arrived.
    pub(super) fn listen(&mut self, stored: &Ledger, luck: &Luck) -> Result<()> {
        if let Some(wire) = self.wire.as_mut().filter(|_| luck.now_ms >= self.stalled_until_ms) {
            wire.advance(luck.now_ms);
            self.client.receive(wire);
        }
        while self.client.poll_message().is_some() {}
        if let Some(given) = self.client.view().player().zip(self.client.token()) {
            let before = self.identity.replace(given).unwrap_or(given);
            ensure!(
                before.0 == given.0,
                "the token of player {} gave player {}",
                before.0,
                given.0
            );
        }
        check_client(&self.client, stored.latest_tick())
    }

    pub(super) fn act(&mut self, machine: &Machine, plays: bool, luck: &mut Luck) -> Result<()> {
        let was_refused = matches!(self.client.status(), Status::Ended(Ending::Refused(..)));
        if self.client.poll_redial(luck.now_ms) {
            self.rebuffs += u32::from(was_refused);
            self.dial(machine, luck);
        }
        match (self.client.status().clone(), self.retry_ms) {
            (Status::Ended(_), _) if self.client.is_reconnecting() => self.wire = None,
            (Status::Ended(ending), None) => self.give_up(&ending, &machine.judge.ledger, luck)?,
            (Status::Ended(_), Some(due_ms)) if due_ms <= luck.now_ms => {
                self.start_afresh(machine, luck)
            }
            (Status::Playing, _) if plays => {
                let room = machine.judge.ledger.world_named(self.client.view().room());
                self.play(room.unwrap_or(machine.judge.world()), luck)
            }
            _ => {}
        }
        if let Some(wire) = &mut self.wire {
            self.client.send(wire);
            if luck.now_ms >= self.stalled_until_ms {
                wire.advance(luck.now_ms);
            }
        }
        Ok(())
    }

    fn play(&mut self, stored: &World, luck: &mut Luck) {
        if self.hello.lockstep.as_ref().is_some_and(|it| !it.plays)
            || self.explorer.play(&mut self.client, stored, luck.now_ms)
        {
            return;
        }
        self.pilot.act(&mut self.client, luck.now_ms);
        let view = self.client.view();
        if view.roster().stage == Stage::Open && luck.one_in(200) {
            let [x, y] =
                [view.settings().width, view.settings().height].map(|it| luck.place_in(it.into()));
            let units: Vec<_> = view.own_units().map(|unit| unit.id).collect();
            self.client.order(&units, Order::Move(Pos::new(x as u16, y as u16)), luck.one_in(3));
        }
    }

    fn give_up(&mut self, ending: &Ending, stored: &Ledger, luck: &mut Luck) -> Result<()> {
        (self.wire, self.retry_ms) = (None, Some(luck.later(100..=2000)));
        match *ending {
            // A refusal does not wait for the disk, so a crash may yet bring the player back.
            Ending::Refused(RefusalCode::TOKEN, _) => {
                // A guest who is kept only for a parked hook has left for good.
                let may_return =
                    |it: &Player| it.presence != Presence::Away || it.tenure == Tenure::Lasting;
                self.identity = self.identity.filter(|(id, _)| {
                    stored.is_outside(*id) || stored.find(*id).is_some_and(|it| may_return(it.1))
                });
            }
            Ending::Refused(RefusalCode::MATCH | RefusalCode::FULL | RefusalCode::ROOM, _)
            | Ending::Kicked(_) => self.rebuffs += 1,
            Ending::Refused(
                RefusalCode::PASSWORD | RefusalCode::VERSION | RefusalCode::REPLICA,
                _,
            ) => {
                bail!("an honest client was turned away: {ending}")
            }
            _ => {}
        }
        Ok(())
    }

    /// Has a fault of the network's happen. Gives a connection whose host does not know that it is dead.
    pub(super) fn suffer(
        &mut self,
        fault: Fault,
        machine: &Machine,
        luck: &mut Luck,
    ) -> Option<Wire> {
        let (wire, mut dead) = (self.wire.as_mut()?, None);
        match fault {
            Fault::Delay | Fault::Jitter => {
                let most = luck.pick(&[20, 100, 300, 2000]);
                self.delay_ms = (if fault == Fault::Delay { most } else { 0 }, most);
                wire.set_delay(self.delay_ms.0..=most);
            }
            Fault::Stall => {
                let longest_ms = luck.pick(&[500, 5000, 40_000]);
                self.stalled_until_ms = luck.later(100..=longest_ms);
            }
            Fault::Goodbye => self.client.leave(),
            Fault::Storm => self.start_afresh(machine, luck),
            _ => {
                dead = self.wire.take().filter(|_| fault == Fault::HalfOpen);
                // Version 2 may be left to find out from the silence.
                if dead.is_none() || luck.one_in(2) {
                    self.client.handle_closed();
                }
            }
        }
        luck.count(fault);
        dead
    }

    pub(super) fn calm_down(&mut self) {
        (self.delay_ms, self.stalled_until_ms) = ((0, 0), 0);
        self.wire.iter_mut().for_each(|wire| wire.set_delay(0..=0));
        (self.heartbeats, self.rebuffs) = (self.client.traffic().heartbeats, 0);
    }

    pub(super) fn is_connected(&self) -> bool {
        *self.client.status() == Status::Playing
    }

    /// Whether the host has answered it since the calm. Until then, each call asks again.
    pub(super) fn is_served(&mut self) -> bool {
        let is_ready = self.hello.lockstep.is_none() || self.client.world().is_some();
        let is_answered = self.client.traffic().heartbeats > self.heartbeats;
        if self.is_connected() && !is_answered {
            self.client.heartbeat();
        }
        self.rebuffs >= REBUFFS || self.is_connected() && is_ready && is_answered
    }

    pub(super) fn describe(&self) -> String {
        format!("client {} ({:?}) is {:?}", self.number, self.hello, self.client.status())
    }

    /// With nothing on its way, all that it believes must be so. Gives its player.
    pub(super) fn check_at_rest(&self, judge: &Judge) -> Result<Option<PlayerId>> {
        let player = self.client.view().player().or(judge.player_at(self.address));
        let stored = judge
            .ledger
            .world_named(self.client.view().room())
            .context("a client is in a room that has closed")?;
        let stored = player.and_then(|it| judge.ledger.find(it)).map_or(stored, |it| it.0);
        if self.hello.lockstep.is_some() {
            // It may have been kicked just now, and be waiting for its snapshot again.
            let Some(world) = self.client.world() else { return Ok(player) };
            ensure!(world.hash() == stored.hash(), "a replica ends with another world");
        }
        if let Some(player) = player {
            let checked = Truth::of(stored).check(player, &self.client).map_err(Error::msg);
            checked.with_context(|| format!("at rest, player {player} is wrong"))?;
        }
        Ok(player)
    }
}
