"""What the two PettingZoo environments share: the agents, their spaces and the state."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from uno_env._checks import check_flag, unknown
from uno_env._encoding.layout import ENV_VERSION, byte_space
from uno_env._encoding.state import states_of
from uno_env._engine.actions import NUM_ACTIONS, PASS
from uno_env._envs.episodes import Episodes
from uno_env._envs.one_table import RENDER_METADATA, OneTable
from uno_env._envs.spaces import Spaces
from uno_env._game.game import Game, Observation
from uno_env._game.rules import Rules, check_rules
from uno_env._render.renderer import EVERYTHING

METADATA = {"name": f"uno_party_v{ENV_VERSION}", **RENDER_METADATA}


def _observation_space(spaces: Spaces, flat: bool) -> gymnasium.spaces.Space[Any]:
    boxes = spaces.boxes()
    if flat:
        return byte_space(np.concatenate([box.high for box in boxes.values()], axis=None))
    return gymnasium.spaces.Dict({**boxes, "action_mask": spaces.box("action_mask")})


class PettingZooBase(OneTable):
    """The base of both environments, whose docstrings describe its arguments."""

    def __init__(
        self,
        render_mode: str | None = None,
        *,
        rules: Rules | None = None,
        reward: str = "win",
        illegal_action: str = "raise",
        history: int = 0,
        context: bool | None = None,
        mask_in_info: bool = False,
        flat: bool = False,
        waiting_pass: bool = False,
        render_seat: int | str = EVERYTHING,
        **options: Any,
    ) -> None:
        episodes = Episodes(check_rules(rules, options), reward, illegal_action)
        super().__init__(episodes, render_mode, render_seat)
        spaces = Spaces([self.rules], history, context, self.rules.num_players)
        self._inputs = spaces.inputs
        self._flat = check_flag("flat", flat)
        self._waiting_pass = check_flag("waiting_pass", waiting_pass)
        self._mask_in_info = check_flag("mask_in_info", mask_in_info) or self._flat
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.num_players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {agent: _observation_space(spaces, self._flat) for agent in self.possible_agents}
        self.action_spaces: dict[str, gymnasium.spaces.Discrete[np.int64]] = {
            agent: gymnasium.spaces.Discrete(NUM_ACTIONS) for agent in self.possible_agents
        }
        self.state_space = spaces.state_space()

    def observation_space(self, agent: str) -> Any:
        """A `Dict` of `observation`, `action_mask` and any `events` and `context`, or with `flat` a `Box`.

        Args:
            agent: A name such as "player_0". Any other raises `InputError`.
        """
        return self.observation_spaces[self.possible_agents[self._seat_of(agent)]]

    def action_space(self, agent: str) -> "gymnasium.spaces.Discrete[np.int64]":
        """`Discrete(89)`, the same for all.

        Args:
            agent: A name such as "player_0". Any other raises `InputError`.
        """
        return self.action_spaces[self.possible_agents[self._seat_of(agent)]]

    def state(self) -> NDArray[np.uint8]:
        """The whole truth, for a centralised critic. It is privileged.

        Returns:
            A `uint8` array in `state_space`, laid out as docs/environments.md says.
        """
        return states_of(self.game._tables)[0]  # type: ignore[no-any-return]

    def _observe(self, game: Game, seat: int, asked: bool) -> Observation:
        """Return one seat's observation as a dict. Its mask is empty, or has only `pass`, unless it is `asked`."""
        seen = self._inputs.read_seat(game, seat, asked)
        if self._waiting_pass and not asked:
            seen["action_mask"][PASS] = 1
        return seen

    @staticmethod
    def _flattened(seen: Observation) -> NDArray[np.uint8]:
        """Return every part of an observation but the mask, as one array."""
        return np.concatenate([part for name, part in seen.items() if name != "action_mask"], axis=None)

    def _seat_of(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise unknown("agent", agent, self.possible_agents) from None
