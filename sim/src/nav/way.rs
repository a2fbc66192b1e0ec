//! A search that a script asks for, and which is done at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::model::{Direction, IdMap, Pos};
use crate::store::Space;

/// The tiles that a unit of size 1 can walk to from one, round walls and buildings.
pub(crate) struct Ways<'a> {
    space: &'a Space,
    goal: Option<Pos>,
    /// For each tile that has been come to, the fewest steps so far, and the way back.
    known: IdMap<u32, (u32, Direction)>,
    /// By the length of a whole way through it, and then by what is left of that.
    open: BinaryHeap<Reverse<(u32, u32, Pos)>>,
}

fn key(pos: Pos) -> u32 {
    u32::from(pos.y) * 4099 + u32::from(pos.x)
}

impl<'a> Ways<'a> {
    /// With a `goal`, it is A*. With none, the nearest tiles come first.
    pub(crate) fn new(space: &'a Space, from: Pos, goal: Option<Pos>) -> Self {
        let mut ways = Self { space, goal, known: IdMap::default(), open: BinaryHeap::new() };
        ways.offer(from, 0, Direction::North);
        ways
    }

    fn offer(&mut self, pos: Pos, steps: u32, back: Direction) {
        if self.known.get(key(pos)).is_none_or(|(old, _)| steps < *old) {
            let left = self.goal.map_or(0, |goal| goal.distance(pos));
            self.known.put(key(pos), Some((steps, back)));
            self.open.push(Reverse((steps + left, left, pos)));
        }
    }

    /// The way to a tile that it has given, without the tile that it starts from.
    pub(crate) fn to(&self, end: Pos) -> Vec<Pos> {
        let back = |pos: &Pos| {
            self.known.get(key(*pos)).filter(|it| it.0 > 1).and_then(|it| pos.toward(it.1))
        };
        let has_steps = self.known.get(key(end)).is_some_and(|it| it.0 > 0);
        let mut way: Vec<_> = std::iter::successors(has_steps.then_some(end), back).collect();
        way.reverse();
        way
    }
}

/// Each tile once, with its steps.
impl Iterator for Ways<'_> {
    type Item = (Pos, u32);

    fn next(&mut self) -> Option<(Pos, u32)> {
        loop {
            let Reverse((length, left, pos)) = self.open.pop()?;
            let steps = self.known.get(key(pos))?.0;
            if steps + left == length {
                for way in Direction::ALL {
                    if let Some(next) = pos.toward(way).filter(|it| self.space.has_ground(*it, 1)) {
                        self.offer(next, steps + 1, way.opposite());
                    }
                }
                return Some((pos, steps));
            }
        }
    }
}
