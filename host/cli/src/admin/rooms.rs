//! The operator's list of rooms.

use mordant_core::{Core, RoomStatus};
use mordant_sim::RoomKind;

/// The rows of a list. The rest are counted.
const ROWS: usize = 100;

pub(crate) fn kind_name(kind: RoomKind) -> &'static str {
    match kind {
        RoomKind::Zone => "zone",
        RoomKind::Instance => "instance",
        RoomKind::Coded => "coded",
    }
}

/// Those with an old script come first, and then the fullest.
pub(crate) fn list(core: &Core, part: &str) -> String {
    let has_old_script = |room: &RoomStatus<'_>| room.world.script() != core.world().script();
    let mut rooms: Vec<_> =
        core.rooms().filter(|it| it.name.to_lowercase().contains(part)).collect();
    rooms.sort_by_cached_key(|it| std::cmp::Reverse((has_old_script(it), it.connected)));
    let row = |room: &RoomStatus<'_>| {
        let marks = [
            (room.is_private, "private".to_owned()),
            (room.world.is_locked(), "locked".into()),
            (room.is_asleep, "asleep".into()),
            (room.skipped_ticks > 0, format!("skipped {} ticks", room.skipped_ticks)),
            (has_old_script(room), "has an old script".into()),
        ];
        let marks = Vec::from_iter(marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)))
            .join(", ");
        let (kind, stage) =
            (kind_name(room.kind), format!("{:?}", room.world.stage()).to_lowercase());
        let (name, connected, tick) = (room.name, room.connected, room.world.current_tick().0);
        format!(
            "{name:<16}  {kind:<8}  {stage:<7}  {connected:>4} connected  tick {tick:<8}  {marks}"
        )
        .trim_end()
        .to_owned()
            + "\n"
    };
    let (rows, counts) = (String::from_iter(rooms.iter().take(ROWS).map(row)), core.counts());
    format!(
        "{rows}{} of {} shown; {} are awake, and {} players are in no room",
        rooms.len().min(ROWS),
        counts.rooms,
        counts.rooms_awake,
        counts.players_kept
    )
}
