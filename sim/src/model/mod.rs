//! The plain data that a world is made of, and that goes in and out of it.

mod body;
mod call;
mod element;
mod event;
mod geometry;
mod hook;
mod id_map;
mod ids;
mod input;
pub mod limits;
mod lobby;
mod map;
mod message;
mod names;
mod order;
mod random;
mod records;
mod rooms;
mod ruleset;
mod scores;
mod settings;
mod sight;
mod source;
mod stored;
mod task;
mod text;
mod trace;
mod traits;
mod traveller;
mod typed;
mod unit_list;
mod value;
#[doc(hidden)]
pub mod words;

pub use self::body::Body;
pub use self::call::{Action, Answer, Call, CallError, CallErrorKind};
pub(crate) use self::element::{CUE, MENU, ROW};
pub use self::element::{ELEMENTS, FORMS, Fields, Form};
pub use self::event::{Event, MatchResult, Refusal};
pub use self::geometry::{Direction, Pos, Rect};
pub use self::hook::Signature;
pub(crate) use self::hook::{Hook, HookFilter};
pub(crate) use self::id_map::IdMap;
pub use self::id_map::InOrder;
pub use self::ids::{PlayerId, Tick, UnitId};
pub use self::input::{Command, Input, Join};
pub use self::lobby::LobbyInfo;
pub(crate) use self::lobby::{Lobby, LobbyOption, OPTION};
pub(crate) use self::map::{BLOCK_SIDE, Landmarks};
pub use self::map::{Chunk, ChunkPos, Map, Place, Tile};
pub use self::message::{Audience, Channel, Message, Panel, PanelKind};
pub use self::names::name_key;
pub(crate) use self::names::{fold_name, is_good_name, is_good_new_name};
pub use self::order::{Group, Order, Orders};
pub use self::random::Random;
pub(crate) use self::records::{
    Datum, Followers, Globals, Holder, OrderState, SearchState, Timer, TimerExtras,
};
pub use self::records::{Player, Presence, Stage, Tenure, Unit};
pub use self::rooms::{Content, Letter, RoomInfo, RoomKind, Transfer};
pub use self::ruleset::RULES_VERSION;
pub(crate) use self::ruleset::Ruleset;
pub use self::scores::{Leaderboards, Score, ScoreUpdate, Standing};
pub use self::settings::{
    Mode, SettingError, Settings, Shape, Sight, Spawn, ViewRange, parse_number, parse_truth,
};
pub(crate) use self::sight::is_line_clear;
pub use self::sight::{FieldOfView, Opacity};
pub use self::source::{Script, ScriptError};
pub(crate) use self::stored::{Entry, Stored, Table};
pub use self::task::Backlog;
pub(crate) use self::task::{Account, Destination, Given, Lane, Owed, Task, TaskKey};
pub use self::text::printable;
pub(crate) use self::text::{is_space, steers};
pub use self::trace::{Edit, EditKind, Frame, Trace};
pub(crate) use self::traits::{Traits, Wander};
pub use self::traveller::Traveller;
pub(crate) use self::traveller::{Baggage, CarriedComponents, CarriedUnit, Packed};
pub use self::typed::ValueError;
pub(crate) use self::typed::{Digest, guess};
pub(crate) use self::unit_list::UnitList;
pub(crate) use self::value::Build;
pub use self::value::Value;
