use crate::game::*;

/// The script functions are tested in their own language.
#[test]
fn the_functions_do_what_the_manual_says() {
    let game = Game::new(
        r#"fn on_timer(name, data) { set_world_data(name, (world_data(name) ?? []) + [current_ms()]); }"#,
    );
    assert_passes(&game, include_str!("api.test.rhai"));
}

#[test]
fn a_bad_argument_is_an_error_that_says_what_is_wrong() {
    for (code, why) in [
        ("random(0)", "from 1 to"),
        ("spawn_unit(20, 0)", "(20, 0) is not on the map"),
        ("spawn_unit(1, 1, #{ colur: 1 })", "no option colur"),
        ("spawn_unit(1, 1, #{ owner: 9 })", "no player 9"),
        ("hp_of(-1)", "no unit -1"),
        ("set_colour(spawn_unit(1, 1), -1)", "a colour is from 0 to 16777215"),
        ("step_unit(spawn_unit(1, 1), 4)", "a direction is from 0 to 3"),
        ("for n in 0..401 { spawn_unit(1, 1); }", "no room"),
        (r#"show_scores("a", [[1, 2, 3]])"#, "a row is"),
        ("notify_all([])", "a text or a number"),
    ] {
        assert_fails(code, why);
    }
}

#[test]
fn a_test_sees_what_a_website_would() {
    let game = Game::new(
        r#"fn on_command(name, words) {
            if name == "ban" { ban(command_player(), 1000, "enough"); }
            mute(command_player(), 5000);
            emit(name, words);
            if name == "odd" { || 1 } else { [command_player()] }
        }"#,
    );
    assert_passes(
        &game,
        r#"fn test_a_mute() {
            let ada = join("Ada");
            assert_eq(command(ada, "hush now"), [ada]);
            assert_eq(emitted(), [#{ name: "hush", data: ["now"] }]);
            assert(is_muted(ada) && !chat(ada, 1, "hi"));
            advance_ms(5000);
            assert(chat(ada, 1, "hi"));
        }
        fn test_a_ban() {
            let ada = join("Ada");
            assert(command(ada, "odd").starts_with("done, but the answer was lost"));
            command(ada, "ban");
            advance(1);
            assert(!player_exists(ada));
        }"#,
    );
}
