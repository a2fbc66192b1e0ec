//! The entries of a version 2 update. Each starts with a byte that holds its kind in the high
//! six bits and, where it has one, a facing in the low two.

use std::sync::Arc;

use mordant_sim::game::SentTo;
use mordant_sim::{
    Direction, Fields, PlayerId, Pos, Rect, Refusal, Tile, Unit, UnitId, Value, World, limits,
};
use serde::{Deserialize, Serialize};

use crate::fields::{put, put_number, take};
use crate::to_client::{tile_from_wire, tile_to_wire};

const TURNED: u8 = 0x00;
const MOVED: u8 = 0x08;
const UNIT: u8 = 0x0C;
const GONE: u8 = 0x10;
const ACK: u8 = 0x14;
const TILE: u8 = 0x18;
/// Steps are most of all entries, so the low four bits of the unit's id share their tag.
const STEPPED: u8 = 0x40;
/// From here up, a kind is followed by its length, so that a client can skip what it does not know.
const SKIPPABLE: u8 = 0x80;
const MOVES_ACK: u8 = 0x94;
const HIT: u8 = 0x95;
const DIED: u8 = 0x96;
const REFUSED: u8 = 0x97;

/// Why a command is refused, by the number on the wire. The first stands for any other.
const REASONS: [Refusal; 20] = {
    use Refusal::*;
    [
        Forbidden,
        Blocked,
        TooSoon,
        WrongFacing,
        NoUnit,
        BadValue,
        BadChoice,
        NoHook,
        NotYours,
        OutOfSight,
        WrongStage,
        NotLeader,
        TooManyWaiting,
        HookFailed,
        Muted,
        NotShown,
        BadSetting,
        Busy,
        NotConnected,
        UnknownPlayer,
    ]
};

// A unit's optional fields, in their order.
const HAS_OWNER: u8 = 1;
const HAS_NAME: u8 = 2;
const HAS_KIND: u8 = 4;
const HAS_COLOUR: u8 = 8;
const HAS_HP: u8 = 16;
const HAS_BODY: u8 = 32;
const HAS_SPEED: u8 = 64;
const HAS_MORE: u8 = 128;

const USUAL_HP: (u32, u32) = (100, 100);
const USUAL_BODY: (u8, u8) = (1, SOLID);

const SOLID: u8 = 1;
const FIXED: u8 = 2;

/// What a client knows of a unit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Seen {
    /// Its id.
    pub id: UnitId,
    /// Its bottom-left tile.
    pub pos: Pos,
    /// The way it faces.
    pub facing: Direction,
    /// Its player, unless it belongs to the game.
    pub owner: Option<PlayerId>,
    /// The name that the game has given it, or else its player's, if they have one.
    pub name: Option<Arc<str>>,
    /// The words that the game has put over it.
    pub label: Option<Arc<str>>,
    /// What it is, in the game's terms.
    pub kind: u16,
    /// `0xRRGGBB`, or 0 to leave the colour to the client.
    pub colour: u32,
    /// Its hit points.
    pub hp: u32,
    /// The most hit points it can have.
    pub max_hp: u32,
    /// The side of its footprint.
    pub size: u8,
    /// Whether it blocks other solid units.
    pub solid: bool,
    /// Whether it is a building, which never steps.
    pub fixed: bool,
    /// Its own time for a step, or 0 to follow `unit.step_ms`.
    pub step_ms: u32,
    /// Those of a game in Rust that all who see it are sent, by name.
    pub components: Fields,
}

impl Seen {
    /// A unit of which only the place is known, as in version 1.
    #[doc(hidden)]
    pub fn bare(id: UnitId, pos: Pos, facing: Direction) -> Self {
        let ((hp, max_hp), size, solid, fixed) = (USUAL_HP, 1, true, false);
        let (owner, name, label, kind, colour, step_ms) = (None, None, None, 0, 0, 0);
        Self {
            id,
            pos,
            facing,
            owner,
            name,
            label,
            kind,
            colour,
            hp,
            max_hp,
            size,
            solid,
            fixed,
            step_ms,
            components: Fields::default(),
        }
    }

