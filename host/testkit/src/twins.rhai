// Ada has the west, up to x = 12, and Bo the east, past a wall that ends at WALL. SECRET decides all
// that she cannot see, and nothing that she can.

fn on_start() {
    set_teams_secret(true);
    for y in 0..40 {
        for x in 13..=WALL { set_blocked(x, y, true); }
    }
    set_hidden(spawn_unit(3, 3, #{ solid: false }), true);
}

fn on_player_joined(player) {
    teleport(unit_of(player), if player == 1 { 10 } else { 20 }, 5 + player);
}

fn on_action(player, key) {
    teleport(unit_of(player), 10, 6 + 14 * key);
}

fn draw(n) {
    (current_tick() * (7 + SECRET) + SECRET * 3) * 2654435761 / 4096 % n
}

fn on_tick(tick) {
    let ghost = units().find(|it| owner_of(it) == ());
    teleport(ghost, draw(13), draw(11));
    if draw(2) == 0 { reveal_to(ghost, 2); } else { clear_reveals(ghost); }

    let bo = unit_of(2);
    let x = WALL + 2 + draw(8);
    teleport(bo, x, draw(19));
    set_team(2, draw(3));
    set_hidden(bo, draw(5) == 0);
    set_view_range(bo, draw(23));
    set_unit_name(bo, `${draw(7)}`);
    set_tile_dye(x, draw(31), draw(5));
    set_opaque(x, draw(29), draw(2) == 0);
    notify_near(x, draw(17), "click");
    set_unit_label(bo, draw(3));
    set_unit_label(ghost, draw(3));
    cue_all(#{ unit: bo, say: draw(9) });
    cue_all(#{ unit: ghost, say: draw(9) });
    cue(1, #{ x: x, y: draw(19), effect: "spark" });
    show(2, "role", #{ type: "banner", text: draw(9) });

    // A door changes while she is far from it, and is as it was before she is back.
    set_tile_kind(10, 6, if y_of(unit_of(1)) > 14 && tick % 40 < 37 { draw(4) } else { 0 });
}
