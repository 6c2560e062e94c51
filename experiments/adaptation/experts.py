"""The networks with no memory that the adaptation suite's bounds and its baseline are made from.

A *generalist* is trained with a whole published population, and a *specialist* with one member. Each is trained when it
is first asked for, and is kept in runs/adaptation.
"""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import uno_agents
from uno_agents.networks import Features
from uno_env import Rules, encoding

FOLDER = Path("runs", "adaptation")
CHAMPION = "ppo-3"
DUEL = Rules("classic", num_players=2)
PAIRS = Rules("classic", num_players=4, teams=2, signals=True)
OPPONENTS = ("heuristic", "ppo-3")
CODES = ("rygb", "yrbg", "gbry", "bgyr")
PARTNERS = tuple(f"{CHAMPION},code={code}" for code in CODES)

TRAINING: dict[str, Any] = {
    "seed": 1,
    "optimizer": "soap",
    "precision": "bfloat16",
    "critic_sees_cards": True,
    "minibatch": 8192,
    "learning_rate": 0.003,
    "entropy": 0.01,
    "entropy_decay": 0.75,
    "turn_cost": 0.0005,
    "cut_off_cost": 1.0,
}
# ppo-2 hoards cards, which pays against scripted players. The generalist ends up better if it starts from the champion.
_DUEL_FROM_HOARDER = {"rules": DUEL, "start_from": "ppo-2"}
_DUEL_FROM_CHAMPION = {"rules": DUEL, "start_from": CHAMPION}
_PAIRS = {"rules": PAIRS, "start_from": CHAMPION, "opponents": {CHAMPION: 1}, "gae_lambda": 0.85}
EXPERTS: dict[str, dict[str, Any]] = {
    "duel-generalist": _DUEL_FROM_CHAMPION | {"opponents": dict.fromkeys(OPPONENTS, 1), "steps": 8_000_000},
    "heuristic": _DUEL_FROM_HOARDER | {"opponents": {"heuristic": 1}, "steps": 6_000_000},
    "counter": _DUEL_FROM_HOARDER | {"opponents": {"counter": 1}, "steps": 6_000_000},
    "ppo-2": _DUEL_FROM_CHAMPION | {"opponents": {"ppo-2": 1}, "steps": 4_000_000},
    "ppo-3": _DUEL_FROM_CHAMPION | {"opponents": {"ppo-3": 1}, "steps": 4_000_000},
    "pairs-generalist": _PAIRS | {"partners": dict.fromkeys(PARTNERS, 1), "steps": 3_000_000},
    # A code only renames the signals, so one specialist serves for all, once it is given its partner's code.
    "pairs-specialist": _PAIRS | {"partners": {CHAMPION: 1}, "steps": 3_000_000},
}


class IgnoringSignals(Features):
    """It never signals, and does not listen to its partner.

    With an unknown code that is better than what a network finds by training, which is to keep to the champion's code.
    """

    _PARTNERS_SIGNAL = encoding.CONTEXT_SECTIONS["signal"].start + 2
    _PASS = torch.arange(encoding.NUM_ACTIONS) == encoding.ACTION_NAMES.index("pass")

    def forward(self, seen: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        context = seen["context"].clone()
        context[:, self._PARTNERS_SIGNAL] = 0
        logits, values = super().forward(seen | {"context": context})
        is_signalling = seen["observation"][:, encoding.SECTIONS["question"]] == encoding.PHASE_NAMES.index("signal")
        return torch.where(is_signalling, 12.0 * self._PASS, logits), values


def network_of(name: str) -> Features:
    """Return an expert as a torch module, with its weights frozen."""
    kind = IgnoringSignals if name == "pairs-generalist" else Features
    network = kind((96, 96, 160), context=True)
    weights = FOLDER / f"{name}.pt"
    if not weights.exists():
        uno_agents.train(network, **TRAINING | EXPERTS[name])
        FOLDER.mkdir(parents=True, exist_ok=True)
        torch.save(network.state_dict(), weights)
    network.load_state_dict(torch.load(weights))
    return network.requires_grad_(False)


def agent_of(name: str, **settings: Any) -> uno_agents.Agent:
    """Return an expert as an agent that plays its likeliest move, in compiled code if it can."""
    network = network_of(name)
    if isinstance(network, IgnoringSignals):
        return uno_agents.TorchAgent(network, sample=False)
    network.export().save(FOLDER / f"{name}.npz")
    return uno_agents.load(FOLDER / f"{name}.npz", **settings)
