"""The rules in words, prompts, and finding the move in a reply."""

import random
import re

import pytest

from support.games import EDITIONS, EVERY_WILD, VARIED_RULES, moments, play, position
from uno_env import IllegalMoveError, Rules
from uno_env._render.prompt import prompt_of

EVERYTHING = Rules(deck=EVERY_WILD, blank_rule="swap-hands")
OTHER_VALUES = {
    "edition": ["party-2025"],
    "num_players": [2, 9],
    "hand_size": [5],
    "deck": [EVERY_WILD | {"red-3": 1}, EVERY_WILD | {"wild": 0}],
    "speed_play": ["off", "everyone"],
    "turn_player_speed": [0.5],
    "uno_call": [False],
    "uno_penalty": [3],
    "link_mirrors": ["penalties", "all"],
    "must_play": [True],
    "stacking": [True, "mixed"],
    "blank_rule": [
        None,
        "shuffle-hands",
        {},
        {"skip": 1},
        {"skip": 2},
        {"reverse": True},
        *({"draw": draw, "who": who} for draw in (1, 3) for who in ("next", "chosen", "others")),
    ],
    "triforce_escape": [True],
    "target_score": [200, 500],
    "max_turns": [99],
    "teams": [2, 4],
    "signals": [True],
    "seven_zero": [True],
    "draw_until_playable": [True],
    "rounds": [1, 10],
}


def test_every_value_of_every_option_is_described_differently():
    assert OTHER_VALUES.keys() == EVERYTHING.options().keys()
    changed = [EVERYTHING.replace(**{name: value}) for name, values in OTHER_VALUES.items() for value in values]
    assert len({rules.describe() for rules in [EVERYTHING, *changed]}) == len(changed) + 1


@pytest.mark.parametrize(
    "rules", [*map(Rules, EDITIONS), *VARIED_RULES, Rules.small("duel-small"), Rules("classic", triforce_escape=True)]
)
def test_only_what_is_in_the_game_is_described(rules):
    text, names = rules.describe(), " ".join(rules.cards())
    for word in (
        "skip",
        "reverse",
        "draw-two",
        "point-taken",
        "wild",
        "draw-four",
        "pile-up",
        "drawn-together",
        "wild-force",
        "triforce",
        "absorbency",
        "blank",
    ):
        assert (word in text) == (word in names), word
    topics = {
        "Speed Play": rules.speed_play != "off",
        "Stacking": rules.stacking,
        "call uno": rules.uno_call,
        "Teams": rules.teams,
        "Signals": rules.signals,
        "- 7: ": rules.seven_zero,
        "until a card fits": rules.draw_until_playable,
        "points wins": rules.target_score,
    }
    topics |= {"linked": "drawn-together" in names, "mini-pile": "pile-up" in names, "challenge": "draw-four" in names}
    assert {topic: topic in text for topic in topics} == {topic: bool(there) for topic, there in topics.items()}


def test_a_prompt_is_the_same_in_any_resampling_and_explains_each_move():
    for number, game in enumerate(one for one in moments() if one.seat is not None):
        prompt = prompt_of(game)
        assert prompt == prompt_of(game.resample(game.seat, number))
        assert re.findall(r"^- (\S+): \w", prompt[1]["content"], re.MULTILINE) == game.legal_moves()
        assert [game.parse(f"Move: {move}") for move in game.legal_moves()] == game.legal_moves()


def test_a_leak_planted_in_a_prompt_would_show(monkeypatch):
    game = next(one for one in moments() if one.phase == "turn")
    whole = type(game).history
    monkeypatch.setattr(type(game), "history", lambda self, seat: whole(self, (seat + 1) % 6))
    assert prompt_of(game) != prompt_of(game.resample(game.seat, 0))


def on_turn():
    return position(["red-5 red-draw-two blue-3 wild wild-draw-four green-9 red-skip", "green-1"], "red-3")


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("RED 5", "red-5"),
        ("\ufeff  `red_5`.\r\n", "red-5"),
        ("**Move:** *Red Five*", "red-5"),
        ("- __Move__\uff1a red\u20115", "red-5"),
        ('"Move: red-5"', "red-5"),
        ("```text\nwild draw four\n```", "wild-draw-four"),
        ("Red Draw Two!", "red-draw-two"),
        ("Move: red +2", "red-draw-two"),
        ("Wild", "wild"),
        ("Answer: **wild**", "wild"),
        ("I could draw, or play blue-3.\r\n\r\nMove: red skip", "red-skip"),
        ("Not the wild.\n### Move:\n\nblue-3", "blue-3"),
        ("Next move: wild\nMove: red-5\n\n", "red-5"),
        ("<scratch>\nThe wild?\n</scratch>\nMove: red-5", "red-5"),
        ("<answer>\nMove: red-5\n</answer>", "red-5"),
        ("Move: red-5\nOnce more:\nMove: Red 5", "red-5"),
        ("~~Move: draw~~\nMove: red-5", "red-5"),
        ("<think>draw?\nMove: wild</think>\nred-5", "red-5"),
        ("Move: red-5\n<think>And then?\nwild</think>", "red-5"),
        ("Move: wild\nMaybe.</think> blue 3", "blue-3"),
        ("[THINK]\nMove: wild\n[/THINK]Move: blue 3", "blue-3"),
        ('{"reason": "no need to\\nMove: draw", "move": "red-5"}', "red-5"),
        ('So:\n```json\n{\n "worse": {\n  "move": "wild"\n },\n "Move": "red-5"\n}\n```', "red-5"),
        ("<answer>wild</answer>", "wild"),
        ("$$\n\\boxed{\\text{red-5}}\n$$", "red-5"),
        ("Keep the wild.\n\\(\\textbf{Move:}\\ \\boxed{red\\_5}\\)", "red-5"),
    ],
)
def test_decoration_and_reasoning_make_no_difference(reply, move):
    assert on_turn().parse(reply) == move


