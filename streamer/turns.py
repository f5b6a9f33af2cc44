"""The stage that joins audio with speaker labels, and reports turns and the signal's health."""

from collections import deque

import msgspec
import numpy as np

from streamer.errors import DyadscopeError
from streamer.event import Array, Event
from streamer.events import FRAME, Audio, Labels, Turn
from streamer.floor import Floor
from streamer.health import Conditions, VoiceMonitor, frame_power
from streamer.input_monitor import InputMonitor
from streamer.settings import HearingSettings
from streamer.stage import Stage
from streamer.tape import Tape

HEARD, DROPPED, WITHHELD = range(3)


class TurnBuilder(Stage):
    """`Audio` and `Labels` in; `Stretch`, `Speech`, `Turn`, `Level` and `Health` out."""

    consumes = (Audio, Labels)

    def __init__(self, settings: HearingSettings) -> None:
        self._settings = settings
        self._audio = Tape()
        self._missing = Tape()
        self._waiting: deque[Labels] = deque()
        self._floor = Floor(settings, self._audio)
        self._conditions = Conditions()
        self._input = InputMonitor(self._conditions, call=bool(settings.call_voices))
        self._voices = VoiceMonitor(self._conditions)

    def handle(self, event: Audio | Labels) -> list[Event]:
        events: list[Event] = []
        if isinstance(event, Audio):
            state = {None: HEARD, "dropped": DROPPED}.get(event.missing, WITHHELD)
            self._audio.append(event.samples)
            self._missing.append(np.full(event.samples.shape[1], state, np.uint8))
            events += self._input.handle(event)
        else:
            self._waiting.append(event)
        while self._waiting and self._waiting[0].time <= self._audio.end:
            events += self._follow(self._waiting.popleft())
        return events

    def finish(self) -> list[Event]:
        return self._flagged(self._floor.interrupt(time=self._audio.end))

    def _follow(self, labels: Labels) -> list[Event]:
        start, end = labels.start, labels.start + FRAME * len(labels.speaking)
        missing = self._missing.read(start, end).reshape(-1, FRAME).max(axis=1)
        spoiled = (missing != HEARD) | (False if labels.other is None else labels.other)
        events = self._judge_voices(labels, heard=~spoiled)
        rows = labels.speaking & (missing == HEARD)[:, None]
        for row, state, bad in zip(rows.tolist(), missing.tolist(), spoiled.tolist(), strict=True):
            if state == WITHHELD:
                events += self._floor.interrupt(time=labels.time)
            speaking = [speaker for speaker, speaks in enumerate(row) if speaks]
            events += self._floor.step(speaking, spoiled=bad, time=labels.time)
        self._audio.forget(self._floor.needs_audio_from)
        self._missing.forget(end)
        return self._flagged(events)

    def _judge_voices(self, labels: Labels, *, heard: Array) -> list[Event]:
        start, speaking = labels.start, labels.speaking
        power = frame_power(self._audio.read(start, start + FRAME * len(speaking)))
        channels = np.array([self._settings.channel_of(s) for s in range(speaking.shape[1])], int)
        if channels.max(initial=0) >= len(power):
            raise DyadscopeError(
                f"These speakers need {channels.max() + 1} channels; the audio has {len(power)}."
            )
        for channel, powers in enumerate(power):
            self._voices.hear(
                powers,
                channel=channel,
                speech=heard & speaking[:, channels == channel].any(axis=1),
                background=heard & ~speaking.any(axis=1),
            )
        alike = self._conditions.update("alike", labels.alike, at=start, time=labels.time)
        return alike + self._voices.judge(at=start, time=labels.time)

    def _flagged(self, events: list[Event]) -> list[Event]:
        for index, event in enumerate(events):
            if isinstance(event, Turn):
                flags = self._conditions.during(event.start, event.end, known_at=event.time)
                events[index] = msgspec.structs.replace(event, flags=flags)
        return events
