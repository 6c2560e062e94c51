"""What the engine reports while `table.logging` is on. Who may see which event is decided by its reader."""

from uno_env._engine.table import LOG_SIZE, NOBODY, Table
from uno_env._jit.decorators import jit

EVENT_NAMES = (
    "round",
    "hand",
    "turn-up",
    "return",
    "reshuffle",
    "play",
    "speed-play",
    "wrong-claim",
    "draw",
    "forced-draw",
    "no-card",
    "keep",
    "skip",
    "uno",
    "silence",
    "catch",
    "color",
    "accept",
    "challenge",
    "show",
    "guilty",
    "innocent",
    "answer",
    "point",
    "target",
    "link",
    "unlink",
    "guess",
    "give",
    "pile-start",
    "pile-add",
    "pile-take",
    "out",
    "cut-off",
    "forfeit",
)
(
    ROUND,
    HAND,
    TURN_UP,
    RETURN,
    RESHUFFLE,
    PLAY,
    SPEED_PLAY,
    WRONG_CLAIM,
    DRAW,
    FORCED_DRAW,
    NO_CARD,
    KEEP,
    SKIP,
    UNO,
    SILENCE,
    CATCH,
    COLOR,
    ACCEPT,
    CHALLENGE,
    SHOW,
    GUILTY,
    INNOCENT,
    ANSWER,
    POINT,
    TARGET,
    LINK,
    UNLINK,
    GUESS,
    GIVE,
    PILE_START,
    PILE_ADD,
    PILE_TAKE,
    OUT,
    CUT_OFF,
    FORFEIT,
) = range(len(EVENT_NAMES))


@jit
def report_between(table: Table, event: int, seat: int, other: int, value: int) -> None:
    """An event between two seats. Its value is a card, a colour, an action or points."""
    if table.logging:
        if 0 <= table.log_next < LOG_SIZE:
            row = table.log[table.log_next]
            row[0], row[1], row[2], row[3] = event, seat, other, value
        table.log_next += 1


@jit
def report_value(table: Table, event: int, seat: int, value: int) -> None:
    report_between(table, event, seat, NOBODY, value)


@jit
def report(table: Table, event: int, seat: int) -> None:
    report_between(table, event, seat, NOBODY, 0)


@jit
def report_hand(table: Table, event: int, seat: int, other: int) -> None:
    """One event per card, in the order of kinds, which says nothing of when a card was drawn."""
    if table.logging:
        for card in range(table.hands.shape[1]):
            for _ in range(table.hands[seat, card]):
                report_between(table, event, seat, other, card)
