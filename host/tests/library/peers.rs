//! Lockstep with no host, on a clock that jumps.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use mordant_client::{DropReason, Peer, PeerError, PeerOptions, Progress};
use mordant_host::{Recorder, Recording};
use mordant_protocol::Link;
use mordant_sim::game::{Ctx, Game, Phase};
use mordant_sim::{
    Command, Input, Join, Mode, Order, PlayerId, Pos, Random, Refusal, Script, Setup, Stage, Tick,
    UnitId, World,
};
use mordant_transport_mem::{Lagged, PairedLink, pair};
use mordant_transport_tcp::TcpLink;

const ADA: PlayerId = PlayerId(1);
const BO: PlayerId = PlayerId(2);
const FRAME_MS: u64 = 10;

fn small() -> Setup {
    let mut setup = Setup::default();
    (setup.settings.width, setup.settings.height) = (16, 16);
    setup
}

fn peer(setup: Setup, me: u64, count: u64, input_delay: u8) -> Peer {
    let mut options = PeerOptions::default();
    (options.input_delay, options.timeout_ms) = (input_delay, 2000);
    let players = (1..=count).rev().map(|it| Join::new(PlayerId(it)));
    Peer::new(World::new(setup).unwrap(), PlayerId(me), players, options).unwrap()
}

struct Seat {
    peer: Peer,
    links: Vec<Lagged<PairedLink>>,
    /// The inputs of each tick, and all else that it answered but for waits.
    ticks: Vec<Vec<Input>>,
    news: Vec<Progress>,
    is_frozen: bool,
}

struct Table {
    seats: Vec<Seat>,
    now_ms: u64,
}

impl Table {
    /// Each way takes 20 to 80 ms, and bytes are cut anywhere.
    fn new(peers: impl IntoIterator<Item = Peer>, seed: u64) -> Self {
        let seat =
            |peer| Seat { peer, links: vec![], ticks: vec![], news: vec![], is_frozen: false };
        let mut seats = Vec::from_iter(peers.into_iter().map(seat));
        for ends in (0..seats.len()).flat_map(|a| (0..a).map(move |b| [a, b])) {
            for (place, link) in ends.into_iter().zip(pair()) {
                let seed = seed * 100 + (ends[0] * 10 + place) as u64;
                seats[place].links.push(Lagged::new(link, 10..=40, seed));
            }
        }
        Self { seats, now_ms: 0 }
    }

    fn frame(&mut self) {
        self.now_ms += FRAME_MS;
        for seat in self.seats.iter_mut().filter(|it| !it.is_frozen) {
            seat.links.iter_mut().for_each(|it| it.advance(self.now_ms));
            match seat.peer.tick(self.now_ms, &mut seat.links) {
                Progress::Ticked => seat.ticks.push(seat.peer.inputs().to_vec()),
                Progress::Waiting(_) => {}
                other if seat.news.last() != Some(&other) => seat.news.push(other),
                _ => {}
            }
        }
    }

    /// Every peer has something to say in every frame.
    fn play_ms(&mut self, ms: u64) {
        for _ in 0..ms / FRAME_MS {
            let command = Command::Action(self.now_ms as u8);
            self.seats.iter_mut().for_each(|it| it.peer.command(&command).unwrap());
            self.frame();
        }
    }

    /// Gives how many ticks they have all run.
    #[track_caller]
    fn assert_in_step(&self) -> usize {
        let awake = Vec::from_iter(self.seats.iter().filter(|it| !it.is_frozen));
        let ticks = awake.iter().map(|it| it.ticks.len()).min().unwrap();
        for seat in &awake {
            assert!(seat.ticks[..ticks] == awake[0].ticks[..ticks]);
            assert!(!seat.news.iter().any(|it| matches!(it, Progress::Desync { .. })));
        }
        ticks
    }
}

fn commands_of(player: PlayerId, inputs: &[Input]) -> usize {
    inputs
        .iter()
        .filter(|it| matches!(it, Input::Command { player: by, .. } if *by == player))
        .count()
}

#[test]
fn peers_keep_the_tick_rate_run_each_command_after_its_delay_and_take_turns_to_go_first() {
    let mut table =
        Table::new([(1, 2), (2, 3), (3, 5)].map(|(me, it)| peer(small(), me, 3, it)), 1);
    table.play_ms(5000);
    assert!((98..=100).contains(&table.assert_in_step()));
    let ticks = &table.seats[0].ticks;
    assert_eq!(ticks[0], [1, 2, 3].map(|it| Input::join(PlayerId(it))));
    let first = |player| ticks.iter().position(|it| commands_of(PlayerId(player), it) > 0);
    assert_eq!([1, 2, 3].map(first), [2, 3, 5].map(Some));
    assert!(
        (1..=3).all(|id| ticks[10..13].iter().any(|it| commands_of(PlayerId(id), &it[..1]) == 1))
    );
}

