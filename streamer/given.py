"""Speaker labels from an annotation, in place of diarization."""

from collections.abc import Sequence

import numpy as np

from streamer.event import SAMPLE_RATE, Event
from streamer.events import FRAME, Activity, Audio, Labels
from streamer.stage import Stage

BLOCK_FRAMES = 50


class GivenLabels(Stage):
    """Plays (start in seconds, end in seconds, speaker) spans in step with the audio."""

    consumes = (Audio,)

    def __init__(self, spans: Sequence[tuple[float, float, int]]) -> None:
        table = np.array(sorted(spans), float).reshape(-1, 3)
        self._starts, self._ends = np.rint(table[:, :2].T * SAMPLE_RATE / FRAME).astype(int)
        self._speakers = table[:, 2].astype(int)
        self._voices = self._speakers.max(initial=0) + 1
        self._latest_ends = np.maximum.accumulate(self._ends)
        self._frame = 0
        self._heard = 0

    def handle(self, event: Audio) -> list[Event]:
        self._heard = event.time
        events: list[Event] = []
        while (end := self._frame + BLOCK_FRAMES) * FRAME <= event.time:
            events += self._label(end, time=end * FRAME)
        return events

    def finish(self) -> list[Event]:
        end = self._heard // FRAME
        return self._label(end, time=self._heard) if end > self._frame else []

    def _label(self, end: int, *, time: int) -> list[Event]:
        start, self._frame = self._frame, end
        speaking = np.zeros((end - start, self._voices), bool)
        for span in range(self._latest_ends.searchsorted(start), self._starts.searchsorted(end)):
            first, last = (max(edges[span] - start, 0) for edges in (self._starts, self._ends))
            speaking[first:last, self._speakers[span]] = True
        return [
            Labels(time=time, start=start * FRAME, speaking=speaking),
            Activity(time=time, speakers=tuple(np.flatnonzero(speaking[-1]).tolist())),
        ]
