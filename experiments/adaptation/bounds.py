"""Measure the floors and ceilings of the adaptation suite, and write them into the package, whose reports show them.

python experiments/adaptation/bounds.py [POPULATION ...]

A floor is the lift of one network with no memory, which was trained with the published population. A ceiling is that of
a specialist for each member. Each is a mean over the members, with the same number of games for each.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

from experts import CHAMPION, CODES, DUEL, OPPONENTS, PAIRS, agent_of

import uno_agents

FILE = Path(uno_agents.__file__).parent / "_benchmark" / "bounds.json"
ROUNDS = 10
GAMES = 4000
SEED = 20266
MEMBERS = {
    "duellists": OPPONENTS,
    "duellists-held-out": ("counter", "ppo-2"),
    "partners": CODES,
    "partners-held-out": ("rgby", "ybgr", "gryb", "byrg"),
}


def lift_with(population: str, place: int, is_specialist: bool) -> uno_agents.Lift:
    """The generalist's or a specialist's lift with one member of a population."""
    member = MEMBERS[population][place]
    games = GAMES // len(MEMBERS[population])
    seed = SEED + place
    if population.startswith("duellists"):
        agent = agent_of(member if is_specialist else "duel-generalist")
        return uno_agents.evaluate(agent, member, DUEL.replace(rounds=ROUNDS), games, seed)
    agent = agent_of("pairs-specialist", code=member) if is_specialist else agent_of("pairs-generalist")
    partner = f"{CHAMPION},code={member}"
    return uno_agents.evaluate(agent, CHAMPION, PAIRS.replace(rounds=ROUNDS), games, seed, partner=partner)


def bound(population: str, is_specialist: bool) -> dict[str, Any]:
    lifts = [lift_with(population, place, is_specialist) for place in range(len(MEMBERS[population]))]
    mean = sum(lift.lift for lift in lifts) / len(lifts)
    margin = math.hypot(*(lift.interval[1] - lift.lift for lift in lifts)) / len(lifts)
    return {
        "value": round(mean, 4),
        "interval": [round(mean - margin, 4), round(mean + margin, 4)],
        "games": sum(lift.games for lift in lifts),
        "seed": SEED,
        "by_member": {member: round(lift.lift, 4) for member, lift in zip(MEMBERS[population], lifts, strict=True)},
    }


def main(populations: list[str]) -> None:
    for population in populations:
        found = {"floor": bound(population, is_specialist=False), "ceiling": bound(population, is_specialist=True)}
        print(population, found)
        bounds = json.loads(FILE.read_text(encoding="utf-8")) | {population: found}
        FILE.write_text(json.dumps(bounds, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:] or list(MEMBERS))
