import json
import pickle

import numpy as np
import pytest

import uno_agents
from support.games import FIXTURES, moments, views_of
from support.scenes import Assessor, command
from uno_agents._policies.scripted_moves import STYLE_NAMES
from uno_agents._solver.values import normalised, values_of
from uno_env import BatchEnv, Game, InputError, Rules
from uno_env import _tree as walking
from uno_env._game.small_games import SMALL_GAMES
from uno_env._tree import tree_of
from uno_env.encoding import CARD_NAMES

SMALL = ["duel-small", "party-small", "teams-small"]


def tiny(players, turns, deck, **options):
    deck = dict.fromkeys(CARD_NAMES, 0) | deck
    return Rules(num_players=players, max_turns=turns, deck=deck, **{"hand_size": 2, "uno_call": False} | options)


@pytest.fixture
def solve(capsys):
    def run(*words):
        assert command("solve", *words, "--json") == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def pyspiel():
    pytest.importorskip("uno_env.openspiel")
    return pytest.importorskip("pyspiel")


@pytest.mark.expensive
@pytest.mark.parametrize("agent", ["random", "support.scenes:Assessor"])
@pytest.mark.parametrize("name", SMALL)
def test_nash_conv_is_openspiels(name, agent, solve, pyspiel):
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    game, states = pyspiel.load_game("python_uno_mini", {"variant": name}), {}

    class Theirs(policy.Policy):
        def action_probabilities(self, state, player_id=None):
            key, legal = state.information_state_string(), state.legal_actions()
            if key not in states:
                states[key] = np.packbits(np.array(state.information_state_tensor(), bool)).tobytes()
            weights = {action: 1 if agent == "random" else action + 1 for action in legal}
            total = sum(weights.values())
            return {action: weight / total for action, weight in weights.items()}

    ours = solve(name, "--agent", agent)
    assert ours["nash_conv"] == pytest.approx(exploitability.nash_conv(game, Theirs(game, None)), abs=1e-9)
    assert ours["nash_conv"] > 0.2 and ours["information_states"] == len(states) == len(set(states.values()))


@pytest.mark.parametrize("name", SMALL_GAMES)
def test_openspiels_own_checks_pass(name, pyspiel):
    game = pyspiel.load_game("python_uno_mini", {"variant": name})
    pyspiel.random_sim_test(game, num_sims=20, serialize=True, verbose=False)
    state = pickle.loads(pickle.dumps(game)).new_initial_state()
    assert {
        state.action_to_string(card): round(odds * sum(game.rules.cards().values()))
        for card, odds in state.chance_outcomes()
    } == game.rules.cards()
    with pytest.raises(InputError, match="not a chance outcome"):
        state.apply_action(0)


@pytest.mark.expensive
def test_openspiels_cfr_and_deep_cfr_run_unchanged(pyspiel):
    from open_spiel.python.algorithms import cfr, exploitability
    from open_spiel.python.pytorch import deep_cfr

    game = pyspiel.load_game("python_uno_mini", {"variant": "duel-small"})
    solver = cfr.CFRPlusSolver(game)
    for _ in range(2):
        solver.evaluate_and_update_policy()
    assert exploitability.nash_conv(game, solver.average_policy()) < 1
    sizes = {"policy_network_layers": (8,), "advantage_network_layers": (8,), "memory_capacity": 1000}
    batches = {"batch_size_advantage": 8, "batch_size_strategy": 8}
    assert deep_cfr.DeepCFRSolver(game, num_iterations=2, num_traversals=20, **sizes, **batches).solve()[1][0]


