"""The simulated room: reverberation and noise, as a microphone across a room would hear them."""

from functools import cache

import numpy as np
import pyroomacoustics
from pyroomacoustics.experimental import measure_rt60
from scipy.signal import oaconvolve

from streamer.event import SAMPLE_RATE, Array, to_samples

ROOM_METRES = (5.0, 4.0, 2.7)
MICROPHONE = np.array([1.3, 1.4, 0.9])
TOWARDS_VOICE = np.array([0.86, 0.48, 0.17])
BLOCK = to_samples(60)


def in_room(
    samples: Array, *, rt60: float = 0.5, metres: float = 2.0, snr: float = 15.0, seed: int = 0
) -> Array:
    """Mono `samples` heard from `metres` away, over pink noise `snr` dB below their mean power.

    Length, level and the timing of the direct sound are kept, so labels still hold.
    """
    response, delay = impulse_response(rt60, metres)
    heard = np.zeros(len(samples) + len(response), dtype=np.float32)
    for start in range(0, len(samples), BLOCK):
        block = oaconvolve(samples[start : start + BLOCK], response)
        heard[start : start + len(block)] += block
    heard = heard[delay : delay + len(samples)]
    level = samples.std()
    heard *= level / heard.std()
    noise = _pink_noise(np.random.default_rng(seed)) * level * 10 ** (-snr / 20)
    heard += np.resize(noise, len(heard))
    return heard.clip(-1, 1, out=heard)


@cache
def impulse_response(rt60: float, metres: float) -> tuple[Array, int]:
    """The room's response, and the sample at which the direct sound arrives."""
    absorption, order = pyroomacoustics.inverse_sabine(rt60, ROOM_METRES)
    # Sabine's formula is approximate, so the walls are corrected by the decay that they give.
    absorption *= measure_rt60(_simulate(absorption, order, metres), SAMPLE_RATE, 30) / rt60
    travel = to_samples(metres / pyroomacoustics.constants.get("c"))
    delay = travel + pyroomacoustics.constants.get("frac_delay_length") // 2
    return _simulate(absorption, order, metres), delay


def _simulate(absorption: float, order: int, metres: float) -> Array:
    room = pyroomacoustics.ShoeBox(
        ROOM_METRES, fs=SAMPLE_RATE, materials=pyroomacoustics.Material(absorption), max_order=order
    )
    room.add_microphone(MICROPHONE)
    room.add_source(MICROPHONE + metres * TOWARDS_VOICE)
    room.compute_rir()
    return room.rir[0][0].astype(np.float32)


def _pink_noise(rng: np.random.Generator) -> Array:
    """One block of unit power that loops without a seam. It is flat below 100 Hz."""
    hertz = np.fft.rfftfreq(BLOCK, 1 / SAMPLE_RATE)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(BLOCK)) / np.sqrt(hertz.clip(100)))
    return (noise / noise.std()).astype(np.float32)
