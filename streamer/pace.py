"""How much sound the networks hear at a time, live and with hindsight."""

from typing import NamedTuple

FEWEST_FRAMES = 12
"""Less speech than this gives no voiceprint."""


class Pace(NamedTuple):
    """In frames: a window is cut up `step` at a time, `ahead` short of its end."""

    window: int
    step: int
    ahead: int
    longest_piece: int


LIVE = Pace(window=500, step=50, ahead=30, longest_piece=50)
HINDSIGHT = Pace(window=1000, step=600, ahead=200, longest_piece=120)
