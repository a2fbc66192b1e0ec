// The ways between the town, the inn and the caves.

// Those who enter the cave within this long of the first are one party, and share a cave.
const PARTY_MS = 10000;

fn enter(player, zone) {
    if room_name() == "" {
        return notify(player, "The way is shut: this server has no zones.");
    }
    if zone == "town" {
        return transfer(player, zone, `from ${zone_name()}`);
    }
    if zone == "cave" && world_data("party's cave") == () {
        set_world_data("party's cave", open_instance("cave"));
        set_timer(PARTY_MS, "party is in");
    }
    transfer(player, if zone == "cave" { world_data("party's cave") } else { zone });
}

fn greet(player) {
    notify(player, switch zone_name() {
        "inn" => "You rest by the fire, and your wounds close.",
        "cave" => "This cave is your party's own.",
        _ => "The town is safe. Monsters and gold lie to the north and east.",
    });
    if zone_name() == "inn" {
        heal(unit_of(player), max_hp_of(unit_of(player)));
    }
}