@pytest.mark.parametrize(
    "rules",
    [
        Rules.small("party-small"),
        tiny(3, 3, {"red-1": 5, "blue-2": 2}, speed_play="holders", turn_player_speed=0.5, must_play=True),
        tiny(2, 3, {"red-1": 3, "blue-2": 2, "wild-super-absorbency": 1}, speed_play="off", hand_size=2),
        tiny(2, 3, {"red-1": 3, "blue-2": 2, "wild-blank": 1}, speed_play="off", blank_rule="shuffle-hands"),
        tiny(2, 3, {"red-1": 3, "blue-1": 2, "wild-draw-four": 1}, speed_play="everyone", uno_call=True),
        Rules.small("teams-small"),
        tiny(2, 3, {"red-7": 2, "red-0": 1, "blue-7": 1, "blue-2": 2}, seven_zero=True, draw_until_playable=True),
        tiny(2, 3, {"red-1": 3, "blue-2": 2, "wild-blank": 1}, speed_play="off", signals=True, blank_rule={"skip": 1}),
    ],
)
def test_the_tree_gives_the_lifts_of_games_that_are_really_played(rules):
    measured = uno_agents.evaluate("random", "bluffer", rules, 60_000, 0)
    exact = uno_agents.solve(rules, agent="random", against="bluffer").data["lift"]
    assert abs(measured.lift - exact) < measured.interval[1] - measured.interval[0] < 0.1 * exact


def test_a_solved_policy_loads_and_plays_as_solved(solve, tmp_path):
    found = solve("duel-small", "--out", tmp_path)
    assert found["nash_conv"] < 0.001 < found["curve"][0]["nash_conv"] and (tmp_path / "convergence.png").exists()
    assert solve("Duel Small", "--agent", tmp_path)["nash_conv"] == pytest.approx(found["nash_conv"], abs=1e-6)
    low, high = uno_agents.evaluate(tmp_path, tmp_path, Rules.small("duel-small"), 8000, 0).interval
    assert low - 0.01 < found["lift"] < high + 0.01
    with pytest.raises(InputError, match="its own rules"):
        uno_agents.choose(uno_agents.load(tmp_path), Game(seed=1))
    assert command("solve", "duel-small", "--out", tmp_path) == 2


def test_the_stored_policy_still_plays_and_the_games_have_not_changed(solve):
    stored, found = (
        json.loads((FIXTURES / "solution-v1.json").read_text()),
        solve("party-small", "--agent", FIXTURES / "policy-v1.npz"),
    )
    assert found["best_responses"] == pytest.approx(stored["best_responses"], abs=1e-6)
    for name, game in SMALL_GAMES.items():
        published = json.loads((FIXTURES.parents[1] / f"experiments/results/small-games/{name}.json").read_text())
        assert (Rules(**published["rules"]), published["longest"]) == (Rules.small(name), game.longest)
        if name in SMALL:
            assert published["histories"] == tree_of(Rules.small(name)).histories


def test_a_full_deck_is_refused_before_any_deal_is_listed(monkeypatch):
    for rules in map(Rules.small, SMALL):
        assert 1 < walking._fewest_deals(rules) <= walking.deals_of(rules)[1].sum()
    monkeypatch.setattr(walking, "_list_deals", None)
    with pytest.raises(InputError, match="dealt in over"):
        uno_agents.solve(Rules("classic", num_players=2))


def test_seeing_the_other_hand_is_worth_something():
    rules = Rules.small("duel-small")
    usual, peeking = tree_of(rules), tree_of(rules, peeker=0)
    blind, seeing = (values_of(tree, normalised(tree, np.zeros(tree.sequences))) for tree in (usual, peeking))
    assert blind.values == pytest.approx(seeing.values) and blind.best_responses[0] < seeing.best_responses[0]
    assert blind.best_responses[1] == pytest.approx(seeing.best_responses[1])
    assert uno_agents.solve(rules).worth_of_seeing() == pytest.approx(0.152, abs=5e-4)


@pytest.mark.parametrize("name", SMALL)
def test_a_best_response_gets_what_nash_conv_says_that_it_can(name):
    rules, measured = Rules.small(name), uno_agents.solve(name, agent="heuristic").data
    response = uno_agents.best_response("heuristic", rules)
    results = uno_agents.play([response, *["heuristic"] * (rules.num_players - 1)], rules, 60_000, seed=0)
    assert results.rewards[:, 0].mean() == pytest.approx(np.mean(measured["best_responses"]), abs=0.012)
    assert uno_agents.nash_conv("heuristic", rules) == measured["nash_conv"] > 0.19


