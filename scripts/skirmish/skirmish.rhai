// A skirmish. Each player has a base that turns out troops. Lose it and you are out, and may watch.
// The last one standing wins. With `mordant serve --rooms 100`, all rooms share one table of wins.

const BASE = 7;
const SOLDIER = 8;
const ARCHER = 9;

const TREE = 2;
const WATER = 3;

const BASE_HP = 1500;
const RECRUIT_MS = 3000;

// A base stops at this many more units than its player began with.
const RECRUITS = 40;

// From then on the bases crumble, so that no match goes on for ever.
const SUDDEN_DEATH_MS = 600000;

// Woods and ponds, too small to wall anyone in, and clear of the armies.
fn on_start() {
    for n in 0..min(world_width() * world_height() / 130, 4000) {
        let x = random(world_width());
        let y = random(world_height());
        if units_near(x, y, 5).is_empty() {
            grow(x, y, if n % 3 == 0 { WATER } else { TREE });
        }
    }
}

fn grow(x, y, kind) {
    for n in 0..10 {
        if is_free(x, y) {
            set_blocked(x, y, true);
            set_tile_kind(x, y, kind);
        }
        if random(2) == 0 { x += random(3) - 1; } else { y += random(3) - 1; }
    }
}

fn on_player_joined(player) {
    for unit in units_of(player) {
        set_kind(unit, SOLDIER);
    }
    let start = spawn_point(player);
    let base = #{ owner: player, kind: BASE, size: 3, hp: BASE_HP, fixed: true };
    // A player's data outlasts a match, so each key is set anew.
    set_player_data(player, "base", spawn_if_room(start[0], start[1], base));
    set_player_data(player, "kills", 0);
    train(player, ());
}

// Gives `()` if the map is full.
fn spawn_if_room(x, y, options) {
    try {
        return spawn_unit(x, y, options);
    } catch (error) {
        if error != "there is no room on the map" { throw; }
    }
}

fn on_match_start() {
    if standing().len() < players().len() {
        notify_all("There is no room for every base. Choose a larger map, or fewer units.");
        return end_match([]);
    }
    set_interval(RECRUIT_MS, "recruit");
    set_timer(SUDDEN_DEATH_MS, "sudden death");
    cue_all(#{ banner: "Destroy every other base" });
    show_all("clock", #{ type: "countdown", text: "Bases crumble in", ms: SUDDEN_DEATH_MS });
    show_all("soldiers", #{ type: "button", label: "Soldiers", key: 1, does: 1, icon: SOLDIER, order: 1 });
    show_all("archers", #{ type: "button", label: "Archers", key: 2, does: 2, icon: ARCHER, order: 2 });
    show_all("both", #{ type: "button", label: "Both", key: 3, does: 3, icon: BASE, order: 3 });
    show_table();
}

fn on_action(player, key) {
    if key >= 1 && key <= 3 {
        train(player, [SOLDIER, ARCHER, ()][key - 1]);
    }
}

// With no kind, the base trains both.
fn train(player, kind) {
    set_player_data(player, "training", kind);
    let name = if kind == SOLDIER { "soldiers" } else if kind == ARCHER { "archers" } else { "both" };
    show_status(player, [["Training", name]]);
}

fn on_timer(name, data) {
    if name == "recruit" {
        for player in standing() {
            recruit(player);
        }
        show_table();
    } else if name == "sudden death" {
        notify_all("The bases are crumbling!");
        hide_all("clock");
        set_interval(1000, "crumble");
    } else {
        for player in standing() {
            damage(base_of(player), 10 + random(10));
        }
    }
}

fn recruit(player) {
    if units_of(player).len() > setting("unit.per_player") + RECRUITS {
        return;
    }
    let base = base_of(player);
    let kind = player_data(player, "training") ?? (SOLDIER + random(2));
    let unit = spawn_if_room(x_of(base) + 1, y_of(base) + 1, #{ owner: player, kind: kind });
    if unit != () && kind == ARCHER {
        set_range(unit, 4);
        set_max_hp(unit, max(hp_of(unit) / 2, 1));
    }
}

// Idle troops hit back, and come to their base's aid.
fn on_damage(unit, amount, attacker) {
    if attacker == () || owner_of(attacker) == owner_of(unit) {
        return;
    }
    let helpers = if is_fixed(unit) { units_near(x_of(unit) + 1, y_of(unit) + 1, 3) } else { [unit] };
    for helper in helpers {
        if !has_orders(helper) && owner_of(helper) == owner_of(unit) {
            attack_move(helper, x_of(attacker), y_of(attacker));
        }
    }
}

fn can_attack(attacker, target) {
    !is_fixed(attacker) && owner_of(attacker) != owner_of(target)
}

fn on_death(unit, killer) {
    if killer != () {
        set_player_data(owner_of(killer), "kills", player_data(owner_of(killer), "kills") + 1);
    }
    if kind_of(unit) == BASE {
        cue_all(#{ unit: unit, effect: "burst", sound: "boom", shake: true });
        defeat(owner_of(unit), "has lost their base");
    }
}

fn on_player_left(player) {
    if base_of(player) != () {
        defeat(player, "has left");
    }
}

fn defeat(player, how) {
    set_player_data(player, "base", ());
    // Each dies by itself, so that a large army does not outrun this hook's budget.
    for unit in units_of(player) {
        if kind_of(unit) != BASE { set_hp(unit, 0); }
    }
    set_watching(player, true);
    show_status(player, []);
    notify_all(`${name_of(player)} ${how}.`);
    show_table();
    if standing().len() <= 1 {
        end_match(standing());
    }
}

fn base_of(player) {
    player_data(player, "base")
}

// A base that has no hit points has fallen, even if its `on_death` is yet to run.
fn standing() {
    players().filter(|player| base_of(player) != () && hp_of(base_of(player)) > 0)
}

fn show_table() {
    let best = best_players("kills", 16);
    show_scores("Kills", best.map(|player| [
        if base_of(player) == () { `${name_of(player)} (out)` } else { name_of(player) },
        player_data(player, "kills"),
    ]));
}

fn on_match_end(winners) {
    for player in winners {
        add_score("wins", player, 1);
    }
}

fn on_lobby() {
    show_wins();
}

fn on_scores_changed(board) {
    if match_stage() == "lobby" { show_wins(); }
}

fn show_wins() {
    show_scores("Most wins", top_scores("wins", 10).map(|it| [it.name, it.score]));
}
