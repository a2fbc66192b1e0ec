// What a player carries, and loot on the ground.

import "kinds" as kinds;

const LOOT_LASTS_MS = 60000;

fn count(player, item) {
    player_data(player, item) ?? 0
}

fn give(player, item, amount) {
    set_player_data(player, item, count(player, item) + amount);
    display(player);
    if item == "gold" {
        set_world_data("scores are stale", true);
    }
}

fn display(player) {
    let potions = count(player, "potions");
    let rows = [#{ label: "Gold", value: count(player, "gold"), icon: kinds::GOLD }, #{ label: "Potions", value: potions, icon: kinds::POTION }];
    if count(player, "swords") > 0 {
        rows.push(["Sword", `+${count(player, "swords")}`]);
    }
    if count(player, "keys") > 0 {
        rows.push(#{ label: "Vault keys", value: count(player, "keys"), icon: kinds::KEY });
    }
    show_status(player, rows);
    show(player, "drink", #{ type: "button", label: "Drink", key: 1, does: 1, icon: kinds::POTION, order: 2, disabled: potions == 0 });
}

// Loot is a unit that is not solid, so a player can step onto it.
fn drop(x, y, item, amount) {
    let kind = switch item {
        "gold" => kinds::GOLD,
        "keys" => kinds::KEY,
        _ => kinds::POTION,
    };
    let loot = spawn_unit(x, y, #{ kind: kind, solid: false });
    set_unit_data(loot, "loot", [item, amount]);
    set_timer(LOOT_LASTS_MS, "rot", loot);
}

fn pick_up(player, x, y) {
    for unit in units_at(x, y) {
        let loot = unit_data(unit, "loot");
        if loot != () {
            cue(player, #{ unit: unit, float: `+${loot[1]}`, sound: "coin" });
            remove_unit(unit);
            give(player, loot[0], loot[1]);
            if loot[0] == "keys" {
                notify_all(`${name_of(player)} has a key to the vault!`);
            }
        }
    }
}

fn drink(player) {
    if count(player, "potions") == 0 {
        return notify(player, "You have no potion. The merchant in town sells them.");
    }
    give(player, "potions", -1);
    heal(unit_of(player), 50);
}
