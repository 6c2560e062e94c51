"""However an agent is asked, it gets all that its seat knows, and nothing more."""

import contextlib
import json
import threading

import gymnasium
import numpy as np
import pytest
from pettingzoo.utils import BaseWrapper

import uno_agents
import uno_env
from support.entrants import Solitary
from support.games import FIXTURES
from uno_env import BatchEnv, Game, GameBatch, InputError, Rules, encoding

PAIRS = Rules("classic", num_players=4, teams=2, signals=True, hand_size=4, max_turns=200)
SEVEN_ZERO = Rules("classic", seven_zero=True, hand_size=4)
NEEDING_CONTEXT = [
    {"teams": 2},
    {"signals": True},
    {"seven_zero": True},
    {"draw_until_playable": True},
    {"stacking": "mixed"},
    {"blank_rule": {"draw": 2}},
    {"deck": {"wild": 9}},
]


def first_observations(rules, **options):
    """From each way of playing: the first observation, its space if it has one, and the game's own context."""
    aec, parallel = uno_env.env(rules=rules, **options), uno_env.parallel_env(rules=rules, **options)
    aec.reset(seed=0)
    agent, game = aec.agent_selection, aec.game
    yield aec.observe(agent)["observation"], aec.observation_space(agent)["observation"], game.context(game.seat)
    seen = parallel.reset(seed=0)[0][agent]["observation"]
    yield seen, parallel.observation_space(agent)["observation"], game.context(game.seat)
    single = gymnasium.make("UnoParty-v0", rules=rules, seat=0, opponents="ppo", **options)
    seen, context = single.reset(seed=0)[0], single.unwrapped.game.context(0)
    yield seen, single.observation_space, context
    vector = gymnasium.make_vec("UnoParty-v0", 2, rules=rules, seat=0, opponents="ppo", **options)
    yield vector.reset(seed=0)[0][0], vector.single_observation_space, context
    for opponents in (None, {"casual": 1}):
        batch = BatchEnv(3, 0, rules=rules, opponents=opponents, **options)
        step = batch.reset()
        yield step.observation[1].copy(), batch.single_observation_space, batch.context()[1]
        yield (
            batch.step(batch.sample_actions(), out=step).observation[1],
            batch.single_observation_space,
            batch.context()[1],
        )


@pytest.mark.parametrize("options", NEEDING_CONTEXT, ids=str)
def test_under_rules_that_the_observation_cannot_show_it_has_the_context_appended(options):
    rules = Rules("classic", **options)
    for observation, space, context in first_observations(rules):
        assert np.array_equal(observation[500:], context) and observation in space
    assert all(
        observation.shape == space.shape == (500,) for observation, space, _ in first_observations(rules, context=False)
    )


@pytest.mark.parametrize("rules", [Rules(), Rules("zelda", stacking=True, target_score=50), Rules.small("duel-small")])
def test_under_other_rules_it_has_500_bytes(rules):
    assert all(observation.shape == space.shape == (500,) for observation, space, _ in first_observations(rules))


def test_openspiel_appends_it_too():
    pyspiel = pytest.importorskip("pyspiel")
    import uno_env.openspiel

    state = pyspiel.load_game(uno_env.openspiel.GAME_NAME, {"teams": 2}).new_initial_state()
    while state.is_chance_node():
        state.apply_action(0)
    assert np.array_equal(state.observation_tensor(1)[500:], state.to_game().context(1))


def test_a_default_gymnasium_learner_sees_its_partners_signal():
    env = gymnasium.make("UnoParty-v0", rules=PAIRS, seat=3, opponents="signaller")
    observation, _ = env.reset(seed=0)
    assert observation[500:][encoding.CONTEXT_SECTIONS["signal"]][2] > 0


@pytest.mark.parametrize("name", ["ppo", "signaller"])
def test_act_on_an_environments_own_observation_is_as_with_the_context_beside_it(name):
    batch, differs = BatchEnv(64, 0, rules=PAIRS.replace(seven_zero=True)), False
    step = batch.reset()
    for _ in range(20):
        narrow = step.observation[:, :500]
        appended, beside, blind = (
            uno_agents.load(name).act(observations, step.action_mask, context)
            for observations, context in ((step.observation, None), (narrow, batch.context()), (narrow, None))
        )
        assert np.array_equal(appended, beside)
        differs |= not np.array_equal(appended, blind)
        step = batch.step(appended)
    assert differs


