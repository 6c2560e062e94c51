"""Agents for uno_env, and the means to measure them. The manual is in docs/."""

from uno_agents._arena.lift import Lift, evaluate
from uno_agents._arena.play import choose
from uno_agents._policies.loading import load

__all__ = ["Lift", "choose", "evaluate", "load"]
