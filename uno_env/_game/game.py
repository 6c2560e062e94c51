"""`Game`: one game, played by naming moves."""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from uno_env._checks import IllegalMoveError, InputError, check_integer, check_seed
from uno_env._encoding.context import CONTEXT_SIZE
from uno_env._encoding.events import as_bytes
from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._engine.actions import NUM_ACTIONS, PHASE_NAMES, TURN
from uno_env._engine.questions import is_cut_off
from uno_env._engine.resampling import NO_BELIEF, resampled
from uno_env._engine.table import NOBODY, Table, Tables, bytes_of, copy_of, tables_from
from uno_env._engine.turn import legal_in_turn
from uno_env._engine.visibility import own_question
from uno_env._files import PathLike
from uno_env._game import kernels, notation
from uno_env._game.history import Event, check_history, resampled_entries, rows_of, run_logged, seen_by
from uno_env._game.parsing import parse_move
from uno_env._game.pickling import pack_tables, unpack_tables
from uno_env._game.position import arrange, check_position, position_of, seat_or_none
from uno_env._game.records import Record, read_record, write_record
from uno_env._game.rules import Rules, check_rules, empty_table
from uno_env._game.view import TableView, text_of, view_of
from uno_env._jit.decorators import ByteRows, DoubleRows, Integers
from uno_env._jit.intrinsics import signed

_MOVES_AT_ONCE = 48  # About as many as fill the engine's log.
_NO_SLOTS: dict[int, Any] = {}  # Shared by all games that no agent has been asked about, so never written to.
Observation = dict[str, NDArray[Any]]


class _Past(NamedTuple):
    """The events of a game's first moves, and the table after them."""

    table: bytes
    moves: int
    entries: Integers


