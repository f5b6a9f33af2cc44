"""Events from audio to turns. Speakers are numbered from 0, by channel or by first speech."""

from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from streamer.event import Array, Event

FRAME = 160
"""Samples in one frame of speaker labels: 10 ms."""


class Audio(Event, frozen=True, kw_only=True):
    """The next samples, ending at `time`: float32, shape (channels, n), of any length.

    Chunks follow one another without holes. Audio that was lost or withheld is zeros, with the
    cause ("dropped", "unplugged" or "paused") in `missing`, so the clock never shifts.
    """

    durable: ClassVar[bool] = False

    samples: Array
    missing: str | None = None
    clipped: Array | None = None
    """How much of each sample was at full scale in the source, before any mixing or resampling:
    shape (n,), or None for none of it. Its mean is the share of the source's samples."""
    switched: bool = False
    """True if this may come from another microphone than the session began with."""

    @property
    def clipping(self) -> Array:
        """`clipped`, with zeros for None."""
        return np.zeros(self.samples.shape[1], np.float32) if self.clipped is None else self.clipped

    def part(self, start: int | None = None, stop: int | None = None) -> "Audio":
        """A slice of the samples, at its own time."""
        length = self.samples.shape[1]
        return replace(
            self,
            time=self.time - length + slice(start, stop).indices(length)[1],
            samples=self.samples[:, start:stop],
            clipped=None if self.clipped is None else self.clipped[start:stop],
        )


class Labels(Event, frozen=True, kw_only=True):
    """Who speaks in the next frames from sample `start`: bool, shape (frames, speakers).

    Blocks follow one another without holes, and a label once given is never changed.
    """

    durable: ClassVar[bool] = False

    start: int
    speaking: Array
    alike: bool = False
    """True while two of the voices are too alike for the labels to be trusted."""
    other: Array | None = None
    """The frames in which a voice is heard that is none of the speakers'."""


class Activity(Event, frozen=True, kw_only=True):
    """Who is speaking now, for display."""

    durable: ClassVar[bool] = False

    speakers: tuple[int, ...]
    telling_apart: bool = False
    """True while turns are held back because the voices are not yet told apart."""


class Level(Event, frozen=True, kw_only=True):
    """Each channel's recent level in dB below full scale, for the meter."""

    durable: ClassVar[bool] = False

    decibels: tuple[float, ...]


class Health(Event, frozen=True, kw_only=True):
    """A fault in the signal began (`active`) or ended, as was found at `time`."""

    condition: str
    active: bool
    detail: str
    """One plain sentence for the page."""
    since: int | None = None
    """When it began or ended, if that was before `time`."""

    @property
    def at(self) -> int:
        return self.time if self.since is None else self.since


class Stretch(Event, frozen=True, kw_only=True):
    """One speaker's speech with no pause over 300 ms. Stretches of two speakers may overlap."""

    speaker: int
    start: int
    end: int
    turn: int | None
    """None for a backchannel, which is talk time but belongs to no turn."""


class Speech(Event, frozen=True, kw_only=True):
    """A few seconds at most of an open turn, free of overlap: float32 mono samples from `start`.

    Every piece of a turn comes before that turn's `Turn`, and after the previous one's.
    """

    durable: ClassVar[bool] = False

    turn: int
    speaker: int
    start: int
    samples: Array


class Turn(Event, frozen=True, kw_only=True):
    """A closed turn, or one piece of a monologue. Ids count up from 0 in order of closing."""

    id: int
    speaker: int
    start: int
    end: int
    partner: int | None = None
    """Who spoke turn `id - 1`, if this turn responds to it and that pair is measured."""
    continues: bool = False
    """True for the second and later pieces of a monologue."""
    flags: tuple[str, ...] = ()
    """The `Health` conditions that touched this turn."""
