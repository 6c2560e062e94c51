"""A model that reads events and the context: every way of asking it must get the same play."""

import collections
import dataclasses
import functools

import numpy as np
import pytest

import uno_agents
from support.games import FIXTURES, arrays_at
from uno_agents._evaluation.lineup import Lineup
from uno_agents._loading.agents import load_model
from uno_agents._policies.model_agent import ModelAgent
from uno_agents._policies.network.batch_inputs import features_of
from uno_agents._policies.network.forward import layer_shapes
from uno_agents._policies.network.model import Model
from uno_agents._policies.network.table_inputs import ALL_INPUTS, TABLE_INPUTS
from uno_agents._policies.network.variant_inputs import ACTION_VARIANTS, TABLE_VARIANTS
from uno_env import BatchEnv, Game, GameBatch, InputError, Rules, encoding
from uno_env._seats.adapter import adapt

HISTORY = 96
EVERYTHING = [
    Rules(num_players=6, teams=2, signals=True, seven_zero=True, stacking="mixed", target_score=400, must_play=True),
    Rules("classic", num_players=4, draw_until_playable=True, blank_rule={"draw": 2, "who": "chosen", "skip": 1}),
    Rules("classic", num_players=3, blank_rule={"draw": 1, "who": "others", "reverse": True}),
    Rules("classic", num_players=4, blank_rule="swap-hands", seven_zero=True, teams=2),
]


@functools.cache
def model():
    """It plays sensibly, and every input matters to it."""
    start, random, arrays = load_model("ppo-1"), np.random.default_rng(0), {}
    for layer, (inputs, outputs) in layer_shapes(*start.widths, ALL_INPUTS).items():
        known = start.arrays[f"{layer}.weight"]
        extra = random.normal(0, 0.05, (outputs, inputs - known.shape[1]))
        arrays |= {f"{layer}.weight": np.hstack([known, extra]), f"{layer}.bias": start.arrays[f"{layer}.bias"]}
    return Model.checked(start.widths, arrays, {}, HISTORY)


Decisions = collections.namedtuple("Decisions", "observation action_mask context recent")


def decisions(rules, steps=60):
    batch, player, parts = (
        BatchEnv(48, 0, rules=rules, history=HISTORY, context=False),
        uno_agents.load("signaller"),
        [],
    )
    step = batch.reset()
    for _ in range(steps):
        parts.append((step.observation.copy(), step.action_mask.copy(), batch.context(), batch.events()))
        step = batch.step(player.act(*parts[-1][:3]))
    return Decisions(*map(np.concatenate, zip(*parts, strict=True)))


def features(seen):
    arrays = dict(zip(("observation", "action_mask", "context", "events"), seen, strict=True))
    return features_of({name: array for name, array in arrays.items() if array is not None}, ALL_INPUTS)


class ThroughAct:
    history = HISTORY

    def act(self, observations, action_masks, context, events):
        return ModelAgent(model()).act(observations, action_masks, context, events)


class ThroughViews:
    def decide(self, views):
        return ModelAgent(model()).decide(views)


class Forgetful:
    def act(self, observations, action_masks, context):
        return ModelAgent(model()).act(observations, action_masks, context)


@pytest.mark.parametrize("rules", [Rules(num_players=16, max_turns=150), EVERYTHING[0].replace(max_turns=60)])
def test_compiled_code_act_and_decide_play_the_same_games(rules):
    def moves(agent):
        played = Lineup(rules, [adapt(agent)], [0] * rules.num_players, 3).play(range(6))
        return [played.game(row).moves for row in range(6)]

    assert moves(ModelAgent(model())) == moves(ThroughAct()) == moves(ThroughViews()) != moves(Forgetful())


def test_a_playout_remembers_what_came_before_it_was_copied():
    agent, game = ModelAgent(model()), Game(Rules(num_players=4), 1)
    for _ in range(20):
        game.play(uno_agents.choose(agent, game))
    games = GameBatch([game]).take([0, 0])
    uno_agents.play_out(games, agent, until=(game.seat + 1) % 4)
    uno_agents.play_out(games := games.take([1, 0, 1]), agent)
    while game.seat is not None:
        game.play(uno_agents.choose(agent, game))
    assert [played.moves for played in games] == [game.moves] * 3


