"""Evidence from the voices: reference clips, and the voice that recurs across sessions.

Voiceprints are made afresh from the audio and never stored.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from dyadscope.corpus.assignment import Evidence
from dyadscope.corpus.evidence import Case
from dyadscope.corpus.inputs import Span, open_inputs
from dyadscope.corpus.workers import Workers
from dyadscope.manifest import Entry, Person
from dyadscope.settings import Settings
from streamer import voiceprints
from streamer.errors import DyadscopeError
from streamer.event import Array
from streamer.sources.file import read_clip

MOST_COMPARED = 20
"""Other sessions of one person: enough to settle it, and the work then grows as the corpus does."""


class Voices:
    """Listens to whatever bears on the cases that are still `unsettled`."""

    def __init__(self, cases: Sequence[Case], unsettled: Sequence[Case], workers: Workers) -> None:
        people = [(case, person) for case in cases for person in case.entry.people if person.id]
        self._clips = {person.id: person.clip for _, person in people if person.clip}
        self._cases_of: dict[str | None, list[tuple[Case, Person]]] = {}
        for case, person in people:
            self._cases_of.setdefault(person.id, []).append((case, person))

        heard: set[Case] = set()
        clips = {}
        for case in unsettled:
            for person in case.entry.people:
                if clip := self._clip(person):
                    clips[clip] = partial(_print_of_clip, clip, case.settings)
                    heard.add(case)
                elif others := self._others(case, person):
                    heard.update([case, *(other for other, _ in others)])
        self._clip_prints = dict(workers.run(clips))
        self._prints = dict(
            workers.run({c: partial(_prints_of, c.entry, c.settings, c.spans) for c in heard})
        )

    def evidence(self, case: Case, person: Person) -> Evidence | None:
        prints = self._prints.get(case, {})
        if isinstance(prints, DyadscopeError):
            return Evidence(f"the voices could not be compared: {prints}")
        if case in self._prints and not prints:
            return Evidence("too little speech to compare voices")
        if clip := self._clip(person):
            if isinstance(reference := self._clip_prints[clip], DyadscopeError):
                return Evidence(f"the clip is unusable: {reference}")
            return Evidence("reference clip", likeness=_likeness(prints, [[reference]]))
        candidates = [
            found
            for other, speaker in self._others(case, person)
            if isinstance(theirs := self._prints[other], dict)
            if (found := [each for voice, each in theirs.items() if speaker in (None, voice)])
        ]
        if not candidates:
            return None
        source = f"the voice recurs in {len(candidates)} other session(s)"
        return Evidence(source, likeness=_likeness(prints, candidates))

    def _clip(self, person: Person) -> Path | None:
        return person.clip or self._clips.get(person.id)

    def _others(self, case: Case, person: Person) -> list[tuple[Case, int | None]]:
        """Sessions that can show the person's voice, each with their speaker there if known.

        With the same partner both voices recur, so such a session helps only if it is settled.
        """
        company = {other.id for other in case.entry.people} - {person.id, None}
        found = []
        for other, there in self._cases_of.get(person.id, ()):
            speaker = other.evidence[other.entry.people.index(there)].speaker
            shared = company.intersection(each.id for each in other.entry.people)
            same_dyad = other.entry.dyad is not None and other.entry.dyad == case.entry.dyad
            if other is not case and (speaker is not None or not (shared or same_dyad)):
                found.append((other, speaker))
            if len(found) == MOST_COMPARED:
                break
        return found


def _likeness(prints: dict[int, Array], candidates: list[list[Array]]) -> dict[int, float]:
    """For each voice, the mean over sets of candidates of its best match in the set."""
    return {
        voice: fmean(max(voiceprints.similarity(own, p) for p in among) for among in candidates)
        for voice, own in prints.items()
    }


def _prints_of(entry: Entry, settings: Settings, spans: list[Span]) -> dict[int, Array]:
    audio = open_inputs(replace(entry, turns=None, words=None, transcript=None), settings).audio
    return voiceprints.of_speakers(audio, spans, settings.hearing)


def _print_of_clip(clip: Path, settings: Settings) -> Array:
    return voiceprints.of_clip(read_clip(clip), settings.hearing)
