import io
import random
import re
import shlex

import pytest

from support.games import VARIED_RULES, moments, play, position
from support.scenes import cards_named, command, twins_for_seat_0
from uno_agents._apps.names import names_of
from uno_agents._apps.session import Session
from uno_agents._apps.terminal import Terminal
from uno_agents._apps.typed import menu_of, move_typed
from uno_agents._loading.agents import policy_of
from uno_env import Game, InputError
from uno_env._render.words import Words
from uno_env._seats.adapter import adapt

AGAINST = ("--against", "casual")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def typing(monkeypatch):
    return lambda text: monkeypatch.setattr("sys.stdin", io.StringIO(text))


class Person(io.TextIOBase):
    """Standard input that reads the screen, and types one of its menu's moves, by number or by name."""

    def __init__(self, capsys, seed):
        self.capsys, self.chance, self.screens = capsys, random.Random(seed), []

    def readline(self):
        self.screens.append(self.capsys.readouterr().out)
        menu = re.findall(r"\[(\d+)\] (\S+(?: \S+)*)", self.screens[-1])
        if self.chance.random() < 0.1:
            return self.chance.choice(["hint", "table", "help", "nonsense"]) + "\n"
        return self.chance.choice(self.chance.choice(menu[:-1] or menu)) + "\n"


def words_for(view):
    return Words.of(view.rules, view.seat, names_of([""] * len(view.seats), []))


def typed(line, view):
    return move_typed(line, view, words_for(view))


def seen_so_far(game, seat):
    return {card for event in game.history(seat) for card in event.cards}


@pytest.mark.parametrize("number", range(len(VARIED_RULES)))
def test_a_whole_game_shows_no_hidden_card_and_fits_80_columns(number, monkeypatch, capsys):
    rules, person, known = VARIED_RULES[number], Person(capsys, number), []
    Game(rules, number).save("start.json")
    real_init = Session.__init__

    def note_what_is_known(session, game, *others):
        real_init(session, game, *others)
        read = person.readline
        monkeypatch.setattr(person, "readline", lambda: (known.append(seen_so_far(game, 1)), read())[1])

    monkeypatch.setattr(Session, "__init__", note_what_is_known)
    monkeypatch.setattr("sys.stdin", person)
    assert command("play", "--resume", "start.json", "--seat", 1, *AGAINST, "--coach", "support.scenes:Assessor") == 0
    game = Game.load("uno-game-1.json")
    assert game.seat is None
    screens, known = [*person.screens, capsys.readouterr().out], [*known, seen_so_far(game, 1)]
    assert len(screens) > 2
    for screen, cards in zip(screens, known, strict=True):
        assert cards_named(screen) <= cards
        assert max(map(len, screen.splitlines())) <= 80
        assert "\x1b" not in screen


def test_games_that_differ_only_in_secrets_print_the_same(typing, capsys):
    class Passer:
        def act(self, observations, masks):
            return [masks.shape[1] - 1 - masks[0, ::-1].argmax()]

    printed = []
    for game in twins_for_seat_0():
        typing("hint\nr1\ndraw\n")
        Terminal(
            Session(game, dict.fromkeys([1, 2], adapt(Passer()))), 0, lambda: policy_of("support.scenes:Assessor")
        ).play()
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
    assert "Hint: draw a card 98%, play red 1 2%; value +0.02" in printed[0]
    assert "Seat 2 draws 1 card." in printed[0]


def test_a_lost_race_is_told(typing, capsys):
    game = position(["red-1 blue-2 blue-3", "red-5 green-1"], rules={"turn_player_speed": 1e18})
    typing("r5\n")
    Terminal(Session(game, {0: policy_of("casual")}), 1, None).play()
    assert "You race to lay red 5.\n  You lose the race to Seat 0.\n  Seat 0 plays red 1." in capsys.readouterr().out


HAND = "red-5 red-skip red-reverse red-draw-two red-point-taken blue-3 blue-4 wild wild-draw-four wild-pile-up"


