// The ground: its crates, and the rocks that fall when a round goes on for too long.

import "kinds" as kinds;

const CRATES_IN_100 = 70;

// Puts a crate or a rock on a tile, and keeps what it covers.
fn cover(x, y, kind) {
    set_tile_data(x, y, "floor", tile_data(x, y, "floor") ?? tile_kind(x, y));
    set_tile_kind(x, y, kind);
    set_blocked(x, y, true);
}

fn uncover(x, y) {
    set_tile_kind(x, y, tile_data(x, y, "floor") ?? tile_kind(x, y));
    set_blocked(x, y, false);
}

// The tiles that the map has open, in a spiral from the edge to the middle.
fn spiral() {
    let tiles = [];
    for ring in 1..=min(world_width(), world_height()) / 2 {
        let east = world_width() - 1 - ring;
        let north = world_height() - 1 - ring;
        for x in ring..=east { tiles.push([x, north]); }
        for y in range(north - 1, ring - 1, -1) { tiles.push([east, y]); }
        for x in range(east - 1, ring - 1, -1) { if north > ring { tiles.push([x, ring]); } }
        for y in ring + 1..north { if east > ring { tiles.push([ring, y]); } }
    }
    tiles.filter(|it| !is_blocked(it[0], it[1]))
}

// Fresh crates, with room by each start to get away from a first bomb.
fn rebuild(starts) {
    for tile in world_data("floor") {
        let x = tile[0];
        let y = tile[1];
        let is_clear = starts.some(|it| distance(x, y, it[0], it[1]) <= 3);
        if is_clear || random(100) >= CRATES_IN_100 { uncover(x, y); } else { cover(x, y, kinds::CRATE); }
    }
    set_world_data("rocks", 0);
}

// Unseen walls hold a player until the round begins. A client predicts those, as it could not `freeze`.
fn fence(start) {
    for tile in world_data("floor") {
        if distance(tile[0], tile[1], start[0], start[1]) == 1 { set_blocked(tile[0], tile[1], true); }
    }
}

// Also that of one who has left meanwhile.
fn drop_fences() {
    for tile in world_data("floor") {
        set_blocked(tile[0], tile[1], tile_kind(tile[0], tile[1]) == kinds::CRATE);
    }
}

// Where the next rocks will fall.
fn doomed(count) {
    let tiles = [];
    for n in 0..count {
        let tile = world_data("floor", world_data("rocks") + n);
        if tile != () { tiles.push(tile); }
    }
    tiles
}
