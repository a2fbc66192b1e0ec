#!/usr/bin/env python3
"""A Mordant bot: it walks in a square, dyes as it goes, and prints what it sees and hears.

It speaks version 2 of docs/protocol.md over TCP, with messages.py and the standard library alone.
"""

import argparse
import contextlib
import os
import socket
import sys
import time
from pathlib import Path

from messages import Garbled, Message, decode, encode

MAGIC = b"\x11\x68"
AHEAD = [(0, 1), (1, 0), (0, -1), (-1, 0)]
ROOM_CHOICES = {"any": "quick", "new": "public", "private": "private", "list": "list"}
STAGES = ["open", "lobby", "running", "ended"]
SIDE = 3
REDIRECTS = 8
SILENCE_S = 25  # The host pings every 10 s.


class Failure(Exception):
    """Why the bot cannot go on."""


class Redirect(Exception):
    """The room is on another host of a cluster."""

    def __init__(self, claim: str, addresses: list[str]) -> None:
        self.claim = claim
        plain = [it for it in addresses if "/" not in it]
        if not plain:
            raise Failure(
                f"the room is at {' and '.join(addresses)}, and this bot speaks plain TCP"
            )
        self.address = address(plain[0])


def printable(line: str) -> str:
    """Keeps other people's text from steering the terminal."""
    return "".join(char if char.isprintable() else "?" for char in line)


def show(line: str) -> None:
    print(printable(line), flush=True)


class Wire:
    """Messages over a socket."""

    def __init__(self, stream: socket.socket) -> None:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = stream
        self.unread = bytearray()
        self.parts = bytearray()
        self.heard = time.monotonic()

    def send(self, message: Message) -> None:
        if len(data := encode(message)) > 4095:
            raise Failure("a name, password, ticket or chat line is too long for a frame")
        self.stream.settimeout(SILENCE_S)
        self.stream.sendall(MAGIC + len(data).to_bytes(2, "big") + data)

    def receive(self, deadline: float) -> bytes | None:
        """The next message, or None at the deadline."""
        while (frame := self.frame(deadline)) is not None:
            if frame[0] not in (0x8E, 0x8F):
                return frame
            self.parts += frame[1:]
            if len(self.parts) > 64 << 20:
                raise Failure("the host sent a message that is too large")
            if frame[0] == 0x8F:
                whole, self.parts = bytes(self.parts), bytearray()
                return whole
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


