"""A folder in which the released host is run, and the clients that play on it."""

import gzip
import json
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


def num(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([128 | value & 127]) + num(value >> 7)


def text(value: str) -> bytes:
    return num(len(value.encode())) + value.encode()


def read_num(data: Iterator[int]) -> int:
    byte = next(data)
    return byte if byte < 128 else byte & 127 | read_num(data) << 7


class Client:
    """It reads no further than its welcome."""

    def __init__(self, port: int, hello: bytes) -> None:
        self.stream = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.send(hello)
        self.player, self.token, self.sent = 0, b"", 0
        with self.stream.makefile("rb") as frames:
            while (frame := frames.read(int.from_bytes(frames.read(4)[2:])))[0] not in b"\x10\x80":
                assert frame[0] != 0xF1, frame
        if frame[0] == 0x80:
            fields = iter(frame[1:])
            self.player, _tick = read_num(fields), read_num(fields)
            self.token, self.sent = bytes(next(fields) for _ in range(16)), read_num(fields)

    def send(self, message: bytes) -> None:
        self.stream.sendall(b"\x11\x68" + len(message).to_bytes(2) + message)

    def command(self, opcode: int, fields: bytes = b"") -> None:
        self.sent += 1
        self.send(bytes([opcode]) + num(self.sent) + fields)

    def walk(self, *ways: int) -> None:
        for way in ways:
            self.command(0xA1, bytes([way]))
            self.command(0xA0, bytes([way]))
            time.sleep(0.3)

    def order(self, kind: int, target: list[int], units: range, queued: bool = False) -> None:
        numbers = [*target, 1, units.start, len(units)]
        self.command(0xA8, bytes([kind, queued]) + b"".join(map(num, numbers)))

    def leave(self) -> None:
        self.send(b"\xfe")
        while self.stream.recv(65536):
            pass

    def drop(self) -> None:
        self.stream.close()


class Host:
    def __init__(self, studio: "Studio", process: "subprocess.Popen[bytes]", port: int) -> None:
        self.studio, self.process, self.port = studio, process, port
        self.clients: list[Client] = []

    def join(self, name: str, version: int = 2) -> Client:
        """With their token, if they have been here."""
        account = self.studio.accounts.get(name)
        token = b"\x01" + bytes.fromhex(account["token"]) if account else b""
        rest = text(name) + token if version == 2 else b""
        client = Client(self.port, bytes([0, 0, version]) + b"DYEW" + rest)
        if name:
            self.studio.accounts[name] = {"id": client.player, "token": client.token.hex()}
        self.clients.append(client)
        return client

    def ctl(self, line: str, may_fail: bool = False) -> None:
        answer = self.studio.run("ctl", line, may_fail=may_fail)
        match line.split():
            case ["token", name]:
                self.studio.accounts[name]["token"] = answer.split()[-1]
            case ["ban" | "unban" as word, name, *_]:
                self.studio.accounts[name]["banned"] = word == "ban"

    def reload(self, name: str, **constants: str) -> None:
        """It saves the file, and waits for the host to notice."""
        self.studio.edit(name, **constants)
        self.wait(0.6)

    def wait(self, seconds: float) -> None:
        for client in self.clients:
            try:
                client.send(b"\xfa")
            except OSError:
                continue
        time.sleep(seconds)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Studio:
    def __init__(self, release: Path, folder: Path) -> None:
        self.release, self.folder = release, folder
        self.binary = release / "target/release/mordant"
        self.accounts: dict[str, dict[str, Any]] = {}
        self.is_killed = False
        for script in HERE.glob("*.rhai"):
            shutil.copy(script, folder)

    def write(self, name: str, content: str) -> None:
        (self.folder / name).write_text(content)

    def edit(self, name: str, **constants: str) -> None:
        source = (self.folder / name).read_text()
        for key, value in constants.items():
            source = re.sub(f"const {key} = .*;", f"const {key} = {value};", source)
        self.write(name, source)

    def run(self, *words: str, may_fail: bool = False) -> str:
        done = subprocess.run(
            [self.binary, *words], cwd=self.folder, text=True, capture_output=True
        )
        assert may_fail or done.returncode == 0, (words, done.stderr)
        return done.stdout

    def soak(self, flags: str) -> None:
        words = (word.replace("RELEASE", str(self.release)) for word in flags.split())
        self.run("soak", "--record", "world.mordant", *words)

    @contextmanager
    def serve(self, flags: str) -> Iterator[Host]:
        log = self.folder / "log"
        words = f"serve --listen 127.0.0.1:0 --dashboard off {flags}".split()
        with log.open("w") as file:
            process = subprocess.Popen(
                [self.binary, *words],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        try:
            while not (found := re.search(r"listening on 127.0.0.1:(\d+)\s", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield Host(self, process, int(found[1]))
            self.is_killed = process.poll() is not None
        finally:
            process.terminate()
            process.wait()

    def keep(self, name: str) -> None:
        """Puts the world in the corpus, with what the release says of it and its tokens."""
        world = (self.folder / "world.mordant").read_bytes()
        info = json.loads(self.run("info", "--json"))
        present = {player["id"] for player in info["players"]}
        accounts = [{"name": key, **it} for key, it in self.accounts.items() if it["id"] in present]
        facts = {key: info[key] for key in ("last_tick", "hash")}
        facts |= {"killed": self.is_killed, "accounts": accounts}
        (HERE.parent / f"worlds/{name}.mordant.gz").write_bytes(gzip.compress(world, mtime=0))
        (HERE.parent / f"worlds/{name}.json").write_text(
            json.dumps(facts, ensure_ascii=False) + "\n"
        )
        print(name, facts["last_tick"], "ticks")
