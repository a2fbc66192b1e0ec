fn begin(count) {
    let all = [];
    for n in 0..count {
        all.push(join());
    }
    start_match();
    all
}

fn troops(player) {
    units_of(player).filter(|unit| !is_fixed(unit))
}

fn test_the_match_starts_when_all_are_ready() {
    let ada = join("Ada");
    let bo = join("Bo");
    ready(ada);
    assert_eq(match_stage(), "lobby");
    ready(bo);
    assert_eq([match_stage(), units_of(ada).len()], ["running", 7]);
}

fn test_a_base_trains_what_it_is_told_to_up_to_a_limit() {
    let ada = begin(2)[0];
    action(ada, 2);
    advance_ms(200000);
    assert_eq(troops(ada).len(), 46);
    assert_eq(troops(ada).filter(|unit| range_of(unit) == 4).len(), 40);
}

fn test_an_army_marches_on_a_base_and_the_last_one_standing_wins() {
    let all = begin(2);
    let base = player_data(all[1], "base");
    set_hp(base, 100);
    for n in 0..30 {
        spawn_unit(20, 20, #{ owner: all[0] });
    }
    order_attack_move(all[0], troops(all[0]), x_of(base) + 1, y_of(base) + 1);
    advance_ms(60000);
    assert_eq([match_stage(), winners()], ["ended", [all[0]]]);
}

fn test_a_beaten_player_watches_and_one_who_leaves_is_out() {
    let all = begin(3);
    damage(player_data(all[0], "base"), 9999);
    advance(1);
    assert_eq([is_watching(all[0]), units_of(all[0]), match_stage()], [true, [], "running"]);
    leave(all[1]);
    assert_eq(winners(), [all[2]]);

    return_to_lobby();
    start_match();
    assert_eq([is_watching(all[0]), units_of(all[0]).len()], [false, 7]);
}

fn test_a_match_that_nobody_fights_ends_all_the_same() {
    begin(2);
    advance_ms(760000);
    assert_eq(match_stage(), "ended");
}

fn test_nobody_wins_when_the_last_bases_fall_at_once() {
    let all = begin(2);
    advance_ms(600500);
    for player in all {
        set_hp(player_data(player, "base"), 1);
    }
    advance_ms(2000);
    assert_eq([match_stage(), winners()], ["ended", []]);
}

fn test_a_match_with_no_room_for_every_base_ends_at_once_and_says_why() {
    set_setting("world.width", "6");
    set_setting("world.height", "5");
    let ada = begin(2)[0];
    assert_eq([match_stage(), winners()], ["ended", []]);
    assert(notices(ada).some(|it| it.contains("no room for every base")));
}

fn test_a_base_trains_nobody_while_the_map_is_full() {
    set_setting("world.width", "12");
    set_setting("world.height", "4");
    set_setting("unit.per_player", "1");
    begin(2);
    advance_ms(60000);
    assert_eq([match_stage(), units().len()], ["running", 12 * 4 - 2 * 8]);
}

fn test_a_win_counts_on_the_leaderboard() {
    let all = begin(2);
    leave(all[1]);
    advance_ms(1000);
    assert_eq(top_scores("wins", 10).map(|it| [it.player, it.score]), [[all[0], 1]]);
}
