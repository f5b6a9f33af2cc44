"""Which side of a stream's chunks holds the channels."""

from numpy.typing import ArrayLike

from dyadscope.api.arrays import as_floats
from streamer.errors import DyadscopeError
from streamer.event import Array
from streamer.sources.file import MOST_CHANNELS

MOST_HELD = 256


class Chunks:
    """Chunks in either layout, given back as (channels, n).

    Shape (1, 2) may be one stereo sample or two mono ones, so a stream's first chunks are held
    until their shapes tell. If they never do, the shorter side is taken for the channels.
    """

    def __init__(self, *, mono: bool) -> None:
        self._mono = mono
        self._counts = set(range(1, MOST_CHANNELS + 1))
        self._channels_last: bool | None = None
        self._held: list[Array] = []

    def add(self, chunk: ArrayLike) -> list[Array]:
        samples = as_floats(chunk)
        if not samples.size:
            return []
        if not (counts := self._counts.intersection(samples.shape)):
            raise DyadscopeError(
                f"This chunk has {min(samples.shape)} channels, not {min(self._counts)}."
            )
        self._counts = counts
        self._held.append(samples.copy())  # the caller may fill the same buffer again
        laid_out = self._channels_last is not None or len(set(samples.shape)) == 2
        settled = len(counts) == 1 and laid_out
        return self.release() if settled or len(self._held) >= MOST_HELD else []

    def release(self) -> list[Array]:
        """The chunks still held."""
        held, self._held = self._held, []
        if not held:
            return []
        channels = min(self._counts if self._mono else self._counts - {1} or self._counts)
        self._counts = {channels}
        layouts = [len(each) != channels for each in held if len(set(each.shape)) == 2]
        last = self._channels_last = layouts[-1] if layouts else bool(self._channels_last)
        return [
            each.T if len(each) != channels or (last and each.shape[1] == channels) else each
            for each in held
        ]
