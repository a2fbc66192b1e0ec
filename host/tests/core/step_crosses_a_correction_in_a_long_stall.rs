//! A version 1 client moves at once on its own screen, so a step that crosses a correction on the
//! wire leaves it one tile wrong until the host corrects it again.

use mordant_protocol::{Link, Version};
use mordant_sim::Direction::*;
use mordant_sim::{Command, Pos};

use crate::rig::*;

#[test]
fn it_ends_where_the_host_has_it_however_long_the_stall() {
    for stall_ms in [200, 1_000, 3_000, 9_000] {
        let mut rig = Rig::new(&[]);
        let guest = rig.join(Version::One);
        let Guest { player, mut client, mut link } = rig.guests.remove(guest);

        // The second step is too soon, and earns a correction. Then the network stalls both ways.
        (0..2).for_each(|_| _ = client.command(Command::Step(South)));
        client.send(&mut link);
        rig.wait_ms(stall_ms + TICK_MS);
        client.command(Command::Step(South));
        let step = client.poll_bytes().to_vec();

        // The corrections get through first, and the step after them.
        client.receive(&mut link);
        assert_eq!(client.me().unwrap().pos, Pos::new(5, 4));
        link.write(&step);
        for _ in 0..3_000 / TICK_MS {
            client.send(&mut link);
            rig.tick();
            client.receive(&mut link);
        }
        let place = rig.host.world().first_unit(player).unwrap().pos();
        assert_eq!(
            (place, client.me().unwrap().pos),
            (Pos::new(5, 3), place),
            "after {stall_ms} ms"
        );
    }
}
