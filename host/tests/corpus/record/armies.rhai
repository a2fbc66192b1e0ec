// Crowds of each size in doorways, chases, duels, buildings, and walls that come and go.

fn squad(x, y, count, options) {
    let all = [];
    for i in 0..count { all.push(spawn_unit(x, y, options)); }
    all
}

fn anywhere() { [random(world_width()), random(world_height())] }

fn on_start() {
    set_world_data("keep", "armies");
    for y in 0..world_height() {
        set_blocked(24, y, !(y in 10..11 || y in 30..34));
        set_blocked(44, y, y > 4);
    }
    for i in 0..24 { set_blocked(52 + i % 6, 40 + i / 6 * 2, true); }
    set_interval(9000, "march");
    set_interval(2500, "build");
    set_interval(4000, "hunt");
    set_timer(500, "march");
}

fn on_player_joined(player) {
    set_team(player, player % 3);
    let x = 6 + player % 2 * 28;
    let y = 6 + player * 7 % 36;
    squad(x, y, 14, #{ owner: player, speed: 100 + 40 * (player % 3) });
    squad(x, y, 4, #{ owner: player, size: 2 + player % 3, speed: 150, hp: 400 });
    squad(x, y, 3, #{ owner: player, range: 4, damage: 6 });
    squad(x, y, 1, #{ owner: player, solid: false, speed: 20 });
    squad(x, y, 1, #{ owner: player, fixed: true, size: 2, range: 5 });
}

fn on_timer(name, data) {
    switch name {
        "march" => for player in players() {
            let goals = [anywhere(), anywhere()];
            let how = random(4);
            for unit in units_of(player) {
                if how == 0 { attack_move(unit, goals[0][0], goals[0][1]); } else { send_unit(unit, goals[0][0], goals[0][1]); }
                if how == 1 { attack_move(unit, goals[1][0], goals[1][1], true); }
            }
        }
        "build" => {
            let y = random(world_height());
            for i in 0..3 { if is_on_map(24, y + i) { set_blocked(24, y + i, !is_blocked(24, y + i)); } }
            let at = anywhere();
            set_timer(6000, "raze", spawn_unit(at[0], at[1], #{ fixed: true, size: 1 + random(3) }));
        }
        "raze" => if unit_exists(data) { remove_unit(data); }
        "hunt" => {
            let from = anywhere();
            let to = anywhere();
            let prey = spawn_unit(from[0], from[1], #{ speed: 200, hp: 30 });
            send_unit(prey, to[0], to[1]);
            send_unit(prey, from[0], from[1], true);
            for hunter in squad(to[0], to[1], 2, #{ speed: 120, size: 1 + random(2) }) {
                attack_unit(hunter, prey);
                set_timer(12000, "raze", hunter);
            }
            // Two that are alike, so that only a tie-break decides.
            let pair = squad(60, 2, 2, #{ range: 3, hp: 20 });
            attack_unit(pair[0], pair[1]);
            attack_unit(pair[1], pair[0]);
        }
    }
}

fn can_step(unit, x, y) { x != 30 || y % 4 == 0 }
fn can_attack(attacker, target) { (attacker + target) % 11 != 0 }
fn on_unit_arrived(unit) { set_colour(unit, current_tick()); }
