//! The operator's list of rooms.

use mordant_core::{Core, RoomStatus};
use mordant_sim::{Player, Stage, World};

/// The rows of a list. The rest are counted.
const ROWS: usize = 100;

const ARMY_COLOURS: [u32; 10] = [
    0xFF_C857, 0x56_B4E9, 0xFF_6B6B, 0x3E_CF9A, 0xC7_8BFF, 0xFF_9440, 0xB5_E853, 0xFF_8FD0,
    0x5C_7CFF, 0x5E_F0F0,
];

/// The players who are here, each with a colour for the dashboard's map. A team shares one. In an open
/// world they come and go, so there it follows from their id.
pub(crate) fn army_colours(world: &World) -> impl Iterator<Item = (&Player, u32)> {
    let mut sides = Vec::new();
    world.present_players().map(move |it| {
        let number = match (world.stage(), it.team) {
            (Stage::Open, 0) => it.id.0 as usize,
            (Stage::Open, team) => team.into(),
            (_, team) => {
                let side = (team, (team == 0).then_some(it.id));
                if !sides.contains(&side) {
                    sides.push(side);
                }
                sides.iter().take_while(|it| **it != side).count()
            }
        };
        (it, ARMY_COLOURS[number % ARMY_COLOURS.len()])
    })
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
        let (kind, stage) = (room.kind.name(), format!("{:?}", room.world.stage()).to_lowercase());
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
