"""How high a clip of speech is, as one number."""

import numpy as np
import parselmouth

from streamer.event import SAMPLE_RATE, Array

PITCH_FLOOR, PITCH_CEILING = 60.0, 500.0


def median_pitch(samples: Array, *, step: float = 0.02, floor: float = PITCH_FLOOR) -> float | None:
    """In Hz, from a frame every `step` seconds, or None if nothing is voiced."""
    sound = parselmouth.Sound(samples.astype(np.float64), SAMPLE_RATE)
    pitch = sound.to_pitch(step, floor, PITCH_CEILING).selected_array["frequency"]
    return float(np.median(pitch[pitch > 0])) if pitch.any() else None
