"""Real hosts and a real Valkey or Redis on loopback, and players who follow redirects."""

import asyncio
import base64
import hmac
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "clients/python"))
from messages import ROOMS, Message, decode, encode  # noqa: E402

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
BIN = TARGET / os.environ.get("PROFILE", "debug")
FLAVOUR = "valkey" if shutil.which("valkey-server") else "redis"
PASSWORD, API_KEY, AUTH_SECRET = "hush-hush", "key", "s" * 32
PLACES = 4
T = TypeVar("T")

# Each point is in the feed too, in the same commit, to be counted apart from the directory.
GAME = """
fn on_chat_command(player, name, text) {
    let data = parse_int(text);
    switch name {
        "add" => { add_score("points", player, data); emit("add", [name_of(player), data]); }
        "gold" => add_score("gold", player, data),
        "set" => set_score("gold", player, data),
        "high" => set_high_score("best", player, data),
        "clear" => clear_scores("gold"),
        "start" => start_match(),
        "end" => end_match(player),
    }
    let top = top_scores("best", 9).map(|it| [it.name, it.score, it.player == player]);
    send_message(player, name, top);
}
"""
SETTINGS = f"""
game = {{ name = "Points", script = "main.rhai" }}
world = {{ mode = "match", width = 16, height = 16 }}
match = {{ max_players = {PLACES}, result_ms = 200 }}
host = {{ api_key = "{API_KEY}", dashboard = "off", threads = 1, drain_ms = 120000 }}
auth.secret = "{AUTH_SECRET}"
chat.wait_ms = 0
cluster.ca = "cert.pem"
"""

_ports: set[int] = set()


def free_port() -> int:
    """One below those that the system gives to clients, which could else take it in a restart."""
    while True:
        port = 24000 + int.from_bytes(os.urandom(2)) % 1000
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            if port not in _ports:
                _ports.add(port)
                return port


async def eventually(what: str, attempt: Callable[[], Awaitable[T]], seconds: float = 30) -> T:
    """Until it gives something true, and fails no assertion."""
    end, last = time.monotonic() + seconds, ""
    while time.monotonic() < end:
        try:
            if result := await attempt():
                return result
        except (AssertionError, OSError, Refused) as error:
            last = f": {error!r}"
        await asyncio.sleep(0.1)
    raise AssertionError(f"never: {what}{last}")


def ticket(account: str) -> str:
    def part(data: bytes) -> str:
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    claims = {"alg": "HS256"}, {"sub": account, "exp": int(time.time()) + 3600}
    signed = ".".join(part(json.dumps(it).encode()) for it in claims)
    return f"{signed}.{part(hmac.digest(AUTH_SECRET.encode(), signed.encode(), 'sha256'))}"


async def run(*command: str | Path, **options: Any) -> str:
    """What it has printed. It must succeed."""
    options |= {"capture_output": True, "text": True, "timeout": 60}
    done = await asyncio.to_thread(lambda: subprocess.run(command, **options))
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return str(done.stdout)


