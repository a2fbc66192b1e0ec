"""How many times faster this build is than an earlier one, with the two run in turn.

Usage: ratios.py EARLIER_MORDANT ITS_DUNGEON_FOLDER [ROUNDS [WORD...]]. With words, only the rows
that have one of them are run.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from hosting import MORDANT, settings

WALK, TWO = settings("unit.step_ms=150"), ["--protocol", "2"]
ARMIES = [*settings("world.mode=match", "unit.per_player=500"), "--bots", "8", "--replicas", "4"]
HOOK = 'fn on_player_moved(player, x, y) { if x == 0 { notify(player, "!"); } }'


def world(bots: int, side: int, ticks: int) -> list[str]:
    size = settings(f"world.width={side}", f"world.height={side}")
    return ["--bots", str(bots), "--ticks", str(ticks), *size]


def soak(program: Path, threads: int, flags: list[str]) -> dict[str, Any]:
    if "--record" in flags:
        Path(flags[flags.index("--record") + 1]).unlink(missing_ok=True)
    has_threads = b"--threads" in subprocess.check_output([program, "soak", "--help"])
    command = [str(program), "soak", "--json", *flags, *["--threads", str(threads)] * has_threads]
    report: dict[str, Any] = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return report


def compare(name: str, threads: int, flags: list[str], figure: str = "p50") -> None:
    runs = [[soak(it, threads, flags) for it in programs] for _ in range(rounds)]
    old, new = ([run[it]["host_tick_us"][figure] / 1000 for run in runs] for it in (0, 1))
    ratio = statistics.median(a / b for a, b in zip(old, new, strict=True))
    before, last = runs[-1]
    spread = last["host_tick_us"]["p99"] / last["host_tick_us"]["p50"]
    more = f"steps {last['moves'] / before['moves']:.3f}, p99 / p50 {spread:.2f}"
    if joins := last["join_tick_us"]:
        more += f", {last['join_ticks']} ticks of joins, the longest {joins['max'] / 1000:.1f} ms"
    parts = ", ".join(f"{part} {us:.0f}" for part, us in last["parts_us"].items() if us >= 5)
    times = f"{statistics.median(old):.3f} | {statistics.median(new):.3f} | {ratio:.2f}"
    print(f"| {name} | {times} | {more}; serial {last['serial_share']}; {parts} |", flush=True)


def replay_s(program: Path, path: Path) -> float:
    start = time.monotonic()
    subprocess.run([program, "replay", path], check=True, capture_output=True)
    return time.monotonic() - start


if __name__ == "__main__":
    programs, dungeon = [Path(sys.argv[1]), MORDANT], Path(sys.argv[2], "mordant.toml")
    rounds, words = int(sys.argv[3]) if sys.argv[3:] else 3, sys.argv[4:] or [""]
    print(f"| Workload | Before, ms | Now, ms | Times faster | |\n{'| --- ' * 5}|")
    with tempfile.TemporaryDirectory() as folder:
        hook, hour = Path(folder, "hook.rhai"), Path(folder, "hour")
        hook.write_text(HOOK)
        small, large = WALK + world(2000, 256, 1000), WALK + world(100_000, 1810, 120)
        rows: list[tuple[str, int, list[str]]] = [
            ("2,000, protocol 2", 1, small + TWO),
            ("2,000, protocol 1", 1, small),
            ("10,000 on 256 × 256, protocol 2", 1, WALK + world(10_000, 256, 200) + TWO),
            ("100,000, protocol 1", 2, large),
            ("100,000, protocol 2", 2, large + TWO),
            ("100,000, recorded", 2, [*large, "--record", str(Path(folder, "world"))]),
            ("2,000 with a hook", 1, [*small, "--script", str(hook)]),
            ("The dungeon", 1, ["--behaviour", "play", "--ticks", "500", "--config", str(dungeon)]),
        ]
        for row in rows:
            if any(word in row[0] for word in words):
                compare(*row)
        if any(word in "armies" for word in words):
            compare("8 armies of 500, p99", 1, [*ARMIES, "--ticks", "1500"], "p99")
        if any(word in "replay" for word in words):
            soak(programs[0], 1, [*WALK, "--ticks", "12000", "--record", str(hour)])
            old, new = (1000 * replay_s(it, hour) for it in programs)
            print(f"| Replaying ten minutes of 2,000 | {old:.0f} | {new:.0f} | {old / new:.2f} | |")
