"""The settings of a training run, and their TOML file."""

import dataclasses
import itertools
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import tomli_w

from uno_agents._loading.names import names_an_object, split_settings
from uno_agents._players.network.memory import MAX_HISTORY
from uno_agents._players.network.model import check_widths
from uno_env import InputError, Rules
from uno_env._toolkit.batches import check_weights
from uno_env._toolkit.checks import (
    MAX_SEED,
    brief,
    check_choice,
    check_flag,
    check_integer,
    check_list,
    check_number,
    plain_name,
    unknown,
)
from uno_env._toolkit.files import PathLike, plain_keys, read_toml
from uno_env._toolkit.games import rules_from

Objects = dict[tuple[str, str], Any]
"""What the caller has given in place of a name, by the setting and that name."""
VERSION = 1
SELF, PAST, RESPONSES = OWN_OPPONENTS = "self", "past", "responses"
FEATURES, PLAIN = "features", "plain"
MAX_ROLLOUT = 2_000_000
# For the command with no settings file.
QUICK_START: dict[str, Any] = {
    "widths": (32, 16, 32),
    "num_envs": 4096,
    "rollout": 12,
    "minibatch": 4096,
    "learning_rate": 0.003,
}
_SHORT_GAME = 16  # Turns.
_FOR_SHORT_GAMES = {
    "num_envs": 1024,
    "rollout": 16,
    "gae_lambda": 0.95,
    "normalize_advantages": False,
    "entropy": 0.06,
    "entropy_decay": 0.98,
}
# Self-play circles a mixed equilibrium. A strong bonus draws it in, and averaging finds the middle.
_FOR_SHORT_DUELS = {"entropy": 0.2, "averaging": 0.1}
_FOR_NETWORKS: dict[str, dict[str, Any]] = {FEATURES: {}, PLAIN: {"history": 32}}
_FOR_OTHER_NETWORKS: dict[str, Any] = {"precision": "highest"}  # A lower one makes attention several times slower.
_RETIRED = ("belief", "policy_sees_cards")
_INTEGERS = {
    "seed": (0, MAX_SEED),
    "steps": (1, 10**12),
    "num_envs": (1, 100_000),
    "rollout": (2, 10_000),
    "minibatch": (2, MAX_ROLLOUT),
    "epochs": (1, 100),
    "snapshots": (1, 100),
    "snapshot_steps": (1, 10**12),
    "threads": (1, 256),
    "warm_up_steps": (0, 10**12),
    "history": (0, MAX_HISTORY),
    "response_steps": (0, 10**12),
}
_NUMBERS = {
    "minutes": (0, 1e6),
    "mixed": (0, 1),
    "learning_rate": (0, 1),
    "entropy": (0, 1),
    "gae_lambda": (0, 1),
    "clip": (0, 1),
    "discount": (0, 1),
    "entropy_decay": (0, 1),
    "kl_coef": (0, 100),
    "averaging": (0, 1),
    "hide_history": (0, 1),
    "turn_cost": (0, 1),
    "cut_off_cost": (0, 100),
}


def is_short(rules: Rules) -> bool:
    return rules.max_turns <= _SHORT_GAME


def is_label(name: str) -> bool:
    """In settings, a name such as `<Mine>` stands for an object that was given in Python."""
    return name.startswith("<") and name.endswith(">")


def named(setting: str, given: Any, objects: Objects) -> str:
    """What the settings call it. An object gets a label, under which it is added to `objects`."""
    if isinstance(given, str | os.PathLike):
        return str(os.fspath(given))
    name = getattr(given, "__name__", type(given).__name__)
    labels = (f"<{name} {number}>" if number > 1 else f"<{name}>" for number in itertools.count(1))
    objects[setting, label := next(label for label in labels if (setting, label) not in objects)] = given
    return label