    /// What clients are told of a unit in a world.
    pub fn in_world(unit: &Unit, world: &World) -> Self {
        let name = unit.owner.and_then(|owner| world.player(owner)).map(|player| &player.name);
        let name =
            world.unit_name(unit.id).map(Arc::from).or(name.filter(|it| !it.is_empty()).cloned());
        let (label, components) = (
            world.unit_label(unit.id).map(Arc::from),
            world.sent_components(unit.id, SentTo::Viewers),
        );
        let Unit {
            id, facing, owner, kind, colour, hp, max_hp, size, solid, fixed, step_ms, ..
        } = *unit;
        Self {
            id,
            pos: unit.pos(),
            facing,
            owner,
            name,
            label,
            kind,
            colour,
            hp,
            max_hp,
            size,
            solid,
            fixed,
            step_ms,
            components,
        }
    }

    /// The tiles that it covers.
    #[inline]
    pub fn footprint(&self) -> Rect {
        Rect::square(self.pos, self.size)
    }

    /// Appends the entry that describes it in full.
    pub fn write(&self, out: &mut Vec<u8>) {
        Self::write_place(self.id, self.pos, self.facing, out);
        self.write_details(out);
    }

    /// The first part of that.
    #[inline]
    #[doc(hidden)]
    pub fn write_place(id: UnitId, pos: Pos, facing: Direction, out: &mut Vec<u8>) {
        put_tagged(out, UNIT | facing as u8, id.0);
        put_number(out, pos.x.into());
        put_number(out, pos.y.into());
    }

    /// The rest, which a move leaves as it is.
    #[doc(hidden)]
    pub fn write_details(&self, out: &mut Vec<u8>) {
        out.push(0);
        let flags = out.len() - 1;
        macro_rules! optional {
            ($flag:expr, $fields:expr) => {
                if let Some(fields) = $fields {
                    out[flags] |= $flag;
                    put(out, &fields);
                }
            };
        }
        optional!(HAS_OWNER, self.owner);
        optional!(HAS_NAME, self.name.as_deref());
        optional!(HAS_KIND, unless(0, self.kind));
        optional!(HAS_COLOUR, unless(0, self.colour));
        optional!(HAS_HP, unless(USUAL_HP, (self.hp, self.max_hp)));
        optional!(
            HAS_BODY,
            unless(
                USUAL_BODY,
                (self.size, (SOLID * u8::from(self.solid)) | (FIXED * u8::from(self.fixed)))
            )
        );
        optional!(HAS_SPEED, unless(0, self.step_ms));
        optional!(
            HAS_MORE,
            (self.label.is_some() || !self.components.is_empty()).then(|| {
                let mut more = Vec::new();
                put(&mut more, &self.label.as_deref().unwrap_or_default());
                if !self.components.is_empty() {
                    put(&mut more, &Value::from(self.components.clone()));
                }
                more
            })
        );
    }

    fn read(facing: Direction, bytes: &mut &[u8]) -> Option<Self> {
        /// The outer `None` is a message that ends too soon.
        fn optional<'a, T: Deserialize<'a>>(flag: u8, bytes: &mut &'a [u8]) -> Option<Option<T>> {
            if flag == 0 { Some(None) } else { take(bytes).map(Some) }
        }
        let (id, pos, flags): (_, _, u8) = take(bytes)?;
        let mut unit = Self::bare(id, pos, facing);
        unit.owner = optional(flags & HAS_OWNER, bytes)?;
        unit.name = optional::<&str>(flags & HAS_NAME, bytes)?.map(Arc::from);
        unit.kind = optional(flags & HAS_KIND, bytes)?.unwrap_or(0);
        unit.colour = optional(flags & HAS_COLOUR, bytes)?.unwrap_or(0);
        (unit.hp, unit.max_hp) = optional(flags & HAS_HP, bytes)?.unwrap_or(USUAL_HP);
        let (size, body) = optional(flags & HAS_BODY, bytes)?.unwrap_or(USUAL_BODY);
        (unit.size, unit.solid, unit.fixed) = (size, body & SOLID != 0, body & FIXED != 0);
        unit.step_ms = optional(flags & HAS_SPEED, bytes)?.unwrap_or(0);
        if let Some(mut more) = optional::<&[u8]>(flags & HAS_MORE, bytes)? {
            let is_a_label = |it: &&str| (1..=limits::LABEL_CHARS).contains(&it.chars().count());
            unit.label = take::<&str>(&mut more).filter(is_a_label).map(Arc::from);
            unit.components = take::<Value>(&mut more).unwrap_or_default().into();
        }
        let is_named_well =
            unit.name.as_ref().is_none_or(|it| it.chars().count() <= limits::NAME_CHARS);
        (is_named_well && (1..=limits::UNIT_SIDE).contains(&size)).then_some(unit)
    }
}

