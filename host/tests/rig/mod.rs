//! A host, its clients and a clock.

#![allow(dead_code, reason = "each test binary uses a part of it")]

use mordant_client::{Client, Ending, Status};
use mordant_core::{Reply, Request};
use mordant_host::{Commit, Config, Door, DoorId, Host, Opening, Recording, WorldFile};
use mordant_protocol::{Deframer, Hello, Link, ToHost, Version};
use mordant_sim::{Command, Direction, Message, PlayerId, Random, Script, Value, World};
use mordant_store::SimDisk;
use mordant_testkit::Truth;
use mordant_transport_mem::{Dialer, MemLink};

pub(crate) const TICK_MS: u64 = 50;

pub(crate) fn config(settings: &[&str]) -> Config {
    Config::load(None, &settings.iter().map(|pair| pair.to_string()).collect::<Vec<_>>()).unwrap()
}

/// Settings with a script, which is in a folder that must be kept.
pub(crate) fn game(source: &str, settings: &[&str]) -> (Config, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.rhai"), source).unwrap();
    let script = format!("game.script={}", folder.path().join("main.rhai").display());
    (config(&[&[&*script, "world.width=16", "world.height=16"], settings].concat()), folder)
}

fn opening_of(config: &Config) -> Opening {
    let mut opening = Opening::default();
    opening.plan = config.plan(None).unwrap();
    opening
}

pub(crate) struct Guest {
    pub(crate) player: PlayerId,
    pub(crate) client: Client,
    pub(crate) link: MemLink,
}

pub(crate) struct Rig {
    pub(crate) host: Host,
    pub(crate) door: DoorId,
    pub(crate) dialer: Dialer,
    pub(crate) guests: Vec<Guest>,
    pub(crate) now_ms: u64,
    next_player: PlayerId,
}

impl Rig {
    /// Unless the settings say otherwise, a player leaves as soon as their connection ends.
    pub(crate) fn new(settings: &[&str]) -> Self {
        let config = config(&[&["player.grace_ms=0"], settings].concat());
        Self::around(config.new_world(1).unwrap(), &config, None)
    }

    pub(crate) fn scripted(source: &str, settings: &[&str]) -> Self {
        let config = config(settings);
        Self::around(
            config.new_world_with(Some(Script::new(source).unwrap()), 1).unwrap(),
            &config,
            None,
        )
    }

    pub(crate) fn around(world: World, config: &Config, file: Option<WorldFile>) -> Self {
        Self::opened(world, opening_of(config), config, file)
    }

    /// Carries on from the file on a disk, or starts one there.
    pub(crate) fn on(disk: &SimDisk, config: &Config) -> Self {
        let (world, opening, file) = if disk.bytes().is_empty() {
            let (world, mut file) =
                (config.new_world(1).unwrap(), WorldFile::on(disk, None).unwrap());
            file.append(&[Commit::snapshot_of(&world)]).unwrap();
            (world, opening_of(config), file)
        } else {
            let recording = Recording::on(disk).unwrap();
            let world = recording.world_at(recording.last_tick()).unwrap();
            let mut opening =
                config.resume_all(&world, &[], recording.recover().unwrap()).unwrap().0;
            opening.accounts = recording.accounts().unwrap();
            (world, opening, WorldFile::on(disk, Some(recording.last_tick())).unwrap())
        };
        Self::opened(world, opening, config, Some(file.keeping(config.history)))
    }

    fn opened(world: World, opening: Opening, config: &Config, file: Option<WorldFile>) -> Self {
        let next_player = world.next_player();
        let mut host = Host::new(world, opening, config.limits, file);
        host.core_mut().set_auth(config.auth().unwrap());
        let (transport, dialer) = mordant_transport_mem::listen(config.limits.send_queue_bytes);
        let door = host.plug(transport, Door::default());
        Self { host, door, dialer, guests: Vec::new(), now_ms: 0, next_player }
    }

    /// Adds a client, whose handshake the next tick reads, and returns its place in `guests`.
    pub(crate) fn add(&mut self, version: Version, name: &str) -> usize {
        self.add_with(Hello::new(version, name))
    }

