"""Three hosts act as one. With `full`, each is killed, frozen and upgraded in turn, under load."""

import asyncio
import random
import re
import shutil
import signal
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from cluster_rig import (
    BIN,
    PLACES,
    ROOT,
    Directory,
    Host,
    Player,
    Process,
    Refused,
    cluster,
    eventually,
    free_port,
    run,
    ticket,
)

Trial = Callable[[Directory, list[Host]], Awaitable[None]]


async def refusal(attempt: Awaitable[Player]) -> str:
    try:
        await attempt
    except Refused as error:
        return "{}: {}".format(*error.args)
    return ""


async def agree(hosts: list[Host], board: str, expected: list[tuple[str, int]]) -> None:
    async def is_so() -> bool:
        for host in hosts:
            assert (found := await host.board(board)) == expected, found
        return True

    await eventually(f"{board} is {expected}", is_so)


async def one_on_each(hosts: list[Host]) -> list[Player]:
    """A player in a private room of each host."""
    found: dict[int, Player] = {}

    async def has_all() -> bool:
        player = await Player("Keeper").join(hosts[0], "private")
        found.setdefault(player.port, player)
        return len(found) == len(hosts)

    await eventually("each host gets a room", has_all, 60)
    return [found[it.port] for it in hosts]


async def routes(_: Directory, hosts: list[Host]) -> None:
    """Codes, tokens and quick matches lead to the right room from any host."""
    a, b, c = hosts
    openers = await asyncio.gather(*(Player("Ada").join(a, "private") for _ in range(6)))
    assert Counter(it.port for it in openers) == {it.port: 2 for it in hosts}
    assert len({it.code for it in openers}) == 6
    for opener, host in zip(openers, hosts * 2, strict=True):
        friend = await Player("Bo").join(host, opener.code.lower())
        assert (friend.port, friend.code) == (opener.port, opener.code)
        back = await friend.returning().join(random.choice(hosts))
        assert (back.port, back.id, back.code) == (friend.port, friend.id, friend.code)
    for wrong in [openers[0].code[:-5] + "CCCCC", "999CCCCCC", "hello"]:
        assert "10: there is no room" in await refusal(Player("").join(b, wrong))
    assert (await refusal(Player("", token="ab" * 16).join(b))).startswith("5:")

    # A guest has a player on each host, and one token leads to them all.
    first, other = openers[0], next(it for it in openers if it.port != openers[0].port)
    guest = await Player("Cy").join(c, first.code)
    away = await guest.returning().join(c, other.code)
    home = await away.returning().join(c, first.code)
    assert (away.code, home.code, home.id) == (other.code, first.code, guest.id)

    # A guest's first ticket, given at any host, makes their player the account's.
    for own in first, other:
        elsewhere = next(it for it in hosts if it.port != own.port)
        linked = await Player("", own.code, own.last_token).join(elsewhere)
        assert (linked.port, linked.id, linked.code) == (own.port, own.id, own.code)
        there = next(it for it in hosts if it.port == own.port)
        assert (await there.get(f"players/{own.id}"))["account"] == own.code

    # The last two seats, and twelve who want them.
    last = next(it for it in openers if it not in (first, other))
    racers = [refusal(Player(f"R{n}").join(hosts[n % 3], last.code)) for n in range(12)]
    assert (await asyncio.gather(*racers)).count("") == PLACES - 2

    crowd = await asyncio.gather(*(Player(f"Q{n}").join(hosts[n % 3], "quick") for n in range(22)))
    sizes = Counter(it.code for it in crowd)
    assert max(sizes.values()) == PLACES and len(sizes) <= 8, sizes

    async def lists_all() -> bool:
        return {
            it["code"]: it["players"] for it in (await Player("").join(b, "list")).rooms
        } == sizes

    await eventually("the list has all hosts' public rooms", lists_all)

    before = sum([len(await it.coded_rooms()) for it in hosts])
    for player in [Player("Di"), Player("Ed", account="ed"), home.returning()]:
        assert len({(await player.join(host, "public")).code for host in hosts}) == 1
    assert sum([len(await it.coded_rooms()) for it in hosts]) == before + 3


async def clients(_: Directory, hosts: list[Host]) -> None:
    """Our own clients follow, with their tickets."""
    a, code = hosts[0], (await one_on_each(hosts))[1].code
    bot = sys.executable, "-B", ROOT / "clients/python/bot.py", str(a.port), "--steps", "0"
    assert f"room {code}" in await run(*bot, "--room", code, "--ticket", ticket("bot"))
    viewer = BIN / "mordant-viewer", f"ws://127.0.0.1:{a.ws_port}", "--screenshot", "shot.png"
    await run(*viewer, "--room", code, "--frames", "1", "--ticket", ticket("eye"), cwd=a.folder)
    players = (await hosts[1].get("players"))["players"]
    assert {"bot", "eye"} <= {it["account"] for it in players}, players
    before = [len(await it.coded_rooms()) for it in hosts]
    soak = f"soak --connect {a.port} --bots 12 --rooms 6 --ticks 5"
    await run(BIN / "mordant", *soak.split(), cwd=a.folder)
    assert all([len(await it.coded_rooms()) > old for it, old in zip(hosts, before, strict=True)])