class Process:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        self.child: subprocess.Popen[bytes] | None = None

    def spawn(self, *command: str | Path, **environment: str) -> None:
        with (self.folder / f"{self.name}.log").open("a") as log:
            self.start_of_log = log.tell()
            self.child = subprocess.Popen(
                command,
                cwd=self.folder,
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    async def says(self, text: str) -> None:
        """Since it was last started."""

        async def has_said() -> bool:
            return text.encode() in (self.folder / f"{self.name}.log").read_bytes()[start:]

        start = self.start_of_log
        await eventually(f"{self.name} says {text!r}", has_said)

    def signal(self, number: int) -> None:
        assert self.child
        self.child.send_signal(number)

    async def exits(self) -> None:
        assert self.child and await asyncio.to_thread(self.child.wait, 60) == 0

    def kill(self) -> None:
        if self.child:
            self.child.kill()
            self.child.wait()


class Directory(Process):
    """It has a password, and speaks TLS to the hosts."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, FLAVOUR)
        self.port, self.plain_port = free_port(), free_port()
        self.url = f"rediss://:{PASSWORD}@localhost:{self.port}"

    async def start(self) -> None:
        flags = f"--bind 127.0.0.1 --port {self.plain_port} --tls-port {self.port}"
        flags += " --tls-cert-file cert.pem --tls-key-file key.pem --tls-auth-clients no"
        self.spawn(f"{FLAVOUR}-server", *flags.split(), "--requirepass", PASSWORD, "--save", "")
        await self.says("Ready to accept")

    async def ask(self, *words: str) -> str:
        login = "-p", str(self.plain_port), "--no-auth-warning", "-a", PASSWORD
        return (await run(f"{FLAVOUR}-cli", *login, *words)).strip()


class Host(Process):
    def __init__(self, directory: Directory, name: str, rooms: int) -> None:
        super().__init__(directory.folder, name)
        self.url, self.rooms, self.game = directory.url, rooms, "Points"
        self.port, self.ws_port, self.api_port = free_port(), free_port(), free_port()
        self.addresses = f"127.0.0.1:{self.port},ws://127.0.0.1:{self.ws_port}"

    def launch(self) -> None:
        self.spawn(
            *(BIN / "mordant", "serve", "--world", f"{self.name}.mordant"),
            *f"--listen {self.port} --websocket {self.ws_port} --rooms {self.rooms}".split(),
            *("--set", f"host.api=127.0.0.1:{self.api_port}", "--set", f"game.name={self.game}"),
            *("--set", f"cluster.address={self.addresses}"),
            MORDANT_CLUSTER_URL=self.url,
        )

    async def start(self) -> None:
        self.launch()
        await self.says("in the cluster at")
        await self.says("listening on")

    async def ctl(self, *words: str) -> str:
        world = f"{self.name}.mordant"
        return await run(BIN / "mordant", "ctl", "--world", world, *words, cwd=self.folder)

    async def sees(self, hosts: int) -> bool:
        return f" {hosts} hosts" in await self.ctl("stats")

    async def get(self, path: str) -> Any:
        def fetch() -> Any:
            url, key = f"http://127.0.0.1:{self.api_port}/api/{path}", f"Bearer {API_KEY}"
            request = urllib.request.Request(url, headers={"Authorization": key})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request, timeout=10
            ) as answer:
                return json.load(answer)

        return await asyncio.to_thread(fetch)

    async def pages(self, path: str, key: str) -> list[Any]:
        items: list[Any] = []
        while page := (await self.get(f"{path}?offset={len(items)}"))[key]:
            items += page
        return items

    async def board(self, name: str) -> list[tuple[str, int]]:
        return [
            (it["name"], it["score"]) for it in await self.pages(f"leaderboards/{name}", "scores")
        ]

    async def coded_rooms(self) -> list[Any]:
        return [it for it in await self.pages("rooms", "rooms") if it["name"] != "main"]


class Refused(Exception):
    """With the code and the text."""


class Player:
    """It has one claim, so each `join` with the same room is the same request."""

    def __init__(self, name: str, account: str = "", token: str | None = None) -> None:
        self.name, self.ticket, self.token = name, account and ticket(account), token
        self.claim, self.code, self.port, self.stage = os.urandom(16).hex(), "", 0, 0
        self.rooms: list[Message] = []
        self.writer: asyncio.StreamWriter | None = None

    def send(self, message: Message) -> None:
        assert self.writer
        data = encode(message)
        self.writer.write(b"\x11\x68" + len(data).to_bytes(2) + data)

    async def read(self, *kinds: str, seconds: float = 20) -> Message:
        """The next message of one of these kinds."""
        async with asyncio.timeout(seconds):
            while True:
                try:
                    size = int.from_bytes((await self.reader.readexactly(4))[2:])
                    it = decode(await self.reader.readexactly(size)) or {"type": ""}
                except asyncio.IncompleteReadError as error:
                    raise ConnectionError("the host has closed the connection") from error
                self.stage = it.get("stage", self.stage)
                if it["type"] in kinds:
                    return it
                if it["type"] == "ping":
                    self.send(it | {"type": "pong"})
                elif it["type"] == "refused":
                    raise Refused(it["code"], it["text"])

    async def join(self, host: Host, room: str = "usual", seconds: float = 20) -> "Player":
        self.port = host.port
        wish = {"room": room} if room in ROOMS else {"room": "join", "code": room}
        for _ in range(8):
            self.close()
            self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
            hello = {"type": "hello", "name": self.name, "token": self.token, "claim": self.claim}
            self.send(hello | wish | {"ticket": self.ticket})
            match await self.read("joined", "redirect", "rooms", seconds=seconds):
                case {"type": "redirect", "claim": self.claim, "addresses": [address, *_]}:
                    self.port = int(address.rpartition(":")[2])
                case {"type": "joined"} as it:
                    self.id, self.number, self.last_token = it["player"], it["number"], it["token"]
                    self.code = (await self.read("room"))["name"]
                    return self
                case it:
                    self.rooms = it["rooms"]
                    return self
        raise AssertionError("the redirects go round in a circle")

    def returning(self) -> "Player":
        """The same player, with their token alone."""
        return Player("", token=self.last_token)

    async def do(self, name: str, value: int = 0, seconds: float = 20) -> Any:
        """Has the script do something, and gives the best of a board as its room has them."""
        self.number += 1
        self.send({"type": "chat", "number": self.number, "channel": 1, "text": f"/{name} {value}"})
        return (await self.read("message", seconds=seconds))["value"]

    def close(self) -> None:
        if self.writer:
            self.writer.close()


@asynccontextmanager
async def cluster(rooms: int = 200) -> AsyncIterator[tuple[Directory, list[Host]]]:
    """Three hosts, and any that are added to their list. A failure shows their logs."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "main.rhai").write_text(GAME)
        (folder / "mordant.toml").write_text(SETTINGS)
        certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        certify += " -keyout key.pem -out cert.pem -subj /CN=localhost"
        certify += (
            " -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE"
        )
        await run(*certify.split(), cwd=folder)
        directory = Directory(folder)
        hosts = [Host(directory, it, rooms) for it in "abc"]
        try:
            await directory.start()
            await asyncio.gather(*(it.start() for it in hosts))
            await eventually("all have joined", lambda: hosts[0].sees(3))
            yield directory, hosts
            for log in folder.glob("*.log"):
                assert PASSWORD not in log.read_text(), f"{log.name} has the password"
        except BaseException:
            for log in sorted(folder.glob("*.log")):
                print(f"-- {log.name}", *log.read_text().splitlines()[-12:], sep="\n")
            raise
        finally:
            for process in [directory, *hosts]:
                process.kill()
