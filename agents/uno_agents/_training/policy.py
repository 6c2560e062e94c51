"""The network of `uno_agents._policies.network` in torch, as a MaskablePPO policy. It scores legal actions only."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.preprocessing import get_flattened_obs_dim
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from uno_agents._policies.inputs import check_inputs
from uno_agents._policies.network.action_inputs import ACTION_INPUTS
from uno_agents._policies.network.batch_inputs import write_inputs
from uno_agents._policies.network.forward import layer_shapes
from uno_agents._policies.network.model import Model
from uno_agents._policies.network.survey import SURVEY_SIZE
from uno_agents._policies.network.table_inputs import TABLE_INPUTS
from uno_agents._training.soap import Soap
from uno_env.encoding import NUM_ACTIONS, OBSERVATION_SIZE

_IMPOSSIBLE = -1e8
_PRIVILEGED_SCALE = 0.5
_ROW_STEP = 512  # Action inputs are padded to this, as torch builds and keeps a kernel for each new matrix size.


def _as_array(values: Any) -> Any:
    return values.cpu().numpy() if isinstance(values, Tensor) else np.asarray(values)


class SharedPolicy(MaskableActorCriticPolicy):
    """Whatever follows the observation in a row is secret, and reaches the critic alone."""

    def __init__(
        self, *arguments: Any, widths: tuple[int, int, int] = (64, 64, 128), soap: bool = False, **keywords: Any
    ) -> None:
        self.widths, self._soap, self.critic_only = widths, soap, False
        super().__init__(*arguments, **keywords)

    def _build(self, lr_schedule: Schedule) -> None:
        self.layers = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in layer_shapes(*self.widths).items()})
        for name, layer in self.layers.items():
            self.init_weights(layer, gain={"logit": 0.01, "value": 0.1}.get(name, 1.0))
        privileged = get_flattened_obs_dim(self.observation_space) - OBSERVATION_SIZE
        self.privileged_weights = nn.Parameter(torch.zeros(self.widths[2], privileged)) if privileged else None
        if self._soap:
            self.optimizer = Soap(self.parameters(), lr_schedule(1))
        else:
            self.optimizer = torch.optim.Adam(self.parameters(), lr=lr_schedule(1), eps=1e-6, fused=True)

    def export(self, notes: dict[str, Any] | None = None) -> Model:
        arrays = {name: values.cpu().numpy().copy() for name, values in self.layers.state_dict().items()}
        return Model(self.widths, arrays, notes or {})

    def expect(self, reward: float) -> None:
        """Start the critic at a loss. From 0, putting off the end looks best, and the policy learns only to draw."""
        nn.init.constant_(self.layers.get_parameter("value.bias"), reward)

    def adopt(self, model: Model) -> None:
        self.layers.load_state_dict({name: torch.tensor(values) for name, values in model.arrays.items()})

    def _inputs(self, observations: Any, action_masks: Any) -> list[Tensor]:
        """The table inputs per row; and for each legal action its inputs, its row and its number."""
        seen = _as_array(observations)[:, :OBSERVATION_SIZE]
        rows, masks = check_inputs(np.ascontiguousarray(seen), _as_array(action_masks).astype(np.int8, copy=False))
        legal = np.count_nonzero(masks)
        tables = np.empty((len(rows), TABLE_INPUTS), np.float32)
        actions = np.zeros((legal + -legal % _ROW_STEP, ACTION_INPUTS), np.float32)
        owners, numbers = np.empty((2, legal), np.int64)
        write_inputs(rows, masks, np.zeros(SURVEY_SIZE, np.float32), tables, actions, owners, numbers)
        return [torch.from_numpy(array).to(self.device) for array in (tables, actions, owners, numbers)]

    def _through(self, values: Tensor, *names: str) -> Tensor:
        for name in names[:-1]:
            values = self.layers[name](values).relu_()
        return self.layers[names[-1]](values)  # type: ignore[no-any-return]

    def _values(self, tables: Tensor, rows: Tensor) -> Tensor:
        first = self.layers["critic_1"](tables)
        if self.privileged_weights is not None:
            first = first.addmm(rows[:, OBSERVATION_SIZE:].float(), self.privileged_weights.T, alpha=_PRIVILEGED_SCALE)
        return self._through(first.relu_(), "critic_2", "value")

    def _log_probabilities(self, tables: Tensor, actions: Tensor, owners: Tensor) -> Tensor:
        """One for each legal action: a softmax within each row's run of them."""
        context = self._through(tables, "summary_1", "summary_2", "context")
        context = context.index_select(0, nn.functional.pad(owners, (0, len(actions) - len(owners))))
        head = self.layers["head_1"](actions).add_(context).relu_()
        logits = self._through(head, "head_2", "logit")[: len(owners), 0]
        highest = logits.new_full((len(tables),), _IMPOSSIBLE).scatter_reduce_(0, owners, logits.detach(), "amax")
        logits = logits - highest[owners]
        return logits - logits.new_zeros(len(tables)).index_add_(0, owners, logits.exp()).log().index_select(0, owners)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        tables, actions, owners, numbers = self._inputs(obs, action_masks)
        log_probabilities = self._log_probabilities(tables, actions, owners)
        # The largest after Gumbel noise is a sample.
        scores = (
            log_probabilities
            if deterministic
            else log_probabilities - torch.empty_like(log_probabilities).exponential_().log()
        )
        highest = scores.new_full((len(tables),), _IMPOSSIBLE).scatter_reduce_(0, owners, scores, "amax")
        places = torch.where(scores == highest[owners], torch.arange(len(scores), device=self.device), len(scores))
        chosen = owners.new_full((len(tables),), len(scores)).scatter_reduce_(0, owners, places, "amin")
        return numbers[chosen], self._values(tables, obs), log_probabilities[chosen]

    def evaluate_actions(self, obs: Tensor, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        tables, candidates, owners, numbers = self._inputs(obs, action_masks)
        with torch.set_grad_enabled(not self.critic_only):
            log_probabilities = self._log_probabilities(tables, candidates, owners)
        entropy = tables.new_zeros(len(tables)).index_add_(0, owners, -log_probabilities.exp() * log_probabilities)
        return self._values(tables, obs), log_probabilities[numbers == actions[owners]], entropy

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        tables, actions, owners, numbers = self._inputs(obs, np.reshape(action_masks, (len(obs), -1)))
        logits = tables.new_full((len(tables), NUM_ACTIONS), _IMPOSSIBLE)
        logits[owners, numbers] = self._log_probabilities(tables, actions, owners)
        return self.action_dist.proba_distribution(action_logits=logits)

    def predict_values(self, obs: Any) -> Tensor:
        return self._values(self._inputs(obs, np.zeros((len(obs), NUM_ACTIONS), np.int8))[0], obs)
