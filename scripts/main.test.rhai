// The first player starts at (5, 5) and the second just south of them. Both face south.

fn test_interact_dyes_the_tile_in_front() {
    let ada = join("Ada");
    interact(ada);
    assert_eq(tile_dye(5, 4), colour_of(unit_of(ada)));
    assert_eq(tile_dye(5, 5), 0);

    interact(ada);
    assert_eq(status_of(ada).rows, [["Tiles", "1"], ["Wins", "0"]]);
}

fn test_the_most_dye_leads_and_tiles_can_be_taken() {
    let ada = join("Ada");
    let bo = join("Bo");
    for way in [NORTH, EAST] {
        face(ada, way);
        interact(ada);
    }
    interact(bo);
    advance_ms(1000);
    assert_eq(scores().rows, [["Ada", "2"], ["Bo", "1"]]);

    walk(bo, EAST);
    face(bo, NORTH);
    interact(bo);
    advance_ms(1000);
    assert_eq(scores().rows, [["Bo", "2"], ["Ada", "1"]]);
}

fn test_a_player_who_leaves_drops_off_the_table_and_their_dye_can_be_taken() {
    let ada = join("Ada");
    interact(ada);
    leave(ada);
    advance_ms(1000);
    assert_eq(scores(), ());

    let bo = join("Bo");
    interact(bo);
    assert_eq(tile_dye(5, 4), colour_of(unit_of(bo)));
}

fn test_the_dead_respawn() {
    let ada = join("Ada");
    let bo = join("Bo");
    let body = unit_of(bo);
    teleport(unit_of(ada), 50, 51);
    teleport(body, 50, 50);
    for blow in 0..9 {
        attack(ada);
    }
    assert_eq(hp_of(body), 10);

    attack(ada);
    assert_eq([x_of(body), y_of(body), hp_of(body)], [5, 5, 100]);
    assert("Ada beat Bo." in notices(ada));
    assert_eq(status_of(ada).rows[1], ["Wins", "1"]);
}
