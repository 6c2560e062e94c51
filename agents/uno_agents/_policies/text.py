"""An agent that plays through text, such as a language model."""

import collections
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from uno_env import Game, IllegalMoveError, InputError
from uno_env._checks import brief, check_integer
from uno_env._engine.table import NOBODY
from uno_env._game.internals import entries_of, game_after, tables_of
from uno_env._game.parsing import MAX_REPLY
from uno_env._render.prompt import HOW_TO_ANSWER, Messages, prompt_of
from uno_env._seats.adapter import AgentAdapter, NativeAgent
from uno_env._seats.policy import Policy
from uno_env._seats.views import NoAnswerError, Views, world_of

USAGE = ("choices", "calls", "unusable", "fallbacks")
MAX_TRIES = 100


class Answer(NamedTuple):
    """The move for one choice, the replies that it took, and whether none of them named it."""

    move: str
    replies: list[str]
    fell_back: bool

    @property
    def usage(self) -> dict[str, int]:
        """What this answer adds to each count in USAGE. A forced move has no replies, and counts as no choice."""
        calls = len(self.replies)
        unusable = calls if self.fell_back else max(calls - 1, 0)
        return {"choices": min(calls, 1), "calls": calls, "unusable": unusable, "fallbacks": int(self.fell_back)}


class CutOff(str):
    """A reply that ran out of tokens. It is never read, since its "Move: wild" may be half of a name."""


class Usage(collections.Counter[str]):
    """A text agent's counts. Measurements report them."""

    def __deepcopy__(self, memo: Any) -> "Usage":
        """An agent's copies add to the same counts."""
        return self


class Told(dict[int, int]):
    """By slot, the `bookmark_of` its game at the last prompt."""


def usage_of(policy: Policy) -> Usage:
    """Return a copy of a text agent's counts. Any other agent has none."""
    usage = getattr(policy.agent, "usage", None)
    return usage.copy() if isinstance(usage, Usage) else Usage()


def usage_since(before: Usage, policy: Policy) -> dict[str, int]:
    """Return how much each count has grown since `usage_of` gave `before`."""
    return {name: now - before[name] for name, now in usage_of(policy).items()}


def fallback_among(moves: Sequence[str]) -> str:
    """Return the move for a model that names none. It is weak on purpose."""
    return next((move for move in moves if move in ("pass", "draw")), moves[0])


def usage_line(usage: dict[str, int]) -> str:
    """Return the counts as a sentence."""
    return (
        f"{usage['choices']:,} choices took {usage['calls']:,} calls; {usage['unusable']:,} replies were unusable, and "
        f"{usage['fallbacks']:,} moves were fallbacks."
    )


def bookmark_of(game: Game) -> int:
    """Return a mark of how far a game's events have come. The bookmark before any event is 0."""
    return len(entries_of(game))


def prompt_since(game: Game, bookmark: int, seat: int | None = None) -> Messages:
    """Return the prompt for a seat that has been told of the events before a bookmark. Those are not decoded again."""
    if bookmark == 0:
        return prompt_of(game, seat=seat)
    entries = entries_of(game)
    tables = tables_of(game)
    if tables["offender"][0] != NOBODY:
        entries = entries[:-1]  # A game adds the event of a forfeit by itself.
    # The game's first event, which every seat sees, stands in for all that were told.
    shortened = game_after(game.rules, tables, np.append(entries[:1], entries[bookmark:]))
    return prompt_of(shortened, told=1, seat=seat)


class Question:
    """One choice, which is put to a model until it names a move or its tries run out."""

    def __init__(self, game: Game, bookmark: int, tries: int) -> None:
        self._game = game
        self._tries = tries
        self._replies: list[str] = []
        self._messages = prompt_since(game, bookmark)

    def messages(self) -> Messages:
        """Return a copy of the prompt, and of each unusable reply so far with what was wrong with it."""
        return [dict(message) for message in self._messages]

    def hear(self, reply: str) -> Answer | None:
        """Take a reply, and return the answer, or None if the model is to be asked again."""
        if not isinstance(reply, str) or len(reply) > MAX_REPLY:
            found = f"{len(reply):,} characters" if isinstance(reply, str) else brief(reply)
            raise NoAnswerError(f"replied with {found}. A reply must be a string of at most {MAX_REPLY:,} characters.")
        text = reply.encode(errors="replace").decode()  # Half a character cannot be sent on.
        self._replies.append(text)
        if isinstance(reply, CutOff):
            problem = "The reply was cut off at the token limit, so give a shorter one."
        else:
            try:
                return Answer(self._game.parse(text), self._replies, fell_back=False)
            except IllegalMoveError as error:
                problem = str(error)
        self._messages.append({"role": "assistant", "content": text.strip() or "(nothing)"})
        self._messages.append({"role": "user", "content": f"{problem} {HOW_TO_ANSWER}"})
        if len(self._replies) < self._tries:
            return None
        return Answer(fallback_among(self._game.legal_moves()), self._replies, fell_back=True)


