"""Stored playthroughs: a few games per edition, with a digest of all that the seats saw after each move.

They define an env version. In tests/, `python -m support.playthroughs` checks them, and with --write makes them
anew, which is right only for a new env version.
"""

import hashlib
import json
import sys

from support.games import EDITIONS, EVERY_WILD, FIXTURES, walk
from uno_env import Game, Rules
from uno_env.encoding import ENV_VERSION

FOLDER = FIXTURES / f"playthroughs-v{ENV_VERSION}"
HOUSE_RULES = {
    "party-2022": {"num_players": 16, "hand_size": 5, "deck": EVERY_WILD, "blank_rule": "swap-hands", "stacking": True},
    "party-2025": {"num_players": 4, "speed_play": "everyone", "link_mirrors": "all", "turn_player_speed": 0.5},
    "classic": {"num_players": 2, "stacking": True, "target_score": 200, "blank_rule": "shuffle-hands"},
    "star-wars": {"num_players": 10, "must_play": True, "uno_call": False, "deck": {"wild-force": 12}},
    "zelda": {"num_players": 3, "triforce_escape": True, "deck": {"wild-triforce": 20}},
    "spongebob": {"num_players": 9, "hand_size": 8, "max_turns": 90, "deck": {"wild-super-absorbency": 12}},
}
TRUTH = ("phase", "seat", "hands", "top", "color", "direction", "link", "mini_pile", "draw_pile", "discards", "scores")


def digest(game):
    truth = game.position()
    seen = b"".join(array.tobytes() for seat in range(game.rules.num_players) for array in game.observe(seat).values())
    return hashlib.sha256(json.dumps([truth[name] for name in TRUTH]).encode() + seen).hexdigest()[:8]


def lines_of(rules, seed, moves):
    game = Game(rules, seed)
    lines = [f"deal {digest(game)}"]
    for move in moves:
        game.play(move)
        lines.append(f"{move} {digest(game)}")
    return lines


def check(edition):
    for stored in json.loads((FOLDER / f"{edition}.json").read_text()):
        moves = [line.split()[0] for line in stored["lines"][1:]]
        for number, (found, line) in enumerate(
            zip(lines_of(Rules(**stored["rules"]), stored["seed"], moves), stored["lines"], strict=True)
        ):
            assert found == line, f"{edition}, seed {stored['seed']}: the game or its encoding differs at move {number}"


def write(edition):
    games = []
    for seed, options in enumerate([{}, HOUSE_RULES[edition]]):
        rules = Rules(edition, **options)
        *_, game = walk(rules, seed)
        moves = [before.move_of(action) for before, action in game._replay()]
        games.append({"rules": rules.options(), "seed": seed, "lines": lines_of(rules, seed, moves)})
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{edition}.json").write_text(json.dumps(games, indent=0) + "\n")


if __name__ == "__main__":
    for name in EDITIONS:
        (write if "--write" in sys.argv else check)(name)
