"""The geometry of the report's time courses, in the units of their SVG view box."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from processors.events import Affect, Reading, Readings
from processors.store.database import SessionStore
from processors.store.events import Exclusion, Origin, Revision
from streamer.event import to_samples
from streamer.events import Health, Stretch, Turn

LEFT, WIDTH, HEIGHT = 44, 650, 84
TIME_STEPS = (5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600)
MOST_TICKS = 10
LEAST_REACH = 2.5


class Line(NamedTuple):
    speaker: int
    points: str
    band: str


class Figure(NamedTuple):
    lines: list[Line]
    reach: float
    """The vertical axis runs from minus this to plus this."""
    stale: bool


class Courses:
    """A session's events as shapes on one time axis."""

    left, width, height = LEFT, WIDTH, HEIGHT

    def __init__(self, store: SessionStore, seconds: float) -> None:
        self._length = max(to_samples(seconds), 1)
        self._ends = {turn.id: turn.end for turn in store.events(Turn)}
        self._stretches = store.events(Stretch)
        self._affect = [e for e in store.events(Affect) if e.probabilities and e.turn in self._ends]
        self._readings: dict[str, list[tuple[Readings, Reading]]] = defaultdict(list)
        for event in store.events(Readings):
            for reading in event.readings if event.turn in self._ends else ():
                self._readings[reading.measure].append((event, reading))
        step = next((s for s in TIME_STEPS if seconds / s <= MOST_TICKS), seconds // MOST_TICKS)
        self.ticks = [(t, self.x(to_samples(t))) for t in range(0, int(seconds) + 1, int(step))]
        self.hatched = [self._span(*span) for span in _doubtful_spans(store, self._length)]

    def x(self, samples: int) -> float:
        return round(LEFT + WIDTH * min(samples / self._length, 1), 1)

    def lane(self, speaker: int) -> list[tuple[float, float]]:
        """The left edge and width of each of a speaker's stretches."""
        return [self._span(s.start, s.end) for s in self._stretches if s.speaker == speaker]

    def smoothed(self, measure: str, pair: Sequence[int]) -> Figure | None:
        """Each of the pair's running z, over its band."""
        return self._figure(
            (event, reading, reading.smoothed, reading.smoothed_band)
            for event, reading in self._readings[measure]
            if event.speaker in pair and event.partner in (*pair, None)
        )

    def raw(self, measure: str) -> Figure | None:
        return self._figure((e, r, r.value, None) for e, r in self._readings[measure])

    def affect(self, speaker: int, classes: Sequence[str], height: float) -> list[str]:
        """A polygon for each class, to be drawn in order, so that the first lies highest."""
        events = [event for event in self._affect if event.speaker == speaker]
        xs = [self.x(self._ends[event.turn]) for event in events]
        layers = []
        for index in range(len(classes) if events else 0):
            tops = [sum((e.probabilities or {})[name] for name in classes[index:]) for e in events]
            outline = zip(xs, (height * (1 - top) for top in tops), strict=True)
            layers.append(_points([(xs[0], height), *outline, (xs[-1], height)]))
        return layers

    @property
    def affect_is_stale(self) -> bool:
        return any(event.stale for event in self._affect)

    def _figure(
        self, rows: Iterable[tuple[Readings, Reading, float | None, float | None]]
    ) -> Figure | None:
        series: dict[int, list[tuple[float, float, float]]] = defaultdict(list)
        stale = False
        for event, reading, value, band in rows:
            if value is not None:
                series[event.speaker].append((self.x(self._ends[event.turn]), value, band or 0))
                stale |= reading.stale
        if not series:
            return None
        reach = max(LEAST_REACH, *(1.05 * abs(row[1]) for own in series.values() for row in own))

        def y(value: float) -> float:
            return HEIGHT / 2 * (1 - value / reach)

        lines = []
        for speaker, own in sorted(series.items()):
            upper = [(x, y(band)) for x, _, band in own]
            lower = [(x, y(-band)) for x, _, band in reversed(own)]
            points = _points((x, y(value)) for x, value, _ in own)
            lines.append(Line(speaker, points, _points([*upper, *lower])))
        return Figure(lines, reach, stale)

    def _span(self, start: int, end: int) -> tuple[float, float]:
        return self.x(start), round(max(self.x(end) - self.x(start), 0.2), 1)


def _doubtful_spans(store: SessionStore, length: int) -> list[tuple[int, int]]:
    """Where the signal was faulty, or a correction or the manifest left speech out."""
    revision = store.latest(Revision)
    corrections = revision.corrections if revision else ()
    spans = [(each.start, each.end) for each in corrections if isinstance(each, Exclusion)]
    if origin := store.latest(Origin):
        spans += origin.excluded
    began: dict[str, int] = {}
    for event in store.events(Health):
        if event.active:
            began.setdefault(event.condition, event.at)
        elif event.condition in began:
            spans.append((began.pop(event.condition), event.at))
    return spans + [(start, length) for start in began.values()]


def _points(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x},{y:.1f}" for x, y in points)
