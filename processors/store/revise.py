"""What a session's turns and measures become under a set of corrections."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from processors import affect, entrainment
from processors.events import Affect, Attention, Contours, Readings, TurnWords
from processors.store.database import SessionStore
from processors.store.events import EXCLUDED, Exclusion, Reassignment, Revision
from streamer.event import Event
from streamer.events import Stretch, Turn
from streamer.floor import link
from streamer.settings import HearingSettings
from streamer.stage import HindsightStage

REMEASURED = {measure.name for measure in entrainment.MEASURES}


def revised_events(store: SessionStore, revision: Revision) -> list[Event]:
    """The whole set of turn-level events for `revision`, always made from the original."""
    if not (revision.corrections or revision.profiles or revision.pair):
        kinds = (Stretch, Turn, TurnWords, Contours, Readings, Attention, Affect)
        return list(store.events(*kinds, revision=0))

    started = store.started
    edit = _Edit(store, revision)
    heard = [
        revised
        for event in store.events(Stretch, Turn, TurnWords, revision=0)
        for revised in edit.applied_to(event)
    ]
    settings = msgspec.convert(started.settings["entrainment"], entrainment.EntrainmentSettings)
    if revision.profiles:
        settings = replace(settings, profiles=revision.profiles)
    derived: list[Readings | Contours | Attention | Affect] = [
        *_remeasured(heard, settings, causal=started.causal),
        *_from_audio(store, edit),
        *_affect(store, edit),
    ]
    events = [*heard, *(event for event in derived if event.turn in edit.kept)]
    return sorted(events, key=lambda event: event.time)


def _remeasured(
    heard: Sequence[Event], settings: entrainment.EntrainmentSettings, *, causal: bool
) -> list[Readings]:
    """The measures that need only stored stretches, turns and words, by the usual stages."""
    events = list(heard)
    for stage in entrainment.stages(settings):
        inputs = sorted((e for e in events if isinstance(e, stage.consumes)), key=lambda e: e.time)
        if isinstance(stage, HindsightStage) and not causal:
            stage.preview(inputs)
        events += [produced for event in inputs for produced in stage.handle(event)]
        events += stage.finish()
    return [event for event in events if isinstance(event, Readings)]


class _Edit:
    """A revision's corrections, as they bear on the original stretches, turns and words."""

    def __init__(self, store: SessionStore, revision: Revision) -> None:
        self._cuts = [c for c in revision.corrections if isinstance(c, Exclusion)]
        self._speakers: dict[int | None, int] = {
            c.turn: c.speaker for c in revision.corrections if isinstance(c, Reassignment)
        }
        self._left: dict[int | None, list[Stretch]] = {}
        for stretch in store.events(Stretch, revision=0):
            self._left.setdefault(stretch.turn, []).extend(self._remains(stretch))
        original = store.events(Turn, revision=0)
        hearing = msgspec.convert(store.started.settings["hearing"], HearingSettings)
        self.turns = {turn.id: turn for turn in self._relinked(original, hearing, revision.pair)}
        self.kept = {turn.id for turn in self.turns.values() if EXCLUDED not in turn.flags}
        self.cut = {turn.id for turn in original if self._is_cut(turn.start, turn.end)}
        self.changed = self.cut | {turn.id for turn in original if turn != self.turns[turn.id]}

    def applied_to(self, event: Event) -> Sequence[Event]:
        if isinstance(event, Stretch):
            return self._remains(event)
        if isinstance(event, Turn):
            return [self.turns[event.id]]
        assert isinstance(event, TurnWords)
        if (turn := self.turns.get(event.turn.id)) is None:
            return []
        words = [
            w for w in event.words if turn.id in self.kept and not self._is_cut(w.start, w.end)
        ]
        return [replace(event, turn=turn, words=words)]

    def _is_cut(self, start: int, end: int) -> bool:
        return any(cut.start < end and start < cut.end for cut in self._cuts)

    def _remains(self, stretch: Stretch) -> list[Stretch]:
        spans = [(stretch.start, stretch.end)]
        for cut in self._cuts:
            pieces = (p for a, b in spans for p in ((a, min(b, cut.start)), (max(a, cut.end), b)))
            spans = [(a, b) for a, b in pieces if a < b]
        speaker = self._speakers.get(stretch.turn, stretch.speaker)
        return [replace(stretch, speaker=speaker, start=start, end=end) for start, end in spans]

    def _relinked(
        self, original: Iterable[Turn], settings: HearingSettings, pair: tuple[int, int] | None
    ) -> Iterator[Turn]:
        previous = before = None
        revised = replace(settings, pair=pair or settings.pair)
        for turn in original:
            if link(turn, before, settings) != turn:  # the session was paused between the two
                previous = None
            before, turn = turn, replace(turn, speaker=self._speakers.get(turn.id, turn.speaker))
            if self._is_cut(turn.start, turn.end):
                if not (left := self._left.get(turn.id)):
                    flags = (*turn.flags, EXCLUDED)
                    yield replace(turn, partner=None, continues=False, flags=flags)
                    previous = None
                    continue
                start, end = max(turn.start, left[0].start), min(turn.end, left[-1].end)
                turn = replace(turn, start=start, end=end)
            if previous and self._is_cut(previous.end, turn.start):  # nothing responds across it
                previous = None
            previous = link(turn, previous, revised)
            yield previous


def _from_audio(store: SessionStore, edit: _Edit) -> Iterator[Readings | Contours | Attention]:
    """What only the audio could give again, marked stale where a changed turn fed it."""
    first = min(edit.changed, default=len(edit.turns))
    if edit.changed and not store.started.causal:
        first = 0  # every value used the whole session's statistics
    for event in store.events(Readings, Contours, Attention, revision=0):
        assert isinstance(event, Readings | Contours | Attention)
        if (turn := edit.turns.get(event.turn)) is None:
            continue
        if isinstance(event, Readings):
            readings = [
                replace(reading, stale=turn.id >= first)
                for reading in event.readings
                if reading.measure not in REMEASURED
            ]
            if readings and (turn.partner is not None or event.partner is None):
                yield replace(event, speaker=turn.speaker, partner=turn.partner, readings=readings)
        elif isinstance(event, Contours) or not {turn.id, turn.id - 1} & edit.changed:
            yield event


def _affect(store: SessionStore, edit: _Edit) -> list[Affect]:
    events = [
        replace(event, speaker=edit.turns[event.turn].speaker)
        for event in store.events(Affect, revision=0)
        if event.turn in edit.kept
    ]
    # Cues come from a whole turn, so those of one that is partly excluded cannot be used.
    events = [replace(e, cues=None, weight=0.0) if e.turn in edit.cut else e for e in events]
    if not events:
        return []
    settings = msgspec.convert(store.started.settings["affect"], affect.AffectSettings)
    return affect.retracked(settings, events)
