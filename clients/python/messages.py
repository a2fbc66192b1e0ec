"""The messages of protocol 2, as dicts. protocol/examples.json has one of each, with its bytes."""

from collections.abc import Callable
from typing import Any

Message = dict[str, Any]

ROOMS = ["usual", "quick", "public", "private", "join", "watch", "list"]
ORDERS = ["move", "attack", "attack_move", "stop"]

# Each has its type, and its fields as `name:encoding`. A `?` is 00, or 01 and the field.
FROM_CLIENT = {
    0x90: "progress tick:num bytes:num",
    0x91: "resync tick:num",
    0x97: "fetch file:text offset:num",
    0x9A: "move",
    0xA0: "step number:num direction:byte",
    0xA1: "turn number:num facing:byte",
    0xA2: "interact number:num",
    0xA3: "attack number:num",
    0xA4: "chat number:num channel:byte text:text",
    0xA5: "action number:num key:byte",
    0xA6: "choose number:num menu:text row:?byte",
    0xA7: "message number:num name:text value:value",
    0xA9: "ready number:num ready:byte",
    0xAA: "set number:num key:text value:text",
    0xAB: "kick number:num player:num",
    0xAC: "lock number:num locked:byte",
    0xAD: "lead number:num player:num",
    0xAE: "press number:num name:text",
    0xAF: "click number:num x:num y:num unit:?num",
    0xB0: "answer number:num name:text text:?text",
    0xF9: "pong stamp:hex",
    0xFA: "heartbeat",
    0xFE: "goodbye",
}
# Each encoding is a method of Reader. After a `*` comes a list of them.
FROM_HOST = {
    0x80: "joined player:num tick:num token:token number:num",
    0x81: "settings settings:settings",
    0x82: "chunk x:num y:num runs:*run",
    0x83: "update ticks:num entries:entries",
    0x84: "notice text:text",
    0x85: "chat player:num name:text channel:byte text:text",
    0x86: "message name:text value:value",
    0x87: "panel which:byte name:text title:text rows:*pair extras:extras",
    0x88: "roster stage:byte leader:num members:*member locked:flag settings:*text options:*option",
    0x89: "reset",
    0x8A: "waiting player:num",
    0x8B: "snapshot bytes:hex",
    0x8C: "tick bytes:hex",
    0x8D: "room name:text",
    0x92: "update ticks:one entries:entries",
    0x93: "rooms rooms:*listing",
    0x95: "element name:text element:value",
    0x96: "cue cue:value",
    0x98: "art manifest:text",
    0x99: "part file:text size:num offset:num bytes:hex",
    0x9B: "pass pass:token ms:num",
    0x9C: "redirect claim:token addresses:*text",
    0x9E: "components unit:num components:value",
    0xF0: "accepted",
    0xF1: "refused code:byte text:short_text",
    0xF2: "shutdown reason:byte",
    0xF3: "kicked text:short_text",
    0xF8: "ping stamp:hex",
    0xFB: "alive",
    0xFF: "farewell",
}
TILE = "kind:num blocked:flag dye:num"


class Garbled(Exception):
    """The host has sent what no host does."""


