"""The spectra that voice encoders take."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamer.event import SAMPLE_RATE, Array
from streamer.events import FRAME

WINDOW = 400
KALDI_FFT = 512
KALDI_BANDS = 80
PRE_EMPHASIS = 0.97
FINE_WINDOW = 640
FINE_FFT = 1024
FINE_BANDS = 128
FINE_FLOOR = 1e-4


def slaney_mel_power(samples: Array) -> Array:
    """Power in 40 Slaney mel bands, shape (frames, 40), with a frame centred on every 10 ms."""
    frames = sliding_window_view(np.pad(samples, WINDOW // 2), WINDOW)[::FRAME]
    taper = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
    return _power(frames * taper, WINDOW) @ _slaney_filters()


def kaldi_log_mel(samples: Array) -> Array:
    """Kaldi's 80 log mel energies as WeSpeaker sets them up, shape (frames, 80)."""
    frames = sliding_window_view(samples * 2**15, WINDOW)[::FRAME]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - PRE_EMPHASIS * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
    energies = _power(frames * np.hamming(WINDOW).astype(np.float32), KALDI_FFT) @ _kaldi_filters()
    return np.log(np.maximum(energies, np.finfo(np.float32).eps))


def fine_spectrum(samples: Array) -> Array:
    """The mean log power in 64 bands of 16 Hz and 64 of 47 Hz, up to 4 kHz, whatever the level.

    The narrow bands show a voice's harmonics, which mel bands blur. Pauses count for little.
    """
    samples = np.pad(samples / max(float(samples.std()), 1e-6), FINE_WINDOW // 2)
    taper = np.hanning(FINE_WINDOW + 1)[:-1].astype(np.float32)
    frames = sliding_window_view(samples, FINE_WINDOW)[:: FINE_WINDOW // 2]
    power = _power(frames * taper, FINE_FFT) / (taper @ taper)
    weights = np.sqrt(power.mean(axis=1).clip(1e-12, 0.5))
    mean = weights @ np.log(power[:, 2 : 2 + 2 * FINE_BANDS] + FINE_FLOOR) / weights.sum()
    narrow, wide = np.split(mean, [FINE_BANDS // 2])
    return np.concatenate([narrow, wide.reshape(-1, 3).mean(axis=1)])


def _power(frames: Array, size: int) -> Array:
    spectra = np.fft.rfft(frames, size)
    return spectra.real**2 + spectra.imag**2


def _triangles(positions: Array, edges: Array) -> Array:
    corners = sliding_window_view(edges, 3)
    return np.stack([np.interp(positions, corner, [0, 1, 0]) for corner in corners], axis=1)


@cache
def _slaney_filters() -> Array:
    # The scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, 42)
    edges = 1000 * np.where(mels < 15, mels / 15, np.exp(log_step * (mels - 15)))
    filters = _triangles(np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE), edges)
    return (filters * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


@cache
def _kaldi_filters() -> Array:
    mels = np.log1p(np.fft.rfftfreq(KALDI_FFT, 1 / SAMPLE_RATE) / 700)
    return _triangles(mels, np.linspace(np.log1p(20 / 700), mels[-1], KALDI_BANDS + 2)).astype(
        np.float32
    )
