"""Games in words and pictures."""

from uno_env._game.parsing import MAX_REPLY, spellings, squeezed
from uno_env._game.sentences import counted
from uno_env._game.view import TableView
from uno_env._render.ansi import UNBREAKABLE, hand_text, say, scene_text, table_text, wrapped
from uno_env._render.drawing import painter
from uno_env._render.prompt import HOW_TO_ANSWER, Messages, prompt_of
from uno_env._render.scene import Scene, in_public, scene_of
from uno_env._render.spectator import Moment, Spectator
from uno_env._render.words import EDITION_TITLES, ONLOOKER, Words, capital, card_words, effects_of, listed
