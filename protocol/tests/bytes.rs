//! Every message, byte by byte. These double as the examples of docs/protocol.md.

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
    let numbered = |number, command| ToHost::Command { number, command: Some(command) };
    let items = [Value::Nothing, true.into(), Value::Int(-2), Value::Char('é'), "hi".into()];
    let data = Value::Map(
        [("k".into(), Value::from_iter(items))]
            .into_iter()
            .collect::<std::collections::BTreeMap<_, _>>()
            .into(),
    );
    for (message, bytes) in [
        (ToHost::Hello(Hello::new(Version::One, "").into()), "00 | 0001 | 44594557"),
        (ToHost::Hello(Hello::new(Version::Two, "Ada").into()), "00 | 0002 | 44594557 | 03 416461"),
        (
            hello_with(|hello| hello.token = Some(Token([0xA5; 16]))),
            "00 | 0002 | 44594557 | 00 | 01 A5A5A5A5A5A5A5A5A5A5A5A5A5A5A5A5",
        ),
        (ToHost::Step { direction: 1, facing: 9 }, "01 | 01 | 09"),
        (ToHost::Turn { facing: 3 }, "02 | 03"),
        (ToHost::Interact, "04"),
        (ToHost::Attack, "40"),
        (ToHost::Chat { channel: 1, text: "hi" }, "50 | 01 | 0002 6869"),
        (ToHost::Pong([0, 7, 0xFA, 0x48]), "F9 | 0007FA48"),
        (ToHost::Heartbeat, "FA"),
        (ToHost::Goodbye, "FE"),
        (numbered(300, Command::Step(West)), "A0 | AC02 | 03"),
        (numbered(1, Command::Turn(East)), "A1 | 01 | 01"),
        (numbered(1, Command::Interact), "A2 | 01"),
        (numbered(1, Command::Attack), "A3 | 01"),
        (numbered(1, Command::Chat(Channel::ALL, "hi".into())), "A4 | 01 | 01 | 02 6869"),
        (numbered(1, Command::Action(9)), "A5 | 01 | 09"),
        (numbered(1, Command::Choose("m".into(), Some(2))), "A6 | 01 | 01 6D | 01 02"),
        (numbered(1, Command::Choose("m".into(), None)), "A6 | 01 | 01 6D | 00"),
        (
            numbered(1, Command::Message(("m".into(), data).into())),
            "A7 | 01 | 01 6D | 12 | 07 01 | 01 6B | 06 05 | 00 | 02 | 03 03 | 04 02 C3A9 | 05 02 6869",
        ),
        (
            numbered(
                1,
                Command::order([3, 4, 5, 9].map(UnitId), Order::Move(Pos::new(7, 8)), true),
            ),
            "A8 | 01 | 00 | 01 | 07 08 | 02 | 03 03 | 03 01",
        ),
        (
            numbered(1, Command::order([UnitId(3)], Order::Attack(UnitId(9)), false)),
            "A8 | 01 | 01 | 00 | 09 | 01 | 03 01",
        ),
        (
            numbered(1, Command::order([], Order::AttackMove(Pos::new(7, 8)), false)),
            "A8 | 01 | 02 | 00 | 07 08 | 00",
        ),
        (
            numbered(1, Command::order([UnitId(3)], Order::Stop, false)),
            "A8 | 01 | 03 | 00 | 01 | 03 01",
        ),
        (numbered(1, Command::Ready(true)), "A9 | 01 | 01"),
        (numbered(1, Command::Set(("k".into(), "2".into()).into())), "AA | 01 | 01 6B | 01 32"),
        (
            hello_with(|hello| hello.lockstep.insert(Lockstep::new("k", true)).rules = 7),
            "00 | 0002 | 44594557 | 00 | 00 | 01 | 01 6B | 01 | 00 | 00 | 07",
        ),
        (ToHost::Progress { tick: Tick(9), bytes: 300 }, "90 | 09 | AC02"),
        (
            hello_with(|hello| hello.password = "p".into()),
            "00 | 0002 | 44594557 | 00 | 00 | 00 | 01 70",
        ),
        (
            hello_with(|hello| hello.claim = Some(Token([0xA5; 16]))),
            "00 | 0002 | 44594557 | 00 | 00 | 00 | 00 | 01 A5A5A5A5A5A5A5A5A5A5A5A5A5A5A5A5",
        ),
        (ToHost::Resync(Tick(9)), "91 | 09"),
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
    let mut chunk = Chunk::default();
    chunk.set(Pos::new(16, 32), Tile::WALL);
    let (mut setup, mut ada) = (Setup::default(), Join::new(PlayerId(7)));
    (setup.settings.mode, ada.name) = (Mode::Match, "A".into());
    let mut lobby = World::new(setup).unwrap();
    lobby.tick(&[ada.into(), Input::command(PlayerId(7), Command::Ready(true))]);
    let (mut roster, mut listing) = (Roster::of(&lobby), Listing::default());
    (roster.settings, listing.code, listing.players) = (vec!["a".into()], "K".into(), 2);
    for (message, bytes) in [
        (ToClient::Accepted, "F0"),
        (ToClient::Refused { code: RefusalCode::FULL, text: "no" }, "F1 | 03 | 02 6E6F"),
        (ToClient::Shutdown(ShutdownReason::MAINTENANCE), "F2 | 01"),
        (ToClient::Kicked("no"), "F3 | 02 6E6F"),
        (ToClient::Ping([0, 7, 0xFA, 0x48]), "F8 | 0007FA48"),
        (ToClient::Alive, "FB"),
        (ToClient::Farewell, "FF"),
        (ToClient::Welcome(unit), "10 | 015FB0772909F649 | 0102 | 0005 | 02"),
        (ToClient::Position { pos: unit.pos, facing: West }, "11 | 0102 | 0005 | 03"),
        (ToClient::Facing(East), "12 | 01"),
        (ToClient::Batch(&batch), "25 | 01 | 015FB0772909F649 0102 0005 02"),
        (ToClient::Gone(unit.id), "26 | 015FB0772909F649"),
        (
            ToClient::Joined {
                player: PlayerId(7),
                tick: Tick(128),
                token: Token([0xA5; 16]),
                last_command: 9,
            },
            "80 | 07 | 8001 | A5A5A5A5A5A5A5A5A5A5A5A5A5A5A5A5 | 09",
        ),
        (ToClient::Roster(roster), "88 | 01 | 07 | 01 | 07 | 01 41 | 00 | 05 | 00 | 01 01 61 | 00"),
        (ToClient::Room("KX7"), "8D | 03 4B5837"),
        (ToClient::Rooms(vec![listing]), "93 | 01 | 01 4B | 00 | 02 | 00 | 00 | 00"),
        (ToClient::Reset, "89"),
        (ToClient::Waiting(Some(PlayerId(7))), "8A | 07"),
        (ToClient::Waiting(None), "8A | 00"),
        (ToClient::Snapshot(&[1, 2]), "8B | 0102"),
        (ToClient::Tick(&[0xC1, 1, 2]), "8C | C1 01 02"),
        (ToClient::Settings(vec![("a", "12")]), "81 | 01 | 01 61 | 02 3132"),
        (
            ToClient::Chunk { at: ChunkPos(Pos::new(1, 2)), chunk },
            "82 | 01 02 | 02 | 01 01 01 00 | FF01 00 00 00",
        ),
        (ToClient::Update { ticks: 3, entries: &[0x14, 9] }, "83 | 03 | 14 09"),
        (ToClient::Update { ticks: 1, entries: &[0x14, 9] }, "92 | 14 09"),
        (ToClient::Message(Message::Notice("hi".into())), "84 | 02 6869"),
        (
            ToClient::Message(Message::Chat {
                from: PlayerId(7),
                name: "A".into(),
                channel: Channel::NEAR,
                text: "hi".into(),
            }),
            "85 | 07 | 01 41 | 00 | 02 6869",
        ),
        (
            ToClient::Message(Message::Data { name: "m".into(), value: Value::Int(1) }),
            "86 | 01 6D | 02 | 03 02",
        ),
        (
            ToClient::Panel(
                PanelKind::Menu,
                Panel::new("m".into(), "T".into(), vec![("a".into(), "".into())]),
            ),
            "87 | 02 | 01 6D | 01 54 | 01 | 01 61 00",
        ),
    ] {
        assert_eq!(written(|out| message.write(out)), framed(&hex(bytes)), "{message:?}");
        assert_eq!(ToClient::read(&hex(bytes)), Some(message));
    }
}

