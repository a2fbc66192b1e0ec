//! One host of a cluster, with the test as its directory. `.ci/cluster.py` has three, and a real one.

use mordant_client::{Client, Status};
use mordant_core::cluster::{Answer, Batch, FromDirectory, Goal, Prefix, ToDirectory};
use mordant_host::{Core, Door, Opening, Peer};
use mordant_protocol::{Arrival, ConnId, Deframer, Hello, RoomChoice, ToClient, Token, Version};
use mordant_sim::{Command, Input, Stage};
use mordant_store::SimDisk;

use crate::rig::{Rig, game, refusal};

/// A core whose commits are stored only when the test says so, and one client.
struct Member {
    core: Core,
    client: Client,
    peer: Peer,
    now_ms: u64,
}

impl Member {
    fn with_a_player() -> Self {
        let (config, _folder) = game(
            "fn on_action(player, key) { add_score(\"gold\", player, key); }",
            &["rooms.max=3"],
        );
        let mut opening = Opening::default();
        opening.plan = config.plan(None).unwrap();
        opening.plan.is_clustered = true;
        let mut core =
            Core::new(config.new_world(1).unwrap(), opening, config.limits, true, [1; 32]);
        let peer = Peer { door: core.open_door(Door::default()), conn: ConnId(1) };
        core.handle_directory(0, FromDirectory::Joined(Prefix::draw(0x12, true)));
        core.handle(0, peer, Arrival::Opened(None));
        let mut it = Self { core, client: Client::new(Version::Two, "Ada"), peer, now_ms: 0 };
        let lookup = it.tick(true).into_iter().find_map(|message| match message {
            ToDirectory::Lookup(lookup) if lookup.goal == Goal::Quick => Some(lookup.number),
            _ => None,
        });
        assert_eq!((it.client.status(), it.core.rooms().count()), (&Status::Joining, 1));
        it.core.handle_directory(0, FromDirectory::Answer(lookup.unwrap(), Answer::Here(None)));
        it.tick(true);
        assert!(it.client.view().room().unwrap().starts_with("FH"));
        it
    }

    fn tick(&mut self, stores: bool) -> Vec<ToDirectory> {
        let Self { core, client, peer, now_ms } = self;
        *now_ms += 50;
        let handle = |frame: &[u8]| core.handle(*now_ms, *peer, Arrival::Frame(frame));
        Deframer::default().feed(&client.poll_bytes(), handle).unwrap();
        core.tick(*now_ms);
        if let Some(commit) = stores.then(|| core.poll_commit()).flatten() {
            core.committed(commit.host_tick);
        }
        core.poll_output(|_, output| {
            if let mordant_host::Output::Send(bytes) = output {
                client.handle_bytes(bytes)
            }
        });
        core.poll_directory(*now_ms)
    }

    /// The sums that the next ticks post.
    fn posts(&mut self, stores: bool) -> Vec<i64> {
        let sum = |it: Batch| serde_json::json!(it)["postings"][0]["tally"]["sum"].as_i64();
        let sent = Vec::from_iter((0..5).flat_map(|_| self.tick(stores)));
        let posted = |it| if let ToDirectory::Batch(batch) = it { sum(batch) } else { None };
        sent.into_iter().filter_map(posted).collect()
    }

    fn confirm(&mut self, cleared: u64) {
        self.core.handle_directory(0, FromDirectory::Posted(vec![(cleared, 0)]));
    }
}

#[test]
fn a_score_is_posted_once_it_is_stored_and_outlasts_a_clear_that_came_before_it() {
    let mut host = Member::with_a_player();
    host.client.command(Command::Action(5));
    assert_eq!(host.posts(false), [0; 0]);
    assert_eq!(host.posts(true), [5]);
    host.confirm(0);
    assert!(!host.core.has_unposted_scores());

    // Another host clears the board, and this one scores before it has heard.
    let cleared = host.now_ms - 1;
    host.client.command(Command::Action(2));
    assert_eq!(host.posts(true), [7]);
    host.confirm(cleared);
    assert_eq!(host.posts(true), [2]);
    host.confirm(cleared);

    host.core.handle_directory(0, FromDirectory::Joined(Prefix::draw(0x12, true)));
    assert_eq!(host.posts(true), [2], "a directory that is empty gets it again");
}

#[test]
fn a_client_follows_eight_redirects_and_goes_back_if_that_host_is_away() {
    let redirect = |client: &mut Client| {
        let mut bytes = Vec::new();
        ToClient::Redirect { claim: Token([9; 16]), addresses: vec!["b:1"] }.write(&mut bytes);
        ToClient::Refused { code: mordant_protocol::RefusalCode::ELSEWHERE, text: "" }
            .write(&mut bytes);
        client.handle_bytes(&bytes);
        client.poll_redial(0)
    };
    let mut hello = Hello::new(Version::Two, "Ada");
    hello.room = RoomChoice::Private;
    let mut client = Client::greeting(hello.clone());
    assert!(redirect(&mut client));
    hello.claim = Some(Token([9; 16]));
    assert_eq!(client.poll_bytes(), Client::greeting(hello).poll_bytes());
    assert_eq!(client.redirect(), ["b:1"]);

    client.handle_closed();
    assert!(!client.poll_redial(0) && client.poll_redial(1_000) && client.redirect().is_empty());
    assert_eq!((0..20).take_while(|_| redirect(&mut client)).count(), 8);
    assert!(!client.is_reconnecting());
}

#[test]
fn a_host_that_drains_opens_no_room_and_closes_each_after_its_match() {
    let (config, _folder) = game("", &["rooms.max=9", "world.mode=match", "match.result_ms=200"]);
    let mut rig = Rig::on(&SimDisk::default(), &config);
    let [quick, slow, waiting] = ["new"; 3].map(|room| rig.enter("", room, None));
    let [first, second, lobby] = [quick, slow, waiting].map(|it| rig.room_of(it));
    assert!(
        [&first, &second].iter().all(|it| rig.host.core_mut().submit_to(it, Input::StartMatch))
    );
    rig.wait_ms(100);
    rig.host.core_mut().drain();
    for room in ["new", "any"] {
        let late = rig.enter("", room, None);
        assert!(refusal(&rig, late).contains("opens no more rooms"));
    }
    let friend = rig.enter("", &lobby, None);
    assert_eq!((rig.room_of(friend), rig.host.core().rooms_in_play()), (lobby, 2));

    rig.host.core_mut().submit_to(&first, Input::EndMatch);
    rig.wait_ms(100);
    assert_eq!(rig.client(quick).view().roster().stage, Stage::Ended);
    assert_eq!(rig.host.core().rooms_in_play(), 2, "its result still stands");
    rig.wait_ms(500);
    assert!(rig.host.core().room(&first).is_none() && rig.client(quick).is_reconnecting());
    assert_eq!(rig.host.core().rooms_in_play(), 1);
    assert_eq!(rig.client(slow).view().roster().stage, Stage::Running);
}
