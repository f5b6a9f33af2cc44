"""A corpus's sessions as the analyses see them: who responded to whom, and what was measured."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from dyadscope.manifest import Entry, Person
from dyadscope.settings import Settings
from dyadscope.validation.statistics import fisher
from processors.catalogue import MEASURES
from processors.entrainment import cues
from processors.entrainment.measures import CONVERGENCE, SYNCHRONY
from processors.events import Readings, TurnWords
from processors.store.database import SessionStore
from processors.store.names import speaker_names
from streamer.event import Array, Event

ENTRAINMENT = [name for name, m in MEASURES.items() if m.closer and m.family != "self"]
PCA = [name for name, m in MEASURES.items() if m.family == "pca"]
CORRELATED = {
    measure.name: (pair, cue)
    for family, pair in ((SYNCHRONY, cues.synchrony), (CONVERGENCE, cues.convergence))
    for cue, measure in enumerate(family)
}
"""Their turn-level values are running correlations, which count early exchanges many times."""
FEWEST_PAIRS = 8
FEWEST_TURNS = 3
"""A mean of fewer readings than this is no session score."""
UNSETTLED = "roles not settled"

E = TypeVar("E", bound=Event)


@dataclass(frozen=True, eq=False)
class Session:
    entry: Entry
    folder: Path
    settings: Settings
    id: str
    version: str
    revision: int
    causal: bool
    ced_outdated: bool
    """A correction left CED values that only the audio could give again. They are not used."""
    word_unit: str | None
    people: dict[int, Person]
    """By speaker id. A voice that could not be matched to a person is absent."""
    cues: dict[int, Array]
    """Each turn's pitch, loudness and pace, by its id."""

    @property
    def dyad(self) -> str:
        return self.entry.dyad or str(self.folder)

    @property
    def method(self) -> dict[str, object]:
        """Whatever changes the meaning of a raw value, by a name that a user knows."""
        return {
            "--causal": self.causal,
            "the [entrainment] settings": replace(self.settings.entrainment, profiles=()),
            "the [ced] settings": replace(self.settings.ced, device="auto"),
        }

    def events(self, *kinds: type[E]) -> list[E]:
        with SessionStore(self.folder) as store:
            return store.events(*kinds)


@dataclass(frozen=True, eq=False)
class Direction:
    """One speaker responding to one partner throughout a session."""

    session: Session
    speaker: int
    partner: int
    turns: Array
    """The ids of the responding turns, shape (n,)."""
    series: dict[tuple[str, str], Array]
    """By measure and "value" or "z", shape (n,), with NaN where there is none."""

    @property
    def label(self) -> str:
        people = self.session.people
        if self.speaker in people and self.partner in people:
            return f"{people[self.speaker].role} after {people[self.partner].role}"
        return UNSETTLED

    def score(self, measure: str, quantity: str, part: slice = slice(None)) -> float:
        """A measure's "value" or "z" over `part` of the turns; NaN if there are too few."""
        if measure not in CORRELATED:
            return finite_mean(self.series.get((measure, quantity), np.empty(0))[part])
        pair, cue = CORRELATED[measure]
        first, second = pair(*self._cues[:, part])
        products = (first * second)[:, cue]
        count = np.isfinite(products).sum()
        if count < FEWEST_PAIRS:
            return np.nan
        r = finite_mean(products)
        return r if quantity == "value" else float(fisher(r) * np.sqrt(count - 3))

    @cached_property
    def _cues(self) -> Array:
        """Those of the replies, then of the turns that they answer: shape (2, n, 3)."""
        return np.array([[self.session.cues[t - back] for t in self.turns] for back in (0, 1)])


def load_session(entry: Entry) -> tuple[Session, list[Direction]]:
    assert entry.folder
    with SessionStore(entry.folder) as store:
        started, revision, words = store.started, store.revision, store.events(TurnWords)
        names = speaker_names(store)
        readings = store.events(Readings)
    people = {names.index(p.speaker): p for p in entry.people if p.speaker and p.speaker in names}
    session = Session(
        entry=entry,
        folder=entry.folder,
        settings=msgspec.convert(started.settings, Settings),
        id=started.id,
        version=started.version,
        revision=revision,
        causal=started.causal,
        ced_outdated=any(r.stale for event in readings for r in event.readings),
        word_unit=words[-1].unit if words else None,
        people=people,
        cues={event.turn.id: cues.turn_cues(event.words) for event in words},
    )
    return session, directions_of(session, readings)


def directions_of(session: Session, events: Iterable[Readings]) -> list[Direction]:
    exchanges: dict[tuple[int, int], dict[int, dict]] = defaultdict(lambda: defaultdict(dict))
    for event in events:
        if event.partner is not None and {event.turn - 1, event.turn} <= session.cues.keys():
            exchanges[event.speaker, event.partner][event.turn] |= {
                (reading.measure, quantity): getattr(reading, quantity)
                for reading in event.readings
                for quantity in ("value", "z")
                if reading.measure in ENTRAINMENT
                and not (session.ced_outdated and MEASURES[reading.measure].family == "ced")
            }
    directions = []
    for pair, by_turn in sorted(exchanges.items()):
        turns = sorted(by_turn)
        series = {
            key: np.array([by_turn[turn].get(key) for turn in turns], dtype=float)
            for key in set().union(*by_turn.values())
        }
        directions.append(Direction(session, *pair, np.array(turns), series))
    return directions


def scores(
    directions: list[Direction], measure: str, quantity: str, part: slice = slice(None)
) -> Array:
    return np.array([direction.score(measure, quantity, part) for direction in directions])


def sessions_of(directions: list[Direction]) -> list[Session]:
    return [direction.session for direction in directions]


def measured(directions: list[Direction]) -> list[str]:
    """The entrainment measures that the settings had switched on."""
    return [name for name in ENTRAINMENT if any((name, "value") in d.series for d in directions)]


def by_session(directions: Iterable[Direction]) -> dict[Session, list[Direction]]:
    grouped = defaultdict(list)
    for direction in directions:
        grouped[direction.session].append(direction)
    return grouped


def by_label(directions: list[Direction]) -> dict[str, list[Direction]]:
    labels = sorted({direction.label for direction in directions})
    return {label: [d for d in directions if d.label == label] for label in labels}


def finite_mean(values: Array) -> float:
    values = values[np.isfinite(values)]
    return float(values.mean()) if len(values) >= FEWEST_TURNS else np.nan


def closeness(measure: str) -> int:
    """1 if the measure rises as the voices grow alike, and -1 if it falls."""
    return 1 if MEASURES[measure].closer == "higher" else -1
