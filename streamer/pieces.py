"""Cutting a window's segmentation into short pieces that each hold one voice."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamer.event import Array
from streamer.health import smoothed_level
from streamer.segmentation import POWERSET

SPEECH_ABOVE = 0.5
OVERLAP_ABOVE = 0.5
SMOOTHED_FRAMES = 7
SOUND_WITHIN = 35.0
"""Decibels below loud speech at which sound still counts."""
FAINTEST = -72.0
FOLLOWS_OVER = 1000
FADING = 0.001
"""Decibels by which each silent frame lowers the level at which speech is expected."""
ABOVE_FLOOR = 0.2
"""The share of the way from a window's background to its loud speech at which sound begins."""
SOFT_EDGE = 5
"""Words begin and end too softly for the gate, which therefore opens early and closes late."""
BRIDGED_FRAMES = 20
SHORTEST_FRAMES = 6
HEARD_FRAMES = 160
"""The most speech that one voiceprint is made from."""


class Cut(NamedTuple):
    """Frames `start` to `end` of a window, in which its voice number `local` speaks."""

    start: int
    end: int
    local: int
    clean: Array
    """The nearest frames of the same run of speech that no other voice touches."""


def speaking(classes: Array) -> Array:
    """Which of a window's voices speak in each frame: bool, shape (frames, 3)."""
    order = np.argsort(-(classes @ POWERSET), axis=1)
    frames = np.arange(len(classes))
    active = np.zeros((len(classes), POWERSET.shape[1]), bool)
    active[frames, order[:, 0]] = 1 - classes[:, 0] > SPEECH_ABOVE
    active[frames, order[:, 1]] = classes[:, POWERSET.sum(axis=1) > 1].sum(axis=1) > OVERLAP_ABOVE
    return active


class SoundGate:
    """Finds one channel's pauses by their level.

    The network hears every window at one loudness. So it takes a pause of up to a second for
    speech, and in a long silence it finds voices in the faintest rustle.
    """

    def __init__(self) -> None:
        self._usual: float | None = None
        self._peak = 0.0

    def sounding(self, samples: Array) -> Array:
        """The frames of a window that are loud enough to be speech."""
        level = smoothed_level(samples, SMOOTHED_FRAMES)
        floor, self._peak = np.quantile(level, [0.05, 0.95]).tolist()
        speech = max(self._peak, self._usual or self._peak)
        loud = level > max(
            FAINTEST, speech - SOUND_WITHIN, floor + ABOVE_FLOOR * (self._peak - floor)
        )
        return sliding_window_view(np.pad(loud, SOFT_EDGE), 2 * SOFT_EDGE + 1).max(axis=1)

    def learn(self, speech: Array) -> None:
        """Follow the level of speech, given which of the last window's new frames held some."""
        spoken = int(speech.sum())
        if self._usual is not None:
            self._usual += (self._peak - self._usual) * spoken / (spoken + FOLLOWS_OVER)
            self._usual -= FADING * (len(speech) - spoken)
        elif spoken:
            self._usual = self._peak


def runs(mask: Array, *, bridge: int = 0) -> list[tuple[int, int]]:
    """The start and end of each run of True, joined across gaps of up to `bridge`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    joined: list[tuple[int, int]] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if joined and start - joined[-1][1] <= bridge:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def cut(active: Array, block: slice, *, longest: int) -> list[Cut]:
    """The speech in a `block` of a window, in order, as cuts of at most `longest` frames."""
    alone = active.sum(axis=1) == 1
    cuts = []
    for local, voice in enumerate(active.T):
        for first, last in runs(voice, bridge=BRIDGED_FRAMES):
            low, high = max(first, block.start), min(last, block.stop)
            if low >= high or last - first < SHORTEST_FRAMES:
                continue
            clean = first + np.flatnonzero((voice & alone)[first:last])
            edges = np.linspace(low, high, -(-(high - low) // longest) + 1).astype(int).tolist()
            for a, b in pairwise(edges):
                middle = int(clean.searchsorted((a + b) // 2))
                nearest = max(0, min(middle - HEARD_FRAMES // 2, len(clean) - HEARD_FRAMES))
                cuts.append(Cut(a, b, local, clean[nearest : nearest + HEARD_FRAMES]))
    return sorted(cuts, key=lambda cut: cut[:3])