def num(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([128 | number & 127]) + num(number >> 7)


def sized(data: bytes) -> bytes:
    return num(len(data)) + data


def text(line: str) -> bytes:
    return sized(line.encode(errors="replace"))


def item(value: Any) -> bytes:
    match value:
        case None | bool():
            return bytes([[None, False, True].index(value)])
        case int():
            return b"\x03" + num(2 * value if value >= 0 else -2 * value - 1)
        case str():
            return b"\x05" + text(value)
        case list():
            return b"\x06" + num(len(value)) + b"".join(map(item, value))
    entries = (text(key) + item(value[key]) for key in sorted(value))
    return b"\x07" + num(len(value)) + b"".join(entries)


ENCODINGS: dict[str, Callable[[Any], bytes]] = {
    "byte": lambda number: bytes([number]),
    "num": num,
    "text": text,
    "hex": bytes.fromhex,
    "value": lambda value: sized(item(value)),
}


def field(encoding: str, value: Any) -> bytes:
    if encoding[0] == "?":
        return b"\x00" if value is None else b"\x01" + field(encoding[1:], value)
    return ENCODINGS[encoding](value)


def hello(it: Message) -> bytes:
    replica, room = it.get("replica"), ROOMS.index(it.get("room", "usual"))
    more = [
        field("?hex", it.get("token")),
        b"\x01" + text(replica["key"]) + bytes([replica["plays"]]) if replica else b"\x00",
        text(it.get("password", "")),
        field("?hex", it.get("claim")),
        *([num(replica["rules"])] if replica else []),
        bytes([room]) + (text(it["code"]) if it.get("code") else b""),
        text(it.get("ticket", "")),
    ]
    while more and more[-1] == b"\x00":
        more.pop()
    return b"\x00\x00\x02DYEW" + text(it["name"]) + b"".join(more)


def order(it: Message) -> bytes:
    runs: list[int] = []
    end = 0
    for unit in sorted(set(it["units"])):
        if not runs or unit > end:
            runs += [unit - end, 0]
        runs[-1], end = runs[-1] + 1, unit + 1
    target = [it[key] for key in ("x", "y", "target") if key in it]
    start = b"\xa8" + num(it["number"]) + bytes([ORDERS.index(it["order"]), it["queued"]])
    return start + b"".join(map(num, [*target, len(runs) // 2, *runs]))


def encode(message: Message) -> bytes:
    """A client's message, as its opcode and fields."""
    if special := {"hello": hello, "order": order}.get(message["type"]):
        return special(message)
    for opcode, form in FROM_CLIENT.items():
        name, *fields = form.split()
        if name == message["type"]:
            pairs = (it.split(":") for it in fields)
            return bytes([opcode]) + b"".join(field(how, message[key]) for key, how in pairs)
    raise ValueError(f"a client has no message {message['type']}")


def decode(data: bytes) -> Message | None:
    """A host's message, or None if it is one to ignore."""
    reader = Reader(data)
    name, _, fields = FROM_HOST.get(reader.byte(), "").partition(" ")
    return {"type": name, **reader.fields(fields)} if name else None


class Reader:
    """The fields of one message."""

    def __init__(self, data: bytes) -> None:
        self.rest = memoryview(data)

    def fields(self, form: str) -> Message:
        return {key: self.field(how) for key, how in (it.split(":") for it in form.split())}

    def field(self, encoding: str) -> Any:
        read = getattr(self, encoding.lstrip("*"))
        return [read() for _ in range(self.num())] if encoding[0] == "*" else read()

    def take(self, count: int) -> bytes:
        if count > len(self.rest):
            raise Garbled("the host sent a message that is cut short")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return bytes(taken)

    def one(self) -> int:
        return 1

    def byte(self) -> int:
        return self.take(1)[0]

    def flag(self) -> bool:
        return self.byte() == 1

    def num(self) -> int:
        value = shift = 0
        while (byte := self.byte()) >= 128:
            value |= (byte & 127) << shift
            shift += 7
        return value | byte << shift

    def sized(self) -> "Reader":
        return Reader(self.take(self.num()))

    def text(self) -> str:
        return self.take(self.num()).decode(errors="replace")

    def short_text(self) -> str:
        return self.take(self.byte()).decode(errors="replace")

    def hex(self) -> str:
        return self.take(len(self.rest)).hex()

    def token(self) -> str:
        return self.take(16).hex()

    def pair(self) -> list[str]:
        return [self.text(), self.text()]

    def settings(self) -> dict[str, str]:
        return dict(self.field("*pair"))

    def value(self) -> Any:
        return self.sized().item(16)

    def item(self, depth: int) -> Any:
        match self.byte():
            case 0 | 1 | 2 as tag:
                return [None, False, True][tag]
            case 3:
                return (number := self.num()) >> 1 ^ -(number & 1)
            case 4 | 5:
                return self.text()
            case 6 if depth:
                return [self.item(depth - 1) for _ in range(self.num())]
            case 7 if depth:
                return {self.text(): self.item(depth - 1) for _ in range(self.num())}
        raise Garbled("the host sent a value that has a wrong tag or nests too deep")

    def extras(self) -> Any:
        return self.value() if self.rest else {}

    def run(self) -> Message:
        return self.fields(f"count:num {TILE}")

    def option(self) -> Message:
        return self.fields("name:text value:text choices:*text")

    def listing(self) -> Message:
        return self.fields("code:text stage:byte players:num places:num open:flag leader:text")

    def member(self) -> Message:
        member, flags = self.fields("player:num name:text team:num"), self.byte()
        names = ["connected", "bot", "ready", "watching", "won"]
        return member | {name: bool(flags >> bit & 1) for bit, name in enumerate(names)}

    def entries(self) -> list[Message]:
        entries = []
        while self.rest:
            if entry := self.entry(self.byte()):
                entries.append(entry)
        return entries

    def entry(self, tag: int) -> Message | None:
        if tag >= 0x80:
            fields = self.sized()
            if tag == 0x95:
                hit = fields.fields("id:num by:num amount:num")
                return hit | {"type": "hit", "by": hit["by"] or None}
            name, form = {
                0x94: ("moves_ack", "number:num"),
                0x96: ("died", "id:num"),
                0x97: ("refused", "number:num reason:byte"),
            }.get(tag, ("", ""))
            return {"type": name} | fields.fields(form) if name else None
        if tag >= 0x40:
            return {"type": "stepped", "id": 16 * self.num() + (tag >> 2 & 15), "facing": tag & 3}
        match tag & ~3:
            case 0x00:
                return {"type": "turned", "id": self.num(), "facing": tag & 3}
            case 0x08:
                return {"type": "moved", "facing": tag & 3} | self.fields("id:num x:num y:num")
            case 0x0C:
                return {"type": "unit", "facing": tag & 3} | self.unit()
            case 0x10:
                return {"type": "gone", "id": self.num()}
            case 0x14:
                return {"type": "ack", "number": self.num()}
            case 0x18:
                return {"type": "tile"} | self.fields(f"x:num y:num {TILE}")
        raise Garbled(f"the host sent an entry with the unknown tag {tag:02X}")

    def unit(self) -> Message:
        unit, flags = self.fields("id:num x:num y:num"), self.byte()
        unit |= {"owner": None, "name": None, "kind": 0, "colour": 0, "hp": 100, "max_hp": 100}
        unit |= {"size": 1, "body": 1, "step_ms": 0}
        forms = ["owner:num", "name:text", "kind:num", "colour:num", "hp:num max_hp:num"]
        for bit, form in enumerate([*forms, "size:byte body:byte", "step_ms:num"]):
            unit |= self.fields(form if flags >> bit & 1 else "")
        body, more = unit.pop("body"), self.sized() if flags & 0x80 else Reader(b"\0")
        label = more.text() or None
        unit |= more.fields("components:value" if more.rest else "")
        return unit | {"solid": bool(body & 1), "fixed": bool(body & 2), "label": label}