class Game:
    """A game of UNO, as a series of decisions. `phase`, `seat`, `seed`, `moves` and `position()` are privileged.

    Args:
        rules: A `Rules` object, or None for the defaults.
        seed: From 0 to 2**64 - 1, or None for a new one. It decides the deal and all later chance events.

    Raises:
        InputError: If either cannot be used.
    """

    __slots__ = ("_actions", "_asked", "_first", "_met", "_past", "_position", "_rules", "_seed", "_tables")

    def __init__(self, rules: Rules | None = None, seed: int | None = None) -> None:
        self._begin(check_rules(rules), check_seed(seed), None)

    @classmethod
    def from_position(
        cls,
        rules: Rules,
        hands: Sequence[Sequence[str]],
        top: str,
        color: str | None = None,
        draw_pile: Sequence[str] | None = None,
        discards: Sequence[str] = (),
        turn: int = 0,
        direction: int = 1,
        link: Sequence[int] | None = None,
        seed: int | None = 0,
        scores: Sequence[int] | None = None,
    ) -> "Game":
        """Start a game just before a turn, from given cards. Cards are named as in `encoding.CARD_NAMES`.

        Args:
            rules: The rules.
            hands: A list of at least one card for each seat.
            top: The top card.
            color: The colour in force. It is needed only if `top` is wild.
            draw_pile: The cards to draw, in order. None shuffles the rest of the deck into a pile.
            discards: The cards under the top card.
            turn: The seat whose turn begins.
            direction: 1 for clockwise, or -1.
            link: Two linked seats, or None.
            seed: For the shuffle and all later chance events.
            scores: Each seat's points in a match, which partners share. None is all zeros.

        Raises:
            InputError: If the position is impossible, or has over 256 cards.
        """
        given = {
            "hands": hands,
            "top": top,
            "color": color,
            "draw_pile": draw_pile,
            "discards": discards,
            "turn": turn,
            "direction": direction,
            "link": link,
            "scores": scores,
        }
        rules = check_rules(rules)
        return cls.__new__(cls)._begin(rules, check_seed(seed), check_position(rules, given))

    def _begin(self, rules: Rules, seed: int, position: dict[str, Any] | None) -> Self:
        """Set up a new game, from a deal or else a checked position, and return it."""
        self._rules = rules
        self._position = position
        self._seed: int | None = seed
        self._actions = bytearray()  # Every move since the start.
        self._past: _Past | None = None  # The events that `_entries` has worked out so far.
        self._first: _Past | None = None  # Where a resampled game began.
        self._met = _NO_SLOTS  # The slots that `choose` has given this game, by the id of their agent.
        self._tables = tables_from(empty_table(rules))
        self._set_up(self._tables)
        self._asked = int(self._table.asked)
        return self

    def _set_up(self, tables: Tables) -> None:
        """Put this game's first position on an empty table."""
        assert self._seed is not None
        if self._position is None:
            kernels.deal(tables, signed(self._seed))
        else:
            arrange(tables, self._rules, self._position, self._seed)

    @property
    def _table(self) -> Table:
        return self._tables[0]  # type: ignore[no-any-return]

    @property
    def rules(self) -> Rules:
        """The rules of this game."""
        return self._rules

    @property
    def seed(self) -> int | None:
        """The seed that the game began from. A resampled game has none."""
        return self._seed

    @property
    def phase(self) -> str:
        """The kind of the current decision, as one of `encoding.PHASE_NAMES`."""
        return PHASE_NAMES[self._table.phase]

    @property
    def seat(self) -> int | None:
        """The seat of the player to move, or None when the game is over."""
        return None if self._asked == NOBODY else self._asked

    @property
    def winner(self) -> int | None:
        """The seat that has won by going out, or None. Its partners win with it.

        With `rounds`, it is the winner of the last round.
        """
        return seat_or_none(self._table.winner)

    @property
    def round_winners(self) -> list[int]:
        """With `rounds`, the seat that went out in each round so far. Otherwise it is empty."""
        played = self._table.rounds_won if self.rules.rounds else 0
        winners: list[int] = self._table.round_winners[:played].tolist()
        return winners

    @property
    def cut_off(self) -> bool:
        """Whether the game ended at `max_turns`."""
        return self._asked == NOBODY and is_cut_off(self._table)

    @property
    def moves(self) -> list[str]:
        """Every move since the deal or the resampling, by name, with forced and simultaneous ones."""
        return [game.move_of(action) for game, action in self._replay()]

    def legal_moves(self) -> list[str]:
        """The moves open to the player to move, such as "red-5", "color:blue" and "seat:3", in the order of actions."""
        return self._moves_of(self._asked)

    def _moves_of(self, seat: int) -> list[str]:
        """Return the legal moves of any seat that has yet to answer the current question."""
        table = self._table
        return [notation.move_of(table, seat, action) for action in self._legal(seat)]

    def play(self, move: str) -> None:
        """Make the current decision.

        Args:
            move: One of `legal_moves()`, in any letter case.

        Raises:
            IllegalMoveError: If the move is not legal. Nothing has changed.
        """
        try:
            action = self.action_of(move)
        except IllegalMoveError as error:
            raise self._refusal(self._asked, error) from None
        if not self._act(action):
            raise self._refusal(self._asked, action)

    def parse(self, text: str) -> str:
        """The legal move on a reply's last line, "Move: ...", or the one that is the whole reply. No move is made.

        Args:
            text: At most 200,000 characters. Case, Markdown, LaTeX, JSON and reasoning blocks make no difference.

        Raises:
            IllegalMoveError: For any other reply, with a message that a language model can act on.
        """
        if self._asked == NOBODY:
            raise self._refusal(NOBODY, 0)
        return parse_move(text, self.legal_moves())

    def action_of(self, move: str) -> int:
        """A move's action number, from 0 to 88, for the player to move.

        Args:
            move: A move's name, legal or not. Anything else raises `IllegalMoveError`.
        """
        return notation.action_of(self._table, self._counting_from(), move)

    def move_of(self, action: int) -> str:
        """The move that an action number stands for, for the player to move.

        Args:
            action: From 0 to 88. Any other, or one for a seat that the table lacks, raises `IllegalMoveError`.
        """
        return notation.move_of(self._table, self._counting_from(), notation.check_action(action))

    def observe(self, seat: int) -> Observation:
        """What a seat knows, as arrays.

        Args:
            seat: From 0 to `num_players - 1`. Any other raises `InputError`.

        Returns:
            A dict of `observation`, 500 `uint8` values, and `action_mask`, 89 `int8` values that are all 0 unless the
            seat is asked. Teams, signals and some house rules show only in `context`.
        """
        seat = self._check_seat(seat)
        return self._observe(seat, seat == self._asked)

    def context(self, seat: int) -> NDArray[np.uint8]:
        """What the observation has no room for: the deck, the options, and each player's team and last signal.

        Args:
            seat: From 0 to `num_players - 1`. Any other raises `InputError`.

        Returns:
            `encoding.CONTEXT_SIZE` values of type `uint8`.
        """
        context = np.empty(CONTEXT_SIZE, np.uint8)
        kernels.give_context(self._tables, self._check_seat(seat), context)
        return context

    def text(self, seat: int) -> str:
        """What a seat sees, with its legal moves, in 80 columns, for people and language models.

        Args:
            seat: From 0 to `num_players - 1`. Any other raises `InputError`.
        """
        return text_of(self._view(self._check_seat(seat)))

    def history(self, seat: int) -> list[Event]:
        """Everything that a seat has seen happen, oldest first.

        Args:
            seat: From 0 to `num_players - 1`. Any other raises `InputError`.
        """
        return seen_by(self._entries(), self._rules.num_players, self._check_seat(seat))

    def events(self, seat: int, length: int) -> NDArray[np.uint8]:
        """The end of a seat's history, as an array for a network. `encoding.decode_events` reads it.

        Args:
            seat: From 0 to `num_players - 1`.
            length: The number of rows, up to a million.

        Returns:
            `uint8` of shape `(length, encoding.EVENT_SIZE)`: rows of zeros if there are too few events, and then
            the events, newest last.

        Raises:
            InputError: If either is out of range.
        """
        seat = self._check_seat(seat)
        length = check_history("length", length)
        return as_bytes(rows_of(self._entries(), self._rules.num_players, seat, length))

    def position(self) -> dict[str, Any]:
        """The whole truth as plain JSON data, for analysis and debugging."""
        return position_of(self._table)

    def copy(self) -> "Game":
        """An independent game with the same future."""
        copy = Game.__new__(Game)
        copy._rules = self._rules
        copy._seed = self._seed
        copy._position = self._position
        copy._first = self._first
        copy._past = self._past
        copy._tables = copy_of(self._tables)
        copy._actions = self._actions[:]
        copy._asked = self._asked
        copy._met = _NO_SLOTS
        return copy

    def resample(self, seat: int, seed: int | None = None) -> "Game":
        """A random game that a seat cannot tell from this one. It keeps no trace of this one's secrets.

        Args:
            seat: Whose knowledge to keep, from 0 to `num_players - 1`.
            seed: From 0 to 2**64 - 1, or None for a new one.

        Raises:
            InputError: If either is out of range.
        """
        return self._resampled(self._check_seat(seat), signed(check_seed(seed)), NO_BELIEF)

    def _resampled(self, seat: int, seed: int, odds: DoubleRows) -> "Game":
        rows, seats, seeds = np.array([[0], [seat], [seed]], np.int64)
        world = resampled(self._tables, rows, seats, seeds, odds)
        return Game._world(self._rules, world, resampled_entries(self._entries(), seat, world))

    @staticmethod
    def _world(rules: Rules, tables: Tables, entries: Integers) -> "Game":
        """Return a game at a copy of this table, with no deal and no moves behind it, only these events."""
        past = _Past(bytes_of(tables), 0, entries)
        world = Game.__new__(Game)
        world._rules = rules
        world._seed = None
        world._position = None
        world._first = past
        world._past = past
        world._tables = tables_from(past.table)
        world._actions = bytearray()
        world._asked = int(tables["asked"][0])
        world._met = _NO_SLOTS
        return world

    def save(self, path: PathLike) -> None:
        """Write a game record: a small JSON file that `Game.load` replays exactly.

        Args:
            path: The file, which is replaced whole or not at all. If the game is not over, only you can read it.

        Raises:
            InputError: If the game was resampled, or has over a million moves.
            OSError: If the file cannot be written.
        """
        if self._seed is None:
            raise InputError("A resampled game has no deal to replay from. Pickle it instead.")
        offender = seat_or_none(self._table.offender)
        record = Record(self._rules, self._seed, self._position, self.moves, offender)
        write_record(path, record, self.position())

    @classmethod
    def load(cls, path: PathLike) -> "Game":
        """The game in a record, played to its last move.

        Args:
            path: A file that `Game.save` wrote.

        Raises:
            InputError: If it cannot be read, was edited, or is from a newer release.
        """
        return read_record(path, cls._from_record)

    @classmethod
    def _from_record(cls, record: Record) -> tuple["Game", dict[str, Any]]:
        """Replay a record, and return the game and its last position."""
        game = cls.__new__(cls)._begin(record.rules, record.seed, record.position)
        for number, move in enumerate(record.moves, 1):
            try:
                game.play(move)
            except IllegalMoveError as error:
                raise InputError(f"move {number} cannot be played. {error}") from None
        if record.offender is not None:
            game._forfeit(record.offender)
        return game, game.position()

    def _start(self) -> "Game":
        """Return a new game that stands where this one did before its first move."""
        if self._first is not None:
            return Game._world(self._rules, tables_from(self._first.table), self._first.entries)
        assert self._seed is not None
        return Game.__new__(Game)._begin(self._rules, self._seed, self._position)

    def _replay(self) -> Iterator[tuple["Game", int]]:
        """Yield the game before each of its moves, with that move's action. It is one object, moving on."""
        game = self._start()
        for action in self._actions:
            yield game, action
            game._act(action)

    def _act(self, action: int) -> bool:
        """Play an action of the action space if it is legal, and say whether it was."""
        asked = kernels.act(self._tables, action)
        if asked == kernels.ILLEGAL:
            return False
        self._asked = asked
        self._actions.append(action)
        return True

    def _follow(self, answers: ByteRows, column: int, moves: int, first: int, stop: int) -> None:
        """Make the moves that a batch made from this very position, and logged. Nothing here checks them."""
        actions = np.empty(moves, np.uint8)
        self._asked = kernels.follow(self._tables, answers, column, first, stop, actions)
        self._actions += actions.tobytes()

    def _forfeit(self, seat: int) -> None:
        kernels.give_up(self._tables, seat)
        self._asked = NOBODY

    def _legal(self, seat: int) -> list[int]:
        return [] if seat == NOBODY else notation.listed(*kernels.legal(self._tables, seat))

    def _refusal(self, seat: int, cause: InputError | int) -> IllegalMoveError:
        if self._asked == NOBODY:
            return IllegalMoveError("The game is over, so no move is legal. Start a new one.")
        return notation.refusal(self._table, seat, cause, self._legal(seat))

    def _observe(self, seat: int, asked: bool) -> Observation:
        observation = np.empty(OBSERVATION_SIZE, np.uint8)
        mask = np.empty(NUM_ACTIONS, np.int8)
        kernels.observe(self._tables, seat, asked, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def _view(self, seat: int) -> TableView:
        """Return what a seat sees. Its turn's moves show even before it is asked, since who is asked can be secret."""
        table = self._table
        has_the_turn = own_question(table, seat) == TURN
        legal = notation.listed(*legal_in_turn(table, seat)) if has_the_turn else self._legal(seat)
        moves = [notation.move_of(table, seat, action) for action in legal]
        return view_of(self._rules, table, seat, self._observe(seat, False)["observation"], moves)

    def _entries(self) -> Integers:
        """Return every event so far, with who saw it. The array is shared with copies, so it must not be written to.

        A game is played with its log off, for speed. The events come from playing it again, and are cached.
        """
        if self._past is None:
            table, entries = run_logged(empty_table(self._rules), self._set_up)
            self._past = _Past(table, 0, entries)
        if self._past.moves < len(self._actions):
            self._past = self._caught_up(self._past)
        offender = int(self._table.offender)
        if offender == NOBODY:
            return self._past.entries
        _, forfeit_entries = run_logged(self._past.table, _bound(kernels.give_up, offender))
        return np.append(self._past.entries, forfeit_entries)

    def _caught_up(self, past: _Past) -> _Past:
        """Return `past` with the events of the moves that were made after it."""
        table = past.table
        parts = [past.entries]
        for first in range(past.moves, len(self._actions), _MOVES_AT_ONCE):
            actions = np.frombuffer(self._actions[first : first + _MOVES_AT_ONCE], np.uint8)
            table, entries = run_logged(table, _bound(kernels.act_all, actions))
            parts.append(entries)
        return _Past(table, len(self._actions), np.concatenate(parts))

    def _secret_turn(self) -> tuple[int, int] | None:
        """Return this turn's round and number if it may have begun with a secret Speed Play, and otherwise None.

        Whatever shows the passing of time must always wait at such a turn.
        """
        may_be_secret, rounds, turns = kernels.secret_turn(self._tables)
        return (rounds, turns) if may_be_secret else None

    def _counting_from(self) -> int:
        """Return the seat from which an action that names another seat counts."""
        return int(self._table.turn) if self._asked == NOBODY else self._asked

    def _check_seat(self, seat: Any) -> int:
        return check_integer("seat", seat, 0, self._rules.num_players - 1)

    __copy__ = copy

    def __deepcopy__(self, memo: Any) -> "Game":
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in Game.__slots__}
        return state | {"_tables": pack_tables(self._tables), "_met": _NO_SLOTS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        unpacked = state | {"_tables": unpack_tables(state["_tables"])}
        for name, value in unpacked.items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        return f"<Game of {self._rules.edition} for {self._rules.num_players}: {self.phase}, seat {self.seat}>"

    def _repr_png_(self) -> bytes | None:
        """What Jupyter shows. Rendering is a layer above this one, so its function is found by name."""
        picture: bytes | None = pkgutil.resolve_name("uno_env._render.notebook:png_of")(self)
        return picture


def _bound(kernel: Callable[[Tables, Any], object], value: Any) -> Callable[[Tables], object]:
    """Return a function of the tables alone, which calls `kernel(tables, value)`."""
    return lambda tables: kernel(tables, value)
