fn at(unit) {
    [x_of(unit), y_of(unit)]
}

fn test_units_are_made_found_and_removed() {
    let first = spawn_unit(3, 3);
    let second = spawn_unit(3, 3);
    let loot = spawn_unit(3, 3, #{ solid: false, kind: 2, color: 7, hp: 5, speed: 90, facing: EAST });
    let giant = spawn_unit(19, 19, #{ size: 3 });
    assert_eq([at(first), at(second), at(loot), at(giant)], [[3, 3], [3, 2], [3, 3], [17, 17]]);
    assert_eq([kind_of(loot), colour_of(loot), hp_of(loot), max_hp_of(loot), speed_of(loot)], [2, 7, 5, 5, 90]);
    assert_eq([facing_of(loot), is_solid(loot), owner_of(loot), size_of(giant)], [EAST, false, (), 3]);
    assert_eq([unit_at(3, 3), unit_at(19, 19), unit_at(9, 9), unit_at(-1, 0)], [first, giant, (), ()]);
    assert_eq([units_at(3, 3), units_near(4, 1, 1), units_near(-5, -5, 8)], [[first, loot], [second], [first, second, loot]]);

    assert(!set_solid(loot, true));
    remove_unit(first);
    assert(set_solid(loot, true) && !unit_exists(first));
    assert_eq(units(), [second, loot, giant]);
}

fn test_units_move_at_their_own_speed() {
    let unit = spawn_unit(0, 0);
    set_speed(unit, 1000);
    assert_eq([step_unit(unit, WEST), front_of(unit)], [false, [-1, 0]]);
    assert_eq([step_unit(unit, EAST), step_unit(unit, EAST), shove_unit(unit, NORTH)], [true, false, true]);
    assert_eq([at(unit), facing_of(unit)], [[1, 1], EAST]);
    advance_ms(800);
    assert(step_unit(unit, EAST));
    teleport(unit, 2, 1);
    turn_unit(unit, NORTH);
    assert_eq([at(unit), front_of(unit)], [[2, 1], [2, 2]]);
}

fn test_hit_points() {
    let unit = spawn_unit(1, 1);
    let foe = spawn_unit(1, 2);
    assert(attack_with(foe) && !attack_with(foe) && damage(unit, 30));
    heal(unit, 5);
    assert_eq(hp_of(unit), 65);
    heal(unit, 500);
    set_hp(foe, 250);
    set_max_hp(unit, 40);
    assert_eq([hp_of(unit), max_hp_of(foe)], [40, 250]);
    set_hp(unit, 0);
    advance(1);
    assert_eq(units(), [foe]);
}

fn test_players() {
    let ada = join("Ada");
    let guest = join();
    let pet = spawn_unit(9, 9, #{ owner: ada });
    assert_eq([players(), name_of(ada), name_of(guest)], [[ada, guest], "Ada", "Player 2"]);
    assert_eq(units_of(ada), [unit_of(ada), pet]);
    remove_unit(unit_of(ada));
    assert_eq(unit_of(ada), pet);
    leave(ada);
    assert(!player_exists(ada) && !unit_exists(pet));
}

fn test_tiles() {
    set_tile_kind(1, 2, 7);
    set_tile_dye(1, 2, 0xFF0000);
    assert(set_blocked(1, 2, true) && !is_free(1, 2));
    assert_eq([tile_kind(1, 2), tile_dye(1, 2), is_blocked(1, 2)], [7, 0xFF0000, true]);
    assert_eq(at(spawn_unit(1, 2)), [1, 1]);
    assert(!set_blocked(1, 1, true) && set_blocked(1, 2, false) && is_free(1, 2));
    assert(is_blocked(-1, 0) && !is_on_map(0, 20) && is_on_map(19, 19));
    assert_eq([world_width(), setting("unit.step_ms"), setting("world.shape"), spawn_point()], [20, 280, "rectangle", [5, 5]]);
}

fn test_data() {
    let all = [join(), join(), join(), join()];
    for score in [[0, 5], [1, 9], [2, 5], [3, "none"]] {
        set_player_data(all[score[0]], "score", score[1]);
    }
    assert_eq([best_players("score", 2), best_players("score", 9)], [[2, 1], [2, 1, 3]]);
    let u = unit_of(1);
    set_unit_data(u, "b", 1);
    set_unit_data(u, "a", #{ x: [1] });
    set_world_data("w", 1);
    set_world_data("w", ());
    assert_eq([unit_keys(u), unit_keys(unit_of(2)), player_keys(1), world_keys()], [["a", "b"], [], ["score"], []]);
    assert_eq([unit_data(u, "a").x, tile_data(-1, 0, "a"), tile_mark(0, 0)], [[1], (), ()]);
}

fn test_timers() {
    let start = current_ms();
    set_timer(120, "once");
    let repeating = set_interval(125, "often");
    assert(cancel_timer(set_timer(50, "never")));
    advance_ms(500);
    assert(cancel_timer(repeating) && !cancel_timer(repeating));
    advance_ms(500);
    assert_eq(world_keys(), ["often", "once"]);
    assert_eq(world_keys().map(|key| world_data(key).map(|ms| ms - start)), [[150, 250, 400, 500], [150]]);
}

fn test_what_players_are_told() {
    let near = join("Ada");
    let far = join();
    teleport(unit_of(far), 11, 5);
    notify(far, 7);
    notify_near(5, 5, "near");
    notify_all("all");
    chat(near, 0, "psst");
    chat(far, 1, "hey");
    chat(far, 2, "for the script");
    assert_eq([notices(near), notices(far)], [["near", "all", "Ada: psst", "Player 2: hey"], ["7", "all", "Player 2: hey"]]);
    send_message(near, "a", 1);
    send_message_near(16, 5, "b", [2]);
    send_message_all("c", ());
    assert_eq(messages(far), [#{ name: "b", data: [2] }, #{ name: "c", data: () }]);
    assert_eq(messages(near).len(), 2);

    show_status(near, ["hale", ["Gold", 5]]);
    assert_eq([status_of(near).rows, status_of(far)], [[["hale", ""], ["Gold", "5"]], ()]);
    show_status(near, []);
    assert_eq(status_of(near), ());
}
