"""What real clients cost a host over TCP, and how long a command takes to reach a watcher."""

import socket
import statistics
import time

from hosting import HELLO, ROOT, Host, crowd, frame, serve, settings

SECONDS = 8


def drain(client: socket.socket) -> bytes:
    try:
        return client.recv(1 << 20, socket.MSG_DONTWAIT)
    except BlockingIOError:
        return b""


def delays_ms(host: Host) -> list[float]:
    """Two clients start side by side. One turns, and the other waits to hear of that."""
    host.order("set world.spawn=[5,5]")
    with host.connect() as mover, host.connect() as watcher:
        for client in (mover, watcher):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.settimeout(None)
            client.sendall(frame(HELLO))
        time.sleep(0.5)
        welcome = drain(mover)[10:22]
        delays = []
        for turn in range(40):
            # Not a multiple of a tick, so that turns fall at every point of one.
            time.sleep(0.051 + turn * 0.0013)
            drain(watcher)
            start, heard, facing = time.monotonic(), b"", bytes([turn % 2])
            mover.sendall(frame(b"\x02" + facing))
            while welcome + facing not in heard:
                heard += watcher.recv(1 << 20)
            delays.append((time.monotonic() - start) * 1000)
        return delays


def write_us() -> float:
    """The floor: the kernel's time for one small write, to each of many sockets in turn."""
    with socket.create_server(("127.0.0.1", 0), backlog=2000) as port:
        pairs = [
            (socket.create_connection(port.getsockname()), port.accept()[0]) for _ in range(2000)
        ]
        spent = 0.0
        for _ in range(20):
            start = time.thread_time()
            for writer, _reader in pairs:
                writer.send(b"x" * 30)
            spent += time.thread_time() - start
            for _writer, reader in pairs:
                reader.recv(100)
    return spent / 40_000 * 1e6


def measure(name: str, clients: int, flags: list[str], bots: list[str], timed: bool) -> None:
    with serve(flags) as host, crowd(host, clients, bots):
        time.sleep(2)
        before, cpu, start = host.stats(), host.cpu_s(), time.monotonic()
        time.sleep(SECONDS)
        after, ticks = host.stats(), (time.monotonic() - start) * 20
        own, kernel = (
            (end - begin) * 1000 / ticks for begin, end in zip(cpu, host.cpu_s(), strict=True)
        )
        rate = (after["tick"] - before["tick"]) / (after["uptime_s"] - before["uptime_s"])
        writes = after["packets_out_per_sec"] / 20
        delays = sorted(delays_ms(host)) if timed else []
        delay = f"{statistics.median(delays):.0f}, {delays[-1]:.0f}" if delays else ""
        cells = f"{rate:.1f} | {own + kernel:.2f} | {kernel:.2f} | {writes:.0f}"
        print(f"| {name} | {cells} | {host.peak_mb():.0f} | {delay} |", flush=True)


if __name__ == "__main__":
    columns = "Ticks a second | CPU a tick, ms | In the kernel | Writes a tick | Peak memory, MB"
    print(f"| Clients | {columns} | Delay, ms: median, most |\n{'| --- ' * 7}|")
    walk, anywhere = settings("unit.step_ms=150"), settings("world.spawn=anywhere")
    wide = settings("world.width=405", "world.height=405")
    dungeon = ["--config", str(ROOT / "scripts/dungeon/mordant.toml")]
    measure("None", 0, [], [], False)
    measure("200 in the dungeon", 200, dungeon, ["--protocol", "2", "--behaviour", "play"], False)
    measure("2,000", 2000, walk + anywhere, walk, True)
    measure("5,000, 405 × 405", 5000, walk + anywhere + wide, walk, True)
    print(f"\nA bare write takes {write_us():.1f} µs.")
