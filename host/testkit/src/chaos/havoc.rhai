// A game that is no fun: it does at random all that a script can do to units, tiles and screens,
// and fails half way through now and then.

fn on_start() {
    set_interval(400, "havoc");
    set_world_data("bank", 1000);
    for player in players() + away_players() {
        set_player_data(player, "gold", 0);
    }
}

fn on_player_joined(player) {
    move_gold(player, 5);
    slip(8);
    show_status(player, [["Gold", player_data(player, "gold")]]);
}

fn on_player_left(player) {
    // One that was parked can run in the next lobby, which has no bank.
    if world_data("bank") == () { return; }
    move_gold(player, -(player_data(player, "gold") ?? 0));
    // A player who goes to another room does not wait for this to be mended.
    if room_name() == "" { slip(8); }
}

// Fails now and then, whatever has been undone.
fn slip(odds) {
    if (current_tick() + random(odds)) % odds == 0 {
        throw "a slip";
    }
}

// A dear hook, which lends a coin until a timer gives it back.
fn on_action(player, key) {
    for n in 0..key * 100 {}
    set_world_data("bank", world_data("bank") - 1);
    let loan = world_data("next loan") ?? 0;
    set_world_data("loans", `${loan}`, set_timer(key * 300, "repay", loan));
    set_world_data("next loan", loan + 1);
}

fn on_button(player, name) {
    hide(player, name);
    slip(4);
}

fn on_answer(player, name, text) {
    show(player, name, #{ type: "banner", text: text ?? "Nobody" });
    slip(4);
}

// A lock with a bug in it, which must hold all the same.
fn can_step(unit, x, y) {
    if is_locked(x, y) {
        throw "the lock is broken";
    }
}

fn is_locked(x, y) {
    x % 7 == 3 && y % 3 == 1
}

fn on_unit_moved(unit, x, y) {
    if is_locked(x, y) {
        set_world_data("picked", [x, y]);
    }
}

fn move_gold(player, amount) {
    set_world_data("bank", world_data("bank") - amount);
    set_player_data(player, "gold", (player_data(player, "gold") ?? 0) + amount);
}

fn on_interact(unit, x, y) {
    set_world_data("bank", world_data("bank") - 1);
    set_tile_dye(x, y, 1 + random(5));
    if random(4) == 0 {
        throw "the gold must go back to the bank";
    }
    let player = owner_of(unit);
    set_player_data(player, "gold", (player_data(player, "gold") ?? 0) + 1);
}

fn on_death(unit, killer) {
    if random(3) > 0 {
        set_hp(unit, 20);
    }
    slip(5);
}

fn on_timer(name, data) {
    if name == "repay" {
        set_world_data("bank", world_data("bank") + 1);
        set_world_data("loans", `${data}`, ());
        return slip(6);
    }
    let x = random(world_width());
    let y = random(world_height());
    let all = units();
    let people = players();
    if all.is_empty() || people.is_empty() {
        return;
    }
    let unit = all[random(all.len())];
    let player = people[random(people.len())];
    notify_near(x, y, `a noise at ${x}, ${y}`);
    let name = ["a", "b", "c"][random(3)];
    let element = [#{ type: "button", label: random(3) }, #{ type: "countdown", ms: 900 }, #{ type: "highlight", tiles: [[x, y]] }][random(3)];
    switch random(8) {
        0 | 1 => show(player, name, element),
        2 => show_all(name, element),
        3 => hide(player, name),
        4 => hide_all(name),
        5 => show(player, name, #{ type: "prompt", text: "Who?" }),
        6 => set_unit_label(unit, ["", "!"][random(2)]),
        _ => cue_all(#{ unit: unit, say: `I am ${unit}` }),
    }
    switch random(26) {
        0 if all.len() < 40 => if_room(|| spawn_unit(x, y, #{ size: 1 + random(3), solid: random(2) == 0 })),
        1 if all.len() < 40 => if_room(|| spawn_unit(x, y, #{ owner: player })),
        2 => remove_unit(unit),
        3 => if_room(|| teleport(unit, x, y)),
        4 => set_solid(unit, !is_solid(unit)),
        5 => set_blocked(x, y, !is_blocked(x, y)),
        6 => attack_move(unit, x, y),
        7 => set_colour(unit, 1 + random(5)),
        8 => set_team(player, random(3)),
        9 => set_watching(player, random(4) == 0),
        10 => show_menu(player, "menu", "Choose", [#{ label: "This", icon: 2 }, random(3)], #{ stays: random(2) == 0 }),
        11 => show_scores("Luck", [["Now", random(9)]]),
        12 => set_fixed(unit, random(4) == 0),
        13 | 14 => set_hidden(unit, random(3) > 0),
        15 => reveal_to(unit, player),
        16 => reveal_to_team(unit, 1 + random(2)),
        17 => set_view_range(unit, [(), 1, 9][random(3)]),
        18 => for n in 0..20 { set_opaque(random(world_width()), random(world_height()), random(2) == 0); },
        19 => set_teams_secret(random(3) > 0),
        20 => set_unit_name(unit, ["", "Grub"][random(2)]),
        21 => freeze(unit, random(900)),
        22 if owner_of(unit) == () => wander(unit, 3, 300),
        23 if find_player("Hal") == () => add_computer("Hal"),
        _ => damage(unit, 30),
    }
}

// Its own walls can shut a place in.
fn if_room(put) {
    try { put.call(); } catch (error) { throw error; }
}

fn on_check() {
    let gold = world_data("bank");
    for player in players() + away_players() {
        gold += player_data(player, "gold") ?? 0;
    }
    for timer in (world_data("loans") ?? #{}).values() {
        if !cancel_timer(timer) {
            throw `timer ${timer} is gone, and has not run`;
        }
        gold += 1;
    }
    if world_data("picked") != () {
        throw `a unit got past the lock at ${world_data("picked")}`;
    }
    if gold != 1000 {
        throw `there is ${gold} gold, not 1000`;
    }
}
