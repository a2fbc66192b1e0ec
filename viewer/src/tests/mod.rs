//! The whole viewer but for its window: input goes in, and tests look at the picture and the world.

mod art;
mod screen;

use std::time::Duration;

use minifb::Key;
use mordant_client::{Behaviour, Swarm};
use mordant_host::{Commit, Config, Door, Host, Moment, Opening, Origin, WorldFile};
use mordant_protocol::{Hello, Lockstep, Version};
use mordant_sim::{Command, Direction, Order, PlayerId, Pos, Script, Stage, Tick, Unit, UnitId};
use mordant_transport_mem::Dialer;

use crate::app::App;
use crate::art::Art;
use crate::gfx::canvas::{Area, Point};
use crate::gfx::palette::{HURT, PAPER, PLAYERS};
use crate::hud::Action;
use crate::input::Stroke::{Down, Typed, Up};
use crate::input::{Input, Mouse, Stroke};
use crate::report::Mood;
use crate::source::{Connection, Keyring, Replay, Source};

struct Bench {
    host: Host,
    dialer: Dialer,
    app: App,
    window: Point,
    now_ms: u64,
    folder: tempfile::TempDir,
}

fn connect(dialer: &Dialer, hello: Hello, keyring: Keyring) -> App {
    let dialer = dialer.clone();
    let connection =
        Connection::open(Box::new(move |_| Ok(Box::new(dialer.connect()))), hello, keyring);
    App::new(Source::Live(connection), "here".into(), Art::default())
}

impl Bench {
    fn new(script: &str, settings: &str) -> Self {
        let settings = format!("world.width=40 world.height=30 {settings}");
        let mut config =
            Config::load(None, &Vec::from_iter(settings.split_whitespace().map(String::from)))
                .unwrap();
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("s"), script).unwrap();
        config.set("game.script", folder.path().join("s").to_str().unwrap()).unwrap();
        let (world, mut opening) = (config.new_world(1).unwrap(), Opening::default());
        opening.plan = config.plan(None).unwrap();
        let file = WorldFile::create(
            &folder.path().join("w"),
            Commit::snapshot_of(&world),
            Origin::Soak,
            false,
        );
        let mut host = Host::new(world, opening, config.limits, file.ok());
        let (transport, dialer) = mordant_transport_mem::listen(config.limits.send_queue_bytes);
        host.plug(transport, Door::default());
        let art = mordant_runtime::art::Art::load(&config);
        host.core_mut().set_art(art.manifest, art.files);
        let app = connect(
            &dialer,
            Hello::new(Version::Two, "Ada"),
            Keyring::open(folder.path(), "here", "Ada").unwrap(),
        );
        let mut bench = Self { host, dialer, app, window: (1280, 720), now_ms: 0, folder };
        bench.until(|it| it.app.report.player.is_some());
        bench
    }

    /// A frame, a tick, and a frame that shows it.
    fn frame(&mut self, strokes: Vec<Stroke>, mouse: Mouse) {
        self.now_ms += 50;
        let Self { window, now_ms, .. } = *self;
        self.app.frame(Input { strokes, mouse, window, now_ms });
        self.host.tick(now_ms).unwrap();
        self.host.settle().unwrap();
        self.app.frame(Input {
            mouse: Mouse { wheel: 0, ..mouse },
            window,
            now_ms,
            ..Input::default()
        });
    }

    /// The connection's thread takes real time to dial.
    #[track_caller]
    fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let is_done = (0..5000).any(|_| {
            std::thread::sleep(Duration::from_millis(1));
            self.frame(Vec::new(), Mouse::default());
            done(self)
        });
        assert!(is_done, "{} {:?}", self.app.report.state, self.app.report.trouble);
    }

    fn keys(&mut self, strokes: impl IntoIterator<Item = Stroke>) {
        self.frame(strokes.into_iter().collect(), Mouse::default());
    }

    fn tap(&mut self, key: Key) {
        self.keys([Down(key), Up(key)]);
    }

    fn drag(&mut self, from: Point, to: Point) {
        for (at, left) in [(from, true), (to, true), (to, false)] {
            self.frame(Vec::new(), Mouse { at, left, ..Mouse::default() });
        }
    }

    fn right_click(&mut self, x: u16, y: u16) {
        let at = self.middle(x, y);
        [true, false]
            .into_iter()
            .for_each(|right| self.frame(Vec::new(), Mouse { at, right, ..Mouse::default() }));
    }

    #[track_caller]
    fn widget(&self, wanted: impl Fn(&Action) -> bool) -> Area {
        self.app.targets.iter().find(|(_, action)| wanted(action)).unwrap().0
    }

    fn click(&mut self, wanted: impl Fn(&Action) -> bool) {
        let Area { x, y, .. } = self.widget(wanted);
        self.drag((x + 2, y + 2), (x + 2, y + 2));
    }

    fn tile(&self, x: u16, y: u16) -> Area {
        self.app.camera.square((x.into(), y.into()), 1)
    }

    fn middle(&self, x: u16, y: u16) -> Point {
        let area = self.tile(x, y);
        (area.x + area.width / 2, area.y + area.height / 2)
    }

    fn pixels(&self, area: Area) -> Vec<u32> {
        let row = |y: i32| {
            &self.app.canvas.pixels()[(y * self.window.0 + area.x) as usize..]
                [..area.width as usize]
        };
        (area.y..area.bottom()).flat_map(row).copied().collect()
    }

    fn shows(&self, x: u16, y: u16, colour: u32) -> bool {
        self.pixels(self.tile(x, y)).contains(&colour)
    }

    fn brightness(&self, x: u16, y: u16) -> u32 {
        self.pixels(self.tile(x, y)).iter().map(|pixel| pixel >> 8 & 0xFF).sum()
    }

    fn unit(&self, id: u64) -> Unit {
        self.host.world().unit(UnitId(id)).unwrap()
    }
}

