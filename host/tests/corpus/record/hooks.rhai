// A game with every hook. Each counts its calls, and then fails if FAULT says so.
import "ledger" as ledger;

const FAULT = "";

fn ran(hook) {
    ledger::add(`ran ${hook}`, 1);
    set_world_data("dice", random(1000));
    switch FAULT {
        "throw" => { print("about to fail"); throw `${hook} fails`; }
        "spin" => loop { let pile = []; pile.pad(2000, hook); }
    }
}

fn on_start() {
    set_world_data("keep", #{ places: places(), time: unix_time() });
    set_tile_data(1, 1, "keep", ['x', "ü", -1, true, [], #{}]);
    for x in 2..9 {
        mark_tile(x, 4, #{ trap: x });
    }
    set_interval(350, "pulse", [1, 2]);
    set_timer(86400000, "tomorrow");
    ran("on_start");
}

fn on_reload() { ran("on_reload"); }

fn on_tick(tick) {
    if tick % 7 == 0 { ran("on_tick"); }
}

fn on_timer(name, data) {
    set_world_data("timer", [name, data, current_ms(), time_of_day()]);
    ran("on_timer");
}

fn on_player_joined(player) {
    if player_data(player, "keep") == () {
        set_player_data(player, "keep", [name_of(player), spawn_point(player)]);
        set_unit_data(unit_of(player), "keep", player);
    }
    set_player_data(player, "visits", (player_data(player, "visits") ?? 0) + 1);
    show_scores("Visits", best_players("visits", 3, true).map(|it| [name_of(it), it]));
    ran("on_player_joined");
}

fn on_player_left(player) {
    set_player_data(player, "left", current_tick());
    ran("on_player_left");
}

fn on_player_moved(player, x, y) {
    show_status(player, [["At", `${x}, ${y}`]]);
    ran("on_player_moved");
}

fn on_unit_moved(unit, x, y) { set_tile_dye(x, y, unit); ran("on_unit_moved"); }

fn on_enter(unit, x, y, mark) {
    damage(unit, mark.trap);
    if mark.trap == 8 { shove_unit(unit, NORTH); }
    ran("on_enter");
}

fn on_unit_arrived(unit) { set_unit_data(unit, "arrived", current_tick()); ran("on_unit_arrived"); }
fn on_interact(unit, x, y) { set_tile_kind(x, y, 4); ran("on_interact"); }
fn on_attack(attacker, target) { set_colour(target, attacker); ran("on_attack"); }

fn on_damage(unit, amount, attacker) {
    set_unit_data(unit, "hurt", [amount, attacker]);
    // Two of kind 7 hurt each other until the chain is too deep.
    if kind_of(unit) == 7 && attacker != () { damage(attacker, 1, unit); }
    ran("on_damage");
}

fn on_death(unit, killer) {
    set_world_data("death", [unit, killer]);
    if owner_of(unit) != () && match_stage() == "open" {
        heal(unit, 100);
        teleport(unit, 5, 5);
    }
    ran("on_death");
}

fn on_chat(player, channel, text) {
    set_player_data(player, "said", [channel, text]);
    ran("on_chat");
}

fn on_action(player, key) {
    switch key {
        1 => show_menu(player, "shop", "Shop", [["Boots", 3], "Nothing"]),
        2 => spawn_unit(front_of(unit_of(player))[0], front_of(unit_of(player))[1], #{ hp: 10 }),
        3 => kick(player, "asked for it"),
        4 => end_match(player),
        5 => end_match(players()),
        6 => set_team(player, 1),
        7 => set_watching(player, true),
    }
    ran("on_action");
}

fn on_menu(player, menu, choice) { set_player_data(player, menu, choice); ran("on_menu"); }
fn on_message(player, name, data) { set_player_data(player, name, data); ran("on_message"); }

fn on_command(name, words) {
    switch name {
        "chain" => {
            let pair = [12, 13].map(|x| spawn_unit(x, 2, #{ kind: 7, hp: 9 }));
            damage(pair[0], 1, pair[1]);
        }
        "nest" => shove_unit(spawn_unit(20, 2, #{ kind: 8 }), NORTH),
        "place" => teleport(unit_of(find_player(words[0])), parse_int(words[1]), parse_int(words[2])),
        "slay" => damage(unit_of(find_player(words[0])), 1000),
        "fill" => for i in 0..100 { set_world_data(`filling ${i}`, "some text to take up room"); }
    }
    set_world_data("command", [name, words]);
    ran("on_command");
}

fn on_match_start() { ran("on_match_start"); }
fn on_match_end(winners) { set_world_data("winners", winners); ran("on_match_end"); }
fn on_check() { world_width() > 0 }

fn can_step(unit, x, y) {
    // One of kind 8 asks again from inside this hook, until that is too deep.
    if kind_of(unit) == 8 { shove_unit(unit, EAST); }
    ran("can_step");
    x != 3 || y != 5
}

fn can_attack(attacker, target) { ran("can_attack"); y_of(target) != 7 }
fn can_damage(unit, amount, attacker) { ran("can_damage"); amount != 6 }
fn can_chat(player, channel, text) { ran("can_chat"); !text.contains("rude") }
