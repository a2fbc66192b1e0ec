#!/usr/bin/env python3
"""Runs the site against a real host, which is killed in the middle of purchases.

test_website.py MORDANT, where that is the path of the binary.
"""

import re
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

from website import Game

HERE = Path(__file__).resolve().parent
KEY, SECRET = secrets.token_hex(32), secrets.token_hex(32)
VARIABLES = {"MORDANT_HOST_API_KEY": KEY, "MORDANT_AUTH_SECRET": SECRET}


def eventually(what: str, look: Callable[[], re.Match[str] | None]) -> re.Match[str]:
    for _ in range(1200):
        if found := look():
            return found
        time.sleep(0.05)
    sys.exit(f"FAILED: never {what}")


class Program:
    def __init__(self, stack: ExitStack, log: Path, *command: str | Path) -> None:
        self.log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                command,
                cwd=log.parent,
                env=VARIABLES,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        stack.callback(self.kill)

    def port_after(self, words: str) -> int:
        pattern = words + r"127\.0\.0\.1:(\d+)"
        return int(eventually(words, lambda: re.search(pattern, self.log.read_text()))[1])

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Relay(ThreadingHTTPServer):
    """Stands between the site and the host, to kill that at a chosen moment of the next call."""

    host: Program
    api_port = 0
    moment = ""
    drops_the_key = False


class Passing(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        relay, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers, host = dict(self.headers), relay.host
        if relay.drops_the_key:
            headers.pop("Idempotency-Key", None)

        def reach(moment: str) -> None:
            if relay.moment == moment and "/do/" in self.path:
                relay.moment = ""
                host.kill()
                raise ConnectionError

        with suppress(OSError, HTTPException):
            api = HTTPConnection("127.0.0.1", relay.api_port, timeout=30)
            api.connect()
            reach("before it is sent")
            api.request(self.command, self.path, body, headers)
            reach("as it is sent")
            response = api.getresponse()
            answer = response.read()
            reach("once it is done")
            self.send_response_only(response.status)
            self.end_headers()
            self.wfile.write(answer)

    do_GET = do_POST


def check(stack: ExitStack, folder: Path, mordant: Path) -> None:
    relay = stack.enter_context(Relay(("127.0.0.1", 0), Passing))
    threading.Thread(target=relay.serve_forever, daemon=True).start()
    stack.callback(relay.shutdown)

    def start_host() -> Game:
        flags = "--world world.mordant --listen 0 --websocket off --dashboard off --set host.api=0"
        serve = ["serve", "--config", str(HERE / "mordant.toml"), *flags.split()]
        relay.host = Program(stack, folder / "host.log", mordant, *serve)
        relay.api_port = relay.host.port_after("API at http://")
        return Game(f"http://127.0.0.1:{relay.api_port}", KEY, SECRET)

    game, api = start_host(), f"http://127.0.0.1:{relay.server_port}"
    cookie: dict[str, str] = {}
    command = [sys.executable, "-B", str(HERE / "website.py"), "--port", "0", "--api", api]
    port = Program(stack, folder / "site.log", *command).port_after("at http://")

    def visit(path: str, **form: str) -> str:
        """Gives where it leads, or else the page."""
        site = HTTPConnection("127.0.0.1", port, timeout=30)
        site.request("GET" if path == "/" else "POST", path, urlencode(form), cookie)
        response = site.getresponse()
        if given := response.getheader("Set-Cookie"):
            cookie["Cookie"] = given.split(";")[0]
        return response.getheader("Location") or response.read().decode()

    def shows(pattern: str) -> re.Match[str]:
        return eventually(f"shows {pattern}", lambda: re.search(pattern, visit("/")))

    assert "log in first" in visit("/play")
    assert visit("/signup", name="<b>Ada", password="one") == "/"
    assert "is taken" in visit("/signup", name="<b>ada", password="two")
    assert "is wrong" in visit("/login", name="<b>Ada", password="two")
    assert visit("/login", name="<b>Ada", password="one") == "/"

    ticket = visit("/play").split("#ticket=")[1]
    bot = [sys.executable, "-B", str(HERE.parent.parent / "clients/python/bot.py"), "--steps", "2"]
    bot.append(str(relay.host.port_after("listening on ")))
    assert subprocess.run(bot, capture_output=True, timeout=60).returncode == 1, "a guest got in"
    subprocess.run(bot, env={"MORDANT_TICKET": ticket}, capture_output=True, timeout=60, check=True)
    shows("&lt;b&gt;Ada</bdi>: [12]")
    assert (
        ticket.encode() not in (folder / "world.mordant").read_bytes() + relay.host.log.read_bytes()
    )

    def buy(item: str, moment: str, count: int) -> Game:
        relay.moment, order = moment, shows(r'name="order" value="(\w+)"')[1]
        for _double_click in range(2):
            visit("/buy", item=item, order=order)
        relay.host.process.wait(60)
        assert f"{item}, on its way" in visit("/")
        game = start_host()
        shows(f"{item}, delivered: you have {count}")
        return game

    for count, moment in enumerate(["before it is sent", "as it is sent", "once it is done"], 1):
        game = buy("potion", moment, count)
        assert game.ask("players/1")["data"] == {"bag": {"potion": count}}, moment
        assert len(game.ask("events?after=0&wait=0")["events"]) == count, moment

    # The same kill does grant twice if there is no key.
    relay.drops_the_key = True
    buy("sword", "once it is done", 2)
    subprocess.run([mordant, "replay"], cwd=folder, capture_output=True, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as programs:
        check(programs, Path(scratch), Path(sys.argv[1]).resolve())
    print("The site works.")
