// The wolf first, and then the guests. They stand in a row in the hall, from (10, 10) eastwards.
fn begin(count) {
    for n in 0..count {
        join();
    }
    start_match();
    let all = players().filter(|it| player_data(it, "wolf")) + players().filter(|it| !player_data(it, "wolf"));
    for (player, n) in all {
        teleport(unit_of(player), 1 + n, 14);
    }
    for (player, n) in all {
        teleport(unit_of(player), 10 + n, 10);
    }
    advance_ms(10000);
    all
}

fn bite(wolf, victim) {
    teleport(unit_of(wolf), x_of(unit_of(victim)), y_of(unit_of(victim)) - 1);
    face(wolf, NORTH);
    attack(wolf);
}

fn sees(player, other) {
    unit_of(other) in seen_by(player)
}

fn test_each_is_told_only_their_own_role() {
    let roles = begin(5).map(|it| status_of(it).rows[0][0]);
    assert_eq(roles[0], "You are a wolf");
    assert(roles.extract(1).all(|it| it == "You are a guest"));
}

fn test_a_wall_hides_and_the_fountain_does_not() {
    let all = begin(4);
    teleport(unit_of(all[0]), 6, 10);
    teleport(unit_of(all[2]), 13, 8);
    teleport(unit_of(all[3]), 15, 8);
    assert(!sees(all[1], all[0]) && !sees(all[0], all[1]));
    assert(sees(all[2], all[3]));
}

fn test_only_a_hungry_wolf_bites() {
    let all = begin(6);
    bite(all[1], all[2]);
    bite(all[0], all[3]);
    bite(all[0], all[4]);
    assert_eq(all.filter(|it| player_data(it, "out")), [all[3]]);
}

fn test_a_ghost_is_seen_and_heard_only_by_ghosts() {
    let all = begin(6);
    bite(all[0], all[1]);
    advance_ms(10000);
    bite(all[0], all[2]);
    assert(sees(all[1], all[2]) && sees(all[1], all[3]) && !sees(all[3], all[1]));
    assert(!chat(all[1], 1, "It was the first!"));
    chat(all[1], 0, "It was the first!");
    assert_eq([notices(all[2]).len(), notices(all[3]).len()], [1, 0]);
}

fn test_a_wolf_lurks_for_a_while_and_a_guest_cannot() {
    let all = begin(4);
    action(all[0], 1);
    action(all[1], 1);
    assert(!sees(all[1], all[0]) && sees(all[0], all[1]));
    advance_ms(5000);
    assert(sees(all[1], all[0]));
}

fn test_a_howl_reaches_only_the_pack() {
    set_as(join(), "option.wolves", 2);
    let all = begin(4);
    chat(all[0], 0, "/howl the cellar");
    assert_eq(all.map(|it| notices(it).len()), [1, 1, 0, 0, 0]);
}

fn test_a_body_calls_a_vote_which_can_end_the_wolf() {
    let all = begin(5);
    bite(all[0], all[1]);
    face(all[2], WEST);
    interact(all[2]);
    assert(!walk(all[0], SOUTH), "all stand still");
    reload();
    let row = world_data("suspects").index_of(all[0]);
    for voter in all.extract(2) {
        choose(voter, row);
    }
    advance_ms(30000);
    assert_eq(winners(), all.extract(1));
}

fn test_a_split_vote_throws_nobody_out() {
    let all = begin(5);
    bite(all[0], all[1]);
    interact(all[0]);
    for (voter, row) in all.filter(|it| it != all[1]) {
        choose(voter, row % 2);
    }
    assert_eq(notices(all[0]).pop(), "Nobody is thrown out.");
    assert(walk(all[0], SOUTH));
}

fn test_the_guests_win_by_mopping_and_a_wolf_only_pretends() {
    let all = begin(4);
    set_world_data("mud", 1);
    for player in all.extract(0, 2) {
        assert_eq(match_stage(), "running");
        teleport(unit_of(player), 2, 8);
        face(player, WEST);
        interact(player);
        teleport(unit_of(player), 14, 12);
    }
    assert_eq(winners(), all.extract(1));
}

fn test_the_wolf_wins_when_one_guest_is_left() {
    let all = begin(4);
    bite(all[0], all[1]);
    leave(all[2]);
    assert_eq(winners(), [all[0]]);
}
