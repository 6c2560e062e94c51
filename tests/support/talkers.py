"""Scripted stand-ins for language models."""

import re
import time

from uno_agents import TextAgent

MARKUP = "<img src=x onerror=alert(1)></script> \x1b[2J hmm"


def first_move(messages):
    moves = re.findall(r"^- (\S+): ", messages[1]["content"], re.MULTILINE)
    return f"Move: {moves[0]}"


def agent(how=None):
    def reply(messages):
        if how == "raise":
            raise ConnectionError("the provider is down")
        if how == "hang":
            time.sleep(600)
        if how == "shy" and len(messages) == 2:
            return MARKUP
        return None if how == "nothing" else "x" * 1_000_000 if how == "megabyte" else first_move(messages)

    return TextAgent(reply)
