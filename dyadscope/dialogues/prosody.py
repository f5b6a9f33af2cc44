"""Moving the pitch, loudness and pace of speech, with Praat's overlap-add resynthesis."""

import numpy as np
import parselmouth
from parselmouth.praat import call, run
from scipy.signal import butter, sosfiltfilt

from streamer.event import SAMPLE_RATE, Array
from streamer.pitch import PITCH_CEILING, PITCH_FLOOR, median_pitch

BRIGHT_ABOVE = 1000.0
SPEECH_DECIBELS = -26.0
"""The usual level of a built voice, in dB below full scale."""
SEMITONES, DECIBELS, LOG_PACE = 1.8, 3.5, 0.13
"""How far each planted cue varies from turn to turn, as a standard deviation."""


def restyle(
    samples: Array, offsets: Array, *, usual_pitch: float, to_usual_pace: float = 1.0
) -> Array:
    """Speech whose pitch, loudness and pace lie `offsets` standard deviations from the usual.

    `to_usual_pace` is how much faster this piece would have to be spoken to be at the usual pace.
    """
    pitch, loudness, pace = offsets
    samples = resynthesise(
        samples,
        pitch=usual_pitch * 2 ** (SEMITONES * pitch / 12),
        pace=float(np.clip(to_usual_pace * np.exp(LOG_PACE * pace), 0.7, 1.35)),
    )
    return at_level(samples, SPEECH_DECIBELS + DECIBELS * loudness)


def resynthesise(samples: Array, *, pitch: float, pace: float = 1.0) -> Array:
    """The same speech with its median pitch at `pitch` Hz, spoken `pace` times as fast."""
    sound = parselmouth.Sound(samples.astype(np.float64), SAMPLE_RATE)
    manipulation = call(sound, "To Manipulation", 0.01, PITCH_FLOOR, PITCH_CEILING)

    contour = call(manipulation, "Extract pitch tier")
    if own := median_pitch(samples):
        call(contour, "Multiply frequencies", 0, sound.duration, pitch / own)
        call([manipulation, contour], "Replace pitch tier")

    stretch = call(manipulation, "Extract duration tier")
    call(stretch, "Add point", 0, 1 / pace)
    call([manipulation, stretch], "Replace duration tier")

    # Praat cuts voiceless stretches at random places.
    run("random_initializeWithSeedUnsafelyButPredictably (1)")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0].astype(np.float32)


def brightened(samples: Array, decibels: float) -> Array:
    """With the highs raised by `decibels` at the same overall level, as a raised voice has them."""
    lows = sosfiltfilt(butter(1, BRIGHT_ABOVE, fs=SAMPLE_RATE, output="sos"), samples)
    tilted = lows + (samples - lows) * 10 ** (decibels / 20)
    return (tilted * samples.std() / tilted.std()).astype(np.float32)


def at_level(samples: Array, decibels: float) -> Array:
    """Scaled so that the root mean square is `decibels` relative to full scale."""
    return samples * np.float32(10 ** (decibels / 20) / np.sqrt(np.mean(samples**2)))
