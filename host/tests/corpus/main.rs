//! World files that the first release, cbc5160, wrote. Each must replay to the hashes that it
//! holds, and be served on with nothing lost. `record/` has what made them.

mod coverage;
mod serving;
mod stored;

use serde_json::Value;

use crate::coverage::Coverage;
use crate::stored::Stored;

#[test]
fn every_world_replays_and_together_they_cover_the_release() {
    let mut coverage = Coverage::default();
    for name in stored::names() {
        let stored = Stored::unpack(&name);
        let world = stored.replay_whole(|world| coverage.note_tick(world));
        assert_eq!(world.current_tick().0, stored.facts["last_tick"], "{name}");
        assert_eq!(Value::from(world.hash().to_string()), stored.facts["hash"], "{name}");
        assert_eq!(world.audit(), Ok(()), "{name}");
        coverage.note_file(&stored, &world);
    }
    assert_eq!(coverage.missing(), [""; 0]);
}

#[test]
fn every_world_is_served_on_through_two_restarts_with_nothing_lost() {
    for name in stored::names() {
        serving::serve_on(&Stored::unpack(&name));
    }
}
