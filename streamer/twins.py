"""Noticing that two channels carry one signal, which leaves nothing to tell their speakers by."""

from collections import deque
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from streamer.event import SAMPLE_RATE, Array
from streamer.events import Audio
from streamer.health import BLOCK, DEAD_BELOW, Blocks, decibels

FRAMES_IN_BLOCK = 5
RECENT_FRAMES = 400
QUIETEST_FRAMES = 5
ABOVE_BACKGROUND, LOUD_WITHIN = 12.0, 20.0
"""In dB: what makes a block count as speech."""
COMPARED_BLOCKS = 20
MOST_MISFITS = 2
SPEECH_CORRELATION, BACKGROUND_CORRELATION = 0.8, 0.5
"""What a lossy codec leaves of a perfect correlation."""
SAME_GAIN_WITHIN = 1.0
GAIN_ROUNDING = 0.1
"""A codec rounds the gain between channels, by up to this share of its decibels."""
BACKGROUND_GAIN_WITHIN = 3.0
FAINTEST = -88.0
"""Under this level, in dB, 16 bits or a codec leave little of a sound."""

# Speech that must fit one gain. A lone voice with its bleed can fit one too, until the other
# speaks, so the less else there is to go on, the longer it takes.
AT_EQUAL_GAIN = 2 * SAMPLE_RATE
WITH_ONE_BACKGROUND = 5 * SAMPLE_RATE
AFTER_DIFFERING = 20 * SAMPLE_RATE
ON_SPEECH_ALONE = 60 * SAMPLE_RATE
IN_A_WHOLE_RECORDING = 10 * SAMPLE_RATE


class Pair:
    """Whether one channel is the other times a constant, whoever speaks."""

    def __init__(self) -> None:
        self.differed = False
        self.twins_since: int | None = None
        self._fitting = 0
        """Samples of speech since the channels last differed."""
        self._fitting_since = 0
        self._frames = np.zeros((0, 4))
        self._speech: deque[Array] = deque(maxlen=COMPARED_BLOCKS)

    @property
    def twins_throughout(self) -> bool:
        enough = self.twins_since is not None or self._fitting >= IN_A_WHOLE_RECORDING
        return enough and not self.differed

    def hear(self, block: Array, start: int) -> None:
        """Take the two channels' next block, which begins at sample `start`."""
        frames = block.reshape(2, FRAMES_IN_BLOCK, -1)
        sounding = np.ptp(frames, axis=2).max(axis=0) > DEAD_BELOW
        if not sounding.any():
            return
        self._frames = np.vstack([self._frames, _compare(frames[:, sounding])])[-RECENT_FRAMES:]
        whole, levels = _compare(block[:, None])[0], self._frames[:, :2]
        least = np.maximum(levels.min(axis=0) + ABOVE_BACKGROUND, levels.max(axis=0) - LOUD_WITHIN)
        if (whole[:2] > least).any():
            self._speech.append(whole[2:])
            self._judge(start)

    def _judge(self, start: int) -> None:
        gains, correlations = np.transpose(self._speech)
        gain = float(np.median(gains))
        other_gain = abs(gains - gain) > SAME_GAIN_WITHIN + GAIN_ROUNDING * abs(gain)
        misfits = other_gain | (correlations < SPEECH_CORRELATION)
        if misfits.sum() > MOST_MISFITS:
            self.differed, self._fitting, self.twins_since = True, 0, None
            return
        if not self._fitting:
            self._fitting_since = start
        self._fitting += BLOCK
        if self.twins_since is None and self._fitting >= self._needed(gain):
            self.twins_since = self._fitting_since

    def _needed(self, gain: float) -> float:
        equal = abs(gain) < SAME_GAIN_WITHIN
        if equal and not self.differed:
            return AT_EQUAL_GAIN
        if self._one_background(gain):
            return AFTER_DIFFERING if self.differed else WITH_ONE_BACKGROUND
        return ON_SPEECH_ALONE if equal or not self.differed else np.inf

    def _one_background(self, gain: float) -> bool:
        """Whether the pauses fit the gain too, where two microphones have a noise each."""
        quietest = self._frames[self._frames[:, :2].sum(axis=1).argsort()[:QUIETEST_FRAMES]]
        first, second, _, correlation = np.median(quietest, axis=0)
        weaker, stronger = (second, first) if gain < 0 else (first, second)
        expected = stronger - abs(gain)
        if max(weaker, expected) < FAINTEST:
            return True
        fits = abs(weaker - expected) < BACKGROUND_GAIN_WITHIN
        return bool(fits and correlation > BACKGROUND_CORRELATION)


class Twins:
    """Watches every pair of channels."""

    def __init__(self, channels: int) -> None:
        self.pairs = {both: Pair() for both in combinations(range(channels), 2)}

    def hear(self, block: Array, start: int) -> int | None:
        """The sample from which two channels have been the same, if any are."""
        for both, pair in self.pairs.items():
            pair.hear(block[list(both)], start)
        since = (pair.twins_since for pair in self.pairs.values())
        return min((sample for sample in since if sample is not None), default=None)


def twin_channels(audio: Iterable[Audio]) -> tuple[int, int] | None:
    """Two channels that are the same throughout. Reads only until all have differed."""
    blocks, twins = Blocks(), None
    for chunk in audio:
        twins = twins or Twins(len(chunk.samples))
        for start, block in blocks.add(chunk.samples):
            twins.hear(block, start)
        if all(pair.differed for pair in twins.pairs.values()):
            return None
    pairs = twins.pairs.items() if twins else ()
    return next((both for both, pair in pairs if pair.twins_throughout), None)


def _compare(frames: Array) -> Array:
    """A row for each frame: both channels' levels, their difference, and their correlation."""
    first, second = centred = frames - frames.mean(axis=2, keepdims=True, dtype=float)
    levels = decibels((centred**2).mean(axis=2))
    correlation = abs((first * second).mean(axis=1)) / 10 ** (levels.sum(axis=0) / 20)
    return np.column_stack([*levels, levels[1] - levels[0], correlation])
