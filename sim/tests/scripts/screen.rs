//! What a script puts on screens, and what players do with it.

use mordant_sim::*;

use crate::game::*;

const ECHO: &str = r#"
    fn on_button(p, name) { notify(p, `button ${name}`); }
    fn on_action(p, key) { notify(p, `action ${key}`); }
    fn on_click(p, x, y, unit) { notify(p, `click ${[x, y, unit]}`); }
    fn on_answer(p, name, text) { notify(p, `answer ${[name, text]}`); }
    fn on_menu(p, menu, row) { notify(p, `menu ${menu} ${row}`); }
    fn on_menu_closed(p, menu) { notify(p, `closed ${menu}`); }
"#;

#[test]
fn scripts_show_what_the_manual_says() {
    assert_passes(&Game::new(ECHO), include_str!("screen.test.rhai"));
}

#[test]
fn a_wrong_element_is_named_when_it_runs_and_by_check() {
    for (call, why) in [
        (r#"show_all("a", #{ text: 1 })"#, "type is one of button, banner"),
        (r#"show_all("a", #{ type: "buton" })"#, "order, not buton"),
        (r#"show_all("a", #{ type: "banner", txt: tick })"#, "no field txt: it has text, detail?"),
        (r#"show_all("a", #{ type: "banner" })"#, "banner needs the field text"),
        (r#"show_all("a", #{ type: "button", label: tick, key: "w" })"#, "button's key is"),
        (r#"show_all("a", #{ type: "banner", text: 1, color: -1 })"#, "from 0 to 16777215"),
        (r#"cue_all(#{ say: tick })"#, "cue needs a place"),
        (r#"cue_all(#{ x: tick, sound: "a" })"#, "x and y together"),
    ] {
        assert_fails(call, why);
        let found =
            Script::new(&format!("fn on_tick(tick) {{ {call} }}")).unwrap().check().unwrap();
        assert!(matches!(&found[..], [it] if it.to_string().contains(why)), "{call}: {found:?}");
    }
    assert_fails(r#"show_all("a", #{ type: "prompt", text: 1 })"#, "for one player");
    assert_fails(r#"show_all("a", #{ type: "label", text: 1, unit: 1 })"#, "give a unit away");
    assert_fails(r#"show_all("a", #{ type: "highlight", tiles: [[1]] })"#, "1024 [x, y]");
    assert_fails(r#"for n in 0..65 { show_all(`${n}`, #{ type: "order" }) }"#, "at most 64");
}

#[test]
fn check_finds_a_button_that_nothing_hears() {
    let found = |rest: &str| {
        let source =
            format!(r#"fn on_start() {{ show_all("a", #{{ type: "button", label: 1 {rest}"#);
        Script::new(&source).unwrap().check().unwrap().len()
    };
    assert_eq!(["}) }", ", does: 1 }) }", "}) } fn on_button(a, b) {}"].map(found), [1, 0, 0]);
}

#[test]
fn a_hook_that_fails_shows_nothing() {
    let mut game = Game::for_two(
        r#"fn on_action(p, key) { show(p, "a", #{ type: "order" }); cue(p, #{ shake: true }); throw 1; }"#,
    );
    game.give(ADA, Command::Action(1));
    let is_shown = |it: &Event| matches!(it, Event::ElementChanged(..) | Event::Told(..));
    assert!(game.0.elements(ADA).is_empty() && !game.0.events().iter().any(is_shown));
}

#[test]
fn a_menu_that_stays_can_be_closed_though_its_rows_have_just_changed() {
    let mut game = Game::for_two(
        r#"fn on_action(p, key) { show_menu(p, "shop", "", [key], #{ stays: true }); }"#,
    );
    game.give(ADA, Command::Action(1));
    game.give(ADA, Command::Action(2));
    assert_eq!(game.give(ADA, Command::Choose("shop".into(), Some(0))), ["BadChoice"]);
    assert!(game.give(ADA, Command::Choose("shop".into(), None)).is_empty());
    assert_eq!(game.0.panel(ADA, PanelKind::Menu), None);
}