def test_compiled_code_and_torch_agree_on_every_input():
    from uno_agents.networks import Features

    seen = decisions(EVERYTHING)
    ours, theirs = ModelAgent(model()), uno_agents.TorchAgent(Features.of(model()))
    for one, other in zip(ours.assess(*seen), theirs.assess(*seen), strict=True):
        assert np.allclose(one, other, atol=1e-4)


def test_each_input_of_the_variants_is_used_there_and_is_zero_without_them():
    tables, actions, *_ = features(decisions(EVERYTHING, 400)).values()
    assert tables[:, -TABLE_VARIANTS:].any(axis=0).all() and actions[:, -ACTION_VARIANTS:].any(axis=0).all()
    seen = decisions([Rules(edition) for edition in ("party-2022", "party-2025", "classic", "zelda")])
    tables, actions, *_ = (found := features(seen)).values()
    assert not tables[:, 1 - TABLE_VARIANTS :].any() and not actions[:, -ACTION_VARIANTS:].any()
    assert all(map(np.array_equal, found.values(), features(seen._replace(context=None)).values()))


def test_it_counts_the_cards_of_a_custom_deck():
    seen = decisions([Rules("classic", deck={"red-5": 40})], 3)
    known, assumed = (features(inputs)["table_features"] for inputs in (seen, seen._replace(context=None)))
    assert (known != assumed).any(axis=1).all()


def test_a_partner_is_not_the_leader():
    def inputs(partners_cards):
        hands = [["red-1", "red-2", "red-3"], ["blue-1"] * 2, ["green-1", "green-2"][:partners_cards], ["blue-2"] * 2]
        game = Game.from_position(Rules("classic", num_players=4, teams=2), hands=hands, top="red-5")
        return features(Decisions(*arrays_at(game)))["table_features"][0]

    leader = slice(111, 116)
    assert inputs(1)[leader].tolist() == inputs(2)[leader].tolist() == [0, 1, 0, 1, 0.25]


def test_its_memory_reads_only_what_is_public():
    """Playout scoring relies on this, to give every world the true past."""
    seen, random = decisions(EVERYTHING), np.random.default_rng(0)
    kinds = [1 + encoding.EVENT_NAMES.index(name) for name in ("hand", "draw", "forced-draw", "show", "give", "answer")]
    other = seen.recent.copy()
    other[..., 3] = np.where(np.isin(other[..., 0], kinds), random.integers(1, 65, other.shape[:2]), other[..., 3])
    assert (other != seen.recent).any()
    assert all(map(np.array_equal, features(seen).values(), features(seen._replace(recent=other)).values()))


def test_no_events_are_as_rows_of_zeros_and_any_bytes_are_safe():
    agent, seen, random = ModelAgent(model()), decisions(EVERYTHING, 5), np.random.default_rng(0)
    assert np.array_equal(agent.assess(*seen[:3])[0], agent.assess(*seen[:3], 0 * seen.recent)[0])
    assert np.array_equal(agent.act(*seen), agent.act(*seen[:3], np.pad(seen.recent, ((0, 0), (5, 0), (0, 0)))))
    noise = (random.integers(0, 256, array.shape, np.uint8) for array in seen[2:])
    assert all(np.isfinite(output).all() for output in agent.assess(*seen[:2], *noise))


@pytest.mark.parametrize("events", [None, np.zeros((1, 5, 8)), np.zeros((2, HISTORY, 8)), np.zeros((HISTORY, 8))])
def test_a_model_that_has_always_had_events_refuses_to_go_without(events):
    agent = ModelAgent(dataclasses.replace(model(), needs_events=True))
    with pytest.raises(InputError, match=r"events.*(history=96|Give one for each)"):
        agent.act(*arrays_at(Game(seed=0), 0)[:3], events)


@pytest.mark.parametrize(("version", "inputs"), [(2, 2), (3, 3)])
def test_stored_models_with_a_memory_mean_the_same(version, inputs):
    expected, stored = np.load(FIXTURES / "model-answers.npz"), load_model(FIXTURES / f"model-v{version}.npz")
    assert stored.arrays["summary_1.weight"].shape[1] == TABLE_INPUTS[inputs] and stored.needs_events == (version == 2)
    probabilities, values = ModelAgent(stored).assess(
        *(expected[name] for name in ("observation", "action_mask", "context", "recent"))
    )
    assert np.allclose(probabilities, expected[f"probabilities_{version}"], atol=1e-5)
    assert np.allclose(values, expected[f"values_{version}"], atol=1e-5)
