"""Audio that arrives on its own clock, from a microphone or a browser, and may stop arriving."""

from collections import deque
from typing import NamedTuple

import numpy as np

from streamer.event import Array, to_samples
from streamer.events import Audio
from streamer.sources.convert import Converter

SHORTEST_HOLE_SECONDS = 0.01
LONGEST_HOLE_SECONDS = 15.0
"""A computer that slept leaves a hole this long, rather than hours of zeros."""


class _Arrival(NamedTuple):
    samples: Array
    rate: int
    ended: float
    lost: float | None
    paused: bool


class LiveInput:
    """Turns pushed chunks into `Audio`, with marked zeros wherever sound was lost or withheld."""

    can_wait = False
    patience = 3.0
    """Seconds for which sound may be late. After that the input counts as unplugged."""

    def __init__(self, *, mono: bool, call: bool = False) -> None:
        self.paused = False
        self.ended = False
        self._converter = Converter(mono=mono, call=call)
        self._arrivals: deque[_Arrival] = deque()
        self._accounted_until: float | None = None
        self._filled = 0.0

    @property
    def unplugged(self) -> bool:
        return self._filled > 0

    def push(self, samples: Array, rate: int, *, now: float, lost: float | None = 0.0) -> None:
        """Add float32 samples of shape (channels, n) that ended at `now`. Any thread may call.

        `lost` is the seconds of sound missing before them; None leaves that to the clock.
        """
        heard = np.zeros_like(samples) if self.paused else samples
        self._arrivals.append(_Arrival(heard, rate, now, lost, self.paused))

    def read(self, now: float) -> list[Audio]:
        chunks = []
        while self._arrivals:
            samples, rate, ended, lost, paused = self._arrivals.popleft()
            if self._accounted_until is not None:
                by_clock = ended - samples.shape[1] / rate - self._accounted_until
                missing = (
                    max(by_clock, SHORTEST_HOLE_SECONDS) if lost is None else lost - self._filled
                )
                chunks += self._hole(missing, "unplugged" if self.unplugged else "dropped")
            audio = self._converter.convert(samples, rate)
            if paused:
                audio = Audio(time=audio.time, samples=audio.samples * 0, missing="paused")
            chunks.append(audio)
            self._filled, self._accounted_until = 0.0, ended
        # The hole stays `patience` behind, which leaves room for sound that is only late.
        if self._accounted_until is not None:
            overdue = now - self.patience - self._accounted_until
            if overdue > 0.1:
                chunks += self._hole(overdue, "paused" if self.paused else "unplugged")
                self._accounted_until += overdue
                self._filled += overdue
        return [chunk for chunk in chunks if chunk.samples.size]

    def close(self) -> None:
        self._arrivals.clear()

    def _hole(self, seconds: float, cause: str) -> list[Audio]:
        if seconds <= 0:
            return []
        return [self._converter.hole(to_samples(min(seconds, LONGEST_HOLE_SECONDS)), cause)]
