// A player whose unit is there.
fn at(x, y) { let p = join(); teleport(unit_of(p), x, y); p }
fn wall(x) { for y in 0..20 { set_blocked(x, y, true); } }
fn place_of(u) { [x_of(u), y_of(u)] }

fn test_walls_and_smoke_hide_and_water_does_not() {
    let a = at(2, 9);
    let b = at(6, 9);
    let sees = || [can_see(a, unit_of(b)), can_see(b, unit_of(a)), line_clear(2, 9, 6, 9), !is_opaque(4, 9)];
    for step in [
        [|| (), true], [|| wall(4), false], [|| set_opaque(4, 9, false), true],
        [|| set_opaque(4, 9, ()), false], [|| set_blocked(4, 9, false), true], [|| set_opaque(4, 9, true), false],
    ] {
        step[0].call();
        assert_eq(sees.call().filter(|it| it != step[1]), []);
    }
    teleport(unit_of(a), 3, 9);
    assert_eq([can_see_tile(a, 4, 14), can_see_tile(a, 4, 15), can_see_tile(a, 5, 9)], [true, false, false]);
    chat(b, 0, "psst");
    notify_near(6, 9, "click");
    assert_eq([notices(a), notices(b).len()], [[], 2]);
}

fn test_a_hidden_unit_is_seen_and_heard_by_those_who_are_let() {
    let all = [at(5, 5), at(5, 6), at(5, 7), at(5, 8), at(5, 9), at(19, 19)];
    let spy = unit_of(all[0]);
    let seers = || all.filter(|p| spy in seen_by(p));
    set_hidden(spy, true);
    assert_eq(seers.call(), [1]);
    set_team(1, 1); set_team(2, 1); set_team(4, 7);
    reveal_to(spy, 3); reveal_to(spy, 6); reveal_to_team(spy, 7);
    assert_eq(seers.call(), [1, 2, 3, 4]);
    chat(1, 0, "psst");
    assert_eq(all.filter(|p| notices(p) != []), [1, 2, 3, 4]);
    set_view_range(unit_of(6), 14);
    assert_eq([can_see(6, spy), can_see(1, unit_of(6)), view_range_of(unit_of(6))], [true, false, 14]);
    clear_reveals(spy);
    set_watching(5, true);
    assert_eq(seers.call(), [1, 2, 5]);
}

fn test_no_order_tells_of_what_is_not_seen() {
    let a = at(2, 9);
    let u = unit_of(a);
    let hidden = spawn_unit(2, 11);
    let behind = spawn_unit(5, 9);
    set_hidden(hidden, true);
    set_opaque(4, 9, true); set_opaque(4, 10, true);
    assert(!order_attack(a, [u], hidden) && !order_attack(a, [u], behind));
    assert(order_attack_move(a, [u, hidden, behind], 2, 10));
    advance(30);
    assert_eq([place_of(u), hp_of(hidden), hp_of(behind)], [[2, 10], 100, 100]);
}

fn test_a_monster_picks_only_what_it_sees() {
    let hidden = unit_of(at(2, 11));
    let behind = unit_of(at(5, 9));
    let monster = spawn_unit(2, 9);
    set_hidden(hidden, true);
    for y in 0..20 { set_opaque(4, y, true); }
    for is_hidden in [true, false] {
        set_hidden(hidden, is_hidden);
        attack_move(monster, 1, 9);
        advance(30);
        assert_eq([hp_of(hidden) == 100, hp_of(behind)], [is_hidden, 100]);
    }
}

fn test_a_chase_goes_on_though_its_target_dies_out_of_sight() {
    set_setting("unit.step_ms", 200);
    let a = at(2, 9);
    let prey = spawn_unit(7, 9);
    order_attack(a, units_of(a), prey);
    teleport(prey, 19, 0);
    advance(2);
    remove_unit(prey);
    advance(40);
    assert_eq(place_of(unit_of(a)), [7, 9]);
}
