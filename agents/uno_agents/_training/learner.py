"""A network as it is trained: perhaps with a critic that is told of the hidden cards."""

import torch
from torch import Tensor, nn

from uno_agents._players.network.module import Features
from uno_agents._players.policy import check_outputs, example, not_finite
from uno_agents._players.torch_agent import called, history_of
from uno_agents._training.distribution import MaskedCategorical
from uno_agents._training.privileged_features import PRIVILEGED_INPUTS
from uno_env.encoding import OBSERVATION_SIZE

PRIVILEGED = "privileged"
_NEWTON_STEPS = 4
_PRIVILEGED_SCALE, _CRITIC_WIDTH, _MOST = 0.5, 128, 8


class Learner(nn.Module):
    """The hidden cards reach the first layer of `Features`' critic. Any other network's values get a correction.

    Either way they reach no policy, and the weights that read them are in no saved agent.
    """

    def __init__(self, network: nn.Module, critic_sees_cards: bool) -> None:
        super().__init__()
        self.privileged_weights, self.network, self.correction = None, network, None
        self.critic_only = False
        if critic_sees_cards and type(network) is Features:
            self.privileged_weights = nn.Parameter(torch.zeros(network.widths[2], PRIVILEGED_INPUTS))
        elif critic_sees_cards:
            first, last = nn.Linear(OBSERVATION_SIZE + PRIVILEGED_INPUTS, _CRITIC_WIDTH), nn.Linear(_CRITIC_WIDTH, 1)
            nn.init.zeros_(last.weight)
            self.correction = nn.Sequential(first, nn.ReLU(), last)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Returns the logits and the values."""
        seen, mask = {name: own for name, own in inputs.items() if name != PRIVILEGED}, inputs["action_mask"]
        if self.privileged_weights is None:
            check_outputs(outputs := self.network(seen), len(mask))
        else:
            outputs = self.network(seen, inputs[PRIVILEGED].float() @ self.privileged_weights.T * _PRIVILEGED_SCALE)
        logits, value = outputs
        if self.correction is not None:
            whole = torch.cat([inputs["observation"], inputs[PRIVILEGED]], 1).clamp(max=_MOST).float() / 2
            value = value + self.correction(whole)[:, 0] * inputs[PRIVILEGED][:, -1]  # That is 0 where it is not told.
        return (logits.detach() if self.critic_only else logits).float(), value.float()


def expect(network: nn.Module, reward: float) -> None:
    """Bring the network's mean value to this, through those of its biases that the logits do not depend on."""
    biases = [own for own in network.parameters() if own.ndim <= 1 and own.requires_grad]
    arrays = example(history_of(network), 64)
    seen = {name: torch.tensor(array, device=next(network.parameters()).device) for name, array in arrays.items()}
    for _ in range(_NEWTON_STEPS if biases else 0):
        logits, values = called(network.eval(), seen)
        of_logits, of_value = (
            torch.autograd.grad(own + 0 * sum(map(torch.sum, biases)), biases, retain_graph=True)
            for own in ((logits * torch.rand_like(logits)).sum(), values.mean())
        )
        slopes = [slope * (other == 0) for slope, other in zip(of_value, of_logits, strict=True)]
        step = (reward - values.mean().item()) / max(sum(slope.square().sum().item() for slope in slopes), 1)
        for bias, slope in zip(biases, slopes, strict=True):
            bias.data += step * slope


def assess(learner: nn.Module, inputs: dict[str, Tensor]) -> tuple[MaskedCategorical, Tensor]:
    """The policy and the values."""
    logits, value = learner(inputs)
    policy = MaskedCategorical(logits, inputs["action_mask"])
    if not (policy.entropy + value).isfinite().all():
        raise not_finite(len(value))
    return policy, value
