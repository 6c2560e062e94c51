"""Seeded games, prompts and sentences are those of the release that made the stored digests."""

import json

import pytest

from support import pins
from uno_env import encoding

STORED = json.loads(pins.FILE.read_text())


@pytest.mark.parametrize("case", pins.CASES)
def test_seeded_games_are_as_stored(case):
    found, stored = pins.games_of(case), STORED["games"][case]
    changed = [rules for rules in stored for new, old in zip(found[rules], stored[rules], strict=True) if new != old]
    # Another processor may round a network's near tie the other way. A change to the code alters more than one run.
    allowed = 1 if pins.uses_a_network(case) else 0
    assert len(changed) <= allowed, changed


@pytest.mark.parametrize("rules", pins.TOLD_RULES)
def test_events_prompts_and_sentences_for_people_are_as_stored(rules):
    assert pins.words_of(rules) == STORED["words"][rules]


def test_the_pinned_games_have_every_kind_of_event():
    assert pins.examples() == STORED["examples"]
    kinds = encoding.EVENT_NAMES
    assert set(STORED["examples"]) == set(kinds[: kinds.index("rotate") + 1])  # Later kinds came after the pins.
