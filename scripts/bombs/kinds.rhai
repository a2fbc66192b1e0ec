// Kinds of tile: their places in the map's tileset.
export const CRATE = 6;
export const ROCK = 7;

// Kinds of unit. art.toml has a picture for each.
export const BOMB = 10;
export const FLAME = 11;
export const FLAME_ARM = 12;
export const FLAME_TIP = 13;
export const MORE_BOMBS = 20;
export const MORE_FIRE = 21;
export const MORE_SPEED = 22;

// By direction: north, east, south and west.
export const DX = [0, 1, 0, -1];
export const DY = [1, 0, -1, 0];
