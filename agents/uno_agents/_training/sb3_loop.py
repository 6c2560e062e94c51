"""sb3-contrib's MaskablePPO in place of our own loop. It learns from one seat of each table."""

from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor

from uno_agents._players.policy import Arrays
from uno_agents._players.torch_agent import history_of
from uno_agents._training.distribution import MaskedCategorical
from uno_agents._training.learner import assess
from uno_agents._training.loop import Parts
from uno_agents._training.masked_vec_env import MaskedVecEnv
from uno_env import BatchStep
from uno_env.encoding import NUM_ACTIONS


class LeagueVecEnv(MaskedVecEnv):
    def __init__(self, parts: Parts, seed: int) -> None:
        self._parts, self._env = parts, parts.league.env
        spaces: dict[str, gymnasium.Space[Any]] = {
            name: gymnasium.spaces.Box(0, np.iinfo(own.dtype).max, own.shape[1:], own.dtype.type)
            for name, own in self._observed(self._env.reset(seed)).items()
        }
        super().__init__(self._env.num_envs, gymnasium.spaces.Dict(spaces), gymnasium.spaces.Discrete(NUM_ACTIONS))

    def _observed(self, step: BatchStep) -> Arrays:
        self._masks, self._seats = step.action_mask, step.seat
        events = {"events": self._env.events()} if history_of(self._parts.learner.network) else {}
        seen = {"observation": step.observation, "action_mask": step.action_mask} | events
        return seen | self._parts.extras(seen)

    def reset(self) -> Arrays:
        return self._observed(self._env.reset())

    def step_wait(self) -> VecEnvStepReturn:
        step = self._env.step(self._actions)
        rewards, ended = step.rewards[np.arange(self.num_envs), self._seats], step.terminated | step.truncated
        rewards += (1 - self._parts.settings.discount) * self._parts.league.losses * ~ended  # As in our own loop.
        return self._observed(step), rewards, ended, [{}] * self.num_envs


class _Policy(MaskableMultiInputActorCriticPolicy):
    def __init__(self, *arguments: Any, parts: Parts, **keywords: Any) -> None:
        self._parts = parts
        super().__init__(*arguments, **keywords)

    def _build(self, lr_schedule: Any) -> None:
        self.learner, self.optimizer = self._parts.learner, self._parts.optimizer

    def _assess(self, obs: Any) -> tuple[MaskedCategorical, Tensor]:
        kinds = {"action_mask": torch.int8}
        return assess(self.learner, {name: own.to(kinds.get(name, torch.uint8)) for name, own in obs.items()})

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        policy, value = self._assess(obs)
        action = policy.logprobs.argmax(1) if deterministic else policy.sample()
        return action, value, policy.logprob(action)

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        policy, value = self._assess(obs)
        return value, policy.logprob(actions), policy.entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self._assess(obs)[1]


class Sb3Loop:
    def __init__(self, parts: Parts, seed: int) -> None:
        settings = parts.settings
        self._ppo = MaskablePPO(
            _Policy,
            LeagueVecEnv(parts, seed),
            learning_rate=lambda _: parts.optimizer.param_groups[0]["lr"],
            n_steps=settings.rollout,
            batch_size=settings.minibatch,
            n_epochs=settings.epochs,
            gamma=settings.discount,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip,
            normalize_advantage=settings.normalize_advantages,
            policy_kwargs={"parts": parts},
            device=parts.learner.device,
        )
        self._ppo.set_logger(Logger(None, []))

    def update(self, entropy_coef: float) -> dict[str, float]:
        ppo = self._ppo
        ppo.ent_coef = entropy_coef
        ppo.learn(ppo.n_steps * ppo.n_envs, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        return {name.removeprefix("train/"): float(value) for name, value in ppo.logger.name_to_value.items()}
