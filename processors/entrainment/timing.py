"""The stage for talk time, response gaps and overlaps."""

from collections import Counter, deque

from processors.entrainment.measures import OVERLAP, RESPONSE_GAP, TALK_SHARE
from processors.entrainment.stage import report
from processors.events import Reading
from streamer.event import Event, to_seconds
from streamer.events import Stretch, Turn
from streamer.stage import Stage

STRETCHES_REMEMBERED = 256


class TimingStage(Stage):
    """`Stretch` and `Turn` in, `Readings` out."""

    consumes = (Stretch, Turn)

    def __init__(self) -> None:
        self._uncounted: deque[Stretch] = deque(maxlen=STRETCHES_REMEMBERED)
        self._counted: deque[Stretch] = deque(maxlen=STRETCHES_REMEMBERED)
        self._talk: Counter[int] = Counter()
        self._previous_end = 0

    def handle(self, event: Stretch | Turn) -> list[Event]:
        if isinstance(event, Stretch):
            self._uncounted.append(event)
            return []
        own = self._count_up_to(event)
        others = [s for s in self._counted if s.speaker != event.speaker and s.end > event.start]
        overlap = sum(
            max(min(ours.end, other.end) - max(ours.start, other.start), 0)
            for ours in own
            for other in others
        )
        values = {
            TALK_SHARE: self._talk[event.speaker] / max(self._talk.total(), 1),
            OVERLAP: to_seconds(overlap),
        }
        if event.partner is not None:
            values[RESPONSE_GAP] = to_seconds(event.start - self._previous_end)
        self._previous_end = event.end
        return [report(event, [Reading(measure=m.name, value=v) for m, v in values.items()])]

    def _count_up_to(self, turn: Turn) -> list[Stretch]:
        """Count what was said by the close of `turn`, and return its own stretches."""
        own = []
        for _ in range(len(self._uncounted)):
            stretch = self._uncounted.popleft()
            # Going by audio time makes the order of events that share a time irrelevant.
            if stretch.time < turn.time if stretch.turn is None else stretch.turn <= turn.id:
                self._counted.append(stretch)
                self._talk[stretch.speaker] += stretch.end - stretch.start
                if stretch.turn == turn.id:
                    own.append(stretch)
            else:
                self._uncounted.append(stretch)
        return own
