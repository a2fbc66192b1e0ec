// The merchant. The menu needs no code in the client: any version 2 client can show it.

import "bag" as bag;
import "kinds" as kinds;

const WARES = [
    #{ name: "Potion: heals 50", item: "potions", price: 10, most: 9, icon: 4 },
    #{ name: "A sharper sword", item: "swords", price: 40, most: 5, icon: 8 },
    #{ name: "Swift boots", item: "boots", price: 80, most: 1, icon: 0 },
];

fn open(player) {
    let rows = WARES.map(|ware| #{ label: ware.name, value: `${ware.price} gold`, icon: ware.icon });
    let text = "Monsters carry gold, and I carry all that you need to take it from them. What will it be?";
    show_menu(player, "shop", "The merchant", rows, #{ text: text, icon: kinds::MERCHANT, stays: true });
}

fn buy(player, choice) {
    let ware = WARES[choice];
    if bag::count(player, ware.item) >= ware.most {
        return notify(player, "You cannot carry more of those.");
    }
    if bag::count(player, "gold") < ware.price {
        return notify(player, "You cannot afford that.");
    }
    // If anything failed from here on, all of it would be undone: never gold gone and no sword.
    bag::give(player, "gold", -ware.price);
    bag::give(player, ware.item, 1);
    if ware.item == "boots" {
        set_speed(unit_of(player), speed_of(unit_of(player)) * 2 / 3);
    }
    notify(player, "Thank you!");
    cue(player, #{ sound: "coin" });
}
