//! What an engine draws from: a client's events, its clock and its units' places.

use std::collections::BTreeMap;

use mordant_client::{Behaviour, Client, Event, Pilot, Seen};
use mordant_protocol::{Hello, Lockstep, Version};
use mordant_sim::Direction::*;
use mordant_sim::{Command, PanelKind, Pos, Refusal, Tick, Tile, UnitId};
use mordant_transport_mem::Lagged;

use crate::rig::*;

fn events(client: &mut Client) -> Vec<Event> {
    std::iter::from_fn(|| client.poll_event()).collect()
}

fn replica(plays: bool) -> Hello {
    let mut hello = Hello::new(Version::Two, "");
    hello.lockstep = Some(Lockstep::new("", plays));
    hello
}

/// A world that is made from events alone.
#[derive(Default)]
struct Engine {
    units: BTreeMap<UnitId, Seen>,
    tiles: BTreeMap<Pos, Option<Tile>>,
    status: Option<mordant_sim::Panel>,
    /// Hits, deaths and departures from sight.
    counts: [usize; 3],
}

impl Engine {
    fn follow(&mut self, client: &mut Client) {
        for event in events(client) {
            match event {
                Event::Reset => *self = Self { counts: self.counts, ..Self::default() },
                Event::Entered(unit) => assert_eq!(self.units.insert(unit.id, unit), None),
                Event::Moved { unit, from, to, .. } => {
                    let pos = &mut self.units.get_mut(&unit).unwrap().pos;
                    assert_eq!(std::mem::replace(pos, to), from);
                }
                Event::Turned(unit, facing) => self.units.get_mut(&unit).unwrap().facing = facing,
                Event::Changed { mut after, .. } => {
                    let unit = self.units.get_mut(&after.id).unwrap();
                    (after.pos, after.facing) = (unit.pos, unit.facing);
                    *unit = *after;
                }
                Event::Hit { unit, by, .. } => {
                    assert!(by.iter().chain([&unit]).all(|it| self.units.contains_key(it)));
                    self.counts[0] += 1;
                }
                Event::Left { unit, died } => {
                    self.units.remove(&unit.id).unwrap();
                    self.counts[if died { 1 } else { 2 }] += 1;
                }
                Event::Chunk(at) => {
                    self.tiles.extend(at.area().tiles().map(|it| (it, client.view().tile(it))))
                }
                Event::Tile(pos, tile) => _ = self.tiles.insert(pos, Some(tile)),
                Event::Panel(PanelKind::Status) => {
                    self.status = client.view().panel(PanelKind::Status).cloned()
                }
                _ => {}
            }
        }
        let (view, me) = (client.view(), client.me());
        let shown = view.units().map(|it| me.as_ref().filter(|me| me.id == it.id).unwrap_or(it));
        assert_eq!(Vec::from_iter(self.units.values()), Vec::from_iter(shown));
        let mut tiles = view.settings().bounds().tiles();
        assert!(tiles.all(|it| self.tiles.get(&it).copied().flatten() == view.tile(it)));
        assert_eq!(self.status.as_ref(), view.panel(PanelKind::Status));
    }
}