@dataclasses.dataclass(frozen=True)
class Settings:
    """docs/training.md explains each."""

    seed: int = 0
    steps: int = 10_000_000
    minutes: float = 4.5
    tables: Sequence[Rules] = (Rules(),)
    opponents: Mapping[str, float] = dataclasses.field(default_factory=lambda: {"casual": 1.0, "heuristic": 1.0})
    mixed: float = 0.0
    snapshots: int = 8
    snapshot_steps: int = 5_000_000
    start_from: str = ""
    widths: tuple[int, int, int] = (64, 64, 128)
    critic_sees_cards: bool = False
    num_envs: int = 2048
    rollout: int = 24
    minibatch: int = 2048
    epochs: int = 1
    optimizer: str = "adam"
    learning_rate: float = 2e-3
    entropy: float = 0.005
    gae_lambda: float = 0.7
    clip: float = 0.2
    threads: int = 1
    precision: str = "medium"
    discount: float = 1.0
    warm_up_steps: int = 0
    loop: str = "auto"
    entropy_decay: float = 0.0
    turn_cost: float = 0.0
    cut_off: str = "auto"
    cut_off_cost: float = 0.0
    response_steps: int = 0
    history: int = 0
    network: str = FEATURES
    algorithm: str = "ppo"
    kl_coef: float = 0.1
    normalize_advantages: bool = True
    averaging: float = 0.0
    hide_history: float = 0.0

    def __post_init__(self) -> None:
        values = vars(self)
        values.update({name: check_integer(name, values[name], *span) for name, span in _INTEGERS.items()})
        values.update({name: check_number(name, values[name], *span) for name, span in _NUMBERS.items()})
        values.update(tables=_check_tables(self.tables), opponents=_check_opponents(self.opponents))
        values.update(widths=check_widths(self.widths), network=_check_part("network", self.network, (FEATURES, PLAIN)))
        values.update(algorithm=_check_part("algorithm", self.algorithm, ("ppo", "mmd")))
        values.update(precision=check_choice("precision", self.precision, ("highest", "high", "medium")))
        values.update(optimizer=check_choice("optimizer", self.optimizer, ("adam", "soap")))
        values.update(cut_off=check_choice("cut_off", self.cut_off, ("auto", "loss", "game")))
        values.update(loop=check_choice("loop", self.loop, ("auto", "sb3")))
        values.update({name: check_flag(name, values[name]) for name in ("critic_sees_cards", "normalize_advantages")})
        if self.loop == "sb3" and self.algorithm != "ppo":
            raise InputError("The SB3 loop has only PPO. Leave out loop, or algorithm.")
        if bool(self.response_steps) != bool(self.opponents.get(RESPONSES)):
            raise InputError("response_steps trains the opponents called responses. Give both, or neither.")
        if not isinstance(self.start_from, str):
            raise InputError(f"start_from must be 'ppo' or a model's path, not {brief(self.start_from)}.")
        if self.num_envs * self.rollout > MAX_ROLLOUT:
            raise InputError(f"num_envs times rollout must be at most {MAX_ROLLOUT:,}. Lower one.")
        if self.num_envs * self.rollout % self.minibatch == 1:
            raise InputError("These sizes leave a minibatch of one. Make minibatch divide num_envs times rollout.")
        if self.num_envs < len(self.tables):
            raise InputError(f"num_envs must be at least {len(self.tables)}, one for each entry of tables.")

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Settings":
        """What is left out gets a default that suits the network and the game."""
        names = [field.name for field in dataclasses.fields(cls)]
        for name in data.keys() - {"version", *names}:
            raise unknown("setting", name, names)
        if check_integer("version", data.get("version", VERSION), 1, 1000) != VERSION:
            raise InputError(f"version is {brief(data['version'])}, and this release reads {VERSION}. Upgrade uno-env.")
        given: dict[str, Any] = {name: value for name, value in data.items() if name != "version"}
        network = split_settings(_check_part("network", given.get("network", FEATURES), (FEATURES, PLAIN)))[0]
        if network != FEATURES and all(map(is_short, tables := _check_tables(given.get("tables", cls.tables)))):
            given = _FOR_SHORT_GAMES | (_FOR_SHORT_DUELS if all(own.num_teams == 2 for own in tables) else {}) | given
        settings = cls(**_FOR_NETWORKS.get(network, _FOR_OTHER_NETWORKS) | given)
        # A run that wrote its settings without `cut_off` counted every cut-off as a loss.
        was_loss = "version" in data and "cut_off" not in data and not all(settings.cut_offs_lost())
        return dataclasses.replace(settings, cut_off="loss") if was_loss else settings

    @classmethod
    def from_stored(cls, data: Mapping[str, Any]) -> "Settings":
        for name in filter(data.get, _RETIRED):
            print(f"The setting {name} no longer exists, so training goes on without it.", file=sys.stderr)
        return cls.from_data({name: value for name, value in data.items() if name not in _RETIRED})

    @classmethod
    def from_file(cls, path: PathLike, **overrides: Any) -> "Settings":
        data = read_toml(path, "settings file", 1_000_000)
        try:
            return cls.from_stored(data | overrides)
        except InputError as error:
            raise InputError(f"In the settings file {path}: {error}") from None

    def cut_offs_lost(self) -> list[bool]:
        """For each setup, whether a cut-off is a loss. The default limit is only a guard, so stalling must not pay."""
        usual = Rules().max_turns
        return [own.max_turns == usual if self.cut_off == "auto" else self.cut_off == "loss" for own in self.tables]

    def objective(self) -> str:
        lost = self.cut_offs_lost()
        pays = "is a loss" if all(lost) else "pays 0" + ", but is a loss at the default turn limit" * any(lost)
        costs = [f"{name} {vars(self)[name]:g}" for name in ("turn_cost", "cut_off_cost") if vars(self)[name]]
        return f"The objective is the win reward{''.join(f', less {own}' for own in costs)}. A cut-off {pays}."

    def data(self) -> dict[str, Any]:
        tables = [
            {name: value for name, value in rules.options().items() if value is not None} for rules in self.tables
        ]
        return {"version": VERSION, **vars(self), "widths": list(self.widths), "tables": tables}

    def toml(self) -> str:
        return tomli_w.dumps(self.data())


def _check_tables(tables: Any) -> tuple[Rules, ...]:
    given = check_list("tables", tables, 1000)
    if not given or not all(isinstance(table, Rules | dict) for table in given):
        raise InputError(f"tables must be a list of rules, such as [{{ num_players = 8 }}], not {brief(tables)}.")
    return tuple(table if isinstance(table, Rules) else rules_from(plain_keys(table.items())) for table in given)


def _check_part(what: str, name: Any, built_in: Sequence[str]) -> str:
    if isinstance(name, str) and (is_label(name) or names_an_object(split_settings(name)[0])):
        return name.strip()
    source = split_settings(name)[0] if isinstance(name, str) and what == "network" else name
    try:
        return check_choice(what, source, built_in) + name.strip().removeprefix(source.strip())  # type: ignore[no-any-return]
    except InputError as error:
        raise InputError(f"{error} Your own works too, as module:name.") from None


def _check_opponents(opponents: Any) -> dict[str, float]:
    for name in (weights := check_weights(opponents)):
        if not isinstance(name, str):
            raise InputError(f"An opponent in a settings file is given by its name or path, not as {brief(name)}.")
    return {plain_name(name) if plain_name(name) in OWN_OPPONENTS else name: weights[name] for name in weights}
