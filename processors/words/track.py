"""Pitch, intensity and cepstra of a piece of speech, every 10 ms (Lee et al., section 2.3)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import parselmouth
from scipy.fft import dct
from scipy.signal import butter, sosfiltfilt

from processors.words import CEPSTRA
from processors.words.pitch import clean_pitch
from streamer.event import SAMPLE_RATE, Array
from streamer.events import FRAME
from streamer.spectra import slaney_mel_power

MARGIN = 5 * FRAME
"""Praat gives no frames where its window would overhang the sound, so the sound is extended."""
VOWEL_BANDS = slice(3, 28)
"""The mel bands from about 300 to 3,000 Hz."""
SILENCE = 1e-10
WITHOUT_HUM = butter(4, 80, "highpass", fs=SAMPLE_RATE, output="sos")
"""Mains hum would pass for a voice's pitch. A deeper voice still shows by its harmonics."""


class Track(NamedTuple):
    """One row per frame."""

    times: Array
    """The audio time of each frame's centre, in samples."""
    pitch: Array
    """log2 of Hz; NaN where there is no voice."""
    intensity: Array
    """Decibels."""
    cepstra: Array
    """Shape (frames, 13)."""
    sonority: Array
    """The level in dB of the band in which vowels stand out from consonants."""


def analyse(samples: Array, *, start: int = 0, pitch_range: tuple[float, float]) -> Track:
    """The track of mono `samples` that begin at audio time `start`."""
    offsets = FRAME * np.arange(len(samples) // FRAME)
    padded = np.pad(samples.astype(float), MARGIN, mode="reflect")
    sound, voice = (
        parselmouth.Sound(values, SAMPLE_RATE, start_time=-MARGIN / SAMPLE_RATE)
        for values in (padded, sosfiltfilt(WITHOUT_HUM, padded))
    )
    step, seconds = FRAME / SAMPLE_RATE, offsets / SAMPLE_RATE

    pitch = voice.to_pitch_ac(step, pitch_floor=pitch_range[0], pitch_ceiling=pitch_range[1])
    nearest = np.floor((seconds - pitch.x1) / step + 0.501).astype(int)
    hertz = pitch.selected_array["frequency"].take(nearest, mode="clip")
    intensity = sound.to_intensity(time_step=step)
    mel = slaney_mel_power(samples)[: len(offsets)].astype(float) + SILENCE
    return Track(
        times=start + offsets,
        pitch=clean_pitch(hertz),
        # Praat puts digital silence at -300 dB, which would swamp a word's variance.
        intensity=np.interp(seconds, intensity.xs(), np.maximum(intensity.values[0], 0)),
        cepstra=dct(np.log(mel), norm="ortho")[:, :CEPSTRA],
        sonority=10 * np.log10(mel[:, VOWEL_BANDS].sum(axis=1)),
    )


def join(tracks: Sequence[Track]) -> Track:
    return Track(*map(np.concatenate, zip(*tracks, strict=True)))
