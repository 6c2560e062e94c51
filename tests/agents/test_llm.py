"""Rating a language model through Inspect, with providers that fail in each way."""

import collections
import contextlib
import http.server
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

pytest.importorskip("inspect_ai")

import anyio
import inspect_ai
from inspect_ai.model import ModelAPI, ModelOutput, ModelUsage, modelapi

import uno_agents
from support import talkers
from support.scenes import command
from uno_agents._apps.llm import calls, tasks
from uno_agents._apps.llm.positions import positions
from uno_agents.apps import llm
from uno_env import InputError, Rules

SHORT = Rules("classic", num_players=2, hand_size=3, max_turns=8)
METHODS = {"positions": {"positions": 6}, "games": {"games": 4, "rules": SHORT}}
OF_ONE_RUN = {"log": "", "out": "", "cached": 0}


def output(text, stop_reason="stop", tokens=3, **others):
    made = ModelOutput.from_content("mock", text, stop_reason, **others)
    made.usage = ModelUsage(input_tokens=100, output_tokens=tokens, total_tokens=100 + tokens)
    return made


class Provider:
    """Names the first legal move, unless `odd(number)` answers the call. `replied` counts such moves by prompt."""

    def __init__(self):
        self.odd, self.seconds, self.replied, self.made = lambda number: None, 0, collections.Counter(), []
        self.calls = self.running = self.most_running = 0

    async def generate(self, messages):
        self.calls += 1
        if (odd := self.odd(self.calls)) is not None:
            return await anyio.sleep_forever() if odd == "hang" else odd
        self.replied[str(messages)] += 1
        self.running += 1
        self.most_running = max(self.most_running, self.running)
        await (self.seconds() if callable(self.seconds) else anyio.sleep(self.seconds))
        self.running -= 1
        return output(talkers.first_move(messages))


@pytest.fixture
def provider():
    provider = Provider()

    @modelapi(name="mock")
    class Mock(ModelAPI):
        def __init__(self, model_name, base_url=None, api_key=None, config=None, **settings):
            super().__init__(model_name, base_url)
            if api_key != "__model_info_lookup__":  # Inspect makes one such model for itself, once in a process.
                provider.made.append({"base_url": base_url, "api_key": api_key, **settings})

        async def generate(self, input, tools, tool_choice, config):
            provider.config = config
            if isinstance(
                result := await provider.generate([{"content": message.text} for message in input]), Exception
            ):
                raise result
            return result

    return provider


FAILURES = {
    "overflow": (output("Move: draw", "model_length"), "context is too short"),
    "filter": (output("", "content_filter"), "content filter"),
    "error in a reply": (output("Move: draw", "unknown", error="overloaded"), "overloaded"),
    "no choices": (ModelOutput(model="mock"), "gave no reply"),
    "exception": (ConnectionError("the provider is down"), "provider is down"),
    "timeout": ("hang", "Timeout"),
}


@pytest.mark.parametrize(
    ("failure", "method"),
    [*((failure, "positions") for failure in FAILURES), ("overflow", "games"), ("exception", "games")],
)
def test_a_failed_call_is_no_move_and_the_same_command_completes_the_run(failure, method, provider, tmp_path):
    (odd, cause), model = FAILURES[failure], "mock/m,timeout=3" if failure == "timeout" else "mock/m"
    provider.odd, provider.seconds = {3: odd}.get, 0.02  # So that other calls are in flight.
    with pytest.raises(InputError, match=cause):
        llm(model, method, out=tmp_path, **METHODS[method])
    assert not list(tmp_path.glob("*/result.json"))
    before, data = provider.replied.total(), llm(model, method, out=tmp_path, **METHODS[method])
    assert provider.calls - 1 == data["usage"]["calls"] and data["cached"] == before > 0
    assert data["usage"]["unusable"] == 0 and data["stop_reasons"] == {"stop": data["usage"]["calls"]}
    assert (data.get("loss") or data.get("lift")) is not None


def test_a_provider_that_is_down_is_soon_left_alone(provider, tmp_path):
    provider.odd = lambda number: ConnectionError("down")
    with pytest.raises(InputError, match="down"):
        llm("mock/m", positions=14, connections=1, out=tmp_path)
    assert provider.calls == 10


