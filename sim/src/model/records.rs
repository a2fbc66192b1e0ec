//! The records that make up a world. `store/format` has the form in which each is hashed, stored
//! in a snapshot and printed in a dump.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::geometry::{Direction, Pos, Rect};
use super::ids::{PlayerId, Tick, UnitId};
use super::order::Order;
use super::random::Random;
use super::settings::{Mode, Settings};
use super::stored::Stored;
use super::unit_list::UnitList;

/// Anything that stands on the map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unit {
    /// Its id.
    pub id: UnitId,
    /// Its player, unless it belongs to the game.
    pub owner: Option<PlayerId>,
    /// The column of its bottom-left tile.
    pub x: u16,
    /// The row of its bottom-left tile.
    pub y: u16,
    /// The way it faces.
    pub facing: Direction,
    /// The side of its square footprint.
    pub size: u8,
    /// Solid units never overlap each other or a blocked tile.
    pub solid: bool,
    /// A fixed unit is a building: it never steps or makes way, and paths go round it.
    pub fixed: bool,
    /// False while its player is away: it then takes no room and nobody sees it.
    pub on_map: bool,
    /// What it is. The game gives the number its meaning.
    pub kind: u16,
    /// `0xRRGGBB`, or 0 to leave the colour to the client.
    pub colour: u32,
    /// Its hit points.
    pub hp: u32,
    /// The most hit points it can have.
    pub max_hp: u32,
    /// Its own time for a step, or 0 to follow `unit.step_ms`.
    pub step_ms: u32,
    /// Its own range of attack, or 0 to follow `attack.range`.
    pub range: u8,
    /// The hit points that its attack takes, or 0 to follow `attack.damage`.
    pub damage: u32,
    /// The world time at which its next step is due.
    pub step_due_ms: u64,
    /// The world time at which its next attack is due.
    pub attack_due_ms: u64,
}

impl Unit {
    pub(crate) fn new(id: UnitId, owner: Option<PlayerId>, at: Pos, settings: &Settings) -> Self {
        Self {
            id,
            owner,
            x: at.x,
            y: at.y,
            facing: Direction::South,
            size: settings.unit_size,
            solid: true,
            fixed: false,
            on_map: true,
            kind: 0,
            colour: 0,
            hp: settings.unit_hp,
            max_hp: settings.unit_hp,
            step_ms: 0,
            range: 0,
            damage: 0,
            step_due_ms: 0,
            attack_due_ms: 0,
        }
    }

    /// Its bottom-left tile.
    #[inline]
    pub fn pos(&self) -> Pos {
        Pos::new(self.x, self.y)
    }

    /// The tiles that it covers.
    #[inline]
    pub fn footprint(&self) -> Rect {
        Rect::square(self.pos(), self.size)
    }

    /// The tile in front of it, or of its bottom or left edge, unless that has no coordinates.
    pub fn front(&self) -> Option<Pos> {
        let far = u16::from(self.size) - 1;
        let (x, y) = match self.facing {
            Direction::North => (self.x, self.y + far),
            Direction::East => (self.x + far, self.y),
            Direction::South | Direction::West => (self.x, self.y),
        };
        Pos::new(x, y).toward(self.facing)
    }

    #[inline]
    pub(crate) fn step_ms(&self, settings: &Settings) -> u32 {
        if self.step_ms == 0 { settings.step_ms } else { self.step_ms }
    }

    pub(crate) fn range(&self, settings: &Settings) -> u8 {
        if self.range == 0 { settings.attack_range } else { self.range }
    }

    pub(crate) fn damage(&self, settings: &Settings) -> u32 {
        if self.damage == 0 { settings.attack_damage } else { self.damage }
    }

    pub(crate) fn at(self, pos: Pos) -> Self {
        Self { x: pos.x, y: pos.y, ..self }
    }
}

/// A unit's orders, and how far it has got with the first.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct OrderState {
    pub(crate) unit: UnitId,
    /// With none left, the unit is at rest by its `goal`.
    pub(crate) orders: SmallVec<[Order; 2]>,
    /// The tile that it is walking to.
    pub(crate) goal: Option<Pos>,
    /// The enemy that an attack-move has turned aside for, or that an attack has lost sight of.
    pub(crate) prey: Option<UnitId>,
    /// The tiles by which it is going round other units, last first.
    pub(crate) detour: Vec<Pos>,
    /// The fewest steps from its goal at which it has begun a detour, and how many it has begun since.
    pub(crate) detours: (u32, u8),
    /// The world time at which it got its goal.
    pub(crate) since_ms: u64,
    /// Until then, it looks for no new way through a crowd.
    pub(crate) retry_ms: u64,
    /// Until then, it chases nobody: the last prey was out of reach.
    pub(crate) calm_ms: u64,
    /// Whether its player gave any of the orders. It then chases only what they can see.
    pub(crate) is_commanded: bool,
}

