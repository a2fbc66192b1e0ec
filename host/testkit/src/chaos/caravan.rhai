// A game of travel: players go from room to room with coins on themselves and in their
// timers, and rooms count the messages between them.

const ZONES = ["port", "oasis", "well"];

fn on_start() {
    set_interval(700, "write");
}

fn count(value) {
    value ?? 0
}

fn add(player, key, amount) {
    set_player_data(player, key, count(player_data(player, key)) + amount);
}

// Fails now and then, whatever has been undone.
fn slip(odds) {
    if (current_tick() + random(odds)) % odds == 0 {
        throw "a slip";
    }
}

fn on_interact(unit, x, y) {
    let player = owner_of(unit);
    add(player, "minted", 1);
    add_score("minted", player, 1);
    switch random(8) {
        0 => travel(player, ZONES[random(3)]),
        1 => travel(player, if random(3) == 0 { "nowhere" } else { open_instance("tomb") }),
        2 => {
            add(player, "lent", 1);
            return set_player_timer(player, 100 + random(3000), "repay", ());
        }
    }
    add(player, "purse", 1);
    slip(9);
}

fn travel(player, room) {
    if room != room_name() {
        transfer(player, room);
    }
}

fn on_player_timer(player, name, data) {
    add(player, "lent", -1);
    add(player, "purse", 1);
    slip(9);
}

fn on_transfer_out(player, room) {
    slip(15);
}

fn on_transfer_in(player, from) {
    show_status(player, [["From", from]]);
    slip(15);
}

fn on_transfer_failed(player, room, reason) {
    notify(player, reason);
    slip(15);
}

fn on_death(unit, killer) {
    set_hp(unit, 20);
}

// Each zone numbers what it sends to each other.
fn on_timer(name, data) {
    let to = ZONES[random(3)];
    if room_name() in ZONES && to != room_name() {
        let number = count(world_data(`to ${to}`)) + 1;
        set_world_data(`to ${to}`, number);
        send_to_room(to, "number", number);
    }
}

fn on_room_message(from, name, number) {
    if number != count(world_data(`from ${from}`)) + 1 {
        set_world_data("wrong", `message ${number} from ${from} came out of turn`);
    }
    set_world_data(`from ${from}`, number);
}

fn on_message_failed(room, name, number, reason) {
    set_world_data("wrong", `message ${number} to ${room} came back: ${reason}`);
}

fn on_check() {
    if world_data("wrong") != () {
        throw world_data("wrong");
    }
    for player in players() + away_players() {
        let has = count(player_data(player, "purse")) + count(player_data(player, "lent"));
        if has != count(player_data(player, "minted")) || count(player_data(player, "lent")) < 0 {
            throw `player ${player} has ${has} coins, and minted ${player_data(player, "minted")}`;
        }
    }
}
