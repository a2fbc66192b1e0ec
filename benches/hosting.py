"""A real host on loopback, with bots in another process, and what it uses. Linux only."""

import json
import os
import re
import resource
import socket
import struct
import subprocess
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MORDANT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release/mordant"
HELLO = b"\x00\x00\x01DYEW"

MOST_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (MOST_FILES, MOST_FILES))


def frame(content: bytes) -> bytes:
    return b"\x11\x68" + struct.pack(">H", len(content)) + content


def settings(*pairs: str) -> list[str]:
    return [word for pair in pairs for word in ("--set", pair)]


def threads_ns(pid: int) -> Counter[str]:
    """What each thread has used, in nanoseconds, by its name. The first is "tick"."""
    used: Counter[str] = Counter()
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):
            name = "tick" if thread.name == str(pid) else (thread / "comm").read_text().strip()
            used[name] += int((thread / "schedstat").read_text().split()[0])
    return used


@dataclass
class Host:
    pid: int
    port: int
    dashboard: str
    folder: str
    websocket: str

    def order(self, line: str) -> None:
        subprocess.run([MORDANT, "ctl", line], cwd=self.folder, check=True, capture_output=True)

    def stats(self) -> dict[str, Any]:
        with urllib.request.urlopen(self.dashboard + "stats", timeout=10) as answer:
            figures: dict[str, Any] = json.load(answer)
        return figures

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), timeout=10)

    def cpu_s(self) -> tuple[float, float]:
        """Of all its threads: in its own code, and in the kernel."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        hertz = os.sysconf("SC_CLK_TCK")
        return int(fields[11]) / hertz, int(fields[12]) / hertz

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serve(flags: Sequence[str], files: int = MOST_FILES, binary: Path = MORDANT) -> Iterator[Host]:
    """It records its world, as by default, and may have so many files open."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        limit = ["prlimit", f"--nofile={files}"]
        command = [*limit, str(binary), "serve", "--listen", "0", "--dashboard", "0", *flags]
        with running(command, cwd=folder, stderr=log) as process:
            for _ in range(100):
                time.sleep(0.1)
                said = Path(log.name).read_text()
                if found := re.search(r"dashboard at (\S+).*listening on \S+:(\d+)", said, re.S):
                    websocket = "".join(re.findall(r"ws://[\d.:]+", said)[:1])
                    yield Host(process.pid, int(found[2]), found[1], folder, websocket)
                    return
            raise RuntimeError(f"the host did not start: {said}")


@contextmanager
def crowd(host: Host, bots: int, flags: Sequence[str] = (), url: str = "") -> Iterator[None]:
    """Fails if any of its bots is dropped."""
    url = url or str(host.port)
    command = [str(MORDANT), "soak", "--connect", url, "--bots", str(bots), *flags]
    with running([*command, "--ticks", "6000"]) as process:
        while process.poll() is None and host.stats()["real_clients"] < bots:
            time.sleep(0.25)
        yield
        if process.poll() is not None:
            raise RuntimeError("an honest client was dropped")
