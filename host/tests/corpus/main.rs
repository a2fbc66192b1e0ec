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
        let (last_tick, mut hash) = (stored.facts["last_tick"].as_u64().unwrap(), None);
        let world = stored.replay_whole(|world| {
            coverage.note_tick(world);
            if world.current_tick().0 == last_tick {
                hash = Some(Value::from(world.hash().to_string()));
            }
        });
        assert_eq!(hash.as_ref(), Some(&stored.facts["hash"]), "{name}");
        // A kill can leave one more whole commit, which the release passed over.
        assert!(world.current_tick().0 == last_tick || stored.facts["killed"] == true, "{name}");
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