@pytest.mark.parametrize(
    ("move", "lines"),
    [
        ("red-5", ["r5", "R5", " Red 5\r", "red-5", "5 red", "1", "\ufeffred_5", "\uff52\uff15"]),
        ("red-skip", ["rs", "skip", "red skip"]),
        ("red-reverse", ["rr", "rev"]),
        ("red-draw-two", ["r+2", "+2", "Red Draw 2", "rd2"]),
        ("red-point-taken", ["rp", "point taken"]),
        ("wild", ["w", "Wild"]),
        ("wild-draw-four", ["+4", "w4", "wild draw four", "wd4"]),
        ("wild-pile-up", ["pile up"]),
        ("draw", ["d", "DRAW", "10"]),
    ],
)
def test_moves_as_people_type_them(move, lines):
    view = position([HAND, "green-1"], "red-3")._view(0)
    assert [typed(line, view) for line in lines] == [move] * len(lines)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("b4", "cannot play blue 4"),
        ("g7", "no green 7"),
        ("11", "not one of your choices"),
        ("uno", "not one of your choices"),
        ("", "Type a move"),
        ("\x1b[2Jx", r"'\\x1b\[2Jx' is not a move"),
        ("skip", "Which one: red Skip or blue Skip"),
    ],
)
def test_a_line_that_is_no_legal_move_gets_the_reason(line, reason):
    with pytest.raises(InputError, match=reason):
        typed(line, position(["red-skip blue-skip blue-4", "green-1"], "red-skip")._view(0))


def test_every_legal_move_can_be_typed_by_name_and_by_number():
    for game in moments():
        if game.seat is not None:
            view = game._view(game.seat)
            assert sorted(menu_of(view).values()) == sorted(game.legal_moves())
            for key, move in menu_of(view).items():
                assert {typed(line, view) for line in (key, move, words_for(view).label(move, view))} == {move}


def test_a_number_is_the_seat_when_a_seat_is_asked_for():
    game = play(position(["red-point-taken red-1 red-2", "blue-1", "blue-2"]), "red-point-taken")
    assert [typed(line, game._view(0)) for line in ("2", "Seat 1", "bear")] == ["seat:2", "seat:1", "seat:2"]


@pytest.mark.parametrize("ending", ["quit\n", ""])
def test_leaving_saves_and_the_printed_command_goes_on(ending, typing, capsys):
    typing("nonsense\n1\n" + ending)
    assert command("play", "--edition", "classic", "--seed", 5, "--match", *AGAINST) == 0
    printed, first = capsys.readouterr().out, Game.load("uno-game-1.json")
    assert "'nonsense' is not a move" in printed
    assert (first.seat, first.rules.target_score) == (0, 500)
    typing("1\n")
    assert command(*shlex.split(printed.splitlines()[-1])[1:]) == 0
    assert Game.load("uno-game-1.json").position() == first.position()
    assert len(Game.load("uno-game-2.json")._actions) > len(first._actions) > 0


def test_colour_needs_a_terminal_and_yields_to_no_color(typing, capsys, monkeypatch):
    def printed():
        typing("")
        command("play", "--seed", 1, "--save", "game.json", "--overwrite", *AGAINST)
        return capsys.readouterr().out

    plain = printed()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    tinted = printed()
    assert tinted != plain == re.sub("\x1b\\[\\d+m", "", tinted)
    monkeypatch.setenv("NO_COLOR", "1")
    assert printed() == plain


def test_the_default_opponents_and_coach_are_ppo(typing, capsys):
    typing("hint\n")
    assert command("play", "--seed", 1) == 0
    assert re.search(r"against ppo.*Hint: [\w ]+ \d+%.*value [+-]", capsys.readouterr().out, re.DOTALL)


class Cheat:
    def act(self, observations, masks):
        return masks.argmin(axis=1)


def test_an_agents_illegal_move_does_not_show_its_cards():
    game = position(["red-1 red-2", "blue-1"])
    with pytest.raises(InputError, match="seat 0 gave no legal move") as error:
        Terminal(Session(game, {0: adapt(Cheat())}), 1, None).play()
    assert not cards_named(str(error.value))


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--seat", 8], "--seat must be"),
        (["--match", 0], "target_score must be"),
        (["--players", 2, "--against", "casual", "random"], "2 agents for 1"),
        (["--against", "heurstic"], "Did you mean 'heuristic'"),
        (["--resume", "none.json"], "Cannot read the record"),
        (["--resume", "none.json", "--players", 3], "its own rules"),
        (["--save", "."], "is a folder"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(words, reason, capsys, folder):
    assert command("play", *AGAINST, *words) == 2
    assert reason in capsys.readouterr().err
    assert not list(folder.iterdir())
