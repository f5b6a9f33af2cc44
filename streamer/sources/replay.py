"""A recording, paced as it was spoken or faster."""

from collections.abc import Iterable

from streamer.event import SAMPLE_RATE
from streamer.events import Audio

SMALLEST_CHUNK = SAMPLE_RATE // 25
LONGEST_CATCH_UP_SECONDS = 1.0


class Replay:
    can_wait = True

    def __init__(self, audio: Iterable[Audio], *, speed: float | None) -> None:
        """A `speed` of None gives a chunk whenever one is asked for."""
        self.speed = speed
        self.paused = False
        self.ended = False
        self._audio = iter(audio)
        self._held: Audio | None = None
        self._last_read: float | None = None
        self._due = 0.0

    def read(self, now: float) -> list[Audio]:
        # After being held up, carry on at the same pace rather than rush.
        elapsed = 0.0 if self._last_read is None else now - self._last_read
        elapsed = min(max(elapsed, 0.0), LONGEST_CATCH_UP_SECONDS)
        self._last_read = now
        if self.paused:
            return []
        if self.speed is None:
            return self._take(SAMPLE_RATE)
        self._due = min(
            self._due + elapsed * self.speed * SAMPLE_RATE, 10 * SAMPLE_RATE + SMALLEST_CHUNK
        )
        if self._due < SMALLEST_CHUNK:
            return []
        count = int(self._due)
        self._due -= count
        return self._take(count)

    def close(self) -> None:
        self._audio = iter(())

    def _take(self, count: int) -> list[Audio]:
        taken = []
        while count > 0:
            audio = self._held or next(self._audio, None)
            if audio is None:
                self.ended = True
                break
            self._held = audio.part(count) if audio.samples.shape[1] > count else None
            taken.append(audio.part(0, count))
            count -= audio.samples.shape[1]
        return taken
