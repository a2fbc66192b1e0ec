"""Soaks of walking bots, with their memory and traffic.

Give it the path of another build of `mordant`, and it runs that side by side.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hosting import MORDANT, settings

# At one density: bots, the side of their world, and ticks.
SPREAD = [(2000, 256, 2000), (10_000, 572, 500), (100_000, 1810, 200), (250_000, 2862, 120)]
HOOK = 'fn on_player_moved(player, x, y) { if x == 0 { notify(player, "!"); } }'


def soak(program: Path, flags: list[str]) -> dict[str, Any]:
    command = [str(program), "soak", "--json", *settings("unit.step_ms=150"), *flags]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    assert process.stdout
    report: dict[str, Any] = json.load(process.stdout)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return report | {"cpu_s": used.ru_utime + used.ru_stime, "peak_mb": used.ru_maxrss * 1024 / 1e6}


def row(name: str, flags: list[str]) -> None:
    for program in [*map(Path, sys.argv[1:]), MORDANT]:
        it = soak(program, flags)
        median, slow = (it["host_tick_us"][key] / 1000 for key in ("p50", "p99"))
        cpu, out = it["cpu_s"] * 1000 / it["ticks"], it["bytes_out"] / it["ticks"] / 1000
        label = name if program == MORDANT else f"{name} ({program.name})"
        cells = f"{median:.2f} | {slow:.2f} | {cpu:.1f} | {it['peak_mb']:.0f} | {out:.1f}"
        print(f"| {label} | {cells} |", flush=True)


def world(bots: int, side: int, ticks: int) -> list[str]:
    size = settings(f"world.width={side}", f"world.height={side}")
    return ["--bots", str(bots), "--ticks", str(ticks), *size]


if __name__ == "__main__":
    columns = "Median, ms | 99th percentile, ms | Process CPU a tick, ms | Peak memory, MB"
    print(f"| Bots | {columns} | KB out a tick |\n{'| --- ' * 6}|")
    for bots, side, ticks in SPREAD:
        row(f"{bots:,} on {side} × {side}", world(bots, side, ticks))
    row("2,000 clustered", ["--layout", "clustered", "--ticks", "1000"])
    row("10,000 on 256 × 256", world(10_000, 256, 300))
    row("2,000, version 2", ["--protocol", "2"])
    row("10,000 on 256 × 256, version 2", [*world(10_000, 256, 300), "--protocol", "2"])
    row("100,000, version 2", [*world(100_000, 1810, 120), "--protocol", "2"])
    row("100,000 standing still", world(100_000, 1810, 120) + settings("unit.step_ms=86400000"))
    with tempfile.TemporaryDirectory() as folder:
        hook, record = Path(folder, "hook.rhai"), ["--record", str(Path(folder, "world"))]
        hook.write_text(HOOK)
        row("2,000, with a hook on every step", ["--script", str(hook)])
        row("100,000, recorded", world(100_000, 1810, 300) + record)
