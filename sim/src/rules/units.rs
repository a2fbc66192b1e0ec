//! Units coming and going.

use crate::model::limits::{self, ID_END};
use crate::model::{Holder, PlayerId, Pos, Refusal, Unit, UnitId};
use crate::store::Store;

/// A unit with the next id, not yet in the store nor on its owner's list.
pub(crate) fn new_unit(
    store: &mut Store,
    owner: Option<PlayerId>,
    at: Pos,
) -> Result<Unit, Refusal> {
    let id = store.globals.next_unit;
    if store.unit_count() >= limits::UNITS || id.0 >= ID_END {
        return Err(Refusal::Full);
    }
    store.globals.next_unit = UnitId(id.0 + 1);
    Ok(Unit::new(id, owner, at, store.settings()))
}

/// Removes a unit, with its data and its place on its owner's list.
pub(crate) fn remove_unit(store: &mut Store, unit: Unit) {
    store.put_unit(unit.id, None);
    store.put_order_state(unit.id, None);
    store.put_traits(unit.id, None);
    store.remove_components(unit.id);
    store.remove_values(Holder::Unit(unit.id));
    store.remove_values(Holder::Dying(unit.id));
    if let Some(owner) = unit.owner {
        store.list_unit(owner, unit.id, false);
    }
}
