"""The stage that gives each piece of speech to a speaker."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

import numpy as np

from streamer.event import Array, Event, to_seconds
from streamer.events import FRAME, Activity, Labels
from streamer.links import REVISED_PIECES
from streamer.listener import Heard, Piece
from streamer.roster import Roster
from streamer.sequence import likelihoods, posteriors, staying
from streamer.settings import MAX_VOICES, HearingSettings
from streamer.stage import HindsightStage

LONGEST_HOLD = 5900
"""Frames from the first speech for which labels may be held back, on top of their usual delay."""
HOLD_ONCE_FOUND = 1900
"""Frames for which they may be held back once every voice has been found, if none is suspected."""
WELL_HEARD = 80
"""The frames that a voiceprint needs before it can show a voice to be a stranger's."""
FILLED_GAP = 45
"""A voice's silence up to this many frames is no pause: words fade in and out of hearing."""
SURE_ABOVE = 0.65
"""A block with a piece that is less sure than this waits for one more block."""
NAMES_ABOVE = 0.85
"""Speakers are numbered in the order of their first piece that is so sure."""


class Channel:
    """One channel's pieces that have not been labelled yet, and a few before them for context."""

    def __init__(self, voices: int | None, enrolled: Mapping[int, Array]) -> None:
        self.roster = Roster(voices, {} if voices == 1 else enrolled)
        self.waiting = 0
        self._holding = voices != 1
        self._found_at: int | None = None
        self._pieces: list[Piece] = []
        self._stays: list[float] = []
        self._begins_phrase: list[bool] = []
        self._groups: list[int] = []
        self._certainties: list[float] = []

    def add(self, pieces: Sequence[Piece], links: Sequence[float]) -> None:
        """`links` go with the latest pieces, and may correct those of earlier ones."""
        kept = self.waiting + REVISED_PIECES + 1
        del self._pieces[:-kept], self._stays[:-kept], self._begins_phrase[:-kept]
        self._pieces += pieces
        self.waiting += len(pieces)
        first = len(self._pieces) - len(links)
        self._stays[first:] = [
            staying(self._pieces[n], self._pieces[n - 1] if n else None, link)
            for n, link in enumerate(links, first)
        ]
        for piece, stay in zip(pieces, self._stays[len(self._begins_phrase) :], strict=True):
            seconds = to_seconds(piece.new_frames * FRAME)
            self._begins_phrase.append(
                piece.voiceprint is not None
                and self.roster.remember(
                    piece.voiceprint,
                    seconds=seconds,
                    stay=stay,
                    pitch=piece.pitch,
                    level=piece.level,
                )
            )
        self.roster.revise(list(compress(self._stays[first:], self._begins_phrase[first:])))

    def holds_back(self, now: int) -> bool:
        """Whether labels should still wait, at frame `now`, for the voices to be told apart."""
        if not (self._holding and self._pieces):
            return False
        if self._found_at is None and self.roster.complete:
            self._found_at = now
        waited = self._found_at is not None and now - self._found_at >= HOLD_ONCE_FOUND
        ready = (self.roster.told_apart or waited) and not self.roster.suspects_another
        self._holding = not ready and now - self._pieces[0].start < LONGEST_HOLD
        return self._holding

    def decode(self) -> None:
        fits = np.zeros((len(self._pieces), self.roster.size))
        prints = {n: p.voiceprint for n, p in enumerate(self._pieces) if p.voiceprint is not None}
        if prints:
            fits[list(prints)] = self.roster.fit(np.array(list(prints.values())))
        beliefs = posteriors(likelihoods(self._pieces, fits), self._stays)
        self._groups, self._certainties = beliefs.argmax(1).tolist(), beliefs.max(1).tolist()
        for n in prints:
            if n >= len(self._pieces) - self.waiting and self._certainties[n] > NAMES_ABOVE:
                self.roster.speaker(self._groups[n])

    @property
    def sure(self) -> bool:
        """Whether the waiting pieces are beyond doubt."""
        waiting = self._certainties[len(self._pieces) - self.waiting :]
        return min(waiting, default=1) > SURE_ABOVE

    def take(self, count: int) -> Iterator[tuple[int, int, int | None]]:
        """The start, end and speaker, if it is a speaker's, of each of the next `count` pieces."""
        first = len(self._pieces) - self.waiting
        self.waiting -= count
        for n in range(first, first + count):
            piece, group = self._pieces[n], self._groups[n]
            voiceprint = piece.voiceprint if piece.heard >= WELL_HEARD else None
            if voiceprint is not None and self.roster.strange(voiceprint):
                yield piece.start, piece.end, None
                continue
            start, end = piece.start, piece.end
            for other in range(max(n - 1, 0), min(n + 2, len(self._pieces))):
                near = self._pieces[other]
                gap = max(near.start - piece.end, piece.start - near.end)
                if self._groups[other] == group and gap <= FILLED_GAP:
                    start, end = min(start, near.end), max(end, near.start)
            yield start, end, self.roster.speaker(group)


