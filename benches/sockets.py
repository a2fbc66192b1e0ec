"""What real clients cost a host over TCP, and how long a step takes to reach a watcher.

Give it the path of an earlier build of `mordant` to have the two run in turn.
"""

import math
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from hosting import HELLO, MORDANT, ROOT, Host, crowd, frame, running, serve, settings, threads_ns

TICK_S = 0.05
STEPS = 200
EAST, WEST = 1, 3
WALK = settings("unit.step_ms=150")


def drain(client: socket.socket) -> bytes:
    client.setblocking(False)
    try:
        return client.recv(1 << 20)
    except BlockingIOError:
        return b""
    finally:
        client.settimeout(10)


class Pair:
    """Two clients that start side by side. One steps, and the other waits to hear of that."""

    def __init__(self, host: Host, kept: ExitStack, place: int) -> None:
        host.order(f"set world.spawn=[{place},{place}]")
        self.mover, self.watcher = (kept.enter_context(host.connect()) for _ in range(2))
        for client in (self.mover, self.watcher):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.sendall(frame(HELLO))
        time.sleep(0.5)
        welcome = drain(self.mover)
        self.unit, self.home, self.x = welcome[10:18], welcome[18:20], welcome[18:20]
        self.facing = welcome[22]
        host.order("set world.spawn=anywhere")

    def delay_ms(self) -> float:
        drain(self.watcher)
        way = EAST if self.x <= self.home else WEST
        # A bot may be in the way. The mover then still turns, so there is always news.
        after = (self.facing + 1) % 4 if self.facing == way else way
        turns = [frame(bytes([2, it])) for it in (way, after)]
        start, heard, self.facing = time.monotonic(), b"", after
        self.mover.sendall(turns[0] + frame(bytes([1, way, way])) + turns[1])
        while len(place := heard.partition(self.unit)[2]) < 5 or place[4] != after:
            heard = heard[-16:] if len(place) < 5 else place
            heard += self.watcher.recv(1 << 20)
        self.x = place[:2]
        return (time.monotonic() - start) * 1000


def delays_ms(pairs: Sequence[Pair]) -> list[float]:
    """The steps fall evenly over the time of a tick."""
    start, delays = time.monotonic(), []
    for step in range(STEPS):
        due = start + step * TICK_S * (2 + 37 / STEPS)
        wait = due - time.monotonic()
        time.sleep(wait if wait >= 0 else wait % TICK_S)
        delays.append(pairs[step % len(pairs)].delay_ms())
    return delays


def measure(
    name: str, clients: int, flags: Sequence[str], bots: Sequence[str], binary: Path = MORDANT
) -> tuple[int, int]:
    """Prints a row. Gives the writes in a tick, and the bytes in one."""
    with serve(flags, binary=binary) as host, ExitStack() as kept:
        # One pair is written to before the crowd, and one after.
        pairs = [Pair(host, kept, 20)] if clients >= 1000 else []
        kept.enter_context(crowd(host, clients, ["--protocol", "2", *bots]))
        pairs += [Pair(host, kept, 200) for _ in pairs]
        time.sleep(2)
        before, threads, cpu = host.stats(), threads_ns(host.pid), host.cpu_s()
        start = time.monotonic()
        delays = delays_ms(pairs) if pairs else []
        time.sleep(0 if pairs else 8)
        ticks, threads = (time.monotonic() - start) / TICK_S, threads_ns(host.pid) - threads
        own, kernel = ((b - a) * 1000 / ticks for a, b in zip(cpu, host.cpu_s(), strict=True))
        after, peak = host.stats(), host.peak_mb()
    then, now = (it.get("history_uptime_s", [it["uptime_s"]])[-1] for it in (before, after))
    rate = (after["tick"] - before["tick"]) / (now - then)
    writes = after["packets_out_per_sec"]
    each = ", ".join(
        f"{it} {ns / 1e6 / ticks:.2f}" for it, ns in threads.most_common() if ns / ticks > 2e4
    )
    serial = threads["tick"] / threads.total()
    delay = ""
    if delays:
        delay = f"{statistics.median(delays):.1f}, {statistics.quantiles(delays, n=100)[98]:.0f}"
        delay += f"; {after['file_commit_ms']:.1f}"
    cells = f"{rate:.1f} | {own + kernel:.2f} | {kernel:.2f} | {each} | {serial:.0%}"
    print(f"| {name} | {cells} | {writes * TICK_S:.0f} | {peak:.0f} | {delay} |", flush=True)
    return round(writes * TICK_S), after["bytes_out_per_sec"] // max(writes, 1)


def floor(clients: int, writes: int, size: int) -> None:
    """A server that only makes as many reads and writes."""
    bare = MORDANT.parent / "examples/bare_server"
    command = [str(it) for it in (bare, "serve", clients, writes, size)]
    with running(command, stdout=subprocess.PIPE) as server:
        port = int(server.stdout.readline()) if server.stdout else 0
        with running([str(it) for it in (bare, "load", clients, clients // 3, 14, port)]) as load:
            time.sleep(2)
            before = threads_ns(server.pid).total()
            time.sleep(8)
            ms = (threads_ns(server.pid).total() - before) / 1e6 / (8 / TICK_S)
            if server.poll() is not None or load.poll() is not None:
                raise RuntimeError("the bare server has failed")
    print(f"| {clients:,}, a bare server | | {ms:.2f} | | | | {writes} | | |", flush=True)


if __name__ == "__main__":
    print(
        "| Clients | Ticks a second | CPU a tick, ms | In the kernel | By thread | Serial "
        "| Writes a tick | Peak memory, MB | Delay, ms: median, 99th percentile; commit |"
    )
    print(f"{'| --- ' * 9}|")
    dungeon = ["--config", str(ROOT / "scripts/dungeon/mordant.toml")]
    measure("None", 0, [], [])
    measure("200 in the dungeon", 200, dungeon, ["--behaviour", "play"])
    for count in 2000, 4000:
        side = round(256 * math.sqrt(count / 2000))
        world = WALK + settings(f"world.width={side}", f"world.height={side}")
        for earlier in sys.argv[1:]:
            measure(f"{count:,}, the earlier build", count, world, WALK, Path(earlier).resolve())
        floor(count, *measure(f"{count:,}", count, world, WALK))
