//! How a bot plays a match: it is always ready, and keeps a few squads on the move.

use mordant_sim::{Command, Order, Pos, Random, Stage, UnitId};

use crate::{Client, Seen, View};

/// How often it looks at its army.
const LOOK_MS: u64 = 1_500;

/// Recruits wait by their building until there are this many.
const WAVE_UNITS: usize = 16;

/// A larger wave is split.
const SQUAD_UNITS: usize = 128;

/// A squad gets a new order when no more than one in so many of it has moved since the last look.
const IDLE_SHARE: usize = 3;

#[derive(Debug, Default)]
pub(crate) struct General {
    due_ms: u64,
    /// Their units, and where they were at the last look.
    squads: Vec<Vec<(UnitId, Pos)>>,
    last_enlisted: UnitId,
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

    fn enlist(&mut self, view: &View) {
        let is_recruit = |unit: &&Seen| !unit.fixed && unit.id > self.last_enlisted;
        let mut wave: Vec<_> =
            view.own_units().filter(is_recruit).map(|it| (it.id, it.pos)).collect();
        let awaits_more = wave.len() < WAVE_UNITS && view.own_units().any(|unit| unit.fixed);
        let Some(&(last, _)) = wave.last().filter(|_| !awaits_more) else { return };
        self.last_enlisted = last;
        wave.sort_by_key(|(_, pos)| *pos);
        let size = wave.len().div_ceil(wave.len().div_ceil(SQUAD_UNITS));
        self.squads.extend(wave.chunks(size).map(<[_]>::to_vec));
    }

    fn command(&mut self, client: &mut Client, random: &mut Random) {
        let view = client.view();
        self.enlist(view);
        let is_enemy = |unit: &&Seen| unit.solid && unit.owner.is_some() && !view.is_friend(unit);
        let enemies: Vec<_> = view.units().filter(is_enemy).collect();
        let is_in_sight = |pos: &Pos| view.own_units().any(|unit| unit.pos.distance(*pos) <= 2);
        self.landmark = (enemies.iter().find(|it| it.fixed).map(|it| it.pos))
            .or(self.landmark.filter(|pos| !is_in_sight(pos)));

        let (settings, mut orders) = (view.settings(), Vec::new());
        self.squads.retain_mut(|squad| {
            let mut moved = 0;
            squad.retain_mut(|(id, pos)| {
                let unit = view.unit(*id);
                moved +=
                    usize::from(unit.is_some_and(|it| std::mem::replace(pos, it.pos) != it.pos));
                unit.is_some()
            });
            if !squad.is_empty() && moved <= squad.len() / IDLE_SHARE {
                let mut below = |end: usize| random.below(end as u64) as usize;
                let [x, y] =
                    [settings.width, settings.height].map(|side| below(side.into()) as u16);
                let enemy = enemies.get(below(2 * enemies.len())).map(|it| it.pos);
                let goal = self.landmark.or(enemy).unwrap_or(Pos::new(x, y));
                orders.push((squad.iter().map(|(id, _)| *id).collect::<Vec<_>>(), goal));
            }
            !squad.is_empty()
        });
        for (squad, goal) in orders {
            client.order(&squad, Order::AttackMove(goal), false);
        }
    }
}
