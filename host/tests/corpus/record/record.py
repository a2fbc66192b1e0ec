#!/usr/bin/env python3
"""Records the corpus: record.py RELEASE [WORLD...], where RELEASE is a built checkout of cbc5160.

A world that is in the corpus is never recorded again. Add a new one.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from studio import HERE, Client, Host, Studio, num, text

PRICES = HERE.parents[3] / "sim/tests/prices"
NORTH, EAST, SOUTH, WEST = range(4)
MOVE, ATTACK, ATTACK_MOVE, STOP = range(4)


def tiled_map(walls: set[tuple[int, int]]) -> str:
    """32 by 24 tiles with a wall all round, and some places."""
    rows = (
        ",".join(str(1 + (x % 31 == 0 or y % 23 == 0 or (x, y) in walls)) for x in range(32))
        for y in reversed(range(24))
    )
    places = [("Spawn", 5, 5), ("start", 5, 6), ("start", 26, 18), ("chest", 9, 9 + len(walls) % 2)]
    objects = "".join(
        f'<object id="{i + 1}" name="{name}" x="{x}" y="{23 - y}" width="1" height="1"><properties>'
        f'<property name="gold" type="int" value="{i}"/><property name="key" value="iron"/>'
        "</properties></object>"
        for i, (name, x, y) in enumerate(places)
    )
    return (
        '<map version="1.10" orientation="orthogonal" width="32" height="24" tilewidth="1" '
        'tileheight="1"><tileset firstgid="1" name="t" tilewidth="1" tileheight="1" tilecount="2" '
        'columns="2"><tile id="1"><properties><property name="collides" type="bool" value="true"/>'
        '</properties></tile></tileset><layer id="1" name="ground" width="32" height="24">'
        f'<data encoding="csv">{",".join(rows)}</data></layer>'
        f'<objectgroup id="2" name="places">{objects}</objectgroup></map>'
    )


def play(host: Host, ada: Client) -> None:
    """Gives every command of an open world, and some that are refused."""
    host.ctl("do place Ada 5 5")
    ada.walk(SOUTH, EAST, EAST, EAST, WEST)
    ada.command(0xA0, bytes([NORTH]))
    for opcode in (0xA2, 0xA3, 0xA3, 0xA3):
        ada.command(opcode)
    for channel, line in enumerate(
        ["near", "Ünïcödé\tfor all", "script", "rude", "", "a", "b", "c"]
    ):
        ada.command(0xA4, bytes([channel % 3]) + text(line))
    for row in (b"\x01\x00", b"\x01\x09", b"\x00"):
        ada.command(0xA5, b"\x01")
        ada.command(0xA6, text("shop") + row)
    value = (
        b"\x07\x01" + text("all") + b"\x06\x06\x00\x01\x02\x03\x05\x04" + text("é") + b"\x05\x00"
    )
    ada.command(0xA7, text("note") + num(len(value)) + value)
    ada.command(0xA9, b"\x01")
    ada.command(0xA5, b"\x02")
    host.wait(1.1)
    ada.command(0xA3)
    ada.order(MOVE, [2, 5], range(1, 2))
    ada.order(ATTACK_MOVE, [4, 3], range(1, 2), queued=True)
    ada.order(MOVE, [2, 5], range(1, 9))
    ada.order(ATTACK, [9999], range(1, 2))
    host.wait(2.5)
    ada.order(ATTACK, [2], range(1, 2))
    host.wait(1.5)
    ada.order(STOP, [], range(1, 2))
    host.ctl("do place Ada 9 2")
    ada.order(MOVE, [10, 2], range(1, 2))
    host.wait(0.8)


def town(studio: Studio) -> None:
    """An open world through three starts, with an edited map and every hook failing."""
    flags = "--script hooks.rhai --map town.tmx --set host.snapshot_ticks=200"
    studio.write("town.tmx", tiled_map({(12, y) for y in range(8, 20)}))
    studio.edit("hooks.rhai", FAULT='"throw"')
    with studio.serve(flags) as host:
        host.reload("hooks.rhai", FAULT='""')
        ada, bo, cy, di, ed = (host.join(it) for it in ("Ada", "Bo Lee", "Çy", "Di", "Ed"))
        guest, old = host.join(""), host.join("", version=1)
        old.send(b"\x02\x01")
        old.send(b"\x01\x01\x01")
        play(host, ada)
        for line in ("do chain", "do nest", 'do say "two words" 3', "set player.grace_ms=400"):
            host.ctl(line)
        bo.leave()
        for client in (cy, guest, old):
            client.drop()
        host.wait(0.1)
        cy = host.join("Çy")
        cy.drop()
        host.wait(0.8)
        bo = host.join("Bo Lee")
        di.command(0xA5, b"\x03")
        for line in ("kick Ed rude", "forget Ed", "ban Di for good", "ban Çy", "unban Çy"):
            host.ctl(line)
        host.ctl("token Çy")
        host.ctl("set script.data_bytes=6000")
        host.ctl("do fill")
        host.ctl("set script.data_bytes=67108864")
        host.ctl("do place Ada 14 14")
    studio.write("town.tmx", tiled_map({(x, 14) for x in range(10, 17)}))
    with studio.serve(f"{flags} --set unit.step_ms=200 --set world.spawn=anywhere") as host:
        ada, bo = host.join("Ada"), host.join("Bo Lee")
        for limit in ("hook_ops=4000", "tick_ops=9000", "start_ops=50000"):
            host.ctl(f"set script.{limit}")
        for fault in ('"throw"', '"spin"'):
            host.reload("hooks.rhai", FAULT='""')
            host.ctl("do place Ada 5 5")
            ada.command(0xA5, b"\x01")
            host.wait(0.2)
            host.reload("hooks.rhai", FAULT=fault)
            host.ctl("set attack.damage=60")
            guest = host.join("")
            guest.leave()
            play(host, ada)
            bo.leave()
            host.reload("hooks.rhai", FAULT='""')
            bo = host.join("Bo Lee")
        host.reload("hooks.rhai", FAULT='""')
        host.ctl("do place Ada 5 5")
        ada.command(0xA1, bytes([NORTH]))
        ada.command(0xA5, b"\x02")
        host.wait(0.2)
        host.reload("hooks.rhai", FAULT='"throw"')
        ada.command(0xA3)
        host.wait(0.2)
        host.reload("hooks.rhai", FAULT='""')
        host.ctl("do slay Ada")
        host.kill()
    with studio.serve("--set world.tick_rate=60 --bots 12 --behaviour play") as host:
        host.join("Ada").walk(NORTH, WEST)
        host.join("Flo")
        host.wait(3)
        host.kill()


def matches(studio: Studio) -> None:
    """Matches that end in each way, and then one that is running when its host is killed."""
    flags = "--set world.mode=match --set match.result_ms=300 --set world.width=40"
    with studio.serve(f"--script hooks.rhai {flags} --set world.height=30") as host:
        ada, bo, cy = host.join("Ada"), host.join("Bo"), host.join("Cy")
        for key, value in [("unit.per_player", "6"), ("world.shape", "circle"), ("unit.hp", "0")]:
            for client in (ada, bo):
                client.command(0xAA, text(key) + text(value))
        ada.command(0xA2)
        cy.drop()
        for fault, ending in [('""', 4), ('"throw"', 0), ('""', 5)]:
            host.reload("hooks.rhai", FAULT=fault)
            for client in (ada, bo):
                client.command(0xA9, b"\x01")
            host.wait(0.3)
            host.ctl("match start", may_fail=True)
            host.wait(0.5)
            ada.command(0xA5, bytes([ending])) if ending else host.ctl("match end")
            host.wait(0.8)
        ada.command(0xAA, text("world.shape") + text("diamond"))
        ada.command(0xAA, text("unit.size") + text("2"))
        host.wait(0.2)
        host.join("Di")
        host.ctl("match start")
        for client, action in [(ada, 6), (bo, 6), (bo, 7)]:
            client.command(0xA5, bytes([action]))
        for client in (ada, bo):
            for first in range(1, 80, 6):
                client.order(ATTACK_MOVE, [20, 15], range(first, first + 6))
        host.wait(1.5)
        host.kill()


def backlog(studio: Studio) -> None:
    """Ticks that run out of budget, and a host that is killed with deaths and timers to come."""
    flags = "--set script.tick_ops=3000 --set script.hook_ops=2000 --set world.tick_rate=100"
    with studio.serve(f"--script backlog.rhai {flags} --set world.width=32") as host:
        ada, bo = host.join("Ada"), host.join("Bo")
        host.ctl("bots 30 spread")
        for key in [*range(1, 30), *range(9, 0, -1)]:
            ada.command(0xA5, bytes([key]))
            bo.command(0xA5, bytes([key]))
        bo.walk(NORTH, NORTH)
        host.reload("backlog.rhai", BLAST="40")
        host.wait(3)
        host.ctl("nobots")
        host.wait(1)
        host.ctl("set script.start_ops=130000")
        host.reload("backlog.rhai", BLAST="600")
        host.wait(0.1)
        host.kill()


def calls(studio: Studio) -> None:
    """Each row of the table of prices. `do keep N` keeps its result or its error in the world.

    `do weigh N` runs it many times and fails. More timers are due than a tick can afford, so the
    number that then run, and with that the hash, follows the row's price.
    """
    lines = (PRICES / "table.txt").read_text().splitlines()
    cells = [line.split(maxsplit=2) for line in lines if line and not line.startswith("#")]
    rows = [row for old, _, row in cells if old != "-"]
    arms = "".join(f"{i} => {{ {row} }}\n" for i, row in enumerate(rows))
    body = f"""let row = parse_int(words[0]);
        let result = ();
        for turn in 0..(if name == "keep" {{ 1 }} else {{ 40 }}) {{
            try {{ result = ["gives", switch row {{ {arms} }}.to_debug()]; }}
            catch (error) {{ result = ["fails", error.to_debug()]; }}
        }}
        if name == "weigh" {{ throw "weighed"; }}
        set_tile_data(row % 32, row / 32, "result", result);
        for unit in [u, v] {{ if unit_exists(unit) {{ set_timer(0, "remove", unit); }} }}
        cancel_timer(timer);"""
    sand = """fn on_start() { set_world_data("keep", "calls"); }
        fn on_reload() { for i in 0..450 { set_timer(0, "sand"); } }
        fn on_timer(name, data) {
            if name == "remove" { remove_unit(data); }
            else if setting("script.tick_ops") < 250000 { set_timer(0, name); }
        }"""
    studio.write("calls.rhai", (PRICES / "game.rhai").read_text().replace("// ROW", body) + sand)
    studio.write("town.tmx", tiled_map(set()))
    with studio.serve("--script calls.rhai --map town.tmx") as host:
        host.join("Ada")
        host.join("Bo").leave()
        host.ctl("set script.tick_ops=14000")
        host.ctl("reload")
        for index in range(len(rows)):
            host.ctl(f"do weigh {index}")
        host.ctl("set script.tick_ops=250000")
        for index in range(len(rows)):
            host.ctl(f"do keep {index}")


def soak(flags: str) -> Callable[[Studio], None]:
    return lambda studio: studio.soak(flags)


ARMIES = "--script armies.rhai --set world.width=64 --set world.height=48 --protocol 2"
WORLDS = {
    "town": town,
    "matches": matches,
    "backlog": backlog,
    "calls": calls,
    "armies": soak(f"{ARMIES} --bots 6 --ticks 2400"),
    "slow-paths": soak(f"{ARMIES} --bots 4 --ticks 1200 --set path.tick_work=150 --seed 2"),
    "field": soak("--bots 60 --ticks 500 --behaviour play --layout clustered --reload-every 200"),
    "dungeon": soak(
        "--config RELEASE/scripts/dungeon/mordant.toml --bots 30 --ticks 900 --behaviour play "
        "--protocol 2 --reload-every 400"
    ),
    "skirmish": soak("--config RELEASE/scripts/skirmish/mordant.toml --bots 3 --ticks 3000"),
}

if __name__ == "__main__":
    for name in sys.argv[2:] or WORLDS:
        if not (HERE.parent / f"worlds/{name}.mordant.gz").exists():
            with tempfile.TemporaryDirectory() as folder:
                studio = Studio(Path(sys.argv[1]).resolve(), Path(folder))
                WORLDS[name](studio)
                studio.keep(name)
