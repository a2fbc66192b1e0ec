const NOON = 1704110400;
const DAY = 86400;

fn place_of(u) { [x_of(u), y_of(u)] }

fn test_ways_and_distances() {
    for y in 0..3 { set_blocked(1, y, true); }
    spawn_unit(1, 3, #{ fixed: true });
    let idle = spawn_unit(0, 2);
    assert_eq(path(0, 3, 2, 3), [[0, 4], [1, 4], [2, 4], [2, 3]]);
    assert_eq([path(0, 0, 2, 0).len(), path(0, 0, 0, 0), path(0, 0, 1, 0), path(1, 3, 2, 3)], [10, [], (), [[2, 3]]]);
    assert_eq(reachable(0, 0, 2), [[0, 0], [0, 1], [0, 2]]);
    assert(reachable(0, 0, 9, 9));
    set_blocked(0, 3, true);
    assert(!reachable(0, 0, 9, 9) && !reachable(9, 9, 0, 0));
    assert_eq([distance(-1, 0, 2, 4), distance(idle, spawn_unit(5, 1, #{ size: 2 })), sqrt(99), sqrt(100)], [7, 5, 9, 10]);
}

fn test_a_shuffle_gives_each_order_about_as_often() {
    let counts = #{};
    for n in 0..600 { let key = `${shuffle([1, 2, 3])}`; counts[key] = (counts[key] ?? 0) + 1; }
    assert_eq(counts.values().filter(|it| it in 70..130).len(), 6);
}

fn test_players_near() {
    let a = join();
    let b = join();
    spawn_unit(5, 6, #{ owner: a });
    spawn_unit(6, 6);
    teleport(unit_of(b), 9, 5);
    assert_eq([players_near(5, 5, 3), players_near(5, 5, 4)], [[a], [a, b]]);
}

fn test_a_wanderer_keeps_to_its_range_and_comes_back_to_it() {
    let u = spawn_unit(9, 9);
    let been = #{};
    wander(u, 1, 100);
    for n in 0..600 { advance(2); been[`${place_of(u)}`] = true; }
    assert_eq(been.len(), 9);
    teleport(u, 0, 9);
    advance(100);
    assert(x_of(u) >= 8);
    wander(u, 0);
    let rest = place_of(u);
    for n in 0..30 { advance(2); assert_eq(place_of(u), rest); }
}

fn test_a_leash_ends_a_chase() {
    let dog = spawn_unit(2, 9);
    let far = 0;
    set_leash(dog, 4);
    attack_unit(dog, spawn_unit(18, 9));
    for n in 0..100 { advance(1); far = max(far, x_of(dog)); }
    assert_eq([far, place_of(dog), has_orders(dog)], [6, [2, 9], false]);
    let near = spawn_unit(7, 9);
    attack_unit(dog, near);
    advance(60);
    assert(hp_of(near) < 100);
}

fn test_a_frozen_unit_does_nothing_and_keeps_its_orders() {
    let p = join();
    let u = unit_of(p);
    freeze(u);
    assert(!walk(p, 0) && !attack(p) && !step_unit(u, 0) && is_frozen(u));
    send_unit(u, 5, 8);
    advance(200);
    freeze(u, 500);
    advance(9);
    assert_eq(place_of(u), [5, 5]);
    advance(20);
    assert_eq([place_of(u), is_frozen(u)], [[5, 8], false]);
    freeze(u);
    unfreeze(u);
    assert(walk(p, 0));
}

fn test_damage_is_adjusted_and_a_miss_is_heard() {
    let p = join();
    attack(p);
    assert_eq(world_data("missed"), unit_of(p));
    let u = spawn_unit(5, 4);
    for trial in [[(), 90], [3, 83], [50, 83]] {
        set_unit_data(u, "armour", trial[0]);
        attack(p);
        assert_eq(hp_of(u), trial[1]);
    }
    assert_eq(world_data("lost"), 7);
    set_unit_name(u, " Grub ");
    assert_eq([unit_name(u), unit_name(unit_of(p))], ["Grub", ""]);
}

fn test_chat_is_routed_and_a_command_is_never_said() {
    let all = [join("Ada"), join("Bo"), join("Cy")];
    set_team(2, 1);
    chat(1, 2, "guild");
    chat(1, 1, " /W  just you");
    chat(1, 1, "/dance");
    assert_eq(all.map(|p| notices(p)), [["Ada: guild", "There is no command /dance."], ["Ada: just you"], ["Ada: guild"]]);
}

fn test_timers_with_a_tag_go_together() {
    for name in ["a", "b"] { tag_timer(set_interval(100, name), "boss"); }
    tag_timer(set_timer(100, "c"), "other");
    assert_eq([cancel_timers("boss"), cancel_timers("boss"), tag_timer(99, "x")], [2, 0, false]);
    let p = join();
    set_player_interval(p, 100, "poison", ());
    set_player_timer(p, 100, "haste", ());
    assert_eq(cancel_player_timers(p, "poison"), 1);
    advance(5);
    assert_eq(world_keys(), ["c"]);
}

fn test_a_daily_timer_follows_the_clock_and_makes_up_one_day() {
    set_daily_timer(13, 1, 60, "reset");
    advance_ms(61000);
    set_time(NOON + 30);
    advance_ms(61000);
    set_time(NOON + 3 * DAY);
    advance_ms(61000);
    assert_eq(world_data("reset"), [NOON + 60, NOON + 3 * DAY, NOON + 3 * DAY + 60]);
}
