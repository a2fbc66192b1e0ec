// Run these with `mordant test`. Each function gets a new world.

fn test_the_garden_starts_with_coins() {
    assert_eq(units().len(), 8);
}

fn test_a_coin_that_is_picked_up_scores_and_comes_back() {
    for coin in units() {
        remove_unit(coin);
    }
    let ada = join("Ada");
    teleport(unit_of(ada), 1, 1);
    spawn_unit(2, 1, #{ kind: 2, solid: false });

    assert(walk(ada, EAST));
    assert_eq(scores().rows, [["Ada", "1"]]);
    assert_eq(units().len(), 1);

    advance_ms(2000);
    assert_eq(units().len(), 2);
}
