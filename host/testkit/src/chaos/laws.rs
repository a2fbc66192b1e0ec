//! The rules that every tick must keep, worked out apart from `sim`'s own caches.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use mordant_sim::{
    Command, Event, Input, PlayerId, Pos, Refusal, Unit, UnitChange, UnitId, World, limits,
};

#[derive(Debug, Default)]
pub(super) struct Laws {
    ground: BTreeMap<Pos, UnitId>,
    /// The world's time, and when each unit's steps so far would have been done at its speed.
    now_us: u64,
    walked_until_us: BTreeMap<UnitId, u64>,
    /// `unit.step_ms` before this tick.
    step_ms: u32,
    last_commands: BTreeMap<PlayerId, u32>,
}

fn solid(unit: &Option<Unit>) -> Option<&Unit> {
    unit.as_ref().filter(|unit| unit.on_map && unit.solid)
}

/// The time that a world makes up for, before a tick.
pub(super) fn slept_ms(inputs: &[Input]) -> u64 {
    if let [Input::Slept(ms), ..] = inputs { *ms } else { 0 }
}

fn refusal_of(number: usize, world: &World) -> Option<Refusal> {
    world.events().iter().find_map(|event| match *event {
        Event::Refused { input, why } if input == number => Some(why),
        _ => None,
    })
}

impl Laws {
    pub(super) fn new(world: &World) -> Self {
        let mut laws = Self { step_ms: world.settings().step_ms, ..Self::default() };
        for unit in world.units().iter().filter(|it| it.on_map && it.solid) {
            laws.ground.extend(unit.footprint().tiles().map(|pos| (pos, unit.id)));
        }
        laws
    }

    /// Checks the tick that `world` has just run on `inputs`.
    pub(super) fn check(&mut self, world: &World, inputs: &[Input]) -> Result<()> {
        self.now_us += slept_ms(inputs) * 1000;
        self.check_ground(world)?;
        self.check_speed(world)?;
        self.check_commands(world, inputs)
    }

    fn check_ground(&mut self, world: &World) -> Result<()> {
        let changes = world.changes();
        let mut placed: Vec<Unit> =
            changes.units.iter().filter_map(|it| solid(&it.after)).copied().collect();
        if world.events().contains(&Event::Rebuilt) {
            self.ground.clear();
            placed = world.units().into_iter().filter(|it| it.on_map && it.solid).collect();
        }
        let lifted = changes.units.iter().filter_map(|it| solid(&it.before));
        lifted
            .flat_map(|unit| unit.footprint().tiles())
            .for_each(|pos| _ = self.ground.remove(&pos));
        let is_open = |pos| world.map().get(pos).is_some_and(|tile| !tile.blocked);
        for unit in placed {
            for pos in unit.footprint().tiles() {
                ensure!(is_open(pos), "unit {} is in a wall at {pos:?}", unit.id);
                if let Some(other) = self.ground.insert(pos, unit.id) {
                    bail!("units {other} and {} overlap at {pos:?}", unit.id);
                }
            }
        }
        match changes.tiles.iter().find(|pos| !is_open(**pos) && self.ground.contains_key(pos)) {
            Some(pos) => bail!("a wall was put under the unit at {pos:?}"),
            None => Ok(()),
        }
    }

    fn check_speed(&mut self, world: &World) -> Result<()> {
        let settings = world.settings();
        let tick_us = 1_000_000_u64.div_ceil(settings.tick_rate.into());
        let usual_ms = settings.step_ms.min(std::mem::replace(&mut self.step_ms, settings.step_ms));
        self.now_us += tick_us;
        for event in world.events() {
            let Event::Stepped { unit: id, is_shove: false, .. } = *event else { continue };
            let change =
                world.changes().units.iter().find(|it| it.after.is_some_and(|it| it.id == id));
            let Some(UnitChange { before, after }) = change else { continue };
            let speeds = before
                .iter()
                .chain(after)
                .map(|it| if it.step_ms > 0 { it.step_ms } else { usual_ms });
            let until_us = self.walked_until_us.entry(id).or_default();
            let lead_us = until_us.saturating_sub(self.now_us);
            ensure!(
                lead_us <= limits::STEP_GRACE_MS * 1000 + 2 * tick_us,
                "unit {id} has got {} ms ahead of its speed",
                lead_us / 1000
            );
            *until_us = self.now_us + lead_us + u64::from(speeds.min().unwrap_or(0)) * 1000;
        }
        Ok(())
    }

    fn check_commands(&mut self, world: &World, inputs: &[Input]) -> Result<()> {
        for (place, input) in inputs.iter().enumerate() {
            let Input::Command { player, number, command } = input else { continue };
            if refusal_of(place, world).is_some() {
                continue;
            }
            let last = self.last_commands.entry(*player).or_default();
            ensure!(
                *number == 0 || *number > std::mem::replace(last, *number),
                "command {number} of player {player} was applied twice, or out of turn"
            );
            let Command::Order(orders) = command else { continue };
            // One that waited may yet be refused, or have been since.
            let is_answered =
                |event: &Event| matches!(event, Event::Answered { player: id, .. } if id == player);
            if world.first_waiting_command(*player).is_some()
                || world.events().iter().any(is_answered)
            {
                continue;
            }
            let is_new = |id| {
                world
                    .changes()
                    .units
                    .iter()
                    .any(|it| it.before.is_none() && it.after.is_some_and(|it| it.id == id))
            };
            // One that may be secret is passed over, and not refused.
            let is_passed_over =
                |id: &UnitId| world.may_be_secret(*id) || world.changes().looks.contains(id);
            let named = orders.units.ids().iter().filter(|id| !is_passed_over(id));
            let mut units = named.filter_map(|id| world.unit(*id));
            if let Some(unit) =
                units.find(|it| it.on_map && it.owner != Some(*player) && !is_new(it.id))
            {
                bail!("player {player} gave an order to unit {}, which is not theirs", unit.id);
            }
        }
        Ok(())
    }
}
