"""The Inspect tasks. Providers, retries and logs are all Inspect's."""

import math
from pathlib import Path
from typing import Any

import anyio.from_thread
import anyio.to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from uno_agents._apps.llm import positions as fixed
from uno_agents._apps.llm.calls import Caller, chat_of
from uno_agents._evaluation.lineup import Lineup, whole_laps
from uno_agents._evaluation.recording import play_and_record
from uno_agents._evaluation.scoring import PLAYOUTS, check_reference, score_of
from uno_agents._evaluation.statistics import mean_of
from uno_agents._loading.agents import policy_of
from uno_agents._policies.text import MAX_TRIES, USAGE, Question, TextAgent
from uno_env import Rules
from uno_env._checks import check_integer, check_seed
from uno_env._render.prompt import Messages, prompt_of
from uno_env._seats.adapter import adapt

MAX_GAMES = 100_000


def usage_in(scores: list[Score]) -> dict[str, int]:
    """Sum the usage counts of the samples."""
    return {name: sum((score.metadata or {})["usage"][name] for score in scores) for name in USAGE}


def earns_a_score(usage: dict[str, int]) -> bool:
    """Whether at most half of the moves were fallbacks. With more, the score would not be the model's."""
    return 2 * usage["fallbacks"] <= usage["choices"]


@metric
def mean_if_earned() -> Metric:
    """The mean score and its standard error, or NaN if the model has earned no score."""

    def measure(scores: list[SampleScore]) -> dict[str, float]:
        if len(scores) < 2 or not earns_a_score(usage_in([sample.score for sample in scores])):
            return {"mean": math.nan, "stderr": math.nan}
        mean = mean_of([sample.score.as_float() for sample in scores])
        return {"mean": mean.value, "stderr": mean.error}

    return measure


@scorer(metrics=[mean_if_earned()])
def outcome(name: str) -> Scorer:
    """Score a sample by the figure that the solver has left in the metadata under this name."""

    async def score(state: TaskState, target: Target) -> Score:
        if name not in state.metadata:
            raise RuntimeError("One of Inspect's limits ended this sample early, so it has no score. Raise the limit.")
        return Score(value=state.metadata[name], answer=state.metadata.get("move"), metadata=dict(state.metadata))

    return score


@solver
def choose_a_move(cache: str | None) -> Solver:
    caller = Caller(cache)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        position = fixed.positions()[int(state.sample_id)]
        question = Question(position.game, bookmark=0, tries=1)
        answer = question.hear(await caller.reply(state, question.messages()))
        assert answer is not None
        # An unusable reply counts as the worst move, since the fallback may be a good position.
        worst_loss = max(position.loss(move) for move in position.values)
        loss = worst_loss if answer.fell_back else position.loss(answer.move)
        state.metadata |= {"loss": loss, "move": answer.move, "usage": answer.usage}
        return state

    return solve


@task
def positions(cache: str | None = None) -> Task:
    """One call for each fixed position. The score is the chance of winning that the move gives up."""
    samples = [
        Sample(
            chat_of(prompt_of(position.game)),
            id=number,
            target=min(position.values, key=position.loss),
            metadata={"phase": position.game.phase},
        )
        for number, position in enumerate(fixed.positions())
    ]
    return Task(samples, solver=choose_a_move(cache), scorer=outcome("loss"), continue_on_fail=True, version=3)


@solver
def play_a_game(
    options: dict[str, Any], against: str, seed: int, tries: int, records: str | None, cache: str | None
) -> Solver:
    rules = Rules(**options)
    reference = check_reference(policy_of(against), rules)
    caller = Caller(cache)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        model = get_model()
        number = int(state.sample_id)

        def reply(messages: Messages) -> str:
            return anyio.from_thread.run(caller.reply, state, messages)

        def play() -> dict[str, Any]:
            agent = TextAgent(reply, tries)
            policy = adapt(agent, str(model))
            seat = number % rules.num_players
            lineup = Lineup(rules, [policy, reference], [0] + [1] * (rules.num_players - 1), seed)
            played = play_and_record(lineup, range(number, number + 1), Path(records) if records else None, MAX_GAMES)
            lift = rules.num_teams * score_of(played.game(0), {seat: policy}, reference, PLAYOUTS)
            return {"lift": lift, "seat": seat, "winner": int(played.winners[0]), "usage": dict(agent.usage)}

        # Inspect limits the games at once. The limiter that all threads share by default would allow only 40.
        found = await anyio.to_thread.run_sync(play, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
        state.metadata |= found
        return state

    return solve


@task
def games(
    games: int = 80,
    rules: dict[str, Any] | None = None,
    against: str = "heuristic",
    seed: int | None = None,
    tries: int = 3,
    records: str | None = None,
    cache: str | None = None,
) -> Task:
    """The games of `uno-party evaluate --method playouts`, scored as it does, so that the mean is a lift."""
    setup = Rules(**rules or {})
    games = check_integer("games", games, 1, MAX_GAMES)
    games = whole_laps(games, setup.num_players)
    seed = check_seed(seed)
    tries = check_integer("tries", tries, 1, MAX_TRIES)
    samples = [Sample(f"Game {number}", id=number) for number in range(games)]
    playing = play_a_game(setup.options(), against, seed, tries, records, cache)
    return Task(
        samples, solver=playing, scorer=outcome("lift"), continue_on_fail=True, version=4, metadata={"seed": seed}
    )
