//! The parts of a unit, split by who reads them. A [`Unit`] is a copy of them all.

use hecs::{Entity, View};

use crate::model::{Body, PlayerId, Unit, UnitId};

#[derive(Clone, Copy)]
pub(super) struct Identity {
    pub(super) id: UnitId,
    /// Its place in the list of changes, if the entry there has its id.
    pub(super) change: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Owner(pub(super) Option<PlayerId>);

#[derive(Clone, Copy)]
pub(super) struct StepTimer {
    pub(super) due_ms: u64,
    pub(super) step_ms: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Health {
    pub(super) hp: u32,
    max_hp: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Weapon {
    due_ms: u64,
    damage: u32,
    range: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Look {
    colour: u32,
    pub(super) kind: u16,
}

/// Keeps the units of players who are away in an archetype of their own.
#[derive(Clone, Copy)]
pub(super) struct OffMap;

pub(super) type Parts = (Identity, Owner, Body, StepTimer, Health, Weapon, Look);
pub(super) type Read<'a> =
    (&'a Identity, &'a Owner, &'a Body, &'a StepTimer, &'a Health, &'a Weapon, &'a Look);
pub(super) type Write<'a> = (
    &'a mut Identity,
    &'a mut Owner,
    &'a mut Body,
    &'a mut StepTimer,
    &'a mut Health,
    &'a mut Weapon,
    &'a mut Look,
);

#[inline]
pub(super) fn split(unit: &Unit, change: u32) -> Parts {
    (
        Identity { id: unit.id, change },
        Owner(unit.owner),
        Body::of(unit),
        StepTimer { due_ms: unit.step_due_ms, step_ms: unit.step_ms },
        Health { hp: unit.hp, max_hp: unit.max_hp },
        Weapon { due_ms: unit.attack_due_ms, damage: unit.damage, range: unit.range },
        Look { colour: unit.colour, kind: unit.kind },
    )
}

#[inline]
pub(super) fn assemble((identity, owner, body, timer, health, weapon, look): Read<'_>) -> Unit {
    Unit {
        id: identity.id,
        owner: owner.0,
        x: body.pos.x,
        y: body.pos.y,
        facing: body.facing,
        size: body.size,
        solid: body.is_solid(),
        fixed: body.is_fixed(),
        on_map: body.is_on_map(),
        kind: look.kind,
        colour: look.colour,
        hp: health.hp,
        max_hp: health.max_hp,
        step_ms: timer.step_ms,
        range: weapon.range,
        damage: weapon.damage,
        step_due_ms: timer.due_ms,
        attack_due_ms: weapon.due_ms,
    }
}

/// A view finds each column once, and takes an allocation. So a system makes one for this many units.
pub(crate) const UNITS_FOR_A_VIEW: usize = 256;

/// Some components of any unit, for a system that visits them in an order of its own.
pub(super) enum Columns<'a, Q: hecs::Query> {
    Many(View<'a, Q>),
    Few(&'a mut hecs::World),
}

impl<'a, Q: hecs::Query> Columns<'a, Q> {
    #[inline]
    pub(super) fn new(ecs: &'a mut hecs::World, units: usize) -> Self {
        if units >= UNITS_FOR_A_VIEW { Self::Many(ecs.view_mut()) } else { Self::Few(ecs) }
    }

    #[inline(always)]
    pub(super) fn get(&mut self, entity: Entity) -> Option<Q::Item<'_>> {
        match self {
            Self::Many(view) => view.get_mut(entity),
            Self::Few(ecs) => ecs.query_one_mut::<Q>(entity).ok(),
        }
    }
}
