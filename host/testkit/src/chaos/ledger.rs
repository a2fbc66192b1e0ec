//! All of a host's rooms as they are stored, run again from its commits, and the laws between them:
//! a player is in exactly one place, and arrives with all that they left with.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Error, Result, bail, ensure};
use mordant_core::{
    Commit, HostTick, Logged, RoomChange, RoomId, Row, RowKey, Stored, traveller_in,
};
use mordant_protocol::TickRecord;
use mordant_sim::{Event, Input, Player, PlayerId, Tick, Traveller, World};

use super::guarantees::Guarantees;
use super::laws::Laws;
use super::plan::BROKEN;

/// How often a world is rebuilt from a snapshot, and the game's own check run. It is prime, so as
/// not to keep time with anything.
const AUDIT_TICKS: u64 = 97;

/// The same for a rollback.
const ROLLBACK_TICKS: u64 = 11;

#[derive(Debug)]
struct Room {
    world: World,
    /// An older one, to copy into.
    spare: World,
    laws: Laws,
    guarantees: Guarantees,
}

impl Room {
    fn new(world: World) -> Self {
        Self {
            laws: Laws::new(&world),
            guarantees: Guarantees::default(),
            spare: world.clone(),
            world,
        }
    }

    /// It saves the world, runs on with a wrong guess at the inputs, and goes on with what it saved.
    fn roll_back(&mut self) {
        self.spare.clone_from(&self.world);
        self.world.tick(&[]);
        std::mem::swap(&mut self.world, &mut self.spare);
    }

    /// It goes on with a restored world, which the host's must then keep agreeing with.
    fn audit(&mut self) -> Result<()> {
        self.world.audit().map_err(Error::msg)?;
        self.world = World::restore(&self.world.snapshot())?;
        Ok(())
    }
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    pub(super) host_tick: HostTick,
    rooms: BTreeMap<RoomId, Room>,
    rows: BTreeMap<RowKey, Row>,
    /// The players who are in no world, as they left their last; and those whom one has just taken in.
    departed: Vec<Traveller>,
    arrived: Vec<Traveller>,
    /// Those who must never be lost.
    lasting: BTreeSet<PlayerId>,
    /// Every id that a player has had, in a past that was cut off too.
    given: BTreeSet<PlayerId>,
    /// What the state added up to after each of the host's ticks.
    digests: BTreeMap<HostTick, u64>,
    pub(super) transfers: u64,
    pub(super) script_errors: u64,
    pub(super) first_script_error: Option<String>,
}

impl Ledger {
    pub(super) fn new(world: World) -> Self {
        let mut ledger =
            Self { rooms: [(RoomId::FIRST, Room::new(world))].into(), ..Self::default() };
        ledger.digests.insert(HostTick(0), ledger.digest());
        ledger
    }

    /// The first room's.
    pub(super) fn world(&self) -> &World {
        &self.rooms[&RoomId::FIRST].world
    }

    pub(super) fn worlds(&self) -> impl Iterator<Item = &World> {
        self.rooms.values().map(|room| &room.world)
    }

    /// That of the room which a client says that it is in.
    pub(super) fn world_named(&self, name: Option<&str>) -> Option<&World> {
        name.map_or(Some(self.world()), |name| {
            self.worlds().find(|it| it.room().is_some_and(|it| *it.name == *name))
        })
    }

    /// No room has run more, not even one that has closed since.
    pub(super) fn latest_tick(&self) -> Tick {
        if self.world().room().is_some() {
            Tick(self.host_tick.0)
        } else {
            self.world().current_tick()
        }
    }

    pub(super) fn find(&self, id: PlayerId) -> Option<(&World, &Player)> {
        self.worlds().find_map(|world| Some((world, world.player(id)?)))
    }

    /// Whether a player is on their way to a room, or in none.
    pub(super) fn is_outside(&self, id: PlayerId) -> bool {
        self.rows.values().any(|row| row.traveller().is_some_and(|it| it.player() == id))
    }

