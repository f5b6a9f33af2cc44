"""Hearing that can carry on a session which another process began."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from streamer.errors import DyadscopeError
from streamer.event import Array, Event, to_samples
from streamer.events import Audio, Health, Speech, Stretch, Turn
from streamer.stage import Chain, Stage

VOICE_SAMPLE = to_samples(15)
"""How much of each speaker's latest speech is used to know that voice again."""
SHORTEST_VOICE_SAMPLE = to_samples(2)
GAP = "Nothing could be analysed here, because the program was interrupted."


class Takeover(Stage):
    """Runs fresh hearing stages from the first unlabelled audio, on the session's clock and ids.

    `build` gets a clip of each speaker, in order, if any speech was recalled.
    """

    consumes = (Audio,)

    def __init__(self, build: Callable[[Sequence[Array]], list[Stage]], *, by_voice: bool) -> None:
        self._build, self._by_voice = build, by_voice
        self._chain = Chain(build(()))
        self._origin: int | None = None
        self._next_turn = self._heard_until = self._speakers = 0
        self._faults: dict[str, Health] = {}
        self._pieces: list[Speech] = []
        self._audio: list[Audio] = []
        self._open_turn: list[Speech | Stretch] = []

    def recall(self, event: Event) -> None:
        match event:
            case Turn():
                self._next_turn, self._open_turn = event.id + 1, []
            case Speech():
                self._pieces.append(event)
            case Audio():
                self._audio.append(event)
            case Health():
                self._faults[event.condition] = event
        if isinstance(event, Stretch | Speech) and event.turn == self._next_turn:
            self._open_turn.append(event)
        if isinstance(event, Turn | Stretch | Speech):
            self._speakers = max(self._speakers, event.speaker + 1)
            self._heard_until = max(self._heard_until, _end(event))

    def handle(self, event: Audio) -> list[Event]:
        if self._origin is None:
            return self._take_over([*self._audio, event])
        own = replace(event, time=event.time - self._origin)
        return self._shifted(self._chain.handle(own))

    def finish(self) -> list[Event]:
        resumed = self._take_over(self._audio) if self._origin is None else []
        return resumed + self._shifted(self._chain.finish())

    def _take_over(self, audio: list[Audio]) -> list[Event]:
        unlabelled = [
            chunk.part(self._heard_until - chunk.time)
            for chunk in audio
            if chunk.time > self._heard_until
        ]
        start = self._heard_until
        if unlabelled:
            start = unlabelled[0].time - unlabelled[0].samples.shape[1]
            if self._pieces and self._by_voice:
                self._chain = Chain(self._build(self._clips()))
        self._origin, self._pieces, self._audio = start, [], []
        events: list[Event] = [
            replace(fault, time=max(start, fault.time), active=False, since=None)
            for fault in self._faults.values()
            if fault.active
        ]
        if start > self._heard_until:
            events += [
                Health(time=time, condition="interrupted", active=active, detail=GAP)
                for time, active in ((self._heard_until, True), (start, False))
            ]
        events += self._close_open_turn(start)
        return events + [event for chunk in unlabelled for event in self.handle(chunk)]

    def _close_open_turn(self, now: int) -> list[Event]:
        parts, self._open_turn = self._open_turn, []
        if not parts:
            return []
        self._next_turn += 1
        return [
            Turn(
                time=now,
                id=self._next_turn - 1,
                speaker=parts[0].speaker,
                start=min(part.start for part in parts),
                end=max(map(_end, parts)),
                flags=("interrupted",),
            )
        ]

    def _clips(self) -> list[Array]:
        speech = defaultdict(list)
        for piece in self._pieces:
            speech[piece.speaker].append(piece.samples)
        if any(sum(map(len, speech[s])) < SHORTEST_VOICE_SAMPLE for s in range(self._speakers)):
            raise DyadscopeError(
                "Listening was interrupted before each voice was well known, so the session had "
                "to end: going on might have swapped the speakers."
            )
        return [np.concatenate(speech[s])[-VOICE_SAMPLE:] for s in range(self._speakers)]

    def _shifted(self, events: Iterable[Event]) -> list[Event]:
        if not self._origin:
            return list(events)
        return [shifted(event, samples=self._origin, turns=self._next_turn) for event in events]


def shifted(event: Event, *, samples: int, turns: int) -> Event:
    """`event` as it would be after so many more samples and turns of a session."""
    shifts = dict.fromkeys(("time", "start", "end", "since"), samples)
    shifts |= dict.fromkeys(("id", "turn"), turns)
    values = {name: getattr(event, name, None) for name in shifts}
    return replace(event, **{n: v + shifts[n] for n, v in values.items() if v is not None})


def _end(event: Turn | Stretch | Speech) -> int:
    return event.start + len(event.samples) if isinstance(event, Speech) else event.end
