"""The Gymnasium environment: one seat against other agents."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._batch.driver import NO_AGENT, check_opponents, draw_lineups, opponent_fault, reseed
from uno_env._batch.learners import MAX_DEALS, NEVER_ASKED, check_learner_seat
from uno_env._batch.tables import as_actions
from uno_env._checks import InputError, check_flag, check_seed
from uno_env._engine.table import NOBODY
from uno_env._envs.episodes import FINISHED, Episodes
from uno_env._envs.pettingzoo_base import METADATA
from uno_env._game.game import Game
from uno_env._game.rules import Rules, check_rules
from uno_env._render.renderer import ASKED, Renderer
from uno_env.encoding import NUM_ACTIONS, observation_space


class UnoPartyEnv(gymnasium.Env[NDArray[Any], Any]):
    """A step runs from the learner's decision to its own next one."""

    metadata = {name: METADATA[name] for name in ("render_modes", "render_fps")}  # noqa: RUF012

    def __init__(
        self,
        opponents: Any = None,
        *,
        seat: int | None = None,
        skip_forced: bool = True,
        render_mode: str | None = None,
        render_seat: int | str = ASKED,
        rules: Rules | None = None,
        reward: str = "win",
        illegal_action: str = "raise",
        **options: Any,
    ) -> None:
        self._episodes = Episodes(check_rules(rules, options), reward, illegal_action)
        self._agents = check_opponents(opponents)
        self._fixed_seat = check_learner_seat(seat, [self.rules])
        self._skip_forced = check_flag("skip_forced", skip_forced)
        self._renderer = Renderer(render_mode, render_seat, self.rules)
        self.render_mode = self._renderer.mode
        self.observation_space = observation_space()
        self.action_space = gymnasium.spaces.Discrete(NUM_ACTIONS)
        self._seat = self._fixed_seat or 0
        self._lineup: list[int] = []
        self._rng = np.random.default_rng(0)  # The opponents', drawn anew for each game.
        self._owed = 0.0

    @property
    def rules(self) -> Rules:
        return self._episodes.rules

    @property
    def game(self) -> Game:
        """The game being played. It is privileged: read it, and move through `step`."""
        return self._episodes.game

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return self._seat

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.uint8], dict[str, Any]]:
        self._episodes.reset(seed, options)
        super().reset(seed=None if seed is None else check_seed(seed))
        for _ in range(MAX_DEALS):
            self._take_seats()
            self._show()
            self._play_to_learner()
            if self.game._asked != NOBODY:
                return self._observe()
            self._episodes.reset(None, options)
        raise RuntimeError(NEVER_ASKED)

    def step(self, action: Any) -> tuple[NDArray[np.uint8], float, bool, bool, dict[str, Any]]:
        game = self.game
        if game._asked != self._seat:
            raise RuntimeError(FINISHED)
        self._play(action)
        self._play_to_learner()
        reward, self._owed = self._owed, 0.0
        observation, info = self._observe()
        return observation, reward, game._asked == NOBODY and not game.cut_off, game.cut_off, info

    def action_masks(self) -> NDArray[np.int8]:
        return self.game.observe(self._seat)["action_mask"]

    def render(self) -> Any:
        return self._renderer.render(self.game, self._seat)

    def close(self) -> None:
        self._renderer.close()

    def _take_seats(self) -> None:
        players = np.array([self.rules.num_players])
        self._seat = int(self.np_random.integers(players)[0]) if self._fixed_seat is None else self._fixed_seat
        self._lineup = draw_lineups(self.np_random, len(self._agents), np.array([self._seat]), players)[0].tolist()
        self._rng = np.random.default_rng(self.np_random.integers(2**63))
        self._owed = 0.0

    def _play(self, action: Any) -> None:
        rewards = self._episodes.play(action)
        self._owed += rewards[self._seat] if rewards else 0.0
        self._show()

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _play_opponent(self, agent: Any) -> None:
        game = self.game
        seen = game._observe(game._asked, True)
        actions = agent.act(seen["observation"][None], seen["action_mask"][None])
        try:
            action = self._episodes.check(game._asked, int(as_actions(actions, 1)[0]))
            if self._episodes.lenient and action not in game._legal(game._asked):
                raise game._refusal(game._asked, action)
            self._play(action)
        except InputError as error:
            raise opponent_fault(agent, error) from None

    def _play_to_learner(self) -> None:
        game = self.game
        # At every step, because the copies in one process share their opponents and those in several do not.
        reseed(self._agents, self._rng)
        while game._asked != NOBODY:
            if self._skip_forced and len(legal := game._legal(game._asked)) == 1:
                self._play(legal[0])
            elif self._lineup[game._asked] != NO_AGENT:
                self._play_opponent(self._agents[self._lineup[game._asked]])
            else:
                return

    def _observe(self) -> tuple[NDArray[np.uint8], dict[str, Any]]:
        seen = self.game.observe(self._seat)
        return seen["observation"], {"action_mask": seen["action_mask"]}
