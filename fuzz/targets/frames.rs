//! A stream gives the same frames however it is cut.
#![no_main]

use mordant_protocol::{Deframer, Parts};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mordant_fuzz::allow_megabytes(1);
    let Some((&size, stream)) = bytes.split_first() else { return };
    let read = |size: usize| {
        let (mut deframer, mut parts, mut messages) =
            (Deframer::default(), Parts::default(), Vec::new());
        let mut take = |frame: &[u8]| parts.feed(frame, |it| messages.push(it.to_vec())).unwrap();
        (stream.chunks(size).try_for_each(|piece| deframer.feed(piece, &mut take)), messages)
    };
    assert_eq!(read(usize::from(size) + 1), read(usize::MAX));
});