#[test]
fn the_picture_has_the_player_in_the_middle_north_at_the_top_and_dims_what_is_out_of_sight() {
    let bench = Bench::new("fn on_start() { spawn_unit(5, 7, #{ colour: 0x123456 }); }", "");
    assert_eq!(bench.middle(5, 5), (640, 360));
    assert!(
        bench.shows(5, 5, PLAYERS[0]) && bench.shows(5, 7, 0x123456) && bench.tile(5, 7).y < 360
    );
    assert!(bench.brightness(11, 5) < bench.brightness(10, 5) * 2 / 3);
    assert!(bench.pixels(Area::new((300, 350), (60, 20))).contains(&0x1E3759), "past the edge");
}

#[test]
fn keys_walk_turn_chat_and_choose_and_a_step_glides() {
    let script = r#"
        fn on_action(player, key) { let rows = []; rows.pad(12, "x"); show_menu(player, "m", "M", rows); }
        fn on_menu(player, menu, choice) { set_kind(1, choice); }
        fn on_chat(player, channel, text) { set_colour(1, text.len() * 16 + channel); }"#;
    let mut bench = Bench::new(script, "");
    bench.tap(Key::A);
    bench.keys([]);
    assert!(
        bench.unit(1).x == 4 && (5.2..5.4).contains(&bench.app.camera.centre.0),
        "{:?}",
        bench.app.camera.centre
    );
    bench.keys([Down(Key::LeftShift), Down(Key::Up), Up(Key::Up), Up(Key::LeftShift)]);
    bench.keys([
        Typed('t'),
        Down(Key::W),
        Typed('w'),
        Typed('x'),
        Down(Key::Backspace),
        Down(Key::Enter),
    ]);
    assert_eq!(
        (bench.unit(1).pos(), bench.unit(1).facing, bench.unit(1).colour),
        (Pos::new(4, 5), Direction::North, 17)
    );
    [Key::Key1, Key::Key0, Key::Key2].into_iter().for_each(|key| bench.tap(key));
    assert_eq!(bench.unit(1).kind, 10);
    bench.tap(Key::Key1);
    bench.click(|it| matches!(it, Action::Send(Command::Choose(_, Some(3)))));
    assert_eq!(bench.unit(1).kind, 3);
}

#[test]
fn a_hit_flashes_and_shows_its_number() {
    let mut bench = Bench::new("fn on_action(player, key) { damage(1, 80); }", "");
    assert!(!bench.shows(5, 5, HURT));
    bench.tap(Key::Key1);
    assert!(bench.shows(5, 5, HURT) && !bench.shows(5, 5, PLAYERS[0]));
    bench.until(|it| it.shows(5, 5, PLAYERS[0]));
}

