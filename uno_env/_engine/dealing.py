"""The start of a game and of a round."""

from uno_env._engine import events
from uno_env._engine.actions import COLOR
from uno_env._engine.cards import DRAW_FOUR, DRAW_TWO, NO_COLOR, NUM_KINDS, REVERSE, SKIP, color_of, face_of, is_number
from uno_env._engine.events import report, report_hand, report_value
from uno_env._engine.hands import empty_hand, gain_face_down
from uno_env._engine.knowledge import forget_everything
from uno_env._engine.penalties import penalty_of
from uno_env._engine.piles import FACE_UP, discard, draw_penalty, put_on_draw_pile, shuffle_draw_pile, take_card
from uno_env._engine.questions import ask, begin_turn, end_turn, skip_seats
from uno_env._engine.rng import scramble
from uno_env._engine.table import NOBODY, POINTED_AT, Table, next_seat, on_table
from uno_env._jit.decorators import jit


@jit
def clear_game(table: Table, seed: int) -> None:
    """Forget all that outlasts a round. The last seat deals first."""
    report(table, events.NEW_GAME, NOBODY)
    table.random = scramble(seed)
    for number in range(table.rounds):
        table.round_winners[number] = NOBODY
    table.rounds_won = 0
    table.winner = table.round_winner = table.offender = NOBODY
    table.dealer = table.num_players - 1
    for seat in range(table.num_players):
        table.scores[seat] = table.points_lost[seat] = table.seats[seat, POINTED_AT] = 0


@jit
def clear_round(table: Table) -> None:
    for seat in range(table.num_players):
        empty_hand(table, seat)
        table.last_signals[seat] = 0
    for card in range(NUM_KINDS):
        table.discards[card] = table.mini_pile[card] = 0
    forget_everything(table)
    table.draw_size = table.discard_size = table.mini_size = table.returned_size = 0
    table.turns = table.penalty = 0
    table.first_linked = table.second_linked = table.target = NOBODY
    table.direction = 1


@jit
def _shuffle_deck(table: Table) -> None:
    for card in range(NUM_KINDS):
        put_on_draw_pile(table, card, table.deck[card])
        table.first_copy[card + 1] = table.draw_size
    table.shuffled_size = table.draw_size
    shuffle_draw_pile(table)


@jit
def _turn_up_first_card(table: Table) -> int:
    """Party turns cards until a number shows. The others shuffle a Wild Draw Four back."""
    while True:
        card = take_card(table, FACE_UP)
        report_value(table, events.TURN_UP, NOBODY, card)
        if table.start_on_number and not is_number(card):
            discard(table, card)
        elif card == DRAW_FOUR:
            report_value(table, events.RETURN, NOBODY, card)
            put_on_draw_pile(table, card, 1)
            shuffle_draw_pile(table)
            table.returned_size = table.draw_size
        else:
            return card


@jit
def _obey_first_card(table: Table) -> None:
    table.turn = table.dealer
    face = face_of(table.top)
    if table.color == NO_COLOR:
        table.turn = next_seat(table)
        ask(table, COLOR, table.turn)
    elif face == REVERSE:
        table.direction = -1
        begin_turn(table, table.dealer)
    elif face == SKIP or face == DRAW_TWO:
        draw_penalty(table, next_seat(table), penalty_of(table.top))
        skip_seats(table, 1)
    else:
        end_turn(table)


@jit
def prepare_round(table: Table) -> None:
    report(table, events.ROUND, table.dealer)
    clear_round(table)
    _shuffle_deck(table)


@jit
def deal_cards(table: Table) -> None:
    for seat in range(table.num_players):
        for _ in range(table.hand_size):
            gain_face_down(table, seat, take_card(table, seat))
        report_hand(table, events.HAND, seat, NOBODY)
    table.top = _turn_up_first_card(table)
    table.color = color_of(table.top)
    _obey_first_card(table)


@jit
def deal_game(table: Table, seed: int) -> None:
    clear_game(table, seed)
    prepare_round(table)
    deal_cards(table)


@jit
def deal_next_round(table: Table) -> None:
    """The deal passes to the left."""
    table.dealer = on_table(table, table.dealer + 1)
    prepare_round(table)
    deal_cards(table)
