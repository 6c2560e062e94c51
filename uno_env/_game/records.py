"""Game records: the rules, the seed, any starting position and the moves, as versioned JSON."""

import hashlib
import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from uno_env._checks import MAX_SEED, InputError, brief, check_integer, check_known, check_list, plain_name
from uno_env._files import PathLike, read_json, write_text
from uno_env._game.headers import check_header, header_of
from uno_env._game.notation import plain_move
from uno_env._game.position import check_position
from uno_env._game.rules import Rules, rules_from

FORMAT = "uno-env-record"
VERSION = 1
MAX_MOVES = 1_000_000
MAX_BYTES = 32_000_000
_FIELDS = ("format", "version", "env_version", "rules", "seed", "position", "moves", "offender", "check")
_POSITION_FIELDS = ("hands", "top", "color", "draw_pile", "discards", "turn", "direction", "link", "scores")
# What the check covers of the final position. Fixed, so that `position()` can grow.
_OUTCOME_FIELDS = ("phase", "seat", "hands", "top", "color", "draw_pile", "scores", "winner")

Replayed = TypeVar("Replayed")


class Record(NamedTuple):
    rules: Rules
    seed: int
    position: dict[str, Any] | None
    moves: list[str]
    offender: int | None


def _content(record: Record, options: Iterable[str]) -> dict[str, Any]:
    """With only the options that the file names, so that its check holds in a release that has more."""
    rules = {name: value for name, value in record.rules.options().items() if name in options}
    # The seed is text because JavaScript and spreadsheets round integers beyond 2**53.
    return record._asdict() | {"rules": rules, "seed": str(record.seed)}


def _check_of(content: dict[str, Any], final: dict[str, Any]) -> str:
    """Shows an edit, and a replay that ends anywhere else than the game did. It is not a signature."""
    outcome = [final[name] for name in _OUTCOME_FIELDS]
    return hashlib.sha256(json.dumps([content, outcome], sort_keys=True).encode()).hexdigest()[:16]


def write_record(path: PathLike, record: Record, final: dict[str, Any]) -> None:
    if len(record.moves) > MAX_MOVES:
        raise InputError(f"The game has {len(record.moves):,} moves, and a record holds {MAX_MOVES:,}.")
    content = _content(record, record.rules.options())
    fields = header_of(FORMAT, VERSION) | content
    fields["check"] = _check_of(content, final)
    lines = ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in fields.items())
    write_text(path, f"{{\n{lines}\n}}\n", private=final["seat"] is not None)


def _check_fields(what: str, data: Any, fields: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise InputError(f"{what} must be a JSON object, not {brief(data)}.")
    check_known(f"field of {what}", data, fields)
    for name in fields:
        if name not in data:
            raise InputError(f"{what} has no {name!r}.")
    return data


def _parse(data: dict[str, Any]) -> Record:
    if not isinstance(data["rules"], dict):
        raise InputError(f"rules must be a JSON object, not {brief(data['rules'])}.")
    rules, seed, position, offender = (rules_from(data["rules"]), data["seed"], data["position"], data["offender"])
    if isinstance(seed, str) and seed.strip().isdecimal() and len(seed) < 100:
        seed = int(seed)
    if position is not None:
        position = check_position(rules, _check_fields("position", position, _POSITION_FIELDS))
    return Record(
        rules,
        check_integer("seed", seed, 0, MAX_SEED),
        position,
        [plain_move(move) for move in check_list("moves", data["moves"], MAX_MOVES)],
        None if offender is None else check_integer("offender", offender, 0, rules.num_players - 1),
    )


def is_record(path: PathLike) -> bool:
    data = read_json(path, "record", MAX_BYTES)
    return isinstance(data, dict) and plain_name(str(data.get("format"))) == FORMAT


def read_record(path: PathLike, replay: Callable[[Record], tuple[Replayed, dict[str, Any]]]) -> Replayed:
    """`replay` plays the record, and returns the result with its final position."""
    data = read_json(path, "record", MAX_BYTES)
    try:
        check_header(data, FORMAT, VERSION)
        record = _parse(_check_fields("the record", data, _FIELDS))
        result, final = replay(record)
        if plain_name(str(data["check"])) != _check_of(_content(record, data["rules"]), final):
            raise InputError("it was edited or damaged: its check does not match its game. Use the original.")
    except InputError as error:
        raise InputError(f"Cannot load the record {path}: {error}") from None
    return result