    pub(crate) fn add_with(&mut self, hello: Hello) -> usize {
        let (mut client, mut link) = (Client::greeting(hello), self.dialer.connect());
        client.send(&mut link);
        self.guests.push(Guest { player: self.next_player, client, link });
        self.next_player.0 += 1;
        self.guests.len() - 1
    }

    /// Connects a client that is not one of the guests, and runs a tick.
    pub(crate) fn visit(&mut self, mut client: Client, address: Option<&str>) -> (Client, MemLink) {
        let mut link = self.dialer.connect_from(address.map(|it| it.parse().unwrap()));
        client.send(&mut link);
        self.tick();
        client.receive(&mut link);
        (client, link)
    }

    /// Adds a client that asks for a room, with the token of another guest's if it is `as_guest`, and
    /// runs the ticks that this takes.
    pub(crate) fn enter(&mut self, name: &str, room: &str, as_guest: Option<usize>) -> usize {
        let mut hello = Hello::new(Version::Two, name);
        hello.room = room.parse().unwrap_or_default();
        hello.token = as_guest.and_then(|it| self.guests[it].client.token());
        let guest = self.add_with(hello);
        self.wait_ms(3 * TICK_MS);
        self.guests[guest].player = self.guests[guest].client.view().player().unwrap_or_default();
        guest
    }

    pub(crate) fn room_of(&self, guest: usize) -> String {
        self.guests[guest].client.view().room().unwrap_or_default().into()
    }

    /// What the script keeps on a guest's player, in whichever room.
    pub(crate) fn data_of(&self, guest: usize, key: &str) -> Option<Value> {
        let player = self.guests[guest].player;
        let mut data = self.host.core().room_of(player)?.world.player_data(player);
        data.find(|it| it.0 == key).map(|it| it.1.clone())
    }

    /// Ends a guest's connection with no goodbye.
    pub(crate) fn unplug(&mut self, guest: usize) {
        self.guests[guest].link = mordant_transport_mem::listen(1).1.connect();
    }

    /// Kills the host, and starts another on what its disk holds. The guests keep their tokens.
    pub(crate) fn restart(&mut self, disk: &mut SimDisk, config: &Config) {
        *disk = SimDisk::holding(disk.bytes());
        let guests = std::mem::take(&mut self.guests);
        *self = Self { guests, ..Self::on(disk, config) };
    }

    /// Adds a client that has joined.
    pub(crate) fn join(&mut self, version: Version) -> usize {
        let guest = self.add(version, "");
        self.tick();
        guest
    }

    /// A connection that has joined, to speak bytes on.
    pub(crate) fn join_raw(&mut self, version: u16) -> Raw {
        let mut raw = self.connect_raw();
        raw.say(&ToHost::Hello(Hello::new(Version::from_number(version).unwrap(), "").into()));
        self.next_player.0 += 1;
        self.tick();
        raw
    }

    pub(crate) fn connect_raw(&self) -> Raw {
        Raw { link: self.dialer.connect(), deframer: Deframer::default(), open: true }
    }

    pub(crate) fn client(&mut self, guest: usize) -> &mut Client {
        &mut self.guests[guest].client
    }

    pub(crate) fn tick(&mut self) {
        self.guests.iter_mut().for_each(|guest| guest.client.send(&mut guest.link));
        self.host.tick(self.now_ms).unwrap();
        self.host.settle().unwrap();
        self.now_ms += TICK_MS;
        self.guests.iter_mut().for_each(|guest| guest.client.receive(&mut guest.link));
    }

    /// Ticks until a request is answered.
    #[track_caller]
    pub(crate) fn ask(&mut self, request: Request) -> Reply {
        let number = self.host.core_mut().request(request);
        let reply = (0..20).find_map(|_| {
            self.tick();
            self.host.core_mut().poll_reply()
        });
        assert_eq!(reply.as_ref().map(|it| it.0), Some(number));
        reply.unwrap().1
    }