def test_a_second_nash_conv_does_not_walk_the_game_again_and_is_not_spoilt_by_the_first(monkeypatch):
    class Vandal(Assessor):
        def probabilities(self, views):
            odds = self.assess(None, views.action_mask)[0]
            views.action_mask[:] = views.observation[:] = views._known.entries[:] = 0
            return odds

    first = uno_agents.nash_conv(Vandal(), Rules.small("duel-small"))
    monkeypatch.setattr("uno_agents._solver.policies.tree_of", None)
    assert uno_agents.nash_conv(Assessor(), "duel-small") == first


def test_an_information_state_has_one_key_in_the_tree_and_in_play():
    tree = tree_of(rules := Rules.small("party-small"), keep_views=True)
    known = {
        key: view.history() for views in tree.views() for key, view in zip(views.information_state, views, strict=True)
    }
    assert [*known] == tree.states[:, 0].tolist()
    batch = BatchEnv(64, 0, rules=rules, skip_forced=True)
    batch.reset()
    for _ in range(10):
        views = batch.views()
        views = views.take(np.flatnonzero(views.action_mask.sum(axis=1) > 1))
        assert [known[key] for key in views.information_state] == [view.history() for view in views]
        batch.step(batch.sample_actions())


@pytest.mark.parametrize("name", [*STYLE_NAMES, "ppo"])
def test_built_in_agents_play_as_their_probabilities_say(name):
    seen, agent = [game.observe(game.seat) for game in moments(2) if game.seat is not None], uno_agents.load(name)
    views = views_of(**{part: np.stack([one[part] for one in seen]) for part in seen[0]})
    played = np.mean([np.eye(89)[agent.act(views.observation, views.action_mask)] for _ in range(600)], axis=0)
    stated = agent.probabilities(views)
    assert abs(played - stated).max() < 0.09 and not played[stated == 0].any()


class Wrong(Assessor):
    def assess(self, observations, masks):
        return masks, None


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("duel-smal", "Did you mean 'duel-small'"),
        (f"{FIXTURES / 'house.toml'}", "too large to solve"),
        ("duel-small --agent search", "gives no probabilities"),
        ("duel-small --agent random --out x", "saves nothing"),
        ("duel-small --iterations 0", "--iterations"),
    ],
)
def test_bad_input_is_named(words, message, refusal):
    assert message in refusal(f"solve {words}")


def test_wrong_probabilities_are_refused():
    with pytest.raises(InputError, match="sum to 1"):
        uno_agents.nash_conv(Wrong(), "duel-small")


@pytest.mark.parametrize(
    ("name", "change"),
    [("duel-small", {"target_score": 3}), ("duel-small", {"target_score": 5}), ("duel-large", {"max_turns": 2000})],
)
def test_a_tree_that_is_far_too_large_is_refused_before_it_is_walked(name, change, monkeypatch):
    monkeypatch.setattr(walking, "_walk", lambda *arguments: pytest.fail("The walk began."))
    with pytest.raises(InputError, match="over 2,000,000,000 histories"):
        uno_agents.nash_conv("heuristic", Rules.small(name).replace(**change))


@pytest.mark.parametrize(("turns", "reason"), [(2000, "too long"), (12, "seem to have")])
def test_the_walk_refuses_a_large_tree_that_the_estimate_let_through(turns, reason, monkeypatch):
    monkeypatch.setattr(walking, "estimated_histories", lambda rules, deals: 0)
    with pytest.raises(InputError, match=reason):
        tree_of(Rules.small("duel-large").replace(max_turns=turns))


@pytest.mark.parametrize(
    ("name", "histories"),
    [("duel-small", 19_144), ("teams-small", 4_940), ("duel-large", 120_706_280), ("party-large", 369_594_120)],
)
def test_the_estimate_of_a_tree_is_near_its_size(name, histories):
    rules = Rules.small(name)
    assert walking.estimated_histories(rules, walking.deals_of(rules)[0]) == pytest.approx(histories, rel=0.25)
