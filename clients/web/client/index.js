export { Client, connect, listRooms } from "./client.js";
export { ConnectionError, socketAddress } from "./connection.js";
export { decode, encode } from "./messages.js";
export { AHEAD, EAST, NORTH, SOUTH, WEST, covers } from "./view.js";
