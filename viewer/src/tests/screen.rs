//! What a script puts on the screen, and small windows.

use super::*;

impl Bench {
    fn data(&self, key: &str) -> String {
        let found = self.host.world().player_data(PlayerId(1)).find(|it| it.0 == key);
        found.map(|it| serde_json::json!(it.1).to_string()).unwrap_or_default()
    }

    fn has(&self, colour: u32) -> bool {
        self.app.canvas.pixels().contains(&colour)
    }
}

#[test]
fn buttons_clicks_and_a_prompt_reach_the_script() {
    let script = r#"
        fn on_start() {
            show_all("ask", #{ type: "button", label: "Ask", key: "t" });
            show_all("bomb", #{ type: "button", label: "Bomb", key: "space" });
        }
        fn on_button(p, name) {
            set_player_data(p, name, (player_data(p, name) ?? 0) + 1);
            if name == "ask" { show(p, "pet", #{ type: "prompt", text: "Name?", value: "R", most: 3 }); }
        }
        fn on_miss(unit) { set_player_data(1, "attacked", true); }
        fn on_answer(p, name, text) { set_player_data(p, name, [text]); }
        fn on_click(p, x, y, unit) { set_player_data(p, "click", [x, y, unit]); }"#;
    let mut bench = Bench::new(script, "");
    bench.tap(Key::Space);
    bench.click(|it| *it == Action::Send(Command::Press("bomb".into())));
    assert_eq!(["bomb", "attacked", "click"].map(|it| bench.data(it)), ["2", "", ""]);
    for (x, told) in [(5, "[5,5,1]"), (7, "[7,5,null]")] {
        bench.drag(bench.middle(x, 5), bench.middle(x, 5));
        assert_eq!(bench.data("click"), told);
    }
    for (end, told) in [(Key::Enter, r#"["Rex"]"#), (Key::Escape, "[null]")] {
        bench.keys([Down(Key::T), Typed('t'), Up(Key::T)]);
        // The second is an arrow, on macOS.
        bench.keys(['e', '\u{F702}', 'x', 'y'].map(Typed));
        bench.tap(end);
        assert_eq!(bench.data("pet"), told);
    }
}

#[test]
fn elements_and_cues_are_drawn_and_a_fixed_camera_stays() {
    let script = r#"
        fn on_player_joined(p) {
            spawn_unit(5, 5, #{ solid: false, kind: 99, colour: 0x000107 });
            show(p, "a", #{ type: "banner", text: "Hi", colour: 0x000101 });
            show(p, "b", #{ type: "countdown", ms: 7000 });
            show(p, "c", #{ type: "highlight", tiles: [[3, 4]], colour: 0x000103 });
            show(p, "d", #{ type: "label", text: "Inn", x: 7, y: 3, colour: 0x000104 });
            show_scores("Best", [["Ada", 1], #{ label: "Bo", colour: 0x000105 }]);
        }
        fn on_action(p, key) {
            cue(p, #{ x: 6, y: 2, float: "+1", colour: 0x000106, ms: 300 });
            show(p, "e", #{ type: "camera", x: 0, y: 0, width: 20, height: 10 });
            show(p, "f", #{ type: "order", above: [99] });
        }"#;
    let mut bench = Bench::new(script, "");
    assert!([0x101, 0x104, 0x105].iter().all(|it| bench.has(*it)) && bench.shows(3, 4, 0x103));
    assert!(bench.pixels(Area::new((1100, 0), (180, 100))).contains(&PLAYERS[0]), "Ada's colour");
    let is_late = |it: &Bench| it.pixels(Area::new((600, 0), (80, 50))).contains(&HURT);
    assert!(!is_late(&bench) && bench.shows(5, 5, PLAYERS[0]));
    bench.tap(Key::Key1);
    assert!(bench.has(0x106) && !bench.shows(5, 5, PLAYERS[0]));
    bench.tap(Key::Right);
    bench.until(is_late);
    assert_eq!((bench.has(0x106), bench.tile(0, 0).x, bench.tile(19, 0).right()), (false, 0, 1280));
}

#[test]
fn a_lobby_and_a_long_dialogue_fit_a_small_window() {
    let script = r#"
        fn on_lobby_joined(p) {
            let text = "";
            text.pad(600, "Long ago, ");
            show_menu(p, "m", "Elder", [text.sub_string(0, 200), #{ label: "No", disabled: true }], #{ text: text });
            add_computer("Hal");
        }"#;
    let mut bench = Bench::new(script, "world.mode=match");
    bench.window = (640, 480);
    bench.keys([]);
    let row = bench.widget(|it| matches!(it, Action::Send(Command::Choose(_, Some(0)))));
    assert!(row.y > 200 && row.height > 60, "both have wrapped: {row:?}");
    for (area, action) in &bench.app.targets {
        assert!(area.x >= 0 && area.right() <= 640 && area.bottom() <= 480, "{action:?} {area:?}");
        assert!(!matches!(action, Action::Send(Command::Choose(_, Some(1)))));
    }
}
