"""A person's seat in the terminal. All that is printed comes from that seat's view and history."""

import contextlib
import sys
from collections.abc import Callable, Sequence

from uno_agents._apps.hints import opinion_of
from uno_agents._apps.session import Session
from uno_agents._apps.typed import menu_of, move_typed
from uno_env import Event, InputError
from uno_env._game.internals import actions_of
from uno_env._game.parsing import squeezed
from uno_env._render.ansi import UNBREAKABLE, hand_text, say, table_text, wrapped
from uno_env._render.scene import Scene
from uno_env._render.spectator import Spectator
from uno_env._seats.policy import Policy
from uno_env.encoding import CARD_NAMES

_HELP = """\
Type a number from the menu, or the move itself. Case and spaces do not matter.
  Cards    r5, Red 5, gs (skip), br (reverse), y+2, rp (point taken), w, +4,
           pile up, together
  Others   draw (d), pass (p), challenge or catch (c), uno (u), a colour
           (r, y, g, b), a player's name. Enter makes your only move.
  hint     what the coach would do
  table    show the table again
  quit     save the game and leave"""
_LONGEST_LINE = 200


def _read_line() -> str:
    if sys.stdin is None:
        raise EOFError
    try:
        line = input("> ")[:_LONGEST_LINE]
    except UnicodeDecodeError:
        line = "\N{REPLACEMENT CHARACTER}"
    if not sys.stdin.isatty():
        print()  # No terminal has echoed the line end.
    return line


def _menu_text(scene: Scene) -> str:
    entries = (f"[{number}] {scene.words.label(move, scene.view)}" for number, move in menu_of(scene.view).items())
    return wrapped("  ".join(entry.replace(" ", UNBREAKABLE) for entry in entries), "  ", "  ")


def _lost_a_race(news: list[Event], seat: int) -> bool:
    claimed = news[0].kind == "answer" and news[0].value in CARD_NAMES
    return claimed and not any(event.kind in ("speed-play", "wrong-claim") and event.seat == seat for event in news)


class Terminal:
    def __init__(self, session: Session, seat: int, coach: Callable[[], Policy], names: Sequence[str] = ()) -> None:
        self._session, self._game, self._seat, self._coach = session, session.game, seat, coach
        self._spectator, self._table_is_stale = Spectator(self._game, seat, names), True
        if actions_of(self._game):  # A resumed game is not told again.
            self._spectator.news(self._game)

    def play(self) -> None:
        """Until the game is over, or the person leaves."""
        with contextlib.suppress(ImportError):
            if sys.stdin is not None and sys.stdin.isatty():
                import readline  # noqa: F401  Gives `input` line editing.
        while self._session.advance() is not None:
            if (move := self._ask()) is None:
                return
            self._session.play(move)
        self._tell_news()
        self._show_table()
        say(wrapped(self._scene.status), bold=True)

    @property
    def _scene(self) -> Scene:
        return self._spectator.scene(self._game)

    def _tell_news(self) -> None:
        news = self._spectator.news(self._game)
        self._table_is_stale |= any(event.seat not in (self._seat, None) for event in news)
        if sentences := self._spectator.words.tell(news):
            if _lost_a_race(news, self._seat):
                sentences.insert(1, "Someone else is faster.")
            say("\n" + "\n".join(wrapped(sentence, "  ") for sentence in sentences))

    def _show_table(self) -> None:
        say("\n" + table_text(self._scene))
        self._table_is_stale = False

    def _ask(self) -> str | None:
        """The person's move, or None if they leave."""
        self._tell_news()
        view = (scene := self._scene).view
        if view.question in ("color", "guess") and not self._table_is_stale:
            say(hand_text(scene))
        elif self._table_is_stale and view.question not in ("drawn", "uno", "catch"):
            self._show_table()
        while True:
            say(wrapped(scene.status), bold=True)
            say(_menu_text(scene))
            try:
                line = _read_line()
            except (EOFError, KeyboardInterrupt):
                print()
                return None
            if squeezed(line) in ("quit", "q", "exit"):
                return None
            try:
                if not self._obey(squeezed(line)):
                    return move_typed(line, view, scene.words)
            except InputError as error:
                say(wrapped(str(error)))

    def _obey(self, command: str) -> bool:
        """Says whether it was a command."""
        if command in ("hint", "h"):
            say(wrapped(f"Hint: {opinion_of(self._coach(), self._game).text(self._scene)}"))
        elif command in ("help", "?"):
            print(_HELP)
        elif command in ("table", "t"):
            self._show_table()
        else:
            return False
        return True
