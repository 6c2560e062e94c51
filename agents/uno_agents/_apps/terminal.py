"""A person's seat in the terminal. All that is printed comes from that seat's view and history."""

import contextlib
import sys
from collections.abc import Callable, Sequence

from uno_agents._apps.hints import hint_from
from uno_agents._apps.session import Session
from uno_agents._apps.typed import menu_of, move_typed
from uno_env import InputError
from uno_env._game.internals import actions_of
from uno_env._game.parsing import squeezed
from uno_env._render.ansi import UNBREAKABLE, hand_text, say, table_text, wrapped
from uno_env._render.scene import Scene
from uno_env._render.spectator import Spectator
from uno_env._seats.policy import Policy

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


class Terminal:
    def __init__(self, session: Session, seat: int, coach: Callable[[], Policy], names: Sequence[str] = ()) -> None:
        self._session = session
        self._game = session.game
        self._seat = seat
        self._load_coach = coach
        self._spectator = Spectator(self._game, seat, names)
        self._table_is_stale = True
        if actions_of(self._game):  # A resumed game is not told again.
            self._spectator.news(self._game)

    def play(self) -> None:
        """Ask for the person's moves until the game is over, or the person leaves."""
        with contextlib.suppress(ImportError):
            if sys.stdin is not None and sys.stdin.isatty():
                import readline  # noqa: F401  Gives `input` line editing.
        while self._session.advance() is not None:
            move = self._ask()
            if move is None:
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
        if any(event.seat not in (self._seat, None) for event in news):
            self._table_is_stale = True
        if sentences := self._spectator.words.tell(news):
            say("\n" + "\n".join(wrapped(sentence, "  ") for sentence in sentences))

    def _show_table(self) -> None:
        say("\n" + table_text(self._scene))
        self._table_is_stale = False

    def _ask(self) -> str | None:
        """Prompt until the person types a legal move, and return it. Returns None if they leave."""
        self._tell_news()
        scene = self._scene
        view = scene.view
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
            command = squeezed(line)
            if command in ("quit", "q", "exit"):
                return None
            try:
                if not self._run_command(command):
                    return move_typed(line, view, scene.words)
            except InputError as error:
                say(wrapped(str(error)))

    def _run_command(self, command: str) -> bool:
        """Carry out `hint`, `help` or `table`. Returns whether it was one of them."""
        if command in ("hint", "h"):
            hint = hint_from(self._load_coach(), self._game)
            say(wrapped(f"Hint: {hint.text(self._scene)}"))
        elif command in ("help", "?"):
            print(_HELP)
        elif command in ("table", "t"):
            self._show_table()
        else:
            return False
        return True