/// A world's clone has thousands, and `SmallVec` would copy its items one by one.
impl Clone for OrderState {
    #[inline]
    fn clone(&self) -> Self {
        Self { orders: SmallVec::from_slice(&self.orders), detour: self.detour.clone(), ..*self }
    }
}

impl OrderState {
    /// Whether its detour is as good for another goal: one that is near its own, seen from there.
    pub(crate) fn serves(&self, goal: Pos) -> bool {
        let near = |(old, end): (Pos, &Pos)| old.distance(goal) <= 2 + end.distance(old) / 4;
        self.goal.zip(self.detour.first()).is_some_and(near)
    }
}

/// All the state of a search for a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SearchState {
    pub(crate) goal: Pos,
    /// The side of the footprints that it is for.
    pub(crate) size: u8,
    /// The tile that it heads for first.
    pub(crate) focus: Pos,
    /// The most units that have followed it at once.
    pub(crate) crowd: u32,
    pub(crate) work: u64,
    /// The places that have opened or closed since it copied them. It keeps to its copy, so a
    /// map that changes on every tick does not keep it from ending.
    pub(crate) stale: BTreeSet<Pos>,
    pub(crate) followers: Followers,
    /// The places that they have found shut, and which it takes for walls.
    pub(crate) avoided: BTreeSet<Pos>,
}

/// Whom a search is for. A unit follows the last of these that there is for its goal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Followers {
    #[default]
    All,
    /// The units of one owner, for whom the same others make no way.
    Army(Option<PlayerId>),
    /// One unit, which the script keeps out of some tiles.
    Unit(UnitId),
}

/// Someone who plays.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Player {
    /// Their id.
    pub id: PlayerId,
    /// Empty if they gave none.
    pub name: Arc<str>,
    /// Whether they are here.
    pub presence: Presence,
    /// What happens when their connection ends.
    pub tenure: Tenure,
    /// The number of their last command that was applied or refused, or is waiting.
    pub last_command: u32,
    /// Whether they are one of the host's own bots, which never lead a lobby.
    pub is_bot: bool,
    /// Whether they want the match to start.
    pub ready: bool,
    /// Those of one team share sight, make way for each other and are not enemies. 0 is none.
    pub team: u16,
    /// Whether they see the whole world.
    pub watching: bool,
    /// Whether they won the last match.
    pub won: bool,
    /// The world time at which their next chat line is due.
    pub(crate) chat_due_ms: u64,
    pub(crate) units: UnitList,
}

impl Player {
    pub(crate) fn new(id: PlayerId, name: &str, tenure: Tenure) -> Self {
        Self {
            id,
            name: name.into(),
            presence: Presence::Connected,
            tenure,
            last_command: 0,
            is_bot: false,
            ready: false,
            team: 0,
            watching: false,
            won: false,
            chat_due_ms: 0,
            units: UnitList::default(),
        }
    }

    /// Their units, oldest first. Steps and turns go to the first.
    pub fn units(&self) -> &[UnitId] {
        &self.units
    }

    /// Whether they are neither a bot nor a computer player.
    pub fn is_a_person(&self) -> bool {
        !self.is_bot && !self.is_a_computer()
    }

    /// Whether the script has added them. They have no client, and are in no other room.
    pub fn is_a_computer(&self) -> bool {
        self.tenure == Tenure::Computer
    }

    /// Their name, or one like `Player 7` if they gave none.
    pub fn label(&self) -> String {
        if self.name.is_empty() { format!("Player {}", self.id) } else { self.name.to_string() }
    }
}

/// Whether a player is here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    /// Playing.
    Connected,
    /// The connection ended, and their units stay on the map for now.
    Dropped {
        /// The world time at which they leave.
        until_ms: u64,
    },
    /// Gone, with their units kept off the map.
    Away,
}

