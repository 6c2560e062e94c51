"""The settings of a training run, and their TOML file."""

import dataclasses
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import tomli_w

from uno_agents._loading.names import names_an_object, split_settings
from uno_agents._policies.network.memory import MAX_TALLIED_EVENTS
from uno_agents._policies.network.model import check_widths
from uno_env import InputError, Rules
from uno_env._checks import (
    brief,
    check_choice,
    check_flag,
    check_integer,
    check_known,
    check_list,
    check_number,
    check_seed,
    plain_name,
)
from uno_env._encoding.rewards import REWARD_NAMES, loss_of
from uno_env._files import PathLike, plain_keys, read_toml
from uno_env._game.rules import check_rules, rules_from
from uno_env._seats.weighted import check_weights

Objects = dict[tuple[str, str], Any]
"""What the caller has given in place of a name, by the setting and that name."""
VERSION = 1
SELF = "self"
PAST = "past"
RESPONSES = "responses"
LEAGUE_NAMES = (SELF, PAST, RESPONSES)
"""The opponents that come from the run itself."""
FEATURES = "features"
PLAIN = "plain"
BFLOAT16 = "bfloat16"
POINTS = "points"
LOOPS = {"auto": "uno_agents._training.loop:Loop", "sb3": "uno_agents._training.sb3_loop:Sb3Loop"}
"""The class of each training loop. Only the one that a run uses is imported, as that can take seconds."""
MAX_ROLLOUT = 2_000_000
# For the command with no settings file.
QUICK_START: dict[str, Any] = {
    "widths": (32, 16, 32),
    "num_envs": 4096,
    "rollout": 12,
    "minibatch": 4096,
    "learning_rate": 0.003,
    "play_ahead": True,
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
    "steps": (1, 10**12),
    "num_envs": (1, 100_000),
    "rollout": (2, 10_000),
    "minibatch": (2, MAX_ROLLOUT),
    "epochs": (1, 100),
    "snapshots": (1, 100),
    "snapshot_steps": (1, 10**12),
    "threads": (1, 256),
    "warm_up_steps": (0, 10**12),
    "history": (0, MAX_TALLIED_EVENTS),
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
    "value_coef": (0, 100),
    "max_grad_norm": (1e-6, 1e9),
    "averaging": (0, 1),
    "hide_history": (0, 1),
    "turn_cost": (0, 1),
    "cut_off_cost": (0, 100),
}
_CHOICES = {
    "precision": ("highest", "high", "medium", BFLOAT16),
    "optimizer": ("adam", "soap"),
    "cut_off": ("auto", "loss", "game"),
    "loop": tuple(LOOPS),
}
_FLAGS = ("critic_sees_cards", "normalize_advantages", "play_ahead")


def is_short(rules: Rules) -> bool:
    return rules.max_turns <= _SHORT_GAME


def is_label(name: str) -> bool:
    """In settings, a name such as `<Mine>` stands for an object that was given in Python."""
    return name.startswith("<") and name.endswith(">")


def name_in_settings(setting: str, given: Any, objects: Objects) -> str:
    """Return a name or a path as text. An object gets a new label, under which it is added to `objects`."""
    if isinstance(given, str | os.PathLike):
        return str(os.fspath(given))
    name = getattr(given, "__name__", type(given).__name__)
    label = f"<{name}>"
    number = 1
    while (setting, label) in objects:
        number += 1
        label = f"<{name} {number}>"
    objects[setting, label] = given
    return label


