//! Messages in both directions, into a real host and client. A host of a cluster hears its directory too.
#![no_main]

use mordant_client::Client;
use mordant_core::Peer;
use mordant_core::cluster::{Answer, FromDirectory, Prefix, Ranked, ToDirectory};
use mordant_protocol::{Arrival, ConnId, Version};

/// It answers the last `lookup`.
fn from_directory(kind: u8, bytes: &[u8], lookup: u64) -> Option<FromDirectory> {
    let answer = |it| FromDirectory::Answer(lookup, it);
    Some(match kind {
        0 => FromDirectory::Joined(Prefix::of_code(str::from_utf8(bytes).ok()?)?),
        1 => FromDirectory::Posted(postcard::from_bytes(bytes).ok()?),
        2 => {
            let (cleared, board, best): (_, _, Vec<_>) = postcard::from_bytes(bytes).ok()?;
            let ranked = |(entry, name, account, score)| Ranked { entry, name, account, score };
            FromDirectory::Boards(cleared, vec![(board, best.into_iter().map(ranked).collect())])
        }
        3 => answer(Answer::Here(serde_json::from_slice(bytes).ok())),
        4 => answer(Answer::There(postcard::from_bytes(bytes).ok()?)),
        5 => answer(Answer::Away),
        6 => answer(Answer::Gone),
        7 => answer(Answer::Nowhere),
        _ => answer(Answer::Unavailable),
    })
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mordant_fuzz::allow_megabytes(4);
    let Some((&kind, rest)) = bytes.split_first() else { return };
    let messages = mordant_fuzz::messages(rest);
    if kind & 1 == 0 {
        let mut client = Client::new(if kind & 2 == 0 { Version::One } else { Version::Two }, "");
        for message in messages {
            client.handle_bytes(&[&[0x11, 0x68, 0, message.len() as u8], message].concat());
            client.walk(mordant_sim::Direction::East, u64::from(u32::MAX));
        }
        return;
    }
    let (mut core, door) = mordant_fuzz::core(kind & 8 != 0);
    let (mut peer, mut lookup) = (Peer { door, conn: ConnId(0) }, 0);
    core.handle(0, peer, Arrival::Opened(None));
    if kind & 6 != 0 {
        core.handle(0, peer, Arrival::Frame(&[0, 0, 1 + (kind >> 2 & 1), b'D', b'Y', b'E', b'W']));
    }
    for (now_ms, message) in (0..).step_by(50).zip(messages) {
        match message {
            [0xFF] => {
                peer.conn.0 += 1;
                core.handle(now_ms, peer, Arrival::Opened(None));
            }
            [0xFF, kind, bytes @ ..] => from_directory(*kind, bytes, lookup)
                .into_iter()
                .for_each(|it| core.handle_directory(now_ms, it)),
            _ => core.handle(now_ms, peer, Arrival::Frame(message)),
        }
        assert!(core.tick(now_ms));
        core.poll_output(|_, _| {});
        for message in core.poll_directory(now_ms) {
            if let ToDirectory::Lookup(it) = message {
                lookup = it.number;
            }
        }
    }
});
