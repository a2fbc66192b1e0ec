//! A client that means harm. It does one bad thing for a while, and goes.

use std::net::Ipv4Addr;

use anyhow::{Result, ensure};
use mordant_client::{Client, Status};
use mordant_protocol::{Hello, Link, ToHost, Token, Version};
use mordant_sim::{Channel, Command, Direction, Order, Pos, UnitId, World};
use mordant_transport_mem::MemLink;

use super::faults::{Fault, Luck};
use super::machine::Machine;

pub(super) struct Rogue {
    fault: Fault,
    hello: Hello,
    client: Client,
    link: MemLink,
    until_ms: u64,
    number: u32,
    has_struck: bool,
}

impl Rogue {
    /// `stale` is a token whose player has left the world, if there is one.
    pub(super) fn new(
        fault: Fault,
        password: &str,
        stale: Option<Token>,
        machine: &Machine,
        luck: &mut Luck,
    ) -> Option<Self> {
        let may_be_v1 =
            matches!(fault, Fault::Flood | Fault::Garbage | Fault::Speeding | Fault::Deaf);
        let mut hello =
            Hello::new(if may_be_v1 && luck.one_in(3) { Version::One } else { Version::Two }, "");
        hello.password = password.into();
        hello.token = match fault {
            Fault::WrongToken => Some(Token(luck.bytes())),
            Fault::StaleToken => Some(stale?),
            _ => None,
        };
        let link = machine.connect(Ipv4Addr::new(10, 1, 0, luck.within(1..=8) as u8).into())?;
        let (client, until_ms) = (Client::greeting(hello.clone()), luck.later(500..=8000));
        Some(Self { fault, hello, client, link, until_ms, number: 0, has_struck: false })
    }

    fn say(&mut self, message: &ToHost<'_>) {
        let mut bytes = Vec::new();
        message.write(&mut bytes);
        self.link.write(&bytes);
    }

    fn command(&mut self, command: Command) {
        self.number += 1;
        match (self.client.version(), command) {
            (Version::One, command) => _ = self.client.command(command),
            (_, command) => {
                self.say(&ToHost::Command { number: self.number, command: Some(command) })
            }
        }
    }

    /// Says whether it stays.
    pub(super) fn act(&mut self, machine: &Machine, luck: &mut Luck) -> Result<bool> {
        let is_playing = *self.client.status() == Status::Playing;
        if !(self.fault == Fault::Deaf && is_playing) {
            self.client.receive(&mut self.link);
        }
        let is_forged = matches!(self.fault, Fault::WrongToken | Fault::StaleToken);
        ensure!(!(is_forged && is_playing), "a {} let a client in", self.fault.name());
        if self.fault != Fault::Silence {
            self.client.send(&mut self.link);
        }
        if is_playing {
            self.strike(
                machine
                    .judge
                    .ledger
                    .world_named(self.client.view().room())
                    .unwrap_or(machine.judge.world()),
                luck,
            );
        }
        let is_done = is_playing || is_forged || self.fault == Fault::Silence;
        if is_done && !std::mem::replace(&mut self.has_struck, true) {
            luck.count(self.fault);
        }
        // Its old commands are worth most on a new connection, which has heard none of them.
        if self.fault == Fault::Repeat
            && is_playing
            && luck.one_in(20)
            && let Some(link) = machine.connect(Ipv4Addr::new(10, 1, 1, 1).into())
        {
            self.hello.token = self.client.token();
            (self.client, self.link, self.number) = (Client::greeting(self.hello.clone()), link, 0);
        }
        Ok(luck.now_ms < self.until_ms && !matches!(self.client.status(), Status::Ended(_)))
    }

    fn strike(&mut self, world: &World, luck: &mut Luck) {
        let way = luck.pick(&Direction::ALL);
        match self.fault {
            Fault::Flood => (0..luck.pick(&[5, 40, 400])).for_each(|_| match luck.within(0..=3) {
                0 => self.client.heartbeat(),
                1 => self.command(Command::Chat(Channel(1), "\u{1b}[2J<b>spam".into())),
                2 => self.command(Command::Attack),
                _ => self.command(Command::Turn(way)),
            }),
            Fault::Garbage => {
                let (mut content, size) = (luck.bytes::<24>(), luck.within(1..=24) as usize);
                // Most bytes are no opcode, and most numbers too large to mean anything.
                content[0] = luck.pick(&[content[0], content[0] % 16, 0x80 + content[0] % 32]);
                content[1..].iter_mut().filter(|_| luck.one_in(2)).for_each(|byte| *byte %= 8);
                let header =
                    if luck.one_in(60) { luck.bytes() } else { [0x11, 0x68, 0, size as u8] };
                self.link.write(&[&header, &content[..size]].concat());
            }
            Fault::ForeignOrder => {
                let units = world.units();
                let id = units.get(luck.place_in(units.len())).map_or(UnitId(1), |unit| unit.id);
                let order =
                    luck.pick(&[Order::Stop, Order::Move(Pos::new(3, 3)), Order::Attack(id)]);
                self.command(Command::order([id], order, false));
            }
            Fault::Repeat => {
                self.number = self.number.saturating_sub(luck.pick(&[0, 0, 1, 2]));
                self.command(Command::Turn(way));
            }
            Fault::Speeding => {
                self.command(Command::Turn(way));
                (0..3).for_each(|_| self.command(Command::Step(way)));
            }
            _ => {}
        }
    }
}
