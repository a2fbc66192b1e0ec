//! Taking an edited map into a world that exists.

use super::ctx::{Ctx, Outcome};
use super::placement::put_back;
use crate::model::{Event, Map, Order, Rect, Refusal, Settings, Stage, Tile, Unit};
use crate::nav::Paths;
use crate::store::Store;

impl Ctx {
    pub(super) fn remap(&mut self, new: &Map) -> Outcome {
        let stage = self.store.globals.stage;
        let is_resized = self.store.rules().has_rooms
            && [self.store.map().bounds(), self.store.settings().bounds()] != [new.bounds(); 2];
        match stage {
            Stage::Open if !is_resized => self.edit_map(new),
            Stage::Open | Stage::Lobby => self.attempt(|cx| {
                if is_resized { cx.resize(new) } else { cx.edit_map(new) }?;
                let fits =
                    || cx.check_armies(cx.store.settings(), cx.store.present_count()).is_ok();
                (stage == Stage::Open || fits()).then_some(()).ok_or(Refusal::Full)
            }),
            _ => Err(Refusal::WrongStage),
        }
    }

    /// What the world's map was before it was played on.
    pub(crate) fn unplayed_map(&self) -> Map {
        let Settings { shape, width, height, .. } = *self.store.settings();
        match (self.store.first_map(), self.store.globals.stage) {
            (Some(first), _) => first.clone(),
            (None, Stage::Lobby) => self.store.map().clone(),
            (None, _) => Map::shaped(shape, width, height).expect("the settings are checked"),
        }
    }

    /// The world grows to hold both maps, units make way for walls where it is to end, and it is cut there.
    fn resize(&mut self, new: &Map) -> Outcome {
        let (live, old) = (self.store.map().clone(), self.unplayed_map());
        let both = live.bounds().join(new.bounds());
        let grown = live.resized(both, |pos, tile| tile.or(new.get(pos)).unwrap_or(Tile::WALL));
        let first = old.resized(both, |pos, tile| {
            new.get(pos).and(tile).or(grown.get(pos)).unwrap_or(Tile::WALL)
        });
        self.reframe(grown, first)?;
        self.edit_map(&new.resized(both, |_, tile| tile.unwrap_or(Tile::WALL)))?;
        let cut = self.store.map().resized(new.bounds(), |_, tile| tile.unwrap_or(Tile::WALL));
        self.reframe(cut, new.clone())?;
        self.store.put_first_map(new.clone());
        self.store.settings().check().or(Err(Refusal::BadSetting))?;
        self.paths = Paths::default();
        self.events.extend([Event::SettingChanged, Event::Rebuilt]);
        Ok(())
    }

    /// Puts all that the world holds on a map of another size. Orders to go past its edge are dropped.
    fn reframe(&mut self, map: Map, first: Map) -> Outcome {
        let (mut it, bounds) = (self.store.snapshot(Vec::new()), map.bounds());
        for unit in &mut it.units {
            *unit = unit.at(map.fit(unit.pos(), unit.size).ok_or(Refusal::Full)?);
        }
        for state in &mut it.orders {
            state.orders.retain(|it| !matches!(it, Order::Move(to) | Order::AttackMove(to) if !bounds.contains(*to)));
            (state.goal, state.detour) = (state.goal.filter(|it| bounds.contains(*it)), Vec::new());
        }
        it.settings = Settings {
            width: bounds.width(),
            height: bounds.height(),
            ..Settings::clone(&it.settings)
        }
        .into();
        (it.map, it.first_map) = (map, Some(first));
        self.store = Store::restore(&it).or(Err(Refusal::Full))?;
        Ok(())
    }

    /// Only what was edited changes, so the dye and doors of a world that has been played stay.
    fn edit_map(&mut self, new: &Map) -> Outcome {
        if [self.store.map().bounds(), self.store.settings().bounds()] != [new.bounds(); 2] {
            return Err(Refusal::BadValue);
        }
        let old = self.unplayed_map();
        self.all_or_nothing(|store| {
            let (walls, mut lifted) = (store.map().clone(), Vec::new());
            for pos in new.chunks_unlike(&old).flat_map(|(at, _)| at.area().tiles()) {
                let [Some(was), Some(is), Some(live)] =
                    [&old, new, store.map()].map(|it| it.get(pos))
                else {
                    continue;
                };
                let tile = Tile {
                    kind: if was.kind == is.kind { live.kind } else { is.kind },
                    blocked: if was.blocked == is.blocked { live.blocked } else { is.blocked },
                    dye: if was.dye == is.dye { live.dye } else { is.dye },
                };
                let buried = match (tile.blocked && !live.blocked, store.rules().places_by_foot) {
                    (true, true) => store.space().units_in(Rect::square(pos, 1)),
                    (true, false) => store.space().solid_at(pos).into_iter().collect(),
                    (false, _) => Vec::new(),
                };
                for unit in buried.into_iter().filter_map(|id| store.unit(id)).collect::<Vec<_>>() {
                    store.put_unit(unit.id, Some(Unit { on_map: false, ..unit }));
                    lifted.push(unit);
                }
                store.put_tile(pos, tile);
            }
            for (pos, _) in old.stated_opacity().chain(new.stated_opacity()) {
                if old.opacity_of(pos) != new.opacity_of(pos) {
                    store.put_opacity(pos, new.opacity_of(pos));
                }
            }
            put_back(store, lifted, Some(&walls))
        })?;
        self.store.put_first_map(new.clone());
        self.events.push(Event::Remapped);
        Ok(())
    }
}
