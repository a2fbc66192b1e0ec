#!/usr/bin/env python3
"""A Mordant bot: it walks in a square, dyes as it goes, and prints what it sees and hears.

It speaks version 2 of docs/protocol.md over TCP, with the standard library alone.
"""

import argparse
import contextlib
import os
import socket
import sys
import time
from dataclasses import dataclass
from pathlib import Path

MAGIC = b"\x11\x68"
AHEAD = [(0, 1), (1, 0), (0, -1), (-1, 0)]
STEP, TURN, INTERACT, CHAT = 0xA0, 0xA1, 0xA2, 0xA4
ROOM_CHOICES = {"any": b"\x01", "new": b"\x02", "private": b"\x03", "list": b"\x06"}
STAGES = ["open", "lobby", "running", "ended"]
SIDE = 3
SILENCE_S = 25  # The host pings every 10 s.


class Failure(Exception):
    """Why the bot cannot go on."""


def num(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([128 | value & 127]) + num(value >> 7)


def text(value: str) -> bytes:
    data = value.encode(errors="replace")
    return num(len(data)) + data


def printable(line: str) -> str:
    """Keeps other people's text from steering the terminal."""
    return "".join(char if char.isprintable() else "?" for char in line)


def show(line: str) -> None:
    print(printable(line), flush=True)


class Reader:
    """The fields of one message."""

    def __init__(self, data: bytes) -> None:
        self.rest = memoryview(data)

    def take(self, count: int) -> bytes:
        if count > len(self.rest):
            raise Failure("the host sent a message that is cut short")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return bytes(taken)

    def byte(self) -> int:
        return self.take(1)[0]

    def num(self) -> int:
        value = shift = 0
        while (byte := self.byte()) >= 128:
            value |= (byte & 127) << shift
            shift += 7
        return value | byte << shift

    def text(self, size: int | None = None) -> str:
        return self.take(self.num() if size is None else size).decode(errors="replace")


class Wire:
    """Messages over a socket."""

    def __init__(self, stream: socket.socket) -> None:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = stream
        self.unread = bytearray()
        self.parts = bytearray()
        self.heard = time.monotonic()

    def send(self, message: bytes) -> None:
        if len(message) > 4095:
            raise Failure("a name, password or chat line is too long for a frame")
        self.stream.settimeout(SILENCE_S)
        self.stream.sendall(MAGIC + len(message).to_bytes(2, "big") + message)

    def receive(self, deadline: float) -> Reader | None:
        """The next message, or None at the deadline."""
        while (frame := self.frame(deadline)) is not None:
            if frame[0] not in (0x8E, 0x8F):
                return Reader(frame)
            self.parts += frame[1:]
            if len(self.parts) > 64 << 20:
                raise Failure("the host sent a message that is too large")
            if frame[0] == 0x8F:
                whole, self.parts = bytes(self.parts), bytearray()
                return Reader(whole)
        return None

    def frame(self, deadline: float) -> bytes | None:
        while True:
            if len(self.unread) >= 4:
                size = int.from_bytes(self.unread[2:4], "big")
                if self.unread[:2] != MAGIC or not 1 <= size <= 4095:
                    raise Failure("that is not the plain TCP port of a Mordant host")
                if len(self.unread) >= 4 + size:
                    frame = bytes(self.unread[4 : 4 + size])
                    del self.unread[: 4 + size]
                    return frame
            now = time.monotonic()
            if now - self.heard > SILENCE_S:
                raise Failure(f"the host has said nothing for {SILENCE_S} s")
            if now >= deadline:
                return None
            self.stream.settimeout(deadline - now)
            with contextlib.suppress(TimeoutError):
                if not (data := self.stream.recv(65536)):
                    raise Failure("the host closed the connection")
                self.unread += data
                self.heard = time.monotonic()


@dataclass
class Unit:
    x: int
    y: int
    owner: int | None
    name: str
    step_ms: int | None


class Bot:
    """It keeps no tiles and predicts nothing: it waits for the answer to each step."""

    def __init__(self, wire: Wire, token_file: Path | None) -> None:
        self.wire = wire
        self.token_file = token_file
        self.player = self.sent = self.answered = 0
        self.left = False
        self.settings: dict[str, str] = {}
        self.units: dict[int, Unit] = {}

    def join(self, name: str, password: str, room: str | None) -> None:
        token = b""
        if self.token_file and self.token_file.exists():
            token = self.token_file.read_bytes()
            if len(token) not in (0, 16):
                raise Failure(f"{self.token_file} does not hold a token")
        fields = text(name) + (b"\x01" + token if token else b"\x00") + b"\x00" + text(password)
        if room:
            fields += b"\x00" + ROOM_CHOICES.get(room.strip().lower(), b"\x04" + text(room))
        self.wire.send(b"\x00\x00\x02DYEW" + fields)
        while not self.settings and not self.left:
            self.listen(0.05)

    def play(self, steps: int | None, greeting: str) -> None:
        if greeting and not self.left:
            self.command(CHAT, b"\x01" + text(greeting))
        tried = 0
        while not self.left and (steps is None or tried < steps):
            own = [key for key, unit in self.units.items() if unit.owner == self.player]
            if not own or self.answered < self.sent:
                self.listen(0.05)
                continue
            way = bytes([tried // SIDE % 4])
            self.command(TURN, way)
            self.command(INTERACT)
            self.command(STEP, way)
            tried += 1
            self.listen((self.units[min(own)].step_ms or int(self.settings["unit.step_ms"])) / 1000)

    def leave(self) -> None:
        if not self.left:
            self.wire.send(b"\xfe")
            self.listen(2)

    def command(self, opcode: int, fields: bytes = b"") -> None:
        self.sent += 1
        self.wire.send(bytes([opcode]) + num(self.sent) + fields)

    def listen(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.left and (message := self.wire.receive(deadline)):
            self.take(message.byte(), message)

    def take(self, opcode: int, fields: Reader) -> None:
        match opcode:
            case 0x80:
                self.player, _tick, token = fields.num(), fields.num(), fields.take(16)
                self.sent = self.answered = fields.num()
                if self.token_file:
                    secret = os.open(self.token_file, os.O_WRONLY | os.O_CREAT, 0o600)
                    with open(secret, "wb") as file:
                        file.write(token)
                show(f"joined as player {self.player}")
            case 0x81:
                self.settings.update((fields.text(), fields.text()) for _ in range(fields.num()))
            case 0x83 | 0x92:
                if opcode == 0x83:
                    fields.num()  # The ticks that have passed.
                while fields.rest:
                    self.take_entry(fields.byte(), fields)
            case 0x84:
                show(f"notice: {fields.text()}")
            case 0x85:
                player, name, _channel = fields.num(), fields.text(), fields.byte()
                show(f"{name or f'Player {player}'} says: {fields.text()}")
            case 0x89:
                self.units.clear()
            case 0x8D:
                show(f"room {fields.text()}")
            case 0x93:
                for _ in range(fields.num()):
                    name, stage = fields.text(), STAGES[fields.byte() % len(STAGES)]
                    count, places, is_open = fields.num(), fields.num(), fields.byte()
                    state = f"{stage}, {count} of {places}{'' if is_open else ', shut'}"
                    show(f"{name}: {state}, led by {fields.text() or 'a guest'}")
            case 0xF1:
                code = fields.byte()
                raise Failure(f"refused (code {code}): {fields.text(fields.byte())}")
            case 0xF2:
                raise Failure("the host is away for now" if fields.byte() else "the host shut down")
            case 0xF3:
                raise Failure(f"kicked: {fields.text(fields.byte())}")
            case 0xF8:
                self.wire.send(b"\xf9" + fields.take(4))
            case 0xFF:
                self.left = True

    def take_entry(self, tag: int, fields: Reader) -> None:
        if tag >= 0x80:
            fields.take(fields.num())
        elif tag >= 0x40:
            unit = self.known(16 * fields.num() + (tag >> 2 & 15))
            east, north = AHEAD[tag & 3]
            self.place(unit, unit.x + east, unit.y + north)
        elif tag < 0x04:
            fields.num()  # A turn.
        elif tag & ~3 == 0x08:
            self.place(self.known(fields.num()), fields.num(), fields.num())
        elif tag & ~3 == 0x0C:
            self.take_unit(fields)
        elif tag == 0x10:
            self.units.pop(fields.num(), None)
        elif tag == 0x14:
            self.answered = fields.num()
        elif tag == 0x18:
            _tile = fields.num(), fields.num(), fields.num(), fields.byte(), fields.num()
        else:
            raise Failure(f"the host sent an entry with the unknown tag {tag:02X}")

    def take_unit(self, fields: Reader) -> None:
        key, x, y, flags = fields.num(), fields.num(), fields.num(), fields.byte()
        owner = fields.num() if flags & 0x01 else None
        name = fields.text() if flags & 0x02 else f"Player {owner}" if owner else f"Unit {key}"
        for flag in (0x04, 0x08, 0x10, 0x10):  # Kind, colour, hp and most hp.
            if flags & flag:
                fields.num()
        if flags & 0x20:
            fields.take(2)  # Size and body.
        step_ms = fields.num() if flags & 0x40 else None
        if flags & 0x80:
            fields.take(fields.num())
        self.units[key] = Unit(x, y, owner, name, step_ms)
        self.place(self.units[key], x, y)

    def known(self, key: int) -> Unit:
        if key not in self.units:
            raise Failure(f"the host moved unit {key}, which it never described")
        return self.units[key]

    def place(self, unit: Unit, x: int, y: int) -> None:
        unit.x, unit.y = x, y
        show(f"{unit.name} is at {x}, {y}")


def address(value: str) -> tuple[str, int]:
    host, _, port = value.rpartition(":")
    if "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise argparse.ArgumentTypeError(f"{value!r} is not HOST:PORT or a port")
    return host.strip("[]") or "127.0.0.1", int(port)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("address", nargs="?", type=address, default="8081", help="default: 127.0.0.1:8081")
    add("--name", default="", help="default: a guest")
    add("--token-file", type=Path, help="keeps the token, which alone gives a name back")
    add("--password", default="", help="the host's, if it has one")
    add("--room", metavar="new|private|any|list|CODE", help="for a host that has many rooms")
    add("--say", default="Hello!", help="a line for everyone, on joining")
    add("--steps", type=int, help="leave after this many; default: at Ctrl-C")
    args = parser.parse_args()
    try:
        try:
            stream = socket.create_connection(args.address, timeout=5)
        except (OSError, UnicodeError) as error:
            raise Failure("cannot connect to {}:{}: {}".format(*args.address, error)) from error
        with stream:
            bot = Bot(Wire(stream), args.token_file)
            with contextlib.suppress(KeyboardInterrupt):
                bot.join(args.name, args.password, args.room)
                bot.play(args.steps, args.say)
            bot.leave()
    except (Failure, OSError) as error:
        sys.exit(printable(f"bot: {error}"))


if __name__ == "__main__":
    main()