class Diarizer(HindsightStage):
    """`Heard` in; `Labels` and `Activity` out. `enrolled` holds voiceprints by speaker."""

    consumes = (Heard,)

    def __init__(self, settings: HearingSettings, enrolled: Mapping[int, Array]) -> None:
        self._settings = settings
        self._enrolled = enrolled
        self._channels: list[Channel] = []
        self._blocks: deque[Heard] = deque()
        self._hindsight = False
        self._time = 0

    def preview(self, events: Sequence[Heard]) -> None:
        self._hindsight = True
        for heard in events:
            for number, channel in enumerate(self._channels_of(heard)):
                channel.add(heard.pieces[number], heard.links[number])
        for channel in self._channels:
            channel.roster.settle()
            channel.decode()

    def handle(self, event: Heard) -> list[Event]:
        self._time = event.time
        self._blocks.append(event)
        if self._hindsight:
            return self._release(1)
        for number, channel in enumerate(self._channels_of(event)):
            channel.add(event.pieces[number], event.links[number])
            if event.pieces[number]:
                channel.roster.update()
        if any(channel.holds_back(event.end) for channel in self._channels):
            return [Activity(time=event.time, speakers=(), telling_apart=True)]
        self._decode()
        events = self._release(len(self._blocks) - 1)
        if all(channel.sure for channel in self._channels):
            events += self._release(1)
        return events

    def finish(self) -> list[Event]:
        self._decode()
        return self._release(len(self._blocks))

    def _channels_of(self, heard: Heard) -> list[Channel]:
        for number in range(len(self._channels), len(heard.pieces)):
            first = sum(self._counts())
            enrolled = {
                speaker - first: voiceprint
                for speaker, voiceprint in self._enrolled.items()
                if self._settings.channel_of(speaker) == number
            }
            self._channels.append(Channel(self._settings.voices_in(number), enrolled))
        return self._channels

    def _counts(self) -> list[int]:
        """The most speakers that each channel may hold."""
        return [self._settings.voices_in(n) or MAX_VOICES for n in range(len(self._channels))]

    def _decode(self) -> None:
        for channel in self._channels:
            if channel.waiting:
                channel.decode()

    def _release(self, count: int) -> list[Event]:
        labels = [self._label(self._blocks.popleft()) for _ in range(count)]
        if not labels:
            return []
        speakers = tuple(np.flatnonzero(labels[-1].speaking.any(axis=0)).tolist())
        return [*labels, Activity(time=self._time, speakers=speakers)]

    def _label(self, block: Heard) -> Labels:
        counts = self._counts()
        speaking = np.zeros((block.end - block.start, sum(counts)), bool)
        other = np.zeros(len(speaking), bool)
        for number, (channel, pieces) in enumerate(zip(self._channels, block.pieces, strict=True)):
            for start, end, speaker in channel.take(len(pieces)):
                frames = slice(max(start - block.start, 0), end - block.start)
                if speaker is None:
                    other[frames] = True
                else:
                    speaking[frames, sum(counts[:number]) + speaker] = True
        alike = any(channel.roster.alike for channel in self._channels)
        return Labels(
            time=self._time, start=block.start * FRAME, speaking=speaking, alike=alike, other=other
        )