@pytest.mark.parametrize("cut_off", [output("Move: pass", "max_tokens"), output("Move: pass", "unknown", tokens=50)])
def test_a_model_that_mostly_runs_out_of_tokens_has_no_score(cut_off, provider, tmp_path, capsys):
    words = ["llm", "mock/m", "--positions", 6, "--max-tokens", 50, "--out", tmp_path]
    provider.odd = lambda number: cut_off if number <= 4 else None
    assert command(*words) == 1 and "no score, as most of its moves were fallbacks. Raise" in capsys.readouterr().out
    data = json.loads((tmp_path / "positions-1/result.json").read_text())
    assert data["loss"] is None and data["stop_reasons"] == {"max_tokens": 4, "stop": 2}
    assert data["usage"]["fallbacks"] == 4
    assert str(inspect_ai.log.read_eval_log(data["log"]).results.scores[0].metrics["mean"].value) == "nan"
    assert command(*words) == 0 and "4 of the calls were made now, and 2 came from" in capsys.readouterr().out
    assert set(provider.replied.values()) == {1}


def test_a_reply_that_was_cut_off_costs_a_try_and_is_not_asked_for_again(provider, tmp_path):
    provider.odd = {1: output("Move: draw", "max_tokens")}.get
    first, again = (llm("mock/m", "games", seed=0, out=tmp_path, **METHODS["games"]) for _ in range(2))
    assert (first["usage"]["unusable"], first["usage"]["fallbacks"]) == (1, 0) and first["lift"] is not None
    assert sum("cut off at the token limit" in prompt for prompt in provider.replied) == 1
    assert first | OF_ONE_RUN == again | OF_ONE_RUN and again["cached"] == provider.calls


def test_a_game_that_meets_the_token_limit_has_no_score_and_goes_on_in_the_next_run(provider, tmp_path):
    def run():
        task = tasks.games(2, SHORT.options(), seed=0, cache=str(tmp_path))
        return inspect_ai.eval(task, "mock/limited", token_limit=150, log_dir=str(tmp_path), display="none")[0]

    log = run()
    assert log.status == "error" and any(
        "limits ended this sample" in one.error.message for one in log.samples if one.error
    )
    assert any(run().status == "success" for _ in range(5)) and set(provider.replied.values()) == {1}


def test_replies_are_reused_only_for_the_same_weights_and_settings(provider, tmp_path):
    def cached(model):
        return llm(model, positions=2, out=tmp_path / "out")["cached"]

    (weights := tmp_path / "model").mkdir()
    for model in (f"mock/{weights}", f"mock/local,model_path={weights}"):
        (weights / "weights").write_bytes(b"old")
        assert [cached(model), cached(f"{model},timeout=9,api_key=new")] == [0, 2]
        (weights / "weights").write_bytes(b"new")
        assert cached(model) == 0
    assert cached(f"{model},temperature=0.5") == 0 and len(provider.made) >= 7
    assert [cached("mock/served,base_url=http://localhost:1/v1") for _ in range(2)] == [0, 0]


