//! Taking an edited map into a world that exists.

use super::ctx::{Ctx, Outcome};
use super::placement::put_back;
use crate::model::{Map, Rect, Refusal, Stage, Tile, Unit};

impl Ctx {
    pub(super) fn remap(&mut self, new: &Map) -> Outcome {
        match self.store.globals.stage {
            Stage::Open => self.edit_map(new),
            Stage::Lobby => self.attempt(|cx| {
                cx.edit_map(new)?;
                cx.check_armies(cx.store.settings(), cx.store.present_count())
                    .or(Err(Refusal::Full))
            }),
            _ => Err(Refusal::WrongStage),
        }
    }

    /// Only what was edited changes, so the dye and doors of a world that has been played stay.
    fn edit_map(&mut self, new: &Map) -> Outcome {
        let (settings, stage) = (self.store.settings().clone(), self.store.globals.stage);
        if new.bounds() != self.store.map().bounds() || new.bounds() != settings.bounds() {
            return Err(Refusal::BadValue);
        }
        let old = match (self.store.first_map(), stage) {
            (Some(first), _) => first.clone(),
            (None, Stage::Open) => Map::shaped(settings.shape, settings.width, settings.height)
                .expect("the settings are checked"),
            (None, _) => self.store.map().clone(),
        };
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
            put_back(store, lifted, Some(&walls))
        })?;
        self.store.put_first_map(new.clone());
        Ok(())
    }
}
