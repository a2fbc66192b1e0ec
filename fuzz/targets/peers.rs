//! What two others send a peer in lockstep. The first byte of each message says which of them does.
#![no_main]

use mordant_client::{Peer, PeerOptions};
use mordant_protocol::Link;
use mordant_sim::{Join, PlayerId};

struct Inbox(Vec<u8>);

impl Link for Inbox {
    fn write(&mut self, _: &[u8]) {}

    fn read(&mut self, take: &mut dyn FnMut(&[u8])) -> bool {
        take(&std::mem::take(&mut self.0));
        true
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mordant_fuzz::allow_megabytes(128);
    let (world, players) = (mordant_fuzz::world(false), (1..4).map(|it| Join::new(PlayerId(it))));
    let mut peer = Peer::new(world, PlayerId(1), players, PeerOptions::default()).unwrap();
    let mut links = [Inbox(Vec::new()), Inbox(Vec::new())];
    for (now_ms, message) in (0..).step_by(50).zip(mordant_fuzz::messages(bytes)) {
        let Some((&kind, message)) = message.split_first() else { continue };
        let size = (kind & 2 == 0).then_some((message.len() as u32).to_le_bytes());
        links[usize::from(kind & 1)].0.extend(size.iter().flatten().chain(message));
        peer.tick(now_ms, &mut links);
    }
    peer.world().audit().unwrap();
});
