import "kinds" as kinds;

fn place_of(player) {
    [x_of(unit_of(player)), y_of(unit_of(player))]
}

fn monsters() {
    units().filter(|unit| unit_data(unit, "lair") != ())
}

// A player at a tile, with no monster to get in the way.
fn alone_at(x, y) {
    for monster in monsters() {
        remove_unit(monster);
    }
    let player = join("Ada");
    teleport(unit_of(player), x, y);
    player
}

// The first tile of a kind that has plain floor to its west.
fn edge_of(kind) {
    for y in 0..world_height() {
        for x in 1..world_width() {
            if tile_kind(x, y) == kind && tile_kind(x - 1, y) == 0 {
                return [x, y];
            }
        }
    }
}

fn test_a_trap_hurts_and_the_dead_wake_in_town_without_half_their_gold() {
    let trap = edge_of(kinds::TRAP);
    let ada = alone_at(trap[0] - 1, trap[1]);
    command("gold 30");
    walk(ada, EAST);
    assert_eq(hp_of(unit_of(ada)), 80);

    set_hp(unit_of(ada), 20);
    walk(ada, WEST);
    walk(ada, EAST);
    assert_eq([place_of(ada), hp_of(unit_of(ada)), player_data(ada, "gold")], [[5, 5], 100, 15]);
    assert_eq(unit_data(units_at(trap[0], trap[1])[0], "loot"), ["gold", 15]);
}

fn test_ice_carries_a_player_to_its_far_edge() {
    let ice = edge_of(kinds::ICE);
    let ada = alone_at(ice[0] - 1, ice[1]);
    walk(ada, EAST);
    advance_ms(2000);
    let x = place_of(ada)[0];
    assert(x > ice[0] + 2);
    assert_eq([tile_kind(x - 1, ice[1]), tile_kind(x, ice[1])], [kinds::ICE, 0]);
}

fn test_every_teleporter_leads_to_its_far_end() {
    let ada = alone_at(5, 5);
    for gate in places("teleporter") {
        let from_west = is_free(gate.x - 1, gate.y);
        teleport(unit_of(ada), if from_west { gate.x - 1 } else { gate.x + 1 }, gate.y);
        walk(ada, if from_west { EAST } else { WEST });
        let far_end = place(gate.properties.to);
        assert_eq(place_of(ada), [far_end.x, far_end.y]);
    }
}

fn test_the_keeper_drops_the_key_that_opens_the_door_once() {
    let keeper = monsters().find(|unit| max_hp_of(unit) == 150);
    let door = place("door");
    teleport(keeper, door.x + 2, door.y);
    damage(keeper, 150);
    advance(1);
    let ada = alone_at(door.x + 1, door.y);
    assert(!walk(ada, WEST));
    assert("The door is locked. The keeper has the key." in notices(ada));

    walk(ada, EAST);
    walk(ada, WEST);
    assert(walk(ada, WEST));
    assert_eq(player_data(ada, "keys"), 0);
    assert_eq(units_near(door.x - 7, door.y, 6).len(), 12);
}

fn test_monsters_wander_and_never_enter_the_town() {
    let before = monsters().map(|unit| x_of(unit));
    let ada = join("Ada");
    teleport(unit_of(ada), 17, 12);
    let slime = monsters()[0];
    teleport(slime, 20, 12);
    advance_ms(10000);
    assert(monsters().map(|unit| x_of(unit)) != before);
    assert(x_of(slime) >= 18);
    assert_eq(hp_of(unit_of(ada)), 100);
}

fn test_a_monster_hunts_a_player_drops_gold_and_comes_back() {
    let count = monsters().len();
    let ada = join("Ada");
    let slime = monsters()[0];
    teleport(unit_of(ada), 19, 12);
    teleport(slime, 22, 12);
    advance_ms(3000);
    assert(hp_of(unit_of(ada)) < 100);

    face(ada, EAST);
    attack(ada);
    attack(ada);
    assert(!unit_exists(slime));
    walk(ada, EAST);
    leave(join());
    advance_ms(1000);
    assert_eq(scores().rows, [["Ada", "4"]]);

    leave(ada);
    advance_ms(20000);
    assert_eq(monsters().len(), count);
}

fn test_the_shop_sells_only_what_a_player_can_afford() {
    let ada = alone_at(5, 7);
    command("gold 45");
    face(ada, NORTH);
    interact(ada);
    assert_eq(menu_of(ada).rows[1], ["A sharper sword", "40 gold"]);
    choose(ada, 1);
    assert_eq([player_data(ada, "gold"), player_data(ada, "swords")], [5, 1]);

    choose(ada, 0);
    assert_eq(notices(ada).pop(), "You cannot afford that.");
    assert_eq(player_data(ada, "potions"), ());
}

