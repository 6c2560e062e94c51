import json

import pytest

from support.games import FIXTURES
from uno_env import Game, Rules

CASES = [json.loads(line) for line in (FIXTURES / "rule_cases.jsonl").read_text().splitlines()]
UNORDERED = {"legal", "link", "mini_pile", "discards"}


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_rule_case(case):
    game = Game.from_position(Rules(**case["rules"]), **case["position"])
    for seat, move in case["moves"]:
        assert game.seat == seat
        game.play(move)
    found = game.position()
    found |= {"legal": game.legal_moves(), "hand_sizes": [len(hand) for hand in found["hands"]]}
    for name, expected in case["expect"].items():
        if name in UNORDERED and expected is not None:
            assert sorted(found[name]) == sorted(expected), name
        else:
            assert found[name] == expected, name
