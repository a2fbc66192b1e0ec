// Bombs, their flames, and what falls out of crates. Each is a unit that is not solid. A bomb blocks
// its tile instead, so whoever drops it can walk off it.

import "arena" as arena;
import "kinds" as kinds;

export const FUSE_MS = 2400;
export const FLAME_MS = 450;
const CHAIN_MS = 100;
const ITEMS_IN_100 = 38;

fn is_flame(unit) { kind_of(unit) in kinds::FLAME..=kinds::FLAME_TIP }
fn is_item(unit) { kind_of(unit) >= kinds::MORE_BOMBS }
fn bombs() { units().filter(|it| kind_of(it) == kinds::BOMB) }

fn bombs_of(player) {
    bombs().filter(|it| unit_data(it, "player") == player).len()
}

fn drop(player, x, y, fire) {
    let bomb = spawn_unit(x, y, #{ kind: kinds::BOMB, solid: false, colour: player_data(player, "colour") });
    set_blocked(x, y, true);
    set_unit_data(bomb, "player", player);
    set_unit_data(bomb, "fire", fire);
    light(bomb, FUSE_MS);
    cue_all(#{ unit: bomb, sound: "drop" });
}

fn light(bomb, ms) {
    set_unit_data(bomb, "due", min(current_ms() + ms, unit_data(bomb, "due") ?? current_ms() + ms));
    tag_timer(set_timer(ms, "blast", bomb), "round");
}

// The tiles that a blast reaches, each as [x, y, direction]. Each arm ends on whatever stops it.
fn reach(x, y, fire) {
    let tiles = [[x, y, ()]];
    for way in 0..4 {
        for steps in 1..=fire {
            let to = [x + steps * kinds::DX[way], y + steps * kinds::DY[way], way];
            let is_stopped = is_blocked(to[0], to[1]);
            if !is_stopped || tile_kind(to[0], to[1]) == kinds::CRATE || !units_at(to[0], to[1]).is_empty() {
                tiles.push(to);
            }
            if is_stopped { break; }
        }
    }
    tiles
}

// Gives the players' units that it hits.
fn explode(bomb) {
    let tiles = reach(x_of(bomb), y_of(bomb), unit_data(bomb, "fire"));
    let player = unit_data(bomb, "player");
    cue_all(#{ unit: bomb, sound: "boom", shake: true, ms: 200 });
    set_blocked(x_of(bomb), y_of(bomb), false);
    remove_unit(bomb);

    let hit = [];
    let flames = [];
    for (tile, n) in tiles {
        let x = tile[0];
        let y = tile[1];
        for unit in units_at(x, y) {
            if owner_of(unit) != () { hit.push(unit); }
            else if kind_of(unit) == kinds::BOMB { light(unit, CHAIN_MS); }
            else if is_item(unit) { remove_unit(unit); }
        }
        let is_tip = n + 1 == tiles.len() || tiles[n + 1][2] != tile[2];
        let look = if n == 0 {
            #{ kind: kinds::FLAME }
        } else if is_tip {
            #{ kind: kinds::FLAME_TIP, facing: tile[2] }
        } else {
            #{ kind: kinds::FLAME_ARM, facing: if tile[2] in [EAST, WEST] { EAST } else { SOUTH } }
        };
        let flame = spawn_unit(x, y, look + #{ solid: false });
        set_unit_data(flame, "player", player);
        flames.push(flame);
        if tile_kind(x, y) == kinds::CRATE {
            cue_all(#{ x: x, y: y, effect: "splinters" });
        }
    }
    tag_timer(set_timer(FLAME_MS, "burnt out", flames), "round");
    hit
}

// A crate stands for as long as it burns, so that two blasts at once do not go through it.
fn burn_out(flames) {
    for flame in flames.filter(|it| unit_exists(it)) {
        let x = x_of(flame);
        let y = y_of(flame);
        remove_unit(flame);
        if tile_kind(x, y) == kinds::CRATE {
            arena::uncover(x, y);
            if random(100) < ITEMS_IN_100 {
                spawn_unit(x, y, #{ kind: kinds::MORE_BOMBS + [0, 0, 1, 1, 2][random(5)], solid: false });
            }
        }
    }
}