async def scores(_: Directory, hosts: list[Host]) -> None:
    """An account is one entry, whatever is done to it and wherever."""
    codes = [it.code for it in await one_on_each(hosts)]
    ada = [await Player("Ada", account="ada").join(hosts[0], codes[0])]
    ada.append(await Player("Ada", account="ada").join(hosts[0], codes[1]))
    # With no ticket, her last host vouches for her.
    ada.append(await ada[1].returning().join(hosts[0], codes[2]))
    bo = await Player("Bo").join(hosts[0], codes[1])
    for player, amount in zip([*ada, bo], [1, 20, 300, 7], strict=True):
        await player.do("gold", amount)
        await player.do("high", amount)
    await agree(hosts, "gold", [("Ada", 321), ("Bo", 7)])

    async def room_knows() -> bool:
        return bool(await ada[0].do("look") == [["Ada", 300, True], ["Bo", 7, False]])

    await eventually("a room has the best of all hosts", room_knows)
    await ada[0].do("set", 50)
    await agree(hosts, "gold", [("Ada", 50), ("Bo", 7)])
    await ada[1].do("gold", 2)
    await agree(hosts, "gold", [("Ada", 52), ("Bo", 7)])
    await hosts[1].ctl("rename", f"#{bo.id}", "Bob")
    await agree(hosts, "gold", [("Ada", 52), ("Bob", 7)])
    await hosts[1].ctl("link", f"#{bo.id}", "bob")
    await (await Player("Bob", account="bob").join(hosts[0], codes[0])).do("gold", 1)
    await agree(hosts, "gold", [("Ada", 52), ("Bob", 8)])
    await ada[2].do("clear")
    await agree(hosts, "gold", [])
    await ada[1].do("gold", 4)
    await agree(hosts, "gold", [("Ada", 4)])
    await hosts[1].ctl("erase", "account:bob")
    await agree(hosts, "best", [("Ada", 300)])


async def count(hosts: list[Host], heard: Counter[str]) -> int:
    """Checks each seat, and each score against the hosts' feeds and what players were told."""
    totals: Counter[str] = Counter()
    codes = []
    for host in hosts:
        after = 0
        while (page := await host.get(f"events?after={after}&wait=0&limit=1000"))["events"]:
            after = page["next"]
            for name, amount in (it["data"] for it in page["events"]):
                totals[name] += amount
        for room in await host.coded_rooms():
            assert room["player_count"] <= PLACES, room
            codes.append(room["name"])
    assert len(set(codes)) == len(codes) and totals >= heard and heard
    for host in hosts:
        assert (found := sorted(await host.board("points"))) == sorted(totals.items()), found
    return totals.total()


@asynccontextmanager
async def load(directory: Directory, hosts: list[Host]) -> AsyncIterator[None]:
    """Twelve accounts go from room to room, and score in each. Afterwards all is counted."""
    heard: Counter[str] = Counter()

    async def play(name: str) -> None:
        while True:
            player = Player(name, account=name)
            with suppress(OSError, Refused):
                await player.join(random.choice(hosts), "quick", seconds=2)
                for amount in range(1, 6):
                    await player.do("add", amount, seconds=2)
                    heard[name] += amount
                player.send({"type": "goodbye"})
            player.close()
            await asyncio.sleep(0.2)

    players = [asyncio.create_task(play(f"P{n}")) for n in range(12)]
    await asyncio.sleep(1.5)
    yield
    await asyncio.sleep(1)
    for task in players:
        assert task.cancel(), task.exception()
    total = await eventually("each score is counted once", lambda: count(hosts, heard))
    print(f"   {total} points were scored, and each is on the board once")

    await directory.ask("zincrby", "mordant:ranks:points", "1", await top_entry(directory))
    with suppress(AssertionError):
        await count(hosts, heard)
        sys.exit("a point too many was not found")
    await directory.ask("flushall")
    await eventually("the hosts fill it again", lambda: count(hosts, heard))


async def top_entry(directory: Directory) -> str:
    return await directory.ask("zrevrange", "mordant:ranks:points", "0", "0")


