// A dungeon. Slay monsters for gold, and spend it in town. The keeper, far to the north-east,
// carries the key to the vault. The richest player leads. The inn heals, and each party that enters
// the cave has one to itself.

import "bag" as bag;
import "kinds" as kinds;
import "monsters" as monsters;
import "portals" as portals;
import "shop" as shop;

const TRAP_DAMAGE = 20;
const SLIDE_MS = 100;
const SWORD_DAMAGE = 5;

fn on_start() {
    set_world_data("lairs", []);
    for stall in places("shop") {
        set_unit_label(spawn_unit(stall.x, stall.y, #{ kind: kinds::MERCHANT, colour: 0xCC79A7 }), "Shop");
    }
    follow_the_map();
    set_interval(1000, "scores");
}

// It also runs when the map has been edited.
fn on_reload() {
    follow_the_map();
}

// Sets all that comes from the map, and clears what the map no longer has.
fn follow_the_map() {
    for y in 0..world_height() {
        for x in 0..world_width() {
            let kind = tile_kind(x, y);
            let mark = if kind == kinds::ICE { "ice" } else if kind == kinds::TRAP { "trap" };
            if tile_mark(x, y) != mark {
                mark_tile(x, y, mark);
                set_tile_data(x, y, "to", ());
            }
            if tile_data(x, y, "safe") != () {
                set_tile_data(x, y, "safe", ());
            }
        }
    }
    for gate in places("teleporter") {
        mark_tile(gate.x, gate.y, "teleporter");
        set_tile_data(gate.x, gate.y, "to", gate.properties.to);
    }
    for portal in places("portal") {
        mark_tile(portal.x, portal.y, "portal");
        set_tile_data(portal.x, portal.y, "to", portal.properties.to);
    }
    for town in places("town") {
        for y in town.y..town.y + town.height {
            for x in town.x..town.x + town.width {
                set_tile_data(x, y, "safe", true);
            }
        }
    }
    let stall = place("shop");
    for merchant in units().filter(|unit| kind_of(unit) == kinds::MERCHANT) {
        teleport(merchant, stall.x, stall.y);
    }
    monsters::follow_the_lairs();
}

fn on_player_joined(player) {
    show(player, "attack", #{ type: "button", label: "Attack", key: "space", does: "attack" });
    show(player, "talk", #{ type: "button", label: "Talk", key: "e", does: "interact", order: 1 });
    bag::display(player);
    portals::greet(player);
}

fn on_transfer_failed(player, room, reason) {
    notify(player, `The way is shut: ${reason}.`);
}

fn on_player_left(player) {
    set_world_data("scores are stale", true);
}

// --- Moving ---

fn can_step(unit, x, y) {
    let player = owner_of(unit);
    if player == () {
        return !is_safe(x, y) && tile_mark(x, y) == () && tile_kind(x, y) != kinds::DOOR;
    }
    // The vault's door opens from inside, and from outside with a key.
    if tile_kind(x, y) == kinds::DOOR && facing_of(unit) == WEST {
        return unlock(player);
    }
    true
}

fn unlock(player) {
    if bag::count(player, "keys") == 0 {
        notify(player, "The door is locked. The keeper has the key.");
        return false;
    }
    bag::give(player, "keys", -1);
    let vault = place("vault");
    for n in 0..12 {
        bag::drop(vault.x + 1 + random(vault.width - 1), vault.y + random(vault.height), "gold", 25);
    }
    notify_all(`${name_of(player)} has opened the vault!`);
    true
}

fn on_player_moved(player, x, y) {
    bag::pick_up(player, x, y);
    close_menu(player);
}

fn on_enter(unit, x, y, mark) {
    switch mark {
        "trap" => damage(unit, TRAP_DAMAGE),
        "ice" => set_timer(SLIDE_MS, "slide", [unit, x, y, facing_of(unit)]),
        "portal" if owner_of(unit) != () => portals::enter(owner_of(unit), tile_data(x, y, "to")),
        "teleporter" => {
            let far_end = place(tile_data(x, y, "to"));
            teleport(unit, far_end.x, far_end.y);
        }
    }
}

// A shove onto more ice enters a marked tile again, and so the slide goes on.
fn slide(unit, x, y, way) {
    if unit_exists(unit) && x_of(unit) == x && y_of(unit) == y {
        turn_unit(unit, way);
        shove_unit(unit, way);
    }
}

// --- Fighting ---

fn is_safe(x, y) {
    tile_data(x, y, "safe") == true
}

// Players fight monsters, and monsters fight players.
fn can_attack(attacker, target) {
    (owner_of(attacker) == ()) != (owner_of(target) == ())
}

fn can_damage(unit, amount, attacker) {
    !is_safe(x_of(unit), y_of(unit))
}

fn on_attack(attacker, target) {
    let player = owner_of(attacker);
    if player != () {
        damage(target, SWORD_DAMAGE * bag::count(player, "swords"), attacker);
    }
}

fn on_death(unit, killer) {
    let player = owner_of(unit);
    if player == () {
        return monsters::die(unit);
    }
    let lost = bag::count(player, "gold") / 2;
    if lost > 0 {
        bag::give(player, "gold", -lost);
        bag::drop(x_of(unit), y_of(unit), "gold", lost);
    }
    notify(player, `You wake up in town. ${lost} gold lies where you fell.`);
    heal(unit, max_hp_of(unit));
    if zone_name() == "cave" {
        return transfer(player, "town");
    }
    let start = spawn_point();
    teleport(unit, start[0], start[1]);
}

// --- Everything else ---

fn on_interact(unit, x, y) {
    let other = unit_at(x, y);
    if other != () && kind_of(other) == kinds::MERCHANT {
        shop::open(owner_of(unit));
    }
}

fn on_click(player, x, y, unit) {
    let me = unit_of(player);
    if unit != () && me != () && kind_of(unit) == kinds::MERCHANT {
        if distance(me, unit) <= 3 { shop::open(player); } else { cue(player, #{ unit: unit, say: "Come closer!" }); }
    }
}

fn on_menu(player, menu, choice) {
    shop::buy(player, choice);
}

fn on_action(player, key) {
    if key == 1 {
        bag::drink(player);
    }
}

// At the console: `do gold 500` gives everyone that much.
fn on_command(name, words) {
    if name == "gold" && words.len() == 1 {
        let amount;
        try { amount = parse_int(words[0]); } catch { throw `${words[0]} is not an amount`; }
        for player in players() {
            bag::give(player, "gold", amount);
        }
    } else {
        print("the dungeon knows one command: do gold AMOUNT");
    }
}

fn on_timer(name, data) {
    switch name {
        "think" => monsters::think(data),
        "hatch" if data in places("lair") => monsters::hatch(data),
        "party is in" => set_world_data("party's cave", ()),
        "slide" => slide(data[0], data[1], data[2], data[3]),
        "rot" if unit_exists(data) => remove_unit(data),
        "scores" if world_data("scores are stale") == true => {
            set_world_data("scores are stale", ());
            let richest = best_players("gold", 8);
            show_scores("Richest", richest.map(|player| [name_of(player), bag::count(player, "gold")]));
        }
    }
}
