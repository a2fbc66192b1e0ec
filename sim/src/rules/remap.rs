//! Taking an edited map into a world that exists.

use super::ctx::{Ctx, Outcome};
use super::players::put_back;
use crate::model::{Map, Refusal, Stage, Tile, Unit};

impl Ctx {
    /// Only what was edited changes, so the dye and doors of a world that has been played stay.
    pub(super) fn remap(&mut self, new: &Map) -> Outcome {
        let (settings, stage) = (self.store.settings().clone(), self.store.globals.stage);
        if !matches!(stage, Stage::Open | Stage::Lobby) {
            return Err(Refusal::WrongStage);
        }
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
            let mut lifted = Vec::new();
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
                let buried = store.space().solid_at(pos).filter(|_| tile.blocked);
                if let Some(unit) = buried.and_then(|id| store.unit(id)) {
                    store.put_unit(unit.id, Some(Unit { on_map: false, ..unit }));
                    lifted.push(unit);
                }
                store.put_tile(pos, tile);
            }
            lifted.into_iter().try_for_each(|unit| put_back(store, unit))?;
            let spawn_slots = store.space().spawn_slots(settings.unit_size);
            let fits = stage == Stage::Open
                || settings.check_room(spawn_slots, store.player_count()).is_ok();
            fits.then_some(()).ok_or(Refusal::Full)
        })?;
        self.store.put_first_map(new.clone());
        Ok(())
    }
}