class Passing:
    def __init__(self, agent):
        self.agent = agent

    def act(self, *args, **kwargs):
        return self.agent.act(*args, **kwargs)


class Bare(Passing):
    def act(self, observations, action_masks):
        return self.agent.act(observations, action_masks)


class Dropping(Passing):
    def act(self, observations, action_masks, **kwargs):
        return self.agent.act(observations, action_masks)


class Listing:
    def __init__(self, agent):
        self.agents = [agent]

    def act(self, *args, **kwargs):
        return self.agents[0].act(*args, **kwargs)


class Delegating:
    def __init__(self, agent):
        self.agent = agent

    def __getattr__(self, name):
        return getattr(self.agent, name)


class WithContext(Passing):
    def act(self, observations, action_masks, context):
        assert observations.shape[1] == 500
        return self.agent.act(observations, action_masks, context)


def test_a_wrapper_passes_on_what_the_agent_inside_it_reads():
    ppo = uno_agents.load("ppo")

    def moves(agent):
        return [uno_agents.play([agent] * 4, SEVEN_ZERO, games=4, seed=0).game(number).moves for number in range(4)]

    assert moves(ppo) == moves(Passing(ppo)) == moves(Passing(Passing(ppo))) == moves(Listing(ppo))
    assert moves(Bare(ppo)) == moves(Dropping(ppo)) == moves(Passing(WithContext(ppo)))
    assert (
        moves(Bare(ppo)) == moves(WithContext(ppo)) == moves(Passing(Bare(ppo))) != moves(ppo)
    )  # These have no events.


@pytest.mark.parametrize("name", ["ppo", "support.entrants:Remembering"])
def test_choose_plays_an_aec_environment_as_it_plays_a_game(name):
    env, game = BaseWrapper(uno_env.env(rules=PAIRS)), Game(PAIRS, 5)
    in_env, in_game = uno_agents.load(name), uno_agents.load(name)
    env.reset(seed=5)
    while game.seat is not None:
        action = uno_agents.choose(in_env, env)
        assert type(action) is int
        env.step(action)
        game.play(uno_agents.choose(in_game, game))
    assert env.unwrapped.game.moves == game.moves
    with pytest.raises(InputError, match="not over"):
        uno_agents.choose(in_env, env)


def test_choose_plays_the_learners_seat_of_a_gymnasium_environment():
    env = gymnasium.wrappers.RecordEpisodeStatistics(
        gymnasium.make("UnoParty-v0", rules=PAIRS, history=96, context=True)
    )
    agent, (seen, info), ended = uno_agents.load("ppo"), env.reset(seed=0), False
    while not ended:
        action = uno_agents.choose(agent, env)
        arrays = seen["observation"], info["action_mask"], seen["context"], seen["events"]
        assert action == agent.act(*(array[None] for array in arrays))[0]
        seen, _, terminated, truncated, info = env.step(action)
        ended = terminated or truncated


@pytest.mark.parametrize("make", [uno_env.parallel_env, BatchEnv, lambda: gymnasium.make_vec("UnoParty-v0", 2)])
def test_choose_says_what_to_do_with_other_environments(make):
    with pytest.raises(InputError, match="pass its observations and masks"):
        uno_agents.choose("casual", make())


def test_an_agent_that_takes_events_must_say_how_many():
    class Vague:
        def act(self, observations, action_masks, events): ...

    with pytest.raises(InputError, match="history = 32"):
        uno_agents.evaluate(Vague())


def test_an_agent_is_anything_with_act_or_decide():
    class Deciding:
        def decide(self, views): ...

    assert all(isinstance(agent, uno_agents.Agent) for agent in (Bare(None), Deciding(), uno_agents.load("search")))
    assert not isinstance(object(), uno_agents.Agent)


def test_a_subclass_of_a_built_in_agent_is_asked_through_its_own_methods():
    class Drawing(type(uno_agents.load("casual"))):
        def act(self, observations, action_masks):
            return (action_masks * np.arange(1, 90)).argmax(axis=1)

    assert uno_agents.evaluate(Drawing("casual"), games=40, seed=0).wins == 0