#[test]
fn however_peers_drop_those_who_are_left_lose_them_in_the_same_tick() {
    for seed in 0..24 {
        let (mut table, mut random) =
            (Table::new((1..=4).map(|me| peer(small(), me, 4, 3)), seed), Random::new(seed));
        table.play_ms(400);
        // The last turns of each reach some of the others, and the second goes while they agree on the first.
        for place in [3, 2] {
            table.seats[place].links[random.below(2) as usize].set_delay(5000..=5000);
            table.play_ms(random.below(200));
            table.seats[place].is_frozen = true;
            if random.below(3) > 0 {
                table.seats[place].links.clear();
            }
        }
        table.play_ms(3500);
        let ticks = table.assert_in_step();
        let lost = table.seats[0].ticks[..ticks]
            .iter()
            .flatten()
            .filter(|it| matches!(it, Input::Lost(_)));
        assert_eq!(
            (lost.count(), table.seats[1].peer.world().present_count()),
            (2, 2),
            "seed {seed}"
        );
        assert!(table.seats[..2].iter().all(|it| it.news.len() == 2), "seed {seed}");
    }
}

#[test]
fn a_peer_says_whom_it_waits_for_and_drops_them_in_time_or_when_told() {
    let (mut ada, [link, _silent]) = (peer(small(), 1, 2, 0), pair());
    let links = &mut [link];
    assert_eq!(
        [0, 2000].map(|ms| ada.tick(ms, links)),
        [(); 2].map(|()| Progress::Waiting(vec![BO]))
    );
    assert_eq!(ada.tick(2001, links), Progress::Dropped(BO, DropReason::Silent));
    assert_eq!(
        [(); 2].map(|()| ada.tick(2001, links)),
        [Progress::Ticked, Progress::Waiting(vec![])]
    );

    let mut table = Table::new((1..=3).map(|me| peer(small(), me, 3, 3)), 1);
    table.play_ms(300);
    table.seats[0].peer.drop_player(BO);
    table.play_ms(1000);
    let bo = table.seats.remove(1);
    assert_eq!((bo.peer.world().present_count(), table.assert_in_step() > 20), (1, true));
    assert_eq!(table.seats[1].news, [Progress::Dropped(BO, DropReason::Reported(ADA))]);
}

#[test]
fn a_desync_names_its_first_tick_and_field_in_a_world_of_many_pieces() {
    let world = |is_faulty: bool| {
        let fill = |cx: &mut Ctx| {
            let noise = Vec::from_iter((0..30_000).map(|_| cx.random(u64::MAX)));
            cx.update_resource(|it| *it = noise)
        };
        let drift = move |cx: &mut Ctx| {
            let step = u16::from(is_faulty && cx.current_tick().0 >= 7);
            cx.update_resource(|it: &mut Pos| it.y += step)
        };
        let game = Game::new("drift", 1).resource::<Vec<u64>>("noise").resource::<Pos>("storm");
        let mut setup = small();
        setup.game = Some(game.hook("on_start", fill).system(Phase::Last, drift));
        setup
    };
    let mut table = Table::new((1..=3).map(|me| peer(world(me == 2), me, 3, 3)), 1);
    table.play_ms(2500);
    let found = table.seats.iter().map(|seat| match &seat.news[..] {
        [Progress::Desync { tick, with, difference: Some(it) }] => format!("{tick} {with} {it}"),
        other => panic!("{other:?}"),
    });
    let line = |with, values| format!("7 {with} the resource storm, field y: {values}");
    assert!(found.eq([line(2, "0 against 1"), line(1, "1 against 0"), line(2, "0 against 1")]));
}

#[test]
fn peers_that_start_differently_say_how() {
    let mut other = small();
    other.settings.step_ms += 1;
    let mut table = Table::new([peer(small(), 1, 2, 3), peer(other, 2, 2, 3)], 1);
    table.play_ms(1000);
    let [Progress::Desync { tick: Tick(0), difference: Some(it), .. }] = &table.seats[0].news[..]
    else {
        panic!("{:?}", table.seats[0].news)
    };
    assert!(it.to_string().contains("step_ms"), "{it}");

    let mut table = Table::new([peer(small(), 1, 2, 3), peer(small(), 2, 3, 3)], 1);
    table.play_ms(200);
    assert_eq!(table.seats[0].news, [Progress::Dropped(BO, DropReason::Mismatched)]);

    let new = |ids: [u64; 2]| {
        let players = ids.map(|it| Join::new(PlayerId(it)));
        Peer::new(World::new(small()).unwrap(), ADA, players, PeerOptions::default()).err()
    };
    assert_eq!([[1, 1], [2, 3]].map(new), [Some(PeerError::Players); 2]);
}

