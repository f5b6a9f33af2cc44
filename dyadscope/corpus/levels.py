"""What a whole recording's levels show: its noise, and on which channel each speaker is."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from dyadscope.annotations.segment import Segment
from streamer.event import Array, to_samples
from streamer.events import FRAME, Audio, Stretch
from streamer.health import FEWEST_FRAMES, decibels, frame_power, signal_to_noise
from streamer.settings import HearingSettings
from streamer.tape import Tape


def frame_powers(audio: Iterable[Audio]) -> tuple[Array, int]:
    """Each frame's power, shape (channels, frames), NaN where withheld; and the length."""
    tape, parts = Tape(), []
    for chunk in audio:
        tape.append(chunk.samples + np.nan if chunk.missing else chunk.samples)
        parts.append(frame_power(tape.read(tape.start, tape.end)))
        tape.forget(tape.start + FRAME * parts[-1].shape[1])
    return np.concatenate(parts, axis=1), tape.end


def snr(power: Array, stretches: Sequence[Stretch], hearing: HearingSettings) -> float | None:
    """That of the worst channel in which someone speaks."""
    heard = np.isfinite(power[0])
    pauses = heard & ~_frame_mask([(s.start, s.end) for s in stretches], len(heard))
    ratios = []
    for channel, powers in enumerate(power):
        spans = [(s.start, s.end) for s in stretches if hearing.channel_of(s.speaker) == channel]
        speech = heard & _frame_mask(spans, len(heard))
        if min(speech.sum(), pauses.sum()) >= FEWEST_FRAMES:
            ratios.append(round(signal_to_noise(powers[speech], powers[pauses]), 1))
    return min(ratios, default=None)


def by_channel(
    labels: Sequence[str | None],
    segments: Sequence[Segment],
    audio: Iterable[Audio],
    hearing: HearingSettings,
) -> list[str | None]:
    """Each label goes to the channel that is loudest while it speaks, whatever the gains."""
    power = np.nan_to_num(frame_powers(audio)[0])
    levels = {}
    for label in labels:
        spans = [(to_samples(s.start), to_samples(s.end)) for s in segments if s.speaker == label]
        speaking = _frame_mask(spans, power.shape[1])
        levels[label] = decibels(power[:, speaking].sum(axis=1) / max(speaking.sum(), 1))

    def loudness(order: Sequence[str | None]) -> float:
        return sum(levels[label][hearing.channel_of(s)] for s, label in enumerate(order) if label)

    return list(max(itertools.permutations(labels), key=loudness))


def _frame_mask(spans: Sequence[tuple[int, int]], frames: int) -> Array:
    """Which frames lie in any of these spans of samples."""
    mask = np.zeros(frames, bool)
    for start, end in spans:
        mask[start // FRAME : end // FRAME] = True
    return mask