async def comes_back(host: Host, keeper: Player, entry: Host) -> None:
    host.kill()
    await asyncio.sleep(0.5)
    await host.start()
    back = await eventually("its code works", lambda: keeper.returning().join(entry, keeper.code))
    assert (back.port, back.id) == (host.port, keeper.id)


async def outages(directory: Directory, hosts: list[Host]) -> None:
    """A host is killed, and then the directory, which comes back empty."""
    keepers = await one_on_each(hosts)
    async with load(directory, hosts):
        await comes_back(hosts[1], keepers[1], hosts[0])
        directory.kill()
        for room in ["public", "quick", "list", keepers[2].code]:
            said = await refusal(Player("").join(hosts[0], room))
            assert said.startswith("3:") and "directory" in said, said
        await keepers[0].do("add", 1000)
        await keepers[0].returning().join(hosts[0])
        await Player("Friend").join(hosts[0], keepers[0].code)
        await directory.start()
        await eventually("codes work", lambda: Player("Al").join(hosts[0], keepers[2].code))


async def upgrade(host: Host, hosts: list[Host], keeper: Player) -> None:
    entry = next(it for it in hosts if it is not host)
    rival = await Player("Rival").join(entry, keeper.code)
    await rival.do("start")
    while rival.stage != 2:
        await rival.read("roster")
    host.signal(signal.SIGTERM)
    await host.says("draining")
    for room in ["public", "quick"] * 3:
        assert (await Player("").join(host, room)).port != host.port
    await asyncio.sleep(1)
    rival = await rival.returning().join(entry)
    await rival.do("high", host.port)
    await rival.do("end")
    while rival.stage != 3:
        await rival.read("roster")
    await host.exits()
    assert ("Rival", host.port) in await entry.board("best")
    assert await eventually("it has left", lambda: entry.sees(len(hosts) - 1), 5)
    await run(BIN / "mordant", "replay", f"{host.name}.mordant", cwd=host.folder)
    await host.start()


async def drains(_: Directory, hosts: list[Host]) -> None:
    """New rooms avoid a host that is stopped or drains. After a SIGTERM a match is played out."""
    await hosts[1].ctl("stop")

    async def avoids_it() -> bool:
        # Enough that it would be the emptiest.
        return all([await Player("").join(hosts[0], "private") for _ in range(12)])

    await eventually("a closed port gets nobody", avoids_it, 10)
    await hosts[1].ctl("start")
    await upgrade(hosts[0], hosts, (await one_on_each(hosts))[0])


async def mistakes(directory: Directory, hosts: list[Host]) -> None:
    """Another game is kept out, but an upgrade can rename one. A copied address is told of."""
    a, other = hosts[0], Host(directory, "other", 9)
    other.game = "Chess"
    try:
        other.launch()
        await other.says('it is for the game "Points", and game.name is "Chess"')
        await other.says("listening on")
        assert "directory" in await refusal(Player("").join(other, "quick"))
        for host in hosts:
            host.signal(signal.SIGSTOP)
        await directory.ask("flushall")
        await asyncio.sleep(1.5)
        assert await directory.ask("dbsize") == "0", "it has taken the empty directory"
        for host in hosts:
            host.signal(signal.SIGCONT)

        async def are_back() -> bool:
            return await directory.ask("zcard", "mordant:live") == "3"

        await eventually("they are back", are_back)
        a.kill()
        a.game = "Chess"
        await a.start()
        other.kill()
        await other.start()
        await eventually("both names are in", lambda: hosts[1].sees(4))

        other.kill()
        (other.folder / "other.mordant").unlink()
        other.addresses = a.addresses
        assert "cluster.address" not in (a.folder / "a.log").read_text()
        await other.start()
        await a.says("has this same cluster.address")
    finally:
        other.kill()


async def compose(directory: Directory, hosts: list[Host]) -> None:
    """The commands and the proxy of the Compose file work together."""
    text, proxy = (ROOT / "deploy/compose.yaml").read_text(), Process(directory.folder, "nginx")
    conf, port = (ROOT / "deploy/nginx.conf").read_text(), free_port()
    shared = re.findall(r"^    - (.*)", text, re.M)[1:]
    for host, own in zip(hosts, re.findall(r'command: \["(--.*)"\]', text), strict=True):
        host.kill()
        here = {
            r"\$\{PUBLIC.*\}": f"ws://127.0.0.1:{port}",
            "0.0.0.0:8083": str(host.ws_port),
            "/worlds/world": host.name,
            "172.28.0.10": "127.0.0.1",
        }
        words = [*shared, own, "--listen=0", f"--set=host.api={host.api_port}"]
        for old, new in here.items():
            words = [re.sub(old, new, it) for it in words]
        (host.folder / f"{host.name}.mordant").unlink()
        host.spawn(BIN / "mordant", *words, MORDANT_CLUSTER_URL=f"{host.url}/1")
        conf = conf.replace(f"172.28.0.1{hosts.index(host) + 1}:8083", f"127.0.0.1:{host.ws_port}")
        await host.says("in the cluster at")
    conf = conf.replace("listen 8080", f"listen 127.0.0.1:{port}")
    head = "daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}"
    (proxy.folder / "nginx.conf").write_text(f"{head} http {{ access_log off; {conf} }}")
    try:
        proxy.spawn("nginx", "-e", "stderr", "-p", proxy.folder, "-c", "nginx.conf")
        await proxy.says("using the")
        await eventually("all have joined", lambda: hosts[0].sees(3))
        soak = f"soak --connect ws://127.0.0.1:{port} --bots 12 --rooms 6 --ticks 5"
        await run(BIN / "mordant", *soak.split(), cwd=proxy.folder)
        assert [len(await it.coded_rooms()) for it in hosts] == [2, 2, 2]
    finally:
        proxy.kill()


