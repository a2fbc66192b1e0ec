// The game behind the site: each step scores, and the shop grants items.

const ITEMS = ["potion", "sword"];

fn on_player_joined(player) {
    notify(player, `Your bag: ${player_data(player, "bag") ?? #{}}`);
}

fn on_player_moved(player, x, y) {
    add_score("steps", player, 1);
}

fn on_command(name, words) {
    let player = command_player();
    if name != "grant" || player == () || words.len() != 1 || words[0] !in ITEMS {
        throw "the only command is `grant ITEM`, for a player";
    }
    let item = words[0];
    let bag = player_data(player, "bag") ?? #{};
    bag[item] = (bag[item] ?? 0) + 1;
    set_player_data(player, "bag", bag);
    notify(player, `Your ${item} has arrived.`);
    emit("granted", #{ player: player, item: item });
    bag[item]
}
