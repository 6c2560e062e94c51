"""What the two PettingZoo environments share: the agents, their spaces, the state and rendering."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._checks import check_flag, unknown
from uno_env._encoding.state import state_of, state_space
from uno_env._envs.episodes import Episodes
from uno_env._game.game import Game
from uno_env._game.rules import Rules, check_rules
from uno_env._render.renderer import EVERYTHING, RENDER_FPS, RENDER_MODES, Renderer, ShownEpisodes
from uno_env.encoding import ENV_VERSION, NUM_ACTIONS, observation_space

METADATA = {"name": f"uno_party_v{ENV_VERSION}", "render_modes": RENDER_MODES, "render_fps": RENDER_FPS}


def _dict_space() -> gymnasium.spaces.Dict:
    mask = gymnasium.spaces.Box(0, 1, (NUM_ACTIONS,), np.int8)
    return gymnasium.spaces.Dict({"observation": observation_space(), "action_mask": mask})


class Seats:
    def __init__(
        self,
        render_mode: str | None = None,
        *,
        rules: Rules | None = None,
        reward: str = "win",
        illegal_action: str = "raise",
        mask_in_info: bool = False,
        render_seat: int | str = EVERYTHING,
        **options: Any,
    ) -> None:
        rules = check_rules(rules, options)
        self._renderer = Renderer(render_mode, render_seat, rules)
        self._episodes = (
            ShownEpisodes(rules, reward, illegal_action, self._renderer)
            if self._renderer.mode == "human"
            else Episodes(rules, reward, illegal_action)
        )
        self._mask_in_info = check_flag("mask_in_info", mask_in_info)
        self.render_mode = self._renderer.mode
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.num_players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {agent: _dict_space() for agent in self.possible_agents}
        self.action_spaces: dict[str, gymnasium.spaces.Discrete[np.int64]] = {
            agent: gymnasium.spaces.Discrete(NUM_ACTIONS) for agent in self.possible_agents
        }
        self.state_space = state_space()

    @property
    def rules(self) -> Rules:
        return self._episodes.rules

    @property
    def game(self) -> Game:
        """The game being played. It is privileged: read it, and move through `step`."""
        return self._episodes.game

    def observation_space(self, agent: str) -> gymnasium.spaces.Dict:
        return self.observation_spaces[self.possible_agents[self._seat_of(agent)]]

    def action_space(self, agent: str) -> "gymnasium.spaces.Discrete[np.int64]":
        return self.action_spaces[self.possible_agents[self._seat_of(agent)]]

    def state(self) -> NDArray[np.uint8]:
        """The whole truth, for a centralised critic."""
        return state_of(self.game)

    def render(self) -> Any:
        return self._renderer.render(self.game, self.game._counting_from())

    def close(self) -> None:
        self._renderer.close()

    def _seat_of(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise unknown("agent", agent, self.possible_agents) from None
