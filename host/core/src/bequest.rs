//! `--players-from`, for a world file that has rooms.

use std::sync::Arc;

use mordant_sim::{Content, Event, Input, RoomKind};

use crate::crash::Crash;
use crate::shared::{HostTick, Kept, RoomId, Row, RowKey, Stored, StoredRoom, traveller_in};

impl Stored {
    /// What a new world takes over: the scores, the feed, and each player of these rooms, who is then in none.
    /// Also gives what cannot come along.
    pub fn bequest(self) -> Result<(Self, Vec<String>), Crash> {
        let (mut heirs, mut rows, mut lost) = (Vec::new(), Vec::new(), Vec::new());
        for StoredRoom { record, mut world, .. } in self.rooms {
            if record.kind == RoomKind::Zone {
                lost.push(format!("the zone {}, but for its players", record.name));
            }
            let mut inputs: &[Input] = &[Input::Restart, Input::Close];
            while !inputs.is_empty() || world.player_count() > 0 && world.backlog().waiting > 0 {
                Crash::catch(&mut world, std::mem::take(&mut inputs))?;
                for event in world.events() {
                    let Event::Sent(letter) = event else { continue };
                    match traveller_in(letter) {
                        Some(traveller) => heirs.push(traveller.clone()),
                        // Nobody has really left.
                        None if matches!(letter.content, Content::Emit { .. }) => {}
                        None => {
                            lost.push(format!("what {} sends as its players leave", record.name))
                        }
                    }
                }
            }
            lost.extend(
                (world.player_count() > 0)
                    .then(|| format!("players whom {} does not give up", record.name)),
            );
        }
        for (key, mut row) in self.rows {
            // The new host counts its ticks afresh.
            match &mut row {
                Row::Event(it) => Arc::make_mut(it).at = HostTick(0),
                Row::Receipt(it) => Arc::make_mut(it).at = HostTick(0),
                _ => {}
            }
            match (row.traveller(), &row) {
                (Some(traveller), _) => heirs.push(traveller.clone()),
                (None, Row::Letter(_, letter)) => lost.push(format!("a message to {}", letter.to)),
                (None, Row::Resident(name, _)) => {
                    rows.push((key, Row::Resident(name.clone(), RoomId::FIRST)))
                }
                _ => rows.push((key, row)),
            }
        }
        rows.extend(heirs.into_iter().map(|traveller| {
            (
                RowKey::Kept(traveller.player()),
                Row::Kept(Kept { traveller, home: None, since: HostTick(0) }.into()),
            )
        }));
        lost.dedup();
        Ok((Self { rows, next_player: self.next_player, ..Self::default() }, lost))
    }
}
