#!/usr/bin/env python3
"""A game's website: it logs players in, shows the leaderboard, and sells items."""

import argparse
import base64
import hashlib
import hmac
import html
import json
import os
import secrets
import sqlite3
import sys
import threading
import time
from contextlib import closing
from http.client import HTTPException
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.error import HTTPError
from urllib.parse import parse_qsl
from urllib.request import Request, urlopen

ITEMS = ["potion", "sword"]
FORM_BYTES = 4096
TABLES = [
    "users (account PRIMARY KEY, name UNIQUE COLLATE NOCASE, salt, hash)",
    "sessions (id PRIMARY KEY, account)",
    "orders (id PRIMARY KEY, account, item, outcome)",
]
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Example game</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<body style="max-width: 30em; margin: 2em auto; padding: 0 1em; font-family: sans-serif">
<h1>Example game</h1>"""
LOGIN = """<form method="post" action="/login">
<p><label>Name <input name="name" required></label>
<p><label>Password <input name="password" type="password" required></label>
<p><button>Log in</button> <button formaction="/signup">Sign up</button></form>"""


class Refused(Exception):
    """The answer is no, and asking again will not change it."""


class Unknown(Exception):
    """There was no answer. The game may or may not have done it."""


class Game:
    def __init__(self, api: str, key: str, secret: str) -> None:
        self.api, self.key, self.secret = api, key.strip(), secret.strip()

    def ask(self, path: str, body: object = None, once: str = "") -> Any:
        headers = {"Authorization": f"Bearer {self.key}"}
        if once:
            headers["Idempotency-Key"] = once
        data = None if body is None else json.dumps(body).encode()
        try:
            with urlopen(Request(f"{self.api}/api/{path}", data, headers), timeout=10) as response:
                return json.load(response)
        except HTTPError as error:
            # The rest pass, or can be mended: a host that is busy, a wrong key, a script's bug.
            if error.code in (400, 404, 409, 422):
                raise Refused(json.load(error)["error"]) from error
            raise Unknown(str(error)) from error
        except (OSError, HTTPException) as error:
            raise Unknown(str(error)) from error

    def ticket(self, account: str) -> str:
        """A JWT. Two minutes are enough, as the game then gives a token of its own."""

        def encode(data: bytes) -> bytes:
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        now = int(time.time())
        claims = {"sub": account, "aud": "example-game", "iat": now, "exp": now + 120}
        signed = b".".join(encode(json.dumps(it).encode()) for it in ({"alg": "HS256"}, claims))
        return (
            signed + b"." + encode(hmac.digest(self.secret.encode(), signed, "sha256"))
        ).decode()


def stretch(password: str, salt: bytes) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 600_000)


class Site(ThreadingHTTPServer):
    def __init__(self, port: int, game: Game, page: str, database: str) -> None:
        super().__init__(("127.0.0.1", port), Visit)
        self.game, self.page, self.database = game, page, database
        for table in TABLES:
            self.sql(f"CREATE TABLE IF NOT EXISTS {table}")

    def sql(self, statement: str, *values: object) -> list[Any]:
        with closing(sqlite3.connect(self.database)) as database, database:
            return database.execute(statement, values).fetchall()

    def sign_up(self, name: str, password: str) -> None:
        """The user is stored first, so that a second try asks the game for the same account."""
        if not password:
            raise Refused("choose a password")
        salt = secrets.token_bytes(16)
        user = (secrets.token_hex(8), name, salt, stretch(password, salt))
        self.sql("INSERT OR IGNORE INTO users VALUES (?, ?, ?, ?)", *user)
        account = self.check(name, password, "that name is taken")
        try:
            self.game.ask("players", {"account": account, "name": name})
        except Refused:
            self.sql("DELETE FROM users WHERE account = ?", account)
            raise

    def check(self, name: str, password: str, refusal: str) -> str:
        for account, salt, hashed in self.sql(
            "SELECT account, salt, hash FROM users WHERE name = ?", name
        ):
            if hmac.compare_digest(hashed, stretch(password, salt)):
                return str(account)
        raise Refused(refusal)

    def deliver(self) -> None:
        """An order is sent until it is answered, whichever side has crashed meanwhile."""
        while True:
            waiting = self.sql("SELECT id, account, item FROM orders WHERE outcome IS NULL")
            for order, account, item in waiting:
                try:
                    call = {"account": account, "words": [item]}
                    count = self.game.ask("do/grant", call, once=order)["value"]
                    outcome = f"delivered: you have {count}"
                except Refused as why:
                    outcome = f"refused: {why}"
                except Unknown as why:
                    print(f"order {order} waits: {why}", file=sys.stderr)
                    continue
                self.sql("UPDATE orders SET outcome = ? WHERE id = ?", outcome, order)
            time.sleep(0.5)

    def leaderboard(self) -> str:
        try:
            scores = self.game.ask("leaderboards/steps?limit=10")["scores"]
        except Unknown:
            return "<p>The game is down just now."
        rows = (f"<li><bdi>{html.escape(it['name'])}</bdi>: {it['score']}" for it in scores)
        return f"<h2>Most steps</h2><ol>{''.join(rows)}</ol>"

    def shop(self, account: str) -> str:
        """The form has its order's id, so sending it twice buys once."""
        buttons = (f'<button name="item" value="{it}">Buy a {it}</button> ' for it in ITEMS)
        orders = self.sql("SELECT item, outcome FROM orders WHERE account = ?", account)
        rows = (f"<li>{item}, {html.escape(outcome or 'on its way')}" for item, outcome in orders)
        return f"""<form method="post" action="/play"><button>Play</button>
<button formaction="/logout">Log out</button></form><h2>Shop</h2><form method="post" action="/buy">
<input type="hidden" name="order" value="{secrets.token_hex(16)}">{"".join(buttons)}</form>
<ul>{"".join(rows)}</ul>"""


