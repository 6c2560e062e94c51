"""Turning a game of the arena into a `Game`, which can be saved as a record."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uno_agents._arena.compiled import PYTHON_AGENT, STYLE, Roster, built_in_action
from uno_agents._arena.play import Answers, Games, play_games
from uno_agents._policies.inputs import actions_in
from uno_agents._policies.network.agent import new_scratch
from uno_env._checks import InputError, check_integer
from uno_env._engine.rng import advance
from uno_env._files import PathLike, check_path
from uno_env._game.game import Game
from uno_env._game.rules import Rules
from uno_env._jit.decorators import Bytes, FloatRows, Floats, Integers, Mask, entry

MAX_RECORDS = 10_000


@entry
def _built_in_answer(
    member: Integers, weights: Floats, rng: Integers, observation: Bytes, mask: Mask, scratch: FloatRows
) -> int:
    rng[0] = advance(rng[0])
    cards, others = actions_in(mask)
    return built_in_action(member, weights, rng[0], observation, cards, others, scratch)


def _answers_at(row: int, transcript: Sequence[Answers], rng: Integers) -> Iterator[int]:
    for answers in transcript:
        for index in np.flatnonzero(answers.rows == row):
            if answers.rng is not None:
                rng[0] = answers.rng[index]
            yield int(answers.actions[index])


def replayed(rules: Rules, agents: Sequence[Any], games: Games, transcript: Sequence[Answers], row: int) -> Game:
    """One game, up to its end or to the first question that the transcript does not answer."""
    game, roster, scratch = Game(rules, int(games.seeds[row]) % 2**64), Roster(agents), new_scratch()
    rng = games.rng[row : row + 1].copy()
    answers = _answers_at(row, transcript, rng)
    while game.seat is not None:
        seen, member = game.observe(game.seat), roster.members[games.lineups[row, game.seat]]
        observation, mask = seen["observation"], seen["action_mask"]
        action: int | None
        if mask.sum() == 1:
            action = int(mask.argmax())
        elif member[STYLE] == PYTHON_AGENT:
            action = next(answers, None)
        else:
            action = _built_in_answer(member, roster.weights, rng, observation, mask, scratch)
        if action is None:
            break
        game.play(game.move_of(action))
    return game


class Recorder:
    """Saves the first games that are played through it, named by their number and the seat of agent 0."""

    def __init__(self, folder: PathLike, count: int) -> None:
        self._folder, self._count = check_path(folder), check_integer("the number of records", count, 1, MAX_RECORDS)
        if self._folder.is_file() or any(self._folder.glob("game-*-seat-*.json")):
            raise InputError(f"{folder} is a file, or already has records. Name a new folder.")
        self.paths: list[Path] = []

    def play_games(self, rules: Rules, agents: Sequence[Any], games: Games) -> Integers:
        wanted = min(self._count - len(self.paths), len(games.seeds))
        transcript: list[Answers] = []
        winners = play_games(rules, agents, games, transcript if wanted else None)
        for row in range(wanted):
            path = self._folder / f"game-{len(self.paths):04}-seat-{games.lineups[row].argmin()}.json"
            replayed(rules, agents, games, transcript, row).save(path)
            self.paths.append(path)
        return winners
