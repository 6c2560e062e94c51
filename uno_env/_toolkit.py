"""All that `uno_agents` may use of this package beyond its public names. `make lint` lets nothing else cross.

Mostly this is what compiled policies need: the decorators, sets of cards and actions, and the observation's layout.
The rest is the batch and its driver, input checks and files, and rendering. The two packages are released together,
so these names can change; other programs should not use them.
"""

from uno_env._batch import kernels
from uno_env._batch.driver import AgentFaultError, Driver, has_act, is_agent
from uno_env._batch.kernels import NO_AGENT
from uno_env._batch.learners import NEVER_ASKED, Learners
from uno_env._batch.tables import TableBatch, as_actions
from uno_env._batch.tree import FIRST, KEY, PARENT, SEAT, Tree, tree_of
from uno_env._batch.views import NoAnswerError, View, Views, views_of
from uno_env._checks import (
    MAX_SEED,
    brief,
    check_choice,
    check_device,
    check_flag,
    check_indices,
    check_integer,
    check_list,
    check_number,
    check_seed,
    needs_extra,
    plain_name,
    unknown,
)
from uno_env._encoding import layout
from uno_env._encoding.events import NO_WRAP, add_entries, extend_key, seat_space, write_rows
from uno_env._encoding.layout import HIGHEST, MOST, OBSERVATION_SIZE
from uno_env._encoding.observation import write_mask, write_observation
from uno_env._encoding.state import hands_of
from uno_env._engine import events
from uno_env._engine.actions import (
    ANY_COLOR,
    ANY_SEAT,
    CALL_UNO,
    CATCH_PLAYER,
    CHALLENGE,
    COLOR,
    FIRST_COLOR,
    FIRST_SEAT,
    FIRST_WORD,
    MAX_PLAYERS,
    NO_ACTION,
    NUM_ACTIONS,
    OVER,
    PASS,
    PHASE_NAMES,
    PILE,
    SPEED,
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
    CARD_NAMES,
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
    REVERSE,
    SKIP,
    TRIFORCE,
    WILD,
    WILD_FACE,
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
from uno_env._engine.resampling import redraw_futures
from uno_env._engine.rng import advance, advanced, any_of, below, fraction, game_seed, game_seeds, scramble
from uno_env._engine.table import (
    LOG_SIZE,
    NOBODY,
    Table,
    Tables,
    bytes_of,
    empty_tables,
    hand_size,
    seat_after,
    tables_from,
    taken,
)
from uno_env._envs.vector import UnoPartyVectorEnv
from uno_env._files import (
    PathLike,
    check_destination,
    check_path,
    claimed,
    first_free,
    is_stream,
    plain_keys,
    read_bytes,
    read_json,
    read_toml,
    replacing,
    write_text,
)
from uno_env._game.history import check_history, seen_by
from uno_env._game.parsing import MAX_REPLY, spellings, squeezed
from uno_env._game.rules import check_rules, empty_table, rules_from
from uno_env._game.small_games import SMALL_GAMES
from uno_env._game.view import TableView, status_of
from uno_env._jit.clock import compiling_left_out
from uno_env._jit.decorators import (
    ByteRows,
    Bytes,
    DoubleRows,
    Doubles,
    Flags,
    FloatRows,
    Floats,
    IntegerRows,
    Integers,
    Mask,
    Masks,
    NumberRows,
    entry,
    inline,
    jit,
)
from uno_env._jit.devices import CPU, Device, is_on_gpu
from uno_env._jit.intrinsics import bit, copy_bytes, count, lowest, signed, unsigned, widen, without_lowest
from uno_env._render.ansi import say, scene_text, table_text, wrapped
from uno_env._render.drawing import painter
from uno_env._render.narration import tell
from uno_env._render.prompt import HOW_TO_ANSWER, Messages, meaning_of, prompt_of
from uno_env._render.scene import Scene, scene_of
