"""The commands for people, as functions: playing, replays, language models, and measuring speed."""

from uno_agents._apps.llm.hosting import openenv
from uno_agents._apps.llm.rating import llm
from uno_agents._apps.local import terminal
from uno_agents._apps.replay.showing import replay
from uno_agents._apps.speed.suite import speed
from uno_agents._apps.web.hosting import web

__all__ = ["llm", "openenv", "replay", "speed", "terminal", "web"]
