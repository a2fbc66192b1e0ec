import "kinds" as kinds;

// Two people and no computers, as a round begins. Ada is at (1, 1), and Bo in the far corner.
fn duel(wins) {
    let both = [join("Ada"), join("Bo")];
    set_as(both[0], "option.players", 2);
    set_as(both[0], "option.wins", wins);
    start_match();
    advance_ms(2600);
    both
}

fn put(x, y, kind) {
    set_tile_data(x, y, "floor", 0);
    set_tile_kind(x, y, kind);
    set_blocked(x, y, kind == kinds::CRATE);
}

fn count(kind) { units().filter(|it| kind_of(it) == kind).len() }

fn test_computers_take_the_seats_that_people_leave_empty() {
    let ada = join("Ada");
    assert_eq(players().map(|it| name_of(it)), ["Ada", "Fizz", "Cinder", "Wick"]);
    let bo = join("Bo");
    assert_eq(players().map(|it| name_of(it)), ["Ada", "Bo", "Fizz", "Cinder"]);
    leave(bo);
    advance(1);
    assert_eq([players().len(), match_stage()], [4, "lobby"]);
}

fn test_nobody_moves_or_bombs_before_the_round_begins() {
    let ada = join("Ada");
    ready(ada);
    advance(2);
    assert_eq(screen_of(ada).news.text, "Round 1");
    press(ada, "bomb");
    assert(!walk(ada, NORTH) && count(kinds::BOMB) == 0);
    advance_ms(2500);
    assert(walk(ada, NORTH) && screen_of(ada).clock.ms > 70000);
    assert(cues(ada).some(|it| it.banner == "Go!"));
}

fn test_one_who_leaves_before_the_round_begins_leaves_no_unseen_walls() {
    let ada = [join("Ada"), join("Bo")][0];
    start_match();
    advance(2);
    assert(is_blocked(1, 2));
    leave(ada);
    advance_ms(2600);
    assert(!is_blocked(1, 2));
}

fn test_a_bomb_blocks_its_tile_and_breaks_one_crate_each_way() {
    let ada = duel(3)[0];
    put(2, 1, kinds::CRATE);
    put(3, 1, kinds::CRATE);
    press(ada, "bomb");
    assert(walk(ada, NORTH) && !walk(ada, SOUTH));
    press(ada, "bomb");
    assert_eq(count(kinds::BOMB), 1);
    put(1, 5, 0);
    teleport(unit_of(ada), 1, 5);
    advance_ms(3000);
    assert_eq([is_blocked(1, 1), is_blocked(2, 1), is_blocked(3, 1)], [false, false, true]);
    assert(cues(ada).some(|it| it.effect == "splinters") && unit_of(ada) != ());
}

fn test_an_item_gives_a_second_bomb_and_one_sets_off_another() {
    let ada = duel(3)[0];
    spawn_unit(1, 2, #{ kind: kinds::MORE_BOMBS, solid: false });
    press(ada, "bomb");
    advance_ms(1500);
    walk(ada, NORTH);
    assert_eq(status_of(ada).rows[0], ["Bombs", "2"]);
    press(ada, "bomb");
    put(7, 7, 0);
    teleport(unit_of(ada), 7, 7);
    assert_eq(count(kinds::BOMB), 2);
    advance_ms(1000);
    assert_eq(count(kinds::BOMB), 0);
}

fn test_the_last_one_standing_takes_the_round_and_enough_rounds_take_the_match() {
    let both = duel(3);
    for round in 1..=3 {
        press(both[1], "bomb");
        advance_ms(3000);
        assert_eq(screen_of(both[1]).news.text, "Ada takes the round");
        assert_eq(scores().rows, [["Ada", `${round}`], ["Bo", "0"]]);
        advance_ms(5000);
    }
    assert_eq(winners(), [both[0]]);
    return_to_lobby();
    advance_ms(1500);
    assert_eq(scores().rows, [["Ada", "1"]]);
}

fn test_a_flame_that_is_walked_into_makes_a_draw() {
    let both = duel(1);
    put(1, 4, 0);
    teleport(unit_of(both[1]), 1, 4);
    press(both[0], "bomb");
    advance_ms(2400);
    walk(both[1], SOUTH);
    advance_ms(1000);
    assert_eq(screen_of(both[0]).news.text, "A draw");
    assert("Ada got Bo." in notices(both[0]));
}

fn test_one_who_is_out_tosses_a_bomb_now_and_then() {
    let cy = [join("Ada"), join("Bo"), join("Cy"), join("Di")][2];
    start_match();
    advance_ms(2600);
    put(7, 7, 0);
    click(cy, 7, 7);
    press(cy, "bomb");
    assert_eq(count(kinds::BOMB), 1);
    advance_ms(3000);
    assert(!press(cy, "bomb"));
    put(5, 7, 0);
    click(cy, 7, 7);
    click(cy, 5, 7);
    assert(is_blocked(7, 7) && !is_blocked(5, 7));
}

fn test_rocks_end_a_round_that_nobody_wins() {
    let both = duel(1);
    advance_ms(75000);
    assert_eq([tile_kind(1, 11), screen_of(both[0]).rocks.tiles[0]], [kinds::ROCK, [2, 11]]);
    advance_ms(8000);
    assert_eq(winners(), [both[0]]);
}

fn test_computers_dig_and_keep_clear_of_their_own_bombs() {
    let ada = join("Ada");
    set_as(ada, "option.computers", "hard");
    start_match();
    advance_ms(15000);
    assert(cues(ada).filter(|it| it.effect == "splinters").len() >= 8);
    assert(players().all(|it| unit_of(it) != ()));
}