@dataclasses.dataclass(frozen=True)
class Settings:
    """The settings of a run. docs/settings.md has their limits, and the defaults that depend on the network.

    Attributes:
        seed: For the weights, the deals and the sampling. A run that starts with None draws one.
        steps: The learner's decisions in the whole run. The learning rate falls to zero over them.
        minutes: A limit on the time spent training in one call, or 0 for none.
        tables: The setups: the rules that the `num_envs` tables take in turn.
        opponents: Weights by name. `self` is the learner, `past` its snapshots, and `responses` best responses to it.
        partners: With teams, weights by name for who has the other seats of the learner's team. Empty is `self`.
        mixed: The share of games in which each seat draws its own opponent.
        snapshots: How many past selves are kept, and how many responses.
        snapshot_steps: The decisions between two snapshots.
        response_steps: The decisions for which each response is trained.
        network: "features", "plain", "module:Class", or the label of an object.
        algorithm: "ppo", "mmd", "module:function", or the label of a loss.
        reward: "win", "points", "dense", "module:function", or the label of a function of the transitions.
        start_from: A model whose weights `features` starts with.
        widths: Of the summary, the action head and the critic of `features`.
        history: The rows of events that our networks read.
        hide_history: The share of games in which the events are all zeros.
        critic_sees_cards: Whether the critic is told of the hidden cards.
        cut_off: What a game that reaches `max_turns` pays: "game" is 0, "loss" a loss, and "auto" see `cut_offs_lost`.
        cut_off_cost: A further penalty for such a game, as a multiple of the penalty for losing.
        turn_cost: The same for each time that every seat has had a turn.
        num_envs: The number of tables, in all processes together.
        rollout: The decisions at each table for one update.
        minibatch: The decisions for one gradient step.
        epochs: The passes over each rollout.
        play_ahead: Whether the next rollout is played, on another core, while the last is learned from.
        loop: A key of `LOOPS`.
        optimizer: "adam" or "soap".
        learning_rate: At the start.
        entropy: The weight of the entropy bonus at the start.
        entropy_decay: The share of that weight that is gone by the end.
        discount: For each of a seat's decisions.
        gae_lambda: Of the generalised advantage estimate.
        normalize_advantages: Whether each minibatch's advantages get a mean of 0 and a deviation of 1.
        clip: How far PPO's ratio may move from 1.
        value_coef: The weight of the critic's loss.
        max_grad_norm: A longer gradient is scaled down to this length.
        kl_coef: For "mmd", the weight of the divergence from the policy that played.
        warm_up_steps: The first decisions, during which only the critic learns.
        averaging: The agent gets a moving average of the weights over about this share of the steps so far. 0 is none.
        threads: For torch.
        precision: Torch's, for matrix products, or "bfloat16" to run the network under `torch.autocast`.
    """

    seed: int | None = None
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
    reward: str = "win"
    value_coef: float = 0.5
    max_grad_norm: float = 0.5
    play_ahead: bool = False
    partners: Mapping[str, float] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        values = vars(self)  # Writing here gets round the frozen fields, to store each in its checked form.
        if self.seed is not None:
            values["seed"] = check_seed(self.seed)
        for name, (least, most) in _INTEGERS.items():
            values[name] = check_integer(name, values[name], least, most)
        for name, (lowest, highest) in _NUMBERS.items():
            values[name] = check_number(name, values[name], lowest, highest)
        for name, choices in _CHOICES.items():
            values[name] = check_choice(name, values[name], choices)
        for name in _FLAGS:
            values[name] = check_flag(name, values[name])
        values["tables"] = _check_tables(self.tables)
        values["opponents"] = _check_agents("opponents", self.opponents)
        values["partners"] = _check_partners(self.partners, self.tables)
        values["widths"] = check_widths(self.widths)
        values["network"] = _check_network(self.network)
        values["algorithm"] = _check_function("algorithm", self.algorithm, ("ppo", "mmd"))
        values["reward"] = _check_function("reward", self.reward, REWARD_NAMES)

        if bool(self.response_steps) != bool(self.opponents.get(RESPONSES)):
            raise InputError("response_steps trains the opponents called responses. Give both, or neither.")
        if not isinstance(self.start_from, str):
            raise InputError(f"start_from must be 'ppo' or a model's path, not {brief(self.start_from)}.")
        if self.num_envs * self.rollout > MAX_ROLLOUT:
            raise InputError(f"num_envs times rollout must be at most {MAX_ROLLOUT:,}. Lower one.")
        if self.num_envs < len(self.tables):
            raise InputError(f"num_envs must be at least {len(self.tables)}, one for each entry of tables.")

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Settings":
        """Read settings by name. What is left out gets a default that suits the network and the game."""
        given = dict(data)
        version = check_integer("version", given.pop("version", VERSION), 1, 1000)
        if version != VERSION:
            raise InputError(f"version is {version}, and this release reads {VERSION}. Upgrade uno-env.")
        check_known("setting", given, [field.name for field in dataclasses.fields(cls)])
        settings = cls(**_defaults_for(given) | given)
        # A run that wrote its settings without `cut_off` counted every cut-off as a loss.
        if "version" in data and "cut_off" not in data and not all(settings.cut_offs_lost()):
            return dataclasses.replace(settings, cut_off="loss")
        return settings

    @classmethod
    def from_stored(cls, data: Mapping[str, Any]) -> "Settings":
        """As `from_data`, for settings that an earlier release may have written."""
        current = dict(data)
        for name in _RETIRED:
            if current.pop(name, None):
                print(f"The setting {name} no longer exists, so training goes on without it.", file=sys.stderr)
        return cls.from_data(current)

    @classmethod
    def from_file(cls, path: PathLike, overrides: "Overrides | None" = None) -> "Settings":
        data = read_toml(path, "settings file", 1_000_000)
        try:
            return cls.from_stored(data if overrides is None else overrides.applied_to(data))
        except InputError as error:
            raise InputError(f"In the settings file {path}: {error}") from None

    def cut_offs_lost(self) -> list[bool]:
        """For each setup, whether a cut-off is a loss.

        Rules that set their own `max_turns` are taken to mean it, as the small games do, and a cut-off pays 0. The
        default is only a guard against endless games, so there stalling must not pay better than losing.
        """
        if self.cut_off == "auto":
            default_limit = Rules().max_turns
            return [rules.max_turns == default_limit for rules in self.tables]
        return [self.cut_off == "loss" for _ in self.tables]

    @property
    def scheme(self) -> str:
        """The reward that the tables pay. A function of the transitions starts from the win reward."""
        return self.reward if self.reward in REWARD_NAMES else "win"

    def losses(self, teams: Any) -> Any:
        """The reward of a loser at tables with these numbers of teams. Points count in hundreds, and a loss as one."""
        return np.full(np.shape(teams), -1.0) if self.reward == POINTS else loss_of(teams)

    def objective(self) -> str:
        """What the run maximises, in words."""
        reward = f"the {self.reward} reward" if self.reward in REWARD_NAMES else f"{self.reward} of the win reward"
        for name in ("turn_cost", "cut_off_cost"):
            if cost := getattr(self, name):
                reward += f", less {name} {cost:g}"
        lost = self.cut_offs_lost()
        if all(lost):
            cut_off = "counts as lost"
        elif any(lost):
            cut_off = "pays 0, but counts as lost if that limit is the default"
        else:
            cut_off = "pays 0"
        return f"The objective is {reward}. A game that reaches the turn limit {cut_off}."

    def data(self) -> dict[str, Any]:
        """The settings as plain data, which `from_data` reads."""
        tables = [_without_nones(rules.options()) for rules in self.tables]
        return _without_nones({"version": VERSION, **vars(self), "widths": list(self.widths), "tables": tables})

    def toml(self) -> str:
        return tomli_w.dumps(self.data())


