"""Train the adaptation suite's recurrent baseline, and enter it in that suite.

python experiments/adaptation/baseline.py

In each setup, a network's state adds up evidence about whom it has met, and is trained through time to name them. It
plays as the generalist while it is unsure, and more and more as the right specialist as the evidence grows.
"""

import itertools
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from experts import CHAMPION, CODES, DUEL, FOLDER, OPPONENTS, PAIRS, PARTNERS, network_of
from torch import Tensor, nn

import uno_agents
from uno_agents.networks import Minibatch
from uno_env import encoding
from uno_env.encoding import CONTEXT_SECTIONS, SECTIONS

Tensors = dict[str, Tensor]
RESULTS = Path(__file__).resolve().parents[1] / "results" / "adaptation"
ROUNDS = 10
SEED = 20265
TRAINING: dict[str, Any] = {"seed": 1, "num_envs": 512, "rollout": 16, "minibatch": 4096, "learning_rate": 0.005}
COLORS = ("red", "yellow", "green", "blue")


def blended(generalist: Tensor, specialist: Tensor, scores: Tensor) -> Tensor:
    """Mix two experts' logits, by how far the likeliest of some scored guesses is above an even chance."""
    even = 1 / scores.shape[1]
    confidence = (scores.detach().softmax(1).amax(1, keepdim=True) - even) / (1 - even)
    return generalist.lerp(specialist, confidence)


def without_events(seen: Tensors) -> Tensors:
    return {name: seen[name] for name in ("observation", "action_mask", "context")}


class Duellist(nn.Module):
    """Its state is the log odds that it faces the second of the two opponents, and not the first."""

    state_size = 1
    history = 8

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.generalist = network_of("duel-generalist")
        self.specialists = nn.ModuleList(network_of(name) for name in OPPONENTS)
        # What an opponent does with a face says much about it, and the colour nothing.
        faces = [re.sub("|".join(COLORS), "", name) for name in encoding.ACTION_NAMES]
        self.register_buffer("face_of_action", torch.tensor([0] + [1 + faces.index(face) for face in faces]))
        self.kinds = nn.Embedding(3 * (len(encoding.EVENT_NAMES) + 1), 8)
        self.faces = nn.Embedding(encoding.NUM_ACTIONS + 1, 8)
        inputs = self.history * 8 + 6
        self.evidence = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )

    def _new_evidence(self, seen: Tensors) -> Tensor:
        kind, seat, _, action = seen["events"][..., :4].long().unbind(2)
        events = self.kinds(3 * kind + seat.clamp(max=2)) + self.faces(self.face_of_action[action])
        observation = seen["observation"].float()
        sizes = observation[:, SECTIONS["hand_size"]][:, :2]
        may_hold = torch.stack([observation[:, SECTIONS[f"may_hold_{color}"]][:, 1] for color in COLORS], 1)
        facts = torch.cat([sizes, may_hold.sort(1).values], 1).log1p()
        return self.evidence(torch.cat([events.flatten(1), facts], 1)) / 10

    def forward(self, seen: Tensors) -> Tensors:
        log_odds = seen["state"] + self._new_evidence(seen)
        scores = nn.functional.pad(log_odds, (1, 0))
        table = without_events(seen)
        logits, values = self.generalist(table)
        first, second = (specialist(table)[0] for specialist in self.specialists)
        logits = blended(logits, torch.where(log_odds > 0, second, first), scores)
        return {"logits": logits, "values": values, "state": log_odds, "scores": scores}

    @staticmethod
    def loss(batch: Minibatch) -> Tensors:
        return naming_loss(batch.outputs["scores"], batch.opponent)


