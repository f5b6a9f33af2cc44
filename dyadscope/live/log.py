"""A running session's past: durable events in its file, and recent memory-only ones beside it."""

from collections import deque
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import msgspec

from dyadscope.live.wire import CODEC
from processors.events import TurnFrames
from processors.store.database import SessionStore
from streamer.event import Event, to_samples
from streamer.events import Audio, Speech

SPEECH_KEPT = to_samples(120)
AUDIO_KEPT = to_samples(90)
"""More than hearing ever holds unlabelled."""
TURN_FRAMES_KEPT = 200
PIECES_PER_VOICE = 20


class Entry(NamedTuple):
    place: tuple[int, int]
    """Its position in the file and 0; if memory-only, the one before it and a serial number."""
    event: Event


class Log:
    def __init__(self, store: SessionStore) -> None:
        self.store = store
        self._position, self._serial = store.length, 0
        self._audio: deque[Entry] = deque()
        self._speech: deque[Entry] = deque()
        self._voices: dict[int, deque[Entry]] = {}
        self._frames: dict[str, deque[Entry]] = {}

    def append(
        self, producer: str, events: Sequence[Event], *, sequence: int | None = None
    ) -> list[Entry]:
        if any(event.durable for event in events):
            self.store.append(producer, events, sequence=sequence)
        return [self._enter(event) for event in events]

    def recall(self, *, without: Sequence[Entry], audio: bool) -> list[Event]:
        """All that is still known, in the order in which it happened."""
        durable = [kind for kind in CODEC.kinds.values() if kind.durable]
        entries = [
            Entry((position, 0), msgspec.json.decode(body, type=CODEC.kinds[kind]))
            for position, kind, body in self.store.rows(durable)
        ]
        known = dict(chain(entries, self._speech, *self._voices.values(), *self._frames.values()))
        known.update(self._audio if audio else ())
        return [known[place] for place in sorted(known.keys() - {e.place for e in without})]

    def _enter(self, event: Event) -> Entry:
        if event.durable:
            self._position += 1
            return Entry((self._position, 0), event)
        self._serial += 1
        entry = Entry((self._position, self._serial), event)
        if isinstance(event, TurnFrames):
            self._frames.setdefault(event.encoder, deque(maxlen=TURN_FRAMES_KEPT)).append(entry)
        elif isinstance(event, Audio):
            _keep(self._audio, entry, samples=AUDIO_KEPT)
        elif isinstance(event, Speech):
            _keep(self._speech, entry, samples=SPEECH_KEPT)
            # However long someone stays silent, a restarted process must know the voice again.
            self._voices.setdefault(event.speaker, deque(maxlen=PIECES_PER_VOICE)).append(entry)
        return entry


def _keep(recent: deque[Entry], entry: Entry, *, samples: int) -> None:
    recent.append(entry)
    while recent[0].event.time < entry.event.time - samples:
        recent.popleft()