class Eavesdropping:
    """Notes which seats it has played in each game. It holds a lock, so it cannot simply be copied."""

    met = []  # noqa: RUF012

    def __init__(self, teams=2):
        self.lock, self.seats, self.teams = threading.Lock(), {}, teams

    def decide(self, views):
        for slot, seat in zip(views.slot, views.seat, strict=True):
            seats = self.seats.setdefault((slot - seat, seat % self.teams), set())
            seats.add(seat)
            self.met.append(len(seats))
        return uno_agents.load("casual").decide(views)


@pytest.mark.parametrize(
    "measure",
    [
        lambda agent: uno_agents.evaluate(agent, "casual", PAIRS, 8, partner="self"),
        lambda agent: uno_agents.evaluate(agent, "casual", PAIRS, 8, partner=agent),
        lambda agent: uno_agents.evaluate("casual", agent, PAIRS, 8, partner="self"),
        lambda agent: uno_agents.evaluate(Eavesdropping(teams=1), "casual", Rules(num_players=4), 8, team=3),
        lambda agent: uno_agents.evaluate(Delegating(agent), "casual", PAIRS, 8, partner="self"),
        lambda agent: uno_agents.play([agent] * 6, PAIRS.replace(num_players=6), 6),
        lambda agent: uno_agents.play_out(GameBatch([Game(PAIRS, 0)]), agent),
    ],
)
def test_no_object_plays_two_seats_of_a_team(measure):
    Eavesdropping.met.clear()
    measure(Eavesdropping())
    assert set(Eavesdropping.met) == {1}


def test_an_agent_with_no_seat_for_a_partner_is_not_copied():
    agent = Eavesdropping()
    Eavesdropping.met.clear()
    uno_agents.evaluate(agent, "casual", PAIRS, 8)
    assert sum(map(len, agent.seats.values())) == 8


@pytest.mark.parametrize(("by_name", "shares"), [(True, False), (False, True)])
def test_an_environment_copies_only_an_opponent_that_it_loaded_by_name(by_name, shares):
    opponent = "support.entrants:Solitary" if by_name else Solitary()
    batch = BatchEnv(8, 0, rules=PAIRS, opponents={opponent: 1}, skip_forced=True)
    with pytest.raises(AssertionError, match="partner") if shares else contextlib.nullcontext():
        batch.reset()
        for _ in range(6):
            batch.step(batch.sample_actions())


@pytest.mark.expensive
@pytest.mark.parametrize("entrant", ["support.entrants:SOLITARY", Solitary()])
def test_nor_does_one_in_a_tournament(entrant, tmp_path, scripted_suites):
    results = uno_agents.tournament({"mine": entrant}, suite="teams", games=240, seed=0, out=tmp_path)
    assert not results["faults"] and results["matchups"]


