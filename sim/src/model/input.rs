//! The one door into a world. World files store these by variant number: add at the end.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::element::Fields;
use super::geometry::{Direction, Pos, Rect};
use super::ids::{PlayerId, UnitId};
use super::map::Map;
use super::message::Channel;
use super::order::{Group, Order, Orders};
use super::records::Tenure;
use super::rooms::{Letter, RoomInfo};
use super::scores::ScoreUpdate;
use super::source::Script;
use super::value::Value;

/// Something that happens to a world from outside. Any value is safe to give to
/// [`World::tick`](crate::World::tick): an illegal one yields [`Event::Refused`](crate::Event).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Input {
    /// A player does something.
    Command {
        /// Who.
        player: PlayerId,
        /// A command is applied only if its number is above the player's last. Zero means that
        /// the client does not number its commands.
        number: u32,
        /// What.
        command: Command,
    },
    /// A new player arrives.
    Join(Box<Join>),
    /// A player leaves on purpose.
    Leave(PlayerId),
    /// A player's connection ended. What follows depends on their [`Tenure`].
    Lost(PlayerId),
    /// A player who was dropped or away is connected again.
    Return(PlayerId),
    /// The host has started again, so every connection is lost. The units of those who can come
    /// back stand still, and cannot be hurt, until they do or their grace period ends.
    Restart,
    /// A setting changes. See [`World::check_setting`](crate::World::check_setting).
    Set {
        /// The setting's name.
        key: Box<str>,
        /// Its new value.
        value: Box<str>,
    },
    /// The time of day, in seconds since 1970 began in UTC. The world counts on from it.
    Time(u64),
    /// A new script takes the place of the old one, unless it does not compile or its
    /// `on_reload` fails.
    Reload(Script),
    /// An operator's command to the script: words, with spaces between.
    Operator(Box<str>),
    /// The match starts with those who are in the lobby, ready or not.
    StartMatch,
    /// The match ends with no winner.
    EndMatch,
    /// A world whose match has ended is made anew, as a lobby. The players and their data, the
    /// settings, the script, the generator and the counters carry over.
    Rebuild,
    /// The operator throws a player out, for this reason.
    Kick(PlayerId, Box<str>),
    /// A player who is away is removed for good, with their units and data.
    Forget(PlayerId),
    /// The map that the world was made from has been edited. What differs is changed in the world,
    /// and units make way for new walls. One of another size keeps its bottom-left corner.
    Remap(Arc<Map>),
    /// A world that has older rules takes these, for the whole of this tick. It must be the tick's
    /// first input.
    Upgrade {
        /// The version.
        rules: u32,
        /// A script to go on with. One that differs from the world's enters as a reload.
        script: Option<Script>,
    },
    /// An operator's command to the script: its name, and then its words, which may have spaces.
    Do(Box<[Box<str>]>),
    /// The world stands still for this tick: its clock does not move, and no orders, timers or
    /// `on_tick` run. The other inputs are applied.
    Hold,
    /// The host has ended a player's connection, as it closes. It is as [`Restart`](Self::Restart),
    /// for one player.
    SendAway(PlayerId),
    /// The world is this room of its host. Like the time of day, it comes before `on_start`.
    #[doc(hidden)]
    Room(Box<RoomInfo>),
    /// A letter comes from another room. One that is [`Busy`](crate::Refusal::Busy) is to be given
    /// again in the next tick, and so are all after it.
    #[doc(hidden)]
    Receive(Arc<Letter>),
    /// The host takes a player out, whether they are here or away. They go as a
    /// [`Keep`](crate::Content::Keep), once `on_player_left` has run.
    #[doc(hidden)]
    Recall(PlayerId),
    /// The same for every player.
    #[doc(hidden)]
    Close,
    /// The world has not been ticked for so many milliseconds, as it was
    /// [idle](crate::World::idle_ms). It must be the tick's first input.
    #[doc(hidden)]
    Slept(u64),
    /// The best of a leaderboard have changed.
    #[doc(hidden)]
    Scores(Arc<ScoreUpdate>),
    /// A world with an older version of a [game in Rust](crate::game), or with none, takes this one for
    /// the whole of this tick. It must come before any player's command.
    Migrate {
        /// The game's name.
        game: Box<str>,
        /// Its version, which this process has [registered](crate::game::Game::register).
        version: u32,
    },
}

