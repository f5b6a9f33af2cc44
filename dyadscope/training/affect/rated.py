"""People rated for affect, and their entrainment turn by turn: the data of Lee et al.'s model."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.stats import rankdata

from dyadscope.manifest import Entry, Person
from processors.entrainment import MEASURES
from processors.events import Readings, SessionStarted
from processors.store.database import SessionStore
from processors.store.names import speaker_names
from streamer.errors import DyadscopeError
from streamer.event import Array

CLASSES = ("positive", "negative")
ENTRAINMENT = [measure.name for measure in MEASURES if measure.family == "pca"]
SELF_SIMILARITY = [measure.name for measure in MEASURES if measure.family == "self"]
SCALED_BY = ("window_words", "whole_turns")
"""The entrainment settings on which the size of those measures depends."""
TOP_SHARE = 0.2
FEWEST_TURNS = 3
FEWEST_COUPLES = 6
"""In each class, so that five folds and one more each hold some."""


class RatedSpeaker(NamedTuple):
    """One person in one session."""

    session: str
    role: str
    label: str
    couple: str
    """Sessions that share a dyad or a rated person have the same one."""
    therapist: str | None
    series: dict[str, Array]
    """Each measure at each turn with which this person responded; NaN where there is none."""
    measured_with: dict[str, Any]

    def sequence(self, measures: Sequence[str]) -> Array:
        """The turns that have all of `measures`: shape (turns, measures)."""
        table = np.column_stack([self.series[measure] for measure in measures])
        return table[np.isfinite(table).all(axis=1)]


def has_ratings(entries: Sequence[Entry]) -> bool:
    return any(_is_rated(person) for entry in entries for person in entry.people)


def require_ratings(entries: Sequence[Entry]) -> None:
    if not has_ratings(entries):
        raise DyadscopeError(
            "The manifest has no affect ratings. Give each person a positive and a negative "
            "rating, in columns such as wife_positive and wife_negative."
        )


def top_fifths(entries: Sequence[Entry]) -> list[tuple[Entry, Person, str]]:
    """Those in their role's top fifth for one rating but not for the other, with its name.

    Equal ratings go in or stay out together, by their middle rank.
    """
    by_role: dict[str, list[tuple[Entry, Person]]] = defaultdict(list)
    for entry in entries:
        for person in filter(_is_rated, entry.people):
            by_role[person.role].append((entry, person))
    chosen = []
    for people in by_role.values():
        ratings = np.array([[person.scores[label] for label in CLASSES] for _, person in people])
        top = rankdata(-ratings, axis=0) - 0.5 <= TOP_SHARE * len(people)
        chosen += [
            (*people[row], CLASSES[top[row].argmax()]) for row in np.flatnonzero(top.sum(1) == 1)
        ]
    return chosen


def is_rated_with(entry: Entry, person: Person, partner: Person | None) -> bool:
    """Whether replies to `partner` count. Beside a couple, those to the therapist do not."""
    others = [other for other in entry.people if other is not person]
    clients = [other for other in others if not entry.is_therapist(other)]
    return partner in clients if 0 < len(clients) < len(others) else True


def rated_speakers(entries: Sequence[Entry]) -> list[RatedSpeaker]:
    """The top fifths of analysed sessions, less those whose voice is in doubt."""
    chosen = top_fifths(entries)
    linked = DisjointSet()
    for entry, person, _ in chosen:
        keys = [_dyad(entry), *([f"person {person.id}"] if person.id else [])]
        for key in keys:
            linked.add(key)
            linked.merge(keys[0], key)

    speakers = []
    for entry, person, label in chosen:
        assert entry.folder
        with SessionStore(entry.folder) as store:
            if person.speaker not in (names := speaker_names(store)):
                continue
            speaker, people = names.index(person.speaker), {p.speaker: p for p in entry.people}
            partners = [
                voice
                for voice, name in enumerate(names)
                if is_rated_with(entry, person, people.get(name))
            ]
            series = _series(store.events(Readings), speaker, partners)
            (started,) = store.events(SessionStarted)
        speakers.append(
            RatedSpeaker(
                session=entry.folder.name,
                role=person.role,
                label=label,
                couple=linked[_dyad(entry)],
                therapist=entry.therapist,
                series=series,
                measured_with={key: started.settings["entrainment"][key] for key in SCALED_BY},
            )
        )
    return speakers


def usable(speakers: Sequence[RatedSpeaker], measures: Sequence[str]) -> list[RatedSpeaker]:
    """Those who said enough for `measures`, provided that they can be split into folds."""
    kept = [speaker for speaker in speakers if len(speaker.sequence(measures)) >= FEWEST_TURNS]
    couples = [len({s.couple for s in kept if s.label == label}) for label in CLASSES]
    if min(couples) < FEWEST_COUPLES:
        raise DyadscopeError(
            f"Each class needs people from {FEWEST_COUPLES} couples, with a settled role and "
            f"enough speech; the top fifths have {couples[0]} positive and {couples[1]} negative. "
            "Add rated sessions."
        )
    if any(speaker.measured_with != kept[0].measured_with for speaker in kept):
        raise DyadscopeError(
            "These sessions were analysed with different entrainment settings, so their measures "
            "cannot be compared. Analyse them again with one configuration."
        )
    return kept


def deal_couples(speakers: Sequence[RatedSpeaker], folds: int, *, seed: int) -> Array:
    """Each speaker's fold. A couple stays together, and each class is spread over all folds."""
    labels: dict[str, set[str]] = defaultdict(set)
    for speaker in speakers:
        labels[speaker.couple].add(speaker.label)
    couples = np.random.default_rng(seed).permutation(sorted(labels)).tolist()
    # Couples in both classes go in the middle, so that either class's couples are consecutive.
    couples.sort(key=lambda couple: ("positive" in labels[couple]) - ("negative" in labels[couple]))
    fold = {couple: index % folds for index, couple in enumerate(couples)}
    return np.array([fold[speaker.couple] for speaker in speakers])


def _is_rated(person: Person) -> bool:
    return all(label in person.scores for label in CLASSES)


def _dyad(entry: Entry) -> str:
    return entry.dyad or str(entry.folder)


def _series(events: Sequence[Readings], speaker: int, partners: list[int]) -> dict[str, Array]:
    turns: dict[int, dict[str, float | None]] = defaultdict(dict)
    for event in events:
        if event.speaker == speaker and event.partner in (None, *partners):
            turns[event.turn] |= {reading.measure: reading.value for reading in event.readings}
    return {
        measure: np.array([turns[turn].get(measure) for turn in sorted(turns)], dtype=float)
        for measure in (*ENTRAINMENT, *SELF_SIMILARITY)
    }
