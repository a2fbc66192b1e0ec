"""500 honest clients play over TCP beside each kind of hostile one. Prints what that cost them."""

import select
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from hosting import HELLO, MOST_FILES, Host, crowd, frame, serve, settings

SECONDS = 8
MOST_MB = 100

Attack = Callable[[Host, ExitStack], None]


def nobody(host: Host, kept: ExitStack) -> None:
    time.sleep(SECONDS)


def deaf(host: Host, kept: ExitStack) -> None:
    for _ in range(200):
        client = kept.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        client.connect(("127.0.0.1", host.port))
        client.sendall(frame(HELLO))
    for _ in range(120):
        time.sleep(1)
        if host.stats()["dropped"].get("slow", 0) >= 200:
            return
    raise RuntimeError("those who never read were not dropped")


def silent(host: Host, kept: ExitStack) -> None:
    for _ in range(2000):
        kept.enter_context(host.connect())
    time.sleep(SECONDS)


def flood(host: Host, kept: ExitStack) -> None:
    end, turns = time.monotonic() + SECONDS, frame(b"\x02\x01") * 10_000
    while time.monotonic() < end:
        with host.connect() as client, suppress(OSError):
            client.sendall(frame(HELLO))
            while time.monotonic() < end:
                client.sendall(turns)


def drip(host: Host, kept: ExitStack) -> None:
    client = kept.enter_context(host.connect())
    client.sendall(frame(HELLO))
    for byte in frame(bytes(100))[:SECONDS]:
        client.sendall(bytes([byte]))
        time.sleep(1)


def num(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([128 | value & 127]) + num(value >> 7)


def commands(clients: int, each_tick: int, opcode: int, fields: bytes) -> Attack:
    """Version 2 clients that stay within the limit on messages, and read what they are sent."""

    def attack(host: Host, kept: ExitStack) -> None:
        senders = [kept.enter_context(host.connect()) for _ in range(clients)]
        for sender in senders:
            sender.sendall(frame(b"\x00\x00\x02DYEW"))
        for tick in range(SECONDS * 20):
            numbers = range(1 + tick * each_tick, 1 + (tick + 1) * each_tick)
            burst = b"".join(frame(bytes([opcode]) + num(it) + fields) for it in numbers)
            for sender in senders:
                with suppress(OSError):
                    sender.sendall(burst)
                    if select.select([sender], [], [], 0)[0]:
                        sender.recv(1 << 20)
            time.sleep(0.05)

    return attack


def guests(host: Host, kept: ExitStack) -> None:
    """Each is sent the whole world, and says goodbye."""
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        with ExitStack() as batch:
            clients = [batch.enter_context(host.connect()) for _ in range(10)]
            for message in b"\x00\x00\x02DYEW", b"\xfe":
                for client in clients:
                    with suppress(OSError):
                        client.sendall(frame(message))
                time.sleep(0.05)


def withstand(name: str, attack: Attack, files: int) -> None:
    # Everyone sees everyone, and the queues are short, so that they fill within a minute.
    flags = settings("world.view_range=all", "limits.send_queue_bytes=65536")
    with serve(flags, files) as host, crowd(host, 500), ExitStack() as kept:
        before = host.stats()
        attack(host, kept)
        kept.close()
        time.sleep(2)
        after = host.stats()
        # `tick` is as of the last sample.
        due = (after["history_uptime_s"][-1] - before["history_uptime_s"][-1]) * 20
        ran = after["tick"] - before["tick"]
        longest, peak = after["tick_max_ms"], host.peak_mb()
        print(f"| {name} | {ran} of {due:.0f} | {longest:.0f} | {peak:.0f} |", flush=True)
        if ran < due - 3 or peak > MOST_MB:
            raise RuntimeError("that cost the host ticks or memory")


if __name__ == "__main__":
    print("| Beside 500 honest clients | Ticks run | Longest tick, ms | Peak memory, MB |")
    print("| --- | --- | --- | --- |")
    withstand("Nobody", nobody, MOST_FILES)
    withstand("200 that never read", deaf, MOST_FILES)
    withstand("2,000 that say nothing", silent, MOST_FILES)
    withstand("One that sends at full speed", flood, MOST_FILES)
    withstand("One that sends a byte a second", drip, MOST_FILES)
    order = b"\x03\x00\x01\x01" + num(4096)
    withstand(
        "30 that order 4,096 units, 200 times a tick", commands(30, 200, 0xA8, order), MOST_FILES
    )
    line = b"\x01" + num(2000) + "\U0001f600".encode() * 500
    withstand(
        "100 that send everyone a full line each tick", commands(100, 1, 0xA4, line), MOST_FILES
    )
    data = b"\x01m" + num(4003) + b"\x06" + num(4000) + bytes(4000)
    withstand("30 that send the script 16 KB a tick", commands(30, 4, 0xA7, data), MOST_FILES)
    withstand("100 guests a second that come and go", guests, MOST_FILES)
    withstand("2,000 more than 1,024 files allow", silent, 1024)
