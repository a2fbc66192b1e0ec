//! Who is told of a hit: those who see its place, and its unit's player.

use mordant_sim::{Audience, Event, Rect, Unit};

use super::codec::Hit;
use super::state::Room;

impl Room {
    #[cold]
    pub(super) fn route_hits(&mut self) {
        let Self { world, views, mailboxes, broadcast, clients, .. } = self;
        let (mut witnesses, mut near_attacker) = (Vec::new(), Vec::new());
        for event in world.events() {
            let (hit, at) = match *event {
                Event::Hit { unit, at, by, amount } => (Hit { unit, by, amount }, at),
                Event::Died(unit) => {
                    broadcast.removed.entry(unit).or_default().has_died = true;
                    continue;
                }
                _ => continue,
            };
            let Some(unit) = world.unit(hit.unit) else {
                broadcast.removed.entry(hit.unit).or_default().hits.push(hit);
                continue;
            };
            let near = |area, handles: &mut Vec<_>| {
                mailboxes.list_readers(Audience::Near(area), world, views, handles)
            };
            near(Rect::square(at, unit.size), &mut witnesses);
            let owner = unit.owner.and_then(|it| clients.handle_of(it));
            witnesses.extend(owner.filter(|it| !witnesses.contains(it)));
            let attacker = hit.by.filter(|_| !witnesses.is_empty()).and_then(|id| world.unit(id));
            near_attacker.clear();
            attacker
                .iter()
                .filter(|it| it.on_map)
                .for_each(|it| near(it.footprint(), &mut near_attacker));
            near_attacker.sort_unstable();
            for handle in witnesses.drain(..) {
                let Some(client) = clients.get_mut(handle).filter(|it| !it.is_replica) else {
                    continue;
                };
                let player = client.player;
                let is_shown =
                    |unit: &Unit| player.is_none_or(|it| !world.is_hidden_from(unit, it));
                if let Some(outcomes) = client.codec.outcomes().filter(|_| is_shown(&unit)) {
                    let is_near = near_attacker.binary_search(&handle).is_ok();
                    outcomes.hit(hit, is_near && attacker.as_ref().is_some_and(is_shown));
                    views.mark_dirty(handle);
                }
            }
        }
    }
}
