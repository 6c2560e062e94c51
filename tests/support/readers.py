"""Agents that use files while they play."""

import json
import os
import socket
from pathlib import Path

import numpy as np

CALLS = []
RANDOM = np.random.default_rng()


def best(taste, action_masks):
    likes = 2 + np.sin(taste * np.arange(89.0)) / 2 + 8 * (np.arange(89) < 64)
    return (likes * action_masks).argmax(axis=1)


class Logging:
    """It works out its file's name, keeps a log and a memory, and has random numbers that no seed fixes."""

    def act(self, observations, action_masks):
        CALLS.append(len(observations))
        with Path("log.txt").open("a") as log:
            log.write("asked\n")
        taste = json.loads(Path(os.extsep.join(["w", "json"])).read_text())
        return best(taste + RANDOM.random() + np.random.default_rng().random(), action_masks)


class Native:
    """Its file is read by compiled code, which Python does not see."""

    def act(self, observations, action_masks):
        import pyarrow

        with pyarrow.OSFile("w.json") as file:
            return best(json.loads(file.read()) + RANDOM.random() / 100, action_masks)


class Paying:
    """It asks a server for each move."""

    def __init__(self, port):
        self.port = port

    def act(self, observations, action_masks):
        with socket.create_connection(("127.0.0.1", self.port)):
            return best(json.loads(Path("w.json").read_text()), action_masks)


def reply(messages):
    return Path("w.json").read_text()
