"""Runs `uno-party` with an Inspect provider that counts its calls in a file, and can kill its own process at one."""

import os
import signal
import sys
from pathlib import Path

from inspect_ai.model import ModelAPI, ModelOutput, modelapi

from support.talkers import first_move
from uno_agents._cli import main


@modelapi(name="scripted")
class Scripted(ModelAPI):
    def __init__(self, model_name, **others):
        super().__init__(model_name)

    async def generate(self, input, tools, tool_choice, config):
        with Path(os.environ["CALLS"]).open("a") as calls:
            calls.write(".")
            if calls.tell() == int(os.environ["KILL_AT"]):
                os.kill(os.getpid(), signal.SIGKILL)
        return ModelOutput.from_content(self.model_name, first_move([{"content": message.text} for message in input]))


if __name__ == "__main__":
    sys.exit(main())
