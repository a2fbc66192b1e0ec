//! How a bot plays a match: it is always ready, and keeps a few squads on the move.

use mordant_sim::{Command, Order, Pos, Random, Stage, UnitId};

use crate::{Client, Seen};

/// How often it looks at its army.
const LOOK_MS: u64 = 1_500;

const SQUADS: usize = 4;

/// A squad gets a new order when no more than one in so many of it has moved since the last look.
const IDLE_SHARE: usize = 3;

#[derive(Debug, Default)]
pub(crate) struct General {
    due_ms: u64,
    /// Its units at the last look, by id, and where they were.
    places: Vec<(UnitId, Pos)>,
    /// An enemy building that it has seen, and has not found gone.
    landmark: Option<Pos>,
}

impl General {
    pub(crate) fn act(&mut self, client: &mut Client, random: &mut Random, now_ms: u64) {
        let (roster, Some(me)) = (client.view().roster(), client.view().player()) else { return };
        let Some(me) = roster.member(me).filter(|_| now_ms >= self.due_ms) else { return };
        match roster.stage {
            Stage::Lobby if !me.ready => {
                *self = Self::default();
                client.command(Command::Ready(true));
            }
            Stage::Running => self.command(client, random),
            _ => return,
        }
        self.due_ms = now_ms + LOOK_MS / 2 + random.below(LOOK_MS);
    }

    fn command(&mut self, client: &mut Client, random: &mut Random) {
        let view = client.view();
        let army: Vec<_> =
            view.own_units().filter(|it| !it.fixed).map(|it| (it.id, it.pos)).collect();
        let is_enemy = |unit: &&Seen| unit.solid && unit.owner.is_some() && !view.is_friend(unit);
        let enemies: Vec<_> = view.units().filter(is_enemy).collect();
        let is_in_sight = |pos: &Pos| army.iter().any(|(_, unit)| unit.distance(*pos) <= 2);
        self.landmark = (enemies.iter().find(|it| it.fixed).map(|it| it.pos))
            .or(self.landmark.filter(|pos| !is_in_sight(pos)));

        let (settings, mut orders) = (view.settings(), Vec::new());
        for squad in army.chunks(army.len().div_ceil(SQUADS).max(1)) {
            let has_moved = |(id, pos): &&(UnitId, Pos)| {
                let place = self.places.binary_search_by_key(id, |(id, _)| *id);
                place.is_ok_and(|place| self.places[place].1 != *pos)
            };
            if squad.iter().filter(has_moved).count() > squad.len() / IDLE_SHARE {
                continue;
            }
            let mut below = |end: usize| random.below(end as u64) as usize;
            let anywhere =
                Pos::new(below(settings.width.into()) as u16, below(settings.height.into()) as u16);
            let enemy = enemies.get(below(2 * enemies.len())).map(|it| it.pos);
            let goal = self.landmark.filter(|_| below(4) > 0).or(enemy).unwrap_or(anywhere);
            orders.push((
                squad.iter().map(|(id, _)| *id).collect::<Vec<_>>(),
                Order::AttackMove(goal),
            ));
        }
        orders.iter().for_each(|(squad, order)| _ = client.order(squad, *order, false));
        self.places = army;
    }
}
