//! A tick in a world that has settled down asks for no memory.

use mordant_client::Behaviour;
use mordant_host::{Bots, Host, Layout, Opening};
use mordant_protocol::Version;

use crate::rig::{TICK_MS, config};

#[test]
fn a_steady_tick_allocates_nothing() {
    let config = config(&["game.script=none", "world.width=48", "world.height=48"]);
    for version in [Version::One, Version::Two] {
        let mut host =
            Host::new(config.new_world(1).unwrap(), Opening::default(), config.limits, None);
        let mut bots = Bots::new(&mut host, Some(version), Behaviour::Walk, 1, 1 << 20);
        bots.add(100, Layout::Spread).unwrap();
        let counts: Vec<_> = (0..2000)
            .map(|tick| {
                bots.act(tick * TICK_MS);
                let memory =
                    allocation_counter::measure(|| assert!(host.tick(tick * TICK_MS).unwrap()));
                bots.listen().unwrap();
                memory.count_total
            })
            .collect();
        // A buffer still grows when a tick is the busiest yet for some client.
        let growing = counts[1000..].iter().filter(|count| **count > 0).count();
        assert!(counts[0] > 100 && growing < 50, "{version:?}: {growing} ticks of 1000 allocated");
    }
}
