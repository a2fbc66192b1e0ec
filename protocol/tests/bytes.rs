//! Version 1 byte by byte, and the edges of both versions. `examples.rs` has the messages of version 2.

use mordant_protocol::*;
use mordant_sim::Direction::*;
use mordant_sim::*;

/// Bytes in hex. Spaces and bars only group them.
fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<u8> = text.bytes().filter(u8::is_ascii_hexdigit).collect();
    let byte = |pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
    digits.chunks(2).map(byte).collect()
}

fn written(write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes);
    bytes
}

fn framed(content: &[u8]) -> Vec<u8> {
    [&[0x11, 0x68, 0, content.len() as u8], content].concat()
}

#[test]
fn messages_to_the_host() {
    for (message, bytes) in [
        (ToHost::Hello(Hello::new(Version::One, "").into()), "00 | 0001 | 44594557"),
        (ToHost::Step { direction: 1, facing: 9 }, "01 | 01 | 09"),
        (ToHost::Turn { facing: 3 }, "02 | 03"),
        (ToHost::Interact, "04"),
        (ToHost::Attack, "40"),
        (ToHost::Chat { channel: 1, text: "hi" }, "50 | 01 | 0002 6869"),
        (ToHost::Command { number: 1, command: None }, "DF | 01"),
    ] {
        assert_eq!(written(|out| message.write(out)), framed(&hex(bytes)), "{message:?}");
        assert_eq!(ToHost::read(&hex(bytes)), Some(message));
    }
}

#[test]
fn messages_to_a_client() {
    let unit = Sighting { id: 0x015F_B077_2909_F649, pos: Pos::new(258, 5), facing: South };
    let batch = [unit.encode()];
    for (message, bytes) in [
        (ToClient::Welcome(unit), "10 | 015FB0772909F649 | 0102 | 0005 | 02"),
        (ToClient::Position { pos: unit.pos, facing: West }, "11 | 0102 | 0005 | 03"),
        (ToClient::Facing(East), "12 | 01"),
        (ToClient::Batch(&batch), "25 | 01 | 015FB0772909F649 0102 0005 02"),
        (ToClient::Gone(unit.id), "26 | 015FB0772909F649"),
    ] {
        assert_eq!(written(|out| message.write(out)), framed(&hex(bytes)), "{message:?}");
        assert_eq!(ToClient::read(&hex(bytes)), Some(message));
    }
}

#[test]
fn what_a_later_release_adds_to_version_2_is_skipped() {
    let bytes = hex("9F 02 AAAA | 0C 01 05 06 80 01 BB | 14 09");
    let mut rest = &bytes[..];
    let unit = Entry::Unit(Seen::bare(UnitId(1), Pos::new(5, 6), North));
    let entries: Vec<_> = std::iter::from_fn(|| Entry::read(&mut rest)).collect();
    assert_eq!(entries, [Entry::Unknown, unit, Entry::Ack(9)]);
    assert!(ToClient::read(&hex("84 00 | EEEE")).is_some());
    assert!(ToHost::read(&hex("A0 01 00 | EEEE")).is_some());
}

#[test]
fn a_version_1_message_of_the_wrong_length_is_not_read() {
    for bytes in ["01 00", "01 000000", "02", "04 00", "50 00 0003 6869", "00 0001 44594557 00"] {
        assert_eq!(ToHost::read(&hex(bytes)), None, "{bytes}");
    }
}

#[test]
fn a_value_that_nests_too_deep_is_not_read() {
    let nested = |depth: usize| {
        let value = [[6, 1].repeat(depth), vec![0]].concat();
        let frame = [&[0xA7, 1, 0, value.len() as u8], &value[..]].concat();
        matches!(ToHost::read(&frame), Some(ToHost::Command { command: Some(_), .. }))
    };
    assert!(nested(16) && !nested(17));
}

fn frames_in(bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut frames = Vec::new();
    Deframer::default().feed(bytes, |frame| frames.push(frame.to_vec())).unwrap();
    frames
}

#[test]
fn a_long_batch_is_split_after_255_units() {
    let frames = frames_in(&written(|out| ToClient::Batch(&[[0; 13]; 600]).write(out)));
    assert_eq!(frames.iter().map(|frame| frame[1]).collect::<Vec<_>>(), [255, 255, 90]);
}

#[test]
fn a_long_version_2_message_goes_in_parts() {
    for (size, opcodes) in [
        (4093, &[0x83][..]),
        (4094, &[0x8E, 0x8F]),
        (8186, &[0x8E, 0x8F]),
        (8187, &[0x8E, 0x8E, 0x8F]),
    ] {
        let entries: Vec<u8> = (0..size).map(|n| n as u8).collect();
        let update = ToClient::Update { ticks: 2, entries: &entries };
        let frames = frames_in(&written(|out| update.write(out)));
        assert_eq!(frames.iter().map(|frame| frame[0]).collect::<Vec<_>>(), opcodes);
        let (mut parts, mut whole) = (Parts::default(), Vec::new());
        frames.iter().for_each(|frame| parts.feed(frame, |it| whole.push(it.to_vec())).unwrap());
        assert_eq!(whole.iter().map(|it| ToClient::read(it)).collect::<Vec<_>>(), [Some(update)]);
    }
}

#[test]
fn endless_parts_are_refused() {
    let mut parts = Parts::default();
    let accepted = (0..20_000).take_while(|_| parts.feed(&[0x8E; 4095], |_| {}).is_ok()).count();
    assert_eq!(accepted, MAX_MESSAGE_BYTES / 4094);
}

#[test]
fn a_long_reason_is_cut_between_characters() {
    let frames = frames_in(&written(|out| ToClient::Kicked(&"é".repeat(200)).write(out)));
    assert_eq!(ToClient::read(&frames[0]), Some(ToClient::Kicked(&"é".repeat(127))));
}

#[test]
fn whatever_is_read_from_random_bytes_is_written_and_read_back_the_same() {
    let (mut random, mut read) = (Random::new(1), 0);
    for _ in 0..200_000 {
        let mut bytes = vec![random.below(256) as u8];
        let spread = [4, 256][random.below(2) as usize];
        bytes.extend((0..random.below(16)).map(|_| random.below(spread) as u8));
        if let Some(message) = ToHost::read(&bytes) {
            assert_eq!(ToHost::read(&written(|out| message.write(out))[4..]), Some(message));
            read += 1;
        }
        if let Some(message) = ToClient::read(&bytes).filter(|it| *it != ToClient::Batch(&[])) {
            assert_eq!(ToClient::read(&written(|out| message.write(out))[4..]), Some(message));
        }
        if let Some(entry) = Entry::read(&mut &bytes[..]).filter(|it| *it != Entry::Unknown) {
            assert_eq!(Entry::read(&mut &written(|out| entry.write(out))[..]), Some(entry));
        }
    }
    assert!(read > 500, "only {read} messages were read");
}

#[test]
fn a_unit_that_no_world_can_have_is_refused() {
    let reads = |size, name: &str| {
        let mut unit = Seen::bare(UnitId(1), Pos::new(1, 1), North);
        (unit.size, unit.name) = (size, Some(name.into()));
        Entry::read(&mut &*written(|out| unit.write(out))).is_some()
    };
    assert!(reads(4, &"é".repeat(32)));
    assert_eq!([reads(0, ""), reads(5, ""), reads(1, &"a".repeat(33))], [false; 3]);
}