impl Group {
    /// As [`Command::order`], without listing the units.
    #[doc(hidden)]
    pub fn ordered(self, order: Order, queued: bool) -> Command {
        Command::Order(Box::new(Orders { units: self, order, queued }))
    }
}

impl Input {
    /// A guest with no name joins at the spawn.
    pub fn join(player: PlayerId) -> Self {
        Join::new(player).into()
    }

    /// A command with no number.
    pub fn command(player: PlayerId, command: Command) -> Self {
        Self::Command { player, number: 0, command }
    }
}

/// What a player can do. Those that need a unit go to their first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Command {
    /// Step one tile. The unit must already face that way.
    Step(Direction),
    /// Face another way. There is no wait.
    Turn(Direction),
    /// Use the tile in front. The script says what that does.
    Interact,
    /// Strike the solid unit on the tile in front.
    Attack,
    /// Say something.
    Chat(Channel, Box<str>),
    /// Press an action key. The script says what that does.
    Action(u8),
    /// Answer the open menu, which has this name: with a row, from 0, or with none to close it.
    Choose(Box<str>, Option<u8>),
    /// A message for the script: its name and its data.
    Message(Box<(String, Value)>),
    /// Give an order to units of their own.
    Order(Box<Orders>),
    /// Say whether they want the match to start.
    Ready(bool),
    /// Change a setting, as the lobby's leader: its key and its value. The key of one of the game's
    /// own options is `option.NAME`.
    Set(Box<(String, String)>),
    /// Throw a player out of the lobby for good, as its leader.
    Kick(PlayerId),
    /// Keep new players out, or let them in again, as the lobby's leader.
    Lock(bool),
    /// Make another player the lobby's leader.
    Lead(PlayerId),
    /// Press the button with this name.
    Press(Box<str>),
    /// Click or tap a tile, and perhaps a unit that is drawn there.
    Click(Pos, Option<UnitId>),
    /// Answer the prompt with this name: with a line, or with none to cancel it.
    Answer(Box<(String, Option<String>)>),
}

impl Command {
    /// An order for some units, of which there may be [`limits::GROUP_UNITS`](crate::limits).
    pub fn order(units: impl IntoIterator<Item = UnitId>, order: Order, queued: bool) -> Self {
        Self::Order(Box::new(Orders { units: units.into_iter().collect(), order, queued }))
    }
}

impl Fields {
    /// What to send when it is pressed, if it is a button that can be. `name` is the element's.
    pub fn command(&self, name: &str) -> Option<Command> {
        (self.is("button") && !self.flag("disabled")).then(|| {
            match (self.text("does"), self.number("does")) {
                (Some("interact"), _) => Command::Interact,
                (Some("attack"), _) => Command::Attack,
                (_, Some(key)) => Command::Action(key),
                _ => Command::Press(name.into()),
            }
        })
    }
}

/// A new player.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Join {
    /// At least [`World::next_player`](crate::World::next_player), or in a room any that its host has
    /// not given. The caller picks it, so that the player's first commands can be in the same tick.
    pub player: PlayerId,
    /// Empty for a player with no name.
    pub name: String,
    /// What happens when their connection ends.
    pub tenure: Tenure,
    /// Start at a random place in here, instead of at the spawn.
    pub within: Option<Rect>,
    /// Whether they are one of the host's own bots.
    pub is_bot: bool,
}

impl Join {
    /// A guest with no name, at the spawn.
    pub fn new(player: PlayerId) -> Self {
        Self {
            player,
            name: String::new(),
            tenure: Tenure::Connection,
            within: None,
            is_bot: false,
        }
    }
}

impl From<Join> for Input {
    fn from(join: Join) -> Self {
        Self::Join(Box::new(join))
    }
}