class Overrides(NamedTuple):
    """What a command's flags change.

    Attributes:
        settings: Settings that replace those of a file.
        options: Options of the rules, such as `num_players`, that replace those of each setup and leave the rest.
    """

    settings: Mapping[str, Any] = {}
    options: Mapping[str, Any] = {}

    def applied_to(self, data: Mapping[str, Any]) -> dict[str, Any]:
        changed = {**data, **self.settings}
        if self.options:
            changed["tables"] = _check_tables(changed.get("tables", [{}]), self.options)
        return changed


def _without_nones(values: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no None."""
    return {name: value for name, value in values.items() if value is not None}


def _defaults_for(given: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that depend on the network and the game."""
    network, _ = split_settings(_check_network(given.get("network", FEATURES)))
    defaults = dict(_FOR_NETWORKS.get(network, _FOR_OTHER_NETWORKS))
    tables = _check_tables(given.get("tables", Settings.tables))
    if network != FEATURES and all(is_short(rules) for rules in tables):
        defaults |= _FOR_SHORT_GAMES
        if all(rules.num_teams == 2 for rules in tables):
            defaults |= _FOR_SHORT_DUELS
    return defaults


def _check_tables(tables: Any, options: Mapping[str, Any] = {}) -> tuple[Rules, ...]:
    """Return the setups as `Rules`, with these options in place of their own."""
    given = check_list("tables", tables, 1000)
    if not given or not all(isinstance(table, Rules | dict) for table in given):
        raise InputError(f"tables must be a list of rules, such as [{{ num_players = 8 }}], not {brief(tables)}.")
    checked = []
    for table in given:
        if isinstance(table, Rules):
            checked.append(check_rules(table, dict(options)))
        else:
            checked.append(rules_from(plain_keys(table.items()) | dict(options)))
    return tuple(checked)


def _is_users_code(name: str) -> bool:
    source, _ = split_settings(name)
    return is_label(name) or names_an_object(source)


def _check_built_in(setting: str, name: Any, choices: Sequence[str]) -> str:
    try:
        return check_choice(setting, name, choices)
    except InputError as error:
        raise InputError(f"{error} Your own works too, as module:name.") from None


def _check_network(name: Any) -> str:
    """A built-in network's name is spelt the usual way. Any arguments after it are kept as they are."""
    if not isinstance(name, str):
        return _check_built_in("network", name, (FEATURES, PLAIN))
    if _is_users_code(name):
        return name.strip()
    source, _ = split_settings(name)
    arguments = name.strip().removeprefix(source)
    return _check_built_in("network", source, (FEATURES, PLAIN)) + arguments


def _check_function(setting: str, name: Any, built_in: Sequence[str]) -> str:
    if isinstance(name, str) and _is_users_code(name):
        return name.strip()
    return _check_built_in(setting, name, built_in)


def _check_agents(setting: str, weights: Any) -> dict[str, float]:
    checked = {}
    for name, weight in check_weights(weights, setting).items():
        if not isinstance(name, str):
            raise InputError(f"In a settings file, {setting} are given by their names or paths, not as {brief(name)}.")
        checked[plain_name(name) if plain_name(name) in LEAGUE_NAMES else name] = weight
    return checked


def _check_partners(partners: Any, tables: Sequence[Rules]) -> dict[str, float]:
    if isinstance(partners, Mapping) and not partners:
        return {}
    checked = _check_agents("partners", partners)
    if PAST in checked or RESPONSES in checked:
        raise InputError(f"{PAST} and {RESPONSES} are only opponents. A partner is {SELF}, or an agent.")
    if not any(rules.teams for rules in tables):
        raise InputError("partners needs rules with teams. Set teams=2 in them, or leave out partners.")
    return checked