NO_LINE, NOT_A_MOVE = 'no line that starts with "Move:"', "one legal move and nothing else"
NOT_LAST = "must be the last line"


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("", NO_LINE),
        ("red", NO_LINE),
        ("I play red 5. I'll keep the wild for later.", NO_LINE),
        ("Save the wild.", NO_LINE),
        ("First there is red-5, and then", NO_LINE),
        ("red-5\nNo, I will play blue-3.", NO_LINE),
        ("1. red-5\n2. blue-3", NO_LINE),
        ("The worst move: draw", NO_LINE),
        ("<think>\nMove: red-5", NO_LINE),
        ('{"worse": {\n"move": "wild"\n}}', NO_LINE),
        ('{"worse": {\n"move": "wild"\n', NO_LINE),
        ("Move: red-5\nFinal move: wild", NOT_LAST),
        ("Move: red-5\nActually, Move: wild", NOT_LAST),
        ("Move: red-5\n<think>And then?</think>\nwild", NOT_LAST),
        ("<scratch>\nMove: red-5\n</scratch>\nI play the wild.", NOT_LAST),
        ("<seed:think>\nMove: red-5\n</seed:think>", NOT_LAST),
        ("\u25c1think\u25b7\nMove: red-5\n\u25c1/think\u25b7wild", NOT_LAST),
        ('{"move": "red-5", "final_move": "wild"}', NOT_LAST),
        ("<scratch>\nMove: red-5", "never closes"),
        ("Move: red-5 or blue-3", NOT_A_MOVE),
        ("Move:\n- red-5\n- blue-3", NOT_A_MOVE),
        ("Move: wild?", NOT_A_MOVE),
        ("Move: not draw", NOT_A_MOVE),
        ("Move: skip", NOT_A_MOVE),
        ("Move: draw 2", NOT_A_MOVE),
        ("Move: green-9", NOT_A_MOVE),
        ("Move: red-55", NOT_A_MOVE),
        ("Move: red-5\nMove: yellow-7", NOT_A_MOVE),
        ("Move: draw\nWait, that is silly.\nMove: red-5", "more than one move (draw, red-5)"),
        ('{"move": "draw", "move": "wild"}', "more than one move (draw, wild)"),
        *[(start * (200_000 // len(start)), NO_LINE) for start in ("{\n", '{"a":', "<think>", " ", "1 ", "```")],
        (None, "must be a string"),
        ("draw " * 50_000, "at most 200,000 characters"),
    ],
    ids=lambda text: repr(text)[:30],
)
def test_all_else_is_refused_with_the_reason(reply, problem):
    with pytest.raises(IllegalMoveError, match=re.escape(problem)):
        on_turn().parse(reply)


def test_seats_and_colours():
    pointing = play(position(["red-point-taken red-1 red-2", *["blue-1"] * 15]), "red-point-taken")
    assert {pointing.parse(reply) for reply in ("2", "Move: Seat 2", "player two.", '{"move": 2}')} == {"seat:2"}
    assert pointing.parse("Move: seat:12") == "seat:12"
    for named in ("1, 2", "1 2", "1.2", "seat:1-2", "**1**2", "seat one 2", "seat:-1", "-1", "seat \u22121"):
        with pytest.raises(IllegalMoveError):
            pointing.parse(f"Move: {named}")
    naming = play(position(["wild red-1 red-2", "blue-1"]), "wild")
    assert {naming.parse(reply) for reply in ("Red", "Move: colour red", "Move: color:red")} == {"color:red"}


ANSWERS = ["Move: {}", "**Move:** `{}`", "## MOVE: {}.", '{{"move": "{}"}}', "Move: $\\boxed{{\\text{{{}}}}}$"]
# These state the choice too, but not in the form that is asked for.
PROSE = ["I play {}.", "Move: {}, as it is best", "Final answer: {}", "My move is {}."]
CHATTER = ["I'll keep the {} for later.", "Save the {}.", "Reason: the worst move is {}.", "My next move is {}."]
CHATTER += ["{}", "- {}", "Next move: {}", "Answer: {}", "I play {}", "\\boxed{{{}}}", '{{"avoid": "{}"}}', "Move: {}?"]
CHATTER += ["<think>\nMove: {}\n</think>", "~~Move: {}~~", "Move: not {}", 'They would say "Move: {}".']


def readings(parse):
    """How often a move in chatter about others is read as itself, as another, or not at all."""
    chance, found = random.Random(0), {"right": 0, "wrong": 0, "refused": 0}
    for game in [one for one in moments() if len(one.legal_moves()) > 1] * 30:
        move, *others = chance.sample(game.legal_moves(), len(game.legal_moves()))
        is_in_form = chance.random() < 0.7
        chatter = CHATTER + ANSWERS * is_in_form
        parts = [form.format(chance.choice(others)) for form in chance.choices(chatter, k=chance.randint(1, 4))]
        parts.insert(chance.randint(0, len(parts)), chance.choice(ANSWERS if is_in_form else PROSE).format(move))
        try:
            found["right" if parse(game, chance.choice(["\n", "\r\n\r\n"]).join(parts)) == move else "wrong"] += 1
        except IllegalMoveError:
            found["refused"] += 1
    return found


def test_a_move_in_chatter_is_read_as_itself_or_refused():
    found = readings(lambda game, reply: game.parse(reply))
    assert found["wrong"] == 0 and found["right"] > 500


def test_a_parser_that_guesses_would_be_caught():
    assert readings(lambda game, reply: game.parse(reply.splitlines()[-1]))["wrong"] > 100
