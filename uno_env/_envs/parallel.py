"""The PettingZoo Parallel environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from uno_env._checks import InputError, brief
from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._engine.actions import NUM_ACTIONS, TURN
from uno_env._engine.table import NOBODY
from uno_env._envs.episodes import FINISHED
from uno_env._envs.pettingzoo_base import METADATA, PettingZooBase
from uno_env._game import kernels

Observations = dict[str, Any]
Infos = dict[str, dict[str, Any]]


class UnoParallelEnv(PettingZooBase, ParallelEnv):  # type: ignore[misc]
    """The PettingZoo Parallel environment. A sealed question is one step, in which all who are asked act together.

    With `speed_play="holders"`, a Speed Play takes a step whenever it could happen, even if nobody is asked in it.

    Args:
        render_mode: None, "ansi", "rgb_array" or "human".
        rules: A `Rules` object, or None for the defaults. Options given beside it win.
        reward: "win", "points" or "dense".
        illegal_action: "raise", or "lose" to end the game against whoever gives one.
        history: Above 0, an observation also has that many rows of `events`, as `Game.events` gives them.
        context: Whether an observation also has `context`, as `Game.context` gives it.
        mask_in_info: Whether each agent's `info` repeats its `action_mask`.
        flat: Whether an observation is one array, followed by any events and context, with the mask in `info` alone.
        waiting_pass: Whether the mask of a seat that is not asked allows `pass`, in place of nothing.
        render_seat: What `render` shows: "all", the view of the seat "asked", or that of a seat by its number.
        **options: The options of `Rules`, such as `edition` and `num_players`.

    Raises:
        InputError: If an argument or option is unknown or out of range.
    """

    metadata = METADATA | {"is_parallelizable": True}
    _waited_at: tuple[int, int] | None = None

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        """Start a game.

        Args:
            seed: From 0 to 2**64 - 1, to start a new run of games. None deals the next game of the run.
            options: `{"game": game}` goes on from a copy of an unfinished `Game` with these rules. Rules and the
                environment's own arguments are refused here, and other keys are ignored.

        Returns:
            Each agent's observation, as in the AEC environment, and each agent's info.

        Raises:
            InputError: If the seed or the game cannot be used.
        """
        self._episodes.reset(seed, options)
        self.agents, self._waited_at = self.possible_agents[:], None
        self._show()
        return self._observe_all()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Answer the current question.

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
        turn = game._secret_turn()
        answers = self._check_answers(actions, self._asked_seats(turn))
        offender = next(
            (seat for seat, action in answers.items() if not kernels.is_legal(game._tables, seat, action)), None
        )
        if offender is None:
            for action in answers.values():
                game._act(action)
        else:
            self._episodes.offend(offender, answers[offender])
        self._waited_at = turn
        rewards = dict(zip(self.agents, self._episodes.collect(), strict=True))
        over, cut_off = game._asked == NOBODY, game.cut_off
        terminations = dict.fromkeys(self.agents, over and not cut_off)
        truncations = dict.fromkeys(self.agents, cut_off)
        observations, infos = self._observe_all()
        if over:
            self.agents = []
        self._show()
        return observations, rewards, terminations, truncations, infos

    def _asked_seats(self, secret_turn: tuple[int, int] | None) -> list[int]:
        """In the order in which the game asks them."""
        first, players = self.game._asked, len(self.possible_agents)
        phase, waiting, direction = kernels.question(self.game._tables)
        if phase == TURN:
            return [first] if secret_turn in (None, self._waited_at) else []
        seats = [(first + direction * steps) % players for steps in range(players if waiting.bit_count() > 1 else 1)]
        return [seat for seat in seats if waiting >> seat & 1]

    def _check_answers(self, actions: Mapping[str, Any], asked: list[int]) -> dict[int, int]:
        if not isinstance(actions, dict | Mapping):
            raise InputError(f"actions must be a dict from agent names to actions, not {brief(actions)}.")
        for agent in actions.keys() - self._seats.keys():
            self._seat_of(agent)
        names = self.possible_agents
        if missing := [names[seat] for seat in asked if names[seat] not in actions]:
            raise InputError(f"No action for {', '.join(missing)}. Every agent that is asked must act.")
        return {seat: self._episodes.check(seat, actions[names[seat]]) for seat in asked}

    def _observe_all(self) -> tuple[Observations, Infos]:
        game, names = self.game, self.possible_agents
        rows, masks = np.empty((len(names), OBSERVATION_SIZE), np.uint8), np.empty((len(names), NUM_ACTIONS), np.int8)
        asked = self._asked_seats(game._secret_turn())
        kernels.observe_all(game._tables, sum([1 << seat for seat in asked]), rows, masks)
        # Copied, since a row would lead to the array that has every seat's.
        observations = {
            name: {"observation": rows[seat].copy(), "action_mask": masks[seat].copy()}
            for name, seat in self._seats.items()
        }
        for name, seat in self._seats.items() if self._waiting_pass or self._inputs.is_dict else ():
            observations[name] = self._completed(observations[name], game, seat, seat in asked)
        if not self._mask_in_info:
            return observations, {name: {} for name in names}
        infos = {name: {"action_mask": seen["action_mask"].copy()} for name, seen in observations.items()}
        return {
            name: self._flattened(seen) for name, seen in observations.items()
        } if self._flat else observations, infos
