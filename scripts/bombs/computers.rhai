// How a computer player thinks: flee, or else bomb what is in reach, or else look for something.

import "arena" as arena;
import "blasts" as blasts;
import "kinds" as kinds;

// One thought in so many comes to nothing.
const DAYDREAMS = #{ easy: 3, normal: 9, hard: 1000 };

fn cell(x, y) { y * world_width() + x }

// Notes for each tile when it will next burn, or 0. It is needed again when a bomb or flame comes or goes.
fn survey() {
    let danger = [];
    danger.pad(world_width() * world_height(), 0);
    // The soonest first, as it sets off those in its reach.
    let bombs = blasts::bombs();
    bombs.sort(|a, b| unit_data(a, "due") - unit_data(b, "due"));
    for bomb in bombs {
        let due = danger[cell(x_of(bomb), y_of(bomb))];
        if due == 0 { due = unit_data(bomb, "due"); }
        for tile in blasts::reach(x_of(bomb), y_of(bomb), unit_data(bomb, "fire")) {
            let at = cell(tile[0], tile[1]);
            if danger[at] == 0 || due < danger[at] { danger[at] = due; }
        }
    }
    for flame in units().filter(|it| blasts::is_flame(it)) {
        danger[cell(x_of(flame), y_of(flame))] = 1;
    }
    for tile in if world_data("rocks") > 0 { arena::doomed(8) } else { [] } {
        danger[cell(tile[0], tile[1])] = current_ms() + 1000;
    }
    set_world_data("danger", danger);
}

// The first step to the nearest safe tile that is wanted, or (). It crosses danger only in flight, and in time.
fn search(unit, danger, is_wanted) {
    let width = world_width();
    let start = cell(x_of(unit), y_of(unit));
    let is_fleeing = danger[start] > 0;
    let ways = shuffle([0, 1, 2, 3]);
    let open = [[x_of(unit), y_of(unit), (), 0]];
    let next = 0;
    while next < open.len() {
        let from = open[next];
        next += 1;
        for way in ways {
            let x = from[0] + kinds::DX[way];
            let y = from[1] + kinds::DY[way];
            if is_blocked(x, y) { continue; }
            let due = danger[y * width + x];
            let is_in_time = is_fleeing && due > current_ms() + (from[3] + 2) * speed_of(unit);
            if due != 0 && !is_in_time { continue; }
            if due == 0 && is_wanted.call(x, y) { return from[2] ?? way; }
            danger[y * width + x] = -1;
            open.push([x, y, from[2] ?? way, from[3] + 1]);
        }
    }
}

fn is_by_a_crate(x, y) {
    tile_kind(x + 1, y) == kinds::CRATE || tile_kind(x - 1, y) == kinds::CRATE
        || tile_kind(x, y + 1) == kinds::CRATE || tile_kind(x, y - 1) == kinds::CRATE
}

fn has_a_rival(player, x, y) {
    units_at(x, y).some(|it| (owner_of(it) ?? player) != player)
}

// Takes a step, or gives true to drop a bomb.
fn think(unit) {
    if random(DAYDREAMS[lobby_option("computers")]) == 0 {
        return false;
    }
    let player = owner_of(unit);
    let x = x_of(unit);
    let y = y_of(unit);
    let danger = world_data("danger");
    let is_armed = blasts::bombs_of(player) < unit_data(unit, "bombs");
    let way = if danger[cell(x, y)] > 0 {
        search(unit, danger, |x, y| true)
    } else {
        let blast = blasts::reach(x, y, unit_data(unit, "fire"));
        if is_armed && (is_by_a_crate(x, y) || blast.some(|it| has_a_rival(player, it[0], it[1]))) {
            let after = danger;
            for tile in blast {
                let at = cell(tile[0], tile[1]);
                if after[at] == 0 { after[at] = current_ms() + blasts::FUSE_MS - 2 * speed_of(unit); }
            }
            if search(unit, after, |x, y| true) != () { return true; }
        }
        search(unit, danger, |x, y| {
            is_armed && is_by_a_crate(x, y) || units_at(x, y).some(|it| blasts::is_item(it) || is_armed && it != unit)
        })
    };
    if way != () { step_unit(unit, way); }
    false
}
