"""The command's OpenEnv server on loopback, with that library's own client."""

import asyncio
import json

import pytest

pytest.importorskip("openenv")

import httpx
from openenv import GenericEnvClient
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from support.servers import serving_openenv
from support.talkers import first_move
from uno_agents import TextEnv
from uno_env import Rules

DUEL = Rules("classic", num_players=2)


@pytest.fixture(scope="module")
def address():
    with serving_openenv("--edition classic --players 2 --against casual") as address:
        yield address


def test_32_clients_play_whole_games_at_once_as_the_environment_does(address):
    async def play(seed, together):
        async with GenericEnvClient(base_url=address) as client:
            results = [await client.reset(seed=seed)]
            await together.wait()
            while not results[-1].done:
                results.append(await client.step({"reply": first_move(results[-1].observation["messages"])}))
            assert (await client.state())["step_count"] == len(results) - 1
            return results

    async def play_all():
        together = asyncio.Barrier(32)
        return await asyncio.wait_for(asyncio.gather(*(play(seed, together) for seed in range(32))), 300)

    games, env = asyncio.run(play_all()), TextEnv("casual", rules=DUEL)
    for seed, (first, *rest) in enumerate(games):
        messages, _ = env.reset(seed=seed)
        assert messages == first.observation["messages"]
        for result in rest:
            messages, reward, terminated, truncated, info = env.step(first_move(messages))
            assert (result.reward, result.done) == (reward, terminated or truncated)
            assert result.observation.items() >= (info | {"messages": messages}).items()
    assert all(abs(game[-1].reward) == 1 for game in games)


def test_a_bad_step_gets_a_clear_error_and_the_game_stands(address):
    env = TextEnv("casual", rules=DUEL)
    with GenericEnvClient(base_url=address).sync() as client:
        with pytest.raises(RuntimeError, match="Call reset"):
            client.step({"reply": "Move: draw"})
        messages, _ = env.reset(seed=3)
        assert client.reset(seed=3).observation["messages"] == messages
        for action, message in (
            ({"reply": "x" * 200_001}, "at most 200,000 characters"),
            ({"reply": "x" * 5_000_000}, "at most 4,000,000 characters"),
            ({"reply": ["draw"]}, "must be a string"),
            ({"move": "draw"}, 'A step is {"reply"'),
            ({}, 'A step is {"reply"'),
        ):
            with pytest.raises(RuntimeError, match=message):
                client.step(action)
        for arguments, message in (({"seed": -1}, "seed"), ({"sed": 1}, "Did you mean 'seed'")):
            with pytest.raises(RuntimeError, match=message):
                client.reset(**arguments)
        for reply in ("Hmm \ud83d", first_move(messages)):
            assert client.step({"reply": reply}).observation["messages"] == env.step(reply)[0]


def test_a_malformed_message_does_not_end_the_game(address):
    with connect(address.replace("http", "ws") + "/ws", proxy=None) as socket:

        def answer(message):
            socket.send(message)
            return json.loads(socket.recv())

        move = answer('{"type": "reset", "data": {"seed": 3}}')["data"]["observation"]["legal_moves"][0]
        for message in ("{", "[]", "3", "[" * 100_000, b"{}", ""):
            assert "must be a JSON object" in answer(message)["data"]["message"]
        assert answer(json.dumps({"type": "step", "data": {"reply": move}}))["data"]["observation"]["usable"]


def test_web_pages_and_requests_that_would_lose_their_game_are_refused(address):
    with pytest.raises(InvalidStatus, match="403"):
        connect(address.replace("http", "ws") + "/ws", origin="https://example.org", proxy=None)
    with httpx.Client(base_url=address, trust_env=False) as client:
        assert "/ws" in client.post("/reset").json()["detail"]
        assert "reply" in client.get("/schema").json()["action"]["properties"]


@pytest.mark.expensive
def test_a_client_may_play_every_seat_and_be_paid_for_each_move():
    flags = "--players 3 --against self --reward moves --playouts 16"
    with serving_openenv(flags) as address, GenericEnvClient(base_url=address).sync() as client:
        seen, seats = client.reset(seed=0).observation, set()
        for _ in range(12):
            seats.add(seat := seen["seat"])
            seen = (result := client.step({"reply": seen["legal_moves"][-1]})).observation
            assert -1 < result.reward == seen["rewards"][seat] <= 0
        assert seats == {0, 1, 2}


@pytest.mark.parametrize(
    ("words", "message"),
    [("--reward move", "Did you mean 'moves'"), ("--sessions 0", "1 to 4,096"), ("--against casul", "casual")],
)
def test_bad_flags_are_named(words, message, refusal):
    assert message in refusal(f"openenv {words}")
