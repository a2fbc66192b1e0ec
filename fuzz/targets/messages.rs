//! Messages in both directions, each after a byte that gives its size, into a real host and client.
#![no_main]

use mordant_client::Client;
use mordant_core::Peer;
use mordant_host::{Core, Door, Limits, Opening};
use mordant_protocol::{Arrival, ConnId, Version};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mordant_fuzz::allow_megabytes(4);
    let Some((&kind, mut rest)) = bytes.split_first() else { return };
    let messages = std::iter::from_fn(|| {
        let size = usize::from(*rest.split_off_first()?).min(rest.len());
        rest.split_off(..size)
    });
    if kind & 1 == 0 {
        let mut client = Client::new(if kind & 2 == 0 { Version::One } else { Version::Two }, "");
        for message in messages {
            client.handle_bytes(&[&[0x11, 0x68, 0, message.len() as u8], message].concat());
            client.walk(mordant_sim::Direction::East, u64::from(u32::MAX));
        }
        return;
    }
    let world = mordant_fuzz::world(false);
    let mut core = Core::new(world, Opening::default(), Limits::default(), false, [0; 32]);
    let peer = Peer { door: core.open_door(Door::default()), conn: ConnId(0) };
    core.handle(0, peer, Arrival::Opened(None));
    if kind & 6 != 0 {
        core.handle(0, peer, Arrival::Frame(&[0, 0, 1 + (kind >> 2 & 1), b'D', b'Y', b'E', b'W']));
    }
    for (now_ms, message) in (0..).step_by(50).zip(messages) {
        core.handle(now_ms, peer, Arrival::Frame(message));
        assert!(core.tick(now_ms));
        core.poll_output(|_, _| {});
    }
});
