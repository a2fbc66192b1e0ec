// Kinds of tile: their places in the map's tileset.
export const ICE = 5;
export const TRAP = 6;
export const DOOR = 8;

// Kinds of unit. The viewer has a picture for each.
export const PERSON = 0;
export const SLIME = 1;
export const GOLD = 2;
export const KEY = 3;
export const POTION = 4;
export const SKELETON = 5;
export const MERCHANT = 6;
