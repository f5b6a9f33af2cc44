"""The part of a recording that is analysed, from one file or from one file per speaker."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from streamer.event import SAMPLE_RATE, to_samples
from streamer.events import Audio
from streamer.tape import Tape

CHUNK = SAMPLE_RATE // 2


class Track(Protocol):
    """What is needed of `streamer.sources.file.Recording`."""

    channels: int
    seconds: float | None
    damage: str | None

    def __iter__(self) -> Iterator[Audio]: ...

    def require_sound(self) -> None: ...


class Sound:
    """Tracks side by side as channels, decoded afresh at each iteration.

    What lies before `start` or in `exclude` is withheld, so times stay those of the recording.
    """

    def __init__(
        self,
        tracks: Sequence[Track],
        *,
        start: float | None = None,
        end: float | None = None,
        exclude: Sequence[tuple[float, float]] = (),
    ) -> None:
        self.tracks = tracks
        self._end = end
        self.withheld = [(to_samples(a), to_samples(b)) for a, b in ((0, start or 0), *exclude)]

    @property
    def seconds(self) -> float | None:
        longest = max(track.seconds or 0 for track in self.tracks)
        return min(longest, self._end or longest) or None

    @property
    def damage(self) -> str | None:
        """Known once the tracks have been read."""
        return next((track.damage for track in self.tracks if track.damage), None)

    def __iter__(self) -> Iterator[Audio]:
        last = np.inf if self._end is None else to_samples(self._end)
        for number, chunk in enumerate(_side_by_side(self.tracks)):
            start = number * CHUNK
            if start >= last:
                return
            end = int(min(chunk.time, last))
            edges = {time for span in self.withheld for time in span if start < time < end}
            for a, b in itertools.pairwise(sorted({start, end, *edges})):
                piece = chunk.part(a - start, b - start)
                if any(low <= a < high for low, high in self.withheld):
                    yield Audio(time=b, samples=np.zeros_like(piece.samples), missing="paused")
                else:
                    yield piece


def _side_by_side(tracks: Sequence[Iterable[Audio]]) -> Iterator[Audio]:
    """Chunks of `CHUNK` samples but the last. A track that ends early goes on as silence."""
    decoders = [(iter(track), Tape()) for track in tracks]
    for start in itertools.count(0, CHUNK):
        parts = []
        for decoder, tape in decoders:
            while tape.end < start + CHUNK and (audio := next(decoder, None)):
                tape.append(np.vstack([audio.samples, audio.clipping]))
            parts.append(tape.read(start, start + CHUNK))
            tape.forget(start + CHUNK)
        length = max(part.shape[1] for part in parts)
        if not length:
            return
        parts = [np.pad(part, ((0, 0), (0, length - part.shape[1]))) for part in parts]
        samples, clipped = np.vstack([p[:-1] for p in parts]), np.max([p[-1] for p in parts], 0)
        yield Audio(time=start + length, samples=samples, clipped=clipped)