#[test]
fn a_lobby_is_set_by_clicks_and_an_army_is_boxed_and_ordered_at_any_size_and_zoom() {
    let script =
        "fn on_start() { spawn_unit(14, 8); } fn on_action(player, key) { end_match(player); }";
    let mut bench = Bench::new(
        script,
        "world.mode=match match.min_players=1 unit.per_player=2 unit.step_ms=9999",
    );
    bench.click(|it| {
        *it == Action::Send(Command::Set(("unit.per_player".into(), "4".into()).into()))
    });
    bench.click(|it| *it == Action::Press(Key::R));
    assert_eq!((bench.host.world().stage(), bench.host.world().units().len()), (Stage::Running, 5));

    bench.window = (901, 555);
    bench.frame(Vec::new(), Mouse { at: (500, 200), wheel: -1, ..Mouse::default() });
    bench.drag(bench.middle(7, 4), bench.middle(15, 10));
    assert_eq!((bench.app.camera.tile_px, bench.app.selection.len()), (16, 4));
    assert!(bench.shows(bench.unit(1).x, bench.unit(1).y, PAPER));
    bench.right_click(20, 3);
    bench.keys([Down(Key::LeftShift)]);
    bench.right_click(14, 8);
    bench.keys([Down(Key::LeftCtrl)]);
    bench.right_click(0, 1);
    let orders =
        [Order::Move(Pos::new(20, 3)), Order::Attack(UnitId(5)), Order::AttackMove(Pos::new(0, 1))];
    assert_eq!(bench.host.world().orders(UnitId(4)), orders);
    bench.tap(Key::X);
    assert_eq!(bench.host.world().orders(UnitId(4)), []);

    let minimap = bench.widget(|it| *it == Action::Minimap);
    bench.drag((minimap.x, minimap.y), (minimap.x + minimap.width * 3 / 4, minimap.y));
    assert_eq!((bench.app.camera.centre.0 as u16, bench.app.camera.centre.1 as u16), (30, 29));
    let banner = Area::new((0, 111), (901, 60));
    assert!(!bench.pixels(banner).contains(&PLAYERS[3]));
    bench.tap(Key::Key1);
    assert!(bench.pixels(banner).contains(&PLAYERS[3]), "the result");
}

