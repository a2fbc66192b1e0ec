// Bombs. The last one standing wins the round, and the first to win three wins the match. Crates hide
// more bombs, longer flames and speed. Whoever is out can still toss a bomb in now and then.

import "arena" as arena;
import "blasts" as blasts;
import "computers" as computers;
import "kinds" as kinds;

const COLOURS = [0xE8503A, 0x3C9BF0, 0xF5C518, 0xF2F0E6, 0xB46BE0, 0x20C5B5];
const COMPUTERS = ["Fizz", "Cinder", "Wick", "Flint", "Soot"];
const TAUNTS = ["Over here!", "Missed me!", "Mind the fuse!", "Boom!"];

const READY_MS = 2500;
const ROUND_MS = 75000;
const ROCK_MS = 350;
const RESULT_MS = 2500;
const TOSS_MS = 8000;
const FASTEST_MS = 130;

// --- The lobby ---

fn on_lobby() {
    allow_settings([]);
    set_lobby_options(#{ wins: [3, 1, 5], players: [4, 2, 6], computers: ["normal", "easy", "hard"] });
    show_leaders();
    fill_seats(());
}

fn on_lobby_joined(player) { if !is_computer(player) { fill_seats(()); } }
fn on_lobby_left(player) { if !is_computer(player) { fill_seats(player); } }
fn on_lobby_set(key) { fill_seats(()); }

// Computers take the seats that people leave empty.
fn fill_seats(leaver) {
    let people = players().filter(|it| !is_computer(it) && it != leaver).len();
    let wanted = if people == 0 { 0 } else { lobby_option("players") - people };
    for (name, n) in COMPUTERS {
        let player = find_player(name);
        if player == () && n < wanted {
            add_computer(name);
        } else if player != () && is_computer(player) && n >= wanted {
            kick(player, "a person has the seat");
        }
    }
}

fn on_scores_changed(board) {
    if match_stage() == "lobby" { show_leaders(); }
}

fn show_leaders() {
    show_scores("Most matches won", top_scores("wins", 8).map(|it| #{ label: it.name, value: it.score, icon: "cup" }));
}

// --- Rounds ---

fn on_match_start() {
    set_world_data("floor", arena::spiral());
    for (player, n) in players() {
        set_player_data(player, "colour", COLOURS[n % COLOURS.len()]);
        set_player_data(player, "start", spawn_point(player));
        set_player_data(player, "wins", 0);
    }
    show_all("arena", #{ type: "camera" });
    show_all("order", #{ type: "order", below: [kinds::BOMB], above: [kinds::FLAME_TIP, kinds::FLAME_ARM, kinds::FLAME] });
    show_all("bomb", #{ type: "button", label: "Bomb", key: "space", icon: "logo" });
    show_all("taunt", #{ type: "button", label: "Taunt", key: "e", icon: "taunt", order: 1 });
    begin_round();
}

// The end of a round cancels these.
fn later(ms, name, data) {
    tag_timer(set_timer(ms, name, data), "round");
}

fn standing() { players().filter(|it| unit_of(it) != ()) }
fn is_on() { world_data("phase") == "on" }

fn begin_round() {
    cancel_timers("round");
    for unit in units() {
        remove_unit(unit);
    }
    arena::rebuild(players().map(|it| player_data(it, "start")));
    for player in players() {
        let start = player_data(player, "start");
        let unit = spawn_unit(start[0], start[1], #{ owner: player, solid: false, colour: player_data(player, "colour") });
        set_unit_data(unit, "bombs", 1);
        set_unit_data(unit, "fire", 2);
        set_player_data(player, "toss", 0);
        arena::fence(start);
        show(player, "you", #{ type: "highlight", tiles: [start], colour: 0xFFFFFF });
        cue(player, #{ unit: unit, say: "That's me!", ms: READY_MS });
        hide(player, "bomb");
        show_powers(player);
    }
    let round = (world_data("round") ?? 0) + 1;
    set_world_data("round", round);
    set_world_data("phase", "ready");
    show_all("news", #{ type: "banner", text: `Round ${round}`, detail: `First to ${lobby_option("wins")} wins` });
    show_wins();
    later(READY_MS, "go", ());
}

fn start_play() {
    set_world_data("phase", "on");
    arena::drop_fences();
    for player in standing() {
        hide(player, "you");
        if is_computer(player) { later(random(300), "think", unit_of(player)); }
    }
    hide_all("news");
    cue_all(#{ banner: "Go!", sound: "go", ms: 700 });
    show_all("clock", #{ type: "countdown", ms: ROUND_MS });
    later(ROUND_MS, "hurry", ());
    later(0, "judge", ());
}

fn hurry() {
    if world_data("phase") == "on" && world_data("rocks") == 0 {
        hide_all("clock");
        cue_all(#{ banner: "The roof is falling!", colour: 0xFF7A59, ms: 1500 });
        drop_rock();
    }
}

fn drop_rock() {
    for tile in arena::doomed(1).filter(|it| is_on()) {
        for unit in units_at(tile[0], tile[1]) {
            if owner_of(unit) == () { remove_unit(unit); } else { knock_out(unit, ()); }
        }
        arena::cover(tile[0], tile[1], kinds::ROCK);
        cue_all(#{ x: tile[0], y: tile[1], sound: "thud" });
        set_world_data("rocks", world_data("rocks") + 1);
        show_all("rocks", #{ type: "highlight", tiles: arena::doomed(3), colour: 0xFF3020 });
        // Nobody wants to watch computers for long.
        later(if standing().all(|it| is_computer(it)) { ROCK_MS / 3 } else { ROCK_MS }, "rock", ());
    }
}

fn knock_out(unit, by) {
    let player = owner_of(unit);
    cue_all(#{ unit: unit, effect: "puff", sound: "out", colour: colour_of(unit) });
    remove_unit(unit);
    show_status(player, ["You are out", "Tap a tile to toss a bomb"]);
    show(player, "bomb", #{ type: "button", label: "Bomb", key: "space", icon: "logo", disabled: true });
    if by != () && by != player && player_exists(by) {
        notify_all(`${name_of(by)} got ${name_of(player)}.`);
    }
    // The same blast may yet take the last one too.
    later(blasts::FLAME_MS, "judge", ());
}

fn judge() {
    let left = standing();
    if !is_on() {
        return;
    } else if left.len() > 1 {
        return if left.all(|it| is_computer(it)) { hurry() };
    }
    set_world_data("phase", "over");
    hide_all("clock");
    hide_all("rocks");
    later(RESULT_MS, "next", ());
    if left.is_empty() {
        return show_all("news", #{ type: "banner", text: "A draw" });
    }
    let winner = left[0];
    set_player_data(winner, "wins", player_data(winner, "wins") + 1);
    show_all("news", #{ type: "banner", text: `${name_of(winner)} takes the round`, colour: player_data(winner, "colour") });
    cue_all(#{ unit: unit_of(winner), effect: "sparkle", sound: "win" });
    show_wins();
}

fn next_round() {
    let winners = players().filter(|it| player_data(it, "wins") >= lobby_option("wins") || players().len() == 1);
    if winners.is_empty() {
        return begin_round();
    }
    hide_all("news");
    end_match(winners);
}

fn on_match_end(winners) {
    for player in winners.filter(|it| !is_computer(it)) {
        add_score("wins", player, 1);
    }
}

fn on_player_left(player) {
    later(0, "judge", ());
}

fn on_timer(name, data) {
    switch name {
        "think" => return think(data),
        "go" => start_play(),
        "blast" if unit_exists(data) => {
            let by = unit_data(data, "player");
            for unit in blasts::explode(data).filter(|it| is_on()) { knock_out(unit, by); }
        }
        "burnt out" => blasts::burn_out(data),
        "hurry" => hurry(),
        "rock" => drop_rock(),
        "judge" => judge(),
        "next" => next_round(),
    }
    computers::survey();
}

fn think(unit) {
    if unit_exists(unit) {
        later(speed_of(unit), "think", unit);
        if computers::think(unit) { drop_bomb(owner_of(unit)); }
    }
}

// --- Playing ---

fn on_button(player, name) {
    let unit = unit_of(player);
    if name == "bomb" {
        drop_bomb(player);
    } else if unit != () && current_ms() >= (unit_data(unit, "quiet") ?? 0) {
        set_unit_data(unit, "quiet", current_ms() + 1500);
        cue_all(#{ unit: unit, say: TAUNTS[random(TAUNTS.len())], ms: 1500 });
    }
}

fn drop_bomb(player) {
    let unit = unit_of(player);
    if is_on() && unit != () && !is_blocked(x_of(unit), y_of(unit)) && blasts::bombs_of(player) < unit_data(unit, "bombs") {
        blasts::drop(player, x_of(unit), y_of(unit), unit_data(unit, "fire"));
        computers::survey();
    }
}

fn on_click(player, x, y, unit) {
    let is_ready = current_ms() >= player_data(player, "toss");
    if is_on() && unit_of(player) == () && is_ready && !is_blocked(x, y) && units_at(x, y).is_empty() {
        set_player_data(player, "toss", current_ms() + TOSS_MS);
        blasts::drop(player, x, y, 1);
        computers::survey();
    } else if is_on() && !is_ready {
        cue(player, #{ x: x, y: y, float: `${(player_data(player, "toss") - current_ms()) / 1000 + 1} s` });
    }
}

fn on_player_moved(player, x, y) {
    let unit = unit_of(player);
    for thing in units_at(x, y).filter(|it| unit != ()) {
        if blasts::is_flame(thing) && is_on() {
            return knock_out(unit, unit_data(thing, "player"));
        } else if blasts::is_item(thing) {
            pick_up(unit, thing);
        }
    }
}

fn pick_up(unit, item) {
    let power = ["bombs", "fire", "speed"][kind_of(item) - kinds::MORE_BOMBS];
    remove_unit(item);
    set_unit_data(unit, power, (unit_data(unit, power) ?? 1) + 1);
    if power == "speed" {
        set_speed(unit, max(speed_of(unit) - 25, FASTEST_MS));
    }
    cue_all(#{ unit: unit, effect: "sparkle", float: `+ ${power}` });
    cue(owner_of(unit), #{ sound: "item" });
    show_powers(owner_of(unit));
}

fn show_powers(player) {
    let unit = unit_of(player);
    show_status(player, [
        #{ label: "Bombs", value: unit_data(unit, "bombs"), icon: kinds::MORE_BOMBS },
        #{ label: "Fire", value: unit_data(unit, "fire"), icon: kinds::MORE_FIRE },
        #{ label: "Speed", value: unit_data(unit, "speed") ?? 1, icon: kinds::MORE_SPEED },
    ]);
}

fn show_wins() {
    show_scores("Rounds", players().map(|it| #{ label: name_of(it), value: player_data(it, "wins"), colour: player_data(it, "colour") }));
}

// `mordant chaos` calls this as it goes.
fn on_check() {
    blasts::bombs().all(|it| is_blocked(x_of(it), y_of(it))) && players().all(|it| units_of(it).len() <= 1)
}
