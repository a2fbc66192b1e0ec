// Coin chase: walk over coins to pick them up. Whoever has the most leads.

const COIN = 2; // The kind of unit that is drawn as gold.
const COINS = 8;

fn on_start() {
    for n in 0..COINS {
        drop_coin();
    }
}

fn on_player_joined(player) {
    notify(player, "Walk over the coins!");
    // A key on a keyboard, and a control on a phone. `mordant doc button` says more.
    show(player, "hit", #{ type: "button", label: "Hit", key: "space", does: "attack" });
}

fn on_player_moved(player, x, y) {
    for unit in units_at(x, y) {
        if kind_of(unit) == COIN {
            cue_all(#{ unit: unit, float: "+1", effect: "spark", sound: "coin" });
            remove_unit(unit);
            set_player_data(player, "coins", (player_data(player, "coins") ?? 0) + 1);
            set_timer(2000, "coin");
            show_leaders();
        }
    }
}

fn on_timer(name, data) {
    if name == "coin" {
        drop_coin();
    }
}

// A unit that still has no hit points after this hook is removed.
fn on_death(unit, killer) {
    heal(unit, max_hp_of(unit));
    let place = spawn_point();
    teleport(unit, place[0], place[1]);
}

fn drop_coin() {
    loop {
        let x = random(world_width());
        let y = random(world_height());
        if !is_blocked(x, y) {
            return spawn_unit(x, y, #{ kind: COIN, solid: false });
        }
    }
}

fn show_leaders() {
    let rows = best_players("coins", 5).map(|player| [name_of(player), player_data(player, "coins")]);
    show_scores("Coins", rows);
}
