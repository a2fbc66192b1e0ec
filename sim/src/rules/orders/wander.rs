//! The steps that units with no orders take by chance.

use crate::model::{Direction, Order, UnitId, Wander};
use crate::rules::ctx::Ctx;

impl Ctx {
    pub(super) fn run_wanderers(&mut self) {
        let now_ms = self.store.globals.now_ms;
        while let Some((due_ms, id)) = self.store.next_wanderer()
            && due_ms <= now_ms
            && self.store.globals.stage.is_playing()
        {
            let old = self.store.traits(id).and_then(|it| it.wander).expect("it is listed");
            let due_ms = self.next_wander_ms(id, old.pause_ms);
            self.store.edit_traits(id, |it| it.wander = Some(Wander { due_ms, ..old }));
            self.work += 8;
            self.wander(id, old);
            self.run_deferred();
        }
    }

    /// From half of the pause to one and a half, so that a herd does not step as one.
    pub(in crate::rules) fn next_wander_ms(&self, id: UnitId, pause_ms: u32) -> u64 {
        let (now_ms, pause_ms) = (self.store.globals.now_ms, u64::from(pause_ms));
        now_ms + (pause_ms / 2 + self.draw_lot([now_ms, id.0]) % (pause_ms + 1)).max(1)
    }

    /// One that is out of its range is sent home.
    fn wander(&mut self, id: UnitId, Wander { home, range, .. }: Wander) {
        let is_idle = self.store.order_state(id).is_none_or(|it| it.orders.is_empty());
        let Some(unit) =
            self.store.load_unit(id).filter(|it| it.on_map && is_idle && self.may_step(it))
        else {
            return;
        };
        if home.reach(unit.pos()) > range {
            _ = self.order(&unit, Order::Move(home), false, false);
            return;
        }
        let way = Direction::ALL[self.draw_lot([id.0, self.store.globals.now_ms]) as usize % 4];
        if unit.pos().toward(way).is_some_and(|to| home.reach(to) <= range) {
            _ = self.turn_and_step(unit, way);
        }
    }
}