@contextlib.contextmanager
def chat_server():
    """A server with OpenAI's chat interface. Yields its address, and a list that gets each call's messages."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer({"object": "list", "data": [{"id": "m", "max_model_len": 100_000}]})

        def do_POST(self):
            messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            asked.append(messages)
            message = {"role": "assistant", "content": talkers.first_move(messages)}
            self.answer(
                {"id": "1", "model": "m", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
            )

        def answer(self, data):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(data).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", asked
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        ("openai/m,api_key=none,responses_api=false", "OPENAI_BASE_URL"),
        ("vllm/m", "VLLM_BASE_URL"),
        ("vllm/m,base_url={}", None),
    ],
)
def test_a_server_is_known_by_its_address_wherever_that_is_given(model, variable, tmp_path, monkeypatch):
    pytest.importorskip("openai")

    def cached(address):
        if variable:
            monkeypatch.setenv(variable, address)
        return llm(model.format(address), positions=2, out=tmp_path)["cached"]

    with chat_server() as (one, asked_one), chat_server() as (other, asked_other):
        with monkeypatch.context() as patch:
            patch.setattr(calls, "forget", lambda *arguments: None)  # As for a run that stops, or a remote server.
            assert [cached(one), cached(other)] == [0, 0]
        assert (len(asked_one), len(asked_other)) == (2, 2)
        assert cached(one) == 2
    assert len(list(tmp_path.glob("cache/*/*.json"))) == 2  # A complete run drops the replies of a local server.


def test_an_unusable_reply_to_a_position_scores_as_its_worst_move(provider, tmp_path):
    provider.odd = lambda number: output("no idea")
    log = inspect_ai.eval(tasks.positions(), "mock/mute", limit=11, log_dir=str(tmp_path), display="none")[0]
    worst = [max(one.values.values()) - min(one.values.values()) for one in positions()[:11]]
    assert [sample.scores["outcome"].value for sample in log.samples] == worst


def test_settings_reach_the_provider_and_the_result_but_a_key_is_never_written(provider, tmp_path):
    settings = {"base_url": "http://127.0.0.1:1/v1", "temperature": 0.5, "reasoning_effort": "low", "timeout": 30}
    settings |= {"device": "cpu"}
    model = ",".join(["mock/m", "api_key=hunter2", *(f"{name}={value}" for name, value in settings.items())])
    data = llm(model, positions=2, max_tokens=9, out=tmp_path)
    assert provider.made == [{"base_url": settings["base_url"], "api_key": "hunter2", "device": "cpu"}]
    assert (provider.config.temperature, provider.config.reasoning_effort, provider.config.timeout) == (0.5, "low", 30)
    assert data["settings"].items() >= (settings | {"max_tokens": 9}).items()
    assert data["tokens"] == {"input": 200, "output": 6, "reasoning": 0}
    written = Path(data["out"], "result.json").read_text()
    assert json.loads(written) == data and "hunter2" not in written


@pytest.mark.expensive
def test_more_than_forty_games_are_played_at_once(provider, tmp_path):
    async def until_all_have_come():
        with anyio.move_on_after(60):
            while provider.most_running < 48:
                await anyio.sleep(0.05)

    provider.seconds = until_all_have_come
    rules = Rules("classic", num_players=2, hand_size=20, max_turns=3)
    llm("mock/m", "games", games=64, rules=rules, seed=0, connections=48, out=tmp_path)
    assert provider.most_running == 48


@pytest.mark.expensive
@pytest.mark.parametrize(
    "method", ["--positions 22", "--method games --games 4 --players 2 --edition classic --seed 0"]
)
def test_a_killed_run_resumes_without_paying_again(method, tmp_path):
    def run(folder, kill_at=0):
        words = ["llm", "scripted/first", *method.split(), "--connections", "1", "--json", "--out", tmp_path / folder]
        given = {
            "CALLS": str(tmp_path / f"{folder}.calls"),
            "KILL_AT": str(kill_at),
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        return subprocess.run(
            [sys.executable, "-m", "support.provider", *words], env=os.environ | given, stdout=subprocess.PIPE
        )

    whole = json.loads(run("whole").stdout)
    assert run("killed", kill_at=12).returncode == -signal.SIGKILL
    assert (resumed := json.loads(run("killed").stdout)) | OF_ONE_RUN == whole | OF_ONE_RUN and resumed["cached"] == 11
    assert (tmp_path / "killed.calls").stat().st_size <= whole["usage"]["calls"] + 2 and whole["usage"]["calls"] > 20
    assert whole["for_scale"].keys() == {"random", "heuristic", "ppo"}
    if "lift" in whole:
        again = uno_agents.evaluate(
            talkers.agent(), rules=Rules(**whole["rules"]), games=4, seed=whole["seed"], method="playouts"
        )
        assert (whole["lift"], whole["wins"]) == (pytest.approx(again.lift), again.wins)
    else:
        assert whole["loss"]["value"] == pytest.approx(
            sum(one.loss(one.game.legal_moves()[0]) for one in positions()[:22]) / 22
        )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("x/y --method game", "Did you mean 'games'"),
        ("x/y --players 4", "their own rules"),
        ("x/y --positions 999", "2 to 220"),
        ("x/y --method games --games 0", "games must be"),
        ("x/y,temperature=warm", "temperature cannot be 'warm'"),
    ],
)
def test_bad_input_is_named(words, message, refusal):
    assert message in refusal(f"llm {words}")
