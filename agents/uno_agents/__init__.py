"""Agents for uno_env, and the means to measure them. The manual is in docs/."""

from uno_agents._arena.lift import Lift, evaluate
from uno_agents._policies.loading import load
from uno_agents._policies.playouts import choose, play_out
from uno_agents._policies.text import TextAgent
from uno_env._toolkit import View, Views

__all__ = ["Lift", "TextAgent", "View", "Views", "choose", "evaluate", "load", "play_out"]
