"""The PettingZoo Parallel environment."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from uno_env._checks import InputError, brief
from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._engine.actions import NUM_ACTIONS, PASS, TURN
from uno_env._engine.table import NOBODY
from uno_env._envs.episodes import FINISHED
from uno_env._envs.pettingzoo_base import METADATA, PettingZooBase
from uno_env._game import kernels
from uno_env._game.game import Game
from uno_env._seats.inputs import BASIC_INPUTS

Observations = dict[str, Any]
Infos = dict[str, dict[str, Any]]
Turn = tuple[int, int]
"""A turn that may have begun with a secret Speed Play, as `Game._secret_turn` names it."""
Question = tuple[int, Turn | None, list[int]]
"""The number of moves before a question, its turn if that is a secret one, and the seats asked."""


class _Sheets:
    """Buffers to which one call writes every seat's observation and mask."""

    def __init__(self, names: list[str]) -> None:
        observations = np.empty((len(names), OBSERVATION_SIZE), np.uint8)
        masks = np.empty((len(names), NUM_ACTIONS), np.int8)
        self.arrays = (observations, masks)
        self._names = names
        self._rows = list(zip(names, observations, masks, strict=True))

    def copied(self) -> Observations:
        """Return a copy of each agent's rows. A view of a row would lead to the other seats' through its `base`."""
        return {name: {"observation": row.copy(), "action_mask": mask.copy()} for name, row, mask in self._rows}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Sheets, (self._names,)


class UnoParallelEnv(PettingZooBase, ParallelEnv):  # type: ignore[misc]
    """The PettingZoo Parallel environment. A simultaneous decision is one step, in which all its players act.

    With `speed_play="holders"`, a Speed Play takes a step whenever it could happen, even if nobody is asked in it.

    Args:
        render_mode: None, "ansi", "rgb_array" or "human".
        rules: A `Rules` object, or None for the defaults. Options beside it override it.
        reward: "win", "points" or "dense".
        illegal_action: "raise", or "lose" to end the game against whoever gives one.
        history: Above 0, an observation also has that many rows of `events`, as `Game.events` gives them.
        context: True adds `context` to an observation, as `Game.context` gives it, and False leaves it out. None
            appends it to the observation's own array, under rules that need it.
        mask_in_info: Whether each agent's `info` repeats its `action_mask`.
        flat: Whether an observation is one array, followed by any events and context, with the mask in `info` alone.
        waiting_pass: Whether the mask of a seat that is not asked allows `pass`, in place of nothing.
        render_seat: What `render` shows: "all", the view of the seat "asked", or that of a seat by its number.
        **options: The options of `Rules`, such as `edition` and `num_players`.

    Raises:
        InputError: If an argument or option is unknown or out of range.
    """

    metadata = METADATA | {"is_parallelizable": True}
    _waited_at: Turn | None = None
    """The secret turn at which the last step was taken, if it was one."""
    _question: Question = (-1, None, [])
    """The question that the agents were last shown."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        """Start a game.

        Args:
            seed: From 0 to 2**64 - 1, to start a new run of games. None deals the next game of the run.
            options: `{"game": game}` continues from a copy of an unfinished `Game` with these rules. Rules and the
                environment's own arguments are refused here, and other keys are ignored.

        Returns:
            Each agent's observation, as in the AEC environment, and each agent's info.

        Raises:
            InputError: If the seed or the game cannot be used.
        """
        self._episodes.reset(seed, options)
        self.agents = self.possible_agents[:]
        self._waited_at = None
        self._show()
        return self._observe_all(self.game)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Make the current decision.

        Args:
            actions: An integer from 0 to 88 for each agent that is asked. Other agents' actions are ignored.

        Returns:
            Dicts by agent of observations, rewards, terminations, truncations and infos.

        Raises:
            InputError: If an action is missing or refused. Nothing has changed.
            RuntimeError: If no game is running.
        """
        game = self.game
        if not self.agents:
            raise RuntimeError(FINISHED)
        moves, turn, asked = self._question
        if moves != len(game._actions):  # The caller has moved the game since then.
            _, turn, asked = self._question_in(game)
        self._answer(game, self._check_answers(actions, asked))
        self._waited_at = turn
        paid = self._episodes.collect(game)
        rewards = dict.fromkeys(self.agents, 0.0) if paid is None else dict(zip(self.agents, paid, strict=True))
        over = game._asked == NOBODY
        cut_off = game.cut_off
        terminations = dict.fromkeys(self.agents, over and not cut_off)
        truncations = dict.fromkeys(self.agents, cut_off)
        observations, infos = self._observe_all(game)
        if over:
            self.agents = []
        self._show()
        return observations, rewards, terminations, truncations, infos

    @functools.cached_property
    def _sheets(self) -> _Sheets:
        return _Sheets(self.possible_agents)

    def _question_in(self, game: Game) -> Question:
        """Return the current question, with its seats in the order in which the game asks them."""
        moves = len(game._actions)
        turn = game._secret_turn()
        phase, waiting, direction = kernels.question(game._tables)
        if phase == TURN:
            if turn is None or turn == self._waited_at:
                return moves, turn, [game._asked]
            # Nobody could Speed Play. A step passes all the same, or its absence would tell the agents so.
            return moves, turn, []
        players = len(self.possible_agents)
        seats_to_try = players if waiting.bit_count() > 1 else 1
        seats = [(game._asked + direction * steps) % players for steps in range(seats_to_try)]
        return moves, turn, [seat for seat in seats if waiting >> seat & 1]

    def _answer(self, game: Game, answers: dict[int, int]) -> None:
        """Play all the seats' answers, or none of them if one is illegal."""
        for seat, action in answers.items():
            if not kernels.is_legal(game._tables, seat, action):
                self._episodes.offend(seat, action)
                return
        for action in answers.values():
            game._act(action)

    def _check_answers(self, actions: Mapping[str, Any], asked: list[int]) -> dict[int, int]:
        """Return the action of each seat asked, if each has given one of the action space."""
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict from agent names to actions, not {brief(actions)}.")
        names = self.possible_agents
        for agent in actions:
            self._seat_of(agent)  # This refuses an unknown name.
        for seat in asked:
            if names[seat] not in actions:
                missing = ", ".join(names[seat] for seat in asked if names[seat] not in actions)
                raise InputError(f"No action for {missing}. Every agent that is asked must act.")
        return {seat: self._episodes.check(seat, actions[names[seat]]) for seat in asked}

    def _observe_all(self, game: Game) -> tuple[Observations, Infos]:
        """Return every agent's observation and info, and remember the question that they show."""
        self._question = self._question_in(game)
        _, _, asked = self._question
        names = self.possible_agents
        asked_bits = sum([1 << seat for seat in asked])
        kernels.observe_all(game._tables, asked_bits, *self._sheets.arrays)
        observations = self._sheets.copied()
        if self._waiting_pass or self._inputs != BASIC_INPUTS:
            for name, seat in self._seats.items():
                self._inputs.complete(observations[name], game, seat)
                if self._waiting_pass and seat not in asked:
                    observations[name]["action_mask"][PASS] = 1
        if not self._mask_in_info:
            return observations, {name: {} for name in names}
        infos = {name: {"action_mask": seen["action_mask"].copy()} for name, seen in observations.items()}
        if self._flat:
            return {name: self._flattened(seen) for name, seen in observations.items()}, infos
        return observations, infos
