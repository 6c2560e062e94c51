"""The rules, the table and the observation's layout, for compiled code."""

from uno_env._encoding import layout
from uno_env._encoding.context import write_context
from uno_env._encoding.events import NO_WRAP, add_entries, extend_key, write_rows
from uno_env._encoding.layout import HIGHEST, MOST
from uno_env._encoding.observation import write_mask, write_observation
from uno_env._encoding.rewards import loss_of
from uno_env._encoding.state import hands_of
from uno_env._engine import events
from uno_env._engine.actions import (
    ANY_COLOR,
    ANY_SEAT,
    CALL_UNO,
    CATCH,
    CATCH_PLAYER,
    CHALLENGE,
    COLOR,
    DRAW,
    DRAWN,
    FIRST_COLOR,
    FIRST_SEAT,
    FIRST_WORD,
    MAX_PLAYERS,
    NO_ACTION,
    OVER,
    PASS,
    PILE,
    SIGNAL,
    SPEED,
    TARGET,
    TURN,
    WORD_NAMES,
    Actions,
    allows,
    any_action,
    only,
    only_action,
    pop_action,
    seat_actions,
    single,
)
from uno_env._engine.cards import (
    BLANK,
    COLOR_NAMES,
    DRAW_FOUR,
    DRAW_TWO,
    DRAWN_TOGETHER,
    FORCE,
    NO_COLOR,
    NUM_COLORS,
    NUM_FACES,
    NUM_KINDS,
    PILE_UP,
    POINT_TAKEN,
    POINTS,
    REVERSE,
    SKIP,
    TRIFORCE,
    WILD,
    WILD_FACE,
    WILD_NAMES,
    WILDS,
    cards_of_color,
    cards_of_face,
    color_of,
    face_of,
    has,
    is_number,
    playable_on,
)
from uno_env._engine.dealing import clear_game, deal_cards, deal_game, prepare_round
from uno_env._engine.editions import EDITIONS
from uno_env._engine.flow import apply_action, legal_actions
from uno_env._engine.hands import holds_color, playable_cards
from uno_env._engine.passing import SEVEN, ZERO
from uno_env._engine.resampling import redraw_futures
from uno_env._engine.rng import advance, advanced, below, fraction, game_seed, game_seeds, scramble
from uno_env._engine.table import (
    CHOSEN_DRAWS,
    LOG_SIZE,
    NOBODY,
    OTHERS_DRAW,
    STACK_MIXED,
    SWAP_HANDS,
    Table,
    Tables,
    bytes_of,
    hand_size,
    seat_after,
    tables_from,
    taken,
)