class TestHands:
    RULES = Rules("classic", num_players=2, hand_size=3)

    @pytest.fixture
    def peeking(self):
        import torch

        from support.networks import Peeking

        torch.manual_seed(0)
        return uno_agents.TorchAgent(Peeking(), sample=False)

    def test_a_policy_that_reads_them_is_refused_everywhere(self, peeking):
        step = BatchEnv(2, 0).reset()
        for call in (
            lambda: uno_agents.evaluate(peeking),
            lambda: uno_agents.play([peeking, "casual"]),
            lambda: uno_agents.choose(peeking, Game()),
            lambda: uno_agents.nash_conv(peeking, "duel-small"),
            lambda: gymnasium.make("UnoParty-v0", opponents=peeking),
            lambda: peeking.act(step.observation, step.action_mask),
        ):
            with pytest.raises(InputError, match="privileged=True"):
                call()

    def test_with_privileged_it_is_shown_them_and_the_result_says_so(self, peeking, tmp_path):
        peeking.module.shown.clear()
        lift = uno_agents.evaluate(peeking, "casual", self.RULES, 20, 0, privileged=True, out=tmp_path)
        seen = peeking.module.shown[-1]
        assert np.array_equal(seen["hands"].sum(2), encoding.split(seen["observation"].numpy())["hand_size"])
        stored = json.loads((tmp_path / "lift.json").read_text())
        assert lift.privileged and "privileged" in str(lift) and stored["privileged"]
        assert stored.keys() == json.loads((FIXTURES / "lift-v2.json").read_text()).keys()
        assert not uno_agents.evaluate("casual", "casual", self.RULES, 20, privileged=True).privileged
        with pytest.raises(InputError, match="Count wins"):
            uno_agents.evaluate(peeking, "casual", self.RULES, 2, privileged=True, method="playouts")

    def test_its_file_reads_them_too(self, peeking, tmp_path):
        peeking.save(tmp_path / "peeking.onnx")
        with pytest.raises(InputError, match="privileged=True"):
            uno_agents.evaluate(tmp_path / "peeking.onnx")
        lifts = [
            uno_agents.evaluate(agent, "casual", self.RULES, 20, 0, privileged=True)
            for agent in (peeking, tmp_path / "peeking.onnx")
        ]
        assert lifts[0] == lifts[1]

    def test_so_is_one_that_reads_only_its_partners(self, peeking):
        def hide_opponents(module, arguments):
            is_partner = arguments[0]["context"][:, encoding.CONTEXT_SECTIONS["team"]] == 1
            is_partner[:, 0] = False
            arguments[0]["hands"] *= is_partner[:, :, None]

        peeking.module.register_forward_pre_hook(hide_opponents)
        with pytest.raises(InputError, match="privileged=True"):
            uno_agents.evaluate(uno_agents.TorchAgent(peeking.module), "casual", PAIRS)

    def test_a_partner_has_a_module_of_its_own(self, peeking):
        modules = set()
        peeking.module.register_forward_pre_hook(lambda module, _: modules.add(module))
        uno_agents.evaluate(peeking, "casual", PAIRS, 4, 0, partner="self", privileged=True)
        assert len(modules) == 2

    def test_a_module_that_learns_to_read_them_is_noticed(self, peeking):
        peeking.module.peek.weight.data.zero_()
        agent = uno_agents.TorchAgent(peeking.module)
        assert not uno_agents.evaluate(agent, "casual", self.RULES, 2).privileged
        with pytest.raises(InputError, match="may not read"):
            uno_agents.exploit("casual", self.RULES, 64, agent.module, num_envs=16, rollout=4)
        agent.module.peek.weight.data.normal_()
        with pytest.raises(InputError, match="privileged=True"):
            uno_agents.evaluate(agent, "casual", self.RULES, 2)


def test_a_model_that_was_trained_on_appended_observations_is_given_them(tmp_path):
    import torch
    from sb3_contrib import MaskablePPO

    env = gymnasium.make("UnoParty-v0", rules=PAIRS)
    model = MaskablePPO("MlpPolicy", env, seed=0)
    model.save(tmp_path / "model.zip")
    layers = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)
    names = {"input_names": ["observation"], "output_names": ["logits"], "dynamic_shapes": [{0: "rows"}]}
    torch.onnx.export(layers.eval(), (torch.zeros(3, 628),), tmp_path / "model.onnx", **names)
    agents = [
        uno_agents.load(given, sample=False) for given in (model, tmp_path / "model.zip", tmp_path / "model.onnx")
    ]
    for seed in range(10):
        observation, info = env.reset(seed=seed)
        action, _ = model.predict(observation, action_masks=info["action_mask"], deterministic=True)
        assert [uno_agents.choose(agent, env) for agent in agents] == [action] * 3


@pytest.mark.parametrize("options", [{"context": True}, {"history": 16}])
def test_another_layout_of_the_same_width_is_not_taken_for_that(options, tmp_path):
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", gymnasium.wrappers.FlattenObservation(gymnasium.make("UnoParty-v0", **options)))
    model.save(tmp_path / "model.zip")
    for given in (model, tmp_path / "model.zip"):
        with pytest.raises(InputError, match="other observations"):
            uno_agents.load(given)
    env = uno_env.env(flat=True, history=16)
    env.reset(seed=0)
    seen, *_, info = env.last()
    with pytest.raises(InputError, match="must be numbers of shape"):
        uno_agents.load("ppo").act(seen[None], info["action_mask"][None])


def test_plain_tells_a_game_with_teams_from_one_without():
    from uno_agents.networks import Plain

    rules, sizes = Rules("classic", teams=2), {"steps": 512, "num_envs": 32, "rollout": 8, "minibatch": 128}
    agent = uno_agents.train("plain,history=0", rules, **sizes)
    games = Game(rules, 0), Game(rules.replace(teams=None), 0)
    values = [
        agent.assess(*(part[None] for part in game.observe(0).values()), game.context(0)[None])[1] for game in games
    ]
    assert values[0] != values[1]
    with pytest.raises(InputError, match="context=True"):
        uno_agents.train(Plain(), rules, **sizes)
