"""The searcher, and the belief that it deals its worlds from."""

import numpy as np
import pytest

import uno_agents
from support.games import FILLER, FIXTURES, arrays_at, moments, play, position
from uno_agents._loading.agents import policy_of
from uno_agents._search.values import HORIZON_WITH_TWO_TEAMS as HORIZON
from uno_agents._search.values import playout_values
from uno_env import BatchEnv, Game, GameBatch, InputError, Rules, encoding
from uno_env._batch.games import batch_of
from uno_env._seats.adapter import adapt
from uno_env._seats.views import views_at

BLUE = slice(42, 56)


@pytest.mark.parametrize("prior", ["ppo", "heuristic"])
def test_search_and_its_belief_are_blind_to_what_the_seat_cannot_know(prior):
    ppo = uno_agents.load("ppo")
    for number, game in enumerate(moments(2)):
        if game.seat is not None:
            before = game.position()
            games = game, game.resample(game.seat, number)
            moves = [uno_agents.choose(uno_agents.load("search", 3, budget=48, prior=prior), one) for one in games]
            assert moves[0] == moves[1]
            assert moves[0] in game.legal_moves()
            assert np.array_equal(*(ppo.belief(views_at(one)) for one in games))
            assert game.position() == before


def naming_a_color(draw_pile=("blue-8",) * 8 + ("green-2",) * 2):
    """`heuristic` names blue, and the opponent has one card, which is the same as any in the draw pile."""
    return play(position(["wild blue-1 blue-2", "blue-9"], draw_pile=list(draw_pile)), "wild")


def test_search_leaves_its_prior_on_clear_evidence():
    game = naming_a_color()
    assert uno_agents.choose(uno_agents.load("heuristic"), game) == "color:blue"
    assert uno_agents.choose(uno_agents.load("search", prior="heuristic", budget=2000), game) != "color:blue"
    assert uno_agents.choose(uno_agents.load("search", prior="heuristic", budget=1), game) == "color:blue"


class Sure:
    """A belief that the next hand has blue cards, or has none."""

    def __init__(self, log_odds=-20):
        self.log_odds = log_odds

    def belief(self, views):
        log_odds = np.zeros((len(views), 16, 64))
        log_odds[:, 1, BLUE] = self.log_odds
        return log_odds


class Believing(Sure):
    """An agent that brings its own belief, and has only `decide`."""

    def decide(self, views):
        return uno_agents.load("heuristic").decide(views)


