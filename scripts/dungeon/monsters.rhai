// Monsters wander round their lair, chase a player who comes near, and return after they die.

import "bag" as bag;
import "kinds" as kinds;

const SIGHT = 4;
const RETURN_MS = 20000;

fn breed(name) {
    switch name {
        "slime" => #{ kind: kinds::SLIME, colour: 0x009E73, hp: 20, speed: 700, gold: 4 },
        "skeleton" => #{ kind: kinds::SKELETON, colour: 0xD8D4C0, hp: 40, speed: 450, gold: 10 },
        "keeper" => #{ kind: kinds::SKELETON, colour: 0xD55E00, hp: 150, speed: 400, gold: 50 },
    }
}

// Fills each lair that is new on the map, and empties each that has gone or changed.
fn follow_the_lairs() {
    let lairs = places("lair");
    let known = world_data("lairs") ?? lairs;
    set_world_data("lairs", lairs);
    for unit in units() {
        let lair = unit_data(unit, "lair");
        if lair != () && lair !in lairs {
            remove_unit(unit);
        }
    }
    for lair in lairs {
        if lair !in known {
            for n in 0..lair.properties.count {
                hatch(lair);
            }
        }
    }
}

fn hatch(lair) {
    let breed = breed(lair.properties.monster);
    let gold = breed.remove("gold");
    let monster = spawn_unit(lair.x + random(lair.width), lair.y + random(lair.height), breed);
    set_unit_data(monster, "lair", lair);
    set_unit_data(monster, "gold", gold);
    // Each thinks at its own moment, which spreads the work over the ticks.
    set_timer(random(breed.speed), "think", monster);
}

fn think(monster) {
    if !unit_exists(monster) {
        return;
    }
    set_timer(speed_of(monster), "think", monster);
    let x = x_of(monster);
    let y = y_of(monster);
    let prey = nearest_player(x, y);
    if prey == () {
        return wander(monster, x, y);
    }
    let way = way_to(x_of(prey) - x, y_of(prey) - y);
    // The step turns it even when the prey is in the way. It strikes only half the time, so that a
    // player can win against two or three.
    if !step_unit(monster, way) && random(2) == 0 && !attack_with(monster) {
        step_unit(monster, random(4));
    }
}

fn wander(monster, x, y) {
    let lair = unit_data(monster, "lair");
    let dx = lair.x + lair.width / 2 - x;
    let dy = lair.y + lair.height / 2 - y;
    let has_strayed = abs(dx) > lair.width || abs(dy) > lair.height;
    step_unit(monster, if has_strayed && random(2) == 0 { way_to(dx, dy) } else { random(4) });
}

// Looks close by first, so that a crowd costs no more than one player does.
fn nearest_player(x, y) {
    for range in 1..=SIGHT {
        for unit in units_near(x, y, range) {
            if owner_of(unit) != () {
                return unit;
            }
        }
    }
}

fn way_to(dx, dy) {
    if abs(dx) > abs(dy) {
        if dx > 0 { EAST } else { WEST }
    } else {
        if dy > 0 { NORTH } else { SOUTH }
    }
}

fn die(monster) {
    let lair = unit_data(monster, "lair");
    cue_all(#{ unit: monster, effect: "puff", sound: "hit", colour: colour_of(monster) });
    bag::drop(x_of(monster), y_of(monster), "gold", unit_data(monster, "gold"));
    if lair.properties.monster == "keeper" {
        bag::drop(x_of(monster), y_of(monster), "keys", 1);
    } else if random(5) == 0 {
        bag::drop(x_of(monster), y_of(monster), "potions", 1);
    }
    set_timer(RETURN_MS, "hatch", lair);
}
