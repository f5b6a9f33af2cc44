"""Sounds that are not speech, telephone lines, and lapel microphones that hear each other."""

import numpy as np
from scipy.signal import butter, lfilter, sosfilt

from streamer.event import SAMPLE_RATE, Array, to_samples


def noise(seconds: float, *, decibels: float = -25, pole: float = 0.0) -> Array:
    """White noise, or with `pole` near 1 a rumble."""
    samples = lfilter([1], [1, -pole], np.random.default_rng(0).normal(size=to_samples(seconds)))
    return (samples / samples.std() * 10 ** (decibels / 20)).astype(np.float32)


def knocks(seconds: float) -> Array:
    """Short bursts at odd times in a quiet room, like doors and typing."""
    rng = np.random.default_rng(1)
    hits = rng.random(to_samples(seconds)) < 1.5 / SAMPLE_RATE
    envelope = lfilter([1], [1, -0.998], hits).clip(max=1)
    return (noise(seconds, decibels=-15, pole=0.7) * (envelope + 0.01)).astype(np.float32)


def music(seconds: float) -> Array:
    """A plucked tune over held chords and a beat."""
    rng = np.random.default_rng(2)
    time = np.arange(to_samples(0.4)) / SAMPLE_RATE
    scale = 220 * 2 ** (np.array([0, 2, 3, 5, 7, 8, 10, 12, 14, 15]) / 12)

    def tone(hertz: float) -> Array:
        return np.sum([np.sin(2 * np.pi * hertz * n * time) / n for n in range(1, 9)], axis=0)

    beats = []
    for beat in range(round(seconds / 0.4)):
        root = beat // 4 * 3 % 5
        chord = sum(tone(scale[root + step] / 2) for step in (0, 2, 4)) / 3
        drum = rng.normal(size=len(time)) * np.exp(-40 * time)
        beats.append(tone(rng.choice(scale)) * np.exp(-5 * time) + chord + drum)
    return (0.05 * np.concatenate(beats)).astype(np.float32)


def on_telephone(channels: Array) -> Array:
    """Each channel with a hiss of its own, cut to the band from 300 to 3,400 Hz."""
    hiss = noise(channels.size / SAMPLE_RATE + 1, decibels=-65)[: channels.size]
    band = butter(6, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos")
    return sosfilt(band, channels + hiss.reshape(channels.shape)).astype(np.float32)


def with_bleed(channels: Array, decibels: float) -> Array:
    """Each channel with the others added, so many decibels down and 3 ms late."""
    others = np.roll(channels.sum(axis=0) - channels, to_samples(0.003), axis=1)
    return channels + others * np.float32(10 ** (decibels / 20))