#[test]
fn a_leader_has_the_games_own_choices_and_can_lock_kick_and_pass_the_lead() {
    let script = r#"
        fn on_lobby() { allow_settings(["attack.damage"]); set_lobby_options(#{ pace: ["slow", "fast"] }); }
        fn on_lobby_joined(player) { show_scores("Wins", [["Ada", 1]]); show_menu(player, "m", "Side", ["a"]); }
        fn on_menu(player, menu, choice) { set_team(player, 7); }"#;
    let mut bench = Bench::new(script, "world.mode=match match.max_players=12");
    let mut bots = Swarm::new(Version::Two, Behaviour::Walk, 0, 1);
    (0..11).for_each(|_| bots.add(bench.dialer.connect()));
    bench.until(|it| it.app.report.roster.members.len() == 12);
    let mut send = |command: Command| bench.click(|it| *it == Action::Send(command.clone()));
    let set = |key: &str, value: &str| Command::Set((key.into(), value.into()).into());
    send(Command::Choose("m".into(), Some(0)));
    [set("attack.damage", "15"), set("option.pace", "fast"), Command::Lock(true)]
        .into_iter()
        .for_each(send);
    let is_a_setting = |it: &&(Area, Action)| matches!(it.1, Action::Send(Command::Set(_)));
    assert_eq!(bench.app.targets.iter().filter(is_a_setting).count(), 3);
    bench.click(|it| *it == Action::Press(Key::Tab));
    bench.click(|it| *it == Action::Send(Command::Kick(PlayerId(12))));
    bench.click(|it| *it == Action::Send(Command::Lead(PlayerId(11))));
    let roster = &bench.app.report.roster;
    assert_eq!((roster.leader, roster.members.len()), (Some(PlayerId(11)), 11));
    assert!(roster.is_locked && &*roster.options[0].value == "fast" && roster.members[0].team == 7);
    assert!(
        !bench.app.targets.iter().any(|it| matches!(it.1, Action::Send(_))),
        "she leads no more"
    );
}

#[test]
fn walls_cast_shade_and_a_building_stays_until_its_place_is_seen_empty() {
    let script = "
        fn on_start() {
            set_blocked(7, 5, true); set_blocked(3, 5, true); set_tile_kind(3, 5, 3); set_opaque(3, 5, false);
            set_world_data(\"it\", spawn_unit(5, 8, #{ fixed: true, kind: 7, colour: 0xFF0000 }));
        }
        fn on_action(player, key) {
            if key == 3 { remove_unit(world_data(\"it\")); } else { teleport(unit_of(player), key * 10 - 5, 5); }
        }";
    let mut bench = Bench::new(script, "world.sight=line");
    let is_lit = |it: &Bench, x, y| it.brightness(x, y) > it.brightness(6, 4) * 3 / 4;
    assert!(!is_lit(&bench, 9, 5) && is_lit(&bench, 9, 7) && is_lit(&bench, 1, 5));
    let is_there =
        |it: &Bench| it.pixels(it.tile(5, 8)).iter().any(|it| it >> 16 > 2 * (it >> 8 & 0xFF));
    for (key, stays) in [(Key::Key2, true), (Key::Key3, true), (Key::Key1, false)] {
        bench.tap(key);
        assert_eq!((is_there(&bench), bench.shows(5, 8, 0xFF0000)), (stays, false), "{key:?}");
    }
}

#[test]
fn another_room_is_drawn_afresh_and_named() {
    let script = r#"
        fn on_start() { if room_name() == "town" { spawn_unit(8, 8, #{ fixed: true, colour: 0xFF0000 }); } }
        fn on_action(player, key) { transfer(player, "cave"); }"#;
    let zones =
        "zones.town.world.view_range=5 zones.cave.world.width=90 zones.cave.world.view_range=2";
    let mut bench = Bench::new(script, zones);
    assert!(bench.app.title().contains("room town") && bench.shows(8, 8, 0xFF0000));
    let minimap = bench.widget(|it| *it == Action::Minimap);
    bench.tap(Key::Key1);
    bench.until(|it| it.app.title().contains("room cave"));
    assert_eq!((bench.middle(5, 5), bench.app.camera.tile_px), ((640, 360), 64));
    assert!(bench.shows(5, 5, PLAYERS[0]));
    assert!(
        bench.pixels(bench.tile(8, 8)).iter().all(|it| it >> 16 < 0x50),
        "nothing is remembered"
    );
    assert!(bench.widget(|it| *it == Action::Minimap).height < minimap.height / 2);
}

#[test]
fn a_name_comes_back_by_its_stored_token_and_without_one_is_refused_with_the_reason() {
    let mut bench = Bench::new("", "replicas.allow=anyone");
    let keyring = |bench: &Bench| Keyring::open(bench.folder.path(), "here", "ADA").unwrap();
    bench.until(|it| !keyring(it).tokens().is_empty());
    let mut stale_first = keyring(&bench);
    stale_first.remember(mordant_protocol::Token([1; 16])).unwrap();
    let hello = Hello::new(Version::Two, "ADA");
    bench.app = connect(&bench.dialer, hello.clone(), stale_first);
    bench.until(|it| it.app.report.player == Some(PlayerId(1)));

    bench.app = connect(&bench.dialer, hello.clone(), Keyring::default());
    bench.until(|it| it.app.report.mood == Mood::Over);
    assert!(bench.app.report.trouble.as_ref().unwrap().contains("belongs to another player"));
    assert!(bench.pixels(Area::new((0, 144), (1280, 60))).contains(&HURT));

    let mut hello = hello;
    hello.lockstep = Some(Lockstep::new("", false));
    bench.app = connect(&bench.dialer, hello, Keyring::default());
    bench.until(|it| it.app.report.state == "Replica in step");
    assert!(bench.brightness(39, 29) > 0x40 * 16 * 16, "it sees the far corner");
}

#[test]
fn a_replay_is_dragged_stepped_and_looked_into() {
    let script = r#"fn on_tick(tick) { teleport(1, tick % 40, 9); set_unit_data(1, "n", tick); }"#;
    let mut bench = Bench::new("", "");
    bench.host.submit(mordant_sim::Input::Reload(Script::new(script).unwrap()));
    bench.until(|it| it.host.world().current_tick() >= Tick(400));
    let replay = Replay::open(&bench.folder.path().join("w"), None, Some(Moment::Start)).unwrap();
    let last = replay.span().1.0;
    bench.app = App::new(Source::Replay(replay.into()), "w".into(), Art::default());
    bench.keys([]);
    let track = bench.widget(|it| *it == Action::Timeline);
    assert!(bench.pixels(track).contains(&PLAYERS[0]), "the reload's mark");

    bench.drag((track.x, track.y), (track.x + track.width + 50, track.y));
    bench.keys([Typed(','), Typed(','), Typed(','), Typed('.')]);
    bench.until(|it| it.app.report.state.starts_with(&format!("Tick {} of", last - 2)));
    let x = ((last - 2) % 40) as u16;
    bench.until(|it| it.shows(x, 9, PLAYERS[0]));
    bench.drag(bench.middle(x, 9), bench.middle(x, 9));
    let (_, rows) = bench.app.report.inspected.clone().unwrap();
    assert!(rows.contains(&("unit.n".into(), (last - 2).to_string())), "{rows:?}");

    bench.keys([Down(Key::Home), Typed(']'), Down(Key::Space)]);
    bench.keys([]);
    assert_eq!(bench.app.report.timeline.as_ref().unwrap().tick, Tick(4));
}
