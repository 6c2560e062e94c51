"""Agents for uno_env, and the means to measure them. The manual is in docs/."""

from uno_agents._apps.dataset.making import dataset
from uno_agents._apps.llm.env import TextEnv
from uno_agents._benchmark.tournament import tournament
from uno_agents._evaluation.evaluate import evaluate
from uno_agents._evaluation.playing import Results, choose, play, play_out
from uno_agents._evaluation.statistics import Lift
from uno_agents._exploit.exploit import exploit
from uno_agents._exploit.findings import Exploit
from uno_agents._loading.agents import load, mixture
from uno_agents._policies.text import TextAgent
from uno_agents._policies.torch_agent import TorchAgent
from uno_agents._solver.solving import Solution, best_response, nash_conv, payoffs, solve
from uno_agents._training.train import train
from uno_env._seats.adapter import Agent
from uno_env._seats.views import View, Views

__all__ = [
    "Agent",
    "Exploit",
    "Lift",
    "Results",
    "Solution",
    "TextAgent",
    "TextEnv",
    "TorchAgent",
    "View",
    "Views",
    "best_response",
    "choose",
    "dataset",
    "evaluate",
    "exploit",
    "load",
    "mixture",
    "nash_conv",
    "payoffs",
    "play",
    "play_out",
    "solve",
    "tournament",
    "train",
]