    pub(crate) fn wait_ms(&mut self, ms: u64) {
        (0..ms / TICK_MS).for_each(|_| self.tick());
    }

    #[track_caller]
    pub(crate) fn assert_views_are_true(&self) {
        let truth = Truth::of(self.host.world());
        if self.host.counts().clients == self.guests.len() && self.host.counts().replicas == 0 {
            let is_v1 = |it: &&Guest| it.client.version() == Version::One;
            let own = self
                .guests
                .iter()
                .filter(is_v1)
                .filter_map(|it| self.host.world().first_unit(it.player));
            let held: usize = self.guests.iter().map(|it| it.client.view().units().len()).sum();
            assert_eq!(
                self.host.counts().tracked as usize,
                held + own.filter(|it| it.solid).count()
            );
        }
        for Guest { player, client, .. } in &self.guests {
            if let Err(what) = truth.check(*player, client) {
                let tick = self.host.world().current_tick();
                panic!("tick {tick}, player {player} ({:?}): {what}", client.version());
            }
        }
    }
}

/// A connection with no client behind it.
pub(crate) struct Raw {
    link: MemLink,
    deframer: Deframer,
    pub(crate) open: bool,
}

impl Raw {
    pub(crate) fn say(&mut self, message: &ToHost<'_>) {
        let mut bytes = Vec::new();
        message.write(&mut bytes);
        self.link.write(&bytes);
    }

    pub(crate) fn send(&mut self, content: &[u8]) {
        self.link.write(&[&[0x11, 0x68], &(content.len() as u16).to_be_bytes(), content].concat());
    }

    /// The frames that have arrived since the last call.
    pub(crate) fn frames(&mut self) -> Vec<Vec<u8>> {
        let mut frames = Vec::new();
        let mut take =
            |bytes: &[u8]| self.deframer.feed(bytes, |it| frames.push(it.to_vec())).unwrap();
        self.open = self.link.read(&mut take);
        frames
    }

    pub(crate) fn opcodes(&mut self) -> Vec<u8> {
        self.frames().iter().map(|frame| frame[0]).collect()
    }
}

/// The text that a guest was refused with.
#[track_caller]
pub(crate) fn refusal(rig: &Rig, guest: usize) -> &str {
    match rig.guests[guest].client.status() {
        Status::Ended(Ending::Refused(_, text)) => text,
        other => panic!("{other:?}"),
    }
}

/// The code that a client was refused with, or 0 if it is playing.
#[track_caller]
pub(crate) fn verdict((client, _): &(Client, MemLink)) -> u8 {
    match client.status() {
        Status::Playing => 0,
        Status::Ended(Ending::Refused(code, _)) => code.0,
        other => panic!("{other:?}"),
    }
}

/// Clients of both versions come, go and walk at random, and every view is checked on every tick.
pub(crate) fn churn(rig: &mut Rig, seed: u64, ticks: usize) {
    let mut random = Random::new(seed);
    for _ in 0..ticks {
        for _ in 0..random.below(3).min(40 - rig.guests.len() as u64) {
            let version = [Version::One, Version::Two][random.below(2) as usize];
            let name = format!("Zoë {}", rig.now_ms * 100 + rig.guests.len() as u64);
            rig.add(version, ["", &name][random.below(2) as usize]);
        }
        rig.guests.retain(|_| random.below(60) > 0);
        for guest in &mut rig.guests {
            for _ in 0..random.below(8).saturating_sub(4) {
                let direction = Direction::ALL[random.below(4) as usize];
                guest.client.command(Command::Turn(direction));
                if random.below(4) > 0 {
                    guest.client.command(Command::Step(direction));
                }
            }
        }
        rig.tick();
        rig.assert_views_are_true();
    }
}

/// Takes a client's messages, and gives the notices among them.
pub(crate) fn notices(client: &mut Client) -> Vec<String> {
    let text =
        |message| if let Message::Notice(text) = message { Some(text.to_string()) } else { None };
    std::iter::from_fn(|| client.poll_message()).filter_map(text).collect()
}