    pub(super) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.rooms.iter().for_each(|(id, it)| {
            (id, it.world.hash().game, it.world.hash().rules).hash(&mut hasher)
        });
        for (key, row) in &self.rows {
            let score = if let Row::Score(it) = row { it.score } else { 0 };
            (key, score, row.traveller().map(Traveller::bytes)).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Runs the next of the host's ticks, if the commit has it.
    pub(super) fn follow(&mut self, commit: &Commit) -> Result<bool> {
        if self.host_tick >= commit.host_tick {
            return Ok(false);
        }
        self.host_tick.0 += 1;
        let now = self.host_tick;
        for (id, change) in &commit.changes {
            if let RoomChange::Snapshot(at, start) = change
                && (*at, start.0.tick().0) == (now, 0)
                && !self.rooms.contains_key(id)
            {
                self.rooms.insert(*id, Room::new(World::restore(&start.0)?));
            }
        }
        if let Some(place) = commit.first.host_ticks.iter().position(|at| *at == now) {
            self.run(RoomId::FIRST, &commit.first.ticks[place])?;
        }
        for mut it in Logged::read_all(&commit.log).flatten().filter(|it| it.host_tick == now) {
            let record = TickRecord::read(&mut it.record).context("the log cannot be read")?;
            self.run(it.room, &record)
                .with_context(|| format!("in room {}, at its tick {}", it.room.0, it.tick))?;
        }
        for (_, key, row) in commit.rows.iter().filter(|it| it.0 == now) {
            match row {
                Some(row) => self.rows.insert(key.clone(), row.clone()),
                None => self.rows.remove(key),
            };
        }
        for (id, change) in &commit.changes {
            if matches!(change, RoomChange::Record(it) if it.closed == Some(now)) {
                self.rooms.remove(id);
            }
        }
        self.digests.insert(now, self.digest());
        self.check_players().map(|()| true)
    }

    fn run(&mut self, id: RoomId, record: &TickRecord) -> Result<()> {
        let room = self.rooms.get_mut(&id).context("a room that is not open has run")?;
        let events = room.world.tick(&record.inputs);
        for (place, input) in record.inputs.iter().enumerate() {
            let is_refused = || {
                events
                    .iter()
                    .any(|it| matches!(it, Event::Refused { input, .. } if *input == place))
            };
            match input {
                Input::Join(join) if !is_refused() => {
                    ensure!(
                        self.given.insert(join.player),
                        "the id {} was given twice",
                        join.player
                    );
                }
                Input::Receive(letter) if !is_refused() => {
                    self.arrived.extend(traveller_in(letter).cloned());
                }
                _ => {}
            }
        }
        for event in events {
            match event {
                Event::ScriptFailed(error) if error.file != BROKEN => {
                    ensure!(error.thrown, "a hook failed: {error}");
                    self.script_errors += 1;
                    self.first_script_error.get_or_insert_with(|| error.to_string());
                }
                Event::Sent(letter) => self.departed.extend(traveller_in(letter).cloned()),
                _ => {}
            }
        }
        ensure!(record.agrees_with(&room.world), "the same inputs gave another hash");
        room.laws.check(&room.world, &record.inputs)?;
        room.guarantees.check(&room.world, &record.inputs)?;
        if room.world.current_tick().0.is_multiple_of(ROLLBACK_TICKS) {
            room.roll_back();
        }
        if room.world.current_tick().0.is_multiple_of(AUDIT_TICKS) { room.audit() } else { Ok(()) }
    }

    fn check_players(&mut self) -> Result<()> {
        for now in self.arrived.drain(..) {
            let things = |it: &Traveller| (it.player(), it.data(), it.units());
            let place = self.departed.iter().position(|then| things(then) == things(&now));
            self.departed.remove(place.with_context(|| {
                format!("player {} arrived, and not as they had left", now.player())
            })?);
            self.transfers += 1;
        }
        let inside = self
            .rooms
            .values()
            .filter(|it| it.world.room().is_some())
            .flat_map(|it| it.world.players())
            .filter(|it| !it.is_a_computer());
        let outside = self.rows.values().filter_map(Row::traveller);
        let mut found = BTreeSet::new();
        for (id, name) in
            inside.map(|it| (it.id, &*it.name)).chain(outside.map(|it| (it.player(), it.name())))
        {
            ensure!(found.insert(id), "player {id} exists twice");
            self.lasting.extend((!name.is_empty()).then_some(id));
        }
        match self
            .lasting
            .iter()
            .copied()
            .chain(self.departed.iter().map(Traveller::player))
            .find(|id| !found.contains(id))
        {
            Some(id) => bail!("player {id} is lost: in no room, and on the way to none"),
            None => Ok(()),
        }
    }

    /// Checks what a host has recovered. If that is from a cut, this goes back to it.
    pub(super) fn check_recovered(&mut self, first: &World, stored: &Stored) -> Result<()> {
        let worlds =
            stored.rooms.iter().map(|it| (it.id, &it.world)).chain([(RoomId::FIRST, first)]);
        let rooms = worlds.map(|(id, world)| (id, Room::new(world.clone()))).collect();
        let mut found =
            Self { rooms, rows: stored.rows.iter().cloned().collect(), ..Self::default() };
        found.check_players()?;
        ensure!(
            self.digests.get(&stored.host_tick) == Some(&found.digest()),
            "the host has recovered another world"
        );
        if stored.host_tick < self.host_tick {
            let outside = found.rows.values().filter_map(Row::traveller);
            self.departed = outside.cloned().collect();
            (self.host_tick, self.rooms, self.rows, self.lasting) =
                (stored.host_tick, found.rooms, found.rows, found.lasting);
        }
        Ok(())
    }

    /// Once all have stood still for a while.
    pub(super) fn check_at_rest(&self) -> Result<()> {
        self.rooms.values().try_for_each(|it| it.guarantees.check_at_rest(&it.world))
    }

    pub(super) fn audit(&mut self) -> Result<()> {
        self.rooms.values_mut().try_for_each(Room::audit)
    }
}
