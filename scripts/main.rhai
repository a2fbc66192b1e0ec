// The open field. Interact dyes the tile in front of you in your colour, and whoever has the most
// tiles leads. Attack sends a rival back to where they started.

// These can be told apart with the common kinds of colour blindness (Okabe and Ito's palette).
const COLOURS = [0xE69F00, 0x56B4E9, 0x009E73, 0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7];

fn on_start() {
    set_interval(1000, "scores");
    on_reload();
}

fn on_reload() {
    show_all("dye", #{ type: "button", label: "Dye", key: "e", does: "interact" });
    show_all("hit", #{ type: "button", label: "Hit", key: "space", does: "attack" });
}

fn on_player_joined(player) {
    for unit in units_of(player) {
        set_colour(unit, colour_for(player));
        if can_come_back(player) && player_data(player, "tiles") == () { join_the_crowd(unit); }
    }
    notify(player, "Dye the field: the most tiles lead.");
    // A player with a name keeps their data while they are away.
    if player_data(player, "tiles") != () {
        add_to(player, "tiles", 0);
        set_world_data("scores are stale", true);
    }
}

// The spawn is in a corner, which is all that DyeWars's own client draws. Others go where the crowd is.
fn join_the_crowd(unit) {
    let start = spawn_point();
    let x = world_width() / 2;
    let y = world_height() / 2;
    let is_by_the_spawn = distance(x_of(unit), y_of(unit), start[0], start[1]) <= 3;
    if is_by_the_spawn && distance(x, y, start[0], start[1]) > 100 && players_near(x, y, 15).len() >= 20 {
        teleport(unit, x, y);
    }
}

fn colour_for(player) {
    COLOURS[(player - 1) % 7]
}

// Their dye stays on the field, for others to take.
fn on_player_left(player) {
    if tiles_of(player) > 0 {
        set_world_data("scores are stale", true);
    }
}

fn on_interact(unit, x, y) {
    let player = owner_of(unit);
    let rival = tile_data(x, y, "owner");
    if is_blocked(x, y) || rival == player {
        return;
    }
    set_tile_dye(x, y, colour_of(unit));
    set_tile_data(x, y, "owner", player);
    add_to(player, "tiles", 1);
    if rival != () && player_exists(rival) {
        add_to(rival, "tiles", -1);
    }
    set_world_data("scores are stale", true);
}

// A unit that has hit points again when this ends is not removed.
fn on_death(unit, killer) {
    let player = owner_of(unit);
    if player == () {
        return;
    }
    let winner = if killer != () { owner_of(killer) };
    if winner != () {
        add_to(winner, "wins", 1);
        notify_near(x_of(unit), y_of(unit), `${name_of(winner)} beat ${name_of(player)}.`);
    }
    notify(player, "Back to the spawn!");
    cue_all(#{ unit: unit, effect: "puff", sound: "hit", colour: colour_of(unit) });
    heal(unit, max_hp_of(unit));
    let start = spawn_point(player);
    teleport(unit, start[0], start[1]);
    if can_come_back(player) { join_the_crowd(unit); }
}

// Once a second is often enough for a table that everyone is sent.
fn on_timer(name, data) {
    if name == "scores" && world_data("scores are stale") == true {
        set_world_data("scores are stale", ());
        let leaders = best_players("tiles", 8).filter(|player| tiles_of(player) > 0);
        show_scores("Most dye", leaders.map(|it| #{ label: name_of(it), value: tiles_of(it), colour: colour_for(it) }));
    }
}

// `mordant chaos` calls this as it goes.
fn on_check() {
    players().all(|player| tiles_of(player) >= 0)
}

fn tiles_of(player) {
    player_data(player, "tiles") ?? 0
}

fn add_to(player, key, amount) {
    set_player_data(player, key, (player_data(player, key) ?? 0) + amount);
    show_status(player, [["Tiles", tiles_of(player)], ["Wins", player_data(player, "wins") ?? 0]]);
}
