"""How soon the table in the browser answers a move, with many tables on one core. Writes web.json."""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import numpy as np
from websockets.asyncio.client import ClientConnection, connect

THINKING = (1.0, 5.0)  # Seconds from one question to its answer. Watching seven others move takes longer than that.
WARM_UP = 10


def new_table(address: str, players: int) -> str:
    wanted = {"edition": "party-2022", "players": players, "against": "ppo", "match": False, "names": [""]}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{address}tables", json.dumps(wanted).encode()) as response:
        return json.load(response)["token"]


async def news(socket: ClientConnection) -> dict:
    """The next change of state. Heartbeats have none."""
    while "state" not in (message := json.loads(await socket.recv())):
        pass
    return message["state"]


async def person(address: str, players: int, chance: random.Random, waits: list[tuple[float, float]]) -> None:
    """Plays game after game. A wait runs from sending a move to having every frame up to the next question."""
    await asyncio.sleep(chance.uniform(0, THINKING[1]))
    while True:
        token, state = await asyncio.to_thread(new_table, address, players), {}
        async with connect(f"ws{address.removeprefix('http')}socket", proxy=None, max_size=None) as socket:
            await socket.send(json.dumps({"token": token}))
            while not (state.get("question") or state.get("over")):
                state |= await news(socket)
            while not state["over"]:
                await asyncio.sleep(chance.uniform(*THINKING))
                moves, sent = list(state["question"]["moves"]), time.monotonic()
                await socket.send(
                    json.dumps({"question": state["question"]["id"], "move": "uno" if "uno" in moves else moves[0]})
                )
                state |= await news(socket)
                waits.append((sent, time.monotonic() - sent))


async def measure(address: str, arguments: argparse.Namespace) -> list[float]:
    waits, started = [], time.monotonic()
    people = [
        asyncio.create_task(person(address, arguments.players, random.Random(seed), waits))
        for seed in range(arguments.tables)
    ]
    failed, _ = await asyncio.wait(people, timeout=WARM_UP + arguments.seconds, return_when=asyncio.FIRST_COMPLETED)
    for one in failed:
        one.result()
    return [1000 * wait for sent, wait in waits if sent > started + WARM_UP]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=50)
    parser.add_argument("--players", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=90)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # The server and these clients all share one core.
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "uno_agents", "play", "--web", "--no-browser", "--port", "0", "--out", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                waits = asyncio.run(measure(server.stdout.readline().split()[-1], arguments))
            finally:
                server.terminate()
    found = dict(zip(("median", "p95", "p99"), np.percentile(waits, (50, 95, 99)).round(1).tolist(), strict=True))
    text = json.dumps(
        {"version": 1, **vars(arguments), "thinking": THINKING, "moves": len(waits), "milliseconds": found}
    )
    Path(__file__).with_suffix(".json").write_text(text + "\n")
    print(text)


if __name__ == "__main__":
    main()
