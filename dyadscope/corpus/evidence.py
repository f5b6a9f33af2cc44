"""What a session and its manifest row say outright about who is who."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dyadscope.corpus.assignment import Evidence
from dyadscope.corpus.inputs import Span, stored_spans
from dyadscope.corpus.session import PRODUCER
from dyadscope.manifest import Entry, Person
from dyadscope.settings import Settings
from processors.events import Names
from processors.store.database import SessionStore
from processors.store.events import USER

BY_THE_USER = "named by the user"


@dataclass(frozen=True, eq=False)
class Case:
    """A session whose people are to be found among its speakers."""

    entry: Entry
    folder: Path
    settings: Settings
    labels: tuple[str, ...]
    """The names that it was analysed with, from annotations or settings."""
    spans: list[Span]
    evidence: list[Evidence]
    """For each person, before any voice is compared."""

    @property
    def speakers(self) -> list[int]:
        return sorted({speaker for _, _, speaker in self.spans})


def open_case(entry: Entry) -> Case:
    assert entry.folder
    with SessionStore(entry.folder) as store:
        settings = msgspec.convert(store.started.settings, Settings)
        labels, chosen = (
            given.names if (given := store.latest(Names, producer=producer)) else ()
            for producer in (PRODUCER, USER)
        )
        spans = stored_spans(store)
    evidence = [Evidence(BY_THE_USER, _called(person, chosen)) for person in entry.people]
    if all(each.speaker is None for each in evidence):
        evidence = [
            _outright(person, place + 1 if person.path else person.channel, settings, labels, spans)
            for place, person in enumerate(entry.people)
        ]
    return Case(entry, entry.folder, settings, labels, spans, evidence)


def _outright(
    person: Person,
    channel: int | None,
    settings: Settings,
    labels: Sequence[str],
    spans: list[Span],
) -> Evidence:
    there = {s for _, _, s in spans if settings.hearing.channel_of(s) + 1 == channel}
    if len(there) == 1:
        return Evidence("own channel", there.pop())
    time = person.speaks_at
    speaking = {s for start, end, s in spans if time is not None and start <= time <= end}
    if len(speaking) == 1:
        return Evidence(f"speaks at {time:g} s", speaking.pop())
    if (speaker := _called(person, labels)) is not None:
        return Evidence("named in the annotation or the settings", speaker)
    if time is not None:
        return Evidence(f"{'two speak' if speaking else 'nobody speaks'} at {time:g} s")
    return Evidence("no evidence")


def _called(person: Person, names: Sequence[str]) -> int | None:
    folded = [name.casefold() for name in names]
    typed_id = person.id and person.id.removeprefix(f"{person.role} ")  # if numbered by role
    aliases = [name.casefold() for name in (person.speaker, person.role, typed_id) if name]
    return next((folded.index(alias) for alias in aliases if alias in folded), None)