@pytest.mark.parametrize(
    ("options", "names_blue"),
    [
        ({"prior": "heuristic", "belief": Sure(20)}, False),
        ({"prior": "heuristic", "belief": Sure()}, True),
        ({"prior": "heuristic", "belief": f"{__name__}:Sure"}, True),
        ({"prior": "heuristic", "belief": f"{__name__}:Sure,log_odds=20"}, False),
        ({"prior": Believing()}, True),
        ({"prior": Believing(), "belief": "counting"}, False),
    ],
)
def test_search_follows_the_belief_that_it_is_given_or_else_its_priors(options, names_blue):
    move = uno_agents.choose(uno_agents.load("search", budget=400, **options), naming_a_color())
    assert (move == "color:blue") == names_blue


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "budget"),
        ({"budjet": 5}, "Did you mean 'budget'"),
        ({"belief": "heuristic"}, "method belief"),
        ({"belief": Sure}, "method belief"),
        ({"prior": 3}, "not an agent"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        uno_agents.load("search", **options)


@pytest.mark.parametrize("prior", ["ppo", "duellists"])
@pytest.mark.parametrize("later_rounds", [{}, {"rounds": 2}, {"target_score": 30}])
def test_it_plays_whole_games(prior, later_rounds):
    rules = Rules("classic", num_players=2, hand_size=3, max_turns=60, **later_rounds)
    lift = uno_agents.evaluate(uno_agents.load("search", budget=12, prior=prior), "random", rules, 8, 0)
    assert lift.lift > 1.2


def test_the_fingers_in_its_worlds_are_those_that_its_opponents_would_point():
    game = position([["red-point-taken", *FILLER], FILLER, ["blue-1"], FILLER])
    play(game, "red-point-taken", "seat:1", "seat:3", "seat:0")
    searcher = adapt(uno_agents.load("search", opponents="heuristic"))
    for world in searcher._worlds(views_at(game), 20, np.zeros((1, 16, 64))):
        assert (world.seat, *(world.position()["answers"][seat] for seat in (0, 1))) == (3, "seat:2", "seat:2")


def test_a_playouts_value_is_the_mean_of_the_critics_from_both_sides_up_to_the_horizon():
    """Both seats draw and pass in turn, and the critic's value is its own hand's size, plus 100 in the second seat."""
    deck = dict.fromkeys(Rules("classic").cards(), 0) | {"red-1": 200}
    game = Game(Rules("classic", num_players=2, deck=deck), 0)

    class Drawer:
        def act(self, observations, masks):
            return np.where(masks[:, game.action_of("draw")], game.action_of("draw"), game.action_of("pass"))

        def assess(self, observations, masks):
            seen = encoding.split(observations[:, : encoding.OBSERVATION_SIZE])
            return np.eye(89)[self.act(observations, masks)], seen["hand"].sum(axis=1) + 100.0 * (
                seen["dealer"][:, 0] == 0
            )

    prior = adapt(Drawer())
    own_sizes = 7 + np.arange(1, HORIZON + 1) // 2

    def value(opponents):
        return playout_values(batch_of(GameBatch([game])), np.array([0]), prior, opponents, np.array([0]))[0]

    assert value(adapt(Drawer())) == own_sizes.mean()
    assert value(prior) == -50


def test_a_playout_that_ends_early_counts_its_result_for_the_rest():
    game = position(["red-1", FILLER], rules={"uno_call": False, "speed_play": "off"})
    ppo = policy_of("ppo")
    _, (first,) = uno_agents.load("ppo").assess(*arrays_at(game, 96))
    values = playout_values(batch_of(GameBatch([game, game])), np.array([0, 1]), ppo, ppo, np.zeros(2, int))
    expected = (first + 2 * HORIZON - 1) / (2 * HORIZON)
    assert values == pytest.approx([expected, -expected])


def test_the_belief_learns_from_a_draw_and_from_a_signal():
    ppo = uno_agents.load("ppo")
    game = Game(Rules("classic", num_players=2), 0)
    color = encoding.ACTION_NAMES.index(f"color:{game.position()['color']}") - 64
    log_odds = ppo.belief(views_at(play(game, "draw", "pass")))
    assert (log_odds.shape, log_odds.dtype) == ((1, 16, 64), np.float32)
    assert not log_odds[:, [0, *range(2, 16)]].any()
    by_color = log_odds[0, 1, :56].reshape(4, 14).mean(axis=1)
    assert by_color[color] < np.delete(by_color, color).min() - 1

    def after(signal):
        pairs = play(Game(Rules("classic", teams=2, signals=True), 0), signal)
        return ppo.belief(views_at(play(pairs, "draw", "pass")))

    assert np.abs(after("color:blue") - after("color:green"))[0, 3].max() > 0.5


@pytest.mark.parametrize("player", ["ppo", "heuristic"])
def test_the_belief_tells_the_true_hand_from_uniform_ones(player):
    agent = uno_agents.load(player)
    batch = BatchEnv(300, 0, edition="classic", num_players=2, history=96, skip_forced=True)
    step = batch.reset()
    for _ in range(80):
        step = batch.step(agent.act(step.observation, step.action_mask, events=batch.events()))
    views = batch.views()
    uniform = views.resample(15).hands().reshape(300, 15, 16, 64)
    hands = np.concatenate([batch.hands()[:, None], uniform], axis=1)
    weights = np.exp((hands * uno_agents.load("ppo").belief(views)[:, None]).sum(axis=(2, 3)))
    assert np.log(weights[:, 0] / weights.mean(axis=1)).mean() > 0.7


def test_a_belief_trains_in_torch_and_its_file_gives_the_same_log_odds(tmp_path):
    torch = pytest.importorskip("torch")
    from uno_agents.networks import Belief

    views = views_at(moments(2)[5])
    torch.manual_seed(0)
    network = Belief()
    network(views)[0, 1, 3].backward()
    torch.optim.SGD(network.parameters(), 0.1).step()
    network.save(tmp_path / "belief.npz")
    loaded = adapt(uno_agents.load("search", belief=tmp_path / "belief.npz"))._believer
    assert loaded.belief(views).any()
    assert loaded.belief(views) == pytest.approx(network(views).detach().numpy(), abs=1e-4)


def test_a_stored_belief_still_opens():
    believer = adapt(uno_agents.load("search", belief=FIXTURES / "belief-v1.npz"))._believer
    log_odds = believer.belief(views_at(play(Game(Rules("classic", num_players=2), 0), "draw", "pass")))
    assert log_odds[0, 1, [28, 42, 56]] - log_odds[0, 1, 0] == pytest.approx([-4.627, -0.006, -0.752], abs=2e-3)