class Partner(nn.Module):
    """Its state has the evidence that each signal stands for each colour, and then its partner's signal before last.

    It treats all colours alike, so it can find any of the 24 codes, and not only those that it was trained with.
    """

    state_size = 4 * 4 + 4
    _PARTNER = 2  # Its place.
    _CODES = tuple(itertools.permutations(range(4)))  # Each has the signal for each colour.
    _FIRST_COLOR = encoding.ACTION_NAMES.index("color:red")

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.generalist = network_of("pairs-generalist")
        self.specialist = network_of("pairs-specialist")
        self.register_buffer("codes", torch.tensor(self._CODES))
        self.evidence = nn.Sequential(
            nn.Linear(9, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2)
        )

    def _color_facts(self, observation: Tensor, is_signalling: Tensor) -> Tensor:
        """By row and colour: what the partner has shown of that colour."""
        colors = torch.arange(1, 5)

        def of_partner(name: str) -> Tensor:
            return observation[:, SECTIONS[name]][:, self._PARTNER, None].float()

        size = of_partner("hand_size")
        may_hold = torch.cat([of_partner(f"may_hold_{color}") for color in COLORS], 1)
        facts = [
            of_partner("last_color") == colors,
            of_partner("drew_on") == colors,
            observation[:, SECTIONS["color"]] == colors,
            may_hold / size.clamp(min=1),
            may_hold == 0,
            may_hold.amin(1, keepdim=True) == 0,
            size.log1p(),
            size == 1,
            is_signalling,
        ]
        return torch.stack([fact.float().expand(-1, 4) for fact in facts], 2)

    def _specialist_logits(self, seen: Tensors, code: Tensor, is_signalling: Tensor) -> Tensor:
        """Translate the team's signals for the specialist, and its own back into the code."""
        context = seen["context"].clone()
        signals = context[:, CONTEXT_SECTIONS["signal"]]
        meanings = nn.functional.pad(1 + code.argsort(1), (1, 0))
        signals[:, [0, self._PARTNER]] = meanings.gather(1, signals[:, [0, self._PARTNER]].long()).byte()
        logits, _ = self.specialist(without_events(seen) | {"context": context})
        colors = slice(self._FIRST_COLOR, self._FIRST_COLOR + 4)
        logits[:, colors] = torch.where(is_signalling, logits[:, colors].gather(1, code.argsort(1)), logits[:, colors])
        return logits

    def forward(self, seen: Tensors) -> Tensors:
        observation = seen["observation"]
        is_signalling = observation[:, SECTIONS["question"]] == encoding.PHASE_NAMES.index("signal")
        signal = (seen["context"][:, CONTEXT_SECTIONS["signal"]][:, self._PARTNER, None] == torch.arange(1, 5)).float()
        evidence, earlier_signal = seen["state"].split([16, 4], 1)

        votes = self.evidence(self._color_facts(observation, is_signalling)) / 4  # By colour, for each of two signals.
        evidence = evidence.view(-1, 4, 4) + votes @ torch.stack([signal, earlier_signal], 1)  # By colour and signal.
        evidence = evidence - evidence.mean(1, keepdim=True)
        scores = evidence[:, torch.arange(4), self.codes].sum(2)

        logits, values = self.generalist(without_events(seen))
        specialist = self._specialist_logits(seen, self.codes[scores.argmax(1)], is_signalling)
        state = torch.cat([evidence.flatten(1), torch.where(is_signalling, signal, earlier_signal)], 1)
        return {"logits": blended(logits, specialist, scores), "values": values, "state": state, "scores": scores}

    @classmethod
    def loss(cls, batch: Minibatch) -> Tensors:
        published = [cls._CODES.index(tuple("rygb".index(letter) for letter in code)) for code in CODES]
        return naming_loss(batch.outputs["scores"], torch.tensor(published)[batch.partner])


def naming_loss(scores: Tensor, truth: Tensor) -> Tensors:
    return {"loss": nn.functional.cross_entropy(scores, truth), "accuracy": (scores.argmax(1) == truth).float().mean()}


def trained(network: Duellist | Partner, **settings: Any) -> uno_agents.TorchAgent:
    """Train a network, unless an earlier run has, and return its agent."""
    weights = FOLDER / f"{type(network).__name__.lower()}.pt"
    if not weights.exists():
        uno_agents.train(network, algorithm=network.loss, log=print_now_and_then, **TRAINING, **settings)
        torch.save(network.state_dict(), weights)
    network.load_state_dict(torch.load(weights))
    return uno_agents.TorchAgent(network, sample=False)


def print_now_and_then(figures: dict[str, float]) -> None:
    if figures["steps"] % (20 * TRAINING["num_envs"] * TRAINING["rollout"]) == 0:
        print(f"After {figures['steps']:,} decisions it names the right one in {figures['accuracy']:.0%}.", flush=True)


def duellist() -> uno_agents.TorchAgent:
    torch.manual_seed(0)
    return trained(
        Duellist(), rules=DUEL.replace(rounds=ROUNDS), opponents=dict.fromkeys(OPPONENTS, 1), steps=2_000_000
    )


def partner() -> uno_agents.TorchAgent:
    torch.manual_seed(0)
    company = {"opponents": {CHAMPION: 1}, "partners": dict.fromkeys(PARTNERS, 1)}
    return trained(Partner(), rules=PAIRS.replace(rounds=ROUNDS), steps=1_000_000, **company)


class Baseline:
    """One entrant for both setups."""

    def __init__(self) -> None:
        self.by_players = {DUEL.num_players: duellist(), PAIRS.num_players: partner()}

    def decide(self, views: uno_agents.Views) -> np.ndarray:
        players = views.observation[0, SECTIONS["num_players"].start]  # A tournament asks about one setup at a time.
        return self.by_players[players].decide(views)


if __name__ == "__main__":
    entrants = {"recurrent baseline": Baseline(), "ppo": "ppo"}
    uno_agents.tournament(entrants, "adaptation", seed=SEED, out=RESULTS)
    print(f"The report is {RESULTS / 'report.html'}.")
