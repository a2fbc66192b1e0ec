//! The world of a multiplayer tile game and its rules. The same [`Input`]s give the same
//! [`Event`]s and the same [`WorldHash`] on any machine: there is no IO, clock, thread or float.
//!
//! ```
//! use mordant_sim::{Command, Direction, Input, PlayerId, Pos, Setup, World};
//!
//! let mut world = World::new(Setup::default())?;
//! let player = PlayerId(1);
//! world.tick(&[Input::join(player), Input::command(player, Command::Step(Direction::South))]);
//! assert_eq!(world.first_unit(player).unwrap().pos(), Pos::new(5, 4));
//!
//! let twin = World::restore(&world.snapshot())?;
//! assert_eq!(twin.hash(), world.hash());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(clippy::float_arithmetic)]
// Much of the rules is there for scripts to call.
#![cfg_attr(not(feature = "script"), allow(dead_code, unused_imports))]

// Each imports only those above it.
mod model;

mod store;

mod nav;

mod rules;

#[cfg_attr(not(feature = "script"), path = "no_script.rs")]
mod script;

mod world;

pub mod game;

pub use model::{
    Audience, Backlog, Channel, Chunk, ChunkPos, Command, Direction, Event, Fields, Frame, Group,
    Input, Join, Map, MatchResult, Message, Mode, Order, Orders, Panel, PanelKind, Place, Player,
    PlayerId, Pos, Presence, RULES_VERSION, Random, Rect, Refusal, RoomKind, Script, ScriptError,
    SettingError, Settings, Shape, Sight, Spawn, Stage, Tenure, Tick, Tile, Trace, Unit, UnitId,
    Value, ValueError, ViewRange, limits, printable,
};
pub use rules::{Probe, step_target};
#[cfg(feature = "script")]
pub use script::TestOutcome;
pub use store::{Changes, Difference, Snapshot, SnapshotError, UnitChange, WorldHash};
pub use world::{Setup, SetupError, World};
// Shared with the host, and no part of the promised API.
#[doc(hidden)]
pub use {
    model::{
        Action, Answer, Body, Call, CallError, CallErrorKind, Content, ELEMENTS, Edit, EditKind,
        FORMS, FieldOfView, Form, InOrder, Leaderboards, Letter, LobbyInfo, Opacity, RoomInfo,
        Score, ScoreUpdate, Signature, Standing, Transfer, Traveller, name_key, parse_number,
        parse_truth, words,
    },
    rules::MUTED_UNTIL,
    store::BodyChange,
};

#[cfg(feature = "script")]
#[doc(hidden)]
pub use script::{
    Coverage, Section, TestRooms, Vocabulary, callables, functions, hooks, name_meant, reference,
    with_coverage,
};
