// The game is in screen.rs. It tells a player of each of their hooks, in a notice.

fn button() { #{ type: "button", label: "Bomb", key: "space" } }

fn test_a_player_is_shown_everyones_elements_and_their_own_come_first() {
    show_all("bomb", button());
    let ada = join();
    let bo = join();
    show(ada, "bomb", #{ type: "button", label: 3, key: 'B', icon: (), disabled: true });
    assert_eq(screen_of(ada).bomb, #{ type: "button", label: "3", key: "b", disabled: true });
    assert_eq(screen_of(bo), #{ bomb: button() });
    hide(ada, "bomb");
    assert_eq(screen_of(ada), #{ bomb: button() });
    hide_all("bomb");
    assert_eq(screen_of(ada), #{});
}

fn test_only_a_button_that_is_shown_can_be_pressed() {
    let ada = join();
    let bo = join();
    show(ada, "bomb", button());
    show(ada, "off", button() + #{ disabled: true });
    show(ada, "three", button() + #{ does: 3 });
    show(ada, "news", #{ type: "banner", text: "Hi" });
    assert_eq([press(bo, "bomb"), press(ada, "off"), press(ada, "news")], [false, false, false]);
    assert(press(ada, "bomb") && press(ada, "three"));
    assert_eq([notices(ada), notices(bo)], [["button bomb", "action 3"], []]);
}

fn test_a_click_names_only_a_unit_that_is_seen() {
    let ada = join();
    let seen = spawn_unit(6, 6);
    let hidden = spawn_unit(7, 7);
    set_hidden(hidden, true);
    click(ada, 6, 6);
    click(ada, 7, 7, hidden);
    click(ada, 1, 2, 12345);
    assert_eq(notices(ada), [`click [6, 6, ${seen}]`, "click [7, 7, ()]", "click [1, 2, ()]"]);
    assert(!click(ada, 20, 3));
}

fn test_a_prompt_is_answered_once() {
    let ada = join();
    show(ada, "pet", #{ type: "prompt", text: "Its name?", value: "Bartholomew", most: 5 });
    assert_eq(screen_of(ada).pet.value, "Barth");
    assert(!answer(ada, "pet", "Bartholomew") && "pet" in screen_of(ada));
    assert(answer(ada, "pet", " R\nex ") && !answer(ada, "pet", "Max"));
    show(ada, "pet", #{ type: "prompt", text: "Its name?" });
    assert_eq(screen_of(ada).pet.most, 500);
    answer(ada, "pet", ());
    assert_eq([notices(ada), screen_of(ada)], [[`answer ["pet", "R ex"]`, `answer ["pet", ()]`], #{}]);
}

fn test_a_countdown_has_the_time_that_is_left_and_a_camera_the_whole_map() {
    let ada = join();
    show_all("clock", #{ type: "countdown", ms: 3000 });
    show_all("view", #{ type: "camera", x: 2, y: 3, height: 5 });
    advance_ms(1000);
    assert_eq(screen_of(join()).clock.ms, 1950);
    advance_ms(5000);
    assert_eq(screen_of(ada).clock, #{ type: "countdown", ms: 0 });
    assert_eq(screen_of(ada).view, #{ type: "camera", x: 2, y: 3, width: 18, height: 5 });
}

fn test_a_cue_reaches_those_who_see_its_place() {
    let ada = join();
    let bo = join();
    teleport(unit_of(bo), 19, 19);
    let ghost = spawn_unit(6, 6);
    cue_all(#{ unit: ghost, say: "Boo" });
    cue_all(#{ x: 18, y: 18, effect: "burst" });
    cue_all(#{ sound: "win" });
    cue(bo, #{ unit: ghost, float: 1 });
    cue(bo, #{ x: 6, y: 6, float: 2 });
    assert_eq(cues(ada), [#{ unit: ghost, x: 6, y: 6, say: "Boo" }, #{ sound: "win" }]);
    assert_eq(cues(bo), [#{ x: 18, y: 18, effect: "burst" }, #{ sound: "win" }]);
    teleport(unit_of(bo), 7, 7);
    set_hidden(ghost, true);
    reveal_to(ghost, bo);
    cue_all(#{ unit: ghost, say: "Psst" });
    assert_eq([cues(ada).len(), cues(bo).len()], [0, 1]);
}

fn test_a_menu_can_stay_and_says_when_it_is_closed() {
    let ada = join();
    let rows = [#{ label: "Axe", value: 5, icon: 3 }, #{ label: "Bow", disabled: true }, "Talk"];
    show_menu(ada, "shop", "Shop", rows, #{ text: "Welcome!", stays: true });
    assert_eq(menu_of(ada), #{
        name: "shop", title: "Shop", text: "Welcome!", stays: true,
        rows: [["Axe", "5"], ["Bow", ""], ["Talk", ""]], styles: [#{ icon: 3 }, #{ disabled: true }, #{}],
    });
    assert(choose(ada, 0) && !choose(ada, 1) && choose(ada, 2) && dismiss(ada));
    show_menu(ada, "once", "", ["Yes"]);
    choose(ada, 0);
    show_menu(ada, "gone", "", ["Yes"]);
    close_menu(ada);
    assert_eq([notices(ada), menu_of(ada)], [["menu shop 0", "menu shop 2", "closed shop", "menu once 0"], ()]);
}

fn test_a_label_is_one_short_line() {
    let unit = spawn_unit(1, 1);
    let long = "a\n";
    long.pad(99, "b");
    set_unit_label(unit, long);
    assert_eq([unit_label(unit).len(), unit_label(unit).sub_string(0, 3)], [64, "a b"]);
}
