"""The PettingZoo AEC environment. It checks its own input: PettingZoo's wrappers would cost most of its speed."""

from typing import Any

from pettingzoo import AECEnv

from uno_env._checks import IllegalMoveError, brief
from uno_env._engine.table import NOBODY
from uno_env._envs.episodes import FINISHED, NOT_RESET
from uno_env._envs.pettingzoo_base import METADATA, Seats
from uno_env._game.game import Observation


class UnoAECEnv(Seats, AECEnv):  # type: ignore[misc]
    """One step is one question. A sealed question takes a step for each seat that it is put to."""

    metadata = METADATA | {"is_parallelizable": False}

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        game = self._episodes.reset(seed, options)
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.possible_agents[game._asked]
        self._skip_agent_selection = None
        self._repeat_masks(self.agents)

    def observe(self, agent: str) -> Observation:
        game, seat = self._episodes.game, self._seat_of(agent)
        return game._observe(seat, seat == game._asked)

    def step(self, action: Any) -> None:
        game = self._episodes.game
        if game._asked == NOBODY:
            self._retire(action)
            return
        rewards, mover = self._episodes.play(action), self.agent_selection
        self._cumulative_rewards[mover] = 0.0
        if rewards is not None:
            self.rewards = dict(zip(self.agents, rewards, strict=True))
            self._accumulate_rewards()
        if game._asked == NOBODY:
            self.terminations = dict.fromkeys(self.agents, not game.cut_off)
            self.truncations = dict.fromkeys(self.agents, game.cut_off)
        self.agent_selection = self.possible_agents[max(game._asked, 0)]
        if self._mask_in_info:
            self._repeat_masks([mover, self.agent_selection])

    def last(self, observe: bool = True) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        self._check_running()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        if "agent_selection" not in vars(self):
            raise RuntimeError(NOT_RESET)
        return super().agent_iter(max_iter)

    def _check_running(self) -> None:
        if not self.agents:
            raise RuntimeError(FINISHED if "agent_selection" in vars(self) else NOT_RESET)

    def _retire(self, action: Any) -> None:
        self._check_running()
        if action is not None:
            raise IllegalMoveError(f"The game is over, so each agent's last action is None, not {brief(action)}.")
        self._was_dead_step(None)

    def _repeat_masks(self, agents: list[str]) -> None:
        if self._mask_in_info:
            self.infos = self.infos | {agent: {"action_mask": self.observe(agent)["action_mask"]} for agent in agents}
