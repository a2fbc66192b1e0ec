//! The movement system: a whole run of players' steps and turns, on the components that they need.
//! It takes the commands of ordinary units, and ends where a hook must run or at any other input.
//! `commands.rs` gives the same results one command at a time, and takes the rest.

use std::iter::once_with;

use super::ctx::Ctx;
use super::movement::{self, MARK};
use crate::model::{Account, Command, Event, Holder, Hook, Input, Lane, Refusal};

#[inline]
pub(super) fn is_a_move(input: &Input) -> bool {
    matches!(input, Input::Command { command: Command::Step(_) | Command::Turn(_), .. })
}

impl Ctx {
    /// Applies what it can of the inputs from `first` on, and gives the place of the next.
    pub(super) fn run_moves(&mut self, inputs: &[Input], first: usize) -> usize {
        let (store, hooks) = (&self.store, &Self::MOVE_HOOKS);
        let is_behind = store.task_count(Lane::Hooks) + store.task_count(Lane::Commands) > 0;
        if is_behind
            || self.is_tracing
            || !store.globals.stage.is_playing()
            || self.expect_to_afford(hooks).is_err()
        {
            return first;
        }
        let (now_ms, grace_ms, usual_ms) =
            (store.globals.now_ms, self.grace_ms(), store.settings().step_ms);
        let takes_numbers = store.rules().hashes_in_parts;
        let (is_judged, is_heard) = (self.has(Hook::CanStep), hooks.iter().any(|it| self.has(*it)));
        let (defined, events, mut next) = (&self.defined, &mut self.events, first);

        let heard = self.store.steer(|mut steering| {
            loop {
                let (map, values) = (steering.map, steering.values);
                let wants = |hook, kind, to| {
                    let is_marked = || values.get(Holder::Tile(to), MARK).is_some();
                    defined.wants(hook, kind, || map.get(to).map_or(0, |it| it.kind), is_marked)
                };
                let Some(&Input::Command { player: steerer, .. }) =
                    inputs.get(next).filter(|it| is_a_move(it))
                else {
                    return None;
                };
                let mut unit = steering.of(steerer)?;
                while let Some(&Input::Command { player, number, ref command }) = inputs.get(next)
                    && player == steerer
                {
                    if number != 0 && (!takes_numbers || number <= unit.last_command()) {
                        return None;
                    }
                    let (body, (due_ms, own_ms)) = (unit.body(), unit.timer());
                    let step = match *command {
                        Command::Turn(facing) => {
                            unit.turn(facing);
                            None
                        }
                        Command::Step(way) if way != body.facing => Some(Err(Refusal::WrongFacing)),
                        Command::Step(way) => {
                            let to = body.pos.toward(way).filter(|it| unit.space.is_free(*it));
                            let wait_ms = if own_ms == 0 { usual_ms } else { own_ms };
                            let due_ms = movement::next_due_ms(due_ms, wait_ms, now_ms, grace_ms);
                            Some(to.ok_or(Refusal::Blocked).and_then(|to| Ok((to, due_ms?))))
                        }
                        _ => return None,
                    };
                    if is_judged
                        && matches!(step, Some(Ok((to, _))) if wants(Hook::CanStep, unit.kind, to))
                    {
                        return None;
                    }
                    if number != 0 {
                        unit.put_last_command(number);
                    }
                    next += 1;
                    match step {
                        None => {}
                        Some(Err(why)) => {
                            events.extend(once_with(|| Event::Refused { input: next - 1, why }))
                        }
                        Some(Ok((to, due_ms))) => {
                            unit.step(to, due_ms);
                            // `push` would copy it from the stack, and so wait for the step's writes to land.
                            events.extend(once_with(|| Event::Stepped {
                                unit: unit.id,
                                to,
                                is_shove: false,
                            }));
                            if is_heard && hooks.iter().any(|hook| wants(*hook, unit.kind, to)) {
                                return Some((player, unit.id, unit.kind, to));
                            }
                        }
                    }
                }
            }
        });
        if let Some((player, id, kind, to)) = heard {
            self.calls.account = Account::Player(player);
            self.report_move((id, kind, true), to, to);
            self.run_deferred();
        }
        next
    }
}
