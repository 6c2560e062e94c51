"""The adapter that puts sb3-contrib's MaskablePPO in the place of our own loop."""

from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor

from uno_agents._policies.torch_agent import history_of, state_size_of
from uno_agents._policies.torch_modules import Tensors, device_of
from uno_agents._training.components import Components, Update
from uno_agents._training.distribution import MaskedCategorical
from uno_agents._training.league import League
from uno_agents._training.learner import policy_and_value
from uno_agents._training.masked_vec_env import MaskedVecEnv
from uno_agents._training.settings import SELF
from uno_env import BatchStep, InputError
from uno_env._batch.kernels import NO_AGENT
from uno_env._jit.decorators import IntegerRows, Integers
from uno_env._seats.inputs import Seen
from uno_env.encoding import NUM_ACTIONS


class OneSeatLeague(League):
    """MaskablePPO follows one seat of each table, so a frozen copy of the learner plays the learner's other seats."""

    @property
    def agent_names(self) -> list[str]:
        return [*super().agent_names, SELF]

    def _draw_lineups(self, rows: Integers, random: np.random.Generator) -> IntegerRows:
        lineups = super()._draw_lineups(rows, random)
        lineups[lineups == NO_AGENT] = self.agent_names.index(SELF)
        lineups[np.arange(len(rows)), self.seats[rows]] = NO_AGENT
        return lineups


class _LeagueVecEnv(MaskedVecEnv):
    """The league's tables as a `VecEnv`, whose observations are all of the learner's inputs."""

    def __init__(self, components: Components, seed: int) -> None:
        self._components = components
        self._env = components.league.env
        spaces: dict[str, gymnasium.Space[Any]] = {}
        for name, array in self._observe(self._env.reset(seed)).items():
            spaces[name] = gymnasium.spaces.Box(0, np.iinfo(array.dtype).max, array.shape[1:], array.dtype.type)
        super().__init__(self._env.num_envs, gymnasium.spaces.Dict(spaces), gymnasium.spaces.Discrete(NUM_ACTIONS))

    def _observe(self, step: BatchStep) -> Seen:
        self._masks = step.action_mask
        self._seats = step.seat
        seen: Seen = {"observation": step.observation, "action_mask": step.action_mask}
        if history_of(self._components.learner.network):
            seen["events"] = self._env.events()
        self._components.hide_events(seen)
        return seen | self._components.further_inputs(seen)

    def reset(self) -> Seen:
        return self._observe(self._env.reset())

    def step_wait(self) -> VecEnvStepReturn:
        step = self._env.step(self._actions)
        ended = step.terminated | step.truncated
        rewards = step.rewards[np.arange(self.num_envs), self._seats]
        rewards += self._components.discounted_away() * ~ended
        return self._observe(step), rewards, ended, [{}] * self.num_envs


def _with_our_types(observations: Any) -> Tensors:
    """Stable-Baselines3 may have stored the inputs as floats."""
    inputs = {name: tensor.to(torch.uint8) for name, tensor in observations.items()}
    return inputs | {"action_mask": inputs["action_mask"].to(torch.int8)}


class _LearnerPolicy(MaskableMultiInputActorCriticPolicy):
    """A policy of MaskablePPO's whose network and optimiser are the trainer's."""

    def __init__(self, *arguments: Any, components: Components, **keywords: Any) -> None:
        self._components = components
        super().__init__(*arguments, **keywords)

    def _build(self, lr_schedule: Any) -> None:
        self.learner = self._components.learner
        self.optimizer = self._components.optimizer

    def set_training_mode(self, mode: bool) -> None:
        """Do nothing: the trainer keeps the network in one mode for both playing and learning."""

    def _policy_and_value(self, obs: Any) -> tuple[MaskedCategorical, Tensor]:
        inputs = _with_our_types(obs)
        return policy_and_value(self.learner(inputs), inputs)

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        policy, value = self._policy_and_value(obs)
        action = policy.logprobs.argmax(1) if deterministic else policy.sample()
        return action, value, policy.logprob(action)

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        policy, value = self._policy_and_value(obs)
        return value, policy.logprob(actions), policy.entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self._policy_and_value(obs)[1]


class Sb3Loop:
    """Learns from one seat of each table, with PPO, in one process."""

    league_class: type[League] = OneSeatLeague

    def __init__(self, components: Components, seed: int) -> None:
        settings = components.settings
        if settings.algorithm != "ppo":
            raise InputError("The SB3 loop has only PPO. Leave out loop, or algorithm.")
        if components.reward is not None:
            raise InputError("The SB3 loop keeps no transitions for a reward function. Leave out loop, or reward.")
        if state_size_of(components.learner.network):
            raise InputError("MaskablePPO learns from single decisions, so it cannot train a state. Leave out loop.")
        if settings.play_ahead:
            raise InputError("The SB3 loop plays and learns in turn. Leave out loop, or play_ahead.")
        if components.processes.size > 1:
            raise InputError("The SB3 loop runs in one process. Leave out loop, or run it without torchrun.")
        if settings.num_envs * settings.rollout % settings.minibatch == 1:
            raise InputError("These sizes leave a minibatch of one. Make minibatch divide num_envs times rollout.")
        self._ppo = MaskablePPO(
            _LearnerPolicy,
            _LeagueVecEnv(components, seed),
            learning_rate=lambda _: components.optimizer.param_groups[0]["lr"],  # The trainer sets it.
            n_steps=settings.rollout,
            batch_size=settings.minibatch,
            n_epochs=settings.epochs,
            gamma=settings.discount,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip,
            vf_coef=settings.value_coef,
            max_grad_norm=settings.max_grad_norm,
            normalize_advantage=settings.normalize_advantages,
            policy_kwargs={"components": components},
            device=device_of(components.learner),
        )
        self._ppo.set_logger(Logger(None, []))

    def update(self, entropy_coef: float) -> Update:
        ppo = self._ppo
        ppo.ent_coef = entropy_coef
        ppo.learn(ppo.n_steps * ppo.n_envs, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        figures = {name: float(value) for name, value in ppo.logger.name_to_value.items()}
        minibatch = next(ppo.rollout_buffer.get(ppo.batch_size))
        return Update(figures, _with_our_types(minibatch.observations))