#[test]
fn entries_of_an_update() {
    let (id, pos) = (UnitId(200), Pos::new(5, 6));
    let mut full = Seen::bare(id, pos, West);
    (full.owner, full.name) = (Some(PlayerId(7)), Some("Ada".into()));
    (full.kind, full.colour, full.hp, full.max_hp) = (2, 0xFF, 30, 50);
    (full.size, full.solid, full.step_ms) = (4, false, 90);
    for (entry, bytes) in [
        (Entry::Turned(id, East), "01 | C801"),
        (Entry::Stepped(id, South), "62 | 0C"),
        (Entry::Moved(id, pos, North), "08 | C801 | 05 06"),
        (Entry::Unit(Seen::bare(id, pos, North)), "0C | C801 | 05 06 | 00"),
        (
            Entry::Unit(full),
            "0F | C801 | 05 06 | 7F | 07 | 03 416461 | 02 | FF01 | 1E 32 | 04 00 | 5A",
        ),
        (Entry::Gone(id), "10 | C801"),
        (Entry::Ack(9), "14 | 09"),
        (Entry::Tile(pos, Tile::new(3, true, 1)), "18 | 05 06 | 03 01 01"),
    ] {
        assert_eq!(written(|out| entry.write(out)), hex(bytes), "{entry:?}");
        assert_eq!(Entry::read(&mut &hex(bytes)[..]), Some(entry));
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

fn hello_with(change: impl FnOnce(&mut Hello)) -> ToHost<'static> {
    let mut hello = Hello::new(Version::Two, "");
    change(&mut hello);
    ToHost::Hello(hello.into())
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

#[test]
fn an_acknowledgement_of_moves_has_a_length_for_clients_that_skip_it() {
    assert_eq!(written(|out| Entry::MovesAck(300).write(out)), hex("94 | 02 | AC02"));
    assert_eq!(Entry::read(&mut &hex("94 | 03 | AC02 EE")[..]), Some(Entry::MovesAck(300)));
}
