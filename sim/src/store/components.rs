//! The parts of a unit, split by who reads them. A [`Unit`] is a copy of them all.

use std::cell::RefCell;

use hecs::{PreparedQuery, PreparedView};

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

/// The components of any unit, for a system that visits them in an order of its own.
pub(super) type Columns<'a> = PreparedView<'a, Write<'static>>;

/// hecs would search for each column at each look-up. What it has prepared may not change threads, as a world may.
#[inline]
pub(super) fn with_columns<T>(ecs: &mut hecs::World, run: impl FnOnce(Columns<'_>) -> T) -> T {
    thread_local! {
        static PREPARED: RefCell<PreparedQuery<Write<'static>>> = RefCell::default();
    }
    PREPARED.with_borrow_mut(|prepared| run(prepared.view_mut(ecs)))
}

#[inline]
pub(super) fn read(it: &Write<'_>) -> Unit {
    assemble((it.0, it.1, it.2, it.3, it.4, it.5, it.6))
}
