"""What a cluster's joins and scores cost its directory, and how fast it takes them.

It needs valkey-server or redis-server. An argument is the number of hosts.
"""

import asyncio
import os
import resource
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

os.environ.setdefault("PROFILE", "release")
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / ".ci"))
from cluster_rig import PLACES, Directory, Host, Player, cluster, eventually  # noqa: E402

PLAYERS, AT_ONCE = 2000, 200


async def usage(directory: Directory, hosts: list[Host]) -> list[float]:
    """The time; the directory's commands, CPU, traffic and memory; and the hosts' CPU."""
    lines = (await directory.ask("info")).splitlines()
    it = dict(line.split(":", 1) for line in lines if ":" in line)
    stats = [Path(f"/proc/{host.child.pid}/stat").read_text() for host in hosts if host.child]
    ticks = sum(int(field) for stat in stats for field in stat.split()[13:15])
    return [
        time.monotonic(),
        int(it["total_commands_processed"]),
        float(it["used_cpu_sys"]) + float(it["used_cpu_user"]),
        int(it["total_net_input_bytes"]) + int(it["total_net_output_bytes"]),
        int(it["used_memory"]),
        ticks / os.sysconf("SC_CLK_TCK"),
    ]


async def main(count: int) -> None:
    async with cluster(rooms=2000) as (directory, hosts):

        async def row(name: str, each: float, work: Callable[[], Awaitable[object]]) -> float:
            before = await usage(directory, hosts)
            await work()
            after = await usage(directory, hosts)
            seconds, commands, cpu, traffic, memory, own = (
                new - old for old, new in zip(before, after, strict=True)
            )
            cells = commands, cpu * 1e6, traffic, memory, own * 1e6
            print(f"| {name} |", " | ".join(f"{it / each:,.0f}" for it in cells), "|", flush=True)
            return seconds

        players: list[Player] = []
        turns = asyncio.Semaphore(AT_ONCE)

        async def join(number: int) -> None:
            async with turns:
                player = Player(f"P{number}", account=f"account-{number}")
                # Like our clients, it asks again if a host has had no time for its handshake.
                entry = hosts[number % count]
                players.append(await eventually("it joins", lambda: player.join(entry, "quick")))

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(10)
                for player in players:
                    player.send({"type": "heartbeat"})

        async def score() -> None:
            await asyncio.gather(*(it.do("gold", it.id) for it in players))

            async def has_all() -> bool:
                boards = (await hosts[0].get("leaderboards"))["leaderboards"]
                return bool(boards == [{"name": "gold", "size": PLAYERS}])

            await eventually("all scores are in", has_all)

        while len(hosts) < count:
            hosts.append(Host(directory, f"h{len(hosts)}", 2000))
            await hosts[-1].start()
        keeper = asyncio.create_task(keep_alive())
        print("| For each | Commands | CPU, µs | Bytes moved | Bytes kept | Hosts' CPU, µs |")
        print("| --- | --- | --- | --- | --- | --- |")
        await row("Empty host, each second", 10 * count, lambda: asyncio.sleep(10))
        seconds = await row("Join", PLAYERS, lambda: asyncio.gather(*map(join, range(PLAYERS))))
        await row("Score of a new entry", PLAYERS, score)
        await asyncio.sleep(1)
        await row("Host with its rooms, each second", 10 * count, lambda: asyncio.sleep(10))
        keeper.cancel()
        rooms = len({it.code for it in players})
        print(f"\n{count} hosts took {PLAYERS / seconds:.0f} joins a second,", end=" ")
        print(f"into {rooms} rooms, where {PLAYERS // PLACES} would do.")


if __name__ == "__main__":
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    asyncio.run(main(max(3, int(sys.argv[1]) if sys.argv[1:] else 3)))
