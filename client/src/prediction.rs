//! Where a version 2 player's unit will be once the host has heard all that was sent.

use std::collections::VecDeque;

use mordant_protocol::Seen;
use mordant_sim::{Command, step_target};

use crate::View;

/// Commands that may wait for their acknowledgement: over half a minute of walking. Past it the
/// host is not answering, and more would only be refused as a burst.
const UNACKNOWLEDGED: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Prediction {
    last_number: u32,
    pending: VecDeque<(u32, Command)>,
}

impl Prediction {
    /// Starts afresh, above the last command that the host has had. What was unanswered when a
    /// connection ended is not sent again: it may have been applied, and is stale if not.
    pub(crate) fn after(last_number: u32) -> Self {
        Self { last_number, pending: VecDeque::new() }
    }

    /// Numbers a command and remembers it, if there is room.
    pub(crate) fn push(&mut self, command: Command) -> Option<u32> {
        self.last_number =
            self.last_number.checked_add(1).filter(|_| self.pending.len() < UNACKNOWLEDGED)?;
        self.pending.push_back((self.last_number, command));
        Some(self.last_number)
    }

    pub(crate) fn pending(&self, number: u32) -> Option<&Command> {
        self.pending.iter().find(|it| it.0 == number).map(|it| &it.1)
    }

    pub(crate) fn pending_steps(&self) -> u64 {
        self.pending.iter().filter(|(_, command)| matches!(command, Command::Step(_))).count()
            as u64
    }

    /// Forgets the commands that the host has answered, and returns how many were steps.
    pub(crate) fn acknowledge(&mut self, up_to: u32) -> u64 {
        let answered = std::iter::from_fn(|| self.pending.pop_front_if(|it| it.0 <= up_to));
        answered.filter(|(_, command)| matches!(command, Command::Step(_))).count() as u64
    }

    /// The same, for steps and turns alone.
    pub(crate) fn acknowledge_moves(&mut self, up_to: u32) -> u64 {
        let steps = self.pending_steps();
        self.pending
            .retain(|it| it.0 > up_to || !matches!(it.1, Command::Step(_) | Command::Turn(_)));
        steps - self.pending_steps()
    }

    /// The first unit as the host last described it, with the pending commands played on top by
    /// the host's own rule.
    pub(crate) fn replay(&self, view: &View) -> Option<Seen> {
        let mut me = view.own_units().next()?.clone();
        for (_, command) in &self.pending {
            match *command {
                Command::Turn(facing) => me.facing = facing,
                Command::Step(direction) if !me.fixed => {
                    let in_the_way = |other: &Seen, pos| {
                        other.solid && other.id != me.id && other.footprint().contains(pos)
                    };
                    let is_open = |pos| {
                        view.tile(pos).is_some_and(|tile| !tile.blocked)
                            && !(me.solid && view.units().any(|other| in_the_way(other, pos)))
                    };
                    me.pos = step_target(me.footprint(), me.facing, direction, is_open)
                        .unwrap_or(me.pos);
                }
                _ => {}
            }
        }
        Some(me)
    }
}
