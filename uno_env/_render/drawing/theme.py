"""The colours of the pictures."""

NIGHT = "#10161f"
PLATE = "#1d2735"
EDGE = "#3a4a60"
RIM = "#0c2f33"
FELT = "#134348"
TRACK = "#3c7d7d"
WHITE = "#f7f5ef"
MUTED = "#9fb0c3"
GOLD = "#ffd98a"
FINGER = "#ff9ecb"
LINK = "#8fe3f0"
BACK = "#46557a"
BLACK = "#0b0c12"
SUITS = {"red": "#dc3f45", "yellow": "#f5c02e", "green": "#23965a", "blue": "#2f74e0"}

GROUNDS = (PLATE, FELT, WHITE, BLACK)
ALL = (*GROUNDS, NIGHT, EDGE, RIM, TRACK, MUTED, GOLD, FINGER, LINK, BACK, *SUITS.values())


def mixed(color: str, ground: str, share: float) -> str:
    """`share` of a colour, over a ground."""
    pairs = zip(bytes.fromhex(color[1:]), bytes.fromhex(ground[1:]), strict=True)
    return "#" + bytes(round(top * share + bottom * (1 - share)) for top, bottom in pairs).hex()


def ink_on(color: str | None) -> str:
    return BLACK if color == "yellow" else WHITE
