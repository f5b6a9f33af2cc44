"""Faults in the signal, and which turns they touched."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamer.event import SAMPLE_RATE, Array, Event
from streamer.events import FRAME, Health
from streamer.tape import Tape

BLOCK = SAMPLE_RATE // 4
SILENT_DECIBELS = -100.0
DEAD_BELOW = 10 ** (-90 / 20)
"""No working microphone is this quiet, even in a quiet room."""
CLIPPED_ABOVE = 0.985
SNR_FLOOR = 5.0
"""Lee et al. left out sessions with a lower signal-to-noise ratio, in dB."""
QUIET_BELOW = -55.0
RECOVERY_MARGIN = 1.0
"""Decibels by which a level must recover, so that a warning does not flicker."""
JUDGED_FRAMES = 1000
FEWEST_FRAMES = 200
REMEMBERED = 180 * SAMPLE_RATE

DETAILS = {
    "dropped": "Some audio was lost: the input was briefly away, or the computer is too busy.",
    "unplugged": "The input has gone. Plug it in again and the session will go on.",
    "switched": "This may not be the microphone that the session began with, and another shifts "
    "loudness and voice measures. Plug in the same microphones as at the start, and no others.",
    "dead": "An input is delivering no sound. Check that it is not muted or blocked.",
    "silent-call": "No sound is coming from the call. If the other side has spoken, check that the "
    "call is not muted and that its own tab is the one shared, with its audio.",
    "duplicate": "Two channels carry the same sound, so they cannot tell the speakers apart. Give "
    "each its own input (stereo, not mono), or start again as one microphone in a room.",
    "clipping": "The sound is clipping. Turn the input down or move the microphone back.",
    "quiet": "The voices are very faint. Turn the input up or move the microphone closer.",
    "noisy": f"The voices are less than {SNR_FLOOR:.0f} dB above the background noise.",
    "alike": "Two voices are too alike to tell apart, or one has yet to speak.",
}


def decibels(power: Array | float) -> Array:
    return 10 * np.log10(np.maximum(power, 10 ** (SILENT_DECIBELS / 10)))


def signal_to_noise(speech: Array, background: Array) -> float:
    """Lee's SNR in dB: the mean power of frames with speech over that of frames without.

    The background's median stands in for its mean, which a cough or a missed word would swamp.
    """
    return float(decibels(speech.mean()) - decibels(np.median(background)))


@dataclass
class _Spell:
    condition: str
    start: int
    noticed: int
    end: int | None = None


class Conditions:
    """When each fault held, kept for as long as a turn might still need to know."""

    def __init__(self) -> None:
        self._spells: list[_Spell] = []
        self._open: dict[str, _Spell] = {}

    def holds(self, condition: str) -> bool:
        return condition in self._open

    def update(self, condition: str, active: bool, *, at: int, time: int) -> list[Event]:
        """Note a condition's state from sample `at`, as found at `time`, and report any change."""
        if active == self.holds(condition):
            return []
        if active:
            self._open[condition] = _Spell(condition, at, time)
            self._spells = [s for s in self._spells if s.end is None or s.end > at - REMEMBERED]
            self._spells.append(self._open[condition])
        else:
            self._open.pop(condition).end = at
        detail, since = DETAILS[condition], at if at < time else None
        return [Health(time=time, condition=condition, active=active, detail=detail, since=since)]

    def during(self, start: int, end: int, *, known_at: int) -> tuple[str, ...]:
        touching = {
            spell.condition
            for spell in self._spells
            if spell.start < end and (spell.end is None or spell.end > start)
            if spell.noticed <= known_at
        }
        return tuple(sorted(touching))


class Blocks:
    """Chunks of any length in, whole blocks out."""

    def __init__(self) -> None:
        self._tape = Tape()

    @property
    def end(self) -> int:
        return self._tape.end

    def add(self, values: Array) -> list[tuple[int, Array]]:
        """Each block that `values` complete, after the sample at which it starts."""
        self._tape.append(values)
        starts = range(self._tape.start, self.end - BLOCK + 1, BLOCK)
        blocks = [(start, self._tape.read(start, start + BLOCK)) for start in starts]
        self._tape.forget(self._tape.start + BLOCK * len(blocks))
        return blocks


class VoiceMonitor:
    """The faults that need the labels: faint voices, and voices too close to the noise."""

    def __init__(self, conditions: Conditions) -> None:
        self._conditions = conditions
        self._speech: dict[int, deque[float]] = {}
        self._background: dict[int, deque[float]] = {}

    def hear(self, power: Array, *, channel: int, speech: Array, background: Array) -> None:
        """Take one channel's frame powers, and masks of its speech and of nobody's."""
        for kept, mask in ((self._speech, speech), (self._background, background)):
            kept.setdefault(channel, deque(maxlen=JUDGED_FRAMES)).extend(power[mask].tolist())

    def judge(self, *, at: int, time: int) -> list[Event]:
        levels, ratios = [np.inf], [np.inf]
        for channel, recent in self._speech.items():
            if len(recent) >= FEWEST_FRAMES:
                speech, background = np.array(recent), np.array(self._background[channel])
                levels.append(float(decibels(speech.mean())))
                if len(background) >= FEWEST_FRAMES:
                    ratios.append(signal_to_noise(speech, background))
        events: list[Event] = []
        for condition, value, floor in (
            ("quiet", min(levels), QUIET_BELOW),
            ("noisy", min(ratios), SNR_FLOOR),
        ):
            low = value < floor + RECOVERY_MARGIN * self._conditions.holds(condition)
            events += self._conditions.update(condition, low, at=at, time=time)
        return events


def frame_power(samples: Array) -> Array:
    """The power of each whole frame of `samples`, whose last axis is time."""
    frames = samples.shape[-1] // FRAME
    return samples[..., : frames * FRAME].reshape(*samples.shape[:-1], frames, FRAME).var(axis=-1)


def smoothed_level(samples: Array, frames: int) -> Array:
    """Each frame's level in dB, from the mean power of an odd number of `frames` around it."""
    power = frame_power(samples)
    padded = np.pad(power, [(0, 0)] * (power.ndim - 1) + [(frames // 2, frames // 2)], "edge")
    return decibels(sliding_window_view(padded, frames, axis=-1).mean(axis=-1))