class _TextPolicy(AgentAdapter):
    has_memory = False  # Each prompt is whole, and tells of one seat alone.

    def copy(self) -> Policy:
        return self


class TextAgent(NativeAgent, native=True):
    """Plays by sending each decision, with the rules and the seat's view, to a function. See docs/language-models.md.

    After an unusable reply it says why and asks again. When the tries run out it passes or draws if it can, and
    otherwise makes the first legal move. A forced move costs no call.

    Args:
        reply: Takes a list of `{"role": ..., "content": ...}` and returns a string of at most 200,000 characters.
            If it returns anything else or raises an error, the agent is at fault, as any other can be.
        tries: The most calls for one decision, from 1 to 100.
        threads: The most calls at once, for different games. Above 1, `reply` must be safe to call from threads.

    Attributes:
        usage: The number so far of `choices`, `calls`, `unusable` replies and `fallbacks`.

    Raises:
        InputError: If an argument cannot be used.
    """

    def __init__(self, reply: Callable[[Messages], str], tries: int = 3, threads: int = 1) -> None:
        if not callable(reply):
            raise InputError(f"reply must be a function from a list of messages to a string, not {brief(reply)}.")
        self._reply = reply
        self._tries = check_integer("tries", tries, 1, MAX_TRIES)
        self._threads = check_integer("threads", threads, 1, 1024)
        self.usage = Usage(dict.fromkeys(USAGE, 0))
        self._told = Told()
        self.answers: dict[tuple[int, str], Answer] | None = None  # By information state and move, when recording.

    @property
    def _policy(self) -> Policy:  # type: ignore[override]
        return _TextPolicy(self)

    def reseed(self, seed: int | None) -> None:
        """Does nothing. It tells measurements that this agent need not be copied.

        Args:
            seed: Ignored.
        """

    def decide(self, views: Views) -> list[str]:
        """Ask for one move for each view.

        Args:
            views: The decisions.
        """
        games = [world_of(view) for view in views]
        slots = views.slot.tolist()
        bookmarks = [0 if first else self._told.get(slot, 0) for slot, first in zip(slots, views.first, strict=True)]
        answers = self._answer_all(games, bookmarks)

        information_states = views.information_state.tolist()
        for row, answer in enumerate(answers):
            # A forced move sends no prompt, so its events are still to be told.
            self._told[slots[row]] = bookmark_of(games[row]) if answer.replies else bookmarks[row]
            self.usage.update(answer.usage)
            if self.answers is not None:
                self.answers[information_states[row], answer.move] = answer
        return [answer.move for answer in answers]

    def _answer_all(self, games: list[Game], bookmarks: list[int]) -> list[Answer]:
        """Return an answer for each game. With one thread, the calls are made in the caller's."""
        rows = range(len(games))
        if self._threads == 1:
            return [self._answer(row, games[row], bookmarks[row]) for row in rows]
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(self._answer, rows, games, bookmarks))

    def _answer(self, row: int, game: Game, bookmark: int) -> Answer:
        """Ask until there is a move for one game. `row` says in an error which view it was."""
        moves = game.legal_moves()
        if len(moves) == 1:
            return Answer(moves[0], [], fell_back=False)
        question = Question(game, bookmark, self._tries)
        answer = None
        try:
            while answer is None:
                reply = self._reply(question.messages())
                answer = question.hear(reply)
        except NoAnswerError as error:
            raise NoAnswerError(str(error), row) from None
        return answer

    def __repr__(self) -> str:
        return "<text agent>"