/// How long a player stays in the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tenure {
    /// Until their connection ends.
    Connection,
    /// Until `player.grace_ms` after it ends.
    Grace,
    /// For good: after the grace period they are away.
    Lasting,
    /// A computer player, whom the script has added. They are always connected and ready, and stay
    /// until they are kicked.
    Computer,
}

/// Where a world is in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// It is an open world, and stays one.
    #[default]
    Open,
    /// Players join, and settings change.
    Lobby,
    /// The match is being played.
    Running,
    /// It has been decided, and the world stands still.
    Ended,
}

impl Stage {
    /// Whether units move and the game's hooks run.
    #[inline]
    pub fn is_playing(self) -> bool {
        matches!(self, Self::Open | Self::Running)
    }
}

/// What a script's value is kept on. It goes when that goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Holder {
    World,
    Player(PlayerId),
    Unit(UnitId),
    Tile(Pos),
    /// The panels that one player is shown, or all.
    Screen(Option<PlayerId>),
    /// The killer of a unit whose `on_death` has yet to run, or whether it was solid.
    Dying(UnitId),
    /// The rules' own notes on a player, or on the world. No script sees them.
    Notes(Option<PlayerId>),
}

/// One value that a script keeps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Datum {
    pub(crate) on: Holder,
    pub(crate) key: SmolStr,
    pub(crate) value: Stored,
}

/// A call of `on_timer` that is to come.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Timer {
    pub(crate) id: u64,
    pub(crate) due_ms: u64,
    /// How long after that it is due again, or 0.
    pub(crate) every_ms: u32,
    pub(crate) name: Arc<str>,
    pub(crate) data: Stored,
    pub(crate) extras: TimerExtras,
}

/// What few timers have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TimerExtras {
    /// Whom it goes with, from room to room.
    pub(crate) player: Option<PlayerId>,
    pub(crate) tag: Option<SmolStr>,
    /// For one that follows the time of day, the Unix time at which it is next due.
    pub(crate) daily_at_s: Option<u64>,
}

/// The state that belongs to no other record. It is hashed whole on every tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Globals {
    pub(crate) tick: Tick,
    /// World time. It is counted, not derived from the tick, because the tick rate can change.
    pub(crate) now_ms: u64,
    /// What dividing a second into ticks has left over, in `1 / tick_rate` of a millisecond.
    pub(crate) carry: u16,
    pub(crate) seed: u64,
    pub(crate) random: Random,
    pub(crate) next_player: PlayerId,
    pub(crate) next_unit: UnitId,
    pub(crate) next_timer: u64,
    /// The last [`Input::Time`](crate::Input::Time), and the world time at which it came.
    pub(crate) utc_s: u64,
    pub(crate) utc_at_ms: u64,
    /// Whether `on_start` has been tried, and whether it failed. A reload then tries again.
    pub(crate) started: bool,
    pub(crate) start_failed: bool,
    pub(crate) stage: Stage,
    /// The world time at which that began.
    pub(crate) stage_ms: u64,
    /// How many matches have started.
    pub(crate) matches: u64,
}

impl Globals {
    pub(crate) fn new(seed: u64, mode: Mode) -> Self {
        Self {
            tick: Tick(0),
            now_ms: 0,
            carry: 0,
            seed,
            random: Random::new(seed),
            next_player: PlayerId(1),
            next_unit: UnitId(1),
            next_timer: 1,
            utc_s: 0,
            utc_at_ms: 0,
            started: false,
            start_failed: false,
            stage: if mode == Mode::Match { Stage::Lobby } else { Stage::Open },
            stage_ms: 0,
            matches: 0,
        }
    }

    /// No unit that is made from now on has the id of one of the first million players.
    pub(crate) fn set_ids_apart(&mut self) {
        self.next_unit = self.next_unit.max(UnitId(1_000_001));
    }

    pub(crate) fn unix_time_s(&self) -> u64 {
        self.utc_s + (self.now_ms - self.utc_at_ms) / 1000
    }

    pub(crate) fn known_time_s(&self) -> Option<u64> {
        (self.utc_s > 0).then(|| self.unix_time_s())
    }

    pub(crate) fn advance(&mut self, tick_rate: u16) {
        let (due, rate) = (u64::from(self.carry) + 1000, u64::from(tick_rate));
        self.tick.0 += 1;
        self.now_ms += due / rate;
        self.carry = (due % rate) as u16;
    }
}
