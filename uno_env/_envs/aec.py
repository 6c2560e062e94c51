"""The PettingZoo AEC environment. It checks its own input: PettingZoo's wrappers would cost most of its speed."""

from typing import Any

from pettingzoo import AECEnv

from uno_env._checks import NOT_RESET, IllegalMoveError, brief
from uno_env._engine.table import NOBODY
from uno_env._envs.episodes import FINISHED
from uno_env._envs.pettingzoo_base import METADATA, PettingZooBase


class UnoAECEnv(PettingZooBase, AECEnv):  # type: ignore[misc]
    """The PettingZoo AEC environment. One step is one decision. A simultaneous one takes a step for each player.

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

    metadata = METADATA | {"is_parallelizable": False}

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game.

        Args:
            seed: From 0 to 2**64 - 1, to start a new run of games. None deals the next game of the run.
            options: `{"game": game}` continues from a copy of an unfinished `Game` with these rules. Rules and the
                environment's own arguments are refused here, and other keys are ignored.

        Raises:
            InputError: If the seed or the game cannot be used.
        """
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
        self._show()

    def observe(self, agent: str) -> Any:
        """What an agent knows now.

        Args:
            agent: A name such as "player_0".

        Returns:
            A dict of `observation`, 500 `uint8` values, and `action_mask`, 89 `int8` values that are all 0 unless the
            agent is asked.

        Raises:
            InputError: If there is no such agent.
            RuntimeError: Before the first `reset`.
        """
        game = self._episodes.game
        seat = self._seat_of(agent)
        seen = self._observe(game, seat, seat == game._asked)
        return self._flattened(seen) if self._flat else seen

    def step(self, action: Any) -> None:
        """Play the action of `agent_selection`.

        Args:
            action: An integer from 0 to 88, or None once the game is over.

        Raises:
            IllegalMoveError: If the action is refused. Nothing has changed.
            RuntimeError: If no game is running.
        """
        game = self._episodes.game
        if game._asked == NOBODY:
            self._retire(action)
            return
        rewards = self._episodes.play(action)
        mover = self.agent_selection
        self._cumulative_rewards[mover] = 0.0
        if rewards is not None:
            self.rewards = dict(zip(self.agents, rewards, strict=True))
            self._accumulate_rewards()
        if game._asked == NOBODY:
            self.terminations = dict.fromkeys(self.agents, not game.cut_off)
            self.truncations = dict.fromkeys(self.agents, game.cut_off)
        self.agent_selection = self.possible_agents[max(game._asked, 0)]  # Once the game is over, seat 0 leaves first.
        if self._mask_in_info:
            self._repeat_masks([mover, self.agent_selection])
        self._show()

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """How things stand for `agent_selection`.

        Args:
            observe: False leaves the observation out.

        Returns:
            Its observation or None, its reward since its last step, whether the game has ended, whether it was
            truncated, and its info.

        Raises:
            RuntimeError: If no game is running.
        """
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
        """Iterate over the agents as they are asked, until the game is over and each has stepped with None.

        Args:
            max_iter: The most steps to take.

        Raises:
            RuntimeError: Before the first `reset`.
        """
        if "agent_selection" not in vars(self):
            raise RuntimeError(NOT_RESET)
        return super().agent_iter(max_iter)

    def _check_running(self) -> None:
        if not self.agents:
            raise RuntimeError(FINISHED if "agent_selection" in vars(self) else NOT_RESET)

    def _retire(self, action: Any) -> None:
        """Take an agent's last step after the game is over, which removes it from `agents`."""
        self._check_running()
        if action is not None:
            raise IllegalMoveError(f"The game is over, so each agent's last action is None, not {brief(action)}.")
        self._was_dead_step(None)

    def _repeat_masks(self, agents: list[str]) -> None:
        """With `mask_in_info`, put these agents' current masks in their infos. Earlier infos are left as they were."""
        if not self._mask_in_info:
            return
        game = self.game
        infos = self.infos.copy()
        for agent in agents:
            seat = self._seats[agent]
            seen = self._observe(game, seat, seat == game._asked)
            infos[agent] = {"action_mask": seen["action_mask"]}
        self.infos = infos
