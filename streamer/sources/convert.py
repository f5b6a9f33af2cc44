"""From a source's own rate and channels to the pipeline's `Audio` events."""

import numpy as np
import soxr

from streamer.event import SAMPLE_RATE, Array
from streamer.events import Audio
from streamer.health import CLIPPED_ABOVE

INVERTED_BELOW = -0.5
"""A channel that correlates with the loudest one below this was wired the wrong way round."""


class Clipping:
    """Keeps the places of the source's full-scale samples until the resampler reaches them."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._read = self._given = 0
        self._places = np.zeros(0, np.int64)

    def find(self, samples: Array) -> None:
        found = self._read + np.flatnonzero((np.abs(samples) > CLIPPED_ABOVE).any(axis=0))
        self._places = np.append(self._places, found * SAMPLE_RATE // self._rate)
        self._read += samples.shape[1]

    def take(self, length: int) -> Array | None:
        """`Audio.clipped` for the next `length` resampled samples."""
        start, self._given = self._given, self._given + length
        due, self._places = np.split(self._places, [self._places.searchsorted(self._given)])
        if not due.size:
            return None
        counts = np.bincount(due - start, minlength=length)
        return (counts * SAMPLE_RATE / self._rate).astype(np.float32)


class Converter:
    """Resamples with state across chunks, mixes down if asked, and keeps the session's clock."""

    def __init__(self, *, mono: bool, call: bool = False, start: int = 0) -> None:
        """In a `call` the last channel is the line, and the others are mixed to one microphone."""
        self.time = start
        self._mono, self._call = mono, call
        self._format: tuple[int, int] | None = None

    def convert(self, samples: Array, rate: int) -> Audio:
        """`samples` is float32 of shape (channels, n). The result may be empty."""
        mixed = len(samples) - self._call if self._mono or self._call else 1
        if self._format != (rate, len(samples)):
            self._format = (rate, len(samples))
            self._channels = len(samples) - mixed + 1
            self._resampler = soxr.ResampleStream(rate, SAMPLE_RATE, self._channels)
            self._clipping = Clipping(rate)
            self._products = np.zeros((mixed, mixed))
        samples = np.nan_to_num(samples, posinf=0.0, neginf=0.0)
        self._clipping.find(samples)
        if mixed > 1:
            samples = np.vstack([self._mix_down(samples[:mixed]), samples[mixed:]])
        return self._resample(samples)

    def flush(self) -> Audio:
        """The samples that the resampler still holds."""
        return self._resample(np.zeros((self._channels, 0), np.float32), last=True)

    def hole(self, length: int, cause: str) -> Audio:
        """Zeros in place of `length` samples that never came. Needs one `convert` before it."""
        self.time += length
        zeros = np.zeros((self._channels, length), np.float32)
        return Audio(time=self.time, samples=zeros, missing=cause)

    def _resample(self, samples: Array, *, last: bool = False) -> Audio:
        frames = self._resampler.resample_chunk(np.ascontiguousarray(samples.T), last=last)
        self.time += len(frames)
        clipped = self._clipping.take(len(frames))
        return Audio(time=self.time, samples=np.ascontiguousarray(frames.T), clipped=clipped)

    def _mix_down(self, samples: Array) -> Array:
        # A plain mean would cancel an inverted channel against its twin.
        self._products += samples @ samples.T
        energy = np.diag(self._products)
        loudest = energy.argmax()
        inverted = self._products[loudest] < INVERTED_BELOW * np.sqrt(energy * energy[loudest])
        signs = np.where(inverted == inverted[0], 1, -1).astype(np.float32)
        return (signs / len(signs) @ samples)[None]