class Bot:
    """It keeps no tiles and predicts nothing: it waits for the answer to each step."""

    def __init__(self, wire: Wire, token_file: Path | None) -> None:
        self.wire = wire
        self.token_file = token_file
        self.player = self.sent = self.answered = 0
        self.left = False
        self.settings: dict[str, str] = {}
        self.units: dict[int, Message] = {}

    def join(self, name: str, password: str, room: str | None, ticket: str, claim: str) -> None:
        token = b""
        if self.token_file and self.token_file.exists():
            token = self.token_file.read_bytes()
            if len(token) not in (0, 16):
                raise Failure(f"{self.token_file} does not hold a token")
        choice = ROOM_CHOICES.get(room.strip().lower(), "join") if room else "usual"
        hello = {"type": "hello", "name": name, "token": token.hex() or None, "password": password}
        hello |= {"ticket": ticket.strip(), "claim": claim}
        self.wire.send(hello | {"room": choice, "code": room if choice == "join" else None})
        while not self.settings and not self.left:
            self.listen(0.05)

    def play(self, steps: int | None, greeting: str) -> None:
        if greeting and not self.left:
            self.command("chat", channel=1, text=greeting)
        tried = 0
        while not self.left and (steps is None or tried < steps):
            own = [key for key, unit in self.units.items() if unit["owner"] == self.player]
            if not own or self.answered < self.sent:
                self.listen(0.05)
                continue
            way, step_ms = tried // SIDE % 4, self.units[min(own)]["step_ms"]
            self.command("turn", facing=way)
            self.command("interact")
            self.command("step", direction=way)
            tried += 1
            self.listen((step_ms or int(self.settings["unit.step_ms"])) / 1000)

    def leave(self) -> None:
        if not self.left:
            self.wire.send({"type": "goodbye"})
            self.listen(2)

    def command(self, kind: str, **fields: object) -> None:
        self.sent += 1
        self.wire.send({"type": kind, "number": self.sent, **fields})

    def listen(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.left and (data := self.wire.receive(deadline)):
            if message := decode(data):
                self.take(message)

    def take(self, message: Message) -> None:
        match message:
            case {"type": "joined", "player": player, "token": token, "number": number}:
                self.player, self.sent, self.answered = player, number, number
                if self.token_file:
                    secret = os.open(self.token_file, os.O_WRONLY | os.O_CREAT, 0o600)
                    with open(secret, "wb") as file:
                        file.write(bytes.fromhex(token))
                show(f"joined as player {self.player}")
            case {"type": "settings", "settings": settings}:
                self.settings.update(settings)
            case {"type": "update", "entries": entries}:
                for entry in entries:
                    self.take_entry(entry)
            case {"type": "notice", "text": text}:
                show(f"notice: {text}")
            case {"type": "chat", "player": player, "name": name, "text": text}:
                show(f"{name or f'Player {player}'} says: {text}")
            case {"type": "element", "element": {"type": "banner", "text": text}}:
                show(f"banner: {text}")
            case {"type": "cue", "cue": {"banner": text}}:
                show(f"banner: {text}")
            case {"type": "cue", "cue": {"unit": unit, "say": text}} if unit in self.units:
                show(f"{name_of(self.units[unit])} says: {text}")
            case {"type": "reset"}:
                self.units.clear()
            case {"type": "room", "name": name}:
                show(f"room {name}")
            case {"type": "rooms", "rooms": rooms}:
                for room in rooms:
                    stage = STAGES[room["stage"] % len(STAGES)]
                    state = f"{stage}, {room['players']} of {room['places']}"
                    state += "" if room["open"] else ", shut"
                    show(f"{room['code']}: {state}, led by {room['leader'] or 'a guest'}")
            case {"type": "redirect", "claim": claim, "addresses": addresses}:
                raise Redirect(claim, addresses)
            case {"type": "refused", "code": code, "text": text}:
                raise Failure(f"refused (code {code}): {text}")
            case {"type": "shutdown", "reason": reason}:
                raise Failure("the host is away for now" if reason else "the host shut down")
            case {"type": "kicked", "text": text}:
                raise Failure(f"kicked: {text}")
            case {"type": "ping"}:
                self.wire.send(message | {"type": "pong"})
            case {"type": "farewell"}:
                self.left = True

    def take_entry(self, entry: Message) -> None:
        match entry:
            case {"type": "unit", "id": key}:
                self.units[key] = entry
                self.place(key, entry["x"], entry["y"])
            case {"type": "stepped", "id": key, "facing": facing}:
                unit, (east, north) = self.known(key), AHEAD[facing]
                self.place(key, unit["x"] + east, unit["y"] + north)
            case {"type": "moved", "id": key, "x": x, "y": y}:
                self.place(key, x, y)
            case {"type": "gone", "id": key}:
                self.units.pop(key, None)
            case {"type": "ack", "number": number}:
                self.answered = number

    def known(self, key: int) -> Message:
        if key not in self.units:
            raise Failure(f"the host moved unit {key}, which it never described")
        return self.units[key]

    def place(self, key: int, x: int, y: int) -> None:
        self.known(key).update(x=x, y=y)
        show(f"{name_of(self.units[key])} is at {x}, {y}")


def name_of(unit: Message) -> str:
    owner = unit["owner"]
    return str(unit["name"] or (f"Player {owner}" if owner else f"Unit {unit['id']}"))


def address(value: str) -> tuple[str, int]:
    host, _, port = value.rpartition(":")
    if "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise argparse.ArgumentTypeError(f"{value!r} is not HOST:PORT or a port")
    return host.strip("[]") or "127.0.0.1", int(port)


def visit(place: tuple[str, int], claim: str, args: argparse.Namespace) -> None:
    try:
        stream = socket.create_connection(place, timeout=5)
    except (OSError, UnicodeError) as error:
        raise Failure("cannot connect to {}:{}: {}".format(*place, error)) from error
    with stream:
        bot = Bot(Wire(stream), args.token_file)
        with contextlib.suppress(KeyboardInterrupt):
            bot.join(args.name, args.password, args.room, args.ticket, claim)
            bot.play(args.steps, args.say)
        bot.leave()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("address", nargs="?", type=address, default="8081", help="default: 127.0.0.1:8081")
    add("--name", default="", help="default: a guest")
    add("--token-file", type=Path, help="keeps the token, which alone gives a name back")
    add("--ticket", default=os.environ.get("MORDANT_TICKET", ""), help="a JWT, or MORDANT_TICKET")
    add("--password", default="", help="the host's, if it has one")
    add("--room", metavar="new|private|any|list|CODE", help="for a host that has many rooms")
    add("--say", default="Hello!", help="a line for everyone, on joining")
    add("--steps", type=int, help="leave after this many; default: at Ctrl-C")
    args = parser.parse_args()
    try:
        place, claim = args.address, os.urandom(16).hex()
        for _ in range(1 + REDIRECTS):
            try:
                return visit(place, claim, args)
            except Redirect as redirect:
                place, claim = redirect.address, redirect.claim
        raise Failure("the hosts keep sending it on: check their cluster.address")
    except (Failure, Garbled, OSError, argparse.ArgumentTypeError) as error:
        sys.exit(printable(f"bot: {error}"))


if __name__ == "__main__":
    main()