fn test_a_tap_on_the_merchant_opens_the_shop_from_close_by() {
    let ada = alone_at(5, 4);
    click(ada, 5, 8);
    assert_eq([menu_of(ada), cues(ada).pop().say], [(), "Come closer!"]);
    walk(ada, NORTH);
    click(ada, 5, 8);
    assert_eq(menu_of(ada).name, "shop");
}

fn test_a_potion_heals() {
    let ada = alone_at(5, 5);
    set_player_data(ada, "potions", 1);
    set_hp(unit_of(ada), 10);
    action(ada, 1);
    action(ada, 1);
    assert_eq(hp_of(unit_of(ada)), 60);
}

fn test_nobody_is_hurt_in_town_and_players_do_not_fight_each_other() {
    let ada = alone_at(5, 7);
    face(ada, NORTH);
    attack(ada);
    assert_eq(hp_of(unit_at(5, 8)), 100);

    let bo = join("Bo");
    teleport(unit_of(ada), 20, 11);
    teleport(unit_of(bo), 20, 12);
    assert(!attack(ada));
}

fn test_a_reload_takes_in_tiles_that_were_edited() {
    let trap = edge_of(kinds::TRAP);
    let ada = alone_at(trap[0] - 1, trap[1]);
    set_tile_kind(trap[0], trap[1], 0);
    set_tile_kind(trap[0] - 1, trap[1], kinds::TRAP);
    reload();
    walk(ada, EAST);
    assert_eq(hp_of(unit_of(ada)), 100);
    walk(ada, WEST);
    assert_eq(hp_of(unit_of(ada)), 80);
}

// The world is made to look as it would if its last map had had other places.
fn test_a_reload_takes_in_places_that_were_moved() {
    let count = monsters().len();
    let lairs = places("lair");
    let first = lairs[0];
    let moved = monsters().filter(|unit| unit_data(unit, "lair") == first);
    lairs[0].x += 1;
    set_world_data("lairs", lairs);
    for monster in moved {
        set_unit_data(monster, "lair", lairs[0]);
    }
    set_timer(500, "hatch", lairs[0]);
    teleport(unit_at(5, 8), 7, 8);
    mark_tile(20, 12, "teleporter");
    set_tile_data(20, 12, "safe", true);

    reload();
    advance_ms(1000);
    assert(!moved.is_empty() && !moved.some(|unit| unit_exists(unit)));
    assert_eq([monsters().len(), kind_of(unit_at(5, 8))], [count, kinds::MERCHANT]);
    assert_eq([tile_mark(20, 12), tile_data(20, 12, "safe"), tile_data(5, 5, "safe")], [(), (), true]);
}

fn test_a_reload_with_the_same_map_changes_no_monster() {
    let before = monsters();
    reload();
    assert_eq(monsters(), before);
}

fn test_an_order_neither_opens_the_vault_nor_destroys_its_key() {
    let door = place("door");
    let ada = alone_at(door.x + 1, door.y);
    face(ada, NORTH);
    order_move(ada, units_of(ada), door.x - 2, door.y);
    advance_ms(20000);
    assert(place_of(ada)[0] > door.x);

    let key = spawn_unit(place_of(ada)[0] + 1, place_of(ada)[1], #{ kind: kinds::KEY, solid: false });
    assert(!order_attack(ada, units_of(ada), key));
}

fn enter(player, way) {
    let portal = place(way);
    teleport(unit_of(player), portal.x, portal.y + 1);
    walk(player, SOUTH);
}

fn test_the_inn_heals_and_its_door_leads_back() {
    let ada = alone_at(5, 5);
    command("gold 30");
    set_hp(unit_of(ada), 10);
    enter(ada, "way to the inn");
    visit("inn");
    assert_eq([hp_of(unit_of(ada)), player_data(ada, "gold")], [100, 30]);
    walk(ada, SOUTH);
    visit("town");
    assert_eq(place_of(ada), [place("from inn").x, place("from inn").y]);
}

fn test_a_party_shares_a_cave_and_the_next_has_its_own() {
    let party = [join("Ada"), join("Bo"), join("Cy")];
    for player in party {
        visit("town");
        if player == party[2] { advance_ms(11000); }
        enter(player, "way to the cave");
    }
    assert_eq(room_of(party[0]), room_of(party[1]));
    assert(room_of(party[2]).starts_with("cave-") && room_of(party[2]) != room_of(party[0]));

    visit(room_of(party[2]));
    set_hp(unit_of(party[2]), 0);
    advance_ms(500);
    assert_eq(room_of(party[2]), "town");
}
