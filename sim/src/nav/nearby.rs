//! A short search outwards from one unit, which is done within its tick.

use crate::model::{Direction, Pos};

/// How far it looks, each way.
const REACH: u16 = 64;
const SIDE: usize = 2 * REACH as usize + 1;

/// What a search makes of a tile.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Closed,
    Open,
    Found,
}

/// Working memory. Nothing in it outlasts a search.
#[derive(Clone, Debug, Default)]
pub(crate) struct Nearby {
    seen: Vec<bool>,
    /// Each tile that has been judged, with the place in this list of the one that led to it.
    visits: Vec<(Pos, usize)>,
    queue: Vec<usize>,
}

impl Nearby {
    /// The shortest way to a tile that is [`Verdict::Found`], last tile first and without `from`;
    /// and how many tiles were judged, which is about `most` at most.
    pub(crate) fn search(
        &mut self,
        from: Pos,
        ways: [Direction; 4],
        most: usize,
        mut judge: impl FnMut(Pos) -> Verdict,
    ) -> (Option<Vec<Pos>>, usize) {
        let offset = |to: u16, from: u16| usize::from(to.wrapping_add(REACH).wrapping_sub(from));
        let cell = |pos: Pos| {
            let (x, y) = (offset(pos.x, from.x), offset(pos.y, from.y));
            (x < SIDE && y < SIDE).then(|| y * SIDE + x)
        };
        self.seen.resize(SIDE * SIDE, false);
        self.seen[SIDE * SIDE / 2] = true;
        self.visits.push((from, 0));
        self.queue.push(0);
        let (mut next, mut is_found) = (0, false);
        while let Some(&parent) = self.queue.get(next).filter(|_| self.visits.len() <= most) {
            next += 1;
            let here = self.visits[parent].0;
            is_found = ways.into_iter().filter_map(|way| here.toward(way)).any(|pos| {
                if cell(pos).is_none_or(|cell| std::mem::replace(&mut self.seen[cell], true)) {
                    return false;
                }
                let verdict = judge(pos);
                self.queue.extend((verdict == Verdict::Open).then_some(self.visits.len()));
                self.visits.push((pos, parent));
                verdict == Verdict::Found
            });
            if is_found {
                break;
            }
        }
        let judged = self.visits.len() - 1;
        let back = std::iter::successors(Some(judged), |visit| Some(self.visits[*visit].1));
        let way = back.take_while(|visit| *visit > 0).map(|visit| self.visits[visit].0);
        let way = is_found.then(|| way.collect());
        self.visits.drain(..).filter_map(|(pos, _)| cell(pos)).for_each(|it| self.seen[it] = false);
        self.queue.clear();
        (way, judged)
    }
}