class Visit(BaseHTTPRequestHandler):
    server: Site
    timeout = 10

    def answer(self, status: int, body: str = "", **headers: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write((PAGE + body).encode())

    def account(self) -> str:
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("session")
        session = cookie.value if cookie else ""
        found = self.server.sql("SELECT account FROM sessions WHERE id = ?", session)
        return str(found[0][0]) if found else ""

    def do_GET(self) -> None:
        if self.path != "/":
            return self.answer(404, "<p>There is no such page.")
        account, site = self.account(), self.server
        return self.answer(200, (site.shop(account) if account else LOGIN) + site.leaderboard())

    def do_POST(self) -> None:
        try:
            length = self.headers.get("Content-Length", "0")
            if not length.isdecimal() or int(length) > FORM_BYTES:
                raise Refused("that form is too large")
            self.act(dict(parse_qsl(self.rfile.read(int(length)).decode(errors="replace"))))
        except Refused as why:
            self.answer(400, f'<p>Sorry, {html.escape(str(why))}. <a href="/">Back</a>')
        except Unknown as why:
            self.log_error("the game does not answer: %s", why)
            self.answer(503, '<p>The game is down just now: try again. <a href="/">Back</a>')

    def act(self, form: dict[str, str]) -> None:
        site, account, order = self.server, self.account(), form.get("order", "")
        if self.path in ("/signup", "/login"):
            name, password = form.get("name", "").strip(), form.get("password", "")
            if self.path == "/signup":
                site.sign_up(name, password)
            account = site.check(name, password, "that name or password is wrong")
            session = secrets.token_hex(16)
            site.sql("INSERT INTO sessions VALUES (?, ?)", session, account)
            cookie = f"session={session}; HttpOnly; SameSite=Strict"
            self.answer(303, Location="/", Set_Cookie=cookie)
        elif not account:
            raise Refused("log in first")
        elif self.path == "/logout":
            site.sql("DELETE FROM sessions WHERE account = ?", account)
            self.answer(303, Location="/")
        elif self.path == "/play":
            self.answer(303, Location=f"{site.page}#ticket={site.game.ticket(account)}")
        elif self.path == "/buy" and form.get("item") in ITEMS and order:
            order = hashlib.sha256(f"{account} {order}".encode()).hexdigest()
            bought = (order, account, form["item"])
            site.sql("INSERT OR IGNORE INTO orders VALUES (?, ?, ?, NULL)", *bought)
            self.answer(303, Location="/")
        else:
            raise Refused("there is no such thing")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--api", default="http://127.0.0.1:8084", help="the host's API")
    parser.add_argument("--page", default="http://127.0.0.1:8083/", help="the game's page")
    parser.add_argument("--database", default="website.db")
    args = parser.parse_args()
    key, secret = os.environ.get("MORDANT_HOST_API_KEY"), os.environ.get("MORDANT_AUTH_SECRET")
    if not key or not secret:
        sys.exit("set MORDANT_HOST_API_KEY and MORDANT_AUTH_SECRET, as for the host")
    site = Site(args.port, Game(args.api, key, secret), args.page, args.database)
    threading.Thread(target=site.deliver, daemon=True).start()
    print(f"the site is at http://127.0.0.1:{site.server_port}/", flush=True)
    site.serve_forever()


if __name__ == "__main__":
    main()
