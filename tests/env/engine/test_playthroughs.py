import os
import subprocess
import sys

import pytest

from support import playthroughs
from support.games import EDITIONS, ROOT
from uno_env import Game
from uno_env._encoding import layout


@pytest.mark.parametrize("edition", EDITIONS)
def test_the_stored_games_still_play_and_look_the_same(edition):
    playthroughs.check(edition)


@pytest.mark.expensive
def test_they_are_the_same_with_compilation_switched_off():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-m", playthroughs.__name__],
        cwd=ROOT / "tests",
        env=environment,
        check=True,
    )


def test_a_change_of_encoding_fails_them(monkeypatch):
    honest = Game._observe

    def changed(game, seat, asked):
        seen = honest(game, seat, asked)
        seen["observation"][layout.PENALTY] = 0
        return seen

    monkeypatch.setattr(Game, "_observe", changed)
    with pytest.raises(AssertionError, match="differs at move"):
        playthroughs.check("zelda")
