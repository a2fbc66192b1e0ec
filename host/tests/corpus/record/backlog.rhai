// A game whose hooks take more than a tick has. "owed" counts the deaths and timers yet to run.
import "ledger" as ledger;

fn toil(turns) {
    for turn in 0..turns {}
}

fn on_start() { set_world_data("keep", "backlog"); }

fn on_player_joined(player) {
    toil(700);
    set_player_data(player, "keep", name_of(player));
}

fn on_player_left(player) { toil(700); ledger::add("left", 1); }
fn on_action(player, key) { toil(100 * key); ledger::add("actions", 1); }
fn on_unit_arrived(unit) { toil(900); remove_unit(unit); }
fn can_step(unit, x, y) { toil(20); }
fn on_tick(tick) { if tick % 5 == 0 { toil(tick % 600); set_world_data("tick", tick); } }

fn on_timer(name, data) {
    switch name {
        "owed" => { toil(200); ledger::add("owed", -1); }
        "greedy" => { toil(1500); ledger::add("greedy", 1); }
    }
}

fn on_death(unit, killer) {
    toil(unit_data(unit, "turns"));
    ledger::add("owed", -1);
}

// A reload has a budget of its own, in which it can leave much for the ticks to do.
const BLAST = 0;

fn on_reload() {
    for i in 0..BLAST {
        let unit = spawn_unit(i % 30, 10 + i / 30);
        set_unit_data(unit, "turns", 200 + i % 7 * 100);
        set_timer(i, "owed");
        if BLAST < 100 {
            set_timer(i, "greedy");
            send_unit(spawn_unit(i % 30, 20), i % 30, 22);
        }
    }
    ledger::add("owed", 2 * BLAST);
    for unit in units() {
        if unit_data(unit, "turns") != () { damage(unit, 1000); }
    }
}