#[test]
fn events_alone_give_the_view_through_fights_rooms_and_reconnections() {
    let script = r#"
        fn on_tick(tick) { if tick % 4 == 0 { spawn_unit(random(14), random(14), #{ hp: 10 }); } }
        fn on_interact(unit, x, y) { set_tile_dye(x, y, 1 + random(99)); show_status(owner_of(unit), [["x", x]]); }
        fn on_death(unit, by) { if owner_of(unit) != () { set_hp(unit, 30); teleport(unit, random(14), random(14)); } }
        fn on_action(player, key) { transfer(player, if room_name() == "a" { "b" } else { "a" }); }"#;
    let settings = "world.width=14 world.height=14 unit.step_ms=50 attack.wait_ms=50 replicas.allow=anyone \
        zones.a.world.view_range=3 zones.b.world.view_range=2";
    let (config, _folder) = game(script, &Vec::from_iter(settings.split_whitespace()));
    let mut rig = Rig::around(config.new_world(1).unwrap(), &config, None);
    (0..5).for_each(|_| _ = rig.add(Version::Two, ""));
    rig.add_with(replica(true));
    let mut players =
        Vec::from_iter((0..6).map(|it| (Engine::default(), Pilot::new(Behaviour::Play, 0, it))));
    for tick in 0..400 {
        rig.tick();
        if tick == 200 {
            rig.unplug(0);
        }
        for (guest, (engine, pilot)) in rig.guests.iter_mut().zip(&mut players) {
            if guest.client.poll_redial(rig.now_ms) {
                guest.link = rig.dialer.connect();
            }
            engine.follow(&mut guest.client);
            pilot.act(&mut guest.client, rig.now_ms);
            engine.follow(&mut guest.client);
        }
    }
    assert!(rig.client(0).me().is_some() && rig.host.counts().script_errors == 0);
    for (engine, _) in &players[..5] {
        assert!(engine.counts.iter().all(|it| *it > 0), "{:?}", engine.counts);
    }
}

/// The hits and departures that a guest has been told of.
fn combat(rig: &mut Rig, guest: usize) -> Vec<String> {
    let words = |event| match event {
        Event::Hit { unit, by: Some(by), amount } => Some(format!("{by} hit {unit} for {amount}")),
        Event::Hit { unit, by: None, amount } => Some(format!("{unit} lost {amount}")),
        Event::Left { unit, died } => {
            Some(format!("{} {}", unit.id, ["left", "died"][usize::from(died)]))
        }
        _ => None,
    };
    events(rig.client(guest)).into_iter().filter_map(words).collect()
}

#[test]
fn a_hit_names_only_units_that_are_seen_and_a_death_is_told_from_a_departure() {
    let script = "
        fn on_start() { spawn_unit(7, 5); spawn_unit(40, 40); set_hidden(spawn_unit(5, 7), true); spawn_unit(3, 3); }
        fn on_action(player, key) {
            switch key {
                1 => damage(1, 5, 5), 2 => damage(1, 6, 2), 3 => damage(1, 7, 3),
                4 => { damage(2, 8, 5); damage(3, 500, 5); },
                5 => { damage(1, 9); set_hp(1, hp_of(1) + 9); },
                6 => teleport(4, 50, 50), 7 => damage(5, 300, 1),
            };
        }";
    let mut rig = Rig::scripted(script, &["replicas.allow=anyone"]);
    rig.tick();
    let [ada, watcher] = [rig.join(Version::Two), rig.add_with(replica(false))];
    rig.wait_ms(200);
    let told: [&[&str]; 7] = [
        &["5 hit 1 for 5"],
        &["1 lost 6"],
        &["1 lost 7"],
        &[],
        &["1 lost 9"],
        &["4 left"],
        &["1 hit 5 for 300", "1 left", "5 died"],
    ];
    for (key, told) in (1..).zip(told) {
        rig.client(ada).command(Command::Action(key));
        rig.tick();
        assert_eq!(combat(&mut rig, ada), told, "key {key}");
    }
    let all = combat(&mut rig, watcher);
    assert_eq!(
        all[1..6],
        ["2 hit 1 for 6", "3 hit 1 for 7", "5 hit 2 for 8", "5 hit 3 for 500", "3 died"]
    );
}

#[test]
fn a_refusal_names_its_command_and_its_reason_for_a_replica_too() {
    for hello in [Hello::new(Version::Two, ""), replica(true)] {
        let script =
            "fn on_start() { set_blocked(5, 4, true); } fn on_action(player, key) { throw 1; }";
        let mut rig = Rig::scripted(script, &["replicas.allow=anyone"]);
        let guest = rig.add_with(hello);
        rig.wait_ms(200);
        let wanted = [
            (Command::Press("none".into()), Refusal::NoHook),
            (Command::Step(South), Refusal::Blocked),
            (Command::Step(East), Refusal::WrongFacing),
            (Command::Action(1), Refusal::HookFailed),
        ];
        wanted.iter().for_each(|it| assert!(rig.client(guest).command(it.0.clone())));
        rig.client(guest).command(Command::Turn(West));
        rig.wait_ms(100);
        let mut told = events(rig.client(guest));
        told.retain(|it| matches!(it, Event::Refused(..)));
        assert_eq!(told, wanted.map(|(command, why)| Event::Refused(command, why)));
    }
}

#[test]
fn a_replica_reports_each_tick_of_one_receive() {
    let mut rig = Rig::scripted("fn on_tick(tick) { print(tick); }", &["replicas.allow=anyone"]);
    let (mut client, mut link) = rig.visit(Client::greeting(replica(false)), None);
    rig.wait_ms(100);
    client.receive(&mut link);
    let first = client.view().tick().0 + 1;
    events(&mut client);
    rig.wait_ms(10 * TICK_MS);
    client.receive(&mut link);
    let printed =
        |tick: u64| mordant_sim::Event::Printed { text: tick.to_string().into(), undone: false };
    let ticks = (first..first + 10).map(|tick| Event::Ticked(Tick(tick), vec![printed(tick)]));
    assert_eq!(events(&mut client), Vec::from_iter(ticks));
}

#[test]
fn events_that_go_unread_are_dropped_and_the_view_is_given_anew() {
    let script =
        "fn on_tick(tick) { for x in 0..10 { for y in 0..10 { set_tile_dye(x, y, tick); } } }";
    let mut rig = Rig::scripted(script, &["world.width=16", "world.height=16"]);
    let guest = rig.join(Version::Two);
    rig.wait_ms(50 * TICK_MS);
    let (me, told) = (rig.client(guest).me().unwrap(), events(rig.client(guest)));
    assert!(
        matches!(&told[..], [Event::Reset, Event::Chunk(_), Event::Entered(it), Event::Roster] if *it == me)
    );
    rig.wait_ms(50 * TICK_MS);
    assert_eq!(events(rig.client(guest)).len(), 5000, "one who has polled is given more room");
}

#[test]
fn over_a_slow_line_the_hosts_time_is_known_and_units_glide_without_a_jump() {
    let mut rig = Rig::new(&["unit.step_ms=200", "world.view_range=40"]);
    let walker = rig.join(Version::Two);
    let (mut client, mut link) =
        (Client::new(Version::Two, ""), Lagged::new(rig.dialer.connect(), 90..=110, 1));
    let (start_ms, mut last) = (rig.now_ms, None::<(f64, [f32; 2], [f32; 2])>);
    for now_ms in start_ms..start_ms + 9000 {
        link.advance(now_ms);
        client.set_time(now_ms);
        client.receive(&mut link);
        if now_ms > start_ms + 6000 {
            rig.client(walker).walk(East, now_ms);
        }
        // Once the other is seen to be out of its way, or it would have two steps to make up.
        if now_ms > start_ms + 6400 {
            client.walk(North, now_ms);
        }
        client.send(&mut link);
        link.advance(now_ms);
        if now_ms == rig.now_ms {
            rig.tick();
        }
        if now_ms > start_ms + 5000 {
            let (tick, [other, own]) = (
                client.host_tick().unwrap(),
                [1, 2].map(|id| client.view().place(UnitId(id)).unwrap()),
            );
            // Tick 1 ran at time 0.
            assert!((tick - 1.0 - now_ms as f64 / 50.0).abs() < 0.7, "{tick} at {now_ms}");
            let before = last.replace((tick, other, own)).unwrap_or((tick, other, own));
            let is_smooth = |now: f32, before: f32| (0.0..0.008).contains(&(now - before));
            assert!(
                tick >= before.0
                    && is_smooth(other[0], before.1[0])
                    && is_smooth(own[1], before.2[1]),
                "from {before:?} to {last:?} at {now_ms}"
            );
        }
    }
    let (_, other, own) = last.unwrap();
    assert!((18.5..19.5).contains(&other[0]), "{other:?}");
    assert!(
        (f32::from(client.me().unwrap().pos.y) - own[1]).abs() < 0.1 && own[1] > 16.0,
        "{own:?}"
    );
    assert!((180..=270).contains(&client.round_trip_ms().unwrap()));
}
