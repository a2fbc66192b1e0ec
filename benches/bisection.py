"""How long `replay --bisect` takes over the history of 200 players, who earn gold with each step.

Recording a day takes long, so in that they walk slowly. An argument is the path of `mordant`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parent.parent / "target"))
MORDANT = Path(sys.argv[1] if sys.argv[1:] else TARGET / "release/mordant").resolve()
GAME = """fn on_player_moved(player, x, y) {
    set_player_data(player, "gold", (player_data(player, "gold") ?? 0) + 1);
}"""


def run(folder: Path, *words: str) -> bytes:
    return subprocess.run([MORDANT, *words], cwd=folder, capture_output=True, check=True).stdout


def row(folder: Path, name: str, minutes: int, step_ms: int) -> None:
    (folder / "main.rhai").write_text(GAME)
    flags = f"--bots 200 --ticks {minutes * 1200} --set unit.step_ms={step_ms} --record world"
    run(folder, "soak", "--script", "main.rhai", *flags.split())
    most = max(it["value"] for it in json.loads(run(folder, "replay", "world", "--dump"))["data"])
    is_rich = f'players().some(|it| (player_data(it, "gold") ?? 0) > {most * 2 // 3})'
    start, before = time.monotonic(), os.times()
    found = json.loads(run(folder, "replay", "world", "--bisect", is_rich, "--json"))
    seconds, cpu = time.monotonic() - start, sum(os.times()[2:4]) - sum(before[2:4])
    assert found["hook"] == "on_player_moved" and found["tick"] > minutes * 600, found
    megabytes = (folder / "world").stat().st_size / 1e6
    print(f"| {name} | {megabytes:.0f} | {seconds:.1f} | {cpu:.1f} |", flush=True)


if __name__ == "__main__":
    print("| 200 players | File, MB | Bisecting, s | Its CPU, s |\n| --- | --- | --- | --- |")
    for case in [
        ("15 minutes, four steps a second", 15, 250),
        ("A day, a step in 6 s", 1440, 6000),
    ]:
        with tempfile.TemporaryDirectory() as scratch:
            row(Path(scratch), *case)