#[test]
fn no_change_to_a_peers_bytes_makes_another_panic_or_wait_for_ever() {
    let ([mut tap, link], mut bo, mut said) = (pair(), peer(small(), 2, 2, 3), Vec::<u8>::new());
    bo.command(&Command::order([UnitId(2)], Order::Move(Pos::new(1, 1)), false)).unwrap();
    bo.tick(0, &mut [link]);
    tap.read(&mut |bytes| said.extend(bytes));
    let mut garbled = 0;
    for (place, byte) in (0..said.len()).flat_map(|it| [0, 1, 3, 5, 0xFF].map(|byte| (it, byte))) {
        let ([mut tap, link], mut ada) = (pair(), peer(small(), 1, 2, 3));
        tap.write(&[&said[..place], &[byte], &said[place + 1..]].concat());
        let links = &mut [link];
        let answers = Vec::from_iter((0..8).map(|it| ada.tick(it * 1000, links)));
        garbled += usize::from(answers.contains(&Progress::Dropped(BO, DropReason::Garbled)));
        assert!(matches!(answers[7], Progress::Ticked | Progress::Desync { .. }), "{answers:?}");
    }
    assert!(garbled > said.len());
}

#[test]
fn peers_go_round_a_match_and_a_join_that_must_wait_is_not_lost() {
    let world = || {
        let mut setup = small();
        let settings = &mut setup.settings;
        (settings.mode, settings.result_ms, settings.min_players) = (Mode::Match, 200, 3);
        (settings.tick_ops, settings.hook_ops) = (30_000, 30_000);
        let script = "fn on_lobby_joined(p) { for n in 0..6000 { n + 1; } } fn on_action(p, key) { end_match([p]); }";
        setup.script = Some(Script::new(script).unwrap());
        setup
    };
    let (mut table, mut stages) =
        (Table::new((1..=3).map(|me| peer(world(), me, 3, 3)), 1), vec![]);
    for _ in 0..150 {
        let stage = table.seats[0].peer.world().stage();
        let command = if stage == Stage::Lobby { Command::Ready(true) } else { Command::Action(1) };
        table.seats.iter_mut().for_each(|it| it.peer.command(&command).unwrap());
        table.frame();
        stages.push(stage);
    }
    stages.dedup();
    assert_eq!(
        stages[..5],
        [Stage::Lobby, Stage::Running, Stage::Ended, Stage::Lobby, Stage::Running]
    );
    assert!(table.assert_in_step() > 20 && matches!(table.seats[0].ticks[1][0], Input::Join(_)));
}

#[test]
fn two_peers_on_sockets_order_the_largest_armies_and_one_records_it() {
    let (folder, listener) =
        (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let dialled = TcpLink::connect(listener.local_addr().unwrap()).unwrap();
    let mut links = [[dialled], [TcpLink::accept(&listener).unwrap()]];
    let mut peers = [1, 2].map(|me| peer(small(), me, 2, 3));
    let mut recorder = Recorder::create(&folder.path().join("w"), peers[0].world()).unwrap();
    let order = Command::order(
        (0..4096).map(|it| UnitId(2 + it * 200)),
        Order::Move(Pos::new(9, 9)),
        false,
    );
    let taken = (0..10).take_while(|_| peers[1].command(&order).is_ok()).count();
    assert_eq!((taken, peers[1].command(&order)), (5, Err(Refusal::Busy)));
    assert_eq!(
        peers[1].command(&Command::Answer(("x".repeat(70_000), None).into())),
        Err(Refusal::BadValue)
    );

    let (start, mut now_ms) = (Instant::now(), 0);
    while peers[0].world().current_tick() < Tick(120) {
        assert!(start.elapsed() < Duration::from_secs(60));
        let [a, b] = [0, 1].map(|it| peers[it].tick(now_ms, &mut links[it]));
        if a == Progress::Ticked {
            recorder.record(peers[0].inputs(), peers[0].world()).unwrap();
        }
        now_ms += if [a, b] == [(); 2].map(|()| Progress::Waiting(vec![])) { 50 } else { 0 };
    }
    recorder.close().unwrap();
    let world = Recording::open(&folder.path().join("w")).unwrap().world_at(Tick(120)).unwrap();
    assert_eq!(
        (world.hash(), world.first_unit(BO).unwrap().pos()),
        (peers[0].world().hash(), Pos::new(9, 9))
    );
}

#[test]
fn the_players_of_a_saved_world_all_return_however_dear_their_hook() {
    let mut setup = small();
    (setup.settings.tick_ops, setup.settings.hook_ops) = (30_000, 30_000);
    setup.script = Script::new("fn on_player_joined(p) { for n in 0..6000 { n + 1; } }").ok();
    let (mut world, ids) = (World::new(setup).unwrap(), [1, 2, 3].map(PlayerId));
    for id in ids {
        let mut join = Join::new(id);
        (join.name, join.tenure) = (format!("Sam {id}"), mordant_sim::Tenure::Lasting);
        [join.into(), Input::Leave(id)].into_iter().for_each(|it| _ = world.tick(&[it]));
    }
    assert_eq!((world.player_count(), world.present_count()), (3, 0));
    let peer = |me| Peer::new(world.clone(), me, ids.map(Join::new), PeerOptions::default());
    let mut table = Table::new(ids.map(|me| peer(me).unwrap()), 1);
    table.play_ms(600);
    assert!(matches!(table.seats[0].ticks[1][0], Input::Return(_)));
    assert_eq!(table.seats[0].peer.world().present_count(), 3);
}
