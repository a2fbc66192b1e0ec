//! Whom a unit with orders may go after, and whom an attack-move turns aside for.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::{Hook, OrderState, Player, Unit, UnitId};
use crate::rules::ctx::Ctx;

/// A unit on an attack-move looks round this many times a second.
const LOOKS_PER_S: u16 = 2;

/// Of the enemies that it finds, `can_attack` is asked about this many, nearest first.
const CANDIDATES: usize = 4;

impl Ctx {
    /// A number by which to break a tie. It takes nothing from the script's generator.
    pub(super) fn draw_lot(&self, key: [u64; 2]) -> u64 {
        let draw =
            || xxh3_64_with_seed(key.map(u64::to_le_bytes).as_flattened(), self.store.globals.seed);
        if self.store.rules().draws_ties { draw() } else { 0 }
    }

    pub(super) fn is_time_to_look(&self, id: UnitId) -> bool {
        let period = u64::from(self.store.settings().tick_rate / LOOKS_PER_S).max(1);
        let turn = id.0 + self.draw_lot([0, id.0]) % period;
        (self.store.globals.tick.0 + turn).is_multiple_of(period)
    }

    /// An attack by hand hits only what is solid.
    pub(super) fn can_be_hit(&self, target: &Unit) -> bool {
        target.solid || !self.store.rules().orders_obey_rules
    }

    /// A unit that is there to be attacked, whoever can see it.
    pub(super) fn target_of_order(&mut self, id: UnitId) -> Option<Unit> {
        self.store.load_unit(id).filter(|it| it.on_map && it.hp > 0 && self.can_be_hit(it))
    }

    /// The same, unless it is hidden from the hunter's side, or the hunter is under its player's orders
    /// and they cannot see it.
    pub(super) fn quarry(&mut self, hunter: UnitId, id: UnitId) -> Option<Unit> {
        let target = self.target_of_order(id)?;
        let is_commanded = self.store.order_state(hunter).is_some_and(|it| it.is_commanded);
        if !is_commanded && !self.is_hidden(id) {
            return Some(target);
        }
        let hunter =
            self.store.load_unit(hunter).filter(|it| !self.is_hidden_from(&target, it.owner))?;
        let Some(player) = hunter.owner.filter(|_| is_commanded) else { return Some(target) };
        if self.has_in_view(
            hunter.footprint(),
            self.view_range_of(hunter.id),
            target.footprint(),
            &mut 0,
        ) {
            return Some(target);
        }
        let known = self.marching.sightings.get(&(player, id)).copied();
        let is_seen = known.unwrap_or_else(|| self.sees_unit(player, &target, &mut 0));
        self.marching.sightings.insert((player, id), is_seen);
        is_seen.then_some(target)
    }

    /// The same for one that it picks by itself. Under the script's orders it looks with its own eyes.
    pub(super) fn prey(&mut self, hunter: UnitId, id: UnitId) -> Option<Unit> {
        let target = self.quarry(hunter, id)?;
        if self.store.opacity().is_none() || self.store.order_state(hunter)?.is_commanded {
            return Some(target);
        }
        let eyes = self.store.load_unit(hunter)?.footprint();
        self.has_in_view(eyes, u16::MAX, target.footprint(), &mut 0).then_some(target)
    }

    /// The enemy that a unit on an attack-move is after. It keeps to one that it can hit, and else
    /// takes the nearest each time that it looks round.
    pub(super) fn choose_prey(&mut self, id: UnitId, may_look: bool) -> Option<UnitId> {
        let &OrderState { prey: old, goal, calm_ms, .. } = self.store.order_state(id)?;
        let alive = old.and_then(|prey| self.prey(id, prey));
        let is_time = may_look && self.is_time_to_look(id)
            || goal.is_none() && old.is_none()
            || old.is_some() && alive.is_none();
        if !is_time {
            return old;
        }
        let unit = self.store.load_unit(id)?;
        if alive.is_some_and(|prey| self.is_in_range(&unit, &prey)) {
            return old;
        }
        let (settings, globals) = (self.store.settings(), &self.store.globals);
        let (range, is_calm) = (unit.range(settings), globals.now_ms < calm_ms);
        let area = unit.footprint().grow(range.max(settings.seek_range).into());
        let mut enemies = Vec::new();
        // Most of those round a soldier are of its own army, whose list is quicker to read than they are.
        let army = unit.owner.and_then(|it| self.store.player(it)).map_or(&[][..], Player::units);
        let is_ours = |id: &UnitId| {
            let guess =
                army.first().and_then(|first| army.get(id.0.wrapping_sub(first.0) as usize));
            guess == Some(id) || army.binary_search(id).is_ok()
        };
        let mut others = SmallVec::<[_; 128]>::new();
        for part in self.store.space().contested(area, unit.owner) {
            self.store
                .space()
                .solids_in(part)
                .filter(|it| !is_ours(it))
                .for_each(|it| others.push(it));
        }
        for other in others {
            let other = self.store.load_unit(other)?;
            if other.hp > 0
                && !self.is_sheltered(&other)
                && !self.store.are_allies(unit.owner, other.owner)
            {
                let lot = self.draw_lot([id.0, other.id.0]);
                enemies.push((unit.footprint().gap(other.footprint()), lot, other.id));
            }
        }
        enemies.retain(|(gap, ..)| !is_calm || *gap <= range.into());
        enemies.sort_unstable();
        enemies.dedup();
        let seen = enemies.into_iter().filter_map(|(.., enemy)| Some(self.prey(id, enemy)?.id));
        let nearest: SmallVec<[_; CANDIDATES]> = seen.take(CANDIDATES).collect();
        let new = nearest.into_iter().find(|enemy| {
            [id, *enemy].iter().all(|id| self.store.load_unit(*id).is_some())
                && self.ask(Hook::CanAttack, || [id.into(), (*enemy).into()]).is_ok()
        });
        let new = new.or(alive.map(|prey| prey.id));
        if new != old {
            self.store.edit_order_state(id, |state| state.prey = new);
        }
        new
    }
}