async def kills(directory: Directory, hosts: list[Host]) -> None:
    """Each host is killed in turn, twice, and then each is upgraded in the middle of a match."""
    async with load(directory, hosts):
        for turn in range(6):
            keeper = (await one_on_each(hosts))[turn % 3]
            await comes_back(hosts[turn % 3], keeper, hosts[turn % 3 - 1])
            await asyncio.sleep(random.random() * 2)
        for turn, host in enumerate(hosts):
            await upgrade(host, hosts, (await one_on_each(hosts))[turn])


async def freezes(directory: Directory, hosts: list[Host]) -> None:
    """A host is frozen for longer than it takes to drop out, and then the directory."""
    a, b, _ = hosts
    keepers = await one_on_each(hosts)
    async with load(directory, hosts):
        b.signal(signal.SIGSTOP)
        start, stuck = time.monotonic(), [Player(f"Stuck {n}") for n in range(6)]
        tries = [it.join(b if n else a, "private", seconds=3) for n, it in enumerate(stuck)]
        await asyncio.gather(*tries, return_exceptions=True)

        async def has_dropped_out() -> bool:
            return "is away" in await refusal(Player("").join(a, keepers[1].code, seconds=0.5))

        await eventually("it drops out", has_dropped_out, 15 - (time.monotonic() - start))
        print(f"   it dropped out after {time.monotonic() - start:.1f} s")
        for player in stuck:
            assert (await player.join(a, "private")).port != b.port
        await asyncio.sleep(20 - (time.monotonic() - start))
        b.signal(signal.SIGCONT)
        await eventually("its code works", lambda: Player("Al").join(a, keepers[1].code))
        rooms = [room for host in hosts for room in await host.coded_rooms()]
        names = Counter(it["name"] for room in rooms for it in room["players"])
        assert [names[it.name] for it in stuck] == [1] * 6, names

        keeper = await Player("Live").join(a, keepers[0].code)
        directory.signal(signal.SIGSTOP)
        assert "directory" in await refusal(Player("").join(a, "public"))
        for _turn in range(30):
            await keeper.do("add", 1, seconds=1.5)
            await asyncio.sleep(0.2)
        directory.signal(signal.SIGCONT)


async def fails_over(directory: Directory, hosts: list[Host]) -> None:
    """The directory goes back in time, as in a failover. A copied world file is kept out."""
    gone = await Player("Gone", account="gone").join(hosts[0], "private")
    await gone.do("gold", 5)
    await agree(hosts, "gold", [("Gone", 5)])
    async with load(directory, hosts):
        await directory.ask("save")
        await next(it for it in hosts if it.port == gone.port).ctl("erase", "account:gone")
        await agree(hosts, "gold", [])
        await asyncio.sleep(2)
        directory.kill()
        await directory.start()
        assert await directory.ask("exists", "mordant:ranks:points") == "1"
        await agree(hosts, "gold", [])
    hosts[0].signal(signal.SIGSTOP)
    shutil.copy(directory.folder / "a.mordant", directory.folder / "twin.mordant")
    hosts[0].signal(signal.SIGCONT)
    hosts.append(Host(directory, "twin", 9))
    hosts[3].launch()
    await hosts[3].says("has this same world file")
    await one_on_each(hosts[:3])


async def main() -> None:
    groups: list[list[Trial]] = [[routes, mistakes], [clients, scores, outages, drains, compose]]
    if sys.argv[1:] == ["full"]:
        groups = [[kills], [freezes], [fails_over]]
    for trials in groups:
        async with cluster() as (directory, hosts):
            for trial in trials:
                print(f"== {trial.__doc__}", flush=True)
                await trial(directory, hosts)
    print("The cluster works.")


if __name__ == "__main__":
    asyncio.run(main())
