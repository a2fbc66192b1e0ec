"""What the snapshots of a large world cost its players, and its file.

Give it the path of an earlier build of `mordant` to have the two run in turn.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from hosting import MORDANT, Host, frame, serve, settings
from sockets import WALK, Pair, delays_ms

PAINT = """fn on_tick(tick) {
    if tick <= 256 {
        for y in tick * 16 - 16..tick * 16 { for x in 0..4096 { set_tile_dye(x, y, random(8)); } }
    }
}
fn on_player_moved(player, x, y) { set_tile_dye(x, y, random(8)); }"""

EQUIP = """fn on_player_joined(player) {
    set_player_data(player, "gold", random(100000));
    set_player_data(player, "bag", ["sword", "rope", random(100), random(100)]);
}"""


def wait_for_paint(host: Host) -> None:
    while host.stats().get("tick", 0) < 260:
        time.sleep(1)


def visit(host: Host) -> None:
    for batch in range(200):
        with ExitStack() as kept:
            clients = [kept.enter_context(host.connect()) for _ in range(500)]
            for number, client in enumerate(clients):
                name = f"v{batch}-{number}".encode()
                client.sendall(frame(b"\x00\x00\x02DYEW" + bytes([len(name)]) + name))
            for client in clients:
                client.recv(1)


def measure(name: str, source: str, side: int, fill: Callable[[Host], None]) -> None:
    flags = settings(f"world.width={side}", f"world.height={side}", "player.grace_ms=0")
    flags += settings("script.hook_ops=9000000", "script.tick_ops=9000000")
    flags += settings("host.snapshot_ticks=100", "world.spawn=anywhere")
    for binary in [*(Path(it).resolve() for it in sys.argv[1:]), MORDANT]:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as kept:
            script = Path(folder, "main.rhai")
            script.write_text(source)
            host = kept.enter_context(
                serve([*flags, *WALK, "--script", str(script)], binary=binary)
            )
            fill(host)
            time.sleep(3)
            delays, stats = delays_ms([Pair(host, kept, 20), Pair(host, kept, 40)]), host.stats()
        label = name if binary == MORDANT else f"{name}, the earlier build"
        cost = " | "
        if "file_snapshot_ms" in stats:
            cost = f"{stats['file_snapshot_ms']:.0f} | {stats['file_snapshot_bytes'] / 1000:.0f}"
        print(f"| {label} | {statistics.median(delays):.0f}, {max(delays):.0f} | {cost} |")


if __name__ == "__main__":
    print("| World | Delay, ms: median, most | A snapshot, ms | It adds, KB |")
    print(f"{'| --- ' * 4}|")
    measure("4096 × 4096, painted at random", PAINT, 4096, wait_for_paint)
    measure("100,000 away players with data", EQUIP, 256, visit)
