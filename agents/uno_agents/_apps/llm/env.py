"""The game as chat messages, with `reset` and `step`, for training language models."""

from collections.abc import Sequence
from typing import Any

import gymnasium

import uno_env
from uno_agents._evaluation.costs import wins_by_move
from uno_agents._evaluation.scoring import MAX_PLAYOUTS, PLAYOUTS
from uno_agents._policies.text import MAX_TRIES, Answer, Question, bookmark_of, prompt_since
from uno_env import Game, InputError, Rules
from uno_env._checks import check_choice, check_integer
from uno_env._game.internals import seat_asked
from uno_env._game.rules import check_rules
from uno_env._render.prompt import Messages
from uno_env._seats.adapter import AgentLike
from uno_env._seats.views import NoAnswerError

_MAX_DEALS = 2000
_UNUSABLE = -1.0  # No move is paid less, under either reward.


class TextEnv:
    """Asks for moves with the prompts, the parser and the retries of `TextAgent`. See docs/language-models.md.

    Args:
        opponents: An agent or its name, or a list of them, as for `UnoParty-v0`. With None, you play every seat.
        reward: "win" pays at the end of the game. "moves" pays each reply minus the chance of winning that its move
            gives up, by rollouts from determinizations. Under both, an unusable reply is paid -1.
        seat: Yours among opponents, or None for a random one in each game.
        tries: The most replies for one decision, from 1 to 100. Then the seat forfeits the game under "win", and under
            "moves" the fallback move is made.
        playouts: For each legal move under "moves", from 1 to 20,000.
        rules: A `Rules` object, or None for the defaults. Options beside it override it.
        **options: The options of `Rules`, such as `edition` and `num_players`.

    Attributes:
        rules: The rules of every game here.

    Raises:
        InputError: If an argument or option is unknown or out of range.
    """

    def __init__(
        self,
        opponents: AgentLike | Sequence[AgentLike] | None = "heuristic",
        reward: str = "win",
        *,
        seat: int | None = None,
        tries: int = 3,
        playouts: int = PLAYOUTS,
        rules: Rules | None = None,
        **options: Any,
    ) -> None:
        self.rules = check_rules(rules, options)
        self._plays_all = opponents is None
        self._pays_moves = check_choice("reward", reward, ("win", "moves")) == "moves"
        self._tries = check_integer("tries", tries, 1, MAX_TRIES)
        self._playouts = check_integer("playouts", playouts, 1, MAX_PLAYOUTS)
        if self._plays_all and seat is not None:
            raise InputError("With opponents=None you play every seat. Leave out seat, or name the opponents.")
        settings: dict[str, Any] = {"rules": self.rules, "illegal_action": "lose"}
        self._env: Any
        if self._plays_all:
            self._env = uno_env.env(**settings)
        else:
            self._env = gymnasium.make("UnoParty-v0", opponents=opponents, seat=seat, **settings).unwrapped
        self._question: Question | None = None
        self._seat = 0
        self._bookmarks: dict[int, int] = {}  # By seat, at its last choice.

    @property
    def game(self) -> Game:
        """The game being played. It is privileged: read it, and move through `step`.

        Raises:
            RuntimeError: Before the first `reset`.
        """
        return self._env.game  # type: ignore[no-any-return]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Messages, dict[str, Any]]:
        """Start a game, and play to your first decision.

        Args:
            seed: From 0 to 2**64 - 1, to start a new run of games. None deals the next game of the run. Copies that
                have one seed and get the same replies play the same games.
            options: `{"game": game}` continues from a copy of an unfinished `Game` with these rules.

        Returns:
            The messages, and an info with the `seat` that they are for and its `legal_moves`.

        Raises:
            InputError: If the seed or the game cannot be used.
        """
        for _ in range(_MAX_DEALS):
            self._env.reset(seed=seed, options=options)
            seed = None
            self._question = None
            self._bookmarks = {}
            self._skip_forced()
            self._ask()
            if self._question is not None:
                return self._observation()
        raise InputError(f"Nobody had a choice to make in {_MAX_DEALS:,} games. Raise max_turns.")

    def step(self, reply: str) -> tuple[Messages, float, bool, bool, dict[str, Any]]:
        """Make the move that a reply names, and play to your next decision. After an unusable one, ask again.

        Args:
            reply: At most 200,000 characters, with a last line "Move: ...".

        Returns:
            The next messages, the reward of the seat that replied, whether the game has terminated or was truncated,
            and an info with `seat`, `legal_moves` and whether the reply was `usable`. If you play every seat, its
            `rewards` has each one's.

        Raises:
            InputError: If the reply is too long or is not a string. Nothing has changed.
            RuntimeError: If no game is running, or an opponent gives a bad action.
        """
        if self._question is None:
            raise RuntimeError("No game is running. Call reset() to start one.")
        try:
            answer = self._question.hear(reply)
        except NoAnswerError as error:
            raise InputError(f"The model {error}") from None
        seat = self._seat
        usable = answer is not None and not answer.fell_back
        rewards = [0.0] * self.rules.num_players if answer is None else self._settle(answer)
        if not usable:
            rewards[seat] = _UNUSABLE
        messages, info = self._observation()
        info["usable"] = usable
        if self._plays_all:
            info["rewards"] = rewards
        terminated = self.game.seat is None and not self.game.cut_off
        return messages, rewards[seat], terminated, self.game.cut_off, info

    def close(self) -> None:
        """Does nothing, as there is nothing to release."""

    def _settle(self, answer: Answer) -> list[float]:
        """Act on the answer to the open question, and ask the next. Returns each seat's reward."""
        self._question = None
        self._bookmarks[self._seat] = bookmark_of(self.game)
        if self._pays_moves:
            rewards = [0.0] * self.rules.num_players
            if not answer.fell_back:
                rewards[self._seat] = self._move_reward(answer.move)
            self._play(self.game.action_of(answer.move))
        elif answer.fell_back:
            # A forfeit, because any move that we made for the seat might do better than one of its own.
            rewards = self._play(self._illegal_action())
        else:
            rewards = self._play(self.game.action_of(answer.move))
        self._ask()
        return rewards

    def _illegal_action(self) -> int:
        return int(self.game.observe(self._seat)["action_mask"].argmin())

    def _move_reward(self, move: str) -> float:
        """Return the move's chance of winning minus that of the best move.

        The playouts have a fixed seed, so this depends only on the move and on what its seat knows.
        """
        moves = self.game.legal_moves()
        wins = wins_by_move(self.game, moves, self._playouts, seed=0).mean(axis=0)
        return float(wins[moves.index(move)] - wins.max())

    def _play(self, action: int) -> list[float]:
        """Play an action, and on to the next choice or the end. Returns the "win" rewards of the caller's seats."""
        if not self._plays_all:
            reward = self._env.step(action)[1]
            return [reward if seat == self._seat else 0.0 for seat in range(self.rules.num_players)]
        self._env.step(action)
        self._skip_forced()
        return list(self._env.rewards.values())

    def _skip_forced(self) -> None:
        """Make every move that is the only legal one."""
        moves = self.game.legal_moves()
        while len(moves) == 1:
            self._env.step(self.game.action_of(moves[0]))
            moves = self.game.legal_moves()

    def _ask(self) -> None:
        """Open a question for the seat asked, unless the game is over."""
        if self.game.seat is not None:
            self._seat = seat_asked(self.game)
            self._question = Question(self.game, self._bookmarks.get(self._seat, 0), self._tries)

    def _observation(self) -> tuple[Messages, dict[str, Any]]:
        """Return the messages and the info. At the end, the seat that replied last is told how the game ended."""
        seat = self._seat
        if self._question is None:
            messages = prompt_since(self.game, self._bookmarks[seat], seat)
        else:
            messages = self._question.messages()
        return messages, {"seat": seat, "legal_moves": self.game.legal_moves()}