#[inline]
fn put_tagged(out: &mut Vec<u8>, tag: u8, number: u64) {
    out.push(tag);
    put_number(out, number);
}

fn unless<T: PartialEq>(usual: T, value: T) -> Option<T> {
    (value != usual).then_some(value)
}

/// The fields take less than 128 bytes.
fn put_skippable(out: &mut Vec<u8>, tag: u8, fields: &impl Serialize) {
    out.extend([tag, 0]);
    let start = out.len();
    put(out, fields);
    out[start - 1] = (out.len() - start) as u8;
}

/// One change in an update.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entry {
    /// A known unit faces another way.
    Turned(UnitId, Direction),
    /// A known unit faces this way, and has gone one tile that way.
    Stepped(UnitId, Direction),
    /// A known unit is somewhere else.
    Moved(UnitId, Pos, Direction),
    /// A unit came into view, or changed in some other way.
    Unit(Seen),
    /// A unit left the view or the game.
    Gone(UnitId),
    /// The client's commands up to this number have been applied or refused.
    Ack(u32),
    /// Its steps and turns up to this number have been, though an earlier command still waits.
    MovesAck(u32),
    /// A tile changed, in a chunk that the client has.
    Tile(Pos, Tile),
    /// A unit was damaged.
    Hit {
        /// Which.
        unit: UnitId,
        /// The unit that did it, if the client sees one.
        by: Option<UnitId>,
        /// By how much.
        amount: u32,
    },
    /// A unit that is gone in this update has died.
    Died(UnitId),
    /// The client's command with this number was refused.
    Refused(u32, Refusal),
    /// An entry from a later release.
    Unknown,
}

impl Entry {
    /// Appends its bytes.
    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Turned(id, facing) => put_tagged(out, TURNED | facing as u8, id.0),
            Self::Stepped(id, facing) => {
                put_tagged(out, STEPPED | (id.0 as u8 & 15) << 2 | facing as u8, id.0 >> 4)
            }
            Self::Moved(id, pos, facing) => put(out, &(MOVED | facing as u8, id, pos)),
            Self::Unit(ref unit) => unit.write(out),
            Self::Gone(id) => put_tagged(out, GONE, id.0),
            Self::Ack(number) => put_tagged(out, ACK, number.into()),
            Self::MovesAck(number) => put_skippable(out, MOVES_ACK, &number),
            Self::Hit { unit, by, amount } => {
                put_skippable(out, HIT, &(unit, by.unwrap_or_default(), amount))
            }
            Self::Died(id) => put_skippable(out, DIED, &id),
            Self::Refused(number, why) => {
                let code = REASONS.iter().position(|it| *it == why).unwrap_or(0);
                put_skippable(out, REFUSED, &(number, code as u8))
            }
            Self::Tile(pos, tile) => put(out, &(TILE, pos, tile_to_wire(tile))),
            Self::Unknown => {}
        }
    }

    /// Takes the first entry off `bytes`, unless it is malformed.
    pub fn read(bytes: &mut &[u8]) -> Option<Self> {
        let tag: u8 = take(bytes)?;
        let facing = Direction::ALL[usize::from(tag & 3)];
        Some(match tag & !3 {
            TURNED => Self::Turned(take(bytes)?, facing),
            MOVED => Self::Moved(take(bytes)?, take(bytes)?, facing),
            UNIT => Self::Unit(Seen::read(facing, bytes)?),
            GONE => Self::Gone(take(bytes)?),
            ACK => Self::Ack(take(bytes)?),
            TILE => Self::Tile(take(bytes)?, tile_from_wire(take(bytes)?)),
            STEPPED..SKIPPABLE => Self::Stepped(
                UnitId(take::<u64>(bytes)?.checked_mul(16)? | u64::from(tag >> 2 & 15)),
                facing,
            ),
            SKIPPABLE.. => {
                let fields = &mut take(bytes)?;
                match tag {
                    MOVES_ACK => Self::MovesAck(take(fields)?),
                    HIT => {
                        let (unit, by, amount) = take(fields)?;
                        Self::Hit { unit, by: unless(UnitId(0), by), amount }
                    }
                    DIED => Self::Died(take(fields)?),
                    REFUSED => {
                        let (number, code): (u32, u8) = take(fields)?;
                        Self::Refused(
                            number,
                            *REASONS.get(usize::from(code)).unwrap_or(&REASONS[0]),
                        )
                    }
                    _ => Self::Unknown,
                }
            }
            _ => return None,
        })
    }
}
