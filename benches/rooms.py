"""What rooms cost, beside one world with the same players. It needs strace."""

import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from hosting import MORDANT, Host, crowd, frame, running, serve, settings

WALK = [*settings("unit.step_ms=150"), "--protocol", "2"]
SECONDS = 10


def world(side: int) -> list[str]:
    pairs = f"world.width={side}", f"world.height={side}", "world.spawn=anywhere"
    return settings(*pairs, "unit.step_ms=150")


def row(name: str, rooms: str, one: str = "") -> None:
    print(f"| {name} | {rooms} | {one} |", flush=True)


def soak(flags: list[str]) -> tuple[float, float]:
    """The median tick in ms, and the peak memory in MB."""
    command = [str(MORDANT), "soak", "--json", "--bots", "8000", "--ticks", "400", *WALK, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        report = json.load(process.stdout)
        return report["host_tick_us"]["p50"] / 1000, os.wait4(process.pid, 0)[2].ru_maxrss / 1000


def in_memory() -> None:
    pairs = [(soak([*world(16), "--rooms", "2000"]), soak(world(512))) for _ in range(3)]
    (many_ms, many_mb), (one_ms, one_mb) = sorted(pairs, key=lambda it: it[0][0] / it[1][0])[1]
    row("8,000 players in memory: median tick", f"{many_ms:.2f} ms", f"{one_ms:.2f} ms")
    row("Memory for each of those 2,000 rooms", f"{(many_mb - one_mb) / 2:.0f} KB more")


def syncs_a_second(host: Host) -> float:
    # Tracing the tick's own thread would slow it.
    threads = set(os.listdir(f"/proc/{host.pid}/task")) - {str(host.pid)}
    trace = ["strace", "-qq", "-e", "trace=fsync,fdatasync", "-p", ",".join(threads)]
    said = subprocess.run(["timeout", "3", *trace], capture_output=True, text=True).stderr
    return said.count("sync(") / 3


def over_websocket(flags: list[str], rooms: list[str]) -> tuple[str, ...]:
    served = serve([*flags, *rooms, "--websocket", "0"])
    with served as host, crowd(host, 2000, [*WALK, *rooms], host.websocket):
        time.sleep(3)
        before = sum(host.cpu_s())
        time.sleep(SECONDS)
        cpu_ms = (sum(host.cpu_s()) - before) / SECONDS * 50
        return f"{cpu_ms:.1f} ms", f"{host.peak_mb():.0f} MB", f"{syncs_a_second(host):.0f}"


def empty_rooms() -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "main.rhai")
        script.write_text('fn on_start() { set_interval(60000, "a"); } fn on_timer(name, data) {}')
        flags = [*world(16), *settings("player.grace_ms=0"), "--script", str(script)]
        with serve([*flags, "--rooms", "10000"]) as host:
            before_mb = host.peak_mb()
            for _ in range(50):
                clients = [host.connect() for _ in range(200)]
                for client in clients:
                    client.sendall(frame(b"\x00\x00\x02DYEW\x00\x00\x00\x00\x00\x03"))
                for client in clients:
                    with client:
                        client.recv(1)
            # Long enough for every timer to run, and every room to be given a snapshot.
            time.sleep(65)
            stats, each_kb = host.stats(), (host.peak_mb() - before_mb) / 10
    assert stats["rooms"] == 10_001 and stats["real_clients"] == 0
    row("10,000 empty rooms, each with a timer: mean tick", f"{stats['tick_avg_ms']:.2f} ms")
    row("Memory for each of those", f"{each_kb:.0f} KB")


def recovery() -> None:
    flags = [*world(16), "--rooms", "1000"]
    with serve(flags) as host:
        with crowd(host, 4000, [*WALK, "--rooms", "1000"]):
            # Just before the first snapshots, when there is most to replay.
            while host.stats()["tick"] < 1150:
                time.sleep(0.25)
        os.kill(host.pid, signal.SIGKILL)
        time.sleep(1)
        command = [str(MORDANT), "serve", "--listen", "0", "--dashboard", "off", *flags]
        start = time.monotonic()
        with running(command, cwd=host.folder, stderr=subprocess.PIPE) as process:
            assert process.stderr and any(b"listening on" in line for line in process.stderr)
            row("Back after `kill -9`, with 1,000 rooms", f"{time.monotonic() - start:.2f} s")


if __name__ == "__main__":
    print("| | Rooms | One world |\n| --- | --- | --- |")
    in_memory()
    names = "2,000 over WebSocket, recorded: CPU in each 50 ms", "Memory", "Syncs a second"
    many, one = over_websocket(world(16), ["--rooms", "500"]), over_websocket(world(256), [])
    for cells in zip(names, many, one, strict=True):
        row(*cells)
    empty_rooms()
    recovery()
