"""Soaks of walking bots, as a table and as the plot in docs/performance.md.

Give it the path of another build of `mordant`, and it runs that side by side.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hosting import MORDANT, ROOT, settings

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


def row(name: str, flags: list[str]) -> tuple[float, float]:
    for program in [*map(Path, sys.argv[1:]), MORDANT]:
        it = soak(program, flags)
        median, slow = (it["host_tick_us"][key] / 1000 for key in ("p50", "p99"))
        cpu, out = it["cpu_s"] * 1000 / it["ticks"], it["bytes_out"] / it["ticks"] / 1000
        label = name if program == MORDANT else f"{name} ({program.name})"
        cells = f"{median:.2f} | {slow:.2f} | {cpu:.1f} | {it['peak_mb']:.0f} | {out:.1f}"
        print(f"| {label} | {cells} |", flush=True)
    return median, slow


def world(bots: int, side: int, ticks: int) -> list[str]:
    size = settings(f"world.width={side}", f"world.height={side}")
    return ["--bots", str(bots), "--ticks", str(ticks), *size]


def plot(times: dict[int, tuple[float, float]]) -> str:
    def x(bots: float) -> int:
        return round(60 + 220 * math.log10(bots / 1000))

    def y(ms: float) -> int:
        return round(290 - 75 * math.log10(ms / 0.1))

    parts = ['<rect width="680" height="340" fill="white"/>']
    for ms in (0.1, 1, 10, 50, 100):
        colour = "#d55e00" if ms == 50 else "#ddd"
        parts.append(f'<path d="M60 {y(ms)}H660" stroke="{colour}"/>')
        parts.append(f'<text x="54" y="{y(ms) + 4}" text-anchor="end">{ms} ms</text>')
    parts.append(
        f'<text x="66" y="{y(50) + 15}" fill="#d55e00">all the time that a tick has</text>'
    )
    for place, (name, colour) in enumerate([("median", "#0072b2"), ("99th percentile", "#888")]):
        points = [(x(bots), y(pair[place])) for bots, pair in times.items()]
        line = " ".join(f"{a},{b}" for a, b in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{a}" cy="{b}" r="3" fill="{colour}"/>' for a, b in points]
        parts.append(f'<text x="500" y="{270 - 20 * place}" fill="{colour}">{name}</text>')
    parts += [f'<text x="{x(n)}" y="310" text-anchor="middle">{n:,}</text>' for n in times]
    parts.append('<text x="360" y="330" text-anchor="middle">players, at one density</text>')
    size = 'width="680" height="340" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


if __name__ == "__main__":
    columns = "Median, ms | 99th percentile, ms | Process CPU a tick, ms | Peak memory, MB"
    print(f"| Bots | {columns} | KB out a tick |\n{'| --- ' * 6}|")
    times = {it[0]: row(f"{it[0]:,} on {it[1]} × {it[1]}", world(*it)) for it in SPREAD}
    (ROOT / "docs/ticks.svg").write_text(plot(times))
    row("2,000 clustered", ["--layout", "clustered", "--ticks", "1000"])
    row("10,000 on 256 × 256", world(10_000, 256, 300))
    row("2,000, version 2", ["--protocol", "2"])
    row("100,000 standing still", world(100_000, 1810, 120) + settings("unit.step_ms=86400000"))
    with tempfile.TemporaryDirectory() as folder:
        hook, record = Path(folder, "hook.rhai"), ["--record", str(Path(folder, "world"))]
        hook.write_text(HOOK)
        row("2,000, with a hook on every step", ["--script", str(hook)])
        row("100,000, recorded", world(100_000, 1810, 300) + record)
