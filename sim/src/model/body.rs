//! What a unit is to the map.

use super::geometry::{Direction, Pos, Rect};
use super::records::Unit;

const SOLID: u8 = 1;
const FIXED: u8 = 2;
const ON_MAP: u8 = 4;

/// A unit's place, facing and size, in eight bytes. The default is that of no unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(8))]
pub struct Body {
    /// Its bottom-left tile.
    pub pos: Pos,
    /// The way it faces.
    pub facing: Direction,
    /// The side of its footprint.
    pub size: u8,
    flags: u8,
}

impl Body {
    /// That of a unit.
    #[inline]
    pub fn of(unit: &Unit) -> Self {
        let flag = |is_set: bool, bit: u8| u8::from(is_set) * bit;
        let flags = flag(unit.solid, SOLID) | flag(unit.fixed, FIXED) | flag(unit.on_map, ON_MAP);
        Self { pos: unit.pos(), facing: unit.facing, size: unit.size, flags }
    }

    /// See [`Unit::solid`].
    #[inline]
    pub fn is_solid(self) -> bool {
        self.flags & SOLID != 0
    }

    #[inline]
    pub(crate) fn is_fixed(self) -> bool {
        self.flags & FIXED != 0
    }

    /// See [`Unit::on_map`].
    #[inline]
    pub fn is_on_map(self) -> bool {
        self.flags & ON_MAP != 0
    }

    /// The tiles that it covers, which are none while it is off the map.
    #[inline]
    pub fn area(self) -> Rect {
        let end = Pos::new(self.pos.x + u16::from(self.size), self.pos.y + u16::from(self.size));
        if self.is_on_map() { Rect { min: self.pos, end } } else { Rect::default() }
    }

    /// Whether it is on the map, solid, one tile in size and no building.
    #[inline]
    pub(crate) fn is_a_walker(self) -> bool {
        (self.size, self.flags) == (1, SOLID | ON_MAP)
    }

    /// A unit with this body in place of its own.
    #[inline]
    pub(crate) fn given_to(self, unit: Unit) -> Unit {
        let Self { pos: Pos { x, y }, facing, size, .. } = self;
        let (solid, fixed, on_map) = (self.is_solid(), self.is_fixed(), self.is_on_map());
        Unit { x, y, facing, size, solid, fixed, on_map, ..unit }
    }
}
